"""Why a pixel has its class, and which samples it resembles."""

from dataclasses import replace

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.reasons import Reason
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, PixelSize, as_image
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.view import View
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from tests.methods.competitive.scenes import discs, picture, strokes

NOISY = picture(discs(), noise=45)


@pytest.fixture(scope="module")
def result():
    return pcnn.segment(NOISY, strokes(), reach=0.5)


def test_the_decisive_stage_is_the_last_to_change_the_leader(result):
    run = result.runs[0]
    leaders = run.log_odds(View.whole((120, 160))).argmax(axis=1) + 1
    for at, stage in enumerate(run.stages):
        settled = (leaders[at:] == run.labels).all(axis=0) & (at == 0 or leaders[at - 1] != run.labels)
        places = np.argwhere(settled & (strokes() == 0)).tolist()
        assert places or stage == "samples"
        assert {result.explain(*place).decisive for place in places[:: len(places) // 5 + 1]} <= {stage}


def test_the_true_class_lost_by_the_ratio_of_the_activities(result):
    run = result.runs[0]
    row, column = np.argwhere(run.labels != discs())[0].tolist()
    reason, probe = result.explain(row, column, truth=discs()[row, column]), run.probe(row, column, 0)
    at = probe.frames.tolist().index(probe.pulses[0])
    activity = {trace.layer: trace.activity[at] for trace in probe.traces}
    margin = np.log(activity[reason.winner] / activity[reason.truth])
    assert reason.leads()[-1] == pytest.approx(margin, abs=1e-5)
    assert f"lost by {margin:.2f}" in reason.text()[1]


def test_the_words_name_the_stage_the_classes_and_the_clean_up():
    log_odds = np.array([[0, 1, 2], [0, 3, 2], [4, 3, 2], [5, 3, 0]], float)
    reason = Reason(("evidence", "reach", "pooling", "linking"), (1, 2, 5), log_odds, 1, 1)
    named = [PixelClass(1, "{sky}", "#000000")]
    assert reason.text(named) == ["Pooling decided for “{sky}”: until then class 2 led."]
    assert reason.rival == 2
    assert replace(reason, truth=5).text()[1].endswith("148 to 1. It led by 2.00 until pooling.")
    assert replace(reason, truth=9).text()[1] == "The truth is class 9, which has no samples."
    assert replace(reason, truth=1, label=2).text() == [
        "Pooling decided for class 1: until then class 2 led. Clean-up or an edit then gave it to class 2.",
        "The network had it right.",
    ]


def test_a_sample_is_explained_by_being_one(result):
    assert result.explain(20, 20).text() == ["It is a sample of class 2, so it keeps that class."]


def test_a_loaded_model_explains_its_stages_and_has_no_samples(tmp_path):
    pcnn.fit(picture(discs()), strokes()).save(tmp_path / "m.pcnn-model")
    result = pcnn.load_model(tmp_path / "m.pcnn-model").segment(0.45 * picture(discs(), seed=1))
    assert result.explain(60, 60).decisive == "exposure"
    assert result.units[0].most_like((60, 60), 3) == []


def test_what_cannot_be_explained_is_refused(result):
    with pytest.raises(InputError, match="outside"):
        result.explain(500, 0)
    with pytest.raises(InputError, match="no stages"):
        pcnn.segment(NOISY, method="otsu").explain(0, 0)


def marked(pixels, samples, **header):
    return ProjectImage(Image(pixels[..., None], **header), marks_of(samples))


def assert_finds_itself(project, shown, voxel, part=None):
    """A sampled pixel is exactly like itself, and each sample found is one."""
    unit = result_of(project, shown, part=part or Part(range(voxel[0], voxel[0] + 1))).units[0]
    found = unit.most_like(unit.neuron_at(voxel), 4)
    assert (found[0].image, found[0].voxel) == (shown.image, voxel)
    assert found[0].likeness > 0.9 and len(found) == 4
    owners = {each.image: each for each in project.images}
    for each in found:
        assert owners[each.image].samples(each.voxel[0])[each.voxel[1:]] == each.label


def test_samples_are_found_on_other_images_and_planes():
    stack, samples = (
        np.stack([picture(discs(), seed) for seed in range(3)]),
        np.zeros((3, 120, 160), np.uint8),
    )
    samples[2] = strokes()
    first, second = marked(stack[:1, :100], strokes()[None, :100] % 2), marked(stack, samples)
    bare = ProjectImage(as_image(picture(discs(), 7)))
    project = Project((first, second, bare))
    assert_finds_itself(project, first, (0, 40, 50))
    assert_finds_itself(project, second, (2, 20, 22))
    likest = result_of(project, bare).units[0].most_like((60, 60), 1)[0]
    assert (likest.image, likest.voxel[0], likest.label) == (second.image, 2, 2)


@pytest.mark.parametrize("planes", [None, range(4, 5)])
def test_samples_are_found_in_a_volume_and_from_a_slab_of_it(planes):
    truth, samples = np.ones((8, 120, 160), np.uint8), np.zeros((8, 120, 160), np.uint8)
    truth[2:7], samples[4] = discs(), strokes()
    shown = marked(picture(truth), samples, pixel_size=PixelSize(1, 1, "µm", 3))
    assert_finds_itself(
        Project((shown,)), shown, (4, 20, 22), planes and Part(planes, View.whole(shown.image.shape))
    )


def test_samples_are_found_from_the_view_of_a_slide(monkeypatch):
    monkeypatch.setattr("pcnn_desktop.pipeline.units.LARGE_PLANE", 100_000)
    truth, samples = np.tile(discs(), (6, 5)), np.zeros((1, 720, 800), np.uint8)
    samples[0, 480:600, 480:640] = strokes()
    samples[0, 39:42, 10:90] = 1
    shown = marked(picture(truth)[None], samples)
    project = Project((shown,))
    unit = result_of(project, shown, part=Part(range(1), View(256, 256, 448, 448))).units[0]
    neuron = unit.neuron_at((0, 300, 380))
    assert unit.reason(neuron).winner == 2
    for label in (1, 2):
        found = unit.most_like(neuron, 20, label)
        assert {samples[each.voxel] for each in found} == {label}
    assert {each.voxel[1] // 120 for each in unit.most_like(neuron, 20, 1)} == {0, 4}
