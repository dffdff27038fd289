"""The record of Ma and Cheng's network. All of it follows from the stimulus and each neuron's step."""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.descent.network import MAX_STEPS, OFFSETS, WEIGHTS, Descent
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.probe_text import comparison, ignored_probe
from pcnn_desktop.engine.run import FIELDS, Energy, Neighbour, Probe, Run, Timeline, Trace


@dataclass(frozen=True)
class _Patch:
    """The neurons of a view, with the weight and the firing step of their neighbours, (8, rows, columns)."""

    view: View
    stimulus: Array
    weights: Array
    steps: Array

    def linking(self, step: int) -> Array:
        """L from the neighbours that have fired by the end of a step."""
        return np.einsum("krc,krc->rc", self.weights, self.steps <= step)


class DescentRun(Run):
    """One frame for each step. `stimulus` and `steps` are laid out by `grid`, and `fronts` is by step."""

    def __init__(
        self, grid: RowLayout, stimulus: Array, steps: Array, descent: Descent, fronts: Array
    ) -> None:
        self._grid, self._stimulus, self._steps, self.descent = grid, stimulus, steps, descent
        self._energy: Energy | None = None
        self._shown: _Patch | None = None
        count = len(fronts)
        self.arrival = grid.cut(steps).copy()
        self.timeline = Timeline(
            np.arange(1, count + 1), np.zeros(count, int), fronts, descent.thresholds[:count, None]
        )
        self.fields = tuple(name for name in FIELDS if descent.beta or name not in ("linking", "energy"))

    def field(self, name: str, index: int, view: View, layer: int | None = None) -> Array:
        stimulus, threshold = self._grid.cut(self._stimulus, view), self.descent.thresholds[index]
        if name == "arrival":
            return self._arrival_field(index, view)
        if name == "feeding":
            return stimulus.copy()
        if name == "threshold":
            return 0 * stimulus + threshold
        linking = 0 * stimulus
        if self.descent.beta:
            if (patch := self._shown) is None or patch.view != view:
                patch = self._shown = self._patch(view)
            linking += patch.linking(index + 1 if name == "energy" else index)
        if name == "linking":
            return linking
        if name == "energy":
            fired = self.arrival[view.slices] <= index + 1
            return fired * ((threshold or np.nan) / stimulus - 1 - self.descent.beta * linking)
        activity = self._activity(stimulus, linking)
        return {"activity": activity, "margin": activity - threshold}[name]

    def probe(self, row: int, column: int, index: int, depth: int = 0) -> Probe:
        frames, step = np.arange(len(self.timeline)), int(self.arrival[row, column])
        if not step:
            return ignored_probe(row, column)
        patch = self._patch(View.pixel(row, column))
        stimulus, weights, steps = patch.stimulus.item(), patch.weights.ravel(), patch.steps.ravel()
        feeding, linking = np.full(len(frames), stimulus, np.float32), (steps <= frames[:, None]) @ weights
        activity, thresholds = self._activity(feeding, linking), self.timeline.threshold[:, 0]
        neighbours = tuple(
            Neighbour(row + down, column + across, float(weight), bool(fired <= index))
            for (down, across), weight, fired in zip(OFFSETS.tolist(), weights, steps, strict=True)
            if weight
        )
        at, beta = min(index, step - 1), self.descent.beta
        working = f"{stimulus:.3g} × (1 + {beta:.3g} × {linking[at]:.3g})" if beta else "S"
        outcome = "Fired in" if at + 1 == step else "Not fired by"
        sentence = f"{outcome} step {at + 1}: {working} = {comparison(activity[at], thresholds[at])}."
        trace = Trace(0, stimulus, feeding, linking, activity, thresholds)
        return Probe(row, column, frames, (trace,), (step - 1,), neighbours, sentence)

    def capture_chain(self, row: int, column: int, index: int, depth: int = 0) -> list[tuple[int, int]]:
        chain = [(row, column)]
        while 0 < (step := int(self.arrival[row, column])) <= index + 1:
            patch = self._patch(View.pixel(row, column))
            if patch.stimulus.item() > self.descent.thresholds[step - 1]:
                break
            down, across = OFFSETS[np.argmax(patch.weights * (patch.steps < step))].tolist()
            row, column = row + down, column + across
            chain.append((row, column))
        return chain

    def energy(self, progress: Progress = silent) -> Energy | None:
        """(43) and (44), in which Y is every neuron that has fired so far."""
        if self.descent.beta and self._energy is None:
            height, width = self._grid.shape
            inverse, links = np.zeros((2, MAX_STEPS + 1))
            for rows in row_bands(self._grid.shape, 2**16):
                progress(rows.start / height, "Adding up the energy")
                patch, steps = self._patch(View(rows.start, 0, rows.stop, width)), self.arrival[rows]
                inverse += np.bincount(steps.ravel(), 1 / patch.stimulus.ravel(), len(inverse))
                # A link counts from the step in which the later of its two neurons fires.
                links += np.bincount(
                    np.maximum(patch.steps, steps).ravel(), patch.weights.ravel(), len(links)
                )
            thresholds, run = self.timeline.threshold[:, 0], slice(1, len(self.timeline) + 1)
            data = thresholds * inverse[run].cumsum() - self.timeline.front.cumsum()
            linking = -self.descent.beta * links[run].cumsum()
            self._energy = Energy(*np.where(thresholds > 0, (data, linking), np.nan))
        return self._energy

    def _activity(self, stimulus: Array, linking: Array) -> Array:
        return stimulus * (1 + np.float32(self.descent.beta) * linking)

    def _patch(self, view: View) -> _Patch:
        stimulus = self._grid.cut(self._stimulus, view).copy()
        weights = np.zeros((len(OFFSETS), *view.shape), np.float32)
        if self.descent.beta:
            for offset, nearness, weight in zip(OFFSETS, WEIGHTS, weights, strict=True):
                difference = np.abs(self._grid.cut(self._stimulus, view, offset) - stimulus)
                np.fmax(nearness * np.exp(-self.descent.correlation * difference), 0, out=weight)
        steps = np.stack([self._grid.cut(self._steps, view, offset) for offset in OFFSETS])
        return _Patch(view, stimulus, weights, steps)
