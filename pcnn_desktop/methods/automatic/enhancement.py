"""Ways to prepare the stimulus. Ma and Cheng did not publish theirs, and none of these claims to be it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.table import Cell
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.stimulus import FLOOR
from pcnn_desktop.methods.automatic.ground import Ground, best_ground, local_ground
from pcnn_desktop.methods.automatic.sketch import Sketch, noise_of
from pcnn_desktop.methods.scaling import grey, grey_array, refuse_flat

ENHANCEMENTS = ("auto", "none", "stretch", "equalise", "flatten")
LOWEST = 0.05
"""An enhanced stimulus runs from this to 1, which the falling threshold covers in 30 steps."""
CLEAR = 10
"""Noise is smoothed until objects stand this many of its deviations above the ground."""
FAINTEST = 0.7
"""An object is measured against its own peak, down to this share of the usual peak."""


@dataclass(frozen=True)
class Enhanced:
    """Float32 S, (height, width), in (0, 1]. `dark` says that it is inverted, so that dark objects fire first."""

    stimulus: Array
    dark: bool = False
    found: dict[str, Cell] = field(default_factory=dict)


def enhance(plane: Plane, name: str, objects: str | None) -> Enhanced:
    """`name` is one of ENHANCEMENTS. `objects` is "dark", "bright", or None to find out."""
    plane = _telling_colour(plane) if name == "auto" else plane
    refuse_flat(plane)
    image = grey_array(plane)
    polarities = (objects == "dark",) if objects else (False, True)
    if name in ("auto", "flatten"):
        return (_automatic if name == "auto" else _flattened)(image, plane.valid, polarities)
    plain: dict[str, Callable[[Array, Mask | None], Array]] = {"stretch": _stretched, "equalise": _equalised}
    if objects == "dark":
        image = np.maximum(1 - image, FLOOR)
    return Enhanced(plain[name](image, plane.valid) if name in plain else image, objects == "dark")


def _stretched(image: Array, valid: Mask | None) -> Array:
    values = image if valid is None else image[valid]
    low, high = values.min(), values.max()
    image -= low
    image /= (high - low) or 1
    return _lifted(image)


def _equalised(image: Array, valid: Mask | None) -> Array:
    levels = (_stretched(image, valid) * 65535).astype(np.uint16)
    counts = cv2.calcHist([levels], [0], None if valid is None else valid.view(np.uint8), [65536], [0, 65536])
    rank = np.cumsum(counts, dtype=np.float64)
    return _lifted((rank / rank[-1]).astype(np.float32))[levels]


def _flattened(image: Array, valid: Mask | None, polarities: Sequence[bool]) -> Enhanced:
    sketch = Sketch(image, valid)
    ground = max((local_ground(sketch, dark, 8) for dark in polarities), key=lambda ground: ground.score)
    height = np.maximum(_height(image, ground.level, ground.gain), 0)
    return Enhanced(_stretched(height, valid), ground.dark, {"Ground": ground.name})


def _automatic(image: Array, valid: Mask | None, polarities: Sequence[bool]) -> Enhanced:
    """Level the ground, smooth what noise there is, and bring each object's peak to 1."""
    sketch = Sketch(image, valid)
    ground = best_ground(sketch, polarities)
    levels = _measure(image, valid, ground)
    if levels is None:
        return Enhanced(_stretched(-image if ground.dark else image, valid), ground.dark, {"Ground": "even"})
    # A Gaussian of deviation σ divides white noise by 2σ√π.
    blur = CLEAR * levels.noise / levels.usual / (2 * np.sqrt(np.pi))
    blur = float(np.clip(blur, 0.5, 3)) if blur > 0.3 else 0.0
    if blur:
        image = _smoothed(image, valid, blur)
        levels = _measure(image, valid, ground) or levels
    # The variance ratio would rather split a noisy ground than find a few objects on it, so hide that noise.
    sparse = ground.objects.mean() * levels.peak**2 < 10 * levels.spread**2
    hidden = min(2.5 * levels.spread, 0.3 * levels.peak) if sparse else 0
    level = ground.level + (levels.ground + hidden) / ground.gain
    gain = ground.gain / (levels.peak * _own_peaks(sketch, ground, levels) - hidden)
    found: dict[str, Cell] = {"Ground": ground.name, "Smoothing σ": blur}
    return Enhanced(_lifted(_height(image, level, gain)), ground.dark, found)


@dataclass(frozen=True)
class _Levels:
    """The ground's median height and its spread; the objects' median and peak above it; the pixels' noise."""

    ground: float
    spread: float
    usual: float
    peak: float
    noise: float


def _measure(image: Array, valid: Mask | None, ground: Ground) -> _Levels | None:
    """None if the sketch's objects do not stand out in the image itself."""
    every = max(1, int(np.sqrt(image.size / 2**16)))
    sample = image[::every, ::every]
    counted = np.ones(sample.shape, bool) if valid is None else valid[::every, ::every]
    height = _height(sample.copy(), ground.level, ground.gain)
    inside = _enlarged(ground.objects.astype(np.float32), sample.shape) > 0.5
    objects, bare = height[inside & counted], height[~inside & counted]
    if not (objects.size and bare.size):
        return None
    level = float(np.median(bare))
    usual, peak = (np.percentile(objects, (50, 90)) - level).tolist()
    rows = slice(None, None, every * every)
    steps = (
        np.diff(image[rows]) if valid is None else np.diff(image[rows])[valid[rows, 1:] & valid[rows, :-1]]
    )
    spread = 1.48 * float(np.median(np.abs(bare - level)))
    return _Levels(level, spread, usual, peak, noise_of(steps)) if usual > 1e-9 else None


def _own_peaks(sketch: Sketch, ground: Ground, levels: _Levels) -> Array | float:
    """The peak nearby as a share of the usual peak; or 1, if that would only bring out stains and blurs."""
    height = (sketch.grey - ground.level) * ground.gain - levels.ground
    peak = max(float(np.percentile(height[ground.objects], 90)), 1e-9)
    window = sketch.window(32)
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
    covariance = np.cov(np.clip(both, *np.percentile(both, (0.5, 99.5), axis=0)).T)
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
