"""Deciding which class each ImageJ ROI samples: by its group, or else by its name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from roifile import ImagejRoi

from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.files.records import NOTE_KEY, FileNote


class UnnamedRois(InputError):
    """Nothing says which class some ROIs sample. A window can ask, and read them again with `into`."""


def is_automatic(name: str) -> bool:
    """Whether ImageJ made this name up from the ROI's position."""
    return re.fullmatch(r"(\d{4,}(-\d{4,}){1,2}(-\d+)*)?", name.strip()) is not None


def classes_of(rois: Sequence[ImagejRoi], file_name: str, into: PixelClass | None) -> list[PixelClass]:
    """The class of each ROI. Groups are numbered in order, and then names; our own ROIs keep their class."""
    by_group = {roi.group: each for roi in rois for each in _noted(roi) if each.number == roi.group}
    groups = sorted({roi.group for roi in rois if roi.group} - set(by_group))
    stems = _stems([roi.name.strip() for roi in rois if not roi.group and not is_automatic(roi.name)])
    by_name = {each.name.casefold(): each for each in by_group.values()}
    names = {stem.casefold(): stem for stem in stems.values() if stem.casefold() not in by_name}
    if (count := len(by_group) + len(groups) + len(names)) > MAX_CLASSES:
        raise UnnamedRois(
            f"The ROIs in {file_name} would make {count} classes, and the limit is {MAX_CLASSES}. "
            "In ImageJ, give the ROIs of each class one name or one group."
        )
    taken = {each.number for each in (*by_group.values(), into) if each}
    free = (default_class(number) for number in range(1, 256) if number not in taken)
    for group in groups:
        given = {re.sub(r"(-\d+)+$", "", roi.name) for roi in rois if roi.group == group}
        named = len(given) == 1 and not any(is_automatic(roi.name) for roi in rois if roi.group == group)
        by_group[group] = replace(next(free), name=given.pop() if named else f"Group {group}")
    by_name |= {key: replace(next(free), name=names[key]) for key in sorted(names, key=_natural)}

    def class_of(roi: ImagejRoi) -> PixelClass:
        found = by_group.get(roi.group) or by_name.get(stems.get(roi.name.strip(), "").casefold()) or into
        if found is None:
            raise UnnamedRois(
                f"Some ROIs in {file_name} have no name or group, so their class is unknown. "
                "In ImageJ, give the ROIs of each class one name or one group."
            )
        return found

    return [class_of(roi) for roi in rois]


def _noted(roi: ImagejRoi) -> tuple[PixelClass, ...]:
    with suppress(ValueError, KeyError, TypeError):  # Users can edit properties in ImageJ.
        if note := re.search(rf"^{NOTE_KEY}: (.*)$", roi.props, re.MULTILINE):
            return FileNote.read(unquote(note[1])).classes
    return ()


def _stems(names: list[str]) -> dict[str, str]:
    """Each name without the number that only tells it from others of its class.

    ImageJ adds "-1" to a repeated name, and people write "cell 1, cell2, dirt 1". But the numbers are the
    classes where a single word is numbered, as in "type 1, type 2", and in names such as "CD4, CD8, Ki67".
    """
    bare = {name: re.sub(r"(?<=[^\d\s_-])[\s_-]*\d[\d\s_-]*$", "", name) for name in names}
    endings = {(stem.casefold(), name[len(stem) :]) for name, stem in bare.items() if stem != name}
    counted = {stem for stem, ending in endings if not ending[0].isdigit() or ending.lstrip("0") == "1"}
    if len(counted) > 1 and counted == {stem for stem, _ in endings}:
        return bare
    undashed = {name: re.sub(r"(?<=.)(-\d+)+$", "", name) for name in names}
    stems = set(undashed.values())
    return undashed if len(stems) > 1 or stems <= set(names) else {name: name for name in names}


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
