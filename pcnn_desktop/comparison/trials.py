"""Trying other methods, or other values of one parameter, on the plane that is on screen."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean

import numpy as np

from pcnn_desktop.analysis.charts import GREY, RED, TEAL, VIOLET, Chart, Curve, Line
from pcnn_desktop.analysis.final_energy import final_energy
from pcnn_desktop.analysis.scores import Confusion
from pcnn_desktop.comparison.truth import SCORES, score
from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PALETTE
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.label_spans import labels_in
from pcnn_desktop.core.parameters import Parameter, Value, show
from pcnn_desktop.core.progress import Progress, in_turn, part, silent
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.core.view import View
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Method, Needs
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.pipeline.units import Part, fits_in_memory
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.render.compose import compose
from pcnn_desktop.render.content import Legend, Look, PictureContent
from pcnn_desktop.render.grid import Grid

THUMBNAIL = 400
MEAN_IOU, ENERGY = "Mean IoU", "Final energy"
MANY_REGIONS = "* Each region counts as the class that it overlaps most, which flatters the score."
_MOST_NAMED = 8
_REHEARSAL_PIXELS = 5000
_LARGEST_REGION, _MIDDLE_SIDE = 2**24, 1536
"""A region of more pixels is tried on only in part, as a slide is: in a square of this side."""


@dataclass(frozen=True)
class Candidate:
    """A method, perhaps with one of its parameters at another value."""

    title: str
    method: str
    parameter: str | None = None
    value: Value = None

    def adopted_in(self, project: Project) -> Project:
        """The project with this method and value."""
        if self.parameter:
            project = project.with_settings(self.method, **{self.parameter: self.value})
        return replace(project, method=self.method)


@dataclass(frozen=True, eq=False)
class Trial:
    """What a candidate gave on the plane: an RGBA thumbnail, its legend and its time, or else a `problem`.

    `by_image` has the name of each image that was scored, with its SCORES and, in a sweep of a model that has
    one, its final energy. `regions` is the number of labels, if there were more than the truth has classes.
    That flatters the score.
    """

    candidate: Candidate
    thumbnail: Bytes | None = None
    legend: Legend = ()
    seconds: float = 0
    by_image: tuple[tuple[str, Mapping[str, float]], ...] = ()
    regions: int = 0
    problem: str = ""

    @cached_property
    def scores(self) -> dict[str, float]:
        """The mean of each over the images. It is empty if none was scored."""
        scores = [each for _, each in self.by_image]
        return {name: fmean(each[name] for each in scores) for name in (scores[0] if scores else ())}

    @property
    def caption(self) -> str:
        """Its score in a few characters."""
        return f"IoU {self.scores[MEAN_IOU]:.3f}{'*' * bool(self.regions)}" if self.scores else ""


@dataclass(frozen=True)
class TrialPlane:
    """One plane of a project, on which candidates are tried.

    They are scored there or, with `every_truth`, on each plane of the project that has a truth. An image
    with a region is tried in that, and one too large for memory in the middle of the box that is `in_view`.
    """

    project: Project
    project_image: ProjectImage
    plane: int = 0
    model_only: bool = False
    every_truth: bool = False
    in_view: View | None = None

    def view_of(self, image: ProjectImage) -> View | None:
        """The box of an image that is tried, unless all of it is."""
        stride, box = self.project.reduction, image.region or View.whole(image.image.shape)
        if not image.region and fits_in_memory(image.image, stride, volume=self.project.is_volume(image)):
            return None
        if math.prod(box.shape) > _LARGEST_REGION * stride**2 or not image.region:
            seen = self.in_view if image is self.project_image else None
            box = ((seen and box.overlap(seen)) or box).middle(_MIDDLE_SIDE * stride)
        return replace(box, stride=stride)

    def methods(self) -> list[Candidate]:
        """Every method that the samples allow."""
        sampled = {
            mark.label
            for each in self.project.training_images(self.project_image.image)
            for mark in each.marks
        }
        allowed = {
            Needs.NOTHING: True,
            Needs.SAMPLES: len(sampled) >= 2,
            Needs.TWO_CLASSES: len(sampled) == 2,
        }
        found = map(catalogue.find, catalogue.names())
        return [Candidate(method.title, method.name) for method in found if allowed[method.needs]]

    def trials(self, candidates: Sequence[Candidate], progress: Progress = silent) -> Iterator[Trial]:
        """Try each candidate in turn. No run is kept, so memory does not grow with their number."""
        cache = Cache()
        for index, (candidate, its_progress) in enumerate(in_turn(candidates, progress)):
            its_progress(0, candidate.title)
            try:
                if not index or candidate.method != candidates[index - 1].method:
                    self._rehearse(candidate, its_progress)
                yield self._trial(candidate, cache, its_progress)
            except InputError as error:
                yield Trial(candidate, problem=str(error))

    def _rehearse(self, candidate: Candidate, progress: Progress) -> None:
        """Run on a few pixels first, so that loading a method's kernels does not count in its time."""
        project, shown = candidate.adopted_in(self.project), self.project_image
        if view := self.view_of(shown):
            view = view.middle(math.isqrt(_REHEARSAL_PIXELS) * view.stride)
        else:
            stride = max(2, math.isqrt(math.prod(shown.image.shape) // _REHEARSAL_PIXELS))
            project = replace(project, cleanup={"reduction": min(stride, 256)})
        with suppress(InputError):
            result_of(
                project, shown, part(progress, 0, 0), part=Part(range(self.plane, self.plane + 1), view)
            )

    def _part(self, project: Project, image: ProjectImage, plane: int) -> Part:
        """A volume that is too large for memory is tried on one slice."""
        volume = project.is_volume(image) and fits_in_memory(image.image, project.reduction, volume=True)
        depth = image.image.slices if volume else 1
        return Part(range(plane // depth * depth, (plane // depth + 1) * depth), self.view_of(image))

    def _trial(self, candidate: Candidate, cache: Cache, progress: Progress) -> Trial:
        """The plane on screen is done with no cache, so that all the times are of the same work."""
        project, shown, began = candidate.adopted_in(self.project), self.project_image, time.perf_counter()
        images = [
            each for each in (project.images if self.every_truth else [shown]) if each.truth is not None
        ]
        share, segment = (
            1 / (1 + len(images) * self.every_truth),
            partial(result_of, model_only=self.model_only),
        )
        tried = self._part(project, shown, self.plane)
        result = segment(project, shown, part(progress, 0, share), part=tried)
        seconds = time.perf_counter() - began
        content = PictureContent(
            project,
            shown,
            self.plane,
            result,
            look=Look(opacity=0.7, show_samples=False, numbers_from=math.inf),
        )
        thumbnail = compose(content, Grid.over(tried.view or View.whole(shown.image.shape), THUMBNAIL)).rgba

        def results(image: ProjectImage, progress: Progress) -> Iterator[Result]:
            assert image.truth is not None
            depth = len(self._part(project, image, 0).planes)
            planes = (
                range(0, image.image.planes, depth) if self.every_truth else [self.plane // depth * depth]
            )
            for plane, its_progress in in_turn(
                [at for at in planes if image.truth[at : at + depth].any()], progress
            ):
                wanted = self._part(project, image, plane)
                done = image is shown and wanted == tried
                yield result if done else segment(project, image, its_progress, part=wanted, cache=cache)

        by_image, regions = list[tuple[str, dict[str, float]]](), 0
        for image, its_progress in in_turn(images, part(progress, share, 1)):
            try:
                scores, its_regions = _scored(results(image, its_progress), image, bool(candidate.parameter))
            except InputError as error:
                raise InputError(f"{image.image.name}: {error}") from error
            by_image, regions = (
                by_image + [(image.image.name, scores)] * bool(scores),
                max(regions, its_regions),
            )
        legend = tuple(
            (each.name, each.colour) for each in result.recipe.classes if each.number != result.background
        )
        return Trial(candidate, thumbnail, legend, seconds, tuple(by_image), regions)


def _scored(
    results: Iterable[Result], image: ProjectImage, with_energy: bool
) -> tuple[dict[str, float], int]:
    """The scores of some planes of an image together, and the `regions` of a trial."""
    assert image.truth is not None
    pooled, energy, regions = None, 0.0, 0
    for result in results:
        scored = score(result, image.truth)
        pooled = Confusion(scored.counts + pooled.counts) if pooled else scored
        count = 0 if result.recipe.classes else len(labels_in(result.planes[0]))
        regions = max(regions, count * (count > len(scored.classes)))
        energy += final_energy(result.runs[0]) if with_energy else math.nan
    if not (pooled and pooled.classes):
        return {}, 0
    return {name: measure(pooled) for name, measure in SCORES.items()} | {ENERGY: energy}, regions


def sweep(method: Method, parameter: Parameter, low: float, high: float, count: int) -> list[Candidate]:
    """A candidate for each of up to `count` even values of a number, or for each choice of another kind."""
    values: Sequence[object] = (False, True) if parameter.kind is bool else parameter.choices
    if parameter.kind in (int, float):
        digits = 0 if parameter.kind is int else 1 - math.floor(math.log10(abs(high - low) / count or 1e-6))
        spaced = np.sort(np.linspace(low, high, count))
        rounded = np.round(spaced, max(digits, 0))
        values = list(dict.fromkeys(np.clip(rounded, parameter.low, parameter.high).tolist()))
    name = parameter.symbol or parameter.title
    return [
        Candidate(f"{name} = {show(value)}", method.name, parameter.name, value)
        for value in map(parameter.read, values)
    ]


def trial_table(
    trials: Sequence[Trial], parameter: Parameter | None = None, *, by_image: bool = False
) -> Table:
    """A row for each trial, or for each trial on each image. Columns with nothing in them are left out."""
    rows: list[dict[str, Cell]] = []
    for trial in trials:
        value = trial.candidate.value
        setting = value if type(value) in (int, float) else show(value)
        first: dict[str, Cell] = (
            {parameter.title: setting} if parameter else {"Method": trial.candidate.title}
        )
        time = None if trial.problem or by_image else round(trial.seconds, 3)
        last: dict[str, Cell] = {
            "Seconds": time,
            "Regions": trial.regions or None,
            "Problem": trial.problem or None,
        }
        for image, scores in (by_image and trial.by_image) or [(None, trial.scores)]:
            known = {name: scores.get(name, math.nan) for name in (*SCORES, ENERGY)}
            rows.append(
                first | {"Image": image} | {n: None if math.isnan(x) else x for n, x in known.items()} | last
            )
    columns = tuple(name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows))
    return Table(columns, [[row[name] for name in columns] for row in rows])


def sweep_chart(parameter: Parameter, trials: Sequence[Trial], present: Value = None) -> Chart:
    """The scores of a sweep of a number, with a line at its present value."""
    title, (x, scored) = f"Score by {parameter.title.lower()}", _swept(trials)
    if not scored:
        return Chart(title, "The scores appear here.")
    curves = tuple(
        Curve(name, x, np.array([each.scores[name] for each in scored]), colour, "points")
        for name, colour in zip(SCORES, (None, TEAL, VIOLET), strict=True)
    )
    lines, images = [], len(scored[0].by_image)
    if isinstance(present, int | float) and x[0] <= present <= x[-1]:
        lines.append(Line("now", present, RED, "dashed", "The present value"))
    return Chart(
        f"Mean of {images} images" if images > 1 else title, "Click to adopt the nearest value.",
        parameter.title, "Score", curves, tuple(lines), whole_x=parameter.kind is int,
    )  # fmt: skip


def image_chart(parameter: Parameter, trials: Sequence[Trial]) -> Chart:
    """Each image's mean IoU across a sweep of a number, and their mean. Many images are all grey."""
    chart, (x, scored) = sweep_chart(parameter, trials), _swept(trials)
    curves = []
    for index, (name, _) in enumerate(scored[0].by_image if scored else ()):
        y = np.array([each.by_image[index][1][MEAN_IOU] for each in scored])
        few = len(scored[0].by_image) <= _MOST_NAMED
        curves.append(Curve(name, x, y, PALETTE[index]) if few else Curve("", x, y, GREY))
    means = (replace(each, name="Mean") for each in chart.curves[:1])
    return replace(chart, title="Each image", y_label=MEAN_IOU, curves=(*curves, *means))


def final_energy_chart(parameter: Parameter, trials: Sequence[Trial]) -> Chart:
    """The final energy across a sweep of a number, with a line at the most accurate value."""
    x, scored = _swept(trials)
    energies, accuracies = (np.array([each.scores[name] for each in scored]) for name in (ENERGY, "Accuracy"))
    if np.isnan(energies).all():
        return Chart(ENERGY, "This method has no energy.")
    return Chart(
        ENERGY, "The sum of the energies in which the steps end.", parameter.title, "Energy",
        (Curve("", x, energies, style="points"),),
        (Line("most accurate", x[accuracies.argmax()], TEAL, "dashed", "The most accurate value"),),
        whole_x=parameter.kind is int,
    )  # fmt: skip


def _swept(trials: Sequence[Trial]) -> tuple[Array, list[Trial]]:
    """The values that were scored, and their trials."""
    scored = [each for each in trials if each.scores]
    return np.array([each.candidate.value for each in scored], float), scored
