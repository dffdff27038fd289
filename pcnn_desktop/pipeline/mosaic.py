"""Mosaics of patches, which stand for a unit that is too large to learn from or to make guesses on.

A method takes a mosaic as it would any plane, at a cost that the size of the image does not raise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.view import View
from pcnn_desktop.pipeline.units import Unit

SURVEYED, SURVEYED_BLOCKS = 49, 25
"""How many evenly spread patches stand for an image, and for a volume."""
_STEPS = (np.sqrt((5, 8, 13)) - (1, 2, 3)) / 2
"""Between patches, along each axis. No fraction is near these, so even a few patches do not lie in rows."""


@dataclass(frozen=True)
class PatchSize:
    """A patch is a cell, whose samples it takes, and a margin that keeps other patches away from those."""

    cell: int
    margin: int
    slices: int

    @classmethod
    def of(cls, unit: Unit) -> "PatchSize":
        return cls(64, 32, 32) if unit.volume else cls(128, 64, 1)

    @property
    def side(self) -> int:
        return self.cell + 2 * self.margin


def spread_patches(units: Sequence[Unit], count: int, skipped: int = 0) -> list[Unit]:
    """Patches spread evenly over some units, by a sequence of low discrepancy: fewer are a start of more."""
    places = (0.5 + (skipped + np.arange(count)[:, None]) * _STEPS) % 1
    patches = []
    for across, down, along in places.tolist():
        unit = units[int(along * len(units))]
        depth, (height, width) = int(along * len(units) % 1 * len(unit.planes)), unit.view.shape
        patches.append(patch_at(replace(unit, marks=()), depth, int(down * height), int(across * width)))
    return patches


def mosaic_of(planes: Sequence[Plane]) -> Plane:
    """Patches side by side. What they leave uncovered is not valid."""
    valid = laid_out([np.ones(each.shape, bool) if each.valid is None else each.valid for each in planes])
    pixels = laid_out([each.pixels for each in planes], channels=True)
    side = max(max(each.shape[-2:]) for each in planes)
    return replace(planes[0], pixels=pixels, valid=None if valid.all() else valid, patch=side)


def patch_at(unit: Unit, depth: int, row: int, column: int) -> Unit:
    """The patch around a pixel of a unit, moved inside it. Its core is the cell around that pixel."""
    size, (height, width) = PatchSize.of(unit), unit.view.shape

    def around(middle: int, side: int, length: int) -> tuple[int, int]:
        start = max(min(middle - side // 2, length - side), 0)
        return start, min(start + side, length)

    def part(slices: int, side: int) -> Unit:
        (top, bottom), (left, right) = around(row, side, height), around(column, side, width)
        planes = unit.planes[slice(*around(depth, slices, len(unit.planes)))]
        return unit.part(planes, View(top, left, bottom, right))

    return replace(part(size.slices, size.side), inner=part(max(size.slices // 2, 1), size.cell))


def layout(count: int) -> tuple[int, int]:
    """The rows and columns of a mosaic of so many patches."""
    across = math.ceil(math.sqrt(count))
    return -(-count // across), across


def laid_out(parts: Sequence[Array], *, channels: bool = False) -> Array:
    """Arrays in rows, each in the corner of a space that holds the largest. Slices stay slices."""
    parts = parts if channels else [each[..., None] for each in parts]
    (down, across), (*slices, height, width, last) = (
        layout(len(parts)),
        np.max([p.shape for p in parts], axis=0),
    )
    whole = np.zeros(
        (*slices, down * height, across * width, last), np.result_type(*{p.dtype for p in parts})
    )
    for index, each in enumerate(parts):
        corner = (*[0] * len(slices), index // across * height, index % across * width, 0)
        whole[tuple(slice(start, start + n) for start, n in zip(corner, each.shape, strict=True))] = each
    return whole if channels else whole[..., 0]
