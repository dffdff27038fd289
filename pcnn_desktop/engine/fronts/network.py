"""One layer of neurons, in a plane or a volume, whose pulses carry the id of the core that they came from.

A neuron has the activity U = F (1 + β L), where L is 1 once any neighbour has fired and 0 until then. It
fires once, when U is above the falling threshold T. A core has F = 1, so the cores fire in the first step.
Every other F is below the last T, and so those neurons fire only through linking, the best fed first.
Each takes the id of the nearest neighbour that has fired, or of the first of those in reading order.
Only neurons of one group are neighbours, so no front crosses into another class.
"""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import Lattice, all_steps
from pcnn_desktop.engine.run import Timeline

BETA = 1.0
CORE = 12
"""The level of a core, and the number of steps. Level k fires, once it is linked, from step CORE + 1 − k."""
FEEDING = np.concatenate(([np.nan], (1 + np.arange(1, CORE) / CORE) / 4, [1]))
"""By level. Level 0 has no neuron."""
THRESHOLDS = (1 + (np.arange(CORE, 0, -1) - 0.5) / CORE) / 2
"""By step."""

UNFIRED = -1
_WAITING = np.uint32(2**32 - 1)


@dataclass(frozen=True, eq=False)
class FrontNetwork:
    """Each pixel's level of feeding, its int32 group, and its int32 id if it is at the level CORE."""

    levels: Bytes
    groups: Array
    cores: Array


@dataclass(frozen=True, eq=False)
class Fronts:
    """For each pixel, its id and 1 plus the frame in which it fired, or 0 if it never did."""

    ids: Array
    arrival: Array
    timeline: Timeline


def neighbour_steps(dimensions: int) -> Array:
    """The (z, y, x) steps to a neuron's neighbours, in the order in which they win a tie."""
    steps = all_steps(dimensions)
    return steps[np.argsort(np.count_nonzero(steps, axis=1), kind="stable")]


def spread_fronts(network: FrontNetwork) -> Fronts:
    """Lower the threshold step by step, with fast linking in each."""
    lattice = Lattice(network.levels.shape)
    levels, groups, ids = map(lattice.pad, (network.levels, network.groups, network.cores))
    arrival = np.zeros(len(ids), np.uint32)
    frames = _spread(levels, groups, lattice.offsets(neighbour_steps(len(lattice.shape))), ids, arrival)
    step, wave, front = np.array(frames).T
    timeline = Timeline(step, wave, front, THRESHOLDS[step - 1, None])
    return Fronts(lattice.crop(ids), lattice.crop(arrival), timeline)


def finish_fronts(ids: Array, groups: Array) -> None:
    """Run the last step alone, in place. A neuron that has yet to fire is UNFIRED, and is 0 if it never does.

    That step's threshold lets every neuron fire, so the earlier ones matter only for the ids that they gave.
    """
    shape = (-1, *ids.shape[-2:])
    _finish(
        ids.reshape(shape), groups.reshape(shape), np.flatnonzero(ids == UNFIRED), neighbour_steps(ids.ndim)
    )


@compiled()
def _finish(ids: Array, groups: Array, unfired: Array, steps: Array) -> None:
    """Each wave looks at its neurons and then fires them. The first wave looks at all."""
    (slices, height, width), flat = ids.shape, ids.reshape(-1)
    queue, heard = np.empty(2 * len(unfired), np.int64), np.empty(len(unfired), np.int32)
    start, stop = 0, len(unfired)
    queue[:stop] = unfired
    while start < stop:
        end = stop
        for firing in False, True:
            for index in range(end - start):
                if firing and not heard[index]:
                    continue
                row, x = divmod(np.uint32(queue[start + index]), np.uint32(width))
                z, y = divmod(row, np.uint32(height))
                heard[index] = 0
                for step in range(len(steps)):
                    w, v, u = (
                        np.uint64(z + steps[step, 0]),
                        np.uint64(y + steps[step, 1]),
                        np.uint64(x + steps[step, 2]),
                    )
                    if w >= slices or v >= height or u >= width or groups[w, v, u] != groups[z, y, x]:
                        continue
                    if firing and ids[w, v, u] == UNFIRED:
                        queue[stop], stop, ids[w, v, u] = (w * height + v) * width + u, stop + 1, UNFIRED - 1
                    elif not firing and ids[w, v, u] > 0:
                        heard[index] = ids[w, v, u]
                        break
            for index in range(0 if firing else end - start):
                flat[queue[start + index]] = heard[index] or UNFIRED
        start = end
    for pixel in unfired:
        flat[pixel] = max(flat[pixel], 0)


@compiled()
def _spread(
    levels: Bytes, groups: Array, offsets: Array, ids: Array, arrival: Array
) -> list[tuple[int, int, int]]:
    """Fire all the steps, and list each frame's step, wave and number of pulses.

    A neuron that a pulse has reached is _WAITING: in the queue, or until its step in the pool of its level.
    """
    counts = np.zeros(CORE + 1, np.int64)
    for level in levels:
        if level:
            counts[level] += 1
    starts = np.cumsum(counts) - counts
    stops, pools, queue = starts.copy(), np.empty(counts.sum(), np.uint32), np.empty(counts.sum(), np.uint32)
    for pixel in range(len(levels)):
        if levels[pixel] == CORE:
            pools[stops[CORE]], stops[CORE], arrival[pixel] = pixel, stops[CORE] + 1, _WAITING
    frames = [(0, 0, 0) for _ in range(0)]
    for least in range(CORE, 0, -1):
        start, stop, wave = 0, stops[least] - starts[least], 0
        queue[:stop] = pools[starts[least] : stops[least]]
        while start < stop or not wave:
            frames.append((CORE + 1 - least, wave, stop - start))
            now, end = np.uint32(len(frames)), stop
            for pixel in queue[start:end]:
                source = np.uint64(pixel)
                for offset in offsets:
                    other = np.uint64(pixel + offset)
                    fired, level = arrival[other], levels[other]
                    if groups[other] != groups[pixel]:
                        continue
                    if fired:
                        source = other if fired < now and not ids[source] else source
                    elif level >= least:
                        queue[stop], stop, arrival[other] = other, stop + 1, _WAITING
                    elif level:
                        pools[stops[level]], stops[level], arrival[other] = other, stops[level] + 1, _WAITING
                ids[pixel], arrival[pixel] = ids[source], now
            start, wave = end, wave + 1
    return frames
