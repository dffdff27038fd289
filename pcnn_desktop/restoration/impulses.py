"""Removing impulse noise: pixels whose values were lost, and have nothing to do with their neighbours'.

A neuron is fed by how far its value S lies from what its neighbours predict, P. Its threshold T is how far
they lie from their own predictions, so it is high in texture and low where the image is smooth. Its pulse Y
is graded: the chance that it is an impulse. Its neighbours hear V, and the more so the less it fires.

    F = |S − P|;   Y = n(S) / (n(S) + t(F / T) / T + e(S));   V = S + Y (P − S)

Here t is Student's density with four degrees of freedom, and e spares corners and saturated areas. The
density of the noise, n, is measured where the image is smooth, so a clean image has none. Impulses fall
independently, so pulses that join into more than chance allows are a thin line or lettering, and are kept.
"""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
import scipy  # Its parts load on first use.

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.progress import Progress, in_turn, silent
from pcnn_desktop.core.source import ArraySource
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.restoration.values import as_stored, unsaved

LEVELS = 255
"""Values are scaled so that the image, less its impulses, spans about this many. Thresholds are in those."""
FIRST_THRESHOLD = 25
"""A neuron fires at the start if it is this far from the median around it."""
LEAST_THRESHOLD = 0.5
RAREST = 1e-6
"""The least share of impulses that is assumed, so that a lone hot pixel goes too."""
FAINTEST = 0.1
"""A neuron with a weaker pulse keeps its value exactly, and one as near to 1 keeps nothing of it."""
LIKE_WITHIN, LIKE_WEIGHT = 6, 0.001
"""Neighbours with values this near vouch for a neuron. More weight spares more corners, and more noise."""
LEAST_LINE = 5
"""However rare the noise, fewer joined pulses than this are a speck."""
DENSE = 0.18
"""From this share on, impulses may join into pieces of any size."""
MEASURING_STEPS = 8
TILE, MARGIN, PATCH = 384, 16, 128

_POOL = cv2.getGaussianKernel(7, 1.6, cv2.CV_32F)
_PREDICTIONS = 5


class Noise(NamedTuple):
    """The shares of the pixels that were set to the least value, to the greatest, and to any between."""

    pepper: float
    salt: float
    random: float

    @property
    def steps(self) -> int:
        """Denser noise leaves wider holes, which take longer to fill."""
        return 4 + round(30 * min(sum(self), 1))


class _Scale(NamedTuple):
    """In stored units: level 0, the size of a level, and the least and greatest values."""

    offset: float
    unit: float
    ends: Array

    def levels(self, stored: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):  # At ignored pixels.
            return ((stored.astype(float) - self.offset) / self.unit).astype(np.float32)


def denoise(image: Image, progress: Progress = silent) -> Image:
    """The image without its impulses, plane by plane. Its remark says how much changed."""
    check_memory("Removing the noise", 1.5 * image.source.nbytes)
    pixels, valid = np.empty(image.source.shape, image.dtype), None
    changed = 0
    for index, share in in_turn(range(image.planes), progress):
        plane = image.plane(index)
        pixels[index] = without_impulses(plane, share)
        differs = (pixels[index] != plane.pixels).any(axis=-1)
        changed += int(np.count_nonzero(differs if plane.valid is None else differs & plane.valid))
        if plane.valid is not None:
            valid = np.ones(pixels.shape[:3], bool) if valid is None else valid
            valid[index] = plane.valid
    remark = f"{changed:,} of {math.prod(pixels.shape[:3]):,} pixels replaced as impulse noise"
    return replace(unsaved(image, ArraySource(pixels, valid), "denoised"), remarks=(remark,))


def without_impulses(plane: Plane, progress: Progress = silent) -> Array:
    """The stored values of a plane, with its impulses replaced. Ignored pixels stay as they are."""
    cleaned = plane.pixels.copy()
    if min(plane.shape) < 3 or (plane.valid is not None and not plane.valid.any()):
        return cleaned
    progress(0, "Measuring the noise")
    measured = spread(lambda channel: _measure(plane, channel), range(plane.channels))

    def clean(tile: tuple[slice, ...]) -> None:
        wide = tuple(slice(max(each.start - MARGIN, 0), each.stop + MARGIN) for each in tile)
        inner = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(tile, wide, strict=True))
        stored, valid = plane.pixels[wide], None if plane.valid is None else plane.valid[wide]
        if valid is not None and not valid.any():
            return
        pulses, predicted = np.empty((2, plane.channels, *stored[inner].shape[:2]))
        for channel, (scale, noise) in enumerate(measured):
            network = _Network(stored[..., channel], valid, scale)
            for _ in range(noise.steps):
                network.step(noise)
            pulses[channel] = network.impulses(sum(noise))[inner]
            predicted[channel] = network.predicted[inner].astype(float) * scale.unit + scale.offset
        fired = (pulses > FAINTEST).any(axis=0) & (True if valid is None else valid[inner])
        own, pulses, predicted = stored[inner][fired], pulses[:, fired].T, predicted[:, fired].T
        if plane.rgb:
            pulses, predicted = _with_other_colours(own, pulses, predicted)
        predicted = predicted.clip(*np.transpose([scale.ends for scale, _ in measured]))
        pulses[pulses > 1 - FAINTEST] = 1
        blended = as_stored((1 - pulses) * own + pulses * predicted, own.dtype)
        cleaned[tile][fired] = np.where(pulses > FAINTEST, blended, own)

    tiles = list(product(*(bands(side, TILE) for side in plane.shape)))
    for some, share in in_turn(bands(len(tiles), 4 * cores()), progress):
        share(0, "Removing the noise")
        spread(clean, tiles[some])
    return cleaned


def _with_other_colours(stored: Array, pulses: Array, predicted: Array) -> tuple[Array, Array]:
    """Better pulses and predictions for the pixels, (count, 3), at which some colour fired.

    Noise may take whole pixels, and then one colour's pulse speaks for all. Otherwise a lost colour departs
    from its prediction as the pixel's other colours do.
    """
    if len(pulses) and np.median(np.median(pulses, axis=1)) > 0.9 and len(pulses) > PATCH:
        return np.maximum(pulses, (pulses.sum(axis=1, keepdims=True) - 0.8).clip(0, 1)), predicted
    errors, quiet = (1 - pulses) * (stored - predicted), 1 - pulses
    errors, quiet = (each.sum(axis=1, keepdims=True) - each for each in (errors, quiet))
    return pulses, predicted + errors / (quiet + 0.2)


def _measure(plane: Plane, channel: int) -> tuple[_Scale, Noise]:
    """The scale and the noise of a channel, from patches spread over it."""
    stored = plane.pixels[..., channel]
    known = stored if plane.valid is None else stored[plane.valid]
    cut = np.ix_(*(_patches(side) for side in plane.shape))
    sample, valid = stored[cut], None if plane.valid is None else plane.valid[cut]
    if valid is not None and not valid.any():
        sample, valid = np.resize(known, (PATCH, PATCH)), None
    scale = _scale_of(_filled(sample, valid), np.array([known.min(), known.max()], float))
    network = _Network(sample, valid, scale)
    for _ in range(MEASURING_STEPS):
        network.step(network.noise())
    return scale, network.noise()


def _scale_of(sample: Array, ends: Array) -> _Scale:
    """A level is no finer than an integer type's step, nor much finer than the grain of other noise."""
    span = float(ends[1] - ends[0]) or 1
    rough = _Scale(float(np.median(sample)), span, ends)
    values = rough.levels(sample)
    smooth = cv2.medianBlur(values, 5)
    grain = np.quantile(np.abs(values - smooth), 0.25)
    unit = span * float(max(np.ptp(np.percentile(smooth, (1, 99))) / LEVELS, grain / 3) or 1 / LEVELS)
    return rough._replace(unit=max(unit, span / 1e6, 0 if sample.dtype.kind == "f" else 1))


def _patches(side: int) -> Array:
    """The indices of three patches along a side, or of all of a short one."""
    if side <= 3 * PATCH:
        return np.arange(side)
    return (np.linspace(0, side - PATCH, 7)[1::2, None].astype(int) + np.arange(PATCH)).ravel()


def _filled(values: Array, valid: Mask | None) -> Array:
    """With the nearest valid value at each ignored pixel."""
    if valid is None or valid.all():
        return values
    nearest = scipy.ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return values[tuple(nearest)]


def _padded(values: Array, by: int) -> Array:
    return cv2.copyMakeBorder(values, by, by, by, by, cv2.BORDER_REFLECT_101)


def _pooled(values: Array, into: Array | None = None) -> Array:
    """The weighted sum of each neuron's neighbours."""
    return cv2.scaleAdd(values, -(float(_POOL[3, 0]) ** 2), cv2.sepFilter2D(values, -1, _POOL, _POOL), into)


class _Network:
    """The neurons of one channel, in levels. `quiet` is 1 − Y, and is 0 at ignored pixels."""

    def __init__(self, stored: Array, valid: Mask | None, scale: _Scale) -> None:
        self.stimulus, self._valid = scale.levels(_filled(stored, valid)), valid
        self._low, self._high = scale.levels(scale.ends)
        self._at_ends = [(self.stimulus == end).astype(np.float32) for end in (self._low, self._high)]
        self._predictions, self._errors = np.empty((2, _PREDICTIONS, *stored.shape), np.float32)
        self.predicted = cv2.medianBlur(self.stimulus, 3)
        self.quiet = (cv2.absdiff(self.stimulus, self.predicted) < FIRST_THRESHOLD).astype(np.float32)
        around = cv2.medianBlur(_padded(self.stimulus, 2), 5)[2:-2, 2:-2]
        self._stark = np.abs(self.stimulus - around) > LEVELS / 2
        self._pass_on()
        self._set_threshold(_pooled(self.quiet))

    def step(self, noise: Noise) -> None:
        """Predict each neuron from what its neighbours pass on, and let it fire."""
        heard = _pooled(self.quiet)
        _predict(_padded(self._values, 2), self.quiet, self._predictions, self._errors)
        for each in self._errors:
            _pooled(each, each)
        predictions, errors = (each.reshape(_PREDICTIONS, -1) for each in (self._predictions, self._errors))
        _blend(predictions, errors, heard.ravel(), self._low, self._high, self.predicted.ravel())
        self._set_threshold(heard)
        clean, (lowest, highest) = max(1 - sum(noise), 0.02), self._at_ends
        density = cv2.addWeighted(
            lowest, noise.pepper / clean, highest, noise.salt / clean,
            noise.random / clean / max(float(self._high - self._low), 1),
        )  # fmt: skip
        saturated = lowest * _pooled(lowest * self.quiet) + highest * _pooled(highest * self.quiet)
        alike, feeding = np.zeros_like(saturated), cv2.absdiff(self.stimulus, self.predicted)
        _count_alike(_padded(self.stimulus, 1), _padded(self.quiet, 1), self._threshold, alike)
        _fire(*(each.ravel() for each in (feeding, self._threshold, density, saturated, alike, self.quiet)))
        self._pass_on()

    def impulses(self, share: float = RAREST) -> Array:
        """Y, less the sure pulses that, with other stark neurons, make larger pieces than chance would.

        What chance would do depends on the share of impulses, which is `share` or that of the smaller pieces.
        """
        valid = np.ones(self.quiet.shape, bool) if self._valid is None else self._valid
        pulses, neurons = (1 - self.quiet) * valid, np.count_nonzero(valid)
        joined = (pulses > 1 - FAINTEST) | (self._stark & valid)
        if max(share, np.count_nonzero(joined) / neurons) < DENSE:
            pieces = cv2.connectedComponents(joined.view(np.uint8))[1][joined].astype(int)
            sizes = np.bincount(pieces)
            for _ in range(6):
                rarer = 6.65 * share * (1 - share)  # With each pixel, as there are about 6.65ⁿ shapes of n.
                specks = sizes < max(math.log(1e-7, rarer), LEAST_LINE)
                share = max(share, sizes[specks].sum() / neurons)
            pulses[joined] *= specks[pieces]
        return pulses

    def noise(self) -> Noise:
        """Count the pulses that are beyond doubt: far from the prediction, where the image is smoothest."""
        valid = True if self._valid is None else self._valid
        some = self._threshold[::3, ::3] if self._valid is None else self._threshold[self._valid]
        smooth = np.flatnonzero((self._threshold <= np.median(some)) & valid)
        stimulus, predicted, pulses, threshold = (
            each.take(smooth) for each in (self.stimulus, self.predicted, self.impulses(), self._threshold)
        )
        span = max(self._high - self._low, 1)
        distance = np.abs(stimulus - predicted)
        below, above, near = predicted - self._low, self._high - predicted, 4 * threshold
        far = np.maximum(span / 8, 6 * threshold)  # A value that is not extreme needs more to be sure.
        between = (stimulus > self._low) & (stimulus < self._high) & (distance > far)
        kinds = (
            ((stimulus == self._low) & (distance > near), below > near),
            ((stimulus == self._high) & (distance > near), above > near),
            (between, (np.maximum(below - far, 0) + np.maximum(above - far, 0)) / span),
        )
        counts = np.array([((pulses * kind).sum(), seen.sum()) for kind, seen in kinds], float)
        # Salt cannot be seen on white, nor pepper on black. It is then taken to be as common as the other.
        counts[:2] = [other if own[1] < PATCH else own for own, other in (counts[:2], counts[1::-1])]
        pulsed = np.maximum(counts[:, 0] - 1, 0)  # Every image has one least and one greatest value.
        return Noise(*(RAREST + pulsed / np.maximum(counts[:, 1], PATCH)).tolist())

    def _set_threshold(self, heard: Array) -> None:
        errors = _pooled(self.quiet * cv2.absdiff(self._values, self.predicted))
        # Where every neighbour fires, a faint one with an error of three levels stands in for them.
        self._threshold = 1.1 * (errors + 0.02 * 3) / (heard + 0.02) + LEAST_THRESHOLD

    def _pass_on(self) -> None:
        if self._valid is not None:
            self.quiet *= self._valid
        self._values = self.predicted + self.quiet * (self.stimulus - self.predicted)


@compiled()
def _predict(padded: Array, quiet: Array, predictions: Array, errors: Array) -> None:
    """Each pixel as foretold along its row, its column and the two diagonals, and by a thin plate."""
    near, far = np.float32(0.55), np.float32(0.05)
    for row in range(len(quiet)):
        a, b, c, d, e = padded[row], padded[row + 1], padded[row + 2], padded[row + 3], padded[row + 4]
        across, down, falling = predictions[0, row], predictions[1, row], predictions[2, row]
        rising, plate, weight = predictions[3, row], predictions[4, row], quiet[row]
        for at in range(len(weight)):
            across[at] = near * (c[at + 1] + c[at + 3]) - far * (c[at] + c[at + 4])
            down[at] = near * (b[at + 2] + d[at + 2]) - far * (a[at + 2] + e[at + 2])
        for at in range(len(weight)):
            falling[at] = near * (b[at + 1] + d[at + 3]) - far * (a[at] + e[at + 4])
            rising[at] = near * (b[at + 3] + d[at + 1]) - far * (a[at + 4] + e[at])
        for at in range(len(weight)):
            sides = b[at + 2] + d[at + 2] + c[at + 1] + c[at + 3]
            corners = b[at + 1] + b[at + 3] + d[at + 1] + d[at + 3]
            beyond = a[at + 2] + e[at + 2] + c[at] + c[at + 4]
            plate[at] = np.float32(0.4) * sides - np.float32(0.1) * corners - np.float32(0.05) * beyond
        for each in range(len(errors)):
            prediction, error = predictions[each, row], errors[each, row]
            for at in range(len(weight)):
                error[at] = weight[at] * abs(c[at + 2] - prediction[at])


@compiled()
def _blend(
    predictions: Array, errors: Array, heard: Array, low: np.float32, high: np.float32, blended: Array
) -> None:
    """The mean of the predictions, each weighted by how well it foretells the neighbours."""
    for at in range(len(blended)):
        total = weights = np.float32(0)
        for each in range(_PREDICTIONS):
            weight = np.float32(1) / (abs(errors[each, at]) + np.float32(0.5) * heard[at] + np.float32(1e-3))
            weight *= weight
            total += weight * weight * predictions[each, at]
            weights += weight * weight
        blended[at] = min(max(total / weights, low), high)


@compiled()
def _count_alike(padded: Array, quiet: Array, threshold: Array, alike: Array) -> None:
    """The part of e that comes from quiet neighbours with values like each neuron's own."""
    for row in range(len(alike)):
        own, total = padded[row + 1, 1:], alike[row]
        narrowness = np.float32(1) / np.minimum(threshold[row], np.float32(LIKE_WITHIN))
        for neighbour in (0, 1, 2, 3, 5, 6, 7, 8):
            down, across = divmod(neighbour, 3)
            theirs, weight = padded[row + down, across:], quiet[row + down, across:]
            for at in range(len(total)):
                total[at] += weight[at] * _student((own[at] - theirs[at]) * narrowness[at])
        for at in range(len(total)):
            total[at] *= total[at] * np.float32(LIKE_WEIGHT) * narrowness[at]


@compiled()
def _fire(
    feeding: Array, threshold: Array, noise: Array, saturated: Array, alike: Array, quiet: Array
) -> None:
    """`saturated` is the share of an extreme value's neighbours that are quiet and have that value too."""
    for at in range(len(quiet)):
        ratio, share = feeding[at] / threshold[at], saturated[at]
        true = np.float32(0.375) * _student(ratio) / threshold[at] + alike[at]
        # Where the image saturates, an extreme value stands for the whole tail beyond it.
        sine = ratio / math.sqrt(np.float32(4) + ratio * ratio)
        tail = np.float32(0.5) - sine * (np.float32(0.75) - np.float32(0.25) * sine * sine)
        true += min(np.float32(4) * share, np.float32(1)) * max(tail, np.float32(0)) + share * share * share
        quiet[at] = true / (true + noise[at])


@compiled()
def _student(ratio: np.float32) -> np.float32:
    """Student's density with four degrees of freedom, as a share of its peak of 0.375."""
    base = np.float32(1) + np.float32(0.25) * ratio * ratio
    return np.float32(1) / (base * base * np.sqrt(base))
