"""The public calls. Kernels and file libraries load only when a call needs them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, as_image
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.methods import catalogue
from pcnn_desktop.objects.conditions import with_units
from pcnn_desktop.pipeline import loop
from pcnn_desktop.pipeline.channels import checked_choice
from pcnn_desktop.pipeline.model import Model
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.pipeline.sample_arrays import marked_images
from pcnn_desktop.pipeline.training import Training
from pcnn_desktop.project.segmenting import result_of, settings_in_use

ImageLike: TypeAlias = Image | ArrayLike
Channels: TypeAlias = Iterable[int | str] | int | str | None
PathLike: TypeAlias = str | os.PathLike[str]


def read_image(path: PathLike, series: int | None = None, *, swap_axes: bool = False) -> Image:
    """Open an image file, or a folder of slices. Its pixels are read when they are first needed.

    `series` picks a scene or a position, from 0. `swap_axes` takes its planes as channels and its channels
    as planes.
    """
    from pcnn_desktop.files import images

    return images.read_image(Path(path), series, swap_axes=swap_axes)


def list_series(path: PathLike) -> list[Image]:
    """Every scene, position or well of a file, each as an image. No pixels are read."""
    from pcnn_desktop.files import images

    return images.list_series(Path(path))


def join_channels(images: Sequence[Image], names: Sequence[str] = ()) -> Image:
    """One image from one for each channel, which are called by `names` or by how the files' names differ."""
    from pcnn_desktop.files.images import joining

    return joining.join_channels([as_image(each) for each in images], names)


def read_samples(path: PathLike, image: ImageLike) -> Bytes:
    """Read an image's samples from labels, ROIs or GeoJSON: uint8 (height, width), 0 = not sampled."""
    from pcnn_desktop.files import samples

    return _squeezed(samples.read_samples(Path(path), as_image(image)).labels)


def read_order(path: PathLike, image: ImageLike) -> Array:
    """Read the `order` of the samples in a file. Only ROIs that the window saved have several strokes."""
    from pcnn_desktop.files import samples

    found = samples.read_samples(Path(path), as_image(image))
    return _squeezed((found.labels > 0).astype(np.int32) if found.order is None else found.order)


def read_outlines(path: PathLike, image: ImageLike, *, volume: bool = False) -> Array:
    """Read whole objects from an id image, ROIs or GeoJSON: int32 (height, width), 0 = no object.

    With `volume`, objects go through the slices of a stack that has no z step too.
    """
    from pcnn_desktop.files import outlines

    image = as_image(image)
    return _squeezed(outlines.read_object_ids(Path(path), image.as_volume() if volume else image))


def segment(
    image: ImageLike,
    samples: ArrayLike | None = None,
    method: str | None = None,
    *,
    channels: Channels = None,
    order: ArrayLike | None = None,
    outlines: ArrayLike | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Segment an image from its own samples, or from none. Other keywords set the method's parameters.

    `channels` are those to segment on, by name or by number from 1. `order` is shaped like `samples`, and
    holds the number of the stroke that drew each: later is larger. So is `outlines`, in which each id above
    0 is one whole object, of the class that `samples` gives it.
    """
    recipe = _recipe(samples is not None, method, channels, settings)
    marked = marked_images([image], [samples], [order], [outlines], recipe)
    return loop.segment(Training(recipe, marked), marked[0], progress)


def fit(
    image: ImageLike | Sequence[ImageLike],
    samples: ArrayLike | Sequence[ArrayLike] | None = None,
    method: str | None = None,
    *,
    channels: Channels = None,
    order: ArrayLike | Sequence[ArrayLike] | None = None,
    outlines: ArrayLike | Sequence[ArrayLike] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Fit a model on an image and its samples, or on lists of them. One `order` runs through a list."""
    recipe, drawn = _recipe(samples is not None, method, channels, settings), (samples, order, outlines)
    several = isinstance(image, list | tuple)
    images: Sequence[Any] = image if isinstance(image, list | tuple) else [image]
    samples_of, orders, ids = (_one_each(images, each) if several else [each] for each in drawn)
    marked = marked_images(images, samples_of, orders, ids, recipe)
    if marked:
        recipe = replace(recipe, cleanup=with_units(recipe.cleanup, marked[0].image.pixel_size))
    return Training(recipe, marked).model(progress)


def simulate(
    image: ImageLike, method: str = "eckhorn", *, progress: Progress = silent, **settings: Any
) -> Result:
    """Let a free-running model run. The result's `pulses` is bool (steps, height, width)."""
    if not catalogue.find(method).free_running:
        free = [name for name in catalogue.names() if catalogue.find(name).free_running]
        raise InputError(f"{method} does not run freely. Call segment, or choose one of {', '.join(free)}.")
    return segment(image, None, method, progress=progress, **settings)


def segment_project(
    path: PathLike,
    image: int = 0,
    method: str | None = None,
    *,
    model_only: bool = False,
    channels: Channels = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Segment an image of a .pcnn project, counted from 0. Keywords override its settings."""
    from pcnn_desktop.project.storage.project_file import open_project

    project = open_project(Path(path))
    if not 0 <= image < len(project.images):
        raise InputError(
            f"{Path(path).name} has {len(project.images)} images, counted from 0, and no image {image}."
        )
    project_image = project.images[image]
    method = method or project.method_for(project_image.image)
    given = {**settings_in_use(project, method), **settings}
    project = replace(project, method=method, settings={method: given}, cleanup={})
    if channels is not None:
        project = replace(project, channels=checked_choice(channels))
    return result_of(project, project_image, progress, model_only=model_only)


def fuse(images: ImageLike | Iterable[ImageLike], *, progress: Progress = silent) -> Image:
    """One sharp image from aligned images, or from the slices of one focus stack. It keeps their type."""
    from pcnn_desktop.restoration import fusion

    return fusion.fuse(_to_fuse(images), progress)


def firing_maps(images: ImageLike | Iterable[ImageLike], *, progress: Progress = silent) -> Image:
    """How often each neuron fires in `fuse`, as uint8, with a plane for each image or slice."""
    from pcnn_desktop.restoration import fusion

    maps = fusion.FiringMaps(images := _to_fuse(images))
    fusion.fuse(images, progress, maps)
    return maps.image()


def denoise(image: ImageLike, *, progress: Progress = silent) -> Image:
    """A copy without impulse noise, such as hot and dead pixels. Other pixels keep their values."""
    from pcnn_desktop.restoration import impulses

    return impulses.denoise(as_image(image), progress)


def save_image(image: ImageLike, path: PathLike) -> None:
    """Write an image as a TIFF or a PNG, with its values, axes and calibration."""
    from pcnn_desktop.files import writing

    writing.save_image(as_image(image), Path(path))


def load_model(path: PathLike) -> Model:
    """Read a .pcnn-model file, or fit the model of a .pcnn project."""
    from pcnn_desktop.project.storage import model_file

    return model_file.load_model(Path(path))


def load_plugin(path: PathLike) -> None:
    """Run a Python file of your own, so that the methods that it adds can be used by name."""
    from pcnn_desktop.methods import plugins

    plugins.load(Path(path))


def _squeezed(planes: Array) -> Array:
    """Without the plane axis, if there is only one plane."""
    return planes[0] if len(planes) == 1 else planes


def _to_fuse(images: Any) -> list[Image]:
    """One image is a stack. So is an array of three axes, unless the last is as short as a colour's."""
    if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] > 4:
        images = images[..., None]
    if isinstance(images, np.ndarray | str) or not isinstance(images, Iterable):
        return [as_image(images)]
    return [as_image(each, f"Image {number}") for number, each in enumerate(images, 1)]


def _recipe(sampled: bool, method: str | None, channels: Channels, settings: dict[str, Any]) -> Recipe:
    default = catalogue.DEFAULT_WITH_SAMPLES if sampled else catalogue.DEFAULT_WITHOUT_SAMPLES
    return Recipe.checked(method or default, settings, (), channels)


def _one_each(images: Sequence[Any], arrays: Any) -> Sequence[ArrayLike | None]:
    if arrays is None:
        return [None] * len(images)
    if not isinstance(arrays, list | tuple) or len(arrays) != len(images):
        raise InputError(f"There are {len(images)} images. Pass a list of as many sample arrays.")
    return arrays
