"""The classifier of the samples, and its self-training on a plane's own surest pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import ClassText
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.engine.report import Note
from pcnn_desktop.features.plane_features import CoarseGrid
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import Evidence, certain, lead, regress
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.sampling import TrainingSet, first_of_each


@dataclass(frozen=True, eq=False)
class Classifier:
    """Weighted `points` of the metric's space, (dimensions, points), and the evidence that each should have.

    A class weighs as its area to the `size_exponent`: at 0 the classes count alike, and at 1 the pixels do.
    """

    classes: Bytes
    metric: Metric
    points: Array
    targets: Array
    weights: Array
    size_exponent: float

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence that fits the points."""
        return regress(self.metric, self.points, self.targets, self.weights)

    def extended(self, features: Array, so_far: Array) -> "Classifier":
        """This once the surer of some pixels have joined its points. `so_far` is their evidence."""
        layer, margin = lead(so_far)
        area, sure = np.bincount(layer), margin > constants.LEAST_LEAD
        for each in np.flatnonzero(area):
            ranked = np.sort(margin[layer == each])
            sure &= (layer != each) | (
                margin >= ranked[math.ceil(constants.DOUBTFUL_SHARE * (len(ranked) - 1))]
            )
        if not sure.any():
            return self
        adopted = np.flatnonzero(sure)[first_of_each(layer[sure], constants.ADOPTED // len(so_far))]
        layer, sizes = layer[adopted], area**self.size_exponent
        shares = np.minimum(sizes / sizes.sum(), constants.ADOPTED_AREA * area / area.sum())
        weights = (
            constants.ADOPTED_WEIGHT * shares[layer] / (np.bincount(layer)[layer] + constants.ADOPTED_FEW)
        )
        return self.joined(features[:, adopted], certain(layer, len(so_far)), weights)

    def joined(self, features: Array, targets: Array, weights: Array) -> "Classifier":
        """This with more points. The two sets are dealt together, so that both supply centres."""
        turns = np.hstack([np.linspace(0, 1, len(each)) for each in (self.weights, weights)])
        pairs = (self.points, self.metric.embed(features)), (self.targets, targets), (self.weights, weights)
        points, targets, weights = (np.hstack(pair)[..., np.argsort(turns, kind="stable")] for pair in pairs)
        return replace(self, points=points, targets=targets, weights=weights / weights.sum())


def class_weights(layer: Array, sizes: Array | float = 1.0) -> Array:
    """A weight for each point, such that the layers weigh in proportion to their `sizes`, and 1 in all."""
    weights = (sizes / np.maximum(np.bincount(layer, minlength=np.size(sizes)), 1))[layer]
    return weights / weights.sum()


def on_grid(evidence: Evidence, grid: CoarseGrid) -> Array:
    """The evidence at each point of a grid: (classes, rows, columns)."""
    return evidence.of(grid.features).reshape(-1, *grid.valid.shape)


def check_distinct(training: TrainingSet, *, refuse: bool) -> tuple[Note, ...]:
    """Remark on classes whose samples differ only by chance, and `refuse` them if nothing else can be done.

    That is when all the classes are alike, or when two have one and the same flat colour.
    """
    order, layer = training.order, training.layer
    members = [training.examples.features[:, layer == each] for each in range(len(training.classes))]
    means, deviations = (
        np.array([measure(each, axis=1) for each in members]) for measure in (np.mean, np.std)
    )
    chance = np.minimum(0.25, 5 / np.sqrt(np.bincount(layer)))
    # Colour at any level is judged against the scatter of single pixels, and roughness against its own size.
    allowed = np.select(
        [order.is_colour, np.isin(order.kind, ("roughness", "grain")), order.level <= 2],
        [chance[:, None] * deviations[:, order.component], 0.04 * order.level * means, 0.6 * deviations],
        np.inf,
    )
    gaps, allowed = np.abs(means[:, None] - means), np.minimum(allowed[:, None], allowed) + 1e-6
    same = ((gaps + deviations[:, None] + deviations)[..., order.level <= 1] < 1e-5).all(axis=-1)
    alike = (gaps <= allowed).all(axis=-1)
    for first, second in training.classes[np.argwhere(np.triu(same | alike.all(), 1))][: int(refuse)]:
        raise InputError(
            ClassText(
                "{} cannot be told apart: their samples have the same colour and texture. Sample parts of "
                "the image that differ, or make them one class.",
                (int(first), int(second)),
            )
        )
    return tuple(
        Note(
            ClassText("looks just like {}. Sample parts that differ, or make them one class.", second),
            first,
        )
        for first, second in training.classes[np.argwhere(np.triu(alike, 1))].tolist()
    )
