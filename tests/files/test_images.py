import json

import numpy as np
import PIL.Image
import pytest
import tifffile

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.files.images import is_swapped, read_image, swap_planes_and_channels

RANDOM = np.random.default_rng(0)


def noise(*shape, dtype=np.uint8):
    return RANDOM.integers(1, 200, shape).astype(dtype)


def test_every_reference_image_reads_as_expected(shared):
    for name, expected in json.loads((shared / "formats/expected.json").read_text()).items():
        image = read_image(shared / "formats" / name)
        first = image.pixels[0].astype(float)
        sizes = [expected[key] for key in ("planes", "height", "width", "channels")]
        if name.startswith("made_ij") and "stored_mean" in expected:
            assert list(image.pixels.shape) == [*sizes[:3], 1], name
            assert first.mean() == pytest.approx(expected["stored_mean"], abs=1e-3), name
            continue
        rough = expected["lossy"] or "cmyk" in name
        assert list(image.pixels.shape) == sizes, name
        assert image.pixels.dtype.kind == expected["sample_format"][0], name
        assert image.pixels.dtype.isnative and image.pixels.flags.c_contiguous, name
        corner = first[: len(first) // 2, : first.shape[1] // 2, 0].mean()
        wanted = pytest.approx([*expected["mean"], expected["top_left_mean"]], abs=1 if rough else 1e-3)
        assert [*first.mean(axis=(0, 1)), corner] == wanted, name
        assert rough or len(np.unique(first[..., 0])) == expected["distinct"], name
        calibrated = PixelSize(0.5, 0.5, "µm") if "hyperstack" in name else None
        assert image.pixel_size == calibrated, name
        assert image.rgb == (expected["channels"] == 3 and "ome" not in name), name
