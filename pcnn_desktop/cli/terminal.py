"""Talking to the user of the command: messages, a line of progress, exit statuses and Ctrl+C."""

import io
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TextIO

from pcnn_desktop.core.errors import Cancelled, InputError

DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130

REDRAW = 0.2
"""Seconds between lines of progress on a terminal."""
LOG = 30
"""Seconds between them in a log."""


class UsageError(InputError):
    """A mistake in the command line itself, and not in a file that it names."""


@contextmanager
def as_usage() -> Iterator[None]:
    """Lay the mistakes found in this block at the door of the command line."""
    try:
        yield
    except InputError as error:
        raise UsageError(str(error)) from error


class Terminal:
    """While it is open, Ctrl+C or SIGTERM cancels the work at its next report, and a second one at once."""

    def __init__(self) -> None:
        self._interrupted = False
        self._drawn = 0
        self._reported = time.monotonic()
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers[number] = signal.signal(number, self._interrupt)
        return self

    def __exit__(self, *error: object) -> None:
        self._draw("")
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def say(self, text: str) -> None:
        """Print a result."""
        self._print(text, sys.stdout)

    def complain(self, text: str) -> None:
        """Print a problem or a warning, as one line."""
        self._print("pcnn: " + "".join(each if each.isprintable() else " " for each in text), sys.stderr)

    def progress(self, fraction: float, stage: str) -> None:
        """Show how far the work has come, or cancel it."""
        if self._interrupted:
            raise Cancelled
        if stage and time.monotonic() - self._reported > (REDRAW if sys.stderr.isatty() else LOG):
            self._reported = time.monotonic()
            (self._draw if sys.stderr.isatty() else self.say)(f"{fraction:4.0%}  {stage}")

    def _print(self, text: str, stream: TextIO) -> None:
        self._draw("")
        print(text, file=stream, flush=True)

    def _draw(self, line: str) -> None:
        if line or self._drawn:
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{self._drawn}}\r", end="", file=sys.stderr, flush=True)
            self._drawn = len(line)

    def _interrupt(self, number: int, frame: object) -> None:
        """KeyboardInterrupt would strike anywhere, and inside Numba's compiler it is lost."""
        if self._interrupted:
            os._exit(INTERRUPTED)
        self._interrupted = True
