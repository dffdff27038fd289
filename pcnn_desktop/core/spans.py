"""Sets of pixels as row spans: int32 (count, 3) of row, first column, and the column after the last.

Spans are tidy when they are sorted and none is empty or overlaps another.
"""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.threads import bands
from pcnn_desktop.core.view import View

NO_SPANS = np.zeros((0, 3), np.int32)

_LONG = 48
"""Spans of more pixels than this are quicker to fill one by one than by listing their pixels."""


def clipped(rows: Array, starts: Array, stops: Array, size: tuple[int, ...]) -> Array:
    """The parts of some spans that lie inside an image of this (height, width)."""
    starts, stops = np.maximum(starts, 0), np.minimum(stops, size[1])
    kept = (rows >= 0) & (rows < size[0]) & (starts < stops)
    return np.column_stack((rows[kept], starts[kept], stops[kept])).astype(np.int32, copy=False)


def shifted(spans: Array, down: int, right: int, size: tuple[int, ...]) -> Array:
    """Spans moved by whole pixels, without what leaves the image."""
    return clipped(spans[:, 0] + down, spans[:, 1] + right, spans[:, 2] + right, size)


def on_grid(spans: Array, stride: int) -> tuple[Array, Array | slice]:
    """What is left of spans at every `stride`-th row and column, and the index of those that are left."""
    if stride == 1:
        return spans, slice(None)
    reduced = -(-spans // stride)
    kept = (spans[:, 0] % stride == 0) & (reduced[:, 1] < reduced[:, 2])
    return reduced[kept], kept


def on_rows(spans: Array, top: int, bottom: int) -> slice:
    """Where the tidy spans of the rows from `top` up to `bottom` are."""
    return slice(*spans[:, 0].searchsorted(np.array((top, bottom), spans.dtype)).tolist())


def area(spans: Array) -> int:
    """How many pixels tidy spans hold."""
    return int((spans[:, 2] - spans[:, 1]).sum())


def box_of(spans: Array) -> View:
    """The bounding box of tidy spans, of which there is at least one."""
    return View(int(spans[0, 0]), int(spans[:, 1].min()), int(spans[-1, 0]) + 1, int(spans[:, 2].max()))


def union(*parts: Array) -> Array:
    """The tidy spans of the pixels in any of the parts, which need not be tidy."""
    starts, stops = _ends(np.concatenate((NO_SPANS, *parts)))
    if not len(starts):
        return NO_SPANS
    starts, stops = np.sort(starts, kind="stable"), np.sort(stops, kind="stable")
    gaps = starts[1:] > stops[:-1]
    return _spans(starts[np.append(True, gaps)], stops[np.append(gaps, True)])


def subtract(spans: Array, cut: Array) -> Array:
    """Tidy spans without the pixels of tidy `cut`. It is the very same array if nothing is cut."""
    if not len(spans) or not len(cut):
        return spans
    near = on_rows(spans, cut[0, 0], cut[-1, 0] + 1)
    starts, stops = _ends(spans[near])
    cut_starts, cut_stops = _ends(cut[on_rows(cut, spans[0, 0], spans[-1, 0] + 1)])
    met = ranges(stops.searchsorted(cut_starts, "right"), starts.searchsorted(cut_stops))[1]
    if not len(met):
        return spans
    met = met[np.diff(met, prepend=-1) > 0]
    owners, pieces = _between(starts[met], stops[met], cut_starts, cut_stops)
    # Each span that was met is repeated once for each of its pieces, which then take those places.
    met, counts = met + near.start, np.ones(len(spans), np.intp)
    counts[met] = np.bincount(owners, minlength=len(met))
    left = spans.repeat(counts, axis=0)
    left[met[owners] - owners + np.arange(len(owners))] = pieces
    return left


def uppermost(spans: Array) -> tuple[Array, Array]:
    """The tidy spans that show when each of these covers those before it, and the index of each one's own."""
    starts, stops = _ends(spans)
    edges = np.sort(np.concatenate((starts, stops)))
    edges = edges[np.diff(edges, prepend=-1) > 0]
    owners, gaps = ranges(edges.searchsorted(starts), edges.searchsorted(stops))
    top = np.full(len(edges), -1)
    np.maximum.at(top, gaps, owners)
    changes = np.flatnonzero(np.diff(top, prepend=-1))
    shown = top[changes[:-1]] >= 0
    first, after = changes[:-1][shown], changes[1:][shown]
    return _spans(edges[first], edges[after]), top[first]


def touches(spans: Array, row: int, column: int, radius: int = 0) -> bool:
    """Whether tidy spans hold a pixel, or one at most `radius` rows and columns from it."""
    near = spans[on_rows(spans, row - radius, row + radius + 1)]
    return bool(((near[:, 1] <= column + radius) & (near[:, 2] > column - radius)).any())


def fill(labels: Array, spans: Array, label: int | Array) -> None:
    """Set the pixels of spans inside a C-contiguous (height, width) array, to one label or to one each."""
    origins = spans[:, 0] * np.int64(labels.shape[1])
    fill_ranges(labels, origins + spans[:, 1], origins + spans[:, 2], label)


def fill_ranges(labels: Array, starts: Array, stops: Array, label: int | Array) -> None:
    """As `fill`, for ranges of pixel numbers."""
    flat, long, values = labels.reshape(-1), stops - starts > _LONG, np.broadcast_to(label, len(starts))
    for start, stop, value in zip(*(each[long].tolist() for each in (starts, stops, values)), strict=True):
        flat[start:stop] = value
    starts, stops, values = starts[~long], stops[~long], values[~long]
    for band in bands(len(starts), 2**14):
        owners, pixels = ranges(starts[band], stops[band])
        flat[pixels] = values[band][owners]


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every whole number of some ranges in turn: the index of its range, and the number."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]


def _between(starts: Array, stops: Array, cut_starts: Array, cut_stops: Array) -> tuple[Array, Array]:
    """The pieces of spans that lie in the gaps between cuts: the index of each one's span, and the pieces."""
    owners, gaps = ranges(cut_stops.searchsorted(starts, "right"), cut_starts.searchsorted(stops) + 1)
    starts = np.maximum(starts[owners], np.append(0, cut_stops)[gaps])
    stops = np.minimum(stops[owners], np.append(cut_starts, stops[-1])[gaps])
    kept = starts < stops
    return owners[kept], _spans(starts[kept], stops[kept])


def _ends(spans: Array) -> tuple[Array, Array]:
    """The ends of spans along one line, on which the rows follow each other far apart."""
    origins = spans[:, 0].astype(np.int64) << 32
    return origins + spans[:, 1], origins + spans[:, 2]


def _spans(starts: Array, stops: Array) -> Array:
    return np.column_stack((starts >> 32, starts & 0xFFFFFFFF, stops & 0xFFFFFFFF)).astype(np.int32)
