"""Linking by a rule written in plain NumPy. The rule sees many neurons at once, each with its neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.threads import bands
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.single_pass.linking import Linking, Waves
from pcnn_desktop.engine.single_pass.record import Record, Step
from pcnn_desktop.engine.stimulus import Stimulus

LINKS_A_CALL = 2**18


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Some neurons, each with at least one pulsing neighbour. Axis 0 is the neighbour, and axis 1 the neuron.

    `weights` is (neighbours, 1) and `offsets` is (neighbours, 2), as (row, column). `pulses` and `stimulus`
    are (neighbours, neurons), and are False and 0 outside the image and at ignored pixels. `own` is
    (neurons,). With several channels, a stimulus is the mean of those that set a condition.
    """

    weights: Array
    offsets: Array
    pulses: Mask
    stimulus: Array
    own: Array


@dataclass(frozen=True)
class Custom(Linking):
    """L is what `rule` returns, or 0 for a neuron with no pulsing neighbour."""

    rule: Callable[[Neighbours], Array]

    @property
    def bytes_a_pixel(self) -> float:
        return 40

    def waves(self, stimulus: Stimulus) -> Waves:
        return _CustomWaves(self, stimulus)

    def at(self, record: Record, view: View, first: int, stop: int) -> Array:
        rows, columns = np.ogrid[view.slices]
        pixels = (rows * record.arrival.shape[1] + columns).ravel()
        threshold, linking = record.timeline.threshold[first], np.empty(len(pixels))
        for some in self.batches(len(pixels)):
            linking[some] = self.of(record.stimulus, threshold, record.arrival, pixels[some], first, stop)
        return linking.reshape(view.shape)

    def add_gains(self, record: Record, rows: slice, gains: Array) -> None:
        pixels = np.flatnonzero(record.arrival[rows]) + rows.start * record.arrival.shape[1]
        steps = record.timeline.step[record.arrival.ravel()[pixels] - 1]
        for step in np.unique(steps):
            frames, own = record.timeline.frames_of(step), pixels[steps == step]
            if not np.isnan(record.timeline.threshold[frames.start]).all():
                for some in self.batches(len(own)):
                    self._add_gains(record, own[some], frames, gains)

    def batches(self, neurons: int) -> list[slice]:
        """Slices of as many neurons as one call of the rule sees."""
        return bands(neurons, max(1, LINKS_A_CALL // len(self.kernel.weights)))

    def around(self, stimulus: Stimulus, pixels: Array, sign: int = 1) -> tuple[Array, Mask]:
        """(neighbours, neurons): each neighbour's index in the flat image, and whether the link exists.

        With a `sign` of −1 they are those that hear the neuron, and not those that it hears.
        """
        shape, valid = stimulus.plane.shape, stimulus.plane.valid
        rows, columns = (
            np.array(np.divmod(pixels, shape[1]))[:, None] + sign * self.kernel.offsets.T[..., None]
        )
        inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        near = (rows * shape[1] + columns) * inside
        return near, inside if valid is None else inside & valid.ravel()[near] & valid.ravel()[pixels]

    def of(
        self,
        stimulus: Stimulus,
        threshold: Array,
        arrival: Array,
        pixels: Array,
        first: int,
        stop: int | Array,
    ) -> Array:
        """L of some pixels of the flat image, from the pulses of frames `first` to `stop` − 1."""
        near, present = self.around(stimulus, pixels)
        arrivals = arrival.ravel()[near].astype(np.int64)
        pulses, linking = present & (arrivals > first) & (arrivals <= stop), np.zeros(len(pixels))
        if (linked := pulses.any(axis=0)).any():
            channels = np.flatnonzero(~np.isnan(threshold)).tolist()
            theirs, own = (
                np.mean([_read(stimulus, each, c) for c in channels], axis=0)
                for each in (near[:, linked], pixels[linked])
            )
            weights, offsets = self.kernel.weights[:, None].copy(), self.kernel.offsets.copy()
            theirs[~present[:, linked]] = 0
            linking[linked] = self.rule(Neighbours(weights, offsets, pulses[:, linked], theirs, own))
        return linking

    def _add_gains(self, record: Record, pixels: Array, frames: range, gains: Array) -> None:
        """Follow each neuron's L from its own pulse through each later pulse beside it."""
        near, present = self.around(record.stimulus, pixels)
        arrivals, now = (
            record.arrival.ravel()[near] * present,
            record.arrival.ravel()[pixels].astype(np.int64),
        )
        threshold, before = record.timeline.threshold[frames.start], np.zeros(len(pixels))
        while len(pixels):
            linking = self.of(record.stimulus, threshold, record.arrival, pixels, frames.start, now)
            np.add.at(gains, now - 1, linking - before)
            now = np.where(arrivals > now, arrivals, np.int64(frames.stop + 1)).min(axis=0)
            more = now <= frames.stop
            pixels, arrivals, now, before = pixels[more], arrivals[:, more], now[more], linking[more]


class _CustomWaves:
    """Only a neuron beside the last front can have a new L, so only those are asked."""

    def __init__(self, linking: Custom, stimulus: Stimulus) -> None:
        self._linking, self._stimulus = linking, stimulus

    def begin(self, step: Step, frame: int) -> None:
        self._step, self._first = step, frame

    def advance(self, arrival: Array, frame: int, sizes: Array) -> int:
        if frame == self._first:
            valid = self._stimulus.plane.valid
            self._asked = np.flatnonzero(arrival == 0 if valid is None else valid & (arrival == 0))
        batches = [self._asked[some] for some in self._linking.batches(len(self._asked))]
        fronts = [pixels[self._fire(pixels, arrival, frame)] for pixels in batches]
        sizes[0] = sum(map(len, fronts))
        if sizes[0] == 0:
            return 0
        for front in fronts:
            arrival.ravel()[front] = frame + 1
        self._asked = np.unique(np.concatenate([self._linked_to(front, arrival) for front in fronts]))
        return 1

    def _fire(self, pixels: Array, arrival: Array, frame: int) -> Mask:
        threshold, beta, fires = self._step.threshold, self._step.beta, np.ones(len(pixels), bool)
        linking: Array | int = 0
        if frame > self._first:
            linking = self._linking.of(self._stimulus, threshold, arrival, pixels, self._first, frame)
        for c in np.flatnonzero(~np.isnan(threshold)).tolist():
            fires &= _read(self._stimulus, pixels, c) * (1 + beta[c] * linking) > threshold[c]
        return fires

    def _linked_to(self, front: Array, arrival: Array) -> Array:
        """The waiting neurons that hear a front."""
        near, present = self._linking.around(self._stimulus, front, -1)
        return np.unique(near[present & (arrival.ravel()[near] == 0)])


def _read(stimulus: Stimulus, pixels: Array, channel: int) -> Array:
    return stimulus.of(stimulus.plane.pixels.reshape(-1, stimulus.plane.channels)[pixels, channel], channel)
