"""Laying a user's edits over the objects that were found, in a plane or a volume.

An edit is kept as the pixels that it left behind, and not as an operation to repeat. So an edited object
stays exactly as the user made it, whatever a later run finds under it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy  # Its parts load on first use.

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.marks import Mark
from pcnn_desktop.core.spans import on_grid, ranges, shifted
from pcnn_desktop.core.view import View
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.neighbours import Index, as_volume

GRAZED = 0.1
"""A found object that edits cover less than this share of just loses those pixels."""
RIM_PIXELS, RIM_SHARE = 2, 0.25
"""How far a rerun may move an edited object's border: some pixels, and a share of the object's depth."""


def apply_edits(
    labels: Array,
    found: Components,
    boxes: Array,
    edits: Sequence[Mark],
    background: int,
    first_plane: int = 0,
    ignored: Mask | None = None,
) -> tuple[Array, Components, Array]:
    """The labels, the objects and their bounding `boxes` under some edits.

    Each edit gives its pixels a label, and an object or none, and a later one covers an earlier one. A found
    object under them is dropped, but for any part that is more than a rim. The others keep their ids, except
    that the last ones move into any gaps. An edit of label 0 takes its label from what was found.
    """
    pixels, marks = _covered(edits, as_volume(labels).shape, first_plane, ignored)
    if not len(pixels):
        return labels, found, boxes
    labels, ids, sizes, before = labels.copy(), found.ids.copy(), found.sizes.copy(), labels.flat[pixels]
    under, covered = ids.flat[pixels], np.zeros(labels.shape, bool)
    covered.reshape(-1)[pixels] = True
    sizes -= np.bincount(under, minlength=len(sizes))
    for number in np.flatnonzero((sizes > 0) & (sizes < (1 - GRAZED) * found.sizes)).tolist():
        box = box_slices(boxes[number - 1])
        rim = _rim(ids[box] == number, covered[box])
        ids[box][rim], sizes[number] = 0, sizes[number] - np.count_nonzero(rim)
        if background:
            labels[box][rim] = background

    its_labels = np.array([mark.label for mark in edits], labels.dtype)[marks]
    its_objects = np.array([mark.object_id for mark in edits])[marks]
    made = its_objects > 0
    if (unnamed := made & (its_labels == 0)).any():
        its_labels[unnamed] = _commonest(before[unnamed], its_objects[unnamed], background)
    if (unnamed := ~made & (its_labels == 0)).any() and not background:
        its_labels[unnamed] = _nearest(labels, pixels[unnamed])
    if background:  # It may have been another label when the edit was made.
        usual = np.bincount(found.classes[1:]).argmax() if found.count else 1 + (background == 1)
        its_labels[made & (its_labels == background)], its_labels[~made] = usual, background
    _, first, members, made_sizes = np.unique(its_objects[made], True, True, True)
    kept = np.flatnonzero(sizes[1:] > 0) + 1
    count = len(kept) + len(first)
    moved, free = kept[kept > count], np.setdiff1d(np.arange(1, count + 1), kept)
    numbers, spare = _share_out(free, under[made][first])
    for old, new in zip(moved.tolist(), spare.tolist(), strict=True):
        part = ids[box_slices(boxes[old - 1])]
        part[part == old] = new
    labels.reshape(-1)[pixels], ids.reshape(-1)[pixels] = its_labels, 0
    ids.reshape(-1)[pixels[made]] = numbers[members]

    new_classes, new_sizes = np.zeros(count + 1, found.classes.dtype), np.zeros(count + 1, sizes.dtype)
    places = np.concatenate((kept[kept <= count], spare, numbers))
    new_classes[places] = np.concatenate((found.classes[kept], its_labels[made][first]))
    new_sizes[places] = np.concatenate((sizes[kept], made_sizes))
    new_boxes = np.zeros((count + 1, boxes.shape[1]), boxes.dtype)
    new_boxes[places] = np.concatenate((boxes[kept - 1], _boxes_of(pixels[made], members, labels.shape)))
    for number in places[: len(kept)][sizes[kept] < found.sizes[kept]].tolist():
        where = np.argwhere(ids[box_slices(new_boxes[number])] == number) + new_boxes[number, : ids.ndim]
        new_boxes[number] = *where.min(axis=0), *(where.max(axis=0) + 1)
    return labels, Components(ids, new_classes, new_sizes), new_boxes[1:]


def edits_in(edits: Sequence[Mark], view: View) -> list[Mark]:
    """Edits with their pixels counted from the corner of a view, and cut to it."""
    size = view.bottom - view.top, view.right - view.left
    moved = (shifted(mark.spans, -view.top, -view.left, size) for mark in edits)
    return [
        replace(mark, spans=on_grid(spans, view.stride)[0]) for mark, spans in zip(edits, moved, strict=True)
    ]


def without_labels(edits: Sequence[Mark]) -> list[Mark]:
    """Edits that name no class, as the labels of a method with no samples mean nothing to any other."""
    return [replace(mark, label=0) for mark in edits]


def as_components(ids: Array, labels: Array) -> Components:
    """The objects of some ids, each of one label, without any that has no pixel."""
    sizes = np.bincount(ids.ravel())
    classes = np.zeros(len(sizes), np.int32)
    classes[ids] = labels
    classes[0] = sizes[0] = 0
    return Components(np.ascontiguousarray(ids), classes, sizes).only(sizes > 0)


def box_slices(box: Array) -> Index:
    """The index that cuts a bounding box from its array."""
    return tuple(map(slice, *box.reshape(2, -1).tolist()))


def _covered(
    edits: Sequence[Mark], shape: tuple[int, ...], first_plane: int, ignored: Mask | None
) -> tuple[Array, Array]:
    """The flat index of each edited pixel, and the last edit that covers it."""
    mine = [index for index, mark in enumerate(edits) if 0 <= mark.plane - first_plane < shape[0]][::-1]
    if not mine:
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    spans = np.concatenate([edits[index].spans for index in mine], dtype=np.int64)
    counts = [len(edits[index].spans) for index in mine]
    slices = np.repeat([edits[index].plane - first_plane for index in mine], counts)
    origins = (slices * shape[1] + spans[:, 0]) * shape[2]
    owners, pixels = ranges(origins + spans[:, 1], origins + spans[:, 2])
    pixels, latest = np.unique(pixels, return_index=True)
    marks = np.repeat(mine, counts)[owners[latest]]
    kept = slice(None) if ignored is None else ~ignored.flat[pixels % ignored.size]
    return pixels[kept], marks[kept]


def _boxes_of(pixels: Array, members: Array, shape: tuple[int, ...]) -> Array:
    """The bounding box of each object from 0, given the object of each of some flat indices."""
    order = np.argsort(members, kind="stable")
    where = np.column_stack(np.unravel_index(pixels[order], shape))
    starts = np.flatnonzero(np.diff(members[order], prepend=-1))
    return np.hstack((np.minimum.reduceat(where, starts), np.maximum.reduceat(where, starts) + 1))


def _commonest(labels: Array, members: Array, background: int) -> Array:
    """For each pixel, the label that most pixels of its object have. The background is the last resort."""
    members = np.unique(members, return_inverse=True)[1]
    pairs, counts = np.unique(members << 16 | labels, return_counts=True)
    found = pairs & 0xFFFF
    ranked = np.lexsort((-counts, (found == background) | (found == 0), pairs >> 16))
    best = found[ranked][np.unique(pairs[ranked] >> 16, return_index=True)[1]]
    return np.where(best, best, background or 1)[members]


def _nearest(labels: Array, pixels: Array) -> Array:
    """For each of some flat indices, the label of the nearest pixel that is not among them."""
    where = np.array(np.unravel_index(pixels, labels.shape))
    first = np.maximum(where.min(axis=1) - 1, 0)
    near = labels[box_slices(np.append(first, where.max(axis=1) + 2))]
    gone, places = near == 0, tuple(where - first[:, None])
    gone[places] = True
    if gone.all():
        return near[places]
    nearest = scipy.ndimage.distance_transform_edt(gone, return_distances=False, return_indices=True)
    return near[tuple(each[places] for each in nearest)]


def _rim(found: Mask, covered: Mask) -> Mask:
    """The uncovered pixels of a found object that only fringe the covered ones."""
    rest, lost = np.squeeze(found & ~covered), np.squeeze(found & covered)
    width = RIM_PIXELS + RIM_SHARE * scipy.ndimage.distance_transform_edt(np.pad(lost, 1)).max()
    body = rest & (scipy.ndimage.distance_transform_edt(~lost) > width)
    if body.any():
        rest = rest & (scipy.ndimage.distance_transform_edt(~body) > 1.5 * width)
    return rest.reshape(found.shape)


def _share_out(free: Array, wishes: Array) -> tuple[Array, Array]:
    """A free number for each edited object, which is the one that it wishes if it can be; and the rest."""
    numbers = np.zeros(len(wishes), np.int32)
    granted, _, whose = np.intersect1d(free, wishes, return_indices=True)
    numbers[whose] = granted
    rest, waiting = np.setdiff1d(free, granted), np.flatnonzero(numbers == 0)
    numbers[waiting] = rest[len(rest) - len(waiting) :]
    return numbers, rest[: len(rest) - len(waiting)]
