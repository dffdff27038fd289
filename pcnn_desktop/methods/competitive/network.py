"""From a lesson and a scene to the network that the engine runs."""

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.engine.competition import Network
from pcnn_desktop.methods.competitive.evidence_map import evidence_map
from pcnn_desktop.methods.competitive.feeding import FAINTEST, add_enlarged, pin, turn_into_feeding
from pcnn_desktop.methods.competitive.lesson import Lesson, on_grid
from pcnn_desktop.methods.competitive.links import pool
from pcnn_desktop.methods.competitive.reach import reach, sources
from pcnn_desktop.methods.competitive.scene import Scene
from pcnn_desktop.methods.competitive.tuning import Tuning

STEPS = 24
_FIRST_THRESHOLD = 0.99
"""Only a sample's feeding is above this, so the samples fire first."""
_SAMPLE_EVIDENCE = 2.0


def build_network(
    scene: Scene, lesson: Lesson, first: Array, samples: Bytes | None, tuning: Tuning, progress: Progress
) -> Network:
    """`first` is the lesson's evidence on the scene's grid. A plane with no `samples` has no reach."""
    grid, classes = scene.grid, lesson.classes
    strokes = sources(samples, classes, grid) if samples is not None and tuning.reach else None
    verdict = first.copy() if strokes is None else first + reach(first, strokes, grid, tuning.reach)
    pool(verdict, grid.links, tuning.radius / grid.stride)
    evidence = lesson.extended(grid, verdict)

    layers = evidence_map(scene, evidence, part(progress, 0.05, 0.7))
    if strokes is not None:
        add_enlarged(layers, reach(on_grid(evidence, grid), strokes, grid, tuning.reach), grid.stride)
    if samples is not None:
        pin(layers, samples, classes, _SAMPLE_EVIDENCE, 0.0)
    progress(0.75, "Pooling the evidence")
    pool(layers, scene.links, tuning.radius)

    progress(0.9, "Feeding the layers")
    turn_into_feeding(layers, scene.guide, scene.valid, tuning.lenience)
    # Some layer always has over 0.9 of an even share, so every pixel has fired by the last step.
    thresholds = np.geomspace(_FIRST_THRESHOLD, 0.9 / len(classes), STEPS).astype(np.float32)
    if samples is None:
        return Network(layers, scene.links, tuning.beta, thresholds[1:], scene.valid)
    pin(layers, samples, classes, 1.0, FAINTEST)
    return Network(layers, scene.links, tuning.beta, thresholds, scene.valid)
