"""The kinds of feature. To add one, write its function here, name it in CURRENT_KINDS and refit relevance.

A model names the kinds that it was fitted on and cannot be fitted again, so a released measure never changes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.features.derivatives import ScaleSpace
from pcnn_desktop.features.slices import as_slices, filtered

Measure: TypeAlias = Callable[[ScaleSpace, int], Array]
"""Gives a kind's maps at one level of the pyramid."""

VERSION_1_KINDS = ("colour", "curvature", "roughness", "coherence", "direction", "grain")
CURRENT_KINDS = (*VERSION_1_KINDS, "relief")
"""What new models are fitted on. Colour always comes first."""
VOLUME_KINDS = (*CURRENT_KINDS, "slope")
"""The same for volumes."""


@dataclass(frozen=True)
class FeatureKind:
    """A feature that has `maps` maps, or else one for each component, at each of its `levels`.

    It grows as the image's gain to the `gain_power`. Before any sample is seen it counts as `weight`, times
    `fading` for each coarser level. A `texture` describes a patch, and so cannot place a border exactly.
    """

    measure: Measure | None
    levels: range
    maps: int | None = 1
    gain_power: float = 0.5
    weight: float = 1.0
    fading: float = 0.9
    texture: bool = True


def _curvature(space: ScaleSpace, level: int) -> Array:
    """The two principal curvatures of lightness, as signed square roots."""
    return space.derivatives(level).curvatures


def _roughness(space: ScaleSpace, level: int) -> Array:
    """The square root of the mean curvature, of either sign, of the level two below."""
    return np.sqrt(space.derivatives(level - 2).roughness)


def _coherence(space: ScaleSpace, level: int) -> Array:
    """How far the slopes of the level two below share one direction, from 0 to 1."""
    return np.sqrt(np.square(_direction(space, level)).sum(axis=0))


def _direction(space: ScaleSpace, level: int) -> Array:
    """Which direction that is."""
    return space.derivatives(level - 2).direction


def _grain(space: ScaleSpace, level: int) -> Array:
    """The roughness of the plane itself, averaged as widely as this level."""
    grain = space.derivatives(0).roughness
    for below in range(2, level):
        grain = space.coarser(grain, below)
    return np.sqrt(grain)


def _relief(space: ScaleSpace, level: int) -> Array:
    """The square roots of how far lightness stands above and below what a small disc can reach.

    Unlike a curvature, it is nothing beside an edge or a line.
    """
    lightness = space.components[level][0]
    relief = np.empty((2, *lightness.shape), np.float32)

    def hat(kind: int, rows: Array) -> Array:
        return np.sqrt(cv2.morphologyEx(rows, kind, _DISC))

    for kind, out in zip((cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT), relief, strict=True):
        filtered(partial(hat, kind), lightness, len(_DISC), out)
    return relief


def _slope(space: ScaleSpace, level: int) -> Array:
    """How lightness rises along z, y and x, as signed square roots. It tells the sides of an organ apart."""
    lightness = space.components[level][0]
    padded, inner = np.pad(as_slices(lightness), 1, "reflect"), slice(1, -1)
    along = (np.moveaxis(padded, axis, 0)[:, inner, inner] for axis in range(3))
    rises = np.array([np.moveaxis(each[2:] - each[:-2], 0, axis) for axis, each in enumerate(along)])
    return np.copysign(np.sqrt(np.abs(rises)), rises).reshape(3, *lightness.shape)


_TOP = 99
_DISC = np.pad(np.ones((3, 3), np.uint8), 1, constant_values=1)
_DISC[::4, ::4] = 0

KINDS = {
    "colour": FeatureKind(None, range(_TOP), maps=None, gain_power=1, weight=2.4, fading=0.7, texture=False),
    "curvature": FeatureKind(_curvature, range(1, _TOP), maps=2, texture=False),
    "roughness": FeatureKind(_roughness, range(2, _TOP), weight=1.8, fading=0.94),
    "coherence": FeatureKind(_coherence, range(2, _TOP), gain_power=0, weight=1.2),
    "direction": FeatureKind(_direction, range(2, _TOP), maps=2, gain_power=0, weight=0.55),
    "grain": FeatureKind(_grain, range(3, _TOP), weight=1.8, fading=0.94),
    "relief": FeatureKind(_relief, range(1, 5), maps=2, texture=False),
    "slope": FeatureKind(_slope, range(2, 4), maps=3, weight=0.7, texture=False),
}
