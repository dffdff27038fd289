"""Kuntimad and Ranganath's method, and the stepped one."""

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.experiments import scenes
from tests.literal import single_pass as literal

METHODS = "kuntimad-ranganath", "stepped-perfect"


def accuracies(make, method, radius=1, **scene_settings):
    made = (make(seed=seed, **scene_settings) for seed in range(10))
    return np.array(
        [(pcnn.segment(s.pixels, s.truth, method, radius=radius).labels == s.truth).mean() for s in made]
    )


def derived(background_max, radius):
    pixels, samples = np.array([[0, background_max], [1 - background_max, 1]]), [[1, 1], [2, 2]]
    result = pcnn.segment(pixels, samples, "kuntimad-ranganath", radius=radius)
    table = result.runs[0].report.derived
    return dict(zip(table.columns, table.rows[0], strict=True)), result.notes[-1]


@pytest.mark.parametrize(("radius", "limit"), [(1, 2 - 2**0.5), (1.5, 5 - 20**0.5)])
def test_the_guarantee_ends_at_the_largest_overlap(radius, limit):
    at_limit, _ = derived(limit, radius)
    assert at_limit["β"] == at_limit["β_min"] == pytest.approx(at_limit["β_max"])
    for change, verdict in (-1e-4, "holds"), (1e-4, "fails"):
        numbers, note = derived(limit + change, radius)
        assert numbers["Guarantee"] == verdict
        assert "for a rectangle with these ranges" in note


def test_kuntimad_ranganath_is_perfect_only_with_the_small_kernel():
    assert (accuracies(scenes.uniform_square, "kuntimad-ranganath", 1) == 1).all()
    wide = accuracies(scenes.uniform_square, "kuntimad-ranganath", 1.5)
    assert wide.max() < 1
    assert wide.mean() == pytest.approx(0.998, abs=0.002)


@pytest.mark.parametrize(
    ("overlap", "fewest", "most"), [(0.9, 10, 10), (0.93, 8, 10), (0.95, 1, 4), (0.97, 0, 0)]
)
def test_the_stepped_method_lasts_until_its_seeds_are_too_sparse(overlap, fewest, most):
    assert (
        fewest
        <= (accuracies(scenes.uniform_square, "stepped-perfect", background_max=overlap) == 1).sum()
        <= most
    )


@pytest.mark.parametrize(("chance", "fewest", "most"), [(0.1, 10, 10), (0.05, 0, 3), (0.04, 0, 0)])
def test_sparse_seeds_break_the_proof(chance, fewest, most):
    assert (
        fewest <= (accuracies(scenes.sparse_square, "kuntimad-ranganath", chance=chance) == 1).sum() <= most
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("radius", "corner", "edge"), [(1, 2, 1), (1.5, 2.5, 2)])
def test_it_is_the_literal_form(method, radius, corner, edge):
    for seed in range(8):
        scene = scenes.uniform_square((40, 70), seed=seed, background_max=0.5 + seed / 20)
        stimulus = scene.pixels[None, ..., 0].astype(float)
        inside, outside = stimulus[:, scene.truth == 2], stimulus[:, scene.truth == 1]
        if method == "stepped-perfect":
            condition, theta = (outside.max(), 2 * outside.max() / inside.min()), edge
        else:
            condition, theta = (inside.max() * (1 - 1e-6), (inside.max() / inside.min() - 1) / corner), None
        expected = literal.run(
            stimulus, [literal.Step(2, {0: condition})], literal.inverse_square(radius), theta, 1
        )
        found = pcnn.segment(scene.pixels, scene.truth, method, radius=radius)
        np.testing.assert_array_equal(found.labels, expected.labels)
        np.testing.assert_array_equal(found.wave, expected.wave)


@pytest.mark.parametrize("method", METHODS)
def test_a_sampled_hot_pixel_does_not_make_the_background_the_object(method):
    scene = scenes.uniform_square()
    pixels = scene.pixels.repeat(3, axis=2)
    pixels[2, 2] = 500
    assert (pcnn.segment(pixels, 3 - scene.truth, method).labels != 3 - scene.truth).sum() <= 5


@pytest.mark.parametrize("method", METHODS)
def test_other_radii_and_equal_classes_are_refused(method):
    scene = scenes.uniform_square()
    with pytest.raises(pcnn.InputError, match="radius"):
        pcnn.segment(scene.pixels, scene.truth, method, radius=2)
    with pytest.raises(pcnn.InputError, match="cannot be told apart"):
        pcnn.segment(np.random.default_rng(0).integers(0, 9, (128, 128), np.uint8), scene.truth, method)
