"""The one interface through which views read any run.

A *frame* is one wave of one step, and frames count from 0 through the whole run. Steps count from 1 and
waves from 0. Every step has at least one frame, and each step of a free run has exactly one.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.report import Report
from pcnn_desktop.engine.stages import FeedingStages

FIELDS = {
    "feeding": "Feeding F",
    "linking": "Linking L",
    "activity": "Activity U",
    "threshold": "Threshold T",
    "margin": "Margin U − T",
    "energy": "Neuron energy e",
    "arrival": "Pulse matrix (arrival time)",
}
"""The title of each field that a run may offer."""

LONG_AGO = 255


@dataclass(frozen=True)
class Timeline:
    """For each frame: its step, its wave, how many neurons fired in it, and the threshold.

    `threshold` is (frames, channels or 1), with NaN where none applies. Where each neuron has a threshold
    of its own, it is their mean.
    """

    step: Array
    wave: Array
    front: Array
    threshold: Array

    def __len__(self) -> int:
        return len(self.step)

    @property
    def steps(self) -> int:
        """The number of steps."""
        return int(self.step[-1])

    def spread(self, most: int) -> list[int]:
        """At most so many frames, evenly from the first to the last."""
        return np.unique(np.linspace(0, len(self) - 1, most).round().astype(int)).tolist()

    def nearest(self, step: int, wave: int) -> int:
        """The frame of a step and a wave, or the last before it that there is."""
        frames = self.frames_of(step)
        return min(frames.start + int(wave), frames.stop - 1)

    def frames_of(self, step: int) -> range:
        """The frames of one step."""
        first, after = np.searchsorted(self.step, (step, step + 1))
        return range(first, after)


@dataclass(frozen=True)
class Energy:
    """The data term E1 (43) and the linking term E2 (44) after each frame. NaN in a step that has none."""

    data: Array
    linking: Array

    @property
    def total(self) -> Array:
        """E = E1 + E2 (41)."""
        return self.data + self.linking


@dataclass(frozen=True)
class Frame:
    """The network after one frame, on the pixels of a view.

    `labels` is 0 where a neuron has not fired. `age` counts the frames since its pulse: 0 on the front,
    and LONG_AGO if that was long ago or has not happened.
    """

    labels: Array
    age: Bytes


@dataclass(frozen=True)
class Trace:
    """One layer of one neuron: its stimulus S, and F, L, U and T at each of the probe's frames."""

    layer: int
    stimulus: float
    feeding: Array
    linking: Array
    activity: Array
    threshold: Array


@dataclass(frozen=True)
class Neighbour:
    """A neuron that links to the probed one, and whether its pulse reaches it at the probed frame."""

    row: int
    column: int
    weight: float
    pulsing: bool
    depth: int = 0


@dataclass(frozen=True)
class Probe:
    """The history of one neuron.

    The traces give values at `frames`, which ascend; each holds until the next. They are the values that
    decided that frame. `pulses` lists the frames at which it fired. `sentence` gives the numbers that made
    it fire, or says how far short it fell at the probed frame.
    """

    row: int
    column: int
    frames: Array
    traces: tuple[Trace, ...]
    pulses: tuple[int, ...]
    neighbours: tuple[Neighbour, ...]
    sentence: str
    depth: int = 0


class Run(ABC):
    """A finished run on one plane or volume. It never changes, and any thread may read it.

    `labels` is (height, width), uint8, or uint16 past 255 labels. `arrival` has the same shape and holds 1
    plus the frame at which each neuron first fired, as an unsigned integer. Both are 0 at ignored pixels,
    and `arrival` is 0 where a neuron never fired. Reading a frame, a field or a probe costs in proportion
    to the pixels asked for, not to the image.

    In a volume the arrays have the slices as a first axis, a view needs a `depth`, and so does a probe.
    """

    labels: Array
    arrival: Array
    timeline: Timeline
    report: Report = Report()
    fields: tuple[str, ...] = tuple(FIELDS)
    layers: tuple[int, ...] = (0,)
    """What a field or a trace can be of: channels from 0, or class numbers if `layers_are_classes`."""
    layers_are_classes = False
    label_names: Mapping[int, str] = {}
    """Names for labels that are not the user's classes, such as "Darker"."""
    stages: tuple[str, ...] = ()
    """Those of STAGES by which its pixels came to their classes, if it can tell."""
    feeding_stages: FeedingStages | None = None
    free_running = False
    empty = False
    """Whether the plane holds only background. It then has no objects, even if its labels are steps."""

    @property
    def step(self) -> Array:
        """The step at which each neuron first fired, or 0 if it never did."""
        return _by_pixel(self.timeline.step, self.arrival)

    @property
    def wave(self) -> Array:
        """The wave at which each neuron first fired."""
        return _by_pixel(self.timeline.wave, self.arrival)

    @property
    def informative_steps(self) -> Array:
        """The step of each neuron's first pulse that says something about the image, or 0."""
        return self.step

    def frame(self, index: int, view: View) -> Frame:
        """The network after a frame."""
        arrival = self.arrival[view.slices].astype(np.int32)
        age = int(index) + 1 - arrival
        fired = (arrival > 0) & (age >= 0)
        # A neuron that has not fired gets every bit set, which is LONG_AGO. This is quicker than np.where.
        ages = np.minimum(age, LONG_AGO).astype(np.uint8) | (fired.view(np.uint8) - 1)
        return Frame(self.labels[view.slices].copy() * fired, ages)

    @abstractmethod
    def field(self, name: str, index: int, view: View, layer: int | None = None) -> Array:
        """One of `fields` on a view, as floats, with NaN where it has no value.

        F, L, U, T and the margin are those that decided the frame, and the energy is that after it. With
        no layer given, each pixel shows the layer that decides it.
        """

    @abstractmethod
    def probe(self, row: int, column: int, index: int, depth: int = 0) -> Probe:
        """One neuron's history, as seen at a frame."""

    @abstractmethod
    def capture_chain(self, row: int, column: int, index: int, depth: int = 0) -> Sequence[tuple[int, ...]]:
        """This neuron, the neighbour that did most to make it fire, and so on back to a seed.

        Each is an index of `labels`.
        """

    def energy(self, progress: Progress = silent) -> Energy | None:
        """The energy after each frame, computed on the first call. None if the model has none."""
        return None

    def probabilities(self, view: View) -> Array | None:
        """Float32 (rows, columns, layers), summing to 1 at valid pixels. None if the method gives none."""
        return None

    def uncertainty(self, view: View) -> Array | None:
        """Float32 from 0 to 1: how much a stroke would help at each pixel. None if the method gives none."""
        return None

    def log_odds(self, view: View) -> Array:
        """Float32 (stages, layers, *view.shape), after each of `stages`. The first call may take a while."""
        return np.zeros((0, len(self.layers), *view.shape), np.float32)

    def pulses(self, view: View) -> Array:
        """Bool (steps, rows, columns): who fired in each step."""
        step = _by_pixel(self.timeline.step, self.arrival[view.slices])
        return np.equal.outer(np.arange(1, self.timeline.steps + 1), step)

    def _arrival_field(self, index: int, view: View) -> Array:
        """The frame of each neuron's first pulse, if that is no later than `index`."""
        arrival = self.arrival[view.slices]
        return np.where((arrival > 0) & (arrival <= np.int64(index + 1)), arrival - np.float32(1), np.nan)


def _by_pixel(by_frame: Array, arrival: Array) -> Array:
    """Each neuron's value at the frame of its first pulse, or 0."""
    if arrival.size < len(by_frame):
        return (by_frame[arrival.astype(np.intp) - 1] * (arrival > 0)).astype(np.int32)
    return np.concatenate(([0], by_frame)).astype(np.int32)[arrival]
