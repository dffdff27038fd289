"""Lines, handles and rings that are drawn over the picture, and that show on any image."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from pcnn_desktop.core.marks import Point, Shape
from pcnn_desktop.gui.canvas.camera import Placement
from pcnn_desktop.project.painting.shapes import vertices

HANDLE = 4.0
_SHADOW = QColor(0, 0, 0, 170)


def round_pen(colour: QColor | str, width: float) -> QPen:
    """A solid pen with round ends and corners."""
    return QPen(
        QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
    )


def trace(painter: QPainter, path: QPainterPath, colour: QColor | str = "white", width: float = 1.5) -> None:
    """Draw a path with a dark edge."""
    painter.strokePath(path, round_pen(_SHADOW, width + 2))
    painter.strokePath(path, round_pen(colour, width))


def line_through(place: Placement, points: Iterable[Point]) -> QPainterPath:
    """An open path through points of the image."""
    path = QPainterPath()
    path.addPolygon([place.to_widget(*point) for point in points])
    return path


def outline(place: Placement, shape: Shape) -> QPainterPath:
    """The path around a shape."""
    path = line_through(place, vertices(shape))
    path.closeSubpath()
    if shape.kind == "ellipse":
        box, path = path.boundingRect(), QPainterPath()
        path.addEllipse(box)
    return path


def ring(centre: QPointF, radius: float) -> QPainterPath:
    """A circle."""
    path = QPainterPath()
    path.addEllipse(centre, radius, radius)
    return path


def draw_handles(painter: QPainter, place: Placement, points: Iterable[Point]) -> None:
    """Small squares to pull."""
    painter.setPen(QPen(_SHADOW, 1.2))
    painter.setBrush(QColor("white"))
    radius = QPointF(HANDLE, HANDLE)
    for point in points:
        centre = place.to_widget(*point)
        painter.drawRoundedRect(QRectF(centre - radius, centre + radius), 1.5, 1.5)


def draw_tag(painter: QPainter, centre: QPointF, text: str, colour: str) -> None:
    """A character or two, in black on a disc of a light colour."""
    font, box = painter.font(), QRectF(centre - QPointF(7, 7), centre + QPointF(7, 7))
    font.setPixelSize(11)
    font.setBold(True)
    painter.setFont(font)
    painter.fillPath(ring(centre, 7), QColor(colour))
    painter.setPen(QColor("black"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
