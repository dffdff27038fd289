import numpy as np
import pytest

from pcnn_desktop.core.errors import Cancelled
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.competition.network import DIRECTIONS, FULL_WEIGHT, CompetitiveNetwork
from pcnn_desktop.engine.competition.run import CompetitionRun
from pcnn_desktop.engine.competition.waves import compete

CLASSES = (2, 5, 9)
SHAPES = [
    (13, 17),
    (2, 30),
    (30, 2),
    (1, 9),
    (9, 1),
    (20, 20),
    (5, 6, 7),
    (9, 1, 1),
    (3, 1, 8),
    (2, 7, 2),
    (1, 5, 6),
    (4, 130),
    (2, 3, 64),
]
STEPS = {2: DIRECTIONS, 3: [*((0, *step) for step in DIRECTIONS), (1, 0, 0)]}


def shifted(array, *step):
    """array[place + step] along the last axes, and 0 outside."""
    padded = np.pad(array, [(0, 0)] * (array.ndim - len(step)) + [(1, 1)] * len(step))
    return padded[..., *(slice(1 + by, by - 1 or None) for by in step)]


def random_network(seed):
    random, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    valid = random.random(shape) > 0.1 * (seed % 2)
    feeding = (random.integers(1, 20, (3, *shape)) / 20).astype(np.float32)  # Coarse, so that ties happen.
    links = [random.integers(1, 256, shape) * (valid & shifted(valid, *step)) for step in STEPS[len(shape)]]
    thresholds = np.geomspace(0.93, 0.04, 12).astype(np.float32)
    links = np.stack(links, axis=-1).astype(np.uint8)
    return CompetitiveNetwork(feeding, links, seed % 4 * 0.7, thresholds, valid, random.integers(1, 200))


def literal_linking(network, fired):
    pulsing = total = 0
    for direction, step in enumerate(np.array(STEPS[fired.ndim - 1])):
        weight = network.links[..., direction].astype(int) * (
            FULL_WEIGHT if direction < 4 else network.slice_weight
        )
        pulsing = pulsing + weight * shifted(fired, *step) + shifted(weight * fired, *-step)
        total = total + weight + shifted(weight, *-step)
    return pulsing.astype(np.float32) / np.maximum(total, 1).astype(np.float32)


def literal_frames(network):
    """For each frame: the step, T, the L and U that decided it, and Y after it."""
    fired = np.zeros(network.feeding.shape, bool)
    for step, threshold in enumerate(network.thresholds, 1):
        if fired.sum() == network.valid.sum():
            return
        for wave in range(fired.size):
            linking = literal_linking(network, fired)
            activity = network.feeding * (1 + np.float32(network.beta) * linking)
            strongest = np.equal.outer(np.arange(len(fired)), activity.argmax(axis=0))
            front = strongest & (activity > threshold) & ~fired.any(axis=0) & network.valid
            if wave and not front.any():
                break
            fired = fired | front
            yield step, threshold, linking, activity, fired


@pytest.fixture(params=range(26))
def case(request):
    network = random_network(request.param)
    return CompetitionRun(network, CLASSES, silent), list(literal_frames(network))


def test_every_frame_matches_the_literal_equations(case):
    run, frames = case
    view = View.of(run.labels.shape)
    assert run.timeline.step.tolist() == [frame[0] for frame in frames]
    assert run.timeline.front.cumsum().tolist() == [frame[-1].sum() for frame in frames]
    for index, (_, threshold, linking, _, fired) in enumerate(frames):
        assert np.array_equal(run.frame(index, view).labels, np.tensordot(CLASSES, fired, 1))
        assert run.timeline.threshold[index, 0] == threshold
        expected = np.where(run.network.valid, linking[1], np.nan)
        assert np.array_equal(run.field("linking", index, view, CLASSES[1]), expected, equal_nan=True)


def test_the_energy_is_the_equation_on_each_frame_and_falls_within_a_step(case):
    run, frames = case
    network, energy = run.network, run.energy()
    for index, (_, threshold, _, _, fired) in enumerate(frames):
        data = (fired * (float(threshold) / network.feeding.astype(float) - 1)).sum()
        linking = -network.beta * (fired * literal_linking(network, fired)).sum()
        assert (energy.data[index], energy.linking[index]) == pytest.approx((data, linking), abs=1e-3)
        drawn = np.nansum(run.field("energy", index, View.of(run.labels.shape)))
        assert drawn == pytest.approx(data + linking, abs=1e-2)
    assert (np.diff(energy.total)[run.timeline.wave[1:] > 0] < 0).all()


def test_the_probe_gives_the_numbers_that_fired_the_neuron(case):
    run, frames = case
    for place in map(tuple, np.argwhere(run.network.valid)[::9]):
        *depth, row, column = place
        probe = run.probe(row, column, len(frames) - 1, *depth)
        (fired,) = probe.pulses
        _, threshold, linking, activity, _ = frames[fired]
        at, layer = probe.frames.tolist().index(fired), CLASSES.index(run.labels[place])
        assert [trace.activity[at] for trace in probe.traces] == activity[:, *place].tolist()
        assert probe.traces[layer].activity[at] > probe.traces[layer].threshold[at] == threshold
        assert all((trace.activity[:at] <= trace.threshold[:at]).all() for trace in probe.traces)
        assert probe.sentence.startswith(f"Fired in step {run.step[place]}, wave {run.wave[place]}")
        pulsing = sum(
            each.weight for each in run.probe(row, column, fired, *depth).neighbours if each.pulsing
        )
        assert pulsing == pytest.approx(linking[layer, *place], abs=1e-6)
        assert not fired or "short of" in run.probe(row, column, fired - 1, *depth).sentence


def test_a_chain_of_capture_goes_back_through_neighbours_to_a_seed(case):
    run, frames = case
    for place in map(tuple, np.argwhere(run.network.valid)[::5]):
        chain = np.array(run.capture_chain(*place[-2:], len(frames) - 1, *place[:-2]))
        assert (np.abs(np.diff(chain, axis=0)) <= 1).all()
        assert (np.diff(run.arrival[*chain.T].astype(int)) < 0).all()
        assert set(run.labels[*chain.T]) == {run.labels[place]}
        seed = tuple(chain[-1])
        assert run.network.feeding[CLASSES.index(run.labels[seed]), *seed] > frames[run.arrival[seed] - 1][1]


def test_probabilities_sum_to_one_and_agree_with_the_labels(case):
    run, _ = case
    view, valid = View.of(run.labels.shape), run.network.valid
    probabilities, uncertainty = run.probabilities(view), run.uncertainty(view)
    assert probabilities.dtype == uncertainty.dtype == np.float32
    assert np.allclose(probabilities.sum(axis=-1), valid)
    assert np.array_equal(np.take(CLASSES, probabilities.argmax(axis=-1))[valid], run.labels[valid])
    assert ((uncertainty >= 0) & (uncertainty <= valid)).all()


def test_a_front_may_take_more_waves_than_the_kernel_counts_at_once():
    feeding = np.full((2, 1, 70_000), [[[0.6]], [[0.4]]], np.float32)
    feeding[0, 0, 0] = 1
    links = np.zeros((1, 70_000, 4), np.uint8)
    links[0, :-1, 0] = 255
    run = CompetitionRun(CompetitiveNetwork(feeding, links, 2, np.float32([0.9, 0.3])), (1, 2), silent)
    assert np.array_equal(run.wave[0], np.arange(70_000))


@pytest.mark.parametrize("seed", range(26))
def test_waves_that_are_shared_among_cores_give_the_same_pulses(seed, monkeypatch):
    alone = compete(random_network(seed), silent)
    monkeypatch.setattr("pcnn_desktop.engine.competition.waves.SHARE", 1)
    monkeypatch.setattr("pcnn_desktop.engine.competition.waves.BAND", (4 + seed % 2 * 4,) * 2)
    monkeypatch.setattr("pcnn_desktop.engine.competition.waves.cores", lambda: 2 + seed % 3)
    shared = compete(random_network(seed), silent)
    assert np.array_equal(shared.layer, alone.layer) and np.array_equal(shared.arrival, alone.arrival)
    assert np.array_equal(shared.timeline.front, alone.timeline.front)


def test_a_run_can_be_cancelled():
    def cancel(fraction, stage):
        raise Cancelled

    with pytest.raises(Cancelled):
        CompetitionRun(random_network(0), CLASSES, cancel)


def test_with_no_linking_a_large_network_follows_its_feeding():
    feeding = np.random.default_rng(0).uniform(0.1, 1, (3, 1100, 1000)).astype(np.float32)
    thresholds = np.float32([0.9, 0.5, 0.05])
    pulses = compete(
        CompetitiveNetwork(feeding, np.zeros((1100, 1000, 4), np.uint8), 0.0, thresholds), silent
    )
    assert np.array_equal(pulses.layer, feeding.argmax(axis=0) + 1)
    assert np.array_equal(pulses.arrival, 1 + (feeding.max(axis=0)[..., None] <= thresholds).sum(axis=-1))
