import cv2
import numpy as np
import pytest

from pcnn_desktop.methods.competitive import METHOD
from tests.methods.competitive.scenes import agreement, apply, discs, dots, fit, picture, plane, strokes

TRUTH = discs()
OTHER = discs(9, radius=14)[::-1, ::-1].copy()


def three_classes(bright_rows):
    truth = discs()
    truth[:bright_rows][truth[:bright_rows] == 2] = 3
    return truth


@pytest.fixture(scope="module")
def fitted():
    return fit((picture(TRUTH), strokes()))


@pytest.mark.parametrize(
    ("gain", "offset"), [(1, 0), (0.7, 0), (1.4, 0), (1, 45), (1, -40), (0.7, -30), (1.4, 900)]
)
def test_a_model_carries_over_whatever_the_exposure(fitted, gain, offset):
    assert agreement(apply(gain * picture(OTHER, seed=1) + offset, fitted).labels, OTHER) > 0.99


def test_a_gain_is_undone_in_a_narrow_band():
    fitted = fit((30_000 + picture(TRUTH), strokes()))
    assert agreement(apply(1.4 * (30_000 + picture(OTHER, seed=1)), fitted).labels, OTHER) > 0.99


def test_a_scale_bar_changes_nothing_away_from_it(fitted):
    pixels = picture(OTHER, seed=1)
    pixels[4:9, 10:70] = 65_535
    assert agreement(apply(pixels, fitted).labels[24:], OTHER[24:]) > 0.98


@pytest.mark.parametrize(
    ("gain", "offset", "noise"), [(1, 0, 8), (0.7, 0, 8), (1.4, 0, 8), (1, 25, 8), (1, 0, 0)]
)
def test_an_empty_field_stays_empty(fitted, gain, offset, noise):
    assert (apply(gain * picture(discs(0), 2, noise) + offset, fitted).labels == 1).all()


def test_the_noise_of_an_empty_field_is_not_amplified_into_a_rough_class():
    halo = cv2.GaussianBlur((TRUTH == 2) * 150.0, (0, 0), 8)
    rough = (TRUTH == 2) * np.random.default_rng(1).normal(0, 30, TRUTH.shape)
    fitted = fit((picture(TRUTH, noise=4, levels=(60, 600)) + halo + rough, TRUTH))
    assert (apply(picture(discs(0), noise=4), fitted).labels == 1).all()


@pytest.mark.parametrize(
    "truth", [discs(1, radius=5), discs(12, radius=21), discs(0) + 1], ids=["few", "many", "all"]
)
def test_a_change_of_share_is_not_normalised_away(fitted, truth):
    assert agreement(apply(picture(truth, seed=3), fitted).labels, truth) > 0.95


@pytest.mark.parametrize("bright_rows", [0, 80, 120])
@pytest.mark.parametrize("gain", [0.8, 1, 1.25])
def test_a_missing_class_is_not_made_up(bright_rows, gain):
    fitted, truth = fit((picture(three_classes(40)), three_classes(40))), three_classes(bright_rows)
    assert agreement(apply(gain * picture(truth, seed=1), fitted).labels, truth) > 0.97


def test_a_model_learns_from_several_planes_and_uses_no_position():
    bright = np.where(TRUTH == 2, 3, 1).astype(np.uint8)
    fitted = fit(
        (picture(discs(0)), dots(discs(0), 99)), (picture(TRUTH), strokes()), (picture(bright), bright)
    )
    run = apply(picture(three_classes(40), seed=1), fitted)
    assert agreement(run.labels, three_classes(40)) > 0.97
    assert run.report.chosen["reach"] == 0


def test_a_plane_that_is_wholly_ignored_gets_no_labels(fitted):
    assert not apply(np.full((30, 40), np.nan), fitted).labels.any()


def test_only_planes_unlike_the_sampled_one_are_flagged(fitted):
    for pixels in (picture(OTHER, seed=1), 1.3 * picture(OTHER), picture(discs(0))):
        assert METHOD.unfamiliarity(plane(pixels), fitted) < 1
    stripes = 95 + 40 * np.sin(np.arange(160) / 1.5) * np.ones((120, 1))
    for pixels in (picture(OTHER, noise=60), stripes, 20 * picture(OTHER)):
        assert METHOD.unfamiliarity(plane(pixels), fitted) > 1


def test_fitting_is_repeatable(fitted):
    again = fit((picture(TRUTH), strokes()))
    assert all(again[name].tobytes() == array.tobytes() for name, array in fitted.items())


def test_altered_arrays_are_refused_or_harmless(fitted):
    METHOD.check(fitted, 1)
    with pytest.raises(ValueError, match="range"):
        METHOD.check(fitted, 2)
    for name, array in fitted.items():
        for altered in (array[1:], array[None], array * np.nan, array.astype(complex)):
            with pytest.raises(ValueError, match=r"range|shape"):
                METHOD.check({**fitted, name: altered}, 1)
        for altered in (array * 0, array[::-1], array * 100, -array):
            try:
                METHOD.check({**fitted, name: altered}, 1)
            except ValueError:
                continue
            assert apply(picture(OTHER)[:40, :40], {**fitted, name: altered}).labels.all()
