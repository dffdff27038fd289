"""The start of a step: which neurons are seeds, and how much linking each of the others needs.

These kernels read some rows of stored values and fill the arrays of `words.py`. A *cut* is the highest stored
value that does not fire, so comparing with it is exact. `channels` are those that set a condition.
"""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.engine.jit import kernel
from pcnn_desktop.engine.lanes import LANES, above, load
from pcnn_desktop.engine.neurons import NOT_STEPPED, Wiring
from pcnn_desktop.engine.stimulus import FLOOR
from pcnn_desktop.engine.words import NONE, Levels, Sums, Words

LEVELS = 13


@kernel()
def plan_levels(
    net: Wiring, words: Words, levels: Levels, channels: Array, cuts: Array, top: int, bottom: int
) -> None:
    """`cuts` is (channels, LEVELS), for each number of halves."""
    values = np.zeros((len(channels), LANES * words.pitch), cuts.dtype)
    passes = np.empty(LEVELS, np.uint64)
    for row in range(top, bottom):
        for index, channel in enumerate(channels):
            _read(net.pixels, row, channel, values[index])
        for column in range(words.pitch):
            word = np.uint64(words.origin + row * words.pitch + column)
            waiting = _carry_over(words, word)
            if waiting:
                for level in range(LEVELS):
                    passes[level] = waiting
                for index in range(len(channels)):
                    stored = load(values, index * values.shape[1] + LANES * column)
                    for level in range(LEVELS):
                        passes[level] &= above(stored, cuts[index, level])
                words.fresh[word], words.open[word] = passes[0], passes[LEVELS - 1]
                _count_failures(passes, levels.needed, word)


@kernel(inline="always")
def _count_failures(passes: Array, needed: Array, word: np.uint64) -> None:
    """A neuron fails the levels below the one that it needs. Bit b of their count flips at every 2^b-th."""
    for bit in range(4):
        parity = NONE
        for level in range(2**bit - 1, LEVELS, 2**bit):
            parity ^= ~passes[level]
        needed[word, bit] = parity


@kernel()
def plan_sums(
    net: Wiring,
    words: Words,
    sums: Sums,
    step: tuple[Array, Array, Array],
    cuts: Array,
    top: int,
    bottom: int,
) -> None:
    """`step` is its threshold, β and carried. `cuts` is (all channels, 2), for L = 0 and L = 1."""
    threshold, beta, carried = step
    length = LANES * words.pitch
    values = np.zeros(length, cuts.dtype)
    for row in range(top, bottom):
        first = words.origin + row * words.pitch
        needed, carries = sums.needed[LANES * first :][:length], sums.carries[LANES * first :][:length]
        needed[:], carries[:] = max(net.theta, 0), -1
        for word in range(first, first + words.pitch):
            words.fresh[word] = words.open[word] = _carry_over(words, np.uint64(word))
        for channel in range(len(threshold)):
            if carried[channel] or not np.isnan(threshold[channel]):
                _read(net.pixels, row, channel, values)
            if carried[channel]:
                _carry(net, channel, values, carries)
            if not np.isnan(threshold[channel]):
                _narrow(values, cuts[channel, 0], words.fresh[first:])
                if net.theta == NOT_STEPPED and beta[channel] > 0:
                    _need_sum(net, channel, threshold[channel], beta[channel], values, needed)
                else:
                    _narrow(values, cuts[channel, 1], words.open[first:])


@kernel(inline="always")
def _carry_over(words: Words, word: np.uint64) -> np.uint64:
    """Forget the last step, and return who is still waiting."""
    words.waiting[word] &= ~words.pulses[word]
    words.pulses[word] = words.open[word] = NONE
    return words.waiting[word]


@kernel()
def _read(pixels: Array, row: int, channel: int, values: Array) -> None:
    stored, stride = pixels[row].reshape(-1)[channel:], pixels.shape[2]
    # Only a loop whose stride is known when it is compiled is vectorised.
    if stride == 1:
        _copy(stored, 1, pixels.shape[1], values)
    elif stride == 3:
        _copy(stored, 3, pixels.shape[1], values)
    else:
        _copy(stored, stride, pixels.shape[1], values)


@kernel(inline="always")
def _copy(stored: Array, stride: int, length: int, values: Array) -> None:
    for column in range(length):
        values[column] = stored[np.uint64(column * stride)]


@kernel()
def _narrow(values: Array, cut: float, bits: Array) -> None:
    """Keep only the bits of values above a cut."""
    for word in range(len(values) // LANES):
        bits[word] &= above(load(values, LANES * word), cut)


@kernel()
def _nearly_scaled(stored: float, offset: float, gain: float, ceiling: float) -> float:
    """S to within a rounding, which spares a division."""
    scaled = (stored - offset) * gain
    scaled = scaled if scaled > FLOOR else FLOOR
    return scaled if scaled < ceiling else ceiling


@kernel()
def _carry(net: Wiring, channel: int, values: Array, carries: Array) -> None:
    offset, gain, ceiling = net.offset[channel], 1 / net.scale[channel], net.ceiling
    for column in range(len(values)):
        carries[column] *= np.float32(_nearly_scaled(values[column], offset, gain, ceiling))


@kernel()
def _need_sum(net: Wiring, channel: int, threshold: float, beta: float, values: Array, needed: Array) -> None:
    """By (39), a neuron fires once L > (T − S) / βS."""
    offset, gain, ceiling = net.offset[channel], 1 / net.scale[channel], net.ceiling
    for column in range(len(values)):
        stimulus = _nearly_scaled(values[column], offset, gain, ceiling)
        least = np.float32(threshold - stimulus) / np.float32(beta * stimulus)
        needed[column] = least if least > needed[column] else needed[column]
