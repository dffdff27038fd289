"""Grey-correlation linking: neighbours that look alike link strongly."""

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.engine.competition import DIRECTIONS


def link_weights(guide: Array, valid: Mask | None, contrast: float) -> Bytes:
    """w = exp(−c ‖ΔI‖) / d² in 255ths, (height, width, 4), from a guide of (channels, height, width)."""
    _, height, width = guide.shape
    links = np.zeros((height, width, 4), np.uint8)
    for direction, (down, across) in enumerate(DIRECTIONS):
        here = slice(0, height - down), slice(max(-across, 0), width - max(across, 0))
        there = slice(down, height), slice(max(across, 0), width + min(across, 0))
        change = np.sqrt(np.square(guide[:, *here] - guide[:, *there]).sum(axis=0))
        weight = 1 + np.exp(-contrast * change) * (254 / (down**2 + across**2))
        links[*here, direction] = weight if valid is None else weight * (valid[here] & valid[there])
    return links
