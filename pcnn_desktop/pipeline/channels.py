"""Which of an image's channels the network sees. All of them are still measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.typed import match_name

ChannelChoice: TypeAlias = tuple[int | str, ...]
"""Channels by name, or by number from 1. With none, all are taken."""


@dataclass(frozen=True)
class ChannelSet:
    """How many channels an image has, and their names if it has any."""

    count: int
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, image: Image) -> "ChannelSet":
        """Those of an image."""
        named = image.channel_names or image.rgb
        return cls(image.channels, tuple(map(image.channel_name, range(image.channels))) if named else ())

    def named(self, name: str) -> int | None:
        """The index of the only channel that has this name."""
        found = match_name(name, self.names)
        return self.names.index(found) if found is not None and self.names.count(found) == 1 else None

    def chosen(self, choice: ChannelChoice, owner: str) -> tuple[int, ...]:
        """The indices of a choice, ascending. `owner` is what has these channels, for an error."""
        return tuple(sorted({self._index(each, owner) for each in choice})) or tuple(range(self.count))

    def __str__(self) -> str:
        counted = f"{self.count} channel{'s' * (self.count > 1)}"
        listed = ", ".join(self.names[:8]) + ", …" * (self.count > 8)
        return f"{counted} ({listed})" if self.names else counted

    def _index(self, wanted: int | str, owner: str) -> int:
        if isinstance(wanted, str) and (index := self.named(wanted)) is not None:
            return index
        number = str(wanted).strip().lower().removeprefix("channel").strip()
        if number.isdecimal() and 1 <= int(number) <= self.count:
            return int(number) - 1
        raise InputError(
            f"{owner} has {self}, and {wanted!r} does not name one of them. Choose channels by name, or by "
            "number from 1."
        )


def checked_choice(given: Any) -> ChannelChoice:
    """A choice from None, a name, a number, or several of those."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    items = () if given is None else tuple(given) if several else (given,)
    if not all(isinstance(each, str | Integral) and not isinstance(each, bool) for each in items):
        raise InputError(f"channels cannot be {given!r}. Give a list of names, or of numbers from 1.")
    return tuple(str(each) if isinstance(each, str) else int(each) for each in items)


def has_chosen(image: Image, choice: ChannelChoice) -> bool:
    """Whether some channels are chosen, all by name, and an image has them."""
    own = ChannelSet.of(image)
    return bool(choice) and all(isinstance(each, str) and own.named(each) is not None for each in choice)


def select_channels(image: Image, choice: ChannelChoice, fitted_on: ChannelSet | None) -> tuple[int, ...]:
    """The indices of the channels to segment an image on, in the order that a model expects them.

    Channels are paired by name where both sides have the names. They are paired by position only if there
    are as many on each side and no name speaks against it.
    """
    own = ChannelSet.of(image)
    if fitted_on is None:
        return own.chosen(choice, image.name)
    wanted = fitted_on.chosen(choice, "The sampled image")
    if own == fitted_on:
        return wanted
    names = [fitted_on.names[index] for index in wanted] if fitted_on.names else []
    found = [index for name in names if (index := own.named(name)) is not None]
    if len(set(found)) == len(wanted):
        return tuple(found)
    moved = any(own.named(name) not in (None, index) for index, name in enumerate(fitted_on.names))
    missing = image.channel_names and any(fitted_on.named(str(each)) is not None for each in choice)
    if own.count != fitted_on.count or moved or missing:
        needed = f", of which it needs {', '.join(names)}" if choice and names else ""
        raise InputError(
            f"{image.name} has {own}, and the model was fitted on {fitted_on}{needed}. Fit a model on "
            "images of this kind, or on the channels that both have."
        )
    return wanted
