"""The stages that each unit goes through.

    pixels → features → network → labels → objects → edits → table

Each is cached under its own inputs alone. The features are kept by the `Plane` that they are of, and the
last three stages wait until they are asked for (objects.py).
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Protocol

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.marked_image import MarkedImage, SharedIgnore
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Fitted, Method, Needs, Sampled, Tiling
from pcnn_desktop.objects.cleanup import LABEL_SETTINGS, TABLE_SETTINGS, clean
from pcnn_desktop.objects.layer.model import ObjectModel
from pcnn_desktop.pipeline.background import Background, check_background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.channels import ChannelSet, select_channels
from pcnn_desktop.pipeline.object_layer import ObjectLayer
from pcnn_desktop.pipeline.object_training import ObjectTraining, Segmented, outlined
from pcnn_desktop.pipeline.objects import EditedObjects, UnitObjects
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.resemblance import PlacedSamples
from pcnn_desktop.pipeline.result import UnitResult
from pcnn_desktop.pipeline.survey import survey_of, surveyed
from pcnn_desktop.pipeline.units import Unit, spread_evenly

SETTLING_UNITS = 8
"""How many planes stand for all when a method makes its guesses or judges their values."""
OBJECT_UNITS = 3
"""How many of them the object layer is settled on. Each takes a run, and the fullest counts."""
SLAB_MARGIN = 48
"""In a plane. A volume's slab has one voxel, since it may be only one thick."""


class Predictor(Protocol):
    """What the loop applies to an image: a `Training`, which has samples, or a `Model`, which has none."""

    @property
    def recipe(self) -> Recipe: ...
    @property
    def fitted_on(self) -> ChannelSet | None: ...
    @property
    def ignore(self) -> SharedIgnore | None: ...
    @property
    def background(self) -> Background: ...
    @property
    def examples(self) -> Mapping[Hashable, Sampled]:
        """The sampled units, by their keys and marks."""

    @property
    def placed_samples(self) -> PlacedSamples | None: ...
    @property
    def key(self) -> Hashable:
        """Equal for predictors that `fit` alike."""

    def fit(self, progress: Progress) -> Fitted:
        """What the method learns from the samples. Only the first call takes time."""

    def object_model(self, own: Unit | None = None) -> Callable[[], ObjectModel] | None:
        """What gives the object model. None leaves that to each image.

        If a sampled unit would alone teach it, and is given as `own`, the model is left to that unit.
        """


def read(unit: Unit, channels: tuple[int, ...], cache: Cache) -> Plane:
    """The first stage. The plane keeps the features that a method derives from it."""
    share = next(unit.image.reading_through(unit.planes.start), 1) if unit.is_preview else 1
    stage, key = (
        ("tile pixels", (unit.key, channels, share)) if unit.inner else ("pixels", (unit.key, channels))
    )
    return cache.get(stage, key, partial(unit.read, channels))


def stand_ins(units: list[Unit], channels: tuple[int, ...], most: int = SETTLING_UNITS) -> Iterator[Plane]:
    """A few planes that stand for some units, or one mosaic if those are large."""
    planes = [each for unit in units for each in unit.slices()]
    if planes[0].is_large:
        yield survey_of(planes, channels).mosaic
    else:
        yield from (each.read(channels) for each in spread_evenly(planes, most))


@dataclass(frozen=True, eq=False)
class Stages:
    """The stages, with all that is settled once for the units of one image."""

    predictor: Predictor
    method: Method
    marked: MarkedImage
    channels: tuple[int, ...]
    settings: Settings
    model_only: bool = False
    tiling: Callable[[Unit, Progress], Tiling | None] = lambda unit, progress: None
    """Gives the method's way with the tiles of a unit, if it is run in tiles."""
    objects: Callable[[], ObjectModel] = dict
    """What gives the object model if the predictor does not."""
    prevailing: int | None = None
    """The background of all the tiles, if neither the user nor the method names one."""

    @classmethod
    def settled(
        cls, predictor: Predictor, marked: MarkedImage, units: list[Unit], cache: Cache, progress: Progress,
        *, in_parts: bool, model_only: bool,
    ) -> "Stages":  # fmt: skip
        """Make the guesses on all the `units` of an image, and check that the predictor suits it."""
        recipe, method = predictor.recipe, catalogue.find(predictor.recipe.method)
        channels = select_channels(marked.image, recipe.channels, predictor.fitted_on)
        settings, image_key = recipe.settings, (units[0].key, len(units), channels)
        in_parts = in_parts or units[0].is_large

        def guess() -> Settings:
            return method.settle(list(stand_ins(units, channels)), recipe.settings, progress)

        def check_values() -> None:
            """The image is judged as a whole, since one of its planes may well be dark."""
            method.check_values(marked.image.name, stand_ins(units, channels), predictor.fit(progress))

        def tiling(unit: Unit, progress: Progress) -> Tiling | None:
            """A method with no samples splits each plane or volume by itself, as it does in memory."""
            own = (
                [units[unit.planes.start // len(units[0].planes)]] if method.needs is Needs.NOTHING else units
            )
            survey = surveyed(own, channels, cache)
            return cache.get(
                "tiling",
                (predictor.key, survey),
                lambda: method.tiling(survey, predictor.fit(progress), settings, progress),
            )

        if method.needs is Needs.NOTHING and (in_parts or marked.image.planes > 1):
            settings = {**settings, **cache.get("guesses", (predictor.key, image_key), guess)}
        if predictor.fitted_on and not marked.marks:
            cache.get("values", (predictor.key, image_key), check_values)
        stages = cls(predictor, method, marked, channels, settings, model_only)
        if units[0].is_large or (in_parts and method.needs is Needs.NOTHING):
            stages = replace(stages, tiling=tiling)
        if method.needs is not Needs.NOTHING or not (in_parts or len(units) > 1):
            return stages
        key = (
            predictor.key,
            image_key,
            marked.marks,
            predictor.background.known,
            *(recipe.cleanup[name] for name in LABEL_SETTINGS),
        )
        training = cache.get(
            "object guesses", key, lambda: ObjectTraining(partial(stages.examples, units), recipe.cleanup)
        )
        return replace(stages, objects=training)

    def examples(self, units: list[Unit], most: int = OBJECT_UNITS) -> Iterator[Segmented]:
        """Runs of a method that takes no samples: on the units with outlines, or else on a few."""
        drawn = outlined(units)
        planes = (
            (unit.read(self.channels) for unit in drawn) if drawn else stand_ins(units, self.channels, most)
        )
        for plane, unit in zip_longest(planes, drawn):
            with suppress(InputError):  # It is reported in its turn.
                run = self.method.apply(plane, {}, self.settings, silent)
                yield Segmented(plane, run, self.background_of(run).number, unit)

    def tile(self, whole: Unit, planes: range, view: View, progress: Progress) -> Unit:
        """A view of some planes of a unit, with the margin that the method needs.

        If the method learns from all of a unit that is in memory, this is a slab, and shares its features.
        """
        stride, region = max(view.stride // whole.view.stride, 1), self.marked.region
        seen = whole.coarser(stride)
        box = seen.view.part_in(view) or View.whole(seen.view.shape)
        if tiling := self.tiling(whole, progress):
            return seen.tile(planes, box, math.ceil(tiling.margin / stride), tiling.step, region)
        slab = seen.tile(planes, box, 1 if whole.volume else math.ceil(SLAB_MARGIN / stride), 1, region)
        return slab if whole.is_large else replace(slab, whole=whole)

    def run(self, unit: Unit, cache: Cache, progress: Progress = silent) -> tuple[Plane, UnitResult]:
        """Take a unit through all the stages."""
        plane, run = self.network(unit, cache, progress)
        raw, region = run.labels, self.marked.region if unit.inner else None
        if inside := region and unit.view.part_in(region):  # The margin may reach past it.
            raw, (rows, columns) = np.zeros_like(raw), inside.slices
            raw[..., rows, columns] = run.labels[..., rows, columns]
        objects = self.after_network(
            unit, raw, self.background_of(run), cache, (run, region), empty=run.empty
        )
        return plane, UnitResult(
            unit, objects, run.report, run.label_names, run, self.predictor.placed_samples
        )

    def network(self, unit: Unit, cache: Cache, progress: Progress) -> tuple[Plane, Run]:
        """The pixels, and the network's run on them. An example may use where its samples lie."""
        predictor, marks = self.predictor, () if self.model_only else unit.marks
        whole = unit.whole or unit
        example = predictor.examples.get((whole.key, whole.marks))
        plane = example.plane if example else read(whole, self.channels, cache)
        if unit.whole:
            box = whole.box_of(unit)
            plane = cache.get("slab", (plane, box), partial(plane.slab, box))
            example = example and Sampled(plane, example.samples[box.slices].copy())
        one_fit = not self.method.uses_places and max(unit.image.planes, len(predictor.examples)) > 1

        tiling = self.tiling(unit, part(progress, 0, 0))

        def run() -> Run:
            if tiling:
                pinned = unit.sampled(plane).samples if marks and predictor.examples else None
                return tiling.run(plane, pinned, progress)
            if example and marks and not one_fit:
                return self.method.segment(
                    example, tuple(predictor.examples.values()), self.settings, progress
                )
            return self._apply(unit, plane, progress)

        key = predictor.key, frozenset(self.settings.items()), tiling, plane, marks
        return plane, cache.get("network", key, run)

    def after_network(
        self,
        unit: Unit,
        raw: Array,
        background: Background,
        cache: Cache,
        key: Hashable,
        *,
        empty: bool = False,
    ) -> UnitObjects:
        """The later stages, from the network's labels, which `key` stands for."""
        cleanup = self.predictor.recipe.cleanup
        key = (key, background.known, *(cleanup[name] for name in LABEL_SETTINGS))
        cleaned = any(cleanup[name] for name in LABEL_SETTINGS)
        labels = cache.get(
            "labels", key, lambda: clean(raw, cleanup, background.in_labels(raw)) if cleaned else raw
        )

        finding = frozenset(each for each in cleanup.items() if each[0] not in TABLE_SETTINGS)
        own = replace(unit, marks=()) if self.model_only else unit
        given = self.predictor.object_model(None if self.model_only else unit)
        model = dict if unit.is_preview else given or self.objects
        key = (key, finding, unit.pixel_size, unit.image.channel_names, own.marks, model)
        layer = cache.get(
            "objects", key, lambda: ObjectLayer(own, labels, cleanup, background, empty, self.channels, model)
        )

        finished = MarkedImage(unit.image) if self.model_only else self.marked
        edits = () if unit.is_preview else tuple(mark for mark in finished.edits if mark.plane in unit.planes)
        inputs = (
            layer,
            edits,
            finished.approval,
            cleanup["ring_width"],
            self.method.needs is not Needs.NOTHING,
        )
        return UnitObjects(cache.get("edits", inputs, lambda: EditedObjects(*inputs)), cleanup)

    def background_of(self, run: Run) -> Background:
        """A method with no samples may know its own, and the user may still choose another of its labels."""
        background = self.predictor.background
        if self.method.needs is not Needs.NOTHING:
            return background
        own = self.method.background({**self.settings, **run.report.chosen})
        if own is not None and run.label_names:
            check_background(background.known, sorted(run.label_names))
        return Background(self.prevailing if own is None else own) if background.known is None else background

    def _apply(self, unit: Unit, plane: Plane, progress: Progress) -> Run:
        fitted = self.predictor.fit(part(progress, 0, 0.2))
        try:
            return self.method.apply(plane, fitted, self.settings, part(progress, 0.2, 1))
        except InputError as error:
            if unit.image.planes > 1 and not (fitted or unit.volume):  # With samples, the fault is theirs.
                error.args = (f"Plane {unit.planes.start + 1} of {unit.image.planes}: {error}",)
            raise
