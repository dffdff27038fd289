"""Keeps the result of the plane on screen up to date: first what is in view, then all of it."""

import math
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from PySide6.QtCore import QObject, Signal

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.label_spans import label_counts
from pcnn_desktop.core.progress import Progress, in_turn
from pcnn_desktop.core.sections import Section, SectionKind
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.gui.app import on_screen
from pcnn_desktop.gui.app.jobs import Worker
from pcnn_desktop.gui.app.on_screen import ScreenPart
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.objects import UnitObjects
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.pipeline.units import Part, fits_in_memory
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import inputs_of, network_inputs, prepare, result_of


@dataclass(frozen=True, eq=False)
class Request:
    """One plane of a project to segment."""

    project: Project
    project_image: ProjectImage
    plane: int
    model_only: bool
    object_layer: bool = False

    @cached_property
    def planes(self) -> range:
        """The plane, or all the slices of its time point if they are segmented as one volume."""
        count = 1
        with suppress(InputError):  # The run reports a plug-in that is missing.
            count = self.project_image.image.slices if self.project.is_volume(self.project_image) else 1
        return range(self.plane // count * count, (self.plane // count + 1) * count)

    @property
    def place(self) -> Hashable:
        """Equal for requests whose results lie over the same pixels."""
        return self.project_image.key, self.project_image.image.identity, self.planes

    @property
    def inputs(self) -> Hashable:
        """Equal for requests that give the same labels."""
        return (
            inputs_of(self.project, self.project_image),
            self.planes,
            self.whole,
            self.model_only,
            self.object_layer,
        )

    @property
    def network_inputs(self) -> Hashable:
        """Equal for requests that differ only in what follows the network."""
        return network_inputs(self.project, self.project_image), self.planes, self.whole, self.model_only

    @property
    def whole(self) -> View:
        """The pixels that the full result is of."""
        shown = self.project_image
        return replace(shown.region or View.whole(shown.image.shape), stride=self.project.reduction)

    @property
    def screen_only(self) -> bool:
        """Whether the full result is made in tiles, and so only when it is measured or exported."""
        shown, volume = self.project_image, len(self.planes) > 1
        return bool(shown.region) or not fits_in_memory(shown.image, self.project.reduction, volume=volume)


@dataclass(frozen=True, eq=False)
class Outcome:
    """The result of a request, or with `screen` that of a part alone."""

    request: Request
    result: Result
    screen: ScreenPart | None
    seconds: float
    counts: Array
    """The number of pixels with each label."""
    objects: UnitObjects | None = None
    """The objects, if they have been found."""

    @classmethod
    def of(cls, request: Request, screen: ScreenPart | None, cache: Cache, progress: Progress) -> "Outcome":
        """Segment. A part does not wait for its objects."""
        began = time.perf_counter()
        part = Part(screen.planes, screen.view) if screen else Part(request.planes)
        result = result_of(
            request.project,
            request.project_image,
            progress,
            part=part,
            model_only=request.model_only,
            cache=cache,
        )
        outcome = cls(
            request, result, screen, time.perf_counter() - began, label_counts(result.units[0].labels)
        )
        return outcome if screen else outcome.with_objects(progress)

    def with_objects(self, progress: Progress) -> "Outcome":
        """The same, once its objects are found."""
        began, objects = time.perf_counter(), self.result.units[0].objects
        progress(1, "Finding the objects")
        objects.compute()
        _ = self.request.object_layer and objects.edited.layer.run
        return replace(self, objects=objects, seconds=self.seconds + time.perf_counter() - began)

    @property
    def extent(self) -> View:
        """The pixels of the image that the run and the labels are of."""
        return self.result.units[0].unit.view

    @property
    def planes(self) -> range:
        """The planes that they are of. A volume's arrays have these as a first axis."""
        return self.result.units[0].unit.planes

    @property
    def preview(self) -> bool:
        """Whether it is coarser than the full result."""
        return self.result.units[0].unit.is_preview

    @cached_property
    def shown(self) -> Result:
        """The result as views read it: with the object layer's run, if that is wanted and there is one."""
        run = self.objects.edited.layer.run if self.objects and self.request.object_layer else None
        return replace(self.result, units=(replace(self.result.units[0], _run=run),)) if run else self.result

    @property
    def run(self) -> Run:
        """The run that views read."""
        return self.shown.runs[0]

    @property
    def labels(self) -> Array:
        """The final labels, after clean-up."""
        return self.result.units[0].labels


class Runner(QObject):
    """`outcome` is the latest result for the plane on screen, and `problem` says why none could be had.

    `screen_worker` segments what is in view, after each edit and each move. `worker` then does the whole
    plane if that fits in memory. They are two, so that a move neither waits for the whole nor restarts it.
    """

    changed = Signal()

    def __init__(
        self,
        parent: QObject,
        worker: Worker,
        screen_worker: Worker,
        unexpected: Callable[[Exception], object],
    ) -> None:
        super().__init__(parent)
        self.worker, self.screen_worker = worker, screen_worker
        self.outcome: Outcome | None = None
        self.problem = ""
        self.pane_in_use: SectionKind = "XY"
        """Its slice of a volume comes first."""
        self._unexpected = unexpected
        self._wanted: Request | None = None
        self.in_view: View | None = None
        """The box of the image that is on screen."""
        self._scale = 0.0
        self._sections: Sequence[Section] = ()
        self._parts: dict[SectionKind, ScreenPart] = {}
        """What has been segmented for each pane since the last `start`."""
        self._coming: list[ScreenPart] = []
        self._beside: dict[SectionKind, Outcome] = {}
        """What a volume's other panes show while `outcome` is of the XY slice alone."""
        self._started = self._whole_is_due = False
        self._empty_caches()
        for each in (worker, screen_worker):
            each.busy_changed.connect(self.changed)

    @property
    def busy(self) -> bool:
        """Whether an outcome is still to come."""
        return self.worker.busy or self.screen_worker.busy

    @property
    def place(self) -> Hashable:
        """That of the request for what is on screen."""
        return self._wanted and self._wanted.place

    @property
    def outdated(self) -> bool:
        """Whether the samples or settings have changed since the outcome."""
        return self.is_outdated(self.outcome)

    @property
    def caveat(self) -> str:
        """Why the outcome is not `exact`: "outdated" or "preview". Otherwise it is empty."""
        if self.outdated:
            return "outdated"
        return "preview" if self.outcome and self.outcome.preview else ""

    @property
    def exact(self) -> Outcome | None:
        """The outcome if it is of the present samples and settings, at full detail. It may be of a part."""
        return None if self.caveat else self.outcome

    @property
    def current(self) -> Outcome | None:
        """The outcome if it is the full result of the present samples and settings."""
        return self.outcome if self.outcome and self.outcome.screen is None and not self.outdated else None

    @property
    def final(self) -> Outcome | None:
        """`current`, or `exact` where no full result will follow."""
        return self.exact if self.screen_only else self.current

    @property
    def screen_only(self) -> bool:
        """Whether the image is too large for a full result to follow by itself."""
        return bool(self._wanted and self._wanted.screen_only)

    def outcome_on(self, section: Section) -> Outcome | None:
        """The latest result that a section shows."""
        partial_xy = self.outcome and self.outcome.screen and section.kind == "projection"
        return self._beside.get(section.kind, None if partial_xy else self.outcome)

    def is_outdated(self, outcome: Outcome | None) -> bool:
        """Whether the samples or settings have changed since an outcome."""
        return bool(outcome and self._wanted and outcome.request.inputs != self._wanted.inputs)

    def want(self, request: Request | None, sections: Sequence[Section] = (), *, start: bool) -> None:
        """Take note of what is on screen, and run it if `start` is set or if its network is done."""
        before, self._wanted, self._sections = self._wanted, request, sections
        if request and before and request.inputs == before.inputs and not self.problem:
            self._follow_screen()
            return
        self.problem = ""
        if not (request and before and request.project_image.key == before.project_image.key):
            self.in_view = None
        if request is None:
            self._empty_caches()
        if self.outcome and (request is None or request.place != self.outcome.request.place):
            self.outcome, self._beside = None, {}
        if request and (start or request.network_inputs == self._cached) and not self.current:
            self.start()
        else:
            self.stop()
            self._prepare()

    def look_at(self, box: View, scale: float) -> None:
        """Take note of the box of the image that is on screen, and segment it if no result covers it."""
        self.in_view, self._scale = box, scale
        self._follow_screen()

    def start(self) -> None:
        """Run the plane on screen, in place of any run that is going."""
        if self._wanted:
            self.problem, self._parts = "", {}
            self._started, self._whole_is_due = True, not self.screen_only
            if parts := self._missing_parts():
                self._start_screen(parts)
                self.worker.cancel()
            else:
                self.worker.cancel()
                self._start_whole()
                self.screen_worker.cancel()

    def stop(self) -> None:
        """Stop running, until the next `start`."""
        self._started = self._whole_is_due = False
        self.screen_worker.cancel()
        self.worker.cancel()

    def _empty_caches(self) -> None:
        self._cache = Cache()
        self._screen_cache = self._cache.sharing_inputs()
        self._cached: Hashable = None

    def _prepare(self) -> None:
        """While the first class is painted, do what the first run need not wait for."""
        request, cache = self._wanted, self._cache
        if not (request and request.project_image.marks) or self.outcome:
            return
        if len(request.planes) * math.prod(request.whole.shape) > on_screen.SCREEN_PIXELS:
            self.screen_worker.submit(
                lambda progress: prepare(request.project, request.project_image, request.plane, cache),
                failed=lambda error: None,  # The run will say it.
                title="Preparing the image",
            )

    def _follow_screen(self) -> None:
        if self._started and not self.current and (parts := self._missing_parts()):
            coming = self._coming if self.screen_worker.busy else []
            if not all(any(each.covers(part) for each in coming) for part in parts):
                self._start_screen(parts)

    def _missing_parts(self) -> list[ScreenPart]:
        """There are none if the full result would come nearly as soon."""
        request = self._wanted
        assert request
        whole, volume = request.whole, len(request.planes) > 1
        sections = [each for each in self._sections if volume or each.kind == "XY"]
        sections.sort(key=lambda each: each.kind != self.pane_in_use)
        scale = (
            self._scale if self.in_view else on_screen.SCREEN_PIXELS**0.5 / (max(whole.shape) * whole.stride)
        )
        found = (ScreenPart.of(each, self.in_view or whole, scale, whole) for each in sections)
        parts, size = [each for each in found if each], len(request.planes) * math.prod(whole.shape)
        quick = on_screen.SCREEN_VOXELS if volume else on_screen.SCREEN_PIXELS
        soon = size <= max(quick, 2 * sum(math.prod(each.view.shape) for each in parts))
        if (
            volume
            and catalogue.find(request.project.method_for(request.project_image.image)).needs is Needs.NOTHING
        ):
            soon = True  # Each slab would find a threshold of its own.
        if not self.screen_only and (soon or request.network_inputs == self._cached):
            return []
        return [
            each for each in parts if not (each.kind in self._parts and self._parts[each.kind].covers(each))
        ]

    def _start_screen(self, parts: list[ScreenPart]) -> None:
        request, self._coming = self._wanted, parts
        assert request
        cache = self._screen_cache

        def work(progress: Progress) -> Iterator[Outcome]:
            for part, its_progress in in_turn(parts, progress):
                exact = part.view.stride == request.whole.stride
                yield (outcome := Outcome.of(request, part, cache, its_progress))
                # A slab cuts through nearly all its objects, and a full result that follows brings its own.
                if exact and request.screen_only and len(request.planes) == 1:
                    yield outcome.with_objects(its_progress)

        self.screen_worker.submit(
            work, self._screen_arrived, self._screen_failed, title="Segmenting the view"
        )

    def _start_whole(self) -> None:
        if self._whole_is_due and self._wanted:
            self._whole_is_due = False
            if self._wanted.network_inputs != self._cached:
                self._cached = None
            work = partial(Outcome.of, self._wanted, None, self._cache)
            self.worker.submit(work, self._whole_arrived, self._fail, title="Segmenting")

    def _screen_arrived(self, outcome: Outcome) -> None:
        assert outcome.screen
        kind, earlier, self.problem = outcome.screen.kind, self.outcome, ""
        self._parts[kind] = outcome.screen
        if kind != "XY":
            self._beside[kind] = outcome
        else:
            self.outcome = outcome
            if earlier and earlier.screen is None and len(earlier.planes) > 1:
                self._beside = {"XZ": earlier, "YZ": earlier, "projection": earlier, **self._beside}
        if outcome.screen == self._coming[-1]:
            self._start_whole()
        self.changed.emit()

    def _screen_failed(self, error: Exception) -> None:
        if self.screen_only or not isinstance(error, InputError):
            self._fail(error)
        else:  # A part may give no split when the whole does.
            self._start_whole()

    def _whole_arrived(self, outcome: Outcome) -> None:
        self.outcome, self._beside, self._cached = outcome, {}, outcome.request.network_inputs
        self.screen_worker.cancel()
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = (
            str(error) if isinstance(error, InputError) else "The run failed. Your samples are safe."
        )
        self.changed.emit()
        if isinstance(error, InputError):
            self._prepare()
        else:
            self._unexpected(error)
