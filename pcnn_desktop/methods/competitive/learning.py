"""A fresh fit to some samples, taken all at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.engine.report import Note
from pcnn_desktop.features.components import choose_basis
from pcnn_desktop.features.links import pool
from pcnn_desktop.features.plane_features import CoarseGrid, features_of
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.augmentation import with_borders, with_drift
from pcnn_desktop.methods.competitive.bit_depth import magnitudes
from pcnn_desktop.methods.competitive.classifier import Classifier, check_distinct, class_weights, on_grid
from pcnn_desktop.methods.competitive.evidence import certain
from pcnn_desktop.methods.competitive.lines import find_lines
from pcnn_desktop.methods.competitive.metric import learn_metric
from pcnn_desktop.methods.competitive.model import CompetitiveModel
from pcnn_desktop.methods.competitive.palette import colours_of, learn_palette
from pcnn_desktop.methods.competitive.reach import reach
from pcnn_desktop.methods.competitive.sampling import Pixels, TrainingSet, first_of_each, join
from pcnn_desktop.methods.competitive.strokes import Painted
from pcnn_desktop.methods.competitive.tuning import ClassLayout, choose_reach, estimate_layout, tune

_PALETTE_POINTS, _PALETTE_EXAMPLES = 3000, 8


@dataclass(frozen=True, eq=False)
class Learned:
    """All that the strokes so far have taught. `painted` counts their pixels.

    `accepted`, (classes, population), is the evidence that the population should have, and is None until a
    correction. `corrected` holds some pixels of the corrections, the latest first, and `fronts` what they add
    to the evidence on each plane's grid.
    """

    training: TrainingSet
    classifier: Classifier
    class_layout: ClassLayout
    reach: float
    feature_size: float
    magnitudes: Array
    painted: int = 0
    accepted: Array | None = None
    corrected: Pixels | None = None
    fronts: Mapping[object, Array] = field(default_factory=dict)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Remarks on classes that look alike. Until a correction, InputError if nothing can be told apart."""
        return check_distinct(self.training, refuse=self.corrected is None)

    @cached_property
    def model(self) -> CompetitiveModel:
        """The part that carries over to other planes."""
        training, evidence = self.training, self.classifier.evidence
        # A few examples join the population, so that no class is missing from the palette.
        few = training.examples.only(first_of_each(training.examples.numbers, _PALETTE_EXAMPLES))
        pixels = join([training.population.only(slice(_PALETTE_POINTS)), few])
        guessed = evidence.of(pixels.features).argmax(axis=0)
        layer = np.where(pixels.numbers, np.searchsorted(training.classes, pixels.numbers), guessed)
        return CompetitiveModel(
            training.basis,
            self.classifier,
            learn_palette(colours_of(pixels.features, training.order), layer),
            self.class_layout,
            self.feature_size,
            evidence.remoteness(pixels.features),
            training.backgrounds,
            self.magnitudes,
        )


def found(strokes: Sequence[Painted], shown: Plane | None, settings: Settings, progress: Progress) -> Learned:
    """Learn from the first round of strokes. Only the plane that is `shown` is sure to keep its features."""
    basis = choose_basis([each.sampled.plane for each in strokes])
    classes = np.flatnonzero(np.sum([each.counts for each in strokes], axis=0)).astype(np.uint8)
    training = TrainingSet.empty(basis, classes)
    fullest = int(np.argmax([np.count_nonzero(each.counts) for each in strokes]))
    for index, painted in enumerate(strokes):
        plane, stage = painted.sampled.plane, part(progress, index / len(strokes), (index + 1) / len(strokes))
        features = features_of(plane, basis, stage, keep=plane is shown or len(strokes) == 1)
        training = training.with_plane(painted, features)[0].with_samples(painted, features)[0]
        if index == fullest:
            judged = features
    learned = fit_afresh(training, fullest, strokes[fullest].sampled.plane, judged.grid, settings)
    lines = find_lines(training, learned.classifier.evidence, judged)
    return replace(learned, class_layout=replace(learned.class_layout, lines=lines))


def fit_afresh(
    training: TrainingSet, index: int, plane: Plane, grid: CoarseGrid, settings: Settings
) -> Learned:
    """Fit the examples, see how the classes lie on one of the planes, and adopt the surer of the population.

    The classes first count alike. They then weigh by the areas that this gives them, and never by how much
    of each was painted. A mask needs no such help with its borders.
    """
    layer, classes, population = training.layer, training.classes, training.population
    sizes = constants.USUAL_FEATURE_SIZE, constants.MASK_FEATURE_SIZE
    size = settings["feature_size"] or float(np.interp(training.completeness, (0, 1), sizes).round())
    examples = with_drift(with_borders(training), training, plane.rgb)
    exponent = constants.SIZE_EXPONENT * (1 - training.completeness)
    metric, textured, thin = learn_metric(training, examples, size)
    targets, weights = certain(layer, len(classes)), class_weights(layer)
    classifier = Classifier(classes, metric, metric.embed(examples), targets, weights, exponent)

    first, near = on_grid(classifier.evidence, grid), training.near(index, grid)
    layout = estimate_layout(first, grid, textured, thin)
    strength = choose_reach(layout, first, near, grid)
    if strength:
        first += reach(first, near, grid, strength)
    pool(
        first,
        grid.links,
        tune(layout, {"smoothness": None}, plane, grid).radius / grid.stride,
        grid.thickness,
    )
    so_far, here = np.empty((len(classes), len(population)), np.float32), population.planes == index
    so_far[:, here] = first.reshape(len(classes), -1)[:, population.points[here]]
    so_far[:, ~here] = classifier.evidence.of(population.features[:, ~here])

    areas = np.bincount(so_far.argmax(axis=0), minlength=len(classes)) + constants.LEAST_AREA
    classifier = replace(classifier, weights=class_weights(layer, areas**exponent))
    unsampled = population.numbers == 0
    if training.completeness < 1:
        classifier = classifier.extended(population.features[:, unsampled], so_far[:, unsampled])
    return Learned(training, classifier, layout, strength, size, magnitudes(plane, training.basis))
