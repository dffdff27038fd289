"""Edits and approval hold through reruns, files, Python and batches."""

from dataclasses import replace

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.batch.quality import segment_image
from pcnn_desktop.core.classes import default_class
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.marks import marks_of, spans_of
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.view import View
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.project.finishing import approval_of, with_edits
from pcnn_desktop.project.painting.drawing import Pen
from pcnn_desktop.project.painting.editing import ObjectEditor
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import model_of, result_of
from pcnn_desktop.project.storage.project_file import save_project

ROWS, COLUMNS = np.mgrid[:90, :120]
DISCS = [np.hypot(ROWS - row, COLUMNS - column) < 10 for row in (20, 60) for column in (20, 60, 100)]


@pytest.fixture
def project(tmp_path):
    """Two planes of six discs, of which the third on the second plane has been deleted."""
    planes = np.random.default_rng(0).normal(60 + 100 * np.any(DISCS, axis=0), 8, (2, 90, 120))
    write_image(tmp_path / "discs.tif", planes[..., None].astype(np.uint8))
    samples = np.zeros((2, 90, 120), np.uint8)
    samples[0, 38:43, 10:110], samples[0, 15:25, 17:23] = 1, 2
    project = Project((ProjectImage(pcnn.read_image(tmp_path / "discs.tif"), marks_of(samples), key="a"),))
    editor = ObjectEditor.of(result_of(project, project.images[0], plane=1).units[0].objects.edited)
    return with_edits(
        project, "a", editor.delete([editor.at(Section.plain(editor.labels.shape, 1), (20, 100))])
    )


def everywhere(project, folder, image=0):
    """The result from a saved project, and in a batch."""
    save_project(project, folder / "work.pcnn")
    procedure = Procedure.of_project(project, project.images[0])
    opened = procedure.open(Input(folder / "discs.tif", name="discs.tif"))
    return pcnn.segment_project(folder / "work.pcnn", image), segment_image(procedure, opened, silent).result


def test_an_edit_outlasts_strokes_and_saving_and_teaches_nothing(project, tmp_path):
    project = Pen("a", 0, 2).drawn(project, spans_of(DISCS[4]))
    for result in everywhere(project, tmp_path):
        assert result.objects.ids.max(axis=(1, 2)).tolist() == [6, 5]
        assert (result.labels[1][DISCS[2]] == 1).all() and len(result.objects.table["Area"]) == 11
    assert result_of(project, project.images[0], model_only=True).objects.count == 12


def test_an_edit_or_a_filter_finds_nothing_again(project):
    cache, bare = Cache(), replace(project.images[0], edits=())
    first = result_of(project.with_image(bare), bare, plane=1, cache=cache)
    filtered = replace(project, cleanup={"filters": "Centroid X > 40"})
    second = result_of(filtered, project.images[0], plane=1, cache=cache)
    assert second.units[0].objects.edited.layer is first.units[0].objects.edited.layer
    assert (first.objects.count, second.objects.count) == (6, 3)


def test_an_approved_result_is_used_as_it_stands(project, tmp_path):
    project = replace(project, cleanup={"filters": "Centroid X > 40"})
    approved = result_of(project, project.images[0])
    project = project.with_image(replace(project.images[0], approval=approval_of(approved)))
    project = Pen("a", 0, 1).drawn(project, spans_of(DISCS[4]))
    project = replace(project, cleanup={"filters": "Area > 9999", "groups": "Low: Centroid Y > 40"})
    for result in everywhere(project, tmp_path):
        assert np.array_equal(result.labels, approved.labels) and result.labels.dtype == np.uint8
        assert np.array_equal(result.objects.ids, approved.objects.ids)
        assert result.objects.table["Low"].tolist().count("yes") == 4
    with pytest.raises(pcnn.InputError, match="approved"):
        with_edits(project, "a", project.images[0].edits)


def test_an_approval_keeps_to_its_resolution(project, tmp_path):
    project = project.with_reduction(2)
    approved = result_of(project, project.images[0])
    project = project.with_image(replace(project.images[0], approval=approval_of(approved)))
    assert np.array_equal(everywhere(project, tmp_path)[0].objects.ids, approved.objects.ids)
    with pytest.raises(pcnn.InputError, match="reduction of 2"):
        _ = result_of(project.with_reduction(1), project.images[0]).labels


def test_an_added_object_has_no_pixel_that_is_nan():
    pixels = np.random.default_rng(0).normal(60 + 100 * np.any(DISCS, axis=0), 8)
    pixels[40:42, 40:42] = np.nan
    project = Project((ProjectImage(pcnn.Image(pixels), key="a"),), method="otsu")
    editor = ObjectEditor.of(result_of(project, project.images[0]).units[0].objects.edited)
    loop_ = (abs(ROWS - 40.5) < 3) & (abs(COLUMNS - 40.5) < 3)
    project = with_edits(project, "a", editor.add({0: spans_of(loop_)}, 2))
    result = result_of(project, project.images[0])
    assert result.objects.table["Pixels"][-1] == 32 and not result.labels[40:42, 40:42].any()
    assert result.objects.table["Mean (Channel 1)"][-1] == pytest.approx(np.nanmean(pixels[loop_]))


@pytest.mark.parametrize("region", [None, View(0, 0, 90, 120)])
def test_sums_are_of_the_images_own_pixels_at_any_resolution(project, region):
    image = replace(project.images[0], region=region)
    full, half = (
        result_of(replace(project.with_image(image), cleanup=cleanup), image).objects.table
        for cleanup in ({"ring_width": 6}, {"ring_width": 3, "reduction": 2})
    )
    for name in ("Area", "Sum (Channel 1)", "Ring sum (Channel 1)"):
        assert half[name].mean() == pytest.approx(full[name].mean(), rel=0.1)


def test_samples_apply_to_any_image_that_has_the_chosen_channels(project):
    sampled, grey = project.images[0], project.images[0].image.pixels
    two, three = (
        pcnn.Image(np.concatenate([255 - grey] * (len(names) - 1) + [grey], axis=-1), channel_names=names)
        for names in (("GFP", "DAPI"), ("RFP", "GFP", "DAPI"))
    )
    images = replace(sampled, image=two), ProjectImage(three)
    project = replace(project, images=images, channels=("DAPI",))
    result = result_of(project, images[1])
    assert result.recipe.method == "competitive"
    assert np.array_equal(result.labels, model_of(project, images[0]).segment(three).labels)


def test_a_model_keeps_the_unit_of_its_filter(project):
    pixels, samples = project.images[0].image.pixels[0], project.images[0].samples(0)
    fine, same = (
        pcnn.Image(pixels, pixel_size=PixelSize(*each)) for each in ((1, 1, "µm"), (1e3, 1e3, "nm"))
    )
    model = pcnn.fit(fine, samples, filters="Centroid x > 40")
    assert model.segment(same).objects.count == model.segment(fine).objects.count == 4


def test_a_class_that_only_edits_use_keeps_its_name_and_its_approval(project, tmp_path):
    project = project.with_classes([replace(default_class(3), name="Dead")])
    editor = ObjectEditor.of(result_of(project, project.images[0], plane=0).units[0].objects.edited)
    project = with_edits(project, "a", editor.reclass(1, 3))
    for result in everywhere(project, tmp_path):
        assert result.objects.table["Class"].tolist() == ["Dead"] + ["Class 2"] * 10
    for result in everywhere(replace(project, method="otsu"), tmp_path):
        assert result.objects.table["Class"].tolist() == ["Brighter"] * 11

    approved = project.with_image(
        replace(project.images[0], approval=approval_of(everywhere(project, tmp_path)[0]))
    )
    changed = replace(approved.without_class(3), method="otsu")
    for result in everywhere(changed.with_classes([changed.new_class()]), tmp_path):
        assert result.objects.table["Class"].tolist() == ["Dead"] + ["Class 2"] * 10


@pytest.mark.parametrize("size", [None, PixelSize(0.5, 0.5, "µm")])
def test_a_volume_with_no_z_step_measures_the_same_at_any_resolution(project, size):
    image = replace(project.images[0].image, pixel_size=size)
    full, half = (pcnn.segment(image, method="otsu", volume=True, reduction=each) for each in (1, 2))
    assert half.objects.table["Volume"].mean() == pytest.approx(full.objects.table["Volume"].mean(), rel=0.05)
    assert not pcnn.segment(image, method="otsu", reduction=2).image.is_volume


def test_a_deleted_object_stays_deleted_when_the_background_is_painted_anew(project):
    project = project.without_class(1)
    project = Pen("a", 0, 3).drawn(project.with_classes([project.new_class()]), spans_of(abs(ROWS - 40) < 3))
    assert result_of(project, project.images[0]).objects.count == 11


def test_a_batch_gives_an_edited_image_the_result_that_it_was_edited_on(project, tmp_path):
    edited = replace(project.images[0], marks=())
    dark = ProjectImage(pcnn.Image(255 - edited.image.pixels))
    for result in everywhere(replace(project, images=(dark, edited)), tmp_path, image=1):
        assert result.objects.count == 11


def test_a_batch_is_redone_when_a_class_of_its_edits_is_renamed(project, tmp_path):
    source = Input(tmp_path / "discs.tif", name="discs.tif")
    renamed = (project.with_classes([replace(default_class(3), name=name)]) for name in ("Dead", "Dying"))
    assert len({Procedure(project.images[0], each).fingerprint(source, {}) for each in renamed}) == 2


def test_an_approval_stands_while_the_samples_are_unfinished(project):
    approved = result_of(project, project.images[0])
    project = project.with_image(replace(project.images[0], approval=approval_of(approved))).without_class(1)
    result = result_of(project, project.images[0])
    assert np.array_equal(result.objects.ids, approved.objects.ids) and result.classes == approved.classes
    with pytest.raises(pcnn.InputError, match="second class"):
        result_of(project, project.images[0], model_only=True)
