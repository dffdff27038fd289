"""A chart drawn by matplotlib, for figures on white."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from pcnn_desktop.analysis.charts import VIOLET, Chart, Curve

_INK = "#1c2026"
_LINE_STYLES = {"dashed": "--", "dotted": ":"}


def literal(text: str) -> str:
    """Text that matplotlib will show as it is, and not as mathematics."""
    return text.replace("$", r"\$")


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw a chart with its labels and legend."""
    right = axes.twinx() if chart.right_label else axes
    drawn = {curve: _draw_curve(right if curve.right else axes, curve) for curve in chart.curves}
    if chart.marks is not None:
        extent, colours = (*chart.x_range, 0, len(chart.marks)), ListedColormap(["white", VIOLET])
        axes.imshow(
            chart.marks,
            colours,
            vmin=0,
            vmax=1,
            aspect="auto",
            interpolation="none",
            origin="lower",
            extent=extent,
        )
    for x in chart.dividers:
        axes.axvline(x, color=_INK, alpha=0.15, linewidth=0.8)
    for line in chart.lines:
        colour = line.colour or _INK
        axes.axvline(line.x, color=colour, linestyle=_LINE_STYLES.get(line.style, "-"), linewidth=1.2)
        axes.annotate(
            literal(line.name), (line.x, 1), (-2, -3), xycoords=("data", "axes fraction"),
            textcoords="offset points", rotation=90, ha="right", va="top", color=colour, fontsize="small",
        )  # fmt: skip
    axes.set(title=literal(chart.title), xlabel=literal(chart.x_label), ylabel=chart.y_label)
    if chart.top:
        axes.set_ylim(chart.y_range())
    if chart.whole_x:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if chart.right_label:
        right.set(ylabel=chart.right_label, yscale="symlog" if chart.right_logarithmic else "linear")
    if named := [curve for curve in chart.curves if curve.name]:
        names = [literal(curve.name) for curve in named]
        right.legend([drawn[curve] for curve in named], names, fontsize="small", ncols=1 + len(named) // 9)


def _draw_curve(axes: Axes, curve: Curve) -> Artist:
    x, y = curve.outline()
    colour = curve.colour or _INK
    if curve.style == "filled":
        return axes.fill_between(x, y, color=colour, alpha=0.35, linewidth=0)
    marker, style = "o" if curve.style == "points" else "", _LINE_STYLES.get(curve.style, "-")
    return axes.plot(x, y, color=colour, linestyle=style, marker=marker, markersize=3, linewidth=1.3)[0]
