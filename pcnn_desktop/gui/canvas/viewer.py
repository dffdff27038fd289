"""A widget that shows pictures. They are made on a worker, for the pixels on screen alone."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TypeAlias

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.sections import SectionKind
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.canvas import legends
from pcnn_desktop.gui.canvas.camera import Camera
from pcnn_desktop.gui.canvas.frame_rate import FrameRate
from pcnn_desktop.gui.canvas.navigation import Navigator
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.project.project import Project
from pcnn_desktop.render.compose import Composer
from pcnn_desktop.render.content import Picture, PictureContent
from pcnn_desktop.render.grid import Grid

Decoration: TypeAlias = Callable[[QPainter, "Viewer"], object]
Change: TypeAlias = Callable[[Project], Project]

LONG_WAIT_MS = 600
_REASONS_TO_REDRAW = (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange)


@dataclass(frozen=True)
class PictureRequest:
    """A picture to make. `draft` is an edit that is still in the user's hand. Later ones number higher."""

    content: PictureContent
    grid: Grid
    draft: Change | None
    number: int = field(default_factory=count().__next__, compare=False)

    def make(self, composer: Composer) -> tuple[Picture, float]:
        """Make the picture, and say how many seconds that took."""
        project, began = self.content.project, time.perf_counter()
        with suppress(InputError):  # The user hears of it if the edit is made.
            project = self.draft(project) if self.draft else project
        project_image = project.image(self.content.project_image.key) or self.content.project_image
        picture = composer.compose(
            replace(self.content, project=project, project_image=project_image), self.grid
        )
        return picture, time.perf_counter() - began


class Viewer(Navigator):
    """Until a new picture arrives, the last one is moved and stretched into its place."""

    pictured = Signal()
    """A new picture has arrived."""

    def __init__(self, session: Session, camera: Camera | None = None, kind: SectionKind = "XY") -> None:
        super().__init__(session, camera, kind)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.picture: Picture | None = None
        self.draft: Change | None = None
        self.requested: PictureRequest | None = None
        self.shown: PictureRequest | None = None
        """The request whose picture is on show."""
        self.worker = session.worker(Policy.LATEST)
        self._composer = Composer()
        self._overview: Picture | None = None
        self._decorations: list[Decoration] = []
        self._title = ""
        self._wait = QTimer(self, singleShot=True, interval=LONG_WAIT_MS)
        self._wait.timeout.connect(self.update)
        session.project_closed.connect(self._drop_pictures)
        self.frame_rate = FrameRate(self)
        self.camera.moved.connect(self.frame_rate.moved)
        session.cursor_changed.connect(self.frame_rate.moved)
        for signal in (
            self.frame_rate.rested,
            self.camera.moved,
            session.place_changed,
            session.project_changed,
            session.result_changed,
            session.cursor_changed,
            session.display_changed,
        ):
            signal.connect(self.refresh)

    def content(self) -> PictureContent | None:
        """What is to be shown now."""
        raise NotImplementedError

    @property
    def explains(self) -> bool:
        """Whether it has the badges and the legends, which a volume's small panes leave to the large one."""
        return self.kind == "XY" or self.session.display.panes == "projection"

    def warnings(self) -> list[str]:
        """What the user must know about the picture, in a few words each."""
        if self.worker.busy and not self._wait.isActive():
            return ["Drawing…"]
        return [self.picture.missing] if self.picture and self.picture.missing else []

    def set_title(self, title: str) -> None:
        """Name the view with a badge, or with none."""
        self._title = title
        self.update()

    def add_decoration(self, paint: Decoration) -> None:
        """Have `paint` draw over the picture, in the widget's coordinates. `update` redraws it.

        If `paint` is a method of a Qt object, the decoration goes when that does.
        """
        self._decorations.append(paint)
        if isinstance(owner := getattr(paint, "__self__", None), QObject):
            decorations = self._decorations
            owner.destroyed.connect(lambda: decorations.remove(paint))
        self.update()

    def refresh(self) -> None:
        """Request a new picture if what is to be shown has changed."""
        content, grid = self.content(), self.placement.grid
        if self.requested and (
            content is None
            or content.project_image.image.identity != self.requested.content.project_image.image.identity
        ):
            self._drop_pictures()
        if content and grid and self.isVisible():
            self._request(PictureRequest(content, grid.coarser(self.frame_rate.coarseness), self.draft))
        self.update()

    def redraw(self) -> None:
        """Make the picture afresh, because more of the image has been read."""
        self._composer, self.requested = Composer(), None
        self.refresh()

    def paint_over(self, painter: QPainter) -> None:
        """Draw what lies between the decorations and the badges."""

    def event(self, event: QEvent) -> bool:
        if event.type() in _REASONS_TO_REDRAW:
            self.refresh()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().canvas))
            if self.picture is None:
                return
            self._draw(painter, self.picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for paint in self._decorations:
                painter.save()
                paint(painter, self)
                painter.restore()
            self.paint_over(painter)
            if self.explains:
                self._explain(painter, self.picture)

    def _drop_pictures(self) -> None:
        self.worker.cancel()
        self.picture = self._overview = self.requested = self.shown = None
        self._composer = Composer()

    def _request(self, request: PictureRequest) -> None:
        if request != self.requested:
            self.requested, composer = request, self._composer
            if not self.worker.busy:
                self._wait.start()
            self.worker.submit(
                lambda progress: request.make(composer), lambda made: self._arrive(request, *made)
            )

    def _arrive(self, request: PictureRequest, picture: Picture, seconds: float) -> None:
        self.frame_rate.took(seconds)
        self._wait.start()
        self.picture, self.shown = picture, request
        grid, (height, width) = picture.grid, request.content.shown.size
        if grid.height >= int(height * grid.scale) and grid.width >= int(width * grid.scale):
            self._overview = picture  # It fills the edges that a pan or a zoom lays bare.
        self.update()
        self.pictured.emit()

    def _draw(self, painter: QPainter, latest: Picture) -> None:
        place = self.placement
        if place.grid is None:
            return
        wanted = place.rectangle(place.grid)
        covered = place.rectangle(latest.grid).adjusted(-0.1, -0.1, 0.1, 0.1).contains(wanted)
        painter.setClipRect(wanted)
        for picture in [latest] if covered or self._overview is None else [self._overview, latest]:
            grid = picture.grid
            image = QImage(picture.rgba.data, grid.width, grid.height, QImage.Format.Format_RGBX8888)
            painter.drawImage(place.rectangle(grid), image)
        painter.setClipping(False)

    def _explain(self, painter: QPainter, picture: Picture) -> None:
        area, titles = QRectF(self.rect()), [(self._title, False)] if self._title else []
        legends.draw_badges(painter, area, titles + [(text, True) for text in self.warnings()])
        if picture.colour_bar:
            legends.draw_colour_bar(painter, area, picture.colour_bar)
        if picture.legend:
            legends.draw_legend(painter, area, picture.legend)
