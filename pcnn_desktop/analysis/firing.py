"""Where and when the neurons of a run fire."""

import math

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.threads import bands
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run

MOST_ON_A_LINE = 400


def first_entry(run: Run, view: View) -> int | None:
    """The first frame at which a neuron of a view fires, or None if none ever does."""
    arrival = run.arrival[view.slices]
    fired = (part[part > 0] for part in (arrival[rows] for rows in bands(len(arrival), 256)))
    return min((int(each.min()) - 1 for each in fired if each.size), default=None)


def pixels_along(start: tuple[float, float], end: tuple[float, float]) -> Array:
    """The (row, column) of the pixels under a line, (count, 2). A long line gives an even choice of them."""
    first, last = np.floor(start), np.floor(end)
    count = min(math.ceil(np.abs(last - first).max()) + 1, MOST_ON_A_LINE)
    return np.rint(np.linspace(first, last, count)).astype(int)


def spike_raster(run: Run, pixels: Array, progress: Progress = silent) -> Mask:
    """Bool (pixels, steps): in which steps each of some pixels fired."""
    raster = np.zeros((len(pixels), run.timeline.steps), bool)
    for index, (row, column) in enumerate(pixels.tolist()):
        progress(index / len(pixels), "Reading the pulses")
        raster[index] = run.pulses(View.pixel(row, column)).ravel()
    return raster
