"""Segmenting an input while scoring how far to trust each of its units."""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.batch.manifests import UNLIKE
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods import catalogue
from pcnn_desktop.pipeline import loop
from pcnn_desktop.pipeline.result import Result, UnitResult
from pcnn_desktop.pipeline.units import exceeds_memory, image_of
from pcnn_desktop.project.finishing import with_finished_classes
from pcnn_desktop.project.project import ProjectImage

SCORED_SIDE = 256
"""The uncertainty is averaged over a grid of at most this many pixels a side."""
TILED_BYTES = 1.5 * 2**30
MEASURING_BYTES = 8
"""For each pixel: its label, twice over for writing, and the id of its object."""


@dataclass(frozen=True)
class QualityScores:
    """How far to distrust one unit. Either score is None if the method has none."""

    unfamiliarity: float | None
    uncertainty: float | None

    @property
    def unlike(self) -> bool:
        """Whether the unit is unlike those that were sampled."""
        return (self.unfamiliarity or 0) > UNLIKE

    @property
    def rank(self) -> tuple[float, float, float]:
        """Larger for a unit that is less to be trusted."""
        return max(self.unfamiliarity or 0, UNLIKE), self.uncertainty or 0, self.unfamiliarity or 0


@dataclass(frozen=True)
class ScoredResult:
    """A whole image's result, with the scores and the result of its least trustworthy unit."""

    result: Result
    scores: QualityScores
    worst: Result


def segment_image(procedure: Procedure, project_image: ProjectImage, progress: Progress) -> ScoredResult:
    """Segment all of an input. Its runs are kept only if an export reads them."""
    predictor = procedure.predictor_for(project_image, part(progress, 0, 0))
    method, worst = catalogue.find(predictor.recipe.method), list[tuple[QualityScores, UnitResult]]()

    def score(plane: Plane, result: UnitResult) -> None:
        unfamiliarity = (
            None
            if result.unit.marks and not result.unit.inner
            else method.unfamiliarity(plane, predictor.fit(silent))
        )
        scores = QualityScores(unfamiliarity and float(unfamiliarity), _uncertainty(result.run))
        worst[:] = [max([*worst, (scores, result)], key=lambda each: each[0].rank)]

    result = loop.segment(predictor, project_image, progress, keep_runs=procedure.reads_runs, watch=score)
    scores, unit = worst[0]
    result, least_sure = (
        with_finished_classes(each, procedure.project, project_image)
        for each in (result, Result(image_of([unit.unit]), result.recipe, (unit,)))
    )
    return ScoredResult(result, scores, least_sure)


def memory_for(procedure: Procedure, project_image: ProjectImage) -> float:
    """About how many bytes it takes to segment an image, measure it and export it."""
    image, model = project_image.image, procedure.model_for(project_image.image)
    units = loop.whole_units(model, project_image)
    if exceeds_memory(units) and (units[0].is_large or not procedure.reads_runs):
        return TILED_BYTES
    runs = loop.memory_needed(units, model.recipe, image.channels, procedure.reads_runs)
    return runs + MEASURING_BYTES * len(units) * units[0].size


def _uncertainty(run: Run) -> float | None:
    view = View.of(run.labels.shape, SCORED_SIDE)
    values, counted = run.uncertainty(view), run.labels[view.slices] > 0
    return float(np.mean(values[counted])) if values is not None and counted.any() else None
