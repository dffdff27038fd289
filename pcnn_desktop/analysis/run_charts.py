"""The plots of a run, and its numbers as a table."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.analysis.charts import GREY, RED, TEAL, VIOLET, Chart, Curve, Line, Style
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.table import Table
from pcnn_desktop.engine.report import Criterion, Densities
from pcnn_desktop.engine.run import Energy, Probe, Run, Trace

_MOST_DIVIDERS = 64
_STYLES: tuple[Style, ...] = ("solid", "dashed", "dotted")
_MARKERS = {
    "T": "The threshold: pixels above it fire unaided, and are the seeds of the class.",
    "S_mid": "The boundary with the next darker class. With T, it sets the linking strength β.",
}


@dataclass(frozen=True)
class Bayes:
    """The constants of the Bayesian reading: p(S|Y) = exp(−c1 E1) (45) and P(Y) = exp(−c2 E2) (46)."""

    c1: float = 1
    c2: float = 1

    def logarithms(self, energy: Energy) -> tuple[Array, Array, Array]:
        """The log likelihood, log prior and log posterior (48) after each frame, up to a constant."""
        likelihood, prior = -self.c1 * energy.data, -self.c2 * energy.linking
        return likelihood, prior, likelihood + prior


def density_chart(
    densities: Densities, classes: Iterable[PixelClass] = (), overridden: Collection[str] = ()
) -> Chart:
    """Each class's histogram and fitted Gaussian, with lines such as T. `overridden` holds settings' keys."""
    known = {each.number: each for each in classes}
    curves, lines, peaks = [], [], []
    for density in densities.classes:
        owner = known.get(density.label) or default_class(density.label)
        peaks.append(float(density.histogram.max()))
        if densities.cumulative:
            shares = 100 * np.cumsum(density.histogram * np.diff(densities.edges))
            curves.append(Curve(owner.name, densities.edges[1:], shares, owner.colour))
        else:
            curves.append(Curve(owner.name, densities.edges, density.histogram, owner.colour, "filled"))
        if density.mean is not None and density.deviation:
            fit = f"The Gaussian fitted to {owner.name}: mean {density.mean:.4g}, σ {density.deviation:.3g}."
            x, y = _gaussian(density.mean, density.deviation, densities.edges)
            curves.append(Curve("", x, y, owner.colour, help=fit))
    for marker in densities.markers:
        if not marker.label:
            lines.append(Line(marker.symbol, marker.value, GREY, "dashed", marker.symbol.capitalize()))
            continue
        owner = known.get(marker.label) or default_class(marker.label)
        line = Line(
            marker.symbol, marker.value, owner.colour, "solid" if marker.symbol == "T" else "dashed",
            f"{marker.symbol} of {owner.name}", _MARKERS.get(marker.symbol, ""),
            marker.key, marker.key in overridden,
        )  # fmt: skip
        lines.append(line)
    if densities.cumulative:
        title, axis = f"{densities.axis}, % below", densities.axis
        return Chart(title, densities.help, axis, "Pixels below it, %", (*curves,), (*lines,), whole_x=False)
    lowest_peak = min((peak for peak in peaks if peak > 0), default=1)
    return Chart(
        densities.axis, densities.help,
        densities.axis, "Density", tuple(curves), tuple(lines),
        top=1.15 * min(max(peaks, default=1), 8 * lowest_peak), whole_x=False,
    )  # fmt: skip


def criterion_chart(criterion: Criterion, overridden: Collection[str] = ()) -> Chart:
    """The score by which a method chose its step."""
    steps = np.arange(1, len(criterion.values) + 1)
    chosen = Line(
        f"step {criterion.chosen}", criterion.chosen, RED, "solid", "Chosen step",
        "The step that gives the result.", criterion.key, criterion.key in overridden,
    )  # fmt: skip
    # A variance ratio soars at the first and last steps, which would flatten the valley between them.
    known = criterion.values[np.isfinite(criterion.values)]
    value, top = criterion.values[criterion.chosen - 1], 4 * float(np.median(known)) if len(known) else 0
    soars = 0 < value < top < known.max(initial=0)
    return Chart(
        f"{criterion.name[:1].upper()}{criterion.name[1:]} by step",
        "The score by which the method chooses a step. Click to choose another.",
        "Step", criterion.name, (Curve("", steps, criterion.values, style="points"),), (chosen,),
        top=top if soars else None,
    )  # fmt: skip


def wave_chart(run: Run, channel_names: Sequence[str] = ()) -> Chart:
    """The threshold and the number of neurons that fire, at each frame."""
    if run.free_running:
        title, front, threshold = "Time signature", "Pulses", "The mean of the neurons' thresholds."
        about = "The number of pulses in each step, which is characteristic of the image."
    else:
        title = f"Threshold and front by {'step' if _by_step(run) else 'wave'}"
        front, threshold = "Front", "What the activity U must exceed."
        about = "Each step sets a threshold, and within it the front spreads in waves."
    timeline, edges, names = run.timeline, _edges(run), _threshold_names(run, channel_names)
    curves = [Curve(front, edges, timeline.front, GREY, "filled", "Neurons that fire, on the right.", True)]
    for index, channel in enumerate(np.flatnonzero(~np.isnan(timeline.threshold).all(axis=0))):
        values = timeline.threshold[:, channel]
        curves.append(Curve(names[channel], edges, values, RED, _STYLES[index % 3], threshold))
    return Chart(
        title, about, _unit(run), "Threshold T", tuple(curves), dividers=_dividers(run),
        right_label=f"{front}, neurons", right_logarithmic=not run.free_running,
    )  # fmt: skip


def energy_chart(run: Run, energy: Energy | None, bayes: Bayes | None = None) -> Chart:
    """E, E1 and E2 after each frame, or their Bayesian reading. Each step has its own energy, and line."""
    title = "Bayesian reading" if bayes else f"Energy by {'step' if _by_step(run) else 'wave'}"
    if energy is None:
        return Chart(title, "This model has no energy function.")
    if np.isnan(energy.data).all():
        return Chart(title, "No step of this run has an energy.")
    edges, series = _edges(run), _energy_series(energy, bayes)
    resets = tuple((np.flatnonzero(np.diff(run.timeline.step)) + 1).tolist())
    curves = tuple(
        Curve(name, edges, values, colour, help=about, breaks=resets)
        for (name, values, about), colour in zip(series, (TEAL, VIOLET, None), strict=True)
    )
    about = "the labels become more probable" if bayes else "the energy falls"
    return Chart(
        title, f"Within a step, {about} with every wave. A step that only takes the rest has no energy.",
        _unit(run), "Log probability" if bayes else "Energy", curves, dividers=_dividers(run),
    )  # fmt: skip


def probe_chart(run: Run, probe: Probe, trace: Trace, title: str = "Neuron") -> Chart:
    """One layer of one neuron through the run."""
    edges = _edges(run)
    edges = np.append(edges[probe.frames], edges[-1])
    curves = (
        Curve("S", edges[[0, -1]], np.array([trace.stimulus]), GREY, "dotted", "The stimulus."),
        Curve("F", edges, trace.feeding, TEAL, "solid", "The feeding."),
        Curve("L", edges, trace.linking, VIOLET, "solid", "The linking from neighbours' pulses.", True),
        Curve("U", edges, trace.activity, None, "solid", "The activity. The neuron fires when U > T."),
        Curve("T", edges, trace.threshold, RED, "solid", "The threshold."),
    )
    lines = tuple(
        Line("fires" * (len(probe.pulses) == 1), position(run, frame), GREY, "dashed", "Pulse")
        for frame in probe.pulses[:_MOST_DIVIDERS]
    )
    return Chart(
        title, "The values that decided each wave. L is read on the right-hand axis.",
        _unit(run), "S, F, U, T", curves, lines, right_label="L",
    )  # fmt: skip


def run_table(
    run: Run, energy: Energy | None, bayes: Bayes | None = None, channel_names: Sequence[str] = ()
) -> Table:
    """A row for each frame: step, wave, front, threshold, and the energy with its Bayesian reading."""
    timeline = run.timeline
    columns = {"Step": timeline.step, "Wave": timeline.wave, "Neurons fired": timeline.front}
    columns |= dict(zip(_threshold_names(run, channel_names), timeline.threshold.T, strict=True))
    if energy is not None:
        series = (*_energy_series(energy, None), *_energy_series(energy, bayes or Bayes()))
        columns |= {name: values for name, values, _ in series}
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return Table(tuple(columns), [[None if math.isnan(cell) else cell for cell in row] for row in rows])


def position(run: Run, frame: int) -> int:
    """Where a frame lies along a chart: waves count from 0, but steps of one wave each from 1."""
    return frame + _by_step(run)


def moment(run: Run, frame: int, *, brief: bool = False) -> str:
    """A frame in words, such as "step 2 of 3, wave 14". A brief one leaves out the number of steps."""
    step = f"step {run.timeline.step[frame]}" + f" of {run.timeline.steps}" * (not brief)
    return step if _by_step(run) else f"{step}, wave {run.timeline.wave[frame]}"


def _energy_series(energy: Energy, bayes: Bayes | None) -> tuple[tuple[str, Array, str], ...]:
    if bayes is None:
        return (
            ("E1", energy.data, "The data term, Σ Y (T/S − 1): the cost of firing below the threshold."),
            ("E2", energy.linking, "The linking term, −Σ Y β L: the reward for firing together."),
            ("E", energy.total, "The total, E1 + E2."),
        )
    likelihood, prior, posterior = bayes.logarithms(energy)
    return (
        ("log likelihood", likelihood, "−c1 E1: how well the pulses explain the image."),
        ("log prior", prior, "−c2 E2: how much the network favours such coherent regions."),
        ("log posterior", posterior, "The sum of the two, up to a constant."),
    )


def _threshold_names(run: Run, channel_names: Sequence[str]) -> list[str]:
    count = run.timeline.threshold.shape[1]
    if count == 1:
        return ["T"]
    distinct = len(set(channel_names)) == count
    return [f"T {channel_names[index] if distinct else index + 1}" for index in range(count)]


def _gaussian(mean: float, deviation: float, edges: Array) -> tuple[Array, Array]:
    x = np.clip(mean + deviation * np.linspace(-4, 4, 81), edges[0], edges[-1])
    return x, np.exp(-0.5 * ((x - mean) / deviation) ** 2) / (deviation * math.sqrt(2 * math.pi))


def _by_step(run: Run) -> bool:
    return len(run.timeline) == run.timeline.steps


def _unit(run: Run) -> str:
    return "Step" if _by_step(run) else "Wave, counted through the run"


def _edges(run: Run) -> Array:
    return np.arange(len(run.timeline) + 1) + (position(run, 0) - 0.5)


def _dividers(run: Run) -> tuple[float, ...]:
    """Between the steps, unless they are too many to tell apart or have only one wave each."""
    if run.timeline.steps > _MOST_DIVIDERS or _by_step(run):
        return ()
    return tuple((np.flatnonzero(np.diff(run.timeline.step)) + 0.5).tolist())
