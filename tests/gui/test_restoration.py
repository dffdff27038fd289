import numpy as np
from PySide6.QtCore import Qt

import pcnn_desktop as pcnn
from pcnn_desktop.gui.files.opening import open_paths
from pcnn_desktop.gui.restoration.fusion import FusionDialog
from tests.restoration.scenes import photograph, stored
from tests.restoration.test_fusion import focus_stack, pair


def saved(folder, **images):
    for name, pixels in images.items():
        pcnn.save_image(stored(pixels, np.uint8), folder / f"{name}.tif")
    return [folder / f"{name}.tif" for name in images]


def fusing(window, settle):
    window.commands["fuse"].trigger()
    settle(window)
    return window.findChild(FusionDialog)


def test_open_images_are_fused_shown_saved_and_opened(window, settle, answers, tmp_path):
    near, far = pair(photograph(channels=3))
    paths = saved(tmp_path, near=near, far=far, other=photograph((50, 50)))
    open_paths(window, paths)
    settle(window)
    dialog = fusing(window, settle)
    expected = pcnn.fuse(map(pcnn.read_image, paths[:2])).pixels
    in_the_disc = [dialog.map.picture.pixelColor(64, 48).lightness()]
    dialog.slider.setValue(1)
    settle(window)
    assert dialog.caption.text() == "2 of 2: far.tif"
    assert in_the_disc[0] > dialog.map.picture.pixelColor(64, 48).lightness() + 100

    dialog.list.item(2).setCheckState(Qt.CheckState.Checked)
    settle(window)
    assert "other.tif is 50 × 50" in dialog.notice.text()
    assert not dialog.accept_button.isEnabled()
    dialog.list.item(2).setCheckState(Qt.CheckState.Unchecked)
    settle(window)

    answers.extend([tmp_path / "fused.png", tmp_path / "maps.tif"])
    dialog.save.click()
    dialog.save_maps.click()
    dialog.accept_button.click()
    settle(window)
    np.testing.assert_array_equal(pcnn.read_image(tmp_path / "fused.png").pixels, expected)
    assert pcnn.read_image(tmp_path / "maps.tif").planes == 2
    np.testing.assert_array_equal(window.session.project_image.image.pixels, expected)
    assert window.session.document.modified


def test_a_stack_that_is_not_open_is_fused_and_never_replaced(window, settle, answers, tmp_path):
    (path,) = saved(tmp_path, stack=focus_stack(photograph()))
    dialog = fusing(window, settle)
    assert not dialog.save.isEnabled()
    answers.extend([path, path])
    dialog.add.click()
    settle(window)
    assert dialog.caption.text() == "Slice 1 of 6"
    dialog.save.click()
    settle(window)
    assert "is an input" in window.warnings[0]
    dialog.accept_button.click()
    assert window.session.project_image.image.planes == 1


def test_a_denoised_copy_is_added_saved_and_undone(window, settle, answers, tmp_path):
    pixels = photograph() / 2
    pixels[5, 5] = 1
    open_paths(window, saved(tmp_path, hot=pixels))
    settle(window)
    window.commands["denoise"].trigger()
    settle(window)
    answers.append(tmp_path / "clean.tif")
    window.commands["save-image"].trigger()
    settle(window)
    assert pcnn.read_image(tmp_path / "clean.tif").pixels.max() < 128
    window.session.undo()
    assert [each.image.name for each in window.session.project.images] == ["hot.tif"]
