"""Marks: the strokes and shapes that say which pixels are sampled or ignored.

A mark holds its pixels as row spans, so that it costs memory by its outline and not by its area. The canvas
and the methods both read those spans, which is why the pixels sampled are exactly the pixels shown.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.label_spans import span_bounds
from pcnn_desktop.core.spans import NO_SPANS, fill, on_grid, on_rows, uppermost
from pcnn_desktop.core.view import View

Point: TypeAlias = tuple[float, float]
ShapeKind: TypeAlias = Literal["rectangle", "ellipse", "polygon"]


@dataclass(frozen=True)
class Shape:
    """An editable outline, in (row, column) with a pixel's centre at +0.5.

    A rectangle or an ellipse has two opposite corners of its box, and a polygon has its vertices.
    """

    kind: ShapeKind
    points: tuple[Point, ...]


@dataclass(frozen=True, eq=False)
class Mark:
    """Pixels of one plane that belong to class `label`. A later mark covers an earlier one.

    `spans` is int32 (count, 3): row, first column, and the column after the last. There is at least one;
    they are sorted, do not overlap, and lie inside the image. Erasing cuts spans out of marks. A mark of an
    Ignore region has label 1 and plane 0, and holds on every plane. An edit may have label 0, for no class.

    `order` is the number of the stroke that drew it, among all those of its project. Later is larger, and
    the marks of one label image share a number. The marks of an image that share an `object_id` above 0 are
    one whole object, which in a volume has a mark on each of its slices.
    """

    label: int
    plane: int
    spans: Array
    shape: Shape | None = None
    order: int = 0
    object_id: int = 0

    @cached_property
    def rows(self) -> range:
        """From its first row to its last."""
        return range(self.spans[0, 0], self.spans[-1, 0] + 1)


@dataclass(frozen=True, eq=False)
class Coverage:
    """What shows of the marks of one plane: tidy `spans`, and for each the index of its mark in `owners`.

    `labels` and `orders` are those of the marks.
    """

    spans: Array
    owners: Array
    labels: Bytes
    orders: Array

    def counts(self) -> Array:
        """How many pixels show each label from 0 to 255."""
        return np.bincount(self.labels[self.owners], self.spans[:, 2] - self.spans[:, 1], 256).astype(int)


_NO_MARKS = Coverage(NO_SPANS, np.zeros(0, int), np.zeros(0, np.uint8), np.zeros(0, np.int32))
_Memory: TypeAlias = WeakKeyDictionary[Mark, tuple[tuple[Mark, ...], Coverage]]
"""By the first mark of a plane: the marks that last followed it, and the coverage of them all."""
_latest, _latest_taught = _Memory(), _Memory()


def spans_of(mask: Mask) -> Array:
    """The spans of a mask's True pixels."""
    return _runs(mask)[0]


def marks_of(labels: Bytes, order: Array | None = None, ids: Array | None = None) -> tuple[Mark, ...]:
    """One mark for each class, stroke and object in each plane of (planes, height, width) samples."""
    marks = []
    for index, plane in enumerate(labels):
        strokes = plane if order is None else np.where(plane, order[index].astype(np.int64) * 256 + plane, 0)
        objects = 1 if ids is None else int(ids[index].max()) + 1
        spans, values = _runs(
            strokes if ids is None else strokes * np.int64(objects) + ids[index] * (plane > 0)
        )
        by_value = np.argsort(values, kind="stable")
        distinct, firsts = np.unique(values[by_value], return_index=True)
        own = []
        for value, its_spans in zip(distinct.tolist(), np.split(spans[by_value], firsts)[1:], strict=True):
            stroke, label = divmod(value // objects, 256)
            own.append(Mark(label, index, its_spans, order=stroke, object_id=value % objects))
        if own and order is None:  # They cannot overlap, so their coverage is at hand.
            by_mark = np.array([mark.label for mark in own], np.uint8), np.zeros(len(own), np.int32)
            _latest[own[0]] = tuple(own[1:]), Coverage(spans, distinct.searchsorted(values), *by_mark)
        marks += own
    return tuple(marks)


def appended(marks: tuple[Mark, ...], new: Iterable[Mark]) -> tuple[Mark, ...]:
    """Marks with some more, whose objects are numbered on from the last of theirs."""
    last = max((mark.object_id for mark in marks), default=0)
    return (*marks, *(replace(mark, object_id=mark.object_id and last + mark.object_id) for mark in new))


def coverage(marks: Iterable[Mark]) -> Coverage:
    """What shows of the marks of one plane. Only those added since the last call take time."""
    return _updated(_latest, tuple(marks), _covered)


def taught(marks: Iterable[Mark]) -> Coverage:
    """As `coverage`, but a pixel stays with the first stroke that gave it its class, unless outlined.

    So a stroke that crosses others of its class leaves those as they were, with all that they have taught.
    """
    marks = tuple(marks)
    if len({mark.order for mark in marks if not mark.object_id}) < 2:
        return coverage(marks)
    return _updated(_latest_taught, marks, lambda known, added: _taught(known, marks))


def rasterise(marks: Iterable[Mark], view: View, *, ids: bool = False) -> Array:
    """The label, or the object id, of each pixel of a view under the marks of one plane. 0 is unmarked."""
    covered = coverage(marks := tuple(marks))
    by_mark = np.array([mark.object_id for mark in marks], np.int32) if ids else covered.labels
    spans, owners = _in_view(covered, view)
    return _painted(*_on_grid(spans, owners, view.stride), by_mark, view)


def sample_spans(marks: Iterable[Mark], view: View) -> tuple[Array, Bytes, Array]:
    """The tidy spans of a view that the marks of one plane cover, and the label and the order of each.

    A mark that falls between the pixels of a view with a stride takes the nearest ones, so that none is lost.
    """
    covered = taught(marks)
    inside, all_owners = _in_view(covered, view)
    spans, owners = _on_grid(inside, all_owners, view.stride)
    if view.stride > 1:
        missed = ~np.isin(all_owners, owners)
        nearest = inside[missed] // view.stride
        nearest[:, 2] = np.maximum(nearest[:, 2], nearest[:, 1] + 1)
        spans, shown = uppermost(np.concatenate((spans, nearest)))
        owners = np.concatenate((owners, all_owners[missed]))[shown]
    return spans, covered.labels[owners], covered.orders[owners]


def _updated(
    memory: _Memory, marks: tuple[Mark, ...], add: Callable[[Coverage, tuple[Mark, ...]], Coverage]
) -> Coverage:
    """What is remembered of the first of these marks, with the rest added."""
    if not marks:
        return _NO_MARKS
    later, known = memory.get(marks[0], ((), _NO_MARKS))
    if marks[1 : len(later) + 1] != later:
        known = _NO_MARKS
    if added := marks[len(known.labels) :]:
        known = add(known, added)
        memory[marks[0]] = marks[1:], known
    return known


def _taught(known: Coverage, marks: tuple[Mark, ...]) -> Coverage:
    """What is `known` of the first marks, with the rows that the rest touch worked out again."""
    covered, added = coverage(marks), marks[len(known.labels) :]
    top, bottom = min(mark.rows.start for mark in added), max(mark.rows.stop for mark in added)
    rows = on_rows(covered.spans, top, bottom)
    shown, shown_by = covered.spans[rows], covered.owners[rows]
    strokes = {
        index: mark.spans
        for index, mark in reversed(list(enumerate(marks)))
        if not mark.object_id and mark.rows.start < bottom and mark.rows.stop > top
    }
    spans = np.concatenate([NO_SPANS, *strokes.values()], dtype=np.int32)
    owners = np.repeat(np.fromiter(strokes, int), [*map(len, strokes.values())])
    near, of_strokes = (spans[:, 0] >= top) & (spans[:, 0] < bottom), np.isin(shown_by, list(strokes))
    found = [(shown[~of_strokes], shown_by[~of_strokes])]
    for label in np.unique(covered.labels[shown_by[of_strokes]]):
        own = np.flatnonzero(near & (covered.labels[owners] == label))
        others = shown[~of_strokes | (covered.labels[shown_by] != label)]
        pieces, above = uppermost(np.concatenate((spans[own], others)))
        found.append((pieces[above < len(own)], owners[own[above[above < len(own)]]]))
    spans, owners = (np.concatenate(each) for each in zip(*found, strict=True))
    tidy = np.argsort(spans[:, 0].astype(np.int64) << 32 | spans[:, 1], kind="stable")
    return _spliced(known, on_rows(known.spans, top, bottom), spans[tidy], owners[tidy], added)


def _covered(known: Coverage, added: tuple[Mark, ...]) -> Coverage:
    """With more marks on top. Only the rows that they touch are worked out again."""
    spans = np.concatenate([mark.spans for mark in added], dtype=np.int32)
    owners = np.repeat(np.arange(len(added)) + len(known.labels), [len(mark.spans) for mark in added])
    rows = on_rows(known.spans, spans[:, 0].min(), spans[:, 0].max() + 1) if len(spans) else slice(0, 0)
    if len(known.labels) + len(added) > 1:
        spans, shown = uppermost(np.concatenate((known.spans[rows], spans)))
        owners = np.concatenate((known.owners[rows], owners))[shown]
    return _spliced(known, rows, spans, owners, added)


def _spliced(known: Coverage, rows: slice, spans: Array, owners: Array, added: tuple[Mark, ...]) -> Coverage:
    return Coverage(
        np.concatenate((known.spans[: rows.start], spans, known.spans[rows.stop :])),
        np.concatenate((known.owners[: rows.start], owners, known.owners[rows.stop :])),
        np.append(known.labels, np.array([mark.label for mark in added], np.uint8)),
        np.append(known.orders, np.array([mark.order for mark in added], np.int32)),
    )


def _in_view(covered: Coverage, view: View) -> tuple[Array, Array]:
    """The spans inside a view's rectangle, counted from its corner, and their owners."""
    rows = on_rows(covered.spans, view.top, view.bottom)
    spans = covered.spans[rows] - np.array((view.top, view.left, view.left), np.int32)
    np.clip(spans[:, 1:], 0, view.right - view.left, out=spans[:, 1:])
    kept = spans[:, 1] < spans[:, 2]
    return spans[kept], covered.owners[rows][kept]


def _on_grid(spans: Array, owners: Array, stride: int) -> tuple[Array, Array]:
    reduced, kept = on_grid(spans, stride)
    return reduced, owners[kept]


def _painted(spans: Array, owners: Array, by_mark: Array, view: View) -> Array:
    painted = np.zeros(view.shape, by_mark.dtype)
    fill(painted, spans, by_mark[owners])
    return painted


def _runs(plane: Array) -> tuple[Array, Array]:
    """The spans over which a (height, width) array holds one value other than 0, and those values."""
    bounds = span_bounds(plane, by_row=True)
    values = plane.ravel()[bounds[:-1]]
    kept = values != 0
    row, column = np.divmod(bounds[:-1][kept], plane.shape[1])
    return np.column_stack((row, column, column + np.diff(bounds)[kept])).astype(np.int32), values[kept]
