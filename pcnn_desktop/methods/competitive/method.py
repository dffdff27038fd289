"""The method's controls, and the order of its stages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.blas import serial_algebra
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.engine.competition.run import CompetitionRun
from pcnn_desktop.engine.run import Run
from pcnn_desktop.features.components import MOST_COMPONENTS, choose_basis
from pcnn_desktop.features.plane_features import features_of, latest
from pcnn_desktop.methods.base import Appearances, Fitted, Method, Needs, Sampled, Tiling
from pcnn_desktop.methods.competitive.classifier import check_distinct, on_grid
from pcnn_desktop.methods.competitive.corrections import learn
from pcnn_desktop.methods.competitive.feeding import OverallColours
from pcnn_desktop.methods.competitive.model import Adaptation, CompetitiveModel, check_arrays
from pcnn_desktop.methods.competitive.network import build_network
from pcnn_desktop.methods.competitive.reach import locate, reach
from pcnn_desktop.methods.competitive.replay import Replay
from pcnn_desktop.methods.competitive.report import describe
from pcnn_desktop.methods.competitive.strokes import strokes_of
from pcnn_desktop.methods.competitive.surveyed import (
    adapted_to_survey,
    for_preview,
    surveyed_background,
    surveyed_colours,
)
from pcnn_desktop.methods.competitive.tuning import tune
from pcnn_desktop.methods.survey import Survey

SMOOTHNESS = Parameter(
    "smoothness", "Smoothness", float, None, symbol="β", high=30, usual=(0, 12),
    help="How strongly neighbours pull a pixel into their class. Lower it to keep thin lines and specks.",
)  # fmt: skip
FEATURE_SIZE = Parameter(
    "feature_size", "Feature size", float, None, low=1, high=32,
    help="The size in pixels, roughly, of what tells the classes apart. Raise it for coarse textures.",
)  # fmt: skip
REACH = Parameter(
    "reach", "Stay near my strokes", float, None, high=4, usual=(0, 2),
    help="At 0 a class is found wherever it looks right. From 1 up, only the objects that you marked are.",
)  # fmt: skip
MATCH_EXPOSURE = Parameter(
    "match_exposure", "Match exposure", bool, True, fitted=False,
    help="Undo a drift of the lamp or the camera on other images, when their background shows one.",
)  # fmt: skip
TILE_MARGIN = 96
"""In pixels. Pooling, the local colours and the features that carry weight all fade within this."""


class Competitive(Method):
    """Class evidence feeds a layer for each class, and the layers compete for each pixel."""

    name = "competitive"
    title = "Competitive"
    summary = "The best choice for real pictures: learns colour and texture from your samples."
    needs = Needs.SAMPLES
    volumes = True
    kept_share = 0.65
    parameters = (SMOOTHNESS, FEATURE_SIZE, REACH, MATCH_EXPOSURE)

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        """The record and the links, the pyramid of each component, and a layer for each class."""
        return pixels * (24 + 5.5 * min(channels, MOST_COMPONENTS) + 5 * classes) + 2**25

    @serial_algebra()
    def prepare(self, plane: Plane) -> None:
        """Its features, as they are if the first strokes are all on this plane."""
        features_of(plane, choose_basis([plane]), silent)

    @serial_algebra()
    def segment(
        self, target: Sampled, examples: Sequence[Sampled], settings: Settings, progress: Progress
    ) -> Run:
        """Run on a sampled plane: the model's evidence, and what the places of its samples add to that."""
        shown, target = target, next((each for each in examples if each.plane is target.plane.whole), target)
        learned = learn(examples, target, settings, part(progress, 0, 0.2))
        notes = () if settings["reach"] else learned.notes
        features, classifier = features_of(target.plane, learned.training.basis, silent), learned.classifier
        grid, strokes, strength = features.grid, strokes_of(target), settings["reach"]
        fronts = None if strength == 0 else learned.fronts.get(strokes.plane)
        pulls = {} if fronts is None else {"corrections": fronts}
        if strength is None:
            # A few corrections say little of where a plane's classes lie.
            share = 2 * len(examples) * strokes.counts.sum() / learned.painted
            strength = round(learned.reach * min(float(share), 1), 2)

        def reached() -> Array:
            return reach(
                on_grid(classifier.evidence, grid), locate(target, classifier.classes, grid), grid, strength
            )

        if strength:
            pulls["reach"] = latest(target.plane, "reach", (learned, strength), reached)
        tuning = replace(tune(learned.class_layout, settings, target.plane, grid), reach=strength)
        if shown.plane.whole:
            features, tuning = features.of_slab(shown.plane), tuning.at_stride(shown.plane.stride)
            pulls = {name: grid.in_slab(pull, shown.plane) for name, pull in pulls.items()}
        adapted = Adaptation(features, classifier.evidence, tuning, 1.0)
        run = _run(
            shown.plane, adapted, classifier.classes, learned.feature_size, progress, shown.samples, pulls
        )
        run.report = replace(run.report, notes=notes)
        return run

    @serial_algebra()
    def fit(self, examples: Sequence[Sampled], settings: Settings, progress: Progress) -> Fitted:
        """Learn a model for other planes. It has the same evidence as `segment` gives the sampled ones."""
        learned = learn(examples, None, settings, progress)
        check_distinct(learned.training, refuse=learned.corrected is None)
        return learned.model.arrays()

    @serial_algebra()
    def appearances(self, examples: Sequence[Sampled], settings: Settings) -> Appearances:
        """The training set's examples, in the metric's space."""
        learned, planes = (
            learn(examples, None, settings, silent),
            [strokes_of(each).plane for each in examples],
        )
        drawn, classifier = learned.training.examples, learned.classifier
        owners = np.array([planes.index(each) for each in learned.training.planes])[drawn.planes]
        heights, widths = np.array([each.plane.shape[-2:] for each in examples])[owners].T
        lines, columns = np.divmod(drawn.places, widths)
        places = np.array([*np.divmod(lines, heights), columns])
        return Appearances(classifier.metric.embed(drawn.features), drawn.numbers, owners, places)

    def check(self, fitted: Fitted, channels: int) -> None:
        """Raise ValueError or KeyError unless arrays read from a file make a model."""
        check_arrays(fitted, channels)

    @serial_algebra()
    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        """Run on any plane, once its exposure is matched to that of the sampled ones."""
        model = CompetitiveModel.from_arrays(fitted)
        adapted = model.adapt_to(plane.whole or plane, settings, part(progress, 0, 0.2))
        if plane.whole:
            features, tuning = adapted.features.of_slab(plane), adapted.tuning.at_stride(plane.stride)
            adapted = replace(adapted, features=features, tuning=tuning)
        return _run(plane, adapted, model.classifier.classes, model.feature_size, progress, None, {})

    @serial_algebra()
    def with_surveys(self, fitted: Fitted, surveys: Sequence[Survey]) -> Fitted:
        """Patches around strokes misstate a slide's background, so it would seem to have drifted."""
        model = CompetitiveModel.from_arrays(fitted)
        levels = (surveyed_background(each, model.basis, keep=len(surveys) == 1) for each in surveys)
        return replace(model, backgrounds=(*levels, *model.backgrounds)).arrays()

    @serial_algebra()
    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        """As `apply`, with the exposure, the tuning and the grid that it learns from all the survey's."""
        model = CompetitiveModel.from_arrays(fitted)
        adapted = adapted_to_survey(model, survey, settings, progress)
        overall = surveyed_colours(adapted)
        previews = cache(partial(for_preview, adapted, model.classifier, survey))

        @serial_algebra()
        def run_tile(tile: Plane, samples: Bytes | None, progress: Progress) -> Run:
            own = adapted if tile.stride == 1 else previews(tile.stride)
            own = replace(own, features=own.features.of_tile(tile, part(progress, 0, 0.2)))
            return _run(
                tile, own, model.classifier.classes, model.feature_size, progress, samples, {}, overall
            )

        coarsest = 2 ** (model.basis.levels - 1)
        return Tiling(run_tile, max(TILE_MARGIN, coarsest), coarsest)

    @serial_algebra()
    def unfamiliarity(self, plane: Plane, fitted: Fitted) -> float:
        """How unlike the sampled planes this one is, in colour and texture. Above 1 it deserves a look."""
        return CompetitiveModel.from_arrays(fitted).unfamiliarity(plane, silent)


def _run(
    plane: Plane,
    adapted: Adaptation,
    classes: Bytes,
    feature_size: float,
    progress: Progress,
    samples: Bytes | None,
    pulls: Mapping[str, Array],
    overall: OverallColours | None = None,
) -> Run:
    """The last four fifths of any run."""
    tuning, feeding = adapted.tuning, part(progress, 0.2, 0.7)
    network = build_network(
        adapted.features, adapted.evidence, classes, tuning, feeding, samples, pulls, overall
    )
    replay = Replay(plane, adapted, classes, samples, pulls, is_part=bool(plane.whole or overall))
    run = CompetitionRun(network, tuple(classes.tolist()), part(progress, 0.7, 1), replay)
    chosen = {SMOOTHNESS.name: tuning.beta, FEATURE_SIZE.name: feature_size, REACH.name: tuning.reach}
    run.report = replace(describe(run, chosen), gain=adapted.gain)
    return run
