"""Whole objects in files."""

import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from roifile import ImagejRoi, roiwrite

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.object_scores import match_objects
from pcnn_desktop.core.classes import default_class
from pcnn_desktop.core.image import Image, PixelSize
from pcnn_desktop.files.labels import LabelImage, read_truth
from pcnn_desktop.files.outlines import read_object_ids, read_outlines
from pcnn_desktop.files.samples import read_samples, write_samples

IMAGE = Image(np.zeros((100, 130)))


def squares(count, first=1, dtype=np.uint16):
    """Objects in rows, each touching the next."""
    ids = np.zeros(IMAGE.shape, dtype)
    for index in range(count):
        top, left = index // 25 * 8, index % 25 * 5
        ids[top : top + 6, left : left + 5] = first + index
    return ids


def square(left, side=10):
    return [[left, 5], [left + side, 5], [left + side, 5 + side], [left, 5 + side]]


@pytest.mark.parametrize(
    ("count", "first", "dtype"), [(10, 1, "u1"), (300, 1, "u2"), (40, 90_000, "i4"), (65, 1, "f4")]
)
def test_an_id_image_is_a_mask_that_keeps_its_objects(tmp_path, count, first, dtype):
    tifffile.imwrite(tmp_path / "ids.tif", ids := squares(count, first, dtype))
    for found in (read_samples(tmp_path / "ids.tif", IMAGE), read_truth(tmp_path / "ids.tif", IMAGE)):
        assert np.array_equal(found.labels[0], 1 + (ids > 0))
        assert np.array_equal(found.ids[0], squares(count))


def test_strokes_of_many_classes_stay_classes(tmp_path):
    strokes = np.zeros(IMAGE.shape, np.uint8)
    strokes[5:100:8, 10:70] = np.arange(1, 13)[:, None]
    tifffile.imwrite(tmp_path / "strokes.tif", strokes)
    assert np.array_equal(pcnn.read_samples(tmp_path / "strokes.tif", IMAGE), strokes)


def test_a_few_ids_or_a_mask_are_outlines_and_leave_the_rest_unsampled(tmp_path):
    tifffile.imwrite(tmp_path / "two.tif", squares(2))
    tifffile.imwrite(tmp_path / "mask.tif", 255 * np.isin(squares(3), (1, 3)).astype(np.uint8))
    for name in ("two.tif", "mask.tif"):
        found = read_outlines(tmp_path / name, IMAGE, default_class(3))
        assert np.bincount(found.ids.ravel())[1:].tolist() == [30, 30]
        assert np.array_equal(found.labels, 3 * (found.ids > 0))
    tifffile.imwrite(
        tmp_path / "photo.tif", np.random.default_rng(0).integers(0, 999, IMAGE.shape, np.uint16)
    )
    with pytest.raises(pcnn.InputError, match="is a picture"):
        read_outlines(tmp_path / "photo.tif", IMAGE)


@pytest.mark.parametrize(("z", "count"), [(None, 4), (2.0, 2)])
def test_only_in_a_volume_does_an_object_go_through_the_planes(tmp_path, z, count):
    stack = replace(Image(np.zeros((2, 100, 130, 1))), pixel_size=PixelSize(1, 1, "µm", z))
    tifffile.imwrite(tmp_path / "ids.tif", np.stack([squares(2)] * 2))
    rois = [
        ImagejRoi.frompoints(square(left + plane), name=f"{plane}-{left}", position=plane)
        for plane in (0, 1)
        for left in (5, 40)
    ]
    roiwrite(tmp_path / "rois.zip", rois)
    assert [read_object_ids(tmp_path / name, stack).max() for name in ("ids.tif", "rois.zip")] == [count] * 2


def test_each_shape_is_an_object_whatever_it_is_called(tmp_path):
    roiwrite(
        tmp_path / "rois.zip", [ImagejRoi.frompoints(square(3 * n, 3), name=f"cell {n}") for n in range(40)]
    )
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
            "properties": {},
        }
        for ring in (square(3 * n, 3) for n in range(40))
    ]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    for name in ("rois.zip", "a.geojson"):
        found = read_outlines(tmp_path / name, IMAGE, default_class(2))
        assert found.ids.max() == 40 and found.classes == (default_class(2),)


def test_saved_rois_keep_outlines_apart_from_each_other_and_from_strokes(tmp_path):
    ids = squares(3, dtype=np.int32)[None]
    labels = (2 * (ids > 0)).astype(np.uint8)
    labels[0, 6:9, :40] = 2
    write_samples(tmp_path / "samples.zip", LabelImage(labels, (default_class(2),), ids=ids), IMAGE)
    found = read_samples(tmp_path / "samples.zip", IMAGE)
    assert np.array_equal(found.ids, ids) and np.array_equal(found.labels, labels)


def test_objects_match_if_they_overlap_by_more_than_half():
    truth = squares(6, dtype=np.int32)
    found = np.where(truth == 2, 1, truth) * (truth != 6)
    scores = match_objects(found, truth)
    assert (scores.matched, scores.missed.tolist(), scores.spurious.tolist()) == (3, [1, 2, 6], [1])
    assert scores.f1 == 0.6


def test_a_geojson_colour_may_be_written_with_decimal_points(tmp_path):
    (tmp_path / "a.geojson").write_text(
        '[{"geometry": {"type": "Polygon", "coordinates": [[[1, 1], [5, 1], [5, 4], [1, 4]]]},'
        ' "properties": {"classification": {"name": "Tumour", "color": [200.0, 0.0, 16.0]}}}]'
    )
    found = read_samples(tmp_path / "a.geojson", Image(np.zeros((8, 8))))
    assert found.classes[0].colour == "#c80010" and np.count_nonzero(found.labels) == 12
