"""Every kind of export, declared once for the window, the command and batches."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CLASSES, MAX_PLANE_PIXELS
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.files.atomic import protect_inputs
from pcnn_desktop.files.images import files_of
from pcnn_desktop.files.names import plain_name
from pcnn_desktop.pipeline.result import Result


@dataclass(frozen=True)
class ExportKind:
    """Its writer is the function of the same name in writers.py.

    The first of `suffixes` is the usual one. A kind that `reads_runs` needs the run of every plane, and the
    others only the labels.
    """

    name: str
    title: str
    suffixes: tuple[str, ...]
    help: str
    reads_runs: bool = False

    def ending(self, planes: int = 1) -> str:
        """What to add to an image's stem, such as "-labels.tif". A PNG cannot hold a stack."""
        return f"-{self.name}" + next(suffix for suffix in self.suffixes if planes == 1 or suffix != ".png")


MOST_ROIS = 500_000
"""From a result in tiles. A zip file's list of its members is held in memory."""

_DATA, _PICTURE = (".tif", ".tiff", ".png", ".zarr"), (".png", ".tif", ".tiff")

KINDS = (
    ExportKind("labels", "Labels", _DATA, "Each pixel holds its class number, shown in its colour."),
    ExportKind("masks", "A mask for each class", _DATA, "A file for each class: 255 inside, 0 outside."),
    ExportKind("ids", "Object ids", _DATA, "Each pixel holds the number that its object has in the table."),
    ExportKind(
        "probabilities", "Probabilities", (".tif", ".tiff"), "One channel for each class, from 0 to 1.", True
    ),
    ExportKind("overlay", "Overlay picture", _PICTURE, "The image with the classes' colours over it."),
    ExportKind("rois", "Outlines as ImageJ ROIs", (".zip",), "One ROI for each object, grouped by class."),
    ExportKind("geojson", "Outlines as GeoJSON", (".geojson", ".json"), "A polygon for each object."),
    ExportKind("classes", "Table by class", (".csv",), "The area, share and object count of each class."),
    ExportKind("objects", "Table by object", (".csv",), "Each object's size, place, shape and intensity."),
    ExportKind("pulse-matrix", "Pulse matrix", _PICTURE, "When each neuron first fired, as a picture.", True),
    ExportKind("edges", "Edge map", _PICTURE, "Where neighbouring neurons fired at different times.", True),
    ExportKind("smoothed", "Smoothed image", _PICTURE, "The grey image, less impulse noise.", True),
    ExportKind("time-signature", "Time signature", (".csv",), "How many neurons fired in each step.", True),
)  # fmt: skip
OUTPUT = ExportKind("output", "Plug-in's image", (".tif", ".tiff"), "The image that a plug-in gives.", True)
"""No built-in method has one, so it is written only when it is asked for by name."""


def find_kind(name: str) -> ExportKind:
    """The kind of this name."""
    for kind in (*KINDS, OUTPUT):
        if kind.name == name:
            return kind
    raise InputError(f"There is no export {name!r}. Choose from {', '.join(kind.name for kind in KINDS)}.")


def size_obstacle(kind: ExportKind, pixels: int, fits_in_memory: bool) -> str | None:
    """The part of `Exporter.obstacle` that is known before a result with so many pixels a plane is made."""
    if kind.reads_runs and not (fits_in_memory and pixels <= MAX_PLANE_PIXELS):
        return (
            f"{kind.title} cannot be had from tiles, in which a region or an image this large is "
            "segmented. Export the labels, or choose a reduction and no region."
        )
    if kind.name == "overlay" and pixels > MAX_PLANE_PIXELS:
        return "The image is too large for an overlay picture. Choose a region or a reduction."
    return None


class Exporter:
    """Writes one result in any number of kinds, which share its objects.

    It never writes over the result's image or one of the other `inputs`.
    """

    def __init__(
        self, result: Result, progress: Progress = silent, inputs: Iterable[Path | None] = ()
    ) -> None:
        self.result, self.progress, self._inputs = result, progress, (*files_of(result.image), *inputs)

    def obstacle(self, kind: ExportKind) -> str | None:
        """Why this result cannot be written in a kind, as a sentence, or None if it can."""
        method = self.result.recipe.method
        if found := size_obstacle(kind, math.prod(self.result.image.shape), self.result.fits_in_memory):
            return found
        if kind.name == "probabilities" and not _gives_probabilities(self.result.units[0].run):
            return f"{method} gives no probabilities. Use the competitive method for those."
        if kind is OUTPUT and "output" not in self.result.units[0].run.fields:
            return f"{method} gives no image. A plug-in gives one by setting network.output."
        if kind.name == "masks" and len(self.result.all_classes) > MAX_CLASSES:
            return f"{method} gave over {MAX_CLASSES} labels, too many for a mask each. Export the labels."
        if (
            kind.name == "rois"
            and self.result.is_large
            and self.result.objects.by_class(self.progress)["Objects"].sum() > MOST_ROIS
        ):
            return f"There are over {MOST_ROIS:,} objects, too many for a set of ROIs. Export GeoJSON."
        return None

    def paths(self, kind: ExportKind, path: Path) -> list[Path]:
        """The files that `write` would make. Masks add each class's number and name to the stem."""
        if kind.name != "masks":
            return [path]
        classes = self.result.all_classes
        return [path.with_stem(f"{path.stem}-{each.number}-{plain_name(each.name)}") for each in classes]

    def write(self, kind: ExportKind, path: Path) -> list[Path]:
        """Write one kind, in the format that the name ends in, and list the files."""
        from pcnn_desktop.export import writers

        if path.suffix.lower() not in kind.suffixes:
            raise InputError(
                f"{path.name} cannot hold this export. End its name in {' or '.join(kind.suffixes)}."
            )
        if path.suffix.lower() == ".png" and math.prod(self.result.image.shape) > MAX_PLANE_PIXELS:
            raise InputError(f"{path.name} cannot hold so many pixels. End its name in .tif.")
        if obstacle := self.obstacle(kind):
            raise InputError(obstacle)
        paths = self.paths(kind, path)
        for each in paths:
            protect_inputs(each, self._inputs)
        self.progress(0, f"Writing {path.name}")
        with self.result.resumable():
            result = self._in_memory if kind.reads_runs else self.result
            getattr(writers, kind.name.replace("-", "_"))(result, self.progress, *paths)
        return paths

    @cached_property
    def _in_memory(self) -> Result:
        return self.result.in_memory(self.progress)


def _gives_probabilities(run: Run) -> bool:
    return run.probabilities(View.pixel(*[0] * run.labels.ndim)) is not None
