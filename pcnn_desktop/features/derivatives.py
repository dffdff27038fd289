"""The derivatives of lightness at each level of a pyramid, which several kinds of feature share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.threads import bands, spread
from pcnn_desktop.features.slices import as_slices, in_each_slice, layers_of_slices, thinned


@dataclass(frozen=True, eq=False)
class Derivatives:
    """The square roots of a level's two principal `curvatures`, and two measures pooled to two levels above.

    `direction` is (cos 2θ, sin 2θ) of the slope, times how well the slopes agree on it.
    """

    curvatures: Array
    roughness: Array
    direction: Array


class ScaleSpace:
    """The `components` at each level, (components, height, width), and their derivatives on demand.

    A volume has its slices before the height, and they are `thickness` pixels apart at level 0.
    """

    def __init__(self, components: Sequence[Array], thickness: float = 1.0) -> None:
        self.components, self.thickness = components, thickness
        self._derivatives: dict[int, Derivatives] = {}

    def coarser(self, image: Array, level: int) -> Array:
        """A map of one level, smoothed and reduced to the next."""
        return in_each_slice(cv2.pyrDown, thinned(image, self._halvings(level, level + 1)))

    def derivatives(self, level: int) -> Derivatives:
        """Those of one level. Level 0 has no curvatures."""
        if level not in self._derivatives:
            lightness = self.components[level][0]
            curvatures, pooled = _measure_texture(lightness, bends=level > 0)
            roughness, slope, *turned = (thinned(each, self._halvings(level, level + 2)) for each in pooled)
            direction = np.array(turned) / (slope + np.float32(1e-4))
            self._derivatives[level] = Derivatives(curvatures, roughness, direction)
        return self._derivatives[level]

    def _halvings(self, level: int, higher: int) -> int:
        return slice_halvings(higher, self.thickness) - slice_halvings(level, self.thickness)


@lru_cache(1024)
def slice_halvings(level: int, thickness: float) -> int:
    """How often a volume's slices have been halved at a level: not until its pixels are about as large."""
    return max(0, round(level - math.log2(thickness))) if level else 0


def _measure_texture(lightness: Array, bends: bool) -> tuple[Array, Array]:
    """The curvatures, if the `bends` are wanted, and four measures pooled to a quarter of the side."""
    *depth, height, width = lightness.shape
    curvatures = np.empty((2 * bends, *lightness.shape), np.float32)
    pooled = np.empty((4, *depth, -(-height // 4), -(-width // 4)), np.float32)
    slices, roots, out = as_slices(lightness), layers_of_slices(curvatures), layers_of_slices(pooled)

    def measure(job: tuple[int, slice]) -> None:
        index, rows = job
        top, bottom = max(rows.start - 1, 0), min(4 * rows.stop + 2, height)
        sums = _texture(slices, index, 4 * top, bottom, roots)
        for each, total in enumerate(sums):
            out[each, index, rows] = cv2.pyrDown(total)[rows.start - top : rows.stop - top]

    spread(measure, product(range(len(slices)), bands(out.shape[2], max(32, 2**15 // width))))
    return curvatures, pooled


@compiled(fastmath=True)
def _texture(slices: Array, depth: int, top: int, bottom: int, curvatures: Array) -> Array:
    """Roughness, the slope s, and s cos 2θ and s sin 2θ for its direction θ, summed over 2 × 2 pixels.

    They come from Sobel derivatives of some rows of one slice, whose `curvatures` are filled in too.
    """
    lightness, (height, width) = slices[depth], slices.shape[1:]
    even, sums = width + width % 2, np.zeros((4, (bottom - top + 1) // 2, (width + 1) // 2), np.float32)
    measures, bends, padded = (
        np.empty((4, even), np.float32),
        np.empty((2, even), np.float32),
        np.empty((3, even + 2), np.float32),
    )
    for row in range(top - 2, bottom + bottom % 2):
        source, line = lightness[_mirrored(row + 1, height)], padded[(row + 1) % 3]
        for x in range(width):
            line[x + 1] = source[x]
        for x in -1, width, even:
            line[x + 1] = source[_mirrored(x, width)]
        if row < top:
            continue
        above, here = padded[(row - 1) % 3], padded[row % 3]
        _slopes(above, here, line, measures[1], measures[2], measures[3])
        _bends(above, here, line, measures[0], bends[0], bends[1])
        for index in range(4):
            total, measure = sums[index, (row - top) // 2], measures[index]
            for column in range(len(total)):
                total[column] += measure[2 * column] + measure[2 * column + 1]
        for index in range(len(curvatures) if row < height else 0):
            root, bend = curvatures[index, depth, row], bends[index]
            for column in range(len(root)):
                root[column] = np.copysign(np.sqrt(abs(bend[column])), bend[column])
    return sums


@compiled(inline="always")
def _mirrored(place: int, side: int) -> int:
    """Where a place past an end lies, when the line is mirrored about its first and last pixels."""
    period = max(2 * side - 2, 1)
    return min(place % period, period - place % period)


@compiled(fastmath=True)
def _slopes(above: Array, here: Array, below: Array, slope: Array, along: Array, across: Array) -> None:
    two = np.float32(2)
    for x in range(len(slope)):
        right = above[x + 2] - above[x] + two * (here[x + 2] - here[x]) + below[x + 2] - below[x]
        down = below[x] - above[x] + two * (below[x + 1] - above[x + 1]) + below[x + 2] - above[x + 2]
        slope[x] = np.sqrt(right * right + down * down)
        inverse = np.float32(1) / (slope[x] + np.float32(1e-9))
        along[x], across[x] = (right * right - down * down) * inverse, two * right * down * inverse


@compiled(fastmath=True)
def _bends(above: Array, here: Array, below: Array, roughness: Array, most: Array, least: Array) -> None:
    two = np.float32(2)
    for x in range(len(most)):
        mean = above[x] + above[x + 2] + below[x] + below[x + 2] - two * two * here[x + 1]
        stretch = two * (here[x] + here[x + 2] - above[x + 1] - below[x + 1])
        twist = above[x] - above[x + 2] - below[x] + below[x + 2]
        gap = np.sqrt(stretch * stretch + twist * twist)
        roughness[x], most[x], least[x] = gap + max(gap, abs(mean)), mean + gap, mean - gap
