import cv2
import numpy as np
import pytest
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.restoration import impulses
from tests.restoration.scenes import photograph, psnr, stored


def with_noise(clean, share, kind, whole_pixels=False, ends=None):
    random = np.random.default_rng(1)
    low, high = ends or stored(np.array([0.0, 1.0]), clean.dtype).tolist()
    draws = random.random(clean.shape)
    lost = random.random((*clean.shape[:2], 1) if whole_pixels else clean.shape) < share
    values = low + (high - low) * (draws > 0.5 if kind == "salt and pepper" else draws)
    return np.where(lost, values, clean).astype(clean.dtype)


def gain(noisy, clean):
    cleaned = pcnn.denoise(noisy).pixels[0]
    assert (cleaned.dtype, cleaned.shape) == (clean.dtype, clean.shape)
    return psnr(cleaned, clean) - psnr(ndimage.median_filter(noisy, (3, 3, 1)), clean)


@pytest.mark.parametrize("kind", ["salt and pepper", "random"])
@pytest.mark.parametrize(
    ("dtype", "channels", "whole_pixels"),
    [
        (np.uint8, 1, False),
        (np.uint16, 2, False),
        (np.float32, 1, False),
        (np.uint8, 3, False),
        (np.int16, 3, True),
    ],
)
def test_it_beats_a_median(kind, dtype, channels, whole_pixels):
    clean = stored(photograph((160, 200), channels), dtype)
    assert gain(with_noise(clean, 0.1, kind, whole_pixels), clean) > (3 if kind == "random" else 5)


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6])
def test_at_other_densities(share):
    clean = stored(photograph(), np.uint8)
    assert gain(with_noise(clean, share, "salt and pepper"), clean) > 5


@pytest.mark.parametrize("dark", [False, True])
def test_thin_lines_and_lettering_stay_while_specks_among_them_go(dark):
    drawing = np.zeros((200, 260), np.uint8)
    drawing[:100:20], drawing[:100, ::17] = 255, 255
    for line in range(5):
        cv2.putText(drawing, "SCALE 0 25 50 75 NM", (4, 118 + 16 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255)
    specked = drawing.copy()
    specked[10:100:20, 8::34] = 255
    drawing, specked = (255 - each if dark else each for each in (drawing, specked))
    cleaned = pcnn.denoise(specked).pixels[0, ..., 0]
    assert np.array_equal(cleaned[:100], drawing[:100])
    assert (cleaned != drawing).mean() < 0.0005


def test_impulses_far_beyond_a_dim_image():
    clean = stored(photograph(), np.uint16)
    assert gain(with_noise(clean, 0.1, "salt and pepper", ends=(0, 65535)), clean) > 5


def lettering():
    page = np.full((90, 300), 255, np.uint8)
    cv2.putText(page, "Thin lines, 1 px", (5, 50), cv2.FONT_HERSHEY_SIMPLEX, 1, 0)
    return page


CLEAN = {
    "photograph": stored(photograph(channels=3), np.uint8),
    "saturated": stored((4 * photograph() - 1.4).clip(0, 1), np.uint8),
    "lettering": lettering(),
    "gaussian": np.random.default_rng(0).normal(size=(90, 90)),
    "photons": np.random.default_rng(0).poisson(0.3, (90, 90)).astype(np.uint16),
    "flat": np.zeros((9, 9)),
    "line": np.arange(9.0)[None],
}


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_image_keeps_its_values(name):
    changed = np.count_nonzero(pcnn.denoise(CLEAN[name]).pixels[0] != np.atleast_3d(CLEAN[name]))
    assert changed <= (name == "saturated")  # That scene has a patch of one pixel.


@pytest.mark.parametrize("name", ["saturated", "lettering"])
def test_saturated_areas_outlast_the_noise(name):
    clean = np.atleast_3d(CLEAN[name])
    assert gain(with_noise(clean, 0.1, "salt and pepper"), clean) > 2


def test_a_lone_hot_pixel_is_all_that_changes():
    clean = stored(photograph((500, 420)), np.uint16)
    noisy = clean.copy()
    noisy[490, 3] = 65535
    cleaned = pcnn.denoise(noisy)
    assert np.argwhere(cleaned.pixels[0] != clean)[:, :2].tolist() == [[490, 3]]
    assert cleaned.pixels.max() < 4096
    assert "1 of 210,000 pixels" in cleaned.reading


def test_tiles_leave_no_seams(monkeypatch):
    noisy = with_noise(stored(photograph(), np.uint8), 0.1, "random")
    whole = pcnn.denoise(noisy).pixels.astype(int)
    monkeypatch.setattr(impulses, "TILE", 40)
    assert np.abs(pcnn.denoise(noisy).pixels - whole).max() <= 1


def test_a_stack_keeps_its_calibration_and_its_ignored_pixels():
    clean = photograph()
    noisy = np.stack([with_noise(clean, 0.1, "salt and pepper", ends=(0, 1))] * 3)
    noisy[1, 20:40, 30:60], noisy[2] = np.nan, np.nan
    cleaned = pcnn.denoise(pcnn.Image(noisy, pixel_size=PixelSize(1, 1, "µm", 3)))
    assert cleaned.is_volume
    np.testing.assert_array_equal(cleaned.valid, ~np.isnan(noisy[..., 0]))
    np.testing.assert_array_equal(np.isnan(cleaned.pixels), np.isnan(noisy))
    assert psnr(np.where(cleaned.valid[1, ..., None], cleaned.pixels[1], clean), clean) > 30
