"""What the window's dialogs have in common."""

from collections.abc import Callable
from typing import Self

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QBoxLayout, QDialog

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.gui.app.jobs import Policy, Worker
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets.basic import STRETCH, Notice, button, discard, row


class Dialog(QDialog):
    """It is no larger than the screen, and closes with its window. `notice` is for its layout to place.

    It is destroyed with the project that it was opened on, unless it is `lasting`: about no project.
    """

    def __init__(
        self, shell: Shell, title: str = "", size: QSize | None = None, *, lasting: bool = False
    ) -> None:
        super().__init__(shell)
        self.shell, self.session = shell, shell.session
        self.notice = Notice()
        self.setWindowTitle(title)
        if size:
            self.resize(size.boundedTo(self.screen().availableSize() * 0.95))
        shell.closing.connect(self.close)
        if not lasting:
            shell.session.project_closed.connect(self._discard)

    @property
    def working(self) -> bool:
        """Whether it has work going that must not be stopped. Another project then gets its own window."""
        return False

    @classmethod
    def of(cls, shell: Shell) -> Self:
        """A window's one dialog of this kind, which is made when it is first wanted."""
        return shell.findChild(cls) or cls(shell)

    def worker(self, policy: Policy = Policy.NEWEST) -> Worker:
        """A new worker, which is destroyed with the dialog."""
        made = self.session.worker(policy)
        self.destroyed.connect(made.close)
        self.destroyed.connect(made.deleteLater)
        return made

    def present(self) -> None:
        """Show the dialog in front, and leave the window usable."""
        self.show()
        self.raise_()
        self.activateWindow()

    def refuse(self, error: Exception) -> None:
        """Show a user's mistake here. Any other error goes to the window."""
        if isinstance(error, InputError):
            self.notice.say(str(error))
        else:
            self.session.fail(error)

    def answers(self, text: str, tip: str, accept: Callable[[], object]) -> QBoxLayout:
        """A row of Cancel and `accept_button`."""
        self.accept_button = button(text, tip, accept)
        return row(STRETCH, button("Cancel", "Close this and do nothing", self.reject), self.accept_button)

    def _discard(self) -> None:
        self.close()
        discard(self, self.session)
