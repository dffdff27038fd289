"""What "alike" means for these samples: a linear map from the features to a space of a few dimensions."""

import math
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.features.kinds import KINDS
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.relevance import relevance, separability, thinness
from pcnn_desktop.methods.competitive.sampling import TrainingSet
from pcnn_desktop.methods.competitive.scatters import scatters_of


@dataclass(frozen=True, eq=False)
class Metric:
    """z = projection @ (features − origin). Both are float32, and `projection` is (dimensions, features)."""

    origin: Array
    projection: Array

    def embed(self, features: Array) -> Array:
        """z, (dimensions, pixels), from (features, pixels)."""
        points = self.projection @ (features - self.origin[:, None])
        return np.clip(points, -constants.FARTHEST, constants.FARTHEST, out=points)


def learn_metric(training: TrainingSet, features: Array, feature_size: float) -> tuple[Metric, float, float]:
    """The metric for the examples with these features, and how `textured` and how `thin` the classes are.

    Each feature is standardised over the population and weighted by its relevance, and the principal
    components are kept. A mask shows every feature in every setting, so separability alone weighs them.
    """
    scatters, strokes = scatters_of(training, features), 1 - training.completeness
    each, overall = (np.exp(strokes * logarithms) for logarithms in relevance(scatters))
    weights, spread = each * separability(scatters, feature_size), scatters.within + scatters.between
    width = np.interp(strokes, (0, 1), (constants.MASK_KERNEL_WIDTH, constants.KERNEL_WIDTH))
    weights *= overall / (width * np.sqrt(weights**2 @ (spread.diagonal() + 1) / 2))
    variation = (scatters.doubt + scatters.between + scatters.seen) * np.outer(weights, weights)
    principal = np.linalg.eigh(variation)[1][:, -constants.DIMENSIONS :].T
    projection = principal * (weights / scatters.deviation) @ scatters.expansion
    texture = np.isin(scatters.order.kind, [name for name, kind in KINDS.items() if kind.texture])
    textured = float(np.square(weights[texture]).sum() / np.square(weights).sum())
    thin = strokes * math.prod(thinness(scatters))
    return Metric(scatters.origin, projection.astype(np.float32)), textured, thin
