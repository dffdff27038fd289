"""The background: the class that surrounds the objects, and has none of its own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.label_spans import LabelSpans
from pcnn_desktop.core.marks import marks_of, sample_spans
from pcnn_desktop.core.view import View
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.pipeline.units import Unit

_NAME = re.compile(r"(back[ _-]?ground|bg|bkg|bgd)[\W_]*\d*", re.IGNORECASE)


def named_background(classes: Iterable[PixelClass]) -> int | None:
    """The class that the user has called the background, if there is just one."""
    named = [each.number for each in classes if _NAME.fullmatch(each.name.strip())]
    return named[0] if len(named) == 1 else None


def check_background(chosen: int | None, numbers: Sequence[int]) -> None:
    """Refuse a background that is none of these classes."""
    if chosen and chosen not in numbers:
        raise InputError(
            f"background_class is {chosen}, and there is no such class. Give one of "
            f"{', '.join(map(str, numbers))}, or 0 for none."
        )


@dataclass(frozen=True, eq=False)
class Background:
    """A background that is `known`, or else is settled from sampled units when it is first needed.

    With neither, as among the regions of a method that has no classes, each unit's labels decide.
    """

    known: int | None = None
    sampled: Sequence[tuple[Unit, tuple[int, ...]]] = field(default=(), repr=False)
    """Each with the channels that are segmented on."""
    mosaic: Sampled | None = field(default=None, repr=False)
    """In place of those, if they are large."""

    @cached_property
    def number(self) -> int | None:
        """The class, 0 if no class is the background, or None if that is left to each unit."""
        if self.known is not None or not (self.sampled or self.mosaic):
            return self.known
        marks = [mark for unit, _ in self.sampled for mark in unit.marks]
        outlined = {mark.label for mark in marks if mark.object_id}
        plain = {mark.label for mark in marks} - outlined
        if outlined and len(plain) < 2:  # A class with outlines has objects.
            return min(plain, default=0)
        return 0 if (number := self._surrounding()) in outlined else number

    def _surrounding(self) -> int:
        from pcnn_desktop.pipeline.surroundings import SKETCH_SIDE, surrounding_class

        if self.mosaic:
            return surrounding_class(_sketches(self.mosaic, SKETCH_SIDE))
        sketches = []
        for unit, channels in _fullest_planes(self.sampled):
            stride = max(unit.view.stride, View.whole(unit.image.shape, SKETCH_SIDE).stride)
            small = replace(unit, view=replace(unit.view, stride=stride))
            sketches.append(small.sampled(small.read(channels)))
        return surrounding_class(sketches)

    def in_labels(self, labels: Array) -> int:
        """The background of one unit's labels, or 0."""
        from pcnn_desktop.objects.components import guess_background

        return guess_background(labels) if self.number is None else self.number


def _sketches(mosaic: Sampled, side: int) -> list[Sampled]:
    """The fullest few slices of a mosaic, with at most `side` pixels on a side."""
    plane, shape = mosaic.plane, mosaic.plane.shape[-2:]
    view, samples = View.whole(shape, side), mosaic.samples.reshape(-1, *shape)
    pixels = plane.pixels.reshape(*samples.shape, -1)
    valid = None if plane.valid is None else plane.valid.reshape(samples.shape)
    fullest = {int((samples == number).sum(axis=(1, 2)).argmax()) for number in mosaic.classes}
    return [
        Sampled(
            Plane(pixels[depth][view.slices], None if valid is None else valid[depth][view.slices]),
            LabelSpans.of_rows(*sample_spans(marks_of(samples[depth][None]), view)[:2], view.shape[1]),
        )
        for depth in sorted(fullest)
    ]


def _fullest_planes(sampled: Sequence[tuple[Unit, tuple[int, ...]]]) -> list[tuple[Unit, tuple[int, ...]]]:
    """The fewest planes that between them show all classes: the first painted, so that they seldom change."""
    planes = [(plane, channels) for unit, channels in sampled for plane in unit.sampled_slices()]
    chosen, missing = [], {mark.label for unit, _ in sampled for mark in unit.marks}
    for plane, channels in sorted(planes, key=lambda each: _precedence(each[0])):
        if missing & (shown := {mark.label for mark in plane.marks}):
            chosen.append((plane, channels))
            missing -= shown
    return chosen


def _precedence(unit: Unit) -> tuple[int, int]:
    return -len({mark.label for mark in unit.marks}), min(mark.order for mark in unit.marks)
