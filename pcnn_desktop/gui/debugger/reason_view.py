"""The part of the Probe dock that says why a pixel has its class."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QIcon, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QToolButton, QToolTip, QWidget

from pcnn_desktop.analysis.reasons import Reason
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.engine.stages import STAGES
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.canvas.sketching import draw_tag, ring, trace
from pcnn_desktop.gui.debugger.reasoning import LIKEST, LIT, Patch, Reasoner
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.gui.widgets.basic import STRETCH, column, describe, row, text_label, tooltip
from pcnn_desktop.gui.widgets.picture_view import as_qimage

ABOUT = (
    "Which of two classes is ahead after each stage, and by how much: the logarithm of the odds. "
    "Click a stage to see it all over the image."
)
TILE = 46
_ALIGN = Qt.AlignmentFlag


class LeadBars(QWidget):
    """A bar for each stage, towards the class that is then ahead, and how far that stage moved the lead."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        describe(self, "Lead by stage", ABOUT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.reason: Reason | None = None
        self._sides: Sequence[PixelClass] = ()
        self._shown: str | None = None

    def show_reason(self, reason: Reason, sides: Sequence[PixelClass], field: str | None) -> None:
        """`sides` are the rival and the winner. The stage whose `field` is on show is marked."""
        self.reason, self._sides, self._shown = reason, sides, field
        self.setFixedHeight((len(reason.stages) + 1) * self._line)
        self.setAccessibleDescription(" ".join(map(self._reading, range(len(reason.stages)))))
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.reason and (at := event.pos().y() // self._line - 1) >= 0:
            text = f"{self._reading(at)}\n{STAGES[self.reason.stages[at]].help}.\n{ABOUT}"
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.reason and (at := int(event.position().y()) // self._line - 1) >= 0:
            self.chosen.emit(self.reason.stages[at])

    def paintEvent(self, event: QPaintEvent) -> None:
        if (reason := self.reason) is None:
            return
        colours, line, metrics, leads = theme.colours(), self._line, self.fontMetrics(), reason.leads()
        left, number = (
            metrics.horizontalAdvance("Local colour") * 1.15 + 6,
            metrics.horizontalAdvance("−00.00"),
        )
        low, high = min(leads.min(), -0.25 * leads.max(), -0.1), max(leads.max(), -0.25 * leads.min(), 0.1)
        zero, *ends = np.interp([0, *leads], (low, high), (left, self.width() - number - 4)).tolist()
        with QPainter(self) as painter:
            self._draw_heading(painter)
            for at, (stage, end) in enumerate(zip(reason.stages, ends, strict=True)):
                box, font = QRectF(0, (at + 1) * line, self.width(), line), self.font()
                painter.fillRect(box, colours.selected if self._shown == f"lead-{stage}" else colours.base)
                bar = QRectF(QPointF(zero, box.top() + 3), QPointF(end, box.bottom() - 3)).normalized()
                painter.fillRect(bar, self._sides[int(leads[at] >= 0)].colour)
                painter.fillRect(QRectF(zero, box.top(), 1, line), colours.muted)
                font.setBold(stage == reason.overtaken_at(reason.rival))
                painter.setFont(font)
                box.adjust(3, 0, -3, 0)
                painter.drawText(box, _ALIGN.AlignVCenter, STAGES[stage].title)
                painter.drawText(box, _ALIGN.AlignVCenter | _ALIGN.AlignRight, _signed(leads[at]))

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 3

    def _draw_heading(self, painter: QPainter) -> None:
        """The lead of the winner over the rival, each name after its colour."""
        metrics, x, line = self.fontMetrics(), 0.0, self._line
        room = (self.width() - metrics.horizontalAdvance("Lead of  over ") - 30) // 2
        for words, side in zip(("Lead of ", " over "), reversed(self._sides), strict=True):
            painter.drawText(QRectF(x, 0, 999, line), _ALIGN.AlignVCenter, words)
            x += metrics.horizontalAdvance(words)
            painter.fillRect(QRectF(x + 1, line / 2 - 4, 9, 9), side.colour)
            name = metrics.elidedText(side.name, Qt.TextElideMode.ElideRight, room)
            painter.drawText(QRectF(x + 13, 0, 999, line), _ALIGN.AlignVCenter, name)
            x += 13 + metrics.horizontalAdvance(name)

    def _reading(self, at: int) -> str:
        assert self.reason
        leads = self.reason.leads()
        moved = f" moves the lead by {_signed(leads[at] - leads[at - 1])}, to" if at else ":"
        return f"{STAGES[self.reason.stages[at]].title}{moved} {_signed(leads[at])}."


class ReasonView(QWidget):
    """It is hidden while there is no explanation."""

    def __init__(self, session: Session, reasoner: Reasoner) -> None:
        super().__init__()
        self._session, self._reasoner = session, reasoner
        self.decision = describe(text_label(bold=True), "What decided", "The stage that settled its class")
        self.verdict = describe(text_label(), "Against the truth", "How the true class fared")
        self.bars = LeadBars()
        self.bars.chosen.connect(self._show_stage)
        self.caption = text_label(muted=True)
        self.tiles = [QToolButton(autoRaise=True) for _ in range(LIKEST + 2)]
        for index, tile in enumerate(self.tiles):
            describe(tile, f"Sample {index}" if index else "The probed pixel", "Click to go there.")
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.setIconSize(QSize(TILE, TILE))
            tile.setFixedWidth(TILE + 2)
            tile.clicked.connect(partial(reasoner.visit, index))
        tiles = row(*self.tiles, STRETCH, spacing=0)
        self.setLayout(column(self.decision, self.verdict, self.bars, self.caption, tiles, spacing=4))
        for signal in (reasoner.explanation.changed, session.project_changed, session.display_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        found, session = self._reasoner.explanation.answer, self._session
        self.setVisible(found is not None)
        if found is None:
            return
        reason, patches = found.reason, found.patches
        decision, *verdict = reason.text(session.project.classes)
        self.decision.setText(decision)
        self.verdict.setText("".join(verdict))
        self.verdict.setVisible(bool(verdict))
        self.bars.show_reason(
            reason, [*map(self._class, (reason.rival, reason.winner))], session.display.field
        )
        self.caption.setText(self._caption(patches))
        self.caption.setVisible(len(patches) > 1 and not session.display.presenting)
        for index, tile in enumerate(self.tiles):
            tile.setVisible(index < len(patches) and not self.caption.isHidden())
        for index, (tile, patch) in enumerate(zip(self.tiles, patches, strict=False)):
            tile.setIcon(self._icon(patch, index))
            tile.setText(f"{patch.likeness:.2f}" if index else "Pixel")
            describe(tile, tile.accessibleName(), self._about(patch, index))

    def _caption(self, patches: Sequence[Patch]) -> str:
        if self._reasoner.visiting:
            return "Click the first picture to go back."
        if len({(each.project_image.key, each.voxel[0]) for each in patches}) == 1:
            return "The samples most like it:"
        return "The samples most like it. Click one to see it on another plane or image."

    def _class(self, number: int) -> PixelClass:
        known = (each for each in self._session.project.classes if each.number == number)
        return next(known, None) or default_class(number)

    def _about(self, patch: Patch, index: int) -> str:
        image, (plane, row, column) = patch.project_image.image, patch.voxel
        where = f"x {column}, y {row}" + f", plane {plane + 1}" * (image.planes > 1) + f" of {image.name}"
        if not index:
            return f"The probed pixel, at {where}."
        name = self._class(patch.label).name
        return (
            f"A sample of {name}, at {where}.\nIts likeness is {patch.likeness:.2f}, of 1. Click to go there."
        )

    def _icon(self, patch: Patch, index: int) -> QIcon:
        """In a frame of its class's colour."""
        side = 2 * TILE
        pixmap, inside = QPixmap(side, side), QRectF(6, 6, side - 12, side - 12)
        pixmap.fill(QColor(self._class(patch.label).colour))
        with QPainter(pixmap) as painter:
            painter.drawImage(inside, as_qimage(patch.picture))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            centre = inside.topLeft() + QPointF(*patch.centre[::-1]) * inside.width()
            trace(painter, ring(centre, 8), LIT if index else "white", 2)
            if index:
                painter.scale(2, 2)
                draw_tag(painter, QPointF(7, 7), str(index), LIT)
        return QIcon(pixmap)

    def _show_stage(self, stage: str) -> None:
        field = f"lead-{stage}"
        self._session.show(field=None if field == self._session.display.field else field)


def _signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")
