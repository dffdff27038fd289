import numpy as np
import pytest

from pcnn_desktop.analysis.matching import as_samples, as_truth


@pytest.mark.parametrize("seed", range(5))
def test_permuted_labels_are_put_back(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(1, 6, (30, 40)).astype(np.uint8)
    labels = np.append(0, random.permutation(900)[:5] + 1).astype(np.uint16)[truth]
    np.testing.assert_array_equal(as_truth(labels, truth)[labels], truth)


def test_a_small_class_keeps_a_label_even_where_the_background_outvotes_it():
    truth, labels = np.array([[1] * 9 + [2]], np.uint8), np.array([[1] * 7 + [2] * 3], np.uint8)
    assert as_truth(labels, truth)[:3].tolist() == [0, 1, 2]


def test_spare_labels_join_the_class_that_they_overlap_most():
    truth, labels = np.array([[1, 1, 1, 2, 2, 0]], np.uint8), np.array([[5, 5, 6, 7, 8, 9]], np.uint8)
    assert as_truth(labels, truth)[labels].tolist() == truth.tolist()


def test_a_truth_takes_the_samples_numbers_and_no_classes_merge():
    truth, samples = np.array([[1, 2, 7]], np.uint8), np.array([[0, 0, 1]], np.uint8)
    assert as_samples(truth, samples) == {7: 1, 1: 7}


def test_a_few_stray_samples_renumber_nothing():
    truth, samples = np.array([[1, 1, 1, 2, 2, 2]], np.uint8), np.array([[1, 1, 2, 2, 2, 1]], np.uint8)
    assert as_samples(truth, samples) == as_samples(truth, 0 * samples) == {}
