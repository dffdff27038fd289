"""Segmenting the images of a project."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.workflow.marks import Mark
from pcnn_desktop.workflow.model import Model
from pcnn_desktop.workflow.project import Project, Sheet, ignored_marks, ignored_mask
from pcnn_desktop.workflow.result import Recipe, Result
from pcnn_desktop.workflow.spans import fill
from pcnn_desktop.workflow.training import Training


def recipe_of(project: Project, image: Image) -> Recipe:
    """The recipe that a project has for one of its images."""
    method = project.method_for(image)
    return Recipe.checked(method, project.settings_for(method), project.classes)


def inputs_of(project: Project, sheet: Sheet) -> Hashable:
    """A value that stays equal for as long as a sheet's labels must: names and colours are not in it."""
    method = project.method_for(sheet.image)
    sheets = tuple(
        (each.key, id(each.image.pixels), each.marks, each.ignore)
        for each in (sheet, *project.teachers(sheet.image))
    )
    settings = frozenset(project.settings_for(method).items())
    return method, settings, sheets, project.ignore


class Segmenter:
    """Keeps the planes of its last call, with their features, for the next. Use it from one thread."""

    def __init__(self) -> None:
        self._planes: dict[Hashable, Plane] = {}

    def model(self, project: Project, sheet: Sheet, progress: Progress = silent) -> Model:
        """The model that a batch would apply to images like this sheet's."""
        return replace(self._training(project, sheet).model(progress), ignore=project.ignore)

    def whole(
        self, project: Project, sheet: Sheet, progress: Progress = silent, *, model_only: bool = False
    ) -> Result:
        """The full result of every plane of a sheet."""
        training = self._training(project, sheet)
        planes = (self._plane(project, sheet, index) for index in range(sheet.image.planes))
        return training.segment(sheet.image, planes, progress, model_only=model_only)

    def plane(
        self,
        project: Project,
        sheet: Sheet,
        index: int,
        progress: Progress = silent,
        *,
        stride: int = 1,
        model_only: bool = False,
    ) -> Result:
        """The result of one plane, as an image of its own. A `stride` above 1 gives a preview."""
        if stride > 1:
            project = replace(project, cleanup={})
        training = self._training(project, sheet, stride, shown=index)
        plane = self._plane(project, sheet, index).reduced(stride)
        valid = None if plane.valid is None else plane.valid[None]
        image = replace(sheet.image, pixels=plane.pixels[None], valid=valid)
        return training.segment(image, [plane], progress, model_only=model_only)

    def _training(
        self, project: Project, sheet: Sheet, stride: int = 1, shown: int | None = None
    ) -> Training:
        sampled = [
            (teacher, index)
            for teacher in project.teachers(sheet.image)
            for index in sorted({mark.plane for mark in teacher.marks})
        ]
        kept = sampled if shown is None else [*sampled, (sheet, shown)]
        self._planes = {_key(project, *each): self._plane(project, *each) for each in kept}

        def examples() -> Iterator[tuple[Plane, Bytes]]:
            for teacher, index in sampled:
                plane = self._plane(project, teacher, index).reduced(stride)
                marks = teacher.marks_on(index)
                yield plane, teacher.samples(index) if stride == 1 else _reduced(marks, plane.shape, stride)

        return Training(recipe_of(project, sheet.image), examples())

    def _plane(self, project: Project, sheet: Sheet, index: int) -> Plane:
        if known := self._planes.get(_key(project, sheet, index)):
            return known
        ignored = ignored_marks(sheet.image, sheet.ignore, project.ignore)
        return sheet.image.plane(index, ignored_mask(sheet.image, ignored))


def _key(project: Project, sheet: Sheet, index: int) -> Hashable:
    return sheet.key, id(sheet.image.pixels), index, sheet.ignore, project.ignore


def _reduced(marks: tuple[Mark, ...], shape: tuple[int, int], stride: int) -> Bytes:
    """Samples for a preview. A mark that falls between the preview's pixels takes the nearest ones."""
    exact = np.zeros(shape, np.uint8)
    for mark in marks:
        spans = mark.spans[mark.spans[:, 0] % stride == 0]
        spans = -(-spans // stride)
        if not (spans[:, 1] < spans[:, 2]).any():
            spans = mark.spans // stride
            spans[:, 2] = np.maximum(spans[:, 2], spans[:, 1] + 1)
        fill(exact, spans, mark.label)
    return exact
