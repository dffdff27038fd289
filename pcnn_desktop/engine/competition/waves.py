"""Running a competitive network: the falling threshold, and the waves of fast linking in each step.

Activity only rises, so each waiting pixel keeps its strongest layer up to date, and a wave visits only the
waiting neighbours of its front. The state is the record itself: until a pixel fires, its arrival holds its
highest activity, and its layer is the one that has it, marked as _WAITING.

A wave has two halves. The front fires and calls on its neighbours, and then those are raised. Each half
needs the one before it only in the adjoining rows. So a band of rows runs many waves by itself, while it is
in the cache, giving up a row at each end for every half. The rows left behind at each seam then catch up.
Bands, and then seams, run side by side, and the pulses are the same however the rows are divided.
"""

import math
from functools import partial
from typing import TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.simd import lanes
from pcnn_desktop.core.simd.lanes import as_bits, converted, from_bits, load, store_first, where, within
from pcnn_desktop.core.simd.words import LANES, count_ones, lowest_one, prefetch
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.engine.competition.network import FULL_WEIGHT, CompetitiveNetwork, Pulses
from pcnn_desktop.engine.run import Timeline

BAND = (16, 128)
"""The fewest and the most rows in a band. Both are multiples of four."""
SMALL = 2**21
"""So few pixels stay in the cache anyway, and their bands may be twice as high, which needs fewer rounds."""
SHARE = 1000
"""About so many pulses are worth handing to another core."""

Rule: TypeAlias = tuple[Array, Bytes, tuple[int, ...], int, np.float32, np.float32]
"""The network's `flat` feeding and links, its `steps` and `slice_weight`, β and T."""
State: TypeAlias = tuple[Bytes, Array, Array, Bytes, tuple[int, int, int, int]]
"""The layers and the arrivals, which may be read past their ends, the sets of pixels, their flags, and the
slices, height, width and pitch.

The sets, _FRONT, _CALLED and _UNFIRED, have a bit for each pixel. A row is `pitch` words, with a spare one
at its end. Each slice has a spare row, and there is a spare slice at each end. A flag marks a word in use.
"""

_FRONT, _CALLED, _UNFIRED = range(3)
_WAITING = 0x80
_BATCH, _AHEAD = 64, 8
_ONE, _LAST = np.uint64(1), np.uint64(LANES - 1)


def compete(network: CompetitiveNetwork, progress: Progress) -> Pulses:
    """Lower the threshold step by step, with fast linking in each, until every pixel has fired."""
    state, shape = _start(network), network.feeding.shape[1:]
    (layer, arrival, *_), fronts = state, list[list[int]]()
    frame, fired, total = 0, 0, len(layer) if network.valid is None else int(np.count_nonzero(network.valid))
    band = _band(shape[-2], len(layer))
    fixed = *network.flat[:2], network.steps, network.slice_weight, np.float32(network.beta)
    for threshold in network.thresholds:
        front, sizes = list[int](), [1]
        while sizes[-1]:
            progress(fired / max(total, 1), "Competing")
            expected = 16 * sizes[-1] if front else (total - fired) // 4
            parts = max(min(expected // SHARE, 8 * cores()), 1) if cores() > 1 else 1
            sizes = _run_waves((*fixed, threshold), state, band, frame + max(len(front), 1), not front, parts)
            front += filter(None, sizes)
            fired += sum(sizes)
        fronts.append(front or [0])
        frame += len(fronts[-1])
        if fired == total:
            break
    if fired < len(layer):
        silent = layer >= _WAITING
        layer[silent], arrival[silent] = 0, 0
    return Pulses(layer.reshape(shape), arrival.reshape(shape), _timeline(fronts, network.thresholds))


def _band(height: int, pixels: int) -> int:
    """The rows in a band: two bands for each core, unless that is too many or too few to be worth a seam."""
    most = BAND[1] * (2 if pixels < SMALL else 1)
    return most if height <= BAND[0] else min(max(4 * math.ceil(height / (8 * cores())), BAND[0]), most)


def _start(network: CompetitiveNetwork) -> State:
    """The state before the first step."""
    feeding, (slices, height, width) = network.flat[0], (1, *network.feeding.shape[1:])[-3:]
    size, pitch, margin = feeding.shape[1], -(-width // LANES) + 1, max(network.steps) + LANES
    padded, arrival = np.empty(size + 2 * margin, np.uint8), np.empty(size + LANES, np.int32)[:size]
    padded[:margin] = padded[-margin:] = _WAITING
    layer = padded[margin:-margin]
    spread(lambda part: _unaided(feeding, part.start, part.stop, layer, arrival), bands(size, 2**18))
    sets = np.zeros((3, slices + 2, height + 1, pitch), np.uint64)
    valid = np.ones(width, bool) if network.valid is None else network.valid
    sets[_UNFIRED, 1:-1, :-1].view(np.uint8)[..., : -(-width // 8)] = np.packbits(valid, -1, "little")
    flags = np.zeros((3, sets[0].size + LANES), np.uint8)
    flags[_UNFIRED, :-LANES] = sets[_UNFIRED].ravel() > 0
    return layer, arrival.view(np.uint32), sets.reshape(3, -1), flags, (slices, height, width, pitch)


def _run_waves(rule: Rule, state: State, band: int, time: int, seeds: bool, parts: int) -> list[int]:
    """Run on from the front that fired at `time`, or from new `seeds`. Return the size of each new front."""
    tops, sizes = range(0, state[-1][1], band), np.zeros(1, np.int64)
    for starts, seams in (tops, False), (tops[1:], True):
        shared = [starts[first::parts] for first in range(min(parts, len(starts)))]
        advance = partial(_advance, rule, state, band, seams, time, seeds)
        sizes = sum(spread(advance, map(np.array, shared)), sizes)
    return sizes[not seeds :].tolist()


def _timeline(fronts: list[list[int]], thresholds: Array) -> Timeline:
    waves = [len(step) for step in fronts]
    step = np.repeat(np.arange(len(fronts)), waves)
    wave = np.concatenate([np.arange(count) for count in waves])
    return Timeline(step + 1, wave, np.concatenate(fronts), thresholds[step, None].astype(np.float64))


@compiled(_nrt=False)
def _unaided(feeding: Array, start: int, stop: int, layer: Bytes, arrival: Array) -> None:
    """Give some pixels their largest feeding, and its layer."""
    for pixel in range(start, stop, 16):
        most, leader = lanes.repeated(np.float32(0), 16), lanes.repeated(np.int32(_WAITING + 1), 16)
        for each in range(len(feeding)):
            rival = load(within(feeding, each * len(layer) + pixel, 16), 0, 16)
            most, leader = lanes.larger(rival, most), where(rival > most, _WAITING + 1 + each, leader)
        store_first(arrival, pixel, most, stop - pixel)
        store_first(layer, pixel, converted(leader, np.uint8), stop - pixel)


@compiled()
def _advance(
    rule: Rule, state: State, band: int, seams: bool, time: int, seeds: bool, starts: Array
) -> Array:
    """Run the bands that start at some rows, or the seams there. Count the seeds and each wave's front."""
    (slices, height, _, pitch), sizes = state[-1], np.zeros(band // 4 + 1, np.int64)
    words = np.empty(slices * min(band, height) * pitch, np.uint32)
    runs = np.empty((8 * _BATCH * len(rule[0]) + _AHEAD, 4), np.int64)
    eights, activities = np.empty(8 * _BATCH, np.uint32), np.empty(8 * len(runs), np.int32)
    for start in starts:
        half, halves = int(seams or not seeds), band // 2
        if seams and not _pending(state, start - halves, start + halves, words):
            continue
        while half <= halves:
            top, bottom = start - half, start + half
            if not seams:
                top, bottom = start + half * (start > 0), start + band - half * (start + band < height)
            which = _UNFIRED if half == 0 else _FRONT if half % 2 else _CALLED
            listed = words[: _flagged(state, which, top, bottom, words)]
            if half == 0:
                sizes[0] += _seed(state, listed, rule[-1], time)
            elif half % 2:
                _fire(state, listed)
            else:
                for first in range(0, len(listed), _BATCH):
                    count = _called_eights(state, listed[first : first + _BATCH], eights)
                    count = _list_runs(state, rule[2], eights[:count], runs)
                    _activities(rule, state, runs, count, activities)
                    sizes[half // 2] += _raise(state, runs, count, activities, rule[-1], time + half // 2)
            half += 1 if seams or len(listed) else halves + 1
    return sizes


@compiled(_nrt=False)
def _pending(state: State, top: int, bottom: int, words: Array) -> int:
    """How many words of some rows have a half of a wave to come."""
    firing = _flagged(state, int(_FRONT), top, bottom, words)
    return firing + _flagged(state, int(_CALLED), top, bottom, words)


@compiled(_nrt=False)
def _flagged(state: State, which: int, top: int, bottom: int, words: Array) -> int:
    """List the words of a set that are in use in some rows of every slice, and count them."""
    flags, (slices, height, _, pitch), count = state[3][which], state[-1], np.uint64(0)
    for depth in range(1, slices + 1):
        stop = (depth * (height + 1) + min(bottom, height)) * pitch
        for first in range((depth * (height + 1) + top) * pitch, stop, LANES):
            left = as_bits(load(flags, first, LANES) == 0) ^ ~np.uint64(0)
            left &= ~np.uint64(0) >> np.uint64(max(first + LANES - stop, 0))
            while left:
                words[count] = first + lowest_one(left)
                count, left = count + _ONE, left & (left - _ONE)
    return int(np.int64(count))


@compiled(inline="always")
def _place(word: np.uint32, sides: tuple[int, int, int, int]) -> tuple[int, int]:
    """The first pixel of a word, and how many there are from there to the end of the row."""
    slices, height, width, pitch = sides
    row = np.uint32(word // np.uint32(pitch))
    column, depth = (word - row * pitch) * LANES, np.int64(row // np.uint32(height + 1)) if slices > 1 else 1
    return int((row - depth - height) * width + column), int(width - column)


@compiled(_nrt=False)
def _seed(state: State, words: Array, threshold: np.float32, time: int) -> int:
    """Make the pixels that are above a new threshold the front, and count them."""
    (_, arrival, sets, flags, sides), count = state, 0
    for word in words:
        first, room = _place(word, sides)
        activity = load(arrival, first, LANES)
        passed = sets[_UNFIRED, word] & as_bits(lanes.viewed(activity, np.float32) > threshold)
        if passed:
            store_first(arrival, first, where(from_bits(passed, activity), time, activity), room)
            sets[_FRONT, word], flags[_FRONT, word], count = passed, 1, count + count_ones(passed)
            sets[_UNFIRED, word] ^= passed
        flags[_UNFIRED, word] = sets[_UNFIRED, word] > 0
    return count


@compiled(_nrt=False)
def _fire(state: State, words: Array) -> None:
    """Let some words of the front fire, and call on their waiting neighbours."""
    layer, _, sets, flags, sides = state
    (slices, height, _, pitch), called, unfired, marks = sides, sets[_CALLED], sets[_UNFIRED], flags[_CALLED]

    def call(word: int, near: np.uint64) -> None:
        at = np.uint64(word)
        bits = called[at] | (near & unfired[at])
        called[at], marks[at] = bits, bits > 0

    for word in words:
        own, (first, room) = sets[_FRONT, word], _place(word, sides)
        sets[_FRONT, word], flags[_FRONT, word], layers = 0, 0, load(layer, first, LANES)
        store_first(layer, first, where(from_bits(own, layers), layers & ~_WAITING, layers), room)
        for down in range(-1, 2):
            call(word + down * pitch, own | (own << _ONE) | (own >> _ONE))
        for down in range(-1, 2 if own & _ONE else -1):
            call(word + down * pitch - 1, own << _LAST)
        for down in range(-1, 2 if own >> _LAST else -1):
            call(word + down * pitch + 1, _ONE)
        for deeper in range(-1, 2 if slices > 1 else -1, 2):
            call(word + deeper * (height + 1) * pitch, own)


@compiled(_nrt=False)
def _called_eights(state: State, words: Array, eights: Array) -> int:
    """List the bytes of some words that have a called pixel, and count them."""
    called, flags, count = state[2][_CALLED], state[3][_CALLED], np.uint64(0)
    for word in words:
        bits, flags[word] = called[word], 0
        for part in range(8):
            eights[count] = 8 * word + part
            count += np.uint64(np.uint8(bits >> np.uint64(8 * part)) > 0)
    return int(np.int64(count))


@compiled(_nrt=False)
def _list_runs(state: State, steps: tuple[int, ...], eights: Array, runs: Array) -> int:
    """List each eight once for each layer that has fired beside its called pixels, and count these runs.

    A run has its first pixel, how many are left in its row, its byte in the sets, and then a byte each for
    the layer, the called pixels, and those that may pass, which is none before the eight's last layer.
    """
    layer, sets, sides, count = state[0], state[2].view(np.uint8), state[-1], np.uint64(0)
    for byte in eights:
        (first, room), shift, called = _place(byte >> 3, sides), 8 * (byte & 7), np.int64(sets[_CALLED, byte])
        pixel, near, sets[_CALLED, byte] = first + shift, called | called << 1 | called << 2, 0
        own = _next_layer(layer, pixel, steps, near, 0)
        while own < _WAITING:
            following = _next_layer(layer, pixel, steps, near, own)
            runs[count, 0], runs[count, 1], runs[count, 2] = pixel, room - shift, byte
            runs[count, 3] = own | called << 8 | (called << 16) * (following >= _WAITING)
            count, own = count + _ONE, following
    return int(np.int64(count))


@compiled(inline="always")
def _next_layer(layer: Bytes, pixel: int, steps: tuple[int, ...], near: np.int64, after: int) -> int:
    """The next layer that has fired in the columns `near`, from pixel − 1 on. Else _WAITING or more."""
    found = load(layer, pixel - 1, 16) - (after + 1)
    for direction in range(2, len(steps), 2):
        found = lanes.smaller(found, load(layer, pixel - 1 + steps[direction], 16) - (after + 1))
        found = lanes.smaller(found, load(layer, pixel - 1 - steps[direction], 16) - (after + 1))
    return lanes.least(where(from_bits(near, found), found, 255)) + after + 1


@compiled(_nrt=False)
def _activities(rule: Rule, state: State, runs: Array, count: int, activities: Array) -> None:
    """U = F (1 + β L) for the eight pixels of each run, in its layer."""
    (feeding, links, steps, through, beta, _), (layer, arrival, _, _, _) = rule, state
    size, depth, width = len(layer), len(steps), steps[2]
    for index in range(count):
        soon = runs[index + _AHEAD, 0]
        prefetch(arrival, soon, 1)
        prefetch(links, soon * depth, 1)
        prefetch(feeding, ((runs[index + _AHEAD, 3] & 255) - 1) * size + soon, 1)

        pixel, own = runs[index, 0], runs[index, 3] & 255
        here, above = within(links, (pixel - 1) * depth, 64), within(links, (pixel - width - 1) * depth, 64)
        before = within(links, (pixel - steps[-1]) * depth, 64) if depth > 4 else here
        fed, pulsing = within(feeding, (own - 1) * size + pixel, 8), lanes.repeated(np.int32(0), 8)
        total = pulsing
        for direction in range(depth):
            table = here if direction == 0 else above if direction < 4 else before
            forth = lanes.eight_of_column(here, 1, direction, steps)
            back = lanes.eight_of_column(table, 3 - direction if 0 < direction < 4 else 0, direction, steps)
            ahead = converted(load(layer, pixel + steps[direction], 8), np.int32)
            behind = converted(load(layer, pixel - steps[direction], 8), np.int32)
            carried = where(ahead == own, forth, 0) + where(behind == own, back, 0)
            if direction < 4:
                pulsing, total = pulsing + carried, total + forth + back
            else:
                pulsing = FULL_WEIGHT * pulsing + through * carried
                total = FULL_WEIGHT * total + through * (forth + back)
        linking = converted(pulsing, np.float32) / converted(lanes.larger(total, 1), np.float32)
        lanes.store(activities, 8 * index, load(fed, 0, 8) * (1 + beta * linking))


@compiled(_nrt=False)
def _raise(state: State, runs: Array, count: int, activities: Array, threshold: np.float32, time: int) -> int:
    """Raise the called pixels of some runs. Make those that pass the front, and count them."""
    (layer, arrival, words, flags, _), pulses = state, 0
    sets = words.view(np.uint8)
    for index in range(count):
        pixel, room, byte, bits = runs[index, 0], runs[index, 1], np.uint64(runs[index, 2]), runs[index, 3]
        # Positive floats rank as their bits do. A tie goes to the first layer.
        raised, most = load(activities, 8 * index, 8), lanes.viewed(load(arrival, pixel, 8), np.int32)
        own, leader = _WAITING + (bits & 255), converted(load(layer, pixel, 8), np.int32)
        wins = from_bits(bits >> 8, most) & (where(leader > own, raised + 1, raised) > most)
        most = where(wins, raised, most)
        passes = from_bits(bits >> 16, most) & (lanes.viewed(most, np.float32) > threshold)
        store_first(layer, pixel, converted(where(wins, own, leader), np.uint8), room)
        store_first(arrival, pixel, where(passes, time, most), room)
        passed = as_bits(passes)
        sets[_FRONT, byte], pulses = passed, pulses + count_ones(passed)
        sets[_UNFIRED, byte] ^= passed
        flags[_FRONT, byte >> np.uint64(3)] |= passed > 0
    return pulses
