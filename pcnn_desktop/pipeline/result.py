"""The segmentation of an image."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcnn_desktop.analysis.reasons import Reason
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import ClassText, PixelClass, default_class, with_names
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.label_spans import labels_in
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.sections import Voxel
from pcnn_desktop.core.source import ArraySource
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.report import Report
from pcnn_desktop.engine.run import Run
from pcnn_desktop.pipeline.objects import Objects, UnitObjects
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.resemblance import LikeSample, PlacedSamples
from pcnn_desktop.pipeline.units import Unit, with_values


@dataclass(frozen=True, eq=False)
class UnitResult:
    """What the stages made of one unit."""

    unit: Unit
    objects: UnitObjects
    report: Report
    label_names: Mapping[int, str]
    _run: Run | Callable[[], Run]
    samples: PlacedSamples | None = None

    @property
    def labels(self) -> Array:
        """The labels after clean-up and edits."""
        return self.objects.labels

    @property
    def run(self) -> Run:
        """The network's run. If that was let go, it is run again."""
        return self._run if isinstance(self._run, Run) else self._run()

    def neuron_at(self, voxel: Voxel) -> tuple[int, ...] | None:
        """The index of a voxel of the image in the labels, or None if it is not in this unit."""
        unit, (plane, row, column) = self.unit, voxel
        if plane not in unit.planes or not (place := unit.view.index_of(row, column)):
            return None
        return (unit.planes.index(plane), *place) if unit.volume else place

    def reason(self, neuron: tuple[int, ...], truth: int = 0) -> Reason | None:
        """Why a neuron has its class, if the run can tell."""
        return Reason.of(self.run, neuron, int(self.labels[neuron]), int(truth))

    def most_like(self, neuron: tuple[int, ...], count: int, label: int | None = None) -> list[LikeSample]:
        """The samples that a neuron most resembles. There are none if the result is a model's."""
        stages = self.run.feeding_stages
        return (
            self.samples.most_like(stages.appearance(neuron), count, label) if self.samples and stages else []
        )

    def without_run(self, rerun: Callable[[], Run]) -> "UnitResult":
        """The same, in a small part of the memory."""
        return replace(self, _run=rerun)


@dataclass(frozen=True, eq=False)
class Result:
    """The segmentation of `image`, unit by unit.

    The arrays gain a leading plane axis when there is more than one plane.
    """

    image: Image
    recipe: Recipe
    units: tuple[UnitResult, ...]

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        """The network's run on each unit."""
        return tuple(each.run for each in self.units)

    @cached_property
    def planes(self) -> tuple[Array, ...]:
        """The labels of each plane."""
        return tuple(plane for each in self.units for plane in self.by_plane(each.labels))

    def by_plane(self, array: Array) -> Array:
        """An array of one unit, with a first axis for its planes."""
        return array if self.units[0].unit.volume else array[None]

    @cached_property
    def objects(self) -> Objects:
        """The objects and their tables, which are found on first use."""
        return Objects(self.image, self.classes, [each.objects for each in self.units])

    @property
    def extent(self) -> View:
        """Where it lies in the image that it is of, or is of a part of."""
        return self.units[0].unit.view

    def label_image(self, progress: Progress = silent) -> Image:
        """The labels as an image, with the axes and the spacings of `image`."""
        return with_values(self.image, ArraySource(self.labels.reshape(-1, *self.image.shape, 1)))

    @property
    def is_large(self) -> bool:
        """Whether its labels should be read a region at a time."""
        return False

    @property
    def fits_in_memory(self) -> bool:
        """Whether `in_memory` can be had."""
        return True

    def in_memory(self, progress: Progress = silent) -> "Result":
        """The same result with the runs of all its units at hand."""
        return self

    def gathered(self, progress: Progress = silent) -> "Result":
        """The same result with the labels and the objects of all its units at hand."""
        return self

    @property
    def store(self) -> object:
        """While this is held, the same job finds its tiles done. None for a result in memory."""
        return None

    def resumable(self) -> AbstractContextManager[None]:
        """If a block that uses this result is interrupted, the same job can later go on from there."""
        return nullcontext()

    @property
    def background(self) -> int:
        """The class that has no objects, or 0 if every class has them."""
        return self.units[0].objects.edited.background

    @cached_property
    def labels(self) -> Array:
        """(height, width) class numbers, 0 at ignored pixels: uint8, or uint16 past 255 labels."""
        return self._stacked([each.labels for each in self.units])

    @cached_property
    def step(self) -> Array:
        """The step, from 1, at which each neuron fired."""
        return self._stacked([run.step for run in self.runs])

    @cached_property
    def wave(self) -> Array:
        """The wave, from 0, at which each neuron fired."""
        return self._stacked([run.wave for run in self.runs])

    @cached_property
    def pulses(self) -> Array:
        """Bool (steps, height, width): who fired in each step. A plane that ends early is quiet after."""
        shape = len(self.runs), max(run.timeline.steps for run in self.runs), *self.runs[0].labels.shape
        check_memory("An array of every step's pulses", math.prod(shape))
        whole = View.of(shape[2:])
        if len(self.runs) == 1:
            return self.runs[0].pulses(whole)
        pulses = np.zeros(shape, bool)
        for run, its_pulses in zip(self.runs, pulses, strict=True):
            its_pulses[: run.timeline.steps] = run.pulses(whole)
        return pulses

    @cached_property
    def energy(self) -> list[Array] | list[list[Array]]:
        """The total energy after each wave, as one array for each step; a list of those for a stack."""
        by_plane = [_energy_by_step(run) for run in self.runs]
        return by_plane[0] if len(by_plane) == 1 else by_plane

    @cached_property
    def probabilities(self) -> Array | None:
        """(height, width, classes), by ascending class number, if the method gives probabilities."""
        return self._whole(lambda run, view: run.probabilities(view))

    @cached_property
    def uncertainty(self) -> Array | None:
        """(height, width) from 0 to 1, if the method gives it."""
        return self._whole(lambda run, view: run.uncertainty(view))

    @cached_property
    def output(self) -> Array | None:
        """(height, width) floats, NaN at ignored pixels, if a plug-in's method gives an image."""
        return self._whole(lambda run, view: run.field("output", 0, view) if "output" in run.fields else None)

    @property
    def classes(self) -> tuple[PixelClass, ...]:
        """What the labels stand for: the user's classes, or the method's own if it takes no samples."""
        if self.recipe.classes:
            return self.recipe.classes
        names = {number: name for each in self.units for number, name in each.label_names.items()}
        return tuple(replace(default_class(number), name=names[number]) for number in sorted(names))

    @cached_property
    def all_classes(self) -> list[PixelClass]:
        """Every class, and every label that has none, in order."""
        present = set[int]() if self.recipe.classes else set[int]().union(*map(labels_in, self.planes))
        return [self.class_of(number) for number in sorted(present | {each.number for each in self.classes})]

    def class_of(self, number: int) -> PixelClass:
        """The class that a label stands for."""
        return next((each for each in self.classes if each.number == number), None) or default_class(number)

    @property
    def notes(self) -> list[str]:
        """The method's remarks, such as why a class never fired."""
        remarks = []
        for note in dict.fromkeys(note for each in self.units for note in each.report.notes):
            parts = [note.text] if note.label is None else [ClassText("{}", note.label), note.text]
            remarks.append(" ".join(with_names(each, self.classes) for each in parts))
        return remarks

    def explain(self, row: int, column: int, plane: int = 0, *, truth: int = 0) -> Reason:
        """Why a pixel has its class and, given its `truth`, why that class lost."""
        for each in self.units:
            if (neuron := each.neuron_at((plane, row, column))) is not None:
                if reason := each.reason(neuron, truth):
                    return reason
                cause = "is ignored" if each.run.stages else f"has no stages under {self.recipe.method}"
                raise InputError(f"That pixel {cause}, so there is nothing to explain.")
        raise InputError(f"Row {row}, column {column} of plane {plane} is outside the result.")

    def _whole(self, read: Callable[[Run, View], Array | None]) -> Array | None:
        planes = [read(run, View.of(run.labels.shape)) for run in self.runs]
        given = [plane for plane in planes if plane is not None]
        return self._stacked(given) if given else None

    def _stacked(self, arrays: Sequence[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else np.concatenate([*map(self.by_plane, arrays)])


def _energy_by_step(run: Run) -> list[Array]:
    energy, timeline = run.energy(), run.timeline
    total = np.full(len(timeline), np.nan) if energy is None else energy.total
    steps = np.split(total, np.flatnonzero(np.diff(timeline.step)) + 1)
    return [values[~np.isnan(values)] for values in steps]
