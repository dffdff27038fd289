"""From samples to a model."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from pcnn_desktop.core.classes import default_class, naming_classes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.core.marked_image import MarkedImage, SharedIgnore
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Fitted, Needs, Sampled
from pcnn_desktop.objects.cleanup import LABEL_SETTINGS, uses_layer
from pcnn_desktop.objects.layer.model import ObjectModel
from pcnn_desktop.pipeline.background import Background, check_background, named_background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.channels import ChannelSet, select_channels
from pcnn_desktop.pipeline.model import Model
from pcnn_desktop.pipeline.object_training import (
    OUTLINED_UNITS,
    ObjectTraining,
    Segmented,
    Teaching,
    outlined,
    sampled_runs,
    teaching_units,
)
from pcnn_desktop.pipeline.outlines import example_of
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.resemblance import PlacedSamples
from pcnn_desktop.pipeline.sampled_mosaics import sampled_mosaics
from pcnn_desktop.pipeline.stages import OBJECT_UNITS, SETTLING_UNITS, Stages, read, stand_ins
from pcnn_desktop.pipeline.survey import survey_key, surveyed
from pcnn_desktop.pipeline.units import Unit, units_of


class Training:
    """A recipe with the images that it learns from, checked against what its method needs.

    A method that takes no samples makes its guesses on the images. Given the `cache` of an earlier training,
    this one reads and rasterises only the units whose marks have changed. Large units are learned from by
    patches.
    """

    def __init__(
        self,
        recipe: Recipe,
        images: Sequence[MarkedImage] = (),
        ignore: SharedIgnore | None = None,
        *,
        cache: Cache | None = None,
    ) -> None:
        self.method, self.ignore = catalogue.find(recipe.method), ignore
        self._images, self._cache = images, cache or Cache()
        sampled = [] if self.method.needs is Needs.NOTHING else [each for each in images if each.marks]
        self.fitted_on = ChannelSet.of(sampled[0].image) if sampled else None
        if not all(recipe.takes_volume(each.image) for each in sampled):
            recipe = recipe.slice_by_slice()  # What is learned in 2-D applies in 2-D.
        by_image = [
            (
                units_of(each, ignore, volume=recipe.takes_volume(each.image), reduction=recipe.reduction),
                select_channels(each.image, recipe.channels, self.fitted_on),
            )
            for each in sampled
        ]
        self._large = [each for each in by_image if each[0][0].is_large]
        self._cache.keep("survey", [survey_key(*each) for each in self._large])
        units = [(unit, channels) for own, channels in by_image for unit in own if unit.marks]
        ordered = len({mark.order for unit, _ in units for mark in unit.marks}) > 1
        large = {unit: channels for unit, channels in units if unit.is_large}
        self.examples = self._examples([each for each in units if each[0] not in large], ordered)
        self._units = [each for each in units if (each[0].key, each[0].marks) in self.examples]
        self._mosaics = sampled_mosaics(large, self._cache, ordered=ordered) if large else []
        self.examples |= {mosaic: mosaic.example for mosaic in self._mosaics}
        self.key: Hashable = (self.method, frozenset(recipe.settings.items()), *self.examples.values())

        named = {each.number: each for each in recipe.classes}
        numbers = set[int]().union(*(example.classes for example in self.examples.values()))
        classes = tuple(named.get(number) or default_class(number) for number in sorted(numbers))
        self.recipe = replace(recipe, classes=classes)
        if self.method.needs is not Needs.NOTHING:
            self._check_classes()
            check_background(recipe.cleanup["background_class"], sorted(numbers | named.keys()))

    @cached_property
    def background(self) -> Background:
        """The class that the user has chosen or named as the background, or else the one that surrounds."""
        chosen = self.recipe.cleanup["background_class"]
        known = named_background(self.recipe.classes) if chosen is None else chosen
        if self._mosaics and not self._units:
            first = self._mosaics[0].example  # With a copy of its plane, which holds no features.
            return Background(known, mosaic=Sampled(replace(first.plane), first.samples, first.order))
        return Background(known, self._units)

    @cached_property
    def placed_samples(self) -> PlacedSamples | None:
        """The samples that the method compares pixels with, if it does."""
        found = self.method.appearances(tuple(self.examples.values()), self.recipe.settings)
        units: dict[Hashable, Sequence[Unit]] = {(each.key, each.marks): [each] for each, _ in self._units}
        units |= {each: each.patches for each in self._mosaics}
        return PlacedSamples(found, [units[key] for key in self.examples]) if found else None

    def fit(self, progress: Progress) -> Fitted:
        """What the method learns from the samples. Only the first call takes time."""

        def fit() -> Fitted:
            fitted = self.method.fit(tuple(self.examples.values()), self.recipe.settings, progress)
            surveys = [surveyed(*each, self._cache) for each in self._large]
            return self.method.with_surveys(fitted, surveys) if surveys else fitted

        return self._cache.get("fit", self.key, fit)

    def object_model(self, own: Unit | None = None) -> Callable[[], ObjectModel] | None:
        """What gives the object model that the samples and outlines teach. None if there are no samples."""
        if not self.examples:
            return None
        units, cleanup = self._teaching_units, self.recipe.cleanup
        drawn = [each for each in self._mosaics if each.outlines is not None][:OUTLINED_UNITS]
        if own and not drawn and [(unit.key, unit.marks) for unit in units] == [(own.key, own.marks)]:
            return dict
        sizes = (unit.pixel_size for unit in units)
        key = self.key, self.background.known, *sizes, *(cleanup[name] for name in LABEL_SETTINGS)
        chosen: list[Teaching] = [(self.examples[unit.key, unit.marks], unit, None) for unit in units]
        chosen += [
            (each.example, None, each.outlines) for each in drawn or ([] if units else self._mosaics[:1])
        ]
        runs = partial(sampled_runs, self.recipe, tuple(self.examples.values()), chosen, self.background)
        return self._cache.get("object model", key, lambda: ObjectTraining(runs, cleanup))

    def model(self, progress: Progress = silent) -> Model:
        """The model, in which everything that is guessed from the data is settled."""
        with naming_classes(self.recipe.classes):
            fitted, settings = self.fit(progress), {**self.recipe.settings, **self.guesses(progress)}
        background = self.background.number
        if background not in (None, *(each.number for each in self.recipe.classes)) and self.examples:
            background = 0  # The chosen class has no samples, so the model does not have it.
        cleanup = {**self.recipe.cleanup, "background_class": background}
        recipe = replace(self.recipe, settings=settings, cleanup=cleanup)
        model = Model(recipe, fitted, self.fitted_on, self.ignore)
        if not uses_layer(cleanup):
            return model
        objects = self.object_model() or ObjectTraining(partial(self._unsampled_runs, model), cleanup)
        with naming_classes(self.recipe.classes):
            return replace(model, objects=objects())

    @cached_property
    def _teaching_units(self) -> list[Unit]:
        return teaching_units([unit for unit, _ in self._units])

    def _unsampled_runs(self, model: Model) -> Iterator[Segmented]:
        """Runs on the images with outlines, or else on a few."""
        units = {each: units_of(each, self.ignore, reduction=self.recipe.reduction) for each in self._images}
        images = [each for each in units if outlined(units[each])] or [*units][
            :: len(units) // OBJECT_UNITS + 1
        ]
        for each in images:
            channels = select_channels(each.image, self.recipe.channels, None)
            stages = Stages(model, self.method, each, channels, model.recipe.settings)
            yield from stages.examples(units[each], max(OBJECT_UNITS // len(images), 1))

    def _examples(self, units: list[tuple[Unit, tuple[int, ...]]], ordered: bool) -> dict[Hashable, Sampled]:
        cache, examples = self._cache, dict[Hashable, Sampled]()
        cache.keep("pixels", [(unit.key, channels) for unit, channels in units])
        planes = [read(unit, channels, cache) for unit, channels in units]
        keys = [(plane, unit.marks, ordered) for plane, (unit, _) in zip(planes, units, strict=True)]
        cache.keep("samples", keys)
        for (unit, _), plane, key in zip(units, planes, keys, strict=True):
            example = cache.get("samples", key, partial(example_of, unit, plane, ordered=ordered))
            if example.classes:
                examples[unit.key, unit.marks] = example
        return examples

    def guesses(self, progress: Progress) -> Settings:
        """What a method that takes no samples settles on a few of the images."""
        if self.method.needs is not Needs.NOTHING or not self._images:
            return {}
        images = self._images[:: -(-len(self._images) // SETTLING_UNITS)]
        planes = [
            plane
            for each in images
            for plane in stand_ins(
                units_of(each, self.ignore, reduction=self.recipe.reduction),
                select_channels(each.image, self.recipe.channels, None),
                SETTLING_UNITS // len(images),
            )
        ]
        return self.method.settle(planes, self.recipe.settings, progress)

    def _check_classes(self) -> None:
        needs, classes = self.method.needs, self.recipe.classes
        if not classes:
            raise InputError(
                f"There are no samples, and {self.method.name} needs {needs.value}. "
                "Mark a few pixels of each class, outside any that are ignored."
            )
        if len(classes) == 1:
            raise InputError(f"Only {classes[0].name} has samples. Mark a few pixels of a second class.")
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"The samples hold {len(classes)} classes, and the limit is {MAX_CLASSES}. "
                "Give all samples of one class the same number."
            )
        if needs is Needs.TWO_CLASSES and len(classes) > 2:
            raise InputError(
                f"{self.method.name} takes exactly two classes, object and background, and {len(classes)} "
                "have samples. Choose another method or remove the other samples."
            )
