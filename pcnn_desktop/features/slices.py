"""Filtering through the slices of a volume. A plane is the case of one slice, which nothing here changes."""

import math
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.threads import bands, spread


def thickness_of(spacing: tuple[float, ...]) -> float:
    """The step from slice to slice, in pixels."""
    return spacing[0] / math.sqrt(spacing[1] * spacing[2]) if len(spacing) == 3 else 1.0


def as_slices(array: Array) -> Array:
    """A plane or a volume as (slices, height, width). No copy."""
    return array if array.ndim == 3 else array[None]


def layers_of_slices(layers: Array) -> Array:
    """Layers of a plane or of a volume as (layers, slices, height, width). No copy."""
    return layers if layers.ndim == 4 else layers[:, None]


def in_each_slice(function: Callable[[Array], Array], array: Array) -> Array:
    """A filter of planes, applied to a plane or to each slice of a volume."""
    return function(array) if array.ndim == 2 else np.stack(spread(function, array))


def filtered(function: Callable[[Array], Array], array: Array, reach: int, out: Array | None = None) -> Array:
    """As `in_each_slice`, in bands of rows, for a filter that keeps the shape and `reach`es so many rows."""
    out, slices = np.empty(array.shape, array.dtype) if out is None else out, as_slices(array)

    def fill(job: tuple[int, slice]) -> None:
        (depth, rows), top = job, max(job[1].start - reach, 0)
        found = function(slices[depth, top : rows.stop + reach])
        as_slices(out)[depth, rows] = found[rows.start - top : rows.stop - top]

    height, width = array.shape[-2:]
    spread(fill, product(range(len(slices)), bands(height, max(2**17 // width, 12 * reach, 1))))
    return out


def lattice(shape: tuple[int, ...], stride: int, thickness: float) -> tuple[int, ...]:
    """The stride along each axis that takes points about `stride` pixels apart."""
    return (stride, stride) if len(shape) == 2 else (max(1, round(stride / thickness)), stride, stride)


def every(strides: tuple[int, ...]) -> tuple[slice, ...]:
    """The index that takes a lattice's points."""
    return tuple(slice(None, None, stride) for stride in strides)


def blurred(array: Array, sigma: float, thickness: float) -> Array:
    """Under a Gaussian of `sigma` pixels."""
    side = 2 * int(2.5 * sigma) + 1
    array = filtered(lambda each: cv2.GaussianBlur(each, (side, side), sigma), array, side // 2)
    if array.ndim == 2 or len(array) == 1:
        return array
    weights = cv2.getGaussianKernel(2 * int(2.5 * sigma / thickness) + 1, sigma / thickness)
    return _through(array, weights.ravel(), 1)


def eroded(array: Array) -> Array:
    """The least of each pixel and its eight neighbours in the slice."""
    return in_each_slice(lambda each: cv2.erode(each, np.ones((3, 3), np.uint8)), array)


def components_of(mask: Bytes) -> Array:
    """A number from 1 for each part of a mask whose pixels are joined by their sides."""
    if mask.ndim == 2:
        return cv2.connectedComponents(mask, connectivity=4)[1]
    from scipy import ndimage

    return ndimage.label(mask)[0]


def thinned(array: Array, halvings: int) -> Array:
    """With half as many slices, so many times over, smoothed as a pyramid smooths rows and columns."""
    for _ in range(halvings):
        if array.ndim == 3 and len(array) > 1:
            array = _through(array, np.array([1, 4, 6, 4, 1]) / 16, 2)
    return array


def _through(volume: Array, weights: Array, stride: int) -> Array:
    """Every `stride`-th slice of a convolution along the first axis, which is mirrored at its ends."""
    mirrored = np.pad(np.arange(len(volume)), len(weights) // 2, "reflect")
    sources = np.lib.stride_tricks.sliding_window_view(mirrored, len(weights))[::stride].copy()
    flat, weights = np.ascontiguousarray(volume).reshape(len(volume), -1), weights.astype(np.float32)
    out = np.empty((len(sources), flat.shape[1]), np.float32)
    parts = bands(len(out), max(1, 2**18 // flat.shape[1]))
    spread(lambda part: _mix(flat, sources[part], weights, out[part]), parts)
    return out.reshape(-1, *volume.shape[1:])


@compiled(fastmath=True)
def _mix(slices: Array, sources: Array, weights: Array, out: Array) -> None:
    for index in range(len(out)):
        for start in range(0, out.shape[1], 4096):
            total = out[index, start : start + 4096]
            total[:] = 0
            for tap, weight in enumerate(weights):
                values = slices[sources[index, tap], start : start + 4096]
                for x in range(len(total)):
                    total[x] += weight * values[x]
