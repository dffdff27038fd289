import numpy as np
import pytest
from scipy import ndimage

from pcnn_desktop.objects.cleanup import PARAMETERS, clean, with_defaults
from pcnn_desktop.objects.components import find_components, guess_background
from pcnn_desktop.objects.distance import distance_to_false
from pcnn_desktop.objects.finding import find_objects, labelled

ROWS, COLUMNS = np.indices((80, 120))


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) <= radius


def objects_in(labels, settings, background, spacing=None):
    return find_objects(labelled(labels, labels[..., None], background, spacing), with_defaults(settings))


def scene(*masks):
    return np.uint8(1 + np.any(masks, axis=0))


@pytest.mark.parametrize("corners", [True, False])
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 30), (30, 1), (2, 17), (41, 37), (1, 9, 8), (7, 1, 9), (6, 7, 5)]
)
def test_components_are_those_that_scipy_finds(shape, corners):
    labels = np.random.default_rng(0).integers(0, 3 if len(shape) == 2 else 9, shape, np.uint8)
    found = find_components(labels, corners=corners)
    assert np.array_equal(found.classes[found.ids], labels)
    assert np.array_equal(found.sizes[1:], np.bincount(found.ids.ravel())[1:])
    for number in (1, 2):
        theirs, count = ndimage.label(labels == number, np.ones((3,) * len(shape)) if corners else None)
        pairs = set(zip(theirs[labels == number], found.ids[labels == number], strict=True))
        assert len(pairs) == count == np.sum(found.classes == number)


def test_no_label_changes_by_default():
    labels = scene(disc(9, 9, 1))
    assert clean(labels, {each.name: each.default for each in PARAMETERS}, 1) is labels


def test_small_objects_go_and_holes_fill_independently():
    body, hole, speck = disc(40, 40, 20), disc(40, 40, 2), disc(10, 100, 2)
    labels = scene(body & ~hole, speck)
    assert np.array_equal(clean(labels, {"min_object_area": 13}, 1), labels)
    assert np.array_equal(clean(labels, {"min_object_area": 14}, 1), scene(body & ~hole))
    assert np.array_equal(clean(labels, {"max_hole_area": 12}, 1), labels)
    assert np.array_equal(clean(labels, {"max_hole_area": 10**6}, 1), scene(body, speck))


def test_a_speck_inside_a_speck_goes_with_it():
    labels = scene(disc(40, 40, 3)) + disc(40, 40, 1)
    assert (clean(labels, {"min_object_area": 50}, 1) == 1).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_ignored_pixels_neither_change_nor_spread(dtype):
    labels = np.random.default_rng(1).integers(0, 4, (50, 60)).astype(dtype)
    before = labels.copy()
    cleaned = clean(labels, {"min_object_area": 5, "max_hole_area": 5}, 0)
    assert cleaned.dtype == dtype and (cleaned != labels).any()
    assert np.array_equal(cleaned == 0, labels == 0) and np.array_equal(labels, before)


@pytest.mark.parametrize("neck", [None, 0.9])
def test_touching_discs_are_split_and_an_ellipse_is_not(neck):
    ellipse = np.hypot((ROWS - 62 + (COLUMNS - 70) / 5) / 7, (COLUMNS - 70) / 35) <= 1
    labels = scene(disc(25, 25, 14), disc(25, 48, 14), ellipse)
    assert len(objects_in(labels, {"split_touching": False}, 1).sizes) - 1 == 2
    objects = objects_in(labels, {"split_neck": neck}, 1)
    assert objects.classes.tolist() == [0, 2, 2, 2]
    assert np.array_equal(objects.ids > 0, labels == 2)
    assert objects.sizes[1] == pytest.approx(objects.sizes[2], rel=0.05)


def test_splitting_copes_with_no_objects_and_with_nothing_else():
    flat = np.ones((2, 9), np.uint8)
    assert not objects_in(flat, {"split_touching": True}, 1).ids.any()
    assert (objects_in(flat, {"split_touching": True}, 0).ids == 1).all()


def test_cells_between_thin_walls_are_not_a_background():
    labels = scene(ROWS % 20 == 10, COLUMNS % 20 == 10)
    assert guess_background(labels) == 0
    assert guess_background(scene(disc(30, 30, 9))) == 1


def test_the_size_filter_comes_after_splitting():
    labels = scene(disc(40, 40, 20), disc(40, 67, 8))
    assert objects_in(labels, {"split_touching": True}, 1).count == 2
    assert objects_in(labels, {"split_touching": True, "min_object_area": 300}, 1).count == 1


@pytest.mark.parametrize("spacing", [(1, 1), (1, 2.5), (3, 1, 1), (1, 2, 1.5)])
@pytest.mark.parametrize(("shape", "share"), [((9, 31, 23), 0.02), ((70, 90, 210), 0)])
def test_distances_are_those_that_scipy_finds(spacing, shape, share):
    mask = np.random.default_rng(0).random(shape[-len(spacing) :]) >= share
    mask.flat[[5, -2000 % mask.size]] = False
    assert np.allclose(distance_to_false(mask, spacing), ndimage.distance_transform_edt(mask, spacing))


def test_touching_balls_in_thick_slices_are_split():
    z, y, x = np.ogrid[:60:3, :40, :40]
    labels = scene(*((z - middle) ** 2 + (y - 20) ** 2 + (x - 20) ** 2 < 13**2 for middle in (18, 40)))
    assert objects_in(labels, {"split_touching": False}, 1, (3, 1, 1)).count == 1
    assert objects_in(labels, {"split_touching": True}, 1, (3, 1, 1)).count == 2
