"""The theme, and the layout that is remembered from one launch to the next."""

from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import BOTTOM, Shell
from pcnn_desktop.gui.widgets import theme

DOCK_WIDTHS = {"Classes": 250, "Method": 300}
DOCK_HEIGHTS = {"Classes": 240, "Images": 190, "Dynamics": 205}
PLOTS_AWAITED = "plots-awaited"
"""The preference that is true until the Dynamics dock has come out once."""


def install_themes(shell: Shell) -> None:
    """Add the choice of theme."""

    def choose(name: str) -> None:
        shell.preferences.setValue("theme", name)
        theme.apply(name)

    def is_chosen(name: str) -> bool:
        return shell.preferences.value("theme", "system") == name

    for name in theme.THEMES:
        tip = "Follow the desktop's colours" if name == "system" else f"Use {name} colours"
        shell.commands.add(
            Command(
                f"theme-{name}", name.capitalize(), "View/Theme", 820, tip, partial(choose, name),
                checked=partial(is_chosen, name),
            )
        )  # fmt: skip


class CentralPages(QStackedWidget):
    """The start screen while there is no image, and otherwise the workspace with its docks."""

    def __init__(self, shell: Shell, start: QWidget) -> None:
        super().__init__()
        self._shell, self._start = shell, start
        # A stack is as wide as its widest page, so the hidden start screen would widen the canvas.
        start.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.addWidget(start)
        self.addWidget(shell.workspace)
        self._usual = shell.saveState()
        stored = shell.preferences.value("layout")
        self._layout = stored if isinstance(stored, QByteArray) else None
        self._hide_docks()
        if isinstance(geometry := shell.preferences.value("geometry"), QByteArray):
            shell.restoreGeometry(geometry)
        shell.commands.add(
            Command(
                "reset-layout", "Reset layout", "View", 830, "Put the panels back where they started",
                self._reset, enabled=lambda: shell.session.project_image,
            )
        )  # fmt: skip
        shell.session.place_changed.connect(self._follow)
        shell.session.cursor_changed.connect(self._offer_plots)
        shell.session.project_changed.connect(self._offer_plots)
        shell.commands["panel-dynamics"].triggered.connect(lambda: shell.preferences.remove(PLOTS_AWAITED))
        shell.closing.connect(self._store)

    def _follow(self) -> None:
        page = self._shell.workspace if self._shell.session.project_image else self._start
        if page is self.currentWidget():
            return
        self._note_layout()
        self.setCurrentWidget(page)
        if page is self._start:
            self._hide_docks()
        elif self._layout is None or not self._shell.restoreState(self._layout):
            self._reset()

    def _reset(self) -> None:
        """The docks below wait until they are wanted, which leaves their room to the image."""
        self._shell.restoreState(self._usual)
        for sizes, direction in (
            (DOCK_WIDTHS, Qt.Orientation.Horizontal),
            (DOCK_HEIGHTS, Qt.Orientation.Vertical),
        ):
            titles = [title for title in sizes if title in self._shell.docks]
            self._shell.resizeDocks(
                [self._shell.docks[title] for title in titles], [sizes[title] for title in titles], direction
            )
        if layout := self._shell.layout():
            layout.activate()  # A dock comes back at the size that it had when it was hidden.
        for dock in self._shell.docks.values():
            dock.setHidden(self._shell.dockWidgetArea(dock) == BOTTOM)
        self._shell.preferences.setValue(PLOTS_AWAITED, True)

    def _offer_plots(self) -> None:
        """Show the plots to one who first plays a run, or chooses a method. After that it is up to them."""
        shell, session = self._shell, self._shell.session
        wanted = session.project_image and (session.cursor is not None or session.project.method)
        own = session.document is session.own_document and not session.display.presenting
        if wanted and own and shell.preferences.contains(PLOTS_AWAITED):
            shell.preferences.remove(PLOTS_AWAITED)
            shell.docks["Dynamics"].present()

    def _hide_docks(self) -> None:
        for part in (self._shell.toolbar, *self._shell.docks.values()):
            part.hide()

    def _note_layout(self) -> None:
        if self.currentWidget() is not self._start and not self._shell.session.display.presenting:
            self._layout = self._shell.saveState()

    def _store(self) -> None:
        self._note_layout()
        if self._layout is not None:
            self._shell.preferences.setValue("layout", self._layout)
        if not self._shell.isFullScreen():
            self._shell.preferences.setValue("geometry", self._shell.saveGeometry())
