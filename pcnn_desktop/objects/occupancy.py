"""Where an id image is not empty, in the two forms that kernels go through so as to skip the rest."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.label_spans import span_bounds
from pcnn_desktop.core.lattice import Lattice
from pcnn_desktop.core.threads import spread

Outcome = TypeVar("Outcome")

LONGEST_STRETCH = 1024
_BLOCK = 32
_SHARE = 2**16
"""The fewest pixels that are worth a thread."""


def id_spans(ids: Array) -> Array:
    """(count, 3): the flat start and stop, and the id, of each span of a row that has one id above 0."""
    bounds = span_bounds(ids, by_row=True)
    numbers = ids.reshape(-1)[bounds[:-1]]
    kept = np.flatnonzero(numbers > 0)
    return np.column_stack((bounds[kept], bounds[kept + 1], numbers[kept]))


def stretches_of(lattice: Lattice, ids: Array) -> Array:
    """(count, 2): starts and stops that cover the ids above 0 of a flat array, and suit vector instructions.

    Each lies in one row, and off the margin.
    """
    return _stretches(ids.reshape(-1, lattice.padded_shape[-1]))


def share_count(pixels: int) -> int:
    """Into how many parts to cut the work on some pixels. It is the same on any machine."""
    return 1 if pixels < _SHARE else 2 if pixels < 16 * _SHARE else 8


def in_shares(work: Callable[[Array], Outcome], spans: Array) -> list[Outcome]:
    """Do some work on consecutive parts of some spans or stretches, on all cores."""
    return spread(work, np.array_split(spans, share_count(int((spans[:, 1] - spans[:, 0]).sum()))))


def side_by_side(pixels: int, *jobs: Callable[[], Outcome]) -> list[Outcome]:
    """Do some jobs at once, if each has enough pixels."""
    return spread(lambda job: job(), jobs) if pixels >= _SHARE else [job() for job in jobs]


@compiled()
def _stretches(rows: Array) -> Array:
    width, count = rows.shape[1], 0
    found = np.empty((len(rows) * (width // _BLOCK + 1), 2), np.int64)
    for row in range(len(rows)):
        line, origin, column = rows[row], row * width, 1
        while column < width - 1:
            if line[np.uint64(column)] <= 0:
                column += 1
                continue
            start, column = origin + column, min(column + _BLOCK, width - 1)
            if (
                not count
                or found[count - 1, 1] < start
                or start + _BLOCK > found[count - 1, 0] + LONGEST_STRETCH
            ):
                found[count, 0], count = start, count + 1
            found[count - 1, 1] = origin + column
    return found[:count]
