"""The object layer's network as its equations state it: every neuron is evaluated in every wave."""

from itertools import product

import numpy as np


def run(feeding, groups, cores, beta, thresholds):
    """Each neuron's id and 1 plus its frame, and each frame's (step, wave, pulses). NaN is no neuron."""
    steps = [step for step in product((-1, 0, 1), repeat=feeding.ndim) if any(step)]
    steps.sort(key=np.count_nonzero)
    ids, arrival, frames = np.zeros(feeding.shape, int), np.zeros(feeding.shape, int), []

    def neighbours(array):
        padded = np.pad(array, 1)
        return np.array(
            [padded[*(slice(1 + d, 1 + d + n) for d, n in zip(s, array.shape, strict=True))] for s in steps]
        )

    for step, threshold in enumerate(thresholds, 1):
        for wave in range(feeding.size + 1):
            heard = neighbours(arrival) * (neighbours(groups) == groups)
            linking = (heard > 0).any(axis=0)
            fires = (feeding * (1 + beta * linking) > threshold) & (arrival == 0)
            if wave and not fires.any():
                break
            frames.append((step, wave, fires.sum()))
            first = (heard > 0).argmax(axis=0)
            carried = np.take_along_axis(neighbours(ids), first[None], 0)[0]
            ids[fires], arrival[fires] = np.where(cores > 0, cores, carried)[fires], len(frames)
    return ids, arrival, frames
