"""One class on a grid that is coarse enough to make its objects a handy size, and how bright it is there."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.neighbours import Index, Spacing, as_volume

_LOOKED_AT, _SAMPLED_PIXELS = 2**15, 2048
_SHRINKAGE = 0.3
"""Added to each channel's variance, as a share of it, so that like channels do not leave only their noise."""


@dataclass(frozen=True, eq=False)
class LabelledPixels:
    """A plane or a volume: its labels, their components, and its pixels, with the channels last.

    Each id above 0 in `outlines` is one whole object, which lies within the components.
    """

    labels: Array
    components: Components
    pixels: Array
    spacing: Spacing
    outlines: Array | None = None
    memo: dict[tuple[int, int], Any] = field(default_factory=dict, init=False)
    """The regions that have been made, by class and scale."""


@dataclass(frozen=True)
class BlockGrid:
    """Blocks of `strides` pixels. Their `spacing` is in units of `scale` times the finest pixel size."""

    scale: int
    strides: tuple[int, ...]
    spacing: Spacing

    @classmethod
    def of(cls, scale: int, shape: tuple[int, ...], spacing: Spacing) -> "BlockGrid":
        """Blocks that are as near to `scale` wide along every axis as the pixels allow."""
        sides = np.divide(spacing, min(spacing))
        strides = np.clip(np.round(scale / sides), 1, shape).astype(int)
        return cls(scale, tuple(strides.tolist()), tuple((strides * sides / scale).tolist()))

    @property
    def centres(self) -> Index:
        """The middle pixel of each block."""
        return tuple(slice(stride // 2, None, stride) for stride in self.strides)

    @property
    def volume_strides(self) -> tuple[int, ...]:
        """The strides along z, y and x."""
        return (1, *self.strides)[-3:]


def class_components(labelled: LabelledPixels, number: int, grid: BlockGrid) -> Array:
    """Int32: the component of this class in the middle of each block, or 0."""
    return labelled.components.ids[grid.centres] * (labelled.labels[grid.centres] == number)


def brightness(labelled: LabelledPixels, number: int, grid: BlockGrid) -> Array:
    """Float32: the mix of channels that best shows a class, which averages 1 in it and 0 outside it."""
    weights, offset = _discriminant(labelled, number)
    pixels = labelled.pixels.astype(np.float32) if labelled.pixels.dtype == np.float16 else labelled.pixels
    mixed = np.empty(labelled.labels[grid.centres].shape, np.float32)
    volume = np.ascontiguousarray(pixels).reshape(-1, *pixels.shape[-3:])
    _mix(volume, weights, offset, grid.volume_strides, as_volume(mixed))
    return mixed


def _discriminant(labelled: LabelledPixels, number: int) -> tuple[Array, float]:
    """Fisher's linear discriminant between a class and the rest, and its value for the rest."""
    labels, channels = labelled.labels.reshape(-1), labelled.pixels.shape[-1]
    for every in len(labels) // _LOOKED_AT | 1, 1:  # All, if too few of those are on either side.
        some = labels[::every]
        places = [np.flatnonzero(members) for members in (some == number, (some != number) & (some > 0))]
        if every == 1 or min(map(len, places)) > _SAMPLED_PIXELS // 4:
            break
    chosen = (each[:: max(len(each) // _SAMPLED_PIXELS, 1)] * every for each in places)
    sides = [labelled.pixels.reshape(-1, channels)[each].astype(float) for each in chosen]
    if not all(map(len, sides)):
        return np.zeros(channels), 0
    inner, outer = (side.mean(axis=0) for side in sides)
    scatter = sum(np.atleast_2d(np.cov(side, rowvar=False, bias=True)) for side in sides)
    variances = np.diag(scatter) + 1e-4 * (inner - outer) ** 2 + 1e-300
    weights = np.linalg.solve(scatter + _SHRINKAGE * np.diag(variances), inner - outer)
    # A class that differs only in texture has no contrast to scale by, and is scaled by its spread.
    weights /= max(weights @ (inner - outer), 0.5 * np.sqrt(abs(weights @ scatter @ weights)), 1e-300)
    return weights, weights @ outer


@compiled()
def _mix(pixels: Array, weights: Array, offset: float, strides: tuple[int, ...], mixed: Array) -> None:
    """Each block's mean. A pixel that is no number counts as 0."""
    deep, tall, wide = strides
    slices, height, width, channels = pixels.shape
    sums = np.empty(width, np.float32)
    for block_z, block_y in np.ndindex(mixed.shape[0], mixed.shape[1]):
        sums[:], rows, blocks = 0, 0, mixed[block_z, block_y]
        for z in range(block_z * deep, min((block_z + 1) * deep, slices)):
            for y in range(block_y * tall, min((block_y + 1) * tall, height)):
                rows, row = rows + 1, pixels[z, y].reshape(-1)
                if channels == 1:
                    for x in range(width):
                        value = weights[0] * row[x] - offset
                        sums[x] += np.float32(value if abs(value) < 1e6 else 0.0)
                    continue
                if channels == 3:  # Spelled out, so that it takes vector instructions.
                    for x in range(width):
                        value = weights[0] * row[3 * x] + weights[1] * row[3 * x + 1] - offset
                        value += weights[2] * row[3 * x + 2]
                        sums[x] += np.float32(value if abs(value) < 1e6 else 0.0)
                    continue
                for x in range(width):
                    value = -offset
                    for channel in range(channels):
                        value += weights[channel] * row[np.uint64(x * channels + channel)]
                    sums[x] += np.float32(value if abs(value) < 1e6 else 0.0)
        if wide == 1:
            for x in range(width):
                blocks[x] = sums[x] / np.float32(rows)
            continue
        for block in range(len(blocks)):
            part = sums[block * wide : (block + 1) * wide]
            blocks[block] = part.sum() / (rows * len(part))
