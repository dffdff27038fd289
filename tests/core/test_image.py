import numpy as np
import pytest

from pcnn_desktop import InputError
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.limits import check_memory


@pytest.mark.parametrize("dtype", [bool, ">u2", np.float16, np.int64])
def test_arrays_become_contiguous_and_native(dtype):
    given = np.eye(6, 4).astype(dtype).T
    pixels = as_image(given).pixels
    assert pixels.shape == (1, 4, 6, 1)
    assert pixels.flags.c_contiguous and pixels.dtype.isnative
    assert np.array_equal(pixels[0, ..., 0], given)


def test_nan_infinity_and_masked_pixels_are_ignored_but_huge_ones_are_not():
    given = np.ma.array([[1e30, np.nan], [-np.inf, 2], [3, 4]], np.float32, mask=[[0, 0], [0, 0], [1, 0]])
    assert as_image(given).valid.tolist() == [[[True, False], [False, True], [False, True]]]
    assert as_image(np.full((2, 2), 1e30, np.float32)).valid is None


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("cells.tif", "read_image"),
        ([[1, 2], [3]], "different lengths"),
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "no pixels"),
        (np.zeros((3, 9, 99)), r"99 channels.*stack\[\.\.\., None\]"),
    ],
)
def test_refusals(given, words):
    with pytest.raises(InputError, match=words):
        as_image(given)


def test_a_job_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="GiB is free"):
        check_memory("This", 2**50)
