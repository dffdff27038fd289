"""From the regions that were chosen to the engine's network, and from its fronts to the objects."""

from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import all_steps
from pcnn_desktop.core.union_find import root
from pcnn_desktop.engine.fronts.network import CORE, UNFIRED, FrontNetwork, finish_fronts
from pcnn_desktop.objects.components import Components, find_components
from pcnn_desktop.objects.distance import depth
from pcnn_desktop.objects.layer.coarse import LabelledPixels
from pcnn_desktop.objects.layer.evidence import cut_without_evidence
from pcnn_desktop.objects.layer.fragments import DEPTH, RELIEF, SIZE, Fragments
from pcnn_desktop.objects.layer.model import ObjectKind, ObjectModel
from pcnn_desktop.objects.layer.regions import Division, Regions, match
from pcnn_desktop.objects.layer.scorers import Scorers
from pcnn_desktop.objects.neighbours import as_volume
from pcnn_desktop.objects.occupancy import id_spans, in_shares

CORE_DEPTH = 0.8
"""A core is the part of a region that is at least this share of its greatest depth."""
SHALLOW = 0.7
"""A contact is no border if its relief reaches this share of its depth, and of a fragment's peak."""
_THIN = 0.7
"""A region with this share of its pixels near others keeps them all."""


@dataclass(frozen=True, eq=False)
class Cores:
    """The parts of the objects that no other front can reach first, which each hold a core.

    `ids` numbers them up to `count`, starting with the outlines, which keep their own. It is UNFIRED in the
    rest of the components that they share.
    """

    labelled: LabelledPixels
    ids: Array
    count: int

    def network(self) -> FrontNetwork:
        """Feed each part with its depth, as a share of its greatest. Other pixels get the least feeding."""
        parts, components = find_components(np.maximum(self.ids, 0)), self.labelled.components.ids
        levels = (components > 0).astype(np.uint8)
        _feed(depth(parts.ids, self.labelled.spacing).ravel(), parts.spans, parts.count, levels.ravel())
        return FrontNetwork(levels, components, self.ids * (levels == CORE))

    def objects(self) -> Components:
        """What the fronts make of each core, numbered in reading order. An outline stays as it was drawn.

        Each front has its own part to itself until the last step, so only that step is run.
        """
        components, outlines, ids = self.labelled.components, self.labelled.outlines, self.ids.copy()
        finish_fronts(ids, components.ids)
        if outlines is not None:
            ids = np.where(ids <= outlines.max(), outlines, ids)
        spans = id_spans(ids)
        numbers, first = np.unique(spans[:, 2], return_index=True)
        order, renumbered = np.argsort(first), np.zeros(self.count + 1, np.int64)
        renumbered[numbers[order]] = np.arange(1, len(order) + 1)
        spans[:, 2] = renumbered[spans[:, 2]]
        _paint(spans, ids.ravel())
        classes = components.classes[np.append(0, components.ids.ravel()[spans[first[order], 0]])]
        return Components(
            ids, classes, np.bincount(spans[:, 2], spans[:, 1] - spans[:, 0], 1).astype(np.int64)
        )


def find_cores(labelled: LabelledPixels, model: ObjectModel, scorers: Scorers) -> Cores:
    """Divide each class that the model has a kind for, and leave the components of the others whole."""
    components, outlines = labelled.components, labelled.outlines
    cores, count = np.zeros(len(components.sizes), np.int64), 0 if outlines is None else int(outlines.max())
    outlined = (
        cores.copy() if outlines is None else np.bincount(components.ids[outlines > 0], minlength=len(cores))
    )
    least, uncut, divided = outlined / 2, np.zeros(len(cores), bool), []
    for number, kind in model.items():
        if kind and (regions := Regions.of(labelled, number, kind.scale, scorers.contact)):
            division = regions.divide(kind, scorers)
            if not kind.correction:  # Outlines are evidence in themselves.
                uncut[cut_without_evidence(division, kind.typical)] = True
            owners, objects = division.owners, _cored(labelled, division, kind)
            numbers, fragments = np.zeros(len(owners), np.int32), regions.tree.fragments
            numbers[objects], count = count + 1 + np.arange(len(objects)), count + len(objects)
            by_fragment = _without_junctions(fragments, numbers[owners[: len(fragments.sums)]])
            homes = np.zeros(count + 1, np.int32)
            homes[by_fragment] = fragments.components
            cores += np.bincount(homes[numbers[objects]], minlength=len(cores))
            divided.append((number, regions, by_fragment))
        if kind:
            least[components.classes == number] += kind.typical_size(labelled.spacing)
    cores[uncut & (cores > 0) & (outlined == 0)] = 1
    # A component that is as large as an object is one, even if no region of it was chosen.
    whole = (cores == 0) & (components.sizes - outlined > least)
    contested = (cores > 1) | (outlined > 0)
    single, fills = np.flatnonzero(whole | (cores == 1) & ~contested), UNFIRED * contested
    fills[single] = count + 1 + np.arange(len(single))
    ids, spans = np.zeros_like(components.ids), components.spans
    _paint(np.column_stack((spans[:, :2], fills[spans[:, 2]])), ids.ravel())
    for number, regions, by_fragment in divided:
        shared = (fills == UNFIRED) & (components.classes == number)
        _place(regions, by_fragment, spans[shared[spans[:, 2]]], ids)
    return Cores(
        labelled, ids if outlines is None else np.where(outlines > 0, outlines, ids), count + len(single)
    )


def _place(regions: Regions, numbers: Array, spans: Array, ids: Array) -> None:
    """Give the pixels of some components' spans the numbers of their fragments.

    Those within a block's width of another number are left to the fronts, unless that is all of a region.
    """
    fragments, strides, volume = regions.tree.fragments, regions.grid.volume_strides, as_volume(ids)
    blocks, steps = as_volume(fragments.ids), all_steps(ids.ndim)
    in_shares(lambda part: _enlarge(blocks, fragments.components, numbers, strides, part, volume), spans)
    reaches = np.round(steps * strides / np.linalg.norm(steps, axis=1, keepdims=True)).astype(np.int64)
    near = np.concatenate(in_shares(lambda part: _near_others(volume, part, reaches), spans))
    own, sizes = ids.ravel()[near], np.bincount(numbers, fragments.sums[:, SIZE])
    most = _THIN * sizes * np.prod(strides) / np.prod(regions.grid.spacing)
    ids.ravel()[near[(np.bincount(own, minlength=len(most)) < most)[own]]] = UNFIRED


def _cored(labelled: LabelledPixels, division: Division, kind: ObjectKind) -> Array:
    """The chosen regions that get a core: none that is outlined."""
    regions, objects = division.regions, division.objects(kind.typical)
    if labelled.outlines is not None:
        shared = match(regions, labelled.outlines[regions.grid.centres] > 0).shared
        objects = objects[shared[objects] < 0.6 * regions.sizes[objects]]
    return objects


def _without_junctions(fragments: Fragments, numbers: Array) -> Array:
    """Take from its region each lesser fragment that no border parts from another, for the fronts to share.

    Where three discs overlap, the middle is a fragment of its own, and belongs to all three. What it
    leaves cut off from a region's largest fragment goes too.
    """
    ends, sums = fragments.ends, fragments.sums
    between = (numbers[ends[:, 0]] != numbers[ends[:, 1]]) & numbers[ends].all(axis=1)
    contacts = fragments.contacts[between, None]
    shallow = contacts[..., RELIEF] > SHALLOW * np.maximum(sums[ends[between], RELIEF], contacts[..., DEPTH])
    largest = np.zeros(numbers.max() + 1)
    np.maximum.at(largest, numbers, sums[:, SIZE])
    kept = np.ones(len(numbers), bool)
    kept[ends[between][shallow]] = False
    main = sums[:, SIZE] == largest[numbers]
    inner = (numbers[ends[:, 0]] == numbers[ends[:, 1]]) & (kept | main)[ends].all(axis=1)
    pieces = _pieces(ends[inner], len(numbers))
    return numbers * (np.bincount(pieces, main) > 0)[pieces]


@compiled()
def _pieces(ends: Array, count: int) -> Array:
    """For each fragment, one that stands for all those that some contacts join it to."""
    parents = np.arange(count)
    for contact in range(len(ends)):
        parents[root(parents, ends[contact, 0])] = root(parents, ends[contact, 1])
    for fragment in range(count):
        parents[fragment] = root(parents, fragment)
    return parents


@compiled()
def _paint(spans: Array, ids: Array) -> None:
    for span in range(len(spans)):
        for pixel in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
            ids[pixel] = spans[span, 2]


@compiled()
def _enlarge(
    fragments: Array, homes: Array, numbers: Array, strides: tuple[int, ...], spans: Array, into: Array
) -> None:
    """Write the number of each block's fragment, if any, into its pixels of the same component."""
    _, height, width = into.shape
    blocks = np.minimum(np.arange(width) // strides[2], fragments.shape[2] - 1).astype(np.uint32)
    for span in range(len(spans)):
        (row, start), component = divmod(spans[span, 0], width), spans[span, 2]
        z, y = divmod(row, height)
        w, v = min(z // strides[0], fragments.shape[0] - 1), min(y // strides[1], fragments.shape[1] - 1)
        for x in range(np.uint64(start), np.uint64(start + spans[span, 1] - spans[span, 0])):
            fragment = np.uint32(fragments[w, v, blocks[x]])
            if homes[fragment] == component and numbers[fragment]:
                into[z, y, x] = numbers[fragment]


@compiled()
def _near_others(ids: Array, spans: Array, reaches: Array) -> Array:
    """The flat indices of the numbered pixels of some spans that have another number within reach."""
    slices, height, width = ids.shape
    found, count = np.empty((spans[:, 1] - spans[:, 0]).sum(), np.int64), 0
    near = np.zeros(width, np.int32)
    for span in range(len(spans)):
        row, start = divmod(spans[span, 0], width)
        (z, y), stop = divmod(row, height), start + spans[span, 1] - spans[span, 0]
        for index in range(len(reaches)):
            w, v, shift = z + reaches[index, 0], y + reaches[index, 1], reaches[index, 2]
            if 0 <= w < slices and 0 <= v < height:
                for x in range(np.uint64(max(start, -shift)), np.uint64(max(min(stop, width - shift), 0))):
                    other = ids[w, v, x + np.uint64(shift)]
                    near[x] |= (other > 0) & (other != ids[z, y, x])
        for x in range(np.uint64(start), np.uint64(stop)):
            if near[x] and ids[z, y, x] > 0:
                found[count], count = row * width + np.int64(x), count + 1
            near[x] = 0
    return found[:count]


@compiled()
def _feed(depths: Array, spans: Array, count: int, levels: Bytes) -> None:
    """Raise the levels inside the parts that have these spans."""
    greatest = np.zeros(count + 1, np.float32)
    for start, stop, part in spans:
        greatest[part] = max(greatest[part], depths[start:stop].max())
    for start, stop, part in spans:
        core = CORE_DEPTH * greatest[part]
        for pixel in range(start, stop):
            levels[pixel] = CORE if depths[pixel] >= core else 2 + int((CORE - 2) * depths[pixel] / core)
