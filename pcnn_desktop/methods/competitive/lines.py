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
from pcnn_desktop.methods.competitive.evidence import Evidence, lead, lead_of
from pcnn_desktop.methods.competitive.sampling import TrainingSet


@dataclass(frozen=True, eq=False)
class Lines:
    """How far each class is made of lines, from 0 to 1, and its `colours`, (classes, components).

    Those mix the components into a signal in which the class's samples stand 1 above their surroundings.
    """

    strengths: Array
    colours: Array
    ground: int
    """The layer of the class with the largest area."""

    def towards(self, other: "Lines", share: float) -> "Lines":
        """With the other's colours, and strengths a share of the way to its."""
        return Lines(self.strengths + share * (other.strengths - self.strengths), other.colours, other.ground)

    def held_to(self, earlier: "Lines", free: Array) -> "Lines":
        """With no class stronger than it was earlier, unless it is one of the `free`."""
        held = np.minimum(self.strengths, earlier.strengths)
        return Lines(np.where(free, self.strengths, held), self.colours, self.ground)


def find_lines(training: TrainingSet, evidence: Evidence, features: PlaneFeatures) -> Lines:
    """A class is made of lines if, where it is found, it stands out and is much longer than wide."""
    order, layer = training.order, training.layer
    population = training.population.features[:, : constants.LINE_POINTS]
    grain = population[order.colour(0)] - population[order.colour(2)]
    noise = grain @ grain.T / grain.shape[1]
    noise += (0.01 * noise.trace() + 1e-9) * np.eye(len(noise))
    contrasts = training.examples.features[order.colour(0)] - training.examples.features[order.colour(3)]
    grid, classes = features.grid, len(training.classes)
    strengths, colours = np.zeros(classes), np.zeros((classes, len(noise)))
    scattered = grid.scattered[: constants.LINE_POINTS]
    some = grid.features[:, scattered]
    leader = lead(evidence.of(some))[0]
    for own in range(classes):
        contrast = contrasts[:, layer == own].mean(axis=1)
        against = np.linalg.solve(noise, contrast)
        colours[own] = against / (against @ contrast + 0.01)
    if training.completeness < 1:
        # A few of its points show most classes to be solid.
        (few, many), areas = constants.CHORD_POINTS, np.bincount(leader, minlength=classes)
        signals = colours @ (some[order.colour(0)] - some[order.colour(3)])
        found = np.bincount(leader, signals[leader, np.arange(len(leader))], classes) / np.maximum(areas, 1)
        prominent = found > constants.PROMINENT * np.abs(signals).mean(axis=1)
        small = np.flatnonzero(prominent & (areas < constants.LINES_AREA * len(leader))).tolist()
        first = _slenderness(evidence, features, {own: scattered[leader == own][:few] for own in small})
        likely = {own: scattered[leader == own][:many] for own in small if first[own] >= constants.SOLID}
        for own, ratio in _slenderness(evidence, features, likely).items():
            strengths[own] = np.interp(ratio, constants.SLENDER, (0, 1))
    return Lines((1 - training.completeness) * strengths, colours, int(np.bincount(leader).argmax()))


def _slenderness(evidence: Evidence, features: PlaneFeatures, through: dict[int, Array]) -> dict[int, float]:
    """The typical ratio of each layer's longest chord to its shortest, through some points of the grid."""
    if not through:
        return {}
    grid, shape, points = features.grid, features.guide.shape[1:], np.concatenate([*through.values()])
    owners = np.repeat([*through], [*map(len, through.values())])
    thickness = features.pyramid.thickness if len(as_slices(features.guide[0])) > 1 else np.inf
    steps = segments(constants.CHORD, thickness)[:, ::2, -len(shape) :]
    centres = zip(np.unravel_index(points, grid.valid.shape), grid.strides, shape, strict=True)
    places = [
        np.add.outer(at * stride, steps[..., axis]).clip(0, side - 1).ravel()
        for axis, (at, stride, side) in enumerate(centres)
    ]
    leader = lead(evidence.of(features.pyramid.at(*places)))[0].reshape(len(points), *steps.shape[:2])
    inside, middle = leader == owners[:, None, None], steps.shape[1] // 2
    rays = np.array([inside[..., middle + 1 :], inside[..., middle - 1 :: -1]])
    chords = 1 + rays.cumprod(axis=-1).sum(axis=(0, -1))
    ratios = np.log(chords.max(axis=1) / chords.min(axis=1))
    return {own: float(np.exp(ratios[owners == own].mean())) for own in through}


def follow_lines(
    layers: Array, features: PlaneFeatures, lines: Lines, classes: Bytes, samples: Bytes | None
) -> None:
    """Add to the evidence of each class of lines what its line neurons say.

    They judge between their class and the ground, and so have no say where a third class beats the ground.
    """
    components, axes = features.pyramid.levels[0][: lines.colours.shape[1]], layers.ndim - 1
    for own in np.flatnonzero(lines.strengths).tolist():
        signal = np.tensordot(lines.colours[own].astype(np.float32), components, 1)
        straightness, crest, peak = ridges(signal, features.pyramid.thickness)
        judged = np.ones(crest.shape, bool) if features.valid is None else features.valid.copy()
        for third in set(range(len(layers))) - {own, lines.ground}:
            judged &= layers[third] < layers[lines.ground]
        ready = judged & (straightness > constants.STRAIGHT[axes]) & (crest > constants.ON_CREST[axes])
        leads = lead_of(layers, own) > constants.SEED_LEAD
        if samples is not None:  # A rival's stroke on a line sends its own front first.
            rival = (samples > 0) & (samples != classes[own])
            ready &= ~run_fronts(ready & ~leads, rival, constants.LINE_WAVES)
        loss = np.clip((1 + constants.ON_CREST[axes]) / 2 - crest, 0, constants.FLANK, out=crest)
        loss *= np.minimum(peak / constants.LOW_PEAK, 1, out=peak)
        loss += constants.OFF_LINE
        loss *= judged & (axes == 2)  # In a volume, sheets are not straight, and must not lose by that.
        np.copyto(loss, -constants.ON_LINE[axes], where=run_fronts(ready, leads, constants.LINE_WAVES))
        layers[own] -= np.float32(lines.strengths[own]) * loss
