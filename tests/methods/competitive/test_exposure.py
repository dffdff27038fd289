"""A drift of the lamp is undone, and the effect of a treatment is not."""

import cv2
import numpy as np
import pytest

from tests.methods.competitive.scenes import apply, discs, fit, smooth_noise

BACKGROUND, NEGATIVE, POSITIVE = 100, 160, 400
TRUTH = discs()


def well(positive_rows, seed, shot_noise=True, light=1.0):
    """Nuclei of which those in the top rows are stained, and their truth: 2 if negative, 3 if positive."""
    truth = TRUTH + ((TRUTH == 2) & (np.arange(120) < positive_rows)[:, None])
    levels = np.take((BACKGROUND, BACKGROUND + NEGATIVE, BACKGROUND + POSITIVE), truth - 1)
    photons, random = light * cv2.GaussianBlur(levels.astype(float), (0, 0), 0.7), np.random.default_rng(seed)
    return random.poisson(photons) if shot_noise else random.normal(photons, 10 * light), truth


def version_1(fitted):
    """The arrays of this fit in the form that 1.0.0 kept, but with today's features."""
    newer = "background", "magnitudes", "line", "targets", "weights", "size_exponent"
    older = {"layer": fitted["targets"].argmax(axis=0), "character": fitted["character"][:2]}
    return {name: array for name, array in fitted.items() if not name.startswith(newer)} | older


def positive_share(run):
    return (run.labels[TRUTH == 2] == run.layers[-1]).mean()


@pytest.fixture(scope="module", params=[True, False], ids=["shot noise", "even noise"])
def shot_noise(request):
    return request.param


@pytest.fixture(scope="module", params=[2, 3], ids=["two classes", "three classes"])
def fitted(request, shot_noise):
    pixels, truth = well(80, 0, shot_noise)
    return fit((pixels, truth if request.param == 3 else 1 + (truth == 3).astype(np.uint8)))


@pytest.mark.parametrize("rows", [0, 120], ids=["negative control", "positive control"])
@pytest.mark.parametrize("saved", [dict, version_1])
def test_a_control_is_left_as_it_is(fitted, shot_noise, rows, saved):
    pixels = well(rows, 1, shot_noise)[0]
    run = apply(pixels, saved(fitted))
    assert run.report.gain == 1
    assert np.array_equal(run.labels, apply(pixels, saved(fitted), match_exposure=False).labels)
    assert positive_share(run) == pytest.approx(rows / 120, abs=0.1)


@pytest.mark.parametrize("rows", [0, 120], ids=["negative control", "positive control"])
@pytest.mark.parametrize(("gain", "offset"), [(0.6, 0), (1.7, 0), (1, -50), (1, 90)])
def test_a_control_under_a_true_drift_is_still_a_control(fitted, shot_noise, rows, gain, offset):
    run = apply(gain * well(rows, 1, shot_noise)[0] + offset, fitted)
    assert run.report.gain == pytest.approx(1 / gain, rel=0.1)
    assert positive_share(run) == pytest.approx(rows / 120, abs=0.1)


@pytest.mark.parametrize("light", [0.5, 1.8])
@pytest.mark.parametrize("saved", [dict, version_1])
def test_a_change_of_light_is_undone_unless_that_is_turned_off(fitted, shot_noise, light, saved):
    pixels = well(80, 1, shot_noise, light)[0]
    assert positive_share(apply(pixels, saved(fitted))) == pytest.approx(2 / 3, abs=0.08)
    as_it_is = apply(pixels, saved(fitted), match_exposure=False)
    assert as_it_is.report.gain == 1
    assert not np.array_equal(as_it_is.network.feeding, apply(pixels, saved(fitted)).network.feeding)


STORAGE = {
    "10 bits": lambda pixels: 4 * pixels,
    "16 bits": lambda pixels: 257 * pixels,
    "signed": lambda pixels: pixels + 32_768,
    "floats": lambda pixels: pixels / 4095,
}


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize(("rows", "saved"), [(0, dict), (80, dict), (80, version_1)])
def test_a_copy_on_another_scale_gets_the_same_labels(fitted, shot_noise, storage, rows, saved):
    pixels = well(rows, 1, shot_noise)[0]
    copy, original = (apply(each, saved(fitted)).labels for each in (STORAGE[storage](pixels), pixels))
    assert (copy == original).mean() > 0.98


@pytest.mark.parametrize("cover", [0.5, 0.85, 0.95])
@pytest.mark.parametrize("saved", [dict, version_1])
def test_cells_that_cover_a_field_are_not_taken_for_its_background(cover, saved):
    field, random = smooth_noise((240, 240), 27), np.random.default_rng(0)
    sparse, dense = (1 + (field > np.quantile(field, 1 - each)).astype(np.uint8) for each in (0.2, cover))
    first, later = (
        random.poisson(cv2.GaussianBlur(300.0 * each - 200, (0, 0), 1)) for each in (sparse, dense)
    )
    run = apply(later, saved(fit((first, sparse * (np.arange(240) % 50 < 4)[:, None]))))
    assert run.report.gain == 1
    assert (run.labels == dense).mean() > 0.97
