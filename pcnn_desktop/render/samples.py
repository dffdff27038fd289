"""The layer of the samples and the ignored pixels."""

from collections.abc import Iterable

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.classes import PixelClass, colour_table
from pcnn_desktop.core.marks import Mark, coverage, rasterise
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.spans import fill, on_rows, uppermost
from pcnn_desktop.render.grid import Grid, Resampling
from pcnn_desktop.render.rgba import BLACK, WHITE, borders, premultiplied
from pcnn_desktop.render.tones import StoredValues

OPACITY = 0.62
HATCH_PERIOD = 9


def marked(marks: Iterable[Mark], grid: Grid, size: tuple[int, int]) -> Bytes:
    """The label of the marks at each pixel of a grid. Zoomed out, even the thinnest stroke shows."""
    if grid.scale >= 1:
        resampling = Resampling(grid, Section.plain(size))
        return resampling.enlarge(rasterise(marks, resampling.view))
    labels = np.zeros((grid.height, grid.width), np.uint8)
    top, bottom = int(grid.top / grid.scale) - 1, int((grid.top + grid.height + 1) / grid.scale) + 1
    # The enlarged image is rounded to whole pixels, and its last one takes what is left over.
    last = np.maximum(np.rint(np.multiply(size, grid.scale)).astype(np.int32)[[0, 1, 1]] - 1, 0)
    covered = coverage(marks)
    shown = on_rows(covered.spans, top, bottom)
    centres = covered.spans[shown] + np.array((0.5, 0.5, -0.5))
    rows, starts, lasts = np.minimum((centres * grid.scale).astype(np.int32), last).T
    spans = np.column_stack((rows - grid.top, starts - grid.left, lasts + 1 - grid.left))
    np.clip(spans[:, 1:], 0, grid.width, out=spans[:, 1:])
    owners = covered.owners[shown]
    kept = np.flatnonzero((spans[:, 0] >= 0) & (spans[:, 0] < grid.height) & (spans[:, 1] < spans[:, 2]))
    # Where several share a pixel, the latest shows. Far out, hundreds of a mark's spans are the same one.
    counts = len(covered.labels) + 1, grid.height, grid.width + 1, grid.width + 1
    keys = np.sort(np.ravel_multi_index((owners[kept], *spans[kept].T), counts))
    owners, *places = np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], counts)
    spans, uppermost_of = uppermost(np.column_stack(places).astype(np.int32))
    fill(labels, spans, covered.labels[owners[uppermost_of]])
    return labels


def ignored(stored: StoredValues, marks: tuple[Mark, ...], grid: Grid) -> Mask | None:
    """The pixels of a grid that are in an Ignore region or have no value, or None if there can be none."""
    valid = stored.plane.valid
    if not marks and valid is None:
        return None
    found = marked(marks, grid, stored.size) > 0
    return found if valid is None else found | ~valid.take(stored.places(grid))


def samples_layer(labels: Bytes, classes: Iterable[PixelClass], line: int, *, hollow: bool) -> Array:
    """Samples in their classes' colours, with a solid edge and a white rim, which no result has."""
    colours = colour_table(classes)[:, :3]
    inside, edge = premultiplied(colours, 0 if hollow else OPACITY), premultiplied(colours)
    inside[0], edge[0] = 0, premultiplied(WHITE, 0.92)
    layer, on_edge = inside.take(labels), borders(labels, line)
    layer[on_edge] = edge.take(labels[on_edge])
    return layer


def draw_outlines(
    layer: Array, labels: Bytes, marks: Iterable[Mark], classes: Iterable[PixelClass], resampling: Resampling
) -> None:
    """Redraw the outlines of a samples layer: clear inside, and each with an edge, even where two touch."""
    ids, line = resampling.enlarge(rasterise(marks, resampling.view, ids=True)), resampling.grid.line
    inside, rim = ids > 0, borders(ids, line)
    edge = inside & borders(ids, 2 * line)
    layer[inside] = 0
    layer[edge] = premultiplied(colour_table(classes)[:, :3]).take(labels[edge])
    layer[inside & rim] = premultiplied(WHITE, 0.92)


def hatch_layer(hidden: Mask, grid: Grid) -> Array:
    """Ignored pixels, darkened and hatched. The hatching moves with the image."""
    period = HATCH_PERIOD * grid.line
    phases = (np.arange(grid.height + grid.width) + grid.top + grid.left) % period
    stripes = np.where(phases < 1.5 * grid.line, premultiplied(WHITE, 0.6), premultiplied(BLACK, 0.5))
    layer = np.lib.stride_tricks.sliding_window_view(stripes, grid.width)[: grid.height] * hidden
    layer[borders(hidden, grid.line) & hidden] = premultiplied(WHITE, 0.8)
    return layer
