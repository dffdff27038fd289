from pathlib import Path

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import PixelSize
from tests.restoration.scenes import photograph, stored
from tests.restoration.test_fusion import focus_stack, pair

SIZE = PixelSize(0.5, 0.5, "µm")


@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, 3), (np.uint16, 3), (np.uint16, 2), (np.float64, 1)]
)
def test_a_fused_file_keeps_everything_and_can_be_segmented(pcnn_command, dtype, channels):
    names = ("DAPI", "GFP") if channels == 2 else ()
    for name, pixels in zip("ab", pair(photograph(channels=channels)), strict=True):
        image = pcnn.Image(stored(pixels, dtype), rgb=True, pixel_size=SIZE, channel_names=names)
        pcnn.save_image(image, f"{name}.tif")
    assert "Fused 2 images" in pcnn_command("fuse a.tif b.tif -o out/fused.tif").out
    saved, fused = pcnn.read_image("out/fused.tif"), pcnn.fuse(map(pcnn.read_image, ("a.tif", "b.tif")))
    np.testing.assert_array_equal(saved.pixels, fused.pixels, strict=True)
    assert (saved.pixel_size, saved.rgb, saved.channel_names) == (SIZE, channels == 3, names)
    assert pcnn_command("segment out -o results").status == 0
    assert Path("results/fused-labels.tif").exists()


def test_a_folder_is_a_focus_stack(pcnn_command):
    for index, pixels in enumerate(focus_stack(photograph())):
        pcnn.save_image(stored(pixels, np.uint8), f"slices/z{index}.png")
    assert "Fused 6 slices" in pcnn_command("fuse slices -o fused.png --firing-maps maps.tif").out
    assert (pcnn.read_image("fused.png").planes, pcnn.read_image("maps.tif").planes) == (1, 6)


def test_denoising(pcnn_command):
    pixels = stored(photograph(), np.uint16)
    pixels[5, 5] = 65535
    pcnn.save_image(pixels, "hot.png")
    assert "1 of 12,288 pixels" in pcnn_command("denoise hot.png -o clean.png").out
    assert pcnn.read_image("clean.png").pixels.max() < 4096


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fuse cells.tif -o new.tif", "two or more"),
        ("fuse cells.tif images -o new.tif", "has 1 plane, and images has 3"),
        ("fuse cells.tif cells.tif -o new.jpg", "exactly"),
        ("fuse cells.tif cells.tif -o new.tif --firing-maps maps.png", "2 planes"),
        ("fuse cells.tif cells.tif -o new.tif --firing-maps new.tif", "own name"),
        ("fuse cells.tif cells.tif -o cells.tif --overwrite", "is an input"),
        ("denoise cells.tif -o samples.png", "already exists"),
    ],
)
def test_mistakes_write_nothing(pcnn_command, line, words):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = pcnn_command(line)
    assert done.status != 0
    assert words in done.errors[0]
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
