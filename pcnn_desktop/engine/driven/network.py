"""A network that is told S, T and β in each step:  L = W ∗ Y;  Y = S (1 + β L) > T.

In a single pass each neuron fires once, and L hears the pulses of this step, wave after wave, until no one
more fires. In a free run a step is one wave, L hears the step before, and any neuron may fire.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.driven.run import DrivenRun, DrivenStep
from pcnn_desktop.engine.free.network import MAX_HISTORY_BYTES
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.kernels import Kernel
from pcnn_desktop.engine.single_pass.record import timeline_of


class Driven:
    """Call `fire` for each step, then `finish`. `arrival` is that of a run, and `pulses` the last step's."""

    def __init__(self, valid: Mask, kernel: Kernel, progress: Progress, *, free: bool) -> None:
        self._kernel, self._progress, self._free = kernel, progress, free
        self._grid = RowLayout(valid.shape, len(kernel.matrix) // 2)
        self._distances = self._grid.distances(kernel.offsets).tolist()
        self._arrival, self._waiting = np.zeros(self._grid.size, np.uint32), np.zeros(self._grid.size, bool)
        self._grid.cut(self._waiting)[:] = valid
        self.arrival, self.pulses = self._grid.cut(self._arrival), np.zeros(valid.shape, bool)
        self.waiting = self._neurons = int(np.count_nonzero(valid))
        self._steps: list[DrivenStep] = []
        self._fronts: list[list[int]] = []
        self._thresholds: list[float] = []
        self._packed: list[Array] = []
        self._frames = self._bytes = 0

    @property
    def steps(self) -> int:
        """How many steps have run."""
        return len(self._steps)

    def fire(self, step: DrivenStep) -> int:
        """Run a step, and count its pulses. Its arrays are copied, unless the last step had the same."""
        self._report()
        step = self._kept(step)
        able = np.isfinite(step.stimulus) if self._free else self._grid.cut(self._waiting)
        thresholds = step.threshold[able] if step.threshold.ndim else step.threshold[None]
        thresholds = thresholds[~np.isnan(thresholds)]
        self._thresholds.append(float(thresholds.mean()) if len(thresholds) else np.nan)
        fronts = self._free_step(step) if self._free else self._waves(step)
        self._steps.append(step)
        self._fronts.append(fronts)
        self._frames += len(fronts)
        return sum(fronts)

    def finish(self, rest: int | None, output: Array | None) -> DrivenRun:
        """The run. If `rest` is a label, the neurons that never fired get it: in a single pass, by a step."""
        left = self._grid.cut(self._waiting)
        if rest is not None and not self._free:
            self._steps.append(replace(self._steps[-1], label=rest, takes_rest=True))
            self._fronts.append([self.waiting])
            self._thresholds.append(np.nan)
            self.arrival[left] = self._frames + 1
        waves = np.array([len(each) for each in self._fronts])
        timeline = timeline_of(waves, np.concatenate(self._fronts), np.array(self._thresholds)[:, None])
        numbers = [0, *(step.label for step in self._steps)]
        by_step = np.array(numbers, np.min_scalar_type(max(*numbers, rest or 0)))
        labels = np.repeat(by_step, [1, *waves])[self.arrival]
        labels[left] = rest or 0
        packed = self._packed if self._free else None
        return DrivenRun(
            self._grid, self._kernel, self._steps, timeline, self._arrival, labels, packed, output
        )

    def _free_step(self, step: DrivenStep) -> list[int]:
        linking = ndimage.correlate(self.pulses.view(np.uint8), self._kernel.matrix, float, "constant")
        self.pulses = step.stimulus * (1 + step.beta * linking) > step.threshold
        row, bit = divmod(self.steps, 8)
        if row == len(self._packed):
            self._packed.append(self._counted(np.zeros(self._grid.size, np.uint8)))
        self._grid.cut(self._packed[row])[:] |= self.pulses * np.uint8(1 << bit)
        waiting = self._grid.cut(self._waiting)
        first = self.pulses & waiting
        self.arrival[first], waiting[first] = self.steps + 1, False
        self.waiting -= int(np.count_nonzero(first))
        return [int(np.count_nonzero(self.pulses))]

    def _waves(self, step: DrivenStep) -> list[int]:
        """Only a neuron beside the last front can have a new L, so only those are asked."""
        grid, fronts = self._grid, list[int]()
        pulsing = np.zeros(grid.size, bool)
        grid.cut(pulsing)[:] = grid.cut(self._waiting) & (step.stimulus > step.threshold)
        front = np.flatnonzero(pulsing)
        while len(front):
            fronts.append(len(front))
            pulsing[front], self._waiting[front], self._arrival[front] = (
                True,
                False,
                self._frames + len(fronts),
            )
            self.waiting -= len(front)
            self._report()
            asked = self._linked_to(front)
            linking = np.zeros(len(asked))
            for distance, weight in zip(self._distances, self._kernel.weights, strict=True):
                linking += weight * pulsing[asked + distance]
            stimulus, threshold, beta = step.at(np.divmod(asked - grid.margin, grid.pitch))
            front = asked[stimulus * (1 + beta * linking) > threshold]
        self.pulses = grid.cut(pulsing)
        return fronts or [0]

    def _linked_to(self, front: Array) -> Array:
        """The waiting neurons that hear a front, once each."""
        found = []
        for distance in self._distances:
            near = front - distance
            found.append(near[self._waiting[near]])
            self._waiting[found[-1]] = False
        asked = np.concatenate(found)
        self._waiting[asked] = True
        return asked

    def _kept(self, step: DrivenStep) -> DrivenStep:
        arrays = {}
        for name in ("stimulus", "threshold", "beta"):
            new, old = getattr(step, name), getattr(self._steps[-1], name) if self._steps else None
            same = old is not None and old.shape == new.shape and (old.view("u8") == new.view("u8")).all()
            arrays[name] = old if same else self._counted(new.copy())
        return replace(step, **arrays)  # type: ignore[arg-type]

    def _counted(self, array: Array) -> Array:
        self._bytes += array.nbytes
        if self._bytes > MAX_HISTORY_BYTES:
            raise InputError(
                f"By step {self.steps + 1}, the arrays that the views need pass the limit of "
                f"{MAX_HISTORY_BYTES // 2**30} GiB. Run fewer steps, or crop the image"
            )
        return array

    def _report(self) -> None:
        self._progress(1 - self.waiting / max(self._neurons, 1), f"Step {self.steps + 1}")
