"""The combined model and region growing."""

import numpy as np
import pytest
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.experiments import scenes
from tests.literal import region_growing, single_pass

METHODS = "combined", "region-growing"


@pytest.mark.parametrize("seed", range(12))
def test_combined_is_the_literal_form(seed):
    random = np.random.default_rng(seed)
    pixels = random.integers(0, 256, (20, 70), np.uint8)
    radius, theta = random.choice([1, 1.5, 2.5]), random.choice([0, 1, 1.7])
    beta, decay = random.choice([0, 0.2, 1]), random.choice([0.03, 0.2])
    found = pcnn.segment(
        pixels, None, "combined", radius=radius, linking_threshold=theta, beta=beta, decay=decay
    )
    stimulus = np.maximum(pixels / 255, 1e-6)[None]
    thresholds = np.subtract.accumulate([stimulus.max(), *[decay] * 40])
    steps = [single_pass.Step(number, {0: (each, beta)}) for number, each in enumerate(thresholds, 1)]
    expected = single_pass.run(stimulus, steps, single_pass.inverse_square(radius), theta)
    np.testing.assert_array_equal(found.labels, expected.labels)
    np.testing.assert_array_equal(found.wave, expected.wave)


def test_combined_labels_widen_past_255_steps():
    labels = pcnn.segment(np.linspace(0, 1, 600)[None], None, "combined", beta=0, decay=0.002).labels
    assert labels.dtype == np.uint16
    assert labels.max() == 501


@pytest.mark.parametrize("decay", [0, 1e-9])
def test_a_threshold_that_would_never_fall_is_refused(decay):
    with pytest.raises(pcnn.InputError, match="Raise the decay"):
        pcnn.segment(np.eye(4), None, "combined", decay=decay)


@pytest.mark.parametrize("seed", range(12))
def test_region_growing_is_the_literal_form(seed):
    random = np.random.default_rng(seed)
    pixels = scenes.three_classes((14, 19), seed=seed).pixels[..., 0]
    first, inhibition, tolerance = (
        random.uniform(0.02, 0.3),
        random.uniform(0.1, 0.9),
        random.uniform(0.02, 0.2),
    )
    found = pcnn.segment(
        pixels,
        None,
        "region-growing",
        first_beta=first,
        inhibition=inhibition,
        tolerance=tolerance,
        smallest=1,
    )
    step, wave = region_growing.grow(pixels.astype(float), np.linspace(first, 1, 9), inhibition, tolerance)
    np.testing.assert_array_equal(found.labels, step)
    np.testing.assert_array_equal(found.wave, wave)


def test_small_regions_merge_into_connected_ones():
    labels = pcnn.segment(
        scenes.three_classes(64).pixels, None, "region-growing", first_beta=0.02, smallest=30
    ).labels
    sizes = np.bincount(labels.ravel())
    assert sizes[0] == 0
    assert sizes[1:].min() >= 30
    assert all(ndimage.label(labels == label, np.ones((3, 3)))[1] == 1 for label in range(1, len(sizes)))


@pytest.mark.parametrize(
    "stored",
    [
        lambda pixels: pixels,
        lambda pixels: (30000 + 200 * pixels).astype(np.uint16),
        lambda pixels: (pixels - 5) * 1e-9,
        lambda pixels: np.where(np.arange(pixels.size).reshape(pixels.shape) == 70, 1e9, pixels),
    ],
)
def test_region_growing_finds_the_shapes_of_a_clean_scene(stored):
    scene = scenes.three_classes(64, variances=(1e-4,) * 3)
    labels = pcnn.segment(stored(scene.pixels), None, "region-growing").labels
    purity = sum(np.bincount(scene.truth[labels == label]).max() for label in np.unique(labels)) / labels.size
    assert purity > 0.98
    assert labels.max() <= 10


def test_region_growing_refuses_what_it_cannot_do():
    with pytest.raises(pcnn.InputError, match="last_beta"):
        pcnn.segment(np.eye(4), None, "region-growing", first_beta=2)
    islands = np.full((520, 520), np.nan, np.float32)
    islands[::2, ::2] = 1
    with pytest.raises(pcnn.InputError, match="67600 regions"):
        pcnn.segment(islands, None, "region-growing")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (2, 90), (90, 2)])
def test_a_flat_image_is_one_region(method, shape):
    assert np.unique(pcnn.segment(np.zeros(shape, np.uint8), None, method).labels).size == 1
