"""The `pcnn-desktop` command: checks that Qt can start, then hands over to the application."""

import argparse
import ctypes
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pcnn_desktop.version import __version__

REMEDY = "Run `python scripts/start.py` in the project's folder to install it, or use your package manager."


def main(arguments: Sequence[str] | None = None) -> int:
    """Open the window."""
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(
        "pcnn-desktop", description="Segment images and watch the network do it."
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="images, or a .pcnn project")
    parser.add_argument("--check", action="store_true", help="open the window, segment an example, and quit")
    parser.add_argument("--version", action="version", version=__version__)
    options = parser.parse_args(arguments)
    if obstacle := what_qt_lacks():
        print(f"pcnn-desktop: {obstacle}", file=sys.stderr)
        return 1

    from pcnn_desktop.gui.application import run

    return run(options.files, check=options.check)


def what_qt_lacks() -> str:
    """Why Qt could not start, or "". Without a library or a display it would abort, which nothing catches."""
    try:
        from PySide6 import QtWidgets  # noqa: F401
        from PySide6.QtCore import QLibraryInfo
    except ImportError as error:
        return f"Qt needs a system library that is missing ({error}). {REMEDY}"
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if (
        sys.platform != "linux"
        or platform not in ("", "xcb")
        or (not platform and os.getenv("WAYLAND_DISPLAY"))
    ):
        return ""
    if not os.getenv("DISPLAY"):
        return "There is no display. Start it on a desktop, or use the `pcnn` command, which needs none."
    try:
        ctypes.CDLL(
            str(Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so"))
        )
    except OSError as error:
        return f"Qt needs a system library that is missing ({error}). {REMEDY}"
    return ""
