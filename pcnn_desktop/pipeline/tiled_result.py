"""A result that waits on the disk, because it is larger than memory or is of a region."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np

from pcnn_desktop.core.approval import Approval
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.limits import MAX_PLANE_PIXELS, check_memory
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.core.table import Columns
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.objects.components import Components
from pcnn_desktop.objects.measure import class_names, counted_classes, joined
from pcnn_desktop.objects.outlines import Polygon, trace_outlines
from pcnn_desktop.pipeline.background import Background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.object_layer import ObjectLayer
from pcnn_desktop.pipeline.objects import EditedObjects, Location, Objects, UnitObjects
from pcnn_desktop.pipeline.result import Result, UnitResult
from pcnn_desktop.pipeline.stages import Stages
from pcnn_desktop.pipeline.tile_store import TileStore
from pcnn_desktop.pipeline.tiled_objects import ObjectTiles, Rows
from pcnn_desktop.pipeline.tiles import Tile, TiledLabels
from pcnn_desktop.pipeline.units import Unit, exceeds_memory, image_of, units_of, with_values

SAMPLE_SIDE = 1024
"""The side of the one tile that is kept in memory."""
_NEAR, _LARGEST_TRACED = 512, 6144
"""Objects this near to a tile are outlined with it. One wider than the second is outlined in parts."""


@dataclass(frozen=True, eq=False)
class TiledResult(Result):
    """Its one entry in `units` is a sample, from where the classes are most mixed, for notes and pictures.

    `labels` and `objects.ids` are gathered if they fit in memory, and `label_image` is read by region.
    """

    tiles: ObjectTiles
    _segment_whole: Callable[[Progress], Result]

    @property
    def is_large(self) -> bool:
        return exceeds_memory(self.tiles.tiled.units)

    @property
    def fits_in_memory(self) -> bool:
        labels = self.tiles.tiled
        return labels.stages.marked.region is None and labels.wholes[0].size <= MAX_PLANE_PIXELS

    def in_memory(self, progress: Progress = silent) -> Result:
        """It is segmented again."""
        if not self.fits_in_memory:
            raise InputError(
                f"{self.image.name} is segmented in tiles, because of its size or its region, so only its "
                "labels, objects and tables are kept. Segment a crop of it for the rest."
            )
        return replace(self._segment_whole(progress), image=self.image, recipe=self.recipe)

    @property
    def extent(self) -> View:
        return self.tiles.tiled.units[0].view

    @cached_property
    def objects(self) -> "TiledObjects":
        return TiledObjects(self.image, self.classes, self.tiles)

    @cached_property
    def labels(self) -> Array:
        return _gathered(self.label_image())

    @cached_property
    def planes(self) -> tuple[Array, ...]:
        return tuple(self.labels.reshape(-1, *self.image.shape))

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return self.in_memory(silent).runs

    def label_image(self, progress: Progress = silent) -> Image:
        if self.tiles.changes_labels:
            self.tiles.run(progress)
        return with_values(self.image, self.tiles.labels)

    def gathered(self, progress: Progress = silent) -> Result:
        """They are laid over the result's own image as they stand, like an approved result."""
        check_memory(
            f"Gathering the tiles of {self.image.name}", 16 * self.image.planes * math.prod(self.image.shape)
        )
        self.tiles.run(progress)
        sample, cleanup = self.units[0], self.recipe.cleanup
        units = units_of(MarkedImage(self.image), None, volume=sample.unit.volume)
        labels, ids = (each.reshape(-1, *units[0].shape) for each in (self.labels, self.objects.ids))
        stand = replace(
            Approval.of(zip(labels, ids, strict=True), self.background), volume=sample.unit.volume
        )
        layers = (
            ObjectLayer(*each, cleanup, Background(self.background))
            for each in zip(units, labels, strict=True)
        )
        objects = (
            UnitObjects(EditedObjects(layer, (), stand, cleanup["ring_width"]), cleanup) for layer in layers
        )
        return Result(
            self.image, self.recipe, tuple(replace(sample, unit=each.unit, objects=each) for each in objects)
        )

    @property
    def store(self) -> TileStore:
        return self.tiles.tiled.store

    def resumable(self) -> AbstractContextManager[None]:
        return self.store.resumable()


class TiledObjects(Objects):
    """Places in the table and in outlines count from the corner of the whole image, also in a region."""

    def __init__(self, image: Image, classes: Sequence[PixelClass], tiles: ObjectTiles) -> None:
        super().__init__(image, classes, ())
        self._tiles, self._wholes = tiles, tiles.tiled.units

    @cached_property
    def ids(self) -> Array:
        return _gathered(self.id_image())

    @property
    def count(self) -> int:
        return int(self.by_class()["Objects"].sum())

    def id_image(self, progress: Progress = silent) -> Image:
        self._tiles.run(progress)
        return with_values(self._image, self._tiles.ids)

    def found(self, progress: Progress = silent) -> list[Components]:
        raise InputError(
            f"{self._image.name} is segmented in tiles, because of its size or its region, and this needs "
            "all of it in memory. Remove the region, or choose a reduction."
        )

    def in_parts(self, progress: Progress = silent) -> Iterator[Columns]:
        for rows in self._rows(progress, "Writing the table"):
            columns = rows.columns | class_names(rows.columns["Class number"], self._classes)
            yield joined(
                self._image.name, [self._wholes[rows.tile.index].place], [columns], self._image.pixel_size
            )

    def by_unit(self, wanted: Callable[[str], bool]) -> Iterator[tuple[dict[str, int], Columns]]:
        for index, its_rows in groupby(self._rows(silent, ""), lambda rows: rows.tile.index):
            parts = [{name: rows.columns[name] for name in filter(wanted, rows.columns)} for rows in its_rows]
            yield (
                self._wholes[index].place,
                {name: np.concatenate([each[name] for each in parts]) for name in parts[0]},
            )

    def by_object(self, progress: Progress = silent) -> Columns:
        if self._by_object is None:
            rows = self.by_class(progress)["Objects"].sum()
            check_memory(f"The table of {self._image.name}", 16.0 * rows * (20 + 5 * self._image.channels))
            parts = list(self.in_parts())
            self._by_object = {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}
        return self._by_object

    def by_class(self, progress: Progress = silent) -> Columns:
        if self._by_class is None:
            parts = []
            for _, its_rows in groupby(self._rows(progress, "Counting"), lambda rows: rows.tile.index):
                pixels, classes = np.zeros(np.iinfo(self._tiles.labels.dtype).max + 1, np.int64), []
                for rows in its_rows:
                    counts = self._tiles.label_counts(rows.tile)
                    pixels[: len(counts)] += counts
                    classes.append(rows.columns["Class number"])
                parts.append(
                    counted_classes(pixels, np.concatenate(classes), self._tiles.spacing, self._classes)
                )
            places = [unit.place for unit in self._wholes]
            self._by_class = joined(self._image.name, places, parts, self._image.pixel_size)
        return self._by_class

    def locate(self, row: int) -> Location:
        for rows in self._rows(silent, ""):
            if row < len(rows.boxes):
                plane, top, left, _, bottom, right = rows.boxes[row].tolist()
                return Location(plane, int(rows.columns["Object"][row]), View(top, left, bottom, right))
            row -= len(rows.boxes)
        raise IndexError("There is no such row.")

    def outlines(self, progress: Progress = silent) -> Iterator[tuple[list[Polygon], int, int, int]]:
        for rows in self._rows(progress, "Writing the outlines"):
            box, boxes, numbers = rows.tile.box, rows.boxes, rows.columns["Object"]
            inside = (boxes[:, 1:3] >= (box.top - _NEAR, box.left - _NEAR)).all(axis=1)
            inside &= (boxes[:, 4:] <= (box.bottom + _NEAR, box.right + _NEAR)).all(axis=1)
            labels = dict(zip(numbers.tolist(), rows.columns["Class number"].tolist(), strict=True))
            for together in [np.flatnonzero(inside), *np.flatnonzero(~inside)[:, None]]:
                for polygons, number, plane in self._traced(numbers[together], boxes[together]):
                    yield polygons, number, plane, labels[number]

    def _traced(self, numbers: Array, boxes: Array) -> Iterator[tuple[list[Polygon], int, int]]:
        """The outlines of some objects, whose numbers ascend, on each plane that they reach."""
        if not len(numbers):
            return
        (first, top, left), (after, bottom, right) = (
            boxes[:, :3].min(axis=0).tolist(),
            boxes[:, 3:].max(axis=0).tolist(),
        )
        wanted, side = np.zeros(numbers[-1] - numbers[0] + 3, np.int32), _LARGEST_TRACED
        wanted[numbers - numbers[0] + 1] = numbers
        for plane in range(first, after):
            found: dict[int, list[Polygon]] = {}
            for row, column in product(range(top, bottom, side), range(left, right, side)):
                view = View(row, column, min(row + side, bottom), min(column + side, right))
                ids = self._tiles.ids.read(range(plane, plane + 1), view).pixels[0, ..., 0]
                corner = np.array((column, row), np.int32)
                for number, polygons in trace_outlines(
                    wanted.take(ids - np.int32(numbers[0] - 1), mode="clip")
                ):
                    found.setdefault(number, []).extend([ring + corner for ring in each] for each in polygons)
            yield from ((polygons, number, plane) for number, polygons in found.items())

    def _rows(self, progress: Progress, stage: str) -> Iterator[Rows]:
        finding = 0 if self._tiles.is_done else 0.8
        self._tiles.run(part(progress, 0, finding))
        for index, rows in enumerate(self._tiles.rows()):
            progress(finding + (1 - finding) * index / len(self._tiles.tiles), stage)
            yield rows


def segment_in_tiles(
    stages: Stages,
    wholes: list[Unit],
    progress: Progress,
    watch: Callable[[Plane, UnitResult], object] | None,
    segment_whole: Callable[[Progress], Result],
) -> TiledResult:
    """Run the network on each tile of some units. `watch` sees only the sample."""
    labels = TiledLabels(stages, wholes)
    in_tiles = bool(wholes[0].is_large and stages.tiling(wholes[0], part(progress, 0, 0)))
    if not in_tiles and labels.units[0].size > MAX_PLANE_PIXELS:
        raise InputError(
            f"{stages.marked.image.name} is too large for {stages.method.name}, which needs a whole plane at "
            "once. Choose a region or a reduction, or another method."
        )
    counted = labels.run(part(progress, 0, 0.99))
    if wholes[0].is_large:
        stages = replace(stages, prevailing=_prevailing([counts for _, counts in counted]))
    tile = max(counted, key=lambda each: each[1][1:].sum() - each[1][1:].max(initial=0))[0]
    with labels.store.resumable():
        unit = labels.network_unit(_middle(tile) if in_tiles else tile, last := part(progress, 0.99, 1))
        plane, sample = stages.run(unit, Cache(), last)
        if watch:
            watch(plane, sample)

    recipe = replace(stages.predictor.recipe, settings=stages.settings)
    tiles = ObjectTiles(labels, stages.background_of(sample.run))
    return TiledResult(image_of(labels.units), recipe, (sample,), tiles, segment_whole)


def _prevailing(counts: Sequence[Array]) -> int:
    """The label of over half of the pixels, or 0. Tiles must not each choose a background of their own."""
    total = np.sum([np.pad(each, (0, max(map(len, counts)) - len(each))) for each in counts], axis=0)[1:]
    return int(total.argmax() + 1) if 2 * total.max(initial=0) > total.sum() else 0


def _middle(tile: Tile) -> Tile:
    """The middle of a tile, of a size that is quick to run."""
    side = SAMPLE_SIDE // 4 if len(tile.planes) > 1 else SAMPLE_SIDE
    top, left, first = (
        max(length - most, 0) // 2
        for length, most in zip((*tile.box.shape, len(tile.planes)), (side, side, 32), strict=True)
    )
    return Tile(
        tile.index, tile.planes[first : first + 32], View(top, left, top + side, left + side).within(tile.box)
    )


def _gathered(image: Image) -> Array:
    check_memory(f"An array of all of {image.name}", 2 * image.source.nbytes)
    values = image.source.read(range(image.planes)).pixels[..., 0]
    values = values.astype(np.uint8) if values.dtype == np.uint16 and values.max() < 256 else values
    return values[0] if len(values) == 1 else values
