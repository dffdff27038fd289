"""Build a double-click application for this platform with PyInstaller, and check that it works.

python scripts/prepare.py bundle
.venv/bin/python scripts/build_app.py [FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ROOT = Path(__file__).resolve().parents[1]
NAME = "PCNN Desktop"
ENTRY = "import sys\n\nfrom pcnn_desktop.gui.launch import main\n\nsys.exit(main())\n"
# These are imported by name at run time, where PyInstaller cannot see them.
WHOLE_PACKAGES = ("pcnn_desktop", "imagecodecs", "imageio")
FIGURE_WRITERS = tuple(f"matplotlib.backends.backend_{kind}" for kind in ("agg", "svg", "pdf"))
LEFT_OUT = ("dask", "distributed", "skimage", "sklearn", "pandas", "tkinter", "pytest", "mypy", "IPython")


def build(folder, scratch):
    """Build into `folder`, and return the program's path."""
    (scratch / "entry.py").write_text(ENTRY)
    options = [
        f"--name={NAME}",
        f"--distpath={folder}",
        f"--workpath={scratch}",
        f"--specpath={scratch}",
        f"--paths={ROOT}",
        f"--additional-hooks-dir={write_hook(scratch)}",
        f"--add-data={ROOT / 'resources'}:pcnn_desktop/resources",
        "--copy-metadata=imageio",
        *(f"--collect-submodules={package}" for package in WHOLE_PACKAGES),
        *(f"--hidden-import={module}" for module in FIGURE_WRITERS),
        *(f"--exclude-module={package}" for package in LEFT_OUT),
    ]
    if sys.platform != "linux":  # A Linux program holds no icon: its window sets one.
        options.append(f"--icon={write_icon(scratch)}")
    PyInstaller.__main__.run([str(scratch / "entry.py"), "--windowed", "--noconfirm", *options])
    if sys.platform == "darwin":
        return folder / f"{NAME}.app" / "Contents" / "MacOS" / NAME
    return folder / NAME / (f"{NAME}.exe" if os.name == "nt" else NAME)


def write_hook(scratch):
    """Have our modules bundled as source files, since Numba keeps compiled kernels only for those."""
    (scratch / "hook-pcnn_desktop.py").write_text('module_collection_mode = "py"\n')
    return scratch


def write_icon(scratch):
    """The icon as a PNG, from which PyInstaller makes the platform's own format."""
    drawing = QImageReader(str(ROOT / "resources" / "icons" / "app.svg"))
    drawing.setScaledSize(QSize(1024, 1024))
    if not drawing.read().save(str(scratch / "icon.png")):
        sys.exit(f"The icon could not be drawn: {drawing.errorString()}")
    return scratch / "icon.png"


def main():
    parser = argparse.ArgumentParser(description="Build a double-click application.")
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist", help="default: dist")
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        program = build(folder, Path(scratch))
        offscreen = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
        subprocess.run([program, "--check"], cwd=scratch, env=offscreen, check=True)
    print(f"Built and checked {program}")


if __name__ == "__main__":
    main()
