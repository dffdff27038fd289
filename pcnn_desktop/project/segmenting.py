"""Putting the images of a project through the pipeline."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.pipeline import loop
from pcnn_desktop.pipeline.background import named_background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.channels import select_channels
from pcnn_desktop.pipeline.model import Model
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.pipeline.stages import read
from pcnn_desktop.pipeline.survey import surveyed
from pcnn_desktop.pipeline.training import Training
from pcnn_desktop.pipeline.units import Part, units_of
from pcnn_desktop.project.finishing import with_finished_classes
from pcnn_desktop.project.project import Project, ProjectImage

_ON_A_FIXED_SCALE = (*catalogue.FAMILIES["Free running"], "combined", "spcnn")


def result_of(
    project: Project,
    project_image: ProjectImage,
    progress: Progress = silent,
    *,
    plane: int | None = None,
    part: Part | None = None,
    model_only: bool = False,
    cache: Cache | None = None,
) -> Result:
    """The result of an image or its region, or of a `part`. A `plane` is short for the part that holds it.

    A preview has no clean-up. With the same `cache` as the last call, only the stages after what has changed
    are run again.
    """
    if plane is not None:
        part = Part(range(project_image.image.planes)[plane:][:1])
    if part and part.view and part.view.stride > project.reduction:
        project = replace(project, cleanup=_geometry(project))
    cache = cache or Cache()
    try:
        training = training_of(project, project_image, cache=cache)
    except InputError:
        if model_only or not project_image.approval:
            raise
        # An approval stands while the samples are unfinished, over the run of a method that needs none.
        unsampled = replace(project.with_background(None), method=catalogue.DEFAULT_WITHOUT_SAMPLES)
        training = training_of(
            unsampled.with_volume(project_image.approval.volume), project_image, cache=cache
        )
    result = loop.segment(training, project_image, progress, part=part, model_only=model_only, cache=cache)
    return result if model_only else with_finished_classes(result, project, project_image)


def prepare(project: Project, project_image: ProjectImage, plane: int, cache: Cache) -> None:
    """Put in the cache what the first run on a plane will need, whatever its samples turn out to be."""
    image, recipe = project_image.image, recipe_of(project, project_image.image)
    units = units_of(
        project_image, project.ignore, volume=recipe.takes_volume(image), reduction=recipe.reduction
    )
    unit, channels = units[plane // len(units[0].planes)], select_channels(image, recipe.channels, None)
    if unit.is_large:
        surveyed(units, channels, cache)
    else:
        catalogue.find(recipe.method).prepare(read(unit, channels, cache))


def model_of(project: Project, project_image: ProjectImage, progress: Progress = silent) -> Model:
    """The model that a batch would apply to images like this one."""
    return training_of(project, project_image).model(progress)


def training_of(project: Project, project_image: ProjectImage, *, cache: Cache | None = None) -> Training:
    """A project's recipe for an image, with the samples that apply to it."""
    recipe = recipe_of(project, project_image.image)
    takes_samples = catalogue.find(recipe.method).needs is not Needs.NOTHING
    images = project.training_images(project_image.image) if takes_samples else (project_image,)
    if len(compared := compared_images(project, project_image)) > 1:
        key = (
            recipe.method,
            frozenset(recipe.settings.items()),
            recipe.channels,
            _pixels_of(compared),
            project.ignore,
        )
        guess = partial(Training(recipe, compared, project.ignore).guesses, silent)
        guessed = (cache or Cache()).get("scale", key, guess)
        shared = {name: guessed[name] for name in guessed.keys() - {"background"}}
        recipe = replace(recipe, settings={**recipe.settings, **shared})
    return Training(recipe, images, project.ignore, cache=cache)


def compared_images(project: Project, project_image: ProjectImage) -> tuple[ProjectImage, ...]:
    """The images that share one scale with this one, if its method's thresholds are on a fixed scale."""
    image = project_image.image
    if project.method_for(image) not in _ON_A_FIXED_SCALE:
        return ()
    alike = (image.channels, image.dtype)
    return tuple(each for each in project.images if (each.image.channels, each.image.dtype) == alike)


def recipe_of(project: Project, image: Image) -> Recipe:
    """The recipe that a project has for one of its images."""
    method = project.method_for(image)
    recipe = Recipe.checked(method, settings_in_use(project, method), project.classes, project.channels)
    # A plain image learns in 2-D, from the slices of any volumes that are sampled.
    return (
        recipe.slice_by_slice()
        if project.training_images(image) and not recipe.takes_volume(image)
        else recipe
    )


def settings_in_use(project: Project, method: str) -> Settings:
    """What the user has set that applies to a method and its clean-up."""
    if catalogue.find(method).needs is Needs.NOTHING and any(each.marks for each in project.images):
        # The background is one of the user's classes, and this method has labels of its own.
        project = project.with_background(None)
    return project.settings_for(method)


def network_inputs(project: Project, project_image: ProjectImage) -> Hashable:
    """A value that stays equal for as long as the run on an image must."""
    method = project.method_for(project_image.image)
    images = tuple(
        (each.key, each.image.identity, each.image.channel_names, each.marks, each.ignore)
        for each in (project_image, *project.training_images(project_image.image))
    )
    settings = frozenset(({**project.settings.get(method, {}), **_geometry(project)}).items())
    return (
        method,
        settings,
        project.is_volume(project_image) and project_image.image.pixel_size,
        project.channels,
        images,
        project.ignore,
        _pixels_of(compared_images(project, project_image)),
    )


def inputs_of(project: Project, project_image: ProjectImage) -> Hashable:
    """A value that stays equal for as long as an image's labels and objects must."""
    cleanup = frozenset(project.cleanup.items()), named_background(project.classes)
    finishing = project_image.edits, project_image.approval, project_image.image.pixel_size
    return network_inputs(project, project_image), cleanup, finishing


def _pixels_of(images: Sequence[ProjectImage]) -> Hashable:
    return tuple((each.image.identity, each.ignore) for each in images)


def _geometry(project: Project) -> Settings:
    """The settings among the clean-up's that say what the network runs on."""
    return {name: value for name, value in project.cleanup.items() if name in ("volume", "reduction")}
