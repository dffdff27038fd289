"""The Probe and Compare docks and the Debug menu, driven by mouse and key events."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image as Picture
from PySide6.QtCore import QPoint, Qt

from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes
from pcnn_desktop.gui.debugger.pinning import PinnedRun
from pcnn_desktop.gui.debugger.probing import CHAIN_COLOUR, Prober
from pcnn_desktop.gui.debugger.raster import RasterPane
from pcnn_desktop.gui.debugger.reasoning import LIT
from pcnn_desktop.gui.debugger.trial_dialogs import SweepDialog, TryAllDialog
from pcnn_desktop.methods import catalogue, plugins
from pcnn_desktop.project.document import Document, Place
from pcnn_desktop.project.project import Project, ProjectImage

LEFT, PLAIN, SHIFT = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ShiftModifier,
)


class User:
    """Works a window, and waits for it after each thing done."""

    def __init__(self, window, qtbot, settle):
        self.window, self.session, self.canvas = window, window.session, window.canvas
        self.qtbot, self.settle = qtbot, lambda: settle(window)

    def do(self, command):
        assert self.window.commands[command].isEnabled()
        self.window.commands[command].trigger()
        self.settle()

    def edit(self, project):
        self.session.edit("Edit", project)
        self.settle()

    def use(self, method):
        self.edit(replace(self.session.project, method=method))

    def set_truth(self, truth):
        self.edit(self.session.project.with_image(replace(self.session.project_image, truth=truth)))

    def dock(self, title):
        self.window.docks[title].present()
        self.settle()
        return self.window.docks[title].contents()

    def press(self, widget, point=None, keys=PLAIN):
        self.qtbot.mouseClick(widget, LEFT, keys, point or widget.rect().center())
        self.settle()

    def point(self, row, column):
        return self.canvas.to_widget(row + 0.5, column + 0.5).toPoint()

    def probe(self, row, column, keys=PLAIN):
        self.session.show(tool="probe")
        self.press(self.canvas, self.point(row, column), keys)
        return self.window.docks["Probe"].contents()

    def drag(self, start, end):
        self.qtbot.mousePress(self.canvas, LEFT, pos=self.point(*start))
        self.qtbot.mouseMove(self.canvas, self.point(*end))
        self.qtbot.mouseRelease(self.canvas, LEFT, pos=self.point(*end))
        self.settle()

    def lit_near(self, row, column):
        seen, centre = self.canvas.grab().toImage(), self.point(row, column)
        return LIT in {seen.pixelColor(centre - QPoint(step, 0)).name() for step in range(14)}

    def pick(self, view, row):
        self.press(view.viewport(), view.visualRect(view.model().index(row, 0)).center())


@pytest.fixture
def user(segmented, qtbot, settle):
    return User(segmented, qtbot, settle)


@pytest.fixture
def no_plugins():
    yield
    for each in plugins.loaded():
        plugins.unload(each.path)


def rows(view):
    return {cells[0]: list(cells[1:]) for cells in view.cells.table.rows}


def captured(run, wave=2):
    """A pixel that a front reached in the first step."""
    return tuple(np.argwhere((run.step == 1) & (run.wave == wave))[0].tolist())


def test_a_click_shows_the_numbers_that_made_a_neuron_fire(user):
    run = user.session.outcome.run
    pixel = captured(run)
    panel = user.probe(*pixel)
    stimulus, _, linking, activity, threshold = panel.values.cells.table.rows[0]
    assert panel.isVisible()
    assert panel.sentence.text().startswith("Fired in step 1, wave 2:")
    assert stimulus == pytest.approx(user.session.project_image.image.pixels[0][pixel].item(), abs=1e-3)
    assert activity > threshold > stimulus
    reading = user.window.findChild(Prober).focus
    assert linking == sum(each.weight for each in reading.probe.neighbours if each.pulsing) > 0
    user.session.seek(0)
    user.settle()
    assert "short of" in panel.sentence.text()
    user.press(panel.to_pulse)
    assert user.session.cursor == 2


def test_every_method_can_be_probed_and_plotted(user):
    for method in catalogue.BUILT_IN:
        user.use(method)
        run = user.session.outcome.run
        panel = user.probe(*np.argwhere(run.arrival[30:60, 45:80] > 0)[0] + (30, 45))
        reading, history = user.window.findChild(Prober).focus, panel.history.view
        *_, activity, threshold = reading.values(reading.trace())
        assert user.session.outcome.result.recipe.method == method
        assert activity > threshold, method
        assert history.chart.curves[3].at(history.cursor_x) == pytest.approx(activity), method
        assert not user.window.grab().isNull()


def test_several_neurons_stay_pinned_and_any_comes_into_focus(user):
    user.probe(50, 60)
    user.probe(30, 60)
    panel = user.probe(80, 10, SHIFT)
    assert user.session.display.pins == ((30, 60), (80, 10))
    user.pick(panel.pins, 0)
    assert user.session.display.pins == ((80, 10), (30, 60))
    user.press(panel.neighbours, panel.neighbours.cell(31, 61).center().toPoint())
    user.qtbot.keyClick(panel.column, Qt.Key.Key_Up)
    assert user.session.display.pins == ((80, 10), (31, 62))
    user.press(panel.unpin)
    user.do("clear-pins")
    assert panel.hint.isVisible()


def test_the_chain_of_capture_is_drawn_back_to_the_seed(user):
    scene = scenes.spiral(48)
    user.session.open(
        Document(Project((ProjectImage(scene.image, marks_of(scene.samples[None])),), method="safe"))
    )
    user.settle()
    panel = user.probe(0, 30)
    assert "30 links" in panel.chain.text()
    assert user.canvas.grab().toImage().pixelColor(user.point(0, 15)).hue() == pytest.approx(315, abs=6)
    user.press(panel.to_seed)
    assert user.session.display.pins == ((0, 30), (0, 0))


def test_a_long_chain_is_drawn_on_its_own_pixels_alone(user):
    scene = scenes.spiral(96)
    user.session.open(
        Document(Project((ProjectImage(scene.image, marks_of(scene.samples[None])),), method="safe"))
    )
    user.settle()
    user.probe(40, 48)
    seen = user.canvas.grab().toImage()
    pink = [seen.pixelColor(user.point(row, 30)).name() == CHAIN_COLOUR for row in range(24)]
    assert pink == (scene.truth[:24, 30] == 2).tolist()


def test_the_probe_says_which_stage_decided_and_why_the_truth_lost(user):
    user.use("competitive")
    truth = user.session.project_image.truth.copy()
    truth[0, 30, 60] = 1
    user.set_truth(truth)
    panel, run = user.probe(30, 60), user.session.outcome.run
    view, prober = panel.reason, user.window.findChild(Prober)
    assert view.decision.text() == "The evidence decided: class 2 led from the start."
    lead = run.field("lead-linking", 0, View.pixel(30, 60)).item()
    assert view.verdict.text().startswith(f"The truth is class 1, which lost by {lead:.2f}")
    assert "Captured" not in panel.chain.text()
    user.press(view.bars, QPoint(20, view.bars.height() - 4))
    assert user.canvas.picture.colour_bar.title == "Lead after linking"
    _, row, column = prober.reasoner.explanation.answer.patches[1].voxel
    assert user.session.project_image.samples(0)[row, column] == 2
    user.do("field-none")
    assert user.lit_near(row, column)
    user.use("augmented")
    assert not view.isVisible() and not user.lit_near(row, column)


def test_a_sample_on_another_image_is_visited_and_left(user):
    user.use("competitive")
    sampled = user.session.project_image
    other = ProjectImage(as_image(sampled.image.pixels[0, ::-1]))
    user.edit(user.session.project.with_image(other))
    user.session.go_to(Place(other.key))
    user.settle()
    view = user.probe(30, 60).reason
    _, row, column = user.window.findChild(Prober).reasoner.explanation.answer.patches[1].voxel
    assert not user.lit_near(row, column) and "another" in view.caption.text()
    user.press(view.tiles[1])
    assert user.session.project_image is sampled and user.lit_near(row, column)
    user.press(view.tiles[0])
    assert (user.session.project_image, user.session.display.pins) == (other, ((30, 60),))
    assert view.isVisible()


def test_an_ignored_pixel_says_so(user):
    project_image = user.session.project_image
    pixels = project_image.image.pixels.copy()
    pixels[0, 80:, 100:] = np.nan
    user.edit(user.session.project.with_image(replace(project_image, image=as_image(pixels))))
    panel = user.probe(90, 110)
    assert "ignored" in panel.sentence.text()
    assert not panel.history.isVisible()


def test_fields_and_layers_are_chosen_in_the_dock_or_the_menu(user):
    user.use("competitive")
    fields = user.dock("Probe").fields
    user.qtbot.keyClick(fields.field, Qt.Key.Key_Down)
    user.qtbot.keyClick(fields.layer, Qt.Key.Key_Down)
    assert (user.session.display.field, fields.layer.currentText()) == ("feeding", "Class 1")
    user.do("field-edges")
    assert fields.field.currentText() == "Edge map"
    user.do("field-none")
    assert user.canvas.picture.colour_bar is None


def test_jumps_go_to_a_pixels_pulse_and_to_the_front_entering_a_region(user):
    run = user.session.outcome.run
    user.do("jump-to-pixel")
    user.press(user.canvas, user.point(*captured(run)))
    assert user.session.cursor == 2
    user.do("jump-to-region")
    user.drag((80, 100), (84, 104))
    assert user.session.cursor == run.arrival[80:85, 100:105].min() - 1 != 2
    assert not user.session.document.undos


def test_the_raster_holds_the_pulses_along_a_line(user):
    assert not user.window.commands["spike-raster"].isEnabled()
    user.use("icm")
    user.do("spike-raster")
    user.drag((48, 10), (48, 100))
    pane = user.window.findChild(RasterPane)
    np.testing.assert_array_equal(pane.view.raster, user.session.outcome.result.pulses[:, 48, 10:101].T)
    user.press(pane.view.viewport(), QPoint(round(pane.view.point_of(7).x()), 50))
    assert user.session.outcome.run.timeline.step[user.session.cursor] == 7
    user.use("safe")
    assert not pane.isVisible()


@pytest.mark.parametrize("name", ["numbers.png", "swapped.png", "mask.png", "colours.jpg"])
def test_a_truth_scores_the_same_however_it_is_saved(user, answers, tmp_path, name):
    truth = user.session.project_image.truth[0]
    colours = np.array([(0, 0, 0), (220, 30, 30), (20, 60, 230)], np.uint8)
    saved = {"numbers": truth, "swapped": 3 - truth, "mask": (truth - 1) * 255, "colours": colours[truth]}
    Picture.fromarray(saved[name[:-4]]).save(tmp_path / name)
    user.do("remove-truth")
    answers.append(tmp_path / name)
    user.do("load-truth")
    scores = rows(user.window.docks["Compare"].contents().scores)
    assert "Sampled pixels count" in user.window.docks["Compare"].contents().remark.text()
    labels = user.session.outcome.labels
    assert user.session.display.show_errors
    assert scores["Accuracy"] == [pytest.approx((labels == truth).mean(), abs=1e-3)]
    assert scores["High-tail errors"] == [pytest.approx((labels > truth).mean(), abs=1e-3)]
    assert scores["Low-tail errors"] == [pytest.approx((labels < truth).mean(), abs=1e-3)]


def test_a_truth_of_another_size_is_refused(user, answers, tmp_path):
    Picture.fromarray(np.ones((5, 5), np.uint8)).save(tmp_path / "small.png")
    answers.append(tmp_path / "small.png")
    user.do("load-truth")
    assert "5 × 5" in user.window.warnings[0]
    assert not user.session.document.undos


def test_a_truth_that_disagrees_with_the_samples_can_be_renumbered(user):
    truth = user.session.project_image.truth
    user.set_truth(3 - truth)
    panel = user.dock("Compare")
    user.press(panel.renumber)
    np.testing.assert_array_equal(user.session.project_image.truth, truth)
    assert not panel.mismatch.isVisible()


def test_a_method_with_no_samples_is_scored_whatever_the_truths_numbers(user):
    user.set_truth(np.where(user.session.project_image.truth == 1, 9, 4).astype(np.uint8))
    user.use("otsu")
    assert rows(user.dock("Compare").scores)["Accuracy"][0] > 0.9


def test_a_pinned_run_stays_beside_the_present_one(user):
    panel, first = user.dock("Compare"), user.session.outcome
    user.do("pin-run")
    user.use("threshold")
    second_view = user.window.findChild(PinnedRun).second_view
    assert second_view.isVisible()
    assert second_view.content().result is first.result
    assert f"{(first.labels != user.session.outcome.labels).mean():.2%}" in panel.difference.text()
    now, pinned = rows(panel.scores)["Accuracy"]
    assert pinned > now
    user.do("show-difference")
    assert second_view.picture.legend[0][0] == "The two runs differ"
    user.session.open(Document())
    assert not second_view.isVisible()


def test_try_all_scores_each_method_and_a_click_adopts_one(user):
    user.do("try-all")
    gallery = user.window.findChild(TryAllDialog).gallery
    trials = {each.candidate.method: each for each in gallery.trials}
    assert tuple(trials) == catalogue.names()
    assert trials["augmented"].scores["Mean IoU"] > trials["threshold"].scores["Mean IoU"]
    user.pick(gallery.list, list(trials).index("safe"))
    assert user.session.outcome.result.recipe.method == "safe"
    assert (user.session.outcome.labels == user.session.project_image.truth[0]).mean() == trials[
        "safe"
    ].scores["Accuracy"]
    user.session.undo()
    assert user.session.project.method == "augmented"


def test_a_sweep_plots_the_score_and_a_click_adopts_a_value(user):
    user.do("sweep")
    dialog = user.window.findChild(SweepDialog)
    dialog.count.setValue(4)
    user.settle()
    view, trials = dialog.scores.view, dialog.gallery.trials
    assert view.chart.curves[0].y.tolist() == [each.scores["Mean IoU"] for each in trials]
    assert dialog.energy.isVisible() and (np.diff(dialog.energy.view.chart.curves[0].y) < 0).all()
    value = trials[2].candidate.value
    user.press(view.viewport(), QPoint(round(view.point_of(value).x()) + 3, 40))
    assert user.session.project.settings["augmented"] == {dialog.parameter.name: value}


def test_a_sweep_with_no_truth_shows_thumbnails(user):
    user.do("remove-truth")
    user.do("sweep")
    dialog = user.window.findChild(SweepDialog)
    assert not dialog.scores.isVisible()
    assert len({each.thumbnail.tobytes() for each in dialog.gallery.trials}) > 2


def test_a_method_with_nothing_to_sweep_says_so(user, monkeypatch):
    user.use("threshold")
    monkeypatch.setattr("pcnn_desktop.methods.thesis.threshold.PlainThreshold.parameters", ())
    user.do("sweep")
    assert "no parameter" in user.window.warnings[0]
    assert not user.window.findChild(SweepDialog).isVisible()


def test_a_plugin_is_loaded_and_after_a_mistake_reloaded_in_one_click(user, answers, tmp_path, no_plugins):
    path = tmp_path / "mine.py"
    answers.append(path)
    user.do("new-plugin")
    assert user.session.outcome.result.recipe.method == "along-rows"
    user.edit(user.session.project.with_settings("along-rows", reach=5))
    before, source = user.session.outcome, path.read_text("utf-8")
    path.write_text(source + "\n1 / 0\n", "utf-8")
    user.do("reload-plugins")
    assert "mine.py, line" in user.window.warnings[0]
    assert user.session.outcome is before
    path.write_text(source.replace("reach", "span"), "utf-8")
    user.do("reload-plugins")
    assert user.session.runner.current.result.recipe.settings["span"] == 3
    path.write_text(source.replace("along_rows", "streaks"), "utf-8")
    user.do("reload-plugins")
    assert user.session.runner.current.result.recipe.method == "streaks"
    assert user.probe(50, 60).sentence.text().startswith("Fired")


def test_no_view_keeps_a_closed_images_run(user):
    user.do("pin-run")
    user.dock("Compare")
    user.probe(50, 60)
    run = weakref.ref(user.session.outcome.run)
    user.session.open(Document())
    user.settle()
    gc.collect()
    assert run() is None
