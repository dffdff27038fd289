"""The lessons in resources/lessons. docs/lessons.md describes their format."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from pcnn_desktop.core.bundled import resource
from pcnn_desktop.core.parameters import Settings

_UNCOLOURED = {"show_result": False, "show_samples": False, "tool": "probe"}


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
    """Neurons to probe, as (row, column)."""
    plots: Sequence[str] | None = None
    """All that the page shows beside the canvas. With None it has the usual docks and every plot."""
    frame: int | None = None
    play: bool = False
    loop: bool = False
    seconds: float = 10
    bayesian: bool = False
    scored: bool = False
    """Whether to show how many pixels are right."""
    plain: Mapping[str, str] | None = None
    """The title and text of a page to come before this one, which shows the scene alone."""

    def shows(self, plot: str) -> bool:
        """Whether it names a plot. One that names none has the Probe dock if it has pins."""
        return plot in (("probe",) * bool(self.pins) if self.plots is None else self.plots)


@dataclass(frozen=True, eq=False)
class Lesson:
    """`pages` are in order, by name."""

    title: str
    summary: str
    pages: Mapping[str, Page]


@cache
def lessons() -> dict[str, Lesson]:
    """The numbered lessons in order, by the name that follows the number."""
    return {name: _read(file) for name, file in _files().items()}


def tour() -> Lesson:
    """The five-minute tour, whose pages are taken from the lessons."""
    return _read("tour.toml")


def _files() -> dict[str, str]:
    paths = sorted(resource("lessons").glob("[0-9]*.toml"))
    paths.sort(key=lambda path: int(re.split(r"\D", path.name)[0]))
    return {path.stem.partition("-")[2]: path.name for path in paths}


@cache
def _read(name: str) -> Lesson:
    stored = tomllib.loads(resource("lessons", name).read_text(encoding="utf-8"))
    pages = {}
    for key, given in stored["pages"].items():
        page = _page(stored.get("every_page", {}), given)
        if page.plain:
            pages[f"{key}-plain"] = _plain(page, **page.plain)
        pages[key] = page
    return Lesson(stored["title"], stored["summary"], pages)


def _page(base: dict[str, Any], given: dict[str, Any]) -> Page:
    """A page's own values over those of its base. Settings and display add to the base's."""
    if "like" in given:
        lesson, page = given.pop("like").split("/")
        base = vars(_read(_files()[lesson]).pages[page])
        if "text" in given:  # These go with the words.
            base = base | {"plots": None, "plain": None}
    values = base | given | {key: base.get(key, {}) | given.get(key, {}) for key in ("settings", "display")}
    return Page(text=_unwrapped(values.pop("text")), **values)


def _plain(page: Page, title: str, text: str) -> Page:
    display = _UNCOLOURED | {"contrast": page.display.get("contrast")}
    bare = Page(title, _unwrapped(text), page.scene, page.method, display=display, plots=())
    return replace(bare, options=page.options, samples=page.samples, settings=page.settings)


def _unwrapped(text: str) -> str:
    return "\n\n".join(" ".join(each.split()) for each in text.split("\n\n"))
