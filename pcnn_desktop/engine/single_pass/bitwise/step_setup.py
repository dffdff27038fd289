"""The start of a step: which neurons are seeds, and how much linking each of the others needs.

These kernels read some rows of stored values and fill the arrays of `words.py`. A *cut* is the highest stored
value that does not fire, so comparing with it is exact.
"""

from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.simd.lanes import as_bits, load
from pcnn_desktop.core.simd.words import LANES, prefetch, rank
from pcnn_desktop.engine.single_pass.bitwise.loop import ALL, NONE, Levels, Sums, Word, Words

LEVELS = 13


@compiled()
def begin_rows(words: Words, top: int, bottom: int) -> None:
    """Forget the last step. Until a channel says otherwise, each neuron that still waits is a seed."""
    for word in range(words.origin + top * words.pitch, words.origin + bottom * words.pitch):
        waiting = words.waiting[Word(word)] & ~words.pulses[Word(word)]
        words.waiting[Word(word)] = words.open[Word(word)] = words.fresh[Word(word)] = waiting
        words.pulses[Word(word)] = NONE


@compiled()
def require_levels(
    pixels: Array,
    channel: int,
    cuts: tuple[float, ...],
    first: bool,
    words: Words,
    levels: Levels,
    top: int,
    bottom: int,
) -> None:
    """Add one channel's condition, given as its cut at each of the LEVELS, to those before it."""
    values, stored, needed = np.full(LANES * words.pitch, cuts[0]), pixels.reshape(-1), levels.needed
    for row in range(top, bottom):
        _read(stored, pixels.shape, row, channel, values)
        for column in range(words.pitch):
            word = Word(words.origin + row * words.pitch + column)
            prefetch(stored, ((row + 1) * pixels.shape[1] + LANES * column) * pixels.shape[2], LANES)
            if words.open[word]:
                level, higher = rank(load(values, LANES * column, LANES), cuts), ALL
                if not first:
                    for bit in range(4):
                        same = ~(level[bit] ^ needed[word, bit])
                        higher = same & higher | ~same & level[bit]
                for bit in range(4):
                    needed[word, bit] = higher & level[bit] | ~higher & needed[word, bit]
                words.fresh[word] &= ~(level[0] | level[1] | level[2] | level[3])
                words.open[word] &= ~(level[0] & level[2] & level[3])  # 13, which no sum reaches


@compiled()
def require_sums(
    pixels: Array,
    channels: Array,
    numbers: Array,
    carried: Array,
    least: float,
    words: Words,
    sums: Sums,
    top: int,
    bottom: int,
) -> None:
    """Add the conditions of some channels to a need of `least`, and set what each pulse carries.

    `numbers` has a record for each of the channels, in the float type that the pixels are read as. The true
    offset is `offset` + `remainder`. Neurons above `seed_cut` need no linking. `weakness` is 1/β, or else 0,
    and then the neurons that are not above `open_cut` can never fire.
    """
    length, stored = LANES * words.pitch, pixels.reshape(-1)
    values = np.full(length, numbers[0].offset)
    for row in range(top, bottom):
        first = words.origin + row * words.pitch
        needed, carries = sums.needed[LANES * first :], sums.carries[LANES * first :]
        for column in range(length):
            needed[column], carries[column] = least, -1
        for index, channel in enumerate(channels):
            _read(stored, pixels.shape, row, channel, values)
            for column in range(words.pitch if numbers[index].seed_cut > -np.inf else 0):
                lanes = load(values, LANES * column, LANES)
                words.fresh[first + column] &= as_bits(lanes > numbers[index].seed_cut)
                if numbers[index].weakness == 0:
                    words.open[first + column] &= as_bits(lanes > numbers[index].open_cut)
            _scale(values, numbers[index])
            if carried[channel]:
                _carry(values, carries)
            if numbers[index].weakness > 0:
                _need(values, numbers[index].threshold, numbers[index].weakness, needed)


@compiled(inline="always")
def _read(stored: Array, shape: tuple[int, ...], row: int, channel: int, values: Array) -> None:
    """Copy one channel of a row. Only a loop whose stride is known when it is compiled is vectorised."""
    _, width, stride = shape
    start = Word(row * width * stride + channel)
    if stride == 1:
        for column in range(width):
            values[column] = stored[start + Word(column)]
    elif stride == 3:
        for column in range(width):
            values[column] = stored[start + Word(3 * column)]
    else:
        for column in range(width):
            values[column] = stored[start + Word(stride * column)]


@compiled()
def _scale(values: Array, channel: Any) -> None:
    """Turn stored values into S, to within a few roundings."""
    offset, remainder, gain = channel.offset, channel.remainder, channel.gain
    floor, ceiling = channel.floor, channel.ceiling
    for column in range(len(values)):
        scaled = (values[column] - offset - remainder) * gain
        scaled = scaled if scaled > floor else floor
        values[column] = scaled if scaled < ceiling else ceiling


@compiled()
def _carry(stimulus: Array, carries: Array) -> None:
    for column in range(len(stimulus)):
        carries[column] *= stimulus[column]


@compiled()
def _need(stimulus: Array, threshold: float, weakness: float, needed: Array) -> None:
    """By (39), a neuron fires once L > (T/S − 1)/β."""
    for column in range(len(stimulus)):
        least = np.float32((threshold / stimulus[column] - np.float32(1)) * weakness)
        needed[column] = max(least, needed[column])
