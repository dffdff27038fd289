"""A layer of line neurons, in which fronts run along lines and stop at edges.

A line neuron has the activity U = F L, where L is 1 once a neighbour has fired, or if the neuron is a seed.
It fires once, when U is above T, and so never unaided. It has 8 neighbours, or 26 in a volume.
"""

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.jit import compiled

_READY, _FIRED = 1, 2


def run_fronts(ready: Mask, seeds: Mask, waves: int) -> Mask:
    """The neurons that fire in so many waves after the seeds. Those that are `ready` have F above T."""
    state = np.pad(ready, 1).view(np.uint8)
    starts = np.flatnonzero(np.pad(ready & seeds, 1))
    steps = np.array(state.strides) @ (np.indices((3,) * state.ndim).reshape(state.ndim, -1) - 1)
    queue = np.empty(np.count_nonzero(state), np.int64)
    queue[: len(starts)] = starts
    _spread(state.ravel(), queue, len(starts), steps, waves)
    return state[(slice(1, -1),) * state.ndim] == _FIRED


@compiled()
def _spread(state: Bytes, queue: Array, stop: int, steps: Array, waves: int) -> None:
    start = 0
    for pixel in queue[:stop]:
        state[pixel] = _FIRED
    for _ in range(waves):
        front, start = queue[start:stop], stop
        for pixel in front:
            for step in steps:
                if state[pixel + step] == _READY:
                    state[pixel + step], queue[stop] = _FIRED, pixel + step
                    stop += 1
