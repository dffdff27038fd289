"""Each stage of the method has a scene on which the result is clearly worse without it."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from pcnn_desktop.features import components
from pcnn_desktop.features.kinds import VERSION_1_KINDS
from pcnn_desktop.methods.competitive import constants, metric
from scripts.generated_scenes import (
    bacteria,
    draw_strokes,
    plants,
    rings,
    textures,
    tissue,
    vessels,
)
from tests.methods.competitive.scenes import apply, discs, fit, mean_iou, picture, segment, smooth_noise


def from_strokes(make, *seeds):
    def score():
        scenes = [make(seed, 200) for seed in seeds]
        runs = (
            segment(image, draw_strokes(truth, seed))
            for seed, (image, truth) in zip(seeds, scenes, strict=False)
        )
        return np.mean([mean_iou(run.labels, truth) for run, (_, truth) in zip(runs, scenes, strict=False)])

    return score


def grey_tissue(seed, side):
    return tissue(seed, side, channels=1)


def one_object_and_clutter():
    """A photograph's object, and a thing far from it whose colour is nearer to its own than to the ground."""
    truth = np.ones((120, 160), np.uint8)
    cv2.circle(truth, (45, 60), 32, 2, -1)
    pixels, samples = picture(truth, noise=5), np.zeros_like(truth)
    pixels[15:35, 125:150] += 41
    samples[58:62, 25:65], samples[5:115, 100:103] = 2, 1
    return mean_iou(segment(pixels, samples).labels, truth)


def noisier_image():
    """The classes happen to differ in grain on the sampled image, and the next one is noisier all over."""
    truth = discs(radius=15)
    soft = cv2.GaussianBlur(picture(truth, noise=25), (0, 0), 2)
    model = fit((soft + 3 * (truth == 2) * smooth_noise(truth.shape, 1), truth))
    return mean_iou(apply(soft + np.random.default_rng(0).normal(0, 15, truth.shape), model).labels, truth)


def other_slices():
    """The slices are so small that the coarse levels hardly vary within one, but they do between them."""
    random = np.random.default_rng(2)
    field = gaussian_filter(random.normal(size=(12, 40, 40)), (2, 3, 3), mode="wrap")
    truth = 1 + (field > 0.4 * field.std()).astype(np.uint8)
    stack = gaussian_filter(40.0 * truth, (2, 1.5, 1.5)) + random.normal(100, 6, truth.shape)
    stack += 6 * np.sin(np.arange(12))[:, None, None]
    model = fit((stack[0], truth[0] * (np.arange(40) % 6 == 0)[:, None]))
    return np.mean([mean_iou(apply(stack[z], model).labels, truth[z]) for z in (2, 4, 6, 8)])


STAGES = {
    "automatic reach": (one_object_and_clutter, {"STRONGEST_REACH": 0}),
    "border augmentation": (from_strokes(plants, 0), {"BORDER_BLEND": 0}),
    "drift augmentation": (noisier_image, {"GAIN_SPREAD": 0, "FOCUS_SPREAD": 0, "OFFSET_SPREAD": 0}),
    "local contrast": (from_strokes(grey_tissue, 1, 3), {"CONTRAST_WEIGHT": 0}),
    "least variance": (other_slices, {"LEAST_VARIANCE": 0}),
    "chance variance": (from_strokes(textures, 3, 5), {"CHANCE_PIXELS": 1e9}),
    "thin classes": (from_strokes(vessels, 0, 1), {"THIN_RATIO": 1e3}),
    "weights by area": (from_strokes(vessels, 3), {"SIZE_EXPONENT": 0}),
    "line neurons": (from_strokes(vessels, 0, 1), {"SLENDER": (1e3, 2e3)}),
    "self-training": (from_strokes(plants, 0, 2), {"ADOPTED_WEIGHT": 1e-6}),
    "pooling": (from_strokes(textures, 1, 4), {"RADIUS": 0, "TEXTURE_RADIUS": 0, "COMPACT_RADIUS": 0}),
    "local colours": (from_strokes(bacteria, 0, 3), {"LENIENCE": 1e6}),
}


@pytest.mark.parametrize("stage", STAGES)
def test_the_result_is_worse_without(stage, monkeypatch):
    score, without = STAGES[stage]
    whole = score()
    for name, value in without.items():
        monkeypatch.setattr(constants, name, value)
    assert whole > max(score() + 0.01, 0.55)


def test_the_result_is_worse_without_relief(monkeypatch):
    score = from_strokes(rings, 0, 1, 2)
    whole = score()
    monkeypatch.setattr(components, "CURRENT_KINDS", VERSION_1_KINDS)
    assert whole > score() + 0.02


def test_the_result_is_worse_without_the_scorer_of_relevance(monkeypatch):
    score = from_strokes(rings, 0, 1, 2)
    whole = score()
    monkeypatch.setattr(metric, "relevance", lambda scatters: (0, 0))
    assert whole > score() + 0.02
