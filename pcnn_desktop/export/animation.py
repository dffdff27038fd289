"""A run as a GIF or as numbered frames, and one of its fields as numbers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from matplotlib.font_manager import findfont

from pcnn_desktop.analysis.run_charts import moment
from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.view import View
from pcnn_desktop.files.atomic import atomic
from pcnn_desktop.files.stamp import STAMP
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.render.compose import Composer
from pcnn_desktop.render.content import PictureContent
from pcnn_desktop.render.grid import Grid

LAST_FRAME_MS = 1500


def write_animation(
    content: PictureContent,
    view: View,
    path: Path,
    progress: Progress = silent,
    *,
    longest: int,
    most: int,
    seconds: float,
    captioned: bool,
) -> None:
    """Write a GIF or, if the name ends in .png, a new folder of that stem with one PNG for each frame."""
    frames = content.run.timeline.spread(most)

    def pictures() -> Iterator[Bytes]:
        composer, grid = Composer(), Grid.over(view, longest)
        for index, frame in enumerate((*frames, None)):
            progress(index / (len(frames) + 1), "Drawing")
            picture = composer.compose(replace(content, frame=frame), grid).rgb
            caption = "Result" if frame is None else moment(content.run, frame).capitalize()
            yield with_caption(picture, caption) if captioned else picture

    if path.suffix.lower() == ".gif":
        write_gif(
            path, pictures(), [max(20, round(1000 * seconds / len(frames)))] * len(frames) + [LAST_FRAME_MS]
        )
    elif path.suffix.lower() != ".png":
        raise InputError(f"{path.name} cannot hold an animation. End its name in .gif or .png.")
    elif (folder := path.with_suffix("")).exists():
        raise InputError(f"The frames go in a new folder, and {folder.name} exists. Choose another name.")
    else:
        for index, picture in enumerate(pictures(), 1):
            write_image(folder / f"{index:04}.png", picture[None], rgb=True, stamped=True)


def with_caption(picture: Bytes, caption: str) -> Bytes:
    """An RGB picture with a few words in its top left corner, in white on black."""
    image, size = (
        PIL.Image.fromarray(picture),
        min(max(max(picture.shape) // 36, 10), picture.shape[1] // 14 + 1),
    )
    font, pen, gap = (
        PIL.ImageFont.truetype(findfont("DejaVu Sans"), size),
        PIL.ImageDraw.Draw(image),
        size // 3,
    )
    pen.rectangle((0, 0, pen.textlength(caption, font) + 2 * gap, 1.2 * size + 2 * gap), "black")
    pen.text((gap, gap), caption, "white", font)
    return np.asarray(image)


def write_gif(path: Path, pictures: Iterator[Bytes], milliseconds: list[int]) -> None:
    """Write RGB pictures as a GIF that loops."""
    frames = (
        PIL.Image.fromarray(picture).quantize(method=PIL.Image.Quantize.FASTOCTREE) for picture in pictures
    )
    with atomic(path) as file:
        next(frames).save(
            file, "GIF", save_all=True, append_images=frames, duration=milliseconds, loop=0, comment=STAMP
        )


def write_field(content: PictureContent, path: Path, progress: Progress = silent) -> None:
    """Write the field that is on show, at its frame, as a 32-bit TIFF."""
    run, name = content.run, content.run_field()
    assert content.result
    values = np.empty(run.labels.shape, np.float32)
    planes: Array = values.reshape(-1, *values.shape[-2:])
    for depth, plane in enumerate(planes):
        slices = range(depth, depth + 1) if values.ndim == 3 else None
        for band in row_bands(plane.shape, 2**20):
            progress((depth + band.start / len(plane)) / len(planes), "")
            view = View(band.start, 0, band.stop, plane.shape[1], 1, slices)
            plane[band] = run.field(name, content.field_index, view, content.layer).reshape(plane[band].shape)
    write_image(path, planes[..., None], content.result.image, stamped=True)
