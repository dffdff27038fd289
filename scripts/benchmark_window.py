"""How the window answers the mouse, by the size of the image.

    python scripts/benchmark_window.py [--megapixels 0.1 1 16 100] [--gigapixels 10] [--cube 512]
                                       [--method competitive]

The real window is driven by mouse events. It needs no display; set QT_QPA_PLATFORM=xcb, or your platform's
name, to include the display's own cost. Frames a second count
the coarser pictures that the canvas falls back on when it is late.
The default sizes take minutes, and the volume's objects 12 GiB.

Another benchmark can call `start` once and then `measure`.
"""

import argparse
import gc
import math
import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path

import numpy as np
from generated_slide import PERIOD, pattern, write_slide
from generated_volumes import organs, strokes_on_three_slices
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication
from timing import print_table

from pcnn_desktop.core.classes import default_class
from pcnn_desktop.core.image import Image, as_image
from pcnn_desktop.core.marks import Mark, marks_of, spans_of
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes
from pcnn_desktop.gui import application
from pcnn_desktop.gui.app.jobs import Worker
from pcnn_desktop.gui.canvas.panes import Panes
from pcnn_desktop.gui.files.opening import open_paths
from pcnn_desktop.gui.window import Window
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.project import Project, ProjectImage

MOUSE_MS = 8
"""A usual mouse reports 125 times a second."""
LEFT, MIDDLE, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier
_PREFERENCES = tempfile.TemporaryDirectory()


def start(method="competitive"):
    """Make the application as `pcnn-desktop` does, apart from the user's preferences, and warm it up."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, _PREFERENCES.name)
    application.start()
    measure(3, method)  # Compiles and loads everything, a preview included.
    gc.collect()
    gc.freeze()  # As the application does once its libraries are loaded.


def three_classes(megapixels, method):
    """The thesis's scene in 16 bits, with its strokes."""
    scene = scenes.three_classes(round(math.sqrt(megapixels * 1e6)))
    image = as_image((scene.pixels * 65535).astype(np.uint16), scene.name)
    return Project((ProjectImage(image, marks_of(scene.samples[None])),), scene.classes, method)


@contextmanager
def window_of(project):
    """A window of 1366 × 768 that shows a project's finished result."""
    window = Window()
    window.resize(1366, 768)
    window.show()
    errors = []
    window.session.crashed.connect(errors.append)
    try:
        window.session.open(Document(project))
        drive(settling(window))
        if window.session.runner.problem:
            raise RuntimeError(window.session.runner.problem)
        yield window
    finally:
        window.close_guards.clear()
        window.close()
    if errors:
        raise errors[0]


def drive(steps, interval=MOUSE_MS):
    """Take a generator's steps from the event loop, and return the longest stall of the loop, in ms."""
    loop, beats = QEventLoop(), [time.perf_counter()]
    pulse = QTimer(loop, interval=2, timerType=Qt.TimerType.PreciseTimer)
    pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
    pace = QTimer(loop, interval=interval, timerType=Qt.TimerType.PreciseTimer)
    pace.timeout.connect(lambda: next(steps, "ended") == "ended" and loop.quit())
    pulse.start()
    pace.start()
    loop.exec()
    pulse.stop()
    pace.stop()
    return 1000 * float(np.diff([*beats, time.perf_counter()]).max())


def settling(window):
    """Steps that wait until all background work has delivered."""
    yield
    while window.canvas.frame_rate.moving or any(each.busy for each in window.session.findChildren(Worker)):
        yield


def dragging(canvas, path, button=LEFT):
    """Steps that drag the mouse through positions in the widget."""

    def send(kind, at, changed, held):
        QApplication.sendEvent(canvas, QMouseEvent(kind, at, canvas.mapToGlobal(at), changed, held, PLAIN))

    send(QEvent.Type.MouseButtonPress, path[0], button, button)
    for position in path[1:]:
        yield
        send(QEvent.Type.MouseMove, position, NONE, button)
    send(QEvent.Type.MouseButtonRelease, path[-1], button, NONE)


def scribble(canvas, count=200):
    """A looping path over most of the canvas."""
    turns = np.linspace(0, 2 * np.pi, count)
    across, down = (
        canvas.width() * (0.5 + 0.25 * np.sin(3 * turns)),
        canvas.height() * (0.5 + 0.4 * np.sin(2 * turns)),
    )
    return [QPointF(x, y) for x, y in zip(across.tolist(), down.tolist(), strict=True)]


def zooming(canvas):
    """Steps that roll the wheel in and out again."""
    at, phase = QPointF(canvas.width() * 0.45, canvas.height() * 0.4), Qt.ScrollPhase.NoScrollPhase
    for angle in [40] * 60 + [-40] * 60:
        QApplication.sendEvent(
            canvas, QWheelEvent(at, at, QPoint(), QPoint(0, angle), NONE, PLAIN, phase, False)
        )
        yield


def time_mouse(window):
    """The longest stalls while painting, erasing, zooming and panning."""
    canvas, session, stalls = window.canvas, window.session, {}
    session.set_live(False)
    before = session.project
    for name, tool in (("painting", "brush"), ("erasing", "eraser")):
        session.show(tool=tool)
        stalls[name] = drive(chain(dragging(canvas, scribble(canvas)), settling(window)))
        if session.project is not before:
            session.undo()
    stalls["zooming"] = drive(zooming(canvas))
    canvas.zoom(max(3, 0.5 / canvas.scale))
    stalls["panning"] = drive(dragging(canvas, scribble(canvas), MIDDLE))
    canvas.fit()
    session.set_live(True)
    drive(settling(window))
    return {f"Longest stall, {name} (ms)": stall for name, stall in stalls.items()}


def time_strokes(window):
    """A stroke with the whole image in view, and another at actual size, where the view then stays."""
    canvas, mark = window.canvas, window.session.project_image.marks[0]
    row, column, _ = mark.spans[len(mark.spans) // 2].tolist()
    window.session.show(tool="brush", label=mark.label)
    canvas.tool_state.set_brush_size(5)
    fitted, _, first_stall = time_stroke(window, row, column)
    canvas.zoom_to(View.pixel(row, column))
    canvas.zoom(1 / canvas.scale)
    drive(settling(window))
    in_view, whole, stall = time_stroke(window, row + 1, column)
    times = {"Stroke to the view, fitted (ms)": fitted, "Stroke to the view, at actual size (ms)": in_view}
    if window.session.runner.current:
        times["Stroke to full result (ms)"] = whole
    return times | {"Longest stall, during the run (ms)": max(first_stall, stall)}


def time_stroke(window, row, column, *beside):
    """From the end of a short stroke until all panes show its first and its last result, and the stall."""
    canvas = window.canvas
    drive(dragging(canvas, [canvas.to_widget(row, column) + QPointF(step / 4, 0) for step in range(4)]))
    began, earlier = time.perf_counter(), window.session.outcome.result
    shown = {pane: {} for pane in (canvas, *beside)}

    def note():
        for pane, times in shown.items():
            if (result := pane.shown.content.result) is not earlier:
                times.setdefault(result, 1000 * (time.perf_counter() - began))

    for pane in shown:
        pane.pictured.connect(note)
    stall = drive(settling(window))
    for pane in shown:
        pane.pictured.disconnect(note)
    return *(max(end(times.values()) for times in shown.values()) for end in (min, max)), stall


def frames_a_second(window, seconds=1.5):
    """How many pictures arrive while the cursor is scrubbed to and fro, as fast as a mouse reports."""
    session, arrivals = window.session, []
    frames = len(session.outcome.run.timeline)
    session.seek(0)
    drive(settling(window))

    def scrubbing():
        stride, ends = max(1, frames // 100), time.perf_counter() + seconds
        for frame in cycle([*range(stride, frames, stride), *range(0, frames - stride, stride)[::-1]]):
            if time.perf_counter() > ends:
                return
            session.seek(frame)
            yield

    def note():
        arrivals.append(window.canvas.shown)

    window.canvas.pictured.connect(note)
    drive(scrubbing())
    window.canvas.pictured.disconnect(note)
    session.seek(None)
    return len(arrivals) / seconds


def time_playback(window):
    """Frames a second with the glowing front, and with a field on show."""
    rates = {"Frames a second, front": frames_a_second(window)}
    window.session.show(field="margin")
    rates["Frames a second, margin field"] = frames_a_second(window)
    window.session.show(field=None)
    return rates


def time_probe(window):
    """The median time from a click with the probe until all of the window has answered."""
    canvas, times = window.canvas, []
    window.session.show(tool="probe")
    for share in np.linspace(0.2, 0.8, 7).tolist():
        view = canvas.view
        at = canvas.to_widget(view.top + share * view.shape[0], view.left + share * view.shape[1])
        drive(settling(window))
        began = time.perf_counter()
        drive(chain(dragging(canvas, [at]), settling(window)), interval=1)
        times.append(1000 * (time.perf_counter() - began))
    return {"Probe (ms)": statistics.median(times)}


def measure(megapixels, method="competitive"):
    """Every measurement at one size, by its name."""
    with window_of(three_classes(megapixels, method)) as window:
        return time_mouse(window) | time_strokes(window) | time_playback(window) | time_probe(window)


def measure_slide(gigapixels, method="competitive"):
    """Opening a generated slide from its file, and then the rest with samples at two places far apart."""
    with tempfile.TemporaryDirectory() as folder, window_of(Project(method=None)) as window:
        side, session = write_slide(path := Path(folder, "slide.tif"), gigapixels), window.session
        began = time.perf_counter()
        open_paths(window, [path])
        drive(iter(lambda: window.canvas.picture is None, False))
        opening = {"Opening, to the first picture (ms)": 1000 * (time.perf_counter() - began)}
        nuclei, marks = pattern()[1][:60, :400] > 0, []
        for corner in (0, side - PERIOD):
            for label, mask in ((1, ~nuclei), (2, nuclei)):
                marks.append(Mark(label, 0, spans_of(mask) + np.int32(corner), order=len(marks)))
        project = session.project.with_image(replace(session.project_image, marks=tuple(marks)))
        session.edit("Paint", replace(project, method=method))
        drive(settling(window))
        return (
            opening | time_mouse(window) | time_strokes(window) | time_playback(window) | time_probe(window)
        )


def measure_volume(side=256, method="competitive"):
    """A cube of generated organs, sampled on three slices, in its four panes."""
    image, truth = organs(0, 1)
    repeats = [-(-side // each) for each in truth.shape]
    pixels, truth = (np.tile(each, repeats)[:side, :side, :side] for each in (image.pixels[..., 0], truth))
    marks = marks_of(strokes_on_three_slices(truth, 0))
    volume = ProjectImage(Image(pixels[..., None], pixel_size=image.pixel_size), marks)
    classes = tuple(default_class(number) for number in sorted({mark.label for mark in marks}))
    with window_of(Project((volume,), classes, method)) as window:
        session, mark = window.session, marks[0]
        row, column, _ = mark.spans[len(mark.spans) // 2].tolist()
        session.move_to((mark.plane, row, column))
        session.show(label=mark.label)
        drive(settling(window))
        sides = window.findChild(Panes).sides
        slices, whole, stall = time_stroke(window, row, column, sides["XZ"], sides["YZ"])
        times = {"Stroke to the view, fitted (ms)": slices, "Stroke to full result (ms)": whole}
        return times | {"Longest stall, during the run (ms)": stall} | time_playback(window)


def measure_long_run(side=400):
    """The number of waves in a run along a thin spiral, and its playback and probe."""
    scene = scenes.spiral(side)
    project = Project((ProjectImage(scene.image, marks_of(scene.samples[None])),), scene.classes, "safe")
    with window_of(project) as window:
        return len(window.session.outcome.run.timeline), time_playback(window) | time_probe(window)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megapixels", nargs="+", type=float, default=[0.1, 1, 16, 100])
    parser.add_argument("--method", default="competitive")
    parser.add_argument("--gigapixels", type=float, default=10, help="of the slide")
    parser.add_argument("--cube", type=int, default=512, help="the side of the volume")
    options = parser.parse_args()
    start(options.method)
    columns = {f"{size:g} MP": measure(size, options.method) for size in options.megapixels}
    columns[f"{options.gigapixels:g} GP slide"] = measure_slide(options.gigapixels, options.method)
    columns[f"{options.cube}³ voxels"] = measure_volume(options.cube, options.method)
    waves, long_run = measure_long_run()
    columns[f"{waves:,} waves"] = long_run
    rows = (
        (name, *(f"{column[name]:.0f}" if name in column else "" for column in columns.values()))
        for name in dict.fromkeys(chain(*columns.values()))
    )
    print_table("The window", (f"`{options.method}`", *columns), rows)


if __name__ == "__main__":
    main()
