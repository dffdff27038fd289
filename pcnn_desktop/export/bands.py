"""Filling an export's pixels a band of rows at a time."""

from collections.abc import Callable
from functools import partial

from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.pipeline.result import Result

BAND_PIXELS = 2**17
"""A band's arrays fit in the processor's cache."""


def in_bands(result: Result, progress: Progress, stage: str, fill: Callable[[int, slice], None]) -> None:
    """Call `fill` with each plane and each band of its rows: the first row alone, the rest on all cores."""
    planes, (height, width) = len(result.planes), result.image.shape
    rest = [slice(rows.start + 1, rows.stop + 1) for rows in row_bands((height - 1, width), BAND_PIXELS)]
    for plane in range(planes):
        for some in ([slice(0, 1)], *(rest[band] for band in bands(len(rest), 8 * cores()))):
            progress((plane + some[0].start / height) / planes, stage)
            spread(partial(fill, plane), some)
