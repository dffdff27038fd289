"""Ways to prepare the stimulus. Ma and Cheng did not publish theirs, and none of these claims to be it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress, in_turn, part
from pcnn_desktop.core.table import Cell
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.stimulus import FLOOR, Stimulus
from pcnn_desktop.methods.automatic import constants
from pcnn_desktop.methods.automatic.background import BackgroundEstimate, best_background, local_background
from pcnn_desktop.methods.automatic.reduced import ReducedImage, noise_of, threshold_above_noise
from pcnn_desktop.methods.automatic.tiles import level_tiles
from pcnn_desktop.methods.empty import NEIGHBOURS, in_channels, is_empty, telling_channels
from pcnn_desktop.methods.scale_bars import without_scale_bar
from pcnn_desktop.methods.scaling import grey, grey_array, grey_range, stretched_stimulus
from pcnn_desktop.methods.survey import Survey

ENHANCEMENTS = ("auto", "none", "stretch", "equalise", "flatten")
FINDING_BACKGROUND = ("auto", "flatten")
"""The enhancements that find out for themselves whether the objects are dark or bright."""

Step: TypeAlias = Callable[[Array, Plane], Array]
"""From the image so far, which it may overwrite, and the plane that it is of."""


@dataclass(frozen=True)
class Enhanced:
    """Float32 S, (height, width), in (0, 1]. If `dark`, it is inverted, so that dark objects fire first."""

    stimulus: Array
    dark: bool = False
    found: dict[str, Cell] = field(default_factory=dict)
    of_tile: Callable[[Plane], Array] | None = None
    """Enhances a tile in just the same way, if this is of a survey."""


class _Enhancing:
    """A plane's grey `image` on its way to the stimulus, and the steps so far. Those make no guesses."""

    def __init__(self, plane: Plane, survey: Survey | None) -> None:
        self.plane, self.survey, self._steps = plane, survey, list[Step]()
        self._stretch = stretched_stimulus(plane)
        self.image = grey_array(self._stretch)

    @property
    def values(self) -> Array:
        """Those of the valid pixels."""
        return _counted(self.image, self.plane.valid)

    def apply(self, step: Step, suits: Callable[[Array, Array], object] = lambda new, old: True) -> None:
        if suits(image := step(self.image, self.plane), self.image):
            self.image = image
            self._steps.append(step)

    def reduced(self, progress: Progress) -> ReducedImage:
        """Of the whole plane, before any step."""
        if self.survey is None:
            return ReducedImage(self.image, self.plane.valid)
        overview = self.survey.overview(progress)
        return ReducedImage(self._grey(overview), overview.valid, overview.stride)

    def enlarged(self, small: Array, plane: Plane) -> Array:
        """A map of the reduced image, at each pixel of a plane."""
        if self.survey is None:
            return cv2.resize(small, plane.shape[::-1], interpolation=cv2.INTER_LINEAR)
        return self.survey.enlarged(small, plane, is_mosaic=plane is self.plane)

    def level(self, level: Array, gain: Array) -> None:
        """(image − level) × gain."""
        self.apply(lambda image, plane: np.subtract(image, self.enlarged(level, plane), out=image))
        self.apply(lambda image, plane: np.multiply(image, self.enlarged(gain, plane), out=image))

    def done(self, dark: bool, found: dict[str, Cell] | None = None) -> Enhanced:
        return Enhanced(self.image, dark, found or {}, self._of_tile if self.survey else None)

    def _grey(self, plane: Plane) -> Array:
        return grey_array(Stimulus(grey(plane), self._stretch.offset, self._stretch.scale, ceiling=1.0))

    def _of_tile(self, tile: Plane) -> Array:
        image = self._grey(tile)
        for step in self._steps:
            image = step(image, tile)
        return image


def prepared(plane: Plane, name: str) -> Plane:
    """The plane that an enhancement starts from: with no scale bar, and for `auto` in one level grey."""
    cleaned = without_scale_bar(plane)
    mixed = mixing(cleaned, name)(cleaned)
    return level_tiles(mixed) if name == "auto" else mixed


def mixing(plane: Plane, name: str) -> Callable[[Plane], Plane]:
    """What gives a plane, or any tile that it stands for, in the channels whose grey shows the most."""
    axis = _principal_axis(plane) if name == "auto" else None
    if axis is None or is_empty(_along(axis, plane)):
        return partial(in_channels, channels=telling_channels(plane))
    return partial(_along, axis)


def guess_objects(planes: Sequence[Plane], name: str, progress: Progress) -> str | None:
    """Whether the objects of these prepared planes are "dark" or "bright". None if all are empty."""
    leads = []
    for plane, share in in_turn([each for each in planes if not is_empty(each)], progress):
        reduced = ReducedImage(grey_array(stretched_stimulus(plane)), plane.valid)
        bright, dark = (_background(reduced, name, (side,), share).score for side in (False, True))
        leads.append(dark - bright)
    return None if not leads else "dark" if sum(leads) > 0 else "bright"


def enhance(
    plane: Plane, name: str, objects: str | None, progress: Progress, survey: Survey | None = None
) -> Enhanced:
    """Enhance a `prepared` plane, or a survey's. `objects` is "dark", "bright", or None to find out."""
    work, (low, high) = _Enhancing(plane, survey), grey_range(plane)
    if low == high:
        return work.done(objects == "dark")
    if name in FINDING_BACKGROUND:
        reduced, polarities = (
            work.reduced(part(progress, 0, 0.3)),
            (objects == "dark",) if objects else (False, True),
        )
        background = _background(reduced, name, polarities, part(progress, 0.3, 0.7))
        found = _automatic(work, reduced, background) if name == "auto" else _flatten(work, background)
        if found is not None and np.ptp(work.values) > 0:
            return work.done(background.dark, {"Background": background.name, **found})
        # Nothing stands out from the background, so its own shades are all there is to split.
        return enhance(plane, "stretch", objects, part(progress, 0.9, 1), survey)
    if objects == "dark":
        work.apply(lambda image, plane: np.maximum(1 - image, FLOOR))
    if name != "none":
        (_stretch if name == "stretch" else _equalise)(work)
    return work.done(objects == "dark")


def _background(
    reduced: ReducedImage, name: str, polarities: Sequence[bool], progress: Progress
) -> BackgroundEstimate:
    progress(0, "Finding the background")
    if name == "auto":
        return best_background(reduced, polarities, progress)
    guesses = (local_background(reduced, dark, constants.FLATTEN_WINDOW) for dark in polarities)
    return max(guesses, key=lambda guess: guess.score)


def _counted(image: Array, valid: Mask | None) -> Array:
    return image if valid is None else image[valid]


def _stretch(work: _Enhancing) -> None:
    values = work.values
    low, span = values.min(), np.ptp(values) or 1
    work.apply(lambda image, plane: _rescaled(np.divide(np.subtract(image, low, out=image), span, out=image)))


def _equalise(work: _Enhancing) -> None:
    _stretch(work)
    work.apply(lambda image, plane: (image * 65535).astype(np.uint16))
    mask = None if work.plane.valid is None else work.plane.valid.view(np.uint8)
    rank = np.cumsum(cv2.calcHist([work.image], [0], mask, [65536], [0, 65536]), dtype=np.float64)
    table = _rescaled((rank / rank[-1]).astype(np.float32))
    work.apply(lambda levels, plane: table[levels])


def _flatten(work: _Enhancing, background: BackgroundEstimate) -> dict[str, Cell]:
    work.level(background.level, background.gain)
    work.apply(lambda image, plane: np.maximum(image, 0))
    _stretch(work)
    return {}


def _automatic(
    work: _Enhancing, reduced: ReducedImage, background: BackgroundEstimate
) -> dict[str, Cell] | None:
    """Level the background, smooth what noise there is, and bring each object's peak to 1."""
    valid, here = work.plane.valid, background
    if work.survey:
        maps = background.level, background.gain, background.objects.astype(np.float32)
        level, gain, objects = (work.enlarged(each, work.plane) for each in maps)
        here = replace(background, level=level, gain=gain, objects=objects > 0.5)
    levels = _measure(work.image, valid, here)
    if levels is None:
        return None
    # A Gaussian of deviation σ divides white noise by 2σ√π.
    blur = constants.CLEAR * levels.noise / levels.usual / (2 * np.sqrt(np.pi))
    blur = float(np.clip(blur, *constants.BLUR)) if blur > constants.NEEDLESS_BLUR else 0.0
    if blur:
        work.apply(lambda image, plane: _smoothed(image, plane.valid, blur / plane.stride))
        levels = _measure(work.image, valid, here) or levels
    # The variance ratio would rather split a noisy background than find a few objects, so hide the noise.
    sparse = levels.share * levels.peak**2 < constants.SPARSE * levels.spread**2
    hidden = (
        min(constants.HIDDEN_DEVIATIONS * levels.spread, constants.HIDDEN_SHARE * levels.peak)
        if sparse
        else 0
    )
    work.level(
        background.level + (levels.background + hidden) / background.gain,
        background.gain / (levels.peak * _own_peaks(reduced, background, levels) - hidden),
    )
    work.apply(lambda image, plane: _rescaled(image))
    _lower_lone_pixels(work)
    return {"Smoothing σ": blur}


@dataclass(frozen=True)
class _Heights:
    """Heights in the image itself, where objects that the reduced image blurs have their true contrast.

    They are the background's median and spread, the objects' median and peak above it, and the noise.
    `share` is the part of the image that the objects cover.
    """

    background: float
    spread: float
    usual: float
    peak: float
    noise: float
    share: float


def _measure(image: Array, valid: Mask | None, background: BackgroundEstimate) -> _Heights | None:
    """None if there are not two sides to measure."""
    inside, outside = (
        _sample(image, valid, background, where) for where in (background.objects, ~background.objects)
    )
    if not (inside.size and outside.size):
        return None
    rows = slice(None, None, max(1, image.size // constants.SAMPLES))
    pairs = None if valid is None else valid[rows, 1:] & valid[rows, :-1]
    noise = noise_of(_counted(np.diff(image[rows]), pairs))
    heights = np.concatenate((inside, outside))
    heights = np.clip(heights, *np.percentile(heights, constants.SAMPLE_RANGE).tolist())
    threshold = threshold_above_noise(heights, noise)
    objects, bare = heights[heights > threshold], heights[heights <= threshold]
    if not objects.size:
        return None
    level = float(np.median(bare))
    usual, peak = (np.percentile(objects, (50, constants.PEAK)) - level).tolist()
    share = float(background.objects.mean() * np.mean(inside > threshold))
    return _Heights(level, 1.48 * float(np.median(np.abs(bare - level))), usual, peak, noise, share)


def _sample(image: Array, valid: Mask | None, background: BackgroundEstimate, where: Mask) -> Array:
    """The heights of pixels scattered, always in the same way, over a part of the reduced image."""
    cells = np.flatnonzero(where)
    cells = cells[np.arange(constants.SAMPLES if cells.size else 0) * cells.size // constants.SAMPLES]
    within = np.random.default_rng(0).random((2, len(cells)))
    scale = np.divide(image.shape, where.shape)[:, None]
    pixels = tuple(((np.unravel_index(cells, where.shape) + within) * scale).astype(np.intp))
    heights = (image[pixels] - background.level.flat[cells]) * background.gain.flat[cells]
    return _counted(heights, None if valid is None else valid[pixels])


def _lower_lone_pixels(work: _Enhancing) -> None:
    """Lower each pixel to its highest neighbour, unless most of the objects are single pixels."""

    def lowered(stimulus: Array, plane: Plane) -> Array:
        if plane.valid is not None:
            stimulus[~plane.valid] = constants.LOWEST
        if plane.stride > work.plane.stride:  # In a preview, a lone pixel may be a whole object.
            return stimulus
        cleaned = cv2.dilate(stimulus, NEIGHBOURS)
        return np.minimum(cleaned, stimulus, out=cleaned)

    work.apply(lowered, lambda new, old: 2 * np.count_nonzero(new > 0.5) > np.count_nonzero(old > 0.5))


def _own_peaks(reduced: ReducedImage, background: BackgroundEstimate, levels: _Heights) -> Array | float:
    """The peak nearby as a share of the usual peak; or 1, if that would only bring out stains and blurs."""
    height = (reduced.grey - background.level) * background.gain - levels.background
    peak = max(float(np.percentile(height[background.objects], constants.PEAK)), 1e-9)
    window = (2 * constants.LAG + 1,) * 2
    nearby = cv2.blur(cv2.dilate(height, np.ones(window, np.uint8)), window) / peak
    faintest = max(constants.FAINTEST, constants.LIFT_DEVIATIONS * levels.spread / levels.peak)
    shares = np.clip(nearby, min(1, faintest), 1)
    plain, lifted = (
        reduced.agreement(reduced.split(np.clip(each, 0, peak)) != background.dark)
        for each in (height, height / shares)
    )
    return shares if lifted > constants.LIFT_AGREEMENT * plain else 1.0


def _principal_axis(plane: Plane) -> Array | None:
    """That of a plane's colours, if they differ far more than its greys."""
    if plane.channels == 1:
        return None
    view = View.whole(plane.shape, 128).slices
    counted = np.ones(plane.shape, bool)[view] if plane.valid is None else plane.valid[view]
    if counted.sum() < 2:
        return None
    both = np.column_stack((plane.pixels[view][counted], grey(plane).pixels[view][counted])).astype(float)
    both = np.clip(both, *np.percentile(both, constants.COLOUR_RANGE, axis=0))
    covariance = np.cov(both.T / (np.abs(both).max() or 1))
    variances, axes = np.linalg.eigh(covariance[:-1, :-1])
    with_grey = axes[:, -1] @ covariance[:-1, -1]
    if (
        with_grey**2 >= constants.GREY_EXPLAINS * variances[-1] * covariance[-1, -1] > 0
        or variances[-1] <= constants.COLOUR_VARIANCE * covariance[-1, -1]
    ):
        return None
    return axes[:, -1].astype(np.float32) * (1 if with_grey >= 0 else -1)


def _along(axis: Array, plane: Plane) -> Plane:
    def project() -> Plane:
        with np.errstate(invalid="ignore"):
            return replace(plane, pixels=np.einsum("rck,k->rc", plane.pixels, axis)[..., None], rgb=False)

    return plane.remember(("along", axis.tobytes()), project)


def _smoothed(image: Array, valid: Mask | None, blur: float) -> Array:
    smooth = cv2.GaussianBlur(image, (0, 0), blur)
    if valid is not None:
        np.divide(smooth, cv2.GaussianBlur(valid.astype(np.float32), (0, 0), blur), out=smooth, where=valid)
    return smooth


def _rescaled(shares: Array) -> Array:
    """From 0 to 1, clipped, to LOWEST to 1, in place."""
    shares *= 1 - constants.LOWEST
    shares += constants.LOWEST
    return np.clip(shares, constants.LOWEST, 1, out=shares)
