"""The canvas: the session's image with its samples and result, and the tool in the user's hand."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent

from pcnn_desktop.core.marks import Point
from pcnn_desktop.core.sections import SectionKind, Voxel
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.display import Tool
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.canvas import asking, gestures, legends, selecting
from pcnn_desktop.gui.canvas.camera import Camera
from pcnn_desktop.gui.canvas.flash import ChangeFlash
from pcnn_desktop.gui.canvas.gestures import Starter
from pcnn_desktop.gui.canvas.pointer import Action, Gesture, Pointer
from pcnn_desktop.gui.canvas.tool_state import ToolState
from pcnn_desktop.gui.canvas.viewer import Decoration, Viewer
from pcnn_desktop.render.content import Look, PictureContent

OUTDATED_DELAY_MS = 250
"""Milliseconds for which a result keeps its look while a newer one is on its way, so as not to blink."""

_STARTERS: dict[Tool, Starter] = {
    "brush": gestures.brush,
    "eraser": partial(gestures.brush, erasing=True),
    "rectangle": partial(gestures.box, kind="rectangle"),
    "ellipse": partial(gestures.box, kind="ellipse"),
    "polygon": gestures.polygon,
    "wand": gestures.wand,
    "select": selecting.select,
}
_KEYS: dict[int, Action] = {
    Qt.Key.Key_Return: "enter",
    Qt.Key.Key_Enter: "enter",
    Qt.Key.Key_Backspace: "back",
    Qt.Key.Key_Delete: "back",
}


class Canvas(Viewer):
    """Turns the mouse and keys into gestures, one at a time."""

    probed = Signal(object, bool)
    """A click with the probe: a pin as `Display` has them, and whether Shift was held."""
    resized = Signal()
    hovered = Signal()
    """The pointer has moved, or has left."""
    pane_added = Signal(object)
    """One of a volume's other panes has been made."""

    def __init__(self, session: Session, camera: Camera | None = None, kind: SectionKind = "XY") -> None:
        super().__init__(session, camera, kind)
        self.setAccessibleName("Canvas")
        self.setAccessibleDescription("The image. Draw samples on it, hold Space to pan, and scroll to zoom.")
        self.tool_state = ToolState(self)
        self.starters = dict(_STARTERS)
        """What a press starts with each tool. Other parts of the window add their own."""
        self.volume_decorations: list[Decoration] = []
        """What a volume's other panes draw too."""
        self._position: QPointF | None = None
        self._gesture: Gesture | None = None
        self._pressed = False
        self._prompt = ""
        self._image: object = None
        self._tool = session.display.tool
        self._was_provisional = False
        self._delay = QTimer(self, singleShot=True, interval=OUTDATED_DELAY_MS)
        self._delay.timeout.connect(self.refresh)
        session.place_changed.connect(self._follow_place)
        session.project_closed.connect(self._forget)
        session.display_changed.connect(self._follow_tool)
        self.tool_state.changed.connect(self.choose_cursor)
        self.frame_rate.rested.connect(self._report_view)
        self.flash = ChangeFlash(self)

    @property
    def point(self) -> Point | None:
        """The point of the image under the pointer, if that is over the canvas."""
        return None if self._position is None else self.to_image(self._position)

    def content(self) -> PictureContent | None:
        """What is on screen, for figures too."""
        session, outcome = self.session, self.session.runner.outcome_on(self.section)
        if session.project_image is None:
            return None
        result, look = outcome.shown if outcome else None, Look.of(session.display)
        outdated = session.runner.is_outdated(outcome) and not self._awaiting_result()
        return PictureContent(
            session.project,
            session.project_image,
            session.plane,
            result,
            session.cursor,
            look,
            outdated,
            section=self.section,
            objects_found=bool(outcome and outcome.objects),
        )

    def voxel_at(self, row: int, column: int) -> Voxel:
        """The voxel that a pixel shows. In a projection that is the nearest object's, if it has one there."""
        if self.kind != "projection":
            return self.section.voxel(row, column)
        content = self.content()
        if (
            content
            and content.result
            and content.labels.ndim == 3
            and (at := content.extent.index_of(row, column))
        ):
            solid = content.solid(replace(View.pixel(*at), depth=range(len(content.planes))))
            if solid.any():
                first = int(solid.argmax())
                after = first + int(np.append(solid.ravel()[first:], False).argmin())
                return content.planes[(first + after) // 2], row, column
        return self.session.plane, row, column

    def warnings(self) -> list[str]:
        """Also that the result is not the full one of the present samples."""
        caveat = "" if self._awaiting_result() else self.session.runner.caveat
        return [*super().warnings(), caveat.capitalize()] if caveat else super().warnings()

    def refresh(self) -> None:
        """Request a new picture, and note when the result stops being final."""
        provisional = bool(self.session.runner.caveat)
        if provisional and not self._was_provisional:
            self._delay.start()
        self._was_provisional = provisional
        super().refresh()

    def ask_point(self, prompt: str, done: Callable[[int, int], object]) -> None:
        """Ask for a click, and call `done(row, column)`. Esc cancels this and the other questions."""
        self._ask(prompt, asking.point(self.tool_state, done))

    def ask_line(self, prompt: str, done: Callable[[Point, Point], object]) -> None:
        """Ask for a line, and call `done(start, end)` with two different points inside the image."""
        self._ask(prompt, asking.line(self.tool_state, done))

    def ask_box(self, prompt: str, done: Callable[[View], object]) -> None:
        """Ask for a box inside the image."""
        self._ask(prompt, asking.box(self.tool_state, done))

    def end_gesture(self) -> None:
        """Drop the gesture or the question that is going, with all that it has not committed."""
        self._gesture, self._prompt = None, ""
        self.tool_state.propose(None)
        self.choose_cursor()

    def choose_cursor(self) -> None:
        """Show what a click would do."""
        if self.panning:
            super().choose_cursor()
        elif self._prompt:
            self.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(self.tool_state.cursor(self.point))

    def paint_over(self, painter: QPainter) -> None:
        """The tool's own marks, and the question that is being asked."""
        self.tool_state.paint(painter, None if self.panning or self._prompt else self.point)
        if self._prompt:
            legends.draw_prompt(painter, QRectF(self.rect()), self._prompt)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and self._takes(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self._moves_cursor(event):
            self._move_cursor(event)
        elif event.button() == Qt.MouseButton.LeftButton and not self.panning and self.session.project_image:
            self._pressed = True
            self._mouse("double" if event.type() == QEvent.Type.MouseButtonDblClick else "press", event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self._moves_cursor(event):
            self._move_cursor(event)
        if self._pressed and not event.buttons() & Qt.MouseButton.LeftButton:
            self._pressed = False  # The release went elsewhere, such as to a dialog that opened.
            self._act(Pointer("release", self.point or self.to_image(event.position())))
        self._mouse("move", event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._pressed and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = False
            self._mouse("release", event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.frame_rate.moved()
        self.resized.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._position = None
        self.hovered.emit()
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._takes(event):
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Escape:
            self.tool_state.drop_selection()
            self.end_gesture()
        else:
            self._act(Pointer(_KEYS[event.key()], self.tool_state.pointer.point))

    def _takes(self, event: QKeyEvent) -> bool:
        """Whether a key is for the gesture, and not for a command."""
        if event.key() == Qt.Key.Key_Escape:
            return bool(self._gesture or self.tool_state.selection or self.tool_state.worker.busy)
        return bool(self._gesture) and event.key() in _KEYS

    def _moves_cursor(self, event: QMouseEvent) -> bool:
        tool, held = self.session.display.tool, event.modifiers() & Qt.KeyboardModifier.ControlModifier
        own_use = tool == "edit" or (tool == "object" and self.kind == "XY")
        asked = (held and not own_use) or (self.kind == "projection" and tool != "probe")
        clicked = event.buttons() & Qt.MouseButton.LeftButton and not (self.panning or self._gesture)
        return bool(asked and clicked and self.session.is_volume)

    def _move_cursor(self, event: QMouseEvent) -> None:
        if pixel := self.pixel_at(self.to_image(event.position())):
            self.session.move_to(self.voxel_at(*pixel))

    def _mouse(self, action: Action, event: QMouseEvent) -> None:
        self._position, held = event.position(), event.modifiers()
        shift, alt = held & Qt.KeyboardModifier.ShiftModifier, held & Qt.KeyboardModifier.AltModifier
        ctrl = held & Qt.KeyboardModifier.ControlModifier
        self._act(Pointer(action, self.to_image(self._position), bool(shift), bool(alt), bool(ctrl)))
        self.choose_cursor()
        self.hovered.emit()
        self.update()

    def _act(self, pointer: Pointer) -> None:
        self.tool_state.pointer, gesture = pointer, self._gesture
        if pointer.action == "press":
            self.session.runner.pane_in_use = self.kind
            self._report_view()
        try:
            if gesture:
                gesture.send(pointer)
            elif pointer.action in ("press", "double") and (gesture := self._start(pointer)):
                self._gesture = gesture
                next(gesture)
        except StopIteration:
            if self._gesture is gesture:
                self.end_gesture()
        except Exception as error:
            self.end_gesture()
            self.session.fail(error)

    def _start(self, press: Pointer) -> Gesture | None:
        tool = self.session.display.tool
        if tool != "probe":
            return selecting.pull(self.tool_state, press) or self.starters[tool](self.tool_state, press)
        if (pixel := self.pixel_at(press.point)) and press.action == "press":
            voxel = self.voxel_at(*pixel)
            if self.session.is_volume:
                self.session.move_to(voxel)
            self.probed.emit(voxel if self.session.is_volume else pixel, press.shift)
        return None

    def _ask(self, prompt: str, question: asking.Question) -> None:
        def wait() -> Gesture:
            answer = yield from question
            self.end_gesture()
            answer()

        self.tool_state.drop_selection()
        self.end_gesture()
        next(gesture := wait())
        self._gesture, self._prompt = gesture, f"{prompt.rstrip('.')}. Esc cancels."
        self.setFocus()
        self.choose_cursor()

    def _awaiting_result(self) -> bool:
        return self._delay.isActive() and self.session.runner.busy

    def _report_view(self) -> None:
        if self.kind == "XY":
            self.session.runner.look_at(self.view, self.scale)

    def _forget(self) -> None:
        self._image = None

    def _follow_place(self) -> None:
        self.tool_state.drop_selection()
        self.end_gesture()
        project_image = self.session.project_image
        if (image := project_image and (project_image.key, project_image.image.shape)) != self._image:
            self._image = image
            self.tool_state.size_brush_to_image()
            self.fit()

    def _follow_tool(self) -> None:
        if self._tool != self.session.display.tool:
            self._tool = self.session.display.tool
            self.end_gesture()
