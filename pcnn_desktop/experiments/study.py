"""What goes into an experiment, and what comes out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.core.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Item = TypeVar("Item")


@dataclass(frozen=True)
class Study:
    """The first seed, and any images of the user's, with a truth for each or for none."""

    seed: int = 0
    images: tuple[Path, ...] = ()
    truths: tuple[Path, ...] = ()
    progress: Progress = silent

    def part(self, start: float, stop: float) -> "Study":
        """The same study, for a stage that covers `start` to `stop` of its progress."""
        return replace(self, progress=part(self.progress, start, stop))


@dataclass(frozen=True)
class Exhibit:
    """A figure and the numbers in it. `name` is the stem of their files."""

    name: str
    figure: "Figure"
    table: Table | None = None


def in_turn(items: Sequence[Item], progress: Progress) -> Iterator[tuple[Item, Progress]]:
    """Each item, with an equal share of the progress."""
    for index, item in enumerate(items):
        yield item, part(progress, index / len(items), (index + 1) / len(items))
