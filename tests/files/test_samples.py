import json
import zipfile

import numpy as np
import PIL.Image
import pytest
import tifffile
from roifile import ROI_TYPE, ImagejRoi

from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import as_image
from pcnn_desktop.files.images import read_image
from pcnn_desktop.files.roi_classes import UnnamedRois
from pcnn_desktop.files.samples import Samples, read_samples, write_samples

BLANK = as_image(np.zeros((40, 60)))
CLASSES = (PixelClass(2, '=Größe, "µm" 🙂', "#102030"), PixelClass(7, "a/b-1", "#ffeedd"))


def test_reference_rois_are_filled_as_imagej_fills_them(shared, tmp_path):
    canvas = as_image(np.zeros((700, 700)))
    with zipfile.ZipFile(shared / "formats/RoiSet.zip") as archive:
        archive.extractall(tmp_path / "RoiSet.zip")
    found, wanted = {}, {}
    for name, expected in json.loads((shared / "formats/expected_rois.json").read_text()).items():
        folder = tmp_path if "/" in name else shared / "formats"
        rows, columns = np.nonzero(read_samples(folder / name, canvas, default_class(1)).labels[0])
        if expected["is_area"]:
            found[name] = len(rows), round(columns.mean(), 4), round(rows.mean(), 4)
            wanted[name] = expected["pixels"], *expected["centroid_xy"]
        else:
            box = [columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)]
            assert box == pytest.approx(expected["bounds_xywh"], abs=1), name
    assert found == wanted


@pytest.mark.parametrize(
    ("name", "planes"), [("s.png", 1), ("s.tif", 1), ("s.tif", 3), ("s.zip", 1), ("s.zip", 3)]
)
def test_samples_survive_a_round_trip(tmp_path, name, planes):
    labels = np.random.default_rng(planes).choice(np.uint8([0, 2, 2, 7]), (planes, 40, 60))
    write_samples(tmp_path / name, Samples(labels, CLASSES))
    back = read_samples(tmp_path / name, as_image(np.zeros((planes, 40, 60, 1))))
    assert np.array_equal(back.labels, labels)
    assert back.classes == CLASSES
