"""From --samples, --model, --method, --set and --channels to what a batch does with each image."""

import math
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.manifests import Manifest, model_path
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.cli.samples import read_input, sampled_project
from pcnn_desktop.cli.terminal import Terminal, UsageError, as_usage
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.parameters import Value
from pcnn_desktop.core.typed import match_name
from pcnn_desktop.core.view import View
from pcnn_desktop.files.archive import unpacked
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.objects.conditions import FILTERS, GROUPS, with_units
from pcnn_desktop.pipeline.channels import ChannelChoice, select_channels
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.stages import SETTLING_UNITS
from pcnn_desktop.pipeline.training import Training
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import settings_in_use
from pcnn_desktop.project.storage.model_file import load_model
from pcnn_desktop.project.storage.project_file import open_project


def procedure_for(
    options: Namespace, inputs: Sequence[Input], earlier: Iterable[Manifest], terminal: Terminal
) -> Procedure:
    """`earlier` are the results of these inputs that the output folder already holds."""
    with as_usage():
        options.method = options.method and catalogue.find(options.method).name
    _settle_units(options, inputs, terminal)
    if options.model:
        with unpacked(options.model, ("model", "project")) as unpacker:
            kind = unpacker.kind
        procedure = _from_model(options) if kind == "model" else _from_project(options, terminal)
    else:
        default = catalogue.DEFAULT_WITH_SAMPLES if options.samples else catalogue.DEFAULT_WITHOUT_SAMPLES
        recipe = _recipe(options, options.method or default)
        needs, empty = catalogue.find(recipe.method).needs, _following(Project(classes=()), recipe)
        if needs is not Needs.NOTHING:
            if not options.samples:
                raise UsageError(f"{recipe.method} needs {needs.value}. Give --samples or --model.")
            project = sampled_project(empty, options, inputs, terminal)
            procedure = Procedure(project.model_image(), project)
        else:
            if options.samples:
                terminal.complain(f"{options.samples} is not used, as {recipe.method} takes no samples.")
                options.samples = None
            if options.outlines:
                project = sampled_project(empty, options, inputs, terminal)
                procedure = Procedure(Training(recipe, project.images).model(terminal.progress), project)
            else:
                procedure = _from_nothing(options, recipe, inputs, earlier, terminal)
    swap_axes = options.swap_axes or procedure.swap_axes
    return replace(procedure, swap_axes=swap_axes, pixel_size=options.pixel_size, region=options.region)


def _settle_units(options: Namespace, inputs: Sequence[Input], terminal: Terminal) -> None:
    """A size in a filter or a group that has no unit takes the first input's, and keeps it for the others."""
    given = {match_name(key, (FILTERS.name, GROUPS.name)): key for key, _ in options.settings}
    settings = dict(options.settings)
    with as_usage():
        asked = {kind.name: kind.read(settings.get(given.get(kind.name))) for kind in (FILTERS, GROUPS)}
    for source in inputs if with_units(asked, None) != asked else ():
        with suppress(InputError):  # The batch reports an input that cannot be used in its turn.
            settled = with_units(asked, read_input(source, options).pixel_size)
            options.settings = [
                *(settings | {given[key]: settled[key] for key in asked if key in given}).items()
            ]
            if len(inputs) > 1:
                terminal.say(f"In the unit of {source.name}: {'; '.join(filter(None, settled.values()))}.")
            return


def _from_nothing(
    options: Namespace,
    recipe: Recipe,
    inputs: Sequence[Input],
    earlier: Iterable[Manifest],
    terminal: Terminal,
) -> Procedure:
    """The method guesses once, on a few inputs. Images that join the batch later get the same guesses."""
    models = {each.parameters["model_sha256"]: each.parameters for each in earlier}
    for parameters in (each for each in models.values() if each["method"] == recipe.method):
        guessed = tuple(parameters.get("guessed", ()))
        with suppress(InputError):  # Not every batch keeps its model.
            model = load_model(model_path(Path(options.output), parameters))
            asked = _values(model.recipe) | dict.fromkeys(guessed)
            if asked == _values(recipe) and model.recipe.channels == recipe.channels:
                return Procedure(model, guessed=guessed)
    images = []
    for source in inputs[:: math.ceil(len(inputs) / SETTLING_UNITS)]:
        with suppress(InputError):  # The batch reports an input that cannot be used in its turn.
            image = read_input(source, options)
            select_channels(image, recipe.channels, None)
            image.overview(0, View.whole(image.shape, 16))
            images.append(ProjectImage(image))
    model = Training(recipe, images).model(terminal.progress)
    guessed = tuple(name for name, value in _values(model.recipe).items() if value != _values(recipe)[name])
    return Procedure(model, guessed=guessed)


def _values(recipe: Recipe) -> dict[str, Value]:
    return {**recipe.settings, **recipe.cleanup}


def _from_project(options: Namespace, terminal: Terminal) -> Procedure:
    project = open_project(options.model, terminal.progress)
    if not project.images:
        raise UsageError(f"{options.model} has no images, so it has no model. Choose another project.")
    project_image = project.model_image()
    method = options.method or project.method_for(project_image.image)
    recipe = _recipe(options, method, project.channels, **settings_in_use(project, method))
    return Procedure.of_project(_following(project, recipe), project_image)


def _from_model(options: Namespace) -> Procedure:
    model = load_model(options.model)
    saved = model.recipe
    recipe = _recipe(options, saved.method, saved.channels, **saved.settings, **saved.cleanup)
    free = dict.fromkeys(each.name for each in catalogue.find(saved.method).parameters if not each.fitted)
    refits = model.fitted and {**recipe.settings, **free} != {**saved.settings, **free}
    if options.method not in (None, saved.method) or refits:
        raise UsageError(
            f"{options.model} is already fitted, by {saved.method}, so --set can change only its clean-up"
            f"{''.join(f', and {name}' for name in free)}. "
            "To fit it anew, give its project as --model, or give --samples."
        )
    if model.fitted_on and recipe.reduction != saved.reduction:
        raise UsageError(
            f"{options.model} was fitted with a reduction of {saved.reduction}, and would mislabel another "
            "resolution. To fit it anew, give its project as --model, or give --samples."
        )
    if fitted_on := model.fitted_on:
        with as_usage():
            asked, seen = (fitted_on.chosen(each.channels, "The model") for each in (recipe, saved))
        if asked != seen:
            raise UsageError(
                f"{options.model} is already fitted, so its channels cannot be changed. To fit it anew, give "
                "its project as --model, or give --samples."
            )
        recipe = replace(recipe, classes=saved.classes, channels=saved.channels)
    return Procedure(replace(model, recipe=recipe))


def _recipe(options: Namespace, method: str, channels: ChannelChoice = (), /, **saved: object) -> Recipe:
    with as_usage():
        return Recipe.checked(method, saved | dict(options.settings), (), options.channels or channels)


def _following(project: Project, recipe: Recipe) -> Project:
    settings = {recipe.method: _values(recipe)}
    return replace(project, method=recipe.method, settings=settings, cleanup={}, channels=recipe.channels)
