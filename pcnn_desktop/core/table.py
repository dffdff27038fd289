"""A table of numbers and text, for docks and CSV files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

Cell: TypeAlias = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Named columns and rows of cells. None is an empty cell."""

    columns: tuple[str, ...] = ()
    rows: Sequence[Sequence[Cell]] = ()
