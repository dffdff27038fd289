"""The Dynamics dock, driven by mouse and key events."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QInputDialog

from pcnn_desktop.analysis.charts import Chart, Curve
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.experiments import scenes
from pcnn_desktop.gui.dynamics.player import Player
from pcnn_desktop.gui.dynamics.plots import Plots
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.project import Project, ProjectImage

LEFT, Key, SHIFT = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def settle(settle, qtbot):
    """As the usual one, and until the charts are drawn."""

    def wait(window):
        settle(window)
        qtbot.waitUntil(lambda: not window.docks["Dynamics"].contents().drawing.isActive())

    return wait


@pytest.fixture
def panel(segmented):
    return segmented.docks["Dynamics"].contents()


@pytest.fixture
def summed(qtbot, segmented, settle):
    """Call to wait until the energy of the present result is plotted."""

    def wait():
        settle(segmented)
        plots = segmented.findChild(Plots)
        qtbot.waitUntil(lambda: plots.has_energy(segmented.session.outcome), timeout=180_000)
        settle(segmented)

    return wait


def at(view, x):
    return QPoint(round(view.point_of(x).x()), view.height() // 2)


def drag(qtbot, view, *xs):
    points = [at(view, x) for x in xs]
    qtbot.mousePress(view.viewport(), LEFT, pos=points[0])
    for point in points[1:]:
        qtbot.mouseMove(view.viewport(), point)
    qtbot.mouseRelease(view.viewport(), LEFT, pos=points[-1])


def line(card, name):
    return next(each for each in card.view.chart.lines if each.name.startswith(name))


def curves(card):
    return {each.name: each for each in card.view.chart.curves}


def use(window, settle, method):
    window.session.edit("Method", replace(window.session.project, method=method))
    settle(window)


def open_scene(window, settle, scene, method):
    project_image = ProjectImage(as_image(scene.pixels), marks_of(scene.samples[None]))
    window.session.open(Document(Project((project_image,), scene.classes, method)))
    settle(window)


def test_the_plots_hold_the_numbers_of_the_run(segmented, panel, summed):
    summed()
    run = segmented.session.outcome.run
    assert curves(panel.waves)["Front"].y.sum() == run.labels.size
    assert curves(panel.waves)["T"].at(0) == line(panel.choice, "T").x
    np.testing.assert_array_equal(curves(panel.energy)["E"].y, run.energy().total)


def test_the_bayesian_reading_weighs_the_energy_by_its_constants(qtbot, segmented, panel, summed):
    summed()
    qtbot.mouseClick(panel.bayesian, LEFT, pos=QPoint(6, panel.bayesian.height() // 2))
    panel.constants[1].setValue(2)
    summed()
    energy = segmented.session.outcome.run.energy()
    np.testing.assert_allclose(curves(panel.energy)["log posterior"].y, -energy.data - 2 * energy.linking)
    assert segmented.commands["bayesian"].isChecked()


def test_the_energy_is_summed_only_while_it_is_seen(qtbot, segmented, summed, settle):
    summed()
    segmented.docks["Dynamics"].hide()
    use(segmented, settle, "safe")
    qtbot.wait(300)
    settle(segmented)
    assert not segmented.findChild(Plots).has_energy(segmented.session.outcome)
    segmented.docks["Dynamics"].show()
    summed()


def test_a_slow_energy_does_not_hold_up_the_next_result(qtbot, segmented, summed, settle, monkeypatch):
    summed()
    session, began, release = segmented.session, threading.Event(), threading.Event()
    monkeypatch.setattr(
        type(session.outcome.run), "energy", lambda *_: (began.set(), release.wait(60), None)[2]
    )
    try:
        session.edit("Method", replace(session.project, method="safe"))
        qtbot.waitUntil(began.is_set, timeout=60_000)
        session.undo()
        qtbot.waitUntil(lambda: session.runner.current is not None, timeout=30_000)
    finally:
        release.set()
    assert session.outcome.result.recipe.method == "augmented"


def test_dragging_t_is_one_marked_edit_that_the_result_follows(qtbot, segmented, panel, settle):
    session, derived = segmented.session, line(panel.choice, "T")
    seeds = session.outcome.run.timeline.front[0]
    drag(qtbot, panel.choice.view, derived.x, derived.x - 0.05, 0.5)
    settle(segmented)
    moved = line(panel.choice, "T")
    assert moved.overridden
    assert moved.x == session.outcome.run.timeline.threshold[0, 0] == pytest.approx(0.5, abs=0.01)
    assert session.outcome.run.timeline.front[0] != seeds
    assert len(session.document.undos) == 1
    session.undo()
    settle(segmented)
    assert line(panel.choice, "T") == derived


@pytest.mark.parametrize("how", ["double click", "command"])
def test_an_override_can_be_typed_and_reset(qtbot, segmented, panel, settle, monkeypatch, how):
    derived = line(panel.choice, "S_mid")
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (0.35, True))
    menu = panel.overrides.menu()
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text().startswith("S_mid")).trigger()
    settle(segmented)
    assert segmented.session.project.settings["augmented"] == {derived.key: 0.35}
    if how == "command":
        segmented.commands["reset-overrides"].trigger()
    else:
        qtbot.mouseDClick(panel.choice.view.viewport(), LEFT, pos=at(panel.choice.view, 0.35))
    settle(segmented)
    assert line(panel.choice, "S_mid") == derived
    assert not segmented.commands["reset-overrides"].isEnabled()


def test_with_live_update_off_a_moved_line_stays_and_the_plots_look_outdated(qtbot, segmented, panel):
    segmented.session.set_live(False)
    drag(qtbot, panel.choice.view, line(panel.choice, "T").x, 0.5)
    assert line(panel.choice, "T").x == pytest.approx(0.5, abs=0.01)
    qtbot.waitUntil(lambda: all("outdated" in card.heading.text() for card in (panel.choice, panel.waves)))
    assert panel.waves.view.plotItem.opacity() < 1
    segmented.session.undo()
    assert panel.waves.view.plotItem.opacity() == 1


def test_a_click_on_the_criterion_chooses_another_step(qtbot, segmented, panel, settle):
    use(segmented, settle, "grey-correlation")
    before = segmented.session.outcome
    step = before.run.report.criterion.chosen - 3
    drag(qtbot, panel.choice.view, step)
    settle(segmented)
    assert segmented.session.outcome.run.report.criterion.chosen == line(panel.choice, "step").x == step
    assert (segmented.session.outcome.labels != before.labels).any()


def test_each_channel_has_its_own_densities(qtbot, window, settle):
    open_scene(window, settle, scenes.colour(64), "augmented")
    panel = window.docks["Dynamics"].contents()
    qtbot.keyClick(panel.page, Key.Key_Down)
    settle(window)
    assert panel.page.currentText() == "Green"
    assert {each.key[-2:] for each in panel.choice.view.chart.lines} == {"_2"}


def test_keys_move_by_waves_and_steps(qtbot, segmented):
    session, timeline = segmented.session, segmented.session.outcome.run.timeline
    second = timeline.frames_of(2).start
    segmented.canvas.setFocus()
    for key, shifted, cursor in (
        (Key.Key_Right, False, 0), (Key.Key_Right, False, 1), (Key.Key_Right, True, second),
        (Key.Key_Left, False, second - 1), (Key.Key_Left, True, 0), (Key.Key_Left, False, 0),
        (Key.Key_End, False, None), (Key.Key_Left, False, len(timeline) - 1), (Key.Key_Right, False, None),
    ):  # fmt: skip
        qtbot.keyClick(segmented.canvas, key, SHIFT if shifted else Qt.KeyboardModifier.NoModifier)
        assert session.cursor == cursor


def test_a_slider_with_the_focus_keeps_the_arrows(qtbot, segmented):
    slider = segmented.docks["Method"].contents().form.controls["radius"].slider
    slider.setFocus()
    qtbot.keyClick(slider, Key.Key_Right)
    assert segmented.session.cursor is None
    assert "radius" in segmented.session.project.settings["augmented"]


def test_one_cursor_joins_the_plots_and_the_scrubber(qtbot, segmented, panel, summed):
    summed()
    drag(qtbot, panel.energy.view, 0, 2)
    scrubber = panel.transport.scrubber
    assert segmented.session.cursor == panel.waves.view.cursor_x == scrubber.value() == 2
    assert panel.transport.where.text() == "step 1 of 2, wave 2"
    qtbot.mouseClick(scrubber, LEFT, pos=QPoint(scrubber.width() - 2, scrubber.height() // 2))
    assert segmented.session.cursor is panel.waves.view.cursor_x is None


def test_playing_keeps_to_the_clock_however_many_waves_there_are(qtbot, window, settle, monkeypatch):
    open_scene(window, settle, scenes.spiral(96), "safe")
    session, player, now = window.session, window.findChild(Player), [0.0]
    frames = len(session.outcome.run.timeline)
    assert frames > 2000
    monkeypatch.setattr("pcnn_desktop.gui.dynamics.player.monotonic", lambda: now[0])
    window.canvas.setFocus()
    qtbot.keyClick(window.canvas, Key.Key_K)
    now[0] = 5
    qtbot.waitUntil(lambda: session.cursor == frames // 2)
    now[0] = 10.01
    qtbot.waitUntil(lambda: session.cursor is None)
    assert not player.playing
    assert not window.commands["play"].isChecked()


def test_a_new_result_does_not_wait_for_the_animation(segmented, settle):
    segmented.commands["play"].trigger()
    use(segmented, settle, "safe")
    assert segmented.session.cursor is None
    assert not segmented.findChild(Player).playing


def test_a_setting_keeps_the_cursor_and_the_playback_and_a_stroke_does_not(segmented, settle, monkeypatch):
    session, player = segmented.session, segmented.findChild(Player)

    def moment():
        timeline = session.outcome.run.timeline
        return timeline.step[session.cursor], timeline.wave[session.cursor]

    def set_smoothness(value):
        session.edit("Set", session.project.with_settings("competitive", smoothness=value))
        settle(segmented)

    use(segmented, settle, "competitive")
    session.seek(session.outcome.run.timeline.frames_of(1)[3])
    set_smoothness(0)
    assert moment() == (1, 0)
    set_smoothness(8)
    assert moment() == (1, 3)
    set_smoothness(0.3)
    session.seek(session.outcome.run.timeline.frames_of(2).start)
    assert moment() == (2, 0)
    monkeypatch.setattr("pcnn_desktop.gui.dynamics.player.monotonic", lambda: 0)
    player.play()
    set_smoothness(0.1)
    assert player.playing and moment() == (2, 0)
    shown = session.project_image
    session.edit("Paint", session.project.with_image(replace(shown, marks=shown.marks[::-1])))
    settle(segmented)
    assert session.cursor is None and not player.playing


def test_the_wheel_zooms_both_plots_of_waves(qtbot, segmented, panel, summed):
    summed()
    view, whole = panel.waves.view, panel.waves.view.x_range
    point = QPointF(at(view, 1))
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(view.viewport(), QWheelEvent(point, point, QPoint(), QPoint(0, 120), *plain))
    assert view.x_range == panel.energy.view.x_range != whole
    qtbot.mouseDClick(view.viewport(), LEFT, pos=point.toPoint())
    assert panel.energy.view.x_range == whole


def test_lines_and_curves_explain_themselves(segmented, panel, settle):
    session, threshold = segmented.session, line(panel.choice, "T")
    renamed = replace(session.project.classes[1], name="<b>Square</b>")
    session.edit("Rename", session.project.with_classes([renamed]))
    settle(segmented)
    assert f"T of <b>Square</b>: {threshold.x:.5g}" in panel.choice.view.explain(
        QPointF(at(panel.choice.view, threshold.x))
    )
    assert "<b>Square" not in panel.choice.heading.text()
    front = session.outcome.run.timeline.front[1]
    assert f"Front: {front}\n" in panel.waves.view.explain(QPointF(at(panel.waves.view, 1)))


def test_a_free_run_shows_its_time_signature_and_no_energy(segmented, panel, settle, summed):
    use(segmented, settle, "icm")
    summed()
    pulses = segmented.session.outcome.result.pulses
    np.testing.assert_array_equal(curves(panel.waves)["Pulses"].y, pulses.sum(axis=(1, 2)))
    assert panel.energy.isHidden() and panel.bayesian.isHidden()


def test_redrawing_leaves_nothing_behind(segmented, panel, summed):
    summed()
    before = len(panel.choice.view.scene().items())
    for name in ("dark", "light"):
        theme.apply(name)
        QApplication.processEvents()
        assert panel.choice.view.backgroundBrush().color().name() == theme.colours().base
    assert len(panel.choice.view.scene().items()) == before


def test_a_long_title_is_cut_between_words(panel):
    panel.choice.show_chart(replace(panel.choice.view.chart, title="Feeding of the pixels " * 9))
    heading = panel.choice.heading
    assert heading.text().endswith("…</b>") and heading.sizeHint().width() <= heading.width()


def test_an_axis_has_room_for_ticks_that_are_wider_than_its_ends(panel):
    view = panel.energy.view
    view.show_chart(Chart("", "", curves=(Curve("", np.arange(2.0), np.array([0, -1e6])),)))
    assert view.plotItem.getAxis("left").maximumWidth() > view.fontMetrics().horizontalAdvance("−800k") + 8
