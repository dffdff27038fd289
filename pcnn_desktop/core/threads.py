"""Spreading work over the cores.

Kernels are serial and release the GIL, and plain threads run them side by side. Numba's own parallel
mode is not used: one of its back ends aborts when two threads enter it, and another breaks forked pools.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_this_thread = threading.local()


def cores() -> int:
    """How many cores the calling thread may use."""
    return 1 if getattr(_this_thread, "alone", False) else CORES


@contextmanager
def one_core() -> Iterator[None]:
    """Keep `spread` on the calling thread, for callers that already run one job on each core."""
    before = getattr(_this_thread, "alone", False)
    _this_thread.alone = True
    try:
        yield
    finally:
        _this_thread.alone = before


def spread(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`function` of each item, in order, computed on all cores. Nothing still runs once this raises."""
    items = list(items)
    if len(items) < 2 or cores() == 1:
        return [function(item) for item in items]
    waiting, outcomes, errors = deque(enumerate(items)), dict[int, Outcome](), list[BaseException]()

    def work() -> None:
        try:
            while (job := _take(waiting)) is not None:
                outcomes[job[0]] = function(job[1])
        finally:
            waiting.clear()

    def assist(turn: threading.Lock) -> None:
        if turn.acquire(blocking=False):
            try:
                work()
            except BaseException as error:
                errors.append(error)
            turn.release()

    # The caller works too, so it never waits for a thread to wake or to finish another caller's work.
    turns = [threading.Lock() for _ in range(min(CORES, len(items)) - 1)]
    for turn in turns:
        _helpers().put(partial(assist, turn))
    try:
        with one_core():
            work()
    finally:
        for turn in turns:
            turn.acquire()
    if errors:
        raise errors.pop(0)
    return [outcomes[index] for index in range(len(items))]


def ahead(
    function: Callable[[Item], Outcome], items: Iterable[Item], lanes: int
) -> Generator[Outcome, None, None]:
    """`function` of each item, in order, while so many of the next are computed on threads of their own.

    Once it is closed, nothing still runs.
    """
    if cores() == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(lanes, "pcnn-ahead") as pool:
        waiting = iter(items)
        begun = deque(pool.submit(function, item) for item in islice(waiting, lanes))
        while begun:
            begun[0].result()
            begun.extend(pool.submit(function, item) for item in islice(waiting, 1))
            yield begun.popleft().result()  # No name holds it here, so it goes when the caller lets it go.


def bands(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def _take(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _helpers() -> SimpleQueue[Callable[[], None]]:
    """The queue that the helper threads serve. An executor's futures would cost as much as a small job."""
    jobs = SimpleQueue[Callable[[], None]]()

    def serve() -> None:
        with one_core():
            while True:
                jobs.get()()

    for _ in range(CORES):
        threading.Thread(target=serve, name="pcnn", daemon=True).start()
    return jobs
