"""The canvas and its tools."""

from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import overlays, tools
from pcnn_desktop.gui.canvas.canvas import Canvas
from pcnn_desktop.gui.canvas.overlays import install_overlay_tools
from pcnn_desktop.gui.canvas.panes import Panes
from pcnn_desktop.gui.canvas.reading import SlideReader
from pcnn_desktop.gui.canvas.readout import Readout
from pcnn_desktop.gui.canvas.second_view import SecondView
from pcnn_desktop.gui.canvas.viewer import Viewer

__all__ = ["Canvas", "SecondView", "Viewer", "install", "install_overlay_tools"]


def install(shell: Shell) -> Canvas:
    """Add the canvas and its tools to a window."""
    canvas = Canvas(shell.session)
    shell.stage.addWidget(Panes(canvas), 1)
    tools.install(shell, canvas.tool_state)
    overlays.install_zoom(shell, canvas)
    readout = Readout(shell.statusBar())
    readout.watch(canvas)
    canvas.pane_added.connect(readout.watch)
    SlideReader(shell)
    return canvas
