"""The spike raster: when each neuron along a line pulses."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPixmap
from PySide6.QtWidgets import QGraphicsPixmapItem, QSizePolicy, QWidget

from pcnn_desktop.analysis.charts import VIOLET, Chart, Curve
from pcnn_desktop.analysis.firing import pixels_along, spike_raster
from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.marks import Point
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.export.exhibits import of_charts
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas, Viewer
from pcnn_desktop.gui.canvas.sketching import trace
from pcnn_desktop.gui.dynamics.live_chart import LiveChart
from pcnn_desktop.gui.files.figure_dialogs import FigureDialog, Subject
from pcnn_desktop.gui.widgets.basic import STRETCH, IconButton, column, describe, row, text_label

ABOUT = (
    "The bottom row is the ringed end of the line. Neurons that pulse together make an upright bar, and a "
    "travelling wave makes a slope."
)


class RasterView(LiveChart):
    """A mark for each pulse."""

    def __init__(self) -> None:
        super().__init__()
        self.pixels: Array = np.zeros((0, 2), int)
        self.raster: Mask = np.zeros((0, 0), bool)
        self._marks = QGraphicsPixmapItem()
        self._marks.setOffset(0.5, 0)
        self.box.addItem(self._marks)

    def show_raster(self, pixels: Array, raster: Mask) -> None:
        """Show bool (pixels, steps)."""
        self.pixels, self.raster, (count, steps) = pixels, raster, raster.shape
        image = QImage(raster.view(np.uint8).data, steps, count, steps, QImage.Format.Format_Indexed8)
        image.setColorTable([0, QColor(VIOLET).rgba()])
        self._marks.setPixmap(QPixmap.fromImage(image))
        extent = Curve("", np.array([0.5, steps + 0.5]), np.array([np.nan]))
        self.show_chart(Chart("Spike raster", ABOUT, "Step", "Neuron", (extent,), top=count, marks=raster))

    def table(self) -> Table:
        """A row for each pulse. Neurons count along the line, as on the chart."""
        neurons, steps = np.nonzero(self.raster)
        return Table.of(
            {"Neuron": neurons, "x": self.pixels[neurons, 1], "y": self.pixels[neurons, 0], "Step": steps + 1}
        )

    def explain(self, point: QPointF) -> str:
        place = self.box.mapSceneToView(self.mapToScene(point.toPoint()))
        index, step = int(np.floor(place.y())), round(place.x())
        if not (0 <= index < len(self.raster) and 1 <= step <= self.raster.shape[1]):
            return ABOUT
        row, column = self.pixels[index]
        return (
            f"x {column}, y {row} {'pulses' if self.raster[index, step - 1] else 'is silent'} in step {step}."
        )


def _read(question: tuple[Run, View, tuple[Point, Point]], progress: Progress) -> tuple[Array, Mask]:
    run, extent, ends = question
    pixels = pixels_along(*ends)
    neurons = ((pixels - (extent.top, extent.left)) // extent.stride).clip(0, np.subtract(extent.shape, 1))
    return neurons * extent.stride + (extent.top, extent.left), spike_raster(run, neurons, progress)


class RasterPane(QWidget):
    """It stands beside the canvas and follows each new run, until there is no free run of its image."""

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        super().__init__(shell)
        self._shell, self._session, self._canvas = shell, shell.session, canvas
        self._ends: tuple[Point, Point] | None = None
        self._pulses = Query(shell.session, _read)
        self._pulses.changed.connect(self._show)
        self.view = describe(RasterView(), "Spike raster", ABOUT)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.pointed.connect(lambda x: shell.session.seek(round(x) - 1))
        close = IconButton("close", "Close the raster", "Put the raster away", self.put_away)
        self.export = IconButton("save", "Export the raster", "Save it as a figure or as CSV", self._export)
        heading = row(
            text_label("Spike raster: neuron by step", bold=True, wrap=False), STRETCH, self.export, close
        )
        layout = column(heading, self.view, text_label(ABOUT, muted=True), margin=4, spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        shell.stage.addWidget(self, 1)
        shell.session.result_changed.connect(self._ask)
        shell.session.cursor_changed.connect(self._show_cursor)
        shell.session.place_changed.connect(self.put_away)
        canvas.add_decoration(self._draw_line)

    def present(self, start: Point, end: Point) -> None:
        """Show the raster of a line."""
        self._ends = start, end
        self.show()
        self._ask()
        self._canvas.update()

    def put_away(self) -> None:
        """Hide the raster and its line."""
        self._ends = None
        self.hide()
        self._pulses.ask(None)
        self._canvas.update()

    def _export(self) -> None:
        chart, table = self.view.chart, self.view.table()
        subject = Subject("Spike raster", lambda page, progress: of_charts(chart, table=table))
        FigureDialog(self._shell, "raster", [subject]).open()

    def _ask(self) -> None:
        outcome = self._session.outcome
        if self._ends is None:
            return
        if outcome is None or not outcome.run.free_running:
            self.put_away()
        elif not outcome.preview:
            self._pulses.ask((outcome.run, outcome.extent, self._ends))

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
