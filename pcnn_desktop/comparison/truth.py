"""An image's truth image: bringing it in, and scoring results against it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pcnn_desktop.analysis.matching import as_samples, as_truth
from pcnn_desktop.analysis.scores import Confusion, confusion
from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.project.project import ProjectImage
from pcnn_desktop.render.errors import HIGH_TAIL, LOW_TAIL, common_numbers, error_kinds

SCORES: dict[str, Callable[[Confusion], float]] = {
    "Mean IoU": Confusion.mean_iou,
    "Accuracy": lambda scored: scored.accuracy,
    "Mean class accuracy": Confusion.mean_class_accuracy,
}


def misnumbered(truth: Bytes, project_image: ProjectImage) -> dict[int, int]:
    """The class that the samples give to each of the truth's numbers, where that is another number."""
    planes = sorted({mark.plane for mark in project_image.marks})
    return (
        as_samples(truth[planes], np.stack([project_image.samples(each) for each in planes]))
        if planes
        else {}
    )


def renumbered(truth: Bytes, moves: Mapping[int, int]) -> Bytes:
    """The truth with some of its numbers changed."""
    return np.array([moves.get(number, number) for number in range(256)], np.uint8)[truth] if moves else truth


def score(result: Result, truth: Bytes) -> Confusion:
    """The result of one unit against the image's truth, but for its margin and its ignored pixels.

    A method with no samples cannot know the truth's numbers, so its labels are matched to them first.
    """
    unit = result.units[0].unit
    labels, unit = result.units[0].labels[unit.core_slices], unit.inner or unit
    truth = truth[unit.planes.start : unit.planes.stop, *unit.view.slices].reshape(labels.shape)
    if (valid := unit.read().valid) is not None:
        truth = truth * valid
    if not result.recipe.classes:
        labels = as_truth(labels, truth)[labels]
    return confusion(labels, truth)


def score_table(scores: Mapping[str, Confusion], brightness: Array) -> Table:
    """A column for each named run: its scores, and the share of pixels wrong in each tail.

    `brightness` is the mean grey of each of 256 classes, which says which tail an error lies in.
    """
    numbers = np.arange(256, dtype=np.uint8)
    kinds = error_kinds(numbers[None, :], numbers[:, None], brightness)
    rows = {name: [measure(each) for each in scores.values()] for name, measure in SCORES.items()}
    for name, kind in (("High-tail errors", HIGH_TAIL), ("Low-tail errors", LOW_TAIL)):
        rows[name] = [
            each.counts[kinds == kind].sum() / max(each.counts.sum(), 1) for each in scores.values()
        ]
    cells: list[list[Cell]] = [[name, *map(_short_of_one, values)] for name, values in rows.items()]
    return Table(("Score", *scores), cells)


def _short_of_one(score: float) -> float:
    """Four digits must not show a score as perfect unless it is."""
    return min(float(score), 0.9999) if score < 1 else float(score)


def confusion_table(scored: Confusion, classes: Sequence[PixelClass]) -> Table:
    """A row for each true class: its IoU, then the percentage of it that was given each label."""
    names = {0: "None"} | {each.number: each.name for each in classes}
    labels = sorted({*scored.classes, *scored.labels}, key=lambda number: number or 256)

    def name(number: int) -> str:
        return names.get(number) or default_class(number).name

    def cells(number: int) -> list[Cell]:
        shares = 100 * scored.counts[number, labels] / scored.counts[number].sum()
        return [name(number), round(scored.iou(number), 3), *np.round(shares, 1).tolist()]

    return Table(("Truth", "IoU", *map(name, labels)), [cells(number) for number in scored.classes])


def share_that_differs(first: Result, second: Result) -> float:
    """The share of pixels that two results label differently, once labels of their own are matched.

    They are of the same part, or else of whole planes, which may be of different resolutions.
    """
    units = first.units[0], second.units[0]
    finest = min((each.unit.view for each in units), key=lambda view: view.stride)
    rows, columns = (np.arange(span.start, span.stop, span.step) for span in finest.slices)
    ours, theirs = (
        each.labels.take(rows // stride, -2).take(columns // stride, -1)
        if stride > finest.stride
        else each.labels[each.unit.core_slices]
        for each in units
        for stride in [each.unit.view.stride]
    )
    if not (first.recipe.classes and second.recipe.classes):
        lookups = common_numbers(ours, theirs)
        ours, theirs = lookups[0].astype(np.uint16)[ours], lookups[1].astype(np.uint16)[theirs]
    return np.count_nonzero(ours != theirs) / ours.size
