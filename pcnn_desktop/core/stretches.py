"""Label images as stretches of one value, which are far quicker to find than pixels are to count."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.threads import bands, spread


def stretch_bounds(labels: Array) -> Array:
    """Where each stretch starts in the flattened labels, and then their length."""
    flat = labels.ravel()

    def starts(part: slice) -> Array:
        return np.flatnonzero(flat[1:][part] != flat[part]) + part.start + 1

    return np.concatenate(([0], *spread(starts, bands(len(flat) - 1, 2**20)), [len(flat)]))


def labels_in(labels: Array, bounds: Array | None = None) -> set[int]:
    """The labels above 0 that occur."""
    starts = (stretch_bounds(labels) if bounds is None else bounds)[:-1]
    return set(np.flatnonzero(np.bincount(labels.ravel()[starts])).tolist()) - {0}
