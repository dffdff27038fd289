"""A finished competition, as the views read it."""

from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import ClassText
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.threads import bands
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.competition.network import (
    STRONGEST,
    CompetitiveNetwork,
    energies,
    inputs,
    neighbours,
)
from pcnn_desktop.engine.competition.waves import compete
from pcnn_desktop.engine.probe_text import comparison, ignored_probe
from pcnn_desktop.engine.run import FIELDS, Energy, Neighbour, Probe, Run, Trace
from pcnn_desktop.engine.stages import LEAD_FIELDS, FeedingStages, lead_of


class CompetitionRun(Run):
    """Runs a network whose layers stand for `classes`. A pulse holds its pixel's other layers at U = 0."""

    layers_are_classes = True

    def __init__(
        self,
        network: CompetitiveNetwork,
        classes: tuple[int, ...],
        progress: Progress,
        feeding_stages: FeedingStages | None = None,
    ) -> None:
        self.network, self.layers, self.feeding_stages = network, classes, feeding_stages
        self.stages = (*(feeding_stages.names if feeding_stages else ()), "colour", "linking")
        self.fields = (*FIELDS, *(name for name, stage in LEAD_FIELDS.items() if stage in self.stages))
        self._pulses = compete(network, progress)
        self._energy: Energy | None = None
        self.arrival, self.timeline = self._pulses.arrival, self._pulses.timeline
        self.labels = self._pulses.layer
        if classes != tuple(range(1, len(classes) + 1)):
            numbers, self.labels = np.array((0, *classes), np.uint8), np.empty_like(self.labels)
            for band in bands(self.labels.size, 2**18):
                numbers.take(self._pulses.layer.ravel()[band], out=self.labels.ravel()[band])

    def field(self, name: str, index: int, view: View, layer: int | None = None) -> Array:
        """One of `fields` on a view, as floats, with NaN at ignored pixels."""
        if name == "arrival":
            return self._arrival_field(index, view)
        wanted = STRONGEST if layer is None else self.layers.index(layer)
        if name in LEAD_FIELDS:
            winners = self._pulses.layer[view.slices].astype(np.int16) - 1
            values = lead_of(self._log_odds(LEAD_FIELDS[name], view), winners if layer is None else wanted)
        else:
            values = self._values(self._pixels(view), index, wanted, after=name == "energy")[name]
        return np.where(self.arrival[view.slices] > 0, values.reshape(view.shape), np.nan)

    def log_odds(self, view: View) -> Array:
        """The last two are log F, and log U in the wave in which each pixel fired."""
        return np.stack([self._log_odds(stage, view) for stage in self.stages])

    def probe(self, row: int, column: int, index: int, depth: int = 0) -> Probe:
        """One pixel's history in every layer, as seen at a frame."""
        pixel, arrival = self._number(depth, row, column), self.arrival.ravel()
        if not arrival[pixel]:
            return replace(ignored_probe(row, column), depth=depth)
        fired, around = int(arrival[pixel]) - 1, neighbours(self.network, pixel)
        changes = {fired, fired + 1, index, *np.flatnonzero(self.timeline.wave == 0), *arrival[list(around)]}
        frames = np.array(sorted(int(frame) for frame in changes if frame < len(self.timeline)))
        traces = tuple(self._trace(pixel, frames, layer) for layer in range(len(self.layers)))
        label = self.layers[self._decisive(pixel, index)[0]]
        linked = tuple(
            Neighbour(near_row, near_column, weight, self._links_to(other, label, index), *near_depth)
            for other, weight in around.items()
            for *near_depth, near_row, near_column in [self._place(other)]
        )
        sentence = self._sentence(pixel, min(index, fired))
        return Probe(row, column, frames, traces, (fired,), linked, sentence, depth)

    def capture_chain(self, row: int, column: int, index: int, depth: int = 0) -> list[tuple[int, ...]]:
        """This pixel, the most strongly linked neighbour that fired before it, and so on back to a seed."""
        pixel = self._number(depth, row, column)
        arrival, label, chain = self.arrival.ravel(), self.labels.flat[pixel], [self._place(pixel)]
        while 0 < arrival[pixel] <= index + 1:
            frame = int(arrival[pixel]) - 1
            if self.network.flat[0][self.layers.index(label), pixel] > self.timeline.threshold[frame, 0]:
                break
            around = neighbours(self.network, pixel)
            pixel = max(
                (each for each in around if self._links_to(each, label, frame)), key=around.__getitem__
            )
            chain.append(self._place(pixel))
        return chain

    def energy(self, progress: Progress = silent) -> Energy:
        """The energy after each frame, summed over the layers, with F in place of S."""
        if self._energy is None:
            progress(0, "Summing the energy")
            self._energy = energies(self.network, self._pulses)
        return self._energy

    def probabilities(self, view: View) -> Array:
        """The feeding, scaled to sum to 1. Where linking overruled it, the winner is put just ahead."""
        feeding, layer = self.network.feeding[:, *view.slices], self._pulses.layer[view.slices]
        shares = np.empty((*layer.shape, len(feeding)), np.float32)
        columns = np.ascontiguousarray(feeding).reshape(len(feeding), -1)
        _share_out(columns, np.ascontiguousarray(layer).ravel(), shares.reshape(-1, len(feeding)))
        return shares

    def uncertainty(self, view: View) -> Array:
        """1 minus the lead of the likeliest class over the next."""
        ranked = np.sort(self.probabilities(view), axis=-1)
        return np.clip(1 - ranked[..., -1] + ranked[..., -2], 0, 1) * (self.labels[view.slices] > 0)

    def _log_odds(self, stage: str, view: View) -> Array:
        if stage not in ("colour", "linking"):
            assert self.feeding_stages
            return self.feeding_stages.log_odds(view)[self.stages.index(stage)]
        feeding = self.network.feeding[:, *view.slices]
        if stage == "colour":
            return np.log(feeding)
        arrival = self.arrival[view.slices].ravel()
        ranked = np.argsort(arrival, kind="stable")
        linking, pixels = np.zeros((len(feeding), len(ranked)), np.float32), self._pixels(view)
        for wave in np.split(ranked, np.flatnonzero(np.diff(arrival[ranked])) + 1):
            frame = int(arrival[wave[0]]) - 1
            for layer in range(len(feeding) if frame >= 0 else 0):
                linking[layer, wave] = inputs(self.network, self._pulses, pixels[wave], frame, layer)[2]
        return np.log(feeding * (1 + np.float32(self.network.beta) * linking.reshape(feeding.shape)))

    def _pixels(self, view: View) -> Array:
        return np.ravel_multi_index(tuple(np.ogrid[view.slices]), self.labels.shape).ravel()

    def _number(self, depth: int, row: int, column: int) -> int:
        height, width = self.labels.shape[-2:]
        return (int(depth) * height + int(row)) * width + int(column)

    def _place(self, pixel: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(pixel, self.labels.shape)))

    def _links_to(self, pixel: int, label: int, frame: int) -> bool:
        """Whether a pixel fired in a class before a frame."""
        return bool(self.labels.flat[pixel] == label and self.arrival.flat[pixel] <= frame)

    def _values(self, pixels: Array, frame: int, layer: int, after: bool = False) -> dict[str, Array]:
        """The fields of some pixels as they decided a frame, or as they stood after it."""
        horizon = int(frame) + after
        shown, feeding, linking = inputs(self.network, self._pulses, pixels, horizon, layer)
        fired, won = self.arrival.ravel()[pixels] <= horizon, self._pulses.layer.ravel()[pixels] == shown + 1
        beta, threshold = np.float32(self.network.beta), np.float32(self.timeline.threshold[frame, 0])
        activity = feeding * (1 + beta * linking) * (won | ~fired)
        return {
            "layer": shown,
            "feeding": feeding,
            "linking": linking,
            "activity": activity,
            "threshold": np.full_like(feeding, threshold),
            "margin": activity - threshold,
            "energy": (threshold / feeding - 1 - beta * linking) * (fired & won),
        }

    def _trace(self, pixel: int, frames: Array, layer: int) -> Trace:
        moments = [self._values(np.array([pixel]), frame, layer) for frame in frames]
        names = "feeding", "linking", "activity", "threshold"
        series = [np.concatenate([moment[name] for moment in moments]) for name in names]
        return Trace(self.layers[layer], float(series[0][0]), *series)

    def _decisive(self, pixel: int, frame: int) -> tuple[int, float, float, float, float]:
        """The layer, F, L, U and T of a pixel's strongest layer at a frame."""
        values = self._values(np.array([pixel]), frame, STRONGEST)
        return tuple(values[name].item() for name in ("layer", "feeding", "linking", "activity", "threshold"))

    def _sentence(self, pixel: int, frame: int) -> str:
        layer, feeding, linking, activity, threshold = self._decisive(pixel, frame)
        when = f"step {self.timeline.step[frame]}, wave {self.timeline.wave[frame]}"
        product = f"{feeding:.3f} × (1 + {self.network.beta:.3g} × {linking:.3f})"
        sum_, number = f"{product} = {comparison(activity, threshold)}", self.layers[layer]
        if activity > threshold:
            return ClassText(
                f"Fired in {when}: {sum_}, in the layer of {{}}, which inhibits the others.", number
            )
        return ClassText(f"Not fired by {when}: {sum_}. The layer of {{}} leads.", number)


@compiled()
def _share_out(feeding: Array, winners: Array, shares: Array) -> None:
    """Fill `shares`, (pixels, classes), from `feeding`, (classes, pixels). Ignored pixels have winner 0."""
    for pixel, winner in enumerate(winners):
        most, total = np.float32(0), np.float32(0)
        for layer in range(len(feeding)):
            most = max(most, feeding[layer, pixel])
        for layer in range(len(feeding)):
            shares[pixel, layer] = most * np.float32(1.001) if layer + 1 == winner else feeding[layer, pixel]
            total += shares[pixel, layer]
        scale = np.float32(1) / total if winner else np.float32(0)
        for layer in range(len(feeding)):
            shares[pixel, layer] *= scale
