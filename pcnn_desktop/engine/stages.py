"""The stages by which a run may come to its classes, and what views can ask of them.

After each stage every class has *log odds* at a pixel, up to a constant. A class's *lead* over another is the
difference between theirs: at a lead of 1, it is e times as strong.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.view import View


@dataclass(frozen=True)
class Stage:
    """`title` is short enough for a row of the probe, and `subject` begins a sentence."""

    title: str
    subject: str
    help: str


STAGES = {
    "evidence": Stage("Evidence", "The evidence", "How like each class's samples the pixel looks"),
    "exposure": Stage("Exposure", "Matching the exposure", "What undoing a drift in exposure changes"),
    "adaptation": Stage(
        "Adaptation", "Adapting to this plane", "What learning from this plane's surer pixels changes"
    ),
    "corrections": Stage("Corrections", "A correction", "What a correcting stroke puts right near itself"),
    "reach": Stage("Reach", "Reach", "What a class loses by being far from its strokes"),
    "samples": Stage("Sample", "Its own sample", "A sampled pixel is held to its class"),
    "pooling": Stage("Pooling", "Pooling", "Averaging over like neighbours, but not across edges"),
    "lines": Stage("Lines", "Following lines", "Whether a front ran here along the crest of a line"),
    "colour": Stage(
        "Local colour",
        "Local colour",
        "How well it matches each class nearby. The feeding then caps a lead at 6.9",
    ),
    "linking": Stage("Linking", "Linking", "The pulses of neighbours, as they stood when the pixel fired"),
}
"""In the order in which they act."""

LEAD_FIELDS = {f"lead-{name}": name for name in STAGES}
"""The field that shows a class's lead after each stage."""


class FeedingStages(Protocol):
    """What a method did before the feeding of a run. It is worked out again when asked for."""

    names: tuple[str, ...]

    def log_odds(self, view: View) -> Array:
        """Float32 (stages, layers, *view.shape), after each of `names`."""

    def appearance(self, neuron: tuple[int, ...]) -> Array:
        """Where a pixel lies in the space in which the method compares it with its examples."""


def lead_of(log_odds: Array, layer: Array | int) -> Array:
    """By how much a layer of (layers, ...) leads the best of the others. Each pixel may have its own."""
    own = np.arange(len(log_odds)).reshape(-1, *[1] * (log_odds.ndim - 1)) == layer
    return np.where(own, log_odds, 0).sum(axis=0) - np.where(own, -np.inf, log_odds).max(axis=0)
