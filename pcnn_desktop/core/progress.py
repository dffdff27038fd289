"""How long work reports its progress and is cancelled."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the fraction done and a few words on the stage. It may raise `Cancelled`."""


def silent(fraction: float, stage: str) -> None:
    """Report nothing and never cancel."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a stage that covers `start` to `stop` of the whole."""
    return lambda fraction, stage: progress(start + fraction * (stop - start), stage)
