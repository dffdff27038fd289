"""Writing images as PNG or TIFF, with every value, the axes, the spacings and the georeference kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Header, Image
from pcnn_desktop.core.threads import cores
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.images.tiff.geotiff import band_name_tag, georeference_tags
from pcnn_desktop.files.png import write_png
from pcnn_desktop.files.records import NOTE_KEY, FileNote
from pcnn_desktop.files.stamp import STAMP
from pcnn_desktop.files.suffixes import LABEL_SUFFIXES


def write_image(
    path: Path | str,
    pixels: Array,
    like: Header | None = None,
    *,
    rgb: bool = False,
    palette: Bytes | None = None,
    classes: Sequence[PixelClass] = (),
    channel_names: Sequence[str] = (),
    stamped: bool = False,
) -> None:
    """Write (planes, height, width, channels) in the format that the name ends in.

    A PNG takes one plane of 8-bit RGB or of 8- or 16-bit grey. A TIFF takes anything, and opens in ImageJ
    as a hyperstack with the axes and spacings of the image that it is `like`. `palette`, (256, 3), gives the
    colours of one 8-bit channel. A batch passes over a `stamped` file.
    """
    path, like = Path(path), like or Header()
    pixel_size = like.pixel_size
    texts = ({"Software": STAMP} if stamped else {}) | {NOTE_KEY: FileNote(tuple(classes), pixel_size).text()}
    check_format(path, len(pixels), pixels.shape[-1], pixels.dtype, rgb=rgb)
    with atomic(path) as file:
        if path.suffix.lower() == ".png":
            write_png(file, pixels[0] if rgb else pixels[0, ..., 0], palette, pixel_size, texts)
        else:
            _write_tiff(file, pixels, rgb, palette, like, texts, channel_names)


def save_image(image: Image, path: Path) -> None:
    """Write an image's own values, so that they read back as they are."""
    check_format(path, image.planes, image.channels, image.dtype, rgb=image.rgb)
    pixels = image.source.read(range(image.planes)).pixels
    write_image(path, pixels, image, rgb=image.rgb, channel_names=() if image.rgb else image.channel_names)


def check_format(path: Path, planes: int, channels: int, dtype: np.dtype[Any], *, rgb: bool = False) -> None:
    """Refuse a name whose format cannot hold such an image."""
    if path.suffix.lower() not in LABEL_SUFFIXES:
        raise InputError(f"{path.name} would not keep the values exactly. End its name in .png or .tif.")
    as_png = path.suffix.lower() == ".png"
    if as_png and planes > 1:
        raise InputError(f"{path.name} cannot hold {planes} planes. End its name in .tif.")
    if as_png and (dtype.char not in ("B" if rgb else "BH") or (channels > 1 and not rgb)):
        kind = "RGB" if rgb else "grey" if channels == 1 else f"{channels} channels"
        raise InputError(f"{path.name} cannot hold {kind} of type {dtype}. End its name in .tif.")


def _write_tiff(
    file: BinaryIO,
    pixels: Array,
    rgb: bool,
    palette: Bytes | None,
    like: Header,
    texts: dict[str, str],
    channel_names: Sequence[str],
) -> None:
    size, times = like.pixel_size, 1 if len(pixels) % like.times else like.times
    pages = pixels if rgb else np.moveaxis(pixels, -1, 1)
    pages = pages.reshape(times, -1, *pages.shape[1:])
    fields: dict[str, Any] = dict(texts)
    options: dict[str, Any] = {"photometric": "rgb" if rgb else "minisblack"}
    extras: dict[str, Any] = {"Labels": [*channel_names] * len(pixels)} if channel_names else {}
    if pixels.itemsize > 1 and (shown := _display_range(pixels)):
        fields |= {"min": shown[0], "max": shown[1]}
        extras["Ranges"] = shown * pixels.shape[-1]
    if palette is not None:
        options = {"photometric": "palette", "colormap": palette.T.astype(np.uint16) * 257}
    if size and all(1e-9 < side < 1e9 for side in (size.x, size.y)):
        fields["unit"] = "".join(c if c.isascii() and c.isalnum() else rf"\u{ord(c):04X}" for c in size.unit)
        options |= {"resolution": (1 / size.x, 1 / size.y), "resolutionunit": "none"}
        fields |= {"spacing": size.z} if size.z else {}
    if times > 1 and like.frame_interval:
        fields["finterval"] = like.frame_interval
    description: str | None = tifffile.imagej_description(
        pages.shape, axes="TZYXS" if rgb else "TZCYX", **fields
    )
    tags: list[Any] = [*tifffile.imagej_metadata_tag(extras, "<")]
    if like.georeference:
        tags += georeference_tags(like.georeference)
        if len(pixels) == 1 and pixels.shape[-1] > 1 and not rgb:
            # A GIS reads the samples of one page as bands, and further pages as other images.
            description, options["planarconfig"] = STAMP * ("Software" in texts) or None, "separate"
            tags = [*georeference_tags(like.georeference), band_name_tag(tuple(channel_names))]
    tifffile.imwrite(
        file,
        pages,
        byteorder="<",
        bigtiff=pixels.nbytes > 3.9e9,
        description=description,
        metadata=None,
        extratags=tags,
        compression=None if pixels.dtype.kind == "f" else "zlib",
        compressionargs={"level": 1},
        maxworkers=cores(),
        **options,
    )


def _display_range(pixels: Array) -> list[float]:
    """The least and the greatest value, without which ImageJ may show a deep image black."""
    ends = [float(extreme.reduce(pixels, axis=None)) for extreme in (np.fmin, np.fmax)]
    return ends if np.isfinite(ends).all() else []
