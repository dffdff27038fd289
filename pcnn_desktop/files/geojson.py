"""Outlines as GeoJSON: in pixels with y running down, as QuPath has them, or on an image's map."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from roifile import ROI_TYPE, ImagejRoi

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.images.tiff.geotiff import epsg_code
from pcnn_desktop.files.records import pixel_size_record
from pcnn_desktop.files.rois import MAX_ROI_BYTES, class_properties, java_path


def outline_feature(
    polygons: list[list[Array]], number: int, plane: int, its_class: PixelClass, image: Image
) -> dict[str, Any]:
    """One object, from polygons of open (x, y) rings. `plane` counts from 0."""
    closed = [[np.concatenate((ring, ring[:1])) for ring in polygon] for polygon in polygons]
    if image.georeference:
        affine = np.reshape(image.georeference.transform, (2, 3))
        closed = [[ring @ affine[:, :2].T + affine[:, 2] for ring in polygon] for polygon in closed]
    time, depth = image.time_and_depth(plane)
    return {
        "type": "Feature",
        "geometry": {
            "type": "Polygon" if len(closed) == 1 else "MultiPolygon",
            "coordinates": closed[0] if len(closed) == 1 else closed,
            "plane": {"c": -1, "z": depth, "t": time},
        },
        "properties": {
            "objectType": "annotation",
            "classification": {"name": its_class.name, "color": list(bytes.fromhex(its_class.colour[1:]))},
            "class_number": its_class.number,
            "plane": plane + 1,
            "object": number,
        },
    }


def write_geojson(path: Path, features: Iterable[dict[str, Any]], image: Image) -> None:
    """Write a collection, one feature to a line, without holding it all in memory."""
    head: dict[str, Any] = {"type": "FeatureCollection", "pixel_size": pixel_size_record(image.pixel_size)}
    if image.frame_interval:
        head["frame_interval"] = image.frame_interval
    if place := image.georeference:
        head["transform"] = place.transform
        if code := epsg_code(place):
            head["crs"] = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    with atomic(path) as file:
        file.write(json.dumps(head).removesuffix("}").encode() + b', "features": [')
        for index, feature in enumerate(features):
            file.write(
                (b",\n" if index else b"\n") + orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY)
            )
        file.write(b"\n]}\n")


def decode_geojson(file: BinaryIO, name: str, image: Image) -> list[ImagejRoi]:
    """Its features as ROIs, grouped by class. If some have a class, those with none are left out."""
    if len(text := file.read(MAX_ROI_BYTES + 1)) > MAX_ROI_BYTES:
        raise InputError(f"{name} holds over {MAX_ROI_BYTES >> 20} MiB of shapes. Use a label image instead.")
    content = json.loads(text)
    head = content if isinstance(content, dict) else {"features": content}
    for key, program in (("shapes", "LabelMe"), ("annotations", "COCO")):
        if key in head:
            raise InputError(
                f"{name} is {program}'s JSON, which is not read. Convert it to a label image or to GeoJSON."
            )
    features = [
        each for each in head.get("features", [head]) if isinstance(each, dict) and each.get("geometry")
    ]
    if not features:
        raise InputError(f"{name} holds no GeoJSON features. Choose shapes that QuPath exported.")
    classes = _classes(features, name)
    to_pixels = np.eye(3)
    if image.georeference and head.keys() & {"crs", "transform"}:
        to_pixels = np.linalg.inv(np.reshape((*image.georeference.transform, 0, 0, 1), (3, 3)))
    return [
        roi
        for feature in features
        if (its_class := classes.get(_class_name(feature))) or not classes
        for roi in _rois(feature["geometry"], its_class, to_pixels)
    ]


def _classification(feature: Any) -> dict[str, Any]:
    said = (feature.get("properties") or {}).get("classification") or {}
    return {"name": said} if isinstance(said, str) else said


def _class_name(feature: Any) -> str:
    said = _classification(feature)
    return str(said.get("name") or ": ".join(said.get("names", ())))


def _classes(features: list[Any], name: str) -> dict[str, PixelClass]:
    """Ours keep their numbers, and the others are numbered in the order of their names."""
    named = {_class_name(each): each for each in features if _class_name(each)}
    if len(named) > MAX_CLASSES:
        raise InputError(f"{name} has {len(named)} classes, and the limit is {MAX_CLASSES}. Merge some.")
    numbers = {key: each["properties"].get("class_number") for key, each in named.items()}
    if len(set(numbers.values()) & set(range(1, 256))) < len(numbers):
        numbers = {key: number for number, key in enumerate(sorted(named), 1)}
    colours = {
        key: bytes(map(int, (_classification(each).get("color") or ())[:3])) for key, each in named.items()
    }
    return {
        key: PixelClass(
            number, key, "#" + colours[key].hex() if colours[key] else default_class(number).colour
        )
        for key, number in numbers.items()
    }


def _rois(geometry: Any, its_class: PixelClass | None, to_pixels: Array) -> Iterator[ImagejRoi]:
    kind, plane = geometry["type"], geometry.get("plane") or {}
    if kind == "GeometryCollection":
        for each in geometry["geometries"]:
            yield from _rois({"plane": plane} | each, its_class, to_pixels)
        return

    def points(coordinates: Any) -> Array:
        return np.atleast_2d(np.array(coordinates, float))[:, :2] @ to_pixels[:2, :2].T + to_pixels[:2, 2]

    parts = geometry["coordinates"] if kind.startswith("Multi") else [geometry["coordinates"]]
    shapes = (
        [[points(ring) for part in parts for ring in part]]
        if "Polygon" in kind
        else [[points(p)] for p in parts]
    )
    for lines in shapes:
        corners = np.concatenate(lines)
        (left, top), (right, bottom) = (
            np.floor(ends).astype(int).tolist() for ends in (corners.min(0), corners.max(0))
        )
        roi = ImagejRoi(left=left, top=top, right=right, bottom=bottom)
        roi.z_position, roi.t_position = (int(plane.get(axis, 0)) + 1 for axis in "zt")
        if its_class:
            roi.name, roi.group, roi.props = (
                its_class.name,
                its_class.number,
                class_properties(its_class, None),
            )
        if "Polygon" in kind:
            roi.roitype, roi.multi_coordinates = (
                ROI_TYPE.RECT,
                np.concatenate([java_path(ring) for ring in lines]),
            )
        else:  # ImageJ counts a line's points from the middle of a pixel.
            roi.roitype = ROI_TYPE.POINT if "Point" in kind else ROI_TYPE.POLYLINE
            roi.subpixel_coordinates = corners - 0.5
        yield roi
