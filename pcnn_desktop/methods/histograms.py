"""The labels and the density plot of the methods that have no samples."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.report import ClassDensity, Densities, Marker

DARKER, BRIGHTER = 1, 2
SIDES = {DARKER: "Darker", BRIGHTER: "Brighter"}

_BINS = 64
_MOST_CURVES = 8


def stimulus_densities(stimulus: Array, labels: Array, markers: tuple[Marker, ...] = ()) -> Densities:
    """A histogram of S, from 0 to 1, for each of the commonest labels, from an even spread of the pixels."""
    view = View.whole(labels.shape, max(128, max(labels.shape) // 8)).slices
    counted = labels[view] > 0
    bins = np.minimum(stimulus[view][counted] * _BINS, _BINS - 1).astype(np.intp)
    numbers = labels[view][counted].astype(np.intp)
    totals = np.bincount(numbers)
    commonest = np.sort(np.argsort(-totals)[:_MOST_CURVES]).tolist()
    classes = tuple(
        ClassDensity(label, np.bincount(bins[numbers == label], minlength=_BINS) * _BINS / totals[label])
        for label in commonest
        if totals[label]
    )
    return Densities("Stimulus S", np.linspace(0, 1, _BINS + 1), classes, markers)
