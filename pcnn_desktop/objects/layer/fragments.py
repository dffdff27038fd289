"""Fragments: the basins of the relief, each of which lies within one object, and the contacts between them.

A fragment or a contact is a row of sums, so the row of a union is the sum of its parts' rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import Lattice, all_steps
from pcnn_desktop.core.threads import spread
from pcnn_desktop.objects.layer.borders import BorderMaps, border_maps
from pcnn_desktop.objects.neighbours import Spacing, step_lengths
from pcnn_desktop.objects.occupancy import id_spans, share_count, stretches_of
from pcnn_desktop.objects.properties import moment_sums
from pcnn_desktop.objects.watershed import find_basins

# The columns of both. SIZE is an area or a volume, or a contact's length or area, and weighs the next four.
SIZE, BRIGHTNESS, SLOPE, VALLEY, RIDGE = range(5)
# A region's boundary: against the outside, against the edge of the image, and against other regions. SEAMS
# are the contacts that merging has taken in.
OUTLINE, OUTLINE_SLOPE, EDGE, CONTACT, CONTACT_SLOPE, CONTACT_VALLEY, SEAMS, SEAM_HINT = range(5, 13)
MOMENTS = 13
"""The first of the twelve `moment_sums`, in the grid's units."""
DEPTH, RELIEF = -2, -1
"""The last two columns of both are maxima."""
_GROUND_PIXELS = 4096
_MOST_NEIGHBOURS = 24
"""Room for contacts, for each fragment. They average under 3 in a plane, and about 7 in a volume."""


@dataclass(frozen=True, eq=False)
class Fragments:
    """`ids` numbers them from 1, and indexes `sums` and `components`. A contact has two `ends` and a row."""

    ids: Array
    sums: Array
    components: Array
    ends: Array
    contacts: Array
    clutter: float
    """How much the brightness varies outside the class."""


def find_fragments(components: Array, brightness: Callable[[], Array], spacing: Spacing) -> Fragments:
    """The fragments of one class, from its components and what gives its brightness on a coarse grid."""
    lattice, steps = Lattice(components.shape), all_steps(len(spacing), corners=False)
    padded, offsets, cell = lattice.pad(components, -1), lattice.offsets(steps), math.prod(spacing)
    stretches, faces = stretches_of(lattice, padded), cell / step_lengths(steps, spacing)
    maps = border_maps(lattice, components, stretches, brightness, spacing)
    basins, peaks = find_basins(lattice, padded, stretches, maps.relief, spacing)
    spans = id_spans(basins.reshape(lattice.padded_shape))
    shares = share_count(int(np.diff(stretches).sum()))
    sums, homes = np.zeros((len(peaks), MOMENTS + 14)), np.zeros(len(peaks), np.int32)
    homes[spans[:, 2]] = padded[spans[:, 0]]

    def add_up(share: int) -> tuple[Array, Array, Array]:
        own = spans[spans[:, 2] * shares // len(peaks) == share]
        found = _add_up(padded, basins, own, maps, offsets, faces, sums)
        return *found, moment_sums(own, lattice.padded_shape, len(peaks) - 1)

    ends, contacts, parts = zip(*spread(add_up, range(shares)), strict=True)
    ids, sides = lattice.crop(basins), np.array((1, *spacing)[-3:])
    moments = np.sum(parts, axis=0) * np.outer((1, *sides), sides)
    # A pixel is a box. A plane is given a variance of 1 along z, which leaves its determinant as it is.
    moments[:, 1:] += sums[:, SIZE, None, None] * np.diag(
        (sides[0] ** 2 / 12 if ids.ndim == 3 else 1, *sides[1:] ** 2 / 12)
    )
    sums[:, MOMENTS:DEPTH], sums[:, RELIEF] = moments.reshape(-1, 12) * cell, peaks
    sums[:, :OUTLINE] *= cell
    every = len(padded) // _GROUND_PIXELS | 1
    ground = maps.brightness[::every][padded[::every] == 0]
    clutter = float(ground.std()) if len(ground) else 0
    return Fragments(
        np.ascontiguousarray(ids), sums, homes, np.concatenate(ends), np.concatenate(contacts), clutter
    )


@compiled()
def _add_up(
    components: Array,
    basins: Array,
    spans: Array,
    maps: BorderMaps,
    offsets: Array,
    faces: Array,
    sums: Array,
) -> tuple[Array, Array]:
    """Fill in the sums of the fragments that have these spans, and give their contacts with earlier ones.

    Those of each fragment are found through a linked list.
    """
    brightness, slope, valley, ridge, depth, relief = maps
    most = _MOST_NEIGHBOURS * len(sums)
    ends, contacts = np.empty((most, 2), np.int64), np.empty((most, 7))
    latest, earlier, count = np.full(len(sums), -1), np.empty(most, np.int64), 0
    for span in range(len(spans)):
        start, stop, own = np.uint64(spans[span, 0]), np.uint64(spans[span, 1]), np.uint32(spans[span, 2])
        bright = steep = bent = deepest = 0.0
        for here in range(start, stop):
            bright, steep, bent = bright + brightness[here], steep + slope[here], bent + valley[here]
            deepest = max(deepest, depth[here])
        sums[own, SIZE] += stop - start
        sums[own, BRIGHTNESS] += bright
        sums[own, SLOPE] += steep
        sums[own, VALLEY] += bent
        sums[own, DEPTH] = max(sums[own, DEPTH], deepest)
        for index in range(len(offsets)):
            offset, face, one = offsets[index], faces[index], np.uint64(1)
            for here in range(stop - one if offset == 1 else start, start + one if offset == -1 else stop):
                there = here + np.uint64(offset)
                other = basins[there]
                if other == own:
                    continue
                if components[there] < 0:
                    sums[own, EDGE] += face
                    continue
                if components[there] != components[here]:
                    sums[own, OUTLINE] += face
                    sums[own, OUTLINE_SLOPE] += face * slope[here]
                    continue
                steep, bent = face * max(slope[here], slope[there]), face * max(valley[here], valley[there])
                sums[own, CONTACT] += face
                sums[own, CONTACT_SLOPE] += steep
                sums[own, CONTACT_VALLEY] += bent
                if other > own:
                    continue
                at = latest[own]
                while at >= 0 and ends[at, 0] != other:
                    at = earlier[at]
                if at < 0:
                    if count == len(ends):
                        continue
                    at, count = count, count + 1
                    ends[at, 0], ends[at, 1], earlier[at], latest[own] = other, own, latest[own], at
                    contacts[at] = 0
                contacts[at, SIZE] += face
                contacts[at, BRIGHTNESS] += face * min(brightness[here], brightness[there])
                contacts[at, SLOPE] += steep
                contacts[at, VALLEY] += bent
                contacts[at, RIDGE] += face * max(ridge[here], ridge[there])
                contacts[at, DEPTH] = max(contacts[at, DEPTH], min(depth[here], depth[there]))
                contacts[at, RELIEF] = max(contacts[at, RELIEF], min(relief[here], relief[there]))
    return ends[:count].copy(), contacts[:count].copy()
