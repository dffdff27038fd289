"""From the network's masks to outlines. A mask is an array of logits, above 0 inside the object."""

import numpy as np
import scipy  # Its parts load on first use.

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.spans import NO_SPANS, clipped, union
from pcnn_desktop.core.view import View

SPECK = 0.02
"""A hole of less than this share of its object is filled."""
SAME = 0.95
"""Candidates whose areas are nearer than this are one."""
SMALL, PLAUSIBLE = 0.01, 0.2
"""A share of the picture, and one of the best candidate's merit."""
CROWDED, CENTRED = 0.06, 5
"""The share of the picture up to which a candidate may be several objects, and how much it then counts
against it that the click is off its centre."""
HALO, CORE, COLOUR_WEIGHT = 0.1, 0.4, 0.55
"""As shares of a small object's highest logit: where its halo ends, where it is sure, and what a pixel loses
for having the colour around it."""
SIZE_SPREAD = 1.5
"""How far, in natural logarithms, the areas of objects of one kind may be from the usual."""


def tidied(mask: Array, places: Array) -> Array:
    """A mask without tiny holes, and with only the parts that are at some places, or else nearest to them."""
    parts, _ = scipy.ndimage.label(mask > 0, np.ones((3, 3)))
    cells = np.argwhere(parts)
    if not len(cells):
        return mask
    nearest = [np.square(cells + 0.5 - place * mask.shape).sum(axis=1).argmin() for place in places]
    kept = np.isin(parts, parts[tuple(cells[nearest].T)])
    gaps, _ = scipy.ndimage.label(~kept)
    specks = np.bincount(gaps.ravel()) < SPECK * np.count_nonzero(kept)
    specks[_edge(gaps)] = False
    return np.where(kept | specks[gaps], np.abs(mask), -np.abs(mask))


def merit(mask: Array, tidy: Array, expected_iou: float, usual_area: float | None) -> float:
    """How likely a candidate is to be the object that was meant. `usual_area` is a share of the picture.

    The network's own estimate favours parts. A whole object also has a sharp border, is in one piece, and
    stays clear of the picture's edge.
    """
    sharpness = (mask > 1).sum() / (1 + (mask > -1).sum())
    unity = ((tidy > 0) & (mask > 0)).sum() / (1 + (mask > 0).sum())
    misfit = np.log(max((tidy > 0).mean(), 1e-9) / usual_area) / SIZE_SPREAD if usual_area else 0
    return float(expected_iou * sharpness * unity * (1 - (_edge(tidy) > 0).mean()) / (1 + misfit**2))


def distinct(masks: list[Array], merits: list[float]) -> list[int]:
    """Which candidates to offer, from smaller to larger. Of two that are alike, it is the better."""
    areas, kept = [np.count_nonzero(mask > 0) for mask in masks], list[int]()
    for index in np.argsort(merits)[::-1].tolist():
        alike = (min(areas[index], areas[each]) >= SAME * max(areas[index], areas[each]) for each in kept)
        if not kept or (areas[index] and not any(alike)):
            kept.append(index)
    return sorted(kept, key=areas.__getitem__)


def likeliest(masks: list[Array], merits: list[float], place: Array, *, size_known: bool) -> int:
    """Which of some candidates, from smaller to larger, to offer first.

    The network sees no parts in an object that is small in the picture, but it does see groups of them. So
    there the smallest candidate that is plausible at all is the object. Among crowded objects, it is also
    the one that has the click, at `place`, near its middle.
    """
    if (masks[np.argmax(merits)] > 0).mean() < CROWDED:
        merits = [each * _centrality(mask, place) for mask, each in zip(masks, merits, strict=True)]
    best = int(np.argmax(merits))
    if size_known or (masks[best] > 0).mean() > SMALL:
        return best
    return next(index for index, each in enumerate(merits) if each >= PLAUSIBLE * merits[best])


def trimmed(mask: Array, rgb: Bytes, box: View, places: Array) -> tuple[Array, View]:
    """A mask without the halo that the network gives a small object, and the box that it then covers.

    The halo has lower logits than the object, and more of the colour around it. `rgb` shows the box.
    """
    inside, size = mask > 0, np.array(box.shape)
    if not 0 < inside.mean() < SMALL / 2:
        return mask, box
    ring = scipy.ndimage.binary_dilation(inside, np.ones((3, 3))) & ~inside
    cells, corner = np.argwhere(ring | inside), np.array((box.top, box.left))
    first, after = cells.min(axis=0) * size // len(mask), -(-(cells.max(axis=0) + 1) * size // len(mask))
    counts = np.minimum(after - first, len(mask))
    grid = (first + (np.moveaxis(np.indices(counts), 0, -1) + 0.5) * (after - first) / counts) / size
    height, colours = (
        _at(mask, grid) / mask.max(),
        np.dstack([_at(rgb[..., each], grid) for each in range(3)]),
    )
    own, around = (
        np.median([_at(rgb[..., each], (np.argwhere(part) + 0.5) / len(mask)) for each in range(3)], axis=1)
        for part in (mask > CORE * mask.max(), ring)
    )
    likeness = (2 * colours - own - around) @ (own - around) / (1 + np.square(own - around).sum())
    finer = height - HALO + COLOUR_WEIGHT * np.clip(likeness, -1, 0)
    if finer.max() <= 0:
        return mask, box
    finer = tidied(finer, (places * size - first) / (after - first))
    filled = scipy.ndimage.binary_fill_holes(finer > 0) & (height > 0)
    return np.where(filled, np.abs(finer), finer), View(
        *(corner + first).tolist(), *(corner + after).tolist()
    )


def mask_spans(mask: Array, box: View) -> Array:
    """The pixels of the image inside a mask that covers a box, with the logits interpolated linearly.

    Each span ends where the logits of its row cross 0, so the cost follows the box's height and not its area.
    """
    height, width, side = box.bottom - box.top, box.right - box.left, mask.shape[1]
    at = np.clip((np.arange(height) + 0.5) * len(mask) / height - 0.5, 0, len(mask) - 1)
    above, below = np.floor(at).astype(int), np.ceil(at).astype(int)
    occupied: Mask = np.asarray((mask > 0).any(axis=1))
    rows = np.flatnonzero(occupied[above] | occupied[below])
    if not len(rows):
        return NO_SPANS
    weights = (at - above)[rows, None].astype(np.float32)
    lines = mask[above[rows]] * (1 - weights) + mask[below[rows]] * weights
    line, after = np.nonzero(np.diff(lines > 0, axis=1, prepend=False, append=False))
    left, right = lines[line, np.maximum(after - 1, 0)], lines[line, np.minimum(after, side - 1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.where(after % side, after - 0.5 + left / (left - right), after)
    ends = np.ceil(crossings * width / side - 0.5).astype(np.int64) + box.left
    return union(clipped(rows[line[::2]] + box.top, ends[::2], ends[1::2], (box.bottom, box.right)))


def _centrality(mask: Array, place: Array) -> float:
    """1 at the centre of the ellipse that has a mask's moments, and nearly 0 at its rim."""
    cells = np.argwhere(mask > 0) + 0.5
    if len(cells) < 3:
        return 0.0
    off, spread = place * mask.shape - cells.mean(axis=0), np.cov(cells.T) + np.eye(2) / 12
    return float(np.exp(-CENTRED * off @ np.linalg.solve(spread, off) / 4))


def _at(values: Array, places: Array) -> Array:
    """Values interpolated at (..., 2) shares of their height and width."""
    points = np.moveaxis(places * values.shape - 0.5, -1, 0)
    return scipy.ndimage.map_coordinates(values, points, np.float32, order=1, mode="nearest")


def _edge(square: Array) -> Array:
    return np.concatenate((square[0], square[-1], square[:, 0], square[:, -1]))
