"""Fast linking on 64 neurons at a time, for the 3 × 3 kernels with pulses that carry 1.

There the weighted sum is a whole number of halves, from 0 to 12. A step first finds the level that each
neuron needs and stores it as four planes of bits. A wave then adds up the neighbours' pulses and compares
them with the planes by logic on whole words. It visits only the words beside the last front, so it is a
sweep when the front is everywhere and a queue when the front is thin.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.threads import spread
from pcnn_desktop.engine import neurons
from pcnn_desktop.engine.jit import kernel
from pcnn_desktop.engine.kernels import Kernel, inverse_square
from pcnn_desktop.engine.record import Step
from pcnn_desktop.engine.rows import row_bands

LEVELS = 13
NEVER = 15
WORDS_A_CALL = 2**20
Word = np.uint64
NONE, ONE, LAST, ALL = Word(0), Word(1), Word(63), Word(2**64 - 1)
LOW_BITS, GATHER = Word(0x0101010101010101), Word(0x0102040810204080)


class Bits(NamedTuple):
    """Words of 64 neurons, `pitch` to a row, with a quiet word between rows and a quiet row at each end.

    `needed` is (words, 4), lowest bit first. `corners` is ALL if diagonal neighbours link. `active` lists
    the words that the next wave visits, `listed` marks them, and `changed` and `fresh` hold a wave's front.
    """

    pitch: int
    corners: np.uint64
    needed: Array
    pulses: Array
    active: Array
    listed: Array
    changed: Array
    fresh: Array


def suits(weights: Kernel) -> bool:
    """Whether a kernel is one of the two that this engine knows."""
    return any(np.array_equal(weights.matrix, inverse_square(radius).matrix) for radius in (1, 1.5))


class PackedWaves:
    """The waves of one network. It takes under a byte a pixel."""

    def __init__(self, net: neurons.Wiring) -> None:
        height, width = net.pixels.shape[:2]
        pitch = -(-width // 64) + 1
        words = (height + 2) * pitch + 2
        self._net = net
        self._bits = Bits(
            pitch,
            ALL if len(net.weights) == 8 else NONE,
            needed=np.empty((words, 4), Word),
            pulses=np.empty(words, Word),
            active=np.empty(words, np.uint32),
            listed=np.empty(words, np.uint8),
            changed=np.empty(words, np.uint32),
            fresh=np.empty(words, Word),
        )

    def begin(self, step: Step, arrival: Array, frame: int) -> None:
        """Start a step at a frame."""
        pixels, bits = self._net.pixels, self._bits
        channels = np.flatnonzero(~np.isnan(step.threshold))
        cuts = self._cuts(step, channels)
        spread(
            lambda rows: _plan_rows(pixels, channels, cuts, arrival, bits, rows.start, rows.stop),
            row_bands(arrival.shape, 2**19),
        )
        self._count = _list_all(bits, len(arrival))

    def advance(self, arrival: Array, frame: int, sizes: Array) -> int:
        """Run some waves, put the sizes of their fronts in `sizes`, and count them. 0 ends the step."""
        waves, self._count = _run_waves(self._bits, self._count, arrival, frame, sizes)
        return waves

    def _cuts(self, step: Step, channels: Array) -> Array:
        """(channels, LEVELS): the highest stored value that stays quiet, in a float that holds the pixels."""
        net, halves = self._net, np.arange(LEVELS) / 2
        linking = halves if net.theta == neurons.NOT_STEPPED else halves > net.theta
        exact = np.array(
            [neurons.highest_quiet(net, c, step.threshold[c], 1 + step.beta[c] * linking) for c in channels]
        )
        with np.errstate(over="ignore"):
            cuts = exact.astype(np.result_type(net.pixels.dtype, np.float32))
            return np.where(cuts > exact, np.nextafter(cuts, -np.inf), cuts)


@kernel()
def _plan_rows(
    pixels: Array, channels: Array, cuts: Array, arrival: Array, bits: Bits, top: int, bottom: int
) -> None:
    """Store the level that each neuron of some rows needs."""
    width = pixels.shape[1]
    values, levels = np.empty(width, cuts.dtype), np.full(64 * (bits.pitch - 1), NEVER, np.uint8)
    for row in range(top, bottom):
        _rule_out(arrival[row], levels)
        for index, channel in enumerate(channels):
            _copy_channel(pixels[row].reshape(-1)[channel:], pixels.shape[2], values)
            _raise_levels(values, cuts[index], levels)
        _pack(levels.view(Word), bits.needed[(row + 1) * bits.pitch + 1 :].view(np.uint8))


@kernel()
def _rule_out(arrival: Array, levels: Array) -> None:
    for column in range(len(arrival)):
        levels[column] = NEVER if arrival[column] else 0


@kernel()
def _copy_channel(stored: Array, stride: int, values: Array) -> None:
    if stride == 1:  # Only a loop with a known stride is vectorised.
        for column in range(len(values)):
            values[column] = stored[column]
    else:
        for column in range(len(values)):
            values[column] = stored[Word(column * stride)]


@kernel()
def _raise_levels(values: Array, cuts: Array, levels: Array) -> None:
    for column in range(len(values)):
        level = np.int32(0)
        for cut in range(LEVELS):
            level = np.int32(level + np.int32(values[column] <= cuts[cut]))
        levels[column] = max(levels[column], np.uint8(level))


@kernel()
def _pack(levels: Array, needed: Array) -> None:
    """Turn levels, eight to a word, into the bytes of the planes. One product gathers a bit from each."""
    for word in range(len(levels) // 8):
        for byte in range(8):
            eight = levels[Word(8 * word + byte)]
            for plane in range(4):
                needed[word, 8 * plane + byte] = ((eight >> Word(plane)) & LOW_BITS) * GATHER >> Word(56)


@kernel()
def _list_all(bits: Bits, height: int) -> int:
    """Clear the pulses and list every word. The quiet ones stay marked, so they are never listed."""
    bits.pulses[:], bits.listed[:] = 0, 1
    count = 0
    for row in range(1, height + 1):
        for word in range(row * bits.pitch + 1, (row + 1) * bits.pitch):
            bits.active[count] = word
            count += 1
    return count


@kernel()
def _run_waves(bits: Bits, count: int, arrival: Array, frame: int, sizes: Array) -> tuple[int, int]:
    """Returns the number of waves run, and the new `count` of active words."""
    budget = WORDS_A_CALL
    for wave in range(len(sizes)):
        budget -= count
        changed = _find_front(bits, count)
        if changed == 0:
            return wave, 0
        sizes[wave] = _fire(bits, changed, arrival, frame + wave + 1)
        count = _list_neighbours(bits, changed)
        if budget < 0:
            return wave + 1, count
    return len(sizes), count


@kernel(inline="always")
def _beside(pulses: Array, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The pulses to the left and to the right of each neuron of a word."""
    middle = pulses[word]
    return middle << ONE | pulses[word - ONE] >> LAST, middle >> ONE | pulses[word + ONE] << LAST


@kernel()
def _add(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The sum and the carry of three bits."""
    return a ^ b ^ c, a & b | c & (a ^ b)


@kernel()
def _find_front(bits: Bits, count: int) -> int:
    """List the active words in which neurons now have the level that they need."""
    pulses, needed, pitch, corners, changed = bits.pulses, bits.needed, Word(bits.pitch), bits.corners, NONE
    for index in range(count):
        word = Word(bits.active[index])
        bits.listed[word] = 0
        left, right = _beside(pulses, word)
        up_left, up_right = _beside(pulses, word - pitch)
        down_left, down_right = _beside(pulses, word + pitch)
        # Corners count 1 and edges count 2.
        some, two_a = _add(up_left & corners, up_right & corners, down_left & corners)
        ones, two_b = _add(some, down_right & corners, NONE)
        two_c, four_a = _add(left, right, two_a)
        two_d, four_b = _add(pulses[word - pitch], pulses[word + pitch], two_b)
        twos, four_c = _add(two_c, two_d, NONE)
        fours, eights = _add(four_a, four_b, four_c)
        # The level is enough where level − needed, which is level + ~needed + 1, carries.
        enough = ones | ~needed[word, 0]
        enough = _add(twos, ~needed[word, 1], enough)[1]
        enough = _add(fours, ~needed[word, 2], enough)[1]
        fresh = _add(eights, ~needed[word, 3], enough)[1] & ~pulses[word]
        bits.changed[changed], bits.fresh[changed] = word, fresh
        changed += Word(fresh != NONE)
    return int(changed)


@kernel()
def _fire(bits: Bits, changed: int, arrival: Array, stamp: int) -> int:
    """Latch the front's pulses, record their arrival, and count them."""
    flat, pitch, width, size = arrival.reshape(-1), np.uint32(bits.pitch), arrival.shape[1], 0
    for index in range(changed):
        word, fresh = bits.changed[index], bits.fresh[index]
        bits.pulses[word] |= fresh
        row = np.int64(word // pitch)
        start = Word((row - 1) * width + 64 * (word - row * bits.pitch - 1))
        while fresh:
            flat[start + trailing_zeros(fresh)] = stamp
            fresh &= fresh - ONE
            size += 1
    return size


@kernel()
def _list_neighbours(bits: Bits, changed: int) -> int:
    """List the words that hear the front."""
    active, listed, pitch, count = bits.active, bits.listed, Word(bits.pitch), NONE
    for index in range(changed):
        middle, fresh = Word(bits.changed[index]), bits.fresh[index]
        for column in range(middle - (fresh & ONE), middle + (fresh >> LAST) + ONE):
            for word in (Word(column) - pitch, Word(column), Word(column) + pitch):
                active[count] = word
                count += ONE - listed[word]
                listed[word] = 1
    return int(count)
