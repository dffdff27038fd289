"""Scenes so simple that each shows one thing. The lessons use them."""

from dataclasses import replace

import numpy as np

from pcnn_desktop.experiments import scenes
from pcnn_desktop.experiments.scenes import Scene


def neurons(*, count: int = 1) -> Scene:
    """A row of up to three pixels: 0.6, 0.45 and 0.2."""
    pixels = np.array([0.6, 0.45, 0.2], np.float32)[:count].reshape(1, count, 1)
    return Scene("Neurons", pixels, np.ones((1, count), np.uint8), ("Neuron",))


def pond(*, stones: int = 2) -> Scene:
    """An even 0.5, 80 × 160, with one or two small spots of 1, which are class 2."""
    y, x = np.ogrid[:80, :160]
    truth = np.ones((80, 160), np.uint8)
    for row, column in ((46, 38), (32, 122))[:stones]:
        truth[np.hypot(y - row, x - column) < 4] = 2
    return Scene("Pond", (truth / 2).astype(np.float32)[..., None], truth, ("Water", "Stone"))


def disc(*, seed: int = 0) -> Scene:
    """A disc, class 2, uniform on (0.6, 0.95), on a ground uniform on (0.28, 0.45). 64 × 64."""
    y, x = np.ogrid[:64, :64]
    truth = (1 + (np.hypot(y - 31.5, x - 31.5) < 22)).astype(np.uint8)
    pixels = scenes.uniform_pixels(truth, [[0.28], [0.6]], [[0.45], [0.95]], seed)
    return Scene("Disc", pixels, truth, ("Ground", "Disc"))


def colour_in_grey(*, seed: int = 0) -> Scene:
    """The thesis's colour scene with its channels averaged, in which the classes vanish (Figure 2.20b)."""
    colour = scenes.colour(seed=seed)
    return replace(colour, name="Three colours, in grey", pixels=colour.pixels.mean(axis=2, keepdims=True))
