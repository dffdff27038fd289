"""Reading an image as its instrument stored it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, as_image, finite_pixels
from pcnn_desktop.core.limits import MAX_CHANNELS
from pcnn_desktop.files.opening import opened, starts_with
from pcnn_desktop.files.pictures import decode_picture
from pcnn_desktop.files.stored import Stored
from pcnn_desktop.files.tiff import TIFF_SIGNATURES, decode_tiff

_SWAPPED = "; planes and channels swapped"


def read_image(path: Path | str, *, swap_axes: bool = False) -> Image:
    """The stored values of an image file, upright and with no alpha, whatever its name ends in.

    With `swap_axes`, what the file calls planes become channels, and its channels become planes.
    """
    path = Path(path)
    stored = read_stored(path)
    image = as_image(_values(stored), path.name)
    valid = image.valid
    # Some programs leave an unused alpha channel at zero.
    if stored.opaque is not None and stored.opaque.any() and not stored.opaque.all():
        valid = np.ascontiguousarray(stored.opaque if valid is None else valid & stored.opaque)
    image = replace(
        image,
        valid=valid,
        rgb=stored.rgb or (stored.palette is not None and not stored.measured),
        channel_names=stored.channel_names,
        pixel_size=stored.pixel_size,
        path=path.absolute(),
    )
    image = replace(image, reading=f"{_layout(image)}; {_source(stored, image)}")
    return swap_planes_and_channels(image) if swap_axes else image


def read_stored(path: Path) -> Stored:
    """Decode a file by its first bytes."""
    with opened(path, "an image") as file:
        decode = decode_tiff if starts_with(file, *TIFF_SIGNATURES) else decode_picture
        return decode(file, path.name)


def swap_planes_and_channels(image: Image) -> Image:
    """For a file that holds its channels as planes, or its planes as channels."""
    if image.planes > MAX_CHANNELS:
        raise InputError(
            f"{image.name} has {image.planes} planes, and the limit is {MAX_CHANNELS} channels. "
            "Keep them as planes."
        )
    pixels = np.ascontiguousarray(image.pixels.swapaxes(0, 3))
    valid = finite_pixels(pixels)
    if image.valid is not None:
        clear = (~image.valid & np.isfinite(image.pixels).all(axis=-1)).any(axis=0)
        if clear.any():
            valid = (np.ones(pixels.shape[:3], bool) if valid is None else valid) & ~clear
    swapped = replace(image, pixels=pixels, valid=valid, rgb=False, channel_names=())
    _, separator, source = image.reading.partition("; ")
    rest = separator + source
    rest = rest.removesuffix(_SWAPPED) if is_swapped(image) else rest + _SWAPPED
    return replace(swapped, reading=_layout(swapped) + rest)


def is_swapped(image: Image) -> bool:
    """Whether reading its file again needs `swap_axes`."""
    return image.reading.endswith(_SWAPPED)


def _values(stored: Stored) -> Array:
    """What a viewer shows, except that ImageJ's files are taken as ImageJ measures them."""
    pixels = stored.pixels
    if stored.measured:
        return pixels
    if stored.palette is not None:
        return stored.palette.take(pixels[..., 0], axis=0, mode="clip")
    if stored.white_is_zero and pixels.dtype.kind in "bu":
        return ~pixels if pixels.dtype.kind == "b" else 2**stored.bits - 1 - pixels
    return pixels


def _layout(image: Image) -> str:
    height, width = image.shape
    planes = f"{image.planes} planes of " if image.planes > 1 else ""
    channels = "RGB" if image.rgb else "grey" if image.channels == 1 else f"{image.channels} channels"
    return f"{planes}{width} × {height}, {channels}"


def _source(stored: Stored, image: Image) -> str:
    number = {"f": " float", "i": " signed"}.get(stored.pixels.dtype.kind, "")
    remarks = [f"{stored.bits}-bit{number} {stored.format}", *stored.remarks]
    if stored.measured and (stored.palette is not None or stored.white_is_zero):
        remarks.append("stored values, without the display LUT")
    elif stored.white_is_zero and stored.pixels.dtype.kind in "bu":
        remarks.append("stored as a negative")
    if image.valid is not None:
        ignored = image.valid.size - np.count_nonzero(image.valid)
        remarks.append(f"{ignored:,} transparent or NaN pixels ignored")
    return "; ".join(remarks)
