"""The Edit objects tool, and the commands that act on one object."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.marks import Point
from pcnn_desktop.core.sections import Section
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas, Viewer, sketching
from pcnn_desktop.gui.canvas.pointer import GRAB_DISTANCE, Gesture, Pointer
from pcnn_desktop.gui.canvas.tool_state import ToolState
from pcnn_desktop.gui.objects.picking import Picker, Spot
from pcnn_desktop.gui.widgets.basic import swatch
from pcnn_desktop.project.finishing import toggled_outline

if TYPE_CHECKING:
    from pcnn_desktop.gui.objects.operations import Operations

DELETING = "#ff6b5e"


class EditTool(QObject):
    """What a gesture does follows from its shape, so that no mode has to be chosen first.

    Each slice of a volume takes the same gestures.
    """

    def __init__(self, shell: Shell, picker: Picker) -> None:
        super().__init__(shell)
        self._shell, self._session, self._picker, self._canvas = shell, shell.session, picker, picker.canvas
        self._press = Pointer("press", (0, 0))
        self._line: list[Point] = []
        self._clicked: Spot | None = None
        """Where the context menu is open."""
        self._panes: list[Canvas] = []
        self._pane = self._canvas
        """The one that was last pressed."""
        self._serve(self._canvas)
        self._canvas.pane_added.connect(self._serve)

    @property
    def target(self) -> Spot:
        """Where a command acts: under the pointer if that is on the image, and else on the picked object."""
        pointed = (
            _spot(pane, pane.point) for pane in self._panes if pane.point and pane.pixel_at(pane.point)
        )
        if spot := self._clicked or next(pointed, None) or self._picker.spot:
            return spot
        raise InputError("Point at an object, or click one with the Edit objects tool, and try again.")

    def delete(self) -> None:
        """Delete the picked object, or else the one under the pointer."""
        picked = self._picker.picked and not self._clicked and self._picker.spot
        self._picker.edit(partial(self._operations().delete_at, picked or self.target))

    def reclass(self, label: int | None = None) -> None:
        """Give an object a class, or the chosen one."""
        self._picker.edit(
            partial(self._operations().reclass, self.target, label or self._session.display.label)
        )

    def toggle_outline(self) -> None:
        """Make the selected shape, or an object, an outline. If it is one, it is no longer."""
        tool_state = self._canvas.tool_state
        if (chosen := tool_state.selection) and not self._clicked:
            title = "Remove outline" if chosen.mark.object_id else "Make outline"
            tool_state.commit(title, partial(toggled_outline, pen=chosen.pen, mark=chosen.mark), chosen.pen)
        else:
            self._session.show(show_samples=True)
            self._picker.edit(partial(self._operations().toggle_outline, self.target))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        tool = self._session.display.tool
        if not isinstance(watched, Canvas):
            return False
        if isinstance(event, QContextMenuEvent) and tool != "object" and self._picker.objects:
            self._open_menu(watched, event)
            return True
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            self._pane = watched
            if event.button() == Qt.MouseButton.LeftButton and not watched.panning:
                self._pick_at_press(watched.to_image(event.position()))
        if isinstance(event, QKeyEvent) and (act := self._key_action(event.key())):
            if event.type() == QEvent.Type.KeyPress:
                act()
            event.accept()
            return True
        return False

    def _serve(self, pane: Canvas) -> None:
        self._panes.append(pane)
        pane.starters["edit"] = self._gesture
        pane.add_decoration(self._paint)
        pane.installEventFilter(self)

    def _pick_at_press(self, point: Point) -> None:
        """The Select tool picks an object where it has no mark to select, and the projection always does."""
        pane, tool = self._pane, self._session.display.tool
        if tool == "select" and pane is self._canvas:
            self._picker.pick(None if pane.tool_state.selectable(point) else _spot(pane, point))
        elif tool == "select" or (tool == "edit" and pane.kind == "projection"):
            self._canvas.tool_state.select(None)
            self._picker.follow(_spot(pane, point))

    def _key_action(self, key: int) -> Callable[[], object] | None:
        if self._line or self._canvas.tool_state.selection:
            return None
        if key == Qt.Key.Key_Escape and self._picker.picked:
            return partial(self._picker.pick, None)
        editing = self._session.display.tool == "edit" or (
            self._session.display.tool == "select" and self._picker.picked
        )
        deletes = editing and key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        return self._shell.commands["delete-object"].trigger if deletes else None

    def _gesture(self, tool_state: ToolState, press: Pointer) -> Gesture:
        pane, objects = self._pane, self._picker.objects
        if pane.section.upright and objects and not objects.unit.volume:
            raise InputError("This result was made slice by slice, so its objects are edited in the XY view.")
        self._session.show(show_result=True, show_objects=True)
        self._session.seek(None)
        pointer, dragged, self._press, line = press, False, press, [press.point]
        self._line = line
        try:
            while pointer.action != "release":
                pointer = yield
                dragged = dragged or pointer.dragged_from(press, pane.scale)
                line.append(pointer.point)
        finally:
            self._line = []
        if press.ctrl or press.alt:
            self._picker.edit(partial(self._operations().delete, line))
        elif dragged:
            operations = self._operations()
            self._picker.edit(partial(operations.repaint if press.shift else operations.draw, line))
        elif press.shift:
            self._picker.edit(partial(self._operations().merge_with_picked, press.point))
        elif press.action == "double":
            self.toggle_outline()
        else:
            self._picker.follow(_spot(pane, press.point))

    def _operations(self) -> "Operations":
        from pcnn_desktop.gui.objects.operations import Operations

        session, outcome = self._session, self._session.outcome
        assert session.project_image
        return Operations(
            session.project_image,
            self._pane.section,
            session.display.label,
            tuple(
                each.number for each in session.project.classes if outcome and outcome.result.recipe.classes
            ),
            self._canvas.tool_state.brush_size,
            int(GRAB_DISTANCE / 2 / self._pane.scale),
            self._picker.spot,
        )

    def _open_menu(self, pane: Canvas, event: QContextMenuEvent) -> None:
        self._clicked = _spot(pane, pane.to_image(event.pos().toPointF()))
        self._picker.pick(self._clicked)
        menu, commands = QMenu(pane), self._shell.commands
        menu.addActions([commands[name] for name in ("delete-object", "make-outline", "export-cut-out")])
        menu.addSection("Change class to")
        for each in self._session.project.classes:
            action = menu.addAction(swatch(each.colour), each.name.replace("&", "&&"))
            action.triggered.connect(partial(self._reclass_from_menu, each.number))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.destroyed.connect(self._forget_click)
        menu.popup(event.globalPos())

    def _reclass_from_menu(self, label: int, checked: bool = False) -> None:
        try:
            self.reclass(label)
        except InputError as error:
            self._session.fail(error)

    def _forget_click(self) -> None:
        self._clicked = None

    def _paint(self, painter: QPainter, viewer: Viewer) -> None:
        if (
            self._session.display.tool != "edit"
            or not isinstance(viewer, Canvas)
            or viewer.kind == "projection"
        ):
            return
        line = self._line if viewer is self._pane else []
        press, brush = self._press, self._canvas.tool_state.brush_size * viewer.scale
        path, deleting = sketching.line_through(viewer.placement, line), press.ctrl or press.alt
        if press.shift and not deleting:
            painter.strokePath(path, sketching.round_pen(QColor(255, 255, 255, 130), max(brush, 1)))
        else:
            sketching.trace(painter, path, DELETING if deleting else "white")
        if (point := viewer.point) and viewer.tool_state.pointer.shift:
            sketching.trace(painter, sketching.ring(viewer.to_widget(*point), brush / 2))


def _spot(pane: Canvas, point: Point) -> Spot:
    """In the projection, it is on the slice of the nearest object."""
    if pane.kind != "projection":
        return pane.section, point
    pixel = pane.pixel_at(point)
    return Section.plain(pane.section.shape, pane.voxel_at(*pixel)[0] if pixel else pane.session.plane), point
