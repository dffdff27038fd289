import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.analysis import uses
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.view import View
from tests.methods.unsampled import blotches, run


def halves(dtype=np.uint8):
    return np.repeat([[200, 60]] * 10, 6, axis=1).astype(dtype)


@pytest.mark.parametrize("name", ["combined", "otsu", "grey-correlation", "scm"])
def test_the_pulse_picture_and_edges_of_two_halves(name):
    ours = run(name, halves())
    picture, edges = uses.pulse_picture(ours), uses.edge_map(ours)
    assert {picture.max(), picture.min()} == {255, 1}
    assert edges[2:-2, 5:7].min() > 128
    assert not edges[:, :2].any()


def test_edges_are_where_the_step_differs_from_a_neighbours():
    image, _ = blotches(np.random.default_rng(0), (20, 30), ignored=0.1)
    ours = run("combined", image, decay=0.2)
    padded = np.pad(ours.step, 1)
    around = np.array([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
    expected = ((around != ours.step) & (around > 0)).any(axis=0) & (ours.step > 0)
    np.testing.assert_array_equal(uses.edge_map(ours) > 0, expected)
    np.testing.assert_array_equal(uses.pulse_picture(ours) == 0, np.isnan(image))


def test_the_opening_flash_is_passed_over():
    assert uses.edge_map(run("icm", halves())).any()


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
def test_smoothing_removes_specks_and_keeps_the_edge(dtype):
    image = halves(dtype)
    image[3, 2], image[6, 9] = 50, 190
    smooth = uses.smoothed(run("combined", image), as_image(image).plane())
    assert smooth.dtype == dtype
    np.testing.assert_allclose(smooth, halves(), rtol=1e-5)


def test_smoothing_takes_nothing_from_ignored_pixels():
    image, _ = blotches(np.random.default_rng(0), (20, 30), ignored=0.2)
    smooth = uses.smoothed(run("scm", image), as_image(image).plane())
    np.testing.assert_array_equal(np.isnan(smooth), np.isnan(image))


@pytest.mark.parametrize("name", ["combined", "eckhorn", "max-entropy"])
def test_the_time_signature_counts_the_pulses_of_each_step(name):
    ours = run(name, blotches(np.random.default_rng(0), (20, 30))[0])
    np.testing.assert_array_equal(
        uses.time_signature(ours), ours.pulses(View.whole((20, 30))).sum(axis=(1, 2))
    )


def test_competing_classes_have_their_edges_where_they_meet():
    truth = np.ones((40, 40), np.uint8)
    truth[:, 25:] = 2
    image = np.random.default_rng(0).normal(truth, 0.05)
    edges = uses.edge_map(pcnn.segment(image, truth).runs[0])
    assert (edges[:, 24:26] == 255).all() and np.count_nonzero(edges) == 80
