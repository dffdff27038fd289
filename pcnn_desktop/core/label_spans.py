"""Which labels an image holds: their spans of one value, which are quick to find, and their counts."""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.spans import fill_ranges
from pcnn_desktop.core.threads import bands, spread


@dataclass(frozen=True, eq=False)
class LabelSpans:
    """Labels above 0. `ends` is (count, 2), sorted: where each span starts and stops, by pixel number."""

    ends: Array
    labels: Bytes

    @classmethod
    def of(cls, labels: Bytes) -> "LabelSpans":
        """Those of an array."""
        bounds = span_bounds(labels)
        values = labels.ravel()[bounds[:-1]]
        kept = np.flatnonzero(values)
        return cls(np.column_stack((bounds[kept], bounds[kept + 1])), values[kept])

    @classmethod
    def of_rows(cls, spans: Array, labels: Bytes, width: int) -> "LabelSpans":
        """What `of` would find in a drawing of tidy row spans, so those that meet and agree are one."""
        starts, stops = spans[:, 0] * np.int64(width) + spans[:, 1:].T
        apart = np.ones(len(spans) + 1, bool)
        apart[1:-1] = (starts[1:] != stops[:-1]) | (labels[1:] != labels[:-1])
        return cls(np.column_stack((starts[apart[:-1]], stops[apart[1:]])), labels[apart[:-1]])

    def drawn(self, shape: tuple[int, ...]) -> Bytes:
        """As an array."""
        labels = np.zeros(shape, np.uint8)
        fill_ranges(labels, self.ends[:, 0], self.ends[:, 1], self.labels)
        return labels


def span_bounds(labels: Array, *, by_row: bool = False) -> Array:
    """Where each span starts in the flattened labels, and then their length. `by_row`, rows end them."""
    flat = labels.ravel()

    def starts(part: slice) -> Array:
        changes = flat[1:][part] != flat[part]
        if by_row:
            changes[(-part.start - 1) % labels.shape[-1] :: labels.shape[-1]] = True
        return np.flatnonzero(changes) + part.start + 1

    return np.concatenate(([0], *spread(starts, bands(len(flat) - 1, 2**20)), [len(flat)]))


def labels_in(labels: Array) -> set[int]:
    """The labels above 0 that occur."""
    starts = span_bounds(labels)[:-1]
    return set(np.flatnonzero(np.bincount(labels.ravel()[starts])).tolist()) - {0}


def label_counts(labels: Array, length: int = 0) -> Array:
    """How many pixels have each label from 0, in at least `length` entries.

    `np.bincount` is slow and holds the GIL, so it gets spans, and a band of them at a time.
    """
    flat, length = labels.ravel(), max(int(labels.max()) + 1, length)
    counts = np.zeros(length, np.int64)
    for band in bands(flat.size, 2**19):
        bounds = span_bounds(flat[band])
        counts += np.bincount(flat[band][bounds[:-1]], np.diff(bounds), length).astype(np.int64)
    return counts
