"""Linking kernels: the weight that a neuron gives to each neighbour's pulse."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError

LONGEST_SIDE = 41
_THINNEST = 0.5
"""Thinner slices, as in a preview, link as if they were this far apart, which keeps the kernel small."""


@dataclass(frozen=True, eq=False)
class Kernel:
    """Float64 weights with odd sides. The neuron is at the centre, with weight 0."""

    matrix: Array

    @cached_property
    def offsets(self) -> Array:
        """(neighbours, axes): the place of each neighbour, relative to the neuron, in reading order."""
        return np.ascontiguousarray(np.argwhere(self.matrix) - np.array(self.matrix.shape) // 2)

    @cached_property
    def weights(self) -> Array:
        """The weight of each of `offsets`."""
        return self.matrix[self.matrix != 0]

    @cached_property
    def total(self) -> float:
        """L_max, the sum of the weights above 0."""
        return float(np.maximum(self.matrix, 0).sum())

    @property
    def inhibits(self) -> bool:
        """Whether a weight is negative. The compiled single pass cannot take that."""
        return bool(self.matrix.min() < 0)


@lru_cache(maxsize=16)
def inverse_square(radius: float, spacing: tuple[float, ...] = (1.0, 1.0)) -> Kernel:
    """Weights 1/d² out to a distance d = `radius`. In a plane they sum to 4 at a radius of 1, and 6 at 1.5.

    `spacing` is the step along each axis, in pixels. The nearest neighbours along an axis always link.
    """
    steps = np.maximum(spacing, _THINNEST)
    places = np.ix_(*(np.arange(-side, side + 1) for side in np.maximum(radius // steps, 1)))
    squared = sum(np.square(along * step) for along, step in zip(places, steps, strict=True))
    linked = (squared > 0) & ((squared <= radius**2) | (sum(map(np.abs, places)) == 1))
    return Kernel(linked / np.where(linked, squared, 1))


def as_kernel(weights: ArrayLike) -> Kernel:
    """A kernel from a user's weights, with odd sides. The weight at the centre is dropped."""
    given = np.asarray(weights, float)
    if given.ndim != 2 or not all(side % 2 and side <= LONGEST_SIDE for side in given.shape):
        raise InputError(
            f"A kernel needs two odd sides of at most {LONGEST_SIDE}, not the shape {given.shape}."
        )
    radius = max(given.shape) // 2
    matrix = np.pad(given, [(radius - side // 2,) * 2 for side in given.shape])
    matrix[radius, radius] = 0
    largest = np.abs(matrix).max()
    if not 1e-6 <= largest <= 1e6:
        raise InputError("The size of a kernel's largest weight must be from 1e-6 to 1e6.")
    return Kernel(np.where(np.abs(matrix) > 1e-12 * largest, matrix, 0))
