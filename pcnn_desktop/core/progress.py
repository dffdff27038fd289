"""How long work reports its progress and is cancelled."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the fraction done and a few words on the stage. It may raise `Cancelled`."""


def silent(fraction: float, stage: str) -> None:
    """Report nothing and never cancel."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a stage that covers `start` to `stop` of the whole."""
    return lambda fraction, stage: progress(start + fraction * (stop - start), stage)


def in_turn(items: Sequence[Item], progress: Progress) -> Iterator[tuple[Item, Progress]]:
    """Each item, with an equal share of the progress."""
    for index, item in enumerate(items):
        yield item, part(progress, index / len(items), (index + 1) / len(items))
