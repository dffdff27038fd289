"""Clears the window for a lesson or a presentation, and puts everything back afterwards."""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from pcnn_desktop.gui.app.shell import BOTTOM, LEFT, Shell
from pcnn_desktop.gui.dynamics.plots import PLOTS
from pcnn_desktop.gui.learn.guide import Guide

TYPE_PIXELS_AT_768 = 17
PLOTS_SHARE = 0.33
PROBE_SHARE = 0.36


class Arrangement(NamedTuple):
    """With `bare`, only the Dynamics dock stays, and the Probe dock if `probing`."""

    bare: bool
    probing: bool
    plotting: bool
    presenting: bool


class LessonLayout(QObject):
    """Follows the guide and `display.presenting`."""

    def __init__(self, shell: Shell, guide: Guide) -> None:
        super().__init__(shell)
        self._shell, self._guide = shell, guide
        self._own_layout: QByteArray | None = None
        self._own_window_state = Qt.WindowState.WindowNoState
        self._presenting = False
        self._arranged: Arrangement | None = None
        guide.changed.connect(self._arrange)
        shell.session.display_changed.connect(self._follow_display)
        shell.session.place_changed.connect(self._need_image)
        shell.closing.connect(self._stop_presenting)

    def _need_image(self) -> None:
        if self._shell.session.project_image is None:
            self._stop_presenting()
        # Another project brings its own display. The docks must be back before the start screen hides them.
        self._follow_display()

    def _stop_presenting(self) -> None:
        self._shell.session.show(presenting=False)

    def _follow_display(self) -> None:
        shell, presenting = self._shell, self._shell.session.display.presenting
        if presenting == self._presenting:
            return
        self._presenting = presenting
        if not presenting:
            shell.setFont(QFont())  # Large type would not let the docks go back to their sizes.
        self._arrange()
        shell.menuBar().setVisible(not presenting)
        shell.statusBar().setVisible(not presenting)
        if presenting:
            shell.setFont(self._large_font())
            self._own_window_state = shell.windowState()
        shell.setWindowState(Qt.WindowState.WindowFullScreen if presenting else self._own_window_state)

    def _large_font(self) -> QFont:
        font = QApplication.font()
        font.setPixelSize(max(TYPE_PIXELS_AT_768 * self._shell.screen().size().height() // 768, 14))
        return font

    def _arrange(self) -> None:
        shell, page = self._shell, self._guide.page
        named = page.plots if page else None
        bare, plotting = self._presenting or named is not None, named is None or bool({*named} & {*PLOTS})
        probing = bool(page and page.shows("probe"))
        wanted = Arrangement(bare, probing, plotting, self._presenting) if page or bare else None
        if wanted == self._arranged:
            return
        self._arranged = wanted
        if self._own_layout is None:
            self._own_layout = shell.saveState()
        else:
            shell.restoreState(self._own_layout)
        if wanted:
            self._clear(wanted)
        else:
            self._own_layout = None

    def _clear(self, wanted: Arrangement) -> None:
        """A lesson's text takes the place of the docks on the left."""
        shell, probing = self._shell, wanted.probing
        shown = [shell.docks[title] for title in ("Dynamics", "Probe")[: 1 + probing]]
        for dock in shell.docks.values():
            if dock not in shown and (wanted.bare or shell.dockWidgetArea(dock) == LEFT):
                dock.hide()
        for dock in shown:
            dock.present()
        if not (probing or wanted.bare):
            shell.docks["Method"].raise_()
        if wanted.presenting:
            shell.toolbar.hide()
            shell.setCorner(Qt.Corner.BottomRightCorner, BOTTOM)  # The plots need the whole width.
        self._size_docks()
        QTimer.singleShot(0, self, self._size_docks)  # Plots that have just gone still hold their room.

    def _size_docks(self) -> None:
        shell, wanted = self._shell, self._arranged
        if wanted is None or not wanted.bare:
            return
        room = shell.screen().size() if wanted.presenting else shell.size()
        height = round(PLOTS_SHARE * room.height()) if wanted.plotting else 1
        shell.resizeDocks([shell.docks["Dynamics"]], [height], Qt.Orientation.Vertical)
        if wanted.probing and wanted.presenting:
            width = round(PROBE_SHARE * room.width())
            shell.resizeDocks([shell.docks["Probe"]], [width], Qt.Orientation.Horizontal)
