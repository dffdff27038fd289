"""Outlining the object at some clicks, in the part of an image that is in view."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.spans import area
from pcnn_desktop.core.view import View

Pixel: TypeAlias = tuple[int, int]

LONGEST = 1024
"""The network sees at most this many pixels on a side."""
TINY = 12 / 256**2
"""An object of less than this share of the picture is only a few of the mask's cells wide."""
DOUBTFUL_SHARE, DOUBTFUL_MERIT = 0.01, 0.5
"""In a much reduced picture, a proposal below either may be a blur of several objects."""
ZOOM, SMALLEST_BOX = 4, 128


@dataclass(frozen=True)
class Prompt:
    """The first click says which object is meant, and the others add to it or take from it.

    `rank` chooses among the first click's candidates, from 0 for the smallest, and None takes the best.
    `usual_area` is that of the objects outlined so far, in pixels.
    """

    clicks: tuple[Pixel, ...]
    exclude: tuple[Pixel, ...] = ()
    rank: int | None = None
    usual_area: float | None = None


@dataclass(frozen=True, eq=False)
class Proposal:
    """An object's spans in the image, the `rank` of its candidate among `count`, and the box looked at."""

    spans: Array
    rank: int
    count: int
    merit: float
    box: View

    @property
    def area(self) -> int:
        """In pixels."""
        return area(self.spans)


def prepare(folder: Path, rgb: Bytes, progress: Progress = silent) -> None:
    """Do the slow work that a picture needs before its first click."""
    progress(0, "Loading the network")
    from pcnn_desktop.assist import sam

    network = sam.load(folder)
    progress(0.4, "Looking at the image")
    network.embed(rgb)


def propose(folder: Path, rgb: Bytes, box: View, prompt: Prompt, progress: Progress = silent) -> Proposal:
    """The object at clicks inside a box of the image, of which `rgb` is a picture."""
    from pcnn_desktop.assist import masks, sam

    network, size = sam.load(folder), np.array(box.shape)
    places = (np.array((*prompt.clicks, *prompt.exclude)) + 0.5 - (box.top, box.left)) / size
    inside = np.arange(len(places)) < len(prompt.clicks)
    raw, expected = network.candidates(rgb, places[0])
    tidy = [masks.tidied(mask, places[:1]) for mask in raw]
    usual = prompt.usual_area and prompt.usual_area / size.prod()
    merits = [masks.merit(*each, usual) for each in zip(raw, tidy, expected, strict=True)]
    order = masks.distinct(tidy, merits)
    first = masks.likeliest(
        [tidy[each] for each in order], [merits[each] for each in order], places[0], size_known=bool(usual)
    )
    rank = first if prompt.rank is None else prompt.rank % len(order)
    mask, meant = tidy[order[rank]], places[:1]
    if len(places) > 1:
        seen = ((places >= 0) & (places < 1)).all(axis=1)
        mask = network.refined(rgb, raw[order[rank]], places[seen], inside[seen].tolist())
        mask = masks.tidied(mask, meant := places[seen & inside])
    return Proposal(
        masks.mask_spans(*masks.trimmed(mask, rgb, box, meant)), rank, len(order), max(merits), box
    )


def ever_closer(ask: Callable[[View, Prompt], Proposal], box: View, prompt: Prompt) -> Iterator[Proposal]:
    """A proposal from a box, then better ones from closer up while the object is too small to make out."""
    yield (proposal := ask(box, prompt))
    while max(box.shape) >= 2 * SMALLEST_BOX:
        share = proposal.area / math.prod(box.shape)
        tiny = share < TINY
        doubtful = (share < DOUBTFUL_SHARE or proposal.merit < DOUBTFUL_MERIT) and max(
            box.shape
        ) > 2 * LONGEST
        closer = _closer(box, prompt.clicks[0])
        if not (tiny or doubtful) or not all(closer.index_of(*each) for each in prompt.clicks):
            return
        attempt = ask(closer, prompt)
        if (
            attempt.area
            and not _cut_off(attempt, box)
            and (tiny or attempt.merit > min(proposal.merit, DOUBTFUL_MERIT))
        ):
            yield (proposal := attempt)
        box = closer


def _closer(box: View, click: Pixel) -> View:
    """A smaller box around a click. It lies on a grid, so that clicks near each other share its embedding."""
    side = max(max(box.shape) // ZOOM, SMALLEST_BOX)

    def along(start: int, stop: int, at: int) -> tuple[int, int]:
        first = start + round((at - start) / (side // 2) - 1) * (side // 2)
        first = max(min(first, stop - side), start)
        return first, min(first + side, stop)

    (top, bottom), (left, right) = along(box.top, box.bottom, click[0]), along(box.left, box.right, click[1])
    return replace(box, top=top, left=left, bottom=bottom, right=right)


def _cut_off(proposal: Proposal, outer: View) -> bool:
    """Whether an object reaches a side of its box beyond which an outer box goes on."""
    spans, box = proposal.spans, proposal.box
    reached = spans[0, 0], spans[:, 1].min(), spans[-1, 0] + 1, spans[:, 2].max()
    sides = (
        (box.top, outer.top),
        (box.left, outer.left),
        (box.bottom, outer.bottom),
        (box.right, outer.right),
    )
    return any(end == side != beyond for end, (side, beyond) in zip(reached, sides, strict=True))
