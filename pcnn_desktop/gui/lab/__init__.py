"""The lab part of the window."""

from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.shell import Shell


def install(shell: Shell, canvas: Canvas) -> None:
    """Add this part to a window."""
