"""The ground that the objects lie on: how it is lit, and whether they are darker or brighter than it.

Several guesses are tried on the sketch. The best is the one whose objects' outline follows the image's edges
most closely: a guess that is too stiff draws lines through plain ground, and one that is too supple hollows
out large objects. The variance ratio would not do, as it likes to split a stain from clean paper.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.methods.automatic.sketch import LAG, Sketch

PARTS = (4, 8, 16, 32, 64)
"""The windows tried for an opening or a closing, as parts of the image's side."""


@dataclass(frozen=True)
class Ground:
    """An object's height above the ground is (grey − level) × gain. For dark objects the gain is negative.

    `level`, `gain` and `objects` have the sketch's shape.
    """

    name: str
    dark: bool
    level: Array
    gain: Array
    objects: Mask
    score: float


def best_ground(sketch: Sketch, polarities: Sequence[bool], progress: Progress) -> Ground:
    """The best of all the guesses, for dark objects (True), bright ones, or either."""
    return max(_guesses(sketch, polarities, progress), key=lambda ground: ground.score)


def local_ground(sketch: Sketch, dark: bool, parts: int) -> Ground:
    """A smoothed opening, or for dark objects a closing, which removes all that is narrower than it."""
    window = sketch.window(parts)
    level = cv2.morphologyEx(
        sketch.grey, cv2.MORPH_CLOSE if dark else cv2.MORPH_OPEN, np.ones(window, np.uint8)
    )
    level = cv2.blur(level, sketch.window(2 * parts), borderType=cv2.BORDER_REPLICATE)
    return _judged(sketch, f"{'closing' if dark else 'opening'}, 1/{parts} wide", dark, level)


def _guesses(sketch: Sketch, polarities: Sequence[bool], progress: Progress) -> Iterator[Ground]:
    for name, light, favour in (
        ("even", np.zeros_like(sketch.grey), 1.005),
        ("smooth", _smooth_light(sketch), 1),
    ):
        rest = sketch.grey - light
        above = sketch.split(rest)
        for dark in polarities:
            bare = rest[sketch.valid & (above == dark)]
            yield _judged(sketch, name, dark, light + (np.median(bare) if bare.size else 0), favour)
    for tried, parts in enumerate(PARTS):
        progress(tried / len(PARTS), "Finding the ground")
        if sketch.window(parts)[0] > LAG + 2:
            yield from (local_ground(sketch, dark, parts) for dark in polarities)


def _judged(sketch: Sketch, name: str, dark: bool, level: Array, favour: float = 1) -> Ground:
    """Dark objects absorb a share of the light, so their depth is measured against it."""
    gain = np.ones_like(level)
    if dark:
        usual = max(float(level.mean()), 1e-6)
        gain = -usual / np.maximum(level, usual / 4)
    objects = sketch.split((sketch.grey - level) * gain)
    # The same outline can be read either way round, and then the objects are the lesser side.
    favour *= 0.98 if objects[sketch.valid].mean() > 0.5 else 1
    return Ground(name, dark, level, gain, objects, favour * sketch.agreement(objects != dark))


def _smooth_light(sketch: Sketch) -> Array:
    """A cubic surface: fitted first to the slopes, of which edges are outliers, and then to both sides."""
    every = max(LAG, int(np.sqrt(sketch.grey.size) / 42))
    rows, columns = (np.linspace(-1, 1, side)[:, None] ** np.arange(4) for side in sketch.grey.shape)
    down, across = np.array([(i, j) for i in range(4) for j in range(4 - i)][1:]).T
    terms = rows[::every, None, down] * columns[None, ::every, across]
    grey, valid = sketch.grey[::every, ::every], sketch.valid[::every, ::every]

    def slopes(image: Array) -> Array:
        return np.concatenate(
            (
                np.diff(image, axis=0)[valid[1:] & valid[:-1]],
                np.diff(image, axis=1)[valid[:, 1:] & valid[:, :-1]],
            )
        )

    def surface(factors: Array) -> Array:
        return np.einsum("rk,ck->rc", rows[:, down] * factors[: len(down)], columns[:, across]).astype(
            np.float32
        )

    term_slopes, grey_slopes = slopes(terms), slopes(grey)
    factors = np.zeros(len(down))
    if len(grey_slopes) < 10 * len(factors):
        return surface(factors)
    for _ in range(6):
        misfit = np.abs(grey_slopes - np.einsum("pi,i->p", term_slopes, factors))
        trust = 1 / (1 + (misfit / (2.5 * np.median(misfit) + 1e-6)) ** 2)
        factors = _least_squares(term_slopes * trust[:, None], grey_slopes * trust)
    for _ in range(2):
        above = sketch.split(sketch.grey - surface(factors))[::every, ::every]
        factors = _least_squares(np.dstack((terms, above, ~above))[valid], grey[valid])
    return surface(factors)


def _least_squares(terms: Array, values: Array) -> Array:
    return np.linalg.lstsq(np.einsum("pi,pj->ij", terms, terms), np.einsum("pi,p->i", terms, values))[0]
