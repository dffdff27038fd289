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
def highest_quiet(net: Wiring, channel: int, threshold: float, boosts: Array) -> Array:
    """For each value of 1 + βL, the highest stored value that does not fire, found by halving."""
    offset, scale = net.offset[channel], net.scale[channel]
    cuts = np.empty(len(boosts))
    for level, boost in enumerate(boosts):
        if FLOOR * boost > threshold or net.ceiling * boost <= threshold:
            cuts[level] = -np.inf if FLOOR * boost > threshold else np.inf
            continue
        low, high = offset, offset + 2 * scale * threshold / boost
        while low < (low + high) / 2 < high:
            middle = (low + high) / 2
            if _scaled(middle, offset, scale, net.ceiling) * boost > threshold:
                high = middle
            else:
                low = middle
        cuts[level] = low
    return cuts


class Queue(NamedTuple):
    """A step in progress, in which each pulse is pushed to its neighbours.

    `lack` is the linking that each neuron still lacks, as a float32 row laid out by `Grid`, with `pitch`,
    `margin` and the `distances` to the neurons that hear it. It starts `doubt` too low, and a neuron that
    passes 0 by less than twice that is decided by the equations themselves. `fronts` is (2, pixels + 1):
    the neurons that have just passed 0, and room for the next.
    """

    threshold: Array
    beta: Array
    carried: Array
    lack: Array
    pitch: int
    margin: int
    distances: Array
    doubt: float
    fronts: Array


@kernel()
def measure_lack(net: Wiring, queue: Queue, arrival: Array, top: int, bottom: int) -> None:
    """Start a step on some rows: by (39), a neuron fires once L > (T/S − 1)/β. A seed lacks −1."""
    width = arrival.shape[1]
    needed, stored = np.empty(width), np.empty(width)
    for row in range(top, bottom):
        needed[:] = -1
        for channel, threshold in enumerate(queue.threshold):
            if not np.isnan(threshold):
                for column in range(width):
                    stored[column] = net.pixels[row, column, channel]
                _raise_needed(net, queue, channel, stored, needed)
        lack, fired = queue.lack[queue.margin + row * queue.pitch :], arrival[row]
        for column in range(width):
            lack[column] = np.inf if fired[column] else needed[column]


@kernel()
def _raise_needed(net: Wiring, queue: Queue, channel: int, stored: Array, needed: Array) -> None:
    offset, scale, ceiling, theta = net.offset[channel], net.scale[channel], net.ceiling, net.theta
    threshold, beta, doubt = queue.threshold[channel], queue.beta[channel], queue.doubt
    for column in range(len(stored)):
        stimulus = _scaled(stored[column], offset, scale, ceiling)
        summed = (threshold - stimulus) / (stimulus * beta) if beta > 0 else np.inf
        stepped = theta if stimulus * (1 + beta) > threshold else np.inf
        lack = max((summed if theta == NOT_STEPPED else stepped) - doubt, 0.0)
        needed[column] = max(needed[column], -1.0 if stimulus > threshold else lack)


@kernel()
def list_seeds(queue: Queue) -> int:
    """Put the seeds in the first front, and count them."""
    lack, front, count = queue.lack, queue.fronts[0], np.uint64(0)
    for place in range(len(lack)):
        front[count] = place
        count += np.uint64(lack[place] < 0)
    return int(count)


@kernel()
def push_waves(
    net: Wiring, queue: Queue, arrival: Array, count: int, frames: tuple[int, int], sizes: Array, budget: int
) -> tuple[int, int]:
    """Run waves until none fires, `sizes` is full, or about `budget` pulses have been pushed.

    `frames` is the step's first frame and the next frame. Returns the number of waves, whose fronts' sizes
    are in `sizes`, and the new `count` of neurons that have just passed 0.
    """
    first, frame = frames
    for wave in range(len(sizes)):
        side = (frame + wave - first) % 2
        front = queue.fronts[side]
        sizes[wave] = _confirm(net, queue, arrival, front[:count], first, frame + wave)
        if sizes[wave] == 0:
            return wave, 0
        count = _push(net, queue, front[: sizes[wave]], queue.fronts[1 - side])
        budget -= sizes[wave] * len(net.weights)
        if budget < 0:
            return wave + 1, count
    return len(sizes), count


@kernel(inline="always")
def _position(queue: Queue, place: int) -> tuple[int, int]:
    along = np.uint32(place - queue.margin)
    row = np.int64(along // np.uint32(queue.pitch))
    return int(row), int(np.int64(along) - row * queue.pitch)


@kernel()
def _confirm(net: Wiring, queue: Queue, arrival: Array, front: Array, first: int, frame: int) -> int:
    """Fire the neurons that have passed 0, keep only those in `front`, and count them."""
    count = 0
    for index in range(len(front)):
        place = front[index]
        row, column = _position(queue, place)
        doubtful = frame > first and queue.lack[place] > -2 * queue.doubt
        if doubtful and not _fires(net, queue, arrival, row, column, first, frame):
            queue.lack[place] = 0
            continue
        arrival[np.uint64(row), np.uint64(column)] = frame + 1
        front[np.uint64(count)] = place
        count += 1
    return count


@kernel()
def _fires(net: Wiring, queue: Queue, arrival: Array, row: int, column: int, first: int, frame: int) -> bool:
    linking = _linking(net, queue.carried, arrival, row, column, first, frame)
    for channel, threshold in enumerate(queue.threshold):
        if _stimulus(net, row, column, channel) * (1 + queue.beta[channel] * linking) <= threshold:
            return False
    return True


@kernel()
def _push(net: Wiring, queue: Queue, front: Array, passed: Array) -> int:
    """Send a front's pulses, and list the neurons whose lack passes 0. No branch depends on the image."""
    lack, distances, weights, count = queue.lack, queue.distances, net.weights, np.uint64(0)
    for index in range(len(front)):
        row, column = _position(queue, front[index])
        pulse = _pulse(net, queue.carried, row, column)
        for tap in range(len(weights)):
            place = np.uint64(front[index] + distances[tap])
            before = lack[place]
            after = before - np.float32(weights[tap] * pulse)
            lack[place], passed[count] = after, place
            count += np.uint64((before >= 0) & (after < 0))
    return int(count)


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
