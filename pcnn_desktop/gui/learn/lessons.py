"""The lessons in resources/lessons. docs/lessons.md describes their format."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pcnn_desktop.core.bundled import resource
from pcnn_desktop.core.parameters import Settings


@dataclass(frozen=True, eq=False)
class Page:
    """What to say, and the scene, method and view that go with it."""

    title: str
    text: str
    scene: str
    """A function of the experiments package, as "module.name", or "example.KEY" for a bundled example."""
    method: str
    options: Settings = field(default_factory=dict)
    """The arguments of the scene's function."""
    samples: Literal["strokes", "truth", "none"] = "none"
    settings: Settings = field(default_factory=dict)
    controls: Sequence[str] = ()
    """The method's parameters to offer under the text."""
    display: Mapping[str, Any] = field(default_factory=dict)
    pins: Sequence[Sequence[int]] = ()
    """Neurons to probe, as (row, column). A page with pins shows the Probe dock."""
    frame: int | None = None
    play: bool = False
    bayesian: bool = False
    scored: bool = False
    """Whether to show how many pixels are right."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """`pages` are in order, by name."""

    title: str
    summary: str
    pages: Mapping[str, Page]


@cache
def lessons() -> dict[str, Lesson]:
    """The numbered lessons in order, by the name that follows the number."""
    paths = sorted(resource("lessons").glob("[0-9]*.toml"))
    return {path.stem.partition("-")[2]: _read(path.name) for path in paths}


@cache
def tour() -> Lesson:
    """The five-minute tour, whose pages are taken from the lessons."""
    return _read("tour.toml")


def _read(name: str) -> Lesson:
    stored = tomllib.loads(resource("lessons", name).read_text(encoding="utf-8"))
    pages = {key: _page(stored.get("every_page", {}), page) for key, page in stored["pages"].items()}
    return Lesson(stored["title"], stored["summary"], pages)


def _page(base: dict[str, Any], given: dict[str, Any]) -> Page:
    """A page's own values over those of its base. Settings and display add to the base's."""
    if "like" in given:
        lesson, page = given.pop("like").split("/")
        base = vars(lessons()[lesson].pages[page])
    values = base | given | {key: base.get(key, {}) | given.get(key, {}) for key in ("settings", "display")}
    paragraphs = (" ".join(each.split()) for each in values.pop("text").split("\n\n"))
    return Page(text="\n\n".join(paragraphs), **values)
