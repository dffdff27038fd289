"""The thesis's sampled methods from samples to labels, for up to three channels that all matter."""

import numpy as np
from scipy.optimize import brentq

from tests.literal import single_pass


def middle(bright, dark):
    """S_mid between two (mean, deviation) pairs, by solving (21) numerically."""

    def difference(x):
        first, second = (
            ((x - mean) / deviation) ** 2 + np.log(deviation**2) for mean, deviation in (bright, dark)
        )
        return first - second

    if difference(dark[0]) * difference(bright[0]) > 0:
        return (bright[0] * dark[1] + dark[0] * bright[1]) / (bright[1] + dark[1])
    return brentq(difference, dark[0], bright[0], xtol=1e-15)


def steps_of(stimulus, samples, method, weights, augmentation=3, gain=None, cap=True):
    """The steps of a method, and the label that takes the rest."""
    channels = range(len(stimulus))
    deviations, usual_gain = (3.5, 1) if len(channels) == 1 else (2.5, 4 / 3)
    sampled = samples > 0
    labels, values = samples[sampled], stimulus[:, sampled]
    values = {label: values[:, labels == label] for label in np.flatnonzero(np.bincount(labels))}
    bells = {label: np.stack((each.mean(axis=1), each.std(axis=1)), axis=1) for label, each in values.items()}
    *order, rest = sorted(bells, key=lambda label: -bells[label][:, 0].sum())
    steps = []
    for place, label in enumerate(order):
        strength = (gain or usual_gain) * (1 if method == "safe" else augmentation / weights.sum())
        carried = tuple(channels) if method == "intensity-coded" else ()
        strength /= np.prod(bells[label][list(carried), 0])
        conditions = {}
        for c in channels:
            later = [tuple(bells[other][c]) for other in (*order[place + 1 :], rest)]
            if darker := max((bell for bell in later if bell[0] < bells[label][c, 0]), default=None):
                boundary, threshold = middle(bells[label][c], darker), darker[0] + deviations * darker[1]
                if cap:
                    threshold = min(threshold, np.nextafter(np.quantile(values[label][c], 0.99), 0))
                threshold = boundary if method == "threshold" else max(threshold, boundary)
                conditions[c] = threshold, strength * (threshold / boundary - 1)
        steps.append(single_pass.Step(label, conditions, carried))
    return steps, rest


def segment(pixels, samples, method, radius=1.5, record=True, **settings):
    """The outcome of a method on (height, width, channels) pixels in (0, 1]."""
    stimulus = np.ascontiguousarray(np.moveaxis(pixels, -1, 0), np.float64)
    weights = single_pass.inverse_square(radius)
    steps, rest = steps_of(stimulus, samples, method, weights, **settings)
    return single_pass.run(stimulus, steps, weights, 0 if method == "safe" else None, rest, record=record)
