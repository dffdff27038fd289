"""From stored values to floats, and back."""

from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask


def working_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """The smallest float that holds the stored values."""
    return np.result_type(stored, np.float32)


def as_stored(values: Array, stored: np.dtype[Any], valid: Mask | None = None) -> Array:
    """(..., channels) of the stored type. Floats are NaN where they are not valid, so a file keeps that."""
    if stored.kind == "f":
        return (values if valid is None else np.where(valid[..., None], values, np.nan)).astype(stored)
    limits = np.iinfo(stored)
    return np.rint(values).clip(limits.min, limits.max).astype(stored)
