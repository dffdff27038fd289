"""Reading the survey, on which a method makes its guesses for all the parts of an image."""

import functools
import math
from collections.abc import Hashable
from functools import partial

import numpy as np

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.methods.survey import Survey
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.mosaic import SURVEYED, SURVEYED_BLOCKS, layout, mosaic_of, spread_patches
from pcnn_desktop.pipeline.units import Unit

SURVEYED_WHOLE = 2**22
"""A plane of no more pixels is its own survey. The overview of a larger one has about as many."""


def surveyed(units: list[Unit], channels: tuple[int, ...], cache: Cache) -> Survey:
    """As `survey_of`, through the cache. Its mosaic keeps the features that a method derives from it."""
    return cache.get("survey", survey_key(units, channels), partial(survey_of, units, channels))


def survey_key(units: list[Unit], channels: tuple[int, ...]) -> Hashable:
    """What that is cached under."""
    return units[0].key, len(units), channels


def survey_of(units: list[Unit], channels: tuple[int, ...]) -> Survey:
    """That of some planes or volumes of one size."""
    unit, kept = units[len(units) // 2], list[Plane]()
    if len(units) == 1 and unit.size <= SURVEYED_WHOLE and not unit.volume:
        return Survey.of(unit.read(channels))
    patches = spread_patches(units, SURVEYED_BLOCKS if unit.volume else SURVEYED)
    corners = np.array([(each.view.top, each.view.left) for each in patches]) // unit.view.stride

    @functools.cache
    def mosaic(stride: int) -> Plane:
        return mosaic_of([patch.coarser(stride).read(channels) for patch in patches])

    def overview(progress: Progress) -> Plane:
        if not kept:
            middle = unit.slices()[len(unit.planes) // 2]
            for share in middle.image.reading_through(middle.planes.start):
                progress(share, "Reading the slide")
            kept.append(middle.coarser(max(math.isqrt(middle.size // SURVEYED_WHOLE), 1)).read(channels))
        return kept[0]

    return Survey(mosaic(1), corners.reshape(*layout(len(patches)), 2), unit.view.shape, mosaic, overview)
