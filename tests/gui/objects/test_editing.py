"""Seeing the objects, finishing them by hand, and asking about them."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

import pcnn_desktop as pcnn
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.storage.project_file import open_project, save_project

SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
LEFT = Qt.MouseButton.LeftButton
LOOP = [(80 + 12 * np.sin(angle), 160 + 12 * np.cos(angle)) for angle in np.linspace(0, 6, 20)]


def ids(window):
    return window.session.runner.current.result.objects.ids


def colour_at(window, row, column):
    grid = window.canvas.picture.grid
    return window.canvas.picture.rgb[
        round(row * grid.scale) - grid.top, round(column * grid.scale) - grid.left
    ]


def test_objects_are_tinted_and_counted_and_the_background_is_not(plate, settle):
    shown = colour_at(plate, 30, 120).tolist(), colour_at(plate, 10, 80).tolist()
    assert plate.canvas.picture.legend[0][0] == "Class 2: 6 objects"
    plate.commands["show-result"].trigger()
    settle(plate)
    assert colour_at(plate, 30, 120).tolist() != shown[0] and colour_at(plate, 10, 80).tolist() == shown[1]


@pytest.mark.parametrize(
    ("title", "points", "held", "count", "check"),
    [
        ("Delete object", [(40, 120)], CTRL, 5, lambda ids: not ids[40, 120]),
        ("Cut object", [(20, 120), (60, 120)], None, 7, lambda ids: 0 != ids[40, 112] != ids[40, 128] != 0),
        ("Merge objects", [(40, 120), (40, 200)], None, 5, lambda ids: ids[40, 120] == ids[40, 200] != 0),
        ("Add object", LOOP, None, 7, lambda ids: ids[80, 160]),
        ("Repaint border", [(40, 120), (40, 145)], SHIFT, 6, lambda ids: ids[40, 143] == ids[40, 120]),
        ("Repaint border", [(40, 145), (40, 128)], SHIFT, 6, lambda ids: not ids[40, 131]),
    ],
)
def test_each_edit_is_one_gesture_and_one_step_of_undo(
    plate, settle, mouse, title, points, held, count, check
):
    before, run = ids(plate), plate.session.outcome.run
    plate.commands["tool-edit"].trigger()
    mouse(*points, held=held or Qt.KeyboardModifier.NoModifier)
    settle(plate)
    assert [each.title for each in plate.session.document.undos] == [title]
    assert ids(plate).max() == count and check(ids(plate)) and plate.session.outcome.run is run
    assert np.array_equal(ids(plate)[100:] > 0, before[100:] > 0)
    plate.session.undo()
    settle(plate)
    assert np.array_equal(ids(plate), before)


def test_edits_that_outrun_the_picture_build_on_each_other(plate, settle, mouse):
    plate.session.set_live(False)
    plate.commands["tool-edit"].trigger()
    mouse((20, 120), (60, 120))
    mouse((40, 128), held=CTRL)
    settle(plate)
    assert ids(plate).max() == 6 and ids(plate)[40, 112] and not ids(plate)[40, 128]


def test_keys_change_the_class_make_an_outline_and_delete(plate, settle, mouse, qtbot):
    session = plate.session
    session.edit("Add class", session.project.with_classes([session.project.new_class()]))
    session.show(tool="edit", label=3)
    mouse((40, 120), press=False)
    plate.commands["reclass-object"].trigger()
    settle(plate)
    assert session.outcome.labels[40, 120] == 3 and len(session.project_image.marks) == 2
    mouse((120, 200), press=False)
    plate.commands["make-outline"].trigger()
    settle(plate)
    assert [(mark.label, mark.object_id) for mark in session.project_image.marks[2:]] == [(2, 1)]
    plate.commands["make-outline"].trigger()
    settle(plate)
    assert len(session.project_image.marks) == 2
    mouse((120, 120))
    settle(plate)
    qtbot.keyClick(plate.canvas, Qt.Key.Key_Delete)
    settle(plate)
    assert ids(plate).max() == 5 and not ids(plate)[120, 120]


def test_a_closed_stroke_becomes_an_outline_of_all_that_it_encloses(plate, settle, mouse):
    plate.session.show(label=2)
    mouse(*[(row - 40, column + 40) for row, column in LOOP], (40, 212))
    plate.commands["tool-select"].trigger()
    mouse((40, 212))
    plate.commands["make-outline"].trigger()
    assert (
        plate.session.project_image.marks[-1].object_id
        and plate.session.project_image.samples(0)[40, 200] == 2
    )


def test_a_row_and_its_object_find_each_other(plate, settle, mouse, qtbot):
    plate.commands["object-table"].trigger()
    settle(plate)
    table = plate.docks["Objects"].contents().table
    assert plate.docks["Objects"].width() == plate.width()
    plate.commands["tool-edit"].trigger()
    mouse((120, 120))
    settle(plate)
    assert table.cells.table.rows[table.currentIndex().row()][0] == ids(plate)[120, 120]
    plate.canvas.zoom(30)
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.cells.index(3, 0)).center())
    settle(plate)
    rows, columns = np.nonzero(ids(plate) == 4)
    assert all(plate.canvas.view.index_of(*each) for each in zip(rows, columns, strict=True))


def test_a_line_on_the_histogram_makes_a_group_or_a_filter(plate, settle, qtbot):
    plate.commands["object-table"].trigger()
    settle(plate)
    panel = plate.docks["Objects"].contents()
    histogram = panel.editor.histogram
    qtbot.mouseClick(histogram, LEFT, pos=QPoint(round(histogram.x_of(300)), 20))
    settle(plate)
    assert plate.session.project.cleanup["groups"].startswith("Positive: Mean (GFP) > ")
    assert sorted(row[2] for row in panel.table.cells.table.rows) == ["no"] * 3 + ["yes"] * 3
    assert plate.canvas.picture.legend[1][0] == "Positive: 3 (50%)"
    panel.editor.show_column("Centroid x")
    panel.editor.use.setCurrentIndex(panel.editor.use.findData("keep<"))
    qtbot.keyClicks(panel.editor.value, "150\r")
    settle(plate)
    assert plate.session.project.cleanup["filters"] == "Centroid x < 150 pixel"
    assert panel.caption.text() == "4 objects" and len(plate.session.document.undos) == 2


def test_an_approved_image_stays_as_it_is(plate, settle, mouse, answers, tmp_path):
    before = ids(plate)
    plate.commands["approve"].trigger()
    settle(plate)
    mouse((35, 115), (45, 125))
    plate.commands["tool-edit"].trigger()
    mouse((40, 200), held=CTRL)
    answers.append(tmp_path / "plate.pcnn")
    plate.commands["save"].trigger()
    settle(plate)
    assert np.array_equal(ids(plate), before) and "approved" in plate.warnings.pop()
    assert open_project(tmp_path / "plate.pcnn").images[0].approval
    plate.commands["approve"].trigger()
    settle(plate)
    assert plate.session.outcome.labels[40, 120] == 1


@pytest.mark.parametrize(("command", "count"), [("export-cut-out", 1), ("export-class-cut-out", 6)])
def test_a_cut_out_is_clear_around_its_objects(plate, settle, mouse, answers, tmp_path, command, count):
    plate.session.show(label=2)
    mouse((40, 120), press=False)
    answers.append(tmp_path / "cut.png")
    plate.commands[command].trigger()
    settle(plate)
    alpha, inside = np.asarray(Image.open(tmp_path / "cut.png"))[..., 3], ids(plate) > 0
    inside &= (ids(plate) == ids(plate)[40, 120]) | (count > 1)
    assert np.array_equal(
        alpha, 255 * inside[np.ix_(*(range(each.min(), each.max() + 1) for each in np.nonzero(inside)))]
    )


def test_edits_work_on_a_result_at_a_coarser_resolution(plate, settle, mouse):
    plate.session.edit("Reduce", plate.session.project.with_reduction(2))
    settle(plate)
    plate.commands["tool-edit"].trigger()
    mouse((20, 120), (60, 120))
    mouse((40, 128), held=CTRL)
    settle(plate)
    counted = plate.session.outcome.objects.counted
    assert counted.count == 6 and counted.ids[20, 56] and not counted.ids[20, 64]


def test_a_file_of_objects_gives_outlines_or_a_truth(plate, settle, answers, tmp_path):
    some = ids(plate) * (ids(plate) < 6)
    Image.fromarray(some.astype(np.uint16)).save(tmp_path / "ids.png")
    answers.extend([tmp_path / "ids.png"] * 2)
    plate.commands["load-truth"].trigger()
    settle(plate)
    scores = dict(plate.docks["Compare"].contents().scores.cells.table.rows)
    assert (scores["Object F1"], scores["Objects found"], scores["True objects"]) == (10 / 11, 6, 5)
    assert [words for words, _ in plate.canvas.picture.legend][::2] == ["Matched: 5", "Missed: 0"]
    plate.commands["load-outlines"].trigger()
    answers.append(tmp_path / "plate.pcnn")
    settle(plate)
    plate.commands["save"].trigger()
    settle(plate)
    saved = open_project(tmp_path / "plate.pcnn").images[0]
    assert [(mark.label, mark.object_id) for mark in saved.marks[2:]] == [(2, each) for each in range(1, 6)]
    assert np.array_equal(saved.true_objects[0], some)


def test_the_object_layer_plays_and_is_probed_like_any_run(plate, settle, mouse):
    session, labelling = plate.session, plate.session.outcome.run
    plate.commands["object-layer"].trigger()
    plate.commands["tool-probe"].trigger()
    settle(plate)
    assert (
        np.array_equal(session.outcome.run.labels, ids(plate)) and session.outcome.result.runs[0] is labelling
    )
    mouse((40, 130))
    for field in (None, *session.outcome.run.fields, "edges", "smoothed"):
        session.show(field=field)
        session.seek(len(session.outcome.run.timeline) // 2)
        settle(plate)
        assert plate.canvas.shown.content.run is session.outcome.run
    plate.commands["object-layer"].trigger()
    settle(plate)
    assert session.outcome.run is labelling


def test_an_edit_from_before_any_samples_takes_the_class_that_is_found_under_it(
    window, cells, settle, mouse, tmp_path
):
    session, sampled = window.session, cells.images[0]
    session.open(Document(cells.with_image(replace(sampled, marks=()))))
    session.run()
    settle(window)
    window.commands["tool-edit"].trigger()
    mouse((40, 120), (40, 200))
    settle(window)
    marks = tuple(replace(mark, label=3) if mark.label == 2 else mark for mark in sampled.marks)
    project = session.project.with_classes([session.project.new_class()]).without_class(2)
    save_project(project.with_image(replace(project.images[0], marks=marks)), tmp_path / "a.pcnn")
    assert pcnn.segment_project(tmp_path / "a.pcnn").objects.table["Class number"].tolist() == [3] * 5
