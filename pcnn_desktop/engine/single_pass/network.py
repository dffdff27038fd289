"""The single-pass network with fast linking (6), which a method drives one step at a time."""

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.threads import spread
from pcnn_desktop.engine.report import Report
from pcnn_desktop.engine.single_pass.linking import Linking
from pcnn_desktop.engine.single_pass.record import Record, Step, timeline_of
from pcnn_desktop.engine.single_pass.run import SinglePassRun
from pcnn_desktop.engine.stimulus import Stimulus

WAVES_A_CALL = 2**14
FEW_STEPS = 6
"""Up to here, a vectorised pass for each step labels the pixels sooner than looking each one up."""


class SinglePass:
    """Each neuron fires once. Call `fire` for each step, then `finish`."""

    def __init__(self, stimulus: Stimulus, linking: Linking, progress: Progress) -> None:
        self._stimulus, self._linking, self._progress = stimulus, linking, progress
        self._waves = linking.waves(stimulus)
        self._steps: list[Step] = []
        self._fronts: list[Array] = []
        self._frames = 0
        self.arrival = np.zeros(stimulus.plane.shape, np.uint16)
        valid = stimulus.plane.valid
        self._neurons = self.arrival.size if valid is None else int(np.count_nonzero(valid))
        self.waiting = self._neurons
        """How many neurons have yet to fire."""

    @property
    def steps(self) -> int:
        """How many steps have run."""
        return len(self._steps)

    @property
    def pulses(self) -> Mask:
        """Who fired in the last step."""
        return self.arrival > np.int64(self._frames - len(self._fronts[-1]))

    def fire(self, step: Step) -> int:
        """Set the threshold, run waves until nothing changes, and return how many neurons fired."""
        fronts, first, waiting = [], self._frames, self.waiting
        self._report()
        self._waves.begin(step, first)
        while True:
            sizes = np.empty(min(self._room(), WAVES_A_CALL), np.int32)
            waves = self._waves.advance(self.arrival, self._frames, sizes)
            if waves == 0:
                break
            fronts.append(sizes[:waves].copy())
            self._frames += waves
            self.waiting -= int(fronts[-1].sum())
            self._report()
        self._frames = max(self._frames, first + 1)
        self._steps.append(step)
        self._fronts.append(np.concatenate(fronts) if fronts else np.zeros(1, np.int32))
        return waiting - self.waiting

    def finish(self, rest: int | None = None, report: Report = Report()) -> SinglePassRun:  # noqa: B008
        """The run. If `rest` is a label, a last step gives it to every neuron that is left."""
        del self._waves
        if rest is not None:
            none = np.full(self._stimulus.plane.channels, np.nan)
            self._room()
            self._steps.append(Step(rest, none, none, np.zeros(len(none), bool)))
            self._fronts.append(np.array([self.waiting], np.int32))
        steps, waves = self._steps, np.array([len(front) for front in self._fronts])
        timeline = timeline_of(waves, np.concatenate(self._fronts), np.array([s.threshold for s in steps]))
        labels = self._label(waves, left=0 if rest is None else len(timeline))
        beta = np.repeat([step.beta for step in steps], waves, axis=0)
        carried = np.array([step.carried for step in steps])
        record = Record(self._stimulus, self.arrival, labels, timeline, beta, carried)
        return SinglePassRun(record, self._linking, report)

    def _report(self) -> None:
        self._progress(1 - self.waiting / max(self._neurons, 1), f"Step {self.steps + 1}")

    def _room(self) -> int:
        """How many more frames `arrival` can hold, after widening it if it is full."""
        if self._frames == np.iinfo(self.arrival.dtype).max:
            self.arrival = self.arrival.astype(np.uint32)
        return np.iinfo(self.arrival.dtype).max - self._frames

    def _label(self, waves: Array, left: int) -> Array:
        """Give the arrival `left` to the neurons that still wait, and label them all."""
        arrival, valid = self.arrival, self._stimulus.plane.valid
        numbers = [0, *(step.label for step in self._steps)]
        by_step = np.array(numbers, np.min_scalar_type(max(numbers)))
        by_arrival, labels = np.repeat(by_step, [1, *waves]), np.empty(arrival.shape, by_step.dtype)
        firsts = (np.cumsum(waves) - waves).astype(arrival.dtype)

        def close(rows: slice) -> None:
            _close(arrival[rows].ravel(), left, firsts, by_arrival, labels[rows].ravel())
            if valid is not None:
                arrival[rows] *= valid[rows]
                labels[rows] *= valid[rows]

        spread(close, row_bands(arrival.shape, 2**19))
        return labels


@compiled()
def _close(arrival: Array, left: int, firsts: Array, by_arrival: Array, labels: Array) -> None:
    for pixel in range(len(arrival)):
        arrival[pixel] |= left if arrival[pixel] == 0 else 0
    if len(firsts) > FEW_STEPS:
        for pixel in range(len(arrival)):
            labels[pixel] = by_arrival[arrival[pixel]]
        return
    labels[:] = 0
    for first in firsts:
        change = np.int64(by_arrival[first] ^ by_arrival[np.int64(first) + 1])
        for pixel in range(len(arrival)):
            labels[pixel] ^= change & -np.int64(arrival[pixel] > first)
