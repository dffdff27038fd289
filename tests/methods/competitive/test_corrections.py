"""A stroke fixes what it is on and what is like it, and leaves the rest alone."""

import cv2
import numpy as np
import pytest

from pcnn_desktop.core.progress import silent
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.competitive import METHOD, corrections
from pcnn_desktop.methods.competitive.strokes import rounds_of
from tests.methods.competitive.scenes import (
    CENTRES,
    agreement,
    discs,
    picture,
    plane,
    segment,
    smooth_noise,
    strokes,
)

TRUTH = discs()
DIM = (TRUTH == 2) & (np.arange(120) > 80)[:, None]
BRIGHT = (TRUTH == 2) & ~DIM
SETTINGS = METHOD.settings({})


def nuclei(seed=0):
    """Bright nuclei with halos, and a row of dim ones that are no brighter than those halos."""
    light = cv2.GaussianBlur(200.0 * BRIGHT + 55.0 * DIM, (0, 0), 1.5)
    return 30 + light + np.random.default_rng(seed).normal(0, 3, TRUTH.shape)


class Canvas:
    """A plane and its strokes, which are numbered across canvases as in a project."""

    count = 0

    def __init__(self, pixels, samples=0):
        self.plane, self.order = plane(pixels), np.zeros(pixels.shape, np.int32)
        self.samples = np.zeros(pixels.shape, np.uint8) + samples
        self.sampled = Sampled(self.plane, self.samples.copy(), self.order.copy())

    def paint(self, where, number):
        Canvas.count += 1
        self.samples[where], self.order[where] = number, Canvas.count
        self.sampled = Sampled(self.plane, self.samples.copy(), self.order.copy())

    def run(self, *together, settings=SETTINGS):
        return METHOD.segment(self.sampled, [each.sampled for each in together or [self]], settings, silent)


def test_a_dab_on_a_dim_nucleus_finds_the_others_and_swells_none():
    canvas = Canvas(nuclei(), strokes())
    before = canvas.run().labels == 2
    assert before[DIM].mean() < 0.1
    canvas.paint(np.s_[97:104, 17:24], 2)
    after = canvas.run().labels == 2
    assert all(after[centre] for centre in CENTRES)
    assert after[DIM].mean() > 0.7
    assert after[:80].sum() < 1.12 * before[:80].sum()
    at_once = segment(nuclei(), canvas.samples).labels == 2
    assert at_once[:80].sum() > after[:80].sum()


def test_the_model_learns_a_correction():
    canvas = Canvas(nuclei(), strokes())
    canvas.paint(np.s_[97:104, 17:24], 2)
    run = METHOD.apply(plane(nuclei(1)), METHOD.fit([canvas.sampled], SETTINGS, silent), SETTINGS, silent)
    assert agreement(run.labels, TRUTH) > 0.9


def test_a_front_removes_one_object_from_among_its_twins():
    canvas = Canvas(picture(TRUTH), strokes())
    canvas.paint(np.s_[97:104, 137:144], 1)
    labels, last = canvas.run().labels, discs() != discs(11)
    assert (labels[last] == 1).mean() > 0.8
    assert agreement(labels[~last], TRUTH[~last]) > 0.97


def test_a_correction_on_one_image_leaves_another_alone():
    first = Canvas(picture(TRUTH) + 9 * smooth_noise(TRUTH.shape, 25), strokes())
    second = Canvas(nuclei() / 3 + picture(discs(0), 1, noise=6))
    before = first.run().labels
    second.paint(np.s_[97:104, 17:24], 2)
    assert (first.run(first, second).labels != before).mean() < 0.01
    assert (second.run(first, second).labels[90:110, 10:30] == TRUTH[90:110, 10:30]).mean() > 0.8


def test_painting_what_is_right_changes_no_evidence():
    canvas = Canvas(nuclei(), strokes())
    before = canvas.run().labels
    canvas.paint(np.s_[77:83, :], 1)
    assert (canvas.run().labels != before).mean() < 0.001


@pytest.mark.parametrize("number", [1, 2])
def test_how_much_of_a_class_is_painted_does_not_move_its_borders(number):
    pixels = cv2.GaussianBlur(picture(TRUTH, noise=20), (0, 0), 2)
    deep = cv2.erode((number == TRUTH).astype(np.uint8), np.ones((9, 9))) > 0
    few = np.zeros_like(TRUTH)
    few[18:23, 16:25], few[58:63, 96:105], few[39:42, 10:150] = 2, 2, 1
    many = np.where(deep & (np.arange(120) < 75)[:, None], number, few).astype(np.uint8)
    areas = [(segment(pixels, samples).labels == 2).sum() for samples in (few, many)]
    assert areas[1] == pytest.approx(areas[0], rel=0.06)


def scribbled(count, each_time=lambda canvas: None):
    canvas, random = Canvas(nuclei(), strokes()), np.random.default_rng(0)
    for row, column in random.integers((118, 158), size=(count, 2)):
        canvas.paint(np.s_[row : row + 2, column : column + 2], TRUTH[row, column])
        each_time(canvas)
    return canvas


def test_labels_do_not_depend_on_how_often_the_strokes_were_segmented():
    slowly, at_once = scribbled(30, Canvas.run), scribbled(30)
    assert np.array_equal(slowly.run().arrival, at_once.run().arrival)


def test_a_late_stroke_repeats_no_earlier_round(monkeypatch):
    canvas, calls, corrected = scribbled(1500), [], corrections._corrected
    assert len(rounds_of([canvas.sampled])) < 50
    canvas.run()
    monkeypatch.setattr(corrections, "_corrected", lambda *given: calls.append(1) or corrected(*given))
    canvas.paint(np.unravel_index(canvas.samples.argmin(), TRUTH.shape), 2)
    canvas.run()
    assert len(calls) == 1


@pytest.mark.parametrize("corrected", [False, True])
def test_with_no_reach_a_planes_own_samples_and_the_model_agree(corrected):
    canvas, settings = (
        Canvas(nuclei() + picture(discs(0), noise=25), strokes()),
        METHOD.settings({"reach": 0}),
    )
    if corrected:
        canvas.paint(np.s_[97:104, 17:24], 2)
    by_model = METHOD.apply(canvas.plane, METHOD.fit([canvas.sampled], settings, silent), settings, silent)
    assert (canvas.run(settings=settings).labels != by_model.labels).mean() < 0.003


def test_a_front_is_held_back_from_flooding_more_than_its_share():
    front, own = np.exp(-np.square(np.arange(1000) / 200)), np.arange(1000) >= 800
    assert (corrections._held_back(front, own, 0.25) > 0.5).sum() == pytest.approx(50, abs=1)
    assert corrections._held_back(front, own, 3) is front
