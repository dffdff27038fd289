"""Doing a batch's images on this computer's cores.

Threads start at once, but wait for each other while they run Python, which costs a sixth of the time on two
cores and more on many. So a batch begins in threads, and if enough of it is left, every core but one goes on
in a process of its own.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, LifoQueue

import psutil

from pcnn_desktop.batch.manifests import ImageSummary
from pcnn_desktop.batch.memory import MemoryBudget
from pcnn_desktop.batch.processes import WorkerProcess, serial_libraries
from pcnn_desktop.batch.tasks import ImageTask, process
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.threads import CORES, one_core

WORTH_PROCESSES = 3.0
"""Seconds of work left for each core, from which processes gain well over what they take to start."""
SHORTEST_IMAGE = 0.06
"""Seconds that an image is taken to need until one has been timed."""
PROCESS_BYTES = 400 * 2**20
"""What a process takes before it has an image."""


@dataclass(frozen=True)
class WorkerPool:
    """`process` puts a task's files in a folder, and `count` threads may call it at once."""

    count: int
    process: Callable[[ImageTask, Path, Progress], ImageSummary]


@contextmanager
def on_cores(jobs: int | None, images: int) -> Iterator[WorkerPool]:
    """One image to a core, which beats spreading each over all of them unless there are too few."""
    count, confined = jobs or CORES, jobs is not None or images >= max(CORES, 2)
    with serial_libraries() if confined else nullcontext(), ExitStack() as processes:
        others = [processes.enter_context(WorkerProcess()) for _ in range(count - 1)]
        cores = _CorePool(others, images, confined)
        # While one thread checks an input or puts results in place, another keeps its core busy.
        yield WorkerPool(2 * count if count > 1 else 1, cores.process)


class _CorePool:
    """Gives each task a core: the calling thread's turn, or that core's process."""

    def __init__(self, processes: list[WorkerProcess], images: int, confined: bool) -> None:
        self._count, self._left, self._confined = len(processes) + 1, images, confined
        self._budget, self._free = MemoryBudget(), LifoQueue[WorkerProcess | None]()
        for each in (*processes, None):
            self._free.put(each)
        spare = psutil.virtual_memory().available > 4 * self._count * PROCESS_BYTES
        self._may_start = confined and spare
        self._quickest: float | None = None

    def process(self, task: ImageTask, folder: Path, progress: Progress) -> ImageSummary:
        with self._core(progress) as worker, self._budget.reserving(progress) as reserve:
            self._left -= 1
            if worker and self._suits_a_process(task, worker):
                return worker.process(task.portable(), folder, reserve, progress)
            began = time.monotonic()
            with one_core() if self._confined else nullcontext():
                summary = process(task, folder, reserve, progress)
            self._quickest = min(self._quickest or float("inf"), time.monotonic() - began)
            return summary

    def _suits_a_process(self, task: ImageTask, worker: WorkerProcess) -> bool:
        """A plug-in's code is not run a second time, as its file may have changed since it was loaded."""
        ahead = (self._quickest or SHORTEST_IMAGE) * self._left / self._count
        wanted = worker.started or (self._may_start and ahead >= WORTH_PROCESSES)
        return wanted and not task.needs_project and not task.procedure.plugin_files()

    @contextmanager
    def _core(self, progress: Progress) -> Iterator[WorkerProcess | None]:
        while True:
            progress(0, "")
            with suppress(Empty):
                worker = self._free.get(timeout=0.5)
                break
        try:
            yield worker
        finally:
            self._free.put(worker)
