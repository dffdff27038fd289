"""Thin things stay whole: fronts run along lines, stop at edges, and need no sample in each direction."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import ndimage

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.engine.competition.line_fronts import run_fronts
from pcnn_desktop.experiments import toys
from pcnn_desktop.features.ridges import ridges
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.competitive import METHOD, constants, corrections
from tests.literal import lines as literal
from tests.methods.competitive.scenes import apply, discs, fit, picture, plane, segment, smooth_noise, strokes

SIDE = 200


@pytest.mark.parametrize(
    ("shape", "thickness"), [((50, 61), 1), ((23, 44, 47), 1), ((14, 44, 47), 2.2), ((9, 44, 47), 5)]
)
def test_ridges_equal_the_literal_form(shape, thickness):
    signal = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for found, expected in zip(ridges(signal, thickness), literal.ridges(signal, thickness), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("shape", "threshold"), [((40, 53), 0.55), ((9, 20, 23), 0.88), ((1, 30), 0.1)])
@pytest.mark.parametrize("waves", [0, 3, 60])
def test_fronts_equal_the_literal_form(shape, threshold, waves):
    feeding, chances = np.random.default_rng(waves).random((2, *shape))
    expected = literal.fronts(feeding, chances < 0.05, threshold, waves)
    assert np.array_equal(run_fronts(feeding > threshold, chances < 0.05, waves), expected)


def photographed(depth, seed=0):
    """Dark lines on an uneven ground."""
    ground = (
        150 + 6 * smooth_noise(depth.shape, 60, seed) + np.random.default_rng(seed).normal(0, 3, depth.shape)
    )
    return ground - 60 * cv2.GaussianBlur(depth, (0, 0), 0.8)


def fading_lines():
    """Three lines down the picture, with a quarter of their depth in the middle, and strokes at the top."""
    depth, samples = np.zeros((SIDE, SIDE), np.float32), np.zeros((SIDE, SIDE), np.uint8)
    depth[:, 49:52] = depth[:, 99:102] = depth[:, 149:152] = 1
    depth *= np.interp(np.arange(SIDE), (60, 75, 125, 140), (1, 0.25, 0.25, 1))[:, None]
    samples[5:45, 49:52], samples[10:190, 20:23], samples[10:190, 124:127] = 2, 1, 1
    return depth, samples


def pieces(labels):
    return ndimage.label(labels == 2, np.ones((3,) * labels.ndim))[1]


def test_a_front_bridges_the_faint_part_of_a_line(monkeypatch):
    depth, samples = fading_lines()
    run = segment(photographed(depth), samples)
    assert "lines" in run.stages
    assert [pieces(run.labels[:, column - 2 : column + 3]) for column in (50, 100, 150)] == [1, 1, 1]
    assert (run.labels[:, 50::50] == 2).mean() > 0.97
    assert (run.labels == 2).sum() < 1.25 * np.count_nonzero(depth)
    monkeypatch.setattr(constants, "LINE_WAVES", 0)
    assert (segment(photographed(depth), samples).labels[80:120] == 2).sum() < 20


def test_a_model_follows_lines_on_another_image_and_finds_none_on_an_empty_one():
    depth, samples = fading_lines()
    fitted = fit((photographed(depth), samples))
    assert (apply(0.7 * photographed(depth.T.copy(), 1), fitted).labels[50::50] == 2).mean() > 0.95
    assert (apply(photographed(0 * depth, 1), fitted).labels == 2).mean() < 0.001


def test_a_front_stops_at_an_edge_that_its_line_runs_into():
    depth, samples = fading_lines()
    depth[100:, 140:] = 0
    depth[100:, 150:] = 0.25
    labels = segment(photographed(depth), samples).labels
    assert (labels[:90, 150] == 2).all()
    assert (labels[115:, 140:160] == 2).mean() < 0.02


def test_a_rivals_stroke_on_a_faint_line_keeps_the_front_out():
    depth, samples = fading_lines()
    order = np.zeros(samples.shape, np.int32)
    samples[98:103, 148:153], order[98:103, 148:153] = 1, 1
    own = Sampled(plane(photographed(depth)), samples, order)
    labels = METHOD.segment(own, [own], METHOD.settings({}), silent).labels
    assert (labels[80:120, 145:155] == 1).all()
    assert (labels[80:120, 50] == 2).mean() > 0.95


@pytest.mark.parametrize("degrees", [15, 45, 70, 90, 120, 160])
def test_a_line_is_found_in_a_direction_that_was_not_sampled(degrees):
    depth, samples = np.zeros((SIDE, SIDE), np.float32), np.zeros((SIDE, SIDE), np.uint8)
    depth[:, 29:32], samples[20:80, 29:32], samples[10:190, 10:13], samples[188:191, 50:190] = 1, 2, 1, 1
    rows, columns = np.indices(depth.shape) - np.reshape((100, 125), (2, 1, 1))
    across = columns * np.cos(np.radians(degrees)) - rows * np.sin(np.radians(degrees))
    other = (np.abs(across) <= 1.5) & (np.hypot(rows, columns) < 65)
    labels = segment(photographed(depth + np.float32(0.7) * other), samples).labels
    assert (labels[other & (np.abs(across) < 0.8)] == 2).mean() > 0.95
    assert pieces(labels) == 2


def test_a_front_runs_through_the_slices_of_a_volume(monkeypatch):
    """One tube lies in the sampled slice, and the other crosses every slice and fades on the way."""
    depths, rows, columns = np.indices((64, 64, 64))
    lying, standing = np.hypot(depths - 8, rows - 16) < 2, np.hypot(rows - 44, columns - 32) < 2
    tubes = lying + standing * np.interp(depths, (16, 24, 40, 48), (1, 0.25, 0.25, 1))
    voxels = (
        50 + 80 * ndimage.gaussian_filter(tubes, 0.7) + np.random.default_rng(0).normal(0, 3, tubes.shape)
    )
    samples = np.zeros(tubes.shape, np.uint8)
    samples[8, 15:18, 5:60], samples[8, 30:33, 5:60], samples[30, 5:8, 5:60] = 2, 1, 1

    def found():
        own = Sampled(Plane(voxels[..., None], spacing=(1.0, 1.0, 1.0)), samples)
        return METHOD.segment(own, [own], METHOD.settings({}), silent).labels

    assert (found()[:, 44, 32] == 2).all()
    monkeypatch.setattr(constants, "LINE_WAVES", 0)
    assert (found()[26:38, 44, 32] == 1).all()


def test_fronts_leave_the_contest_between_two_classes_of_lines_to_linking():
    scene = toys.vessels(seed=3)
    labels = segment(scene.pixels, scene.paint(scene.truth), reach=0, feature_size=2, smoothness=12).labels
    assert min((labels[scene.truth == number] == number).mean() for number in (2, 3)) > 0.9


def test_solid_classes_have_no_line_neurons_and_nor_has_a_smoothness_of_0():
    depth, samples = fading_lines()
    assert "lines" not in segment(picture(discs()), strokes()).stages
    assert "lines" not in segment(photographed(depth), samples, smoothness=0).stages


@pytest.mark.parametrize(("corrected", "strengthened"), [(1, False), (2, True)])
def test_only_its_own_correction_makes_a_class_more_one_of_lines(monkeypatch, corrected, strengthened):
    pixels, samples = np.random.default_rng(0).normal(50, 3, (90, 90)), np.zeros((90, 90), np.uint8)
    pixels[:, 60:] += 100
    samples[10, 5:25], samples[10, 65:85] = 1, 2
    order = samples.astype(np.int32)
    mistaken = np.s_[70, 70:76] if corrected == 1 else np.s_[70, 10:16]
    samples[mistaken], order[mistaken] = corrected, 3
    real = corrections.find_lines
    monkeypatch.setattr(
        corrections, "find_lines", lambda *given: replace(real(*given), strengths=np.arange(2.0))
    )
    example = Sampled(plane(pixels), samples, order)
    lines = corrections.learn([example], example, {"feature_size": None}, silent).class_layout.lines
    assert (lines.strengths[1] > 0) == strengthened
