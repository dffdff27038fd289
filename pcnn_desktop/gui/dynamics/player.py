"""Moves the session's cursor through the run: by the clock, by waves and by steps."""

from time import monotonic

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from pcnn_desktop.gui.app.session import Session

TICK_MS = 25
USUAL_SECONDS = 10


class Player(QObject):
    """A whole run takes `seconds` to play, however many waves it has. Waves are skipped to keep to that."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.seconds: float = USUAL_SECONDS
        self.looping = False
        self._position = self._ticked = 0.0
        self._timer = QTimer(self, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.result_changed.connect(self._follow_result)
        session.cursor_changed.connect(self._yield_to_others)
        session.project_closed.connect(lambda: self.set_seconds(USUAL_SECONDS, looping=False))

    @property
    def playing(self) -> bool:
        """Whether the cursor is moving by itself."""
        return self._timer.isActive()

    def play(self) -> None:
        """Play on from the cursor, or from the start if it is at the end."""
        if self.session.outcome:
            self._position = self.session.frame if self.session.frame < self._frames - 1 else 0
            self._ticked = monotonic()
            self.session.seek(int(self._position))
            self._timer.start()
            self.changed.emit()

    def pause(self) -> None:
        """Leave the cursor where it is."""
        if self.playing:
            self._timer.stop()
            self.changed.emit()

    def toggle(self) -> None:
        """Play, or pause if playing."""
        (self.pause if self.playing else self.play)()

    def set_seconds(self, seconds: float, *, looping: bool | None = None) -> None:
        """Change how long a whole run takes to play and, if given, whether it then starts again."""
        self.seconds, self.looping = seconds, self.looping if looping is None else looping
        self.changed.emit()

    def go_to(self, frame: int | None) -> None:
        """Pause at a frame. None, or a frame past the last, is the finished result."""
        self.pause()
        self.session.seek(None if frame is None or frame >= self._frames else frame)

    def move_waves(self, count: int) -> None:
        """Go on or back. The finished result lies between the last wave and the first."""
        cursor = self.session.cursor
        if cursor is None:
            cursor = -1 if count > 0 else self._frames
        self.go_to(cursor + count)

    def move_steps(self, direction: int) -> None:
        """Go to the first wave of the next step, or back to the nearest first wave."""
        if not self.session.outcome:
            return
        timeline, cursor = self.session.outcome.run.timeline, self.session.cursor
        if direction > 0:
            self.go_to(0 if cursor is None else timeline.frames_of(timeline.step[cursor]).stop)
        else:
            before = len(timeline) - 1 if cursor is None else max(cursor - 1, 0)
            self.go_to(timeline.frames_of(timeline.step[before]).start)

    @property
    def _frames(self) -> int:
        return len(self.session.outcome.run.timeline) if self.session.outcome else 0

    def _tick(self) -> None:
        before, self._ticked = self._ticked, monotonic()
        self._position += (self._ticked - before) * self._frames / self.seconds
        if self.looping and self._frames:
            self._position %= self._frames
        if self._position >= self._frames:
            self.go_to(None)
        else:
            self.session.seek(int(self._position))

    def _follow_result(self) -> None:
        """Play on from where the cursor is in a run with other settings."""
        if (cursor := self.session.cursor) is not None and cursor != int(self._position):
            self._position = cursor

    def _yield_to_others(self) -> None:
        """Anyone else who moves the cursor ends the playing."""
        if self.session.cursor != int(self._position):
            self.pause()
