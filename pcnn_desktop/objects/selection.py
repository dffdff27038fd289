"""Which of the objects that were found are counted, their groups, and their summary by class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.table import Columns
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.conditions import FILTERS, GROUPS, all_hold

_RESERVED = (
    "Image",
    "Series",
    "Plane",
    "T",
    "Z",
    "Unit",
    "Pixel width",
    "Pixel height",
    "Pixel depth",
    "Share",
    "Output",
)


@dataclass(frozen=True, eq=False)
class Selection:
    """All that was found, with a row of `found_columns` and an entry of `kept` for each id from 1."""

    found: Components
    found_columns: Columns
    kept: Mask

    @cached_property
    def objects(self) -> Components:
        """The objects that pass the filters, numbered afresh."""
        return self.found.only(np.append(False, self.kept))

    @cached_property
    def columns(self) -> Columns:
        """Their table."""
        rows = {name: values[self.kept] for name, values in self.found_columns.items()}
        return rows | {"Object": np.arange(1, np.count_nonzero(self.kept) + 1)}


def has_filters(settings: Settings) -> bool:
    """Whether `select` may drop objects. If not, the ids need no measurements."""
    return bool(settings.get("exclude_edge") or settings.get("filters"))


def group_names(settings: Settings) -> list[str]:
    """The groups, in the order in which they were given."""
    return list(dict.fromkeys(each.group for each in GROUPS.parse(settings.get("groups", ""))))


def select(
    found: Components, columns: Columns, settings: Settings, size: PixelSize | None = None
) -> Selection:
    """Apply the filters to objects and their `object_columns`, and add a column for each group.

    `size` is the pixel size of their image, before any reduction.
    """
    kept = all_hold(FILTERS.parse(settings.get("filters", "")), columns, size)
    if settings.get("exclude_edge"):
        kept &= columns["Touches edge"] != "yes"
    conditions, groups = GROUPS.parse(settings.get("groups", "")), {}
    for name in group_names(settings):
        if name in columns or name in _RESERVED:
            raise InputError(f"The table already has a column {name!r}. Give the group another name.")
        members = all_hold((each for each in conditions if each.group == name), columns, size)
        groups[name] = np.where(members, "yes", "no")
    return Selection(found, columns | groups, kept)


def summary_columns(columns: Columns, class_numbers: Sequence[int] | Array, settings: Settings) -> Columns:
    """A row for each of some classes, from any table by object: mean size and intensity, and the groups.

    A class with no objects has NaN for its means and shares.
    """
    length = max(int(np.max(class_numbers, initial=0)) + 1, 1)

    def total(values: Array | None) -> Array:
        return np.bincount(columns["Class number"], values, length)[np.asarray(class_numbers, int)]

    counts, size = np.where(total(None), total(None), np.nan), "Volume" if "Volume" in columns else "Area"
    summary = {f"Mean {size.lower()}": total(columns[size]) / counts}
    for name in columns:
        if name.startswith("Mean (") and columns[name].dtype.kind == "f":
            summary[name.replace("Mean", "Mean intensity", 1)] = total(columns[name]) / counts
    for name in group_names(settings):
        members = total(columns[name] == "yes")
        summary |= {f"Objects ({name})": members.astype(np.int64), f"{name} (%)": 100 * members / counts}
    return summary
