"""What else a run gives besides labels: the pulse matrix, edges, a smoothed image and the time signature."""

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.image import Plane
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods.scaling import grey
from pcnn_desktop.objects.neighbours import neighbour_pairs
from pcnn_desktop.restoration.impulses import without_impulses


def pulse_picture(run: Run) -> Bytes:
    """The pulse matrix, (height, width): 255 for the first step with a pulse, down to 1 for the last.

    It is 0 where a neuron never fired.
    """
    steps = run.informative_steps
    last = int(steps.max())
    first = int(steps.min(where=steps > 0, initial=last))
    greys = np.zeros(last + 1, np.uint8)
    greys[first:] = np.linspace(255, 1, last + 1 - first).round()
    greys[0] = 0
    return greys[steps]


def edge_map(run: Run) -> Bytes:
    """Above 0 where a neuron's step differs from that of one of its four neighbours, and 255 where most.

    A neuron that never fired has no step to compare. Where classes compete they fire side by side, and an
    edge is where two layers meet.
    """
    steps = run.labels if run.layers_are_classes else run.informative_steps
    jumps = np.zeros_like(steps)
    for one, other in neighbour_pairs(steps.ndim):
        early, late = np.minimum(steps[one], steps[other]), np.maximum(steps[one], steps[other])
        jump = ((late > early) if run.layers_are_classes else (late - early)) * (early > 0)
        for side in one, other:
            np.maximum(jumps[side], jump, out=jumps[side])
    return np.ceil(np.linspace(0, 255, int(jumps.max()) + 1)).astype(np.uint8)[jumps]


def smoothed(run: Run, plane: Plane) -> Array:
    """The grey image, (height, width), in its stored units, without its impulse noise.

    That has a network of its own, so every run gives the same. A volume is done slice by slice.
    """
    plane = plane if plane.rgb else grey(plane)
    if len(plane.shape) == 2:
        cleaned = without_impulses(plane)
    else:
        valid = [None] * plane.shape[0] if plane.valid is None else plane.valid
        slices = (Plane(*each, plane.rgb) for each in zip(plane.pixels, valid, strict=True))
        cleaned = np.stack([without_impulses(each) for each in slices])
    return grey(Plane(cleaned, plane.valid, plane.rgb)).pixels[..., 0]


def time_signature(run: Run) -> Array:
    """The number of pulses in each step."""
    return np.bincount(run.timeline.step - 1, run.timeline.front).astype(np.int64)
