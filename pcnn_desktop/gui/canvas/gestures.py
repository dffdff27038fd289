"""What the drawing tools do. A gesture is one function that reads the pointer from press to release."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.gui.canvas.hand import Hand
from pcnn_desktop.gui.canvas.pointer import GRASP, Gesture, Pointer
from pcnn_desktop.gui.canvas.viewer import Change
from pcnn_desktop.workflow.marks import Point, Shape, ShapeKind
from pcnn_desktop.workflow.painting.drawing import Pen
from pcnn_desktop.workflow.painting.shapes import shape_spans
from pcnn_desktop.workflow.painting.strokes import stroke_spans
from pcnn_desktop.workflow.painting.wand import wand_spans
from pcnn_desktop.workflow.spans import NO_SPANS, union

Starter: TypeAlias = Callable[[Hand, Pointer], Gesture | None]
"""Is called with a press, and returns the rest of the gesture if there is any."""


def brush(hand: Hand, pointer: Pointer, *, erasing: bool = False) -> Gesture:
    """Paint or erase every pixel between one position of the pointer and the next, however far apart."""
    erasing = erasing or pointer.alt
    pen, spans, last = hand.take_pen(erasing), NO_SPANS, pointer.point
    while True:
        spans = union(spans, stroke_spans(last, pointer.point, hand.brush_size, hand.size))
        if pointer.action == "release":
            break
        hand.propose(_change(pen, spans, erasing))
        if not erasing:
            hand.wet(last, pointer.point)
        last, pointer = pointer.point, (yield)
    hand.commit("Erase" if erasing else "Paint", _change(pen, spans, erasing))


def box(hand: Hand, press: Pointer, *, kind: ShapeKind) -> Gesture:
    """Drag out a rectangle or an ellipse. Shift makes its sides equal."""
    pen, start = hand.take_pen(press.alt), press.corner
    while True:
        pointer = yield
        shape = Shape(kind, (start, _squared(start, pointer.corner) if pointer.shift else pointer.corner))
        change = _shape_change(hand, pen, shape, press.alt)
        if pointer.action == "release":
            break
        hand.propose(change, shape)
    if pointer.dragged_from(press, hand.viewer.scale):
        hand.commit("Erase" if press.alt else f"Draw {kind}", change, None if press.alt else pen)


def polygon(hand: Hand, press: Pointer) -> Gesture:
    """Click the vertices. A double click, Enter or a click on the first closes it. Backspace drops one."""
    pen, points, pointer = hand.take_pen(press.alt), [press.point], press
    while points and press.action == "press":
        shape = Shape("polygon", (*points, pointer.point))
        hand.propose(_shape_change(hand, pen, shape, press.alt), shape)
        pointer = yield
        pen = hand.pen  # The class can still be chosen halfway round.
        at_start = (
            pointer.action == "press" and math.dist(pointer.point, points[0]) * hand.viewer.scale <= GRASP
        )
        if len(points) >= 3 and (at_start or pointer.action in ("double", "enter")):
            change = _shape_change(hand, pen, Shape("polygon", tuple(points)), press.alt)
            hand.commit("Erase" if press.alt else "Draw polygon", change, None if press.alt else pen)
            return
        if pointer.action == "press":
            points.append(pointer.point)
        elif pointer.action == "back":
            points.pop()


def wand(hand: Hand, press: Pointer) -> None:
    """Take the region around a click. It is found on a lane."""
    pixel, sheet, tolerance = hand.viewer.pixel_at(press.point), hand.session.sheet, hand.tolerance
    if pixel and sheet and press.action == "press":
        pen = hand.take_pen(press.alt)
        hand.lane.submit(
            lambda progress: wand_spans(sheet.image.plane(pen.plane), *pixel, tolerance / 100, progress),
            lambda spans: hand.commit("Erase" if press.alt else "Wand", _change(pen, spans, press.alt)),
        )


def _squared(start: Point, end: Point) -> Point:
    down, right = end[0] - start[0], end[1] - start[1]
    side = max(abs(down), abs(right))
    return start[0] + math.copysign(side, down), start[1] + math.copysign(side, right)


def _change(pen: Pen, spans: Array, erasing: bool, shape: Shape | None = None) -> Change:
    return partial(pen.erased, spans=spans) if erasing else partial(pen.drawn, spans=spans, shape=shape)


def _shape_change(hand: Hand, pen: Pen, shape: Shape, erasing: bool) -> Change:
    size = hand.size
    return lambda project: _change(pen, shape_spans(shape, size), erasing, shape)(project)
