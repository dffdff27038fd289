"""The second pass over an image that is larger than memory: its objects, tile by tile.

Each tile's labels go through the later stages with a margin, and its core is stored with the rows of its
objects. Those that reach a seam are then joined to their other pieces, and only that much is held in memory.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.label_spans import label_counts
from pcnn_desktop.core.progress import Progress, in_turn
from pcnn_desktop.core.source import Source
from pcnn_desktop.core.table import Columns
from pcnn_desktop.core.threads import ahead
from pcnn_desktop.core.view import View
from pcnn_desktop.objects.cleanup import LABEL_SETTINGS, uses_layer
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.layer.model import ObjectKind
from pcnn_desktop.objects.measure import spacing_of
from pcnn_desktop.objects.pieces import (
    at_seams,
    group_pieces,
    grown,
    measure_pieces,
    merged_columns,
    seam_links,
)
from pcnn_desktop.objects.properties import bounding_boxes
from pcnn_desktop.objects.selection import select
from pcnn_desktop.pipeline.background import Background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.objects import corner_of, with_full_sums
from pcnn_desktop.pipeline.tile_store import packed
from pcnn_desktop.pipeline.tiles import Tile, TiledLabels, digest, numbered
from pcnn_desktop.pipeline.units import Unit

OBJECT_MARGIN = 128, 512
"""The least and the most, in pixels. Between them it is three typical objects wide."""
_BYTES_EACH = 56
"""For each pixel of a tile, with the object layer and rings at work."""
_LANES = 2
"""How many tiles are worked on at once, since much of the work on one takes a single core."""


@dataclass(frozen=True, eq=False)
class _Seams:
    """The objects that lie across seams. A piece is known by its provisional id, and one `owns` the row."""

    ids: Array
    groups: Array
    owns: Array
    columns: Columns
    boxes: Array


@dataclass(frozen=True, eq=False)
class _Found:
    """What a tile gives by itself: the ids of its unit, which of them are in its core, and its `records`."""

    unit: Unit
    ids: Array
    present: Array
    cut: Array
    pieces: Columns
    records: dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Rows:
    """The counted objects that belong to a tile: their columns, and (slice, row, column) starts and stops."""

    tile: Tile
    columns: Columns
    boxes: Array


class ObjectTiles:
    """The objects of some tiled labels. `run` comes before all else."""

    def __init__(self, labels: TiledLabels, background: Background) -> None:
        self.tiled, self._background, self._store = labels, background, labels.store
        self._cleanup, first = labels.stages.predictor.recipe.cleanup, labels.units[0]
        finished = None if labels.stages.model_only else labels.stages.marked
        self._edits, self._approval = (finished.edits, finished.approval) if finished else ((), None)
        self.spacing = spacing_of(first.pixel_size, len(first.shape))
        self._firsts: list[int] = []
        """The provisional ids count through all tiles. This has the first of each, and then the next."""

    @cached_property
    def tiles(self) -> list[Tile]:
        """The tiles of this pass."""
        return self.tiled.tiles(_LANES * _BYTES_EACH, self._margin)

    @property
    def is_done(self) -> bool:
        """Whether `run` has finished."""
        return bool(self._firsts)

    @property
    def changes_labels(self) -> bool:
        """Whether the final labels may differ from the network's."""
        return bool(self._edits or self._approval or any(self._cleanup[name] for name in LABEL_SETTINGS))

    @property
    def labels(self) -> Source:
        """The final labels."""
        raw = self.tiled.raw
        return self.tiled.planes(f"{self._name} labels", raw.dtype) if self.changes_labels else raw

    def run(self, progress: Progress) -> None:
        """Find and measure the objects of each tile that the store lacks."""
        if self.is_done:
            return
        firsts, missing = (
            [1],
            {tile: None for tile in self.tiles if self._key("counts", tile) not in self._store},
        )
        with self._store.resumable(), closing(ahead(self._find, missing, _LANES)) as found:
            for number, (tile, its_progress) in enumerate(in_turn(self.tiles, progress), 1):
                if tile in missing:
                    numbered(its_progress, "Measuring", number, len(self.tiles))(0, "")
                    self._join(tile, next(found), firsts[-1])
                firsts.append(firsts[-1] + int(self._store.columns(self._key("counts", tile))["objects"]))
        self._firsts = firsts

    def label_counts(self, tile: Tile) -> Array:
        """How many of a tile's pixels have each final label."""
        return self._store.columns(self._key("counts", tile))["labels"]

    def rows(self) -> Iterator[Rows]:
        """The objects of each tile in turn. Their numbers start again in each plane or volume."""
        return (rows for rows, _ in self._numbered_rows())

    @cached_property
    def ids(self) -> Source:
        """Each pixel's object, by its number in `rows`."""
        lookup, seams = np.zeros(self._firsts[-1], np.int32), self._seams
        for rows, provisional in self._numbered_rows():
            lookup[provisional] = rows.columns["Object"]
        owners = np.zeros(len(seams.boxes), np.int64)
        owners[seams.groups[seams.owns]] = seams.ids[seams.owns]
        lookup[seams.ids] = lookup[owners[seams.groups]]
        return self.tiled.planes(f"{self._name} ids", np.int32, lookup)

    @cached_property
    def _kinds(self) -> list[tuple[int, ObjectKind]]:
        """The classes that the object layer splits."""
        stages = self.tiled.stages
        model = (stages.predictor.object_model() or stages.objects)() if uses_layer(self._cleanup) else {}
        return [(number, kind) for number, kind in model.items() if kind]

    @cached_property
    def _margin(self) -> int:
        widest = max((6 * kind.radius for _, kind in self._kinds), default=0)
        return self.tiled.units[0].margin(int(np.clip(widest, *OBJECT_MARGIN) + self._cleanup["ring_width"]))

    @cached_property
    def _name(self) -> str:
        settings = sorted(each for each in self._cleanup.items() if each[0] not in ("filters", "groups"))
        said = settings, self._background.number, self.tiled.units[0].image.channel_names, len(self.tiles)
        return digest(
            (said, repr(self._kinds)), self._edits, [self._approval.spans] if self._approval else []
        )

    def _key(self, what: str, tile: Tile) -> str:
        return f"{self._name} {what} {tile.key}"

    def _find(self, tile: Tile) -> _Found:
        whole = self.tiled.units[tile.index]
        block = math.lcm(
            *(kind.scale for _, kind in self._kinds)
        )  # The layer's blocks lie alike in each tile.
        unit = whole.tile(tile.planes, tile.box, self._margin, block)
        raw, core = self._read(self.tiled.raw, whole, unit), unit.core_slices
        empty = self.tiled.is_empty(tile.index)
        stage = self.tiled.stages.after_network(
            unit, raw, self._background, Cache(), None, empty=empty
        ).edited
        objects, labels = stage.components, stage.labels

        own = np.ascontiguousarray(objects.ids[core])
        boxes = bounding_boxes(Components(own, objects.classes, objects.sizes))
        present = boxes[:, -1] > 0
        columns = {name: values[present] for name, values in stage.columns.items() if name != "Class"}

        cut, boxes = at_seams(objects.ids, core), _in_three_axes(boxes, tile)
        pieces = measure_pieces(objects, cut, labels, unit.read().pixels, core, self.spacing)
        pieces |= {"box": boxes[cut - 1], "centre": pieces["centre"] + corner_of(unit)}

        shape, counts = (len(tile.planes), *tile.box.shape), label_counts(np.ascontiguousarray(labels[core]))
        records = {
            self._key("counts", tile): packed({"objects": present.sum(), "labels": counts}),
            self._key("rows", tile): packed({**columns, "box": boxes[present]}),
        }
        if self.changes_labels:
            final = self.tiled.planes(f"{self._name} labels", self.tiled.raw.dtype)
            records |= final.chunks(tile.planes.start, tile.box, labels[core].reshape(shape))
        return _Found(unit, objects.ids, present, cut, pieces, records)

    def _join(self, tile: Tile, found: _Found, first: int) -> None:
        """Store a tile, with ids that count on from `first`, and their links to those of earlier tiles."""
        stored, core = self.tiled.planes(f"{self._name} ids", np.int32), found.unit.core_slices
        provisional = np.append(0, (first - 1 + np.cumsum(found.present)) * found.present).astype(np.int32)
        outer = grown(core, found.ids.shape)
        links = seam_links(
            found.ids, outer, self._read(stored, self.tiled.units[tile.index], found.unit, outer)
        )
        links[:, 0] = provisional[links[:, 0]]
        pieces = packed({**found.pieces, "id": provisional[found.cut], "links": links})
        ids = provisional.take(found.ids[core]).reshape(len(tile.planes), *tile.box.shape)
        chunks = stored.chunks(tile.planes.start, tile.box, ids)
        self._store.put({**found.records, self._key("pieces", tile): pieces, **chunks})

    def _read(self, source: Source, whole: Unit, unit: Unit, cut: tuple[slice, ...] | None = None) -> Array:
        """A stored array where a tile's unit lies, or a cut of that."""
        planes, box = unit.planes, whole.view.part_in(unit.view)
        assert box
        if cut:
            box = View(cut[-2].start, cut[-1].start, cut[-2].stop, cut[-1].stop).within(box)
            planes = planes[cut[0]] if unit.volume else planes
        values = source.read(planes, box).pixels[..., 0]
        return values if unit.volume else values[0]

    @cached_property
    def _seams(self) -> _Seams:
        records = [self._store.columns(self._key("pieces", tile)) for tile in self.tiles]
        pieces = {name: np.concatenate([each[name] for each in records]) for name in records[0]}
        ids, links = pieces["id"], pieces.pop("links")
        groups = group_pieces(pieces["class"], ids.searchsorted(links[np.isin(links, ids).all(axis=1)]))
        largest_first = np.lexsort((-pieces["pixels"], groups))
        starts = np.flatnonzero(np.diff(groups[largest_first], prepend=-1))
        owns, boxes = np.zeros(len(ids), bool), pieces["box"][largest_first]
        owns[largest_first[starts]] = True
        boxes = np.c_[np.minimum.reduceat(boxes[:, :3], starts), np.maximum.reduceat(boxes[:, 3:], starts)]
        image = self.tiled.units[0].image
        names = [*map(image.channel_name, range(image.channels))]
        columns = with_full_sums(merged_columns(pieces, groups, self.spacing, names), self.tiled.units[0])
        return _Seams(ids, groups, owns, columns, boxes)

    def _numbered_rows(self) -> Iterator[tuple[Rows, Array]]:
        """Each tile's rows, with the provisional id of each."""
        seams, index, last = self._seams, -1, 0
        settings = {"groups": self._cleanup["groups"]} if self._approval else self._cleanup
        for tile, first, after in zip(self.tiles, self._firsts, self._firsts[1:], strict=False):
            columns = self._store.columns(self._key("rows", tile))
            boxes, own = columns.pop("box"), np.ones(after - first, bool)
            here = slice(*seams.ids.searchsorted((first, after)))
            places, groups = seams.ids[here] - first, seams.groups[here]
            own[places], boxes[places] = seams.owns[here], seams.boxes[groups]
            # A ring is known only if one tile's margin held all of the object.
            unseen = places[columns["Pixels"][places] != seams.columns["Pixels"][groups]]
            for name in [name for name in columns if name.startswith("Ring ")]:
                columns[name] = columns[name].astype(float)
                columns[name][unseen] = np.nan
            for name, values in seams.columns.items():
                columns[name][places] = values[groups]
            columns = {
                "Object": columns["Object"],
                "Class number": columns["Class number"],
                "Class": own,
            } | columns
            selection = select(_NO_PIXELS, columns, settings, self.tiled.units[0].image.pixel_size)
            kept, last = own & selection.kept, last * (tile.index == index)
            columns = {name: values[kept] for name, values in selection.found_columns.items()}
            columns["Object"] = last + 1 + np.arange(np.count_nonzero(kept))
            index, last = tile.index, last + len(columns["Object"])
            yield Rows(tile, columns, boxes[kept]), first + np.flatnonzero(kept)


_NO_PIXELS = Components(np.zeros((1, 1), np.int32), np.zeros(1, int), np.zeros(1, int))
"""Filters and groups read only the columns."""


def _in_three_axes(boxes: Array, tile: Tile) -> Array:
    """Bounding boxes in a tile's core, as boxes of the result that have its planes as a first axis."""
    if boxes.shape[1] == 4:
        boxes = np.insert(boxes, (0, 2), (0, 1), axis=1)
    return boxes + (tile.planes.start, tile.box.top, tile.box.left) * 2
