"""What a plug-in's network does, on whole arrays. Each yields every frame: its step, L, U and who fired."""

import numpy as np
from scipy import ndimage


def linking(pulses, weights):
    return ndimage.correlate(pulses.astype(float), weights, mode="constant")


def single_pass(S, weights, steps):
    """`steps` has T and β for each."""
    waiting = ~np.isnan(S)
    for step, (T, beta) in enumerate(steps, 1):
        Y = np.zeros_like(waiting)
        while True:
            L = linking(Y, weights)
            U = S * (1 + beta * L)
            front = waiting & (U > T)
            if front.any() or not Y.any():
                yield step, L, U, front
            if not front.any():
                break
            Y, waiting = Y | front, waiting & ~front


def free(S, weights, steps):
    Y = np.zeros(S.shape, bool)
    for step, (T, beta) in enumerate(steps, 1):
        L = linking(Y, weights)
        U = S * (1 + beta * L)
        Y = U > T
        yield step, L, U, Y
