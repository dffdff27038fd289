"""The main window, as a list of its parts."""

from typing import ClassVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QWidget

from pcnn_desktop.gui import (
    batch,
    canvas,
    debugger,
    dynamics,
    figures,
    learn,
    measure,
    objects,
    panels,
    restoration,
)
from pcnn_desktop.gui.app import appearance, editing, help, status
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.files import exporting, opening, samples
from pcnn_desktop.gui.files.autosaving import Autosaver
from pcnn_desktop.gui.files.projects import ProjectFiles
from pcnn_desktop.gui.start import StartScreen
from pcnn_desktop.gui.widgets.basic import column
from pcnn_desktop.project.document import Document


class Window(Shell):
    """One document and every view of it."""

    _open: ClassVar[set["Window"]] = set()
    """Keeps each window alive until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))

        opening.install(self)
        editing.install(self)
        self.add_tools("open", "undo", "redo")
        self.toolbar.addSeparator()
        self.canvas = canvas.install(self)
        self.toolbar.addSeparator()
        self.add_tools("run", "live", "model-only", text=True)
        self.toolbar.addSeparator()
        canvas.install_overlay_tools(self)
        panels.install(self, self.canvas)
        dynamics.install(self, self.canvas)
        debugger.install(self, self.canvas)
        ProjectFiles(self)
        Autosaver(self)
        samples.install(self)
        exporting.install(self)
        restoration.install(self)
        measure.install(self, self.canvas)
        objects.install(self, self.canvas)
        self.add_tools("save", before="undo")
        self.toolbar.addSeparator()
        self.add_tools("panel-objects", "panel-dynamics")
        figures.install(self, self.canvas)
        batch.install(self)
        learn.install(self, self.canvas)
        status.install(self)
        appearance.install_themes(self)
        help.install(self)

        self.banner = status.Warnings(self.session)
        self.pages = appearance.CentralPages(self, StartScreen(self))
        centre = QWidget()
        centre.setLayout(column(self.banner, self.pages, spacing=0))
        self.setCentralWidget(centre)
        self.commands.refresh()
        self.retitle()

        self._open.add(self)
        self.closing.connect(lambda: self._open.discard(self))
        self.documents_wanted.connect(self._open_beside)

    def _open_beside(self, document: Document) -> None:
        window = Window()
        window.showNormal()
        window.setGeometry(self.geometry().adjusted(36, 36, 0, 0))
        window.session.open(document)
        window.session.told.emit("Your earlier work is still open, in the other window.")
