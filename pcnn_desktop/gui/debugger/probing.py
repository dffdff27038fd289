"""Keeps the probes of the pinned neurons up to date, and draws them on the canvas."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from pcnn_desktop.analysis.readings import Reading
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.threads import bands
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas, Viewer
from pcnn_desktop.gui.canvas.sketching import trace
from pcnn_desktop.gui.debugger.reasoning import Reasoner

MOST_PINS = 8
MOST_LINKS_JOINED = 400
MARGIN = 8
"""Pixels beyond the edge of the view, so that a link that leaves it is still drawn."""
CHAIN_COLOUR = "#ff4fd2"

Pin = tuple[int, ...]


def read(question: tuple[Outcome, tuple[Pin, ...], int | None], progress: Progress) -> list[Reading]:
    """Probe the neurons of some pixels at the cursor."""
    outcome, pins, cursor = question
    extent, planes, flat = outcome.extent, outcome.planes, outcome.labels.ndim == 2
    inside = (pin for pin in pins if extent.index_of(*pin[-2:]) and (flat or pin[0] in planes))
    return [Reading.of(outcome.run, pin, cursor, extent, planes) for pin in inside]


def follow(question: tuple[Run, View, range, Pin, int], progress: Progress) -> Array:
    """The chain of capture of a neuron's pulse, as the pixels or voxels from it to its seed."""
    run, extent, planes, (*depth, row, column), frame = question
    links = run.capture_chain(row, column, frame, *depth)
    parts = bands(len(links), 10_000)  # The GIL is free between them.
    chain = np.concatenate([np.array(links[part]) for part in parts])
    chain[:, -2:] = chain[:, -2:] * extent.stride + (extent.top, extent.left)
    chain[:, :-2] += planes.start
    return chain


class Prober(QObject):
    """`readings` follow `display.pins`, and `chain` is that of the pin in focus."""

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        super().__init__(shell)
        self._shell, self._session, self.canvas = shell, shell.session, canvas
        self.reasoner = Reasoner(shell, canvas)
        self.readings = Query(shell.session, read, Policy.LATEST)
        self.chain = Query(shell.session, follow)
        self.readings.changed.connect(self._ask_for_chain)
        self.chain.changed.connect(self.reasoner.repaint)
        session = self._session
        for signal in (session.display_changed, session.cursor_changed, session.result_changed):
            signal.connect(self._ask)
        canvas.probed.connect(self._clicked)
        canvas.add_decoration(self._draw)
        canvas.volume_decorations.append(self._draw)
        shell.commands.add(
            Command(
                "clear-pins", "Clear probes", "Debug", 20, "Take every probe off the image",
                self._clear, enabled=lambda: session.display.pins or self.reasoner.visiting,
            )
        )  # fmt: skip

    @property
    def focus(self) -> Reading | None:
        """The reading of the pin in focus."""
        return self.readings.answer[-1] if self.readings.answer else None

    @property
    def chain_is_cause(self) -> bool:
        """False if the neuron's class was settled before linking, which then set only when it fired."""
        found = self.reasoner.explanation.answer
        return found.reason.decisive == "linking" if found else not (self.focus and self.focus.run.stages)

    def pin(self, pin: Pin, *, keep: bool) -> None:
        """Put a neuron in focus, beside the one that was there or in place of it."""
        pins = self._session.display.pins
        others = pins if keep or pin in pins else pins[:-1]
        self._session.show(pins=(*(each for each in others if each != pin), pin)[-MOST_PINS:])

    def unpin(self) -> None:
        """Take away the pin in focus."""
        if self.reasoner.visiting:
            self.reasoner.end_visit()
        self._session.show(pins=self._session.display.pins[:-1])

    def _clear(self) -> None:
        self.reasoner.end_visit()
        self._session.show(pins=())

    def _clicked(self, pin: Pin, shift: bool) -> None:
        self.pin(pin, keep=shift)
        self._shell.docks["Probe"].present()

    def _ask(self) -> None:
        outcome, pins = self._session.outcome, self._session.display.pins
        if not (outcome and pins):
            self.readings.ask(None)
        elif not outcome.preview:  # A preview's neurons are not the image's.
            if outcome.labels.ndim == 3:
                pins = tuple((self._session.plane, *pin)[-3:] for pin in pins)
            self.readings.ask((outcome, pins, self._session.cursor))

    def _ask_for_chain(self) -> None:
        focus = self.focus
        pulse = focus.latest_pulse if focus else None
        self.chain.ask(
            (focus.run, focus.extent, focus.planes, focus.neuron, pulse)
            if focus and pulse is not None
            else None
        )

    def _draw(self, painter: QPainter, viewer: Viewer) -> None:
        pins, chain = self._session.display.pins, self.chain.answer
        if (
            pins
            and (self.chain_is_cause or self._session.cursor is not None)
            and chain is not None
            and len(chain) > 1
            and self.focus
            and tuple(chain[0]) == self.focus.pixel
        ):
            _draw_chain(painter, viewer, _seen_in(viewer.section, chain))
        for pin in pins:
            if (len(pin) == 3 and not viewer.section.holds(pin)) or (
                len(pin) == 2 and viewer.section.upright
            ):
                continue
            ((row, column),) = _seen_in(viewer.section, np.array([pin])).tolist()
            side = max(viewer.scale, 9)
            box, path = QRectF(0, 0, side, side), QPainterPath()
            box.moveCenter(viewer.to_widget(row + 0.5, column + 0.5))
            path.addRect(box)
            if pin == pins[-1]:
                for step in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                    path.moveTo(box.center() + step * (side / 2))
                    path.lineTo(box.center() + step * (side / 2 + 7))
            trace(painter, path)


def _seen_in(section: Section, places: Array) -> Array:
    """The section's pixel for each pixel or voxel, seen square on."""
    if not section.upright:
        return places[:, -2:]
    voxels = places.T if places.shape[1] == 3 else (section.planes.start, *places.T)
    return np.column_stack(np.broadcast_arrays(*section.point(voxels))).astype(int)


def _draw_chain(painter: QPainter, viewer: Viewer, chain: Array) -> None:
    """A line through the links that are on screen, and a ring at the seed."""
    view, (rows, columns), path = viewer.view, chain.T, QPainterPath()
    box = View(view.top - MARGIN, view.left - MARGIN, view.bottom + MARGIN, view.right + MARGIN)
    shown = np.flatnonzero(
        (rows >= box.top) & (rows < box.bottom) & (columns >= box.left) & (columns < box.right)
    )
    if len(shown) > MOST_LINKS_JOINED:
        _colour_pixels(
            painter, viewer, rows[shown], columns[shown], replace(box, stride=math.ceil(1.5 / viewer.scale))
        )
    else:
        joined = np.diff(shown, prepend=-2) == 1
        for (row, column), goes_on in zip((chain[shown] + 0.5).tolist(), joined.tolist(), strict=True):
            (path.lineTo if goes_on else path.moveTo)(viewer.to_widget(row, column))
    radius = max(viewer.scale / 2, 5)
    path.addEllipse(viewer.to_widget(*(chain[-1] + 0.5).tolist()), radius, radius)
    trace(painter, path, CHAIN_COLOUR, 2)


def _colour_pixels(painter: QPainter, viewer: Viewer, rows: Array, columns: Array, box: View) -> None:
    """A line of many links is too slow to stroke, so its pixels are coloured, in cells of a stride."""
    cells, (height, width) = np.zeros(box.shape, np.uint32), box.shape
    cells[(rows - box.top) // box.stride, (columns - box.left) // box.stride] = QColor(CHAIN_COLOUR).rgba()
    corner = viewer.to_widget(box.top + height * box.stride, box.left + width * box.stride)
    image = QImage(cells.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
    painter.drawImage(QRectF(viewer.to_widget(box.top, box.left), corner), image)
