"""Whether kernels are being compiled, for those who must not load Numba to find out."""

from dataclasses import dataclass


@dataclass
class Compiler:
    """How many functions are being compiled, and how many have been. Loading from the cache is neither."""

    active: int = 0
    finished: int = 0


compiler = Compiler()
