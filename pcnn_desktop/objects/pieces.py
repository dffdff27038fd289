"""Objects that lie across the seams between tiles: their pieces in each tile, and the wholes that these make.

A piece keeps what can be added up, so an object of any size is measured as it would be in memory.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy  # Its parts load on first use.

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.spans import fill_ranges
from pcnn_desktop.core.table import Columns
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.measure import intensity_columns
from pcnn_desktop.objects.neighbours import Spacing
from pcnn_desktop.objects.properties import boundaries, intensities, moments, shape_columns

Slices = tuple[slice, ...]

_CLEARANCE = 2
"""Two tiles may place the border between touching objects this many pixels apart."""


def grown(core: Slices, shape: tuple[int, ...]) -> Slices:
    """A core with one more pixel on each side where an array has one."""
    return tuple(slice(max(s.start - 1, 0), min(s.stop + 1, n)) for s, n in zip(core, shape, strict=True))


def at_seams(ids: Array, core: Slices) -> Array:
    """The ids above 0, ascending, on those faces of a tile's core that another tile lies beyond."""
    faces = [np.zeros(1, ids.dtype)]
    for axis, (along, length) in enumerate(zip(core, ids.shape, strict=True)):
        ends = [0] * (along.start > 0) + [-1] * (along.stop < length)
        faces += [np.moveaxis(ids[core], axis, 0)[end].ravel() for end in ends]
    return np.unique(np.concatenate(faces))[1:]


def seam_links(ids: Array, outer: Slices, beyond: Array) -> Array:
    """(pairs, 2): a tile's id, and that of another tile for the same object.

    `beyond` has the ids that other tiles gave to the pixels `outer` of this one, and 0 elsewhere. A slight
    overlap at the border between two touching objects joins nothing.
    """
    own = ids[outer]
    where = np.unravel_index(np.flatnonzero(beyond > 0), beyond.shape)
    where = tuple(each[own[where] > 0] for each in where)
    ours, theirs = own[where], beyond[where]
    clear = np.ones(len(ours), bool)
    for step in product((-_CLEARANCE, 0, _CLEARANCE), repeat=ids.ndim):
        moved = zip(where, outer, step, ids.shape, strict=True)
        near = ids[tuple((at + s.start + by).clip(0, length - 1) for at, s, by, length in moved)]
        clear &= (near == ours) | (near == 0)
    pairs, index, overlap = np.unique(np.c_[ours, theirs], axis=0, return_inverse=True, return_counts=True)
    ranks = [np.unique(side, return_inverse=True)[1] for side in pairs.T]
    smaller = np.minimum(*(np.bincount(rank, overlap)[rank] for rank in ranks))
    return pairs[(np.bincount(index.ravel(), clear, len(pairs)) > 0) | (2 * overlap > smaller)]


def measure_pieces(
    objects: Components, wanted: Array, labels: Array, pixels: Array, core: Slices, spacing: Spacing
) -> Columns:
    """A row for the part of each `wanted` id in a tile's core."""
    lookup, classes = np.zeros(len(objects.sizes), np.int32), objects.classes[np.append(0, wanted)]
    lookup[wanted] = np.arange(1, len(wanted) + 1)
    spans, ids = objects.spans[lookup[objects.spans[:, 2]] > 0], np.zeros(labels.shape, np.int32)
    fill_ranges(ids, spans[:, 0], spans[:, 1], lookup[spans[:, 2]])
    # With the margin cleared, only an edge of the whole image or an ignored pixel is left to touch.
    for axis, along in enumerate(core):
        lines = np.moveaxis(ids, axis, 0)
        lines[: along.start] = lines[along.stop :] = 0
    pieces = Components(ids, classes, np.zeros(len(classes), np.int64))
    np.add.at(pieces.sizes, pieces.spans[:, 2], pieces.spans[:, 1] - pieces.spans[:, 0])
    centres, covariances = moments(pieces, spacing)
    return {
        "class": classes[1:],
        "pixels": pieces.sizes[1:],
        "centre": centres,
        "covariance": covariances,
        "boundary": boundaries(objects, spacing, core)[wanted - 1],
        "at_edge": pieces.at_edge(labels)[1:],
        **intensities(pieces, pixels),
    }


def group_pieces(classes: Array, links: Array) -> Array:
    """The number from 0 of each piece's object, given (pairs, 2) indices of pieces that are linked."""
    one, other = links[classes[links[:, 0]] == classes[links[:, 1]]].T
    graph = scipy.sparse.coo_array((np.ones(len(one), bool), (one, other)), shape=(len(classes),) * 2)
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def merged_columns(pieces: Columns, groups: Array, spacing: Spacing, channel_names: Sequence[str]) -> Columns:
    """The size, shape and intensity of each group of pieces, as `object_columns` names them."""
    order = np.argsort(groups, kind="stable")
    starts, weights = np.flatnonzero(np.diff(groups[order], prepend=-1)), pieces["pixels"]

    def over_groups(values: Array, combine: np.ufunc = np.add) -> Array:
        return combine.reduceat(values[order], starts)

    def mean(values: Array) -> Array:
        return (over_groups((values.T * weights).T).T / sizes).T

    sizes = over_groups(weights)
    centres, means = mean(pieces["centre"]), mean(pieces["Mean"])
    apart = pieces["centre"] - centres[groups]
    covariances = mean(pieces["covariance"] + apart[:, :, None] * apart[:, None])
    squares = (
        pieces["SD"] ** 2 * (weights[:, None] - 1) + (pieces["Mean"] - means[groups]) ** 2 * weights[:, None]
    )
    statistics = {
        "Mean": means,
        "SD": np.sqrt(over_groups(squares) / np.maximum(sizes[:, None] - 1, 1)),
        "Min": over_groups(pieces["Min"], np.minimum),
        "Max": over_groups(pieces["Max"], np.maximum),
        "Sum": over_groups(pieces["Sum"]),
    }
    return {
        **shape_columns(sizes, centres, covariances, over_groups(pieces["boundary"]), spacing),
        "Touches edge": np.where(over_groups(pieces["at_edge"], np.logical_or), "yes", "no"),
        "Pixels": sizes,
        **intensity_columns(statistics, channel_names),
    }
