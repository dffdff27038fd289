"""The objects of a result: what is counted, measured and outlined."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.limits import MAX_CLASSES, check_memory
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.engine.fronts.network import FrontNetwork
from pcnn_desktop.objects.cleanup import uses_layer
from pcnn_desktop.objects.components import Components, find_components
from pcnn_desktop.objects.layer.coarse import LabelledPixels
from pcnn_desktop.objects.layer.kinds import learn
from pcnn_desktop.objects.layer.model import ObjectModel
from pcnn_desktop.objects.layer.network import Cores, find_cores
from pcnn_desktop.objects.layer.scorers import scorers
from pcnn_desktop.objects.neighbours import Spacing
from pcnn_desktop.objects.properties import bounding_boxes
from pcnn_desktop.objects.watershed import watershed

_BYTES_A_PIXEL = 44


def labelled(
    labels: Array,
    pixels: Array,
    background: int,
    spacing: Spacing | None = None,
    outlines: Array | None = None,
) -> LabelledPixels:
    """What objects are found from. A volume of one slice is taken as its plane."""
    if labels.ndim == 3 and len(labels) == 1:
        return labelled(
            labels[0],
            pixels[0],
            background,
            spacing and spacing[1:],
            None if outlines is None else outlines[0],
        )
    components = find_components(labels, background=background)
    spacing = spacing or (1.0,) * labels.ndim
    if outlines is not None:
        outlines = _whole_outlines(np.where(components.ids > 0, outlines, np.int32(0)), spacing)
    return LabelledPixels(labels, components, pixels, spacing, outlines)


def learn_objects(examples: list[LabelledPixels], known: ObjectModel | None = None) -> ObjectModel:
    """A model for every class of the examples, which keeps what is `known`.

    Labels past the limit on classes are regions or steps, and are left whole.
    """
    known = known or {}
    classes = np.unique(np.concatenate([each.components.classes for each in examples]))[1:].tolist()
    if len(classes) > MAX_CLASSES:
        return known
    return {**learn(examples, scorers(), [each for each in classes if each not in known]), **known}


def find_objects(image: LabelledPixels, settings: Settings, model: ObjectModel | None = None) -> Components:
    """The components, split if the clean-up's settings ask, without the small ones.

    A class that the model has not settled is settled on this image.
    """
    objects = image.components
    if uses_layer(settings):
        objects = _cores(image, model).objects()
    elif settings["split_touching"]:
        spacing = image.spacing if image.labels.ndim == 3 else None  # As version 1 measured necks.
        parts = find_components(watershed(objects.ids, settings["split_neck"], spacing))
        classes = np.zeros_like(parts.classes)
        classes[parts.ids] = image.labels
        classes[0] = 0
        objects = Components(parts.ids, classes, parts.sizes)
    return objects.only(objects.sizes >= settings["min_object_area"])


def object_network(image: LabelledPixels, model: ObjectModel | None, found: Components) -> FrontNetwork:
    """The whole network that `found` came from, with its ids on the cores."""
    network, shape = _cores(image, model).network(), found.ids.shape
    levels, groups, cores = (each.reshape(shape) for each in (network.levels, network.groups, network.cores))
    return FrontNetwork(levels, groups, found.ids * (cores > 0))


def _whole_outlines(ids: Array, spacing: Spacing) -> Array | None:
    """Outlines numbered from 1, or None. In a volume, one that lies in a single slice is only a section."""
    sizes = np.bincount(ids[ids > 0], minlength=1)
    outlines = Components(ids, sizes, sizes).only(sizes > 0)
    if ids.ndim == 3:
        boxes = bounding_boxes(outlines)
        sides = (boxes[:, 3:] - boxes[:, :3]) * spacing
        outlines = outlines.only(
            np.append(False, (sides[:, 0] > spacing[0]) | (sides[:, 1:].min(axis=1) <= 2 * spacing[0]))
        )
    return outlines.ids if outlines.count else None


def _cores(image: LabelledPixels, model: ObjectModel | None) -> Cores:
    check_memory("Finding the objects", _BYTES_A_PIXEL * image.labels.size)
    return find_cores(image, learn_objects([image], model), scorers())
