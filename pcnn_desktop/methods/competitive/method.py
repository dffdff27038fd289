"""The method's controls, and the order of its stages."""

from collections.abc import Sequence

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.competition import Network
from pcnn_desktop.engine.competition_run import CompetitionRun
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods.base import Fitted, Method, Needs, Sampled
from pcnn_desktop.methods.competitive.links import link_weights
from pcnn_desktop.methods.competitive.report import describe

SMOOTHNESS = Parameter(
    "smoothness", "Smoothness", float, None, symbol="β", high=30, usual=(0, 10),
    help="How strongly neighbours pull a pixel into their class. Lower it to keep thin lines and specks.",
)  # fmt: skip
FEATURE_SIZE = Parameter(
    "feature_size", "Feature size", float, None, low=1, high=32,
    help="The size, in pixels, of the detail that tells the classes apart. Raise it for coarse textures.",
)  # fmt: skip
REACH = Parameter(
    "reach", "Stay near my strokes", float, None, high=4, usual=(0, 2),
    help="At 0 a class is found wherever it looks right. Raise it to pick out only the objects you marked.",
)  # fmt: skip


class Competitive(Method):
    """Class evidence feeds a layer for each class, and the layers compete for each pixel."""

    name = "competitive"
    title = "Competitive"
    summary = "The best choice for real pictures: learns colour and texture from your samples."
    needs = Needs.SAMPLES
    parameters = (SMOOTHNESS, FEATURE_SIZE, REACH)

    def fit(self, examples: Sequence[Sampled], settings: Settings, progress: Progress) -> Fitted:
        """Learn the classes' evidence."""
        points = np.concatenate([_features(each.plane)[each.samples > 0] for each in examples])
        labels = np.concatenate([each.samples[each.samples > 0] for each in examples])
        classes = np.unique(labels)
        if not np.ptp(points, axis=0).any():
            raise InputError("The samples all look the same. Paint classes that differ in the image.")
        means = np.array([points[labels == number].mean(axis=0) for number in classes])
        spread = (points - means[np.searchsorted(classes, labels)]).std(axis=0)
        spread = spread + 0.05 * points.std(axis=0) + 1e-30
        return {"classes": classes, "means": means, "spread": spread}

    def check(self, fitted: Fitted, channels: int) -> None:
        """Raise ValueError or KeyError unless the arrays fit together."""
        if fitted["means"].shape != (len(fitted["classes"]), len(fitted["spread"])):
            raise ValueError("the arrays do not fit together")

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        """Run on any plane."""
        return _run(plane, None, fitted, settings, progress)

    def segment(
        self, target: Sampled, examples: Sequence[Sampled], settings: Settings, progress: Progress
    ) -> Run:
        """Run on a sampled plane, whose samples fire first."""
        return _run(target.plane, target.samples, self.fit(examples, settings, progress), settings, progress)


def _features(plane: Plane) -> Array:
    pixels = plane.pixels.astype(np.float32)
    if plane.valid is not None:
        pixels[~plane.valid] = 0
    return np.dstack([pixels, cv2.GaussianBlur(pixels, (0, 0), 2)])


def _run(plane: Plane, samples: Bytes | None, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
    points, classes = _features(plane) / fitted["spread"], tuple(fitted["classes"].tolist())
    distance = np.array([np.square(points - mean / fitted["spread"]).mean(-1) for mean in fitted["means"]])
    feeding = 1 / (1 + distance)
    feeding = np.clip(feeding / feeding.sum(axis=0), 1e-3, 0.98).astype(np.float32)
    if samples is not None:
        feeding[:, samples > 0] = np.maximum(samples[samples > 0] == fitted["classes"][:, None], 1e-3)
    beta = 1.0 if settings["smoothness"] is None else settings["smoothness"]
    links = link_weights(np.moveaxis(points, -1, 0), plane.valid, 0.3)
    thresholds = np.geomspace(0.99, 0.9 / len(classes), 24).astype(np.float32)
    run = CompetitionRun(Network(feeding, links, beta, thresholds, plane.valid), classes, progress)
    run.report = describe(run, {"smoothness": beta, "feature_size": 2.0, "reach": 0.0})
    return run
