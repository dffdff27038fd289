"""Tables as CSV that a spreadsheet opens properly."""

import csv
import io
import math
from pathlib import Path

import numpy as np

from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.files.atomic import atomic

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def write_csv(path: Path | str, table: Table, progress: Progress = silent) -> None:
    """Write UTF-8 with the byte order mark by which Excel knows it."""
    with atomic(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(spreadsheet_text, table.columns))
        for index, row in enumerate(table.rows):
            if index % 2000 == 0:
                progress(index / len(table.rows), "Writing the table")
            writer.writerow(map(spreadsheet_text, row))
        text.detach()


def spreadsheet_text(cell: Cell) -> str:
    """A cell as text. An apostrophe goes before text that a spreadsheet would run as a formula."""
    if isinstance(cell, float | np.floating):
        return f"{cell:.10g}" if math.isfinite(cell) else ""
    if isinstance(cell, str):
        return "'" + cell if cell.lstrip().startswith(_STARTS_A_FORMULA) else cell
    return "" if cell is None else str(cell)
