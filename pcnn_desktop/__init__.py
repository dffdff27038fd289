"""Segment images with pulse-coupled neural networks. Importing this loads neither Qt nor Numba."""

from pcnn_desktop.api import (
    denoise,
    firing_maps,
    fit,
    fuse,
    join_channels,
    list_series,
    load_model,
    load_plugin,
    read_image,
    read_order,
    read_outlines,
    read_samples,
    save_image,
    segment,
    segment_project,
    simulate,
)
from pcnn_desktop.assist.whole_image import outline
from pcnn_desktop.core.errors import Cancelled, InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.pipeline.model import Model
from pcnn_desktop.pipeline.result import Result
from pcnn_desktop.version import __version__

__all__ = [
    "Cancelled",
    "Image",
    "InputError",
    "Model",
    "Result",
    "__version__",
    "denoise",
    "firing_maps",
    "fit",
    "fuse",
    "join_channels",
    "list_series",
    "load_model",
    "load_plugin",
    "outline",
    "read_image",
    "read_order",
    "read_outlines",
    "read_samples",
    "save_image",
    "segment",
    "segment_project",
    "simulate",
]
