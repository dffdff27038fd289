"""Turning what a reader found into images: naming the axes, and reading stored numbers as values."""

import hashlib
import math
import time
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Header, Image
from pcnn_desktop.core.limits import LARGEST_HELD, check_extent, check_memory, check_size
from pcnn_desktop.core.source import ArraySource, Block, Source, finite_pixels, stored_type, valid_in_all
from pcnn_desktop.core.view import View
from pcnn_desktop.files.images.stored import Stored
from pcnn_desktop.files.opening import decoding


def images_of(stored: Stored, path: Path, first_series: int) -> Iterator[Image]:
    """An image for each stage position. Pixels are not read."""
    if stored.dtype.kind not in "buif":
        raise InputError(f"{path.name} does not hold real numbers. Save it with 8, 16 or 32 bits a value.")
    stored = _with_known_axes(stored)
    places = product(*(range(n) for n, axis in zip(stored.shape, stored.axes, strict=True) if axis == "P"))
    count, now = stored.length("P"), stamps(stored.files or (path,))
    for index, place in enumerate(places):
        source = FileSource(stored, path, first_series + index, place, now)
        position = stored.position_names[index] if len(stored.position_names) == count else ""
        position = (position or f"Position {index + 1}") * (count > 1)
        series_name = f"{stored.series_name} {position}".strip()
        yield replace(Image(source=source, **_header(stored, source)), series_name=series_name)


class FileSource(Source):
    """One series of a file. It refuses to read once the file has changed."""

    def __init__(
        self, stored: Stored, path: Path, series: int, place: tuple[int, ...], then: list[tuple[int, int]]
    ) -> None:
        self.stored, self.files = stored, stored.files or (path,)
        self._path, self._series, self._place, self._stamps = path, series, place, then
        self._next_check = 0.0
        planes, height, width, channels = map(stored.length, ("TZ", "Y", "X", "CS"))
        self._by_region = stored.piece is not None and stored.orientation not in range(2, 9)
        decoded = (planes, height, width, channels)
        if stored.piece and self._by_region:
            check_extent(path.name, *decoded, stored.dtype.itemsize)
            self.piece, decoded = stored.piece, (1, *stored.piece, channels)
        check_size(path.name, *decoded, stored.dtype.itemsize)
        check_memory(f"Opening {path.name}", 2 * math.prod(decoded) * stored.dtype.itemsize)
        one = self._values(np.zeros((1, channels - (stored.alpha is not None)), stored.dtype))
        sides = (width, height) if stored.orientation in range(5, 9) else (height, width)
        identity = hashlib.sha256(ascii((path, series, then, stored.measured)).encode()).hexdigest()
        super().__init__(
            (planes, *sides, one.shape[-1]), one.dtype, identity, stored.coarser if self._by_region else ()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the pixels if they are in memory, and otherwise opens the file itself."""
        if self._whole is not None:
            return ArraySource, tuple(self._whole)
        return _reopened, (self._path, self._series)

    def read(self, planes: range, view: View | None = None, level: int = 0) -> Block:
        if not self._by_region:
            if (whole := self._whole) is None:
                self._whole = whole = _upright(self._read(None, None, 0), self.stored.orientation)
            return whole.cut(planes, view)
        # Slices that are asked for together are read together, as one chunk may hold many.
        slices, is_all = self.stored.length("Z"), planes == range(self.shape[0])
        if (
            self._whole is None
            and planes.step > 0
            and (is_all or planes[0] // slices == planes[-1] // slices)
        ):
            self._check_room(planes, view or View.whole(self.levels[level]))
            return self._read(None if is_all else planes, view, level)
        return super().read(planes, view, level)

    def release(self) -> None:
        self._whole = None

    def read_plane(self, plane: int, view: View, level: int) -> Block:
        pixels, valid = self._read(range(plane, plane + 1), view, level)
        return Block(pixels[0], None if valid is None else valid[0])

    def _read(self, planes: range | None, view: View | None, level: int) -> Block:
        """Planes of one time point, or all planes, as the file turns them."""
        stored = self.stored
        numbers, opaque = self._numbers(planes, view, level)
        if stored.alpha is not None:
            solid = numbers[..., stored.alpha] != 0
            numbers = np.delete(numbers, stored.alpha, axis=-1)
            opaque = valid_in_all(opaque, solid if solid.any() or self._uses_alpha else None)
        if stored.no_data is not None:
            opaque = valid_in_all(opaque, np.asarray((numbers != stored.no_data).any(axis=-1)))
        pixels = self._values(numbers)
        return Block(pixels, valid_in_all(opaque, finite_pixels(pixels)))

    def _numbers(self, planes: range | None, view: View | None, level: int) -> tuple[Array, Mask | None]:
        """(planes, rows, columns, stored channels), and what the file's mask leaves of them."""
        stored, place = self.stored, iter(self._place)
        view = view or View.whole(self.levels[level] if level else tuple(map(stored.length, "YX")))
        cuts = dict(zip("YX", view.slices, strict=True))
        if planes is not None:
            time_point, depth = divmod(planes[0], stored.length("Z"))
            cuts |= {
                "T": _one(time_point),
                "Z": slice(depth, depth + planes[-1] - planes[0] + 1, planes.step),
            }
        key = tuple(
            _one(next(place)) if axis == "P" else cuts.get(axis, slice(0, length, 1))
            for axis, length in zip(stored.axes, stored.shape, strict=True)
        )
        order = sorted(range(len(key)), key=lambda index: "PTZYXCS".index(stored.axes[index]))
        self._check_unchanged()
        with decoding(self._path.name, "an image"):
            numbers = stored.read(key, level).transpose(order).reshape(-1, *view.shape, stored.length("CS"))
            mask = stored.mask(key, level).reshape(view.shape) != 0 if stored.mask else None
        return numbers, None if mask is None else np.broadcast_to(mask, numbers.shape[:3])

    def _values(self, numbers: Array) -> Array:
        """What a viewer shows, except that ImageJ's files are taken as ImageJ measures them."""
        stored = self.stored
        if stored.convert:
            numbers = stored.convert(numbers)
        elif stored.measured:
            pass
        elif stored.palette is not None:
            numbers = _shown(stored.palette).take(numbers[..., 0], axis=0, mode="clip")
        elif stored.white_is_zero and numbers.dtype.kind in "bu":
            numbers = ~numbers if numbers.dtype.kind == "b" else 2 ** _bits(stored) - 1 - numbers
        return np.ascontiguousarray(numbers, stored_type(numbers.dtype))

    @cached_property
    def _uses_alpha(self) -> bool:
        """Some programs leave an unused alpha channel at zero. A slide's is taken at its word."""
        return self.nbytes > LARGEST_HELD or bool(
            self._numbers(None, None, 0)[0][..., self.stored.alpha].any()
        )

    def _check_unchanged(self) -> None:
        """A set may have thousands of files, so this takes at most a twentieth of the time."""
        if (start := time.monotonic()) < self._next_check:
            return
        try:
            unchanged = stamps(self.files) == self._stamps
        except OSError:
            unchanged = False
        if not unchanged:
            raise InputError(f"{self._path.name} has changed or moved since it was opened. Open it again.")
        if len(self.files) > 1:
            self._next_check = start + 20 * (time.monotonic() - start)


def _reopened(path: Path, series: int) -> Source:
    from pcnn_desktop.files.images import read_image

    return read_image(path, series).source


def stamps(files: tuple[Path, ...]) -> list[tuple[int, int]]:
    """The size and the time of the last change of each file."""
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]


def _one(index: int) -> slice:
    return slice(index, index + 1, 1)


def _with_known_axes(stored: Stored) -> Stored:
    """From the inside out, unknown axes stand for slices, time and positions, as far as those are free."""
    axes, size, interval = list(stored.axes), stored.pixel_size, stored.frame_interval
    for index in reversed(range(len(axes))):
        if axes[index] not in "PTZYXCS" or (axes[index] in "TZ" and axes[index] in axes[index + 1 :]):
            free = [axis for axis in "ZT" if axis not in axes] if stored.shape[index] > 1 else []
            axes[index] = free[0] if free else "P"
            size = size and (replace(size, z=None) if axes[index] == "Z" else size)
            interval = None if axes[index] == "T" else interval
    return replace(stored, axes="".join(axes), pixel_size=size, frame_interval=interval)


def _shown(palette: Array) -> Array:
    """One column if the palette is grey. An SEM's grey ramp may lend a few entries to coloured lettering."""
    if not np.ptp(palette, axis=1).any():
        return palette[:, :1]
    ramp = np.arange(len(palette))[:, None]
    is_ramp = len(palette) == 256 and (palette == ramp).all(axis=1).mean() > 0.75
    return ramp.astype(np.uint8) if is_ramp else palette


def _upright(block: Block, orientation: int) -> Block:
    if orientation not in range(2, 9):
        return block
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1

    def turn(planes: Array) -> Array:
        return np.ascontiguousarray(
            (planes.swapaxes(1, 2) if orientation > 4 else planes)[:, ::down, ::across]
        )

    return Block(turn(block.pixels), None if block.valid is None else turn(block.valid))


def _bits(stored: Stored) -> int:
    return stored.bits or 8 * stored.dtype.itemsize


def _header(stored: Stored, source: Source) -> dict[str, Any]:
    channels, size = source.shape[3], stored.pixel_size
    names, colours = stored.channel_names, stored.channel_colours
    if stored.rgb and 3 * len(names) == channels > 3:
        names = tuple(f"{name} {colour}" for name in names for colour in ("red", "green", "blue"))
    if size and stored.orientation in range(5, 9):
        size = replace(size, x=size.y, y=size.x)
    return {each.name: getattr(stored, each.name) for each in fields(Header)} | {
        "times": stored.length("T"),
        "rgb": stored.rgb or (stored.palette is not None and not stored.measured),
        "channel_names": names if len(names) == channels and any(names) else (),
        "channel_colours": colours if len(colours) == channels and _tell_apart(colours) else (),
        "pixel_size": size,
        "frame_interval": stored.frame_interval if stored.length("T") > 1 else None,
        "remarks": tuple(_remarks(stored)),
    }


def _tell_apart(colours: tuple[str, ...]) -> bool:
    """Programs that know no colours make them all white."""
    return "#000000" not in colours and len(set(colours)) >= min(len(colours), 2)


def _remarks(stored: Stored) -> Iterator[str]:
    number = {"f": " float", "i": " signed"}.get(stored.dtype.kind, "")
    yield f"{_bits(stored)}-bit{number} {stored.format}"
    yield from stored.remarks
    if stored.orientation in range(2, 9):
        yield "turned upright"
    if stored.measured and (stored.palette is not None or stored.white_is_zero):
        yield "stored values, without the display LUT"
    elif stored.white_is_zero and stored.dtype.kind in "bu":
        yield "stored as a negative"
    if stored.alpha is not None:
        yield "transparent pixels ignored"
    if stored.no_data is not None or stored.mask:
        yield "pixels with no data ignored"
