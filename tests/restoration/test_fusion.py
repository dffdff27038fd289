import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import Georeference, PixelSize
from pcnn_desktop.core.threads import one_core
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.restoration import fusion
from tests.restoration.scenes import photograph, psnr, stored

DISC = np.hypot(*np.ogrid[-48:48, -64:64]) < 30


def pair(sharp):
    blurred = ndimage.gaussian_filter(sharp, (2, 2, 0))
    return np.where(DISC[..., None], sharp, blurred), np.where(DISC[..., None], blurred, sharp)


def focus_stack(sharp, slices=6):
    """A sloping scene, of which each slice has one strip in focus."""
    strip = np.arange(sharp.shape[1]) * slices // sharp.shape[1]
    blurs = np.array([ndimage.gaussian_filter(sharp, (each, each, 0)) for each in range(slices)])
    return np.array(
        [np.take_along_axis(blurs, abs(strip - z)[None, None, :, None], 0)[0] for z in range(slices)]
    )


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.int32, np.float32, np.float64])
def test_it_beats_the_sharper_pixel_and_keeps_the_type(dtype, channels):
    sharp = photograph(channels=channels)
    near, far = (stored(each, dtype) for each in pair(sharp))
    fused = pcnn.fuse([near, far])
    assert (fused.dtype, fused.pixels.shape, fused.rgb) == (dtype, (1, *sharp.shape), channels == 3)
    one, other = (ndimage.gaussian_filter(ndimage.laplace(each.mean(-1)) ** 2, 3) for each in pair(sharp))
    sharper = np.where((one > other)[..., None], near, far)
    assert psnr(fused.pixels[0], stored(sharp, dtype)) > psnr(sharper, stored(sharp, dtype)) + 2


def test_the_counts_are_those_of_the_equations():
    S = np.random.default_rng(0).random((20, 30)).astype(np.float32)
    W = 0.3 * np.array([[0.5, 1, 0.5], [1, 0, 1], [0.5, 1, 0.5]]) / 6
    L, T, Y, counts = 0, 1, 0 * S, 0
    for _ in range(31):
        L = 0.7 * L + ndimage.convolve(1.0 * Y, W, mode="constant")
        Y = S * (1 + L) > T
        T, counts = 0.9 * T + 0.3 * Y, counts + Y
    np.testing.assert_array_equal(fusion.firing_counts(S), counts)


def test_the_sharp_image_fires_most():
    near, far = pcnn.firing_maps(pair(photograph())).pixels[..., 0]
    assert np.mean((near > far) == DISC) > 0.98


def test_equal_images_come_back_exactly_and_order_does_not_matter():
    sharp = photograph().astype(np.float32)
    np.testing.assert_array_equal(pcnn.fuse([sharp] * 3).pixels[0], sharp)
    np.testing.assert_array_equal(pcnn.fuse([np.zeros((1, 5))] * 2).pixels, 0)
    np.testing.assert_allclose(pcnn.fuse(pair(sharp)).pixels, pcnn.fuse(pair(sharp)[::-1]).pixels, atol=1e-6)


def test_a_focus_stack_gives_a_plane_for_each_time_point_with_its_calibration():
    scenes = [photograph(seed=seed) for seed in (0, 1)]
    slices = np.concatenate([focus_stack(each) for each in scenes])
    stack = pcnn.Image(slices, times=2, pixel_size=PixelSize(0.5, 0.5, "µm", 2), frame_interval=3)
    fused = pcnn.fuse(stack)
    assert fused.sizes == {"T": 2, "Z": 1, "Y": 96, "X": 128, "C": 1}
    assert (fused.pixel_size, fused.frame_interval) == (PixelSize(0.5, 0.5, "µm"), 3)
    assert psnr(fused.pixels, np.array(scenes)) > 40
    assert pcnn.firing_maps(stack).sizes == stack.sizes
    np.testing.assert_array_equal(pcnn.fuse(slices[:6, ..., 0]).pixels[0], fused.pixels[0])


def test_each_channel_that_is_not_a_colour_has_its_own_focus():
    sharp = photograph(channels=2)
    near, far = pair(sharp)
    near[..., 1], far[..., 1] = far[..., 1].copy(), near[..., 1].copy()
    assert psnr(pcnn.fuse([near, far]).pixels[0], sharp) > 45


def test_a_missing_pixel_comes_from_the_other_image():
    near, far = pair(photograph())
    near[40:50, 60:70], far[40:42, 60:62] = np.nan, np.nan
    fused = pcnn.fuse([near, far])
    np.testing.assert_array_equal(fused.pixels[0, 40:50, 60:70], far[40:50, 60:70])
    assert np.count_nonzero(~fused.valid) == np.count_nonzero(np.isnan(fused.pixels)) == 4


def test_memory_does_not_grow_with_the_number_of_files(tmp_path):
    for index in range(24):
        write_image(tmp_path / f"{index}.png", stored(photograph((200, 200)), np.uint16)[None])
    peaks = []
    for count in (2, 4, 24):
        images = [pcnn.read_image(tmp_path / f"{index}.png") for index in range(count)]
        tracemalloc.start()
        with one_core():
            pcnn.fuse(images)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


BASE = pcnn.Image(
    np.zeros((8, 9, 2), np.uint8), "a.tif", pixel_size=PixelSize(1, 1, "µm"), channel_names=("DAPI", "GFP"),
    georeference=Georeference((1, 0, 5, 0, -1, 5)),
)  # fmt: skip


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (np.zeros((8, 10, 2), np.uint8), "a.tif is 9 × 8 pixels, and Image 2 is 10 × 8"),
        (np.zeros((8, 9), np.uint8), "has 1 channel\\."),
        (np.zeros((2, 8, 9, 2), np.uint8), "has 2 planes"),
        (np.zeros((8, 9, 2), np.uint16), "uint16"),
        (replace(BASE, pixel_size=PixelSize(2, 2, "µm")), "2 × 2 µm"),
        (replace(BASE, channel_names=("GFP", "DAPI")), "one order"),
        (replace(BASE, georeference=Georeference((1, 0, 50, 0, -1, 5))), "on the map"),
        ("b.tif", "read_image"),
    ],
)
def test_images_that_do_not_match_are_refused(other, words):
    with pytest.raises(pcnn.InputError, match=words):
        pcnn.fuse([BASE, other])


@pytest.mark.parametrize("images", [[], [BASE], BASE, np.zeros((8, 9, 3))])
def test_one_plane_is_too_few(images):
    with pytest.raises(pcnn.InputError, match="two or more"):
        pcnn.fuse(images)
