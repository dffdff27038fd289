import numpy as np
import pytest

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.features.components import choose_basis
from pcnn_desktop.features.plane_features import features_of
from pcnn_desktop.features.projection import Projection

SHAPES = [(1, 40), (33, 2), (70, 131), (64, 64), (9, 37, 50), (1, 20, 30)]


@pytest.mark.parametrize("stride", [None, 1, 3, 8])
@pytest.mark.parametrize("shape", SHAPES)
def test_summing_level_by_level_equals_mapping_every_feature_of_each_pixel(shape, stride):
    random = np.random.default_rng(0)
    plane = Plane(random.random((*shape, 2)), spacing=(1.5, 1.0, 1.0)[-len(shape) :])
    features = features_of(plane, choose_basis([plane]), silent)
    if stride:
        depth = range(shape[0] // 3, shape[0]) if len(shape) == 3 else None
        view = View(shape[-2] // 5, shape[-1] // 7, *shape[-2:], stride, depth)
        features = features.of_slab(plane.slab(view))
    pyramid, (depth, height, width) = features.pyramid, (1, *features.guide.shape[1:])[-3:]
    matrix, origin = (
        random.normal(size=(11, len(pyramid.order.level))),
        random.random(len(pyramid.order.level)),
    )
    box = slice(depth // 2, depth), slice(height // 3, height)
    places = np.mgrid[*box, :width].reshape(3, -1)
    found = Projection(pyramid, matrix, origin, *box).at(places)[:, : places.shape[1]]
    assert np.allclose(found, matrix @ (pyramid.at(*places) - origin[:, None]), atol=1e-4)
