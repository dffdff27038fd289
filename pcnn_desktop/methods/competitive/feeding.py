"""From evidence to feeding: F_k ∝ exp(g E_k) / (1 + ‖I − m_k‖² / ν v)², scaled to sum to 1.

m_k is the mean colour of class k near the pixel, and v the variance about those means. Coarse features
blur a border, and this term puts it back where the colour changes. A larger ν makes it more lenient.
"""

from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.simd import lanes
from pcnn_desktop.core.simd.lanes import interleaved, load, store, store_first, within
from pcnn_desktop.core.simd.words import LANES, lowest_one
from pcnn_desktop.core.threads import spread
from pcnn_desktop.features.slices import blurred, every, lattice, layers_of_slices

GAIN = 4.0
"""g. A certain lead gives odds of 55 to 1, beyond what linking overturns, and a lead of 0.2 about 2 to 1."""
FAINTEST, BRIGHTEST = 1e-3, 0.98
"""The range of an unsampled pixel's feeding. A sample's is 1."""
_STRIDE = 4


def add_enlarged(evidence: Array, extra: Array, strides: tuple[int, ...]) -> None:
    """Add to each layer a map that is known on a lattice with these strides."""
    layers, known = layers_of_slices(evidence), layers_of_slices(extra)
    spread(
        lambda layer: _add_to_slices(layers[layer], known[layer], strides[0], strides[-1]), range(len(layers))
    )


class OverallColours(NamedTuple):
    """What the feeding takes from a whole plane: each class's mean colour, and the mean of v."""

    means: Array
    variance: float


def overall_colours(
    evidence: Array, guide: Array, valid: Mask | None, thickness: float = 1.0
) -> OverallColours:
    """Those of a plane, from its evidence and its guide at some even points."""
    return _local_colours(_shares(evidence, valid), guide, thickness, None)[2]


def turn_into_feeding(
    evidence: Array,
    guide: Array,
    valid: Mask | None,
    lenience: float,
    overall: OverallColours | None = None,
    thickness: float = 1.0,
) -> None:
    """Replace the evidence, (classes, *shape), by the feeding. A tile takes its plane's `overall`."""
    strides = lattice(evidence.shape[1:], _STRIDE, thickness)
    points, thickness = every(strides), thickness * strides[0] / _STRIDE
    shares = _shares(evidence[:, *points], None if valid is None else valid[points])
    means, variance, _ = _local_colours(shares, guide[:, *points].copy(), thickness, overall)
    precision = (1 / (np.float32(lenience) * variance)).reshape(-1, variance.shape[-1])
    means = means.reshape(*means.shape[:2], *precision.shape)
    nearest = _nearest_rows(evidence.shape[1:-1], strides, variance.shape[:-1])
    lines, colours = (each.reshape(len(each), len(nearest), -1) for each in (evidence, guide))
    rows = row_bands(lines.shape[1:], 2**16)
    spread(lambda band: _feed(lines, colours, means, precision, nearest, band.start, band.stop), rows)


def pin(layers: Array, samples: Bytes, classes: Array, own: float, rival: float) -> None:
    """At each sample, set the layer of its class to `own` and the others to `rival`."""
    _pin(layers.reshape(len(layers), -1), samples.ravel(), classes, own, rival)


def _nearest_rows(rows: tuple[int, ...], strides: tuple[int, ...], known: tuple[int, ...]) -> Array:
    """For each row of every slice, the number of the nearest row of a lattice that has those `known`."""
    places = [
        (np.arange(count) + stride // 2) // stride for count, stride in zip(rows, strides, strict=False)
    ]
    return np.ravel_multi_index(np.ix_(*places), known, mode="clip").ravel()


def _shares(evidence: Array, valid: Mask | None) -> Array:
    shares = np.empty(evidence.shape, np.float32)

    def fill(rows: slice) -> None:
        own = shares[:, rows]
        own[:] = evidence[:, rows]
        own -= own.max(axis=0)
        own *= 2 * GAIN
        np.exp(own, out=own)
        own += np.float32(1e-12)
        own *= (1 if valid is None else valid[rows]) / own.sum(axis=0)

    spread(fill, row_bands((len(shares[0]), shares[0, 0].size), 2**15))
    return shares


def _local_colours(
    shares: Array, colour: Array, thickness: float, given: OverallColours | None
) -> tuple[Array, Array, OverallColours]:
    """m, (classes, components, rows, columns), and v. Far from a class, m is its overall mean."""

    def blur(image: Array) -> Array:
        return blurred(image, 3, thickness)

    means = np.empty((len(shares), *colour.shape), np.float32)
    overall = given.means if given else np.empty(means.shape[:2], np.float32)

    def local_mean(layer: int) -> Array:
        share, squares = shares[layer], np.zeros(colour.shape[1:], np.float32)
        weight, total = blur(share) + np.float32(0.01), share.sum() + np.float32(1e-20)
        for index, (component, mean) in enumerate(zip(colour, means[layer], strict=True)):
            work = share * component
            if not given:
                overall[layer, index] = work.sum() / total
            np.add(blur(work), np.float32(0.01 * overall[layer, index]), out=mean)
            mean /= weight
            squares += np.square(np.subtract(component, mean, out=work), out=work)
        squares *= share
        return squares

    variance = blur(reduce(iadd, spread(local_mean, range(len(shares)))))
    used = given or OverallColours(overall, float(variance.mean()))
    return means, variance + 0.1 * used.variance + 1e-6, used


@compiled()
def _feed(
    layers: Array, guide: Array, means: Array, precision: Array, nearest: Array, top: int, bottom: int
) -> None:
    """Apply the module's equation to some rows, in place. `precision` is 1 / ν v."""
    (count, height, width), components, known = layers.shape, len(guide), precision.shape[1]
    near, odds = np.zeros((count * components + 1, known + 4), np.float32), np.empty(16 * count, np.float32)
    for row in range(top, bottom):
        for index in range(len(near) if row == top or nearest[row] != nearest[row - 1] else 0):
            line = (means[divmod(index, components)] if index < len(near) - 1 else precision)[nearest[row]]
            for x in range(known):
                near[index, x] = line[x]
            near[index, known] = line[-1]
        for x in range(0, width, 16):
            pixel, sharpness = row * width + x, _widened(near, len(near) - 1, x)
            best, total = lanes.repeated(np.float32(-1e9), 16), lanes.repeated(np.float32(0), 16)
            for layer in range(count):
                own = load(within(layers, layer * height * width + pixel, 16), 0, 16)
                best = lanes.larger(best, own)
                store(odds, 16 * layer, own)
            for layer in range(count):
                misfit = lanes.repeated(np.float32(0), 16)
                for each in range(components):
                    colour = load(within(guide, each * height * width + pixel, 16), 0, 16)
                    change = colour - _widened(near, layer * components + each, x)
                    misfit += change * change
                # exp(−x) as (1 − x / 32)^32.
                own = lanes.larger(1 - (best - load(odds, 16 * layer, 16)) * (GAIN / 32), 0.5)
                for _ in range(5):
                    own = own * own
                tail = 1 + misfit * sharpness
                own = own / (tail * tail)
                total += own
                store(odds, 16 * layer, own)
            scale = (BRIGHTEST - FAINTEST) / total
            for layer in range(count):
                own = FAINTEST + scale * load(odds, 16 * layer, 16)
                store_first(layers, layer * height * width + pixel, own, width - x)


@compiled(inline="always")
def _widened(rows: Array, index: int, x: int) -> Any:
    """For sixteen pixels from `x` on, the nearest value of a row that is known at every fourth."""
    start = index * rows.shape[1] + (x >> 2)
    pairs = interleaved(load(rows, start, 4), load(rows, start + 1, 4))
    return interleaved(pairs, pairs)


@compiled(fastmath=True)
def _add_to_slices(slices: Array, extra: Array, slice_stride: int, stride: int) -> None:
    for depth in range(len(slices)):
        before, after = extra[depth // slice_stride], extra[min(depth // slice_stride + 1, len(extra) - 1)]
        between = before + np.float32(depth % slice_stride / slice_stride) * (after - before)
        _add_enlarged(slices[depth], between, stride)


@compiled(fastmath=True)
def _add_enlarged(layer: Array, extra: Array, stride: int) -> None:
    rows, columns = extra.shape
    upper, lower = np.empty(layer.shape[1], np.float32), np.empty(layer.shape[1], np.float32)
    for row in range(rows):
        for line, values in ((upper, extra[row]), (lower, extra[min(row + 1, rows - 1)])):
            for x in range(len(line)):
                left = np.uint32(x) // np.uint32(stride)
                rise = values[min(left + 1, columns - 1)] - values[left]
                line[x] = values[left] + rise * np.float32(x - left * stride) / np.float32(stride)
        for y in range(row * stride, min((row + 1) * stride, len(layer))):
            out, down = layer[y], np.float32(y - row * stride) / np.float32(stride)
            for x in range(len(out)):
                out[x] += upper[x] + down * (lower[x] - upper[x])


@compiled()
def _pin(layers: Array, samples: Bytes, classes: Array, own: float, rival: float) -> None:
    for first in range(0, len(samples), LANES):
        left = ~lanes.as_bits(load(within(samples, first, LANES), 0, LANES) == 0)
        while left:
            pixel, left = first + lowest_one(left), left & (left - np.uint64(1))
            for layer in range(len(layers)):
                layers[layer, pixel] = own if classes[layer] == samples[pixel] else rival
