"""Decoding PNG, JPEG, BMP, GIF, WebP and the PNM family. Pillow reads every header."""

from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageSequence

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.files.calibration import size_from_dpi
from pcnn_desktop.files.records import NOTE_KEY, FileNote
from pcnn_desktop.files.stored import Stored, check_header

PIL.Image.MAX_IMAGE_PIXELS = None  # check_header applies our own, higher limit.

_FORMATS = {"PNG": "PNG", "JPEG": "JPEG", "BMP": "BMP", "GIF": "GIF", "WEBP": "WebP", "PPM": "PNM"}
_ORIENTATION = 274
_PNG_BIT_DEPTH = 24


def decode_picture(file: BinaryIO, name: str) -> Stored:
    """Any image but a TIFF. The frames of an animation are its planes."""
    try:
        picture = PIL.Image.open(file, formats=list(_FORMATS))
    except PIL.UnidentifiedImageError:
        raise InputError(
            f"{name} is not an image that can be read. Save it as TIFF, PNG, JPEG, BMP, GIF, WebP or PNM."
        ) from None
    kind = _FORMATS.get(picture.format or "", "JPEG")  # Pillow calls a camera's JPEG with a preview MPO.
    frames = 1 if kind == "JPEG" else getattr(picture, "n_frames", 1)
    channels = 3 if picture.mode == "P" else len(picture.getbands())
    check_header(name, frames, picture.height, picture.width, channels, 1 + picture.mode.startswith("I"))
    orientation = picture.getexif().get(_ORIENTATION) if "exif" in picture.info else None
    note = FileNote.read(picture.info.get(NOTE_KEY))
    pixel_size = note.pixel_size or size_from_dpi(*map(float, picture.info.get("dpi", (0, 0))))
    if picture.mode == "P" and frames == 1:
        stored = _indexed(picture, kind)
    elif kind == "PNG" and frames == 1:
        stored = _png(file)
    elif kind == "PNM" and picture.mode != "1":
        stored = _pnm(file)
    else:
        stored = _frames(picture, kind, frames)
    stored = replace(stored, pixel_size=pixel_size, classes=note.classes)
    return replace(stored, measured=NOTE_KEY in picture.info, lossy=kind == "JPEG").upright(orientation)


def _indexed(picture: PIL.Image.Image, kind: str) -> Stored:
    numbers = np.asarray(picture)[None, ..., None]
    opaque = None
    if picture.has_transparency_data:
        opaque = np.asarray(picture.convert("RGBA").getchannel("A"))[None] > 0
    colours = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
    return Stored(numbers, kind, 8, opaque, palette=np.pad(colours, ((0, 256 - len(colours)), (0, 0))))


def _png(file: BinaryIO) -> Stored:
    """Pillow would cut 16-bit colour to 8 bits. Both libraries stretch fewer than 8 bits up to 255."""
    file.seek(0)
    data = file.read()
    bits = data[_PNG_BIT_DEPTH]
    pixels = np.atleast_3d(imagecodecs.png_decode(data))[None]
    return _without_alpha(pixels // (255 // (2**bits - 1)) if bits < 8 else pixels, "PNG", bits)


def _pnm(file: BinaryIO) -> Stored:
    """Pillow would rescale the values."""
    import cv2

    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("pixels are missing")
    return _without_alpha(np.atleast_3d(pixels)[None, ..., ::-1], "PNM", 8 * pixels.itemsize)


def _frames(picture: PIL.Image.Image, kind: str, frames: int) -> Stored:
    remarks = ("CMYK turned into RGB",) if picture.mode == "CMYK" else ()
    mode = picture.mode
    if mode in ("P", "CMYK", "RGB"):
        mode = "RGBA" if picture.has_transparency_data else "RGB"
    planes = [
        np.atleast_3d(np.asarray(frame if frame.mode == mode else frame.convert(mode)))
        for _, frame in zip(range(frames), PIL.ImageSequence.Iterator(picture), strict=False)
    ]
    pixels = planes[0][None] if frames == 1 else np.stack(planes)
    return replace(_without_alpha(pixels, kind, 1 if mode == "1" else 8 * pixels.itemsize), remarks=remarks)


def _without_alpha(pixels: Array, kind: str, bits: int) -> Stored:
    channels = pixels.shape[-1]
    if channels in (2, 4):
        return Stored(pixels[..., :-1], kind, bits, pixels[..., -1] > 0, rgb=channels == 4)
    return Stored(pixels, kind, bits, rgb=channels == 3)
