"""The stage that finds the objects in a unit's labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.marks import rasterise
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.engine.run import Run
from pcnn_desktop.objects.cleanup import uses_layer
from pcnn_desktop.objects.layer.model import ObjectModel
from pcnn_desktop.pipeline.background import Background
from pcnn_desktop.pipeline.units import Unit

if TYPE_CHECKING:
    from pcnn_desktop.objects.components import Components
    from pcnn_desktop.objects.layer.coarse import LabelledPixels


@dataclass(frozen=True, eq=False)
class ObjectLayer:
    """What is found in one unit's labels, before any edit or filter. An `empty` unit has no objects.

    The layer looks at `channels`, or at all. `model` gives what has been settled of each class, and a class
    that it lacks is settled on this unit. The outlines among the unit's marks are objects as they stand.
    """

    unit: Unit
    labels: Array
    settings: Settings
    background: Background
    empty: bool = False
    channels: tuple[int, ...] | None = None
    model: Callable[[], ObjectModel] = dict

    @property
    def found(self) -> "Components":
        """The objects, with ids from 1."""
        return self._found[0]

    @property
    def kinds(self) -> ObjectModel:
        """What the layer took each class to be. It is empty if the layer is off."""
        return self._found[1]

    @cached_property
    def run(self) -> Run | None:
        """The layer's run, whose labels are the ids that were found. None if the layer is off."""
        if not uses_layer(self.settings):
            return None
        from pcnn_desktop.engine.fronts.run import FrontRun
        from pcnn_desktop.objects.finding import object_network

        return FrontRun(object_network(self._labelled(), self.kinds, self.found))

    @cached_property
    def background_label(self) -> int:
        """The label that has no objects, or 0."""
        return self.background.in_labels(self.labels)

    @cached_property
    def ignored(self) -> Mask | None:
        """The pixels that are NaN, transparent or in an Ignore region, if there are any."""
        valid = None if self.labels.all() else self.unit.read().valid
        return None if valid is None else ~valid

    @cached_property
    def boxes(self) -> Array:
        """The objects' bounding boxes."""
        from pcnn_desktop.objects.properties import bounding_boxes

        return bounding_boxes(self.found)

    @cached_property
    def _found(self) -> tuple["Components", ObjectModel]:
        from pcnn_desktop.objects.finding import find_objects, learn_objects

        image = self._labelled()
        kinds = learn_objects([image], self.model()) if uses_layer(self.settings) else {}
        found = find_objects(image, self.settings, kinds)
        return replace(found, ids=found.ids.reshape(self.labels.shape)), kinds

    def _labelled(self) -> "LabelledPixels":
        from pcnn_desktop.objects.finding import labelled
        from pcnn_desktop.objects.measure import spacing_of

        labels = np.zeros_like(self.labels) if self.empty else self.labels
        pixels = self.unit.read(self.channels).pixels if uses_layer(self.settings) else labels[..., None]
        spacing = spacing_of(self.unit.pixel_size, labels.ndim)
        return labelled(labels, pixels, self.background_label, spacing, outline_ids(self.unit))


def outline_ids(unit: Unit) -> Array | None:
    """Int32, shaped like a unit's labels: the id of each of its outlines. None if it has none."""
    if not any(mark.object_id for mark in unit.marks):
        return None
    ids = np.zeros((len(unit.planes), *unit.view.shape), np.int32)
    for each in unit.sampled_slices():
        ids[each.planes.start - unit.planes.start] = rasterise(each.marks, unit.view, ids=True)
    return ids.reshape(unit.shape)
