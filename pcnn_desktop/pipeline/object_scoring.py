"""A unit's objects against the true ones of its image."""

from pcnn_desktop.analysis.object_scores import ObjectScores, match_objects
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.pipeline.objects import UnitObjects


def true_ids_of(objects: UnitObjects, true_objects: Array) -> Array:
    """The part of an image's true ids, (planes, height, width), that lies under a unit."""
    unit = objects.unit
    return true_objects[unit.planes.start : unit.planes.stop, *unit.view.slices].reshape(objects.labels.shape)


def match_unit(objects: UnitObjects, true_objects: Array) -> ObjectScores:
    """Match the counted objects. Those that lie mostly in ignored pixels or in a margin are not scored."""
    unscored = (objects.labels == 0) | objects.unit.in_margin
    return match_objects(objects.counted.ids, true_ids_of(objects, true_objects), unscored)
