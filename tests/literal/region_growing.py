"""Region growing on whole arrays, before small regions are merged."""

import numpy as np

from tests.literal import single_pass

EIGHT = np.array([[1.0, 1, 1], [1, 0, 1], [1, 1, 1]])


def grow(stimulus, betas, inhibition, tolerance):
    """The step and the wave of each neuron of a (height, width) stimulus."""
    step, wave = np.zeros((2, *stimulus.shape), int)
    while (free := step == 0).any():
        seed = np.unravel_index(np.argmax(np.where(free, stimulus, -1)), stimulus.shape)
        threshold, waves = stimulus[seed] * (1 - 1e-6), np.full(stimulus.shape, -1)
        waves[seed] = 0
        for rise, beta in enumerate(betas):
            raised = _link(stimulus, free, waves, threshold, beta, inhibition, tolerance if rise else np.inf)
            if raised is None:
                break
            waves = raised
        step[waves >= 0], wave[waves >= 0] = step.max() + 1, waves[waves >= 0]
    return step, wave


def _link(stimulus, free, before, threshold, beta, inhibition, tolerance):
    """The waves after fast linking at one β, or None if the rise is undone."""
    waves, region = before.copy(), before >= 0
    while True:
        pulses = waves >= 0
        linking = single_pass.linking(pulses, EIGHT) - inhibition
        front, added = free & ~pulses & (stimulus * (1 + beta * linking) > threshold), pulses & ~region
        judged = added.any() and (not front.any() or added.sum() > region.sum())
        if judged and abs(stimulus[added].mean() - stimulus[region].mean()) > tolerance:
            return None
        if not front.any():
            return waves
        waves[front] = waves.max() + 1
