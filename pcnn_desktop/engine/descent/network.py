"""Ma and Cheng's network: the threshold falls, each step is one wave, and a neuron that fires stays on.

    L = Σ r/d · Y[n − 1] over the eight neighbours,  r = exp(−c |S − S'|)    (M2, M6)
    Y[n] = S (1 + β L) > T[n]                                                (M3, M5)

With c = 0 the weights are the plain 1 and 0.707.
"""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.threads import bands, spread
from pcnn_desktop.engine.grid import RowLayout

OFFSETS = np.array([(-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)])
WEIGHTS = (1 / np.hypot(*OFFSETS.T)).astype(np.float32)
MAX_STEPS = 255
MAX_CORRELATION = 80
"""Keeps exp(c S) within float32."""

_STAGE = "Lowering the threshold"
_CHUNK = 512
_BAND = 2**19
_BINS = 2**12


@dataclass(frozen=True)
class Descent:
    """Falling float32 thresholds, one for each step, with the linking strength β and the constant c.

    The last threshold is below every stimulus.
    """

    thresholds: Array
    beta: float = 0.0
    correlation: float = 0.0

    def tone(self, stimulus: Array) -> Array:
        """exp(c S), with 1 at ignored pixels. The ratio of two tones, lesser to greater, is their r."""
        tone = np.fmax(stimulus, np.float32(0))
        tone *= np.float32(self.correlation)
        return np.exp(tone, out=tone)


def descend(stimulus: Array, grid: RowLayout, descent: Descent, progress: Progress) -> Array:
    """The step at which each neuron fires, as uint8, or 0. Both rows are laid out by `grid`."""
    steps = np.zeros(grid.size, np.uint8)
    if descent.beta == 0:
        progress(0, _STAGE)
        table = np.append(descent.thresholds, np.float32(-np.inf))
        tops = np.append(np.arange(1, _BINS + 1) / _BINS, np.inf)
        waits = np.searchsorted(-table, -tops, "right").astype(np.uint8)
        spread(lambda band: _fire_unaided(stimulus[band], table, waits, steps[band]), bands(grid.size, _BAND))
        return steps
    tone, distances, beta = descent.tone(stimulus), grid.distances(OFFSETS), np.float32(descent.beta)
    linking, front = np.zeros(grid.size, np.float32), np.empty(grid.size + 1, np.uint32)
    starts = np.arange(0, grid.size, _CHUNK)
    highest = np.fmax.reduceat(stimulus, starts) * (1.001 + beta * WEIGHTS.sum())
    lowest, before = np.fmin.reduceat(stimulus, starts), np.inf
    for step, threshold in enumerate(descent.thresholds, 1):
        progress(step / len(descent.thresholds), _STAGE)
        # Most chunks are still out of reach, or have fired to the last neuron.
        active = starts[(highest > threshold) & (lowest <= before)]
        count = _find_front(stimulus, linking, active, beta, threshold, front)
        _send_pulses(front[:count], tone, distances, step, steps, linking)
        before = threshold
    return steps


@compiled()
def sums_by_step(values: Array, steps: Array) -> Array:
    """The count, sum and sum of squares, (3, 256), of the values whose neurons fire in each step."""
    sums = np.zeros((3, 4, MAX_STEPS + 1))
    for at in range(len(values)):
        # Neighbours often share a step, and four sets of sums keep each addition from waiting for the last.
        value, lane, step = np.float64(values[at]), at & 3, steps[at]
        sums[0, lane, step] += 1
        sums[1, lane, step] += value
        sums[2, lane, step] += value * value
    return sums[:, 0] + sums[:, 1] + sums[:, 2] + sums[:, 3]


@compiled()
def _fire_unaided(stimulus: Array, thresholds: Array, least_waits: Array, steps: Array) -> None:
    """Find each neuron's step, starting from the steps that all of its bin of S must wait."""
    for at in range(len(stimulus)):
        own = stimulus[at]
        waits = np.uint64(least_waits[np.uint64(min(own * np.float32(_BINS), _BINS) if own > 0 else 0)])
        while own <= thresholds[waits]:
            waits += np.uint64(1)
        steps[at] = 0 if np.isnan(own) else waits + np.uint64(1)


@compiled()
def _find_front(
    stimulus: Array, linking: Array, starts: Array, beta: np.float32, threshold: np.float32, front: Array
) -> int:
    """List the neurons of these chunks that pass the threshold, and return how many they are."""
    passes = np.zeros(_CHUNK, np.uint8)
    eights = passes.view(np.uint64)
    count = np.uint64(0)
    for start in starts:
        own, linked = stimulus[start : start + _CHUNK], linking[start : start + _CHUNK]
        for at in range(len(own)):
            passes[at] = own[at] * (np.float32(1) + beta * linked[at]) > threshold
        passes[len(own) :] = 0
        for eight in range(len(eights)):
            if eights[eight]:
                for at in range(8):
                    front[count] = start + 8 * eight + at
                    count += np.uint64(passes[np.uint64(8 * eight + at)])
    return int(count)


@compiled()
def _send_pulses(
    front: Array, tone: Array, distances: Array, step: int, steps: Array, linking: Array
) -> None:
    """Add each new pulse to its neighbours' linking. Its own becomes NaN, so that it passes only once."""
    for neuron in front:
        steps[neuron], linking[neuron], own = step, np.nan, tone[neuron]
        for each in range(8):
            near = np.uint64(neuron + distances[each])
            other = tone[near]
            linking[near] += WEIGHTS[each] * (
                (own if own < other else other) / (own if own > other else other)
            )
