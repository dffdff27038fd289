"""A linear map of all the features, at many pixels of one box.

Interpolation is linear too, and each level's lattice holds that of the next. So the coarse levels are mapped
at their own size, and summed from the top down. A pixel then interpolates that sum, not every feature.
"""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.simd.lanes import load, scaled_sum, store, transpose
from pcnn_desktop.features.derivatives import slice_halvings
from pcnn_desktop.features.pyramid import Pyramid
from pcnn_desktop.features.slices import layers_of_slices


class Projection:
    """matrix @ (features − origin), for the pixels in some whole `rows` of some `slices`."""

    def __init__(self, pyramid: Pyramid, matrix: Array, origin: Array, slices: slice, rows: slice) -> None:
        self._pyramid, self._dimensions = pyramid, len(matrix)
        self._level = min(max(2, pyramid.stride.bit_length() - 1), len(pyramid.levels) - 1)
        weights = np.zeros((len(origin), -(-len(matrix) // 8) * 8), np.float32)
        weights[:, : len(matrix)], origin = matrix.T, origin.astype(np.float32)
        ends = (
            [slices.start, slices.stop - 1],
            [rows.start, rows.stop - 1],
            [0, pyramid.levels[0].shape[-1] - 1],
        )
        box, stop = pyramid.in_plane(np.array(ends)), len(origin)
        self._corner = box[:, 0].copy()
        self._sum = np.zeros((slices.stop - slices.start, 1, 1, weights.shape[1]), np.float32)
        for level in reversed(range(self._level, len(pyramid.levels))):
            maps, halvings = layers_of_slices(pyramid.levels[level]), slice_halvings(level, pyramid.thickness)
            own, stop = slice(stop - len(maps), stop), stop - len(maps)
            self._sum = _add_level(maps, level, halvings, origin[own], weights[own], box, self._sum)
        self._origin, self._weights = origin[:stop], weights[:stop]

    def at(self, places: Array) -> Array:
        """Float32 (dimensions, points) at (3, pixels) coordinates. A few points of no meaning follow them."""
        fine, places = self._pyramid.below(self._level, places), self._pyramid.in_plane(places)
        points = _add_fine(fine, self._origin, self._weights, self._sum, self._level, self._corner, places)
        return points[: self._dimensions]


@compiled()
def _add_level(
    maps: Array, level: int, halvings: int, origin: Array, weights: Array, box: Array, coarser: Array
) -> Array:
    """The sum from this level up, (slices, rows, columns, dimensions), given that from the next."""
    (features, slices, height, width), (count, below, across, size) = maps.shape, coarser.shape
    top, left = box[1, 0] >> level, box[2, 0] >> level
    rows, columns = min((box[1, 1] >> level) + 2, height) - top, min((box[2, 1] >> level) + 2, width) - left
    total, values = (
        np.empty((count, rows, columns, size), np.float32),
        np.empty((features, columns), np.float32),
    )
    between = np.empty(across * size, np.float32)
    for index in range(count):
        depth = (box[0, 0] + index) >> halvings
        share = np.float32((box[0, 0] + index) / (1 << halvings) - depth)
        for row in range(rows):
            for feature in range(features):
                near = maps[feature, depth, top + row, left:]
                far, middle = maps[feature, min(depth + 1, slices - 1), top + row, left:], origin[feature]
                for column in range(columns):
                    values[feature, column] = near[column] + share * (far[column] - near[column]) - middle
            upper, lower = _around(row + top % 2, below)
            upper, lower = (index * below + upper) * len(between), (index * below + lower) * len(between)
            for at in range(0, len(between), 8):
                store(between, at, (load(coarser, upper + at, 8) + load(coarser, lower + at, 8)) * 0.25)
            for axis in range(0, size, 8):
                first = (index * rows + row) * columns * size + axis
                for column in range(columns):
                    before, after = _around(column + left % 2, across)
                    point = load(between, before * size + axis, 8) + load(between, after * size + axis, 8)
                    for feature in range(features):
                        point = scaled_sum(
                            load(weights, feature * size + axis, 8), values[feature, column], point
                        )
                    store(total, first + column * size, point)
    return total


@compiled(inline="always")
def _around(place: int, count: int) -> tuple[int, int]:
    """The two of so many places at the next level that one lies between."""
    return min(place >> 1, count - 1), min((place + 1) >> 1, count - 1)


@compiled()
def _add_fine(
    fine: Array, origin: Array, weights: Array, total: Array, level: int, corner: Array, places: Array
) -> Array:
    """Interpolate the sum from a level up, and add the share of the features below it."""
    (_, rows, columns, size), count, step = total.shape, places.shape[1], np.float32(1 / (1 << level))
    pitch = (
        count + 7
    ) // 8 * 8 | 8  # Rows that lie a power of two apart would push each other from the cache.
    points, eight = np.empty((size, pitch), np.float32), np.zeros(8 * size, np.float32)
    for first in range(0, count, 8):
        for index in range(first, min(first + 8, count)):
            row, column = places[1, index], places[2, index]
            top, left = (row >> level) - (corner[1] >> level), (column >> level) - (corner[2] >> level)
            down, along = (
                np.float32(row & (1 << level) - 1) * step,
                np.float32(column & (1 << level) - 1) * step,
            )
            start = (((places[0, index] - corner[0]) * rows + top) * columns + left) * size
            right, below = size * (left + 1 < columns), columns * size * (top + 1 < rows)
            for axis in range(0, size, 8):
                upper, lower = load(total, start + axis, 8), load(total, start + below + axis, 8)
                upper = scaled_sum(load(total, start + right + axis, 8) - upper, along, upper)
                lower = scaled_sum(load(total, start + below + right + axis, 8) - lower, along, lower)
                store(eight, (index - first) * size + axis, scaled_sum(lower - upper, down, upper))
        for axis in range(0, size, 8):
            transpose(eight, axis, size, points, axis * pitch + first, pitch)
    for first in range(0, count, 512):
        for axis in range(size):
            line = points[axis, first : min(first + 512, count)]
            for feature in range(len(fine)):
                values, weight, middle = fine[feature, first:], weights[feature, axis], origin[feature]
                for index in range(len(line)):
                    line[index] += weight * (values[index] - middle)
    return points
