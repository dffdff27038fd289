"""The last two stages: the objects of a result, and their tables. Each is computed on first use."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pcnn_desktop.core.approval import Approval
from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.marks import Mark
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.source import ArraySource
from pcnn_desktop.core.table import Columns
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.pipeline.object_layer import ObjectLayer
from pcnn_desktop.pipeline.units import Unit, with_values

if TYPE_CHECKING:
    from pcnn_desktop.objects.components import Components
    from pcnn_desktop.objects.outlines import Polygon
    from pcnn_desktop.objects.selection import Selection


@dataclass(frozen=True, eq=False)
class EditedObjects:
    """What one unit's object layer found, under the user's edits. An approval stands in for both."""

    layer: ObjectLayer
    edits: tuple[Mark, ...] = ()
    approval: Approval | None = None
    ring_width: int = 0
    sampled: bool = True
    """Whether the labels are the user's classes, as those of edits are."""

    @property
    def background(self) -> int:
        """The label that has no objects, or 0."""
        return self.approval.background if self.approval else self.layer.background_label

    @property
    def labels(self) -> Array:
        """The final labels."""
        return self._edited[0] if self.edits or self.approval else self.layer.labels

    @property
    def components(self) -> "Components":
        """The objects, before any filter."""
        return self._edited[1] if self.edits or self.approval else self.layer.found

    @property
    def boxes(self) -> Array:
        """Their bounding boxes."""
        return self._edited[2] if self.edits or self.approval else self.layer.boxes

    @cached_property
    def columns(self) -> Columns:
        """Their measurements, in every channel. Centroids count from the corner of the whole image."""
        from pcnn_desktop.objects.measure import object_columns

        unit = self.layer.unit
        names, pixels = [*map(unit.image.channel_name, range(unit.image.channels))], unit.read().pixels
        columns = object_columns(
            self.components, self.labels, pixels, unit.pixel_size, names, (), self.ring_width
        )
        for axis, shift in zip("xyz", corner_of(unit)[::-1], strict=False):
            columns[f"Centroid {axis}"] = columns[f"Centroid {axis}"] + shift
        if unit.seams:  # An object that leaves the part may reach the image's edge further on.
            at_edge = self.components.at_edge(self.labels, unit.seams)[1:]
            cut = (columns["Touches edge"] == "yes") & ~at_edge
            columns["Touches edge"] = np.where(cut, "unknown", columns["Touches edge"])
        return with_full_sums(columns, unit)

    @cached_property
    def _edited(self) -> tuple[Array, "Components", Array]:
        from pcnn_desktop.objects.edits import apply_edits, as_components, edits_in, without_labels
        from pcnn_desktop.objects.properties import bounding_boxes

        layer, unit = self.layer, self.layer.unit
        if self.approval:
            if (self.approval.reduction, self.approval.volume) != (unit.reduction, unit.volume):
                way = "in 3-D" if self.approval.volume else "plane by plane"
                raise InputError(
                    f"{unit.image.name} was approved {way}, with a reduction of {self.approval.reduction}. "
                    "Segment it that way again, or withdraw its approval."
                )
            whole = self.approval.read(unit.planes, unit.image.shape)
            labels, ids = (each[:, *unit.view.slices].reshape(layer.labels.shape) for each in whole)
            objects = as_components(ids, labels)
            return np.ascontiguousarray(labels), objects, bounding_boxes(objects)
        edits = self.edits if unit.view.shape == unit.image.shape else edits_in(self.edits, unit.view)
        edits = edits if self.sampled else without_labels(edits)
        return apply_edits(
            layer.labels, layer.found, layer.boxes, edits, self.background, unit.planes.start, layer.ignored
        )


@dataclass(frozen=True, eq=False)
class UnitObjects:
    """One unit's objects as they are counted: filtered, unless they are approved, and sorted into groups."""

    edited: EditedObjects
    settings: Settings

    @property
    def unit(self) -> Unit:
        """Where they are."""
        return self.edited.layer.unit

    @property
    def labels(self) -> Array:
        """The final labels. Filters do not change them."""
        return self.edited.labels

    @cached_property
    def selection(self) -> "Selection":
        """The measurements and the groups of the edited objects, and which of them pass."""
        from pcnn_desktop.objects.selection import select

        settings = self.settings if self._filtered else {"groups": self.settings["groups"]}
        return select(self.edited.components, self.edited.columns, settings, self.unit.image.pixel_size)

    @property
    def kept(self) -> Mask:
        """For each edited object in turn, whether it is counted."""
        return self.selection.kept if self._filtered else np.ones(self.edited.components.count, bool)

    @property
    def counted(self) -> "Components":
        """The objects that pass the filters, with ids from 1."""
        return self.selection.objects if self._filtered else self.edited.components

    def compute(self) -> None:
        """Do now all that drawing them needs, so that another thread finds it done."""
        _ = self.edited.boxes, self.kept, self.settings["groups"] and self.selection

    @property
    def _filtered(self) -> bool:
        from pcnn_desktop.objects.selection import has_filters

        return has_filters(self.settings) and not self.edited.approval


@dataclass(frozen=True)
class Location:
    """Where an object is: its middle plane in the result from 0, its id there, and its bounding box."""

    plane: int
    number: int
    box: View


class Objects:
    """The objects of a result. All counts, tables and outlines come from here.

    Every row of a table names its image and states its pixel size. Lengths are in the row's unit, and areas
    in its square. Planes and objects count from 1, and the ids of each unit start again.
    """

    def __init__(self, image: Image, classes: Sequence[PixelClass], units: Sequence[UnitObjects]) -> None:
        self._image, self._classes, self._units = image, classes, units
        self._by_object: Columns | None = None
        self._by_class: Columns | None = None

    @cached_property
    def ids(self) -> Array:
        """Int32, shaped like the labels: the number of each pixel's object, or 0."""
        found = self.found()
        join = np.concatenate if self._units[0].unit.volume else np.stack
        return found[0].ids if len(found) == 1 else join([each.ids for each in found])

    @property
    def table(self) -> Columns:
        """A row for each object, as arrays by column name, which `pandas.DataFrame` takes."""
        return self.by_object()

    @property
    def count(self) -> int:
        """How many objects there are."""
        return sum(len(each.sizes) - 1 for each in self.found())

    def run(self, unit: int = 0) -> Run | None:
        """The object layer's run on a plane or volume. None if the layer is off."""
        return self._units[unit].edited.layer.run

    def found(self, progress: Progress = silent) -> list["Components"]:
        """The objects of each unit."""
        check_memory(f"Measuring {self._image.name}", 4 * sum(each.labels.size for each in self._units))
        return [each.counted for each in self._each(progress, "Finding the objects")]

    def by_object(self, progress: Progress = silent) -> Columns:
        """As `table`. Every channel is measured, whichever were segmented on."""
        if self._by_object is None:
            parts = [each.selection.columns for each in self._each(progress, "Measuring the objects")]
            columns, names = self._joined(parts), {each.number: each.name for each in self._classes}
            numbers, rows = np.unique(columns["Class number"], return_inverse=True)
            named = [names.get(number) or default_class(number).name for number in numbers.tolist()]
            self._by_object = columns | {"Class": np.array(named, object)[rows]}
        return self._by_object

    def id_image(self, progress: Progress = silent) -> Image:
        """The ids as an image, with the axes and the spacings of the result."""
        self.found(progress)
        return with_values(self._image, ArraySource(self.ids.reshape(-1, *self._image.shape, 1)))

    def in_parts(self, progress: Progress = silent) -> Iterator[Columns]:
        """The `table`, in as many parts as it takes to keep each of them small enough for memory."""
        yield self.by_object(progress)

    def by_unit(self, wanted: Callable[[str], bool]) -> Iterator[tuple[dict[str, int], Columns]]:
        """Each unit's place, and those columns of its objects whose names are `wanted`."""
        for each in self._units:
            yield (
                each.unit.place,
                {name: values for name, values in each.selection.columns.items() if wanted(name)},
            )

    def outlines(self, progress: Progress = silent) -> Iterator[tuple[list["Polygon"], int, int, int]]:
        """Each object's polygons, id, plane and label. In a volume it has those in each of its slices."""
        from pcnn_desktop.objects.outlines import trace_outlines

        shape = self._image.shape
        by_plane = [(ids, found) for found in self.found(progress) for ids in found.ids.reshape(-1, *shape)]
        for plane, (ids, found) in enumerate(by_plane):
            labels = found.classes.tolist()
            for number, polygons in trace_outlines(ids):
                if number % 500 == 1:
                    progress((plane + number / len(found.sizes)) / len(by_plane), "Writing the outlines")
                yield polygons, number, plane, labels[number]

    def by_class(self, progress: Progress = silent) -> Columns:
        """A row for each class in each unit, with its share of the pixels that are not ignored."""
        from pcnn_desktop.objects.measure import class_columns

        if self._by_class is None:
            parts = [
                class_columns(each.counted, each.labels, self._image.pixel_size, self._classes)
                for each in self._each(progress, "Measuring the classes")
            ]
            self._by_class = self._joined(parts)
        return self._by_class

    def locate(self, row: int) -> Location:
        """The object in a row of `table`."""
        for index, boxes in enumerate(self._boxes):
            if row < len(boxes):
                (*first, top, left), (*after, bottom, right) = boxes[row].reshape(2, -1).tolist()
                plane = index * len(self._units[0].unit.planes) + sum(first + after) // 2
                return Location(plane, row + 1, View(top, left, bottom, right))
            row -= len(boxes)
        raise IndexError("There is no such row.")

    @cached_property
    def _boxes(self) -> list[Array]:
        return [each.edited.boxes[each.kept] for each in self._units]

    def _each(self, progress: Progress, stage: str) -> Iterator[UnitObjects]:
        for index, each in enumerate(self._units):
            progress(index / len(self._units), stage)
            yield each

    def _joined(self, parts: list[Columns]) -> Columns:
        from pcnn_desktop.objects.measure import joined

        places = [each.unit.place for each in self._units]
        return joined(self._image.name, places, parts, self._image.pixel_size)


def corner_of(unit: Unit) -> Array:
    """Where a unit starts in its whole plane or volume, in the image's units."""
    from pcnn_desktop.objects.measure import spacing_of

    depth, view, axes = unit.image.time_and_depth(unit.planes.start)[1], unit.view, len(unit.shape)
    return np.array((depth, view.top // view.stride, view.left // view.stride))[-axes:] * spacing_of(
        unit.pixel_size, axes
    )


def with_full_sums(columns: Columns, unit: Unit) -> Columns:
    """With sums over the image's own pixels, of which each of a reduced unit's stands for several."""
    sums = [name for name in columns if name.startswith(("Sum (", "Ring sum ("))]
    return columns | {name: columns[name] * unit.view.stride**2 for name in sums}


def without_constants(table: Columns) -> Columns:
    """A table of one unit, without the columns that name its image, its place and its pixel size."""
    constants = (
        "Image",
        "Plane",
        "T",
        "Z",
        "Class number",
        "Unit",
        "Pixel width",
        "Pixel height",
        "Pixel depth",
    )
    return {name: values for name, values in table.items() if name not in constants}
