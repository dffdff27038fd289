"""A picture that fills the room it is given."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.gui.widgets.basic import describe


class PictureView(QWidget):
    """It keeps the picture's proportions. A `smooth` one blends pixels, which suits text and lines."""

    def __init__(self, name: str, tip: str, *, smooth: bool, placeholder: str = "") -> None:
        super().__init__()
        self.picture = QImage()
        self._placeholder = placeholder
        modes = Qt.TransformationMode
        self._mode = modes.SmoothTransformation if smooth else modes.FastTransformation
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 200)
        describe(self, name, tip)

    def show_picture(self, picture: QImage) -> None:
        """Show another picture, or the placeholder if it is empty."""
        self.picture = picture
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture.isNull():
                painter.fillRect(self.rect(), self.palette().base())
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._placeholder)
                return
            box = QRect(QPoint(), self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            box.moveCenter(self.rect().center())
            on_screen = box.size() * self.devicePixelRatioF()
            painter.drawImage(
                box, self.picture.scaled(on_screen, Qt.AspectRatioMode.KeepAspectRatio, self._mode)
            )


def as_qimage(rgba: Bytes) -> QImage:
    """An opaque copy of (height, width, 4)."""
    height, width, _ = rgba.shape
    return QImage(rgba.tobytes(), width, height, QImage.Format.Format_RGBX8888).copy()
