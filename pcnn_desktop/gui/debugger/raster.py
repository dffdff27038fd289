"""The spike raster: when each neuron along a line pulses."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPainterPath, QPixmap
from PySide6.QtWidgets import QDialog, QGraphicsPixmapItem

from pcnn_desktop.analysis.charts import Chart, Curve
from pcnn_desktop.analysis.firing import pixels_along, spike_raster
from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.run import Run
from pcnn_desktop.gui import theme
from pcnn_desktop.gui.canvas import Canvas, Viewer
from pcnn_desktop.gui.canvas.sketching import trace
from pcnn_desktop.gui.debugger.inquiry import Inquiry
from pcnn_desktop.gui.dynamics.live_chart import LiveChart
from pcnn_desktop.gui.shell import Shell
from pcnn_desktop.gui.widgets import column, describe, text_label
from pcnn_desktop.workflow.marks import Point

ABOUT = (
    "Steps run from left to right, and the line's neurons from its ring at the bottom to its end at the top. "
    "Neurons that pulse together make an upright bar, and a travelling wave a slope."
)


class RasterView(LiveChart):
    """A mark for each pulse."""

    pixels: Array = np.zeros((0, 2), int)
    raster: Mask = np.zeros((0, 0), bool)

    def show_raster(self, pixels: Array, raster: Mask) -> None:
        """Show bool (pixels, steps)."""
        self.pixels, self.raster = pixels, raster
        extent = Curve("", np.array([0.5, raster.shape[1] + 0.5]), np.array([np.nan]))
        self.show_chart(Chart("Spike raster", ABOUT, "Step", "Neuron", (extent,), top=len(raster)))

    def show_chart(self, chart: Chart, x_range: tuple[float, float] | None = None) -> None:
        super().show_chart(chart, x_range)
        if self.raster.size:
            count, steps = self.raster.shape
            image = QImage(
                self.raster.view(np.uint8).data, steps, count, steps, QImage.Format.Format_Indexed8
            )
            image.setColorTable([0, QColor(theme.colours().text).rgba()])
            marks = QGraphicsPixmapItem(QPixmap.fromImage(image))
            marks.setOffset(0.5, 0)
            self.box.addItem(marks)

    def explain(self, point: QPointF) -> str:
        place = self.box.mapSceneToView(self.mapToScene(point.toPoint()))
        index, step = int(np.floor(place.y())), round(place.x())
        if not (0 <= index < len(self.raster) and 1 <= step <= self.raster.shape[1]):
            return ABOUT
        row, column = self.pixels[index]
        return (
            f"x {column}, y {row} {'pulses' if self.raster[index, step - 1] else 'is silent'} in step {step}."
        )


def _read(question: tuple[Run, tuple[Point, Point]], progress: Progress) -> tuple[Array, Mask]:
    run, ends = question
    pixels = pixels_along(*ends)
    return pixels, spike_raster(run, pixels, progress)


class RasterDialog(QDialog):
    """It follows each new run, and closes when there is no free run on its image any more."""

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        super().__init__(shell, windowTitle="Spike raster")
        self._session, self._canvas = shell.session, canvas
        self._ends: tuple[Point, Point] | None = None
        self._pulses = Inquiry(shell.session, _read)
        self._pulses.changed.connect(self._show)
        self.view = describe(RasterView(), "Spike raster", ABOUT)
        self.view.pointed.connect(lambda x: shell.session.seek(round(x) - 1))
        layout = column(self.view, text_label(ABOUT, muted=True), margin=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.resize(600, 340)
        shell.session.result_changed.connect(self._ask)
        shell.session.cursor_changed.connect(self._show_cursor)
        shell.session.place_changed.connect(self.close)
        canvas.add_decoration(self._draw_line)

    def present(self, start: Point, end: Point) -> None:
        """Show the raster of a line."""
        self._ends = start, end
        self.show()
        self.raise_()
        self._ask()
        self._canvas.update()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._ends = None
            self._pulses.ask(None)
            self._canvas.update()

    def _ask(self) -> None:
        outcome = self._session.outcome
        if self._ends is None:
            return
        if outcome is None or not outcome.run.free_running:
            self.close()
        elif outcome.stride == 1:
            self._pulses.ask((outcome.run, self._ends))

    def _show(self) -> None:
        if self._pulses.answer:
            self.view.show_raster(*self._pulses.answer)
            self._show_cursor()

    def _show_cursor(self) -> None:
        self.view.show_cursor(None if self._session.cursor is None else self._session.cursor + 1)

    def _draw_line(self, painter: QPainter, viewer: Viewer) -> None:
        if self._ends:
            start, end = (viewer.to_widget(*each) for each in self._ends)
            path = QPainterPath(start)
            path.lineTo(end)
            path.addEllipse(start, 4, 4)
            trace(painter, path)
