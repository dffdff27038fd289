import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from pcnn_desktop.core.image import Image
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.project import Project, ProjectImage

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


@pytest.fixture
def cells():
    """Six cells on a grid, 160 × 240, of which the lower three are bright in the second channel."""
    rows, columns = np.mgrid[:160, :240]
    discs = [np.hypot(rows - row, columns - column) < 15 for row in (40, 120) for column in (40, 120, 200)]
    clean = np.stack((100 + 400 * np.any(discs, axis=0), 100 + 400 * np.any(discs[3:], axis=0)), axis=-1)
    pixels = np.random.default_rng(0).normal(clean, 12).astype(np.uint16)
    samples = np.zeros((1, 160, 240), np.uint8)
    samples[0, 76:84, 10:230], samples[0, 34:46, 34:46], samples[0, 114:126, 34:46] = 1, 2, 2
    return Project((ProjectImage(Image(pixels, "cells", channel_names=("DAPI", "GFP")), marks_of(samples)),))


@pytest.fixture
def plate(window, cells, settle):
    """A window that shows the result of `cells`."""
    window.resize(1366, 768)
    window.session.open(Document(cells))
    settle(window)
    return window


@pytest.fixture
def mouse(window):
    """Call with points of the image to click or drag through them, or with `press=False` to hover."""

    def act(*points, held=Qt.KeyboardModifier.NoModifier, press=True, pane=None):
        pane = pane or window.canvas

        def send(kind, point, button, buttons):
            at = pane.to_widget(*point)
            QApplication.sendEvent(pane, QMouseEvent(kind, at, at, button, buttons, held))

        send(QEvent.Type.MouseMove, points[0], NONE, NONE)
        if press:
            send(QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
            for point in points[1:]:
                send(QEvent.Type.MouseMove, point, NONE, LEFT)
            send(QEvent.Type.MouseButtonRelease, points[-1], LEFT, NONE)

    return act
