import cv2
import numpy as np
import pytest

from pcnn_desktop.features.slices import filtered, in_each_slice


@pytest.mark.parametrize("shape", [(1, 1), (700, 600), (2, 90, 3000)])
def test_a_filter_in_bands_has_no_seams(shape):
    def erode(rows):
        return cv2.erode(rows, np.ones((7, 3), np.uint8))

    array = np.random.default_rng(0).random(shape, np.float32)
    assert np.array_equal(filtered(erode, array, 3), in_each_slice(erode, array))
