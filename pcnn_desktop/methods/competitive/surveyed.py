"""What the tiles and the previews of a plane that is too large for memory take from its survey."""

import math
from dataclasses import replace

import numpy as np

from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.features.components import Basis
from pcnn_desktop.features.plane_features import GRID_POINTS, features_of, latest
from pcnn_desktop.features.slices import lattice
from pcnn_desktop.methods.competitive.background import BackgroundLevel
from pcnn_desktop.methods.competitive.classifier import Classifier, on_grid
from pcnn_desktop.methods.competitive.feeding import OverallColours, overall_colours
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.model import Adaptation, CompetitiveModel
from pcnn_desktop.methods.competitive.tuning import tune
from pcnn_desktop.methods.survey import Survey

POINTS = 3000
SURVEY_WEIGHT = 10
"""How many times the survey outweighs the samples, which speak for a class that it has missed."""
BLENDED = 16
"""Past this stride, a preview's pixel stands for the usual evidence in its block, not for one pixel's."""
RIDGE = 1e-3
VARIANCE_POINTS = 40_000
WIDEST_STEP = 16
"""Solid classes are pooled over a few steps of a plane's grid. A tile's margin has room for these."""


def surveyed_background(survey: Survey, basis: Basis, *, keep: bool) -> BackgroundLevel:
    """As `adapt_to` measures it."""

    def measure() -> BackgroundLevel:
        features = features_of(survey.mosaic, basis.centred_on(survey.mosaic), silent, keep=keep)
        return BackgroundLevel.of(features.grid.population, features.pyramid.order, features.basis.of(0))

    return latest(survey.mosaic, "background", basis.key, measure)


def adapted_to_survey(
    model: CompetitiveModel, survey: Survey, settings: Settings, progress: Progress
) -> Adaptation:
    """The pooling suits the size of the plane, and not that of the mosaic."""
    adapted = model.adapt_to(survey.mosaic, settings, progress)
    if not survey.mosaic.patch or len(survey.mosaic.shape) > 2:
        return adapted
    step = min(round(math.sqrt(math.prod(survey.shape) / GRID_POINTS)), WIDEST_STEP)
    grid = replace(adapted.features.grid, strides=(step, step))
    return replace(adapted, tuning=tune(model.class_layout, settings, survey.mosaic, grid))


def surveyed_colours(adapted: Adaptation) -> OverallColours:
    """The means are of all the survey. The variance grows with distance, so it needs points close by."""
    features, thickness = adapted.features, adapted.features.pyramid.thickness
    grid, shape = features.grid, features.guide.shape[1:]
    means = overall_colours(
        on_grid(adapted.evidence, grid), features.guide[:, *grid.points].copy(), grid.valid
    )
    strides = lattice(shape, 4, thickness)
    share = min(VARIANCE_POINTS * math.prod(strides) / math.prod(shape), 1)
    rows = [slice(0, side, stride) for side, stride in zip(shape, strides, strict=True)]
    rows[-2] = slice(0, math.ceil(share * shape[-2]), strides[-2])
    places = np.mgrid[*rows]
    evidence = adapted.evidence.of(features.pyramid.at(*places.reshape(len(shape), -1)))
    valid = None if features.valid is None else features.valid[*rows]
    near = overall_colours(
        evidence.reshape(-1, *places.shape[1:]),
        features.guide[:, *rows].copy(),
        valid,
        thickness * strides[0] / 4,
    )
    return means._replace(variance=near.variance or means.variance)


def for_preview(adapted: Adaptation, classifier: Classifier, survey: Survey, stride: int) -> Adaptation:
    """What was adapted to a survey, for tiles of this stride.

    The classifier needs features of the full detail, and a preview has only its own pixels. The survey is
    known both ways, so a second classifier learns there to give the first one's evidence from a preview's.
    """
    full, seen = adapted.features, survey.previewed(stride)
    levels = max(full.basis.levels - stride.bit_length() + 1, 2)
    features = features_of(seen, replace(full.basis, levels=levels), silent)
    random = np.random.default_rng(0)
    places = np.array([random.integers(side, size=POINTS) for side in seen.shape])
    places = places if seen.valid is None or not seen.valid.any() else places[:, seen.valid[*places]]
    within = random.integers(stride, size=(2, places.shape[1])) * (stride > BLENDED)
    coarse, fine = features.pyramid.at(*places), full.pyramid.at(*survey.in_mosaic(seen, places, within))

    # Its metric is the linear map that comes nearest to the first one's.
    points, origin = adapted.evidence.metric.embed(fine), coarse.mean(axis=1)
    centred, middle = (coarse - origin[:, None]).astype(float), points.mean(axis=1, keepdims=True)
    scatter = centred @ centred.T
    scatter += RIDGE * np.diag(scatter.diagonal()) + 1e-6 * np.eye(len(scatter))
    projection = np.linalg.solve(scatter, centred @ (points - middle).T).T
    metric = Metric(origin, projection.astype(np.float32))
    samples = replace(classifier, metric=metric, points=classifier.points - middle)
    weights = np.full(coarse.shape[1], SURVEY_WEIGHT * samples.weights.sum() / coarse.shape[1])
    evidence = samples.joined(coarse, adapted.evidence.of(fine), weights).evidence
    return Adaptation(features, evidence, adapted.tuning.at_stride(stride), adapted.gain)
