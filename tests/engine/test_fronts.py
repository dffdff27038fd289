import numpy as np
import pytest

from pcnn_desktop.core.view import View
from pcnn_desktop.engine.fronts.network import (
    BETA,
    CORE,
    FEEDING,
    THRESHOLDS,
    UNFIRED,
    FrontNetwork,
    finish_fronts,
)
from pcnn_desktop.engine.fronts.run import FrontRun
from tests.literal import fronts


def random_run(shape, seed):
    random = np.random.default_rng(seed)
    levels = (random.integers(1, CORE, shape) * (random.random(shape) < (0.6, 0.25)[len(shape) - 2])).astype(
        np.uint8
    )
    cores = (random.integers(1, 300, shape) * (random.random(shape) < 0.02)).astype(np.int32)
    levels[cores > 0] = CORE
    groups = np.int32(np.indices(shape).sum(axis=0) // 17)
    return FrontRun(FrontNetwork(levels, groups, cores)), levels, cores


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(1, 1), (1, 60), (60, 1), (23, 31), (1, 15, 17), (8, 11, 9)])
def test_the_fronts_are_those_of_the_equations(shape, seed):
    run, levels, cores = random_run(shape, seed)
    ids, arrival, frames = fronts.run(FEEDING[levels], run.groups, cores, BETA, THRESHOLDS)
    assert np.array_equal(run.labels, ids) and np.array_equal(run.arrival, arrival)
    assert list(zip(run.timeline.step, run.timeline.wave, run.timeline.front, strict=True)) == frames


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(1, 60), (60, 1), (23, 31), (8, 11, 9)])
def test_the_last_step_alone_ends_as_the_whole_run_does(shape, seed):
    run, levels, _ = random_run(shape, seed)
    before = np.count_nonzero(run.timeline.step < CORE)
    early = (run.arrival > 0) & (run.arrival <= before)
    ids = np.where(early, run.labels, np.where(levels, UNFIRED, 0)).astype(np.int32)
    finish_fronts(ids, run.groups)
    assert np.array_equal(ids, run.labels)


@pytest.mark.parametrize("shape", [(23, 31), (8, 11, 9)])
def test_the_fields_say_who_fires_and_sum_to_the_energy(shape):
    run, levels, _ = random_run(shape, 0)
    view = View.of(shape)
    for frame in range(len(run.timeline)):
        waiting = (run.arrival == 0) | (run.arrival > frame)
        margin = run.field("margin", frame, view)
        assert np.array_equal(np.isnan(margin), levels == 0)
        assert np.array_equal((margin > 0) & waiting, run.arrival == frame + 1)
        assert np.nansum(run.field("energy", frame, view)) == pytest.approx(
            run.energy().total[frame], abs=1e-3
        )


@pytest.mark.parametrize("shape", [(23, 31), (8, 11, 9)])
def test_a_probe_leads_back_to_the_core_of_its_object(shape):
    run, _, cores = random_run(shape, 1)
    at = np.unravel_index(run.arrival.argmax(), shape)
    *depth, row, column = map(int, at)
    last = len(run.timeline) - 1
    chain, probe = run.capture_chain(row, column, last, *depth), run.probe(row, column, last, *depth)
    assert cores[chain[-1]] == run.labels[at] and f"object {run.labels[at]}" in probe.sentence
    (trace,), pulse = probe.traces, probe.frames.tolist().index(probe.pulses[0])
    assert np.flatnonzero(trace.activity > trace.threshold)[0] == pulse
    assert "Not fired" in run.probe(row, column, 0, *depth).sentence


def test_a_probe_says_why_a_pixel_never_fires():
    run = FrontRun(
        FrontNetwork(np.uint8([[CORE, 3, 0, 5]]), np.int32([[1, 1, 0, 2]]), np.int32([[1, 0, 0, 0]]))
    )
    assert "no neuron" in run.probe(0, 2, 3).sentence and "speck" in run.probe(0, 3, 3).sentence
