"""What each gesture and command does to the objects. These run on a worker, and touch no widget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.marks import Mark, Point, Shape
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.spans import area, union
from pcnn_desktop.gui.objects.picking import ObjectEdit, Spot, middle, object_at, voxel_of
from pcnn_desktop.objects.edits import without_labels
from pcnn_desktop.project.finishing import outline_at, with_edits, with_outlines, without_outline
from pcnn_desktop.project.painting.editing import ObjectEditor, line_spans, shared, whole_marks, without
from pcnn_desktop.project.painting.shapes import shape_spans
from pcnn_desktop.project.painting.solids import rounded_body
from pcnn_desktop.project.painting.strokes import stroke_spans
from pcnn_desktop.project.project import ProjectImage

NOTHING_THERE = "There is no object there."
LOOP_GAP = 0.25
"""A line is a loop if its ends are nearer than this share of its length."""


@dataclass(frozen=True)
class Operations:
    """The state of the window when the user acted on a slice, in whose pixels the points are.

    `classes` is empty if the labels are a method's own.
    """

    project_image: ProjectImage
    section: Section
    label: int
    classes: tuple[int, ...]
    brush_size: int
    radius: int
    picked: Spot | None

    def draw(self, line: Sequence[Point], editor: ObjectEditor) -> ObjectEdit | str:
        """A loop adds an object, a line across one cuts it, and a line from one into another merges them."""
        length = sum(math.dist(*ends) for ends in pairwise(line))
        if math.dist(line[0], line[-1]) < LOOP_GAP * length:
            spans = shape_spans(Shape("polygon", tuple(line)), self.section.size)
            if area(spans) > 0.01 * length**2:
                return self._add(spans, editor)
        if marks := editor.cut(self.section, line):
            return self._edit("Cut object", marks)
        ends = [object_at(editor, (self.section, point)) for point in (line[0], line[-1])]
        if all(ends) and ends[0] != ends[1]:
            return self._edit("Merge objects", editor.merge(ends), (self.section, line[0]))
        if marks := editor.cut(self.section, _lengthened(line, 2 + 2 * self.radius)):
            return self._edit("Cut object", marks)
        return "That line changed nothing. Draw right across an object, from one into another, or a loop."

    def delete(self, line: Sequence[Point], editor: ObjectEditor) -> ObjectEdit | str:
        """Delete the objects that a line touches, or the one at a click."""
        touched = self.section.spans_by_plane(line_spans(line, self.section.size))
        numbers = editor.under(touched) or [self._at(line[0], editor)]
        return self._edit("Delete object", editor.delete(numbers)) if all(numbers) else NOTHING_THERE

    def delete_at(self, spot: Spot, editor: ObjectEditor) -> ObjectEdit | str:
        """Delete the object at a spot."""
        number = object_at(editor, spot, self.radius)
        return self._edit("Delete object", editor.delete([number])) if number else NOTHING_THERE

    def merge_with_picked(self, point: Point, editor: ObjectEditor) -> ObjectEdit | str:
        """Merge the object at a click into the picked one, which may be on another slice."""
        numbers = [object_at(editor, self.picked, 2), self._at(point, editor)]
        if not all(numbers) or numbers[0] == numbers[1]:
            return "To merge two objects, click one, and then hold Shift and click the other."
        return self._edit("Merge objects", editor.merge(numbers), self.picked)

    def repaint(self, line: Sequence[Point], editor: ObjectEditor) -> ObjectEdit | str:
        """A stroke that starts in an object adds to it, and one that starts outside takes from any."""
        spans = union(*(stroke_spans(*ends, self.brush_size, self.section.size) for ends in pairwise(line)))
        number = object_at(editor, (self.section, line[0]))
        pixels = self.section.spans_by_plane(spans)
        marks = editor.grow(number, pixels) if number else editor.trim(pixels)
        return self._edit("Repaint border", marks) if marks else "That stroke crossed no object's border."

    def reclass(self, spot: Spot, label: int, editor: ObjectEditor) -> ObjectEdit | str:
        """Give the object at a spot another class."""
        if label not in self.classes:
            return "Choose one of this result's classes first."
        number = object_at(editor, spot, self.radius)
        return self._edit("Change class", editor.reclass(number, label), spot) if number else NOTHING_THERE

    def toggle_outline(self, spot: Spot, editor: ObjectEditor) -> ObjectEdit | str:
        """Make the object at a spot an outline to learn from, or take away the outline that is there."""
        key, number = self.project_image.key, object_at(editor, spot, self.radius)
        if outline := outline_at(self.project_image, *voxel_of(spot)):
            return ObjectEdit("Remove outline", partial(without_outline, key=key, object_id=outline), spot)
        if not number:
            return NOTHING_THERE
        label = editor.class_of(number) if self.classes else self.label
        marks = whole_marks(editor.pixels(number), label, 1)
        return ObjectEdit("Make outline", partial(with_outlines, key=key, marks=marks), spot)

    def _at(self, point: Point, editor: ObjectEditor) -> int:
        return object_at(editor, (self.section, point), self.radius)

    def _add(self, spans: Array, editor: ObjectEditor) -> ObjectEdit | str:
        """A loop in a plane is an object, in place of those that lie mostly inside it."""
        section = self.section
        if not editor.is_flat:
            return self._add_in_volume(spans, editor)
        pixels = section.spans_by_plane(spans)
        marks = editor.add(pixels, self._class_to_add(editor), editor.mostly_in(section, pixels))
        return self._edit("Add object", marks, middle(section, spans))

    def _add_in_volume(self, spans: Array, editor: ObjectEditor) -> ObjectEdit | str:
        """A loop redraws an object in this slice, or carries on the picked one, or else adds a round one."""
        section, picked = self.section, object_at(editor, self.picked, 2)
        upright = Section.through(self.project_image.image, "XZ", section.voxel(0, 0))
        body = rounded_body(section, spans, upright)
        if not (pixels := shared(body, section.spans_by_plane(spans))):
            return "That loop lies between two slices. Draw a larger one."
        spot = middle(section, section.spans_showing(pixels))
        if inside := editor.mostly_in(section, pixels):
            return self._edit("Redraw object", editor.redraw(inside[0], section, pixels), spot)
        if picked and not len(section.spans_showing(editor.pixels(picked))):
            beside = (editor.under(section.moved(by).spans_by_plane(spans)) for by in (-1, 1))
            if any(picked in numbers for numbers in beside):
                return self._edit("Add to object", editor.grow(picked, pixels), spot)
        for unseen in set(editor.under(body)) - set(editor.under(pixels)):
            body = without(body, editor.pixels(unseen))
        return self._edit("Add object", editor.add(body, self._class_to_add(editor)), spot)

    def _class_to_add(self, editor: ObjectEditor) -> int:
        """The chosen class if it can have objects, and else the class that has the most."""
        if self.label in self.classes and self.label != editor.background:
            return self.label
        if editor.objects.count:
            return int(np.bincount(editor.objects.classes[1:]).argmax())
        return next(each for each in (*self.classes, 1, 2) if each != editor.background)

    def _edit(self, title: str, marks: list[Mark], pick: Spot | None = None) -> ObjectEdit:
        marks = marks if self.classes else without_labels(marks)
        return ObjectEdit(title, partial(with_edits, key=self.project_image.key, marks=marks), pick)


def _lengthened(line: Sequence[Point], by: float) -> list[Point]:
    """A line that goes on a little at both ends, as it was going."""

    def beyond(points: Sequence[Point]) -> Point:
        end = complex(*points[0])
        back = next((each for each in points if abs(complex(*each) - end) >= by), points[-1])
        step = end - complex(*back)
        end += by * step / (abs(step) or 1)
        return end.real, end.imag

    return [beyond(line), *line, beyond(line[::-1])]
