"""Marks and Ignore regions as projects and models store them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.limits import MAX_PLANE_PIXELS
from pcnn_desktop.core.marked_image import SharedIgnore
from pcnn_desktop.core.marks import Mark, Shape
from pcnn_desktop.files.archive import Packer, Unpacker
from pcnn_desktop.files.records import number_in, typed


def pack_marks(packer: Packer, name: str, marks: Sequence[Mark]) -> dict[str, Any] | None:
    """The spans of all the marks as one array, and a record of each that says how many are its own."""
    if not marks:
        return None
    records = [
        {"label": mark.label, "plane": mark.plane, "spans": len(mark.spans), "order": mark.order}
        | ({"shape": mark.shape.kind, "points": mark.shape.points} if mark.shape else {})
        | ({"object": mark.object_id} if mark.object_id else {})
        for mark in marks
    ]
    spans = np.concatenate([mark.spans for mark in marks], dtype=np.int32)
    return {"spans": packer.add(name, spans), "marks": records}


def unpack_marks(
    unpacker: Unpacker, record: Any, planes: int, shape: tuple[int, int], least_label: int = 1
) -> tuple[Mark, ...]:
    """The inverse of `pack_marks`, for an image of this many planes and this (height, width)."""
    if record is None:
        return ()
    most = shape[0] * shape[1]
    counts = [number_in(typed(each["spans"], int), 1, most) for each in record["marks"]]
    spans = unpacker.array(record["spans"], 12 * sum(counts), "i")
    if spans.shape != (sum(counts), 3) or spans.dtype != np.int32:
        raise ValueError("its marks do not match their pixels")
    return tuple(
        Mark(
            number_in(typed(each["label"], int), least_label, 255),
            number_in(typed(each["plane"], int), 0, planes - 1),
            _checked(its_spans, shape),
            _shape(each) if "shape" in each else None,
            number_in(typed(each.get("order", 0), int), 0, 2**30),
            number_in(typed(each.get("object", 0), int), 0, 2**31 - 1),
        )
        for each, its_spans in zip(record["marks"], np.split(spans, np.cumsum(counts)[:-1]), strict=True)
    )


def unpack_ignored(unpacker: Unpacker, record: Any, shape: tuple[int, int]) -> tuple[Mark, ...]:
    """The marks of an Ignore region."""
    marks = unpack_marks(unpacker, record, 1, shape)
    if any(mark.label != 1 for mark in marks):
        raise ValueError("an Ignore region has a class")
    return marks


def pack_shared_ignore(packer: Packer, ignore: SharedIgnore | None) -> dict[str, Any] | None:
    """The Ignore region of every image."""
    if ignore is None:
        return None
    return {"shape": ignore.shape, "region": pack_marks(packer, "ignore", ignore.marks)}


def unpack_shared_ignore(unpacker: Unpacker, record: Any) -> SharedIgnore | None:
    """The inverse of `pack_shared_ignore`."""
    if record is None:
        return None
    height, width = (number_in(typed(side, int), 1, MAX_PLANE_PIXELS) for side in record["shape"])
    return SharedIgnore((height, width), unpack_ignored(unpacker, record["region"], (height, width)))


def _checked(spans: Array, shape: tuple[int, int]) -> Array:
    rows, starts, stops = spans.T.astype(np.int64)
    inside = (rows >= 0) & (rows < shape[0]) & (starts >= 0) & (starts < stops) & (stops <= shape[1])
    in_order = (rows * shape[1] + starts)[1:] >= (rows * shape[1] + stops)[:-1]
    if not (inside.all() and in_order.all()):
        raise ValueError("a mark lies outside its image")
    return spans


def _shape(record: Any) -> Shape:
    points = tuple(
        (float(number_in(row, -1e9, 1e9)), float(number_in(column, -1e9, 1e9)))
        for row, column in record["points"]
    )
    if not points or (record["shape"] != "polygon" and len(points) != 2):
        raise ValueError("a shape has the wrong number of points")
    if record["shape"] not in ("rectangle", "ellipse", "polygon"):
        raise ValueError("a shape is of no known kind")
    return Shape(record["shape"], points)
