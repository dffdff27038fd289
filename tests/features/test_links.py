"""The links and the pooling, against literal forms of their equations."""

import numpy as np
import pytest

from pcnn_desktop.core.threads import one_core
from pcnn_desktop.features.links import CORRELATION, link_weights, pool

SHAPES = [(1, 1), (1, 9), (9, 1), (8, 16), (21, 35), (9, 300), (1, 5, 7), (4, 11, 18), (3, 4, 1)]
STEPS = [(0, 0, 1), (0, 1, -1), (0, 1, 0), (0, 1, 1), (1, 0, 0)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_link_falls_with_the_difference_and_ends_at_edges_and_ignored_pixels(shape):
    random = np.random.default_rng(0)
    guide, valid = random.random((2, *shape), np.float32), random.random(shape) > 0.1
    expected = np.zeros((*shape, len(shape) + 2))
    for *pixel, direction in np.ndindex(expected.shape):
        other = tuple(np.add(pixel, STEPS[direction][-len(shape) :]))
        if min(other) >= 0 and np.less(other, shape).all() and valid[*pixel] and valid[other]:
            difference = np.linalg.norm(guide[:, *pixel] - guide[:, *other]) / 0.5
            expected[*pixel, direction] = 1 + 254 / (1 + direction % 2) * np.exp(-CORRELATION * difference)
    links = link_weights(guide, valid, 0.5)
    assert np.array_equal(links > 0, expected > 0) and np.abs(links - expected).max() < 3


def literal_pool(layers, links, radius, thickness):
    layers = layers.astype(float)
    for axis, direction, step in [(-1, 0, 1), (-2, 2, 1), (-3, 4, thickness)][: layers.ndim - 1]:
        weight = np.moveaxis(links[..., direction], axis, 0)
        toll = 2 * np.log(255 / np.maximum(weight, 1)) / CORRELATION
        carry, lines = np.exp(-(step + toll) / radius) * (weight > 0), np.moveaxis(layers, axis, 0)
        for at in range(1, len(lines)):
            lines[at] += carry[at - 1] * (lines[at - 1] - lines[at])
        for at in reversed(range(len(lines) - 1)):
            lines[at] += carry[at] * (lines[at + 1] - lines[at])
    return layers


@pytest.mark.parametrize("shape", SHAPES)
def test_pooling_is_a_sweep_each_way_along_each_axis_on_any_number_of_cores(shape):
    random = np.random.default_rng(0)
    layers = random.random((3, *shape), np.float32)
    links = random.choice(np.uint8([0, 90, 200, 255, 255]), (*shape, len(shape) + 2))
    expected, alone = literal_pool(layers, links, 5, 2), layers.copy()
    pool(layers, links, 5, 2)
    with one_core():
        pool(alone, links, 5, 2)
    assert np.allclose(layers, expected, atol=1e-5) and np.array_equal(layers, alone)
