"""From a lesson's pages to projects that are ready to run. This is work for a worker."""

from dataclasses import dataclass, replace
from importlib import import_module

from pcnn_desktop.core.parameters import Parameter
from pcnn_desktop.core.progress import Progress, in_turn
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.display import Display
from pcnn_desktop.gui.learn.lessons import Lesson, Page
from pcnn_desktop.methods import catalogue
from pcnn_desktop.project.examples import example_project, project_of
from pcnn_desktop.project.project import Project
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.render import compose, content, grid


@dataclass(frozen=True, eq=False)
class Prepared:
    """A page with its project, and the parameters that it offers."""

    page: Page
    project: Project
    parameters: tuple[Parameter, ...]

    @property
    def display(self) -> Display:
        """How the page is to be shown."""
        page = self.page
        usual = Display(
            tool="brush" if page.samples == "strokes" else "probe",
            show_samples=page.samples == "strokes",
            show_objects=False,
            pins=tuple((row, column) for row, column in page.pins),
        )
        given = {
            name: tuple(value) if isinstance(value, list) else value for name, value in page.display.items()
        }
        return replace(usual, **given)  # type: ignore[arg-type]


def prepare(lesson: Lesson, progress: Progress) -> list[Prepared]:
    """Build each page and run it once, so that nothing is left to compile in front of an audience.

    Pages that share a scene share its image, so that the canvas stays still between them.
    """
    projects: dict[object, Project] = {}
    pages = []
    for page, share in in_turn(list(lesson.pages.values()), progress):
        key = page.scene, page.samples, *page.options.items()
        if key not in projects:
            projects[key] = _scene_project(page)
        project = replace(projects[key], method=page.method).with_settings(page.method, **page.settings)
        declared = {each.name: each for each in catalogue.find(page.method).parameters}
        pages.append(
            Prepared(page, project, tuple(replace(declared[name], advanced=False) for name in page.controls))
        )
        _warm_up(pages[-1], share)
    return pages


def _scene_project(page: Page) -> Project:
    module, name = page.scene.split(".")
    if module == "example":
        return example_project(name)
    made = getattr(import_module(f"pcnn_desktop.experiments.{module}"), name)(**page.options)
    return project_of(made, {"strokes": made.samples, "truth": made.truth, "none": None}[page.samples])


def _warm_up(prepared: Prepared, progress: Progress) -> None:
    project, project_image = prepared.project, prepared.project.images[0]
    result = result_of(project, project_image, progress, plane=0)
    run = result.runs[0]
    last = len(run.timeline) - 1
    run.energy()
    if prepared.display.object_layer and (fronts := result.units[0].objects.edited.layer.run):
        fronts.energy()
    run.probe(0, 0, last)
    run.capture_chain(0, 0, last)
    whole = grid.Grid.over(View.whole(project_image.image.shape), 64)
    for frame in (0, None):
        compose.compose(
            content.PictureContent(project, project_image, 0, result, frame, prepared.display), whole
        )
