"""The stages that the probe shows, against what the run itself computed."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.stages import lead_of
from pcnn_desktop.features.plane_features import features_of
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.competitive import METHOD, network, replay
from pcnn_desktop.methods.competitive.feeding import GAIN
from pcnn_desktop.methods.competitive.model import CompetitiveModel
from pcnn_desktop.methods.survey import Survey
from tests.methods.competitive.scenes import apply, discs, fit, picture, plane, segment, strokes

SETTINGS = METHOD.settings({})
NOISY = picture(discs(), noise=35)


def sampled():
    return segment(NOISY, strokes(), reach=0.5)


def corrected():
    samples, order = strokes(), np.zeros((120, 160), np.int32)
    samples[97:104, 135:146], order[97:104, 135:146] = 1, 1
    own = Sampled(plane(NOISY), samples, order)
    return METHOD.segment(own, [own], METHOD.settings({"reach": 0.5}), silent)


def drifted():
    return apply(0.7 * picture(discs(), seed=1), fit((picture(discs()), strokes())))


def tile():
    tiling = METHOD.tiling(Survey.of(plane(NOISY)), fit((NOISY, strokes())), SETTINGS, silent)
    return tiling.run(plane(NOISY[:96]), strokes()[:96], silent)


def volume(box=None):
    truth, samples = np.ones((12, 120, 160), np.uint8), np.zeros((12, 120, 160), np.uint8)
    truth[3:9], samples[5] = discs(), strokes()
    own = Sampled(Plane(picture(truth, noise=35)[..., None], spacing=(6.0, 1.0, 1.0)), samples)
    shown = Sampled(own.plane.slab(box), samples[box.slices].copy()) if box else own
    return METHOD.segment(shown, [own], METHOD.settings({"reach": 0.5}), silent)


def slab():
    return volume(View(9, 21, 120, 150, 1, range(4, 7)))


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("make", [sampled, corrected, drifted, tile, volume, slab])
def test_the_replay_ends_in_what_the_run_made_its_feeding_from(make, in_parts, monkeypatch):
    fed, feed = [], network.turn_into_feeding
    monkeypatch.setattr(
        network, "turn_into_feeding", lambda layers, *rest: (fed.append(layers.copy()), feed(layers, *rest))
    )
    monkeypatch.setattr(replay, "WHOLE_VALUES", 0 if in_parts else 2**30)
    run = make()
    whole = View.of(run.labels.shape)
    corner = View.pixel(*(side - 2 for side in run.labels.shape))
    for view in (corner, replace(whole, top=71, left=102, stride=3), whole):
        replayed = run.log_odds(view)[len(run.feeding_stages.names) - 1]
        np.testing.assert_allclose(replayed, GAIN * fed[-1][:, *view.slices], atol=0.005)


def test_a_run_offers_the_stages_that_acted_on_it():
    last = "pooling", "colour", "linking"
    assert corrected().stages[:4] == ("evidence", "corrections", "reach", "samples")
    assert corrected().stages[-3:] == last
    assert drifted().stages[:3] == ("evidence", "exposure", "adaptation")
    assert not {"lead-reach", "lead-samples"} & set(drifted().fields)


def test_each_stage_is_what_the_run_would_have_without_the_later_ones():
    view, fitted = View.whole((120, 160)), fit((picture(discs()), strokes()))
    dim = 0.7 * picture(discs(), seed=1)
    np.testing.assert_allclose(
        apply(dim, fitted).log_odds(view)[0],
        apply(dim, fitted, match_exposure=False).log_odds(view)[0],
        atol=1e-4,
    )
    run = corrected()
    moved = dict(zip(run.stages[1:], np.diff(run.log_odds(view), axis=0), strict=True))
    assert lead_of(moved["corrections"], 0)[100, 148] > 0.5 > abs(lead_of(moved["corrections"], 0)[20, 20])
    assert lead_of(moved["reach"], 1)[42, 50] < 0 < lead_of(moved["reach"], 1)[23, 20]
    assert not moved["samples"][:, 50:90].round(4).any()


@pytest.mark.parametrize("make", [sampled, volume])
def test_the_last_stages_are_the_feeding_and_the_activity_at_the_pulse(make):
    run = make()
    view = View.of(run.labels.shape)
    *_, colour, linking = np.exp(run.log_odds(view))
    np.testing.assert_allclose(colour, run.network.feeding, rtol=1e-5)
    assert (run.field("lead-linking", 0, view) >= 0).all()
    overruled = np.argwhere(run.field("lead-colour", 0, view) < 0)
    assert len(overruled)
    for *depth, row, column in overruled[:5].tolist():
        probe = run.probe(row, column, 0, *depth)
        at = probe.frames.tolist().index(probe.pulses[0])
        expected = [trace.activity[at] for trace in probe.traces]
        np.testing.assert_allclose(linking[:, *depth, row, column], expected, rtol=1e-5)


def test_a_run_does_not_keep_the_features_of_its_plane_and_can_still_be_replayed():
    fitted, own, view = fit((NOISY, strokes())), plane(NOISY), View.pixel(60, 60)
    run, twin = (METHOD.apply(own, fitted, SETTINGS, silent) for _ in range(2))
    expected = twin.log_odds(view)
    features = weakref.ref(
        features_of(own, CompetitiveModel.from_arrays(fitted).basis.centred_on(own), silent)
    )
    del own
    gc.collect()
    assert features() is None
    np.testing.assert_array_equal(run.log_odds(view), expected)
