"""Ma and Cheng's network and criteria, as written: whole float64 arrays, and one step at a time."""

import numpy as np

AROUND = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def neighbours(image):
    """For each of AROUND, the image of those neighbours, with 0 outside."""
    padded, (height, width) = np.pad(image, 1), image.shape
    return [padded[1 + down : 1 + down + height, 1 + across : 1 + across + width] for down, across in AROUND]


def weights_of(stimulus, correlation):
    """w = r/d (M6)."""
    return [
        np.exp(-correlation * np.abs(stimulus - near)) / np.hypot(*offset)
        for offset, near in zip(AROUND, neighbours(stimulus), strict=True)
    ]


def linking_of(weights, fired):
    """(M2)."""
    return sum(weight * near for weight, near in zip(weights, neighbours(fired), strict=True))


def frames(stimulus, beta=0.1, decay=0.1, correlation=10.0):
    """T, L and Y in each step (M1–M5), until all have fired. A stimulus of 0 stands for an ignored pixel."""
    weights, fired, threshold = (
        weights_of(stimulus, correlation),
        np.zeros(stimulus.shape, bool),
        stimulus.max(),
    )
    while not fired[stimulus > 0].all():
        threshold = threshold * np.exp(-decay)
        linking = linking_of(weights, fired)
        fired = fired | (stimulus * (1 + beta * linking) > threshold)
        yield threshold, linking, fired


def variance_ratio(fired, rest):
    """(M7–M9), from the stimuli of the two sides."""
    shares = np.array([fired.size, rest.size]) / (fired.size + rest.size)
    means = np.array([fired.mean(), rest.mean()])
    return shares @ [fired.var(), rest.var()] / (shares @ (means - shares @ means) ** 2)


def entropy(fired, rest):
    shares = np.array([fired.size, rest.size]) / (fired.size + rest.size)
    return -shares @ np.log2(shares)


def cross_entropy(fired, rest):
    total = sum(((side - side.mean()) * np.log(side / side.mean())).sum() for side in (fired, rest))
    return total / (fired.size + rest.size)


def run(stimulus, criterion=variance_ratio, **constants):
    """Each neuron's step, and the criterion after each step, which is NaN if one side is empty."""
    steps, scores = np.zeros(stimulus.shape, int), []
    for step, (_, _, fired) in enumerate(frames(stimulus, **constants), 1):
        steps[fired & (steps == 0)] = step
        sides = stimulus[fired], stimulus[~fired & (stimulus > 0)]
        scores.append(criterion(*sides) if all(side.size for side in sides) else np.nan)
    return steps, np.array(scores)
