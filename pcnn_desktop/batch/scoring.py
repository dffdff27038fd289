"""Scoring an input's result against its truth, as more columns of the summary."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pcnn_desktop.analysis.matching import as_samples, as_truth
from pcnn_desktop.analysis.object_scores import match_objects
from pcnn_desktop.analysis.scores import confusion
from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.manifests import ImageSummary, checksum
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.comparison.object_truth import read_any_truth
from pcnn_desktop.comparison.truth import SCORES, misnumbered, renumbered
from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.table import Cell
from pcnn_desktop.files.labels import MASK_CLASSES, LabelImage, read_truth
from pcnn_desktop.files.outlines import read_object_ids
from pcnn_desktop.pipeline.result import Result

SETTLING_TRUTHS = 8


@dataclass(frozen=True)
class Truth:
    """A file, and how all the truths of its batch are read.

    `moves` has the class that the samples give to each number, where that is another, if there are samples.
    """

    path: Path
    of_objects: bool = False
    moves: Mapping[int, int] | None = None

    def fingerprint(self) -> str:
        """Changes whenever the same result could get other scores."""
        return f"{checksum(self.path)} {self.of_objects} {self.moves}"


def truths_of(procedure: Procedure, paired: Mapping[Input, Path]) -> dict[Input, Truth]:
    """Whether truths number objects or classes is settled once, as one with few objects could be either."""
    sampled = [source for source in paired if any(each.marks for each in procedure.images_named(source))]
    others = list(paired)[:: max(math.ceil(len(paired) / SETTLING_TRUTHS), 1)]
    of_objects, moves = False, None
    for source in dict.fromkeys([*sampled[:1], *others]):
        with suppress(InputError):  # The input is reported in its turn.
            labels, ids = read_any_truth(paired[source], procedure.project, opened := procedure.open(source))
            of_objects |= ids is not None
            if opened.marks and moves is None:
                moves = misnumbered(labels, opened)
    return {source: Truth(path, of_objects, moves) for source, path in paired.items()}


def scored(summary: ImageSummary, result: Result, truth: Truth) -> ImageSummary:
    """With each class's IoU in its row, and the scores of each unit in all of its rows."""
    scores, notes = score_units(result, truth)
    by_place = {tuple(each.place.items()): each for each in scores}
    axes = result.units[0].unit.place

    def with_scores(row: dict[str, Cell]) -> dict[str, Cell]:
        its = by_place[tuple((axis, row[axis]) for axis in axes)]  # type: ignore[misc]
        return row | {"IoU": its.iou.get(row["Class number"])} | its.whole

    return replace(summary, rows=[*map(with_scores, summary.rows)], notes=summary.notes + notes)


@dataclass(frozen=True)
class UnitScores:
    """The IoU of each label, and the scores of the whole unit by name. A unit with no truth has none."""

    place: dict[str, int]
    iou: dict[Cell, float]
    whole: dict[str, Cell]


def score_units(result: Result, truth: Truth) -> tuple[list[UnitScores], list[str]]:
    """The scores of each unit, and remarks on the truth, which is of the whole image."""
    first, under = result.units[0].unit, (slice(None), *result.extent.slices)
    image, result = first.image.as_volume() if first.volume else first.image, result.gathered()
    ids = read_object_ids(truth.path, image)[under] if truth.of_objects else None
    if ids is None:
        found = read_truth(truth.path, image, result.recipe.classes)
        labels, lookup, notes = _class_truth(result, truth, replace(found, labels=found.labels[under]))
    else:
        labels, lookup, notes = _object_truth(result, ids, image.is_volume)
    scores = []
    for each in result.units:
        planes, shape = slice(each.unit.planes.start, each.unit.planes.stop), each.labels.shape
        counted = confusion(lookup[each.labels], labels[planes].reshape(shape), each.labels > 0)
        if not counted.classes:
            scores.append(UnitScores(each.unit.place, {}, {}))
            continue
        present = {*np.unique(each.labels).tolist(), *(its.number for its in result.recipe.classes)}
        whole: dict[str, Cell] = {name: measure(counted) for name, measure in SCORES.items()}
        if ids is not None:
            matched = match_objects(each.objects.counted.ids, ids[planes].reshape(shape), each.labels == 0)
            whole |= {**matched.by_name(), "True objects": matched.true}
        scores.append(
            UnitScores(each.unit.place, {label: counted.iou(lookup[label]) for label in present}, whole)
        )
    return scores, notes


def in_words(images: Iterable[Sequence[Mapping[str, Cell]]]) -> str:
    """The mean over some images of each score, from the rows of each. Empty if none was scored."""
    means: dict[str, list[float]] = defaultdict(list)
    for rows in images:
        for name in (*SCORES, "Object F1"):
            cells = (row.get(name) for row in rows)
            if values := [cell for cell in cells if isinstance(cell, float) and math.isfinite(cell)]:
                means[name].append(statistics.fmean(values))
    return "; ".join(f"{name}: {statistics.fmean(values):.3f}" for name, values in means.items())


def _class_truth(result: Result, truth: Truth, found: LabelImage) -> tuple[Bytes, Array, list[str]]:
    """The true classes, the class of each of the result's labels, and remarks.

    Labels are matched to the truth only if the method has no samples, as that flatters them.
    """
    classes = result.recipe.classes
    if not classes:
        return found.labels, as_truth(result.labels, found.labels), []
    if truth.moves is not None:
        return renumbered(found.labels, truth.moves), np.arange(256), []
    if found.classes == MASK_CLASSES and result.background:
        labels, lookup = found.labels, _as_mask(result.background)
    else:
        numbers = {each.name: each.number for each in classes}
        named = all(each.name in numbers for each in found.classes)
        moves = {each.number: numbers[each.name] for each in found.classes} if named else {}
        labels, lookup = renumbered(found.labels, moves), np.arange(256, dtype=np.uint8)
    doubtful = bool(as_samples(labels, lookup[result.labels]))
    note = f"{truth.path.name} may number its classes otherwise than the model, and was scored as it stands."
    return labels, lookup, [note] * doubtful


def _object_truth(result: Result, ids: Array, volume: bool) -> tuple[Bytes, Array, list[str]]:
    """As `_class_truth`, with all objects as one class. Planes of a stack that have none are not scored."""
    whole = len(ids) == 1 or volume
    labels = ((ids > 0) + np.uint8(1)) * (ids.any(axis=(1, 2), keepdims=True) | whole)
    return labels, _as_mask(result.background) if result.background else as_truth(result.labels, labels), []


def _as_mask(background: int) -> Bytes:
    lookup = np.full(2**16, 2, np.uint8)
    lookup[0], lookup[background] = 0, 1
    return lookup
