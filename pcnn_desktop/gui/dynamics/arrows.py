"""Left and Right move through the run, except in a control that has its own use for them."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSlider, QApplication, QTabBar, QWidget


class ArrowKeeper(QObject):
    """Lets a slider or a row of tabs that has the focus keep the arrows, as a text box does by itself."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
            return False
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        event.setAccepted(event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and not shifted)
        return event.isAccepted()

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if isinstance(new, QAbstractSlider | QTabBar):
            new.installEventFilter(self)
