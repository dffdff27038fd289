"""The stimulus S, read from stored values a piece at a time, so that no float copy of the image is made."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.image import Plane

FLOOR = 1e-6
"""The least stimulus. Linking multiplies S, so a neuron with none could never be captured."""
JUST_UNDER = 1 - 1e-6
"""A threshold of this times a stimulus lets it fire unaided."""


@dataclass(frozen=True, eq=False)
class Stimulus:
    """S = (stored − offset) / scale, kept from FLOOR to `ceiling`, with an offset and scale per channel."""

    plane: Plane
    offset: Array
    scale: Array
    ceiling: float = 1e6

    def of(self, stored: Any, channel: int = 0) -> Array:
        """Float64 S for stored values of one channel."""
        scaled = np.array(stored, np.float64)
        with np.errstate(over="ignore"):
            scaled -= self.offset[channel]
            scaled /= self.scale[channel]
        return scaled.clip(FLOOR, self.ceiling, out=scaled)[()]

    def read(self, where: tuple[Any, ...], channel: int = 0) -> Array:
        """Float64 S at an index of (rows, columns). It means nothing at an ignored pixel."""
        return self.of(self.plane.pixels[(*where, channel)], channel)
