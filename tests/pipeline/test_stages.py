"""A change reruns only the stages after it, and the work grows no faster than the job."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.core import marks
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.label_spans import LabelSpans
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.marks import Mark, marks_of, rasterise
from pcnn_desktop.core.view import View
from pcnn_desktop.methods import catalogue
from pcnn_desktop.pipeline import loop
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.units import Unit
from pcnn_desktop.project.painting.drawing import Pen
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.project.storage.project_file import open_project, save_project
from tests.pipeline.plates import cells, field, strokes

TRUTH = cells(0.2, side=96)
STACK = np.stack([field(TRUTH, seed) for seed in range(4)])[..., None]
SAMPLES = np.stack([strokes(TRUTH)] * 4)


@pytest.fixture
def calls(monkeypatch):
    """How often each plane is read and sampled, and how often the method is fitted and run."""
    counted = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: counted.update([name]) or real(*a, **k))

    for owner, names in ((Unit, "read sampled"), (type(catalogue.find("safe")), "fit run")):
        for name in names.split():
            count(owner, name)
    return counted


def dab(row, column):
    return np.int32([(row, column, column + 3)])


def test_each_change_reruns_only_what_follows_it(calls):
    project = Project((ProjectImage(as_image(STACK), marks_of(SAMPLES), key="a"),), method="safe")
    cache = Cache()

    def after(changed):
        calls.clear()
        return result_of(changed, changed.images[0], plane=1, cache=cache).units[0], dict(calls)

    first, work = after(project)
    assert work == {"read": 4, "sampled": 4, "fit": 1, "run": 1}
    split, work = after(replace(project, cleanup={"split_neck": 0.5}))
    assert not work and split.labels is first.labels and split.objects is not first.objects
    cleaned, work = after(replace(project, cleanup={"min_object_area": 5, "background_class": 1}))
    assert not work and cleaned.run is first.run and cleaned.objects is not split.objects
    assert after(project.with_settings("safe", radius=2))[1] == {"fit": 1, "run": 1}
    project = Pen("a", 2, 1).drawn(project, dab(0, 0))
    after(project)
    assert after(Pen("a", 2, 1).drawn(project, dab(1, 0)))[1] == {"sampled": 1, "fit": 1, "run": 1}


def test_every_plane_of_a_sampled_stack_shares_one_fit(calls):
    pcnn.segment(STACK, SAMPLES, "safe")
    assert calls == {"read": 4, "sampled": 4, "fit": 1, "run": 4}


def test_a_run_that_was_let_go_comes_back_the_same():
    model = pcnn.fit(STACK, SAMPLES, "augmented")
    lean = loop.segment(model, MarkedImage(as_image(STACK)), keep_runs=False)
    assert np.array_equal(lean.wave, model.segment(STACK).wave)


def test_ids_are_shaped_like_the_labels_and_rows_name_their_time_and_slice():
    objects = pcnn.segment(pcnn.Image(STACK, times=2), SAMPLES, "augmented").objects
    assert objects.ids.shape == SAMPLES.shape and objects.ids.dtype == np.int32
    table = objects.table
    assert set(zip(table["Plane"], table["T"], table["Z"], strict=True)) == {
        (1, 1, 1),
        (2, 1, 2),
        (3, 2, 1),
        (4, 2, 2),
    }
    assert objects.count == len(table["Object"]) == objects.ids.max(axis=(1, 2)).sum()


def test_a_late_stroke_is_laid_only_over_the_rows_that_it_touches(monkeypatch):
    random, expected = np.random.default_rng(0), np.zeros((2, 300, 50), int)
    first = np.full((4, 300, 50), 999)  # The first stroke that gave each pixel each class.
    drawn, sizes, real = (), [], marks.uppermost
    unit = Unit(pcnn.Image(np.zeros((300, 50))), range(1), View.whole((300, 50)))
    monkeypatch.setattr(marks, "uppermost", lambda spans: sizes.append(len(spans)) or real(spans))
    for order in range(1, 601):
        row, column, label = random.integers((0, 0, 1), (300, 47, 4)).tolist()
        drawn += (Mark(label, 0, dab(row, column), order=order),)
        first[label, row, column : column + 3] = first[label, row, column : column + 3].clip(max=order)
        expected[0, row, column : column + 3] = label
        expected[1, row, column : column + 3] = first[label, row, column : column + 3]
        example = replace(unit, marks=drawn).sampled(unit.read(), ordered=True)
        assert np.array_equal((example.samples, example.order), expected)
        assert np.array_equal(example.spans, LabelSpans.of(example.samples).ends)
    assert max(sizes) < 15
    assert np.array_equal(
        rasterise(drawn[:-1] + drawn[-1:], View(7, 5, 200, 41, 3)), expected[0, 7:200:3, 5:41:3]
    )
    assert np.array_equal(rasterise(drawn[:1], View.whole((300, 50))).sum(), 3 * drawn[0].label)


def test_one_order_runs_through_a_projects_images_and_reaches_the_method(tmp_path, monkeypatch):
    seen, method = [], type(catalogue.find("safe"))
    real = method.fit
    monkeypatch.setattr(
        method, "fit", lambda self, examples, *rest: seen.append(examples) or real(self, examples, *rest)
    )
    project = Project(tuple(ProjectImage(as_image(STACK[0]), key=key) for key in "ab"), method="safe")
    inside, outside = np.argwhere(SAMPLES[0] == 2)[0], np.argwhere(SAMPLES[0] == 1)[0]
    for key, label, place in (("b", 2, inside), ("a", 1, outside), ("b", 1, outside)):
        project = Pen(key, 0, label).drawn(project, dab(*place))
    save_project(project, tmp_path / "a.pcnn")
    assert [[mark.order for mark in each.marks] for each in open_project(tmp_path / "a.pcnn").images] == [
        [2],
        [1, 3],
    ]
    pcnn.load_model(tmp_path / "a.pcnn")
    first, second = seen.pop()
    assert second.order[tuple(inside)] < first.order[tuple(outside)] < second.order[tuple(outside)]

    pcnn.fit([STACK[0], STACK[1]], list(SAMPLES[:2]), "safe", order=[SAMPLES[0] * 1e12, SAMPLES[0] * -5.0])
    assert [np.unique(each.order[each.samples > 0]).tolist() for each in seen.pop()] == [[2, 3], [0, 1]]
    pcnn.fit(STACK[0], SAMPLES[0], "safe")
    assert seen.pop()[0].order is None


@pytest.mark.parametrize("order", [np.ones((5, 5)), SAMPLES[0] / 3, np.full((96, 96), np.nan), "order.tif"])
def test_an_order_that_is_none_is_refused(order):
    with pytest.raises(pcnn.InputError, match="order"):
        pcnn.segment(STACK[0], SAMPLES[0], "safe", order=order)
