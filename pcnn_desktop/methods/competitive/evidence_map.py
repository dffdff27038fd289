"""The evidence at every pixel, computed only where it cannot be guessed.

It is computed on every fourth pixel and then interpolated to every second, and again to all. Each time it is
computed afresh wherever the leading class is in doubt, or the pixel differs from those that it lies between.
Those are the image's pixels, so a preview, which has fewer, skips a round or both.
"""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress, in_turn, part
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.threads import CORES, bands, spread
from pcnn_desktop.features.plane_features import PlaneFeatures
from pcnn_desktop.features.slices import layers_of_slices
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import Evidence

_CHUNK = 2048


def evidence_map(features: PlaneFeatures, evidence: Evidence, progress: Progress) -> Array:
    """Float32 (classes, *shape). The slices of a volume are interpolated each by itself."""
    known = None
    for stride, its_progress in in_turn(
        [each for each in (4, 2) if each * features.stride <= 4], part(progress, 0, 0.6)
    ):
        known = _refine(features, evidence, known, stride, its_progress)
    return _refine(features, evidence, known, 1, part(progress, 0.6, 1))


def _sensitivity(features: PlaneFeatures, evidence: Evidence) -> tuple[Array, float]:
    """How far each component of one pixel moves it in the metric's space, and the d² that is only noise."""
    projection, order = evidence.metric.projection, features.pyramid.order
    sharp, smooth = order.colour(0), order.colour(1)
    sensitivity = np.linalg.norm(projection[:, sharp] + 0.3 * projection[:, smooth], axis=0)
    grain = features.grid.features[sharp, ::7] - features.grid.features[smooth, ::7]
    return sensitivity, constants.STANDS_OUT * float(np.median(np.square(sensitivity) @ np.square(grain)))


def _refine(
    features: PlaneFeatures, evidence: Evidence, coarse: Array | None, stride: int, progress: Progress
) -> Array:
    """The evidence at every `stride`-th pixel, given that at twice the stride."""
    pyramid, colour = features.pyramid, features.pyramid.levels[0]
    shape = colour[0, ..., ::stride, ::stride].shape
    fine, width = np.empty((len(evidence.votes), *shape), np.float32), shape[-1]
    test = *_sensitivity(features, evidence), constants.TRUSTED_LEAD[stride]

    def fill(band: slice) -> None:
        if coarse is None:
            pixels = np.arange(band.start * width, band.stop * width)
        else:
            known, seen, guessed = map(layers_of_slices, (coarse, colour, fine))
            pixels = _guess(known, seen, test, stride, band.start, band.stop, guessed)
        for chunk in bands(len(pixels), _CHUNK):
            *depths, rows, columns = np.unravel_index(pixels[chunk], shape)
            values = pyramid.at(*depths, rows * stride, columns * stride)
            fine.reshape(len(fine), -1)[:, pixels[chunk]] = evidence.of(values)

    rows = row_bands((fine[0].size // width, width), 2**17 // stride**2)
    for batch in bands(len(rows), 8 * CORES):
        progress(batch.start / len(rows), "Weighing the evidence")
        spread(fill, rows[batch])
    return fine


@compiled(fastmath=True)
def _guess(
    coarse: Array,
    colour: Array,
    test: tuple[Array, float, float],
    stride: int,
    top: int,
    bottom: int,
    fine: Array,
) -> Array:
    """Interpolate some rows of `fine` from `coarse`, and return the numbers of the pixels still in doubt."""
    width, (sensitivity, noise, doubt) = fine.shape[3], test
    doubtful, count = np.empty((bottom - top) * width + 1, np.int64), 0
    first, second = np.empty(width, np.float32), np.empty(width, np.float32)
    surprise, expected = np.empty(width, np.float32), np.empty(width, np.float32)
    for number in range(top, bottom):
        depth, row = divmod(number, fine.shape[2])
        above, below = row // 2, min((row + 1) // 2, coarse.shape[2] - 1)
        first[:], second[:], surprise[:] = -1e9, -1e9, -noise
        for layer in range(len(fine)):
            line = fine[layer, depth, row]
            _between(coarse[layer, depth, above], coarse[layer, depth, below], 1, line)
            for x in range(width):
                second[x] = max(second[x], min(first[x], line[x]))
                first[x] = max(first[x], line[x])
        for component in range(len(colour)):
            plane, step = colour[component, depth], 2 * stride
            _between(plane[above * step], plane[below * step], step, expected)
            line, weight = plane[row * stride], sensitivity[component]
            for x in range(width):
                change = weight * (line[np.uint64(x * stride)] - expected[x])
                surprise[x] += change * change
        for x in range(width):
            first[x] -= second[x] + np.sqrt(max(surprise[x], np.float32(0)))
        for x in range(width):
            doubtful[np.uint64(count)] = number * width + x
            count += (row | x) & (first[x] < doubt)
    return doubtful[:count]


@compiled(fastmath=True)
def _between(above: Array, below: Array, step: int, out: Array) -> None:
    """The mean of two rows at every `step`-th pixel, and halfway between those."""
    for x in range((len(out) + 1) // 2):
        out[2 * x] = np.float32(0.5) * (above[np.uint64(x * step)] + below[np.uint64(x * step)])
    for x in range((len(out) - 1) // 2):
        out[2 * x + 1] = np.float32(0.5) * (out[2 * x] + out[2 * x + 2])
    if len(out) % 2 == 0:
        out[-1] = out[-2]
