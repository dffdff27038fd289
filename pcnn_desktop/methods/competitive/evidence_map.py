"""The evidence at every pixel, computed only where it cannot be guessed.

It is computed on every fourth pixel and then interpolated to every second, and again to all. Each time it is
computed afresh wherever the leading class is in doubt, or the pixel differs from those that it lies between.
Those are the image's pixels, so a preview, which has fewer, skips a round or both.
"""

import math
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.simd import lanes
from pcnn_desktop.core.simd.lanes import load, store_first, within
from pcnn_desktop.core.simd.words import count_ones, lowest_one
from pcnn_desktop.core.threads import CORES, bands, spread
from pcnn_desktop.features.plane_features import PlaneFeatures
from pcnn_desktop.features.projection import Projection
from pcnn_desktop.features.slices import layers_of_slices
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import Evidence

BOX = 2**18
"""About so many pixels go through all the rounds together, while they are in the cache."""
_FEWEST_ROWS = 32


def evidence_map(features: PlaneFeatures, evidence: Evidence, progress: Progress) -> Array:
    """Float32 (classes, *shape). The slices of a volume are interpolated each by itself."""
    out = np.empty((len(evidence.votes), *features.guide.shape[1:]), np.float32)
    _, depth, height, width = layers_of_slices(out).shape
    strides = [each for each in (4, 2) if each * features.stride <= 4] + [1]
    pixels = min(BOX * strides[0] // 4, math.ceil(out[0].size / CORES))
    rows = max(4 * math.ceil(height / math.ceil(height * width / pixels) / 4), _FEWEST_ROWS)
    boxes = list(product(bands(depth, max(1, pixels // (height * width))), bands(height, rows)))
    test = _sensitivity(features, evidence)
    fill = partial(_fill, features, evidence, strides, test, layers_of_slices(out))
    for batch in bands(len(boxes), 8 * CORES):
        progress(batch.start / len(boxes), "Weighing the evidence")
        spread(fill, boxes[batch])
    return out


def _sensitivity(features: PlaneFeatures, evidence: Evidence) -> tuple[Array, float]:
    """How far each component of one pixel moves it in the metric's space, and the d² that is only noise."""
    projection, order = evidence.metric.projection, features.pyramid.order
    sharp, smooth = order.colour(0), order.colour(1)
    sensitivity = np.linalg.norm(projection[:, sharp] + 0.3 * projection[:, smooth], axis=0)
    grain = features.grid.features[sharp, ::7] - features.grid.features[smooth, ::7]
    return sensitivity, constants.STANDS_OUT * float(np.median(np.square(sensitivity) @ np.square(grain)))


def _fill(
    features: PlaneFeatures,
    evidence: Evidence,
    strides: list[int],
    test: tuple[Array, float],
    out: Array,
    box: tuple[slice, slice],
) -> None:
    """The evidence in some rows of some slices. The rounds before the last take in the next row too."""
    (slices, rows), metric, colour = box, evidence.metric, layers_of_slices(features.pyramid.levels[0])
    more, corner = slice(rows.start, min(rows.stop + 1, out.shape[2])), (slices.start, rows.start)
    projection = Projection(features.pyramid, metric.projection, metric.origin, slices, more)
    known = None
    for stride in strides:
        if stride == 1:
            seen, fine, start, shape = colour, out, corner, out[0, slices, rows].shape
        else:
            seen, start = colour[:, slices, more.start : more.stop : stride, ::stride].copy(), (0, 0)
            fine, shape = np.empty((len(out), *seen.shape[1:]), np.float32), seen.shape[1:]
        doubtful = np.full((*shape[:2], -(-shape[2] // 16)), 2**16 - 1, np.uint16)
        if known is not None:
            _guess(*known, seen, start, *test, constants.TRUSTED_LEAD[stride], fine, doubtful)
        places, pixels = _listed(doubtful, shape[2], stride, corner)
        _put(evidence.at(projection.at(pixels)), places, start, fine)
        known = fine, seen


@compiled()
def _guess(
    coarse: Array,
    coarse_colour: Array,
    colour: Array,
    start: tuple[int, int],
    sensitivity: Array,
    noise: float,
    doubt: float,
    fine: Array,
    doubtful: Array,
) -> None:
    """Interpolate `fine` from a `start` on, and keep the bits of the `doubtful` pixels that still are."""
    (layers, slices, height, width), known = fine.shape, coarse.shape[3]
    means = np.zeros((layers + len(colour), known + 8), np.float32)
    for depth in range(len(doubtful)):
        for row in range(doubtful.shape[1]):
            above, below = row // 2, min((row + 1) // 2, coarse.shape[2] - 1)
            for index in range(len(means)):
                source, own = (coarse, index) if index < layers else (coarse_colour, index - layers)
                upper, lower, mean = source[own, depth, above], source[own, depth, below], means[index]
                for x in range(known):
                    mean[x] = np.float32(0.5) * (upper[x] + lower[x])
                mean[known] = mean[known - 1]
            line, area = ((start[0] + depth) * height + start[1] + row) * width, slices * height * width
            for x in range(0, width, 16):
                first = second = lanes.repeated(np.float32(-1e9), 16)
                for layer in range(layers):
                    value = _between(means, layer, x)
                    store_first(fine, layer * area + line + x, value, width - x)
                    first, second = (
                        lanes.larger(first, value),
                        lanes.larger(second, lanes.smaller(first, value)),
                    )
                surprise = lanes.repeated(np.float32(-noise), 16)
                for each in range(len(colour)):
                    change = load(within(colour, each * area + line + x, 16), 0, 16)
                    change = (change - _between(means, layers + each, x)) * sensitivity[each]
                    surprise += change * change
                unsure = lanes.as_bits(first - (second + lanes.root(lanes.larger(surprise, 0))) < doubt)
                doubtful[depth, row, x // 16] = unsure & np.uint64(0xFFFF if row % 2 else 0xAAAA)


@compiled(inline="always")
def _between(means: Array, index: int, x: int) -> Any:
    """Sixteen values from `x` on, of a row that is known at every second pixel."""
    start = index * means.shape[1] + (x >> 1)
    even = load(means, start, 8)
    return lanes.interleaved(even, (even + load(means, start + 1, 8)) * 0.5)


@compiled()
def _listed(doubtful: Array, width: int, stride: int, corner: tuple[int, int]) -> tuple[Array, Array]:
    """The (3, pixels) coordinates of the bits that are 1: among themselves, and among all the pixels."""
    count = 0
    for bits in doubtful.reshape(-1, doubtful.shape[2]):
        bits[-1] &= 0xFFFF >> (-width % 16)
        for each in bits:
            count += count_ones(each)
    places, pixels, count = np.empty((3, count), np.int64), np.empty((3, count), np.int64), 0
    for (depth, row, word), bits in np.ndenumerate(doubtful):
        left = np.int64(bits)
        while left:
            at, column = np.uint64(count), 16 * word + lowest_one(left)
            places[0, at], places[1, at], places[2, at] = depth, row, column
            pixels[0, at], pixels[1, at] = corner[0] + depth, corner[1] + stride * row
            pixels[2, at], count, left = stride * column, count + 1, left & (left - 1)
    return places, pixels


@compiled()
def _put(values: Array, places: Array, start: tuple[int, int], fine: Array) -> None:
    (layers, _, height, width), flat = fine.shape, fine.reshape(len(fine), -1)
    for index in range(places.shape[1]):
        pixel = np.uint64(
            ((start[0] + places[0, index]) * height + start[1] + places[1, index]) * width + places[2, index]
        )
        for layer in range(layers):
            flat[layer, pixel] = values[layer, index]
