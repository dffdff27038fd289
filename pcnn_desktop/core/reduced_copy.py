"""A small copy of a plane, which stands in for the coarse levels that a slide lacks."""

import threading
from collections.abc import Callable

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.threads import spread
from pcnn_desktop.core.view import View

BLOCK_PIXELS, ROUND_BLOCKS = 2**18, 256
"""A block has about so many pixels, in whole tiles or strips. A round takes a fraction of a second."""


class ReducedCopy:
    """Every `step`-th pixel of a plane, read a round of blocks at a time. The first round is read at once.

    The first blocks lie far apart, and each is repeated over those around it until they are read too.
    """

    def __init__(
        self, read: Callable[[View], tuple[Array, Mask | None]], shape: tuple[int, int],
        piece: tuple[int, int], step: int,
    ) -> None:  # fmt: skip
        self._read, self._step, self._turn = read, step, threading.Lock()
        across = min(piece[1] * max(int(BLOCK_PIXELS**0.5) // piece[1], 1), shape[1])
        sides = piece[0] * max(BLOCK_PIXELS // across // piece[0], 1), across
        self._edges = [
            np.unique(-(-np.append(np.arange(0, length, side), length) // step)).tolist()
            for length, side in zip(shape, sides, strict=True)
        ]
        rows, columns = np.mgrid[: len(self._edges[0]) - 1, : len(self._edges[1]) - 1].reshape(2, -1)
        reach = (either := rows | columns | 1 << 30) & -either
        self._blocks = np.column_stack((rows, columns, reach))[np.argsort(-reach, kind="stable")]
        self._done = 0
        first = read(View(0, 0, 1, 1))[0]
        self.pixels = np.empty((*View(0, 0, *shape, step).shape, first.shape[-1]), first.dtype)
        self.valid = np.ones(self.pixels.shape[:2], bool)
        self.read_on()

    @property
    def share(self) -> float:
        """How much of it has been read, up to 1."""
        return self._done / len(self._blocks)

    def read_on(self) -> None:
        """Read another round."""
        with self._turn:
            blocks = self._blocks[self._done : self._done + ROUND_BLOCKS].tolist()
            for (row, column, reach), (pixels, valid) in zip(
                blocks, spread(self._block, blocks), strict=True
            ):
                (top, bottom), (left, right) = (
                    (edges[at], edges[min(at + reach, len(edges) - 1)])
                    for edges, at in zip(self._edges, (row, column), strict=True)
                )
                more = (0, bottom - top - pixels.shape[0]), (0, right - left - pixels.shape[1])
                if reach > 1:
                    pixels = np.pad(pixels, (*more, (0, 0)), "wrap")
                    valid = None if valid is None else np.pad(valid, more, "wrap")
                self.pixels[top:bottom, left:right] = pixels
                self.valid[top:bottom, left:right] = True if valid is None else valid
            self._done += len(blocks)

    def _block(self, block: list[int]) -> tuple[Array, Mask | None]:
        (top, bottom), (left, right) = (
            (edges[at] * self._step, (edges[at + 1] - 1) * self._step + 1)
            for edges, at in zip(self._edges, block, strict=False)
        )
        return self._read(View(top, left, bottom, right, self._step))
