"""The canvas and its tools."""

from PySide6.QtWidgets import QWidget

from pcnn_desktop.gui.shell import Shell


class Canvas(QWidget):
    """The image, with its samples and its result."""


def install(shell: Shell) -> Canvas:
    """Add the canvas and its tools to a window."""
    canvas = Canvas()
    shell.stage.addWidget(canvas, 1)
    return canvas


def install_overlay_tools(shell: Shell) -> None:
    """Add the controls of the result's overlay to the end of the tool bar."""
