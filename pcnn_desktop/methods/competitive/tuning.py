"""How the method sets its own controls.

What matters most is whether the classes are a few solid regions, as in a photograph, or many small or thin
ones, such as nuclei, fields or membranes. The evidence from the samples shows which.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.features.links import pool
from pcnn_desktop.features.plane_features import CoarseGrid
from pcnn_desktop.features.slices import components_of, eroded, thickness_of
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import lead
from pcnn_desktop.methods.competitive.lines import Lines
from pcnn_desktop.methods.competitive.reach import reach


@dataclass(frozen=True)
class ClassLayout:
    """From 0 to 1: how `compact` and how `thin` the classes are, and how far texture tells them apart."""

    compact: float
    textured: float
    thin: float = 0.0
    lines: Lines | None = None

    @property
    def numbers(self) -> Array:
        """All but the lines."""
        return np.array([self.compact, self.textured, self.thin])

    def towards(self, other: "ClassLayout", share: float) -> "ClassLayout":
        """A share of the way to another."""
        lines = self.lines and other.lines and self.lines.towards(other.lines, share)
        compact, textured, thin = (self.numbers + share * (other.numbers - self.numbers)).tolist()
        return ClassLayout(compact, textured, thin, lines)


@dataclass(frozen=True)
class Tuning:
    """β, the `radius` of pooling in pixels, the lenience ν of the feeding, and the strength a of reach."""

    beta: float
    radius: float
    lenience: float
    reach: float = 0.0
    lines: Lines | None = None

    def at_stride(self, stride: int) -> "Tuning":
        """For a preview, which has lost the lines, and whose nearby colours are those of other objects."""
        lines = self.lines if stride == 1 else None
        return replace(self, radius=self.radius / stride, lenience=self.lenience * stride**2, lines=lines)


def tune(class_layout: ClassLayout, settings: Settings, plane: Plane, grid: CoarseGrid) -> Tuning:
    """The controls with reach off. Compact classes are pooled in proportion to the plane's size."""
    thickness = thickness_of(plane.spacing) if math.prod(plane.shape[:-2]) > 1 else math.inf
    flat = float(np.interp(thickness, constants.THICK_SLICES, (0, 1)))
    smoothing, compact = constants.VOLUME_SMOOTHING ** (1 - flat), flat * class_layout.compact
    usual = round(smoothing * constants.BETA + constants.COMPACT_BETA * compact, 1)
    beta = usual if settings["smoothness"] is None else settings["smoothness"]
    finer = constants.THIN_POOLING**class_layout.thin
    radius = finer * (constants.RADIUS + constants.TEXTURE_RADIUS * flat * class_layout.textured)
    radius += constants.COMPACT_RADIUS * compact * grid.stride
    lenience = finer * (constants.LENIENCE + constants.TEXTURE_LENIENCE * class_layout.textured)
    lines = class_layout.lines
    followed = lines if beta and lines and lines.strengths.any() else None
    lenience *= constants.LINE_LENIENCE ** float(
        followed.strengths.max() if followed and len(plane.shape) == 2 else 0
    )
    return Tuning(beta, radius * beta / usual, smoothing * lenience, lines=followed)


def choose_reach(class_layout: ClassLayout, evidence: Array, strokes: Mask, grid: CoarseGrid) -> float:
    """The strength of reach, on a plane that has its fair share of the samples.

    Reach is there to settle doubtful pixels. If it would overturn sure ones, the classes are scattered.
    """
    if not class_layout.compact:
        return 0.0
    layer, weight = _weighed(evidence, grid)
    after = lead(evidence + reach(evidence, strokes, grid, constants.STRONGEST_REACH))[0]
    overturned = weight @ (after != layer).ravel() / (weight.sum() + 1e-12)
    reach_gate = np.interp(overturned, constants.OVERTURNED, (1, constants.LEAST_REACH_GATE))
    return round(float(constants.STRONGEST_REACH * reach_gate * class_layout.compact**2), 2)


def estimate_layout(evidence: Array, grid: CoarseGrid, texture_share: float, thin: float) -> ClassLayout:
    """How the classes lie in a plane, from its evidence on the grid."""
    layer, weight = _weighed(evidence, grid)
    whole = np.interp(_component_count(layer, weight), constants.COMPACT_PIECES, (1, 0))
    pooled = evidence.copy()
    pool(pooled, grid.links, constants.SOLID_RADIUS, grid.thickness)
    solid = np.interp(_lost(layer, lead(pooled)[0], weight), constants.SOLID_LOSS, (1, 0))
    return ClassLayout(
        float(whole * solid * (1 - thin)),
        float(np.interp(texture_share, constants.TEXTURE_SHARE, (0, 1))),
        thin,
    )


def _weighed(evidence: Array, grid: CoarseGrid) -> tuple[Array, Array]:
    """The leading layer at each point, and the flat weights by which the surer points count for more."""
    layer, margin = lead(evidence)
    return layer, (np.square(margin) * grid.valid).ravel()


def _component_count(layer: Array, weight: Array) -> float:
    """In how many pieces a typical class lies: (Σ m)² / Σ m² over its pieces' weights m.

    The class is eroded first, so that a web of thin lines does not pass for one piece.
    """
    counts = []
    for each in np.unique(layer):
        piece = components_of(eroded((layer == each).astype(np.uint8)))
        masses = np.bincount(piece.ravel(), weight)[1:]
        counts.append(max(1, masses.sum() ** 2 / (masses @ masses + 1e-12)))
    return float(np.exp(np.log(counts).mean()))


def _lost(layer: Array, after: Array, weight: Array) -> float:
    """The mean share of a class's weight that goes to other classes. Thin classes lose much to pooling."""
    held, lost = (np.bincount(layer.ravel(), each) for each in (weight, weight * (after != layer).ravel()))
    return float(np.mean(lost / (held + 1e-12)))
