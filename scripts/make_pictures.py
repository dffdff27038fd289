"""Make the manual's screenshots and the README's animation: python scripts/make_pictures.py"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmark_window import drive, settling, start, window_of
from PySide6.QtGui import QImage

from pcnn_desktop.export.animation import LAST_FRAME_MS, write_gif
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.project.examples import example_project

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "pictures"
FRAMES = 26


def settled(window):
    """A picture of the window, once it has nothing more to draw."""
    for _ in range(2):
        drive(iter(range(40)))
        drive(settling(window))
    return window.grab().toImage()


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].copy()


def animation():
    """The network at work on the stained tissue, paced by how many neurons have fired."""
    with window_of(example_project("tissue")) as window:
        window.resize(1280, 680)
        window.docks["Method"].present()
        window.docks["Dynamics"].present()
        pictures = [pixels_of(settled(window))]
        fired = np.cumsum(window.session.outcome.run.timeline.front)
        frames = np.unique(np.searchsorted(fired, np.linspace(0, fired[-1], FRAMES)))
        for frame in frames:
            window.session.seek(frame)
            pictures.append(pixels_of(settled(window)))
    write_gif(FOLDER / "network.gif", iter(pictures), [LAST_FRAME_MS] + [200] * len(frames))


def screenshots():
    coins = replace(example_project("coins"), cleanup={"min_object_area": 100, "max_hole_area": 200})
    with window_of(coins) as window:
        window.commands["reset-layout"].trigger()
        settled(window).save(str(FOLDER / "painting.png"))
        window.docks["Measure"].present()
        window.docks["Objects"].present()
        panel = window.docks["Objects"].contents()
        window.session.show(show_samples=False)
        window.session.edit(
            "Group", replace(coins, cleanup={**coins.cleanup, "groups": "Large: Area > 1700"})
        )
        settled(window)
        panel.table.selectRow(8)
        settled(window).save(str(FOLDER / "measuring.png"))
    theme.apply("dark")
    with window_of(example_project("coffee")) as window:
        pixel = 350, 470
        window.commands["reset-layout"].trigger()
        window.docks["Probe"].present()
        window.session.show(tool="probe", pins=(pixel,))
        window.session.seek(window.session.outcome.run.arrival[pixel] - 1)
        settled(window).save(str(FOLDER / "probing.png"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    start()
    theme.apply("light")
    animation()
    screenshots()
