"""A result drawn over its image, as the canvas shows it with its first settings, with the count."""

from copy import copy

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.view import View
from pcnn_desktop.export.bands import in_bands
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.render.compose import Composer, compose
from pcnn_desktop.render.content import Look, PictureContent
from pcnn_desktop.render.grid import Grid
from pcnn_desktop.render.objects import write_legend


def full_overlay(result: Result, progress: Progress) -> Bytes:
    """RGB at full size, (planes, height, width, 3)."""
    result, composer, legends = result.gathered(part(progress, 0, 0)), Composer(), {}
    picture = np.empty((len(result.planes), *result.image.shape, 3), np.uint8)
    contents = [_content(result, plane) for plane in range(len(picture))]

    def fill(plane: int, rows: slice) -> None:
        grid = Grid(rows.start, 0, rows.stop - rows.start, result.image.shape[1], 1)
        # Each band starts from what the first found out about its plane, such as the contrast.
        band = (copy(composer) if rows.start else composer).compose(contents[plane], grid)
        cv2.cvtColor(band.rgba, cv2.COLOR_RGBA2RGB, picture[plane, rows])
        legends[plane] = band.legend

    in_bands(result, progress, "Drawing the overlay", fill)
    for plane, legend in legends.items():
        write_legend(picture[plane], legend)
    return picture


def small_overlay(result: Result, longest: int, plane: int = 0) -> Bytes:
    """The overlay of one plane, RGB with `longest` pixels on its longer side. It is quick at any size."""
    picture = compose(_content(result, plane), Grid.over(View.whole(result.image.shape), longest))
    write_legend(rgb := picture.rgb, picture.legend)
    return rgb


def _content(result: Result, plane: int) -> PictureContent:
    project = Project(classes=result.recipe.classes)
    look = Look(show_samples=False, numbers_from=20)  # Whoever opens the file can zoom in.
    return PictureContent(project, ProjectImage(result.image), plane, result, look=look)
