import itertools

import imageio.v3 as iio
import numpy as np
import pytest

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.view import View
from tests.literal import ma_cheng as literal
from tests.methods.unsampled import blotches, compared, run

LINKED = {
    "grey-correlation": (literal.variance_ratio, np.nanargmin, 10.0),
    "max-entropy": (literal.entropy, np.nanargmax, 0.0),
    "min-cross-entropy": (literal.cross_entropy, np.nanargmin, 0.0),
}


def entropy_of(ours):
    table = ours.report.derived
    return table.rows[0][table.columns.index("Entropy")]


@pytest.mark.parametrize("name", LINKED)
@pytest.mark.parametrize("seed", range(10))
def test_the_plain_form_matches_its_equations(name, seed):
    rng = np.random.default_rng(seed)
    image, stimulus = blotches(rng, (90, 70) if seed == 0 else None, ignored=0.1 * (seed % 2))
    criterion, best, correlation = LINKED[name]
    given = {"beta": rng.uniform(0, 0.5) * (seed != 9), "decay": rng.uniform(0.05, 0.3)} if seed > 2 else {}
    steps, scores = literal.run(stimulus, criterion, correlation=correlation, **given)
    ours = run(name, image, enhancement="none", **given)
    np.testing.assert_array_equal(ours.step, steps)
    np.testing.assert_allclose(ours.report.criterion.values, scores, rtol=1e-5, atol=1e-9)
    assert ours.report.criterion.chosen == best(scores) + 1
    np.testing.assert_array_equal(ours.labels, (steps > 0) * (1 + (steps <= best(scores) + 1)))


@pytest.mark.parametrize("seed", range(10))
def test_otsu_is_the_best_of_all_thresholds(seed):
    image = (blotches(np.random.default_rng(seed))[0] * 255).astype(np.uint8)
    levels = np.unique(image)[:-1]
    best = min(levels, key=lambda level: literal.variance_ratio(image[image > level], image[image <= level]))
    ours = run("otsu", image)
    np.testing.assert_array_equal(ours.labels, 1 + (image > best))
    assert ours.energy() is None


@pytest.mark.parametrize(
    ("file", "entropy"), [("cameraman.tif", 0.8373), ("pollen.tif", 0.9991), ("rice.png", 0.8236)]
)
def test_table_1(shared, file, entropy):
    image = iio.imread(shared / "data/table1" / file)
    assert entropy_of(run("otsu", image)) == pytest.approx(entropy, abs=5e-5)
    lowest, first = (
        run("grey-correlation", image, enhancement="none", stop=stop) for stop in ("lowest", "first-rise")
    )
    np.testing.assert_array_equal(lowest.labels, first.labels)


def test_the_papers_rule_stops_at_the_first_rise():
    image = np.repeat([[1, 0.35, 0.3, 0.02]], [10, 30, 70, 100], axis=1)
    lowest, first = (
        run("grey-correlation", image, enhancement="none", beta=0, stop=stop)
        for stop in ("lowest", "first-rise")
    )
    assert ((first.labels == 2).sum(), (lowest.labels == 2).sum()) == (10, 110)


@pytest.mark.parametrize("name", [*LINKED, "otsu"])
def test_another_step_can_be_chosen(name):
    image, _ = blotches(np.random.default_rng(0), (30, 30))
    ours = run(name, image, step=4, objects="bright")
    assert ours.report.criterion.chosen == ours.report.chosen["step"] == 4
    np.testing.assert_array_equal(ours.labels, 1 + (ours.step <= 4))
    assert ours.label_names == {1: "Darker", 2: "Brighter"}
    late = run(name, image, step=255)
    assert set(np.unique(late.labels)) == {1, 2}
    assert "leaves one side empty" in late.report.notes[0].text
    densities = ours.report.densities[0]
    assert [each.histogram @ np.diff(densities.edges) for each in densities.classes] == pytest.approx([1, 1])


@pytest.mark.parametrize("name", LINKED)
def test_fields_and_energy_equal_the_equations_on_each_frame(name):
    image, stimulus = blotches(np.random.default_rng(4), (25, 33), ignored=0.1)
    ours, correlation = run(name, image, enhancement="none"), LINKED[name][2]
    view, weights = View(2, 1, 25, 33, 2), literal.weights_of(stimulus, correlation)
    for index, (threshold, linking, fired) in enumerate(literal.frames(stimulus, correlation=correlation)):
        activity = image * (1 + 0.1 * linking)
        data, links = fired * (threshold / image - 1), -0.1 * fired * literal.linking_of(weights, fired)
        expected = {
            "feeding": image,
            "linking": linking + 0 * image,
            "activity": activity,
            "threshold": threshold + 0 * image,
            "margin": activity - threshold,
            "energy": data + links,
            "arrival": np.where(fired, ours.step - 1, np.nan),
        }
        for field in ours.fields:
            np.testing.assert_allclose(
                ours.field(field, index, view), expected[field][view.slices], atol=1e-4
            )
        assert ours.energy().data[index] == pytest.approx(np.nansum(data), rel=1e-4)
        assert ours.energy().linking[index] == pytest.approx(links.sum(), rel=1e-4)
        np.testing.assert_array_equal(ours.frame(index, view).labels, (ours.labels * fired)[view.slices])


@pytest.mark.parametrize("name", [*LINKED, "otsu"])
def test_the_probe_gives_the_numbers_that_made_the_neuron_fire(name):
    image, _ = blotches(np.random.default_rng(5), (14, 14))
    image[3, 3] = np.nan
    ours, beta = run(name, image), 0.1 * (name != "otsu")
    assert "ignored" in ours.probe(3, 3, 0).sentence
    for row, column in itertools.product(range(0, 14, 2), repeat=2):
        fired = ours.step[row, column] - 1
        probe = ours.probe(row, column, fired)
        trace = probe.traces[0]
        linking = sum(near.weight for near in probe.neighbours if near.pulsing)
        assert probe.pulses == (np.argmax(trace.activity > trace.threshold),) == (fired,)
        assert compared(probe.sentence) == pytest.approx(
            (trace.stimulus * (1 + beta * linking), trace.threshold[fired]), abs=1e-3
        )
        assert probe.sentence.startswith(f"Fired in step {fired + 1}:")
        assert not fired or "short of" in ours.probe(row, column, fired - 1).sentence
        chain = ours.capture_chain(row, column, fired)
        assert (np.diff([ours.step[place] for place in chain]) < 0).all()
        assert np.abs(np.diff(chain, axis=0)).max(initial=1) == 1
        seed = ours.probe(*chain[-1], fired)
        assert seed.traces[0].stimulus > seed.traces[0].threshold[seed.pulses[0]]


def test_one_step_takes_what_is_too_dark_to_tell_apart():
    ours = run("max-entropy", np.array([[0, 0, 255, 100]] * 4, np.uint8), decay=0.5)
    assert ours.timeline.threshold[-1, 0] == 0
    assert (ours.step[:, 0] == ours.timeline.steps).all()
    assert np.isnan(ours.energy().total).tolist() == [False] * (ours.timeline.steps - 1) + [True]


def test_a_run_with_no_split_says_what_to_do():
    with pytest.raises(InputError, match="lower the threshold decay"):
        run("max-entropy", np.array([[0.5, 0.5, 1, 1]] * 4), decay=1)
