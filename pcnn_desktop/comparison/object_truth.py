"""A truth that has a number for each object: bringing it in, and scoring objects against it."""

from pathlib import Path

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.table import Cell
from pcnn_desktop.files.suffixes import GEOJSON_SUFFIXES, ROI_SUFFIXES
from pcnn_desktop.pipeline.object_scoring import match_unit
from pcnn_desktop.pipeline.objects import UnitObjects
from pcnn_desktop.project.project import Project, ProjectImage


def read_any_truth(
    path: Path, project: Project, project_image: ProjectImage, *, of_objects: bool = False
) -> tuple[Bytes, Array | None]:
    """An image's true classes, (planes, height, width), and the ids of its objects if the file has those.

    `of_objects` says that it has, however few. Their classes are then 1 for the background and 2.
    """
    from pcnn_desktop.files.labels import read_truth
    from pcnn_desktop.files.outlines import read_object_ids

    image = project.annotated(project_image.image)
    found: tuple[Bytes, Array | None]
    if of_objects or path.suffix.lower() in (*ROI_SUFFIXES, *GEOJSON_SUFFIXES):
        ids = read_object_ids(path, image)
        # Planes of a stack on which nothing was outlined are not scored.
        scored = ids.any(axis=(1, 2), keepdims=True) | image.is_volume
        found = ((ids > 0) + np.uint8(1)) * scored, ids
    else:
        labels = read_truth(path, image, project.classes)
        found = labels.labels, labels.ids
    if not found[0].any():
        raise InputError(f"{path.name} is 0 everywhere, which is not scored. Choose another truth image.")
    return found


def score_rows(runs: list[UnitObjects], true_objects: Array) -> list[list[Cell]]:
    """Rows of a table of scores, with a column for the objects of each run."""
    scores = [match_unit(each, true_objects) for each in runs]
    named = [each.by_name() | {"Objects found": each.found, "True objects": each.true} for each in scores]
    return [[name, *(each[name] for each in named)] for name in named[0]]
