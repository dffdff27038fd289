"""Where an image's pixels come from: an array, a file, or a part of another source."""

import math
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.limits import check_memory, check_size
from pcnn_desktop.core.reduced_copy import ReducedCopy
from pcnn_desktop.core.threads import bands, spread
from pcnn_desktop.core.view import View


class Block(NamedTuple):
    """Pixels with their channels last, and where they are valid: None if that is everywhere."""

    pixels: Array
    valid: Mask | None = None

    def cut(self, planes: range, view: View | None) -> "Block":
        """Part of a block of (planes, height, width, channels), copied only if it is not C-contiguous."""
        cut = (slice(planes.start, planes.stop, planes.step), *(view.slices if view else ()))
        return _contiguous(self.pixels[cut], None if self.valid is None else self.valid[cut])


class Source(ABC):
    """Pixels of the `shape` (planes, height, width, channels), read by region from any thread.

    Sources of equal `identity` hold equal pixels. `levels` has the (height, width) of each resolution that
    is stored, from the full one down. What a read returns may be shared, so nothing writes to it.
    """

    parts: tuple["Source", ...] = ()
    """The sources that it is made of."""
    piece = (1, 1)
    """The rows and columns that are decoded to reach one pixel."""
    _reducing = threading.Lock()

    def __init__(
        self,
        shape: tuple[int, int, int, int],
        dtype: np.dtype[Any],
        identity: Hashable,
        coarser: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.shape, self.dtype, self.identity = shape, dtype, identity
        self.levels = (shape[1:3], *coarser)
        self._whole: Block | None = None
        self._reduced: tuple[Hashable, ReducedCopy] | None = None

    @abstractmethod
    def read_plane(self, plane: int, view: View, level: int) -> Block:
        """(rows, columns, channels) of one plane. Callers use `read`, which looks in memory first."""

    @property
    def nbytes(self) -> int:
        """The size of all the pixels at full resolution."""
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def in_memory(self) -> bool:
        """Whether all the pixels are held, so that no read waits for a file."""
        return self._whole is not None

    def read(self, planes: range, view: View | None = None, level: int = 0) -> Block:
        """(planes, rows, columns, channels), C-contiguous. `view` counts the pixels of its level."""
        view = view or View.whole(self.levels[level])
        if (whole := self._whole) is not None and level == 0:
            return whole.cut(planes, view)
        self._check_room(planes, view)
        if len(planes) == 1:
            one, known = self.read_plane(planes[0], view, level)
            return _contiguous(one[None], None if known is None else known[None])
        pixels = np.empty((len(planes), *view.shape, self.shape[3]), self.dtype)

        def fill(index: int) -> Mask | None:
            pixels[index], valid = self.read_plane(planes[index], view, level)
            return valid

        masks = spread(fill, range(len(planes)))
        if all(mask is None for mask in masks):
            return Block(pixels)
        return Block(pixels, np.stack([np.ones(view.shape, bool) if m is None else m for m in masks]))

    def whole(self) -> Block:
        """Everything, read once and then held in memory."""
        if self._whole is None:
            self._whole = self.read(range(self.shape[0]))
        return self._whole

    def reduced(self, plane: int, level: int, step: int) -> ReducedCopy:
        """Every `step`-th pixel of a plane, in memory. The last one is kept."""
        key, planes = (plane, level, step), range(plane, plane + 1)
        with self._reducing:
            if self._reduced is None or self._reduced[0] != key:
                self._reduced = None
                source = weakref.proxy(self)  # Or the two would keep each other in memory.
                copy = ReducedCopy(
                    lambda view: _only_plane(source.read(planes, view, level)),
                    self.levels[level],
                    self.piece,
                    step,
                )
                self._reduced = key, copy
            return self._reduced[1]

    def release(self) -> None:
        """Let go of pixels that can be read again."""
        for part in self.parts:
            part.release()

    def _check_room(self, planes: range, view: View) -> None:
        sizes = (len(planes), *view.shape, self.shape[3], self.dtype.itemsize)
        check_size("What was asked of the image", *sizes)
        check_memory("Reading the image", 2 * math.prod(sizes))


class ArraySource(Source):
    """A C-contiguous array in native byte order, (planes, height, width, channels)."""

    def __init__(self, pixels: Array, valid: Mask | None = None) -> None:
        planes, height, width, channels = pixels.shape
        super().__init__((planes, height, width, channels), pixels.dtype, uuid4().hex)
        self._whole = Block(pixels, valid)

    def read_plane(self, plane: int, view: View, level: int) -> Block:
        return _only_plane(self.read(range(plane, plane + 1), view))


class PartSource(Source):
    """Some planes and channels of one level of another source, within a rectangle."""

    def __init__(
        self, source: Source, planes: range, channels: tuple[int, ...], box: View, level: int
    ) -> None:
        uncut = box == View.whole(source.levels[level])
        super().__init__(
            (len(planes), box.shape[0], box.shape[1], len(channels)),
            source.dtype,
            (source.identity, planes, channels, box, level),
            source.levels[level + 1 :] if uncut else (),
        )
        self._source, self._planes, self._box, self._level = source, planes, box, level
        self.parts = (source,)
        self._channels = slice(None) if channels == tuple(range(source.shape[3])) else list(channels)

    @property
    def in_memory(self) -> bool:
        return super().in_memory or (self._source.in_memory and self._level == 0)

    def read_plane(self, plane: int, view: View, level: int) -> Block:
        planes, inside = self._planes[plane : plane + 1], view.within(self._box)
        pixels, valid = _only_plane(self._source.read(planes, inside, self._level + level))
        return Block(pixels[..., self._channels], valid)


def stored_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which kernels take values of this type."""
    unusual = {"?": np.uint8, "e": np.float32, "g": np.float64}.get(dtype.char)
    return np.dtype(unusual) if unusual else dtype.newbyteorder("=")


def finite_pixels(pixels: Array) -> Mask | None:
    """Where every channel, the last axis, is finite. None if that is everywhere."""
    if pixels.dtype.kind != "f":
        return None
    flat = pixels.reshape(-1)

    def sums_to_a_number(part: slice) -> bool:
        # NaN and infinity survive a sum, which is the quickest pass over the pixels.
        with np.errstate(over="ignore", invalid="ignore"):
            return bool(np.isfinite(np.einsum("i->", flat[part])))

    if all(spread(sums_to_a_number, bands(len(flat), 2**21))):
        return None
    return valid_in_all(np.asarray(np.isfinite(pixels).all(axis=-1)))


def valid_in_all(*masks: Mask | None) -> Mask | None:
    """Where a pixel is valid in every mask. None, in and out, stands for everywhere."""
    valid = None
    for mask in masks:
        if mask is not None:
            valid = mask if valid is None else valid & mask
    return None if valid is None or valid.all() else np.ascontiguousarray(valid, bool)


def _contiguous(pixels: Array, valid: Mask | None) -> Block:
    return Block(np.ascontiguousarray(pixels), None if valid is None else np.ascontiguousarray(valid))


def _only_plane(block: Block) -> Block:
    return Block(block.pixels[0], None if block.valid is None else block.valid[0])
