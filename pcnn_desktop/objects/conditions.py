"""Conditions on the columns of the table by object. They filter the objects, and sort them into groups."""

import math
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.arrays import Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.table import Columns
from pcnn_desktop.core.typed import AmbiguousNumber, match_name, read_number
from pcnn_desktop.core.units import MICROMETRES, converted, length_unit

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"\s*(.+?)\s*([<>]=?)\s*([^;<>]+?)\s*(?:;|$)")
_QUANTITY = re.compile(r"(.*?[\d.])\s*(?:([^\W\d_²³]+)\^?([23²³])?)?")
_DIGITS = str.maketrans("²³", "23")
PIXEL = "pixel"
_LENGTHS = ("Perimeter", "Equivalent diameter", "Major axis", "Middle axis", "Minor axis", "Centroid x")
_SIDES = {
    **dict.fromkeys(_LENGTHS, "x"), "Centroid y": "y", "Centroid z": "z", "Area": "xy", "Surface": "xy",
    "Volume": "xyz",
}  # fmt: skip
"""The columns that are in the image's unit, with the sides of a pixel that each grows with."""


@dataclass(frozen=True)
class Condition:
    """Such as `Mean (GFP) > 120`. `group` is the group's name, or empty in a filter.

    A size is in a `unit` of length, or its square or cube. With none, it is in the unit of each table.
    """

    column: str
    relation: str
    threshold: float
    group: str = ""
    unit: str = ""

    def __str__(self) -> str:
        name, number = f"{self.group}: " * bool(self.group), repr(float(self.threshold)).removesuffix(".0")
        unit = f" {self.unit}{['', '²', '³'][len(self.sides) - 1]}" if self.unit else ""
        return f"{name}{self.column} {self.relation} {number}{unit}"

    @property
    def sides(self) -> str:
        """The sides of a pixel that its column grows with. There are none unless that is a size."""
        return _SIDES.get(match_name(self.column, _SIDES) or "", "")

    def with_unit(self, size: PixelSize | None) -> "Condition":
        """With the unit of an image of this pixel size, if it is on a size and has none."""
        unit = (length_unit(size.unit) or "") if size else PIXEL
        return replace(self, unit=unit) if self.sides and not self.unit else self

    def for_table(self, size: PixelSize | None) -> "Condition":
        """The same in the units of the table of an image with this pixel size."""
        if self.unit == PIXEL and size:
            factor = math.prod(getattr(size, side) or size.x for side in self.sides)
        elif self.unit in ("", PIXEL):
            return replace(self, unit="")
        elif size and size.unit in MICROMETRES:
            factor = converted(1, self.unit, size.unit) ** len(self.sides)
        else:
            raise InputError(
                f"“{self}” cannot be applied to an image that is measured in "
                f"{size.unit if size else 'pixels'}. Give the image a pixel size, or the condition in pixels."
            )
        threshold = self.threshold if factor == 1 else float(f"{self.threshold * factor:.12g}")
        return replace(self, threshold=threshold, unit="")

    def holds(self, columns: Columns) -> Mask:
        """For each row, whether it meets the condition. An empty cell meets none."""
        numeric = [name for name, values in columns.items() if values.dtype.kind in "iuf"]
        if not (name := match_name(self.column, numeric)):
            raise InputError(
                f"“{self}” needs a column {self.column!r}, and these objects have {', '.join(numeric)}. "
                "Use one of those."
            )
        return _RELATIONS[self.relation](columns[name], self.threshold)


def all_hold(conditions: Iterable[Condition], columns: Columns, size: PixelSize | None) -> Mask:
    """For each row of the table of an image with this pixel size, whether it meets every condition."""
    met = (each.for_table(size).holds(columns) for each in conditions)
    return np.all([np.ones(len(columns["Object"]), bool), *met], 0)


def with_units(cleanup: Settings, size: PixelSize | None) -> Settings:
    """With this image's unit on each size that has none, so that it means the same in any other image."""
    return {
        **cleanup,
        **{
            kind.name: conditions_text(each.with_unit(size) for each in kind.parse(cleanup[kind.name]))
            for kind in (FILTERS, GROUPS)
        },
    }


def conditions_text(conditions: Iterable[Condition | str]) -> str:
    """The form in which settings hold conditions."""
    return "; ".join(map(str, conditions))


@dataclass(frozen=True)
class ConditionsParameter(Parameter):
    """A setting that holds conditions as text. Each starts with the name of its group if they are `named`."""

    named: bool = False

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        example = "Positive: Mean (GFP) > 120" if self.named else "Area >= 50 µm²"
        return f"conditions such as “{example}”, with semicolons between them"

    def read(self, given: object) -> Value:
        """Checked text, from text, a list of conditions, or conditions by the name of their group."""
        if isinstance(given, Mapping):
            given = [f"{name}: {each}" for name, text in given.items() for each in str(text).split(";")]
        text = conditions_text(given) if isinstance(given, list | tuple) else str(given or "")
        return conditions_text(self.parse(text))

    def parse(self, text: str) -> tuple[Condition, ...]:
        """The conditions in a value of this setting."""
        conditions, text = [], text.strip().replace("≥", ">=").replace("≤", "<=")
        while text:
            found = _CONDITION.match(text)
            if not found or not (condition := self._condition(*found.groups())):
                raise InputError(f"{self.name} cannot be {text!r}. Give {self.allowed}.")
            conditions.append(condition)
            text = text[found.end() :].strip()
        return tuple(conditions)

    def _condition(self, subject: str, relation: str, quantity: str) -> Condition | None:
        group, _, column = map(str.strip, subject.partition(":") if self.named else ("", "", subject))
        if not (found := _QUANTITY.fullmatch(quantity)):
            return None
        number, spelling, power = found.groups("")
        try:
            threshold = read_number(number)
        except AmbiguousNumber:
            raise
        except ValueError:
            return None
        unit = PIXEL if spelling.lower() in ("px", PIXEL, "pixels") else length_unit(spelling) or ""
        condition = Condition(column, relation, threshold, group, unit)
        if spelling and not (
            unit and condition.sides and int(power.translate(_DIGITS) or 0) in (0, len(condition.sides))
        ):
            return None
        return condition if column and bool(group) == self.named and math.isfinite(threshold) else None


FILTERS = ConditionsParameter(
    "filters",
    "Keep objects with",
    str,
    "",
    "Only the objects that meet all of these are counted and measured.",
)
GROUPS = ConditionsParameter(
    "groups", "Groups", str, "", named=True,
    help="Each group is a column of yes and no, and is counted. Conditions of one name must all be met.",
)  # fmt: skip
