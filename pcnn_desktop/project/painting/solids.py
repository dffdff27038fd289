"""The body that a loop on a section of a volume stands for."""

import numpy as np
from scipy import ndimage

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.marks import Mark, rasterise, spans_of
from pcnn_desktop.core.sections import PlaneSpans, Section
from pcnn_desktop.core.spans import box_of


def rounded_body(section: Section, spans: Array, upright: Section) -> PlaneSpans:
    """The voxels of a body that has some spans of a section as its girth, and is as deep as they are wide.

    A disc gives a ball. `upright` is any upright section of the volume, and says how thick its slices are.
    """
    box, thickness = box_of(spans), upright.depth / len(upright.planes)
    inwards = ndimage.distance_transform_edt(np.pad(rasterise([Mark(1, 0, spans)], box), 1))
    inwards = np.maximum(inwards - 0.5, 0)
    reach = np.sqrt(inwards * (2 * inwards.max() - inwards))

    seen, far = section.view(box), int(reach.max())
    rows = _widened(seen.top, seen.bottom, far, section.shape[0])[:, None]
    columns = _widened(seen.left, seen.right, far, section.shape[1])[None]
    body = {}
    for plane in upright.planes:
        depth = (plane - section.planes.start) * thickness
        off = {"XZ": rows - section.index, "YZ": columns - section.index}.get(section.kind, depth)
        down, across = (
            np.clip(np.floor(each).astype(int) - start + 1, 0, side - 1)
            for each, start, side in zip(
                section.point((plane, rows, columns)), (box.top, box.left), reach.shape, strict=True
            )
        )
        if len(inside := spans_of(np.abs(off) < reach[down, across])):
            body[plane] = inside + np.array((rows[0, 0], columns[0, 0], columns[0, 0]), np.int32)
    return body


def _widened(start: int, stop: int, by: int, side: int) -> Array:
    return np.arange(max(start - by, 0), min(stop + by, side))
