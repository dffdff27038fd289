"""The thesis's single-pass equations on whole arrays: one SciPy convolution for each wave.

Nothing here comes from the package. Stimuli are float64 (channels, height, width).
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage


class Step(NamedTuple):
    """`conditions` is {channel: (T, β)}, and a pulse carries the product of the `carried` channels."""

    label: int
    conditions: dict
    carried: tuple = ()


class Outcome(NamedTuple):
    labels: np.ndarray
    step: np.ndarray
    wave: np.ndarray


def inverse_square(radius):
    reach = int(radius)
    weights = np.zeros((2 * reach + 1, 2 * reach + 1))
    for row, column in np.ndindex(weights.shape):
        squared = (row - reach) ** 2 + (column - reach) ** 2
        if 0 < squared <= radius**2:
            weights[row, column] = 1 / squared
    return weights


def linking(pulses, weights, theta=None, carries=None):
    """(26), or (29) if pulses carry something, or (3) with a θ_L."""
    sent = pulses.view(np.uint8) if carries is None else pulses * carries
    total = ndimage.correlate(sent, weights, output=np.float64, mode="constant")
    return total if theta is None else total > theta


def carried_by(stimulus, step):
    return np.prod(stimulus[list(step.carried)], axis=0) if step.carried else None


def waves(stimulus, step, free, link):
    """Yield the front of each wave of one step (6a–d, 32a–f). `link` turns the pulses into L."""
    pulses, front, activity = np.zeros_like(free), free.copy(), np.empty(free.shape)
    for channel, (threshold, _) in step.conditions.items():
        front &= stimulus[channel] > threshold
    while front.any():
        yield front
        pulses |= front
        linked, front = link(pulses), free & ~pulses
        for channel, (threshold, beta) in step.conditions.items():
            np.multiply(beta, linked, out=activity)
            activity += 1
            activity *= stimulus[channel]
            front &= activity > threshold


def run(stimulus, steps, weights, theta=None, rest=None, valid=None, rule=linking, record=True):
    """Run some steps, then give `rest` to the neurons left. Without `record`, only the labels are kept."""
    free = np.ones(stimulus.shape[1:], bool) if valid is None else valid.copy()
    outcome = Outcome(*(np.zeros(free.shape, kind) for kind in (np.uint16, np.int32, np.int32)))
    for number, step in enumerate(steps, 1):
        carries, fired = carried_by(stimulus, step), np.zeros_like(free)
        fronts = waves(stimulus, step, free, lambda pulses, sent=carries: rule(pulses, weights, theta, sent))
        for wave, front in enumerate(fronts):
            fired |= front
            if record:
                outcome.step[front], outcome.wave[front] = number, wave
        outcome.labels[fired] = step.label
        free &= ~fired
    if rest is not None:
        outcome.labels[free] = rest
        if record:
            outcome.step[free] = len(steps) + 1
    return outcome


def energies(stimulus, step, pulses, linked):
    """Each neuron's share of E1 (43) and of E2 (44), summed over the channels that set a condition."""
    data = sum(pulses * (threshold / stimulus[c] - 1) for c, (threshold, _) in step.conditions.items())
    return data, sum(-beta * (pulses * linked) for _, beta in step.conditions.values())
