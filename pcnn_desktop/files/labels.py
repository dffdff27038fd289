"""Label images: written with the class numbers as their values, and read in the forms that people make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.classes import PixelClass, colour_table, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Header, Image
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.files.images import read_stored
from pcnn_desktop.files.images.file_source import images_of
from pcnn_desktop.files.object_ids import as_object_ids, looks_like_ids
from pcnn_desktop.files.stamp import is_stamped
from pcnn_desktop.files.suffixes import TIFF_SUFFIXES
from pcnn_desktop.files.writing import write_image

MASK_CLASSES = (replace(default_class(1), name="Background"), replace(default_class(2), name="Object"))
FEWEST_TRUE_OBJECTS, FEWEST_SAMPLED_OBJECTS = 5, 8
"""Fewer compact patches, each of its own number, are taken for classes. Samples often look like that."""

_NEAR = 24
"""How far, in 8-bit levels, a colour in a JPEG may be from the one that was meant."""


@dataclass(frozen=True, eq=False)
class LabelImage:
    """Class numbers, (planes, height, width), with 0 for none, and the classes that they stand for.

    The numbers are uint8, or uint16 if one is past 255; those past 255 have no class. `order`, of the same
    shape, has the number of the stroke that drew each pixel, and is None if they count as one stroke.
    `ids`, if there are outlines, has the number of the whole object that each pixel is of, or 0.
    """

    labels: Array
    classes: tuple[PixelClass, ...]
    order: Array | None = None
    ids: Array | None = None


@dataclass(frozen=True, eq=False)
class StoredNumbers:
    """A file's own numbers, (planes, height, width, channels), with no palette applied and nothing inverted.

    The other fields are those of `Stored`. `opaque` is None if no pixel is transparent.
    """

    pixels: Array
    opaque: Mask | None
    rgb: bool
    palette: Bytes | None
    measured: bool
    lossy: bool
    bits: int
    classes: tuple[PixelClass, ...]


def read_numbers(path: Path, image: Image | None = None) -> StoredNumbers:
    """What a file of labels or ids holds. If it has several series, the one of the `image` that it is for."""
    found = read_stored(path)
    stored = found[image.series if image and image.series < len(found) else 0]
    # Given three or four planes as a bare array, tifffile calls them the colours of one.
    if image and stored.axes == "SYX" and stored.length("S") == image.planes:
        stored = replace(stored, axes="ZYX", rgb=False, alpha=None)
    numbers = next(images_of(replace(stored, measured=True), path, 0))
    return StoredNumbers(
        numbers.pixels,
        numbers.valid,
        stored.rgb and numbers.channels == 3,
        stored.palette,
        stored.measured,
        stored.lossy,
        stored.bits or 8 * stored.dtype.itemsize,
        stored.classes,
    )


def write_labels(
    path: Path | str, labels: Array, classes: Sequence[PixelClass] = (), like: Header | None = None
) -> None:
    """Write (height, width) or (planes, height, width) as an indexed PNG or TIFF, or past 255 as grey."""
    planes = labels.reshape(-1, *labels.shape[-2:], 1)
    stored = np.uint8 if labels.dtype == np.uint8 else np.min_scalar_type(int(labels.max()))
    palette = colour_table(classes)[:, :3] if stored == np.uint8 else None
    write_image(path, planes.astype(stored, copy=False), like, palette=palette, classes=classes, stamped=True)


def read_labels(
    path: Path | str, known: Sequence[PixelClass] = (), *, complete: bool = False, image: Image | None = None
) -> LabelImage:
    """Read stored numbers, a black and white mask, or a colour-coded picture.

    A mask becomes 1 for the background and 2 for the object. A colour becomes the `known` class that has
    it, or else the next free number. `complete` says that the file is meant to label the whole picture, so
    that a single class on 0 is a mask, and white is a class like any other. An image with a number for each
    object is a mask too, and keeps its `ids`.
    """
    path = Path(path)
    stored = read_numbers(path, image)
    if stored.pixels.shape[-1] > 1 and not stored.rgb:
        raise InputError(f"{path.name} has several channels. Choose a label image, which has one.")
    if not _is_colour_coded(stored):
        # Of what we export, only ids count up from 0 and have no classes.
        numbers = stored.pixels[..., 0]
        if is_stamped(path) and not stored.classes and numbers.min() == 0 and (numbers == 1).any():
            return replace(_mask(numbers > 0), ids=as_object_ids(numbers, image))
        return _from_numbers(stored, path.name, complete, image)
    if (
        stored.rgb
        and len(stored.pixels) == 1
        and stored.pixels.max() <= MAX_CLASSES
        and path.suffix.lower() in TIFF_SUFFIXES
    ):
        # Nobody codes classes in near-black. These are three planes, which tifffile saves as RGB.
        return _from_numbers(replace(stored, pixels=stored.pixels.swapaxes(0, 3)), path.name, complete, image)
    return _from_colours(stored, path.name, known, complete)


def read_truth(path: Path | str, image: Image, known: Sequence[PixelClass] = ()) -> LabelImage:
    """The right class of each pixel of an image, as uint8. 0 is not scored."""
    found = fit_to(image, read_labels(path, known, complete=True, image=image), Path(path).name)
    if found.labels.dtype != np.uint8:
        raise InputError(
            f"{Path(path).name} has numbers past 255. Choose a truth with one number for each class."
        )
    return found


def fit_to(image: Image, found: LabelImage, name: str) -> LabelImage:
    """Check that labels have the size of their image. A single plane belongs to a stack's first."""
    planes, height, width = found.labels.shape
    if (height, width) != image.shape:
        raise InputError(
            f"{name} is {width} × {height} pixels, and {image.name} is {image.shape[1]} × {image.shape[0]}. "
            "Choose the labels that were made for this image."
        )
    if planes not in (1, image.planes):
        raise InputError(
            f"{name} has {planes} planes, and {image.name} has {image.planes}. "
            "Choose the labels that were made for this image."
        )
    if planes == image.planes:
        return found
    more = (0, image.planes - 1), (0, 0), (0, 0)
    return replace(
        found, labels=np.pad(found.labels, more), ids=None if found.ids is None else np.pad(found.ids, more)
    )


def _is_colour_coded(stored: StoredNumbers) -> bool:
    pixels = stored.pixels
    if stored.palette is not None:
        return not stored.measured and _has_arbitrary_order(stored, stored.palette)
    grey = not stored.rgb or all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in (1, 2))
    return not grey or stored.lossy


def _has_arbitrary_order(stored: StoredNumbers, palette: Bytes) -> bool:
    """Whether a paint program numbered the colours as it liked, so that 0 does not mean "none"."""
    numbers, opaque = stored.pixels[..., 0], stored.opaque
    if opaque is not None and not opaque.all():
        return bool(opaque[numbers == 0].any())
    return numbers.max() == 1 and palette[:2].tolist() == [[255] * 3, [0] * 3]


def _from_numbers(stored: StoredNumbers, name: str, complete: bool, image: Image | None) -> LabelImage:
    numbers = stored.pixels[..., 0]
    if stored.opaque is not None and stored.opaque.any():
        numbers = np.where(stored.opaque, numbers, 0)
    if numbers.dtype.kind == "f":
        numbers = np.where(np.isnan(numbers), 0, numbers)
    whole = 0 <= numbers.min() <= numbers.max() < 2**31 and not (
        numbers.dtype.kind == "f" and (numbers % 1).any()
    )
    fewest = FEWEST_TRUE_OBJECTS if complete else FEWEST_SAMPLED_OBJECTS
    if (
        whole
        and not stored.classes
        and numbers.max() >= fewest
        and looks_like_ids(numbers.astype(np.int32), fewest)
    ):
        return replace(_mask(numbers > 0), ids=as_object_ids(numbers, image))
    if not whole or numbers.max() > 65_535:
        raise InputError(
            f"{name} holds values that are not class numbers. Choose a label image of whole numbers, "
            "with 0 where there is no class."
        )
    labels: Array = np.ascontiguousarray(numbers, np.uint8 if numbers.max() < 256 else np.uint16)
    used = np.zeros(65_536, bool)
    used[labels[..., 0]] = used[labels[..., 1:][labels[..., 1:] != labels[..., :-1]]] = True
    present = (np.flatnonzero(used[1:]) + 1).tolist()
    if not stored.classes and len(present) == 1 and used[0] and (complete or _is_white(stored, present[0])):
        return _mask(labels > 0)
    classes = {number: _class_in_palette(number, stored.palette) for number in present if number < 256}
    classes |= {each.number: each for each in stored.classes}
    return LabelImage(labels, tuple(classes[number] for number in sorted(classes)))


def _mask(inside: Mask) -> LabelImage:
    return LabelImage(inside.view(np.uint8) + np.uint8(1), MASK_CLASSES)


def _is_white(stored: StoredNumbers, number: int) -> bool:
    if stored.palette is not None and number < len(stored.palette) and stored.palette[number].min() == 255:
        return True
    return number in (255, 2**stored.bits - 1)


def _class_in_palette(number: int, palette: Bytes | None) -> PixelClass:
    """A grey would not show on a grey image."""
    if palette is None or number >= len(palette) or np.ptp(palette[number]) == 0:
        return default_class(number)
    return replace(default_class(number), colour="#" + palette[number].tobytes().hex())


def _from_colours(
    stored: StoredNumbers, name: str, known: Sequence[PixelClass], complete: bool
) -> LabelImage:
    from pcnn_desktop.files.colour_coding import index_colours, index_noisy_colours

    planes, height, width, _ = stored.pixels.shape
    picture = _as_rgb(stored, name).reshape(planes * height, width, 3)
    indices, colours = (index_noisy_colours if stored.lossy else index_colours)(picture, name)
    if stored.lossy and len(colours) < 2:
        raise InputError(f"{name} is a JPEG, which does not keep class numbers. Save the labels as PNG.")
    blank = colours.max(axis=1) <= (_NEAR if stored.lossy else 0)
    white = colours.min(axis=1) >= 255 - _NEAR
    if len(colours) == 2 and blank.any() and (complete or white.any()):
        return _mask(~blank[indices].reshape(-1, height, width))
    if not complete and not blank.any() and len(colours) > 2 and white[indices].mean() > 0.5:
        blank = white  # Strokes on a white page.
    classes = _classes_of(colours[~blank], known)
    numbers = np.zeros(len(colours), np.uint8)
    numbers[~blank] = [each.number for each in classes]
    ordered = tuple(sorted(classes, key=lambda each: each.number))
    return LabelImage(numbers[indices].reshape(-1, height, width), ordered)


def _as_rgb(stored: StoredNumbers, name: str) -> Bytes:
    """8-bit RGB, black where it is clear."""
    pixels = stored.pixels
    if pixels.dtype.kind != "u":
        raise InputError(f"{name} is not a label image. Save the labels with 8 bits a value.")
    if stored.palette is not None:
        pixels = stored.palette[pixels[..., 0]]
    pixels = np.broadcast_to(pixels >> 8 * (pixels.itemsize - 1), (*pixels.shape[:3], 3))
    if stored.opaque is not None:
        pixels = pixels * stored.opaque[..., None]
    return np.ascontiguousarray(pixels, np.uint8)


def _classes_of(colours: Bytes, known: Sequence[PixelClass]) -> list[PixelClass]:
    """One class for each colour. With none known, our own default colours keep their numbers."""
    candidates = list(known or map(default_class, range(1, 17)))
    table = colour_table(candidates)[:, :3].astype(int)
    matched: dict[int, PixelClass] = {}
    for each in candidates if len(colours) else ():
        distances = np.abs(table[each.number] - colours).max(axis=1)
        if distances.min() <= (_NEAR if known else _NEAR // 4):
            matched.setdefault(int(distances.argmin()), each)
    taken = {each.number for each in matched.values()}
    free = (default_class(number) for number in range(1, 256) if number not in taken)
    return [
        matched.get(index) or replace(next(free), colour="#" + colour.tobytes().hex())
        for index, colour in enumerate(colours)
    ]
