"""What one window has open and where the user is in it. Widgets read this and hold no such state."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.sections import Section, SectionKind, Voxel
from pcnn_desktop.gui.app.display import Display
from pcnn_desktop.gui.app.jobs import Policy, Worker, wait_for_threads
from pcnn_desktop.gui.app.runner import Outcome, Request, Runner
from pcnn_desktop.methods import catalogue
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.project.document import Document, Place
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of

CLOSING_SECONDS = 0.1
"""How long a window that closes waits for its threads. Any that take longer end by themselves."""


class Session(QObject):
    """The document, the plane on screen, its result, the cursor in its run, and how all that is shown."""

    project_closed = Signal()
    """Another document is about to take this one's place. Whatever holds state forgets it."""
    project_opened = Signal()
    """That document is in place, and every view has heard of it."""
    project_changed = Signal()
    place_changed = Signal()
    """Another image or plane is on screen."""
    result_changed = Signal()
    """The outcome, its freshness, the problem or the state of the run has changed."""
    cursor_changed = Signal()
    display_changed = Signal()
    changed = Signal()
    """Any of the above but the cursor."""
    methods_changed = Signal()
    """A plug-in was loaded."""
    told = Signal(str)
    warned = Signal(str)
    crashed = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.document = Document()
        self.place = Place()
        self.display = Display()
        self.cursor: int | None = None
        """The frame on show, or None for the finished result."""
        self.live = True
        self.model_only = False
        self._lasting: set[Worker] = set()
        self._asked: set[str] = set()
        self._set_aside: tuple[Document, Place, Display, bool, bool] | None = None
        self._identity: object = None
        self._shown: Outcome | None = None
        self._tiles: object = None
        """Those of the last full result, so that a slide is segmented once for all its exports."""
        self._moment = 1, 0
        """The step and the wave last sought, which a run with fewer of them does not change."""
        self.tasks = self.worker(Policy.ALL, lasting=True)
        """For opening and saving. The status bar shows its progress and can cancel it."""
        self.exports = self.worker(Policy.ALL, lasting=True)
        """The same for exports, which on a slide take too long for a save to wait behind."""
        self._loader = self.worker()
        self.runner = Runner(self, self.worker(), self.worker(), self.fail)
        self.runner.changed.connect(self._result_moved)
        for signal in (self.project_changed, self.place_changed, self.result_changed, self.display_changed):
            signal.connect(self.changed)

    @property
    def project(self) -> Project:
        """The project as it is now."""
        return self.document.project

    @property
    def project_image(self) -> ProjectImage | None:
        """The image on screen, with its marks."""
        return self.project.image(self.place.key)

    @property
    def plane(self) -> int:
        """The plane on screen."""
        return self.place.plane

    @property
    def is_volume(self) -> bool:
        """Whether the image on screen is to be taken as a volume, by any method that can."""
        image, chosen = self.project_image and self.project_image.image, self.project.cleanup.get("volume")
        return bool(image and image.slices > 1 and (image.is_volume if chosen is None else chosen))

    @property
    def voxel(self) -> Voxel:
        """Where the three slices of a volume cross."""
        height, width = self.project_image.image.shape if self.project_image else (1, 1)
        return self.plane, *(self.display.crossing or (height // 2, width // 2))

    @property
    def outcome(self) -> Outcome | None:
        """The latest result for the plane on screen, which may be of a part, a preview or outdated."""
        return self.runner.outcome

    @property
    def frame(self) -> int:
        """The frame that the cursor stands for: the last one when the finished result is on show."""
        if self.cursor is not None:
            return self.cursor
        return len(self.outcome.run.timeline) - 1 if self.outcome else 0

    @property
    def result_classes(self) -> tuple[PixelClass, ...]:
        """What the outcome's labels stand for, with the names and colours that the classes have now."""
        result = self.outcome.result if self.outcome else None
        return result.classes if result and not result.recipe.classes else self.project.classes

    @property
    def own_document(self) -> Document:
        """The user's document, also while a lesson's is on screen."""
        return self._set_aside[0] if self._set_aside else self.document

    def section(self, kind: SectionKind) -> Section:
        """The section through `voxel`."""
        shown = self.project_image
        return Section.through(shown.image, kind, self.voxel) if shown else Section.plain((1, 1))

    def worker(self, policy: Policy = Policy.NEWEST, *, lasting: bool = False) -> Worker:
        """A new worker, which ends with the session. Its jobs end with the project, unless it is lasting."""
        made = Worker(self, policy, self.fail)
        if lasting:
            self._lasting.add(made)
        return made

    def open(self, document: Document) -> None:
        """Show another document in place of the present one, of which nothing stays."""
        self._close_project()
        self._asked.clear()
        self._begin(document, Place(), Display(presenting=self.display.presenting))

    def borrow(self, project: Project) -> None:
        """Show a lesson's project. The user's document waits, untouched, for `give_back`."""
        if not self._set_aside:
            self._set_aside = self.document, self.place, self.display, self.live, self.model_only
            self._close_project()
        self._begin(Document(project), Place(), Display(presenting=self.display.presenting))

    def give_back(self) -> None:
        """Return to the user's document, as it was."""
        if own := self._set_aside:
            self._close_project()
            self._set_aside = None
            self._begin(*own)

    def edit(
        self, title: str, project: Project, *, gesture: object = None, place: Place | None = None
    ) -> None:
        """Make one undoable edit, such as "Paint". Edits in a row with the same `gesture` are one."""
        self.document.edit(title, project, place or self.place, gesture)
        self._refresh(place or self.place)

    def undo(self) -> None:
        """Take back the last edit, and show where it was."""
        if self.document.undos:
            self._refresh(self.document.undo())

    def redo(self) -> None:
        """Make the last undone edit again."""
        if self.document.redos:
            self._refresh(self.document.redo())

    def go_to(self, place: Place) -> None:
        """Show another image or plane."""
        self._refresh(place, edited=False)

    def move_to(self, voxel: Voxel) -> None:
        """Make the three slices cross at a voxel."""
        self.show(crossing=voxel[1:])
        if voxel[0] != self.plane:
            self.go_to(replace(self.place, plane=voxel[0]))

    def show(self, **changes: Any) -> None:
        """Change fields of `display`."""
        if (display := replace(self.display, **changes)) != self.display:
            other_sections = changes.keys() & {"crossing", "panes"}
            other_run, self.display = display.object_layer != self.display.object_layer, display
            if other_run:
                self._request(start=self.outcome is not None)
            elif other_sections and not self.runner.problem:
                self._request(start=False)
            self.display_changed.emit()

    def seek(self, frame: int | None) -> None:
        """Move the one cursor that the canvas and the plots share."""
        if frame is not None:
            frame = max(0, min(int(frame), len(self.outcome.run.timeline) - 1)) if self.outcome else None
        if frame is not None and self.outcome:
            self._moment = self.outcome.run.timeline.step[frame], self.outcome.run.timeline.wave[frame]
        if frame != self.cursor:
            self.cursor = frame
            self.cursor_changed.emit()

    def run(self) -> None:
        """Segment the plane on screen now."""
        if self.project_image:
            self._asked.add(self.project_image.key)
            self.runner.start()

    def set_live(self, live: bool) -> None:
        """Whether each edit starts a run."""
        self.live = live
        if live and not self.runner.current and self._runs_by_itself():
            self.runner.start()
        self.result_changed.emit()

    def set_model_only(self, model_only: bool) -> None:
        """Whether to show the image as a batch would get it."""
        self.model_only = model_only
        self._request(start=True)

    def full_result(self) -> Callable[[Progress], Result]:
        """A job that gives the full result of this image under the present samples and settings."""
        project, project_image, ready = self.project, self.project_image, self.runner.current
        if project_image is None:
            raise InputError("There is no image. Open one first.")
        if ready is None or len(ready.planes) < project_image.image.planes:
            return partial(self._segment, project, project_image, self.model_only)
        result = replace(self.renamed(ready.result), image=project_image.image)
        return lambda progress: result

    def renamed(self, result: Result) -> Result:
        """A result with the names and colours that its classes have now."""
        now = {each.number: each for each in self.project.classes}
        classes = tuple(now.get(each.number, each) for each in result.recipe.classes)
        return replace(result, recipe=replace(result.recipe, classes=classes))

    def fail(self, error: BaseException) -> None:
        """Tell the user of an error: a mistake as its sentence, anything else with details to copy."""
        if isinstance(error, InputError):
            self.warned.emit(str(error))
        else:
            self.crashed.emit(error)

    def close(self) -> None:
        """End every thread."""
        for worker in (workers := self.findChildren(Worker)):
            worker.close()
        wait_for_threads(CLOSING_SECONDS, workers)

    def _segment(self, project: Project, shown: ProjectImage, model_only: bool, progress: Progress) -> Result:
        result = result_of(project, shown, progress, model_only=model_only)
        self._tiles = result.store
        return result

    def _close_project(self) -> None:
        self._tiles = None
        self.runner.want(None, start=False)
        for worker in self.findChildren(Worker):
            if worker.busy and worker not in self._lasting:
                worker.cancel()
        self.project_closed.emit()

    def _begin(
        self, document: Document, place: Place, display: Display, live: bool = True, model_only: bool = False
    ) -> None:
        self.document, self.live, self.model_only = document, live, model_only
        self.place, self.display = Place(), display
        self._refresh(place, opened=True)
        self.project_opened.emit()

    def _refresh(self, place: Place, *, edited: bool = True, opened: bool = False) -> None:
        """Bring all state into line with the project before any view hears of a change."""
        project_image = self.project.image(place.key) or next(iter(self.project.images), None)
        place = (
            Place(project_image.key, min(place.plane, project_image.image.planes - 1))
            if project_image
            else Place()
        )
        identity = project_image.image.identity if project_image else None
        other_image = place.key != self.place.key or identity != self._identity
        if other_image and project_image and project_image.image.is_volume and place.plane == 0:
            # A volume's first slice is seldom of any interest.
            sampled = sorted({mark.plane for mark in project_image.marks}) or range(
                project_image.image.slices
            )
            place = replace(place, plane=sampled[len(sampled) // 2])
        moved, display = opened or other_image or place != self.place, self.display
        self.place, self._identity = place, identity
        if other_image and not opened:
            self.display = replace(
                self.display, channel=None, contrast=None, layer=None, pins=(), crossing=None
            )
        numbers = [each.number for each in self.project.classes]
        if self.display.label > 0 and numbers and self.display.label not in numbers:
            self.display = replace(self.display, label=numbers[0])
        self._request(start=self.live and self._runs_by_itself())
        for changed, signal in (
            (moved, self.place_changed),
            (edited, self.project_changed),
            (opened or display != self.display, self.display_changed),
        ):
            if changed:
                signal.emit()

    def _runs_by_itself(self) -> bool:
        """A fresh image stays bare until there are samples, a chosen method, or a click on Run."""
        project_image = self.project_image
        return bool(
            project_image
            and (
                self.project.method
                or self.project.training_images(project_image.image)
                or project_image.key in self._asked
            )
        )

    def _request(self, *, start: bool) -> None:
        kinds: tuple[SectionKind, ...] = ("XY", "XZ", "YZ") if self.display.panes == "all" else ("XY",)
        project_image = self.project_image
        method = self.project.method_for(project_image.image) if project_image and self.is_volume else ""
        if method and not catalogue.is_loaded(method):
            # Only the method knows whether it takes volumes, and it is too slow to load on this thread.
            self._loader.submit(lambda progress: catalogue.find(method), partial(self._method_loaded, start))
            project_image = None
        self.runner.want(
            Request(self.project, project_image, self.plane, self.model_only, self.display.object_layer)
            if project_image
            else None,
            [self.section(kind) for kind in kinds],
            start=start,
        )

    def _method_loaded(self, start: bool, method: object) -> None:
        self._request(start=start or (self.live and self._runs_by_itself()))

    def _result_moved(self) -> None:
        """The cursor keeps its step and wave while a setting moves. Any other edit shows its result."""
        before, now, cursor = self._shown, self.outcome, self.cursor
        self._shown = now
        if now is not before and cursor is not None:
            kept = now and before and _differ_in_settings_alone(before.request, now.request)
            self.cursor = now.run.timeline.nearest(*self._moment) if now and kept else None
        self.result_changed.emit()
        if cursor != self.cursor:
            self.cursor_changed.emit()


def _differ_in_settings_alone(first: Request, second: Request) -> bool:
    """Those of the run on show: the method's, or the object layer's too if that is the run."""

    def rest(request: Request) -> object:
        project = request.project
        cleanup = None if request.object_layer else project.cleanup
        return request.place, request.object_layer, project.images, project.method, project.ignore, cleanup

    return rest(first) == rest(second)
