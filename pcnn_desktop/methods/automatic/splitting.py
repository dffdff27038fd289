"""Lower the threshold until every neuron has fired, score each step, and keep the best as the split."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.engine.descent.network import MAX_STEPS, Descent, descend
from pcnn_desktop.engine.descent.run import DescentRun
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.report import Criterion, Marker, Note, Report
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.stimulus import FLOOR
from pcnn_desktop.engine.unfolding import FoldedRun, Unfolding
from pcnn_desktop.methods.automatic.criteria import Splits, entropy
from pcnn_desktop.methods.automatic.enhancement import (
    ENHANCEMENTS,
    FINDING_BACKGROUND,
    Enhanced,
    enhance,
    guess_objects,
    mixing,
    prepared,
)
from pcnn_desktop.methods.automatic.sides import (
    BACKGROUND,
    BRIGHTER,
    DARKER,
    EMPTY,
    KEEP_EMPTY,
    SIDES,
    background_label,
    guess_background,
    stays_empty,
)
from pcnn_desktop.methods.automatic.slices import enhance_slices
from pcnn_desktop.methods.base import Fitted, Method, Needs, Tiling
from pcnn_desktop.methods.histograms import stimulus_densities
from pcnn_desktop.methods.scale_bars import without_scale_bar
from pcnn_desktop.methods.survey import Survey

ENHANCEMENT = Parameter(
    "enhancement", "Enhancement", str, "none",
    "How the image is prepared. auto copes with uneven light and noise; none is the paper's plain form.",
    choices=ENHANCEMENTS,
)  # fmt: skip
OBJECTS = Parameter(
    "objects", "Objects", str, None,
    "Whether the objects are brighter or darker than the background. Their side fires first.",
    choices=("bright", "dark"),
)  # fmt: skip
STEP = Parameter(
    "step", "Step", int, None, "The step that makes the split. A later one takes in more.",
    low=1, high=MAX_STEPS, usual=(1, 40),
)  # fmt: skip
LINKING = (
    Parameter(
        "beta", "Linking strength", float, 0.1, "How much a neighbour's pulse helps a neuron to fire.",
        high=10, usual=(0, 1), symbol="β",
    ),
    Parameter(
        "decay", "Threshold decay", float, 0.1, "Each step multiplies the threshold by exp(−α).",
        low=0.02, high=1, symbol="α", advanced=True,
    ),
)  # fmt: skip

_OTHER_SIDE = {"bright": "darker", "dark": "brighter"}
_SMOOTHED = 16
"""In pixels: the farthest that an enhancement looks from a pixel, apart from its background."""


class Splitting(Method):
    """A method that needs no samples, and labels the darker side 1 and the brighter side 2."""

    needs = Needs.NOTHING
    volumes = True
    parameters: tuple[Parameter, ...] = (ENHANCEMENT, OBJECTS, STEP, *LINKING, BACKGROUND, KEEP_EMPTY)
    criterion: str
    """The name of the score."""

    @abstractmethod
    def scores(self, splits: Splits) -> Array:
        """The criterion for each step, NaN where one side is empty."""

    def best(self, scores: Array, settings: Settings) -> int:
        """The index of the best score."""
        return int(np.nanargmin(scores))

    def descent(self, low: float, high: float, settings: Settings) -> Descent:
        """The network for a stimulus in this range: T[n] = S_max e^(−αn) (M4).

        Below a thousandth of S_max there is nothing left to tell apart, so one step at 0 takes the rest.
        """
        thresholds = (high * np.exp(-settings["decay"] * np.arange(1, MAX_STEPS))).astype(np.float32)
        thresholds = np.append(thresholds[thresholds > high / 1000], np.float32(0))
        needed = np.count_nonzero(thresholds >= low) + 1
        return Descent(thresholds[:needed], settings["beta"], settings.get("correlation", 0))

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        return (18.0 + 4 * (channels > 1)) * pixels

    def settle(self, planes: Sequence[Plane], settings: Settings, progress: Progress) -> dict[str, Value]:
        """Which side the objects are on. The plain forms do not invert the image unless they are told to."""
        name, objects = settings["enhancement"], settings["objects"]
        settled: dict[str, Value] = {}
        if not objects and name in FINDING_BACKGROUND:
            planes = [prepared(plane, name) for plane in planes]
            objects = settled["objects"] = guess_objects(planes, name, progress)
        if not settings["background"]:
            cleaned = () if objects else [prepared(plane, name) for plane in planes]
            settled["background"] = _OTHER_SIDE.get(objects) or guess_background(cleaned)
        return {key: value for key, value in settled.items() if value}

    def background(self, settings: Settings) -> int:
        return background_label(settings)

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        if len(plane.shape) == 2:
            return self._split(plane, None, settings, progress)
        # One threshold falls over all the slices of a volume. Neurons link within their own.
        unfolding = Unfolding(plane.shape[1], 1)
        if settings["enhancement"] in FINDING_BACKGROUND:
            return FoldedRun(self._split(plane, unfolding, settings, progress), unfolding)
        return FoldedRun(self._split(unfolding.plane(plane), None, settings, progress), unfolding)

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        """Each tile is enhanced as the survey is, and split by the same thresholds at the same step."""
        name, plane = settings["enhancement"], survey.mosaic
        plane = plane if len(plane.shape) == 2 else plane.slice(len(plane.pixels) // 2)
        if plane.patch and stays_empty(mixing(plane, name)(plane), settings):
            return self.tiling(survey.of_overview(progress), fitted, settings, progress)
        mixed, overview = mixing(plane := without_scale_bar(plane), name), survey.overview
        plane, survey = (
            mixed(plane),
            replace(survey, overview=lambda at: mixed(without_scale_bar(overview(at)))),
        )
        empty = stays_empty(plane, settings)
        enhanced = enhance(
            plane, name, settings["objects"] or ("bright" if empty else None), progress, survey
        )
        grid, of_tile = RowLayout(plane.shape, 1), enhanced.of_tile
        row = grid.lay_out(enhanced.stimulus, plane.valid)
        first = self._fire(plane, grid, replace(enhanced, stimulus=row), empty, settings, progress)
        ends = np.fmin.reduce(row, initial=1), np.fmax.reduce(row, initial=FLOOR)
        assert of_tile

        def run_tile(tile: Plane, samples: Bytes | None, progress: Progress) -> Run:
            slices = [*map(tile.slice, range(len(tile.pixels)))] if len(tile.shape) == 3 else [tile]
            stimulus = np.stack([of_tile(mixed(each)) for each in slices]).reshape(*tile.shape, 1)
            flat, unfolding = (
                Plane(stimulus.clip(*ends, out=stimulus), tile.valid),
                Unfolding(tile.shape[-2], 1),
            )
            flat = flat if len(tile.shape) == 2 else unfolding.plane(flat)
            grid = RowLayout(flat.shape, 1)
            row = grid.lay_out(flat.pixels[..., 0], flat.valid)
            steps = descend(row, grid, first.descent, progress)
            run = DescentRun(grid, row, steps, first.descent, Splits.of(row, steps).fronts)
            run.report, run.empty = first.report, empty
            _label(run, first.report.chosen)
            return run if len(tile.shape) == 2 else FoldedRun(run, unfolding)

        # A pulse travels one pixel in a step.
        chosen: Settings = first.report.chosen
        return Tiling(run_tile, _SMOOTHED + (chosen.get("step", 0) if first.descent.beta else 0))

    def _split(self, plane: Plane, slices: Unfolding | None, settings: Settings, progress: Progress) -> Run:
        """The run on a plane, or on a volume whose `slices` are unfolded once they are enhanced."""
        progress(0, "Preparing the image")
        name, enhancing = settings["enhancement"], part(progress, 0, 0.4)
        if slices:
            plane, enhanced, empty = enhance_slices(plane, slices, settings, enhancing)
        else:
            plane = prepared(plane, name)
            empty = stays_empty(plane, settings)
            enhanced = enhance(plane, name, settings["objects"] or ("bright" if empty else None), enhancing)
        grid = RowLayout(plane.shape, 1)
        enhanced = replace(enhanced, stimulus=grid.lay_out(enhanced.stimulus, plane.valid))
        return self._fire(plane, grid, enhanced, empty, settings, progress)

    def _fire(
        self, plane: Plane, grid: RowLayout, enhanced: Enhanced, empty: bool, settings: Settings,
        progress: Progress,
    ) -> DescentRun:  # fmt: skip
        """Run on a stimulus that is laid out by `grid`, and choose the step."""
        stimulus, dark, found = enhanced.stimulus, enhanced.dark, enhanced.found
        objects = "dark" if dark else "bright"
        name, background = settings["enhancement"], settings["background"]
        if not (background or settings["objects"] or name in FINDING_BACKGROUND):
            background = guess_background([plane])
        chosen: dict[str, Value] = {"objects": objects, "background": background or _OTHER_SIDE[objects]}

        high = float(np.fmax.reduce(stimulus, initial=FLOOR))
        descent = self.descent(float(np.fmin.reduce(stimulus, initial=high)), high, settings)
        steps = descend(stimulus, grid, descent, part(progress, 0.4, 0.95))
        splits = Splits.of(stimulus, steps)
        run = DescentRun(grid, stimulus, steps, descent, splits.fronts)
        run.empty = empty
        if empty:
            _label(run, chosen)
            densities = stimulus_densities(grid.cut(stimulus), run.labels)
            run.report = Report(chosen, notes=(EMPTY,), densities=(densities,))
            return run

        scores = self.scores(splits)
        step, notes = self._choose(scores, settings)
        _label(run, chosen := {"step": step, **chosen})
        first, threshold = DARKER if dark else BRIGHTER, float(descent.thresholds[step - 1])
        derived: dict[str, Cell] = {"Step": step, "T": threshold, self.criterion: float(scores[step - 1])}
        derived |= {"Entropy": float(entropy(splits)[step - 1]), **found}
        run.report = Report(
            chosen,
            Table(tuple(derived), [tuple(derived.values())]),
            notes,
            (stimulus_densities(grid.cut(stimulus), run.labels, (Marker("T", first, threshold),)),),
            Criterion(self.criterion, scores, step),
        )
        return run

    def _choose(self, scores: Array, settings: Settings) -> tuple[int, tuple[Note, ...]]:
        splitting = np.flatnonzero(~np.isnan(scores)) + 1
        if not splitting.size:
            raise InputError(
                "Every neuron fires in the same step, so there is no split to choose. "
                "Set the enhancement to stretch, or lower the threshold decay."
            )
        asked = settings["step"] or self.best(scores, settings) + 1
        step = int(np.clip(asked, splitting[0], splitting[-1]))
        note = Note(f"Step {asked} leaves one side empty in this image, so step {step} makes the split.")
        return step, (note,) * (step != asked)


def _label(run: DescentRun, chosen: Settings) -> None:
    """Those that have fired by the chosen step are one side. With no step, all are the background."""
    first, rest = (DARKER, BRIGHTER) if chosen["objects"] == "dark" else (BRIGHTER, DARKER)
    step = chosen.get("step", 0)
    sides = np.array([0, first, rest if step else background_label(chosen)], np.uint8)
    run.labels, run.label_names = cv2.LUT(run.arrival, np.repeat(sides, (1, step, MAX_STEPS - step))), SIDES
