"""A fitted model, which segments images that have no samples, and its file (docs/formats.md)."""

import io
import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace

from numpy.typing import ArrayLike

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, as_image
from pcnn_desktop.core.limits import MAX_CHANNELS, MAX_CLASSES, MAX_GUESSED_CHANNELS
from pcnn_desktop.core.marked_image import MarkedImage, SharedIgnore
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.files.archive import Packer, Unpacker
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.migration import FORMAT_VERSION
from pcnn_desktop.files.opening import blaming
from pcnn_desktop.files.records import class_records, number_in, read_classes, read_settings, typed
from pcnn_desktop.files.saved_marks import pack_shared_ignore, unpack_shared_ignore
from pcnn_desktop.files.saved_objects import object_records, read_objects
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Fitted, Needs, Sampled
from pcnn_desktop.objects.layer.model import ObjectModel
from pcnn_desktop.pipeline import loop
from pcnn_desktop.pipeline.background import Background, check_background, named_background
from pcnn_desktop.pipeline.channels import ChannelSet
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.pipeline.units import Unit

MAX_FITTED_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class Model:
    """A recipe with its guesses settled, and what its method learned."""

    recipe: Recipe
    fitted: Fitted
    fitted_on: ChannelSet | None
    """The channels of the sampled images, or None if the method takes no samples."""
    ignore: SharedIgnore | None = None
    fitted_version: int = FORMAT_VERSION
    """The format version of the release that fitted it. Saving it again does not change that."""
    objects: ObjectModel = field(default_factory=dict)
    """What the object layer has settled of each class."""

    def __post_init__(self) -> None:
        if self.recipe.classes:
            numbers = [each.number for each in self.recipe.classes]
            check_background(self.recipe.cleanup["background_class"], numbers)

    def segment(self, image: Image | ArrayLike, *, progress: Progress = silent) -> Result:
        """Segment an image by what its pixels look like, never by where the samples lay."""
        count = self.fitted_on.count if self.fitted_on else 0
        confirmed = count > MAX_GUESSED_CHANNELS and getattr(image, "shape", ())[2:] == (count,)
        return loop.segment(self, MarkedImage(as_image(image, channels_last=confirmed)), progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .pcnn-model file."""
        with atomic(os.fspath(path)) as file:
            file.write(model_bytes(self))

    # The rest makes it a `Predictor`.

    @property
    def key(self) -> Hashable:
        return self

    @property
    def examples(self) -> Mapping[Hashable, Sampled]:
        return {}

    @property
    def placed_samples(self) -> None:
        return None

    @property
    def background(self) -> Background:
        chosen = self.recipe.cleanup["background_class"]
        return Background(named_background(self.recipe.classes) if chosen is None else chosen)

    def fit(self, progress: Progress) -> Fitted:
        return self.fitted

    def object_model(self, own: Unit | None = None) -> Callable[[], ObjectModel] | None:
        return self._objects if self.objects else None

    def _objects(self) -> ObjectModel:
        return self.objects


def model_bytes(model: Model) -> bytes:
    """The content of a model's file. Equal models give equal bytes."""
    packer, recipe, file = Packer(), model.recipe, io.BytesIO()
    if sum(array.nbytes for array in model.fitted.values()) > MAX_FITTED_BYTES:
        raise InputError(
            f"The model is past the limit of {MAX_FITTED_BYTES >> 20} MiB. Save the project instead."
        )
    content = {
        "method": recipe.method,
        "settings": dict(recipe.settings),
        "cleanup": dict(recipe.cleanup),
        "classes": class_records(recipe.classes),
        "channels": model.fitted_on and model.fitted_on.count,
        "channel_names": model.fitted_on.names if model.fitted_on else (),
        "chosen_channels": recipe.channels,
        "fitted_version": model.fitted_version,
        "objects": object_records(model.objects),
        "ignore": pack_shared_ignore(packer, model.ignore),
        "fitted": {key: packer.add(f"fitted/{key}", model.fitted[key]) for key in sorted(model.fitted)},
    }
    packer.write(file, "model", content)
    return file.getvalue()


def unpack_model(unpacker: Unpacker, name: str) -> Model:
    """The inverse of `model_bytes`, for the file of this name."""
    manifest = unpacker.manifest
    settings = {**read_settings(manifest["settings"]), **read_settings(manifest["cleanup"])}
    with blaming(name):
        choice = typed(manifest.get("chosen_channels", []), list)
        recipe = Recipe.checked(typed(manifest["method"], str), settings, (), choice)
    method, classes, fitted_on = catalogue.find(recipe.method), read_classes(manifest["classes"]), None
    if method.needs is not Needs.NOTHING:
        names = tuple(typed(each, str) for each in manifest.get("channel_names", ()))
        fitted_on = ChannelSet(number_in(typed(manifest["channels"], int), 1, MAX_CHANNELS), names)
        number_in(len(classes), 2, MAX_CLASSES)
        if len(names) not in (0, fitted_on.count):
            raise ValueError("its channels do not match their names")
    fitted, room = {}, MAX_FITTED_BYTES
    for key, entry in manifest["fitted"].items():
        fitted[key] = unpacker.array(entry, room)
        room -= fitted[key].nbytes
    ignore = unpack_shared_ignore(unpacker, manifest["ignore"])
    version = number_in(typed(manifest["fitted_version"], int), 1, FORMAT_VERSION)
    objects = read_objects(manifest.get("objects", []))
    with blaming(name):
        seen = len(fitted_on.chosen(recipe.channels, "It")) if fitted_on else 1
        model = Model(replace(recipe, classes=classes), fitted, fitted_on, ignore, version, objects)
    method.check(fitted, seen)
    return model
