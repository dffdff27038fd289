"""The line neurons as their equations state them: every window is written out, and every neuron tried."""

import numpy as np
from scipy import ndimage


def ridges(signal, thickness):
    """The straightness, the share of the crest and the peak of a plane or a volume."""

    def window(radius):
        return (2 * int(radius / thickness) + 1, 2 * radius + 1, 2 * radius + 1)[-signal.ndim :]

    sigmas = (0.8 / thickness, 0.8, 0.8)[-signal.ndim :]
    smooth = ndimage.gaussian_filter(signal, sigmas, mode="mirror", radius=[int(2.5 * s) for s in sigmas])
    height = smooth - ndimage.maximum_filter(ndimage.minimum_filter(smooth, window(7)), window(7))
    directions = [(0, np.sin(turn), np.cos(turn)) for turn in np.radians(np.arange(0, 180, 22.5))]
    if signal.ndim == 3 and thickness <= 3.5:
        slanted = [(1, np.sin(turn), np.cos(turn)) for turn in np.radians(np.arange(0, 360, 45))]
        directions += [*np.divide(slanted, np.sqrt(2)), (1, 0, 0)]

    def along(direction):
        steps = [np.round(t * np.divide(direction, (thickness, 1, 1)))[-signal.ndim :] for t in range(-5, 6)]
        return np.mean([ndimage.shift(height, -step, order=0, mode="mirror") for step in steps], axis=0)

    means = np.array([along(each) for each in directions])
    excess, height = means.max(axis=0) - means.mean(axis=0), 0.7 * height + 0.3 * means.max(axis=0)
    usual, peak = (
        ndimage.uniform_filter(excess, window(20), mode="mirror"),
        ndimage.maximum_filter(height, window(2)),
    )
    return excess / (usual + 0.01), height / (peak + 0.01), peak


def fronts(feeding, seeds, threshold, waves):
    fired = feeding * seeds > threshold
    for _ in range(waves):
        linking = ndimage.maximum_filter(fired, 3, mode="constant")
        fired = feeding * linking > threshold
    return fired
