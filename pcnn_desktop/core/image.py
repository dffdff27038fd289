"""Images as they are stored, and the single planes that methods work on."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CHANNELS, check_size
from pcnn_desktop.core.threads import bands, spread

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class PixelSize:
    """The width and height of one pixel, in `unit`."""

    x: float
    y: float
    unit: str


@dataclass(frozen=True, eq=False)
class Plane:
    """One plane, (height, width, channels), of stored values of any real type. Nothing writes to it.

    `valid` is False where a pixel is ignored, and None if none is. Every NaN and infinity is ignored.
    `stride` is above 1 in a preview, which holds every `stride`-th pixel of the real plane.
    """

    pixels: Array
    valid: Mask | None = None
    rgb: bool = False
    stride: int = 1
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def channels(self) -> int:
        """The number of channels."""
        return self.pixels.shape[2]

    def remember(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something that depends on this plane alone once, and keep it between strokes."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def reduced(self, stride: int) -> "Plane":
        """Every `stride`-th pixel, for a preview."""

        def reduce() -> Plane:
            valid = None if self.valid is None else self.valid[::stride, ::stride].copy()
            return Plane(self.pixels[::stride, ::stride].copy(), valid, self.rgb, self.stride * stride)

        return self if stride == 1 else self.remember(("reduced", stride), reduce)


@dataclass(frozen=True, eq=False)
class Image:
    """Stored values, (planes, height, width, channels): upright, in native byte order, with no alpha.

    `valid`, (planes, height, width), is False at transparent, NaN and infinite pixels, and None if there
    are none. `rgb` says that the three channels are red, green and blue. `reading` tells the user, in a
    line, how the file was understood.
    """

    pixels: Array
    name: str = "The image"
    valid: Mask | None = None
    rgb: bool = False
    channel_names: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    reading: str = ""
    path: Path | None = None

    @property
    def planes(self) -> int:
        """The number of planes."""
        return self.pixels.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self.pixels.shape[1], self.pixels.shape[2]

    @property
    def channels(self) -> int:
        """The number of channels."""
        return self.pixels.shape[3]

    @property
    def stem(self) -> str:
        """What to name a file after that is made from this image."""
        return self.path.stem if self.path else re.sub(r"[^\w.-]+", "-", self.name).strip("-.") or "image"

    def channel_name(self, channel: int) -> str:
        """The file's name for a channel, counted from 0, or else a plain one."""
        if self.channel_names:
            return self.channel_names[channel]
        return ("Red", "Green", "Blue")[channel] if self.rgb else f"Channel {channel + 1}"

    def plane(self, index: int = 0, ignore: Mask | None = None) -> Plane:
        """One plane, without the pixels of an Ignore region, (height, width)."""
        valid = None if self.valid is None else self.valid[index]
        if ignore is not None:
            valid = ~ignore if valid is None else valid & ~ignore
        return Plane(self.pixels[index], valid, self.rgb)


def finite_pixels(pixels: Array) -> Mask | None:
    """Where every channel, the last axis, is finite. None if that is everywhere."""
    if pixels.dtype.kind != "f":
        return None
    flat = pixels.reshape(-1)

    def sums_to_a_number(part: slice) -> bool:
        # NaN and infinity survive a sum, which is the quickest pass over the pixels.
        with np.errstate(over="ignore", invalid="ignore"):
            return bool(np.isfinite(np.einsum("i->", flat[part])))

    if all(spread(sums_to_a_number, bands(len(flat), 2**21))):
        return None
    finite = np.asarray(np.isfinite(pixels).all(axis=-1))
    return None if finite.all() else finite


def as_image(source: Image | ArrayLike, name: str = "The image") -> Image:
    """An image from an array of (height, width), (height, width, channels), or that with planes first."""
    if isinstance(source, Image):
        return _vetted(source)
    try:
        pixels = np.asarray(source)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths. Pass a rectangular array.") from error
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{name} is not an array of real numbers. Read a file with read_image first.")
    if pixels.ndim not in (2, 3, 4):
        raise InputError(
            f"{name} has the shape {pixels.shape}. Pass (height, width) or (height, width, channels)."
        )
    if pixels.ndim == 3 and pixels.shape[2] > MAX_CHANNELS:
        raise InputError(
            f"{name} has {pixels.shape[2]} channels, and the limit is {MAX_CHANNELS}. If it is a stack, "
            "pass (planes, height, width, channels), as in stack[..., None]."
        )
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim == 3:
        pixels = pixels[None]
    planes, height, width, channels = pixels.shape
    check_size(name, planes, height, width, channels, pixels.itemsize)
    stored = {"?": np.uint8, "e": np.float32, "g": np.float64}.get(pixels.dtype.char)
    pixels = np.ascontiguousarray(pixels, stored or pixels.dtype.newbyteorder("="))
    valid = finite_pixels(pixels)
    if isinstance(source, np.ma.MaskedArray) and np.ma.is_masked(source):
        unmasked = ~np.ma.getmaskarray(source).reshape(pixels.shape).any(axis=-1)
        valid = np.asarray(unmasked if valid is None else valid & unmasked)
    return Image(pixels, name, valid, rgb=channels == 3)


def _vetted(image: Image) -> Image:
    """A user can build an image, or crop one with `replace`, and kernels trust what they are given."""
    plain = as_image(image.pixels, image.name)
    valid = plain.valid
    if image.valid is not None:
        if image.valid.shape != plain.pixels.shape[:3]:
            raise InputError(f"{image.name} has a `valid` that does not match its pixels. Crop both alike.")
        valid = np.ascontiguousarray(image.valid if valid is None else image.valid & valid, bool)
    return replace(image, pixels=plain.pixels, valid=valid, rgb=image.rgb and plain.rgb)
