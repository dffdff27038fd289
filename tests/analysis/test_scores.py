import numpy as np
import pytest

from pcnn_desktop.analysis.scores import confusion
from pcnn_desktop.core.errors import InputError

TRUTH = np.array([[1, 1, 1, 1], [7, 7, 0, 0]], np.uint8)
LABELS = np.array([[1, 1, 1, 7], [7, 0, 1, 9]], np.uint8)


def test_scores_match_a_count_by_hand():
    scores = confusion(LABELS, TRUTH)
    assert (scores.classes, scores.labels) == ((1, 7), (0, 1, 7))
    assert scores.accuracy == pytest.approx(4 / 6)
    assert scores.share(7) == pytest.approx(2 / 6)
    assert scores.mean_class_accuracy() == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert scores.mean_iou() == pytest.approx((3 / 4 + 1 / 3) / 2)
    assert scores.f1(1) == pytest.approx(6 / 7)


def test_a_mask_narrows_the_pixels_and_absent_classes_leave_the_mean():
    scores = confusion(LABELS, TRUTH, where=LABELS == 1)
    assert scores.accuracy == scores.mean_iou([1, 7]) == 1
    assert np.isnan(confusion(LABELS, TRUTH * 0).accuracy)


def test_labels_past_255_are_wrong():
    assert confusion(np.array([[257, 1]], np.uint16), np.ones((1, 2), np.uint8)).accuracy == 0.5


def test_large_stacks_are_counted_in_full():
    truth = np.random.default_rng(0).integers(0, 4, (3, 700, 800), np.uint8)
    assert np.array_equal(confusion(truth, truth).counts.diagonal()[1:4], np.bincount(truth.ravel())[1:])


@pytest.mark.parametrize("truth", [TRUTH.T, TRUTH.astype(int) * 100])
def test_a_truth_that_does_not_fit_is_refused(truth):
    with pytest.raises(InputError):
        confusion(LABELS, truth)
