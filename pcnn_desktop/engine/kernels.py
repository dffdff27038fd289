"""Linking kernels: the weight that a neuron gives to each neighbour's pulse."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from pcnn_desktop.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Kernel:
    """Float64 weights, none negative, in a square of odd side. The neuron is at its centre, with weight 0."""

    matrix: Array

    @cached_property
    def offsets(self) -> Array:
        """(neighbours, 2): the row and column of each neighbour, relative to the neuron, in reading order."""
        return np.ascontiguousarray(np.argwhere(self.matrix) - len(self.matrix) // 2)

    @cached_property
    def weights(self) -> Array:
        """The weight of each of `offsets`."""
        return self.matrix[self.matrix != 0]

    @cached_property
    def total(self) -> float:
        """L_max, the sum of the weights."""
        return float(self.matrix.sum())


@lru_cache(maxsize=16)
def inverse_square(radius: float) -> Kernel:
    """Weights 1/d² out to a distance d = `radius`. They sum to 4 for a radius of 1, and to 6 for 1.5."""
    along = np.arange(-int(radius), int(radius) + 1) ** 2
    squared = along[:, None] + along
    return Kernel(((squared > 0) & (squared <= radius**2)) / np.maximum(squared, 1))
