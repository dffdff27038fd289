"""The evidence and the feeding, against literal forms of their equations."""

import numpy as np
import pytest

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.threads import one_core
from pcnn_desktop.features.components import choose_basis
from pcnn_desktop.features.plane_features import features_of
from pcnn_desktop.methods.competitive import constants, feeding
from pcnn_desktop.methods.competitive.evidence import Evidence
from pcnn_desktop.methods.competitive.evidence_map import evidence_map
from pcnn_desktop.methods.competitive.metric import Metric
from scripts.generated_scenes import draw_strokes, tissue
from tests.methods.competitive.scenes import segment


def random_evidence(features, classes=3, dimensions=5, count=7):
    random = np.random.default_rng(0)
    centres = random.normal(size=(count, dimensions))
    lifted = np.column_stack([-2 * centres, np.ones(count), 1 + np.square(centres).sum(axis=1)])
    metric = Metric(
        np.zeros(features, np.float32), np.float32(random.normal(size=(dimensions, features)) / 4)
    )
    return Evidence(metric, np.float32(lifted), np.float32(random.normal(size=(classes, count)))), centres


@pytest.mark.parametrize(("classes", "pixels"), [(2, 0), (2, 1), (4, 16), (9, 45)])
def test_the_evidence_is_the_votes_of_the_centres_by_their_likeness(classes, pixels):
    evidence, centres = random_evidence(6, classes)
    features = np.float32(np.random.default_rng(1).normal(size=(6, pixels)))
    features[:, :1] *= 1e20
    points = np.clip(evidence.metric.projection @ features, -constants.FARTHEST, constants.FARTHEST)
    expected = evidence.votes @ (1 / (1 + np.square(points - centres[..., None]).sum(axis=1)))
    assert np.allclose(evidence.of(features), expected, atol=1e-5)


def case(shape):
    plane = Plane(np.random.default_rng(2).random((*shape, 2)), spacing=(1.0,) * len(shape))
    features = features_of(plane, choose_basis([plane]), silent)
    return features, random_evidence(len(features.pyramid.order.level))[0]


SHAPES = [(1, 30), (30, 1), (101, 47), (130, 64), (3, 66, 18)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_map_is_exact_where_no_guess_is_trusted(shape, monkeypatch):
    monkeypatch.setattr(constants, "TRUSTED_LEAD", dict.fromkeys((4, 2, 1), np.inf))
    features, evidence = case(shape)
    expected = evidence.of(features.pyramid.at(*np.indices(shape).reshape(len(shape), -1)))
    assert np.allclose(evidence_map(features, evidence, silent).reshape(3, -1), expected, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_map_is_linear_between_every_fourth_pixel_where_all_guesses_are(shape, monkeypatch):
    monkeypatch.setattr(constants, "TRUSTED_LEAD", dict.fromkeys((4, 2, 1), -np.inf))
    found = evidence_map(*case(shape), silent)
    expected = found[..., ::4, ::4]
    for axis in -1, -2:
        every = np.arange(shape[axis])
        expected = np.apply_along_axis(lambda line, at: np.interp(at, at[::4], line), axis, expected, every)
    assert np.allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_map_is_the_same_however_it_is_divided(shape, monkeypatch):
    with one_core():
        whole = evidence_map(*case(shape), silent)
    monkeypatch.setattr("pcnn_desktop.methods.competitive.evidence_map.BOX", 64)
    assert np.array_equal(evidence_map(*case(shape), silent), whole)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_feeding_weighs_the_odds_by_the_nearest_local_colours(shape, monkeypatch):
    random, seen, local_colours = np.random.default_rng(3), [], feeding._local_colours
    layers, guide = (random.random((count, *shape), np.float32) for count in (3, 2))
    odds = np.exp(feeding.GAIN * layers)
    monkeypatch.setattr(
        feeding, "_local_colours", lambda *given: seen.append(local_colours(*given)) or seen[0]
    )
    feeding.turn_into_feeding(layers, guide, None, 2.5)
    means, variance, _ = seen[0]
    nearest = np.ix_(*(np.minimum(np.arange(2, side + 2) // 4, (side - 1) // 4) for side in shape))
    odds /= np.square(1 + np.square(guide - means[:, :, *nearest]).sum(axis=1) / (2.5 * variance[nearest]))
    expected = feeding.FAINTEST + (feeding.BRIGHTEST - feeding.FAINTEST) * odds / odds.sum(axis=0)
    assert np.allclose(layers, expected, atol=0.03)


@pytest.mark.parametrize("cores", [2, 3, 7])
def test_a_run_is_the_same_on_any_number_of_cores(cores, monkeypatch):
    image, truth = tissue(0, 300, channels=1)

    def run_on(count):
        for module in "core.threads", "methods.competitive.evidence_map":
            monkeypatch.setattr(f"pcnn_desktop.{module}.CORES", count)
        return segment(image, draw_strokes(truth, 0))

    alone, shared = run_on(1), run_on(cores)
    assert np.array_equal(alone.network.feeding, shared.network.feeding)
    assert np.array_equal(alone.arrival, shared.arrival) and np.array_equal(alone.labels, shared.labels)
