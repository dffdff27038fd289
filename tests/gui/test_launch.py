import ctypes
import subprocess
import sys

import pytest

from pcnn_desktop.gui import launch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system libraries for Qt")


@pytest.fixture
def x11(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")


@on_linux
def test_a_missing_library_is_named(x11, monkeypatch, capsys):
    def missing(path):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", missing)
    assert launch.main([]) == 1
    assert "libxcb-cursor.so.0" in capsys.readouterr().err


@on_linux
def test_a_missing_display_is_named(x11, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    assert "no display" in launch.what_qt_lacks()


def test_the_window_opens_without_the_heavy_libraries():
    code = (
        "import sys; from pcnn_desktop.gui import application as a; q = a.start(); w = a.Window(); w.show();"
        "print([*{'numba', 'scipy', 'cv2', 'matplotlib', 'pyqtgraph', 'tifffile'} & sys.modules.keys()]);"
        "w.session.close()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
