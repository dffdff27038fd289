"""The samples on large units, as mosaics of the patches around them.

The first strokes make one mosaic, and each later stroke, or group of them, makes another. So a new stroke
leaves the earlier examples just as they were, with all that a method has learned from them.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.marks import Coverage, Mark, coverage, taught
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.stroke_rounds import round_ends
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.mosaic import (
    SURVEYED,
    PatchSize,
    laid_out,
    layout,
    mosaic_of,
    patch_at,
    spread_patches,
)
from pcnn_desktop.pipeline.object_layer import outline_ids
from pcnn_desktop.pipeline.outlines import example_of
from pcnn_desktop.pipeline.units import Unit

FIRST_PATCHES, LATER_PATCHES = (32, 96), (6, 27)
"""How many patches of a mosaic hold samples: usually, and at most so that each stroke has one."""
_LEAST_UNSAMPLED = 3
"""Some patches from elsewhere show the method what the rest of the image is like."""


@dataclass(frozen=True, eq=False)
class SampledMosaic:
    """An example, and the ids of the outlines that lie whole in its patches, if any do."""

    example: Sampled
    outlines: Array | None
    patches: Sequence[Unit]


@dataclass(frozen=True, eq=False)
class _Shown:
    """The spans that show of a group's strokes, on one slice of a unit."""

    unit: Unit
    plane: Unit
    covered: Coverage
    which: Array

    @property
    def key(self) -> tuple[object, ...]:
        owners, covered = self.covered.owners[self.which], self.covered
        arrays = covered.spans[self.which], covered.labels[owners], covered.orders[owners]
        outlines = tuple(self.plane.marks[owner].object_id for owner in np.unique(owners))
        return self.plane.key, self.unit.key, outlines, *(each.tobytes() for each in arrays)


def sampled_mosaics(
    units: Mapping[Unit, tuple[int, ...]], cache: Cache, *, ordered: bool
) -> list[SampledMosaic]:
    """The examples of some units, which are given with their channels, in the order of their strokes."""
    slices = [(unit, each, taught(each.marks)) for unit in units for each in unit.sampled_slices()]
    ends, groups = _group_ends([covered for *_, covered in slices]), defaultdict[int, list[_Shown]](list)
    for unit, each, covered in slices:
        of_span = ends.searchsorted(covered.orders)[covered.owners]
        for group in np.unique(of_span).tolist():
            groups[group].append(_Shown(unit, each, covered, np.flatnonzero(of_span == group)))
    keys, seen = dict[int, tuple[bool, Hashable]](), set[Hashable]()
    for group in sorted(groups):
        images = {each.unit.image.identity for each in groups[group]}
        shown = ((each.key, units[each.unit]) for each in groups[group])
        keys[group] = images <= seen, (group, ordered, *shown)
        seen |= images
    cache.keep("mosaics", keys.values())
    mosaics = [
        cache.get("mosaics", key, partial(_assembled, groups[group], units, key[0], group, ordered))
        for group, key in keys.items()
    ]
    return [each for each in mosaics if each.example.classes]


def sampled_patches(units: Sequence[Unit], group: int = 0) -> list[Unit]:
    """Patches around the samples of some units, and a few from elsewhere. Their number is a rectangle's.

    Each stroke gets one before any gets two, the latest of each class first.
    """
    found = np.concatenate([_cells(unit, index) for index, unit in enumerate(units)])
    found = found[np.lexsort((found["lot"], -found["order"], found["label"]))]
    stroke = np.cumsum(
        (np.diff(found["order"], prepend=-1) != 0) | (np.diff(found["label"], prepend=-1) != 0)
    )
    rank = np.arange(len(found)) - stroke.searchsorted(stroke)
    age = stroke - stroke[found["label"].searchsorted(found["label"])]
    in_turn = [tuple(cell) for cell in found["cell"][np.lexsort((age, rank))[:5000]].tolist()]
    firsts = len(set(in_turn[: np.count_nonzero(rank == 0)]))
    usual, most = LATER_PATCHES if group else FIRST_PATCHES
    cells = list(dict.fromkeys(in_turn))[: min(max(firsts, usual), most)]
    patches = []
    for index, depth, row, column in sorted(cells):
        size = PatchSize.of(units[index])
        middle = (depth + 0.5) * max(size.slices // 2, 1), (row + 0.5) * size.cell, (column + 0.5) * size.cell
        patches.append(patch_at(units[index], *map(int, middle)))
    others = math.prod(layout(len(patches) + _LEAST_UNSAMPLED)) - len(patches)
    return patches + spread_patches(units, others, SURVEYED * group)


def _group_ends(slices: Sequence[Coverage]) -> Array:
    """The last stroke of each group. The first group lasts until every class has a stroke."""
    orders, labels = (
        np.concatenate([getattr(each, name) for each in slices]) for name in ("orders", "labels")
    )
    return round_ends(orders, labels)


def _assembled(
    shown: Sequence[_Shown],
    channels: Mapping[Unit, tuple[int, ...]],
    follows: bool,
    group: int,
    ordered: bool,
) -> SampledMosaic:
    marks = defaultdict[Unit, list[Mark]](list)
    for each in shown:
        spans, owners = each.covered.spans[each.which], each.covered.owners[each.which]
        marks[each.unit] += [
            replace(each.plane.marks[at], spans=spans[owners == at]) for at in np.unique(owners)
        ]
    by_image = {unit.image.identity: channels[unit] for unit in marks}
    patches = sampled_patches([replace(unit, marks=tuple(own)) for unit, own in marks.items()], group)
    planes = [patch.read(by_image[patch.image.identity]) for patch in patches]
    examples = [
        example_of(patch, plane, ordered=ordered) for patch, plane in zip(patches, planes, strict=True)
    ]
    samples = [np.zeros_like(example.samples) for example in examples]
    for kept, example, patch in zip(samples, examples, patches, strict=True):
        kept[patch.core_slices] = example.samples[patch.core_slices]
    orders = [example.order for example in examples if example.order is not None]
    example = Sampled(mosaic_of(planes), laid_out(samples), laid_out(orders) if orders else None, follows)
    return SampledMosaic(example, _whole_outlines(patches), patches)


def _whole_outlines(patches: Sequence[Unit]) -> Array | None:
    """Each outline once, from a patch whose sides it does not reach."""
    parts, numbers = [], dict[tuple[object, int], int]()
    for patch in patches:
        parts.append(kept := np.zeros(patch.shape, np.int32))
        if (ids := outline_ids(patch)) is not None:
            cut = np.concatenate([ids[..., end, :].ravel() for end in (0, -1)] + [ids[..., [0, -1]].ravel()])
            for own in np.setdiff1d(ids, np.append(cut, 0)).tolist():
                if (key := (patch.image.identity, own)) not in numbers:
                    kept[ids == own] = numbers[key] = len(numbers) + 1
    return laid_out(parts) if numbers else None


def _cells(unit: Unit, index: int) -> Array:
    """A record for each cell that a stroke has samples in. Its `lot` is random, and less for more samples."""
    size, stride, rows = PatchSize.of(unit), unit.view.stride, []
    for each in unit.sampled_slices():
        covered, depth = coverage(each.marks), each.planes.start - unit.planes.start
        row, start, stop = covered.spans.T.astype(np.int64)
        column = start + _scattered(row) * (stop - start)  # A long span lies in many cells.
        cell = np.broadcast_arrays(index, depth // max(size.slices // 2, 1), row, column.astype(int))
        place = np.column_stack(cell) // (1, 1, size.cell * stride, size.cell * stride)
        rows.append(
            np.c_[covered.labels[covered.owners], covered.orders[covered.owners], place, stop - start]
        )
    spans = np.concatenate(rows)
    spans = spans[np.lexsort(spans.T[:-1])]
    starts = np.flatnonzero(np.diff(spans[:, :-1], axis=0, prepend=-1).any(axis=1))
    cells = np.zeros(len(starts), [("label", int), ("order", int), ("cell", int, 4), ("lot", float)])
    cells["label"], cells["order"], cells["cell"] = spans[starts, 0], spans[starts, 1], spans[starts, 2:-1]
    lots = _scattered(cells["cell"] @ (1, 7919, 104_729, 15_485_863))
    cells["lot"] = (0.2 + lots) / np.add.reduceat(spans[:, -1], starts)
    return cells


def _scattered(numbers: Array) -> Array:
    """A fraction for each whole number, with no pattern that matters."""
    return numbers * 0.6180339887498949 % 1
