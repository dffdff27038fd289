"""Marks: the strokes and shapes that say which pixels are sampled or ignored.

A mark holds its pixels as row spans, so that it costs memory by its outline and not by its area. The canvas
and the methods both read those spans, which is why the pixels sampled are exactly the pixels shown.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.view import View


@dataclass(frozen=True)
class Shape:
    """An editable outline, in (row, column) with a pixel's centre at +0.5.

    A rectangle or an ellipse has two opposite corners of its box, and a polygon has its vertices.
    """

    kind: Literal["rectangle", "ellipse", "polygon"]
    points: tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Mark:
    """Pixels of one plane that belong to class `label`. A later mark covers an earlier one.

    `spans` is int32 (count, 3): row, first column, and the column after the last. There is at least one;
    they are sorted, do not overlap, and lie inside the image. Erasing cuts spans out of marks. A mark of an
    Ignore region has label 1 and plane 0, and holds on every plane.
    """

    label: int
    plane: int
    spans: Array
    shape: Shape | None = None


def spans_of(mask: Mask) -> Array:
    """The spans of a mask's True pixels."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    return np.column_stack((rows[::2], columns[::2], columns[1::2])).astype(np.int32)


def marks_of(labels: Bytes) -> tuple[Mark, ...]:
    """One mark for each class in each plane of (planes, height, width) samples."""
    return tuple(
        Mark(int(label), index, spans_of(plane == label))
        for index, plane in enumerate(labels)
        for label in np.unique(plane[plane > 0])
    )


def rasterise(marks: Iterable[Mark], view: View) -> Bytes:
    """The label of each pixel of a view under these marks, which are all of one plane. 0 is unmarked."""
    labels = np.zeros(view.shape, np.uint8)
    for mark in marks:
        for row, start, stop in mark.spans.tolist():
            if view.top <= row < view.bottom and (row - view.top) % view.stride == 0:
                first, after = (max(-((view.left - edge) // view.stride), 0) for edge in (start, stop))
                labels[(row - view.top) // view.stride, first:after] = mark.label
    return labels
