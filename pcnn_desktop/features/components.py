"""From stored values to a few well-scaled components: lightness first, then colour or spectrum."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.threads import spread
from pcnn_desktop.features.kinds import CURRENT_KINDS, VOLUME_KINDS
from pcnn_desktop.features.slices import as_slices

MOST_COMPONENTS = 12
LEVELS = (6, 9)
"""The fewest and the most levels of a pyramid."""
KNEE = 2.0
"""Most of a plane's values span about 1. Past ±KNEE they grow as a logarithm, which tames hot pixels."""

_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]]).T


@dataclass(frozen=True, eq=False)
class Basis:
    """components = ((values − origin) / span) @ mixing, which is (channels, components).

    `levels` is the depth of the pyramid that is built on them. It grows with the size of the sampled planes.
    `kinds` names the features in that pyramid.
    """

    origin: Array
    span: Array
    mixing: Array
    levels: int
    kinds: tuple[str, ...] = CURRENT_KINDS

    @property
    def key(self) -> Hashable:
        """A value that is equal for equal bases."""
        return self.origin.tobytes(), self.span.tobytes(), self.mixing.tobytes(), self.levels, self.kinds

    def of(self, values: Array | float) -> Array:
        """The components of one pixel, with no knee."""
        return np.clip((values - self.origin) / self.span, -1e12, 1e12) @ self.mixing

    def centred_on(self, plane: Plane) -> "Basis":
        """The same axes with their origin amid a plane's own values, however far those have drifted."""
        values = survey(plane)[0]
        return replace(self, origin=np.median(values, axis=0)) if len(values) else self


def choose_basis(planes: Sequence[Plane]) -> Basis:
    """Opponent colours for RGB, and otherwise the principal components that stand highest above the noise."""
    values, steps = np.concatenate([survey(plane) for plane in planes], axis=1)
    origin, span = np.median(values, axis=0), np.ptp(np.quantile(values, (0.001, 0.999), axis=0), axis=0)
    if not span.all():
        span = np.where(span > 0, span, np.ptp(np.vstack([_extremes(plane) for plane in planes]), axis=0))
    if not span.any():
        raise InputError("The image is flat, so there is nothing to tell apart. Choose another image.")
    side = np.sqrt(np.mean([np.prod(plane.shape[-2:]) for plane in planes]))
    side = min([side, *(plane.patch for plane in planes if plane.patch)])
    levels = int(np.clip(np.ceil(np.log2(side / 12)), *LEVELS))
    kinds = VOLUME_KINDS if np.prod(planes[0].shape[:-2]) > 1 else CURRENT_KINDS
    if planes[0].rgb:
        return Basis(origin, np.full(3, span.max()), _OPPONENTS, levels, kinds)
    varies = span > 0
    span[~varies] = span.max()
    noise = np.minimum(np.abs(steps) / span, 1).mean(axis=0) + 0.002
    whitened = np.clip((values - origin) / span, -KNEE, KNEE) / noise
    scatter = np.atleast_2d(np.cov(whitened.T, bias=True)) + np.diag(varies)
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, : min(MOST_COMPONENTS, varies.sum())]
    mixing = axes * np.where(axes.sum(axis=0) < 0, -1, 1) * (varies / noise)[:, None]
    return Basis(origin, span, mixing / np.abs(mixing[:, 0]).sum(), levels, kinds)


def project(plane: Plane, basis: Basis, out: Array) -> None:
    """Write a plane's components to `out`, (components, *shape). Ignored pixels are filled in."""
    width = plane.shape[-1]
    pixels, lines = plane.pixels.reshape(-1, width, plane.channels), out.reshape(len(out), -1)
    valid = None if plane.valid is None else plane.valid.reshape(-1, width)
    exact = np.float32 if plane.pixels.itemsize <= 2 else np.float64
    origin, scale = basis.origin.astype(exact), (1 / basis.span).astype(exact)
    mixing = basis.mixing.astype(np.float32, order="C")

    def convert(rows: slice) -> None:
        values = pixels[rows].astype(exact, order="C")
        if valid is not None:
            np.copyto(values, origin, where=~valid[rows, :, None])
        _mix(values.ravel(), origin, scale, mixing, lines, rows.start * width)

    spread(convert, row_bands(pixels.shape, 2**17 // plane.channels))
    for depth, known in enumerate(() if plane.valid is None else as_slices(plane.valid)):
        for component in out if known.any() else ():
            _fill(as_slices(component)[depth], known)


def survey(plane: Plane) -> Array:
    """(2, pixels, channels): the values of some thousands of valid pixels, and the steps to the next ones."""

    def draw() -> Array:
        pixels = plane.pixels.reshape(-1, plane.channels)
        places = None if plane.valid is None else np.flatnonzero(plane.valid)
        count = len(pixels) if places is None else len(places)
        chosen = np.arange(count) if count <= 4096 else np.random.default_rng(0).integers(count, size=4096)
        pairs = np.array([chosen, np.minimum(chosen + 1, count - 1)])
        here, beside = pixels[pairs if places is None else places[pairs]].astype(np.float64)
        return np.array([here, beside - here])

    return plane.remember("competitive survey", draw)


def _extremes(plane: Plane) -> Array:
    """The least and the greatest valid value of each channel."""

    def extremes() -> Array:
        channels = np.moveaxis(plane.pixels, -1, 0)
        values = (channel if plane.valid is None else channel[plane.valid] for channel in channels)
        return np.array([(each.min(), each.max()) for each in values], np.float64).T

    return plane.remember("competitive extremes", extremes)


def _fill(image: Array, known: Mask) -> None:
    """Replace what is not known, which holds 0, by a smooth continuation of its surroundings."""
    if known.all():
        return
    weight = cv2.pyrDown(known.astype(np.float32))
    coarse = cv2.pyrDown(image) / np.maximum(weight, 1e-9)
    _fill(coarse, weight > 0)
    np.copyto(image, cv2.pyrUp(coarse, dstsize=image.shape[::-1]), where=~known)


@compiled()
def _mix(values: Array, origin: Array, scale: Array, mixing: Array, out: Array, start: int) -> None:
    """The components of some pixels, whose channels lie side by side, into `out` from a `start` on."""
    channels, count = len(origin), len(values) // len(origin)
    scaled, knee = np.empty(1024, np.float32), np.float32(KNEE)
    for first in range(0, count, len(scaled)):
        size = min(count - first, len(scaled))
        for channel in range(channels):
            own, middle, factor, far = (
                values[first * channels + channel :],
                origin[channel],
                scale[channel],
                0,
            )
            for x in range(size):
                scaled[x] = (own[np.uint64(x * channels)] - middle) * factor
            for x in range(size):
                far += abs(scaled[x]) > knee
            for x in range(size if far else 0):
                if abs(scaled[x]) > knee:
                    scaled[x] = np.copysign(KNEE * (1 + np.log(min(abs(scaled[x]) / KNEE, 1e3))), scaled[x])
            for component in range(len(out)):
                line, weight = out[component, start + first :], mixing[channel, component]
                for x in range(size):
                    line[x] = weight * scaled[x] + (line[x] if channel else np.float32(0))
