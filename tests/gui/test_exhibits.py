"""Sweeps, Try all, comparisons and rasters, as figures and as CSV."""

import csv

import numpy as np
import PIL.Image
import pytest

from pcnn_desktop.analysis.scores import confusion
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.image import as_image
from pcnn_desktop.export.animation import with_caption
from pcnn_desktop.gui.debugger.raster import RasterPane
from pcnn_desktop.gui.debugger.trial_dialogs import SweepDialog, TryAllDialog
from pcnn_desktop.gui.files.figure_dialogs import AnimationDialog, FigureDialog
from pcnn_desktop.project.project import ProjectImage
from pcnn_desktop.project.segmenting import result_of
from tests.gui.test_debugger import User

FORMULA = "=1+$x$"


@pytest.fixture
def user(segmented, qtbot, settle):
    return User(segmented, qtbot, settle)


@pytest.fixture
def export(user, answers, tmp_path):
    """Press an Export button, draw each subject, and give the rows that are saved for it."""

    def saved(button):
        button.click()
        user.settle()
        dialog, tables = user.window.findChildren(FigureDialog)[-1], {}
        for title in dialog.form.controls["content"].parameter.choices:
            dialog.set("content", title)
            user.settle()
            assert not dialog.preview.picture.isNull(), title
            answers.append(path := tmp_path / "numbers.csv")
            dialog.numbers.click()
            user.settle()
            tables[title] = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        answers.append(path := tmp_path / "figure.pdf")
        dialog.accept_button.click()
        user.settle()
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()
        return tables

    return saved


def test_a_sweep_covers_every_plane_with_a_truth(user, export):
    truth = np.repeat(user.session.project_image.truth, 3, axis=0)
    pixels = np.random.default_rng(1).normal(0.05 + 0.25 * truth, 0.12).clip(0.001, 1).astype(np.float32)
    truth[1] = 0
    stack = ProjectImage(as_image(pixels[..., None], FORMULA), truth=truth)
    user.edit(user.session.project.with_image(stack).with_image(ProjectImage(as_image(pixels[0]))))
    user.do("sweep")
    dialog = user.window.findChild(SweepDialog)
    dialog.count.setValue(2)
    dialog.every_truth.click()
    user.settle()
    tables, last = export(dialog.gallery.export), dialog.gallery.trials[-1]
    project = last.candidate.adopted_in(user.session.project)
    expected = [
        confusion(result_of(project, each).labels.reshape(each.truth.shape), each.truth).mean_iou()
        for each in project.images[:2]
    ]
    assert [row["Image"] for row in tables["Each image"]] == ["square", f"'{FORMULA}"] * 2
    assert [float(row["Mean IoU"]) for row in tables["Each image"][2:]] == pytest.approx(expected)
    assert float(tables["Scores"][-1]["Mean IoU"]) == pytest.approx(np.mean(expected))
    assert float(tables["The results"][-1][dialog.parameter.title]) == last.candidate.value


def test_try_all_is_a_row_for_each_method(user, export, monkeypatch):
    monkeypatch.setattr("pcnn_desktop.methods.catalogue.names", lambda: ("augmented", "otsu"))
    user.do("try-all")
    gallery = user.window.findChild(TryAllDialog).gallery
    rows = export(gallery.export)["The results"]
    assert [row["Method"] for row in rows] == [each.candidate.title for each in gallery.trials]
    assert float(rows[1]["Accuracy"]) == pytest.approx(gallery.trials[1].scores["Accuracy"])


def test_a_comparison_has_both_runs_and_keeps_names_as_text(user, export):
    user.edit(user.session.project.with_classes([PixelClass(2, FORMULA, "#ff0000")]))
    before = user.session.outcome.labels
    user.do("pin-run")
    user.use("threshold")
    now, tables = user.session.outcome.labels, export(user.dock("Compare").export)
    scores = {row["Score"]: row for row in tables["Scores"]}
    assert float(scores["Accuracy"]["Now"]) == pytest.approx((now == user.session.project_image.truth).mean())
    assert float(scores["Share of pixels that differ"]["Now"]) == pytest.approx((now != before).mean())
    assert tables["Confusion matrix"][1]["Truth"] == f"'{FORMULA}"


def test_a_raster_is_a_row_for_each_pulse(user, export):
    user.use("icm")
    user.do("spike-raster")
    user.drag((48, 10), (48, 100))
    rows = export(user.window.findChild(RasterPane).export)["Spike raster"]
    pulses = user.session.outcome.result.pulses
    assert len(rows) == pulses[:, 48, 10:101].sum()
    assert all(pulses[int(row["Step"]) - 1, int(row["y"]), int(row["x"])] for row in rows)


def test_a_plot_of_the_run_has_its_numbers(user, answers, tmp_path):
    user.do("export-figure")
    dialog, run = user.window.findChild(FigureDialog), user.session.outcome.run
    dialog.set("content", "Threshold and front")
    user.settle()
    answers.append(path := tmp_path / "waves.csv")
    dialog.numbers.click()
    user.settle()
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [int(row["Front"]) for row in rows] == run.timeline.front.tolist()


def test_an_animation_shows_the_step_and_the_wave(user, answers, tmp_path):
    frames = {}
    for captioned in (True, False):
        dialog = AnimationDialog(user.window)
        dialog.set("most", 2)
        dialog.set("captioned", captioned)
        answers.append(tmp_path / f"{captioned}.png")
        dialog.accept_button.click()
        user.settle()
        frames[captioned] = np.asarray(PIL.Image.open(tmp_path / str(captioned) / "0001.png"))
    assert (frames[True] != frames[False]).any()
    np.testing.assert_array_equal(frames[True], with_caption(frames[False], "Step 1 of 2, wave 0"))
