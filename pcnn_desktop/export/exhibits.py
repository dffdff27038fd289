"""What a figure shows, as plain data. Any exhibit can be saved as a figure, and its numbers as CSV."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pcnn_desktop.analysis.charts import Chart
from pcnn_desktop.analysis.run_charts import moment
from pcnn_desktop.comparison.trials import MANY_REGIONS, Trial
from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress, in_turn, silent
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.render.compose import Composer
from pcnn_desktop.render.content import ColourBar, Legend, Picture, PictureContent
from pcnn_desktop.render.grid import Grid

MM_PER_INCH = 25.4
MOST_COLUMNS = 6


@dataclass(frozen=True)
class Page:
    """A figure's printed `width` in millimetres, its resolution, and the part of the image to draw."""

    width: float
    dpi: int
    view: View

    @property
    def inches(self) -> float:
        """The width."""
        return self.width / MM_PER_INCH


@dataclass(frozen=True, eq=False)
class Panel:
    """An RGB or RGBA picture under its title."""

    title: str
    picture: Bytes


@dataclass(frozen=True, eq=False)
class Exhibit:
    """Pictures with their colour bar or legend, or else charts side by side, or else just the table."""

    panels: Sequence[Panel] = ()
    bar: ColourBar | None = None
    legend: Legend = ()
    note: str = ""
    """A footnote to the pictures."""
    charts: Sequence[Chart] = ()
    table: Table = field(default_factory=Table)


def rows_and_columns(count: int) -> tuple[int, int]:
    """How so many panels are laid out."""
    rows = math.ceil(count / MOST_COLUMNS)
    return rows, math.ceil(count / rows)


def of_charts(*charts: Chart, table: Table | None = None) -> Exhibit:
    """Those that have curves. Unless a table is given, it is that of the first."""
    if not (drawn := [each for each in charts if each.curves]):
        raise InputError(charts[0].help)
    return Exhibit(charts=drawn, table=table or drawn[0].table())


def of_pictures(
    contents: Sequence[tuple[str, PictureContent]], page: Page, progress: Progress = silent
) -> Exhibit:
    """A panel for each of some contents, which come with their titles."""
    view, columns = page.view, rows_and_columns(len(contents))[1]
    aspect = min((view.bottom - view.top) / (view.right - view.left), 4)
    longest = round(page.inches / columns * max(aspect, 1) * page.dpi)
    grid, composer = Grid.over(view, longest, line=max(1, round(page.dpi / 150))), Composer()
    panels, legend, bar = [], dict[tuple[str, str], None](), None
    for (title, content), its_progress in in_turn(contents, progress):
        its_progress(0, "Drawing")
        picture = composer.compose(content, grid)
        panels.append(Panel(title, picture.rgb))
        legend, bar = legend | dict.fromkeys(_legend(content, picture)), bar or picture.colour_bar
    return Exhibit(panels, bar, tuple(legend))


def of_frames(
    content: PictureContent, frames: Sequence[int | None], page: Page, progress: Progress = silent
) -> Exhibit:
    """A run at each of some frames. None is the finished result."""
    titles = [
        "" if frame is None else moment(content.run, frame, brief=True).capitalize() for frame in frames
    ]
    contents = [replace(content, frame=frame) for frame in frames]
    return of_pictures([*zip(titles, contents, strict=True)], page, progress)


def of_trials(trials: Sequence[Trial], table: Table) -> Exhibit:
    """Their thumbnails, with a legend if they all have the same classes."""
    panels = [
        Panel(f"{each.candidate.title}\n{each.caption}".strip(), each.thumbnail)
        for each in trials
        if each.thumbnail is not None
    ]
    if not panels:
        raise InputError("There is no result to show.")
    legends = {each.legend for each in trials if not each.problem}
    images = max(len(each.by_image) for each in trials)
    notes = [f"Each IoU is the mean of {images} images."] * (images > 1)
    notes += [MANY_REGIONS] * any(each.regions for each in trials)
    return Exhibit(panels, None, legends.pop() if len(legends) == 1 else (), " ".join(notes), table=table)


def _legend(content: PictureContent, picture: Picture) -> Legend:
    if picture.legend or picture.colour_bar or not (content.result and content.look.show_result):
        return picture.legend
    labelled = {each.number for each in content.result.classes}
    return tuple((each.name, each.colour) for each in content.classes if each.number in labelled)
