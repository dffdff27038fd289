"""Each edit does its one thing, changes nothing else, and holds whatever a later run finds."""

from dataclasses import replace

import numpy as np
import pytest

from pcnn_desktop.core.marks import appended, spans_of
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.view import View
from pcnn_desktop.objects.components import find_components
from pcnn_desktop.objects.edits import apply_edits, edits_in, without_labels
from pcnn_desktop.objects.properties import bounding_boxes
from pcnn_desktop.project.painting.editing import ObjectEditor

ROWS, COLUMNS = np.mgrid[:80, :120]
XY = Section.plain(ROWS.shape)


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def on(mask):
    return {0: spans_of(mask)}


def field(grown=0):
    """A pair that has fused, and three that lie alone."""
    centres = ((20, 20), (20, 35), (20, 80), (55, 30), (55, 90))
    return 1 + np.any([disc(*centre, 10 + grown) for centre in centres], axis=0).astype(np.uint8)


def editor(labels, edits=(), background=1, first_plane=0):
    found = find_components(labels, background=background)
    labels, objects, boxes = apply_edits(labels, found, bounding_boxes(found), edits, background, first_plane)
    assert np.array_equal(np.bincount(objects.ids.ravel())[1:], objects.sizes[1:]) and objects.sizes[1:].all()
    assert np.array_equal(objects.classes[objects.ids][objects.ids > 0], labels[objects.ids > 0])
    assert np.array_equal(boxes, bounding_boxes(objects))
    return ObjectEditor(labels, objects, boxes, background, first_plane)


def masks(state):
    return {(state.objects.ids == each).tobytes() for each in range(1, state.objects.count + 1)}


OPERATIONS = {
    "delete": (lambda it: it.delete([it.at(XY, (20, 80))]), 1, 0),
    "merge": (lambda it: it.merge([it.at(XY, (20, 80)), it.at(XY, (55, 90))]), 2, 1),
    "cut": (lambda it: it.cut(XY, [(5, 27), (35, 29)]), 1, 2),
    "add": (lambda it: it.add(on(disc(60, 60, 6)), 2), 0, 1),
    "redraw": (lambda it: it.add(loop := on(disc(56, 31, 9)), 2, it.mostly_in(XY, loop)), 1, 1),
    "grow": (lambda it: it.grow(it.at(XY, (55, 30)), on(disc(55, 41, 4))), 1, 1),
    "trim": (lambda it: it.trim(on(disc(55, 41, 4))), 1, 1),
    "reclass": (lambda it: it.reclass(it.at(XY, (55, 30)), 3), 0, 0),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_edit_changes_only_its_objects_and_outlasts_a_rerun(name):
    operation, gone, new = OPERATIONS[name]
    before = editor(field())
    edits = appended((), operation(before))
    after = editor(field(), edits)
    assert (len(masks(before) - masks(after)), len(masks(after) - masks(before))) == (gone, new)
    assert np.array_equal(after.labels > 1, after.objects.ids > 0)
    for grown in (-2, 2):
        rerun = editor(field(grown), edits)
        assert rerun.objects.count == after.objects.count
        assert masks(after) - masks(before) <= masks(rerun)
        assert np.array_equal(rerun.labels == 3, after.labels == 3)


def test_a_cut_loses_no_pixel_and_spares_what_it_only_grazes_or_enters():
    before = editor(field())
    after = editor(field(), appended((), before.cut(XY, [(5, 27), (40, 27), (50, 40), (60, 37)])))
    assert np.array_equal(after.labels, before.labels) and after.objects.count == 5
    assert before.cut(XY, [(55, 70), (55, 90)]) == []


def test_a_neighbour_that_fuses_with_a_deleted_object_is_kept():
    before = editor(field())
    edits = appended((), before.delete([before.at(XY, (55, 30))]))
    fused = np.maximum(field(1), 1 + disc(55, 47, 8).astype(np.uint8))
    after = editor(fused, edits)
    kept = after.objects.ids == after.at(XY, (55, 47))
    assert kept[disc(55, 48, 6)].all() and not after.objects.ids[:, :33][40:].any()


def test_other_objects_keep_their_numbers_but_for_the_last():
    before = editor(field())
    after = editor(field(), appended((), before.delete([2])))
    assert [after.at(XY, place) for place in ((20, 20), (20, 80), (55, 30), (55, 90))] == [1, 0, 3, 2]


def test_with_no_background_a_deleted_object_takes_the_class_around_it():
    before = editor(field(), background=0)
    after = editor(field(), appended((), before.delete([before.at(XY, (20, 80))])), background=0)
    assert (after.labels[disc(20, 80, 10)] == 1).all() and after.objects.count == before.objects.count - 1


def test_edits_go_through_the_slices_of_a_volume():
    volume = np.stack([field(grown) for grown in (-9, -1, 0, -1, -20)])
    volume[0] = 1
    state = editor(volume, first_plane=10)
    edits = appended((), state.cut(XY.moved(12), [(5, 27), (35, 27)]))
    edits = appended(
        edits, (state := editor(volume, edits, first_plane=10)).delete([state.at(XY.moved(11), (55, 30))])
    )
    after = editor(volume, edits, first_plane=10)
    assert after.objects.count == 4 and not after.objects.ids[:, 55, 30].any()
    assert (
        after.at(XY.moved(11), (20, 20))
        == after.at(XY.moved(13), (20, 20))
        != after.at(XY.moved(13), (20, 38))
        == after.at(XY.moved(12), (20, 38))
    )


def test_any_run_of_edits_leaves_the_objects_that_it_did_not_touch():
    random, edits = np.random.default_rng(0), ()
    for _ in range(150):
        state = editor(field(), edits)
        some = random.integers(1, max(state.objects.count, 1) + 1, 2).tolist()
        spans = spans_of(disc(*random.integers(0, 80, 2), random.integers(2, 14)))
        marks = [
            lambda it, some, spans: it.add({0: spans}, 2),
            lambda it, some, spans: it.trim({0: spans}),
            lambda it, some, spans: it.cut(XY, random.uniform(-10, 120, (3, 2)).tolist()),
            lambda it, some, spans: it.grow(some[0], {0: spans}),
            lambda it, some, spans: it.merge(some),
            lambda it, some, spans: it.delete(some[:1]),
        ][random.integers(6) if state.objects.count else 0](state, some, spans)
        edits, touched = (
            appended(edits, marks),
            {each for mark in marks for each in state.under({0: mark.spans})},
        )
        others = set(range(1, state.objects.count + 1)) - touched
        assert {(state.objects.ids == each).tobytes() for each in others} <= masks(editor(field(), edits))


def test_edits_outlast_a_swap_of_the_background():
    before = editor(field())
    edits = appended((), [*before.delete([before.at(XY, (20, 80))]), *before.cut(XY, [(5, 27), (35, 27)])])
    swapped, kept = editor(3 - field(), edits, background=2), editor(field(), edits)
    assert masks(swapped) == masks(kept) and np.array_equal(swapped.labels, 3 - kept.labels)


def test_edits_of_regions_hold_whatever_numbers_the_regions_have():
    regions = np.where(field() > 1, 300 + COLUMNS // 60, 7).astype(np.uint16)
    before = editor(regions, background=0)
    one, other, third = (before.at(XY, place) for place in ((20, 20), (55, 90), (20, 80)))
    edits = without_labels(appended((), [*before.merge([one, other]), *before.delete([third])]))
    after = editor((regions % 256).astype(np.uint8), edits, background=0)
    assert after.labels[[20, 55, 20], [20, 90, 80]].tolist() == [44, 44, 7]
    assert (
        after.at(XY, (20, 20)) == after.at(XY, (55, 90)) and after.objects.count == before.objects.count - 2
    )


@pytest.mark.parametrize("kind", ["XY", "XZ", "YZ"])
@pytest.mark.parametrize("thickness", [1, 2.5, 6])
@pytest.mark.parametrize("extent", [View(0, 0, 80, 120), View(8, 20, 76, 110, 2)])
def test_a_cut_in_any_slice_falls_where_it_was_drawn(kind, thickness, extent):
    planes = range(30, 30 + round(60 / thickness))
    places = np.moveaxis(np.indices((len(planes), 80, 120)) + 0.5, 0, -1) * (thickness, 1, 1) - (30, 41, 61)
    places = places[:, *extent.slices]
    labels = 1 + (np.linalg.norm(places, axis=-1) < 22).astype(np.uint8)
    before = replace(editor(labels, first_plane=30), extent=extent)
    section = Section(kind, planes, ROWS.shape, 41 if kind == "XZ" else 61, 60)
    section = XY.moved(planes[len(planes) // 2]) if kind == "XY" else section
    axes = {"XY": [1, 2], "XZ": [0, 2], "YZ": [1, 0]}[kind]
    centre = np.array((30, 41, 61))[axes]
    for across in (0, 1):
        line = [tuple(centre + np.roll((6, end), across)) for end in (-25, 25)]
        after = editor(labels, edits_in(before.cut(section, line), extent), first_plane=30)
        assert after.objects.count == 2 and np.array_equal(after.labels, labels)
        number = replace(after, extent=extent).at(section, tuple(centre + np.roll((15, 0), across)))
        along = places[..., axes[across]]
        assert (
            along[after.objects.ids == number].min() > 4 and along[after.objects.ids == 3 - number].max() < 8
        )
