"""The object layer, through the public calls, on scenes that its weights were not fitted on."""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.object_scores import match_objects
from pcnn_desktop.core.image import PixelSize, as_image
from pcnn_desktop.objects.cleanup import with_defaults
from pcnn_desktop.objects.finding import find_objects, labelled
from pcnn_desktop.project.examples import example_project
from pcnn_desktop.project.segmenting import result_of

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
import generated_objects

ROWS, COLUMNS = np.indices((200, 300))


@cache
def scene(kind, seed=900):
    return generated_objects.object_case(getattr(generated_objects, kind), seed)


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def drawn(inside):
    """An image of a mask, with samples of both classes."""
    image = np.where(inside, 180.0, 50) + np.random.default_rng(0).normal(0, 4, inside.shape)
    samples = np.zeros(inside.shape, np.uint8)
    for number, members in enumerate((~inside, inside), 1):
        samples.flat[np.flatnonzero(ndimage.binary_erosion(members))[::37]] = number
    return image, samples


def objects(image, samples, **settings):
    return pcnn.segment(image, samples, background_class=1, **settings).objects


@pytest.mark.parametrize(
    ("kind", "least"), [("rods", 0.9), ("cells", 0.9), ("spheres", 0.85), ("stones", 0.55), ("nucleoli", 0.9)]
)
def test_touching_objects_are_parted_with_no_setting(kind, least):
    image, samples, ids, _ = scene(kind)
    assert match_objects(objects(image, samples).ids, ids).f1 > least
    assert match_objects(objects(image, samples, split_touching=False).ids, ids).f1 < least - 0.15


@pytest.mark.parametrize("kind", ["vessels", "worms"])
def test_trees_and_rods_stay_whole(kind):
    image, samples, _, _ = scene(kind, 901)
    assert np.array_equal(objects(image, samples).ids, objects(image, samples, split_touching=False).ids)


@pytest.mark.parametrize("cover", [55, 70, 85])
def test_flat_patches_and_sheets_stay_whole_in_a_class_that_is_split(cover):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=ROWS.shape), 9)
    discs = np.any(
        [disc(y, x + shift, 14) for y in (40, 100, 160) for x in (50, 150) for shift in (0, 24)], 0
    )
    model = pcnn.fit(*drawn(discs), background_class=1)
    assert model.segment(drawn(discs)[0]).objects.count == 12
    inside = field > np.percentile(field, 100 - cover)
    patches = ndimage.label(inside, np.ones((3, 3)))[0]
    largest = patches == np.bincount(patches[inside]).argmax()
    ids = model.segment(drawn(inside)[0]).objects.ids
    assert np.bincount(ids[largest])[1:].max() > 0.99 * largest.sum()


def test_a_noisy_frame_is_one_object():
    project = example_project("colour")
    assert result_of(project, project.images[0]).objects.count == 3


def test_a_solid_block_that_is_one_voxel_wide_is_one_object():
    labels = np.ones((40, 1, 30), np.uint8)
    labels[20:] = 2
    pixels = np.random.default_rng(0).normal(60.0 * labels, 6)[..., None]
    assert find_objects(labelled(labels, pixels, 1, (1, 1, 1)), with_defaults({})).count == 1


@pytest.mark.parametrize("zoom", [1, 6])
def test_objects_of_any_size_are_parted_and_keep_all_their_pixels(zoom):
    centres = (50, 50), (50, 84), (80, 68), (140, 200), (140, 235), (40, 240)
    inside = np.any([disc(*centre, 20) for centre in centres], axis=0)
    labels = np.uint8(1 + (ndimage.zoom(ndimage.gaussian_filter(inside * 1.0, 1), zoom, order=1) > 0.5))
    found = find_objects(labelled(labels, labels[..., None], 1), with_defaults({}))
    assert found.count == 6 and np.array_equal(found.ids > 0, labels == 2)
    assert found.sizes[1:] == pytest.approx([1190 * zoom**2] * 6, rel=0.1)


def test_ragged_specks_are_not_counted_and_their_labels_stay():
    inside = np.any([disc(row, column, 16) for row in (40, 100, 160) for column in (40, 100, 160)], axis=0)
    pixels, specks = drawn(inside)[0], np.zeros_like(inside)
    for row in range(20, 190, 30):
        specks[row, 240:244] = specks[row + 1 : row + 4, 243] = True
    specks[100, 280] = True
    found = find_objects(labelled(np.uint8(1 + (inside | specks)), pixels[..., None], 1), with_defaults({}))
    assert found.count == 9 and np.array_equal(found.ids > 0, inside)


@pytest.mark.parametrize("outlined", [False, True])
def test_the_run_ends_with_the_objects_and_starts_with_a_core_in_each(outlined):
    image, samples, _, outlines = scene("spheres")
    found = objects(image, samples, outlines=outlines * outlined)
    run = found.run()
    assert np.mean(run.labels[found.ids > 0] == found.ids[found.ids > 0]) >= (0.99 if outlined else 1)
    assert np.unique(run.labels[run.arrival == 1]).tolist() == list(range(1, found.count + 1))
    assert objects(image, samples, split_touching=False).run() is None


def test_each_outline_is_one_object_as_it_was_drawn():
    image, samples, _, outlines = scene("cells")
    ids = objects(image, samples, outlines=outlines * 1000).ids
    for number in np.unique(outlines)[1:]:
        assert np.array_equal(ids == ids[outlines == number][0], outlines == number)


def test_outlines_teach_a_shape_that_would_be_cut_and_the_model_keeps_it(tmp_path):
    places = [(row, column) for row in (25, 75, 125, 175) for column in (25, 85, 145, 205)]
    ids = sum(number * (disc(y, x, 11) | disc(y, x + 18, 11)) for number, (y, x) in enumerate(places, 1))
    image, samples = drawn(ids > 0)
    assert objects(image, samples).count == 32
    pcnn.fit(image, samples, outlines=ids * (ids <= 4)).save(tmp_path / "a.pcnn-model")
    assert pcnn.load_model(tmp_path / "a.pcnn-model").segment(image[::-1]).objects.count == 16


def test_outlines_teach_where_a_blurred_border_runs():
    image, samples, ids, outlines = scene("small_nuclei")
    taught = pcnn.segment(image, samples, outlines=outlines).labels == 2
    as_samples = pcnn.segment(image, np.where(outlines, 2, samples)).labels == 2
    assert np.count_nonzero(taught != (ids > 0)) < 0.95 * np.count_nonzero(as_samples != (ids > 0))


def test_outlines_that_agree_with_the_objects_correct_nothing():
    image, samples, _, outlines = scene("cells")
    assert not any(pcnn.fit(image, samples, outlines=outlines).objects[2].correction)


def test_a_few_outlines_do_not_outweigh_the_strokes():
    image, samples, _, outlines = scene("stained")
    labels = pcnn.segment(image, samples, outlines=outlines).labels
    before, swamped = (pcnn.segment(image, each).labels for each in (samples, np.where(outlines, 2, samples)))
    assert np.count_nonzero(labels != before) < 0.7 * np.count_nonzero(swamped != before)


def test_an_outline_with_no_samples_in_it_is_of_the_class_that_it_looks_like():
    ids = disc(50, 50, 15) + 2 * disc(150, 50, 15) + 3 * disc(50, 150, 15) + 4 * disc(150, 150, 15)
    image = np.choose(ids, (20, 110, 110, 220, 220)) + np.random.default_rng(0).normal(0, 3, ids.shape)
    samples = (COLUMNS > 280) + 5 * disc(50, 50, 4) + 7 * disc(50, 150, 4)
    table = pcnn.segment(image, samples, outlines=ids * (ids % 2 == 0)).objects.table
    assert table["Class number"].tolist() == [5, 7, 5, 7]
    assert pcnn.segment(image, samples == 1, outlines=ids).objects.count == 4


@pytest.mark.parametrize(
    ("outlines", "cause"), [(ROWS > 9, "mask"), (ROWS - 1, "whole"), (ROWS / 2, "whole"), (ROWS.T, "shape")]
)
def test_bad_outlines_are_refused(outlines, cause):
    with pytest.raises(pcnn.InputError, match=cause):
        pcnn.segment(*drawn(disc(50, 50, 20)), outlines=outlines)


def test_a_model_decides_once_whether_a_class_is_split():
    """An image of clumps is split by itself, and left whole by a model of vessels, as a stack of both is."""
    vessels, samples, _, _ = scene("vessels")
    clumps = np.where(scene("silhouettes")[2] > 0, 150, 50).astype(np.uint8)[..., None]
    model = pcnn.fit(vessels, samples, background_class=1)
    whole = model.segment(clumps).objects.count
    assert model.objects == {2: None} and whole < replace(model, objects={}).segment(clumps).objects.count
    stack = objects(np.stack([vessels, clumps]), np.stack([samples, 0 * samples]))
    assert stack.ids[1].max() == whole


def test_a_saved_model_gives_the_same_objects(tmp_path):
    image, samples, _, outlines = scene("spheres")
    model = pcnn.fit(image, samples, outlines=outlines)
    model.save(tmp_path / "a.pcnn-model")
    assert model.objects[2].correction and pcnn.load_model(tmp_path / "a.pcnn-model").objects == model.objects


@pytest.mark.parametrize("thickness", [1, 3])
def test_touching_balls_are_parted_in_a_volume_and_a_section_is_not_an_object(thickness):
    z, y, x = np.mgrid[:60:thickness, :70, :90]
    centres = (18, 20, 20), (39, 22, 22), (30, 45, 45), (30, 45, 66), (15, 15, 70)
    inside = np.any([(z - a) ** 2 + (y - b) ** 2 + (x - c) ** 2 < 12**2 for a, b, c in centres], axis=0)
    image, samples = drawn(inside)
    image = replace(as_image(image[..., None]), pixel_size=PixelSize(0.5, 0.5, "µm", thickness / 2))
    section = inside * (z == 15) * (x > 50) * (y < 30) * 1
    table = objects(image, samples, outlines=section).table
    assert table["Volume"] == pytest.approx([4 / 3 * np.pi * 6**3] * 5, rel=0.12)


def test_a_speck_among_balls_is_not_counted():
    z, y, x = np.mgrid[:30, :60, :90]
    balls = [(x, 10) for x in (12, 36, 60)] + [(80, 2.4)]
    inside = np.any([(z - 15) ** 2 + (y - 30) ** 2 + (x - at) ** 2 < size**2 for at, size in balls], axis=0)
    image = labelled(np.uint8(1 + inside), drawn(inside)[0][..., None], 1)
    assert find_objects(image, with_defaults({})).count == 3


def test_a_volume_of_one_slice_gives_the_objects_of_its_plane():
    image, _, ids, _ = scene("cells")
    labels, settings = np.uint8(1 + (ids > 0)), with_defaults({})
    thin = find_objects(labelled(labels[None], image[None], 1, (5, 1, 1)), settings)
    assert np.array_equal(thin.ids, find_objects(labelled(labels, image, 1), settings).ids)


@pytest.mark.parametrize("seed", range(12))
def test_any_labels_give_objects_of_one_class_each(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.choice([1, 2, 3, 17, 40], 2 + seed % 2))
    smooth = ndimage.gaussian_filter(random.normal(size=(4, *shape)), (0, *[seed % 4] * len(shape)))
    labels = np.uint8(smooth.argmax(axis=0))
    pixels = np.where(labels, smooth[0] * (seed % 3), np.nan)[..., None]
    outlines = np.int32(ndimage.label(smooth[1] > smooth.std())[0] * (labels == 2)) if seed > 5 else None
    image = labelled(labels, pixels, seed % 3 % 2, tuple(random.choice([1, 1, 4.5], len(shape))), outlines)
    found = find_objects(image, with_defaults({}))
    inside = found.ids > 0
    assert np.array_equal(found.classes[found.ids[inside]], image.labels[inside])
    assert np.array_equal(np.bincount(found.ids[inside], minlength=1), found.sizes) and found.sizes[1:].all()


@pytest.mark.parametrize("seed", [3, 4, 501])
def test_stones_that_cover_the_ground_are_not_taken_for_it(seed):
    image, samples, _, _ = scene("stones", seed)
    assert pcnn.segment(image, samples).background == 1


def test_a_class_with_outlines_is_never_the_background():
    image, samples = drawn(COLUMNS > 20)
    assert pcnn.segment(image, samples).background == 2
    assert pcnn.segment(image, samples, outlines=1 * disc(90, 90, 9)).background == 1
