"""Which parts of an image to segment first, so that what is in view follows a stroke at once."""

import math
from dataclasses import dataclass, replace

from pcnn_desktop.core.sections import Section, SectionKind
from pcnn_desktop.core.view import View

SCREEN_PIXELS = 1_200_000
"""A plane of no more pixels is done whole within half a second by the default method."""
MOST_PIXELS = 2_500_000
"""The most that are segmented for a pane, however large the screen is."""
SCREEN_VOXELS = 3_000_000
"""A volume of no more voxels is done whole as soon."""
SCREEN_STEP = 64
"""The edges of what is segmented for the screen are multiples of this, so a short pan needs no new run."""


@dataclass(frozen=True)
class ScreenPart:
    """A view of some planes, for the pane of one kind."""

    kind: SectionKind
    planes: range
    view: View

    @classmethod
    def of(cls, section: Section, box: View, scale: float, whole: View) -> "ScreenPart | None":
        """The part of `whole` that a section shows, while the XY pane has a box in view at a scale.

        That is every pixel of it or, if those are many, at least one for each pixel of the screen.
        """
        if section.kind == "projection" or (inside := whole.overlap(section.view(box))) is None:
            return None
        pixels = (inside.bottom - inside.top) * (inside.right - inside.left) / whole.stride**2
        coarser = max(int(1 / (scale * whole.stride)), math.ceil(math.sqrt(pixels / MOST_PIXELS)), 1)
        stride = whole.stride * (1 if section.upright or pixels <= SCREEN_PIXELS else coarser)
        step = SCREEN_STEP * stride
        top, left = inside.top // step * step, inside.left // step * step
        rounded = View(top, left, -(-inside.bottom // step) * step, -(-inside.right // step) * step)
        view = whole.overlap(replace(section.view(rounded), stride=stride))
        return cls(section.kind, section.planes, view) if view else None

    def covers(self, other: "ScreenPart") -> bool:
        """Whether it has all the pixels of another part."""
        fine = self.view.stride <= other.view.stride
        return fine and self.planes == other.planes and self.view.overlap(other.view) == other.view
