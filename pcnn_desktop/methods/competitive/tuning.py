"""How the method sets its own controls.

What matters most is whether the classes are a few solid regions, as in a photograph, or many small or thin
ones, such as nuclei, fields or membranes. The evidence from the samples shows which.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.methods.competitive.evidence import lead
from pcnn_desktop.methods.competitive.links import pool
from pcnn_desktop.methods.competitive.metric import USUAL_FEATURE_SIZE
from pcnn_desktop.methods.competitive.sampling import Material
from pcnn_desktop.methods.competitive.scene import Grid

B0, B1, S0, ST, S1, A, L0, LT, FD = 4, 2, 4, 6, 3, 0.9, 2.5, 10, 2.0


@dataclass(frozen=True)
class Character:
    """From 0 to 1: how `compact` the classes are, and how far it is texture that tells them apart."""

    compact: float
    textured: float


@dataclass(frozen=True)
class Tuning:
    """β, the strength a of reach, the `radius` of pooling in pixels, and the lenience ν of the feeding."""

    beta: float
    reach: float
    radius: float
    lenience: float


def feature_size(settings: Settings, material: Material) -> float:
    """Coarse features mislead from a few strokes, and help once samples cover a good share of the plane."""
    coverage = np.count_nonzero(material.population.numbers) / len(material.population.numbers)
    automatic = round(USUAL_FEATURE_SIZE + FD * min(4 * coverage, 1))
    return float(automatic if settings["feature_size"] is None else settings["feature_size"])


def tune(character: Character, settings: Settings, spacing: int, stride: int, say: float) -> Tuning:
    """The controls for a plane whose grid has this `spacing`, and which is a preview if `stride` is above 1.

    `say`, from 0 to 1, is how far the plane's own samples may speak for where its classes lie.
    """
    usual = round(B0 + B1 * character.compact, 1)
    beta = usual if settings["smoothness"] is None else settings["smoothness"]
    reach = round(A * say * character.compact**2, 2) if settings["reach"] is None else settings["reach"]
    radius = (S0 + ST * character.textured) / stride + S1 * character.compact * spacing
    return Tuning(beta, reach if say else 0.0, radius * beta / usual, L0 + LT * character.textured)


def judge(evidence: Array, grid: Grid, texture_share: float) -> Character:
    """The character of a plane, from its evidence on the grid."""
    layer, margin = lead(evidence)
    weight = (np.square(margin) * grid.valid).ravel()
    whole = np.interp(_pieces(layer, weight), (1.5, 3), (1, 0))
    pooled = evidence.copy()
    pool(pooled, grid.links, 6)
    solid = np.interp(_lost(layer, lead(pooled)[0], weight), (0.06, 0.12), (1, 0))
    return Character(float(whole * solid), float(np.interp(texture_share, (0.15, 0.5), (0, 1))))


def _pieces(layer: Array, weight: Array) -> float:
    """In how many pieces a typical class lies: (Σ m)² / Σ m² over its pieces' weights m."""
    counts = []
    for each in np.unique(layer):
        piece = cv2.connectedComponents((layer == each).astype(np.uint8), connectivity=4)[1]
        masses = np.bincount(piece.ravel(), weight)[1:]
        counts.append(max(1, masses.sum() ** 2 / (masses @ masses + 1e-12)))
    return float(np.exp(np.log(counts).mean()))


def _lost(layer: Array, after: Array, weight: Array) -> float:
    """The mean share of a class's weight that goes to other classes. Thin classes lose much to pooling."""
    held, lost = (np.bincount(layer.ravel(), each) for each in (weight, weight * (after != layer).ravel()))
    return float(np.mean(lost / (held + 1e-12)))
