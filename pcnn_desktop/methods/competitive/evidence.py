"""Class evidence: kernel ridge regression with the kernel 1 / (1 + d²), centred on a few of the examples."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.simd import lanes
from pcnn_desktop.core.simd.lanes import load, scaled_sum, store, store_first, within
from pcnn_desktop.core.threads import bands, spread
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.sampling import first_of_each

_CHUNK = 2304
_PARTS = 4
"""Of the points of a fit. It is fixed, so that the sums do not depend on the cores."""
_POINTS, _ROWS = 16, 4
"""The block of a product that is kept in the processor's registers."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """E = votes @ (1 / (1 + ‖z − centre‖²)), where z is a pixel in the metric's space.

    `votes` is (classes, centres), and `centres` has a lifted row for each. The evidence sums to 0 over the
    classes. A class leads by about 1 where it is certain, and by nothing far from every example.
    """

    metric: Metric
    centres: Array
    votes: Array

    def of(self, features: Array) -> Array:
        """The evidence, (classes, pixels), from (features, pixels)."""
        parts = bands(max(features.shape[1], 1), _CHUNK)
        return np.hstack(spread(lambda part: self.at(self.metric.embed(features[:, part])), parts))

    def at(self, points: Array) -> Array:
        """The same from points of the metric's space, (dimensions, points), which need not be clipped yet."""
        evidence = np.empty((len(self.votes), points.shape[1]), np.float32)
        _weigh(np.ascontiguousarray(points, np.float32), *self._blocks, constants.FARTHEST, evidence)
        return evidence

    @cached_property
    def _blocks(self) -> tuple[Array, Array]:
        """The centres and the votes as `_product` takes them. Centres that fill a block have no vote."""
        (classes, count), size = self.votes.shape, len(self.centres) + -len(self.centres) % _ROWS
        centres = (
            np.delete(self.centres, -2, axis=1).take(range(size), axis=0, mode="clip").astype(np.float32)
        )
        votes = np.zeros((classes + -classes % _ROWS, size + 1), np.float32)
        votes[:classes, :count] = self.votes
        first, second = (each.reshape(-1, _ROWS, each.shape[1]).swapaxes(1, 2) for each in (centres, votes))
        return first.copy(), second.copy()

    def remoteness(self, features: Array) -> float:
        """The distance from the nearest centre within which nine tenths of some pixels lie."""
        nearest = (self.centres @ _lift(self.metric.embed(features))).min(axis=0)
        return float(np.sqrt(max(np.quantile(nearest, 0.9) - 1, 0)))


def regress(metric: Metric, points: Array, targets: Array, weight: Array) -> Evidence:
    """Fit weighted points of the metric's space, (dimensions, points), to their (classes, points).

    The first few points at which each class leads are the centres.
    """
    each = max(constants.CENTRES // len(targets), constants.FEWEST_CENTRES_A_CLASS)
    chosen = points[:, first_of_each(targets.argmax(axis=0), each)]
    centres = np.vstack([-2 * chosen, np.ones_like(chosen[0]), 1 + np.square(chosen).sum(axis=0)]).T.copy()
    root = np.sqrt(weight / weight.sum())

    def products(part: slice) -> Array:
        design = np.empty((len(centres) + len(targets), part.stop - part.start))
        design[: len(centres)], design[len(centres) :] = (
            _likeness(centres, _lift(points[:, part])),
            targets[:, part],
        )
        design *= root[part]
        return design @ design.T

    normal = sum(spread(products, bands(len(root), -(-len(root) // _PARTS))), np.zeros(1))[: len(centres)]
    penalty = constants.RIDGE * _likeness(centres, _lift(chosen)) + 1e-7 * np.eye(len(centres))
    votes = np.linalg.solve(normal[:, : len(centres)] + penalty, normal[:, len(centres) :])
    return Evidence(metric, centres, votes.T.astype(np.float32, order="C"))


def certain(layer: Array, classes: int) -> Array:
    """The evidence, (classes, points), of points whose layers are known."""
    return np.eye(classes)[:, layer] - 1 / classes


def lead_of(evidence: Array, layer: int) -> Array:
    """By how much one layer of (classes, ...) leads the best of the others. Negative where it trails."""
    return evidence[layer] - np.delete(evidence, layer, axis=0).max(axis=0)


def lead(evidence: Array) -> tuple[Array, Array]:
    """The leading layer of (classes, ...), and by how much it leads the next."""
    layer, first = np.zeros(evidence.shape[1:], np.uint8), evidence[0]
    second = np.full_like(first, -np.inf)
    for index in range(1, len(evidence)):
        layer = np.maximum(layer, (evidence[index] > first) * np.uint8(index))
        second = np.maximum(second, np.minimum(first, evidence[index]))
        first = np.maximum(first, evidence[index])
    return layer, first - second


def _lift(points: Array) -> Array:
    """(z, ‖z‖², 1), whose product with a lifted centre, (−2c, 1, 1 + ‖c‖²), is 1 + d²."""
    lifted = np.ones((len(points) + 2, points.shape[1]), points.dtype)
    lifted[:-2], lifted[-2] = points, np.einsum("ij,ij->j", points, points)
    return lifted


def _likeness(centres: Array, points: Array) -> Array:
    distances = centres @ points
    return np.divide(1, distances, out=distances)


@compiled()
def _weigh(points: Array, centres: Array, votes: Array, farthest: float, evidence: Array) -> None:
    """The equation of `Evidence`, for a few points at a time, so that their likenesses stay in the cache."""
    (dimensions, count), one = points.shape, lanes.repeated(np.float32(1), _POINTS)
    zero, clipped = lanes.repeated(np.float32(0), _POINTS), np.empty(dimensions * _POINTS, np.float32)
    likeness = np.empty(votes.shape[1] * _POINTS, np.float32)
    for first in range(0, count, _POINTS):
        square = zero
        for axis in range(dimensions):
            along = load(within(points, axis * count + first, _POINTS), 0, _POINTS)
            along = lanes.smaller(lanes.larger(along, -farthest), farthest)
            store(clipped, axis * _POINTS, along)
            square = scaled_sum(along, along, square)
        for block in range(len(centres)):
            distances = _product(centres, block, clipped, square)
            for row in range(_ROWS):
                store(likeness, (block * _ROWS + row) * _POINTS, one / distances[row])
        for block in range(len(votes)):
            sums = _product(votes, block, likeness, zero)
            for row in range(min(_ROWS, len(evidence) - block * _ROWS)):
                store_first(evidence, (block * _ROWS + row) * count + first, sums[row], count - first)


@compiled(inline="always")
def _product(blocks: Array, block: int, columns: Array, term: Any) -> tuple[Any, ...]:
    """A block of (blocks, columns + 1, _ROWS) times (columns, _POINTS), plus its last column and a `term`."""
    first, second = term + blocks[block, -1, 0], term + blocks[block, -1, 1]
    third, fourth = term + blocks[block, -1, 2], term + blocks[block, -1, 3]
    for column in range(blocks.shape[1] - 1):
        values = load(columns, column * _POINTS, _POINTS)
        first = scaled_sum(values, blocks[block, column, 0], first)
        second = scaled_sum(values, blocks[block, column, 1], second)
        third = scaled_sum(values, blocks[block, column, 2], third)
        fourth = scaled_sum(values, blocks[block, column, 3], fourth)
    return first, second, third, fourth
