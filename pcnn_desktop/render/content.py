"""What goes into a picture, and what comes out."""

from dataclasses import dataclass, field, fields
from typing import Literal, TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.pipeline.objects import UnitObjects
from pcnn_desktop.pipeline.result import Result, UnitResult
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.render.grid import Grid, Resampling
from pcnn_desktop.render.tones import StoredValues

Overlay: TypeAlias = Literal["fill", "outline"]
Legend: TypeAlias = tuple[tuple[str, str], ...]
"""Names, each with its colour as "#rrggbb"."""


@dataclass(frozen=True)
class Look:
    """Which layers a picture has, and how they are drawn. None of this changes a result."""

    overlay: Overlay = "fill"
    opacity: float = 0.45
    show_result: bool = True
    show_objects: bool = True
    """Outline and count the objects, and leave the background clear."""
    colour_objects: bool = False
    """Give each object a colour of its own."""
    numbers_from: float = 48
    """How many pixels of the picture the larger objects must be across for all to get numbers."""
    show_samples: bool = True
    show_uncertainty: bool = False
    show_errors: bool = False
    """Colour the pixels whose label differs from the truth, by the tail that they lie in."""
    channel: int | None = None
    """The one channel to show, or None for colour or a blend of all."""
    contrast: tuple[float, float] | None = None
    """The stored values shown as black and white, or None for automatic."""
    field: str | None = None
    """A key of `fields.TITLES`: a field or a use of the run, to show in place of the image."""
    layer: int | None = None

    @staticmethod
    def of(options: object) -> "Look":
        """The look within a larger set of options."""
        return Look(**{each.name: getattr(options, each.name) for each in fields(Look)})


@dataclass(frozen=True)
class PictureContent:
    """One plane of an image with its result, which is of that plane alone or of the whole image.

    `frame` is None for the finished result. With `against`, the picture shows where two results differ.
    """

    project: Project
    project_image: ProjectImage
    plane: int = 0
    result: Result | None = None
    frame: int | None = None
    look: Look = field(default_factory=Look)
    outdated: bool = False
    against: "PictureContent | None" = None
    section: Section | None = None
    objects_found: bool = True
    """If not, the labels stand in for the objects, so that drawing never waits for them."""

    @property
    def shown(self) -> Section:
        """The section, which unless one is given is the plane itself."""
        return self.section or Section.plain(self.project_image.image.shape, self.plane)

    @property
    def extent(self) -> View:
        """The pixels of the image that the run and the labels are of."""
        return self._unit.unit.view if self._in_place else View.whole(self.project_image.image.shape)

    @property
    def planes(self) -> range:
        """The planes that they are of."""
        if self._in_place:
            return self._unit.unit.planes
        count = len(self._unit.unit.planes) if self.result else 1
        return range(self.plane // count * count, (self.plane // count + 1) * count)

    @property
    def run(self) -> Run:
        """The run of the plane, or of the volume that it is in, if there is a result."""
        return self._unit.run

    @property
    def labels(self) -> Array:
        """The final labels of the same."""
        return self._unit.labels

    @property
    def objects(self) -> UnitObjects:
        """The objects of the same."""
        return self._unit.objects

    def resampling(self, grid: Grid) -> Resampling:
        """From the arrays of the result to a grid."""
        return Resampling(grid, self.shown, self.extent, self.planes, self.solid)

    def solid(self, view: View) -> Mask:
        """Where a view of the labels is neither background nor ignored."""
        assert self.result
        labels = self.labels[view.slices]
        return (labels > 0) & (labels != self.result.background)

    @property
    def _unit(self) -> UnitResult:
        assert self.result
        units = self.result.units
        return units[min(self.plane // len(units[0].unit.planes), len(units) - 1)]

    @property
    def _in_place(self) -> bool:
        """False for the result of a part, when that part is what is shown."""
        return bool(self.result and self._unit.unit.image.identity == self.project_image.image.identity)

    @property
    def layer(self) -> int | None:
        """The layer on show, if the run has it."""
        return self.look.layer if self.look.layer in self.run.layers else None

    def run_field(self) -> str:
        """The name of the field on show, which must be one of the run's own."""
        if self.look.field is None or self.look.field not in self.run.fields:
            raise InputError("No field of this run is on show. Choose one in the Debug menu first.")
        return self.look.field

    @property
    def index(self) -> int:
        """The frame on show, which is the last for the finished result."""
        last = len(self.run.timeline) - 1
        return last if self.frame is None else min(self.frame, last)

    @property
    def field_index(self) -> int:
        """The frame of the field. For the finished result it is the last that has a threshold."""
        if self.frame is not None or self.look.field == "arrival":
            return self.index
        decided = np.flatnonzero(~np.isnan(self.run.timeline.threshold).all(axis=1))
        return int(decided[-1]) if len(decided) else self.index

    @property
    def sampled(self) -> bool:
        """Whether the result's labels are the user's classes, and not the method's own."""
        return self.result is None or bool(self.result.recipe.classes)

    @property
    def classes(self) -> tuple[PixelClass, ...]:
        """What the result's labels stand for, with the names and colours that the classes have now."""
        return self.result.classes if self.result and not self.sampled else self.project.classes


@dataclass(frozen=True, eq=False)
class ColourBar:
    """`colours`, RGB (count, 3), stand for equal steps from `low` to `high`."""

    title: str
    low: float
    high: float
    colours: Bytes


@dataclass(frozen=True, eq=False)
class Picture:
    """Opaque RGBA, (height, width, 4), on a grid. `values` are those that the colour bar explains."""

    grid: Grid
    rgba: Bytes
    colour_bar: ColourBar | None = None
    values: Array | None = None
    legend: Legend = ()
    missing: str = ""
    """A few words on a layer that was asked for, and that is not to be had."""
    stored: StoredValues | None = None

    @property
    def rgb(self) -> Bytes:
        """(height, width, 3)."""
        return self.rgba[..., :3].copy()
