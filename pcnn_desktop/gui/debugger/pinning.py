"""A run that is kept, and shown beside the canvas."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QObject, Signal

from pcnn_desktop.core.parameters import show
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.on_screen import ScreenPart
from pcnn_desktop.gui.app.runner import Outcome, Request
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas, SecondView
from pcnn_desktop.pipeline.cache import Cache


def describe_run(outcome: Outcome) -> str:
    """A run's method with what the user had set, such as "augmented, radius 2"."""
    method = outcome.result.recipe.method
    given = outcome.request.project.settings_for(method)
    return ", ".join([method, *(f"{name} {show(value)}" for name, value in given.items())])


def _extent(request: Request) -> Hashable:
    return request.whole, request.screen_only


class PinnedRun(QObject):
    """The pin goes when another image, plane or volume comes on screen.

    Where only the view is segmented, the pinned samples and settings are run on each new view too, and
    another region or resolution ends the pin.
    """

    changed = Signal()

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        super().__init__(shell)
        self._shell, self._canvas, session = shell, canvas, shell.session
        self.outcome: Outcome | None = None
        self.difference = False
        self.second_view: SecondView | None = None
        self._worker, self._cache = session.worker(), Cache()
        self._pinned_at: Outcome | None = None
        self._coming: ScreenPart | None = None
        session.result_changed.connect(self._follow_place)
        session.place_changed.connect(self._follow_place)
        self.changed.connect(shell.commands.refresh)
        shell.commands.add(
            Command(
                "pin-run", "Pin this run", "Debug", 500,
                "Keep this result beside the canvas while you change samples or settings", self.pin,
                enabled=lambda: session.runner.final not in (None, self._pinned_at),
            ),
            Command(
                "show-difference", "Show the difference", "Debug", 501,
                "Mark the pixels that the pinned and the present run label differently", self._switch,
                enabled=lambda: self.outcome, checked=lambda: self.difference,
            ),
            Command(
                "unpin-run", "Unpin", "Debug", 502, "Put the pinned run away", self.release,
                enabled=lambda: self.outcome,
            ),
        )  # fmt: skip

    def pin(self) -> None:
        """Keep the present result."""
        self._pinned_at = self._shell.session.runner.final
        self._worker.cancel()
        self._take(self._pinned_at)

    def release(self) -> None:
        """Put the pinned run away."""
        if self.outcome:
            self._pinned_at, self.difference, self._cache = None, False, Cache()
            self._worker.cancel()
            self._take(None)

    def _follow_place(self) -> None:
        runner, pinned = self._shell.session.runner, self.outcome
        if pinned is None:
            return
        request, now = pinned.request, None if runner.outdated else runner.outcome
        in_parts = request.screen_only or runner.screen_only
        if request.place != runner.place or (in_parts and now and _extent(now.request) != _extent(request)):
            self.release()
        elif in_parts and now and now.screen != self._coming:
            self._coming = now.screen
            self._worker.submit(partial(self._run, request, now.screen, self._cache), self._take)

    @staticmethod
    def _run(request: Request, screen: ScreenPart | None, cache: Cache, progress: Progress) -> Outcome:
        outcome = Outcome.of(request, screen, cache, progress)
        return outcome if outcome.preview or len(request.planes) > 1 else outcome.with_objects(progress)

    def _take(self, outcome: Outcome | None) -> None:
        self.outcome, self._coming = outcome, outcome.screen if outcome else None
        self._show()

    def _switch(self) -> None:
        self.difference = not self.difference
        self._show()

    def _show(self) -> None:
        if self.second_view is None:
            self.second_view = SecondView(self._canvas)
            self._shell.stage.addWidget(self.second_view, 1)
        pinned = f"Pinned: {describe_run(self.outcome)}" if self.outcome else ""
        title = "Difference" if self.difference else pinned
        self.second_view.setVisible(self.outcome is not None)
        self.second_view.show_outcome(self.outcome, title, difference=self.difference)
        self._canvas.set_title("Now" if self.outcome else "")
        self.changed.emit()
