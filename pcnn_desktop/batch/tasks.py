"""From one input to its files and its summary. This is the part that can run on another computer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.manifests import OBJECT_TABLE, THUMBNAIL, THUMBNAIL_SIDE, ImageSummary
from pcnn_desktop.batch.memory import Reserve
from pcnn_desktop.batch.naming import export_targets
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.batch.quality import SCORED_SIDE, ScoredResult, memory_for, segment_image
from pcnn_desktop.batch.scoring import Truth, scored
from pcnn_desktop.core.limits import LARGEST_HELD, MAX_CLASSES, check_memory
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.table import Cell, Columns, Table
from pcnn_desktop.core.view import View
from pcnn_desktop.export.kinds import Exporter
from pcnn_desktop.export.overlay import small_overlay
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.tables import write_csv
from pcnn_desktop.objects.selection import group_names, summary_columns
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.project.project import ProjectImage


@dataclass(frozen=True)
class ImageTask:
    """What to do with one input, the name that its files start with, and what to score it against."""

    procedure: Procedure
    input: Input
    name: str
    truth: Truth | None = None

    @property
    def needs_project(self) -> bool:
        """Whether it may be one of the project's images, and so need all the sampled ones."""
        return bool(self.procedure.images_named(self.input))

    def portable(self) -> "ImageTask":
        """The same with no project, for another process."""
        return replace(self, procedure=self.procedure.without_project())


def process(task: ImageTask, folder: Path, reserve: Reserve, progress: Progress) -> ImageSummary:
    """Segment an input, and write its exports and its part of the reports in an empty folder."""
    progress(0, "Reading")
    project_image = task.procedure.open(task.input)
    needed = memory_for(task.procedure, project_image)
    reserve(needed + min(project_image.image.source.nbytes, LARGEST_HELD))
    check_memory(f"Segmenting {task.input.name}", needed)
    project_image.image.held()  # Segmenting, measuring and drawing each read it.
    segmented = segment_image(task.procedure, project_image, part(progress, 0, 0.55))
    segmented.result.objects.by_class(part(progress, 0.55, 0.9))
    exporter = Exporter(segmented.result, part(progress, 0.9, 0.9))
    targets, left_out = export_targets(exporter, task.procedure.kinds, folder / task.name)
    for kind, path in targets.items():
        exporter.write(kind, path)
    with segmented.result.resumable():
        parts = segmented.result.objects.in_parts(exporter.progress)
        write_csv(folder / OBJECT_TABLE, (_object_table(task, each) for each in parts), exporter.progress)
    with atomic(folder / THUMBNAIL) as file:
        PIL.Image.fromarray(small_overlay(segmented.worst, THUMBNAIL_SIDE)).save(file, "JPEG", quality=85)
    summary = _summary(segmented, left_out, project_image)
    return scored(summary, segmented.result, task.truth) if task.truth else summary


def _object_table(task: ImageTask, columns: Columns) -> Table:
    """The table by object, with the columns that tell it from those of other inputs of the same name."""
    constant = partial(np.full, len(columns["Object"]), dtype=object)
    series = {} if task.input.series is None else {"Series": constant(task.input.series)}
    return Table.of({"Image": columns["Image"], **series, **columns, "Output": constant(task.name)})


def _summary(segmented: ScoredResult, notes: list[str], project_image: ProjectImage) -> ImageSummary:
    result, worst = segmented.result, segmented.worst
    labels = worst.labels[View.of(worst.labels.shape, SCORED_SIDE).slices].ravel()
    ranks = np.searchsorted(sorted(each.number for each in worst.classes), labels[labels > 0])
    gains = [unit.report.gain for unit in result.units if unit.report.gain]
    return ImageSummary(
        rows=list(_class_rows(result)),
        sampled=bool(project_image.marks),
        approved=bool(project_image.approval),
        unfamiliarity=segmented.scores.unfamiliarity,
        uncertainty=segmented.scores.uncertainty,
        shares=(np.bincount(ranks, minlength=MAX_CLASSES)[:MAX_CLASSES] / max(len(ranks), 1)).tolist(),
        notes=result.notes + notes,
        chosen=dict(worst.units[0].report.chosen),
        plane=worst.units[0].unit.planes.start,
        gain=float(f"{max(gains, key=lambda gain: abs(np.log(gain))):.3g}") if gains else None,
    )


def _class_rows(result: Result) -> Iterator[dict[str, Cell]]:
    """The table by class, with the mean size and intensity of each class's objects, and their groups."""
    axes = result.units[0].unit.place
    by_unit = groupby(_as_rows(result.objects.by_class()), lambda row: [row[axis] for axis in axes])
    needed = {"Class number", "Area", "Volume", *group_names(result.recipe.cleanup)}
    tables = result.objects.by_unit(lambda name: name in needed or name.startswith("Mean ("))
    for place, its_rows in by_unit:
        rows = list(its_rows)
        objects = next(columns for its_place, columns in tables if list(its_place.values()) == place)
        more = summary_columns(objects, [row["Class number"] for row in rows], result.recipe.cleanup)
        yield from map(dict.__or__, rows, _as_rows(more))


def _as_rows(columns: Columns) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in Table.of(columns).rows]
