"""The size, shape and brightness of objects, in 2-D or 3-D. Each result has a row for each id from 1."""

import math

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import forward_steps
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.neighbours import Spacing, as_volume, step_lengths


def bounding_boxes(objects: Components) -> Array:
    """The start along each axis, and then the stop: (top, left, bottom, right) in a plane."""
    boxes = np.zeros((len(objects.sizes), 2, 3), np.int64)
    boxes[:, 0] = np.iinfo(np.int64).max
    _bound(objects.spans, objects.ids.shape[-2], objects.ids.shape[-1], boxes)
    return boxes[1:, :, -objects.ids.ndim :].reshape(objects.count, 2 * objects.ids.ndim)


def moment_sums(spans: Array, shape: tuple[int, ...], count: int) -> Array:
    """(count + 1, 4, 3): the sum of (1, z, y, x) times (z, y, x) over the `id_spans` of each id."""
    sums = np.zeros((count + 1, 4, 3))
    _sum_moments(spans, shape[-2], shape[-1], sums)
    return sums


def moments(objects: Components, spacing: Spacing) -> tuple[Array, Array]:
    """The centroids, (objects, axes), with a pixel's centre at +0.5, and the covariance matrices."""
    sums, axes = moment_sums(objects.spans, objects.ids.shape, objects.count), len(spacing)
    means = sums[1:, :, -axes:] / objects.sizes[1:, None, None]
    centres = means[:, 0]
    # A pixel is a box, which adds a twelfth of its side squared to the variance of its centre.
    covariances = means[:, -axes:] - centres[:, :, None] * centres[:, None] + np.eye(axes) / 12
    return (centres + 0.5) * spacing, covariances * np.outer(spacing, spacing)


def boundaries(objects: Components, spacing: Spacing, within: tuple[slice, ...] | None = None) -> Array:
    """Perimeters or surfaces by Crofton's formula: π times the mean shadow in 2-D, and 4 times in 3-D.

    The shadow along a direction is the number of lines that enter the object times the room for each line.
    Counted `within` each part of an image in turn, the parts add up to the whole.
    """
    steps = forward_steps(len(spacing))
    entries = np.zeros((len(objects.sizes), len(steps)), np.int64)
    ends = [(each.start, each.stop) for each in within] if within else [(0, n) for n in objects.ids.shape]
    _count_entries(as_volume(objects.ids), objects.spans, np.array([(0, 1), *ends][-3:]), steps, entries)
    lengths = step_lengths(steps, spacing)
    shares = _direction_shares(steps[:, -len(spacing) :] * spacing / lengths[:, None])
    return entries[1:] @ (shares * math.prod(spacing) / lengths) * (math.pi if len(spacing) == 2 else 4)


def shapes(objects: Components, spacing: Spacing) -> dict[str, Array]:
    """The `shape_columns` of some objects."""
    return shape_columns(objects.sizes[1:], *moments(objects, spacing), boundaries(objects, spacing), spacing)


def shape_columns(
    pixels: Array, centroids: Array, covariances: Array, boundary: Array, spacing: Spacing
) -> dict[str, Array]:
    """Columns by name. The axes and the angle are those of the ellipse or ellipsoid with the same moments.

    The angle runs anticlockwise from the x axis, from 0 to 180 degrees. Circularity is 4π area / perimeter²,
    and sphericity is the surface of a ball of the same volume over the object's. Both are at most 1.
    """
    axes = 2 * np.sqrt((len(spacing) + 2) * np.maximum(np.linalg.eigvalsh(covariances), 0)).T
    size = pixels * math.prod(spacing)
    centres = {f"Centroid {name}": values for name, values in zip("xyz", centroids.T[::-1], strict=False)}
    if len(spacing) == 3:
        diameter = np.cbrt(6 * size / math.pi)
        return {
            "Volume": size,
            "Surface": boundary,
            **centres,
            "Equivalent diameter": diameter,
            "Major axis": axes[2],
            "Middle axis": axes[1],
            "Minor axis": axes[0],
            "Sphericity": np.minimum(math.pi * diameter**2 / boundary, 1),
        }
    down, slant, across = covariances[:, 0, 0], 0 - covariances[:, 0, 1], covariances[:, 1, 1]
    return {
        "Area": size,
        "Perimeter": boundary,
        **centres,
        "Equivalent diameter": 2 * np.sqrt(size / math.pi),
        "Major axis": axes[1],
        "Minor axis": axes[0],
        "Angle": np.degrees(np.arctan2(2 * slant, across - down) / 2).round(6) % 180,
        "Eccentricity": np.sqrt(1 - (axes[0] / axes[1]) ** 2),
        "Circularity": np.minimum(4 * math.pi * size / boundary**2, 1),
    }


def intensities(objects: Components, pixels: Array) -> dict[str, Array]:
    """Statistics by name of pixels that have their channels last. Each is (objects, channels)."""
    sums = np.zeros((len(objects.sizes), pixels.shape[-1], 5))
    sums[..., 0] = np.nan
    _sum_values(objects.spans, pixels.reshape(-1, pixels.shape[-1]), sums)
    first, total, squares, least, greatest = np.moveaxis(sums[1:], -1, 0)
    count = objects.sizes[1:, None]
    variance = np.maximum(squares - total**2 / count, 0) / np.maximum(count - 1, 1)
    return {
        "Mean": first + total / count,
        "SD": np.sqrt(variance),
        "Min": least,
        "Max": greatest,
        "Sum": first * count + total,
    }


def _direction_shares(directions: Array) -> Array:
    """The share of all directions that lie nearest to each of these unit vectors, or to its opposite."""
    if directions.shape[1] == 2:
        angles = np.arctan2(*directions.T) % math.pi
        gaps = (angles[:, None] - angles) % math.pi + math.pi * np.eye(len(angles))
        return (gaps.min(axis=0) + gaps.min(axis=1)) / (2 * math.pi)
    from scipy.spatial import SphericalVoronoi

    cells = SphericalVoronoi(np.concatenate((directions, -directions))).calculate_areas()
    return cells[: len(directions)] / (2 * math.pi)


@compiled()
def _bound(spans: Array, height: int, width: int, boxes: Array) -> None:
    for span in range(len(spans)):
        (row, x), number = divmod(spans[span, 0], width), spans[span, 2]
        z, y = divmod(row, height)
        for axis, (start, length) in enumerate(((z, 1), (y, 1), (x, spans[span, 1] - spans[span, 0]))):
            boxes[number, 0, axis] = min(boxes[number, 0, axis], start)
            boxes[number, 1, axis] = max(boxes[number, 1, axis], start + length)


@compiled()
def _sum_moments(spans: Array, height: int, width: int, sums: Array) -> None:
    for span in range(len(spans)):
        (row, x), number = divmod(spans[span, 0], width), spans[span, 2]
        (z, y), count = divmod(row, height), spans[span, 1] - spans[span, 0]
        middle = x + (count - 1) / 2
        for first, one in enumerate((1.0, float(z), float(y), middle)):
            sums[number, first, 0] += count * one * z
            sums[number, first, 1] += count * one * y
            sums[number, first, 2] += count * one * middle
        sums[number, 3, 2] += count * (count * count - 1) / 12


@compiled()
def _count_entries(ids: Array, spans: Array, ends: Array, steps: Array, entries: Array) -> None:
    """Count where the lines along each step enter each object, between two ends on each axis."""
    slices, height, width = ids.shape
    for span in range(len(spans)):
        (row, x), number = divmod(spans[span, 0], width), spans[span, 2]
        z, y = divmod(row, height)
        start, stop = max(x, ends[2, 0]), min(x + spans[span, 1] - spans[span, 0], ends[2, 1])
        if not (ends[0, 0] <= z < ends[0, 1] and ends[1, 0] <= y < ends[1, 1] and start < stop):
            continue
        for index in range(len(steps)):
            w, v, shift, entered = z - steps[index, 0], y - steps[index, 1], steps[index, 2], stop - start
            if 0 <= w < slices and 0 <= v < height:
                for before in range(np.uint64(max(start - shift, 0)), np.uint64(min(stop - shift, width))):
                    entered -= ids[w, v, before] == number
            entries[number, index] += entered


@compiled()
def _sum_values(spans: Array, pixels: Array, sums: Array) -> None:
    """Keep each object's first value, the sums of differences from it and their squares, and the range."""
    for span, channel in np.ndindex(len(spans), pixels.shape[1]):
        start, stop, number = np.uint64(spans[span, 0]), np.uint64(spans[span, 1]), spans[span, 2]
        first, total, squares, least, greatest = sums[number, channel]
        for pixel in range(start, stop):
            value = np.float64(pixels[pixel, channel])
            if np.isnan(first):
                first = least = greatest = value
            total, squares = total + (value - first), squares + (value - first) ** 2
            least, greatest = min(least, value), max(greatest, value)
        for column, outcome in enumerate((first, total, squares, least, greatest)):
            sums[number, channel, column] = outcome
