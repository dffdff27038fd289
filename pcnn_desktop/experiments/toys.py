"""Scenes so simple that each shows one thing. The lessons use them."""

from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.experiments import scenes, stand_ins
from pcnn_desktop.experiments.scenes import Scene


def neurons(*, count: int = 1, upright: bool = False) -> Scene:
    """A row, or a column, of up to three pixels: 0.6, 0.45 and 0.2."""
    shape = (count, 1) if upright else (1, count)
    pixels = np.array([0.6, 0.45, 0.2], np.float32)[:count].reshape(*shape, 1)
    return Scene("Neurons", pixels, np.ones(shape, np.uint8), ("Neuron",))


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


def lamps(*, seed: int = 0) -> Scene:
    """A bright disc, a middling square and a dim ring, classes 2 to 4, all noisy, on black. 56 × 144."""
    y, x = np.ogrid[-27.5:28, -71.5:72]
    ring = abs(np.hypot(y, x - 47) - 14.5) < 5.5
    truth = np.select([np.hypot(y, x + 47) < 20, np.maximum(abs(y), abs(x)) < 18, ring], [2, 3, 4], 1)
    truth, brightest = truth.astype(np.uint8), np.array([[0.0], [0.95], [0.55], [0.36]])
    pixels = scenes.uniform_pixels(truth, 0.5 * brightest, brightest, seed)
    return Scene("Lamps", pixels, truth, ("Ground", "Disc", "Square", "Ring"))


def grain() -> Scene:
    """One of the evenly lit grains, 28 × 28."""
    grains, cut = stand_ins.grains(fade=0), np.s_[67:95, 69:97]
    return replace(grains, name="Grain", pixels=grains.pixels[cut].copy(), truth=grains.truth[cut].copy())


def vessels(*, seed: int = 0) -> Scene:
    """A red artery, class 2, and a blue vein, class 3, whose branches are all one purple. 184 × 256.

    Each has three branches, and a stroke along one of them. The last branch joins the two, and has no truth.
    """
    y, x = np.mgrid[:184, :256]
    branch, across = np.divmod(y - 6 * np.sin((x - 127.5) / 20) - 4.5, 25)
    inside, from_side = (branch >= 0) & (branch < 7), np.minimum(x, 255 - x)
    owner, from_trunk = np.where(branch % 2, 3, 2), np.where(branch % 2, 255 - x, x)
    along = inside & (from_side > 14) & ((from_trunk < 216) | (branch == 6))
    truth = np.where(along & (abs(across - 12.5) < 4.5), owner * (branch < 6), 1)
    side = np.where(x < 128, 2, 3)
    truth = np.where(abs(from_side - 14) < 8, side, truth).astype(np.uint8)
    tint = np.clip((47 - from_side) / 25, 0, 1) * ((truth == side) | (truth == 0)) * (5 - 2 * side)
    vessel = (0.5, 0.25, 0.5) + tint[..., None] * (0.35, 0, -0.35)
    pixels = np.where((truth == 1)[..., None], (0.92, 0.86, 0.78), vessel)
    pixels += np.random.default_rng(seed).normal(0, 0.02, pixels.shape)

    def paint(truth: Bytes) -> Bytes:
        trunks = (abs(from_side - 14) < 2) & (abs(y - 91.5) < 82)
        branches = np.isin(branch, (2, 3)) & (abs(across - 12.5) < 1.5) & along & (from_trunk < 206)
        tissue = np.isin(branch, (1, 3, 5)) & (across < 3) & (from_side > 30)
        return truth * (trunks | branches | tissue)

    pixels = pixels.clip(scenes.DARKEST, 1).astype(np.float32)
    names, colours = ("Tissue", "Artery", "Vein"), ("#e8dcc0", "#f03020", "#1080ff")
    return Scene("Vessels", pixels, truth, names, paint, colours=colours)


def clumps(*, seed: int = 0) -> Scene:
    """14 round cells, class 2, in clumps of 5, 4, 2 and 2, and one alone. 160 × 256."""
    y, x = np.ogrid[:160, :256]
    cells = (
        (30, 34, 19), (36, 68, 18), (62, 46, 18), (69, 79, 18), (94, 56, 17),
        (98, 176, 19), (92, 211, 19), (126, 196, 18), (129, 161, 17),
        (28, 134, 18), (47, 161, 17), (134, 72, 16), (128, 102, 17), (34, 222, 18),
    )  # fmt: skip
    out = np.min([np.hypot(y - row, x - column) / radius for row, column, radius in cells], axis=0)
    pixels = np.where(out < 1, 0.85 - 0.35 * out**3, 0.12) + np.random.default_rng(seed).normal(
        0, 0.03, out.shape
    )
    pixels = pixels.clip(scenes.DARKEST, 1).astype(np.float32)[..., None]
    return Scene("Cells", pixels, (1 + (out < 1)).astype(np.uint8), ("Background", "Cell"))


def colour_in_grey(*, seed: int = 0) -> Scene:
    """The thesis's colour scene with its channels averaged, in which the classes vanish (Figure 2.20b)."""
    colour = scenes.colour(seed=seed)
    return replace(colour, name="Three colours, in grey", pixels=colour.pixels.mean(axis=2, keepdims=True))
