"""A method that offers tiles gives a pixel the same label in any of them."""

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.survey import Survey
from tests.pipeline.plates import cells, field, strokes


@pytest.mark.parametrize("name", ["competitive", "augmented"])
def test_a_bare_and_a_crowded_tile_get_the_labels_of_the_whole(name):
    truth = np.hstack([cells(cover, side=320) for cover in (0, 0.2, 0.7)])
    image = as_image(field(truth, dark=60, bright=75))
    model = pcnn.fit(image, strokes(truth), name)
    tiling = catalogue.find(name).tiling(
        Survey.of(image.plane()), model.fitted, model.recipe.settings, silent
    )
    whole = tiling.run(image.plane(), None, silent).labels
    assert (whole == model.segment(image).labels).mean() > 0.995
    for left in (0, 384, 768):
        start = max(left - tiling.margin, 0) // tiling.step * tiling.step
        tile = image.plane(view=View(0, start, 320, min(left + 192 + tiling.margin, 960)))
        labels = tiling.run(tile, None, silent).labels[:, left - start :][:, :192]
        assert (labels == whole[:, left : left + 192]).mean() > 0.9995
