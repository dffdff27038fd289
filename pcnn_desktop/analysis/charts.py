"""A plot as plain data, which the window and the figure export both draw."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.table import Table

Style: TypeAlias = Literal["solid", "dashed", "dotted", "filled", "points"]

# These show on white and on near-black, and none is a colour of the first classes.
RED, VIOLET, TEAL, GREY = "#e5484d", "#9a6ff0", "#14a0a8", "#8b93a0"


@dataclass(frozen=True, eq=False)
class Curve:
    """Values `y`, with NaN for gaps, at ascending `x`. With one more `x`, each holds between two edges.

    A `colour` of None is that of the text. A curve with no name stays out of the legend. One that is
    `right` is read against the chart's second axis. No line leads to the values indexed by `breaks`.
    """

    name: str
    x: Array
    y: Array
    colour: str | None = None
    style: Style = "solid"
    help: str = ""
    right: bool = False
    breaks: tuple[int, ...] = ()

    @property
    def held(self) -> bool:
        """Whether it is drawn as stairs."""
        return len(self.x) > len(self.y)

    def at(self, x: float) -> float:
        """The value that holds at `x`, or that of the nearest point."""
        if not self.held:
            return float(self.y[np.abs(self.x - x).argmin()])
        index = np.searchsorted(self.x, x, "right") - 1
        return float(self.y[index]) if 0 <= index < len(self.y) else np.nan

    def outline(self, low: float = -np.inf, high: float = np.inf, most: int = 1000) -> tuple[Array, Array]:
        """The (x, y) of a line to draw from `low` to `high`. Past `most` values, runs keep their extremes."""
        first, after = np.searchsorted(self.x, (low, high))
        first = max(first - 1, 0)
        y = self.y[first : after + 1]
        x = self.x[first : first + len(y) + self.held]
        breaks = np.array(self.breaks, int) - first
        breaks = breaks[(breaks > 0) & (breaks < len(y))]
        if len(y) > most:
            starts = np.union1d(np.linspace(0, len(y), most // 2, endpoint=False).astype(int), breaks)
            highest = np.fmax.reduceat(y, starts)
            lowest = highest if self.style == "filled" else np.fmin.reduceat(y, starts)
            x, y = np.append(x[starts], x[-1]).repeat(2)[1:-1], np.column_stack((highest, lowest)).ravel()
            breaks = 2 * np.searchsorted(starts, breaks)
        elif self.held:
            x, y, breaks = x.repeat(2)[1:-1], y.repeat(2), 2 * breaks
        if not len(breaks):
            return x, y
        return np.insert(x, breaks, x[breaks]), np.insert(y.astype(float), breaks, np.nan)


@dataclass(frozen=True)
class Line:
    """An upright line, labelled `name`. Moving it sets the setting `key`, which makes it `overridden`."""

    name: str
    x: float
    colour: str | None = None
    style: Style = "solid"
    title: str = ""
    help: str = ""
    key: str | None = None
    overridden: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    """With no curves, `help` says why there are none.

    `dividers` are the x of faint upright lines, such as those between steps. `top`, if given, cuts off
    peaks that would flatten all else. `whole_x` says that x counts something. A raster has `marks`:
    bool (rows, columns), with row 0 at the bottom and a column for each whole x from 1.
    """

    title: str
    help: str
    x_label: str = ""
    y_label: str = ""
    curves: tuple[Curve, ...] = ()
    lines: tuple[Line, ...] = ()
    dividers: tuple[float, ...] = ()
    right_label: str = ""
    right_logarithmic: bool = False
    top: float | None = None
    whole_x: bool = True
    marks: Mask | None = None

    def table(self) -> Table:
        """A row for each x of any named curve, or of the only one. Stairs are given at their middles."""
        curves = [each for each in self.curves if each.name] or self.curves
        places = [(each.x[1:] + each.x[:-1]) / 2 if each.held else each.x for each in curves]
        if self.whole_x and curves[0].held:
            low, high = self.x_range
            places = [np.arange(np.ceil(low), high)]
        x = np.unique(np.concatenate(places))
        columns = [x.tolist()]
        for curve in curves:
            at = (np.searchsorted(curve.x, x, "right") - 1).clip(0, len(curve.y) - 1)
            known = (x >= curve.x[0]) if curve.held else curve.x[at] == x
            columns.append(np.where(known, curve.y[at], np.nan).tolist())
        return Table(
            (self.x_label, *(each.name or self.y_label for each in curves)), [*zip(*columns, strict=True)]
        )

    @property
    def x_range(self) -> tuple[float, float]:
        """The least and greatest x of the curves and lines."""
        ends = [*(curve.x[end] for curve in self.curves for end in (0, -1)), *(line.x for line in self.lines)]
        return float(min(ends, default=0)), float(max(ends, default=1))

    def y_range(self, *, right: bool = False) -> tuple[float, float]:
        """The least and greatest y to show on one axis. They always differ."""
        finite = [curve.y[np.isfinite(curve.y)] for curve in self.curves if curve.right == right]
        ends = [float(end) for y in finite if len(y) for end in (y.min(), y.max())] or [0.0]
        if self.right_label or any(curve.style == "filled" for curve in self.curves):
            ends.append(0)
        low, high = min(ends), self.top if self.top and not right else max(ends)
        return low, high if high > low else low + max(abs(low), 1)
