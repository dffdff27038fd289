"""One function for each kind in kinds.py, which loads this module when it first writes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pcnn_desktop.analysis import uses
from pcnn_desktop.analysis.contrast import some_values, usual_range
from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.progress import Progress, in_turn, part
from pcnn_desktop.core.source import Block, Source
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.export.bands import in_bands
from pcnn_desktop.files.geojson import outline_feature, write_geojson
from pcnn_desktop.files.labels import write_labels
from pcnn_desktop.files.pyramids import ZARR_SUFFIX, write_pyramid
from pcnn_desktop.files.rois import outline_roi, write_rois
from pcnn_desktop.files.tables import write_csv
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.objects.outlines import Polygon
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.render.rgba import levels


def labels(result: Result, progress: Progress, path: Path) -> None:
    """Class numbers, with their names and colours."""
    _write_numbers(result, progress, path, result.label_image, result.classes)


def masks(result: Result, progress: Progress, *paths: Path) -> None:
    """White on black."""
    found = result.label_image(part(progress, 0, 0))
    for (each, path), its_progress in in_turn([*zip(result.all_classes, paths, strict=True)], progress):
        mask = replace(found, source=_LabelMask(found.source, each.number))
        if _as_pyramid(result, path):
            write_pyramid(path, mask, (), its_progress)
        else:
            its_progress(0, "Writing the masks")
            write_image(path, mask.pixels, result.image, stamped=True)


def ids(result: Result, progress: Progress, path: Path) -> None:
    """In colours up to 255 objects a plane or volume, and then as 16- or 32-bit grey. A pyramid is 32-bit."""
    _write_numbers(result, progress, path, result.objects.id_image, ())


def probabilities(result: Result, progress: Progress, path: Path) -> None:
    """Float32, with channels named after the classes."""
    height, width = result.image.shape
    names = [result.class_of(number).name for number in result.runs[0].layers]
    check_memory("Exporting the probabilities", 4 * len(result.planes) * height * width * len(names))
    pages = np.empty((len(result.planes), len(names), height, width), np.float32)

    runs, planes = result.runs, result.planes

    def fill(plane: int, rows: slice) -> None:
        unit, depth = divmod(plane, len(planes) // len(runs))
        slices = range(depth, depth + 1) if runs[unit].labels.ndim == 3 else None
        values = runs[unit].probabilities(View(rows.start, 0, rows.stop, width, 1, slices))
        assert values is not None
        np.multiply(
            np.moveaxis(result.by_plane(values)[0], -1, 0), planes[plane][rows] > 0, out=pages[plane, :, rows]
        )

    in_bands(result, progress, "Computing the probabilities", fill)
    write_image(path, np.moveaxis(pages, 1, -1), result.image, channel_names=names, stamped=True)


def overlay(result: Result, progress: Progress, path: Path) -> None:
    """At full size."""
    from pcnn_desktop.export.overlay import full_overlay

    write_image(path, full_overlay(result, progress), result.image, rgb=True, stamped=True)


def rois(result: Result, progress: Progress, path: Path) -> None:
    """An object with holes, or with parts that meet only at corners, is a composite ROI."""
    image = _outlined_on(result)
    write_rois(path, (outline_roi(*outline, image) for outline in _outlines(result, progress)))


def geojson(result: Result, progress: Progress, path: Path) -> None:
    """A feature for each object."""
    image = _outlined_on(result)
    write_geojson(path, (outline_feature(*outline, image) for outline in _outlines(result, progress)), image)


def classes(result: Result, progress: Progress, path: Path) -> None:
    """The table by class."""
    write_csv(path, Table.of(result.objects.by_class(progress)), progress)


def objects(result: Result, progress: Progress, path: Path) -> None:
    """The table by object."""
    write_csv(path, map(Table.of, result.objects.in_parts(progress)), progress)


def pulse_matrix(result: Result, progress: Progress, path: Path) -> None:
    """The pulse matrix as a grey picture."""
    _write(result, path, _planes_of(result, uses.pulse_picture))


def edges(result: Result, progress: Progress, path: Path) -> None:
    """The edge map as a grey picture."""
    _write(result, path, _planes_of(result, uses.edge_map))


def smoothed(result: Result, progress: Progress, path: Path) -> None:
    """In a TIFF, the stored units. In a PNG, the canvas's contrast, since 12 of 16 bits would look black."""
    planes: list[Array] = []
    for index, run in enumerate(result.runs):
        ignored, depth = _ignored(run), len(result.planes) // len(result.runs)
        if ignored.ndim == 2:
            plane = result.image.plane(index, ignored)
        else:
            plane = result.image.volume(range(index * depth, (index + 1) * depth), ignored)
        greys = uses.smoothed(run, plane)
        if path.suffix.lower() == ".png" and greys.dtype != np.uint8:
            greys = levels(greys, *usual_range(some_values(Plane(greys[..., None], plane.valid))))
        planes.extend(result.by_plane(np.where(ignored, 0, greys)))
    _write(result, path, planes)


def output(result: Result, progress: Progress, path: Path) -> None:
    """Float32, with NaN at ignored pixels."""
    assert result.output is not None
    _write(result, path, list(result.output.reshape(-1, *result.image.shape).astype(np.float32)))


def time_signature(result: Result, progress: Progress, path: Path) -> None:
    """A row for each step of each plane, or of each time point's volume."""
    rows = [
        (result.image.name, plane, step, fired)
        for plane, run in enumerate(result.runs, 1)
        for step, fired in enumerate(uses.time_signature(run).tolist(), 1)
    ]
    place = "T" if result.units[0].unit.volume else "Plane"
    write_csv(path, Table(("Image", place, "Step", "Neurons fired"), rows))


def _planes_of(result: Result, draw: Callable[[Run], Array]) -> list[Array]:
    return [plane for run in result.runs for plane in result.by_plane(draw(run))]


def _write(result: Result, path: Path, planes: Sequence[Array]) -> None:
    pixels = np.stack([np.atleast_3d(plane) for plane in planes])
    write_image(path, pixels, result.image, stamped=True)


def _ignored(run: Run) -> Mask:
    """In a free run, a neuron that never fired has label 0 too."""
    if run.free_running:
        return np.isnan(run.field("feeding", 0, View.whole(run.labels.shape)))
    return run.labels == 0


def _outlined_on(result: Result) -> Image:
    """Outlines lie over the image itself, also when only a region of it was segmented, or a reduction."""
    whole = result.units[0].unit.image
    return result.image if result.image.shape == whole.shape else whole


def _outlines(result: Result, progress: Progress) -> Iterator[tuple[list[Polygon], int, int, PixelClass]]:
    """Each object's polygons, id, plane and class. In a volume it has those in each of its slices."""
    class_of, box = cache(result.class_of), result.extent
    corner, last = np.array((box.left, box.top), np.int32), np.array((box.right, box.bottom), np.int32)
    moved = box.stride > 1 or corner.any()
    for polygons, number, plane, label in result.objects.outlines(progress):
        if moved:
            polygons = [[np.minimum(ring * box.stride + corner, last) for ring in each] for each in polygons]
        yield polygons, number, plane, class_of(label)


def _as_pyramid(result: Result, path: Path) -> bool:
    return path.suffix.lower() == ZARR_SUFFIX or (result.is_large and path.suffix.lower() != ".png")


def _write_numbers(
    result: Result,
    progress: Progress,
    path: Path,
    make: Callable[[Progress], Image],
    named: Sequence[PixelClass],
) -> None:
    if _as_pyramid(result, path):
        write_pyramid(path, make(part(progress, 0, 0.5)), named, part(progress, 0.5, 1))
    else:
        write_labels(path, make(progress).pixels[..., 0], named, result.image)


class _LabelMask(Source):
    """255 where some labels have one number, and else 0."""

    def __init__(self, found: Source, number: int) -> None:
        super().__init__(found.shape, np.dtype(np.uint8), (found.identity, number))
        self._labels, self._number = found, number

    def read_plane(self, plane: int, view: View, level: int) -> Block:
        return Block(
            (self._labels.read(range(plane, plane + 1), view).pixels[0] == self._number) * np.uint8(255)
        )
