"""The connected components of every class, in a plane or a volume, found in one pass over its row spans."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import forward_steps
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.union_find import root
from pcnn_desktop.objects.neighbours import as_volume, border, neighbour_pairs
from pcnn_desktop.objects.occupancy import id_spans


@dataclass(frozen=True, eq=False)
class Components:
    """`ids`, int32 and shaped like the labels, numbers them from 1, and is 0 elsewhere.

    `classes` and `sizes`, in pixels, are indexed by id. Their entry 0 is 0.
    """

    ids: Array
    classes: Array
    sizes: Array

    @property
    def count(self) -> int:
        """How many there are."""
        return len(self.sizes) - 1

    @cached_property
    def spans(self) -> Array:
        """Their `id_spans`."""
        return id_spans(self.ids)

    def only(self, kept: Mask) -> "Components":
        """Those that a mask by id keeps, numbered afresh in the same order."""
        kept = np.append(False, kept[1:])
        if kept[1:].all():
            return self
        numbers = np.cumsum(kept, dtype=np.int32) * kept
        kept[0] = True
        return Components(numbers.take(self.ids), self.classes[kept], self.sizes[kept])

    def at_edge(self, labels: Array, seams: Collection[tuple[int, int]] = ()) -> Mask:
        """By id, whether one touches the edge of the image or a pixel of label 0, and so may go on."""
        touches = np.zeros(len(self.sizes), bool)
        touches[border(self.ids, seams)] = True
        if not labels.all():
            ignored = labels == 0
            for one, other in neighbour_pairs(labels.ndim):
                rim = ignored[one] != ignored[other]
                touches[self.ids[one][rim]] = touches[self.ids[other][rim]] = True
        return touches


def find_components(labels: Array, *, corners: bool = True, background: int = 0) -> Components:
    """Join pixels of one label by their sides and, with `corners`, diagonally too, in reading order.

    Label 0 and the `background` have no components.
    """
    volume = as_volume(labels)
    rows = volume.reshape(-1, volume.shape[2])
    spans = len(rows) + int(np.count_nonzero(rows[:, 1:] != rows[:, :-1]))
    check_memory("Finding the objects", 4 * labels.size + 24 * spans)
    ids, parents = np.zeros(rows.shape, np.int32), np.arange(spans + 1, dtype=np.int32)
    columns, values = np.zeros((spans + 1, 2), np.int32), np.zeros(spans + 1, np.int32)
    row_starts = np.zeros(len(rows) + 1, np.int32)
    _find_spans(rows, row_starts, columns, values)
    values[values == background] = 0
    for slices, down, across in forward_steps(labels.ndim, corners=corners).tolist():
        if not across:
            _join_spans(row_starts, columns, values, volume.shape[1], slices, down, int(corners), parents)
    _flatten(parents)
    first = (parents == np.arange(spans + 1)) & (values > 0)
    numbers = (np.cumsum(first, dtype=np.int32) * first)[parents]
    _paint_spans(row_starts, columns, numbers, ids)
    sizes = np.bincount(numbers, columns[:, 1] - columns[:, 0]).astype(np.int64)
    sizes[0] = 0
    return Components(ids.reshape(labels.shape), np.append(np.int32(0), values[first]), sizes)


def guess_background(labels: Array) -> int:
    """The class that holds most of the edge and is mostly one component, or 0 if there is none."""
    edge = border(labels)
    counts = np.bincount(edge if edge.any() else labels[..., ::4, ::4].ravel(), minlength=2)[1:]
    if 2 * counts.max() <= counts.sum():
        return 0
    candidate, components = int(counts.argmax()) + 1, find_components(labels)
    sizes = components.sizes[components.classes == candidate]
    return candidate if 2 * sizes.max() >= sizes.sum() else 0


@compiled()
def _find_spans(rows: Array, row_starts: Array, columns: Array, values: Array) -> None:
    """Spans count from 1."""
    span = 1
    for row in range(rows.shape[0]):
        row_starts[row] = span
        line, start = rows[row], 0
        for column in range(1, len(line) + 1):
            if column == len(line) or line[column] != line[start]:
                columns[span, 0], columns[span, 1], values[span] = start, column, line[start]
                span, start = span + 1, column
    row_starts[-1] = span


@compiled()
def _join_spans(
    row_starts: Array,
    columns: Array,
    values: Array,
    height: int,
    slices: int,
    down: int,
    slack: int,
    parents: Array,
) -> None:
    """Join each span to those that it touches in the row so many slices and rows before its own."""
    for row in range(len(row_starts) - 1):
        earlier = row - slices * height - down
        if earlier < 0 or not 0 <= row % height - down < height:
            continue
        leftmost = row_starts[earlier]
        for span in range(row_starts[row], row_starts[row + 1]):
            while columns[leftmost, 1] + slack <= columns[span, 0]:
                leftmost += 1
            for other in range(leftmost, row_starts[earlier + 1] if values[span] else 0):
                if columns[other, 0] >= columns[span, 1] + slack:
                    break
                if values[other] == values[span]:
                    one, two = root(parents, other), root(parents, span)
                    parents[max(one, two)] = min(one, two)


@compiled()
def _flatten(parents: Array) -> None:
    """Leave each span pointing at the first span of its component."""
    for span in range(len(parents)):
        parents[span] = parents[parents[span]]


@compiled()
def _paint_spans(row_starts: Array, columns: Array, numbers: Array, ids: Array) -> None:
    for row in range(ids.shape[0]):
        for span in range(row_starts[row], row_starts[row + 1]):
            if numbers[span]:
                ids[row, columns[span, 0] : columns[span, 1]] = numbers[span]
