"""Giving each input a name of its own in the output folder, which it keeps from one run to the next."""

import itertools
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.export.kinds import KINDS, OUTPUT, Exporter, ExportKind

LONGEST = 150
"""Bytes. A file's name may have 255, and an export adds its ending."""


def name_outputs(
    inputs: Sequence[Input], earlier: Mapping[str, Input], spared: Iterable[str] = ()
) -> dict[Input, str]:
    """A name for each input. `earlier` has the input that each name was given to before.

    An input that has moved takes its name with it. No name leads to an export called as a file in `spared`.
    """
    owners = {each: name for name, each in earlier.items()}
    names = {each: owners[each] for each in inputs if each in owners}
    gone = {
        (folded(name), each.name): name
        for name, each in earlier.items()
        if each not in names and not os.path.lexists(each.path)
    }
    taken = {*map(folded, earlier), *(name for file in spared for name in _names_behind(folded(file)))}
    stems = Counter(folded(each.stem) for each in inputs)
    files = Counter(folded(each.stem + each.path.suffix) for each in inputs)
    for each in inputs:
        if each not in names:
            same_name = files[folded(each.stem + each.path.suffix)]
            for name in _candidates(each, stems[folded(each.stem)], same_name):
                if folded(name) not in taken or (folded(name), each.name) in gone:
                    names[each] = gone.pop((folded(name), each.name), name)
                    taken.add(folded(name))
                    break
    return {each: names[each] for each in inputs}


def export_targets(
    exporter: Exporter, kinds: Iterable[ExportKind], start: Path
) -> tuple[dict[ExportKind, Path], list[str]]:
    """The path of each export, from how their names start, and why any other cannot be had."""
    obstacles = {kind: exporter.obstacle(kind) for kind in kinds}
    planes = exporter.result.image.planes
    targets = {
        kind: start.parent / (start.name + kind.ending(planes)) for kind in obstacles if not obstacles[kind]
    }
    return targets, list(filter(None, obstacles.values()))


def folded(name: str) -> str:
    """Equal for names that some disk takes for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _names_behind(file: str) -> Iterator[str]:
    """The names that could have an export called `file`."""
    return (file.rpartition(f"-{kind.name}")[0] for kind in (*KINDS, OUTPUT))


def _candidates(each: Input, same_stem: int, same_name: int) -> Iterator[str]:
    """The stem, with the folder and the suffix where those tell inputs apart, and then numbers."""
    folder, suffix = each.path.parent.name, each.path.suffix[1:]
    parts = [folder] * (same_name > 1) + [each.stem] + [suffix] * (same_stem > same_name)
    name = "-".join(filter(None, parts)).lstrip(".") or "image"
    while len(os.fsencode(name)) > LONGEST:
        name = name[:-1]
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))
