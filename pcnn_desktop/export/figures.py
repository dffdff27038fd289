"""Figures for a paper: an exhibit on white, at a set size."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pcnn_desktop.analysis.charts import Chart
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.export.exhibits import Exhibit, Page, rows_and_columns
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.chart_drawing import draw_chart, literal
from pcnn_desktop.files.stamp import STAMP

TYPE_SIZE = 8
"""In points, at the figure's printed size."""
_LINE, _CHARACTER = 0.14, 0.068
"""The height of a line of that type and the width of a character, in inches."""
_MOST_ROWS = 100


def figure_of(exhibit: Exhibit, page: Page) -> Figure:
    """An exhibit, drawn."""
    if exhibit.panels:
        return _picture_figure(exhibit, page)
    return _chart_figure(exhibit.charts, page) if exhibit.charts else _table_figure(exhibit.table, page)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the name ends in. Journals refuse a PDF with Type 3 fonts."""
    if (kind := path.suffix[1:].lower()) not in ("png", "svg", "pdf"):
        raise InputError(f"{path.name} cannot hold a figure. End its name in .png, .svg or .pdf.")
    with atomic(path) as file, matplotlib.rc_context({"pdf.fonttype": 42, "pdf.use14corefonts": False}):
        figure.savefig(file, format=kind, metadata={"Software" if kind == "png" else "Creator": STAMP})


def _picture_figure(exhibit: Exhibit, page: Page) -> Figure:
    (rows, columns), inches = rows_and_columns(len(exhibit.panels)), page.inches
    bar, legend, shape = exhibit.bar, exhibit.legend, exhibit.panels[0].picture.shape
    names = [literal(name) for name, _ in legend]
    side = (inches - 0.75 * bool(bar)) / columns
    size, tall = min(TYPE_SIZE, max(6.5 * side, 4)), side * min(max(shape[0] / shape[1], 0.1), 4)
    room = max(int(side / _CHARACTER * TYPE_SIZE / size), 4)
    titles = [
        [part for line in each.title.splitlines() for part in textwrap.wrap(line, room)]
        for each in exhibit.panels
    ]
    heading = max(map(len, titles)) * _LINE * size / TYPE_SIZE + 0.06
    note = textwrap.wrap(exhibit.note, int(inches / _CHARACTER))
    height = (
        rows * (tall + heading)
        + 0.2 * (math.ceil(len(names) / _legend_columns(names, page)) + len(note))
        + 0.05
    )
    figure = Figure((inches, height), page.dpi, facecolor="white", layout="compressed")
    places = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in places:
        axes.set_axis_off()
    for axes, panel, title in zip(places, exhibit.panels, titles, strict=False):
        axes.imshow(panel.picture[..., :3], interpolation="none")
        axes.set_title(literal("\n".join(title)), fontsize=size, pad=3)
    if bar:
        colours = ScalarMappable(Normalize(bar.low, bar.high), ListedColormap(bar.colours / 255))
        drawn = figure.colorbar(colours, ax=list(places), aspect=max(8.0, 8 * rows * tall))
        drawn.set_label(
            literal(textwrap.fill(bar.title, max(int(rows * tall / _CHARACTER), 10))), fontsize=TYPE_SIZE
        )
        drawn.ax.tick_params(labelsize=TYPE_SIZE)
    _draw_legend(figure, [Patch(color=colour) for _, colour in legend], names, page, "\n".join(note))
    return figure


def _chart_figure(charts: Sequence[Chart], page: Page) -> Figure:
    """Side by side, or in a narrow figure one below the other."""
    rows, columns = (1, len(charts)) if page.inches > 2.4 * len(charts) else (len(charts), 1)
    size = page.inches, rows * max(page.inches / columns * 0.62, 2.6)
    figure = Figure(size, page.dpi, facecolor="white", layout="constrained")
    for axes, chart in zip(figure.subplots(rows, columns, squeeze=False).ravel(), charts, strict=True):
        draw_chart(axes, chart)
    for axes in figure.axes:
        if legend := axes.get_legend():  # Inside the axes it would cover curves.
            handles = [each for each in legend.legend_handles if each]
            _draw_legend(figure, handles, [each.get_text() for each in legend.get_texts()], page)
            legend.remove()
        axes.tick_params(labelsize=TYPE_SIZE)
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label, axes.yaxis.get_offset_text()):
            text.set_fontsize(TYPE_SIZE + 1)
    return figure


def _draw_legend(
    figure: Figure, handles: Sequence[Artist], names: Sequence[str], page: Page, note: str = ""
) -> None:
    if names or note:
        figure.legend(
            handles, names, loc="outside lower center", ncols=_legend_columns(names, page), frameon=False,
            fontsize=TYPE_SIZE, title=note or None, title_fontsize=TYPE_SIZE,
        )  # fmt: skip


def _legend_columns(names: Sequence[str], page: Page) -> int:
    widths = [0.55 + _CHARACTER * len(name) for name in names]
    return max(1, len(names) if sum(widths) <= page.inches else int(page.inches / max(widths)))


def _table_figure(table: Table, page: Page) -> Figure:
    """Between rules, with words to the left and numbers to the right. The type shrinks if it must."""
    lines = [table.columns, *zip(*map(_texts, zip(*table.rows[:_MOST_ROWS], strict=True)), strict=True)]
    if len(table.rows) > _MOST_ROWS:
        lines.append((f"{len(table.rows) - _MOST_ROWS} more", *["…"] * (len(table.columns) - 1)))
    widths = [2 + max(map(len, cells)) for cells in zip(*lines, strict=True)]
    size = TYPE_SIZE * min(page.inches / (_CHARACTER * sum(widths)), 1)
    figure = Figure((page.inches, 0.025 * size * (len(lines) + 0.6)), page.dpi, facecolor="white")
    share = min(1.2 * _CHARACTER * sum(widths) / page.inches, 0.98)
    axes = figure.add_axes(
        ((1 - share) / 2, 0, share, 1), xlim=(0, sum(widths)), ylim=(len(lines) - 0.2, -0.8)
    )
    axes.set_axis_off()
    axes.hlines((-0.55, 0.5, len(lines) - 0.45), 0, sum(widths), "black", linewidths=(0.9, 0.5, 0.9))
    for index, cells in enumerate(zip(*lines, strict=True)):
        words = any(isinstance(row[index], str) for row in table.rows)
        x, side = (sum(widths[:index]) + 0.5, "left") if words else (sum(widths[: index + 1]) - 0.5, "right")
        for y, cell in enumerate(cells):
            axes.text(x, y, literal(cell), ha=side, va="center_baseline", fontsize=size)
    return figure


def _texts(column: Sequence[Cell]) -> list[str]:
    """All its numbers have as many decimals: up to four, or none if they reach 1,000."""
    numbers = [cell for cell in column if isinstance(cell, float) and math.isfinite(cell)]
    most = 4 if max(map(abs, numbers), default=0) < 1000 else 0
    decimals = next((n for n in range(most) if all(round(each, n) == each for each in numbers)), most)

    def text(cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.{decimals}f}".replace("-", "−") if math.isfinite(cell) else ""
        return "" if cell is None else str(cell)

    return [*map(text, column)]
