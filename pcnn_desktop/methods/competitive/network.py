"""From the evidence and a plane's features to the network that the engine runs."""

from collections.abc import Callable, Mapping

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.engine.competition.network import FULL_WEIGHT, CompetitiveNetwork
from pcnn_desktop.features.links import pool, slice_weight
from pcnn_desktop.features.plane_features import PlaneFeatures
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import Evidence
from pcnn_desktop.methods.competitive.evidence_map import evidence_map
from pcnn_desktop.methods.competitive.feeding import (
    FAINTEST,
    OverallColours,
    add_enlarged,
    pin,
    turn_into_feeding,
)
from pcnn_desktop.methods.competitive.lines import follow_lines
from pcnn_desktop.methods.competitive.tuning import Tuning


def watched_stages(samples: Bytes | None, tuning: Tuning) -> tuple[str, ...]:
    """The stages that `pooled_evidence` shows to its `watch`."""
    return "evidence", *("samples",) * (samples is not None), "pooling", *("lines",) * bool(tuning.lines)


def pooled_evidence(
    features: PlaneFeatures,
    evidence: Evidence,
    classes: Bytes,
    tuning: Tuning,
    progress: Progress,
    samples: Bytes | None,
    pulls: Mapping[str, Array],
    watch: Callable[[str, Array], None] = lambda stage, layers: None,
) -> Array:
    """The stages before the feeding. The probe replays them on a part of the plane, with a `watch`."""
    layers = evidence_map(features, evidence, part(progress, 0.05, 0.7))
    watch("evidence", layers)
    if pulls:
        add_enlarged(layers, np.sum([*pulls.values()], axis=0), features.grid.strides)
    if samples is not None:
        pin(layers, samples, classes, constants.SAMPLE_EVIDENCE, 0.0)
        watch("samples", layers)
    progress(0.75, "Pooling the evidence")
    pool(layers, features.links, tuning.radius, features.pyramid.thickness)
    watch("pooling", layers)
    if tuning.lines:
        progress(0.8, "Following lines")
        follow_lines(layers, features, tuning.lines, classes, samples)
        watch("lines", layers)
    return layers


def build_network(
    features: PlaneFeatures,
    evidence: Evidence,
    classes: Bytes,
    tuning: Tuning,
    progress: Progress,
    samples: Bytes | None,
    pulls: Mapping[str, Array],
    overall: OverallColours | None = None,
) -> CompetitiveNetwork:
    """`samples` keep their classes. `pulls` are what their places add to the evidence on the grid."""
    thickness = features.pyramid.thickness
    layers = pooled_evidence(features, evidence, classes, tuning, progress, samples, pulls)
    progress(0.9, "Feeding the layers")
    turn_into_feeding(layers, features.guide, features.valid, tuning.lenience, overall, thickness)
    # Some layer always has over 0.9 of an even share, so every pixel has fired by the last step.
    thresholds = np.geomspace(constants.FIRST_THRESHOLD, 0.9 / len(classes), constants.STEPS).astype(
        np.float32
    )
    through = max(1, round(FULL_WEIGHT * slice_weight(thickness)))
    if samples is None:
        return CompetitiveNetwork(
            layers, features.links, tuning.beta, thresholds[1:], features.valid, through
        )
    pin(layers, samples, classes, 1.0, FAINTEST)
    return CompetitiveNetwork(layers, features.links, tuning.beta, thresholds, features.valid, through)
