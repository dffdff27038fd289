from dataclasses import replace

import numpy as np
import pytest

from pcnn_desktop import InputError
from pcnn_desktop.core import reduced_copy
from pcnn_desktop.core.image import Image, PixelSize, as_image
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.source import Block, Source
from pcnn_desktop.core.view import View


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


class Counted(Source):
    """Two time points of three slices, with a level at half the size."""

    values = np.arange(6 * 8 * 10 * 2, dtype=np.uint16).reshape(6, 8, 10, 2)

    def __init__(self):
        super().__init__(self.values.shape, self.values.dtype, "counted", [(4, 5)])
        self.reads = []

    def read_plane(self, plane, view, level):
        self.reads.append((plane, level))
        return Block(self.values[plane, :: level + 1, :: level + 1][view.slices])


def test_only_what_is_asked_for_is_read():
    source = Counted()
    image = replace(Image(source=source, times=2), pixel_size=PixelSize(1, 2, "µm", 5))
    assert image.sizes == {"T": 2, "Z": 3, "Y": 8, "X": 10, "C": 2}
    assert image.time_and_depth(4) == (1, 1) and image.plane_index(1, 1) == 4
    part = as_image(image).part(range(3, 6), View(1, 2, 8, 9, 2), [1])
    assert part.sizes == {"T": 1, "Z": 3, "Y": 4, "X": 4, "C": 1} and not source.reads
    assert part.pixel_size == PixelSize(2, 4, "µm", 5) and part.channel_names == ("Channel 2",)
    assert np.array_equal(part.plane(1, view=View(1, 1, 3, 4)).pixels, source.values[4, 3:7:2, 4:9:2, 1:])
    assert np.array_equal(image.overview(2, View(0, 2, 8, 10, 2)).pixels, source.values[2, ::2, 2::2])
    assert source.reads == [(4, 0), (2, 1)]
    assert np.array_equal(image.pixels, source.values) and image.pixels is replace(image, name="a").pixels


@pytest.mark.parametrize("piece", [(1, 1), (30, 30), (3, 400)])
def test_a_slide_with_no_pyramid_shows_at_once_and_is_read_through_once(monkeypatch, piece):
    monkeypatch.setattr("pcnn_desktop.core.image.REDUCED_PIXELS", 100**2)
    monkeypatch.setattr(reduced_copy, "BLOCK_PIXELS", 30**2)
    monkeypatch.setattr(reduced_copy, "ROUND_BLOCKS", 20)
    monkeypatch.setattr(Counted, "values", np.arange(400**2).reshape(1, 400, 400, 1))
    source, fitted = Counted(), View(0, 0, 400, 400, 8)
    source.shape, source.levels, source.piece = Counted.values.shape, ((400, 400),), piece
    image = Image(source=source)
    rough = image.overview(0, fitted).pixels
    assert len(source.reads) <= 21 and np.abs(rough - source.values[0][fitted.slices]).mean() < 20_000
    shares, reads = list(image.reading_through(0)), len(source.reads)
    assert shares == sorted(shares) and 0 < shares[0] < shares[-1] < 1 and reads < 200
    for view in (fitted, View(40, 80, 400, 300, 4)):
        assert np.array_equal(image.overview(0, view).pixels, source.values[0][view.slices])
    assert len(source.reads) == reads


def test_an_image_can_be_cropped_or_written_to():
    image = as_image(np.ones((4, 5)))
    assert replace(image, pixels=image.pixels[:, :2]).shape == (2, 5)
    image.pixels[0, 1, 2] = np.nan
    assert not as_image(image).valid[0, 1, 2]
    with pytest.raises(InputError, match="Crop both alike"):
        replace(as_image(image), pixels=image.pixels[:, :2])
