import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.export import bands
from pcnn_desktop.export.kinds import KINDS, Exporter, find_kind
from pcnn_desktop.files.images import read_image
from pcnn_desktop.files.labels import read_labels
from pcnn_desktop.files.samples import read_samples
from pcnn_desktop.files.stamp import is_stamped
from pcnn_desktop.project.segmenting import result_of
from tests.project.storage.saved_work import CLASSES, sample_project


def segmented(method):
    project = sample_project(method)
    return result_of(project, project.images[0])


@pytest.fixture(scope="module")
def result():
    return segmented("competitive")


@pytest.fixture(scope="module")
def files(result, tmp_path_factory):
    folder, exporter = tmp_path_factory.mktemp("exports"), Exporter(result)
    written = {kind.name: exporter.write(kind, folder / f"a{kind.ending(2)}") for kind in KINDS}
    assert set(folder.iterdir()) == {path for paths in written.values() for path in paths}
    return {name: paths if name == "masks" else paths[0] for name, paths in written.items()}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_images_keep_the_planes_and_the_pixel_size_and_ignored_pixels_are_zero(result, files):
    assert (result.labels == 0).sum() == 2 * (3 * 32 + 3 * 4) + 1
    for path in files["labels"].parent.glob("*.tif"):
        image = read_image(path)
        assert (image.planes, image.shape, image.pixel_size) == (2, (24, 32), result.image.pixel_size), path
        assert image.pixels.any(), path
        assert path == files["overlay"] or not image.pixels[result.labels == 0].any(), path


def test_labels_and_masks(result, files):
    labels = read_labels(files["labels"])
    assert np.array_equal(labels.labels, result.labels) and labels.classes == CLASSES
    assert [path.name for path in files["masks"]] == ["a-masks-2-_A1.tif", "a-masks-7-Größe_ _µm_.tif"]
    assert np.array_equal(read_image(files["masks"][1]).pixels[..., 0], 255 * (result.labels == 7))


def test_probabilities_are_named_after_their_classes(result, files):
    image = read_image(files["probabilities"])
    with tifffile.TiffFile(files["probabilities"]) as tiff:
        assert tiff.imagej_metadata["Ranges"] == (0, image.pixels.max()) * 2
    assert image.channel_names == tuple(each.name for each in CLASSES)
    assert np.array_equal(image.pixels[result.labels > 0], result.probabilities[result.labels > 0])


def test_ids_outlines_and_tables_agree(result, files):
    ids, rows = read_image(files["ids"]).pixels[..., 0], rows_of(files["objects"])
    outlines = json.loads(files["geojson"].read_text())
    assert np.array_equal(ids > 0, result.labels == 7)
    assert np.array_equal(read_samples(files["rois"], result.image).labels, 7 * (ids > 0))
    assert outlines["pixel_size"] == {"x": 0.5, "y": 0.25, "unit": "µm"} and len(rows) >= 2
    for row, feature in zip(rows, outlines["features"], strict=True):
        pixels = np.sum(ids[int(row["Plane"]) - 1] == int(row["Object"]))
        x, y = np.transpose(feature["geometry"]["coordinates"][0])
        assert float(row["Area"]) == pixels / 8 and (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2 == pixels
        assert row["Class"] == feature["properties"]["classification"]["name"] == CLASSES[1].name
    assert [row["Class"] for row in rows_of(files["classes"])] == ["'=A1", CLASSES[1].name] * 2


def test_the_overlay_shows_the_class_colours_and_has_no_seams(result, files, tmp_path, monkeypatch):
    picture = read_image(files["overlay"]).pixels.astype(int)
    warm = picture[..., 0] > picture[..., 2]
    assert warm[result.labels == 7].all() and not warm[result.labels == 2].any()
    monkeypatch.setattr(bands, "BAND_PIXELS", 100)
    Exporter(result).write(find_kind("overlay"), tmp_path / "a.tif")
    assert np.array_equal(read_image(tmp_path / "a.tif").pixels, picture)


@pytest.mark.parametrize("method", ["augmented", "otsu", "region-growing", "icm"])
def test_every_family_exports_one_plane_in_every_format(tmp_path, method):
    project = sample_project(method)
    exporter = Exporter(result_of(project, project.images[0], plane=0))
    for kind in KINDS:
        for path in (tmp_path / (kind.name + suffix) for suffix in kind.suffixes):
            if exporter.obstacle(kind):
                assert kind.name in ("probabilities", "masks")
                with pytest.raises(InputError, match=method):
                    exporter.write(kind, path)
            else:
                assert all(each.stat().st_size for each in exporter.write(kind, path))


def test_no_input_is_overwritten(result, tmp_path):
    image, samples = tmp_path / "cells.tif", tmp_path / "samples.tif"
    exporter = Exporter(replace(result, image=replace(result.image, path=image)), inputs=[samples])
    for path in (image, samples):
        path.write_text("input")
        with pytest.raises(InputError, match="is an input"):
            exporter.write(find_kind("labels"), path)
        assert path.read_text() == "input"


@pytest.mark.parametrize("method", ["augmented", "icm"])
def test_a_smoothed_tiff_keeps_the_units_and_a_png_fills_the_greys(tmp_path, method):
    project = sample_project(method)
    exporter = Exporter(result_of(project, project.images[0], plane=1))
    values, picture = (
        read_image(*exporter.write(find_kind("smoothed"), tmp_path / name)).pixels
        for name in ("a.tif", "a.png")
    )
    assert values.max() > 700 and np.sum(values == 0) == 3 * 32 + 3 * 4
    assert picture.dtype == np.uint8 and picture.max() == 255


def test_every_exported_picture_is_stamped(files, tmp_path):
    pictures = [path for path in files["labels"].parent.iterdir() if path.suffix in (".tif", ".png")]
    assert len(pictures) == 9 and all(map(is_stamped, pictures))
    tifffile.imwrite(tmp_path / "raw.tif", np.ones((4, 4)))
    assert not is_stamped(tmp_path / "raw.tif") and not is_stamped(tmp_path)
