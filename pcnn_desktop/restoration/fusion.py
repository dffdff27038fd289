"""Image fusion by firing counts: one sharp image from several that are each sharp in part.

Each image feeds a free-running network with its sharpness, as a share of the greatest at that pixel. The
fused pixel is the mean of the images, weighted by a power of how often their neurons fired. The images are
read one at a time, three times over, so memory does not grow with their number.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, Plane
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.progress import Progress, in_turn, part, silent
from pcnn_desktop.core.source import ArraySource, valid_in_all
from pcnn_desktop.engine.free.network import DynamicThreshold, FreeNetwork, Synapse, run_freely
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.kernels import inverse_square
from pcnn_desktop.restoration.values import as_stored, unsaved, working_type

STEPS = 31
"""The pulses of a neuron then fit in four bytes."""
NETWORK = FreeNetwork(
    DynamicThreshold(start=1, kept=0.9, recharge=0.3),
    linking=Synapse(0.3 * inverse_square(1.5).matrix / inverse_square(1.5).total, kept=0.7),
)
"""L settles at the share of the neighbours that fire, so a neuron among sharp ones has up to twice its S."""
DETAIL = 2.5
"""Detail is what a Gaussian of this σ, in pixels, takes away. Finer detail than that is mostly noise."""
NEAR, FAR = 0.7, 4.0
"""Detail is summed over both of these σ. One keeps borders crisp, and the other outweighs an edge's halo."""
POWER = 4
"""Images that fire about as often are averaged, which lowers noise. Half the pulses count a sixteenth."""

_WEIGHTS = (np.arange(STEPS + 1, dtype=np.float32) / STEPS) ** POWER + np.float32(1e-9)

Watcher: TypeAlias = Callable[[int, int, Bytes], object]
"""Gets each firing map, (height, width, layers), after the fused plane and the input that it belongs to."""


class Input(NamedTuple):
    """One plane of an image."""

    image: Image
    plane: int

    def read(self) -> Plane:
        """Its pixels. A PNG or JPEG is decoded whole, and must not then stay in memory."""
        held, plane = self.image.source.in_memory, self.image.plane(self.plane)
        if self.image.planes == 1 and not held:
            self.image.source.release()
        return plane


def inputs_of(images: Sequence[Image]) -> list[list[Input]]:
    """What goes into each fused plane: the slices of a time point, or the same plane of several images."""
    if len(images) > 1:
        _check_alike(images)
        return [[Input(image, plane) for image in images] for plane in range(images[0].planes)]
    if not images or images[0].planes == 1:
        given = f"{images[0].name} has one plane" if images else "There are no images"
        raise InputError(f"{given}. Fusion needs two or more aligned images, or a focus stack.")
    stack = images[0]
    depth = stack.slices if stack.slices > 1 else stack.planes
    return [[Input(stack, first + z) for z in range(depth)] for first in range(0, stack.planes, depth)]


def layers_of(image: Image) -> list[slice]:
    """The channels of each network. Colours go together, and other channels each have their own focus."""
    return [slice(0, 3)] if image.rgb else [slice(each, each + 1) for each in range(image.channels)]


def fuse(images: Sequence[Image], progress: Progress = silent, watcher: Watcher | None = None) -> Image:
    """The fused image, with the type, scale and calibration of the inputs."""
    groups, first = inputs_of(images), images[0]
    shape = (len(groups), *first.shape, first.channels)
    working = 48 + 7 * first.channels * working_type(first.dtype).itemsize
    check_memory("Fusion", math.prod(shape) * first.dtype.itemsize + working * math.prod(first.shape))
    pixels, valid = np.empty(shape, first.dtype), np.empty(shape[:3], bool)
    for plane, (inputs, share) in enumerate(in_turn(groups, progress)):
        fused = _Mean()
        for index, (values, known, stimulus, own) in enumerate(stimuli(inputs, layers_of(first), share)):
            layers = in_turn(list(np.moveaxis(stimulus, -1, 0)), own)
            counts = np.stack([firing_counts(layer, known, step) for layer, step in layers], axis=-1)
            fused.add(values, known, _WEIGHTS[counts])
            if watcher:
                watcher(plane, index, counts)
        valid[plane] = fused.total[..., 0] > 0
        pixels[plane] = as_stored(fused.values, first.dtype, valid[plane])
    return _like(images, ArraySource(pixels, valid_in_all(valid)), "fused")


class FiringMaps:
    """A `Watcher` that keeps every map."""

    def __init__(self, images: Sequence[Image]) -> None:
        groups, self._images = inputs_of(images), images
        shape = (len(groups), len(groups[0]), *images[0].shape, len(layers_of(images[0])))
        check_memory("Keeping the firing maps", math.prod(shape))
        self._counts = np.zeros(shape, np.uint8)

    def __call__(self, plane: int, index: int, counts: Bytes) -> None:
        self._counts[plane, index] = counts

    def image(self) -> Image:
        """A slice for each input, and a time point for each fused plane."""
        counts, first = self._counts, self._images[0]
        maps = _like(self._images, ArraySource(counts.reshape(-1, *counts.shape[2:])), "firing maps")
        names = {"channel_names": (), "channel_colours": ()} if first.rgb else {}
        size = first.pixel_size if len(self._images) == 1 else maps.pixel_size
        return replace(maps, times=len(counts), pixel_size=size, **names)  # type: ignore[arg-type]


def firing_counts(stimulus: Array, valid: Mask | None = None, progress: Progress = silent) -> Bytes:
    """How often each neuron fires in STEPS, on a stimulus from 0 to 1."""
    grid = RowLayout(stimulus.shape, NETWORK.radius)
    packed, _ = run_freely(NETWORK, grid, grid.lay_out(stimulus, valid), STEPS, progress)
    return grid.cut(np.bitwise_count(packed).sum(axis=0, dtype=np.uint8))


def stimuli(
    inputs: Sequence[Input], layers: list[slice], progress: Progress
) -> Iterator[tuple[Array, Mask | None, Array, Progress]]:
    """For each input: its values, where they are valid, its S for each layer, and its progress."""

    def each(start: float, stop: float, doing: str) -> Iterator[tuple[Array, Mask | None, Progress]]:
        for number, (source, share) in enumerate(in_turn(inputs, part(progress, start, stop)), 1):
            stage = f"{doing} {number} of {len(inputs)}"
            share(0, stage)
            plane = source.read()
            values = plane.pixels.astype(working_type(plane.pixels.dtype))
            if plane.valid is not None:
                values[~plane.valid] = 0
            yield values, plane.valid, lambda done, _, share=share, stage=stage: share(done, stage)  # type: ignore[misc]

    mean = _Mean()
    for values, valid, _ in each(0, 0.1, "Reading"):
        mean.add(values, valid, np.ones((*values.shape[:2], 1), np.float32))
    shared = _blurred(mean.values, valid_in_all(mean.total[..., 0] > 0), DETAIL)
    del mean
    sharpest = np.full((*shared.shape[:2], len(layers)), np.finfo(shared.dtype).tiny)
    for values, valid, _ in each(0.1, 0.4, "Measuring"):
        np.maximum(sharpest, _sharpness(values, valid, shared, len(layers)), out=sharpest)
    for values, valid, share in each(0.4, 1, "Fusing"):
        yield values, valid, np.square(_sharpness(values, valid, shared, len(layers)) / sharpest), share


def _sharpness(values: Array, valid: Mask | None, shared: Array, layers: int) -> Array:
    """(height, width, layers). A sharp pixel is far from its own image's local mean, and from the shared one.

    The first alone is also large in the blurred pixels beside a sharp edge, and the second in a blurred
    image that is unlike the others.
    """
    own, common = cv2.absdiff(values, _blurred(values, valid, DETAIL)), cv2.absdiff(values, shared)
    if layers < values.shape[2]:
        own, common = (cv2.transform(each, np.ones((1, 3))) for each in (own, common))
    detail = (np.sqrt(own, out=own) * np.sqrt(common, out=common)).reshape(*values.shape[:2], layers)
    sharpness = _blurred(detail, valid, NEAR) + _blurred(detail, valid, FAR)
    return sharpness if valid is None else sharpness * valid[..., None]


def _blurred(values: Array, valid: Mask | None, sigma: float) -> Array:
    """The Gaussian mean of the valid values of (height, width, channels)."""
    if valid is not None:
        known = valid[..., None].astype(values.dtype)
        return _blurred(values * known, None, sigma) / np.maximum(_blurred(known, None, sigma), 1e-12)
    side = 2 * math.ceil(3 * sigma) + 1
    return cv2.GaussianBlur(values, (side, side), sigma, borderType=cv2.BORDER_REFLECT).reshape(values.shape)


class _Mean:
    """A running weighted mean, which is exact where all the values agree."""

    values: Array
    total: Array

    def add(self, values: Array, valid: Mask | None, weights: Array) -> None:
        if valid is not None:
            weights = weights * valid[..., None]
        if not hasattr(self, "total"):
            self.values, self.total = values.copy(), weights
            return
        self.total += weights
        change = values - self.values
        change *= weights / np.maximum(self.total, np.finfo(np.float32).tiny)
        self.values += change


def _like(images: Sequence[Image], source: ArraySource, what: str) -> Image:
    """An image with the header of the inputs, less the axis that they are fused along."""
    first = images[0]
    size = next(filter(None, (each.pixel_size for each in images)), None)
    return replace(
        unsaved(first, source, what),
        times=first.times if len(images) > 1 or first.slices > 1 else 1,
        pixel_size=size and (size if len(images) > 1 else replace(size, z=None)),
    )


def _check_alike(images: Sequence[Image]) -> None:
    def differ(what: Callable[[Image], str | None], advice: str) -> None:
        known = [each for each in images if what(each)]
        for other in known:
            if what(other) != what(known[0]):
                raise InputError(
                    f"{known[0].name} {what(known[0])}, and {other.name} {what(other)}. {advice}"
                )

    def size(image: Image) -> str | None:
        size = image.pixel_size
        return f"has pixels of {size.x:.4g} × {size.y:.4g} {size.unit}" if size else None

    def place(image: Image) -> str | None:
        on_map = image.georeference
        return (
            f"lies at {on_map.transform[2]:.10g}, {on_map.transform[5]:.10g} on the map" if on_map else None
        )

    def channels(image: Image) -> str | None:
        reordered = sorted(image.channel_names) == sorted(images[0].channel_names) != []
        return f"has the channels {', '.join(image.channel_names)}" if reordered else None

    differ(
        lambda each: f"is {each.shape[1]} × {each.shape[0]} pixels",
        "Fusion needs aligned images of one size.",
    )
    differ(
        lambda each: f"has {each.channels} channel{'s' * (each.channels > 1)}", "Choose images of one kind."
    )
    differ(lambda each: f"has {each.planes} plane{'s' * (each.planes > 1)}", "Fuse a focus stack by itself.")
    differ(lambda each: f"holds {each.dtype} values", "Save them with one bit depth and scale.")
    differ(size, "Fusion needs aligned images of one scale.")
    differ(place, "Fusion needs aligned images.")
    differ(channels, "Save their channels in one order.")
