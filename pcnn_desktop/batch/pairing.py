"""Telling by their names which image a file of samples, outlines or truth belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from pcnn_desktop.batch.finding import files_in, group_files, is_folder
from pcnn_desktop.batch.inputs import Grouping, Input
from pcnn_desktop.batch.naming import folded
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.files.suffixes import GEOJSON_SUFFIXES, IMAGE_SUFFIXES, ROI_SUFFIXES

NameWords: TypeAlias = tuple[str, ...]

_OF_LABELS = (*IMAGE_SUFFIXES, *ROI_SUFFIXES, *GEOJSON_SUFFIXES)


def pair(given: Path, inputs: Sequence[Input]) -> tuple[dict[Input, Path], list[Path]]:
    """The file of each input that has one, from a file or a folder of them, and the files that are of none.

    A single file that is named after no image belongs to the first.
    """
    pairing = Pairing(inputs)
    if not is_folder(given):
        _check_series(given, inputs)
        return {pairing.of_file(given) if len(inputs) > 1 else inputs[0]: given}, []
    read = {file for each in inputs for file in each.files}
    files = [path for path in files_in(given.resolve(), True, read) if path.name.lower().endswith(_OF_LABELS)]
    if not (paired := pairing.of_folder(files)):
        raise InputError(
            f"No file in {given} is named after an input. Give each the name of its image, such as "
            f"{inputs[0].stem}.png."
        )
    used = set(paired.values())
    return paired, [path for path in files if path not in used]


def _check_series(file: Path, inputs: Sequence[Input]) -> None:
    """Refuse a file that is named after a series which was left out. It would go to another of that size."""
    if inputs[0].series is None:
        return
    taken = {each.series for each in inputs if each.path == inputs[0].path}
    others = [each for each in group_files([inputs[0].path], Grouping()).inputs if each.series not in taken]
    if (named := Pairing([*inputs, *others]).named(file)) and named in others:
        raise InputError(
            f"{file.name} is named after {named.name}, which is not among the inputs. Add --series "
            f"{named.series}, or name the file after the input that it belongs to."
        )


class Pairing:
    """A file belongs to the input whose whole stem its name holds, as well-2_mask.png does of well-2.tif.

    Of several such inputs the longest stem wins, and then the one in most folders of the same names. A
    series also goes by its own name, and the first of a file by that file's.
    """

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._by_stem: dict[NameWords, list[Input]] = defaultdict(list)
        self._by_own_words: dict[NameWords, list[Input]] = defaultdict(list)
        counts = Counter(word for each in inputs for word in set(_words(each.stem)))
        self._shared = {word for word, count in counts.items() if count == len(inputs)}
        seen: set[Path] = set()
        for each in inputs:
            self._by_own_words[self._own(_words(each.stem))].append(each)
            of_files = () if each.path in seen else each.channel_files or (each.path,)
            of_series = f"{each.path.stem} {each.series_name}", each.series_name
            names = each.stem, *(path.stem for path in of_files), *(of_series if each.series_name else ())
            for stem in set(map(_words, names)):
                self._by_stem[stem].append(each)
            seen.add(each.path)

    def named(self, file: Path) -> Input | None:
        """The input that a file is named after."""
        return _best(file, _words(file.stem), self._by_stem)

    def resembled(self, file: Path) -> Input | None:
        """The input whose distinguishing words it holds, as 21_manual.gif does of 21_test.tif."""
        return _best(file, self._own(_words(file.stem)), self._by_own_words)

    def of_file(self, file: Path) -> Input:
        """The input that it is named after, or else the first, unless its name speaks against that."""
        first = self._inputs[0]
        if named := self.named(file):
            return named
        if (resembled := self.resembled(file)) and resembled != first:
            raise InputError(
                f"{file.name} could belong to {resembled.name} or to the first image, {first.name}. "
                f"Name it after its image, such as {resembled.stem}{file.suffix}."
            )
        beside = Pairing([Input(path) for path in _images_beside(first.path, file)])
        patterns = {_without_numbers(stem) for stem in self._by_stem} - {("#",)}
        if beside.named(file) or patterns & set(_spans(_without_numbers(_words(file.stem)))):
            raise InputError(
                f"{file.name} is named after an image that is not among the inputs. Add that image, or "
                "name the file after the input that it belongs to."
            )
        return first

    def of_folder(self, files: Sequence[Path]) -> dict[Input, Path]:
        """The file of each input that has one, in the order of the inputs."""
        paired: dict[Input, Path] = {}
        for find in (self.named, self.resembled):
            for file in files:
                if (found := find(file)) and paired.setdefault(found, file) != file:
                    raise InputError(
                        f"Both {paired[found].name} and {file.name} are named after {found.name}. "
                        f"Keep one of them in {file.parent}."
                    )
            if paired:  # One way of naming serves the folder. Its other files are of other images.
                break
        return {each: paired[each] for each in self._inputs if each in paired}

    def _own(self, words: NameWords) -> NameWords:
        return tuple(word for word in words if word not in self._shared)


def _best(file: Path, words: NameWords, known: dict[NameWords, list[Input]]) -> Input | None:
    def fit(span: NameWords, each: Input) -> tuple[int, bool, bool, int]:
        stem, name = (folded(text) in folded(file.name) for text in (each.stem, each.path.name))
        return len(span), stem, name, len({*each.path.parent.parts} & {*file.parent.parts})

    fits = {each: fit(span, each) for span in sorted(_spans(words), key=len) for each in known.get(span, ())}
    best = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if len(best) > 1 and fits[best[0]] == fits[best[1]]:
        raise InputError(
            f"{file.name} could belong to {best[0].path} or to {best[1].path}. Rename it or one of them."
        )
    return best[0] if best else None


def _images_beside(image: Path, file: Path) -> list[Path]:
    """The files in an image's folder that end as it does, other than `file`."""
    with suppress(InputError):
        alike = (path for path in files_in(image.parent, False) if path.suffix == image.suffix)
        own_folder = image.parent == file.resolve().parent
        return [path for path in alike if not (own_folder and path.stem == file.stem)]
    return []


def _words(name: str) -> NameWords:
    """Whatever joins them, in any case, and with no zeros before a number."""
    name = re.sub(r"\.(ome|nii)\b", "", name, flags=re.IGNORECASE)
    return tuple(re.sub(r"(?<!\d)0+(?=\d)", "", word) for word in re.findall(r"[^\W_]+", folded(name)))


def _without_numbers(words: NameWords) -> NameWords:
    return tuple(re.sub(r"\d+", "#", word) for word in words)


def _spans(words: NameWords) -> Iterator[NameWords]:
    return (words[start:stop] for start in range(len(words)) for stop in range(start + 1, len(words) + 1))
