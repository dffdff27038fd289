"""The exact Euclidean distance transform, for any shape of pixel."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.objects.neighbours import Spacing, as_volume, neighbour_pairs

_NEAR = 64
"""Within so many pixels, trying each in turn is quicker than building an envelope."""
_BLOCK = 64


def depth(ids: Array, spacing: Spacing | None = None) -> Array:
    """Float32: how far each pixel of an object lies from its outermost pixels, in the finest pixel size.

    Those are the pixels with a side on another object or on none. The edge of the image is no outline.
    """
    inside = ids > 0
    for one, other in neighbour_pairs(ids.ndim):
        same = ids[one] == ids[other]
        inside[one] &= same
        inside[other] &= same
    return distance_to_false(inside, spacing)


def distance_to_false(mask: Array, spacing: Spacing | None = None) -> Array:
    """Float32: the distance from each pixel to the nearest that is False, in the finest pixel size."""
    steps = np.divide(spacing, min(spacing)) if spacing else np.ones(mask.ndim)
    volume = as_volume(mask)
    squares = np.empty(volume.shape, np.float32)
    _down_columns(volume, np.float32(steps[-2]), np.float32(np.dot(mask.shape, steps)), squares)
    _along_lines(squares.reshape(-1, volume.shape[2]), 1, float(steps[-1]))
    if len(volume) > 1:
        _along_lines(squares.reshape(1, -1), volume[0].size, float(steps[0]))
    return np.sqrt(squares, out=squares).reshape(mask.shape)


@compiled()
def _down_columns(mask: Array, step: np.float32, far: np.float32, squares: Array) -> None:
    """The squared distance along each column, by a sweep each way."""
    slices, height, width = mask.shape
    for z in range(slices):
        last = np.full(width, far, np.float32)
        for y in range(height):
            for x in range(width):
                last[x] = squares[z, y, x] = (last[x] + step) * mask[z, y, x]
        last[:] = far
        for y in range(height - 1, -1, -1):
            for x in range(width):
                last[x] = min(last[x] + step, squares[z, y, x])
                squares[z, y, x] = last[x] * last[x]


@compiled(fastmath=True)
def _along_lines(rows: Array, stride: int, step: float) -> None:
    """Lower each square to the least, along its line, of another plus the square of the way to that.

    The pixels of a line are `stride` apart in a row.
    """
    before, length = np.empty(rows.shape[1], np.float32), rows.shape[1]
    for index in range(len(rows)):
        row = rows[index]
        deepest = _greatest(row)
        if deepest > (_NEAR * step) ** 2 and length > _NEAR * stride:
            _by_envelope(row, stride, step)
            continue
        for at in range(length if deepest else 0):
            before[at] = row[at]
        for start in range(0, length if deepest else 0, _BLOCK):
            stop, away = min(start + _BLOCK, length), 1
            limit = _greatest(row[start:stop])
            while (away * step) ** 2 < limit and away * stride < length:
                shift, way = np.uint64(away * stride), np.float32((away * step) ** 2)
                for at in range(np.uint64(max(start, away * stride)), np.uint64(stop)):
                    row[at] = abs(min(row[at], before[at - shift] + way))
                for at in range(np.uint64(start), np.uint64(min(stop, length - away * stride))):
                    row[at] = abs(min(row[at], before[at + shift] + way))
                limit, away = limit if away % 4 else _greatest(row[start:stop]), away + 1


@compiled(inline="always")
def _greatest(values: Array) -> np.float32:
    """Of float32 that are not negative, whose bits are in the same order and quicker to compare."""
    bits, greatest = values.view(np.int32), np.int32(0)
    for at in range(len(bits)):
        greatest = np.int32(max(greatest, bits[at]))
    return np.int32(greatest).view(np.float32)


@compiled()
def _by_envelope(row: Array, stride: int, step: float) -> None:
    """The lower envelope of each line's parabolas (Felzenszwalb and Huttenlocher), a span at a time."""
    length, scale, inverse = len(row) // stride, step * step, 1 / (step * step)
    places, heights, starts = np.empty(length, np.int64), np.empty(length), np.empty(length + 1)
    for first in range(stride):
        line, stop = row[first::stride], 0
        while stop < length:
            while stop < length and line[np.uint64(stop)] == 0:
                stop += 1
            start, count = stop, 0
            while stop < length and line[np.uint64(stop)] > 0:
                stop += 1
            for place in range(max(start - 1, 0), min(stop + 1, length)):
                height, begins = line[np.uint64(place)] * inverse + place * place, -np.inf
                while count:
                    top = np.uint64(count - 1)
                    begins = (height - heights[top]) / (2 * (place - places[top]))
                    if begins > starts[top]:
                        break
                    count -= 1
                top, count = np.uint64(count), count + 1
                places[top], heights[top], starts[top] = place, height, begins
            for place in range(stop - 1, start - 1, -1):
                while starts[np.uint64(count - 1)] > place:
                    count -= 1
                top = np.uint64(count - 1)
                line[np.uint64(place)] = scale * (heights[top] + place * (place - 2 * places[top]))
