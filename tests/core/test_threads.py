import time

import pytest

from pcnn_desktop.core.threads import ahead, spread


def test_outcomes_keep_their_order_also_when_nested():
    assert spread(lambda n: spread(lambda m: n * m, range(3)), range(50)) == [
        [0, n, 2 * n] for n in range(50)
    ]


@pytest.mark.parametrize("failing", range(3))
def test_nothing_still_runs_once_an_item_has_failed(failing):
    running, done = set(), []

    def work(item):
        if item == failing:
            raise KeyError(item)
        running.add(item)
        time.sleep(0.01)
        running.remove(item)
        done.append(item)

    with pytest.raises(KeyError):
        spread(work, range(1000))
    assert not running and len(done) < 999


def test_work_ahead_keeps_its_order_and_stops_when_it_is_closed():
    begun = []
    outcomes = ahead(lambda n: (begun.append(n), time.sleep(0.01 * (n % 2 == 0)), n)[-1], range(99), 2)
    assert [next(outcomes) for _ in range(5)] == [0, 1, 2, 3, 4]
    outcomes.close()
    assert 5 <= len(begun) <= 7
