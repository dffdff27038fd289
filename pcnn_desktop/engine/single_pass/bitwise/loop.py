"""The fast-linking loop, on words of 64 neurons that lie side by side in a row.

A wave visits only the words in which a waiting neuron is linked to the last front. So it is a sweep
when the front is everywhere, and a queue when the front is thin. A word is decided in one of two ways.

*Levels*, for the 3 × 3 kernels with pulses that carry 1. The weighted sum is then a whole number of halves,
from 0 to 12, and it is added up and compared by logic on the bits themselves.

*Sums*, for all else, in float32. A neuron too close to call is left to the exact equations.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.simd.lanes import as_bits, load, scaled_sum
from pcnn_desktop.core.simd.words import LANES, count_ones, flip, positive, prefetch

Word = np.uint64
NONE, ONE, LAST, ALL = Word(0), Word(1), Word(LANES - 1), Word(2**LANES - 1)
SIGN = 2**31
WIDE = 2**14
"""A front of more words than this is worth sharing among the cores."""
AHEAD = 6
"""How many active words ahead to fetch. The processor cannot guess their order."""


class Words(NamedTuple):
    """One bit for each neuron, `pitch` words to a row, with `radius` quiet neurons around the image.

    Row 0 starts at word `origin`. `waiting` neurons have not fired in an earlier step, `open` ones could
    yet fire in this step, and `pulses` have. The next front is `fresh[i]` in each word `active[i]`, and
    perhaps `doubtful[i]`. `listed` marks the active words, and `following` has room for the next list.
    `rows` are the distances, in words, to the rows that a pulse reaches.
    """

    pitch: int
    radius: int
    origin: int
    rows: Array
    waiting: Array
    open: Array
    pulses: Array
    listed: Array
    active: Array
    following: Array
    fresh: Array
    doubtful: Array


class Levels(NamedTuple):
    """The level that each neuron needs, as (words, 4) with the lowest bit first. `corners` is ALL or NONE."""

    needed: Array
    corners: np.uint64


class Sums(NamedTuple):
    """For each neuron, the sum that it must exceed, and what its pulse carries, negated until it fires.

    The neighbours lie at `distances`. Sums are trusted to within the share `doubt`, plus `slack`.
    """

    needed: Array
    carries: Array
    distances: Array
    weights: Array
    doubt: float
    slack: float


@compiled()
def list_seeds(words: Words) -> int:
    """Turn `fresh`, which a step's plan fills word by word, into the first front. Returns its length."""
    count = 0
    for word in range(len(words.fresh)):
        if words.waiting[word] and words.fresh[word]:
            words.active[count], words.fresh[count] = word, words.fresh[word]
            count += 1
    return count


@compiled()
def run_waves(
    words: Words,
    levels: Levels | None,
    sums: Sums | None,
    count: int,
    arrival: Array,
    frame: int,
    sizes: Array,
) -> tuple[int, int, bool]:
    """Fire the front in the `count` active words and find the next, over and over while it is not WIDE.

    Returns, after a short while, how many waves ran, with their fronts' sizes in `sizes`, the new count, and
    whether any neuron is in doubt.
    """
    budget, start = 2**22 // words.radius**2, int(np.int64(0))
    for wave in range(len(sizes)):
        sizes[wave] = fire(words, sums, start, count, arrival, frame + wave)
        if sizes[wave] == 0:
            return wave, 0, False
        count = list_linked(words, count)
        in_doubt = find_front(words, levels, sums, start, count)
        budget -= count
        if in_doubt or budget < 0 or count > WIDE:
            return wave + 1, count, in_doubt
    return len(sizes), count, False


@compiled()
def fire(words: Words, sums: Sums | None, start: int, stop: int, arrival: Array, frame: int) -> int:
    """Latch the front's pulses in a part of the active list, record their arrival, and count them."""
    if sums is not None:
        _send(sums.carries, words.active, words.fresh, start, stop)
    width, size = arrival.shape[1], 0
    for index in range(start, stop):
        word, fresh = words.active[index], words.fresh[index]
        words.pulses[word] |= fresh
        words.open[word] &= ~fresh
        size += count_ones(fresh)
        row = np.int64(np.uint32(word - words.origin) // np.uint32(words.pitch))
        column = LANES * (word - words.origin - row * words.pitch)
        # A lone pulse is quicker stored alone, and lanes past the row's end could be another thread's.
        if fresh & (fresh - ONE) and column + LANES <= width:
            flip(arrival, row * width + column, fresh, frame + 1)
            continue
        while fresh:
            arrival[row, column + np.int64(trailing_zeros(fresh))] = frame + 1
            fresh &= fresh - ONE
    return size


@compiled()
def _send(carries: Array, active: Array, fresh: Array, start: int, stop: int) -> None:
    """Make what the front's pulses carry positive."""
    for index in range(start, stop):
        prefetch(carries, LANES * np.int64(active[min(index + AHEAD, stop - 1)]), LANES)
        flip(carries, LANES * np.int64(active[index]), fresh[index], SIGN)


@compiled()
def find_front(words: Words, levels: Levels | None, sums: Sums | None, start: int, stop: int) -> bool:
    """Find who fires next in a part of the active list. Returns whether any neuron is in doubt."""
    if levels is not None:
        _compare_levels(words, levels, start, stop)
    if sums is not None:
        return _compare_sums(words, sums, start, stop)
    return False


@compiled()
def list_linked(words: Words, count: int) -> int:
    """Activate the words in which an open neuron is within the radius of the front, and count them."""
    radius, found = Word(words.radius), NONE
    for index in range(count):
        word, fresh = words.active[index], words.fresh[index]
        if fresh:
            near = fresh
            for _ in range(words.radius):
                near |= near << ONE | near >> ONE
            found = _list_column(words, word, near, found)
            if fresh << (Word(LANES) - radius):
                found = _list_column(words, word - 1, ~(ALL >> radius), found)
            if fresh >> (Word(LANES) - radius):
                found = _list_column(words, word + 1, ~(ALL << radius), found)
    for index in range(found):
        words.active[index] = words.following[index]
        words.listed[words.following[index]] = 0
    return int(np.int64(found))


@compiled(inline="always")
def _list_column(words: Words, middle: int, near: np.uint64, found: np.uint64) -> np.uint64:
    for index in range(len(words.rows)):
        word = Word(middle + words.rows[index])
        new = Word(words.open[word] & near != NONE) & ~Word(words.listed[word])
        words.following[found] = word
        words.listed[word] |= new
        found += new
    return found


@compiled(inline="always")
def _beside(pulses: Array, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The pulses to the left and to the right of each neuron of a word."""
    middle = pulses[word]
    return middle << ONE | pulses[word - ONE] >> LAST, middle >> ONE | pulses[word + ONE] << LAST


@compiled()
def _add(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The sum and the carry of three bits."""
    return a ^ b ^ c, a & b | c & (a ^ b)


@compiled()
def _compare_levels(words: Words, levels: Levels, start: int, stop: int) -> None:
    """Find the open neurons of the active words that have the level that they need."""
    pulses, needed, pitch, corners = words.pulses, levels.needed, Word(words.pitch), levels.corners
    for index in range(start, stop):
        word = Word(words.active[index])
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
        words.fresh[index] = _add(eights, ~needed[word, 3], enough)[1] & words.open[word]


@compiled()
def _compare_sums(words: Words, sums: Sums, start: int, stop: int) -> bool:
    """Find the open neurons of the active words whose sum is enough. Returns whether any is in doubt."""
    carries, distances, weights, doubted = sums.carries, sums.distances, sums.weights, NONE
    for index in range(start, stop):
        word = words.active[index]
        first, soon = LANES * np.int64(word), LANES * np.int64(words.active[min(index + AHEAD, stop - 1)])
        prefetch(sums.needed, soon, LANES)
        prefetch(carries, soon + LANES * words.pitch, LANES)
        total = scaled_sum(positive(load(carries, first + distances[0], LANES)), weights[0], 0)
        for tap in range(1, len(weights)):
            total = scaled_sum(positive(load(carries, first + distances[tap], LANES)), weights[tap], total)
        needed = load(sums.needed, first, LANES)
        sure = as_bits(scaled_sum(total, 1 - sums.doubt, -sums.slack) > needed) & words.open[word]
        doubtful = as_bits(scaled_sum(total, 1 + sums.doubt, sums.slack) > needed) & words.open[word] & ~sure
        words.fresh[index], words.doubtful[index] = sure, doubtful
        doubted |= doubtful
    return bool(doubted != NONE)
