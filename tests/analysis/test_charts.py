import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.charts import Chart, Curve
from pcnn_desktop.analysis.firing import first_entry, pixels_along
from pcnn_desktop.analysis.run_charts import Bayes, density_chart, energy_chart, run_table
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes


@pytest.fixture(scope="module")
def run():
    scene = scenes.three_classes(64)
    return pcnn.segment(scene.pixels, scene.samples, method="augmented").runs[0]


def test_a_long_curve_is_thinned_but_keeps_its_extremes_and_its_gaps():
    y = np.zeros(1_000_000)
    y[123_456], y[654_321], y[900_000:] = 7, -3, np.nan
    x, drawn = Curve("", np.arange(len(y) + 1), y).outline(most=1000)
    assert len(x) == len(drawn) == 1000
    assert (np.nanmax(drawn), np.nanmin(drawn), np.isnan(drawn).sum()) == (7, -3, 100)
    assert x[np.nanargmax(drawn)] == pytest.approx(123_456, abs=2000)


def test_zooming_in_gives_every_value_as_a_stair():
    curve = Curve("", np.arange(10_001) - 0.5, np.arange(10_000.0))
    x, y = curve.outline(4.6, 6.4)
    assert (x[:4].tolist(), y[:4].tolist()) == ([4.5, 5.5, 5.5, 6.5], [5, 5, 6, 6])
    assert curve.at(5.4) == 5
    assert np.isnan(curve.at(-1))


@pytest.mark.parametrize("y", [[2.0, 2.0], [0.0, 0.0], [np.nan, np.inf]])
def test_a_flat_or_empty_curve_still_has_a_range(y):
    low, high = Chart("", "", curves=(Curve("", np.arange(2), np.array(y)),)).y_range()
    assert low < high < np.inf


def test_the_fitted_densities_have_unit_area_like_the_histograms(run):
    chart = density_chart(run.report.densities[0])
    areas = [np.trapezoid(*curve.outline()[::-1]) for curve in chart.curves]
    assert areas == pytest.approx([1] * 6, abs=0.03)


def test_the_table_and_the_chart_give_the_same_bayesian_reading(run):
    bayes, energy = Bayes(2, 3), run.energy()
    table, chart = run_table(run, energy, bayes), energy_chart(run, energy, bayes)
    columns = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
    assert sum(columns["Neurons fired"]) == 64 * 64
    assert columns["E"][-1] is None
    assert columns["log posterior"][:-1] == pytest.approx(-2 * energy.data[:-1] - 3 * energy.linking[:-1])
    assert columns["log posterior"][:-1] == pytest.approx(chart.curves[2].y[:-1])


def test_the_front_never_enters_an_ignored_region():
    pixels = np.random.default_rng(0).random((20, 20))
    pixels[:5] = np.nan
    run = pcnn.segment(pixels, method="combined").runs[0]
    assert first_entry(run, View(0, 0, 5, 20)) is None
    assert first_entry(run, View(0, 0, 6, 20)) == run.arrival[5].min() - 1


def test_a_line_gives_touching_pixels_from_end_to_end():
    pixels = pixels_along((9.9, 0.1), (2.5, 20.5))
    assert pixels[[0, -1]].tolist() == [[9, 0], [2, 20]]
    assert np.abs(np.diff(pixels, axis=0)).max() == 1


@pytest.mark.parametrize("most", [1000, 4])
@pytest.mark.parametrize("bayes", [None, Bayes()])
def test_the_energy_is_not_joined_from_one_step_to_the_next(run, bayes, most):
    reset = run.timeline.frames_of(2).start - 0.5
    for curve in energy_chart(run, run.energy(), bayes).curves:
        for low in (-np.inf, reset - 3):
            x, y = curve.outline(low, most=most)
            at_reset = y[x == reset]
            assert np.isfinite(at_reset).tolist() == [True, False, True]
            assert np.isfinite(y[x < reset]).all()
