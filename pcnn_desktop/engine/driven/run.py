"""A finished run of the driven network, as the views read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.kernels import Kernel
from pcnn_desktop.engine.probe_text import ignored_probe
from pcnn_desktop.engine.run import FIELDS, LONG_AGO, Energy, Frame, Neighbour, Probe, Run, Timeline, Trace
from pcnn_desktop.engine.single_pass.run import FiringCondition

_AGE_STEPS = 16
"""A frame of a free run looks this far back for a neuron's latest pulse."""


@dataclass(frozen=True, eq=False)
class DrivenStep:
    """Float64 S, NaN at ignored pixels, and T and β, which may be single numbers. A T of NaN is never passed.

    A step that `takes_rest` fires every neuron that is left, with T = 0 and L = 0.
    """

    label: int
    stimulus: Array
    threshold: Array
    beta: Array
    takes_rest: bool = False

    def at(self, where: tuple[Any, ...]) -> tuple[Array, ...]:
        """S, T and β at an index of (rows, columns)."""
        given = (np.zeros(()),) * 2 if self.takes_rest else (self.threshold, self.beta)
        return self.stimulus[where], *(each[where] if each.ndim else each for each in given)


class DrivenRun(Run):
    """`arrival` is laid out by `grid`. So are a free run's rows of `packed`, with a bit for each frame.

    `output` is an image that the plug-in gave, which is one more field.
    """

    def __init__(
        self, grid: RowLayout, kernel: Kernel, steps: Sequence[DrivenStep], timeline: Timeline,
        arrival: Array, labels: Array, packed: Sequence[Array] | None, output: Array | None,
    ) -> None:  # fmt: skip
        self._grid, self._kernel, self._steps, self._output = grid, kernel, steps, output
        self._arrival, self._packed, self.free_running = arrival, packed or (), packed is not None
        self.arrival, self.labels, self.timeline = np.ascontiguousarray(grid.cut(arrival)), labels, timeline
        self.fields = tuple(name for name in FIELDS if name != "energy" or not self.free_running)
        self.fields += ("output",) * (output is not None)
        self._starts = np.arange(len(timeline)) - timeline.wave
        self._energy: Energy | None = None

    def pulses(self, view: View) -> Array:
        if not self.free_running:
            return super().pulses(view)
        return np.array([self._fired(frame, view) for frame in range(len(self.timeline))])

    def frame(self, index: int, view: View) -> Frame:
        frame, index = super().frame(index, view), int(index)
        if self.free_running:
            frame.age[:] = LONG_AGO
            for earlier in range(max(index - _AGE_STEPS, 0), index + 1):
                frame.age[self._fired(earlier, view)] = index - earlier
        return frame

    def field(self, name: str, index: int, view: View, layer: int | None = None) -> Array:
        index = int(index)
        if name == "arrival":
            return self._arrival_field(index, view)
        stimulus, threshold, beta = self._step_of(index).at(view.slices)
        if name == "output" and self._output is not None:
            values = self._output[view.slices]
        elif name == "energy":
            linking, pulsing = self._linking(index + 1, index, view), self._heard(index + 1, index, view)
            values = np.where(pulsing, threshold / stimulus - 1 - beta * linking, 0)
            values = values + np.nan if self._step_of(index).takes_rest else values
        elif name in ("feeding", "threshold"):
            values = stimulus if name == "feeding" else threshold
        else:
            linking = self._linking(index, index, view)
            activity = stimulus * (1 + beta * linking)
            values = {"linking": linking, "activity": activity, "margin": activity - threshold}[name]
        spent = name in ("threshold", "margin") and self._spent(self.arrival[view.slices], index)
        return np.where(np.isnan(stimulus) | spent, np.nan, values)

    def probe(self, row: int, column: int, index: int, depth: int = 0) -> Probe:
        if np.isnan(self._steps[0].stimulus[row, column]):
            return ignored_probe(row, column)
        index, (places, weights) = int(index), self._around(row, column)
        own = self._pulse_frames(row, column)
        frames = np.arange(len(self.timeline))
        if not self.free_running:
            events = np.concatenate((self._starts, [index], own, self.arrival[tuple(places.T)]))
            frames = np.unique(events[events < len(frames)]).astype(int)
        heard = self._heard_at(places, frames)
        linking = np.zeros(len(frames))
        for weight, pulsing in zip(weights, heard, strict=True):
            linking += weight * pulsing
        settings = [self._step_of(frame).at((row, column)) for frame in frames.tolist()]
        stimulus, threshold, beta = np.array(settings).T
        threshold = np.where(self._spent(self.arrival[row, column], frames), np.nan, threshold)
        now = int(np.searchsorted(frames, index))
        trace = Trace(0, float(stimulus[now]), stimulus, linking, stimulus * (1 + beta * linking), threshold)
        neighbours = tuple(
            Neighbour(its_row, its_column, weight, pulsing)
            for (its_row, its_column), weight, pulsing in zip(
                places.tolist(), weights.tolist(), heard[:, now].tolist(), strict=True
            )
        )
        told = index if self.free_running else min((index, *own.tolist()))
        at = int(np.searchsorted(frames, told))
        condition = FiringCondition(0, stimulus[at], beta[at], linking[at], threshold[at])
        sentence = self._sentence(told, condition, own[own <= told])
        return Probe(row, column, frames, (trace,), tuple(own.tolist()), neighbours, sentence)

    def capture_chain(self, row: int, column: int, index: int, depth: int = 0) -> list[tuple[int, int]]:
        """Each link is the neighbour with the latest pulse that helped, and the heaviest of those."""
        chain, own = [(row, column)], self._pulse_frames(row, column)
        frame = int(own[own <= index].max(initial=-1))
        while frame > 0:
            stimulus, threshold, _ = self._step_of(frame).at(chain[-1])
            places, weights = self._around(*chain[-1])
            helped = self._heard_at(places, np.array([frame]))[:, 0] & (weights > 0)
            if stimulus > threshold or not helped.any():
                break
            places, weights = places[helped], weights[helped]
            frames = np.full(len(places), frame) if self.free_running else self.arrival[tuple(places.T)]
            best = np.lexsort((weights, frames))[-1]
            chain.append((int(places[best, 0]), int(places[best, 1])))
            frame = int(frames[best]) - 1
        return chain

    def energy(self, progress: Progress = silent) -> Energy | None:
        if self._energy is None and not self.free_running:
            data, linking = np.full((2, len(self.timeline)), np.nan)
            pixels = np.argsort(self._arrival, kind="stable")
            bounds = np.searchsorted(self._arrival[pixels], np.arange(1, len(self.timeline) + 2))
            for number, step in enumerate(self._steps, 1):
                progress((number - 1) / len(self._steps), "Summing the energy")
                if not step.takes_rest:
                    frames = self.timeline.frames_of(number)
                    own = pixels[bounds[frames.start] : bounds[frames.stop]]
                    data[frames], linking[frames] = self._gains(step, own, frames).cumsum(axis=1)
            self._energy = Energy(data, linking)
        return self._energy

    def _gains(self, step: DrivenStep, pixels: Array, frames: range) -> Array:
        """(2, frames): what E1 and E2 gain in each wave of a step, from the pixels that fire in it."""
        grid, count = self._grid, len(frames)
        stimulus, threshold, beta = step.at(np.divmod(pixels - grid.margin, grid.pitch))
        wave, gains = self._arrival[pixels].astype(int) - frames.start - 1, np.zeros((2, count))
        gains[0] = np.bincount(wave, threshold / stimulus - 1, count)
        for distance, weight in zip(grid.distances(self._kernel.offsets), self._kernel.weights, strict=True):
            theirs = self._arrival[pixels + distance].astype(int) - frames.start - 1
            together = (theirs >= 0) & (theirs < count)
            gains[1] -= np.bincount(np.maximum(wave, theirs) * together, weight * beta * together, count)
        return gains

    def _step_of(self, frame: int) -> DrivenStep:
        return self._steps[int(self.timeline.step[frame]) - 1]

    def _spent(self, arrival: Array, frames: Array | int) -> Mask:
        """Who fired in an earlier step of a single pass, and so has no threshold."""
        return (arrival > 0) & (arrival <= self._starts[frames]) & (not self.free_running)

    def _fired(self, frame: int, view: View, offset: Any = (0, 0)) -> Mask:
        return self._grid.cut(self._packed[frame // 8], view, offset) & (1 << frame % 8) > 0

    def _heard(self, stop: int, frame: int, view: View, offset: Any = (0, 0)) -> Mask:
        """The pulses before frame `stop` that link in the step of `frame`."""
        if self.free_running:
            return self._fired(stop - 1, view, offset) if stop else np.zeros(view.shape, bool)
        arrival = self._grid.cut(self._arrival, view, offset)
        return (arrival > self._starts[frame]) & (arrival <= stop)

    def _linking(self, stop: int, frame: int, view: View) -> Array:
        linking = np.zeros(view.shape)
        for offset, weight in zip(self._kernel.offsets, self._kernel.weights, strict=True):
            linking += weight * self._heard(stop, frame, view, offset)
        return linking

    def _around(self, row: int, column: int) -> tuple[Array, Array]:
        """The place, (neighbours, 2), and the weight of each neighbour inside the image."""
        places = self._kernel.offsets + np.array((row, column))
        inside = ((places >= 0) & (places < self.labels.shape)).all(axis=1)
        return places[inside], self._kernel.weights[inside]

    def _history(self, places: Array) -> Mask:
        """(places, frames): the pulses of some neurons of a free run."""
        packed = np.array([self._grid.cut(row)[tuple(places.T)] for row in self._packed]).T
        return np.unpackbits(packed, axis=1, count=len(self.timeline), bitorder="little") > 0

    def _heard_at(self, places: Array, frames: Array) -> Mask:
        """(places, frames): whether each neuron's pulse links in each frame."""
        if self.free_running:
            return self._history(places)[:, frames - 1] & (frames > 0)
        arrival = self.arrival[tuple(places.T)][:, None]
        return (arrival > self._starts[frames]) & (arrival <= frames)

    def _pulse_frames(self, row: int, column: int) -> Array:
        if self.free_running:
            return np.flatnonzero(self._history(np.array([[row, column]]))[0])
        first = int(self.arrival[row, column]) - 1
        return np.array([first] * (first >= 0), int)

    def _sentence(self, frame: int, condition: FiringCondition, pulses: Array) -> str:
        """`pulses` are the frames, up to this one, at which the neuron fired."""
        when = f"step {self.timeline.step[frame]}"
        if self._step_of(frame).takes_rest:
            return f"Fired in {when}, which takes every neuron that is left."
        when += f", wave {self.timeline.wave[frame]}" * (not self.free_running)
        sums = "its threshold is infinite" if np.isnan(condition.threshold) else condition
        if len(pulses) and pulses[-1] == frame:
            return f"Fired in {when}: {sums}."
        last = f" It last fired in step {pulses[-1] + 1}." if len(pulses) else ""
        return f"{'Did not fire in' if self.free_running else 'Not fired by'} {when}: {sums}.{last}"
