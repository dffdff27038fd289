"""What a competitive run tells the user."""

from collections.abc import Mapping

import numpy as np

from pcnn_desktop.core.parameters import Value
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.competition.run import CompetitionRun
from pcnn_desktop.engine.report import ClassDensity, Densities, Marker, Report

_BINS = 76
_EDGES, _WIDTH = np.linspace(-1.6, 6, _BINS + 1, retstep=True)
_ABOUT = (
    "The share of each class's pixels whose lead, the log of their feeding over that of the next class, is "
    "below each value. Those left of the tie were won by linking. The higher a curve, the more its class is "
    "in doubt."
)


def describe(run: CompetitionRun, chosen: Mapping[str, Value]) -> Report:
    """For each class, how far its layer led in the pixels that it won, and how many linking won for it."""
    view = View.of(run.labels.shape, 192)
    feeding = run.network.feeding[:, *view.slices].reshape(len(run.layers), -1)
    labels, densities, rows = run.labels[view.slices].ravel(), [], []
    for layer, number in enumerate(run.layers):
        won = feeding.take(np.flatnonzero(labels == number), axis=1)
        own, count = won[layer], max(won.shape[1], 1)
        leads = np.log(own / np.delete(won, layer, axis=0).max(axis=0))
        bins = np.maximum((leads - _EDGES[0]) / _WIDTH, 0).astype(np.intp)
        densities.append(ClassDensity(number, np.bincount(bins, minlength=_BINS)[:_BINS] / (count * _WIDTH)))
        overruled = int((leads < 0).sum())
        rows.append((number, round(float(own.sum()) / count, 3), round(100 * overruled / count, 1)))
    return Report(
        chosen,
        Table(("Class", "Mean F", "Won by linking, %"), rows),
        densities=(
            Densities(
                "Feeding lead", _EDGES, tuple(densities), (Marker("tie", 0, 0),), help=_ABOUT, cumulative=True
            ),
        ),
    )
