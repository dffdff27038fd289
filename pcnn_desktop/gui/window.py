"""The main window, as a list of its parts."""

from PySide6.QtCore import Qt

from pcnn_desktop.gui import batch, canvas, debugger, dynamics, lab, learn
from pcnn_desktop.gui.shell import Shell


class Window(Shell):
    """One document and every view of it."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1366, 768)
        self.setCentralWidget(self.workspace)
        self.canvas = canvas.install(self)
        canvas.install_overlay_tools(self)
        dynamics.install(self, self.canvas)
        debugger.install(self, self.canvas)
        lab.install(self, self.canvas)
        batch.install(self)
        learn.install(self, self.canvas)
        self.commands.refresh()
