"""The pixels that the method learns from: some of the sampled ones, and some that stand for all."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.features.components import Basis
from pcnn_desktop.features.plane_features import CoarseGrid, PlaneFeatures
from pcnn_desktop.features.pyramid import FeatureOrder, feature_order
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.background import BackgroundLevel
from pcnn_desktop.methods.competitive.strokes import Painted


@dataclass(frozen=True, eq=False)
class Pixels:
    """Some pixels: their `features`, (features, pixels), and their class `numbers`, 0 where unsampled.

    A pixel's `lot` is a random number from 0 to 1 that stays with it. It lies on one of the training set's
    `planes`, nearest to one of the `points` of that plane's grid. If it was drawn from the samples, its
    `place` is its number among the plane's pixels.
    """

    features: Array
    numbers: Bytes
    lots: Array
    planes: Array
    points: Array
    places: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def only(self, chosen: Array | slice) -> "Pixels":
        """Those at an index."""
        return Pixels(*(getattr(self, each.name)[..., chosen] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What there is to learn from: `examples` of the `classes`, and a `population` of all the pixels.

    `chance`, (classes, features, shifts), is how far each class's mean would stray from the planes' if its
    strokes had been drawn at random places. `counts` is how many examples of each class stand behind that.
    """

    basis: Basis
    classes: Bytes
    examples: Pixels
    population: Pixels
    chance: Array
    counts: Array
    planes: tuple[object, ...]
    backgrounds: tuple[BackgroundLevel, ...]

    @classmethod
    def empty(cls, basis: Basis, classes: Bytes) -> "TrainingSet":
        """One with no plane yet."""
        count = len(feature_order(basis.mixing.shape[1], basis.levels, basis.kinds).level)
        none = Pixels(np.zeros((count, 0), np.float32), classes[:0], np.zeros(0), *np.zeros((3, 0), int))
        chance = np.zeros((len(classes), count, constants.SHIFTS))
        return cls(basis, classes, none, none, chance, np.zeros(len(classes)), (), ())

    @property
    def order(self) -> FeatureOrder:
        """The order of the features."""
        return feature_order(self.basis.mixing.shape[1], self.basis.levels, self.basis.kinds)

    @property
    def layer(self) -> Array:
        """The place of each example's class among the classes."""
        return np.searchsorted(self.classes, self.examples.numbers)

    @property
    def completeness(self) -> float:
        """0 for strokes, and 1 for a mask of the whole planes."""
        return float(
            np.interp(
                np.count_nonzero(self.population.numbers) / len(self.population), constants.FULL_MASK, (0, 1)
            )
        )

    def near(self, plane: int, grid: CoarseGrid) -> Mask:
        """(classes, *grid): the points of a plane's grid that lie nearest to an example."""
        near, own = np.zeros((len(self.classes), grid.valid.size), bool), self.examples.planes == plane
        near[self.layer[own], self.examples.points[own]] = True
        return near.reshape(-1, *grid.valid.shape)

    def with_plane(self, painted: Painted, features: PlaneFeatures) -> tuple["TrainingSet", Array]:
        """This with another plane in its population, and which of the old and new points it has kept."""
        grid, points = features.grid, features.grid.scattered
        lots = np.arange(len(points)) / constants.POPULATION
        numbers = painted.holds(_pixels_at(grid, points))
        own = Pixels(
            grid.population, numbers, lots, np.full(len(points), len(self.planes)), points, 0 * points
        )
        both = join([self.population, own])
        kept = np.argsort(both.lots, kind="stable")[: constants.POPULATION]
        background = BackgroundLevel.of(own.features, self.order, self.basis.of(0))
        planes, backgrounds = (*self.planes, painted.plane), (*self.backgrounds, background)
        return replace(self, population=both.only(kept), planes=planes, backgrounds=backgrounds), kept

    def with_samples(self, painted: Painted, features: PlaneFeatures) -> tuple["TrainingSet", Pixels]:
        """This with examples from some strokes on one of its planes, and those examples."""
        plane, shape = self.planes.index(painted.plane), painted.sampled.samples.shape
        quota = max(constants.EXAMPLES // len(self.classes), constants.FEWEST_EXAMPLES_A_CLASS)
        pixels, lots = painted.draw(quota / np.maximum(painted.counts, 1), plane)
        ranked = np.argsort(lots, kind="stable")
        places = np.unravel_index(pixels[ranked], shape)
        numbers, nearest = painted.holds(places), _nearest_points(features.grid, places)
        drawn = Pixels(
            features.pyramid.at(*places),
            numbers,
            lots[ranked],
            np.full(len(lots), plane),
            nearest,
            pixels[ranked],
        )
        examples = join([self.examples, drawn])
        ranked = np.argsort(examples.lots, kind="stable")
        examples = examples.only(ranked[first_of_each(examples.numbers[ranked], quota * 5 // 4)])

        chance, counts = self.chance.copy(), self.counts.copy()
        random = np.random.default_rng(len(self.examples))
        shifts = _pixels_at(features.grid, random.choice(features.grid.scattered, (constants.SHIFTS, 1)))
        present, sizes = np.unique(numbers, return_counts=True)
        chosen = [np.resize(np.flatnonzero(numbers == each), constants.SHIFTED_PIXELS) for each in present]
        some = np.array(chosen, np.intp).reshape(-1, 1, constants.SHIFTED_PIXELS)
        moved = (((at[some] + by) % side).ravel() for at, by, side in zip(places, shifts, shape, strict=True))
        means = np.einsum("ij->i", features.pyramid.at(*moved).reshape(-1, constants.SHIFTED_PIXELS))
        means = means.reshape(chance.shape[1], -1, constants.SHIFTS).swapaxes(0, 1) / constants.SHIFTED_PIXELS
        layers, strayed = np.searchsorted(self.classes, present), means - means.mean(axis=2, keepdims=True)
        counts[layers] += sizes
        chance[layers] += (sizes / counts[layers])[:, None, None] * (strayed - chance[layers])
        return replace(self, examples=examples, chance=chance, counts=counts), drawn


def join(parts: Sequence[Pixels]) -> Pixels:
    """One set of pixels after another."""
    return Pixels(*(np.hstack([getattr(part, each.name) for part in parts]) for each in fields(Pixels)))


def first_of_each(groups: Array, count: int) -> Array:
    """The places of the first few members of each group, in order."""
    present = np.flatnonzero(np.bincount(groups))
    return np.sort(np.concatenate([np.flatnonzero(groups == each)[:count] for each in present]))


def _pixels_at(grid: CoarseGrid, points: Array) -> tuple[Array, ...]:
    """The coordinates of some points of a grid, which are given by number."""
    return tuple(map(np.multiply, grid.strides, np.unravel_index(points, grid.valid.shape)))


def _nearest_points(grid: CoarseGrid, pixels: tuple[Array, ...]) -> Array:
    """The inverse of `_pixels_at`."""
    nearest = [(each + stride // 2) // stride for each, stride in zip(pixels, grid.strides, strict=True)]
    return np.ravel_multi_index(nearest, grid.valid.shape, mode="clip")
