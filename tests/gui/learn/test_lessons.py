import re
import shutil
import sys
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt

from pcnn_desktop.core.bundled import resource
from pcnn_desktop.core.compiling import compiler
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.runner import Outcome, Request
from pcnn_desktop.gui.dynamics.player import Player
from pcnn_desktop.gui.dynamics.plots import PLOTS, Plots
from pcnn_desktop.gui.files.opening import open_example
from pcnn_desktop.gui.learn.guide import Guide
from pcnn_desktop.gui.learn.lessons import Lesson, lessons, tour
from pcnn_desktop.gui.learn.neuron_pane import NeuronPane
from pcnn_desktop.gui.learn.panel import LessonPanel
from pcnn_desktop.gui.learn.preparing import prepare
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.render.compose import compose
from pcnn_desktop.render.content import PictureContent
from pcnn_desktop.render.grid import Grid
from tests.gui.learn.claims import CHECKS, Reader

WORDS_A_MINUTE = 130
PLOT_WORDS = {
    "densities": "the densities|plot (that )?scores",
    "waves": "time signature",
    "energy": "energy plot",
    "neuron": "The drawing|the drawing",
    "traces": "trace",
}
RELEASED_LESSON = """
title = "Mine"
summary = "Written by the manual of 1.0.0"

[every_page]
scene = "scenes.three_classes"
method = "augmented"

[pages.own]
title = "All the plots"
text = "And the probe."
options = { seed = 2 }
samples = "truth"
settings = { radius = 1.0 }
controls = ["augmentation"]
display = { opacity = 0.2, show_errors = true, contrast = [0, 1] }
pins = [[3, 4]]
frame = 2
bayesian = true
scored = true

[pages.borrowed]
like = "two-tails/overlap"
text = "Other words, which may speak of any plot."
method = "safe"
play = true
"""


def visible_docks(window):
    return {title for title, dock in window.docks.items() if not dock.isHidden()}


def plots_on_show(window):
    panel, pane = window.docks["Dynamics"].contents(), window.findChild(NeuronPane)
    widgets = {"densities": panel.choice, "waves": panel.waves, "energy": panel.energy}
    widgets |= {"neuron": pane.drawing, "traces": pane.traces[0]} if pane else {}
    widgets |= {"probe": window.docks["Probe"]}
    return {name for name, each in widgets.items() if each.isVisible() and each.x() >= 0}


def plots_spoken_of(page):
    return {name for name, words in PLOT_WORDS.items() if re.search(words, page.text)}


def play_through(window, settle, qtbot, guide, check_of):
    def drawn():
        drawing = window.docks["Dynamics"].contents().drawing
        assert not drawing.isActive() and plots_on_show(window) == plots_spoken_of(guide.page)

    for name, page in guide.lesson.pages.items():
        assert guide.page is page and not window.session.runner.problem
        assert window.commands["play"].isChecked() == page.play
        assert page.play or window.session.cursor == page.frame
        qtbot.waitUntil(drawn, timeout=30_000)
        if page.play:
            window.commands["finish"].trigger()
        check_of(name, page)(Reader(window, settle, page))
        window.commands["next-page"].trigger()
        settle(window)
    assert not window.warnings


def test_the_lessons_are_in_the_order_of_their_numbers():
    assert [*lessons()][8:] == ["real-pictures", "competition", "objects", "fusion"]


@pytest.mark.parametrize("lesson", lessons())
def test_each_page_shows_what_its_text_claims(window, settle, qtbot, start, lesson):
    play_through(
        window, settle, qtbot, start(f"lesson-{lesson}"), lambda name, page: CHECKS[f"{lesson}/{name}"]
    )


def test_the_tour_is_true_and_leaves_nothing_to_compile(window, settle, qtbot, start):
    by_text = {
        page.text: f"{key}/{name}" for key, each in lessons().items() for name, page in each.pages.items()
    }
    guide = start("tour")
    compiled = compiler.finished
    for _ in guide.pages[1:]:
        window.commands["next-page"].trigger()
        settle(window)
    assert compiler.finished == compiled
    play_through(
        window,
        settle,
        qtbot,
        start("tour"),
        lambda name, page: CHECKS[by_text.get(page.text, f"tour/{name}")],
    )


def thumbnail(prepared):
    """What stays on the canvas, so small that noise averages out. A loop is taken a third of the way in."""
    page, project, display = prepared.page, prepared.project, prepared.display
    image = project.images[0]
    outcome = Outcome.of(Request(project, image, 0, False, display.object_layer), None, Cache(), silent)
    frame = len(outcome.run.timeline) // 3 if page.loop else page.frame
    content = PictureContent(project, image, 0, outcome.shown, frame, display)
    picture = compose(content, Grid.over(View.whole(image.image.shape), 384))
    return cv2.resize(picture.rgb, (48, 48), interpolation=cv2.INTER_AREA).astype(int)


@pytest.mark.parametrize("together", [lessons().values(), [tour()]], ids=["lessons", "tour"])
def test_no_two_pages_show_the_same_picture(together):
    pictures = [(each.page.title, thumbnail(each)) for lesson in together for each in prepare(lesson, silent)]
    alike = [
        (title, other_title)
        for (title, picture), (other_title, other) in combinations(pictures, 2)
        if (np.abs(picture - other).max(axis=2) > 24).mean() < 0.05
    ]
    assert not alike


@pytest.mark.parametrize("lesson", [*lessons().values(), tour()], ids=lambda each: each.title)
def test_a_scene_is_plain_before_it_is_coloured(lesson):
    seen = []
    for page in lesson.pages.values():
        if (scene := (page.scene, page.options)) not in seen:
            seen.append(scene)
            display = page.display
            assert display.get("show_result") is False or display.get("opacity") == 0, page.title
            assert not (display.get("field") or display.get("show_errors")), page.title


def test_a_page_that_loops_plays_on_and_the_users_run_does_not(segmented, qtbot, start, monkeypatch):
    now, player = [0.0], segmented.findChild(Player)
    monkeypatch.setattr("pcnn_desktop.gui.dynamics.player.monotonic", lambda: now[0])
    page = start("lesson-autowaves").page
    now[0] += 1.5 * page.seconds
    qtbot.waitUntil(lambda: segmented.session.cursor != 0)
    assert player.playing and segmented.session.cursor == page.settings["steps"] // 2
    segmented.commands["end-lesson"].trigger()
    assert not player.looping


def test_a_page_without_plots_leaves_their_room_to_the_canvas(window, settle, start, qtbot):
    guide, dock = start("lesson-two-tails"), window.docks["Dynamics"]
    qtbot.waitUntil(lambda: dock.height() < 0.1 * window.height())
    guide.turn(1)
    qtbot.waitUntil(lambda: dock.height() > 0.25 * window.height())


def test_a_lesson_written_for_the_first_release_has_all_its_plots_and_docks(
    window, settle, qtbot, tmp_path, monkeypatch
):
    shutil.copytree(resource("lessons"), tmp_path / "lessons")
    (tmp_path / "lessons" / "10-mine.toml").write_text(RELEASED_LESSON)
    monkeypatch.setattr(sys.modules[Lesson.__module__], "resource", tmp_path.joinpath)
    guide, everything = window.findChild(Guide), {"densities", "waves", "energy"}
    guide.start(lessons.__wrapped__()["mine"])
    settle(window)
    qtbot.waitUntil(lambda: plots_on_show(window) == everything | {"probe"})
    assert len(guide.pages) == 2 and window.session.cursor == 2 and "Method" in visible_docks(window)
    guide.turn(1)
    settle(window)
    qtbot.waitUntil(lambda: plots_on_show(window) == everything)
    assert window.commands["play"].isChecked() and not window.warnings


def test_the_tour_can_be_read_aloud_in_five_minutes():
    assert 3 < sum(len(page.text.split()) for page in tour().pages.values()) / WORDS_A_MINUTE < 5


def test_keys_turn_the_pages_and_reset_the_scene(window, settle, start, qtbot):
    guide, up, down = start("lesson-capture"), Qt.Key_PageUp, Qt.Key_PageDown
    for key, index in ((up, 0), (down, 1), (down, 2), (down, 3), (up, 2)):
        qtbot.keyClick(window.canvas, key)
        assert guide.index == index
    window.findChild(LessonPanel).form.controls["beta"].set(0.1)
    window.session.show(field="arrival")
    settle(window)
    assert window.session.outcome.result.recipe.settings["beta"] == 0.1
    qtbot.keyClick(window.canvas, Qt.Key_Home)
    settle(window)
    assert window.session.outcome.result.recipe.settings["beta"] == 0.7
    assert window.session.display.field is None and window.commands["play"].isChecked()


def test_the_score_follows_the_controls(window, settle, start):
    start("lesson-real-pictures").turn(1)
    settle(window)
    panel = window.findChild(LessonPanel)
    before = panel.score.text()
    panel.form.controls["cap"].set(True)
    settle(window)
    assert float(before.partition("%")[0]) + 5 < float(panel.score.text().partition("%")[0])


def test_the_users_work_comes_back_as_it_was(segmented, settle, start):
    session = segmented.session
    session.edit("Set", session.project.with_settings("augmented", radius=1.0))
    session.show(tool="wand", opacity=0.2)
    before = session.document, session.project, session.display, visible_docks(segmented)
    start("lesson-one-neuron")
    assert "Classes" not in visible_docks(segmented)
    start("lesson-energy").turn(3)
    settle(segmented)
    segmented.commands["end-lesson"].trigger()
    settle(segmented)
    assert (session.document, session.project, session.display, visible_docks(segmented)) == before
    assert session.document.modified and session.runner.current
    assert not segmented.commands["bayesian"].isChecked()
    assert segmented.findChild(LessonPanel).isHidden() and segmented.findChild(NeuronPane).isHidden()
    assert segmented.findChild(Plots).shown == PLOTS


def test_opening_something_else_ends_the_lesson(window, settle, start):
    guide = start("lesson-capture")
    open_example(window, "three-classes")
    settle(window)
    assert guide.lesson is None and "Classes" in visible_docks(window)


def test_presenting_keeps_canvas_and_plots_and_leaving_restores_the_layout(segmented, qtbot):
    before = visible_docks(segmented), segmented.font(), segmented.corner(Qt.BottomRightCorner)
    height, width = segmented.fontMetrics().height(), segmented.docks["Method"].width()
    qtbot.keyClick(segmented.canvas, Qt.Key_F5)
    assert segmented.isFullScreen() and visible_docks(segmented) == {"Dynamics"}
    assert (
        segmented.menuBar().isHidden() and segmented.toolbar.isHidden() and segmented.statusBar().isHidden()
    )
    assert segmented.fontMetrics().height() > height
    segmented.commands["stop-presenting"].trigger()
    assert not segmented.isFullScreen() and segmented.menuBar().isVisible() and segmented.toolbar.isVisible()
    assert (visible_docks(segmented), segmented.font(), segmented.corner(Qt.BottomRightCorner)) == before
    qtbot.waitUntil(lambda: segmented.docks["Method"].width() == width)


def test_a_presented_lesson_ends_on_a_clean_start_screen(window, settle, start):
    start("lesson-one-neuron")
    window.commands["present"].trigger()
    window.commands["next-page"].trigger()
    assert window.isFullScreen() and visible_docks(window) == {"Dynamics"}
    window.commands["end-lesson"].trigger()
    assert window.session.project_image is None and not window.isFullScreen() and not visible_docks(window)
    open_example(window, "three-classes")
    settle(window)
    assert {"Classes", "Method", "Dynamics"} <= visible_docks(window) and window.toolbar.isVisible()


def test_a_page_that_names_no_plots_brings_the_method_to_the_front(segmented, settle, qtbot):
    segmented.docks["Measure"].present()
    page = replace(lessons()["autowaves"].pages["ring"], plots=None)
    segmented.findChild(Guide).start(Lesson("Mine", "", {"ring": page}))
    settle(segmented)
    qtbot.waitUntil(lambda: segmented.docks["Method"].x() > 0)  # Those behind are put off screen.
