"""The Object tool beneath the window. The tests of the real network download it if they must."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.assist import masks, weights
from pcnn_desktop.assist.outlining import Prompt, Proposal, ever_closer
from pcnn_desktop.core.marks import spans_of
from pcnn_desktop.core.spans import fill
from pcnn_desktop.core.view import View

needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the assist extra")


def discs(shape, *circles):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return [np.hypot(rows - row, columns - column) <= radius for row, column, radius in circles]


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@needs_extra
def test_clicks_outline_add_and_take_on_a_dim_two_channel_image():
    left, right, far = discs((200, 300), (100, 70, 30), (100, 128, 30), (50, 240, 20))
    channels = np.stack((300 + 200 * (left | far), 300 + 150 * (right | far)), axis=-1)
    image = np.random.default_rng(0).normal(channels, 8).astype(np.uint16)
    assert iou(pcnn.outline(image, [(50, 240)]), far) > 0.9
    assert iou(pcnn.outline(image, [(100, 70), (100, 128)]), left | right) > 0.9
    assert iou(pcnn.outline(image, [(100, 70)], exclude=[(100, 128)]), left) > 0.9


@needs_extra
def test_with_no_network_or_a_wrong_folder_one_sentence_says_what_to_do(tmp_path):
    code = "import numpy, pcnn_desktop; pcnn_desktop.outline(numpy.eye(9), [(1, 1)])"
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    said = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True).stderr
    assert "InputError: The Object tool's network could not be downloaded" in said.splitlines()[-1]
    (tmp_path / "sam2.1_hiera_tiny.pt").touch()
    with pytest.raises(pcnn.InputError, match=r"must hold config\.json and model\.safetensors"):
        pcnn.outline(np.eye(9), [(1, 1)], folder=tmp_path)
    for name in weights.FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(pcnn.InputError, match="does not hold a whole"):
        pcnn.outline(np.eye(9), [(1, 1)], folder=tmp_path)


def test_without_the_extra_one_sentence_says_what_to_install(monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(pcnn.InputError, match=r"\[assist\]"):
        pcnn.outline(np.eye(9), [(1, 1)])


@pytest.mark.parametrize("clicks", [[], [(9, 1)], [(-1, 1)], (1, 1), [(1, 2, 3)], [(np.nan, 1)], "11"])
def test_wrong_clicks_are_refused(clicks):
    with pytest.raises(pcnn.InputError, match=r"\(row, column\)"):
        pcnn.outline(np.eye(9), clicks)


@pytest.mark.parametrize("size", [(37, 90), (300, 700)])
def test_spans_are_the_mask_enlarged(size):
    mask = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(64, 64)), 2)
    found = np.zeros((size[0] + 5, size[1] + 7), bool)
    fill(found, masks.mask_spans(mask, View(5, 7, *found.shape)), True)
    enlarged = ndimage.zoom(mask, np.divide(size, 64), order=1, mode="nearest", grid_mode=True)
    assert np.array_equal(found[5:, 7:], enlarged > 0) and not found[:5].any() and not found[:, :7].any()


def test_of_a_cell_and_a_pair_the_one_that_is_centred_on_the_click_is_offered():
    cell, other = discs((256, 256), (100, 100, 14), (100, 127, 14))
    candidates = [np.where(each, 9.0, -9.0) for each in (cell, cell | other)]
    for column, meant in ((98, 0), (102, 0), (113, 1)):
        assert (
            masks.likeliest(candidates, [0.5, 0.8], np.array((100, column)) / 256, size_known=False) == meant
        )


@pytest.mark.parametrize("colours", [((20, 20, 20), (200, 200, 200)), ((240, 150, 200), (80, 40, 140))])
def test_a_small_object_loses_its_halo_and_keeps_its_dark_spot(colours):
    box, place = View(30, 50, 542, 562), np.array([[200.5, 300.5]]) / 512
    cell, spot = discs(box.shape, (200, 300, 9), (202, 303, 2))
    rgb = np.array(colours, np.uint8)[(cell & ~spot).astype(int)]
    logits = 22 - 2 * np.hypot(*(2 * np.indices((256, 256)) + 0.5 - [[[200]], [[300]]]))
    found = np.zeros((box.bottom, box.right), bool)
    fill(found, masks.mask_spans(*masks.trimmed(logits, rgb, box, place)), True)
    assert iou(found[30:, 50:], cell) > 0.97 and found[30:, 50:][spot].all()


@pytest.mark.parametrize(("radius", "looks"), [(350, 1), (100, 2), (4, 3)])
def test_a_small_object_is_looked_at_from_closer_up(radius, looks):
    spans, boxes = spans_of(*discs((1400, 1400), (1000, 1020, radius))), []

    def ask(box, prompt):
        boxes.append(box)
        return Proposal(spans, 0, 1, 0.9, box)

    last = list(ever_closer(ask, View(0, 0, 4000, 6000), Prompt(((1000, 1020),))))[-1]
    assert len(boxes) == looks and last.box == boxes[-1]
    assert last.box.top < 1000 - radius and last.box.right > 1020 + radius
