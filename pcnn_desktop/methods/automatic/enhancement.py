"""Ways to prepare the stimulus. Ma and Cheng did not publish theirs, and none of these claims to be it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.table import Cell
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.stimulus import FLOOR
from pcnn_desktop.methods.automatic.ground import Ground, best_ground, local_ground
from pcnn_desktop.methods.automatic.sketch import LAG, Sketch, noise_of, parting
from pcnn_desktop.methods.scaling import grey, grey_array, refuse_flat

ENHANCEMENTS = ("auto", "none", "stretch", "equalise", "flatten")
LOWEST = 0.05
"""An enhanced stimulus runs from this to 1, which the falling threshold covers in 30 steps."""
CLEAR = 10
"""Noise is smoothed until objects stand this many of its deviations above the ground."""
FAINTEST = 0.7
"""An object is measured against its own peak, down to this share of the usual peak."""

_SAMPLES = 2**14


@dataclass(frozen=True)
class Enhanced:
    """Float32 S, (height, width), in (0, 1]. If `dark`, it is inverted, so that dark objects fire first."""

    stimulus: Array
    dark: bool = False
    found: dict[str, Cell] = field(default_factory=dict)


def enhance(plane: Plane, name: str, objects: str | None, progress: Progress) -> Enhanced:
    """`name` is one of ENHANCEMENTS. `objects` is "dark", "bright", or None to find out."""
    plane = _telling_colour(plane) if name == "auto" else plane
    refuse_flat(plane)
    image = grey_array(plane)
    if name in ("auto", "flatten"):
        polarities = (objects == "dark",) if objects else (False, True)
        sketch = Sketch(image, plane.valid)
        progress(0.3, "Finding the ground")
        if name == "auto":
            ground = best_ground(sketch, polarities, part(progress, 0.3, 0.7))
            enhanced = _automatic(image, plane.valid, sketch, ground)
        else:
            grounds = (local_ground(sketch, dark, 8) for dark in polarities)
            enhanced = _flattened(image, plane.valid, max(grounds, key=lambda ground: ground.score))
        if enhanced and np.ptp(_counted(enhanced.stimulus, plane.valid)) > 0.5:
            return enhanced
        # Nothing stands out from the ground, so the ground's own shades are all there is to split.
        return enhance(plane, "stretch", objects, part(progress, 0.9, 1))
    if objects == "dark":
        image = np.maximum(1 - image, FLOOR)
    if name != "none":
        image = (_stretched if name == "stretch" else _equalised)(image, plane.valid)
    return Enhanced(image, objects == "dark")


def _counted(image: Array, valid: Mask | None) -> Array:
    return image if valid is None else image[valid]


def _stretched(image: Array, valid: Mask | None) -> Array:
    values = _counted(image, valid)
    low, high = values.min(), values.max()
    image -= low
    image /= (high - low) or 1
    return _lifted(image)


def _equalised(image: Array, valid: Mask | None) -> Array:
    levels = (_stretched(image, valid) * 65535).astype(np.uint16)
    counts = cv2.calcHist([levels], [0], None if valid is None else valid.view(np.uint8), [65536], [0, 65536])
    rank = np.cumsum(counts, dtype=np.float64)
    return _lifted((rank / rank[-1]).astype(np.float32))[levels]


def _flattened(image: Array, valid: Mask | None, ground: Ground) -> Enhanced:
    height = np.maximum(_height(image, ground.level, ground.gain), 0)
    return Enhanced(_stretched(height, valid), ground.dark, {"Ground": ground.name})


def _automatic(image: Array, valid: Mask | None, sketch: Sketch, ground: Ground) -> Enhanced | None:
    """Level the ground, smooth what noise there is, and bring each object's peak to 1."""
    levels = _measure(image, valid, ground)
    if levels is None:
        return None
    # A Gaussian of deviation σ divides white noise by 2σ√π.
    blur = CLEAR * levels.noise / levels.usual / (2 * np.sqrt(np.pi))
    blur = float(np.clip(blur, 0.5, 3)) if blur > 0.3 else 0.0
    if blur:
        image = _smoothed(image, valid, blur)
        levels = _measure(image, valid, ground) or levels
    # The variance ratio would rather split a noisy ground than find a few objects on it, so hide that noise.
    sparse = levels.share * levels.peak**2 < 10 * levels.spread**2
    hidden = min(2.5 * levels.spread, 0.3 * levels.peak) if sparse else 0
    level = ground.level + (levels.ground + hidden) / ground.gain
    gain = ground.gain / (levels.peak * _own_peaks(sketch, ground, levels) - hidden)
    found: dict[str, Cell] = {"Ground": ground.name, "Smoothing σ": blur}
    return Enhanced(_without_specks(_lifted(_height(image, level, gain)), valid), ground.dark, found)


@dataclass(frozen=True)
class _Levels:
    """Heights in the image itself, where objects that the sketch blurs have their true contrast.

    They are the ground's median and spread, the objects' median and peak above it, and the pixels' noise.
    `share` is the part of the image that the objects cover.
    """

    ground: float
    spread: float
    usual: float
    peak: float
    noise: float
    share: float


def _measure(image: Array, valid: Mask | None, ground: Ground) -> _Levels | None:
    """None if there are not two sides to measure."""
    inside, outside = (_sample(image, valid, ground, where) for where in (ground.objects, ~ground.objects))
    if not (inside.size and outside.size):
        return None
    rows = slice(None, None, max(1, image.size // _SAMPLES))
    pairs = None if valid is None else valid[rows, 1:] & valid[rows, :-1]
    noise = noise_of(_counted(np.diff(image[rows]), pairs))
    heights = np.concatenate((inside, outside))
    heights = np.clip(heights, *np.percentile(heights, (0.3, 99.7)).tolist())
    threshold = parting(heights, noise)
    objects, bare = heights[heights > threshold], heights[heights <= threshold]
    if not objects.size:
        return None
    level = float(np.median(bare))
    usual, peak = (np.percentile(objects, (50, 90)) - level).tolist()
    share = float(ground.objects.mean() * np.mean(inside > threshold))
    return _Levels(level, 1.48 * float(np.median(np.abs(bare - level))), usual, peak, noise, share)


def _sample(image: Array, valid: Mask | None, ground: Ground, where: Mask) -> Array:
    """The heights of pixels scattered, always in the same way, over a part of the sketch."""
    cells = np.flatnonzero(where)
    cells = cells[np.arange(_SAMPLES if cells.size else 0) * cells.size // _SAMPLES]
    within = np.random.default_rng(0).random((2, len(cells)))
    scale = np.divide(image.shape, where.shape)[:, None]
    pixels = tuple(((np.unravel_index(cells, where.shape) + within) * scale).astype(np.intp))
    heights = (image[pixels] - ground.level.flat[cells]) * ground.gain.flat[cells]
    return _counted(heights, None if valid is None else valid[pixels])


def _without_specks(stimulus: Array, valid: Mask | None) -> Array:
    """Lower each pixel to its highest neighbour, unless most of the objects are single pixels."""
    if valid is not None:
        stimulus[~valid] = LOWEST
    cleaned = cv2.dilate(stimulus, np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8))
    np.minimum(cleaned, stimulus, out=cleaned)
    return cleaned if 2 * np.count_nonzero(cleaned > 0.5) > np.count_nonzero(stimulus > 0.5) else stimulus


def _own_peaks(sketch: Sketch, ground: Ground, levels: _Levels) -> Array | float:
    """The peak nearby as a share of the usual peak; or 1, if that would only bring out stains and blurs."""
    height = (sketch.grey - ground.level) * ground.gain - levels.ground
    peak = max(float(np.percentile(height[ground.objects], 90)), 1e-9)
    window = (2 * LAG + 1,) * 2
    nearby = cv2.blur(cv2.dilate(height, np.ones(window, np.uint8)), window) / peak
    shares = np.clip(nearby, min(1, max(FAINTEST, 8 * levels.spread / levels.peak)), 1)
    plain, lifted = (
        sketch.agreement(sketch.split(np.clip(each, 0, peak)) != ground.dark)
        for each in (height, height / shares)
    )
    return shares if lifted > 0.97 * plain else 1.0


def _telling_colour(plane: Plane) -> Plane:
    """The plane itself, unless its colours differ far more than its greys: then their principal component."""
    if plane.channels == 1:
        return plane
    view = View.whole(plane.shape, 128).slices
    counted = np.ones(plane.shape, bool)[view] if plane.valid is None else plane.valid[view]
    if counted.sum() < 2:
        return plane
    both = np.column_stack((plane.pixels[view][counted], grey(plane).pixels[view][counted])).astype(float)
    both = np.clip(both, *np.percentile(both, (0.5, 99.5), axis=0))
    covariance = np.cov(both.T / (np.abs(both).max() or 1))
    variances, axes = np.linalg.eigh(covariance[:-1, :-1])
    with_grey = axes[:, -1] @ covariance[:-1, -1]
    if (
        with_grey**2 >= 0.8 * variances[-1] * covariance[-1, -1] > 0
        or variances[-1] <= 20 * covariance[-1, -1]
    ):
        return plane
    axis = axes[:, -1].astype(np.float32) * (1 if with_grey >= 0 else -1)
    with np.errstate(invalid="ignore"):
        return Plane(np.einsum("rck,k->rc", plane.pixels, axis)[..., None], plane.valid)


def _smoothed(image: Array, valid: Mask | None, blur: float) -> Array:
    smooth = cv2.GaussianBlur(image, (0, 0), blur)
    if valid is not None:
        np.divide(smooth, cv2.GaussianBlur(valid.astype(np.float32), (0, 0), blur), out=smooth, where=valid)
    return smooth


def _height(image: Array, level: Array, gain: Array) -> Array:
    """(image − level) × gain, in place."""
    image -= _enlarged(level, image.shape)
    image *= _enlarged(gain, image.shape)
    return image


def _enlarged(small: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(small, shape[::-1], interpolation=cv2.INTER_LINEAR)


def _lifted(shares: Array) -> Array:
    """From 0 to 1, clipped, to LOWEST to 1, in place."""
    shares *= 1 - LOWEST
    shares += LOWEST
    return np.clip(shares, LOWEST, 1, out=shares)
