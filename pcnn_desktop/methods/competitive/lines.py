"""Classes that are lines, such as vessels, cracks and membranes, and the fronts that run along them.

The evidence knows a line only as it was sampled, so it swells the strong ones and loses the faint. Fronts
start where the class leads, and follow the crest of a ridge. What they reach gains, and the rest loses.
"""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.engine.competition.line_fronts import run_fronts
from pcnn_desktop.features.plane_features import PlaneFeatures
from pcnn_desktop.features.ridges import ridges, segments
from pcnn_desktop.features.slices import as_slices
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence import Evidence, lead_of
from pcnn_desktop.methods.competitive.sampling import TrainingSet


@dataclass(frozen=True, eq=False)
class Lines:
    """How far each class is made of lines, from 0 to 1, and its `colours`, (classes, components).

    Those mix the components into a signal in which the class's samples stand 1 above their surroundings.
    """

    strengths: Array
    colours: Array

    def towards(self, other: "Lines", share: float) -> "Lines":
        """With the other's colours, and strengths a share of the way to its."""
        return Lines(self.strengths + share * (other.strengths - self.strengths), other.colours)


def find_lines(training: TrainingSet, evidence: Evidence, features: PlaneFeatures) -> Lines:
    """A class is made of lines if, on one plane, it is much longer than wide where the evidence finds it."""
    order, layer = training.order, training.layer
    population = training.population.features[:, : constants.LINE_POINTS]
    grain = population[order.colour(0)] - population[order.colour(2)]
    noise = grain @ grain.T / grain.shape[1]
    noise += (0.01 * noise.trace() + 1e-9) * np.eye(len(noise))
    contrasts = training.examples.features[order.colour(0)] - training.examples.features[order.colour(3)]
    grid, classes = features.grid, len(training.classes)
    strengths, colours = np.zeros(classes), np.zeros((classes, len(noise)))
    scattered = grid.scattered[: constants.LINE_POINTS]
    leader = evidence.of(grid.features[:, scattered]).argmax(axis=0)
    for own in range(classes):
        contrast = contrasts[:, layer == own].mean(axis=1)
        against = np.linalg.solve(noise, contrast)
        colours[own], points = against / (against @ contrast + 0.01), scattered[leader == own]
        if training.completeness < 1 and 0 < len(points) < constants.LINES_AREA * len(leader):
            strengths[own] = _strength(evidence, own, features, points)
    return Lines((1 - training.completeness) * strengths, colours)


def _strength(evidence: Evidence, own: int, features: PlaneFeatures, points: Array) -> float:
    """How far a class is made of lines. A few of its points show most classes to be solid."""
    few, many = (points[:count] for count in constants.CHORD_POINTS)
    if _slenderness(evidence, own, features, few) < constants.SOLID:
        return 0.0
    return float(np.interp(_slenderness(evidence, own, features, many), constants.SLENDER, (0, 1)))


def _slenderness(evidence: Evidence, own: int, features: PlaneFeatures, points: Array) -> float:
    """The typical ratio of a class's longest chord to its shortest, through some points of the grid."""
    grid, shape = features.grid, features.guide.shape[1:]
    thickness = features.pyramid.thickness if len(as_slices(features.guide[0])) > 1 else np.inf
    steps = segments(constants.CHORD, thickness)[:, ::2, -len(shape) :]
    centres = np.multiply(np.transpose(np.unravel_index(points, grid.valid.shape)), grid.strides)
    places = (centres[:, None, None] + steps).clip(0, np.subtract(shape, 1))
    found = evidence.of(features.pyramid.at(*places.reshape(-1, len(shape)).T))
    inside, middle = (found.argmax(axis=0) == own).reshape(places.shape[:-1]), steps.shape[1] // 2
    rays = np.array([inside[..., middle + 1 :], inside[..., middle - 1 :: -1]])
    chords = 1 + rays.cumprod(axis=-1).sum(axis=(0, -1))
    return float(np.exp(np.log(chords.max(axis=1) / chords.min(axis=1)).mean()))


def follow_lines(
    layers: Array, features: PlaneFeatures, lines: Lines, classes: Bytes, samples: Bytes | None
) -> None:
    """Add to the evidence of each class of lines what its line neurons say."""
    components = features.pyramid.levels[0][: lines.colours.shape[1]]
    for own in np.flatnonzero(lines.strengths).tolist():
        signal = np.tensordot(lines.colours[own].astype(np.float32), components, 1)
        straightness, crest, peak = ridges(signal, features.pyramid.thickness)
        ready = (straightness > constants.STRAIGHT) & (crest > constants.ON_CREST)
        leads = lead_of(layers, own) > constants.SEED_LEAD
        if features.valid is not None:
            ready &= features.valid
        if samples is not None:  # A rival's stroke on a line sends its own front first.
            rival = (samples > 0) & (samples != classes[own])
            ready &= ~run_fronts(ready & ~leads, rival, constants.LINE_WAVES)
        flank = np.clip((1 + constants.ON_CREST) / 2 - crest, 0, constants.FLANK, out=crest)
        flank *= np.minimum(peak / constants.LOW_PEAK, 1, out=peak)
        flank += constants.OFF_LINE
        np.copyto(flank, -constants.ON_LINE, where=run_fronts(ready, leads, constants.LINE_WAVES))
        layers[own] -= np.float32(lines.strengths[own]) * flank
