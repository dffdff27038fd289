"""Images, with their axes and what their files say of them, and the single planes that methods work on."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import LARGEST_HELD, MAX_GUESSED_CHANNELS, check_size
from pcnn_desktop.core.source import ArraySource, PartSource, Source, finite_pixels, stored_type, valid_in_all
from pcnn_desktop.core.view import View

Derived = TypeVar("Derived")

REDUCED_PIXELS = 2**24
"""The size of the copy that stands in for the coarse levels that a slide lacks."""


@dataclass(frozen=True)
class PixelSize:
    """The width and height of one pixel, and the step from slice to slice if it is known, in `unit`."""

    x: float
    y: float
    unit: str
    z: float | None = None


@dataclass(frozen=True)
class Georeference:
    """Where an image lies on a map.

    `transform` is (a, b, c, d, e, f): the corner of the pixel at (row, column) is at x = a column + b row + c
    and y = d column + e row + f. The rest are the three GeoTIFF tags that name the coordinate system.
    """

    transform: tuple[float, ...]
    keys: tuple[int, ...] = ()
    numbers: tuple[float, ...] = ()
    text: str = ""

    def of_part(self, top: float, left: float, down: float, across: float) -> "Georeference":
        """That of a part which starts at this corner, and whose pixels span this many rows and columns."""
        a, b, c, d, e, f = self.transform
        x, y = a * left + b * top + c, d * left + e * top + f
        return replace(self, transform=(a * across, b * down, x, d * across, e * down, y))


@dataclass(frozen=True, eq=False)
class Plane:
    """One plane, (height, width, channels), of stored values of any real type. Nothing writes to it.

    `valid` is False where a pixel is ignored, and None if none is. Every NaN and infinity is ignored.
    `stride` is above 1 in a preview, which holds every `stride`-th pixel of the real plane.

    A method that takes volumes may get all the slices of one: (slices, height, width, channels), whose
    `spacing` is the size of a voxel along those three axes, with 1 for the shorter side of a pixel.
    """

    pixels: Array
    valid: Mask | None = None
    rgb: bool = False
    stride: int = 1
    spacing: tuple[float, ...] = (1.0, 1.0)
    patch: int | None = None
    """In a mosaic of patches that stands for a larger plane, their side."""
    whole: "Plane | None" = None
    """In a slab, what it is cut from, whose features and guesses a method may use for it."""
    corner: tuple[int, ...] = (0, 0, 0)
    """The slice, the row and the column at which a slab or a tile starts."""
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """(height, width), or (slices, height, width)."""
        return self.pixels.shape[:-1]

    @property
    def channels(self) -> int:
        """The number of channels."""
        return self.pixels.shape[-1]

    def remember(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something that depends on this plane alone once, and keep it between strokes."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def slab(self, box: View) -> "Plane":
        """A box of it, which is a preview if the box has a stride."""
        valid = None if self.valid is None else self.valid[box.slices].copy()
        corner = (0, *(each.start for each in box.slices))[-3:]
        spacing = (*(each / box.stride for each in self.spacing[:-2]), *self.spacing[-2:])
        pixels = self.pixels[box.slices].copy()
        return Plane(pixels, valid, self.rgb, box.stride, spacing, whole=self, corner=corner)

    def slice(self, index: int) -> "Plane":
        """One slice of a volume."""
        valid = None if self.valid is None else self.valid[index]
        return replace(self, pixels=self.pixels[index], valid=valid, spacing=self.spacing[1:], whole=None)

    def reduced(self, stride: int) -> "Plane":
        """Every `stride`-th pixel, for a preview."""

        def reduce() -> Plane:
            valid = None if self.valid is None else self.valid[::stride, ::stride].copy()
            return Plane(self.pixels[::stride, ::stride].copy(), valid, self.rgb, self.stride * stride)

        return self if stride == 1 else self.remember(("reduced", stride), reduce)


@dataclass(frozen=True, eq=False, kw_only=True)
class Header:
    """What is known of an image apart from its pixels."""

    name: str = "The image"
    times: int = 1
    """The number of time points. Each has the same number of slices."""
    rgb: bool = False
    """Whether the three channels are red, green and blue."""
    channel_names: tuple[str, ...] = ()
    channel_colours: tuple[str, ...] = ()
    """As "#rrggbb", if the file says how to show its channels."""
    pixel_size: PixelSize | None = None
    frame_interval: float | None = None
    """The seconds from one time point to the next."""
    georeference: Georeference | None = None
    remarks: tuple[str, ...] = ()
    """Phrases for the user on how the file was understood. No code reads them."""
    path: Path | None = None
    """The file or folder that it was read from."""
    channel_files: tuple[Path, ...] = ()
    """The files that were joined as its channels, if any were. `path` is then the first."""
    series: int = 0
    series_name: str = ""
    """Empty unless the file has several series."""
    swapped: bool = False
    """Whether the file's planes were taken as channels, and its channels as planes."""


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Image(Header):
    """Stored values, (planes, height, width, channels): upright, in native byte order, with no alpha.

    It is made from an array or a `source`, and `dataclasses.replace` reads nothing. A plane is one slice at
    one time, and the planes run through the slices of each time point in turn. Transparent, NaN and infinite
    pixels are not valid.
    """

    source: Source

    def __init__(
        self,
        pixels: ArrayLike | None = None,
        name: str = "The image",
        valid: Mask | None = None,
        *,
        source: Source | None = None,
        **header: Any,
    ) -> None:
        if source is None or pixels is not None or valid is not None:
            if source is not None:  # `replace` was given one of the two, or both.
                pixels = source.whole().pixels if pixels is None else pixels
                valid = source.whole().valid if valid is None else valid
            source = _array_source(pixels, valid, name)
        planes, _, _, channels = source.shape
        header["rgb"] = header.get("rgb", False) and channels == 3
        header["channel_names"] = _distinct(header.get("channel_names", ()))
        if planes % header.get("times", 1):
            header["times"] = 1
        super().__init__(name=name, **header)
        object.__setattr__(self, "source", source)

    def __repr__(self) -> str:
        return f"<Image {self.name}: {self.reading}>"

    @property
    def identity(self) -> Hashable:
        """Equal for images that hold the same pixels because they come from the same place."""
        return self.source.identity

    @property
    def planes(self) -> int:
        """The number of planes."""
        return self.source.shape[0]

    @property
    def slices(self) -> int:
        """The number of planes at each time point."""
        return self.planes // self.times

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self.source.shape[1:3]

    @property
    def channels(self) -> int:
        """The number of channels."""
        return self.source.shape[3]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self.source.dtype

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis, in the order of `pixels`, whose planes are T and Z together."""
        return dict(zip("TZYXC", (self.times, self.slices, *self.shape, self.channels), strict=True))

    @property
    def pixels(self) -> Array:
        """All the values, read on first use and then kept. The product itself reads by plane or region."""
        return self.source.whole().pixels

    @property
    def valid(self) -> Mask | None:
        """(planes, height, width), read with `pixels`. None if every pixel is valid."""
        return self.source.whole().valid

    @property
    def is_volume(self) -> bool:
        """Whether it has several slices and the step between them."""
        return self.slices > 1 and self.pixel_size is not None and self.pixel_size.z is not None

    def as_volume(self) -> "Image":
        """With slices as thick as a pixel is wide, unless it has a z step."""
        size = self.pixel_size or PixelSize(1, 1, "pixel")
        return replace(self, pixel_size=replace(size, z=size.z or size.x))

    @property
    def layout(self) -> str:
        """Its axes in words."""
        depth = "slices" if self.times > 1 or self.is_volume else "planes"
        counts = "".join(
            f"{n} {of} of " for n, of in ((self.times, "time points"), (self.slices, depth)) if n > 1
        )
        channels = "RGB" if self.rgb else "grey" if self.channels == 1 else f"{self.channels} channels"
        return f"{counts}{self.shape[1]} × {self.shape[0]}, {channels}"

    @property
    def reading(self) -> str:
        """A line that tells the user how the file was understood."""
        return "; ".join((self.layout, *self.remarks, *["planes and channels swapped"] * self.swapped))

    @property
    def stem(self) -> str:
        """What to name a file after that is made from this image."""
        stem = self.path.stem if self.path else re.sub(r"[^\w.-]+", "-", self.name).strip("-.") or "image"
        return f"{stem}-series-{self.series}" if self.path and self.series_name else stem

    def channel_name(self, channel: int) -> str:
        """The file's name for a channel, counted from 0, or else a plain one."""
        if self.channel_names:
            return self.channel_names[channel]
        return ("Red", "Green", "Blue")[channel] if self.rgb else f"Channel {channel + 1}"

    def plane_index(self, time: int, depth: int) -> int:
        """The plane of a slice at a time point. All three count from 0."""
        return time * self.slices + depth

    def time_and_depth(self, plane: int) -> tuple[int, int]:
        """The inverse of `plane_index`."""
        return divmod(plane, self.slices)

    def plane(self, index: int = 0, ignore: Mask | None = None, view: View | None = None) -> Plane:
        """One plane, or a view of it, without the pixels of an Ignore region of the same shape."""
        index = range(self.planes)[index]
        pixels, known = self.source.read(range(index, index + 1), view)
        valid = None if known is None else known[0]
        if ignore is not None:
            valid = ~ignore if valid is None else valid & ~ignore
        return Plane(pixels[0], valid, self.rgb)

    def volume(self, planes: range, ignore: Mask | None = None, view: View | None = None) -> Plane:
        """As `plane`, of several slices together. With no z step, a voxel is a cube."""
        pixels, valid = self.source.read(planes, view)
        if ignore is not None:
            valid = np.broadcast_to(~ignore, pixels.shape[:3]).copy() if valid is None else valid & ~ignore
        size, stride = self.pixel_size or PixelSize(1, 1, ""), view.stride if view else 1
        side = min(size.x, size.y)
        spacing = (size.z or side) * planes.step / stride / side, size.y / side, size.x / side
        return Plane(pixels, valid, self.rgb, spacing=spacing)

    @property
    def lacks_levels(self) -> bool:
        """Whether it is a slide with no coarse level, which would be read through for every picture."""
        return self._copy_step > 2 and not self.source.in_memory

    def reading_through(self, index: int) -> Iterator[float]:
        """Finish the copy of a plane that stands in for such levels, giving the share done as it goes."""
        if self.lacks_levels:
            copy = self.source.reduced(index, len(self.source.levels) - 1, self._copy_step)
            while copy.share < 1:
                yield copy.share
                copy.read_on()

    def overview(self, index: int, view: View) -> Plane:
        """As `plane` of a view, but from the coarsest level that still has a pixel for each of the view's.

        If it `lacks_levels`, a far view is rough until the end of `reading_through`.
        """
        levels, width = self.source.levels, self.shape[1]
        level = max(n for n, (_, columns) in enumerate(levels) if round(width / columns) <= view.stride)
        far = self._copy_step <= view.stride * levels[-1][1] // width
        if self.lacks_levels and far and min(view.shape) > 32:  # A tiny view touches few tiles.
            copy = self.source.reduced(index, len(levels) - 1, self._copy_step)
            rows, columns = (each // self._copy_step for each in self._nearest(view, len(levels) - 1))
            cut = np.ix_(rows, columns)
            return Plane(copy.pixels[cut], valid_in_all(copy.valid[cut]), self.rgb)
        if self.source.in_memory or not level:
            return self.plane(index, view=view)
        rows, columns = self._nearest(view, level)
        box = View(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)
        pixels, valid = self.source.read(range(index, index + 1), box, level)
        cut = np.ix_(rows - box.top, columns - box.left)
        return Plane(pixels[0][cut], None if valid is None else valid[0][cut], self.rgb)

    @property
    def _copy_step(self) -> int:
        return math.ceil(math.sqrt(math.prod(self.source.levels[-1]) / REDUCED_PIXELS))

    def _nearest(self, view: View, level: int) -> list[Array]:
        """The rows and the columns of a level that are nearest to a view's."""
        sides = zip(view.slices, self.source.levels[level], self.shape, strict=True)
        return [np.arange(cut.start, cut.stop, cut.step) * side // full for cut, side, full in sides]

    def part(
        self,
        planes: range | None = None,
        view: View | None = None,
        channels: Sequence[int] | None = None,
        level: int = 0,
    ) -> "Image":
        """Some planes, a rectangle, some channels or a coarser level, as an image. This reads nothing.

        `view` counts the pixels of the level.
        """
        planes = range(self.planes) if planes is None else planes
        kept = tuple(range(self.channels) if channels is None else channels)
        rows, columns = self.source.levels[level]
        view = view or View.whole((rows, columns))
        down, across = self.shape[0] / rows, self.shape[1] / columns
        corner, spans = (view.top * down, view.left * across), (view.stride * down, view.stride * across)
        whole_times = planes.step == 1 and planes.start % self.slices == len(planes) % self.slices == 0
        size, uncut = self.pixel_size, kept == tuple(range(self.channels))
        return replace(
            self,
            source=PartSource(self.source, planes, kept, view, level),
            times=len(planes) // self.slices if whole_times else 1,
            rgb=self.rgb and uncut,
            channel_names=self.channel_names if uncut else tuple(map(self.channel_name, kept)),
            channel_colours=self.channel_colours and tuple(self.channel_colours[each] for each in kept),
            pixel_size=size and replace(size, y=size.y * spans[0], x=size.x * spans[1]),
            georeference=self.georeference and self.georeference.of_part(*corner, *spans),
        )

    def held(self) -> "Image":
        """This image, read into memory unless it is very large, so that it outlasts its file."""
        if self.source.nbytes <= LARGEST_HELD:
            self.source.whole()
        return self


def as_image(source: Image | ArrayLike, name: str = "The image", *, channels_last: bool = False) -> Image:
    """An image from an array of (height, width), (height, width, channels), or that with planes first.

    A long third axis may be a stack's width, so it is taken for channels only if `channels_last` confirms it.
    """
    if not isinstance(source, Image):
        return Image(source=_array_source(source, None, name, channels_last), name=name, rgb=True)
    if source.source.in_memory and source.dtype.kind == "f":
        # A user may have written NaN into `pixels`, and kernels trust `valid`.
        finite, valid = finite_pixels(source.pixels), source.valid
        if finite is not None and (valid is None or (valid & ~finite).any()):
            return replace(source, source=ArraySource(source.pixels, valid_in_all(finite, valid)))
    return source


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Channels are chosen and measured by name, so a missing or repeated name takes its channel's number."""
    return tuple(
        name if name and names.count(name) == 1 else f"{name or 'Channel'} {number}"
        for number, name in enumerate(names, 1)
    )


def _array_source(
    given: ArrayLike | None, valid: Mask | None, name: str, channels_last: bool = False
) -> ArraySource:
    try:
        pixels = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths. Pass a rectangular array.") from error
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{name} is not an array of real numbers. Read a file with read_image first.")
    if pixels.ndim not in (2, 3, 4):
        raise InputError(
            f"{name} has the shape {pixels.shape}. Pass (height, width) or (height, width, channels)."
        )
    if pixels.ndim == 3 and pixels.shape[2] > MAX_GUESSED_CHANNELS and not channels_last:
        raise InputError(
            f"{name} may have {pixels.shape[2]} channels, or be a stack. Pass (planes, height, width, "
            "channels), as in stack[..., None] or bands[None]."
        )
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim == 3:
        pixels = pixels[None]
    planes, height, width, channels = pixels.shape
    check_size(name, planes, height, width, channels, pixels.itemsize)
    if valid is not None and valid.shape != pixels.shape[:3]:
        raise InputError(f"{name} has a `valid` that does not match its pixels. Crop both alike.")
    pixels = np.ascontiguousarray(pixels, stored_type(pixels.dtype))
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        valid = valid_in_all(valid, np.asarray(~np.ma.getmaskarray(given).reshape(pixels.shape).any(axis=-1)))
    return ArraySource(pixels, valid_in_all(finite_pixels(pixels), valid))
