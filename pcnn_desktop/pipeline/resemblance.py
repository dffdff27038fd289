"""The samples that a pixel most resembles, wherever they were painted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.sections import Voxel
from pcnn_desktop.methods.base import Appearances
from pcnn_desktop.pipeline.mosaic import layout
from pcnn_desktop.pipeline.units import Unit

APART, APART_SHARE = 12, 0.025
"""Samples are one place if they lie within so many segmented pixels, or that share of their unit's side."""


@dataclass(frozen=True)
class LikeSample:
    """A sample of class `label`. Its `likeness` to the pixel is 1 / (1 + d²), from 0 to 1."""

    image: Image
    voxel: Voxel
    label: int
    likeness: float


@dataclass(frozen=True, eq=False)
class PlacedSamples:
    """The samples that a method compares pixels with. Each example is one unit, or a mosaic of some."""

    appearances: Appearances
    units: Sequence[Sequence[Unit]]

    def most_like(self, appearance: Array, count: int, label: int | None = None) -> list[LikeSample]:
        """The likest in each of a few places, of one class or of any, the likest first."""
        known = self.appearances
        likeness = 1 / (1 + np.square(known.points - appearance[:, None]).sum(axis=0))
        left, found = np.flatnonzero(known.labels == (label or known.labels)), list[LikeSample]()
        while len(left) and len(found) < count:
            best = left[likeness[left].argmax()]
            units = self.units[known.examples[best]]
            apart = max(APART, APART_SHARE * max(units[0].view.shape))
            image, voxel = _located(units, known.places[:, best].tolist())
            found.append(LikeSample(image, voxel, int(known.labels[best]), float(likeness[best])))
            near = np.abs(known.places[:, left] - known.places[:, best, None]).max(axis=0) < apart
            same = (known.examples[left] == known.examples[best]) & (known.labels[left] == known.labels[best])
            left = left[~(near & same)]
        return found


def _located(units: Sequence[Unit], place: Sequence[int]) -> tuple[Image, Voxel]:
    """Where a pixel of an example is in its image."""
    height, width = np.max([each.view.shape for each in units], axis=0).tolist()
    (down, row), (across, column) = divmod(place[1], height), divmod(place[2], width)
    unit = units[down * layout(len(units))[1] + across]
    view = unit.view
    return unit.image, (unit.planes[place[0]], view.top + row * view.stride, view.left + column * view.stride)
