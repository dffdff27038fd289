"""What is done to each image of a batch."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.naming import folded
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, PixelSize
from pcnn_desktop.core.limits import LARGEST_HELD
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.typed import keeping_z_step
from pcnn_desktop.core.view import View
from pcnn_desktop.export.kinds import ExportKind, find_kind
from pcnn_desktop.files.images import swap_planes_and_channels
from pcnn_desktop.files.records import class_records
from pcnn_desktop.methods import plugins
from pcnn_desktop.pipeline.model import Model, model_bytes
from pcnn_desktop.pipeline.stages import Predictor
from pcnn_desktop.pipeline.training import Training
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import recipe_of, training_of
from pcnn_desktop.version import __version__


@dataclass(eq=False)
class Procedure:
    """How to read, segment and export an image.

    `source` is the model, or an image of `project` that stands for the model of images like it. An input
    that is one of the project's images keeps its own samples, Ignore region, axes and typed pixel size.
    `pixel_size` replaces a file's own, and `assumed_size` is for files with none. `others` holds the
    project's models for other numbers of channels. `guessed` names the settings that were settled on the
    inputs themselves. A `region` holds for every input, in place of one that was drawn on it.
    """

    source: Model | ProjectImage
    project: Project = field(default_factory=Project)
    exports: tuple[str, ...] = ("labels",)
    swap_axes: bool = False
    pixel_size: PixelSize | None = None
    assumed_size: PixelSize | None = None
    guessed: tuple[str, ...] = ()
    region: View | None = None
    others: dict[int, Model] = field(default_factory=dict)
    _trainings: dict[tuple[int, bool | None], Training] = field(default_factory=dict, repr=False)

    @classmethod
    def of_project(cls, project: Project, shown: ProjectImage) -> "Procedure":
        """Segment files as a project does its own images, and read them with their axes as it does."""
        project_image = project.model_image(shown)
        return cls(project_image, project, swap_axes=project_image.image.swapped)

    @property
    def kinds(self) -> list[ExportKind]:
        """The exports, as their declarations."""
        return [find_kind(name) for name in self.exports]

    @property
    def reads_runs(self) -> bool:
        """Whether an export needs more of the network's runs than their labels."""
        return any(kind.reads_runs for kind in self.kinds)

    def model(self, progress: Progress = silent) -> Model:
        """The model for images without samples, fitted on the first call."""
        if isinstance(self.source, ProjectImage):
            own = self.source.image.channels
            self.source = self._training(self.source).model(progress)
            for each in self.project.images if self.source.fitted_on else ():
                if each.marks and each.image.channels not in (own, *self.others):
                    with suppress(InputError):  # Its samples are unfinished, so its kind has no model.
                        self.others[each.image.channels] = self._training(each).model(progress)
        return self.source

    def without_project(self) -> "Procedure":
        """The models alone, which are all that an input needs unless it is among `images_named`."""
        return replace(self, source=self.model(), project=Project(), _trainings={})

    def predictor_for(self, project_image: ProjectImage, progress: Progress = silent) -> Predictor:
        """What segments an input: its model, or the project's samples if some are its own.

        They also serve a plain image of the project if the model is one of volumes, and the other way round.
        """
        if project_image.marks and (training := self._training(project_image)).fitted_on:
            return training
        model = self.model_for(project_image.image, progress)
        if project_image.edits and not model.fitted_on:  # They were made on this image's own guesses.
            return training_of(self.project, project_image)
        of_project = model.fitted_on and self.project.image(project_image.key)
        if of_project and self._kind(project_image)[1] != model.recipe.cleanup["volume"]:
            return self._training(project_image)
        return model

    def model_for(self, image: Image, progress: Progress = silent) -> Model:
        """The model of an image's own kind, or else the main one, which will refuse it."""
        main = self.model(progress)
        return self.others.get(image.channels, main)

    def open(self, source: Input) -> ProjectImage:
        """The project's image for an input if it has the same pixels, and otherwise a bare one."""
        image = source.read()
        for known in self.images_named(source):
            if _same_pixels(known.image, image):
                own = known.image.pixel_size
                size = (own if own != image.pixel_size else None) or self._size_of(known.image)
                return self._in_region(replace(known, image=replace(known.image, pixel_size=size)))
        image = swap_planes_and_channels(image) if self.swap_axes else image
        return self._in_region(ProjectImage(replace(image, pixel_size=self._size_of(image))))

    def _in_region(self, project_image: ProjectImage) -> ProjectImage:
        image = project_image.image
        if self.region is None:
            return project_image
        if (inside := View.whole(image.shape).overlap(self.region)) is None:
            raise InputError(
                f"{image.name} is {image.shape[1]} × {image.shape[0]} pixels, and the region lies outside "
                "it. Give the region in pixels, from the top left corner."
            )
        return replace(project_image, region=inside)

    def images_named(self, source: Input) -> list[ProjectImage]:
        """The project's images that may be this input, those worked on first. Its path may have changed."""
        named = (
            each
            for each in self.project.images
            if folded((each.image.path or each.image).name) == folded(source.path.name)
            and each.image.series == (source.series or 0)
        )
        return sorted(
            named,
            key=lambda each: (
                not (each.approval or each.marks or each.edits),
                each.image.path != source.path,
            ),
        )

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
            "channels": list(recipe.channels),
            "model_sha256": _digest(model_bytes(model)),
            "other_models_sha256": [_digest(model_bytes(each)) for each in self.others.values()],
            "plugin_sha256": next((_digest(each.read_bytes()) for each in self.plugin_files()), None),
            "guessed": list(self.guessed),
            **({"region": asdict(self.region)} if self.region else {}),
            "swap_axes": self.swap_axes,
            "pixel_size": self.pixel_size and asdict(self.pixel_size),
            "assumed_pixel_size": self.assumed_size and asdict(self.assumed_size),
        }

    def fingerprint(self, source: Input, parameters: Mapping[str, Any]) -> str:
        """Changes whenever the same file could get another result."""
        drawn = [
            _drawn(project_image, self.project)
            for project_image in self.images_named(source)
            if project_image.marks
            or project_image.ignore
            or project_image.edits
            or project_image.approval
            or project_image.region
            or project_image.image.pixel_size
            or project_image.image.swapped != self.swap_axes
        ]
        return _digest(
            json.dumps([parameters, drawn, source.channel_names], sort_keys=True, default=str).encode()
        )

    def plugin_files(self) -> list[Path]:
        """The plug-in that supplies the method, if one does."""
        return [each.path for each in plugins.loaded() if self.model().recipe.method in each.methods]

    def _size_of(self, image: Image) -> PixelSize | None:
        own = image.pixel_size
        return keeping_z_step(self.pixel_size, own) if self.pixel_size else own or self.assumed_size

    def _kind(self, project_image: ProjectImage) -> tuple[int, bool | None]:
        """Its channels, and the `volume` setting that the project learns with for it."""
        image = project_image.image
        images = [image, *(each.image for each in self.project.training_images(image))]
        recipe = recipe_of(self.project, image)
        return image.channels, all(map(recipe.takes_volume, images)) and recipe.cleanup["volume"]

    def _training(self, project_image: ProjectImage) -> Training:
        """One for all the sampled inputs of a kind, so that their samples are gathered once."""
        if (kind := self._kind(project_image)) not in self._trainings:
            self._trainings[kind] = training_of(self.project, project_image)
        return self._trainings[kind]


def _same_pixels(known: Image, read: Image) -> bool:
    """An image that is too large to hold is known by an overview of each plane."""
    if known.swapped and known.channels == read.planes:
        read = swap_planes_and_channels(read)
    if known.identity == read.identity or known.source.shape != read.source.shape:
        return known.identity == read.identity
    view = View.whole(read.shape, max(read.shape) if read.source.nbytes <= LARGEST_HELD else 256)
    planes = ((known.overview(index, view), read.overview(index, view)) for index in range(read.planes))
    return all(np.array_equal(a.pixels, b.pixels, equal_nan=read.dtype.kind == "f") for a, b in planes)


def _drawn(project_image: ProjectImage, project: Project) -> object:
    marks: list[object] = [
        [(mark.label, mark.plane, mark.order, mark.object_id, _digest(mark.spans.tobytes())) for mark in kind]
        for kind in (project_image.marks, project_image.ignore, project_image.edits)
    ]
    approval = project_image.approval and _digest(project_image.approval.spans.tobytes())
    if approval or project_image.edits:  # They may use classes that the model lacks.
        marks.append([(each.number, each.name, each.colour) for each in project.classes])
    return marks, approval, project_image.region, project_image.image.pixel_size, project_image.image.swapped


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
