from dataclasses import replace

import numpy as np
import pytest
import roifile
import tifffile

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import Image, PixelSize, Plane
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import scenes
from pcnn_desktop.export.kinds import KINDS, Exporter
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of

SAMPLED = ["competitive", "augmented"]
RADIUS = 9


def ball(thickness=2.0, noise=0.025, times=1):
    """A ball whose pixels are half a micrometre wide, and strokes on its middle slice."""
    z, y, x = np.ix_(np.arange(-16, 16, thickness), np.arange(-20, 20), np.arange(-24, 24))
    inside = np.concatenate([z**2 + y**2 + x**2 < RADIUS**2] * times)
    pixels = np.random.default_rng(0).normal(0.3 + 0.4 * inside, noise).astype(np.float32)
    samples = np.zeros(inside.shape, np.uint8)
    samples[z.size // 2, 3:6, 3:45], samples[z.size // 2, 18:22, 18:30] = 1, 2
    voxel = PixelSize(0.5, 0.5, "µm", thickness / 2)
    return Image(pixels[..., None], "ball", pixel_size=voxel, times=times), samples, inside


@pytest.mark.parametrize("thickness", [0.5, 1, 4])
@pytest.mark.parametrize("method", [*SAMPLED, "otsu", "grey-correlation"])
def test_a_ball_is_one_object_of_its_true_volume(method, thickness):
    image, samples, inside = ball(thickness)
    result = pcnn.segment(image, samples if method in SAMPLED else None, method)
    table = result.objects.table
    assert result.labels.shape == result.step.shape == result.objects.ids.shape == inside.shape
    assert table["Volume"] == pytest.approx([inside.sum() * thickness / 8], rel=0.05)
    assert "Plane" not in table and "Area" not in table


@pytest.mark.parametrize("method", SAMPLED)
def test_a_stack_is_a_volume_if_it_has_a_z_step_unless_the_setting_says_otherwise(method):
    image, samples, _ = ball()
    flat = replace(image, pixel_size=replace(image.pixel_size, z=None))
    cases = [
        (image, None, 1),
        (image, False, 16),
        (flat, None, 16),
        (image.pixels, None, 16),
        (flat, True, 1),
    ]
    for given, volume, runs in cases:
        assert len(pcnn.segment(given, samples, method, volume=volume).runs) == runs


@pytest.mark.parametrize("method", SAMPLED)
def test_a_saved_model_applies_in_the_dimensions_that_it_was_fitted_in(method, tmp_path):
    image, samples, inside = ball()
    flat = image.pixels[8], samples[8]
    for given, volume, runs in [((image, samples), None, 1), ((image, samples), False, 16), (flat, None, 16)]:
        pcnn.fit(*given, method, volume=volume).save(tmp_path / "ball.pcnn-model")
        model = pcnn.load_model(tmp_path / "ball.pcnn-model")
        result = model.segment(image)
        assert len(result.runs) == runs
        assert np.mean((result.labels == 2) != inside) < 0.01


def test_a_model_of_volumes_refuses_planes_but_a_project_learns_them_in_2d():
    image, samples, inside = ball()
    with pytest.raises(pcnn.InputError, match=r"fitted on volumes.*z step"):
        pcnn.fit(image, samples).segment(image.pixels)
    volume, plain = ProjectImage(image, marks_of(samples)), ProjectImage(Image(image.pixels[7]))
    project = Project((volume, plain))
    assert [project.is_volume(each) for each in project.images] == [True, False]
    assert np.mean((result_of(project, plain).labels == 2) != inside[7]) < 0.01


@pytest.mark.parametrize("method", SAMPLED)
def test_each_time_point_is_a_volume(method):
    image, samples, inside = ball(times=3)
    result = pcnn.segment(image, samples, method)
    assert result.objects.table["T"].tolist() == [1, 2, 3]
    assert result.labels.shape == result.objects.ids.shape == inside.shape
    assert result.pulses.shape[2:] == (16, 40, 48)
    assert result.objects.locate(1).plane == 16 + 8


@pytest.mark.parametrize("name", [*SAMPLED, "safe", "intensity-coded", "threshold"])
def test_a_volume_one_slice_thick_gives_the_result_of_the_plane(name):
    scene, method = scenes.three_classes(), catalogue.find(name)
    thin = Plane(scene.pixels[None], spacing=(3.0, 1.0, 1.0))
    examples = Sampled(scene.plane, scene.samples), Sampled(thin, scene.samples[None])
    flat, deep = (method.segment(each, [each], method.settings({}), silent) for each in examples)
    assert np.array_equal(deep.labels, flat.labels[None])
    assert np.array_equal(deep.arrival, flat.arrival[None])


@pytest.mark.parametrize("method", SAMPLED)
def test_ignored_voxels_have_no_label_and_spoil_no_others(method):
    image, samples, inside = ball()
    pixels = image.pixels.copy()
    pixels[0], pixels[:, 30:, 40:] = np.nan, np.nan
    labels = pcnn.segment(replace(image, pixels=pixels), samples, method).labels
    assert np.array_equal(labels == 0, np.isnan(pixels[..., 0]))
    assert np.mean((labels == 2) != inside) < 0.005


@pytest.mark.parametrize("method", SAMPLED)
@pytest.mark.parametrize("time", [0, 1])
def test_a_slab_shows_what_the_whole_volume_gives(method, time):
    image, samples, _ = ball(noise=0.08, times=2)
    shown, first = ProjectImage(image, marks_of(samples)), 16 * time
    project = Project((shown,), method=method, settings={"competitive": {"reach": 0.5}})
    whole = result_of(project, shown).labels
    for planes, view in [
        (range(first + 6, first + 7), View(4, 2, 40, 44)),
        (range(first, first + 16), View(24, 0, 25, 48)),
        (range(first, first + 16), View(0, 21, 40, 22)),
    ]:
        (slab,) = result_of(project, shown, part=Part(planes, view)).units
        expected = whole[planes.start : planes.stop, *view.slices]
        assert min(slab.labels.shape) == 3 and (expected == 2).mean() > 0.08
        assert np.mean(slab.labels[slab.unit.core_slices] != expected) < 0.005


def test_the_slices_around_a_voxel_help_to_label_it():
    image, samples, inside = ball(1, noise=0.45)
    wrong = [
        np.mean((pcnn.segment(image, samples, volume=each).labels == 2) != inside) for each in (True, False)
    ]
    assert wrong[0] < 0.7 * wrong[1]


def test_a_voxel_links_less_to_a_slice_that_is_farther_away():
    shares = []
    for thickness in 1, 2, 4:
        image, samples, _ = ball(thickness)
        neighbours = pcnn.segment(image, samples).runs[0].probe(33, 5, 0, 3).neighbours
        assert len(neighbours) == 10
        shares.append(sum(each.weight for each in neighbours if each.depth != 3))
    assert shares == pytest.approx([4 / 10, 1 / 7, 1 / 25], rel=0.5)


def test_a_small_class_of_low_contrast_is_not_pooled_away():
    z, y, x = np.ogrid[-16:16, -20:20, -20:20]
    inside = z**2 + y**2 + x**2 < 7**2
    pixels = np.random.default_rng(0).normal(inside, 1)[..., None]
    samples = np.zeros(inside.shape, np.uint8)
    samples[16, 3:6, 3:37], samples[16, 18:22, 16:24] = 1, 2
    found = pcnn.segment(pixels, samples, volume=True).labels == 2
    assert (found & inside).sum() / (found | inside).sum() > 0.75


@pytest.mark.parametrize("sign", [1, -1])
def test_with_no_samples_a_long_stack_keeps_its_objects_whole_and_its_haze_out(sign):
    z, y, x = np.ogrid[-40:40, -32:32, -32:32]
    inside = z**2 + y**2 + x**2 < 14**2
    haze = 0.08 * (y**2 + x**2 < 14**2) + 0.1 * x / 32
    pixels = np.random.default_rng(0).normal(2 + sign * (inside + haze), 0.01)[..., None]
    found = pcnn.segment(pixels, volume=True).objects.ids > 0
    assert (found & inside).sum() / (found | inside).sum() > 0.95


@pytest.mark.parametrize("times", [1, 2])
def test_exports_are_calibrated_volumes(tmp_path, times):
    image, samples, inside = ball(times=times)
    exporter = Exporter(pcnn.segment(image, samples, SAMPLED[0]))
    written = [
        path
        for kind in KINDS
        if not exporter.obstacle(kind)
        for path in exporter.write(kind, tmp_path / f"ball{kind.ending(image.planes)}")
    ]
    for path in (each for each in written if each.suffix == ".tif"):
        with tifffile.TiffFile(path) as file:
            header, sizes = file.imagej_metadata, file.series[0].sizes
            assert (sizes.get("time", 1), sizes["depth"], sizes["height"]) == (times, 16, 40), path.name
            assert (header["spacing"], file.pages[0].resolution) == (1, (2, 2))
    assert np.unique(tifffile.imread(tmp_path / "ball-ids.tif")).tolist() == [0, 1]
    outlines = roifile.roiread(tmp_path / "ball-rois.zip")
    assert len(outlines) == len({each.name for each in outlines}) == inside.any(axis=(1, 2)).sum()
