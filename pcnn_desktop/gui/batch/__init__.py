"""The batch part of the window."""

from pcnn_desktop.gui.shell import Shell


def install(shell: Shell) -> None:
    """Add this part to a window."""
