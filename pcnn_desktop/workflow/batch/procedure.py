"""What is done to each image of a batch."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, PixelSize
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.files.images import is_swapped, read_image, swap_planes_and_channels
from pcnn_desktop.files.records import class_records
from pcnn_desktop.methods import plugins
from pcnn_desktop.version import __version__
from pcnn_desktop.workflow.batch.naming import folded
from pcnn_desktop.workflow.batch.teacher import teaching_sheet
from pcnn_desktop.workflow.exports import ExportKind, find_kind
from pcnn_desktop.workflow.model import Model
from pcnn_desktop.workflow.model_file import model_bytes
from pcnn_desktop.workflow.project import Project, Sheet
from pcnn_desktop.workflow.segmenting import Segmenter


@dataclass(eq=False)
class Procedure:
    """How to read, segment and export an image.

    `source` is the model, or a sheet of `project` that stands for the model of images like it. An input
    that is one of the project's images keeps its own samples, Ignore region, axes and typed pixel size.
    `pixel_size` replaces a file's own, and `assumed_size` is for files with none. `others` holds the
    project's models for other numbers of channels.
    """

    source: Model | Sheet
    project: Project = field(default_factory=Project)
    exports: tuple[str, ...] = ("labels",)
    swap_axes: bool = False
    pixel_size: PixelSize | None = None
    assumed_size: PixelSize | None = None
    others: dict[int, Model] = field(default_factory=dict)

    @classmethod
    def of_project(cls, project: Project, shown: Sheet) -> "Procedure":
        """Segment files as a project does its own images, and read them with their axes as it does."""
        sheet = teaching_sheet(project, shown)
        return cls(sheet, project, swap_axes=is_swapped(sheet.image))

    @property
    def kinds(self) -> list[ExportKind]:
        """The exports, as their declarations."""
        return [find_kind(name) for name in self.exports]

    def model(self, progress: Progress = silent) -> Model:
        """The model for images without samples, fitted on the first call."""
        if isinstance(self.source, Sheet):
            self.source = Segmenter().model(self.project, self.source, progress)
            for sheet in self.project.sheets:
                if (
                    sheet.marks
                    and self.source.channels
                    and sheet.image.channels not in (self.source.channels, *self.others)
                ):
                    with suppress(InputError):  # Its samples are unfinished, so its kind has no model.
                        self.others[sheet.image.channels] = Segmenter().model(self.project, sheet, progress)
        return self.source

    def model_for(self, image: Image, progress: Progress = silent) -> Model:
        """The model of an image's own kind, or else the main one, which will refuse it."""
        main = self.model(progress)
        return self.others.get(image.channels, main)

    def open(self, path: Path) -> Sheet:
        """The project's sheet for this file if it has the same pixels, and otherwise a bare one."""
        image = read_image(path)
        for sheet in self.sheets_named(path):
            if _same_pixels(sheet.image, image):
                typed = sheet.image.pixel_size if sheet.image.pixel_size != image.pixel_size else None
                size = typed or self.pixel_size or sheet.image.pixel_size or self.assumed_size
                return replace(sheet, image=replace(sheet.image, pixel_size=size))
        image = swap_planes_and_channels(image) if self.swap_axes else image
        return Sheet(replace(image, pixel_size=self.pixel_size or image.pixel_size or self.assumed_size))

    def sheets_named(self, path: Path) -> list[Sheet]:
        """The project's images that may be this file, the sampled first. Its path may have changed."""
        named = (sheet for sheet in self.project.sheets if folded(sheet.image.name) == folded(path.name))
        return sorted(named, key=lambda sheet: (not sheet.marks, sheet.image.path != path))

    def parameters(self) -> dict[str, Any]:
        """All that decides a result, besides the image and the samples, for the record."""
        model = self.model()
        recipe = model.recipe
        return {
            "version": __version__,
            "method": recipe.method,
            "settings": dict(recipe.settings),
            "cleanup": dict(recipe.cleanup),
            "classes": class_records(recipe.classes),
            "model_sha256": _digest(model_bytes(model)),
            "other_models_sha256": [_digest(model_bytes(each)) for each in self.others.values()],
            "plugin_sha256": next((_digest(each.read_bytes()) for each in self.plugin_files()), None),
            "swap_axes": self.swap_axes,
            "pixel_size": self.pixel_size and asdict(self.pixel_size),
            "assumed_pixel_size": self.assumed_size and asdict(self.assumed_size),
        }

    def fingerprint(self, path: Path, parameters: Mapping[str, Any]) -> str:
        """Changes whenever the same file could get another result."""
        drawn = [
            _drawn(sheet)
            for sheet in self.sheets_named(path)
            if sheet.marks
            or sheet.ignore
            or sheet.image.pixel_size
            or is_swapped(sheet.image) != self.swap_axes
        ]
        return _digest(json.dumps([parameters, drawn], sort_keys=True, default=str).encode())

    def plugin_files(self) -> list[Path]:
        """The plug-in that supplies the method, if one does."""
        return [each.path for each in plugins.loaded() if self.model().recipe.method in each.methods]


def _same_pixels(known: Image, read: Image) -> bool:
    pixels = known.pixels.swapaxes(0, 3) if is_swapped(known) else known.pixels
    return np.array_equal(pixels, read.pixels, equal_nan=pixels.dtype.kind == "f")


def _drawn(sheet: Sheet) -> object:
    marks = [
        (mark.label, mark.plane, _digest(mark.spans.tobytes())) for mark in (*sheet.marks, *sheet.ignore)
    ]
    return marks, len(sheet.ignore), sheet.image.pixel_size, is_swapped(sheet.image)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
