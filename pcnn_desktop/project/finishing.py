"""Edits of objects, outlines and approval, as changes of a project."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pcnn_desktop.core.approval import Approval
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.marks import Mark, appended, rasterise, spans_of
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.spans import box_of, shifted, touches
from pcnn_desktop.core.view import View
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.project.painting.drawing import Pen
from pcnn_desktop.project.project import Project, ProjectImage


def with_edits(project: Project, key: str, marks: Iterable[Mark]) -> Project:
    """With more edits of an image's objects. It is the very same project if there are none."""
    project_image, marks = project.image(key), tuple(marks)
    if project_image is None or not marks:
        return project
    if project_image.approval:
        raise InputError(
            "This image is approved, so its objects are fixed. Withdraw the approval to edit them."
        )
    return project.with_image(replace(project_image, edits=appended(project_image.edits, marks)))


def with_outlines(project: Project, key: str, marks: Iterable[Mark]) -> Project:
    """With more whole objects to learn from, as one stroke."""
    project_image, order = project.image(key), project.next_order()
    drawn = [replace(mark, order=order) for mark in marks]
    if project_image is None or not drawn:
        return project
    if not {mark.label for mark in drawn} <= {each.number for each in project.classes}:
        raise InputError("An outline needs a class. Choose one on the left first.")
    return project.with_image(replace(project_image, marks=appended(project_image.marks, drawn)))


def approval_of(result: Result, progress: Progress = silent) -> Approval:
    """A whole image's result, as it stands."""
    first = result.units[0].unit
    if (
        result.is_large
        or first.inner
        or first.view != replace(View.whole(first.image.shape), stride=first.reduction)
    ):
        raise InputError(
            "Only a whole image that fits in memory can be approved. Export this result to keep it."
        )
    rows, columns = (np.arange(side) // first.reduction for side in first.image.shape)

    def at_full_size(values: Array) -> Array:
        return values if first.reduction == 1 else values.take(rows, axis=-2).take(columns, axis=-1)

    found = zip(result.units, result.objects.found(progress), strict=True)
    parts = ((at_full_size(unit.labels), at_full_size(objects.ids)) for unit, objects in found)
    sampled = bool(result.recipe.classes)
    return replace(
        Approval.of(parts, result.background), reduction=first.reduction, volume=first.volume,
        classes=tuple(each for each in result.classes if each.number < 256), sampled=sampled,
    )  # fmt: skip


def with_finished_classes(result: Result, project: Project, project_image: ProjectImage) -> Result:
    """With the classes that an image's approval or edits use, whatever the method and the samples are now.

    The user's classes may have been renamed since.
    """
    approval, now = project_image.approval, {each.number: each for each in project.classes}
    if approval is None or not approval.classes:
        classes = {each.number: each for each in result.recipe.classes}
        given = {mark.label for mark in project_image.edits if mark.object_id} & (now.keys() - classes.keys())
        if not (classes and given):
            return result
        classes |= {number: now[number] for number in given}
        return replace(
            result, recipe=replace(result.recipe, classes=tuple(map(classes.__getitem__, sorted(classes))))
        )
    approved = tuple(now.get(each.number, each) for each in approval.classes if approval.sampled)
    names = {each.number: each.name for each in approval.classes}
    units = tuple(replace(each, label_names=names) for each in result.units)
    return replace(result, recipe=replace(result.recipe, classes=approved), units=units)


def outline_at(project_image: ProjectImage, plane: int, row: int, column: int) -> int:
    """The `object_id` of the topmost outline on a pixel, or 0."""
    outlines = (mark for mark in reversed(project_image.marks_on(plane)) if mark.object_id)
    return next((mark.object_id for mark in outlines if touches(mark.spans, row, column)), 0)


def without_outline(project: Project, key: str, object_id: int) -> Project:
    """Without one outline of an image, on any of its slices."""
    if (project_image := project.image(key)) is None:
        return project
    kept = tuple(mark for mark in project_image.marks if mark.object_id != object_id)
    return project.with_image(replace(project_image, marks=kept))


def toggled_outline(project: Project, pen: Pen, mark: Mark) -> Project:
    """With a mark as one whole object, and all that it encloses; or, if it is one, as a plain sample."""
    from scipy import ndimage

    project_image = project.image(pen.key)
    if project_image is None or pen.label < 0:
        raise InputError("An Ignore region cannot be an outline. Draw the shape with a class.")
    if mark.object_id:
        return pen.replaced(project, mark, replace(mark, object_id=0))
    spans = mark.spans
    if mark.shape is None:
        box = box_of(spans)
        filled = ndimage.binary_fill_holes(rasterise([mark], box))
        spans = shifted(spans_of(filled), box.top, box.left, project_image.image.shape)
    return pen.replaced(
        project, mark, appended(project_image.marks, [replace(mark, spans=spans, object_id=1)])[-1]
    )
