"""What a method tells the user about the choices that it made for a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.parameters import Value
from pcnn_desktop.core.table import Table


@dataclass(frozen=True)
class ClassDensity:
    """One class's histogram, of unit area, and the Gaussian fitted to it, if the method fits one."""

    label: int
    histogram: Array
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True)
class Marker:
    """A line on a density plot, such as a class's T. Dragging it sets the setting `key`, if it has one.

    With a `label` of 0 it is of no class.
    """

    symbol: str
    label: int
    value: float
    key: str | None = None


@dataclass(frozen=True)
class Densities:
    """The classes' densities along one axis: the stimulus of a channel, counted from 0, or the feeding.

    If they are `cumulative`, they are shown as the share of each class that lies below each value.
    """

    axis: str
    edges: Array
    classes: tuple[ClassDensity, ...]
    markers: tuple[Marker, ...] = ()
    channel: int | None = None
    help: str = "How each class is spread. Where classes overlap, only linking can tell them apart."
    cumulative: bool = False


@dataclass(frozen=True)
class Criterion:
    """A score for each step from 1, NaN where it has none. The setting `key` chooses another step."""

    name: str
    values: Array
    chosen: int
    key: str = "step"


@dataclass(frozen=True)
class Note:
    """A remark on a result. Views put the name of class `label` before it: "never fires, because …"."""

    text: str
    label: int | None = None


@dataclass(frozen=True)
class Report:
    """`chosen` holds the value used for each automatic parameter, and `derived` the numbers that followed.

    A column of `derived` named "Class" holds class numbers, which views replace by names.
    """

    chosen: Mapping[str, Value] = field(default_factory=dict)
    derived: Table = field(default_factory=Table)
    notes: tuple[Note, ...] = ()
    densities: tuple[Densities, ...] = ()
    criterion: Criterion | None = None
    gain: float | None = None
    """What the values were multiplied by to undo a drift in exposure. None if the method never does that."""
