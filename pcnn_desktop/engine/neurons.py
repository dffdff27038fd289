"""The single-pass neuron's equations, compiled, on stored values.

    L = Σ W Y (26), or Σ W Y Π S (29, 35), or 1 where that sum exceeds θ_L (3)
    Y = S (1 + β L) > T in every channel that has a T (6, 32)

Everything that needs these is here, so that firing, fields, probes and energy agree to the last bit.
`arrival` holds 1 plus the frame of each pulse, so those of frames `first` to `stop` − 1 have
first < arrival ≤ stop.
"""

from typing import NamedTuple

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.engine.jit import kernel
from pcnn_desktop.engine.kernels import Kernel
from pcnn_desktop.engine.stimulus import FLOOR, Stimulus

NOT_STEPPED = -1.0


class Wiring(NamedTuple):
    """A stimulus, a kernel and θ_L, in the form that compiled code takes."""

    pixels: Array
    offset: Array
    scale: Array
    ceiling: float
    offsets: Array
    weights: Array
    theta: float


def wire(stimulus: Stimulus, weights: Kernel, theta: float | None = None) -> Wiring:
    """The wiring of a network. The pixels are always read-only, or each kernel would compile twice."""
    pixels = np.ascontiguousarray(stimulus.plane.pixels).view()
    pixels.flags.writeable = False
    stepped = NOT_STEPPED if theta is None else float(theta)
    return Wiring(
        pixels, stimulus.offset, stimulus.scale, stimulus.ceiling, weights.offsets, weights.weights, stepped
    )


@kernel()
def _scaled(stored: float, offset: float, scale: float, ceiling: float) -> float:
    return min(max((stored - offset) / scale, FLOOR), ceiling)


@kernel(inline="always")
def _stimulus(net: Wiring, row: int, column: int, channel: int) -> float:
    stored = np.float64(net.pixels[np.uint64(row), np.uint64(column), np.uint64(channel)])
    return _scaled(stored, net.offset[channel], net.scale[channel], net.ceiling)


@kernel(inline="always")
def _pulse(net: Wiring, carried: Array, row: int, column: int) -> float:
    """What a neuron's pulse carries."""
    product = 1.0
    for channel in range(len(carried)):
        if carried[channel]:
            product *= _stimulus(net, row, column, channel)
    return product


@kernel(inline="always")
def _arrival(arrival: Array, row: int, column: int) -> int:
    """A neuron's arrival. Nothing fires outside the image."""
    inside = 0 <= row < arrival.shape[0] and 0 <= column < arrival.shape[1]
    return int(np.int64(arrival[np.uint64(row), np.uint64(column)])) if inside else 0


@kernel()
def _linking(
    net: Wiring, carried: Array, arrival: Array, row: int, column: int, first: int, stop: int
) -> float:
    total = 0.0
    for tap in range(len(net.weights)):
        near_row, near_column = row + net.offsets[tap, 0], column + net.offsets[tap, 1]
        if first < _arrival(arrival, near_row, near_column) <= stop:
            total += net.weights[tap] * _pulse(net, carried, near_row, near_column)
    return total if net.theta == NOT_STEPPED else 1.0 * (total > net.theta)


@kernel()
def linking_at(
    net: Wiring, carried: Array, arrival: Array, rows: Array, columns: Array, frames: tuple[int, int]
) -> Array:
    """L, (rows, columns), from the pulses of `frames`, which is (first, stop)."""
    linking = np.empty((len(rows), len(columns)))
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            linking[i, j] = _linking(net, carried, arrival, row, column, frames[0], frames[1])
    return linking


@kernel()
def firing(
    net: Wiring,
    step: tuple[Array, Array, Array],
    arrival: Array,
    rows: Array,
    columns: Array,
    asked: Array,
    frames: tuple[int, int],
) -> Array:
    """Which of some neurons fire. Bit b of `asked[i]` stands for the neuron b columns after the i-th place."""
    threshold, beta, carried = step
    fired = np.zeros_like(asked)
    for index, row in enumerate(rows):
        for lane in range(64):
            bit, column = np.uint64(1) << np.uint64(lane), columns[index] + lane
            if asked[index] & bit:
                linking = _linking(net, carried, arrival, row, column, frames[0], frames[1])
                fired[index] |= bit
                for c in range(len(threshold)):
                    if _stimulus(net, row, column, c) * (1 + beta[c] * linking) <= threshold[c]:
                        fired[index] &= ~bit
    return fired


@kernel()
def highest_quiet(net: Wiring, threshold: Array, boosts: Array) -> Array:
    """For (channels, values) of 1 + βL, the highest stored value that does not fire, found by halving."""
    cuts = np.empty_like(boosts)
    for (channel, level), boost in np.ndenumerate(boosts):
        offset, scale = net.offset[channel], net.scale[channel]
        low, high = offset, offset + 2 * scale * threshold[channel] / boost
        if FLOOR * boost > threshold[channel]:
            low = -np.inf
        elif net.ceiling * boost <= threshold[channel]:
            low = np.inf
        while low < (low + high) / 2 < high:
            middle = (low + high) / 2
            if _scaled(middle, offset, scale, net.ceiling) * boost > threshold[channel]:
                high = middle
            else:
                low = middle
        cuts[channel, level] = low
    return cuts


@kernel()
def add_data_energy(
    net: Wiring, threshold: Array, arrival: Array, top: int, bottom: int, gains: Array
) -> None:
    """Add T/S − 1 (43) of the neurons in some rows to the frames in which they fired."""
    for row in range(top, bottom):
        for column in range(arrival.shape[1]):
            frame = _arrival(arrival, row, column) - 1
            for channel in range(threshold.shape[1] if frame >= 0 else 0):
                if not np.isnan(threshold[frame, channel]):
                    gains[frame] += threshold[frame, channel] / _stimulus(net, row, column, channel) - 1


@kernel()
def add_linking_gains(
    net: Wiring, carried: Array, step: Array, arrival: Array, top: int, bottom: int, gains: Array
) -> None:
    """Add what Σ Y L over some rows gains in each frame. `step` is the timeline's, and `carried` the record's."""
    frames, inputs = np.empty(len(net.weights), np.int64), np.empty(len(net.weights))
    for row in range(top, bottom):
        for column in range(arrival.shape[1]):
            own, count = _arrival(arrival, row, column) - 1, 0
            for tap in range(len(net.weights) if own >= 0 else 0):
                near_row, near_column = row + net.offsets[tap, 0], column + net.offsets[tap, 1]
                frame = _arrival(arrival, near_row, near_column) - 1
                if frame >= 0 and step[frame] == step[own]:
                    frames[count] = max(frame, own)
                    inputs[count] = net.weights[tap] * _pulse(
                        net, carried[step[own] - 1], near_row, near_column
                    )
                    count += 1
            if net.theta == NOT_STEPPED:
                for tap in range(count):
                    gains[frames[tap]] += inputs[tap]
            else:
                frame = _first_past(frames[:count], inputs[:count], net.theta)
                gains[frame] += frame >= 0


@kernel()
def _first_past(frames: Array, inputs: Array, theta: float) -> int:
    """The first frame by which the inputs sum to more than θ_L, or −1."""
    now = -1
    while True:
        total, following = 0.0, -1
        for tap, frame in enumerate(frames):
            if frame <= now:
                total += inputs[tap]
            elif following < 0 or frame < following:
                following = frame
        if total > theta:
            return now
        if following < 0:
            return -1
        now = following
