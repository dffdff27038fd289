"""A preview of a plane that is too large to have its features measured.

The classifier needs features of the full detail, and a preview has only its own pixels. The survey is known
both ways, so a second classifier learns there to give the first one's evidence from a preview's features.
"""

from dataclasses import replace

import numpy as np

from pcnn_desktop.core.progress import silent
from pcnn_desktop.features.plane_features import features_of
from pcnn_desktop.methods.competitive.classifier import Classifier
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.model import Adaptation
from pcnn_desktop.methods.survey import Survey

POINTS = 3000
SURVEY_WEIGHT = 10
"""How many times the survey outweighs the samples, which speak for a class that it has missed."""
BLENDED = 16
"""Past this stride, a preview's pixel stands for the usual evidence in its block, not for one pixel's."""
RIDGE = 1e-3


def for_preview(adapted: Adaptation, classifier: Classifier, survey: Survey, stride: int) -> Adaptation:
    """What was adapted to a survey, for tiles of this stride."""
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
