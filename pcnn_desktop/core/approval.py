"""A result that the user has approved, kept as it stood."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.label_spans import span_bounds


@dataclass(frozen=True, eq=False)
class Approval:
    """The labels and the objects of a whole image, and the label that was its background.

    `spans` is int32 (count, 3): a number of pixels, their label, and their object or 0. They follow each
    other in reading order, each within one row. No two objects of the image share a number. It was segmented
    at every `reduction`-th pixel, and as a `volume` or plane by plane. `classes` are what the labels
    stood for: the user's classes if it was `sampled`, and else the method's own.
    """

    spans: Array
    background: int
    reduction: int = 1
    volume: bool = False
    classes: tuple[PixelClass, ...] = ()
    sampled: bool = True

    @classmethod
    def of(cls, parts: Iterable[tuple[Array, Array]], background: int) -> "Approval":
        """From the labels and the ids of each plane or volume in turn."""
        spans, last = [], 0
        for labels, ids in parts:
            starts = np.union1d(*(span_bounds(each, by_row=True)[:-1] for each in (labels, ids)))
            numbers = np.where(ids.flat[starts], ids.flat[starts] + last, 0)
            spans.append(np.column_stack((np.diff(starts, append=labels.size), labels.flat[starts], numbers)))
            last = max(last, int(numbers.max()))
        return cls(np.concatenate(spans).astype(np.int32), background)

    def read(self, planes: range, shape: tuple[int, int]) -> tuple[Array, Array]:
        """The labels and the ids of some planes of this (height, width). The ids count from 1."""
        size = shape[0] * shape[1]
        first, last = self._ends.searchsorted((planes.start * size, planes.stop * size), "right")
        lengths, labels, numbers = self.spans[first:last].T
        ids = np.unique(np.append(0, numbers), return_inverse=True)[1][1:].astype(np.int32)
        labels = labels.astype(np.uint8 if self.spans[:, 1].max() < 256 else np.uint16)
        return labels.repeat(lengths).reshape(-1, *shape), ids.repeat(lengths).reshape(-1, *shape)

    @cached_property
    def _ends(self) -> Array:
        return np.cumsum(self.spans[:, 0], dtype=np.int64)
