"""Units: the parts of an image that the network runs on, one at a time."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Mask, sparse_zeros
from pcnn_desktop.core.image import Image, PixelSize, Plane
from pcnn_desktop.core.label_spans import LabelSpans
from pcnn_desktop.core.marked_image import MarkedImage, SharedIgnore, ignored_marks, ignored_mask
from pcnn_desktop.core.marks import Mark, sample_spans
from pcnn_desktop.core.source import Source, valid_in_all
from pcnn_desktop.core.spans import fill
from pcnn_desktop.core.view import View
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.pipeline.reduction import read_reduced

LARGE_PLANE = 2**26
"""A plane of more pixels than this, which is more than a camera's, is learned from and judged by patches."""
IN_MEMORY_PIXELS = 2**27
"""The most pixels, or voxels, whose result is held in memory. That is a volume of 512³."""
VOLUME_MARGIN = 32
"""A block's margins cost far more than a tile's, so they are at most this many pixel widths."""


@dataclass(frozen=True)
class Part:
    """Some planes of one unit, within a view. With no view, it stands for all of the unit that holds them."""

    planes: range
    view: View | None = None


@dataclass(frozen=True, eq=False)
class Unit:
    """A view of some planes of an image, with the samples on those planes and the whole Ignore region.

    It is one plane, or a `volume`: slices of one time point, whose arrays have those as a first axis.
    The view's stride is the `reduction` that the user has chosen, or more in a preview. A tile has a margin
    around the `inner` unit, whose result is all that counts. A slab is a tile of a `whole` that is in memory.
    The `seams` are the faces at which the image goes on, as `objects.neighbours.border` names them.
    """

    image: Image
    planes: range
    view: View
    marks: tuple[Mark, ...] = ()
    ignore: tuple[Mark, ...] = ()
    volume: bool = False
    reduction: int = 1
    inner: "Unit | None" = None
    whole: "Unit | None" = None
    seams: tuple[tuple[int, int], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """That of its labels."""
        return (len(self.planes), *self.view.shape) if self.volume else self.view.shape

    @property
    def size(self) -> int:
        """The number of its pixels or voxels."""
        return math.prod(self.shape)

    @property
    def is_large(self) -> bool:
        """Whether a mosaic of patches stands for it."""
        return self.size > (IN_MEMORY_PIXELS if self.volume else LARGE_PLANE)

    @property
    def is_preview(self) -> bool:
        """Whether it is coarser than the final result."""
        return self.view.stride > self.reduction

    @property
    def pixel_size(self) -> PixelSize | None:
        """That of its labels. Lengths in an uncalibrated image stay in the image's own pixels."""
        size, stride = self.image.pixel_size, self.view.stride
        if stride == 1:
            return size
        size = size or PixelSize(1, 1, "pixel")
        return replace(
            size, x=size.x * stride, y=size.y * stride, z=size.z or (size.x if self.volume else None)
        )

    @property
    def core(self) -> View:
        """The part of `view` whose result counts."""
        return (self.inner or self).view

    @property
    def core_slices(self) -> tuple[slice, ...]:
        """The index that cuts that part from its labels."""
        return self.box_of(self.inner or self).slices

    @property
    def in_margin(self) -> Mask:
        """Which of its labels lie outside that part."""
        outside = np.ones(self.shape, bool)
        outside[self.core_slices] = False
        return outside

    @cached_property
    def key(self) -> Hashable:
        """Equal for units that `read` the same."""
        voxel = self.volume and (self.image.pixel_size,)
        return self.image.identity, self.image.rgb, self.planes, self.view, self.ignore, voxel, self.reduction

    @property
    def place(self) -> dict[str, int]:
        """Where it is, as the columns of a table. They count from 1."""
        time, depth = self.image.time_and_depth(self.planes.start)
        if self.volume:
            return {"T": time + 1} if self.image.times > 1 else {}
        axes = {"T": time + 1, "Z": depth + 1} if self.image.planes > 1 else {}
        return {"Plane": self.planes.start + 1, **axes}

    def read(self, channels: tuple[int, ...] | None = None) -> Plane:
        """Its pixels, in these channels or in all, without those that are ignored."""
        uncut = channels in (None, tuple(range(self.image.channels)))
        image = self.image if uncut else self.image.part(channels=channels)
        ignored = ignored_mask(image, self.ignore, self.view)
        if self.volume and (self.view.stride == 1 or self.reduction == 1):
            plane = image.volume(self.planes, ignored, self.view)
        elif self.volume:
            slices = [each.read(channels) for each in self.slices()]
            masks = [np.ones(each.shape, bool) if each.valid is None else each.valid for each in slices]
            one = replace(self.view, bottom=self.view.top + 1, right=self.view.left + 1)
            pixels, valid = np.stack([each.pixels for each in slices]), valid_in_all(np.stack(masks))
            plane = replace(image.volume(self.planes, None, one), pixels=pixels, valid=valid)
        elif self.view.stride == 1:
            plane = image.plane(self.planes.start, ignored, self.view)
        else:
            pixels, valid = read_reduced(
                self.image, self.planes.start, self.view, averaged=not self.is_preview
            )
            pixels = pixels if uncut else pixels.take(channels or (), axis=-1)
            plane = Plane(pixels, valid if ignored is None else valid_in_all(valid, ~ignored), image.rgb)
        corner = 0, self.view.top // self.reduction, self.view.left // self.reduction
        return replace(plane, stride=self.view.stride // self.reduction, corner=corner)

    def part(self, planes: range, box: View) -> "Unit":
        """Some of its planes within a box, which counts the pixels of its labels."""
        marks = self.marks if planes == self.planes else tuple(m for m in self.marks if m.plane in planes)
        view, stride = box.within(self.view), self.view.stride
        bottom, right = (
            min(view.bottom - 1 + stride, self.view.bottom),
            min(view.right - 1 + stride, self.view.right),
        )
        return replace(
            self, planes=planes, view=replace(view, bottom=bottom, right=right), marks=marks, inner=None
        )

    def margin(self, asked: int) -> int:
        """The margin that a tile of it gets."""
        return min(asked, VOLUME_MARGIN) if self.volume else asked

    def coarser(self, stride: int) -> "Unit":
        """A preview with every `stride`-th pixel of it."""
        return replace(self, view=replace(self.view, stride=self.view.stride * stride))

    def tile(
        self, planes: range, box: View, margin: int = 0, step: int = 1, region: View | None = None
    ) -> "Unit":
        """As `part`, with a margin as far as this unit reaches, and its corner at a multiple of `step`.

        It has no seam on a side where it reaches the end of a `region` of the image.
        """
        margin, deep, (height, width) = self.margin(margin), 0, self.view.shape
        if self.volume:
            size = self.pixel_size or PixelSize(1, 1, "")
            deep = min(math.ceil(margin * size.x / (size.z or size.x)) + 2, margin)
        top, left = (max(edge - margin, 0) // step * step for edge in (box.top, box.left))
        padded = View(top, left, min(box.bottom + margin, height), min(box.right + margin, width))
        around = range(max(planes.start - deep, self.planes.start), min(planes.stop + deep, self.planes.stop))
        unit, ends = self.part(around, padded), region or self.view
        goes_on = {
            0: (around.start > self.planes.start, unit.view.top > ends.top, unit.view.left > ends.left),
            -1: (
                around.stop < self.planes.stop,
                unit.view.bottom < ends.bottom,
                unit.view.right < ends.right,
            ),
        }
        seams = tuple((axis, end) for end, cut in goes_on.items() for axis in range(3) if cut[axis])
        return replace(unit, seams=seams, inner=self.part(planes, box))

    def box_of(self, part: "Unit") -> View:
        """Where a part lies in this unit's arrays."""
        first, box = part.planes.start - self.planes.start, self.view.part_in(part.view)
        assert box
        depth = range(first, first + len(part.planes)) if self.volume else None
        return replace(box, stride=part.view.stride // self.view.stride, depth=depth)

    def slices(self) -> list["Unit"]:
        """Each of its planes as a unit, without the marks."""
        return [
            replace(self, planes=range(at, at + 1), marks=(), volume=False, inner=None) for at in self.planes
        ]

    def sampled(self, plane: Plane, *, ordered: bool = False) -> Sampled:
        """What was `read`, with the samples on its valid pixels, and if `ordered` with their order."""
        (height, width), by_plane = self.view.shape, _grouped(self.marks, 1)
        found = [sample_spans(by_plane[index], self.view) for index in sorted(by_plane) or [0]]
        spans, labels, orders = (np.concatenate(each) for each in zip(*found, strict=True))
        if self.volume and by_plane:  # The rows of its slices follow each other.
            tops = (np.array(sorted(by_plane), np.int32) - self.planes.start) * height
            spans[:, 0] += tops.repeat([len(each[0]) for each in found])
        order = sparse_zeros(self.shape, np.int32) if ordered else None
        if order is not None:
            fill(order.reshape(-1, width), spans, orders)
        samples = LabelSpans.of_rows(spans, labels, width)
        return Sampled(
            plane, samples if plane.valid is None else samples.drawn(self.shape) * plane.valid, order
        )

    def sampled_slices(self) -> list["Unit"]:
        """Its planes that have marks, each as a unit."""
        return [
            replace(self, planes=range(index, index + 1), marks=tuple(marks), volume=False)
            for index, marks in sorted(_grouped(self.marks, 1).items())
        ]


def units_of(
    marked: MarkedImage,
    shared: SharedIgnore | None,
    *,
    volume: bool = False,
    reduction: int = 1,
) -> list[Unit]:
    """The planes of an image, or its volumes."""
    image, depth = marked.image, marked.image.slices if volume else 1
    marks, ignore = _grouped(marked.marks, depth), ignored_marks(image, marked.ignore, shared)
    view = View(0, 0, *image.shape, reduction)
    return [
        Unit(
            image, range(first, first + depth), view, tuple(marks[first // depth]), ignore, volume, reduction
        )
        for first in range(0, image.planes, depth)
    ]


def fits_in_memory(image: Image, reduction: int = 1, *, volume: bool = False) -> bool:
    """Whether a whole plane of an image, or a whole volume, can be segmented as one unit."""
    return (image.slices if volume else 1) * math.prod(image.shape) <= IN_MEMORY_PIXELS * reduction**2


def exceeds_memory(units: Sequence[Unit]) -> bool:
    """Whether the result of some units is too large to be made and kept in memory."""
    return units[0].is_large or len(units) * units[0].size > IN_MEMORY_PIXELS


def image_of(units: Sequence[Unit]) -> Image:
    """The part of an image that some units cover, which follow each other and have one view."""
    image, view = units[0].image, units[0].view
    planes = range(units[0].planes.start, units[-1].planes.stop)
    if len(planes) == image.planes and view.shape == image.shape:
        return image
    return replace(image.part(planes, view), pixel_size=units[0].pixel_size)


def with_values(image: Image, source: Source) -> Image:
    """One channel of labels or ids, with the axes and the spacings of an image."""
    return replace(image, source=source, channel_names=(), channel_colours=())


def spread_evenly(units: Sequence[Unit], most: int) -> list[Unit]:
    """At most so many of some units."""
    count = min(most, len(units))
    return [units[(2 * index + 1) * len(units) // (2 * count)] for index in range(count)]


def _grouped(marks: Iterable[Mark], depth: int) -> defaultdict[int, list[Mark]]:
    """The marks of each run of so many planes."""
    groups = defaultdict[int, list[Mark]](list)
    for mark in marks:
        groups[mark.plane // depth].append(mark)
    return groups
