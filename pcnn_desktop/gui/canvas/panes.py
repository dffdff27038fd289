"""A volume's four panes: the canvas, and beside it XZ, YZ and the projection."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QWidget

from pcnn_desktop.core.sections import SectionKind
from pcnn_desktop.gui.canvas import legends
from pcnn_desktop.gui.canvas.canvas import Canvas
from pcnn_desktop.gui.canvas.side_canvas import SideCanvas
from pcnn_desktop.gui.canvas.viewer import Viewer

PLACES: dict[SectionKind, tuple[int, int, int, int]] = {
    "XZ": (0, 1, 1, 2),
    "YZ": (1, 1, 1, 1),
    "projection": (1, 2, 1, 1),
}
"""The row and the column of each pane, and how many of each it spans."""
STRETCHES = {"all": ((1, 1), (2, 1, 1)), "slice": ((1, 1), (1, 0, 0)), "projection": ((0, 1), (0, 0, 1))}
CURSOR_COLOUR = QColor(255, 235, 120, 170)
CURSOR_GAP = 9


class Panes(QWidget):
    """The canvas alone, unless the image is a volume. The other panes are made when they are first wanted."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.canvas, self._session = canvas, canvas.session
        self.sides: dict[SectionKind, SideCanvas] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self._grid.addWidget(canvas, 0, 0, 2, 1)
        canvas.add_decoration(self._draw_cursor)
        for signal in (
            self._session.place_changed,
            self._session.project_changed,
            self._session.display_changed,
        ):
            signal.connect(self._arrange)

    def _arrange(self) -> None:
        session = self._session
        layout = session.display.panes if session.is_volume else "slice"
        shown = {"all": tuple(PLACES), "slice": (), "projection": ("projection",)}[layout]
        for kind, place in PLACES.items():
            if kind in shown and kind not in self.sides:
                self.sides[kind] = SideCanvas(self.canvas, kind)
                self.canvas.pane_added.emit(self.sides[kind])
                self.sides[kind].add_decoration(self._draw_cursor)
                self._grid.addWidget(self.sides[kind], *place)
            if kind in self.sides:
                self.sides[kind].setVisible(kind in shown)
        self.canvas.setVisible(layout != "projection")
        rows, columns = STRETCHES[layout]
        for index, stretch in enumerate(rows):
            self._grid.setRowStretch(index, stretch)
        for index, stretch in enumerate(columns):
            self._grid.setColumnStretch(index, stretch)

    def _draw_cursor(self, painter: QPainter, viewer: Viewer) -> None:
        """Where the other two slices cross this one, with a gap that leaves the voxel in sight."""
        session, section = self._session, viewer.section
        if not session.is_volume or session.display.panes == "slice":
            return
        plane, row, column = session.voxel
        place = {
            "XY": f"z {plane - session.section('XZ').planes.start + 1}",
            "XZ": f"y {row}",
            "YZ": f"x {column}",
        }
        name = f"{section.kind}, {place[section.kind]}" if section.kind in place else "Projection"
        if section.kind != "projection":
            centre, area = viewer.to_widget(*section.point(session.voxel)), QRectF(viewer.rect())
            painter.setClipRect(QRectF(viewer.to_widget(0, 0), viewer.to_widget(*section.size)))
            painter.setPen(QPen(CURSOR_COLOUR, 1))
            for way in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                length = area.width() + area.height() + (centre - area.center()).manhattanLength()
                painter.drawLine(centre + way * CURSOR_GAP, centre + way * length)
            painter.setClipping(False)
        legends.draw_caption(painter, QRectF(viewer.rect()), name)
