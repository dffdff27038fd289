"""Spreading work over the cores.

Kernels are serial and release the GIL, and plain threads run them side by side. Numba's own parallel
mode is not used: one of its back ends aborts when two threads enter it, and another breaks forked pools.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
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
    futures = [_pool().submit(function, item) for item in items]
    try:
        return [future.result() for future in futures]
    finally:
        wait([future for future in futures if not future.cancel()])


def bands(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, "pcnn", initializer=setattr, initargs=(_this_thread, "alone", True))
