"""A small, smooth copy of an image, on which many ways of splitting it can be tried quickly."""

import cv2
import numpy as np
import scipy  # Its parts load on first use.

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.methods.automatic import constants
from pcnn_desktop.methods.histograms import otsu_threshold


class ReducedImage:
    """`grey` is float32. Where `valid` is False it repeats the nearest value."""

    def __init__(self, grey: Array, valid: Mask | None, stride: int = 1) -> None:
        """`grey` is 0 at ignored pixels, and has every `stride`-th pixel of the image."""
        area = np.clip(grey.size * stride**2 / constants.REDUCTION, *constants.REDUCED_AREA)
        shrink = max(1.0, np.sqrt(grey.size / area), max(grey.shape) / constants.REDUCED_SIDE)
        size = [max(1, round(side / shrink)) for side in grey.shape[::-1]]
        small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        self.valid: Mask = np.ones(small.shape, bool)
        if valid is not None:
            share = cv2.resize(valid.astype(np.float32), size, interpolation=cv2.INTER_AREA)
            self.valid = share >= share.max() / 2
            nearest = tuple(scipy.ndimage.distance_transform_edt(~self.valid, None, False, True))
            small = small[nearest] / share[nearest]
        whole = np.concatenate([(one & other).ravel() for one, other in _pairs(self.valid)])
        self._whole_pairs = slice(None) if whole.all() else whole
        # After the blur, every third pixel tells as much as all of them.
        self._counted = np.flatnonzero(self.valid)[:: 3 if self.valid.sum() > 2**12 else 1]
        small = cv2.GaussianBlur(small, (0, 0), 1)
        self.noise = noise_of(self._differences(small))
        self.grey = self._without_outliers(small)
        self._steps, most = self._differences(self.grey), constants.EDGE_DEVIATIONS * self.noise
        self._edges = self._steps - np.clip(self._steps, -most, most)
        self._edge_power = _dot(self._edges, self._edges)

    def window(self, parts: int) -> tuple[int, int]:
        """A square of odd side, `parts` of which span the reduced image."""
        side = max(3, int(np.sqrt(self.grey.size) / parts) | 1)
        return side, side

    def split(self, height: Array) -> Mask:
        """The pixels on the higher side."""
        return height > threshold_above_noise(height.take(self._counted), self.noise)

    def agreement(self, brighter: Mask) -> float:
        """The correlation of a mask's outline with the image's edges. Uneven light has no edges to add."""
        outline = self._differences(brighter.view(np.int8))
        most = np.sqrt(np.count_nonzero(outline) * self._edge_power)
        return float(_dot(outline, self._edges) / most) if most else 0.0

    def plain_share(self, brighter: Mask) -> float:
        """The share of a mask's outline that runs where the image has no edge."""
        outline = self._differences(brighter.view(np.int8))
        plain = (outline * self._steps <= constants.PLAIN_DEVIATIONS * self.noise) & (outline != 0)
        return int(np.count_nonzero(plain)) / max(int(np.count_nonzero(outline)), 1)

    def _differences(self, image: Array) -> Array:
        return np.concatenate([(one - other).ravel() for one, other in _pairs(image)])[self._whole_pairs]

    def _without_outliers(self, grey: Array) -> Array:
        """Clip specks far beyond the rest, unless the rest is only noise and they are all that there is."""
        low, high = np.percentile(grey[self.valid], constants.OUTLIERS).tolist()
        margin = (high - low) / 2
        structured = high - low > constants.STRUCTURE_DEVIATIONS * self.noise > 0
        return np.clip(grey, low - margin, high + margin) if structured else grey


def threshold_above_noise(values: Array, noise: float) -> float:
    """Otsu's threshold. Where that only halves the noise, a few objects may lie beyond, so it tries again."""
    thresholds = []
    for _ in range(3):
        thresholds.append(otsu_threshold(values, 256))
        above = values > thresholds[-1]
        count, total = np.count_nonzero(above), _dot(values, above)
        if not 0 < count < len(values):
            break
        if total / count - (values.sum() - total) / (len(values) - count) > constants.APART * noise:
            return thresholds[-1]
        values = np.maximum(values, thresholds[-1])
    return thresholds[0]


def noise_of(differences: Array) -> float:
    """The deviation of Gaussian noise, from differences between pixels of which most cross no edge."""
    return 1.05 * float(np.median(np.abs(differences))) if differences.size else 0.0


def _dot(one: Array, other: Array) -> float:
    """Not by BLAS, whose threads cost more than they save on so few values."""
    return float((one * other).sum())


def _pairs(image: Array) -> list[tuple[Array, Array]]:
    return [
        (image[constants.LAG :], image[: -constants.LAG]),
        (image[:, constants.LAG :], image[:, : -constants.LAG]),
    ]
