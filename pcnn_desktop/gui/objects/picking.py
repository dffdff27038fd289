"""The object that the user has picked, and the queue of edits to the objects on screen."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias, get_args

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.marks import Point
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.sections import Section, SectionKind, Voxel
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.canvas import Canvas, Viewer
from pcnn_desktop.gui.canvas.viewer import Change
from pcnn_desktop.gui.objects.borders import Border
from pcnn_desktop.pipeline.objects import EditedObjects, UnitObjects

if TYPE_CHECKING:
    from pcnn_desktop.project.painting.editing import ObjectEditor

Spot: TypeAlias = tuple[Section, Point]
"""A plane, or any slice of a volume, and a point of it."""


@dataclass(frozen=True)
class ObjectEdit:
    """A step of Undo, and a spot in the object to pick afterwards."""

    title: str
    change: Change
    pick: Spot | None = None


Operation: TypeAlias = Callable[["ObjectEditor"], ObjectEdit | str]
"""Gives an edit of the objects as they are by then, or a sentence on why there is none."""


@dataclass(frozen=True, eq=False)
class Picked:
    """The object at a spot among some objects: its id, and its border in each pane."""

    objects: EditedObjects
    number: int
    borders: dict[Section, Border]


class Picker(QObject):
    """An object is picked by a spot in it, so that it stays picked through reruns and edits of others."""

    changed = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.canvas, self.session = canvas, canvas.session
        self.spot: Spot | None = None
        self._image: str | None = None
        self._query = Query(self.session, _picked)
        self._worker = self.session.worker(Policy.ALL)
        self._waiting: deque[tuple[str | None, EditedObjects, Operation]] = deque()
        self._worker.busy_changed.connect(self._next)
        self._query.changed.connect(self.changed)
        self.session.result_changed.connect(self._ask)
        self.session.place_changed.connect(self._follow_place)
        self.session.project_closed.connect(self._waiting.clear)
        self.session.display_changed.connect(self._ask)
        self._show_in(canvas)
        canvas.pane_added.connect(self._show_in)

    @property
    def objects(self) -> UnitObjects | None:
        """The objects on screen, if the result has them yet."""
        return self.session.outcome.objects if self.session.outcome else None

    @property
    def picked(self) -> Picked | None:
        """The picked object, once it has been found."""
        return self._query.answer if self._query.answer and self._query.answer.number else None

    def pick(self, spot: Spot | None) -> None:
        """Pick the object at a spot, or nothing."""
        self.spot = spot
        self._ask()

    def follow(self, spot: Spot) -> None:
        """Pick the object at a spot, and have each slice of a volume pass through it."""
        voxel = voxel_of(spot)
        if self.session.is_volume and View.whole(spot[0].size).index_of(*map(math.floor, spot[1])):
            self.session.move_to(voxel)
        self.pick(spot)

    def find(self, locate: Callable[[Progress], tuple[Spot, View]]) -> None:
        """Pick the spot that a job gives, and bring the box that it gives into sight."""
        self._worker.submit(locate, self._show)

    def edit(self, operation: Operation) -> None:
        """Make an edit once those before it are made, however quickly they follow each other."""
        if self.objects is None:
            raise InputError("There are no objects to edit yet. Paint two classes, and wait for the result.")
        if self.session.model_only:
            raise InputError("Model only shows no edits. Press M to go back, and then edit.")
        self._waiting.append((self.session.place.key, self.objects.edited, operation))
        self._next()

    def _show_in(self, pane: Canvas) -> None:
        pane.add_decoration(self._paint)
        self.changed.connect(pane.update)

    def _show(self, found: tuple[Spot, View]) -> None:
        (spot, box), canvas = found, self.canvas
        self.follow(spot)
        seen, longest = canvas.view, max(box.shape)
        if longest * canvas.scale < 10 or box.shape[0] > seen.shape[0] or box.shape[1] > seen.shape[1]:
            room = max(longest, 30)
            canvas.zoom_to(View(box.top - room, box.left - room, box.bottom + room, box.right + room))
        elif seen.overlap(box) != box:
            canvas.centre_on((box.top + box.bottom) / 2, (box.left + box.right) / 2)

    def _next(self) -> None:
        if self._worker.busy or not self._waiting:
            return
        key, seen, operation = self._waiting.popleft()
        if (project_image := self.session.project.image(key)) is None:
            return self._next()
        edits = tuple(mark for mark in project_image.edits if mark.plane in seen.layer.unit.planes)
        objects = seen if seen.edits == edits else replace(seen, edits=edits)
        self._worker.submit(lambda progress: operation(editor_of(objects)), self._commit)

    def _commit(self, edit: ObjectEdit | str) -> None:
        if isinstance(edit, str):
            self.session.told.emit(edit)
            return
        self.canvas.tool_state.commit(edit.title, edit.change)
        self.pick(edit.pick)
        if self.session.runner.outdated and not self.session.runner.busy:
            self.session.run()

    def _ask(self) -> None:
        objects, spot, session = self.objects, self.spot, self.session
        sections = tuple(map(session.section, get_args(SectionKind) if session.is_volume else ("XY",)))
        self._query.ask((objects.edited, spot, sections) if objects and spot else None)

    def _follow_place(self) -> None:
        if self.session.place.key != self._image:
            self._image, self.spot = self.session.place.key, None
        self._ask()

    def _paint(self, painter: QPainter, viewer: Viewer) -> None:
        if self.picked and (border := self.picked.borders.get(viewer.section)):
            border.draw(painter, viewer, "white", 2.2)


def object_at(editor: "ObjectEditor", spot: Spot | None, radius: int = 0) -> int:
    """The object at a spot, or 0."""
    return editor.at(*spot, radius) if spot else 0


def voxel_of(spot: Spot) -> Voxel:
    """The voxel at a spot."""
    return spot[0].voxel(*map(math.floor, spot[1]))


def middle(section: Section, spans: Array) -> Spot:
    """A spot inside some pixels of a slice."""
    row, start, stop = spans[len(spans) // 2].tolist()
    return section, (row + 0.5, (start + stop) // 2 + 0.5)


def editor_of(objects: EditedObjects) -> "ObjectEditor":
    """The editor of some objects. Its module is slow to load, and so waits until now."""
    from pcnn_desktop.project.painting.editing import ObjectEditor

    return ObjectEditor.of(objects)


def _picked(question: tuple[EditedObjects, Spot, tuple[Section, ...]], progress: Progress) -> Picked:
    objects, spot, sections = question
    editor = editor_of(objects)
    number = object_at(editor, spot, 2)
    pixels = editor.pixels(number) if number else {}
    return Picked(objects, number, {each: Border.of(each.spans_showing(pixels)) for each in sections})
