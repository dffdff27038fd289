"""A slide with no pyramid shows at once, and sharpens while it is read through."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject

from pcnn_desktop.core.progress import Progress
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.app.status import Activity
from pcnn_desktop.gui.canvas.viewer import Viewer

REDRAW_SECONDS = 2


class SlideReader(QObject):
    """Reads through the plane on screen, if its pictures need that."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell, self._session = shell, shell.session
        self._worker = shell.session.worker()
        self._place: object = None
        shell.statusBar().addPermanentWidget(Activity(self._worker))
        for signal in (self._session.place_changed, self._session.project_changed):
            signal.connect(self._follow)
        self._session.project_closed.connect(self._forget)

    def _forget(self) -> None:
        self._place = None

    def _follow(self) -> None:
        shown, plane = self._session.project_image, self._session.plane
        if (place := shown and (shown.image.identity, plane)) == self._place:
            return
        self._place = place
        self._worker.cancel()
        if not (shown and shown.image.lacks_levels):
            return

        def read(progress: Progress) -> Iterator[bool]:
            drawn, share = time.monotonic(), 1.0
            for share in shown.image.reading_through(plane):
                progress(share, "")
                if time.monotonic() - drawn > REDRAW_SECONDS:
                    drawn = time.monotonic()
                    yield False
            if share < 1:
                yield True

        self._worker.submit(read, self._sharpened, title="Reading the slide")

    def _sharpened(self, finished: bool) -> None:
        for viewer in self._shell.findChildren(Viewer):
            viewer.redraw()
        if finished and self._session.runner.caveat == "preview":
            self._session.runner.start()
