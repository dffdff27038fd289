"""Pairing the numbers of two labellings of one image, such as a method's own labels and a truth's classes."""

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes

_ENOUGH = 2**20
"""Evenly spread pixels that suffice to pair the labels of a larger image."""


def overlaps(labels: Array, other: Bytes) -> Array:
    """`counts[l, o]`: how many pixels have label l here and o there. 0 overlaps nothing."""
    first, second = labels.ravel(), other.ravel()
    stride = (np.count_nonzero(second) // _ENOUGH) | 1
    scored = np.flatnonzero(second[::stride]) * stride
    pairs = first[scored].astype(np.intp) * 256 + second[scored]
    counts = np.bincount(pairs, minlength=max(int(labels.max()) + 1, 256) * 256).reshape(-1, 256)
    counts[0] = 0
    return counts


def as_truth(labels: Array, truth: Bytes) -> Bytes:
    """A lookup with which `lookup[labels]` is in the truth's numbers.

    Each class gets a label of its own, in the way that agrees best. Any labels left over go to the class
    that they overlap most, so a method that cuts a class into many regions loses nothing by it.
    """
    counts = overlaps(labels, truth)
    lookup = counts.argmax(axis=1).astype(np.uint8)
    for label, number in _pairs(counts).items():
        lookup[label] = number
    return lookup


def as_samples(truth: Bytes, samples: Bytes) -> dict[int, int]:
    """New numbers for those classes of a truth that the samples number otherwise. No two classes merge."""
    counts = overlaps(truth, samples)
    paired = {old: new for old, new in _pairs(counts).items() if counts[old, new]}
    if sum(counts[old, new] for old, new in paired.items()) <= counts.trace():
        return {}
    vacated = sorted(set(paired) - set(paired.values()))
    displaced = sorted(set(paired.values()) - set(paired))
    moves = paired | dict(zip(displaced, vacated, strict=True))
    return {old: new for old, new in moves.items() if old != new}


def _pairs(counts: Array) -> dict[int, int]:
    """The one-to-one pairing of rows and columns in use that has the largest overlap."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))
    chosen_rows, chosen_columns = linear_sum_assignment(counts[np.ix_(rows, columns)], maximize=True)
    return dict(zip(rows[chosen_rows].tolist(), columns[chosen_columns].tolist(), strict=True))
