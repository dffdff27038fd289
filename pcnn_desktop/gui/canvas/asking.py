"""Gestures with which another part of the window asks the user for a point, a line or a box."""

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeAlias

from pcnn_desktop.core.view import View
from pcnn_desktop.gui.canvas.hand import Hand
from pcnn_desktop.gui.canvas.pointer import Pointer
from pcnn_desktop.workflow.marks import Point, Shape, ShapeKind

Question: TypeAlias = Generator[None, Pointer, Callable[[], object]]
"""A gesture that returns the call that passes its answer on."""


def point(hand: Hand, done: Callable[[int, int], object]) -> Question:
    """Wait for a click on the image."""
    while True:
        pointer = yield
        if pointer.action == "press" and (pixel := hand.viewer.pixel_at(pointer.point)):
            return partial(done, *pixel)


def line(hand: Hand, done: Callable[[Point, Point], object]) -> Question:
    """Wait for a line. Shift keeps it level or upright."""
    ends = yield from _two_points(hand, "polygon")
    return partial(done, *ends)


def box(hand: Hand, done: Callable[[View], object]) -> Question:
    """Wait for a box, which holds every pixel that it touches."""
    ends = yield from _two_points(hand, "rectangle")
    (top, bottom), (left, right) = (sorted(map(math.floor, axis)) for axis in zip(*ends, strict=True))
    return partial(done, View(top, left, bottom + 1, right + 1))


def _two_points(hand: Hand, kind: ShapeKind) -> Generator[None, Pointer, tuple[Point, Point]]:
    """The two ends of a drag, or of two clicks, held inside the image."""
    while (press := (yield)).action not in ("press", "double"):
        pass
    start = _inside(hand, press.point)
    while True:
        pointer = yield
        end = _inside(hand, pointer.point)
        if pointer.shift and kind == "polygon":
            level = abs(end[0] - start[0]) < abs(end[1] - start[1])
            end = (start[0], end[1]) if level else (end[0], start[1])
        if pointer.action == "release" and pointer.dragged_from(press, hand.viewer.scale) and end != start:
            return start, end
        hand.propose(None, Shape(kind, (start, end)))


def _inside(hand: Hand, at: Point) -> Point:
    row, column = (
        min(max(value, 0.0), math.nextafter(length, 0)) for value, length in zip(at, hand.size, strict=True)
    )
    return row, column
