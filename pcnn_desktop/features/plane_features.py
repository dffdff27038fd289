"""All that the method derives from a plane before it sees any sample. It is kept between strokes."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.image import Derived, Plane
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.features.components import Basis
from pcnn_desktop.features.links import link_weights, typical_difference
from pcnn_desktop.features.pyramid import Pyramid, build_pyramid
from pcnn_desktop.features.slices import every, lattice

GRID_POINTS = 22_000
_VOLUME_GRID = 3
"""How many times as many points a volume has."""
_SCATTERED = 5000
_GUIDE_COMPONENTS = 3


@dataclass(frozen=True, eq=False)
class CoarseGrid:
    """Every `stride`-th pixel: enough to judge the plane as a whole, at a cost that its size does not raise.

    `features` is (features, points), with the points in the order of the pixels of `valid`.
    """

    strides: tuple[int, ...]
    thickness: float
    """The step between its slices, in steps between its rows."""
    valid: Mask
    features: Array
    links: Bytes
    scattered: Array
    """The numbers of some thousands of the valid points, in a fixed random order."""

    @property
    def stride(self) -> int:
        """That within a slice."""
        return self.strides[-1]

    @property
    def points(self) -> tuple[slice, ...]:
        """The index that cuts the grid from an array of the plane's shape."""
        return every(self.strides)

    def strides_in(self, slab: Plane) -> tuple[int, ...]:
        """Those of a grid about as fine as this one, in the pixels of a slab."""
        return *self.strides[:-2], *(-(-stride // slab.stride) for stride in self.strides[-2:])

    def in_slab(self, layers: Array, slab: Plane) -> Array:
        """Layers of values at the points of this grid, for such a grid that starts at a slab's corner."""
        for axis, own in enumerate(self.strides_in(slab), -len(slab.shape)):
            along = np.arange(slab.shape[axis] // own + 2) * own * (slab.stride if axis > -3 else 1)
            points, beyond = np.divmod(slab.corner[axis] + along, self.strides[axis])
            before, after = (layers.take(points + step, axis, mode="clip") for step in (0, 1))
            shares = (beyond / self.strides[axis]).astype(layers.dtype).reshape(-1, *[1] * (-1 - axis))
            layers = before + shares * (after - before)
        return layers

    @property
    def population(self) -> Array:
        """The features of the scattered points, which stand for the plane."""
        return self.features[:, self.scattered]


@dataclass(frozen=True, eq=False)
class PlaneFeatures:
    """A plane's features and links, and its grid."""

    valid: Mask | None
    pyramid: Pyramid
    links: Bytes
    grid: CoarseGrid
    basis: Basis
    stride: int = 1
    """Above 1 in a preview."""

    def of_tile(self, tile: Plane, progress: Progress) -> "PlaneFeatures":
        """The features of a tile of the plane that these stand for. All that is not local stays as here."""
        typical = typical_difference(self.guide, self.valid)

        def build() -> tuple[Pyramid, Bytes]:
            pyramid = build_pyramid(tile, self.basis, progress)
            return pyramid, link_weights(pyramid.levels[0][:_GUIDE_COMPONENTS], tile.valid, typical)

        pyramid, links = latest(tile, "tile features", (self.basis.key, typical), build)
        return PlaneFeatures(tile.valid, pyramid, links, self.grid, self.basis, tile.stride)

    def of_slab(self, slab: Plane) -> "PlaneFeatures":
        """The features of a slab of the plane that these are of. Only its links are made afresh."""
        (finest, *coarser), steps = self.pyramid.levels, (1, slab.stride, slab.stride)
        box = (
            slice(slab.corner[axis], slab.corner[axis] + side * steps[axis], steps[axis])
            for axis, side in enumerate(slab.shape, -len(slab.shape))
        )
        levels = finest[:, *box].copy(), *coarser
        pyramid = replace(self.pyramid, levels=levels, corner=slab.corner, stride=slab.stride)
        links = link_weights(
            levels[0][:_GUIDE_COMPONENTS], slab.valid, typical_difference(self.guide, self.valid)
        )
        grid = replace(self.grid, strides=self.grid.strides_in(slab))
        return replace(self, valid=slab.valid, pyramid=pyramid, links=links, grid=grid, stride=slab.stride)

    @property
    def guide(self) -> Array:
        """The components in which edges are sought, (components, height, width)."""
        return self.pyramid.levels[0][:_GUIDE_COMPONENTS]


def features_of(plane: Plane, basis: Basis, progress: Progress, *, keep: bool = True) -> PlaneFeatures:
    """The features of a plane, which keeps it for the next call unless told not to."""

    def build() -> PlaneFeatures:
        pyramid = build_pyramid(plane, basis, progress)
        links = link_weights(pyramid.levels[0][:_GUIDE_COMPONENTS], plane.valid)
        return PlaneFeatures(plane.valid, pyramid, links, _grid(plane, pyramid), basis)

    return latest(plane, "features", basis.key, build, keep=keep)


def latest(
    plane: Plane, name: str, key: Hashable, compute: Callable[[], Derived], *, keep: bool = True
) -> Derived:
    """Like `Plane.remember`, for what also depends on `key`. Only the value for the latest key is kept."""
    kept: dict[Hashable, Derived] = plane.remember(("competitive", name), dict)
    if (value := kept.get(key)) is None:
        kept.clear()
        value = compute()
        if keep:
            kept[key] = value
    return value


def _grid(plane: Plane, pyramid: Pyramid) -> CoarseGrid:
    stride = _grid_stride(plane.shape, pyramid.thickness)
    strides = lattice(plane.shape, stride, pyramid.thickness)
    places = np.mgrid[tuple(slice(0, *each) for each in zip(plane.shape, strides, strict=True))]
    valid = np.ones(places.shape[1:], bool) if plane.valid is None else plane.valid[every(strides)].copy()
    features = pyramid.at(*places.reshape(len(places), -1))
    guide = features[
        pyramid.order.colour(min(int(np.log2(stride)), len(pyramid.levels) - 1))[:_GUIDE_COMPONENTS]
    ]
    links = link_weights(guide.reshape(-1, *valid.shape), valid)
    order = np.random.default_rng(0).permutation(valid.size)
    thickness = pyramid.thickness * strides[0] / stride
    return CoarseGrid(strides, thickness, valid, features, links, order[valid.ravel()[order]][:_SCATTERED])


def _grid_stride(shape: tuple[int, ...], thickness: float) -> int:
    area, depth = math.prod(shape[-2:]), math.prod(shape[:-2])
    cell = area * depth / (GRID_POINTS * min(depth, _VOLUME_GRID))
    # A cell is a cube, unless that would be thinner than a slice or thicker than them all.
    return max(1, round(np.clip((cell * thickness) ** (1 / 3), (cell / depth) ** 0.5, cell**0.5)))
