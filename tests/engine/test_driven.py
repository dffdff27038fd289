import numpy as np
import pytest

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.driven.network import Driven
from pcnn_desktop.engine.driven.run import DrivenStep
from pcnn_desktop.engine.kernels import as_kernel
from tests.literal import driven as literal

SHAPE = (14, 19)
WHOLE = View.whole(SHAPE)


def case(seed, free):
    """A run with ignored pixels, a lopsided kernel of both signs, and T and β as numbers and as arrays."""
    random = np.random.default_rng(seed)
    S = np.where(random.random(SHAPE) < 0.05, np.nan, 0.1 + random.random(SHAPE))
    kernel = as_kernel(random.normal(0.3, 0.5, (3, 5)) * (random.random((3, 5)) < 0.8))
    steps = [
        (top + 0.2 * random.random(SHAPE if n % 3 else ()), 0.4 * random.random(SHAPE if n % 2 else ()))
        for n, top in enumerate(np.linspace(1.2, 0.4, 11))
    ]
    steps[4][0][:3] = np.nan
    network = Driven(~np.isnan(S), kernel, silent, free=free)
    for number, (T, beta) in enumerate(steps, 1):
        network.fire(DrivenStep(number, S, np.asarray(T), np.asarray(beta)))
    frames = list((literal.free if free else literal.single_pass)(S, kernel.matrix, steps))
    return network.finish(99, None), S, kernel, steps, frames


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_every_frame_field_and_probe_is_that_of_the_equations(seed, free):
    run, S, _, steps, frames = case(seed, free)
    assert len(run.timeline) == len(frames) + (not free)
    labels, view = np.zeros(SHAPE, int), View(1, 2, 13, 19, 2)
    for index, (step, L, U, front) in enumerate(frames):
        spent = (labels > 0) & (labels < step) & (not free)
        T = np.where(spent, np.nan, steps[step - 1][0]) + 0 * S
        labels[front & (labels == 0)] = step
        frame = run.frame(index, WHOLE)
        np.testing.assert_array_equal(frame.age == 0, front)
        np.testing.assert_array_equal(frame.labels, labels)
        assert (run.timeline.step[index], run.timeline.front[index]) == (step, front.sum())
        fields = {"feeding": S, "linking": L + 0 * S, "activity": U, "threshold": T, "margin": U - T}
        for name, values in fields.items():
            np.testing.assert_allclose(run.field(name, index, view), values[view.slices], atol=1e-12)
        for pixel in [(0, 0), (5, 7), (13, 18)]:
            probe = run.probe(*pixel, index)
            if not np.isnan(S[pixel]):
                (trace,), at = probe.traces, probe.frames.tolist().index(index)
                np.testing.assert_allclose([trace.activity[at], trace.threshold[at]], [U[pixel], T[pixel]])
                assert sum(each.weight * each.pulsing for each in probe.neighbours) == pytest.approx(L[pixel])
                assert (index in probe.pulses) == front[pixel]
                assert probe.sentence.startswith("Fired") == (front if free else labels > 0)[pixel]
                assert (" > " in probe.sentence) == probe.sentence.startswith("Fired")
    np.testing.assert_array_equal(run.labels, np.where((labels == 0) & ~np.isnan(S), 99, labels))
    assert run.pulses(WHOLE).sum() == run.timeline.front.sum()
    assert np.isfinite(run.field("activity", len(run.timeline) - 1, WHOLE)[~np.isnan(S)]).all()


def test_the_energy_is_the_sum_over_the_neurons_that_pulse():
    run, S, kernel, steps, frames = case(0, free=False)
    for index, (step, _, _, _) in enumerate(frames):
        (T, beta), Y = steps[step - 1], (run.step == step) & (run.arrival <= index + 1)
        each = np.where(Y, T / S - 1 - beta * literal.linking(Y, kernel.matrix), 0)
        np.testing.assert_allclose(run.field("energy", index, WHOLE), each + 0 * S, atol=1e-12)
        assert run.energy().total[index] == pytest.approx(each.sum())
    assert np.isnan(run.energy().total[-1])
    assert case(0, free=True)[0].energy() is None


@pytest.mark.parametrize("free", [False, True])
def test_a_chain_of_capture_leads_over_positive_weights_to_a_seed(free):
    run, S, kernel, steps, frames = case(1, free)
    index, longest = len(frames) - 1, 0
    for pixel in np.argwhere(frames[-1][3] if free else run.wave > 0).tolist():
        chain = run.capture_chain(*pixel, index)
        assert (kernel.matrix[tuple((np.diff(chain, axis=0) + 2).T)] > 0).all()
        step = len(steps) + 1 - len(chain) if free else run.step[chain[-1]]
        assert (steps[step - 1][0] < S)[chain[-1]]
        longest = max(longest, len(chain))
    assert longest > 2


def test_arrays_are_kept_once_and_within_a_limit(monkeypatch):
    S, T = np.ones(SHAPE), np.full(SHAPE, 2.0)
    monkeypatch.setattr("pcnn_desktop.engine.driven.network.MAX_HISTORY_BYTES", 3.5 * S.nbytes)
    network = Driven(S > 0, as_kernel(np.ones((3, 3))), silent, free=False)
    for change in (0, 0, 0, 1, 0):
        T += change
        network.fire(DrivenStep(1, S, T, np.zeros(())))
    with pytest.raises(InputError, match="By step 6"):
        network.fire(DrivenStep(1, S, T + 1, np.zeros(())))
    assert [network.finish(None, None).field("threshold", n, WHOLE).max() for n in (2, 3)] == [2, 3]
