import csv
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import tifffile

from pcnn_desktop.core.view import View
from pcnn_desktop.files.stamp import is_stamped
from pcnn_desktop.gui.figures.run_figure import STRIP, RunFigureDialog
from pcnn_desktop.gui.files.figure_dialogs import AnimationDialog

CONTENTS = "The view", STRIP, "Densities or criterion", "Threshold and front", "Energy", "The probed neuron"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("content", CONTENTS)
def test_a_figure_has_the_set_width_on_white(segmented, answers, settle, out, content):
    segmented.session.show(field="margin", pins=((40, 60),))
    dialog = RunFigureDialog(segmented, segmented.canvas)
    for name, value in (("content", content), ("width", 127.0), ("dpi", 100)):
        dialog.set(name, value)
    settle(segmented)
    assert not dialog.preview.picture.isNull()
    answers.append(out / "figure.png")
    dialog.accept_button.click()
    settle(segmented)
    with PIL.Image.open(out / "figure.png") as figure:
        assert figure.width == 500 and figure.getpixel((0, 0)) == (255, 255, 255, 255)
    assert is_stamped(out / "figure.png")


def test_svg_and_a_wave_past_the_end(segmented, answers, settle, out):
    dialog = RunFigureDialog(segmented, segmented.canvas)
    dialog.waves.setText("0, 9999")
    dialog.set("content", STRIP)
    settle(segmented)
    assert "waves from 0 to" in dialog.notice.text()
    dialog.waves.setText("0 1")
    dialog.redraw()
    settle(segmented)
    answers.append(out / "strip.svg")
    dialog.accept_button.click()
    settle(segmented)
    assert (out / "strip.svg").read_text(encoding="utf-8").count("<image") == 2


def test_animation_as_gif_and_as_frames(segmented, answers, settle, out):
    for name in ("run.gif", "frames.png"):
        dialog = AnimationDialog(segmented)
        dialog.set("most", 3)
        answers.append(out / name)
        dialog.accept_button.click()
        settle(segmented)
    with PIL.Image.open(out / "run.gif") as gif:
        assert (gif.n_frames, gif.size) == (4, (640, 480))
    assert is_stamped(out / "run.gif") and is_stamped(out / "frames" / "0001.png")
    assert sorted(each.name for each in (out / "frames").iterdir()) == [f"000{n}.png" for n in (1, 2, 3, 4)]


def test_field_and_numbers_are_the_runs_own(segmented, answers, settle, out):
    run = segmented.session.outcome.run
    segmented.session.show(field="linking")
    segmented.session.seek(2)
    answers.extend([out / "field.tif", out / "run.csv"])
    for command in ("export-field", "export-numbers"):
        segmented.commands[command].trigger()
    settle(segmented)
    expected = run.field("linking", 2, View.whole((96, 128)))
    assert np.allclose(tifffile.imread(out / "field.tif"), expected, equal_nan=True)
    rows = list(csv.DictReader((out / "run.csv").read_text("utf-8-sig").splitlines()))
    assert float(rows[1]["E"]) == pytest.approx(run.energy().total[1])


@pytest.mark.parametrize("from_file", [False, True])
def test_copied_python_reproduces_the_run(segmented, settle, qapp, monkeypatch, tmp_path, from_file):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *names: tmp_path)
    session = segmented.session
    project = replace(
        session.project.with_settings("augmented", radius=2, T_2_1=0.6), cleanup={"min_object_area": 3}
    )
    if from_file:
        tifffile.imwrite(path := tmp_path / "it's.tif", session.project_image.image.pixels[0, ..., 0])
        project = project.with_image(
            replace(session.project_image, image=replace(session.project_image.image, path=path))
        )
    session.edit("Set up", project)
    segmented.commands["copy-python"].trigger()
    settle(segmented)
    (tmp_path / "it's.tif").unlink(missing_ok=True)
    exec(qapp.clipboard().text(), names := {})
    assert np.array_equal(names["result"].labels, session.runner.current.labels)
    assert np.array_equal(names["result"].wave, session.runner.current.result.wave)
