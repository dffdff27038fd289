"""A drawing of the probed neuron, with its numbers at the cursor."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pcnn_desktop.analysis.charts import RED, TEAL, VIOLET
from pcnn_desktop.analysis.readings import Reading
from pcnn_desktop.engine.run import Probe
from pcnn_desktop.gui.canvas.legends import number
from pcnn_desktop.gui.debugger.neighbourhood import PULSING
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.gui.widgets.basic import describe

WIDTH, HEIGHT = 720, 340
"""The drawing is laid out in these units, and scaled to the widget."""
BODY = QRectF(290, 60, 200, 200)
NEIGHBOURS = QRectF(12, 32, 156, 156)
PIXEL = QRectF(58, 222, 64, 64)


class NeuronDrawing(QWidget):
    """Two dendrites bring the feeding and the linking. The body fills to U, and the axon fires past T."""

    def __init__(self) -> None:
        super().__init__()
        describe(self, "Neuron", "The neuron in focus, at the wave that the canvas shows")
        self.setMinimumSize(WIDTH // 3, HEIGHT // 3)
        self.captions: dict[str, str] = {}
        self._values: list[float] = []
        self._probe: Probe | None = None
        self._fires = False

    def show_reading(self, reading: Reading | None) -> None:
        """Draw a neuron, or nothing."""
        trace = reading.trace() if reading else None
        self._probe, self.captions = None, {}
        if reading and trace:
            self._probe, self._fires = reading.probe, reading.frame in reading.probe.pulses
            self._values = [value or 0 for value in reading.values(trace)]
            stimulus, feeding, _, activity, threshold = map(number, self._values)
            fed = "S" if feeding == stimulus else "F"
            self.captions = {
                "feeding": f"{fed} = {feeding}",
                "linking": f"L = {number(self._values[2], 2)}",
                "activity": f"U = {fed}(1 + βL) = {activity}",
                "threshold": f"T = {threshold}",
                "output": "It fires" if self._fires else "Silent",
            }
        self.setAccessibleDescription(", ".join(self.captions.values()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().base))
            if self._probe is None:
                return
            scale = min(self.width() / WIDTH, self.height() / HEIGHT)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate((self.width() - scale * WIDTH) / 2, (self.height() - scale * HEIGHT) / 2)
            painter.scale(scale, scale)
            self._draw_dendrites(painter)
            self._draw_neighbours(painter, self._probe)
            self._draw_axon(painter)
            self._draw_body(painter)

    def _draw_dendrites(self, painter: QPainter) -> None:
        stimulus, _, linking, *_ = self._values
        _fibre(painter, (PIXEL.right(), PIXEL.center().y()), (305, 205), TEAL, 9)
        _fibre(
            painter, (NEIGHBOURS.right(), NEIGHBOURS.center().y()), (300, 130), VIOLET, 9 if linking else 3
        )
        painter.setPen(_pen(theme.colours().text, 1.5))
        painter.setBrush(QColor.fromHsvF(0, 0, min(max(stimulus, 0), 1)))
        painter.drawRect(PIXEL)
        _write(painter, PIXEL.center().x(), 306, "Its pixel")
        _write(painter, 225, 272, "feeding", TEAL)
        _write(painter, 225, 298, self.captions["feeding"], TEAL, bold=True)
        _write(painter, 232, 60, "linking", VIOLET)
        _write(painter, 232, 86, self.captions["linking"], VIOLET, bold=True)

    def _draw_neighbours(self, painter: QPainter, probe: Probe) -> None:
        """As they lie around the neuron, amber while they pulse, and with their weights if those differ."""
        colours, around = theme.colours(), [each for each in probe.neighbours if each.depth == probe.depth]
        offsets = [QPointF(each.column - probe.column, each.row - probe.row) for each in around]
        reach = max((max(abs(each.x()), abs(each.y())) for each in offsets), default=1)
        side, middle = NEIGHBOURS.width() / (2 * reach + 1), NEIGHBOURS.center()
        weighted = reach == 1 and len({each.weight for each in around}) > 1
        painter.setPen(_pen(colours.line, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(NEIGHBOURS, 12, 12)
        _write(painter, middle.x(), 16, "Its neighbours")
        if not around:
            _write(painter, middle.x(), middle.y(), "none", colours.muted)
        for each, offset in zip(around, offsets, strict=True):
            centre = middle + offset * side
            painter.setPen(_pen(VIOLET, 2))
            painter.setBrush(QColor(PULSING if each.pulsing else colours.base))
            painter.drawEllipse(centre, 0.45 * side, 0.45 * side)
            if weighted:
                ink = theme.LIGHT.text if each.pulsing else None
                _write(painter, centre.x(), centre.y(), f"{each.weight:.2f}", ink, size=17)

    def _draw_axon(self, painter: QPainter) -> None:
        colour, level = PULSING if self._fires else theme.colours().line, BODY.center().y()
        _fibre(painter, (BODY.right() - 5, level), (640, level), colour, 13)
        for end in (-50, 0, 50):
            _fibre(painter, (630, level), (696, level + end), colour, 7)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(696, level + end), 6, 6)
        _write(painter, 575, level + 34, self.captions["output"], bold=self._fires, size=28)
        loop = QPainterPath(QPointF(600, level - 12))
        loop.cubicTo(600, 50, 560, 22, 462, 22)
        loop.moveTo(474, 14)
        loop.lineTo(462, 22)
        loop.lineTo(474, 30)
        painter.strokePath(loop, _pen(RED, 4 if self._fires else 1.5))
        _write(painter, 652, 28, "A pulse", RED)
        _write(painter, 652, 52, "raises T", RED)

    def _draw_body(self, painter: QPainter) -> None:
        *_, activity, threshold = self._values
        full, body = 1.15 * max(1, activity, threshold), QPainterPath()
        body.addEllipse(BODY)
        painter.fillPath(body, QColor(theme.colours().window))
        surface, line = (BODY.bottom() - BODY.height() * value / full for value in (activity, threshold))
        painter.setClipPath(body)
        painter.fillRect(
            BODY.adjusted(0, surface - BODY.top(), 0, 0), QColor(PULSING if self._fires else TEAL)
        )
        painter.setClipping(False)
        painter.strokePath(body, _pen(theme.colours().text, 3))
        painter.setPen(_pen(RED, 4))
        painter.drawLine(QPointF(BODY.left() + 2, line), QPointF(BODY.right() - 2, line))
        _write(painter, BODY.center().x(), (surface + BODY.bottom()) / 2, "U", theme.LIGHT.text, bold=True)
        _write(painter, BODY.center().x(), 22, self.captions["threshold"], RED, bold=True)
        _write(painter, BODY.center().x() + 50, 298, self.captions["activity"], bold=True)


def _pen(colour: str, width: float) -> QPen:
    return QPen(
        QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
    )


def _fibre(
    painter: QPainter, start: tuple[float, float], end: tuple[float, float], colour: str, width: float
) -> None:
    path, middle = QPainterPath(QPointF(*start)), (start[0] + end[0]) / 2
    path.cubicTo(middle, start[1], middle, end[1], *end)
    painter.setPen(_pen(colour, width))
    painter.strokePath(path, painter.pen())


def _write(
    painter: QPainter,
    x: float,
    y: float,
    text: str,
    colour: str | None = None,
    *,
    bold: bool = False,
    size: int = 21,
) -> None:
    """Text with its middle at a point."""
    font = painter.font()
    font.setPixelSize(size)
    font.setBold(bold)
    painter.setFont(font)
    painter.setPen(QColor(colour or theme.colours().text))
    painter.drawText(QRectF(x, y, 0, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
