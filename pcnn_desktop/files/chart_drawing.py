"""A chart drawn by matplotlib, for figures on white."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pcnn_desktop.analysis.charts import Chart, Curve

_INK = "#1c2026"
_LINE_STYLES = {"dashed": "--", "dotted": ":"}


def literal(text: str) -> str:
    """Text that matplotlib will show as it is, and not as mathematics."""
    return text.replace("$", r"\$")


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw a chart with its labels and legend."""
    right = axes.twinx() if chart.right_label else axes
    for curve in chart.curves:
        _draw_curve(right if curve.right else axes, curve)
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
    handles = [
        handle for each in dict.fromkeys((axes, right)) for handle in each.get_legend_handles_labels()[0]
    ]
    if handles:
        right.legend(handles=handles, fontsize="small")


def _draw_curve(axes: Axes, curve: Curve) -> None:
    x, y = curve.outline()
    colour, name = curve.colour or _INK, literal(curve.name)
    if curve.style == "filled":
        axes.fill_between(x, y, color=colour, alpha=0.35, linewidth=0, label=name)
    else:
        marker = "o" if curve.style == "points" else ""
        style = _LINE_STYLES.get(curve.style, "-")
        axes.plot(x, y, color=colour, linestyle=style, marker=marker, markersize=3, linewidth=1.3, label=name)
