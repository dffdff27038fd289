"""A fitted model: all that carries over to a plane with no samples, and its form as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.features.components import LEVELS, MOST_COMPONENTS, Basis
from pcnn_desktop.features.kinds import KINDS, VERSION_1_KINDS
from pcnn_desktop.features.links import pool
from pcnn_desktop.features.plane_features import PlaneFeatures, features_of, latest
from pcnn_desktop.features.pyramid import feature_order
from pcnn_desktop.methods.base import Fitted
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.background import BackgroundLevel
from pcnn_desktop.methods.competitive.bit_depth import magnitudes, storage_scale
from pcnn_desktop.methods.competitive.classifier import Classifier, class_weights, on_grid
from pcnn_desktop.methods.competitive.evidence import Evidence, certain
from pcnn_desktop.methods.competitive.exposure import Exposure, match_exposure
from pcnn_desktop.methods.competitive.lines import Lines
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.palette import Palette, colours_of
from pcnn_desktop.methods.competitive.tuning import ClassLayout, Tuning, tune

_FEWEST_POINTS = 50
_MATCHED_POINTS = 1000
_MOST_EXAMPLES = 20_000
_BACKGROUND = "background_ends", "background_spans", "background_noise"
_LINES = "line_strengths", "line_colours", "line_ground"
_MOST_MODES = 2 * MAX_CLASSES


@dataclass(frozen=True, eq=False)
class Adaptation:
    """All that a model guesses from a plane. The rest of a run is local."""

    features: PlaneFeatures
    evidence: Evidence
    tuning: Tuning
    gain: float
    before: Mapping[str, Classifier] = field(default_factory=dict)
    """The classifier as it was before each stage that changed it for this plane, for the probe."""


@dataclass(frozen=True, eq=False)
class CompetitiveModel:
    """`remoteness` is how far the sampled planes' own pixels lay from the examples."""

    basis: Basis
    classifier: Classifier
    palette: Palette
    class_layout: ClassLayout
    feature_size: float
    remoteness: float
    backgrounds: tuple[BackgroundLevel, ...]
    magnitudes: Array
    version_1: bool = False
    """Such a model has not learned from its sampled planes' own pixels, and does so on every plane."""

    def adapt_to(self, plane: Plane, settings: Settings, progress: Progress) -> Adaptation:
        """Match a plane's exposure, and let its own surer pixels join the classifier.

        A plane whose background and contrast are those of a sampled one needs neither.
        """
        if len(plane.shape) == 2 and "slope" in self.basis.kinds:
            raise InputError(
                "The model was fitted on volumes, and would mislabel single planes. Give a stack its z step, "
                "or fit the model slice by slice, with volume=False."
            )
        features, classifier, gain, familiar, before = self._matched(
            plane, progress, settings.get("match_exposure", True)
        )
        grid, tuning = features.grid, tune(self.class_layout, settings, plane, features.grid)
        if self.version_1 or not familiar:
            before["adaptation"], so_far = classifier, on_grid(classifier.evidence, grid)
            pool(so_far, grid.links, tuning.radius / grid.stride, grid.thickness)
            classifier = classifier.extended(
                grid.population, so_far.reshape(len(so_far), -1)[:, grid.scattered]
            )
        return Adaptation(features, classifier.evidence, tuning, gain, before)

    def unfamiliarity(self, plane: Plane, progress: Progress) -> float:
        """Above 1 if a plane's pixels lie far from the examples, or its gain or its noise is far off."""
        features, classifier, gain, *_ = self._matched(plane, progress, True)
        if not len(features.grid.scattered):
            return np.inf
        population, usual = features.grid.population, max(self.remoteness, constants.LEAST_REMOTENESS)
        noise = BackgroundLevel.of(population, features.pyramid.order, features.basis.of(0)).noise
        noisier = [np.log(gain * noise / each.noise) for each in self.backgrounds if noise and each.noise]
        return max(
            classifier.evidence.remoteness(population) / (constants.UNLIKE_REMOTENESS * usual),
            float(abs(np.log(gain)) / np.log(constants.UNLIKE_GAIN)),
            float(min(map(abs, noisier), default=0) / np.log(constants.UNLIKE_NOISE)),
        )

    def _matched(
        self, plane: Plane, progress: Progress, match: bool
    ) -> tuple[PlaneFeatures, Classifier, float, bool, dict[str, Classifier]]:
        """A plane's features, the classifier for them, the gain, whether it is as sampled, and `before`."""
        scale = storage_scale(magnitudes(plane, self.basis), self.magnitudes)
        basis = replace(self.basis, span=scale * self.basis.span).centred_on(plane)
        features, unchanged = features_of(plane, basis, progress), self.basis.of(basis.origin / scale)
        order, population, contrast = features.pyramid.order, features.grid.population, self.palette.contrast
        exposure, drifted, familiar = Exposure(1, unchanged), False, True
        if len(features.grid.scattered) >= _FEWEST_POINTS:
            seen = BackgroundLevel.of(population, order, basis.of(0))
            known = min(self.backgrounds, key=lambda each: each.distance(seen, contrast))
            same = known.distance(seen, contrast) <= 1
            familiar = same and known.has_ends_of(seen, contrast)
            drifted = not (same or known.shows_between(colours_of(population, order) - basis.of(0), contrast))
        before = {}
        if match and drifted:
            unmatched = exposure.corrected(self.classifier.metric, order)
            before["exposure"] = replace(self.classifier, metric=unmatched)
            colours, gains = colours_of(population[:, :_MATCHED_POINTS], order), known.gains(seen, contrast)
            search = partial(match_exposure, colours, self.palette, unchanged, self.basis.of(0), gains)
            exposure = latest(
                plane, "exposure", (self.basis.key, self.palette.means.tobytes(), gains), search
            )
        classifier = replace(self.classifier, metric=exposure.corrected(self.classifier.metric, order))
        return features, classifier, float(exposure.gain / scale), familiar, before

    def arrays(self) -> Fitted:
        """The model as a file stores it."""
        basis, classifier, palette, lines = self.basis, self.classifier, self.palette, self.class_layout.lines
        return {
            **(_line_arrays(lines) if lines else {}),
            "classes": classifier.classes,
            "channel_origin": basis.origin,
            "channel_span": basis.span,
            "mixing": basis.mixing.copy(),
            "levels": np.array([basis.levels]),
            "features": np.frombuffer(" ".join(basis.kinds).encode(), np.uint8),
            "feature_origin": classifier.metric.origin,
            "projection": classifier.metric.projection,
            "points": classifier.points,
            "targets": classifier.targets,
            "weights": classifier.weights,
            "size_exponent": np.array([classifier.size_exponent]),
            "palette_means": palette.means,
            "palette_variances": palette.variances,
            "palette_weights": palette.weights,
            "palette_typical": palette.typical,
            "contrast": np.array([palette.contrast]),
            "character": self.class_layout.numbers,
            "feature_size": np.array([self.feature_size]),
            "remoteness": np.array([self.remoteness]),
            "magnitudes": self.magnitudes,
            "background_ends": np.array([each.ends for each in self.backgrounds]),
            "background_spans": np.array([each.spans for each in self.backgrounds]),
            "background_noise": np.array([each.noise for each in self.backgrounds], np.float64),
        }

    @classmethod
    def from_arrays(cls, fitted: Fitted) -> "CompetitiveModel":
        """The inverse of `arrays`."""

        def read(kind: type, *names: str) -> list[Array]:
            return [np.ascontiguousarray(fitted[name], kind) for name in names]

        (classes,) = read(np.uint8, "classes")
        origin, projection, points = read(np.float32, "feature_origin", "projection", "points")
        centre, span, mixing = read(np.float64, "channel_origin", "channel_span", "mixing")
        means, variances = read(np.float64, "palette_means", "palette_variances")
        shares, typical = read(np.float64, "palette_weights", "palette_typical")
        basis = Basis(centre, span, mixing, int(fitted["levels"][0]), _kinds(fitted))
        palette = Palette(means, variances, shares, typical, float(fitted["contrast"][0]))
        if "layer" not in fitted:
            targets, weights, (exponent,) = read(np.float64, "targets", "weights", "size_exponent")
            backgrounds = tuple(map(BackgroundLevel, *read(np.float64, *_BACKGROUND)))
            (sizes,) = read(np.float64, "magnitudes")
        else:
            (layer,) = read(np.uint8, "layer")
            targets, weights, exponent = certain(layer, len(classes)), class_weights(layer), 0.0
            backgrounds = (BackgroundLevel.of_palette(palette, basis.of(0)),)
            sizes = np.array([0, backgrounds[0].ends[0, 0], palette.contrast])
        lines = None
        if _LINES[0] in fitted:
            strengths, colours, (ground,) = read(np.float64, *_LINES)
            lines = Lines(strengths, colours, int(ground))
        return cls(
            basis,
            Classifier(classes, Metric(origin, projection), points, targets, weights, float(exponent)),
            palette,
            replace(ClassLayout(*fitted["character"].tolist()), lines=lines),
            float(fitted["feature_size"][0]),
            float(fitted["remoteness"][0]),
            backgrounds,
            sizes,
            version_1="layer" in fitted,
        )


def _line_arrays(lines: Lines) -> Fitted:
    return dict(zip(_LINES, (lines.strengths, lines.colours, np.array([float(lines.ground)])), strict=True))


def _kinds(fitted: Fitted) -> tuple[str, ...]:
    """The kinds of feature that a model was fitted on, which it holds as ASCII. Version 1 had no choice."""
    if "features" not in fitted:
        return VERSION_1_KINDS
    if fitted["features"].ndim != 1 or fitted["features"].dtype != np.uint8:
        raise ValueError("features has the wrong shape or type")
    kinds = tuple(fitted["features"].tobytes().decode("latin-1").split(" "))
    if kinds[0] != "colour" or len(KINDS.keys() & set(kinds)) < len(kinds):
        raise ValueError("its features are out of this release's range")
    return kinds


def check_arrays(fitted: Fitted, channels: int) -> None:
    """Raise ValueError or KeyError unless every array has the shape and range that a model gives it."""
    version_1 = "layer" in fitted
    classes, examples = fitted["classes"].size, fitted["layer" if version_1 else "weights"].size
    components, modes = fitted["mixing"].size // channels, fitted["palette_weights"].size // max(classes, 1)
    if not (2 <= classes <= MAX_CLASSES and 1 <= components <= MOST_COMPONENTS):
        raise ValueError("the number of classes or components is out of range")
    if (levels := fitted["levels"].tolist()) not in [[each] for each in range(LEVELS[0], LEVELS[1] + 1)]:
        raise ValueError("the number of levels is out of range")
    features = len(feature_order(components, int(levels[0].real), _kinds(fitted)).level)
    dimensions = fitted["projection"].size // features
    if not (1 <= dimensions <= constants.DIMENSIONS and examples <= _MOST_EXAMPLES and modes <= _MOST_MODES):
        raise ValueError("the number of dimensions, examples or modes is out of range")
    expected = {
        "classes": ((classes,), 1, 255),
        "channel_origin": ((channels,), -np.inf, np.inf),
        "channel_span": ((channels,), 1e-300, np.inf),
        "mixing": ((channels, components), -1e3, 1e3),
        "levels": ((1,), *LEVELS),
        "feature_origin": ((features,), -1e5, 1e5),
        "projection": ((dimensions, features), -1e8, 1e8),
        "points": ((dimensions, examples), -constants.FARTHEST, constants.FARTHEST),
        "palette_means": ((modes, components), -1e5, 1e5),
        "palette_variances": ((modes, components), constants.PALETTE_NOISE**2 / 2, 1e10),
        "palette_weights": ((classes, modes), 0, 1),
        "palette_typical": ((classes,), -1e3, 1e3),
        "contrast": ((1,), constants.PALETTE_NOISE / 2, 1e5),
        "character": ((2 if version_1 else 3,), 0, 1),
        "feature_size": ((1,), 1, 32),
        "remoteness": ((1,), 0, 1e3),
    }
    if version_1:
        expected["layer"] = (examples,), 0, classes - 1
    else:
        expected["targets"] = (classes, examples), -1e3, 1e3
        expected["weights"], expected["size_exponent"] = ((examples,), 1e-12, 1), ((1,), 0, 1)
        planes = max(fitted["background_noise"].size, 1)
        ranges = ((planes, 2, components), -1e16, 1e16), ((planes, 2), 0, 1e5), ((planes,), 0, 1e5)
        expected |= zip(_BACKGROUND, ranges, strict=True)
        expected["magnitudes"] = (3,), -1e16, 1e16
    if _LINES[0] in fitted:
        expected |= zip(
            _LINES,
            (((classes,), 0, 1), ((classes, components), -1e9, 1e9), ((1,), 0, classes - 1)),
            strict=True,
        )
    for name, (shape, low, high) in expected.items():
        array, kinds = fitted[name], "ui" if name in ("classes", "levels", "layer") else "f"
        if array.shape != shape or array.dtype.kind not in kinds:
            raise ValueError(f"{name} has the wrong shape or type")
        if not (np.isfinite(array) & (array >= np.float64(low)) & (array <= np.float64(high))).all():
            raise ValueError(f"{name} is out of range")
    if not np.array_equal(np.unique(fitted["classes"]), fitted["classes"]):
        raise ValueError("the classes are out of order")
    layer = fitted["layer"] if version_1 else fitted["targets"].argmax(axis=0)
    if len(np.unique(layer)) < classes or fitted["palette_weights"].sum(axis=1).min() < 1e-9:
        raise ValueError("a class has no examples")
