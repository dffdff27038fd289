"""How hot loops are compiled."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import environment, event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from pcnn_desktop.core.compiling import compiler

Function = TypeVar("Function", bound=Callable[..., Any])


class _Watcher(event.Listener):
    def on_start(self, _: object) -> None:
        compiler.active += 1

    def on_end(self, _: object) -> None:
        compiler.active -= 1
        compiler.finished += 1


event.register("numba:compile", _Watcher())


class _KernelCache(FunctionCache):
    """Numba's cache, less the loading of the whole compiler, which takes longer than a small image does."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: object, code: object) -> None:
        """Two processes that saved at once could each take the other's code for its own signature's."""
        from filelock import FileLock

        with suppress(OSError), FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, code)


def _module_of_cached_code(name: str) -> object:
    """Numba imports every part of itself that a kernel was compiled from, for globals that no kernel reads.

    Only the part that hashes strings gives kernels something: a symbol.
    """
    unused = name.startswith("numba.") and name not in sys.modules and name != "numba.cpython.hashing"
    return SimpleNamespace(__name__=name) if unused else import_module(name)


environment.importlib = SimpleNamespace(import_module=_module_of_cached_code)


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile on first use, keep the code on disk, and release the GIL while it runs.

    Keep a kernel and its helpers in one file: the cache does not notice a change to another file.
    A helper that allocates nothing may take `_nrt=False`, which spares it counting references to its arrays.
    """

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # Neither the installation nor the home folder can be written to.
            dispatcher._cache = _KernelCache(function)
        return dispatcher

    return decorate
