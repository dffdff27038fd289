"""What gestures work with: the brush, the selection, and an edit that is shown before it is made."""

from functools import cache

from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QPainter, QPixmap

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.marks import Point, Shape, coverage
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.canvas import sketching
from pcnn_desktop.gui.canvas.pointer import GRAB_DISTANCE, Pointer, SelectedMark
from pcnn_desktop.gui.canvas.viewer import Change, Viewer
from pcnn_desktop.project.painting.drawing import Pen, mark_at
from pcnn_desktop.project.painting.section_pen import SectionPen
from pcnn_desktop.project.painting.shapes import handles
from pcnn_desktop.project.painting.strokes import brush_centre
from pcnn_desktop.project.project import Project
from pcnn_desktop.render.samples import OPACITY

BRUSH_SIZES = (
    *range(1, 10), 11, 13, 15, 18, 21, 25, 30, 36, 43, 51, 61, 75, 91, 111, 135, 165, 201, 251, 301, 401, 501,
)  # fmt: skip
"""Diameters, in pixels of the image."""
USUAL_TOLERANCE = 12
LARGE_SIDE = 2500


class ToolState(QObject):
    """The state of the tools. `tolerance` is the wand's, as a percentage of the image's contrast."""

    changed = Signal()

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer)
        self.viewer, self.session = viewer, viewer.session
        self.brush_size, self.tolerance = 7, USUAL_TOLERANCE
        self.pointer = Pointer("move", (0, 0))
        self.worker = self.session.worker(Policy.ALL)
        self._commits = self.session.worker(Policy.ALL)
        self.worker.busy_changed.connect(self.changed)
        self._sized_by_user, self._scale = False, 0.0
        self._selection: SelectedMark | None = None
        self._sketch: Shape | None = None
        self._undrawn: list[tuple[int, Point, Point]] = []
        self.session.project_closed.connect(self._forget)
        viewer.camera.moved.connect(self._follow_zoom)

    @property
    def size(self) -> tuple[int, int]:
        """The image's (height, width)."""
        return self.viewer.placement.size

    @property
    def pen(self) -> Pen:
        """The pen of the chosen class or Ignore region, on the section on screen."""
        session, section = self.session, self.viewer.section
        given = session.place.key or "", session.plane, session.display.label
        return SectionPen(*given, section) if section.upright else Pen(*given)

    @property
    def selection(self) -> SelectedMark | None:
        """The selected mark, while it exists and the tool in hand can pull it."""
        chosen, display = self._selection, self.session.display
        if (
            not chosen
            or not display.show_samples
            or chosen.mark not in chosen.pen.marks(self.session.project)
        ):
            return None
        just_drawn = display.tool == chosen.outline.kind != "polygon" and display.label == chosen.pen.label
        return chosen if display.tool == "select" or (just_drawn and chosen.mark.shape) else None

    def set_brush_size(self, diameter: int) -> None:
        """Choose the brush's diameter, which then stays from one image to the next."""
        self.brush_size, self._sized_by_user = diameter, True
        self._notify()

    def set_tolerance(self, percent: int) -> None:
        """Choose the wand's tolerance."""
        self.tolerance = percent
        self._notify()

    def size_brush_to_image(self) -> None:
        """Make the brush a hundredth of the image across, unless the user has chosen its size.

        On a large image it is a hundredth of what is in view, since no one size suits every zoom.
        """
        if not self._sized_by_user:
            side = max(self.viewer.view.shape if max(self.size) > LARGE_SIDE else self.size)
            self.brush_size = min(BRUSH_SIZES[2:], key=lambda size: abs(size - side / 100))
            self._notify()

    def take_pen(self, erasing: bool) -> Pen:
        """The pen, for a gesture that begins. Hidden samples come back, since they are about to change."""
        if not erasing:
            self.pen.check(self.session.project)
        self.session.show(show_samples=True)
        self.select(None)
        return self.pen

    def select(self, selection: SelectedMark | None) -> None:
        """Select a mark, or nothing."""
        self._selection = selection
        self._notify()

    def selectable(self, point: Point) -> SelectedMark | None:
        """What a click at a point would select."""
        session, radius = self.session, int(GRAB_DISTANCE / 2 / self.viewer.scale)
        row, column = (int(each // 1) for each in point)
        found = mark_at(session.project, self.pen.key, session.plane, row, column, radius)
        return SelectedMark(*found) if found and session.display.show_samples else None

    def drop_selection(self) -> None:
        """Drop the selection and any region that the wand is still finding."""
        self._undrawn = []
        self.worker.cancel()
        self.select(None)

    def propose(self, change: Change | None, sketch: Shape | None = None) -> None:
        """Show what an edit would do, and an outline over it."""
        self.viewer.draft, self._sketch = change, sketch
        self.viewer.refresh()

    def extend_stroke(self, start: Point, end: Point) -> None:
        """Draw a piece of the proposed stroke at once, until the picture that holds it arrives."""
        if self.viewer.requested:
            self._undrawn.append((self.viewer.requested.number, start, end))

    def commit(self, title: str, change: Change, select: Pen | None = None) -> None:
        """Make an edit as one step of undo, and select the new mark if its pen is given."""
        before, self.viewer.draft = self.session.project, None
        try:
            after = change(before)
        except InputError as error:
            self.session.fail(error)
            return
        if after is not before:
            self.session.edit(title, after)
        if select and (new := set(select.marks(after)) - set(select.marks(before))):
            self.select(SelectedMark(select, new.pop()))

    def commit_in_background(self, title: str, change: Change) -> None:
        """As `commit`, with the edit worked out on the worker, and again if the project has moved on."""
        before, shown, plane = self.session.project, self.session.project_image, self.session.plane

        def work(progress: Progress) -> Project:
            after = change(before)
            if changed := shown and after.image(shown.key):
                coverage(changed.marks_on(plane))  # Or each worker that draws or counts it would, at once.
            return after

        def done(after: Project) -> None:
            if self.session.project is before:
                self.commit(title, lambda project: after)
            else:
                self.commit_in_background(title, change)

        self._commits.submit(work, done)

    def delete(self) -> None:
        """Delete the selected mark."""
        if chosen := self.selection:
            self.commit("Delete", lambda project: chosen.pen.replaced(project, chosen.mark, None))

    def cursor(self, point: Point | None) -> QCursor:
        """The cursor for the tool at a point."""
        tool, chosen, shape = self.session.display.tool, self.selection, Qt.CursorShape
        if self.worker.busy:
            return QCursor(shape.BusyCursor)
        if point and chosen and chosen.handle_at(point, self.viewer.scale) is not None:
            return QCursor(shape.SizeAllCursor)
        if tool in ("brush", "eraser") and self.viewer.kind != "projection":
            return _dot()
        return QCursor(shape.ArrowCursor if tool == "select" else shape.CrossCursor)

    def paint(self, painter: QPainter, point: Point | None) -> None:
        """Draw the latest part of a stroke, the shape in hand or the selection, and the brush at a point."""
        place, tool, chosen = self.viewer.placement, self.session.display.tool, self.selection
        self._paint_undrawn(painter)
        if shape := self._sketch or (chosen and chosen.outline):
            sketching.trace(painter, sketching.outline(place, shape), width=1.2)
            if chosen.handles if chosen else shape.kind == "polygon":
                sketching.draw_handles(painter, place, handles(shape))
        if point and tool in ("brush", "eraser") and self.viewer.kind != "projection":
            centre = place.to_widget(*brush_centre(point, self.brush_size))
            colour = "white" if tool == "eraser" or self.pointer.alt else self._colour().lighter(135)
            sketching.trace(painter, sketching.ring(centre, self.brush_size * place.scale / 2), colour)

    def _follow_zoom(self) -> None:
        if max(self.size) > LARGE_SIDE and self.viewer.scale != self._scale:
            self._scale = self.viewer.scale
            self.size_brush_to_image()

    def _forget(self) -> None:
        self.tolerance, self._sized_by_user, self._scale = USUAL_TOLERANCE, False, 0.0

    def _paint_undrawn(self, painter: QPainter) -> None:
        shown = self.viewer.shown
        self._undrawn = [piece for piece in self._undrawn if shown and piece[0] > shown.number]
        if self._undrawn:
            place, colour = self.viewer.placement, self._colour()
            points = (brush_centre(point, self.brush_size) for _, *ends in self._undrawn for point in ends)
            colour.setAlphaF(OPACITY)
            pen = sketching.round_pen(colour, max(self.brush_size * place.scale, 1))
            painter.strokePath(sketching.line_through(place, points), pen)

    def _colour(self) -> QColor:
        colours = {each.number: each.colour for each in self.session.project.classes}
        return QColor(colours.get(self.session.display.label, "#909090"))

    def _notify(self) -> None:
        self.changed.emit()
        self.viewer.update()


@cache
def _dot() -> QCursor:
    """A cursor that hides nothing of the ring around it."""
    pixmap = QPixmap(9, 9)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        sketching.trace(painter, sketching.ring(QPointF(4.5, 4.5), 0.6))
    return QCursor(pixmap, 4, 4)
