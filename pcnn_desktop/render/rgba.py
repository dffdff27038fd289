"""Layers of colour. A pixel of a layer is one 32-bit word of R, G, B and A, with the colour times alpha."""

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.rows import row_bands

WORD = np.dtype("<u4")
BLACK, WHITE = (0, 0, 0), (255, 255, 255)

_ALTERNATE_BYTES = np.uint32(0x00FF00FF)


def premultiplied(rgb: ArrayLike | str, alpha: ArrayLike = 1.0) -> Array:
    """The words for colours, as (..., 3) or "#rrggbb", with opacities from 0 to 1."""
    colours = np.asarray(tuple(bytes.fromhex(rgb[1:])) if isinstance(rgb, str) else rgb)
    opaque = np.concatenate((colours, np.full((*colours.shape[:-1], 1), 255)), axis=-1)
    return np.rint(opaque * np.asarray(alpha)[..., None]).astype(np.uint8).view(WORD)[..., 0]


def bytes_of(layer: Array) -> Bytes:
    """A layer as RGBA, (height, width, 4), with no copy."""
    return layer[..., None].view(np.uint8)


def over(under: Array, layer: Array) -> Array:
    """One layer on top of another of the same shape. Two bytes of each word are scaled at a time."""
    blend = np.empty_like(under)
    for rows in row_bands(under.shape, 2**16):
        below, above = under[rows], layer[rows]
        kept = 256 - (above >> 24)
        red_blue = ((below & _ALTERNATE_BYTES) * kept >> 8) & _ALTERNATE_BYTES
        green_alpha = ((below >> 8) & _ALTERNATE_BYTES) * kept & ~_ALTERNATE_BYTES
        np.add(red_blue | green_alpha, above, out=blend[rows])
    return blend


def borders(labels: Array, width: int) -> Mask:
    """The pixels that have another label `width` pixels above, below or beside them."""
    found = np.zeros(labels.shape, bool)
    for values, marked in ((labels, found), (labels.T, found.T)):
        differs = values[width:] != values[:-width]
        marked[width:] |= differs
        marked[:-width] |= differs
    return found


def grown(values: Array, width: int) -> Array:
    """The greatest value within `width` pixels of each, along rows and columns."""
    for _ in range(width):
        before, values = values, values.copy()
        for source, target in ((before, values), (before.T, values.T)):
            np.maximum(target[1:], source[:-1], out=target[1:])
            np.maximum(target[:-1], source[1:], out=target[:-1])
    return values


def levels(values: Array, low: float, high: float) -> Bytes:
    """0 at `low` to 255 at `high`, and 0 for NaN."""
    precision = np.result_type(values.dtype, np.float32)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        shares = np.subtract(values, low, dtype=precision)
        shares /= high - low
        shares *= 255.999
    shares[np.isnan(shares)] = 0
    return shares.clip(0, 255, out=shares).astype(np.uint8)
