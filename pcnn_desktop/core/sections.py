"""Flat pictures of a volume: its three orthogonal slices, and its projection along Z.

A section has square pixels of its own, so a thick slice is several of them deep. XZ shares its columns
with XY, and YZ its rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.marks import Mark, Point
from pcnn_desktop.core.spans import on_rows, ranges, union
from pcnn_desktop.core.view import View

SectionKind: TypeAlias = Literal["XY", "XZ", "YZ", "projection"]
Voxel: TypeAlias = tuple[int, int, int]
"""A plane, a row and a column of an image."""
PlaneSpans: TypeAlias = dict[int, Array]
"""Voxels, as the spans of each plane that has any."""

MOST_PIXELS_A_SLICE = 32
MOST_SLICES_READ = 48
"""The projection of a volume that is not in memory takes this many slices, evenly spaced."""


@dataclass(frozen=True)
class Section:
    """A section of some `planes` of (height, width) `shape`.

    `index` is the row of XZ or the column of YZ, and `depth` is their length along Z, in pixels.
    """

    kind: SectionKind
    planes: range
    shape: tuple[int, int]
    index: int = 0
    depth: int = 1

    @classmethod
    def plain(cls, shape: tuple[int, int], plane: int = 0) -> "Section":
        """One plane, as it is stored."""
        return cls("XY", range(plane, plane + 1), shape)

    @classmethod
    def through(cls, image: Image, kind: SectionKind, voxel: Voxel) -> "Section":
        """The section that holds a voxel, at that voxel's time point."""
        plane, row, column = voxel
        if kind == "XY":
            return cls.plain(image.shape, plane)
        first, size = plane - image.time_and_depth(plane)[1], image.pixel_size
        stretch = min(max(size.z / size.x, 1), MOST_PIXELS_A_SLICE) if size and size.z else 1
        index = {"XZ": row, "YZ": column}.get(kind, 0)
        return cls(
            kind, range(first, first + image.slices), image.shape, index, round(image.slices * stretch)
        )

    @property
    def upright(self) -> bool:
        """Whether it runs through the slices."""
        return self.kind in ("XZ", "YZ")

    @property
    def size(self) -> tuple[int, int]:
        """Its (height, width), in its own pixels."""
        height, width = self.shape
        return {"XZ": (self.depth, width), "YZ": (height, self.depth)}.get(self.kind, self.shape)

    def moved(self, by: int) -> "Section":
        """The slice that is parallel to it, so many voxels further on."""
        if self.upright:
            return replace(self, index=self.index + by)
        return self.plain(self.shape, self.planes.start + by)

    def view(self, box: View | None = None) -> View:
        """The pixels of each of its planes that a box of it shows."""
        box = box or View.whole(self.size)
        if self.kind == "XZ":
            return replace(box, top=self.index, bottom=self.index + 1)
        return replace(box, left=self.index, right=self.index + 1) if self.kind == "YZ" else box

    def voxels(self, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
        """The image's planes, rows and columns that some of its rows and columns show."""
        fixed = np.array([self.index])
        if self.kind == "XZ":
            return self._plane_at(rows), fixed, columns
        if self.kind == "YZ":
            return self._plane_at(columns), rows, fixed
        return np.array(self.planes), rows, columns

    def voxel(self, row: int, column: int) -> Voxel:
        """The voxel at one of its pixels. In the projection, that of the first slice."""
        planes, rows, columns = self.voxels(np.array([row]), np.array([column]))
        return int(planes[0]), int(rows[0]), int(columns[0])

    def holds(self, voxel: Sequence[int]) -> bool:
        """Whether it passes through a voxel."""
        plane, row, column = voxel
        return plane in self.planes and {"XZ": row, "YZ": column}.get(self.kind, self.index) == self.index

    def point(self, voxel: Iterable[Any]) -> Point:
        """Where the centre of a voxel is, seen square on. Its three numbers may be arrays."""
        plane, row, column = voxel
        depth = (plane - self.planes.start + 0.5) * self.depth / len(self.planes)
        return depth if self.kind == "XZ" else row + 0.5, depth if self.kind == "YZ" else column + 0.5

    def flat(self, values: Array) -> Array:
        """From (planes, rows, columns, ...), one thick, to its rows and columns, with one line a slice."""
        if self.kind == "YZ":
            return values[:, :, 0].swapaxes(0, 1)
        return values[:, 0] if self.kind == "XZ" else values[0]

    def read(self, image: Image, box: View) -> Plane:
        """The stored values in a box of it. The projection has the greatest of each channel."""
        if self.kind == "XY":
            return image.overview(self.planes.start, box)
        if self.kind == "projection":
            step = 1 if image.source.in_memory else -(-len(self.planes) // MOST_SLICES_READ)
            greatest = image.overview(self.planes.start, box).pixels.copy()
            for plane in self.planes[step::step]:
                np.fmax(greatest, image.overview(plane, box).pixels, out=greatest)
            return Plane(greatest, rgb=image.rgb)
        axis = int(self.kind == "YZ")
        lines = self._plane_at(np.arange(self.depth)[box.slices[axis]]) - self.planes.start
        pixels, valid = image.source.read(self.planes, self.view(box))
        known = None if valid is None else self.flat(valid).take(lines, axis)
        return Plane(self.flat(pixels).take(lines, axis), known, image.rgb)

    def marks(self, marks: Iterable[Mark], *, every_plane: bool = False) -> tuple[Mark, ...]:
        """What it shows of an image's marks, as marks in its own pixels."""
        shown = (mark for mark in marks if every_plane or mark.plane in self.planes)
        if not self.upright:
            return tuple(shown) if self.kind == "XY" or every_plane else ()
        cuts = ((mark, self._cut(mark, every_plane)) for mark in shown)
        return tuple(replace(mark, spans=spans, shape=None) for mark, spans in cuts if len(spans))

    def spans_showing(self, voxels: PlaneSpans) -> Array:
        """Its own pixels that show some voxels."""
        shown = (Mark(1, plane, spans) for plane, spans in voxels.items() if plane in self.planes)
        return union(*(self._cut(mark, False) if self.upright else mark.spans for mark in shown))

    def spans_by_plane(self, spans: Array) -> PlaneSpans:
        """The voxels that spans of a slice touch."""
        if not self.upright:
            return {self.planes.start: spans} if len(spans) else {}
        if self.kind == "XZ":
            planes, touched = self._plane_at(spans[:, 0]), spans.copy()
            touched[:, 0] = self.index
        else:
            owners, planes = ranges(self._plane_at(spans[:, 1]), self._plane_at(spans[:, 2] - 1) + 1)
            touched = np.full((len(owners), 3), (0, self.index, self.index + 1), np.int32)
            touched[:, 0] = spans[owners, 0]
        return {plane: union(touched[planes == plane]) for plane in np.unique(planes).tolist()}

    def _plane_at(self, lines: Array) -> Array:
        return self.planes.start + lines.astype(np.intp) * len(self.planes) // self.depth

    def _cut(self, mark: Mark, every_plane: bool) -> Array:
        spans, number = mark.spans, mark.plane - self.planes.start
        first, after = (-(-each * self.depth // len(self.planes)) for each in (number, number + 1))
        if every_plane:
            first, after = 0, self.depth
        if self.kind == "XZ":
            on_row = spans[on_rows(spans, self.index, self.index + 1)]
            cut = np.tile(on_row, (after - first, 1))
            cut[:, 0] = np.arange(first, after).repeat(len(on_row))
        else:
            cut = spans[(spans[:, 1] <= self.index) & (spans[:, 2] > self.index)]
            cut[:, 1:] = first, after
        return cut
