"""From stored values to floats, and back to an image."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.source import Source


def working_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """The smallest float that holds the stored values."""
    return np.result_type(stored, np.float32)


def as_stored(values: Array, stored: np.dtype[Any], valid: Mask | None = None) -> Array:
    """(..., channels) of the stored type. Floats are NaN where they are not valid, so a file keeps that."""
    if stored.kind == "f":
        return (values if valid is None else np.where(valid[..., None], values, np.nan)).astype(stored)
    limits = np.iinfo(stored)
    return np.rint(values).clip(limits.min, limits.max).astype(stored)


def unsaved(image: Image, source: Source, what: str) -> Image:
    """New pixels under an image's header, named for `what` they are. They have no file yet."""
    name = f"{image.stem} {what}" if image.path else what.capitalize()
    nowhere: dict[str, Any] = {"path": None, "channel_files": (), "series": 0, "series_name": ""}
    return replace(image, source=source, name=name, remarks=(), swapped=False, **nowhere)
