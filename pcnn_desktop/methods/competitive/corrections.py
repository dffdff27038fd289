"""Learning stroke by stroke, so that a correction changes what it is about and leaves the rest alone.

What the user has left alone counts as accepted. A correction proposes a fresh fit, of which only the changes
towards its own class are taken, and only where its front reaches or the pixels are much like its own.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.core.threads import bands, spread
from pcnn_desktop.features.links import pool
from pcnn_desktop.features.plane_features import CoarseGrid, PlaneFeatures, features_of, latest
from pcnn_desktop.features.slices import eroded
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.classifier import Classifier, class_weights, on_grid
from pcnn_desktop.methods.competitive.evidence import certain, lead_of
from pcnn_desktop.methods.competitive.learning import Learned, fit_afresh, found
from pcnn_desktop.methods.competitive.lines import find_lines
from pcnn_desktop.methods.competitive.metric import Metric
from pcnn_desktop.methods.competitive.reach import distances
from pcnn_desktop.methods.competitive.sampling import Pixels, first_of_each, join
from pcnn_desktop.methods.competitive.strokes import Painted, rounds_of, strokes_of

_CHECKPOINTS, _LATEST = 8, 4
"""Every eighth round is remembered, and the latest few, so that Undo or erasing repeats few rounds."""
_COMPARED = 64


def learn(
    examples: Sequence[Sampled], shown: Sampled | None, settings: Settings, progress: Progress
) -> Learned:
    """What all the strokes teach. The rounds that an earlier call went through are not repeated."""
    strokes, plane = tuple(map(strokes_of, examples)), None if shown is None else shown.plane
    size = settings["feature_size"]

    def replay() -> Learned:
        rounds = rounds_of(examples)
        known: dict[Hashable, Learned] = rounds[0][0].sampled.plane.remember("competitive rounds", dict)
        chain = [tuple(each.key for each in painted) for painted in rounds]
        keys = [(size, *chain[: index + 1]) for index in range(len(rounds))]
        last = max((index for index, key in enumerate(keys) if key in known), default=0)
        if (learned := known.get(keys[last])) is None:
            first = found(rounds[0], plane, settings, part(progress, 0, 1 / len(rounds)))
            learned, last = known.setdefault(keys[0], first), 0
        basis, kept = learned.training.basis, plane or rounds[-1][-1].sampled.plane
        read = lru_cache(2)(lambda each: features_of(each, basis, silent, keep=each is kept))
        for index in range(last + 1, len(rounds)):
            for painted in rounds[index]:
                progress(index / len(rounds), "Learning the corrections")
                learned = _corrected(learned, painted, read, settings)
            known[keys[index]] = learned
        for key in known.keys() - {*keys[::_CHECKPOINTS], *keys[-_LATEST:]}:
            known.pop(key, None)
        return replace(learned, painted=sum(int(each.counts.sum()) for each in strokes))

    return latest(examples[0].plane, "learned", (size, strokes), replay)


def _corrected(
    learned: Learned, painted: Painted, read: Callable[[Plane], PlaneFeatures], settings: Settings
) -> Learned:
    """What is known after some more strokes on one plane."""
    plane, training, evidence = painted.sampled.plane, learned.training, learned.classifier.evidence
    accepted = evidence.of(training.population.features) if learned.accepted is None else learned.accepted
    is_new = painted.plane not in training.planes
    if is_new and painted.sampled.follows:
        accepted = np.hstack([accepted, evidence.of(read(plane).grid.population)])
    elif is_new:  # The user has seen it as the model gives it.
        adapted = learned.model.adapt_to(plane, {"smoothness": None}, silent)
        accepted = np.hstack([accepted, adapted.evidence.of(adapted.features.grid.population)])
    features = read(plane)
    if is_new:
        training, kept = training.with_plane(painted, features)
        accepted = accepted[:, kept]
    training, drawn = training.with_samples(painted, features)
    grid, index, classes = features.grid, training.planes.index(painted.plane), training.classes
    fronts = learned.fronts.get(painted.plane, np.zeros((len(classes), *grid.valid.shape), np.float32))
    flat = fronts.reshape(len(classes), -1).copy()
    missed = _missed(drawn, evidence.of(drawn.features) + flat[:, drawn.points], classes)
    if not (missed or is_new):
        return replace(learned, training=training, accepted=accepted)

    examples = _emphasised(training.examples, list(missed.values()))
    fresh = fit_afresh(replace(training, examples=examples), index, plane, grid, settings)
    population, accepted, reached = training.population, accepted.copy(), {}
    here = np.flatnonzero(population.planes == index)
    proposed, points = fresh.classifier.evidence.of(population.features[:, here]), population.points[here]
    # The more planes have been accepted, the less one stroke may overturn.
    compact = max(each.class_layout.compact for each in (learned, fresh)) / len(training.planes)
    length = float(np.interp(compact, (0, 1), constants.FRONT_LENGTH))
    allowed = constants.MOST_TURNED * len(classes) / len(training.planes)
    earlier = learned.corrected or drawn.only(slice(0))
    before = on_grid(evidence, grid) + fronts
    pool(before, grid.links, 1, grid.thickness)
    for layer, pixels in missed.items():
        likeness, passable = _likeness(fresh.classifier.metric, grid, pixels, learned.training.examples)
        rim = _rim(before, layer)
        # Only scattered classes have twins, and a stroke on a border is like the ground beyond it.
        among_twins = learned.class_layout.compact < constants.SCATTERED and not rim[pixels.points].any()
        reached[layer] = _front(grid, pixels, passable if among_twins else likeness, length)
        repeats = np.cumprod(earlier.numbers == classes[layer]).sum() / constants.KEPT_PIXELS
        # Whoever corrects one class again and again has not accepted the result.
        most = allowed * (1 + constants.INSISTENCE * repeats)
        lead = lead_of(accepted[:, here], layer)
        reached[layer] = _held_back(reached[layer], lead_of(before, layer).ravel() > 0, most)
        change = np.maximum(lead_of(proposed, layer) - lead, 0)
        change[rim[points]] *= (
            rim[pixels.points].mean() ** 2
        )  # Borders move only for a stroke that is on one.
        accepted[layer, here] += change * np.maximum(
            reached[layer][points], _trust(likeness[points], lead, change, most)
        )
    accepted -= accepted.mean(axis=0)

    kept_pixels = [pixels.only(slice(constants.KEPT_PIXELS)) for pixels in missed.values()]
    corrected = join([*kept_pixels, earlier])
    corrected = corrected.only(slice(constants.MOST_KEPT_PIXELS))
    classifier = _refitted(fresh.classifier, join([corrected, training.examples]), population, accepted)
    for layer in missed:  # What the classifier could not learn is put right on the spot.
        if (region := reached[layer] > constants.FRONT_CORE).any():
            lead = lead_of(classifier.evidence.of(grid.features[:, region]) + flat[:, region], layer)
            flat[layer] += (
                max(constants.CORRECTED_LEAD - np.quantile(lead, 1 - constants.FRONT_CORE), 0)
                * reached[layer]
            )

    lines = find_lines(training, classifier.evidence, features)
    if learned.class_layout.lines:  # A class that another's stroke has worn thin is not made of lines.
        lines = lines.held_to(learned.class_layout.lines, painted.counts[classes] > 0)
    layout = replace(fresh.class_layout, lines=lines)
    return replace(
        learned,
        training=training,
        classifier=classifier,
        class_layout=learned.class_layout.towards(layout, constants.TUNING_STEP),
        reach=learned.reach + constants.TUNING_STEP * (fresh.reach - learned.reach),
        accepted=accepted,
        corrected=corrected,
        fronts={**learned.fronts, painted.plane: flat.reshape(fronts.shape)},
    )


def _missed(drawn: Pixels, evidence: Array, classes: Array) -> dict[int, Pixels]:
    """For each layer whose new samples correct it, those at which it did not surely lead."""
    missed = {}
    for layer in np.searchsorted(classes, np.unique(drawn.numbers)).tolist():
        own = drawn.numbers == classes[layer]
        unsure = own & (lead_of(evidence, layer) < constants.SURE_LEAD)
        if unsure.sum() >= constants.MISSED_SHARE * own.sum():
            missed[layer] = drawn.only(unsure)
    return missed


def _emphasised(examples: Pixels, corrections: Sequence[Pixels]) -> Pixels:
    """The examples, with each correction repeated until it has its share of its class."""
    parts = [examples]
    for pixels in corrections:
        wanted = int(constants.CORRECTION_SHARE * (examples.numbers == pixels.numbers[0]).sum()) - len(pixels)
        repeated = pixels.only(np.arange(max(wanted, 0)) % len(pixels))
        parts.append(replace(repeated, lots=np.linspace(0, 1, len(repeated))))
    every = join(parts)
    return every.only(np.argsort(every.lots, kind="stable"))


def _likeness(metric: Metric, grid: CoarseGrid, pixels: Pixels, examples: Pixels) -> tuple[Array, Array]:
    """At each point of the grid, from 0 where it is like another class's earlier `examples` to 1 where like
    the `pixels`.

    The second is for their front. It has room in proportion to how new they are to their class, so that it
    fills an object whose twin was sampled as another class.
    """
    points, own = metric.embed(grid.features), examples.numbers == pixels.numbers[0]

    def nearest(some: Pixels, count: int, points: Array) -> Array:
        known = metric.embed(some.features[:, :count])
        twice, squares = -2 * known.T, np.square(known).sum(axis=0)[:, None]
        parts = bands(points.shape[1], 2048)
        closest = np.hstack(spread(lambda part: (twice @ points[:, part] + squares).min(axis=0), parts))
        return np.maximum(closest + np.einsum("ij,ij->j", points, points), 0)

    to_others, to_pixels = (
        nearest(examples.only(~own), _COMPARED, points),
        nearest(pixels, constants.KEPT_PIXELS, points),
    )
    novelty = nearest(examples.only(own), _COMPARED, metric.embed(pixels.features)).mean()
    room = np.maximum(to_others, constants.FRONT_ROOM * novelty)
    return to_others / (to_others + to_pixels + 1e-9), room / (room + to_pixels + 1e-9)


def _trust(likeness: Array, lead: Array, change: Array, most: float) -> Array:
    """The share of a proposed `change` to their `lead` that points take, however far from the stroke.

    If that would turn over more than the share `most` of a class, only those most like the stroke take any.
    """
    trust = np.interp(likeness, constants.ALIKE, (0, constants.ALIKE_CHANGE))
    turned = np.sort(likeness[(lead <= 0) & (lead + trust * change > 0)])
    smaller = max(min((lead > 0).sum(), (lead <= 0).sum()), constants.SMALLEST_CLASS * len(lead))
    excess = len(turned) - 1 - int(most * smaller)
    return trust if excess < 0 else trust * (likeness > min(turned[excess], constants.ALIKE[1]))


def _held_back(front: Array, own: Array, most: float) -> Array:
    """A front, shortened until it would add no more than the share `most` to a class's `own` points."""
    beyond = np.sort(front[~own])[::-1]
    count = int(most * max(own.sum(), constants.SMALLEST_CLASS * len(own) / 2))
    if count >= len(beyond) or beyond[count] <= 0.5:
        return front
    return front ** (np.log(0.5) / np.log(min(beyond[count], 0.99)))


def _rim(evidence: Array, layer: int) -> Array:
    """The points of the grid that lie just outside of where a layer leads."""
    outside = lead_of(evidence, layer) <= 0
    return (outside & (eroded(outside.astype(np.uint8)) == 0)).ravel()


def _front(grid: CoarseGrid, pixels: Pixels, likeness: Array, length: float) -> Array:
    """How strongly a front from some pixels reaches each point of the grid, from 0 to 1."""
    sources, shape = np.zeros(grid.valid.size, bool), (1, *grid.valid.shape)
    sources[pixels.points] = True
    unlike = np.maximum(1 - likeness / constants.FRONT_LIKENESS, 0)
    distance = distances(sources.reshape(shape), 1 + constants.FRONT_TOLL * unlike.reshape(shape), grid)
    return np.exp(-np.square(distance.ravel() / length)) * np.minimum(2 * (1 - unlike), 1)


def _refitted(fresh: Classifier, samples: Pixels, population: Pixels, accepted: Array) -> Classifier:
    """A classifier in the fresh one's metric, which gives the population its accepted evidence."""
    count = len(fresh.classes)
    samples = samples.only(first_of_each(samples.numbers, max(constants.MOST_KEPT_PIXELS // count, 1)))
    samples = samples.only(np.argsort(samples.lots, kind="stable"))
    layer, leading = np.searchsorted(fresh.classes, samples.numbers), accepted.argmax(axis=0)
    points, weights = fresh.metric.embed(samples.features), constants.SAMPLE_WEIGHT * class_weights(layer)
    known = replace(fresh, points=points, targets=certain(layer, count), weights=weights)
    areas = np.bincount(leading, minlength=count)
    return known.joined(population.features, accepted, class_weights(leading, np.sqrt(areas)))
