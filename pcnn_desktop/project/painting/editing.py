"""Finishing objects by hand. Each operation gives the marks to add to an image's edits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from scipy import ndimage

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.marks import Mark, Point, spans_of
from pcnn_desktop.core.sections import PlaneSpans, Section
from pcnn_desktop.core.spans import NO_SPANS, area, fill, ranges, shifted, subtract, union
from pcnn_desktop.core.view import View
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.edits import box_slices
from pcnn_desktop.objects.neighbours import as_volume
from pcnn_desktop.pipeline.objects import EditedObjects

SLIVER = 0.08
"""A line that takes less than this share off an object has only grazed it, if it cuts another properly."""
SMALLEST_PART = 3


@dataclass(frozen=True, eq=False)
class ObjectEditor:
    """The objects of a plane or a volume as they are now, with their bounding boxes.

    Objects are named by their ids, and places count in the whole image. An object that an operation alters
    in any way is written out whole, so that no later run can change it.
    """

    labels: Array
    objects: Components
    boxes: Array
    background: int
    first_plane: int = 0
    extent: View | None = None
    """The pixels of the image that the arrays hold, if not all."""

    @classmethod
    def of(cls, stage: EditedObjects) -> "ObjectEditor":
        """The objects of a result's unit, with those that the filters leave out."""
        unit = stage.layer.unit
        return cls(
            stage.labels, stage.components, stage.boxes, stage.background, unit.planes.start, unit.view
        )

    @property
    def is_flat(self) -> bool:
        """Whether the objects are those of one plane."""
        return len(as_volume(self.labels)) == 1

    def at(self, section: Section, point: Point, radius: int = 0) -> int:
        """The object at a point of a slice, or else the nearest within `radius` of it there, or 0."""
        view, slices = self._extent, as_volume(self.objects.ids)
        steps = view.stride * np.arange(-(radius // view.stride), radius // view.stride + 1)
        planes, rows, columns = section.voxels(*(math.floor(each) + steps for each in point))
        lines = (
            planes - self.first_plane,
            (rows - view.top) // view.stride,
            (columns - view.left) // view.stride,
        )
        inside = [(each >= 0) & (each < side) for each, side in zip(lines, slices.shape, strict=True)]
        near = np.zeros([*map(len, lines)], slices.dtype)
        near[np.ix_(*inside)] = slices[np.ix_(*map(np.compress, inside, lines))]
        found = np.nonzero(near := section.flat(near))
        return int(near[found][np.hypot(*steps[np.array(found)]).argmin()]) if len(found[0]) else 0

    def under(self, pixels: PlaneSpans) -> list[int]:
        """The objects that have any of some pixels."""
        numbers = set[int]()
        for plane, given in pixels.items():
            spans = shifted(self._in_arrays(given), 0, 0, self._ids(plane).shape)
            owners, columns = ranges(spans[:, 1], spans[:, 2])
            numbers.update(np.unique(self._ids(plane)[spans[owners, 0], columns]).tolist())
        return sorted(numbers - {0})

    def pixels(self, number: int) -> PlaneSpans:
        """An object's pixels."""
        return self._placed(*self._mask(number))

    def pixels_of_class(self, label: int, plane: int) -> Array:
        """The spans of a class on a plane."""
        return self._in_image(spans_of(as_volume(self.labels)[plane - self.first_plane] == label))

    def class_of(self, number: int) -> int:
        """An object's class."""
        return int(self.objects.classes[number])

    def delete(self, numbers: Iterable[int]) -> list[Mark]:
        """Give objects' pixels to the background."""
        return [mark for each in numbers for mark in whole_marks(self.pixels(each), self._around(each), 0)]

    def merge(self, numbers: Sequence[int]) -> list[Mark]:
        """Make one object of several, with the class of the first."""
        label = self.class_of(numbers[0])
        return [mark for each in numbers for mark in whole_marks(self.pixels(each), label, 1)]

    def reclass(self, number: int, label: int) -> list[Mark]:
        """Give an object another class. The background's deletes it."""
        if label == self.class_of(number):
            return []
        return whole_marks(self.pixels(number), label, int(label != self.background))

    def mostly_in(self, section: Section, pixels: PlaneSpans) -> list[int]:
        """The objects of which a slice shows most inside some of its pixels, from the largest there down."""
        loop = section.spans_showing(pixels)
        shown = {number: section.spans_showing(self.pixels(number)) for number in self.under(pixels)}
        inside = (number for number, own in shown.items() if 2 * area(subtract(own, loop)) < area(own))
        return sorted(inside, key=lambda number: -area(shown[number]))

    def add(self, pixels: PlaneSpans, label: int, replacing: Sequence[int] = ()) -> list[Mark]:
        """Make an object of some pixels, in place of some others. It takes its pixels from any more."""
        others = self._rewritten((each for each in self.under(pixels) if each not in replacing), 2)
        return [*self.delete(replacing), *others, *whole_marks(pixels, label, 1)]

    def redraw(self, number: int, section: Section, pixels: PlaneSpans) -> list[Mark]:
        """Give an object some pixels of a slice, in place of those that it has in that slice."""
        own = self.pixels(number)
        shown = section.spans_by_plane(section.spans_showing(own))
        lost = whole_marks(without(shown, pixels), self._around(number), 0)
        return [*lost, *self._taking(number, without(own, shown), pixels)]

    def grow(self, number: int, pixels: PlaneSpans) -> list[Mark]:
        """Add pixels to an object, taking them from any other."""
        own = self.pixels(number)
        return self._taking(number, own, pixels) if without(pixels, own) else []

    def trim(self, pixels: PlaneSpans) -> list[Mark]:
        """Give those of some pixels that are in objects to the background."""
        numbers = self.under(pixels)
        marks = self._rewritten(numbers, 1)
        for number in numbers:
            marks += whole_marks(shared(self.pixels(number), pixels), self._around(number), 0)
        return marks

    def cut(self, section: Section, line: Sequence[Point]) -> list[Mark]:
        """Part the objects that a line on a slice crosses, right through them, and lose no pixel."""
        crossed = self.under(section.spans_by_plane(line_spans(line, section.size)))
        cuts = [(number, *self._parts(number, section, line)) for number in crossed]
        best = max((share for _, _, share in cuts), default=0)
        marks, numbers = list[Mark](), count(1)
        for number, parts, share in cuts:
            if share and share >= min(best, SLIVER):
                mask, corner = self._mask(number)
                for part in np.unique(parts):
                    pixels = self._placed(mask & (parts == part), corner)
                    marks += whole_marks(pixels, self.class_of(number), next(numbers))
        return marks

    @property
    def _extent(self) -> View:
        return self.extent or View.whole(self.labels.shape[-2:])

    def _ids(self, plane: int) -> Array:
        """A plane that the objects are not of has no pixels."""
        slices, index = as_volume(self.objects.ids), plane - self.first_plane
        return slices[index] if 0 <= index < len(slices) else slices[0, :0]

    def _mask(self, number: int) -> tuple[Mask, tuple[int, ...]]:
        """An object within its box, (slices, height, width), and the box's first corner."""
        box = box_slices(self.boxes[number - 1])
        return as_volume(self.objects.ids[box] == number), (0, *(each.start for each in box))[-3:]

    def _placed(self, mask: Mask, corner: tuple[int, ...]) -> PlaneSpans:
        first, shift = self.first_plane + corner[0], np.array((corner[1], corner[2], corner[2]), np.int32)
        slices = ((index, each) for index, each in enumerate(mask, first) if each.any())
        return {index: self._in_image(spans_of(each) + shift) for index, each in slices}

    def _in_arrays(self, spans: Array) -> Array:
        """The pixels of the arrays that spans of the image touch."""
        view = self._extent
        return (spans - (view.top, view.left, view.left - view.stride + 1)) // view.stride

    def _in_image(self, spans: Array) -> Array:
        """All the pixels of the image that spans of the arrays stand for."""
        view = self._extent
        spans = np.concatenate([spans * view.stride + np.array((down, 0, 0)) for down in range(view.stride)])
        return union(shifted(spans, view.top, view.left, (view.bottom, view.right)))

    def _taking(self, number: int, own: PlaneSpans, more: PlaneSpans) -> list[Mark]:
        """An object as some of its own pixels and some more, and the objects that it takes those from."""
        own = own | {plane: union(own.get(plane, NO_SPANS), spans) for plane, spans in more.items()}
        others = self._rewritten((each for each in self.under(more) if each != number), 2)
        return [*others, *whole_marks(own, self.class_of(number), 1)]

    def _rewritten(self, numbers: Iterable[int], first: int) -> list[Mark]:
        return [
            mark
            for object_id, number in enumerate(numbers, first)
            for mark in whole_marks(self.pixels(number), self.class_of(number), object_id)
        ]

    def _around(self, number: int) -> int:
        """The background's label, or with no background the commonest other one beside an object."""
        if self.background:
            return self.background
        box = tuple(
            slice(max(each.start - 1, 0), each.stop + 1) for each in box_slices(self.boxes[number - 1])
        )
        beside = self.labels[box][ndimage.binary_dilation(self.objects.ids[box] == number)]
        beside = beside[(beside != self.class_of(number)) & (beside > 0)]
        return int(np.bincount(beside).argmax()) if len(beside) else self.class_of(number)

    def _parts(self, number: int, section: Section, line: Sequence[Point]) -> tuple[Array, float]:
        """The part that each voxel of an object's box falls in, and the second largest's share of the slice.

        The slice is cut at the scale at which it is shown, so that a line can pass between two thick planes.
        """
        view, (mask, corner) = self._extent, self._mask(number)
        thickness, normal = section.depth / len(section.planes), ("XY", "XZ", "YZ").index(section.kind)
        finer = round(thickness / view.stride) | 1
        points = np.array(line, float)[:, :: -1 if section.kind == "YZ" else 1]
        places = np.insert(points, normal, section.index, axis=1) / (thickness, 1, 1)
        places -= (self.first_plane - section.planes.start, view.top, view.left)
        places = (places / (1, view.stride, view.stride) - corner) * (finer, 1, 1)
        face = mask.take(math.floor(places[0, normal]), normal).repeat(finer, axis=0)
        blade = np.zeros(face.shape, bool)
        fill(blade, line_spans(np.delete(places, normal, axis=1).tolist(), face.shape), True)
        parts, share = _parted(face, blade)
        parts = parts[finer // 2 :: finer]
        return np.expand_dims(parts, normal), share if np.ptp(parts[face[::finer]]) else 0.0


def _parted(face: Mask, blade: Mask) -> tuple[Array, float]:
    """The part of a face that each pixel is in or nearest to, and the second largest's share."""
    parts, _ = ndimage.label(face & ~blade, np.ones((3, 3)))
    sizes = np.bincount(parts.ravel()) * (np.arange(parts.max() + 1) > 0)
    beside = np.isin(np.arange(len(sizes)), parts[ndimage.binary_dilation(blade & face, np.ones((3, 3)))])
    sizes[~beside] = 0
    second = np.sort(np.append(0, sizes))[-2]
    if second < SMALLEST_PART:
        return parts, 0.0
    seeds = (sizes >= min(second, SLIVER * sizes.sum()))[parts]
    nearest = ndimage.distance_transform_edt(~seeds, return_distances=False, return_indices=True)
    return parts[tuple(nearest)], float(second / sizes.sum())


def without(pixels: PlaneSpans, others: PlaneSpans) -> PlaneSpans:
    """Some pixels, less some others."""
    left = ((plane, subtract(spans, others.get(plane, NO_SPANS))) for plane, spans in pixels.items())
    return {plane: spans for plane, spans in left if len(spans)}


def shared(pixels: PlaneSpans, others: PlaneSpans) -> PlaneSpans:
    """The pixels that are in both."""
    return without(pixels, without(pixels, others))


def whole_marks(pixels: PlaneSpans, label: int, object_id: int) -> list[Mark]:
    """The marks of one object, or with an id of 0 of pixels that belong to none."""
    return [Mark(label, plane, spans, object_id=object_id) for plane, spans in pixels.items() if len(spans)]


def line_spans(line: Sequence[Point], size: tuple[int, ...]) -> Array:
    """The pixels along a line, joined side to side so that nothing crosses it at a corner."""
    steps = [
        np.linspace(start, end, 2 * math.ceil(math.dist(start, end)) + 1) for start, end in pairwise(line)
    ]
    rows, columns = np.floor(np.concatenate((line[:1], *steps))).astype(np.int32).T
    rows, columns = np.append(rows, rows[1:]), np.append(columns, columns[:-1])
    inside = (rows >= 0) & (rows < size[0]) & (columns >= 0) & (columns < size[1])
    return union(np.column_stack((rows, columns, columns + 1))[inside])
