"""The free-running models, as written: whole float64 arrays, and a convolution for each sum.

Each yields, for every step, the values that decided it. A stimulus of 0 stands for an ignored pixel.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import ndimage

K = np.array([[0.5, 1, 0.5], [1, 0, 1], [0.5, 1, 0.5]])


class Moment(NamedTuple):
    feeding: np.ndarray
    linking: np.ndarray
    activity: np.ndarray
    threshold: np.ndarray
    pulses: np.ndarray


def first(steps, moments):
    """A model's first few steps, as one Moment of (steps, height, width) arrays."""
    return Moment(*map(np.array, zip(*islice(moments, steps), strict=True)))


def convolve(kernel, pulses):
    return ndimage.convolve(pulses.astype(float), kernel, mode="constant")


def kernel_of(shape, radius, width):
    along = np.arange(-int(radius), int(radius) + 1)
    distance = np.hypot(along[:, None], along)
    inside = (distance > 0) & (distance <= radius)
    if shape == "inverse-square":
        return inside / np.maximum(distance, 1) ** 2
    weights = inside * np.exp(-(distance**2) / (2 * width**2))
    return weights / weights.sum()


def eckhorn(S, p):
    """(1a–e), with (2), (3) and (4) as the settings `p` ask."""
    M, W = (kernel_of(p["kernel"], p["radius"], p[f"{name}_width"]) for name in ("feeding", "linking"))
    F, L, Y, free = 0 * S, 0 * S, S < 0, S > 0
    T = np.full_like(S, S.max() if p["threshold"] is None else p["threshold"])

    def linking(before, pulses):
        if not p["stepped_linking"]:
            return np.exp(-p["linking_decay"]) * before + p["linking_gain"] * convolve(W, pulses)
        excess = np.maximum(convolve(W, pulses) - p["linking_threshold"], 0)
        return 1.0 * (excess > 0) if p["linking_shape"] == "step" else excess / (excess + 0.25)

    while free.any():
        F = (
            S
            if p["direct_feeding"]
            else np.exp(-p["feeding_decay"]) * F + p["feeding_gain"] * convolve(M, Y) + S
        )
        before, heard = L, S < 0 if p["fast_linking"] else Y
        while True:
            L = linking(before, heard)
            U = F * (1 + p["beta"] * L)
            Y = free & (U > T)
            if not p["fast_linking"] or (heard == Y).all():
                break
            heard = Y
        yield Moment(F, L, U, np.where(free, T, np.nan), Y)
        T = T - p["decay"] if p["linear_decay"] else np.exp(-p["threshold_decay"]) * T
        T = np.where(Y, p["recharge"], T) if p["reset"] else T + p["recharge"] * Y
        free = free & ~Y if p["single_pass"] else free


def icm(S, p):
    F, T, Y = 0 * S, 0 * S + p["threshold"], S < 0
    while True:
        F = p["feeding_kept"] * F + S + convolve(K, Y)
        Y = (F > T) & (S > 0)
        yield Moment(F, 0 * S, F, T, Y)
        T = p["threshold_kept"] * T + p["recharge"] * Y


def scm(S, p):
    W = np.where(K == 1, 0.1409, 0.1091) * (K > 0)
    U, E, Y = 0 * S, 0 * S + 1, S < 0
    while True:
        L = convolve(W, Y)
        U = p["activity_kept"] * U + S * L + S
        E = p["threshold_kept"] * E + p["recharge"] * Y
        Y = U > E
        yield Moment(S, L, U, E, Y)


def clearly_above(U, E):
    """SPCNN's equations make exact ties, which rounding must not decide."""
    return U > E * (1 + 1e-12)


def spcnn(S, p, passes=clearly_above):
    alpha_f, beta = np.log(1 / S[S > 0].std()), (S.max() / p["split"] - 1) / 6
    V = np.exp(-alpha_f) + 1 + 6 * beta
    M = (1 - np.exp(-3 * alpha_f)) / (1 - np.exp(-alpha_f)) + 6 * beta * np.exp(-alpha_f)
    alpha_e = np.log(V / (p["split"] * M))
    U, E, Y = 0 * S, 0 * S, S < 0
    while True:
        L = convolve(K, Y)
        U = np.exp(-alpha_f) * U + S * (1 + beta * L)
        Y = passes(U, E)
        yield Moment(S, L, U, E, Y)
        E = np.exp(-alpha_e) * E + V * Y
