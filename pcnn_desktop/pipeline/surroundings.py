"""Telling from a sampled plane which class surrounds the others.

It uses a rough segmentation of its own, which takes milliseconds. So no choice of method or setting moves
the background, and knowing it costs no run of the network.
"""

from collections.abc import Iterable, Sequence
from functools import partial

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.methods.base import Sampled

SKETCH_SIDE = 400
"""The longer side, at most, of the plane that is judged."""
SURE_EDGE = 0.85
"""A class that holds this share of the image's edge, and most of its area, needs no other evidence."""
LEAST_SCORE = 0.02, 0.3
"""Of two classes, one is nearly always the background. Of more, as in a street or an alloy, often none is."""

MOSTLY_OBJECTS = 0.7
"""A class with this share in rounded objects is seldom the background, however much it covers."""
PACKED_COUNT, PACKED_ODDS = 20, 3.0
"""With so many, and so surely countable, it is not. The ground between vessels makes only a few."""

_AROUND_BLOBS = 0.3
_CHANNELS = 4


def surrounding_class(slices: Sequence[Sampled]) -> int:
    """The background among the classes sampled in some small slices, or 0 if none seems to be.

    A background is large and lies along the edge. Where objects crowd it out, it is still what they bulge
    into, and is smoother than they are.
    """
    example = _end_to_end(slices)
    numbers = np.array(sorted(example.classes), np.uint8)
    if len(numbers) < 2 or min(example.plane.shape) < 2:
        return 0
    channels = _standardised(example)
    labels = _sketch(channels, example, numbers)
    rim = np.concatenate((labels[0], labels[-1], labels[:, 0], labels[:, -1]))
    area = _shares(labels, numbers)
    edge = _shares(rim, numbers) if rim.any() else area
    if len(numbers) == 2 and area.max() > 0.7 and _is_packed(labels, channels, int(numbers[area.argmax()])):
        return int(numbers[area.argmin()])
    if edge.max() >= SURE_EDGE and area[edge.argmax()] > 0.5:
        return int(numbers[edge.argmax()])
    concavity = np.array([_concavity(labels == number, labels > 0) for number in numbers])
    if (agreed := (np.minimum(edge, area) > 0.7) & (concavity > 0)).any():
        return int(numbers[agreed.argmax()])
    roughness = np.log([_roughness(channels, example.samples == number) for number in numbers])
    smoothness = np.nan_to_num((roughness.sum() - roughness) / (len(numbers) - 1) - roughness).clip(-1, 1)
    scores = concavity + 0.5 * smoothness + 0.4 * (area - 0.5) + 0.2 * (edge - 0.5)
    if len(numbers) == 2 and concavity[scores.argmax()] <= _AROUND_BLOBS:
        first, second = (_rounded_objects(labels, channels, number)[0] for number in numbers.tolist())
        scores += np.array((second - first, first - second)) * (max(first, second) > MOSTLY_OBJECTS)
    return int(numbers[scores.argmax()]) if scores.max() >= LEAST_SCORE[len(numbers) > 2] else 0


def _is_packed(labels: Bytes, channels: list[Array], number: int) -> bool:
    """Whether a class that covers most of a plane is itself many objects, and the other only their gaps."""
    if _concavity(labels == number, labels > 0) > _AROUND_BLOBS:
        return False
    share, count, odds = _rounded_objects(labels, channels, number)
    return share > MOSTLY_OBJECTS and count >= PACKED_COUNT and odds > PACKED_ODDS


def _rounded_objects(labels: Bytes, channels: list[Array], number: int) -> tuple[float, int, float]:
    """A class's share in rounded objects, their number, and the log-odds that it is countable."""
    from pcnn_desktop.objects.finding import labelled
    from pcnn_desktop.objects.layer.kinds import survey
    from pcnn_desktop.objects.layer.scorers import scorers

    if not (surveyed := survey([labelled(labels, np.stack(channels, axis=-1), 0)], number, scorers())):
        return 0, 0, 0
    division = surveyed[1][0]
    return *division.rounded(), float(scorers().countable(division.summary()))


def _end_to_end(slices: Sequence[Sampled]) -> Sampled:
    """One above the other. A narrower one is filled out with ignored pixels."""
    planes = [each.plane for each in slices]
    width = max(each.shape[1] for each in planes)

    def stacked(arrays: Iterable[Array]) -> Array:
        return np.vstack(
            [np.pad(each, ((0, 0), (0, width - each.shape[1]), (0, 0))[: each.ndim]) for each in arrays]
        )

    valid = stacked(np.ones(each.shape, bool) if each.valid is None else each.valid for each in planes)
    joined = Plane(stacked(each.pixels for each in planes), None if valid.all() else valid)
    return Sampled(joined, stacked(each.samples for each in slices))


def _standardised(example: Sampled) -> list[Array]:
    """A few channels, each in units of its spread over the samples, with 0 where ignored."""
    plane, channels = example.plane, []
    for index in np.unique(np.linspace(0, plane.channels - 1, _CHANNELS).round().astype(int)):
        values = plane.pixels[..., index].astype(float)
        sampled = values[example.samples > 0]
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = np.nan_to_num((values - sampled.mean()) / (sampled.std() or 1)).clip(-8, 8)
        channels.append((scaled if plane.valid is None else scaled * plane.valid).astype(np.float32))
    return channels


def _sketch(channels: list[Array], example: Sampled, numbers: Bytes) -> Bytes:
    """Labels by a linear discriminant of the mean at two scales and the roughness."""
    features = []
    for values in channels:
        mean = cv2.blur(values, (3, 3))
        features += [mean, cv2.blur(values, (15, 15)), cv2.blur(np.abs(values - mean), (5, 5))]
    points = np.stack(features).reshape(len(features), -1)
    members = [points[:, np.flatnonzero(example.samples == number)] for number in numbers]
    pooled = np.mean([np.cov(each, bias=True) for each in members], axis=0) + 1e-3 * np.eye(len(points))
    means = np.array([each.mean(axis=1) for each in members])
    weights = np.linalg.solve(pooled, means.T).T.astype(np.float32)
    scores = np.einsum("kf,fp->kp", weights, points) - (weights * means).sum(axis=1, keepdims=True) / 2
    labels = numbers[scores.argmax(axis=0)].reshape(example.plane.shape)
    return labels if example.plane.valid is None else labels * example.plane.valid


def _shares(labels: Bytes, numbers: Bytes) -> Array:
    counts = np.array([np.count_nonzero(labels == number) for number in numbers])
    return counts / max(counts.sum(), 1)


def _roughness(channels: list[Array], sampled: Mask) -> float:
    """The typical difference between neighbours that are both samples of a class. NaN if too few are."""
    across, down = sampled[:, 1:] & sampled[:, :-1], sampled[1:] & sampled[:-1]
    if np.count_nonzero(across) + np.count_nonzero(down) < 20:
        return np.nan
    steps = [np.append(np.diff(each, axis=1)[across], np.diff(each, axis=0)[down]) for each in channels]
    return float(np.quantile(np.abs(steps).mean(axis=0), 0.6)) + 0.01


def _concavity(region: Mask, valid: Mask) -> float:
    """From −1, if all of a region's outline is convex, to 1. A sharp corner counts no more than a curve."""
    soft = cv2.GaussianBlur(region.astype(np.float32), (0, 0), 1.5)
    gradient = partial(cv2.Sobel, ddepth=-1, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
    down, across = gradient(soft, dx=0, dy=1), gradient(soft, dx=1, dy=0)
    slope = cv2.magnitude(down, across) + 1e-6
    curvature = gradient(down / slope, dx=0, dy=1) + gradient(across / slope, dx=1, dy=0)
    outline = (np.abs(soft - 0.5) < 0.15) & cv2.erode(valid.view(np.uint8), np.ones((5, 5))).view(bool)
    return float(np.clip(50 * curvature[outline], -1, 1).mean()) if outline.any() else 0.0
