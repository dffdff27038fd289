"""Leads the window through a lesson, while the user's own work waits."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.jobs import Worker
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.app.status import ProgressBar, ShownWhileBusy
from pcnn_desktop.gui.dynamics.player import Player
from pcnn_desktop.gui.dynamics.plots import PLOTS, Plots
from pcnn_desktop.gui.learn.lessons import Lesson, Page
from pcnn_desktop.gui.widgets.basic import STRETCH, button, column, row, text_label

if TYPE_CHECKING:
    from pcnn_desktop.gui.learn.preparing import Prepared


class Guide(QObject):
    """`lesson` is the one in progress, if any, and `index` its page on show."""

    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell, self._session, self._commands = shell, shell.session, shell.commands
        player, plots = shell.findChild(Player), shell.findChild(Plots)
        assert player and plots
        self._player, self._plots = player, plots
        self._worker = shell.session.worker(lasting=True)
        _show_waiting(shell, self._worker)
        self.lesson: Lesson | None = None
        self.pages: list[Prepared] = []
        self.index = 0
        self._awaiting_run = False
        self._session.place_changed.connect(self._notice_return)
        self._session.result_changed.connect(self._place_cursor)
        shell.closing.connect(self._forget)

    @property
    def page(self) -> Page | None:
        """The page on show."""
        return self.pages[self.index].page if self.lesson else None

    def start(self, lesson: Lesson) -> None:
        """Get a lesson ready in the background, then show its first page."""
        from pcnn_desktop.gui.learn.preparing import prepare

        if self._shell.working:
            raise InputError("A batch is running. Start the lesson when it has ended, or stop it first.")

        def begin(pages: list["Prepared"]) -> None:
            self.lesson, self.pages, self.index = lesson, pages, 0
            self.turn(0)

        self._worker.submit(partial(prepare, lesson), begin)

    def can_turn(self, count: int) -> bool:
        """Whether there is a page that many further on."""
        return 0 <= self.index + count < len(self.pages)

    def turn(self, count: int) -> None:
        """Set up the page that many further on. With 0 it is this one, afresh."""
        self.index += count
        session, prepared = self._session, self.pages[self.index]
        page, self._awaiting_run = prepared.page, False
        self._player.pause()
        session.borrow(prepared.project)
        session.show(**vars(prepared.display) | {"presenting": session.display.presenting})
        self._player.set_seconds(page.seconds, looping=page.loop)
        self._plots.show_only(PLOTS if page.plots is None else page.plots)
        self._plots.turn_to(0)
        self._plots.set_bayesian(page.bayesian)
        self.changed.emit()
        self._commands["fit"].trigger()
        self._awaiting_run = True
        self._place_cursor()

    def end(self) -> None:
        """Go back to the user's own work."""
        self._session.give_back()

    def _place_cursor(self) -> None:
        """Place the cursor, or start to play, once the page's run is there."""
        if self._awaiting_run and (page := self.page) and self._session.runner.current:
            self._awaiting_run = False
            self._session.seek(page.frame)
            if page.play:
                self._player.play()

    def _notice_return(self) -> None:
        """Opening an image ends a lesson too."""
        if self._session.document is self._session.own_document:
            self._forget()

    def _forget(self) -> None:
        if self.lesson:
            self.lesson, self.pages = None, []
            self._session.show(presenting=False)
            self.changed.emit()


def _show_waiting(shell: Shell, worker: Worker) -> None:
    """Have a dialog stand in front of the window while a lesson gets ready."""
    dialog = Dialog(shell, "Getting the lesson ready", lasting=True)
    reason = "Running every page once, so that none keeps you waiting.\nIt takes longest the first time."
    cancel = row(STRETCH, button("Cancel", "Do not open the lesson", dialog.reject))
    dialog.setLayout(
        column(text_label(reason, wrap=False), ProgressBar(worker), cancel, margin=16, spacing=12)
    )
    dialog.setModal(True)
    dialog.rejected.connect(worker.cancel)
    ShownWhileBusy(dialog, worker, 500)
