"""Draws a Chart with pyqtgraph, in the theme's colours and the widget's font."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

# pyqtgraph takes whichever Qt is already loaded, so it comes after PySide6.
# isort: split
import pyqtgraph as pg

from pcnn_desktop.analysis.charts import Chart, Curve, Line, Style
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.gui import theme

FEW_POINTS = 400
"""Qt draws wide, smooth lines so slowly that longer curves get thin, plain ones."""
MOST_LABELS = 8
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


def compact(value: float) -> str:
    """A number in a few characters, such as 12.5k."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1000:
            return f"{value / size:.5g}{suffix}".replace("-", "−")
    return f"{round(value, 12):.5g}".replace("-", "−")


class Axis(pg.AxisItem):
    """An axis with few ticks and short numbers."""

    whole = False

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        room = self.style["tickFont"].pointSizeF() * (6.5 if self.orientation == "bottom" else 2.6)
        least = abs(high - low) * room / max(size, 1) or 1
        power = 10 ** math.floor(math.log10(least))
        spacing = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
        return [(max(spacing, 1) if self.whole else spacing, 0)]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [compact(value * scale) for value in values]


class ChartView(pg.PlotWidget):
    """Curves of the second axis are scaled onto the first, so that one view box holds them all."""

    def __init__(self) -> None:
        sides = ("left", "bottom", "right")
        super().__init__(axisItems={side: Axis(side, maxTickLength=3) for side in sides}, enableMenu=False)
        self.chart = Chart("", "")
        self.x_range = (0.0, 1.0)
        self.lines: dict[Line, pg.InfiniteLine] = {}
        self.box = self.plotItem.getViewBox()
        self._axes = {side: self.plotItem.getAxis(side) for side in sides}
        self._curves: dict[Curve, pg.PlotCurveItem] = {}
        self._right_scale = 1.0
        self._cursor = pg.InfiniteLine()
        self._cursor.setZValue(10)
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.plotItem.hideButtons()
        self.plotItem.setContentsMargins(0, 5, 4, 0)
        self.setMinimumSize(120, 70)
        self.show_cursor(None)
        self._restyle()

    def show_chart(self, chart: Chart, x_range: tuple[float, float] | None = None) -> None:
        """Show a chart, whole unless a range is given."""
        self.chart = chart
        self.box.clear()
        self._scale_axes()
        self._curves = {curve: pg.PlotCurveItem() for curve in chart.curves}
        self.lines = {line: self._line(line, rank) for rank, line in enumerate(chart.lines)}
        for item in (self._dividers(), *self._curves.values(), *self.lines.values(), self._cursor):
            self.box.addItem(item, ignoreBounds=True)
        self.plotItem.setVisible(bool(chart.curves))
        self.show_range(x_range or chart.x_range)
        self.viewport().update()

    def show_range(self, x_range: tuple[float, float]) -> None:
        """Zoom along x. Only as many points are drawn as the view can show."""
        self.x_range = x_range
        self.box.setXRange(*x_range, padding=0.015)
        for curve, item in self._curves.items():
            x, y = curve.outline(*x_range)
            item.setData(x, self.height_of(curve, y), connect="finite", **self._look(curve, len(x)))
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def show_cursor(self, x: float | None) -> None:
        """Move the cursor, or hide it."""
        self._cursor.setVisible(x is not None)
        self._cursor.setValue(x or 0)

    def height_of(self, curve: Curve, y: Array) -> Array:
        """A curve's values on the first axis."""
        if not curve.right:
            return y
        return (np.log10(1 + y) if self.chart.right_logarithmic else y) * self._right_scale

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if not self.chart.curves:
            painter.resetTransform()
            painter.setFont(self.font())
            painter.setPen(QColor(theme.colours().muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(12, 0, -12, 0), flags, self.chart.help)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and "_cursor" in vars(self):
            self._restyle()

    def _restyle(self) -> None:
        colours, self._font = theme.colours(), self.font()
        self._font.setPointSizeF(self.fontInfo().pointSizeF() * 0.88)
        self._weight = max(1.0, self.fontInfo().pointSizeF() / 10)
        self.setBackground(colours.base)
        self._cursor.setPen(colours.accent, width=2)
        self._axes["bottom"].setHeight(self.fontMetrics().height() + 2)
        for side, characters in (("left", "−0000"), ("right", "000k")):
            self._axes[side].setWidth(self.fontMetrics().horizontalAdvance(characters) + 2)
        for axis in self._axes.values():
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=self._font, hideOverlappingLabels=False, textFillLimits=[(0, 2)])
        self.show_chart(self.chart, self.x_range)

    def _scale_axes(self) -> None:
        chart, right = self.chart, self._axes["right"]
        low, high = chart.y_range()
        self.box.setYRange(low, high, padding=0.04)
        self._axes["bottom"].whole = chart.whole_x
        self.plotItem.showAxis("right", bool(chart.right_label))
        most = chart.y_range(right=True)[1]
        self._right_scale = high / (math.log10(1 + most) if chart.right_logarithmic else most)
        if chart.right_logarithmic:
            decades = int(math.log10(max(most, 1))) + 1
            counts = [10**power for power in range(0, decades, 1 + decades // 6)]
            right.setTicks(
                [[(math.log10(1 + count) * self._right_scale, compact(count)) for count in counts]]
            )
        else:
            right.setTicks(None)
            right.setScale(1 / self._right_scale)

    def _pen(self, colour: str | None, style: Style, width: float) -> QPen:
        dashes = _DASHES.get(style, Qt.PenStyle.SolidLine)
        return pg.mkPen(colour or theme.colours().text, width=width, style=dashes)

    def _look(self, curve: Curve, points: int) -> dict[str, object]:
        if curve.style == "filled":
            fill = QColor(curve.colour or theme.colours().text)
            fill.setAlpha(105)
            return {"pen": None, "fillLevel": 0, "brush": fill}
        few = points <= FEW_POINTS
        return {
            "pen": self._pen(curve.colour, curve.style, 1.7 * self._weight if few else 1),
            "antialias": few,
        }

    def _line(self, line: Line, rank: int) -> pg.InfiniteLine:
        pen = self._pen(line.colour, line.style, (3 if line.overridden else 1.3) * self._weight)
        item = pg.InfiniteLine(line.x, pen=pen)
        if line.name and (len(self.chart.lines) <= MOST_LABELS or line.overridden):
            text, place = line.name + " (set)" * line.overridden, 0.93 - 0.14 * (rank % 3)
            low, high = self.chart.x_range
            anchor = (line.x > low + 0.8 * (high - low), 0.5)
            label = pg.InfLineLabel(
                item, text, position=place, anchors=[anchor] * 2, color=theme.colours().text
            )
            label.setFont(self._font)
        return item

    def _dividers(self) -> pg.PlotCurveItem:
        low, high = self.chart.y_range()
        x = np.repeat(np.array(self.chart.dividers, float), 2)
        y = np.resize((2 * low - high, 2 * high - low), len(x))
        return pg.PlotCurveItem(x, y, connect="pairs", pen=self._pen(theme.colours().line, "solid", 1))
