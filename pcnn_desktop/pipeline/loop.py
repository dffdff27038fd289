"""The one loop from an image to a result. The window, the command, the API and batches all run it.

It takes the units of an image through the stages (stages.py) in turn. What will not fit in memory goes
through the same stages a tile at a time, and waits on the disk (tiled_result.py).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from pcnn_desktop.core import progress as progresses
from pcnn_desktop.core.classes import naming_classes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.progress import Progress, in_turn, silent
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.result import Result, UnitResult
from pcnn_desktop.pipeline.stages import Predictor, Stages
from pcnn_desktop.pipeline.units import Part, Unit, exceeds_memory, image_of, units_of

Watch: TypeAlias = Callable[[Plane, UnitResult], object]


def segment(
    predictor: Predictor,
    marked: MarkedImage,
    progress: Progress = silent,
    *,
    part: Part | None = None,
    model_only: bool = False,
    cache: Cache | None = None,
    keep_runs: bool = True,
    watch: Watch | None = None,
) -> Result:
    """Segment all of an image or of its region, or else a `part`.

    A view gains a margin, and is a preview if its stride is above the reduction.
    The image's own samples, edits and approval hold, unless `model_only`. Runs are many times the size of
    labels: without `keep_runs`, each is let go once `watch` has seen it.
    """
    units, cache = whole_units(predictor, marked), cache or Cache()
    with naming_classes(predictor.recipe.classes):
        settling, in_parts = progresses.part(progress, 0, 0), bool(part and part.view)
        stages = Stages.settled(
            predictor, marked, units, cache, settling, in_parts=in_parts, model_only=model_only
        )
        if part:
            whole = units[part.planes.start // len(units[0].planes)]
            unit = stages.tile(whole, part.planes, part.view, settling) if part.view else whole
            return _in_memory(stages, [unit], progress, cache, keep_runs, watch)
        if marked.region or (exceeds_memory(units) and not marked.approval):
            from pcnn_desktop.pipeline.tiled_result import segment_in_tiles

            return segment_in_tiles(stages, units, progress, watch, partial(_in_memory, stages, units))
        result = _in_memory(stages, units, progress, cache, keep_runs, watch)
    if stages.method.needs is Needs.NOTHING:
        _check_not_all_ignored(result)
    return result


def whole_units(predictor: Predictor, marked: MarkedImage) -> list[Unit]:
    """The planes or the volumes of an image, at the recipe's resolution."""
    recipe = predictor.recipe
    volume = recipe.takes_volume(marked.image)
    return units_of(marked, predictor.ignore, volume=volume, reduction=recipe.reduction)


def memory_needed(units: Sequence[Unit], recipe: Recipe, channels: int, keep_runs: bool) -> float:
    """About how many bytes it takes to segment these units in memory."""
    method, size = catalogue.find(recipe.method), units[0].size
    kept = method.kept_share * (len(units) - 1 if keep_runs else min(len(units) - 1, 2))
    runs = method.memory(round(size * (1 + kept)), channels, len(recipe.classes), recipe.settings)
    return runs + (0 if keep_runs else size * len(units))


def _in_memory(
    stages: Stages,
    units: list[Unit],
    progress: Progress,
    cache: Cache | None = None,
    keep_runs: bool = True,
    watch: Watch | None = None,
) -> Result:
    recipe, cache = replace(stages.predictor.recipe, settings=stages.settings), cache or Cache()
    needed = memory_needed(units, recipe, len(stages.channels), keep_runs)
    check_memory(f"Segmenting {stages.marked.image.name}", needed)

    def run(unit: Unit, its_progress: Progress) -> UnitResult:
        pixels, result = stages.run(unit, cache, its_progress)
        if watch:
            watch(pixels, result)
        return result if keep_runs else result.without_run(partial(_run_again, stages, unit))

    return Result(image_of(units), recipe, tuple(run(*each) for each in in_turn(units, progress)))


def _run_again(stages: Stages, unit: Unit) -> Run:
    return stages.network(unit, Cache(), silent)[1]


def _check_not_all_ignored(result: Result) -> None:
    if not any(each.labels.any() for each in result.units) and all(
        (valid := each.unit.read().valid) is not None and not valid.any() for each in result.units
    ):
        raise InputError(
            f"Every pixel of {result.image.name} is NaN, transparent or ignored. Make any Ignore region "
            "smaller, or choose another image."
        )
