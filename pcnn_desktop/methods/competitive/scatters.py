"""How each feature varies: over the planes, by chance, and within and between the classes."""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.features.pyramid import FeatureOrder
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.sampling import TrainingSet

_POINTS = 600


@dataclass(frozen=True, eq=False)
class Scatters:
    """All but `origin` are of the features and their local contrasts, each divided by its `deviation`.

    The covariances are those `seen` in the population, of a class's mean by `chance`, and `within` and
    `between` the classes. `means` and `variances` are (classes, features), and `points` is a part of the
    population. `counts` are the training set's.
    """

    order: FeatureOrder
    origin: Array
    expansion: Array
    deviation: Array
    seen: Array
    chance: Array
    within: Array
    between: Array
    means: Array
    variances: Array
    points: Array
    counts: Array

    @property
    def doubt(self) -> Array:
        """The covariance within the classes, and what strokes at other places would add to it."""
        return self.within + constants.CHANCE_WEIGHT * self.chance

    def standardised(self, features: Array) -> Array:
        """Some pixels' features, (features, pixels), in the units of the rest."""
        return self.expansion @ (features - self.origin[:, None]) / self.deviation[:, None]


def scatters_of(training: TrainingSet, features: Array) -> Scatters:
    """Those of a training set whose examples have been altered to these `features`. Classes count alike."""
    order, expansion = _with_contrasts(training.order)
    population, layer = training.population.features, training.layer
    origin, sizes = population.mean(axis=1), np.bincount(layer)
    centred, average = population - origin[:, None], (np.eye(len(sizes)) / sizes)[layer]
    examples = features - origin[:, None]
    means = examples @ average
    trust = np.sqrt(training.counts / (training.counts + constants.CHANCE_PIXELS))[:, None, None]
    residuals = (examples - means[:, layer]) / np.sqrt(sizes[layer] * len(sizes))
    covariances = [
        expansion @ each @ expansion.T
        for each in (
            _covariance(centred),
            _covariance(np.hstack(list(trust * training.chance))),
            residuals @ residuals.T,
            np.cov(means, bias=True),
        )
    ]
    seen, _, within, between = (each.diagonal() for each in covariances)
    deviation = _deviations(seen + 0.02 * (within + between), order)
    standard = expansion / deviation[:, None]
    unaltered = standard @ (training.examples.features - origin[:, None])
    variances = np.maximum(np.square(unaltered) @ average - np.square(unaltered @ average), 0)
    seen, chance, within, between = (each / np.outer(deviation, deviation) for each in covariances)
    return Scatters(
        order, origin, expansion, deviation, seen, chance, within, between,
        (standard @ means).T, variances.T, standard @ centred[:, :_POINTS], training.counts,
    )  # fmt: skip


def _with_contrasts(order: FeatureOrder) -> tuple[FeatureOrder, Array]:
    """The features followed by the local contrasts, and the matrix that gives them all from the features.

    A contrast is the difference of a component at two levels, so it costs nothing once the metric is made.
    """
    fine = np.flatnonzero(order.is_colour & (order.level < constants.CONTRAST_LEVELS))
    coarse = np.flatnonzero(order.is_colour & (order.level >= constants.CONTRAST_SPAN))[: len(fine)]
    every, same = np.r_[: len(order.level), fine], np.eye(len(order.level))
    kinds = np.append(order.kind, np.full(len(fine), "contrast"))
    expansion = np.vstack([same, same[fine] - same[coarse]])
    return FeatureOrder(order.level[every], kinds, order.component[every]), expansion


def _deviations(variances: Array, order: FeatureOrder) -> Array:
    """What each feature is divided by."""
    return np.sqrt(np.maximum(variances, constants.LEAST_VARIANCE * largest_of_kind(variances, order)) + 1e-9)


def largest_of_kind(values: Array, order: FeatureOrder) -> Array:
    """For each feature, the largest value among those of its kind and component."""
    same = (order.kind[:, None] == order.kind) & (order.component[:, None] == order.component)
    return (same * values).max(axis=1)


def _covariance(centred: Array) -> Array:
    exact = centred.astype(np.float64)
    return exact @ exact.T / exact.shape[1]
