from dataclasses import replace

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marked_image import SharedIgnore
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.examples import example_project, examples
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import inputs_of, result_of

SCENE = scenes.three_classes(96)
SHEET = ProjectImage(SCENE.image, marks_of(SCENE.samples[None]))
BANNER = marks_of((np.arange(96) >= 88)[None, :, None] * np.ones((1, 96, 96), np.uint8))


def test_a_project_gives_the_labels_of_the_api():
    other = ProjectImage(scenes.three_classes(96, seed=3).image)
    project = Project((SHEET, other))
    model = pcnn.fit(SCENE.pixels, SCENE.samples)
    for got, expected in (
        (result_of(project, SHEET), pcnn.segment(SCENE.pixels, SCENE.samples)),
        (result_of(project, SHEET, plane=0, model_only=True), model.segment(SCENE.pixels)),
        (result_of(project, other, plane=0), model.segment(other.image)),
    ):
        assert np.array_equal(got.labels, expected.labels)


@pytest.mark.parametrize("method", ["competitive", "augmented", "grey-correlation"])
def test_what_lies_under_an_ignore_region_changes_nothing(method):
    results = []
    for value in (0, 40):
        pixels = SCENE.pixels.copy()
        pixels[88:] = value
        project_image = replace(SHEET, image=as_image(pixels))
        project = Project((project_image,), method=method, ignore=SharedIgnore((96, 96), BANNER))
        results.append(result_of(project, project_image).labels)
    assert np.array_equal(*results)
    assert results[0][:88].all() and not results[0][88:].any()


def test_a_shared_ignore_region_is_not_stretched_over_another_size():
    other = ProjectImage(scenes.three_classes(64).image)
    with pytest.raises(pcnn.InputError, match="drawn on 96 × 96"):
        result_of(Project((SHEET, other), ignore=SharedIgnore((96, 96), BANNER)), other)


def test_samples_do_not_apply_to_an_image_of_other_channels():
    other = ProjectImage(scenes.colour(64).image)
    assert result_of(Project((SHEET, other)), other).recipe.method == "grey-correlation"


def test_a_preview_keeps_a_class_that_falls_between_its_pixels():
    samples = SCENE.truth * (SCENE.truth < 3)
    rows, columns = np.nonzero(SCENE.truth == 3)
    between = rows == rows[rows % 4 == 1][len(rows) // 8]
    samples[rows[between], columns[between]] = 3
    project_image = replace(SHEET, marks=marks_of(samples[None]))
    part = Part(range(1), View.whole((96, 96), 24))
    preview = result_of(Project((project_image,), method="augmented"), project_image, part=part)
    assert preview.labels.shape == (24, 24)
    assert [each.number for each in preview.classes] == [1, 2, 3]


def test_names_and_colours_are_not_inputs():
    project = Project((SHEET,))
    assert inputs_of(project, SHEET) == inputs_of(
        project.with_classes([PixelClass(1, "x", "#000000")]), SHEET
    )
    assert inputs_of(project, SHEET) != inputs_of(project.with_settings("competitive", smoothness=1), SHEET)


@pytest.mark.parametrize("key", examples())
def test_each_example_gives_every_class_some_pixels(key):
    project = example_project(key)
    labels = result_of(project, project.images[0]).labels
    assert np.unique(labels).tolist() == [each.number for each in project.classes]


def test_a_refusal_uses_the_classes_names():
    project_image = ProjectImage(
        as_image(np.tile([10, 20], (8, 4))), marks_of(np.repeat(np.uint8([1, 2]), 32).reshape(1, 8, 8))
    )
    project = Project((project_image,), method="safe").with_classes([PixelClass(2, "Nucleus", "#000000")])
    with pytest.raises(pcnn.InputError, match="Class 1 and “Nucleus” cannot be told apart"):
        result_of(project, project_image)


@pytest.mark.parametrize("method", ["eckhorn", "spcnn"])
def test_a_projects_images_share_one_scale_under_a_free_running_model(method):
    dim, bright = (ProjectImage(as_image((SCENE.pixels * top).astype(np.uint16))) for top in (200, 3000))
    project = Project((dim, bright), method=method, settings={method: {"steps": 5}})
    assert [result_of(project, each).runs[0].report.chosen["scale"] for each in project.images] == [
        4095,
        4095,
    ]
    assert inputs_of(project, dim) != inputs_of(project.without_image(bright.key), dim)
