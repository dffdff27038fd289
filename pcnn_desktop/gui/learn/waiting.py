"""The small dialog that is shown while a lesson gets ready."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from pcnn_desktop.gui.jobs import Lane
from pcnn_desktop.gui.widgets import STRETCH, button, column, describe, row, text_label


class Waiting(QDialog):
    """Follows a lane, and cancels it when closed. Work that ends at once never shows."""

    def __init__(self, parent: QWidget, lane: Lane) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Getting the lesson ready")
        self._lane = lane
        self.bar = describe(QProgressBar(maximum=100, textVisible=False), "Progress", "How much is ready")
        reason = "Rehearsing every page, so that none keeps you waiting.\nIt takes longest the first time."
        cancel = button("Cancel", "Do not open the lesson", self.reject)
        self.setLayout(
            column(text_label(reason, wrap=False), self.bar, row(STRETCH, cancel), margin=16, spacing=12)
        )
        self._delay = QTimer(self, singleShot=True, interval=500)
        self._delay.timeout.connect(self.show)
        self.rejected.connect(lane.cancel)
        lane.busy_changed.connect(self._follow)
        lane.progressed.connect(self._advance)

    def _follow(self) -> None:
        self.bar.setValue(0)
        if self._lane.busy:
            self._delay.start()
        else:
            self._delay.stop()
            self.hide()

    def _advance(self, fraction: float, stage: str) -> None:
        self.bar.setValue(round(100 * fraction))
