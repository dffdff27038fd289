"""Classes, settings and pixel sizes as JSON, the same in images, ROIs, models and projects.

The readers check everything, and raise ValueError, KeyError or TypeError on what a file must not hold.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.parameters import Settings

Kind = TypeVar("Kind")

NOTE_KEY = "pcnn"


def typed(value: Any, kind: type[Kind]) -> Kind:
    """A value from JSON, if it is of exactly this type."""
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def number_in(value: Any, low: float, high: float) -> Any:
    """A number from JSON, if it is in range."""
    if type(value) not in (int, float) or not low <= value <= high:
        raise ValueError(f"expected a number from {low:g} to {high:g}")
    return value


def class_records(classes: Iterable[PixelClass]) -> list[dict[str, Any]]:
    """Classes as JSON."""
    return [{"number": int(each.number), "name": each.name, "colour": each.colour} for each in classes]


def read_classes(records: Any) -> tuple[PixelClass, ...]:
    """The inverse of `class_records`."""
    classes = tuple(
        PixelClass(number_in(typed(each["number"], int), 1, 255), typed(each["name"], str), each["colour"])
        for each in typed(records, list)
    )
    if not all(re.fullmatch(r"#[0-9a-fA-F]{6}", each.colour) for each in classes):
        raise ValueError("a class has no valid colour")
    if len({each.number for each in classes}) < len(classes):
        raise ValueError("two classes have one number")
    return classes


def read_settings(record: Any) -> Settings:
    """Plain values by name."""
    for value in typed(record, dict).values():
        if not isinstance(value, bool | str | None):
            number_in(value, -1e300, 1e300)
    return record


def pixel_size_record(size: PixelSize | None) -> dict[str, Any] | None:
    """A pixel size as JSON."""
    return None if size is None else asdict(PixelSize(float(size.x), float(size.y), size.unit))


def read_pixel_size(record: Any) -> PixelSize | None:
    """The inverse of `pixel_size_record`."""
    if record is None:
        return None
    x, y = (float(number_in(record[axis], 1e-30, 1e30)) for axis in "xy")
    return PixelSize(x, y, typed(record["unit"], str))


@dataclass(frozen=True)
class FileNote:
    """What we add to an image or a ROI that we write, under NOTE_KEY."""

    classes: tuple[PixelClass, ...] = ()
    pixel_size: PixelSize | None = None

    def text(self) -> str:
        """One line of ASCII. It has no "=", which ends a key in ImageJ's description of an image."""
        record = {"classes": class_records(self.classes), "pixel_size": pixel_size_record(self.pixel_size)}
        return json.dumps(record).replace("=", r"\u003d")

    @classmethod
    def read(cls, text: str | None) -> "FileNote":
        """The inverse of `text`. Other programs' files have no note, which reads as an empty one."""
        if text is None:
            return cls()
        record = json.loads(text)
        return cls(read_classes(record["classes"]), read_pixel_size(record["pixel_size"]))
