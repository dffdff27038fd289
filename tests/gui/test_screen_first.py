"""What is in view is segmented first, and what a stroke changed is shown."""

import gc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt

import pcnn_desktop as pcnn
from pcnn_desktop.comparison import trials
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marks import Mark, marks_of
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes
from pcnn_desktop.gui.app import on_screen, runner
from pcnn_desktop.gui.debugger.gallery import Gallery
from pcnn_desktop.gui.debugger.probing import Prober
from pcnn_desktop.pipeline import tile_store, tiles
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.render.compose import compose

BOX = View(600, 700, 680, 800)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(on_screen, "SCREEN_PIXELS", 150_000)
    scene = scenes.three_classes(1024)
    return Project((ProjectImage(scene.image, marks_of(scene.samples[None])),), method="augmented")


@pytest.fixture
def slide(window, large, settle, monkeypatch):
    """A window on an image that counts as too large for memory."""
    monkeypatch.setattr(runner, "fits_in_memory", lambda *image, volume: False)
    window.session.open(Document(large))
    settle(window)
    return window


def outcomes_of(session):
    seen = []
    session.result_changed.connect(lambda: session.outcome in (None, *seen) or seen.append(session.outcome))
    return seen


def look_at(window, box, settle):
    window.canvas.zoom_to(box)
    window.canvas.frame_rate.rested.emit()
    settle(window)


def test_the_view_comes_first_and_the_whole_follows(window, large, settle):
    session, seen = window.session, outcomes_of(window.session)
    session.open(Document(large))
    settle(window)
    assert [each.preview for each in seen] == [True, False] and session.runner.current

    look_at(window, BOX, settle)
    assert len(seen) == 2
    session.edit("Radius", session.project.with_settings("augmented", radius=2))
    settle(window)
    view, whole = seen[2:]
    assert not view.preview and view.extent.overlap(window.canvas.view) == window.canvas.view
    assert view.labels.size < whole.labels.size / 2 and session.runner.current is whole
    assert (view.labels[view.extent.part_in(BOX).slices] == whole.labels[BOX.slices]).mean() > 0.995


def test_an_image_too_large_for_memory_is_segmented_as_it_is_looked_at(slide, large, settle):
    session, whole = slide.session, result_of(large, large.images[0]).labels
    assert session.outcome.preview and not session.runner.busy
    for box in (BOX, View(100, 100, 180, 200)):
        look_at(slide, box, settle)
        outcome = session.runner.exact
        assert (outcome.labels[outcome.extent.part_in(box).slices] == whole[box.slices]).mean() > 0.995
    look_at(slide, View(110, 110, 170, 190), settle)
    assert session.runner.exact is outcome and session.runner.current is None


def test_the_probe_of_a_preview_says_to_zoom_in(slide, settle):
    slide.canvas.probed.emit((640, 750), False)
    settle(slide)
    hint = slide.docks["Probe"].contents().hint
    assert hint.isVisible() and "Zoom in" in hint.text()


def test_the_picture_and_the_probe_of_a_part_are_where_its_pixels_are(slide, settle):
    session, canvas = slide.session, slide.canvas
    look_at(slide, BOX, settle)
    session.show(field="feeding", pins=((640, 750),))
    settle(slide)
    reading, grid = slide.findChild(Prober).focus, canvas.picture.grid
    assert reading.pixel == (640, 750) and (641, 750) in [(n.row, n.column) for n in reading.probe.neighbours]
    shown = canvas.picture.values[int(640.5 * grid.scale) - grid.top, int(750.5 * grid.scale) - grid.left]
    assert shown == pytest.approx(reading.trace().stimulus, rel=1e-3)
    assert shown == pytest.approx(session.project_image.image.pixels[0, 640, 750, 0], abs=0.01)


def test_a_stroke_shows_for_a_moment_what_it_changed(segmented, qtbot, settle):
    session, flash, before = segmented.session, segmented.canvas.flash, segmented.session.outcome.labels
    session.edit("Radius", session.project.with_settings("augmented", radius=2))
    session.undo()
    settle(segmented)
    assert flash.shown is None

    shown = []
    flash._fade.valueChanged.connect(lambda: shown.append(flash.shown))
    wrong = Mark(2, 0, np.array([[row, 0, 128] for row in range(80, 90)], np.int32), order=1)
    marked = session.project_image
    session.edit("Paint", session.project.with_image(replace(marked, marks=(*marked.marks, wrong))))
    qtbot.waitUntil(lambda: any(shown), timeout=60_000)
    found, changed = next(filter(None, shown)), before != session.outcome.labels
    rows, columns = found.grid.under(changed.shape)
    assert changed.any() and ((found.rgba[..., 0] > 0) == changed[np.ix_(rows, columns)]).all()
    qtbot.waitUntil(lambda: flash.shown is None)


def test_the_brush_follows_the_zoom_on_a_large_image(window, settle):
    window.session.open(Document(Project((ProjectImage(as_image(np.zeros((3000, 3000), np.uint8))),))))
    settle(window)
    assert window.canvas.tool_state.brush_size == 30
    look_at(window, BOX, settle)
    assert window.canvas.tool_state.brush_size == 3


def test_long_strokes_are_made_in_the_background_and_none_is_lost(segmented, settle):
    tools, before = segmented.canvas.tool_state, len(segmented.session.project_image.marks)
    for row in (80, 82):
        tools.commit_in_background("Paint", partial(tools.pen.drawn, spans=np.array([[row, 0, 9]], np.int32)))
    settle(segmented)
    assert [mark.spans[0, 0] for mark in segmented.session.project_image.marks[before:]] == [80, 82]


def test_a_coarser_resolution_gives_a_final_result(window, large, settle):
    window.session.open(Document(large.with_reduction(2)))
    choice = window.docks["Method"].contents().extent.resolution
    choice.setCurrentIndex(choice.findData(4))
    choice.activated.emit(choice.currentIndex())
    settle(window)
    outcome = window.session.runner.current
    assert outcome.labels.shape == (256, 256) and outcome.objects and not window.canvas.warnings()


def test_a_drawn_region_is_all_that_is_segmented_and_measured(window, large, qtbot, settle):
    session, canvas = window.session, window.canvas
    session.open(Document(large))
    settle(window)
    window.commands["draw-region"].trigger()
    qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=canvas.to_widget(500, 600).toPoint())
    qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=canvas.to_widget(700, 900).toPoint())
    settle(window)
    region = session.project_image.region
    assert np.allclose(region.shape, (200, 300), atol=9)
    assert session.runner.exact.screen.view == region and session.runner.current is None

    window.docks["Measure"].present()
    panel = window.docks["Measure"].contents()
    panel.measure_all.click()
    settle(window)
    table = panel.table.cells.table
    assert sum(cells[table.columns.index("Area")] for cells in table.rows) == np.prod(region.shape)
    window.commands["clear-region"].trigger()
    settle(window)
    assert session.runner.current


def test_a_views_labels_come_before_its_objects_on_a_clear_background(slide, settle):
    session, seen = slide.session, outcomes_of(slide.session)
    look_at(slide, BOX, settle)
    labels, objects = seen[-2:]
    assert labels.objects is None and objects.objects and labels.result is objects.result
    content, grid = slide.canvas.content(), slide.canvas.picture.grid
    early = compose(replace(content, objects_found=False), grid).rgb
    bare = compose(replace(content, result=None), grid).rgb
    background = content.resampling(grid).of(session.outcome.labels) == objects.result.background
    assert ((early == bare).all(axis=2) >= background).all() and (early != bare).any()


def with_truth(session, **more):
    truth = scenes.three_classes(1024).truth[None]
    session.edit("Truth", session.project.with_image(replace(session.project_image, truth=truth, **more)))
    return truth[0]


def test_scores_and_a_pinned_run_follow_the_view(slide, large, settle):
    session, truth = slide.session, with_truth(slide.session)
    slide.docks["Compare"].present()
    panel = slide.docks["Compare"].contents()
    look_at(slide, BOX, settle)
    slide.commands["pin-run"].trigger()
    session.edit("Method", replace(session.project, method="threshold"))
    pinned, now = (result_of(each, large.images[0]).labels for each in (large, session.project))
    for box in (BOX, View(100, 100, 180, 200)):
        look_at(slide, box, settle)
        seen, found = session.outcome.screen.view.slices, panel.comparison.answer
        assert found.scored.accuracy == pytest.approx((now == truth)[seen].mean())
        assert found.differing == pytest.approx((now != pinned)[seen].mean(), abs=0.002)
    assert "of the view" in panel.remark.text()
    session.edit("Resolution", session.project.with_reduction(2))
    settle(slide)
    assert not slide.commands["unpin-run"].isEnabled()


@pytest.mark.parametrize("region", [BOX, None])
def test_trials_keep_to_the_region_or_to_the_middle_of_the_view(slide, large, settle, monkeypatch, region):
    monkeypatch.setattr(trials, "fits_in_memory", runner.fits_in_memory)
    monkeypatch.setattr(trials, "_MIDDLE_SIDE", 50)
    truth = with_truth(slide.session, region=region)
    look_at(slide, BOX, settle)
    gallery = Gallery(slide.session)
    gallery.start(lambda plane: [trials.Candidate(name, name) for name in ("threshold", "otsu")])
    settle(slide)
    box = region or slide.session.runner.in_view.middle(50)
    right = result_of(replace(large, method="threshold"), large.images[0]).labels == truth
    assert gallery.trials[0].scores["Accuracy"] == pytest.approx(right[box.slices].mean())
    assert gallery.trials[1].scores and ("region" if region else "view") in gallery.status.text()


def test_a_region_is_segmented_once_for_all_exports_and_the_impossible_is_refused_first(
    window, large, settle, monkeypatch, tmp_path
):
    monkeypatch.setattr(tile_store, "tile_folder", lambda: tmp_path / "tiles")
    runs, real, session = [], tiles.TiledLabels._run, window.session
    monkeypatch.setattr(tiles.TiledLabels, "_run", lambda *given: runs.append(real(*given)))
    pcnn.save_image(large.images[0].image, tmp_path / "a.tif")
    shown = replace(large.images[0], image=pcnn.read_image(tmp_path / "a.tif"), region=BOX)
    session.open(Document(replace(large, images=(shown,))))
    for _ in range(2):
        assert session.full_result()(silent).labels.shape == BOX.shape
        gc.collect()
    warnings = []
    session.warned.disconnect()
    session.warned.connect(warnings.append)
    window.commands["export-pulse-matrix"].trigger()
    assert len(runs) == 1 and "cannot be had from tiles" in warnings[0]
    session.open(Document())
    settle(window)
    gc.collect()
    assert not [*(tmp_path / "tiles").iterdir()]
