"""Whether a plane is empty: noise under smooth light, with nothing in it to segment."""

import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.engine.stimulus import Stimulus
from pcnn_desktop.methods.scaling import HOT_SHARE, grey, grey_array, grey_range

LEAST_SIDE = 48
"""A plane with a shorter side has too few pixels to tell noise from detail, so it is empty only if flat."""
FIRST_LOOK = 128
"""Most planes show their objects on a grid of this many pixels a side, which saves reading the rest."""
LIGHT_DEGREE = 4
"""The light is a polynomial of this degree. A cubic leaves too much of a vignette.

A plane smaller than FIRST_LOOK gets a quadratic, as more would follow its objects.
"""
LIGHT_RATIO = 4
"""Light falls by less than this factor across a field. What falls further is a broad object."""
LIGHT_MISFIT = 0.01
"""The share of the light's range that the polynomial can leave unexplained."""
BLOCK = 6
"""Large objects that the polynomial partly follows still show in the means of blocks of this side."""
BLOCK_EXCESS = 1.2
"""Those means then vary more over the plane than between neighbours, by this factor. Noise gives 1."""
OCTAVES = 4
"""Bands from σ = 1 to 8 pixels. Any larger object has an edge that shows in these."""
SIGNIFICANT = 7
"""Deviations that noise does not reach, even in 10⁹ pixels."""
PEAK_MARGIN = 1.45
"""Noise peaks near √(2 ln n) deviations in a band of n pixels. A peak this much higher is not noise."""
RARE = 4.5, 5e-4, 12
"""A faint line has no such peak, but passes 4.5 deviations in over this share, and number, of pixels."""
CORRELATION = 2
"""Compression and demosaicing make a band this much stronger than white noise would. More is texture."""
STRONG_NOISE = 0.1
"""Noise above this share of the light is a texture, unless it is white."""
WHITENESS = 0.92
"""In white noise, neighbours differ by at least this share of what pixels two apart do."""
FAINTEST_EDGE = 0.1
"""A band's least response, in deviations of the pixels. An edge of one deviation gives 0.16."""
CANCELLED = 0.05
"""Channels cancel if their grey varies by less than this share of what one of them alone would give it."""

NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_WHITE = 0.19
"""The deviation of unit white noise in a difference of Gaussians with σ = 1 and 2."""


def is_empty(plane: Plane) -> bool:
    """Whether nothing in the plane's grey stands out from its noise. In doubt, it is not empty."""

    def decide() -> bool:
        low, high = grey_range(plane)
        if low == high or min(plane.shape) < LEAST_SIDE:
            return low == high
        strides = dict.fromkeys((max(1, min(plane.shape) // FIRST_LOOK), 1))
        return not any(_has_structure(plane.reduced(stride)) for stride in strides)

    return plane.remember("empty", decide)


def without_empty_channels(plane: Plane) -> Plane:
    """The plane in its `telling_channels`."""
    return in_channels(plane, telling_channels(plane))


def telling_channels(plane: Plane) -> list[int]:
    """The channels to keep if the plane's grey hides what they show, and otherwise none.

    Channels of noise can drown the others, which are then kept. Channels can also cancel, as probabilities
    and equally bright colours do. The first that shows something is then kept.
    """

    def choose() -> list[int]:
        kept = [channel for channel in range(plane.channels) if not is_empty(_taken(plane, [channel]))]
        cancel = len(kept) in (0, plane.channels) or _grey_is_blank(_taken(plane, kept))
        return kept[:1] if cancel else kept

    return plane.remember("telling channels", choose) if plane.channels > 1 and _grey_is_blank(plane) else []


def in_channels(plane: Plane, channels: list[int]) -> Plane:
    """Some of a plane's channels. With none, the plane itself."""
    return plane.remember(("channels", *channels), lambda: _taken(plane, channels)) if channels else plane


def _taken(plane: Plane, channels: list[int]) -> Plane:
    return replace(plane, pixels=plane.pixels.take(channels, axis=-1), rgb=False)


def _grey_is_blank(plane: Plane) -> bool:
    """Whether the grey is empty, or holds little but the rounding of channels that cancel."""
    few = plane.reduced(max(1, min(plane.shape) // LEAST_SIDE))
    values = few.pixels.reshape(-1, plane.channels) if few.valid is None else few.pixels[few.valid]
    spread = np.ptp(np.ascontiguousarray(values.T, float), axis=1).max() if values.size else 0
    low, high = grey_range(plane)
    return bool(high - low < CANCELLED * spread / plane.channels) or is_empty(plane)


def _has_structure(plane: Plane) -> bool:
    low, high = grey_range(plane)
    if low == high:
        return False
    # There is room on both sides of the range for the lone pixels that it leaves out.
    span = high - low
    image = grey_array(Stimulus(grey(plane), np.array([low - span]), np.array([span]), ceiling=3))
    valid = image > 0
    # Two pixels apart, since neighbours often share their noise.
    differences = np.abs(image[:, 2:] - image[:, :-2])[valid[:, 2:] & valid[:, :-2]]
    if differences.size < LEAST_SIDE**2 / 2:
        return plane.stride == 1
    noise = np.sqrt(np.pi) / 2 * float(differences.mean())
    noisy = 2 * np.count_nonzero(differences) > differences.size
    light = _light(image, valid)
    darkest, brightest = np.array(cv2.minMaxLoc(light, valid.view(np.uint8))[:2]) + (low / span - 1)
    if brightest - darkest > SIGNIFICANT * noise and brightest > LIGHT_RATIO * darkest:
        return True
    adjacent = np.abs(image[:, 1:-1] - image[:, :-2])[valid[:, 2:] & valid[:, 1:-1] & valid[:, :-2]]
    if (
        adjacent.size
        and adjacent.mean() < WHITENESS * differences.mean()
        and noise > STRONG_NOISE * brightest
    ):
        return True
    image -= light
    image *= valid
    if noisy:
        level = np.clip(image, cv2.erode(image, NEIGHBOURS), cv2.dilate(image, NEIGHBOURS))
        lone = np.abs(image - level) > SIGNIFICANT * noise
        if lone.mean() > HOT_SHARE:
            return True
        image[lone] = 0
    misfit = LIGHT_MISFIT * (brightest - darkest)
    means = cv2.blur(image, (BLOCK, BLOCK))[BLOCK::BLOCK, BLOCK::BLOCK]
    local = min(float(np.diff(means).std()) / np.sqrt(2), CORRELATION * noise / BLOCK)
    if means.std() > np.hypot(BLOCK_EXCESS * local, misfit):
        return True
    return _has_peak(image, valid, noise, max(FAINTEST_EDGE * noise, misfit))


def _has_peak(image: Array, valid: Mask, noise: float, least: float) -> bool:
    """Whether a band has a peak above `least` that noise cannot explain, or is too quiet for noise."""
    for octave in range(OCTAVES):
        # The edge of the plane is mirrored, which doubles the variance there.
        inner = (slice(2, -2),) * 2
        band = np.abs(cv2.GaussianBlur(image, (0, 0), 1) - cv2.GaussianBlur(image, (0, 0), 2))
        band = band[inner][valid[inner]]
        if not band.size:
            break
        white, deviation = (
            _WHITE * noise / 2**octave,
            1.48 * float(np.median(band[:: 1 + band.size // 2**14])),
        )
        usual = float(np.clip(deviation, white, CORRELATION * white))
        rare = np.count_nonzero(band > max(least, RARE[0] * usual))
        peak = min(math.sqrt(2 * math.log(band.size)) + PEAK_MARGIN, SIGNIFICANT)
        if band.max() > max(least, peak * usual) or rare > max(RARE[1] * band.size, RARE[2]):
            return True
        if octave < 2 and deviation < white / (2 * CORRELATION):
            return True
        size = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image[: 2 * size[1], : 2 * size[0]], size, interpolation=cv2.INTER_AREA)
        valid = valid[: 2 * size[1] : 2, : 2 * size[0] : 2]
    return False


def _light(image: Array, valid: Mask) -> Array:
    """The polynomial surface that fits the means of 16 × 16 blocks. `image` is 0 at ignored pixels."""

    def means(values: Array) -> Array:
        return cv2.resize(values, (16, 16), interpolation=cv2.INTER_AREA).ravel()

    terms, inverse = _terms(LIGHT_DEGREE if min(image.shape) >= FIRST_LOOK else 2)
    if valid.all():
        factors = inverse @ means(image)
    else:
        factors = np.linalg.lstsq(terms * means(valid.astype(np.float32))[:, None], means(image))[0]
    rows, columns = _powers(len(image)) @ factors.reshape(LIGHT_DEGREE + 1, -1), _powers(image.shape[1])
    return np.einsum("rk,kc->rc", rows.astype(np.float32), columns.T.astype(np.float32, order="C"))


@cache
def _terms(degree: int) -> tuple[Array, Array]:
    """(blocks, terms): the terms of a polynomial at the 16 × 16 blocks. And the pseudo-inverse of that."""
    degrees = np.add.outer(*[np.arange(LIGHT_DEGREE + 1)] * 2).ravel()
    terms = np.kron(_powers(16), _powers(16)) * (degrees <= degree)
    return terms, np.linalg.pinv(terms)


def _powers(count: int) -> Array:
    return np.vander((2 * np.arange(count) + 1) / count - 1, LIGHT_DEGREE + 1, increasing=True)
