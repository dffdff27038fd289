import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

from pcnn_desktop import api
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.experiments import generator, scenes, stand_ins
from pcnn_desktop.experiments.layouts import LAYOUTS

SIZED = (scenes.three_classes, scenes.colour, scenes.uniform_square, scenes.sparse_square, scenes.spiral)


@pytest.mark.parametrize("draw", [*SIZED, stand_ins.street, stand_ins.grains])
def test_a_scene_is_seeded_clipped_and_sampled_in_every_class(draw):
    scene = draw(seed=3)
    assert np.array_equal(scene.pixels, draw(seed=3).pixels)
    assert not np.array_equal(scene.pixels, draw(seed=4).pixels)
    assert scene.pixels.dtype == np.float32 and 0 < scene.pixels.min() < scene.pixels.max() <= 1
    sampled = scene.samples > 0
    assert set(scene.samples[sampled]) == {each.number for each in scene.classes}
    assert (scene.samples == scene.truth)[sampled].all() and sampled.mean() < 0.15


@pytest.mark.parametrize("draw", SIZED)
def test_any_shape_is_drawn_with_little_waste(draw):
    tracemalloc.start()
    scene = draw((900, 1300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scene.pixels.shape[:2] == scene.truth.shape == (900, 1300)
    assert peak < 2 * scene.pixels.nbytes + scene.truth.nbytes


def test_the_three_classes_have_the_thesis_statistics():
    scene = scenes.three_classes(512)
    classes = [scene.pixels[scene.truth == number] for number in (1, 2, 3)]
    assert [each.mean() for each in classes] == pytest.approx([0.25, 0.4, 0.6], abs=0.002)
    assert [each.var() for each in classes] == pytest.approx([0.0025, 0.01, 0.0075], rel=0.03)


@pytest.mark.parametrize("shape", [(64, 64), (41, 90), (90, 43)])
def test_one_front_crawls_the_whole_spiral(shape):
    scene = scenes.spiral(shape)
    line = scene.truth == 2
    result = api.segment(scene.pixels, scene.samples, "safe")
    assert ndimage.label(line)[1] == 1 and np.array_equal(result.labels, scene.truth)
    assert result.wave.max() > 0.9 * line.sum()


def test_the_generator_starts_from_the_thesis_scene():
    assert np.array_equal(generator.generate({}).pixels, scenes.three_classes().pixels)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("classes", range(2, generator.MOST_CLASSES + 1))
@pytest.mark.parametrize("size", [32, 200])
def test_every_layout_holds_and_samples_every_class(layout, classes, size):
    scene = generator.generate({"layout": layout, "classes": classes, "size": size})
    assert set(scene.truth.flat) == set(scene.samples.flat) - {0} == set(range(1, classes + 1))


@pytest.mark.parametrize("noise", ["gaussian", "uniform"])
def test_overlap_scales_the_spread(noise):
    scene = generator.generate({"noise": noise, "overlap": 0.5, "mean_2": 0.5, "variance_2": 0.04})
    own = scene.pixels[scene.truth == 2]
    assert (own.mean(), own.std()) == pytest.approx((0.5, 0.1), abs=0.004)


def test_the_generator_names_a_bad_option():
    with pytest.raises(InputError, match="classes cannot be 1"):
        generator.generate({"classes": 1})


def test_the_middle_pixel_of_an_odd_square_is_in_the_object():
    assert scenes.uniform_square(9).truth[4, 4] == 2
