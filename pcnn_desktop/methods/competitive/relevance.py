"""How far each feature is to be trusted, when all that is known of the classes is a few strokes.

Strokes often differ in a feature by accident: in direction, say, or in their surroundings. Each feature
starts from a weight by `separability`. A small scorer then corrects it, from statistics of the strokes that
say nothing of what the image shows. scripts/fit_relevance.py fits the scorer.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.bundled import resource
from pcnn_desktop.features.kinds import KINDS
from pcnn_desktop.features.pyramid import FeatureOrder
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.scatters import Scatters, largest_of_kind

WEIGHTS = resource("competitive", "relevance.json")


def separability(scatters: Scatters, feature_size: float = constants.USUAL_FEATURE_SIZE) -> Array:
    """A prior, times a power of the ratio of the variances between and within the classes."""
    within, between = scatters.doubt.diagonal(), scatters.between.diagonal()
    between = between**2 / (between + scatters.chance.diagonal() + 1e-9)
    ratio = (between + 0.05 * within + 1e-3) / (within + 0.1 * between + 1e-2)
    return _prior(scatters.order, feature_size) * ratio**constants.SEPARABILITY_POWER


def relevance(scatters: Scatters) -> tuple[Array, Array]:
    """The logarithms of a factor for each feature's share of the weight, and of one for all together."""
    weights = separability(scatters)
    return score(_scorer(), measures(scatters, weights), weights**2 / (weights @ weights), np.tanh)


def score(
    scorer: Mapping[str, Array], rows: Array, shares: Array, tanh: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """Each feature is judged by its own row of measures, and by two averages over all the features.

    The fit calls this with batches of tensors.
    """
    own = tanh(rows @ scorer["measures"])
    even, weighted = own.mean(-2), (own * shares[..., None]).sum(-2)
    context = even @ scorer["even"] + weighted @ scorer["weighted"]
    each = tanh(own @ scorer["own"] + context[..., None, :]) @ scorer["each"]
    return each, tanh(context) @ scorer["all"]


def measures(scatters: Scatters, weights: Array) -> Array:
    """(features, measures), each about 1 in size. `weights` are those by separability."""
    order, points, classes = scatters.order, scatters.points, len(scatters.means)
    seen, chance, within, between = (
        each.diagonal() for each in (scatters.seen, scatters.chance, scatters.within, scatters.between)
    )
    spread, apart = np.sqrt(seen + 1e-3), scatters.means - scatters.means.mean(axis=0)

    def agreement(weights: Array) -> Array:
        """The correlation over the plane of what one feature says of the classes with what all say."""
        votes = apart * weights**2
        shared = votes @ scatters.seen
        scale = spread * np.sqrt(classes * between + 1e-6) * np.sqrt(abs((shared * votes).sum()) + 1e-12)
        return 2 * (shared * apart).sum(axis=0) / scale

    # The population, divided by the nearest mean, shows which class is rare and which differences hold up.
    pulls = scatters.means * weights**2
    nearest = (pulls @ points - (pulls * scatters.means).sum(axis=1, keepdims=True) / 2).argmax(axis=0)
    areas = np.bincount(nearest, minlength=classes) + 3
    found = (points @ np.eye(classes)[nearest] / areas).T
    rarity = np.log(areas).mean() - np.log(areas)
    towards_rare = np.tanh(2 * rarity @ apart / (classes * np.sqrt(between + 1e-6)))
    scores = np.clip(points / spread[:, None], -5, 5)
    cubes, difference = scores * scores * scores, between * scatters.deviation**2
    variances = seen, chance, within, between, scatters.variances.mean(axis=0), between / (within + 0.01)
    own = [
        *np.log(np.add(variances, 0.02)) / 2,
        np.log(weights / np.sqrt(np.mean(weights**2)) + 0.01),
        np.sqrt(difference / (largest_of_kind(difference, order) + 1e-12)),
        agreement(weights),
        agreement(weights * (order.level <= 1)),
        np.clip((found * apart).sum(axis=0) / (classes * between + 0.05), -1, 2),
        np.tanh(cubes.mean(axis=1) / 2) * towards_rare,
        np.log((cubes * scores).mean(axis=1) + 0.5) - 1,
        rarity @ np.log(scatters.variances + 0.02) / classes,
        np.tanh(np.abs(scatters.means).max(axis=0) / spread / 2),
        np.tanh(np.abs(scatters.means).min(axis=0) / spread),
        order.level / 3 - 1,
        *(order.level == level for level in (0, 1)),
        *(order.component > last for last in (0, 2)),
        *(order.kind == kind for kind in ("contrast", *KINDS)),
    ]
    counts = np.log(np.minimum(scatters.counts, constants.ENOUGH_EXAMPLES)) / 2 - 2
    common = 1, np.log(classes / 2), counts.mean(), counts.min(), rarity.std(), *thinness(scatters)
    return np.column_stack([*own, np.tile(common, (len(weights), 1))])


def thinness(scatters: Scatters) -> tuple[float, float]:
    """Two numbers from 0 to 1, which are both high for small things and lines.

    One is how well the finest local features alone tell the classes apart, and the other how far the classes'
    difference in colour is one from their surroundings too.
    """
    order = scatters.order
    finest = np.isin(order.kind, ("contrast", "curvature")) & (order.level == (order.kind == "curvature"))
    within, between = (each[np.ix_(finest, finest)] for each in (scatters.doubt, scatters.between))
    ratio = np.linalg.solve(within + 0.1 * np.eye(len(within)), between).trace() / (len(scatters.means) - 1)
    difference = scatters.between.diagonal() * scatters.deviation**2 * (order.level == 0)
    local, whole = (difference[order.kind == kind].sum() for kind in ("contrast", "colour"))
    share = np.interp(np.sqrt(local / (whole + 1e-12)), constants.THIN_CONTRAST, (0, 1))
    return float(ratio**2 / (ratio**2 + constants.THIN_RATIO**2)), float(share)


def _prior(order: FeatureOrder, feature_size: float) -> Array:
    """How much each feature counts before any sample is seen. A larger size favours the coarser levels."""
    contrast = replace(KINDS["curvature"], weight=constants.CONTRAST_WEIGHT)
    weight, fading = np.array(
        [((kind := KINDS.get(name, contrast)).weight, kind.fading) for name in order.kind]
    ).T
    fading *= (feature_size / constants.USUAL_FEATURE_SIZE) ** constants.FEATURE_SIZE_POWER
    by_component = np.select(
        [order.component > 2, order.component > 0],
        [constants.MINOR_COMPONENT_WEIGHT, constants.HUE_WEIGHT],
        1,
    )
    return weight * fading**order.level * by_component


@cache
def _scorer() -> dict[str, Array]:
    return {name: np.array(values) for name, values in json.loads(WEIGHTS.read_bytes()).items()}
