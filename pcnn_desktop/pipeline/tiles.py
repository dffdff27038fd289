"""The first pass over an image that is larger than memory: the network's labels, tile by tile."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.label_spans import label_counts
from pcnn_desktop.core.marks import Mark
from pcnn_desktop.core.progress import Progress, in_turn, part, silent
from pcnn_desktop.core.threads import ahead
from pcnn_desktop.core.view import View
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.stages import Stages, read
from pcnn_desktop.pipeline.tile_store import StoredPlanes, TileStore, packed
from pcnn_desktop.pipeline.units import Unit
from pcnn_desktop.version import __version__

TILE_BYTES = 1050 * 2**20
"""What the work on one tile may take. The program and its caches take most of the rest of 2 GiB."""
CHUNK = 512
"""The side of a stored chunk, of which a tile has a whole number. A volume's have half of it."""


@dataclass(frozen=True)
class Tile:
    """Some planes of the unit of this `index`, within a box that counts the pixels of the result."""

    index: int
    planes: range
    box: View

    @property
    def key(self) -> str:
        """Its name in the store."""
        return f"{self.planes} {self.box.top} {self.box.left} {self.box.bottom} {self.box.right}"


@dataclass(frozen=True, eq=False)
class TiledLabels:
    """The network's labels for the `wholes` of an image, or for their parts in its region."""

    stages: Stages
    wholes: list[Unit]

    @cached_property
    def box(self) -> View:
        """What the result covers, in the pixels of a whole unit's labels."""
        view, region = self.wholes[0].view, self.stages.marked.region
        return (region and view.part_in(region)) or View.whole(view.shape)

    @cached_property
    def units(self) -> list[Unit]:
        """The planes or volumes of the result."""
        return [whole.part(whole.planes, self.box) for whole in self.wholes]

    @cached_property
    def store(self) -> TileStore:
        """It is named after all that the labels depend on, so that the same job finds it again."""
        stages, first = self.stages, self.units[0]
        if first.image.path is None or stages.method.name not in catalogue.BUILT_IN:
            return TileStore.named(None)  # An array or a plug-in may have changed unseen.
        said = __version__, first.image.identity, first.view, first.volume, first.pixel_size, first.reduction
        fitted, marks = stages.predictor.fit(silent), () if stages.model_only else stages.marked.marks
        asked = (
            stages.method.name,
            sorted(stages.settings.items()),
            stages.channels,
            len(marks),
            sorted(fitted),
        )
        return TileStore.named(
            digest((said, asked), (*marks, *first.ignore), map(fitted.get, sorted(fitted)))
        )

    @cached_property
    def raw(self) -> StoredPlanes:
        """The labels, once `run` has been."""
        return self.planes("network", np.uint16 if self.stages.method.needs is Needs.NOTHING else np.uint8)

    def planes(self, name: str, dtype: type | np.dtype, lookup: Array | None = None) -> StoredPlanes:
        """An array in the store that has the shape of the result."""
        first = self.units[0]
        return StoredPlanes(
            self.store, name, (first.image.planes, *self.box.shape), dtype, self._chunk, lookup
        )

    def tiles(self, bytes_each: float, margin: int) -> list[Tile]:
        """Tiles that cover the result, of a size that suits work with so many bytes for each pixel."""
        first, chunk, (height, width) = self.units[0], self._chunk, self.box.shape
        room = TILE_BYTES / (bytes_each + 2 * first.image.channels * first.image.dtype.itemsize)
        thickness = min(len(first.planes), round(room ** (1 / 3)))
        side = max(int(math.sqrt(room / thickness) - 2 * margin) // chunk, 1) * chunk
        area = min(side + 2 * margin, height) * min(side + 2 * margin, width)
        depth = (
            len(first.planes) if room / area >= len(first.planes) else max(int(room / area) - 2 * margin, 16)
        )
        return [
            Tile(
                index,
                unit.planes[at : at + depth],
                View(top, left, min(top + side, height), min(left + side, width)),
            )
            for index, unit in enumerate(self.units)
            for at, top, left in product(
                range(0, len(unit.planes), depth), range(0, height, side), range(0, width, side)
            )
        ]

    def run(self, progress: Progress) -> list[tuple[Tile, Array]]:
        """Run the network on each tile that the store lacks. Give each with its count of each label."""
        tiles = self._network_tiles(part(progress, 0, 0))
        missing = [
            (tile, numbered(its_progress, "Segmenting", number, len(tiles)))
            for number, (tile, its_progress) in enumerate(in_turn(tiles, progress), 1)
            if f"counts {tile.key}" not in self.store
        ]
        with self.store.resumable():
            for _, of_one_unit in groupby(missing, lambda each: each[0].index):
                self._run(list(of_one_unit))
        return [(tile, self.store.columns(f"counts {tile.key}")["counts"]) for tile in tiles]

    def network_unit(self, tile: Tile, progress: Progress) -> Unit:
        """What the network runs on for a tile: a margin around it, or all of a unit that is not large."""
        whole, box = self.wholes[tile.index], tile.box.within(self.box)
        if whole.is_large:
            return self.stages.tile(whole, tile.planes, box.within(whole.view), progress)
        return replace(whole, inner=whole.part(tile.planes, box))

    def is_empty(self, index: int) -> bool:
        """Whether the method found only noise in all of a unit."""
        return f"empty {index}" in self.store

    @property
    def _chunk(self) -> int:
        return CHUNK // 2 if self.units[0].volume else CHUNK

    def _network_tiles(self, progress: Progress) -> list[Tile]:
        stages, first = self.stages, self.wholes[0]
        if not (tiling := first.is_large and stages.tiling(first, progress)):
            return [
                Tile(index, unit.planes, View.whole(self.box.shape)) for index, unit in enumerate(self.units)
            ]
        classes, usual = len(stages.predictor.recipe.classes), 2**24
        needed = stages.method.memory(usual, len(stages.channels), classes, stages.settings)
        return self.tiles(needed / usual, first.margin(tiling.margin))

    def _run(self, tiles: list[tuple[Tile, Progress]]) -> None:
        """The pixels of each tile are read while the network runs on the one before."""
        units = [self.network_unit(tile, tiles[0][1]) for tile, _ in tiles]
        with closing(ahead(self._read, units, 1)) as caches:
            for (tile, progress), unit in zip(tiles, units, strict=True):
                progress(0, "")
                self._run_tile(tile, unit, next(caches), progress)

    def _read(self, unit: Unit) -> Cache:
        read(unit, self.stages.channels, cache := Cache())
        return cache

    def _run_tile(self, tile: Tile, unit: Unit, cache: Cache, progress: Progress) -> None:
        run = self.stages.network(unit, cache, progress)[1]
        labels = run.labels[unit.core_slices].reshape(len(tile.planes), *tile.box.shape)
        records = {f"counts {tile.key}": packed({"counts": label_counts(labels)})}
        if run.empty:
            records[f"empty {tile.index}"] = b"yes"
        self.store.put(self.raw.chunks(tile.planes.start, tile.box, labels) | records)


def numbered(progress: Progress, doing: str, number: int, count: int) -> Progress:
    """The progress of one tile, which says which it is."""
    return lambda fraction, stage: progress(fraction, f"{doing} tile {number:,} of {count:,}")


def digest(plain: object, marks: Iterable[Mark], arrays: Iterable[Array | None] = ()) -> str:
    """A name for some values that have a full `repr`, some marks and some arrays."""

    def parts() -> Iterator[bytes]:
        yield repr(plain).encode()
        for mark in marks:
            yield (
                repr((mark.label, mark.plane, mark.object_id, len(mark.spans))).encode()
                + mark.spans.tobytes()
            )
        yield from (np.asarray(array).tobytes() for array in arrays)

    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in parts())).hexdigest()[:32]
