"""How things are shown and which tool is in hand. None of this changes a result."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Tool: TypeAlias = Literal["brush", "eraser", "rectangle", "ellipse", "polygon", "wand", "select", "probe"]
Overlay: TypeAlias = Literal["fill", "outline"]

IGNORE_HERE = -1
IGNORE_EVERYWHERE = -2


@dataclass(frozen=True)
class Display:
    """The state that the views share."""

    tool: Tool = "brush"
    label: int = 1
    """What the tools draw: a class number, IGNORE_HERE or IGNORE_EVERYWHERE."""
    overlay: Overlay = "fill"
    opacity: float = 0.45
    show_result: bool = True
    show_samples: bool = True
    show_uncertainty: bool = False
    show_errors: bool = False
    """Colour the pixels whose label differs from the truth, by the tail that they lie in."""
    channel: int | None = None
    """The one channel to show, or None for colour or a blend of all."""
    contrast: tuple[float, float] | None = None
    """The stored values shown as black and white, or None for automatic."""
    field: str | None = None
    """A key of `FIELDS`, or a use of the run such as its edge map, to show in place of the image."""
    layer: int | None = None
    pins: tuple[tuple[int, int], ...] = ()
    """The probed neurons, as (row, column). The last is the one in focus."""
    presenting: bool = False
