"""The stages of image fusion, on a photograph of coins."""

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.bundled import resource
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.progress import silent
from pcnn_desktop.experiments.scenes import Scene
from pcnn_desktop.files.images import read_image
from pcnn_desktop.restoration import fusion

BLURS = np.linspace(0.3, 5, 16)
"""The σ of each band of rows, from the middle of a copy to its blurred end."""
GAP = 8
"""The black columns between two pictures."""
CLOSE_UP = np.s_[:64, 112:184]
TINTS = np.array([(1.0, 0.6, 0.1), (0.2, 0.6, 1.0)], np.float32)


def sharp_coins() -> Array:
    """Float32 (height, width): four rows of three coins."""
    return read_image(resource("examples", "coins.png")).pixels[0, 14:, 184:, 0] / np.float32(255)


def photographs() -> Scene:
    """Two copies side by side. One is sharp in its upper half, and the other in its lower."""
    return _side_by_side("Two photographs", *(each.pixels[0] for each in _inputs()))


def sharpness() -> Scene:
    """The stimulus that fusion gives the network of each."""
    images = _inputs()
    stimuli = fusion.stimuli(fusion.inputs_of(images)[0], fusion.layers_of(images[0]), silent)
    return _side_by_side("Sharpness", *(stimulus for _, _, stimulus, _ in stimuli))


def winners() -> Scene:
    """Their fusion, orange where the first copy fires more, blue where the second does, and grey on a tie."""
    images = _inputs()
    grey = fusion.fuse(images, watcher=(maps := fusion.FiringMaps(images))).pixels[0]
    first, second = maps.image().pixels
    return _scene("Who fired more", np.sqrt(grey) * np.select([first > second, first < second], [*TINTS], 1))


def fused() -> Scene:
    """One coin of their plain mean, and of their fusion."""
    images = _inputs()
    mean = np.mean([each.pixels[0] for each in images], axis=0)
    return _side_by_side("Mean and fusion", mean[CLOSE_UP], fusion.fuse(images).pixels[0][CLOSE_UP])


def _inputs() -> list[Image]:
    sharp = sharp_coins()
    copies, rows = [sharp.copy(), sharp.copy()], np.arange(len(sharp))
    for copy, half in zip(copies, (rows[len(rows) // 2 :], rows[len(rows) // 2 :: -1]), strict=True):
        for band, sigma in zip(np.array_split(half, len(BLURS)), BLURS, strict=True):
            copy[band] = cv2.GaussianBlur(sharp, (0, 0), sigma)[band]
    return [Image(each[..., None], "Coins") for each in copies]


def _side_by_side(name: str, left: Array, right: Array) -> Scene:
    return _scene(name, np.hstack((left, np.zeros((len(left), GAP, 1)), right)))


def _scene(name: str, pixels: Array) -> Scene:
    return Scene(name, pixels.astype(np.float32), np.ones(pixels.shape[:2], np.uint8), ("Coins",))
