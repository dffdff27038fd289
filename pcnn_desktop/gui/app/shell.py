"""The frame that the parts of the window plug into: menus, tool bar, docks and the central stage."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QDialog,
    QDockWidget,
    QFileDialog,
    QMainWindow,
    QTabWidget,
    QToolBar,
    QToolButton,
    QWidget,
)

from pcnn_desktop.core import imports
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.files.atomic import protect_inputs
from pcnn_desktop.gui.app.actions import Command, Commands
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.widgets import questions
from pcnn_desktop.gui.widgets.basic import column, discard, row
from pcnn_desktop.project.document import Document

LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
BOTTOM = Qt.DockWidgetArea.BottomDockWidgetArea
IMPORT_POLL_MS = 30


class Dock(QDockWidget):
    """A dock that builds its contents when it is first seen, and anew for each project."""

    def __init__(self, session: Session, title: str, build: Callable[[], QWidget]) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self._session, self._build = session, build
        self._seen = False
        self.setFeatures(self.features() & ~QDockWidget.DockWidgetFeature.DockWidgetFloatable)
        self.visibilityChanged.connect(self._watch)
        session.project_closed.connect(self._clear)
        session.project_opened.connect(self._fill)

    def contents(self) -> QWidget:
        """The dock's widget, built now if it has not been."""
        if self.widget() is None:
            self.setWidget(self._build())
        return self.widget()

    def present(self) -> None:
        """Show the dock, in front of any that share its place."""
        self.contents()
        self.show()
        self.raise_()

    def _clear(self) -> None:
        if old := self.widget():
            discard(old, self._session)

    def _fill(self) -> None:
        """Build the contents if they can be seen. They may import, so never while another thread does."""
        if self._seen and self.widget() is None:
            if imports.would_wait():
                QTimer.singleShot(IMPORT_POLL_MS, self, self._fill)
            else:
                self.contents()

    def _watch(self, seen: bool) -> None:
        self._seen = seen
        self._fill()


class Shell(QMainWindow):
    """Parts add their commands, tools and docks here, and talk to each other through `session`."""

    closing = Signal()
    """The window is about to close for good. Its threads still run."""
    closed = Signal()
    """Its jobs are cancelled."""
    documents_wanted = Signal(object)
    """A Document needs a window of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.session = Session(self)
        self.preferences = QSettings()
        self.commands = Commands(self, self.session.fail)
        self.docks: dict[str, Dock] = {}
        self.close_guards: list[Callable[[], bool]] = []
        """Each may keep the window open by returning False."""
        self.offer_batch: Callable[[list[Path], Path], object] = lambda folders, first: None
        """Called with folders to segment, and their first image."""
        self.offer_series: Callable[[Sequence[Image]], object] = lambda found: None
        """Called with the series of a file, for the user to choose among."""
        self.openers: dict[str, Callable[[Path], object]] = {}
        """What opens a file that is not an image, by its suffix."""
        self.toolbar = QToolBar("Tools", movable=False, iconSize=QSize(20, 20))
        self.toolbar.setObjectName("Tools")
        self.toolbar.toggleViewAction().setVisible(False)
        self.addToolBar(self.toolbar)
        self.stage = row(spacing=2)
        """The canvas, and anything that stands beside it."""
        self.workspace = QWidget()
        self.around_stage = column(self.stage, spacing=0)
        """The stage, with strips above and below it."""
        self.around_stage.setStretch(0, 1)
        self.workspace.setLayout(self.around_stage)
        session = self.session
        session.changed.connect(self.commands.refresh)
        session.project_changed.connect(self.retitle)
        session.place_changed.connect(self.retitle)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.setCorner(Qt.Corner.BottomRightCorner, RIGHT)

    @property
    def working(self) -> bool:
        """Whether a dialog has work going, such as a batch, that closing the project would stop."""
        return any(getattr(each, "working", False) for each in self.findChildren(QDialog))

    def add_tools(self, *names: str, text: bool = False, before: str = "") -> None:
        """Put commands on the tool bar, as icons or with their text too."""
        for name in names:
            if before:
                self.toolbar.insertAction(self.commands[before], self.commands[name])
            else:
                self.toolbar.addAction(self.commands[name])
            tool = self.toolbar.widgetForAction(self.commands[name])
            assert isinstance(tool, QToolButton)
            tool.setAccessibleName(self.commands[name].iconText())
            tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if text:
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def add_dock(
        self, title: str, tip: str, area: Qt.DockWidgetArea, build: Callable[[], QWidget], icon: str = ""
    ) -> Dock:
        """Add a dock and its entry in the View menu. Docks on the right share one place, as tabs."""
        dock = Dock(self.session, title, build)
        first = next((each for each in self.docks.values() if self.dockWidgetArea(each) == area), None)
        self.docks[title] = dock
        self.addDockWidget(area, dock)
        if first and area != LEFT:
            self.tabifyDockWidget(first, dock)
            for tabbed in (first, dock):
                tabbed.setTitleBarWidget(QWidget())  # The tab already names it.
            first.raise_()
        self.commands.add(
            Command(
                f"panel-{title.lower()}", title, "View/Panels", 800, tip,
                lambda: dock.present() if dock.isHidden() else dock.hide(), icon=icon,
                enabled=lambda: self.session.project_image, checked=lambda: not dock.isHidden(),
            )
        )  # fmt: skip
        dock.visibilityChanged.connect(self.commands.refresh)
        return dock

    def retitle(self) -> None:
        """Name the window after its project or image, and mark it if there is unsaved work."""
        document, project_image = self.session.document, self.session.project_image
        name = document.path.name if document.path else project_image.image.name if project_image else ""
        self.setWindowTitle(
            f"{name.replace('[*]', '[*][*]')}[*] – PCNN Desktop" if name else "PCNN Desktop[*]"
        )
        self.setWindowModified(self.session.own_document.modified)

    def adopt(self, document: Document) -> None:
        """Show a document: here if nothing would be lost, and otherwise in a new window."""
        if self.session.own_document.modified or self.working:
            self.documents_wanted.emit(document)
        else:
            self.session.give_back()
            self.session.open(document)

    def ask_open(self, title: str, filters: str) -> list[Path]:
        """Ask for files to read, starting in the folder last used."""
        return self._chosen(QFileDialog.getOpenFileNames(self, title, str(self._folder()), filters)[0])

    def ask_folder(self, title: str) -> Path | None:
        """Ask for a folder."""
        return next(
            iter(self._chosen([QFileDialog.getExistingDirectory(self, title, str(self._folder()))])), None
        )

    def ask_save(self, title: str, name: str, filters: str) -> Path | None:
        """Ask for a file to write. A name with no suffix of the filters gets that of the one chosen."""
        dialog = QFileDialog(self, title, str(self._folder() / name), filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.filterSelected.connect(
            lambda chosen: dialog.setDefaultSuffix(chosen.partition("*.")[2].split()[0].rstrip(")"))
        )
        path = next(iter(self._chosen(dialog.selectedFiles() if dialog.exec() else [])), None)
        dialog.deleteLater()
        if path is None or path.suffix.lower() in re.findall(r"\*(\.[\w-]+)", filters):
            return path
        # Qt takes the ".5" of "day 1.5" for a suffix, so it has neither added one nor asked about this file.
        path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
        free = not path.exists() or questions.ask(
            self, f"Replace {path.name}?", "It exists already.", "Replace"
        )
        return path if free else None

    def save_file(
        self,
        title: str,
        name: str,
        filters: str,
        write: Callable[[Path, Progress], object],
        sources: Sequence[Image] = (),
    ) -> bool:
        """Ask for a file, and write it in the background. False if the user gave no name.

        It may not replace a file of the project, or of one of `sources`.
        """
        path, inputs = self.ask_save(title, name, filters), self.input_files()
        inputs += [each.path for each in sources]

        def work(progress: Progress) -> str:
            assert path
            protect_inputs(path, inputs)
            write(path, progress)
            return f"Saved {path.name}"

        if path:
            self.session.tasks.submit(work, self.session.told.emit, title="Saving")
        return path is not None

    def input_files(self) -> list[Path | None]:
        """The files that no export may replace."""
        document = self.session.own_document
        images = [project_image.image for project_image in document.project.images]
        return [document.path, *(path for image in images for path in (image.path, *image.channel_files))]

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.commands.recolour()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(may_close() for may_close in self.close_guards):
            event.ignore()
            return
        self.closing.emit()
        self.session.close()
        self.closed.emit()
        super().closeEvent(event)

    def work_beside(self, path: Path) -> None:
        """Start the next file dialog in this file's folder."""
        self.preferences.setValue("folder", str(path.parent))

    def _folder(self) -> Path:
        return Path(str(self.preferences.value("folder", "")))

    def _chosen(self, names: list[str]) -> list[Path]:
        paths = [Path(name) for name in names if name]
        if paths:
            self.work_beside(paths[0])
        return paths
