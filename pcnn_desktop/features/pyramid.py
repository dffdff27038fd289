"""Colour and texture over a Gaussian pyramid. Each feature is stored at its own level, and never enlarged.

Pixel (r, c) of level l lies over pixel (r 2^l, c 2^l) of the plane. Every level holds the components, and
then the maps of each other kind of feature that the basis names. A volume's slices are halved too, from the
level at which its voxels are about cubes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.features.components import Basis, project
from pcnn_desktop.features.derivatives import ScaleSpace, slice_halvings
from pcnn_desktop.features.kinds import KINDS
from pcnn_desktop.features.slices import layers_of_slices, thickness_of


@dataclass(frozen=True, eq=False)
class FeatureOrder:
    """For each feature: its level, the name of its kind, and the component that it is of."""

    level: Array
    kind: Array
    component: Array

    @property
    def is_colour(self) -> Mask:
        """Which features are components."""
        return self.kind == "colour"

    def of_kind(self, attribute: str) -> Array:
        """An attribute of each feature's `FeatureKind`."""
        return np.array([getattr(KINDS[name], attribute) for name in self.kind])

    def colour(self, level: int) -> Array:
        """Which features are the components at one level."""
        return np.flatnonzero(self.is_colour & (self.level == level))


@cache
def feature_order(components: int, levels: int, kinds: tuple[str, ...]) -> FeatureOrder:
    """The order of these kinds of feature, on a plane with this many components and levels."""
    rows = [
        (level, name, 0 if KINDS[name].maps else index)
        for level in range(levels)
        for name in kinds
        if level in KINDS[name].levels
        for index in range(KINDS[name].maps or components)
    ]
    return FeatureOrder(*map(np.array, zip(*rows, strict=True)))


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Float32 (features, height, width) for each level. A volume has its slices before the height."""

    levels: tuple[Array, ...]
    order: FeatureOrder
    thickness: float = 1.0
    corner: tuple[int, ...] = (0, 0, 0)
    """In a slab, which has only its own part of level 0, where that lies in the other levels."""
    stride: int = 1
    """That of a slab which is a preview."""

    def at(self, *coordinates: Array) -> Array:
        """Every feature at some pixels, given by an array for each axis: float32 (features, pixels)."""
        places = np.zeros((3, len(coordinates[0])), np.int64)
        places[-len(coordinates) :] = coordinates
        return self.below(len(self.levels), places)

    def below(self, top: int, places: Array) -> Array:
        """The features of the levels below `top`, at the pixels with these (3, pixels) coordinates."""
        levels, in_plane = [*map(layers_of_slices, self.levels[:top])], self.in_plane(places)
        features = np.empty((sum(map(len, levels)), places.shape[1]), np.float32)

        def fill(part: slice) -> None:
            first = 0
            for level, maps in enumerate(levels):
                halvings, out = slice_halvings(level, self.thickness), features[first : first + len(maps)]
                _interpolate(maps, level, halvings, in_plane if level else places, part.start, part.stop, out)
                first += len(maps)

        spread(fill, bands(places.shape[1], max(-(-places.shape[1] // cores()), 2048)))
        return features

    def in_plane(self, places: Array) -> Array:
        """Where (3, pixels) coordinates of level 0 lie in the plane that the other levels are of."""
        if self.stride == 1 and not any(self.corner):
            return places
        return places * [[1], [self.stride], [self.stride]] + np.reshape(self.corner, (3, 1))


def build_pyramid(plane: Plane, basis: Basis, progress: Progress) -> Pyramid:
    """The features of a plane."""
    components, thickness = basis.mixing.shape[1], thickness_of(plane.spacing)
    order = feature_order(components, basis.levels, basis.kinds)

    def shape_at(level: int) -> list[int]:
        shifts = (slice_halvings(level, thickness), level, level)[-len(plane.shape) :]
        return [-(-side >> shift) for side, shift in zip(plane.shape, shifts, strict=True)]

    levels = tuple(
        np.empty((count, *shape_at(level)), np.float32)
        for level, count in enumerate(np.bincount(order.level))
    )
    space = ScaleSpace([maps[:components] for maps in levels], thickness)
    project(plane, basis, space.components[0])
    for level, coarser in enumerate(space.components[1:]):
        for component, reduced in zip(space.components[level], coarser, strict=True):
            _copy(space.coarser(component, level), reduced)
    for level, maps in enumerate(levels):
        progress(1 - 0.7 / 2**level, "Measuring colour and texture")
        first = components
        for kind in (KINDS[name] for name in basis.kinds):
            if kind.measure and level in kind.levels:
                _copy(kind.measure(space, level), maps[first : (first := first + (kind.maps or components))])
    return Pyramid(levels, order, thickness)


def _copy(source: Array, target: Array) -> None:
    """On all cores if it is large, since memory is slow to be first written."""
    values, flat = source.ravel(), target.ravel()
    spread(lambda part: np.copyto(flat[part], values[part]), bands(flat.size, 2**19))


@compiled()
def _interpolate(
    maps: Array, level: int, halvings: int, places: Array, start: int, stop: int, out: Array
) -> None:
    """The maps of one level, at the places from `start` to `stop`."""
    (_, slices, height, width), flat, step = (
        maps.shape,
        maps.reshape(len(maps), -1),
        np.float32(1 / (1 << level)),
    )
    corners, shares = np.empty((5, 512), np.uint32), np.empty((3, 512), np.float32)
    for first in range(start, stop, 512):
        depths, rows, columns = places[0, first:], places[1, first:], places[2, first:]
        count = min(stop - first, 512)
        for index in range(count):
            depth, top, left = depths[index] >> halvings, rows[index] >> level, columns[index] >> level
            corner = np.uint32((depth * height + top) * width + left)
            right, below = np.uint32(left + 1 < width), np.uint32(width if top + 1 < height else 0)
            corners[0, index], corners[1, index] = corner, corner + right
            corners[2, index], corners[3, index] = corner + below, corner + below + right
            shares[0, index] = np.float32(np.int32(rows[index] - (top << level))) * step
            shares[1, index] = np.float32(np.int32(columns[index] - (left << level))) * step
        for index in range(count if halvings else 0):
            depth = depths[index] >> halvings
            corners[4, index] = height * width * (depth + 1 < slices)
            shares[2, index] = np.float32(depths[index] - (depth << halvings)) / np.float32(1 << halvings)
        for feature in range(len(maps)):
            values, line = flat[feature], out[feature, first:]
            for index in range(0 if level else count):
                line[index] = values[corners[0, index]]
            for index in range(count if level else 0):
                line[index] = _in_slice(values, corners, shares, index, np.uint32(0))
            for index in range(count if halvings and slices > 1 else 0):
                after = _in_slice(values, corners, shares, index, corners[4, index])
                line[index] += shares[2, index] * (after - line[index])


@compiled(inline="always")
def _in_slice(values: Array, corners: Array, shares: Array, index: int, ahead: np.uint32) -> np.float32:
    upper, lower = values[corners[0, index] + ahead], values[corners[2, index] + ahead]
    upper += shares[1, index] * (values[corners[1, index] + ahead] - upper)
    lower += shares[1, index] * (values[corners[3, index] + ahead] - lower)
    return upper + shares[0, index] * (lower - upper)
