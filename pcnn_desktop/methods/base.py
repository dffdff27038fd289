"""What a method is: a way to turn samples, or the image alone, into a run of the engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.label_spans import LabelSpans
from pcnn_desktop.core.parameters import Parameter, Settings, Value, resolve
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.typed import match_name
from pcnn_desktop.engine.run import Run

if TYPE_CHECKING:
    from pcnn_desktop.methods.survey import Survey

Fitted: TypeAlias = Mapping[str, Array]
"""All that a method learned from samples, as numeric arrays. Model files store exactly this."""


class Needs(Enum):
    """The samples that a method needs."""

    SAMPLES = "samples of two or more classes"
    TWO_CLASSES = "samples of object and background"
    NOTHING = "no samples"


class Sampled:
    """A plane and its samples, given as an array of class numbers or as spans.

    `order` is int32 in the shape of the plane: at each sample, the number of the stroke that drew it. Later
    is larger, across all the examples of a fit. It is None if they are all one stroke. A mosaic `follows`
    if an earlier example is of the same image.
    """

    def __init__(
        self, plane: Plane, samples: Bytes | LabelSpans, order: Array | None = None, follows: bool = False
    ) -> None:
        self.plane, self._given, self.order, self.follows = plane, samples, order, follows

    @cached_property
    def samples(self) -> Bytes:
        """Class numbers in the shape of the plane, 0 where unsampled or ignored."""
        return self._given.drawn(self.plane.shape) if isinstance(self._given, LabelSpans) else self._given

    @cached_property
    def label_spans(self) -> LabelSpans:
        """The same as spans, which cost by the samples' outline and not by the plane's area."""
        return self._given if isinstance(self._given, LabelSpans) else LabelSpans.of(self._given)

    @property
    def spans(self) -> Array:
        """(count, 2): where each span of samples starts and stops, by pixel number."""
        return self.label_spans.ends

    @cached_property
    def classes(self) -> set[int]:
        """The classes that have samples."""
        return set(np.flatnonzero(np.bincount(self.label_spans.labels)).tolist())


@dataclass(frozen=True, eq=False)
class Appearances:
    """Some samples, as `points` of the space in which a method compares pixels: (dimensions, samples).

    Each has its class number, the index of its example, and its `places` there: (3, samples), with the slice
    before the row and the column.
    """

    points: Array
    labels: Bytes
    examples: Array
    places: Array


@dataclass(frozen=True)
class Tiling:
    """A method with all its guesses made, so that it gives a pixel the same label in any tile.

    `run` takes a tile, which may be a preview, and its samples if it has any. A tile needs `margin` pixels of
    context on each side, and its corner must lie at a multiple of `step`.
    """

    run: Callable[[Plane, Bytes | None, Progress], Run]
    margin: int = 192
    step: int = 1


class Method(ABC):
    """A method holds no state. Its calls take settings that have been through `settings`."""

    name: str
    title: str
    summary: str
    """One line on when to use it."""
    needs: Needs
    parameters: tuple[Parameter, ...] = ()
    overridable: tuple[str, ...] = ()
    """Symbols that a setting can override for one class and channel (from 1), as in `T_3_1=0.7`."""
    free_running = False
    volumes = False
    """Whether it takes the slices of a volume together, as one `Plane` with three axes."""
    kept_share = 1.0
    """The share of its `memory` that a finished run holds on to."""
    uses_places = True
    """If False, `segment` gives what `fit` and `apply` do, so one fit can serve every plane."""

    def settings(self, given: Settings) -> dict[str, Value]:
        """A checked value for every parameter, and for each override given."""
        given = {self._override_named(key) or key: value for key, value in given.items()}
        overrides = [
            Parameter(key, key, float, None, "", low=1e-6, high=1e6) for key in given if self.is_override(key)
        ]
        values = resolve(self.name, (*self.parameters, *overrides), given)
        return {key: value for key, value in values.items() if value is not None or not self.is_override(key)}

    def is_override(self, key: str) -> bool:
        """Whether a setting replaces a derived value."""
        return any(re.fullmatch(rf"{symbol}_\d+_\d+", key) for symbol in self.overridable)

    def settle(self, planes: Sequence[Plane], settings: Settings, progress: Progress) -> dict[str, Value]:
        """Values for the automatic parameters that all the planes of a stack, batch or comparison must share.

        `planes` are a few of those, spread evenly. On a plane alone, `apply` makes the same guesses.
        """
        return {}

    def background(self, settings: Settings) -> int | None:
        """The background's label under settled settings, if the method takes no samples and has one."""
        return None

    def _override_named(self, key: str) -> str | None:
        """The key that "t-3-1" and the like stand for."""
        found = re.fullmatch(r"(.+)[-_ ](\d+)[-_ ](\d+)", key)
        symbol = found and match_name(found[1], self.overridable)
        return f"{symbol}_{found[2]}_{found[3]}" if found and symbol else None

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        """About how many bytes a run on one plane needs, beyond the image."""
        return 16.0 * pixels

    def prepare(self, plane: Plane) -> None:
        """Let a plane remember what a run will need of it whatever the samples, before there are enough."""
        return

    def fit(self, examples: Sequence[Sampled], settings: Settings, progress: Progress) -> Fitted:
        """Learn from planes with equal channels, which between them sample the classes in `needs`."""
        return {}

    def appearances(self, examples: Sequence[Sampled], settings: Settings) -> Appearances | None:
        """The samples that its runs compare pixels with, if they do. It is quick after a run."""
        return None

    def check(self, fitted: Fitted, channels: int) -> None:
        """Raise ValueError or KeyError unless arrays read from a file are safe and sensible to `apply`."""
        if fitted:
            raise ValueError(f"{self.name} learns nothing")

    def check_values(self, name: str, planes: Iterable[Plane], fitted: Fitted) -> None:
        """Raise InputError if `apply` would misread the values of an image, going by a few of its planes.

        A method that follows a change of scale by itself, or learns no values, has nothing to check.
        """
        return

    @abstractmethod
    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        """Run on any plane. This never uses where the samples lay."""

    def segment(
        self, target: Sampled, examples: Sequence[Sampled], settings: Settings, progress: Progress
    ) -> Run:
        """Run on one of the examples, or on a slab of one. A method may use where the samples lie."""
        fitted = self.fit(examples, settings, part(progress, 0, 0.2))
        return self.apply(target.plane, fitted, settings, part(progress, 0.2, 1))

    def with_surveys(self, fitted: Fitted, surveys: Sequence["Survey"]) -> Fitted:
        """A fit that also knows the whole of each image whose examples were only patches of it."""
        return fitted

    def tiling(
        self, survey: "Survey", fitted: Fitted, settings: Settings, progress: Progress
    ) -> Tiling | None:
        """How to run on the tiles of a plane that `survey` stands for. None if it needs the whole plane."""
        return None

    def unfamiliarity(self, plane: Plane, fitted: Fitted) -> float | None:
        """How unlike the sampled planes this one is. Above 1 it deserves a look. None if unknown."""
        return None
