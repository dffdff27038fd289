"""A mark in every picture that we export, so that a batch of its folder does not take it for an input."""

from contextlib import suppress
from pathlib import Path

STAMP = "Exported by PCNN Desktop"
"""It goes in the header, ahead of anything that grows with the image."""


def is_stamped(path: Path) -> bool:
    """Whether a file is one of our exports."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return STAMP.encode() in file.read(4096)
    return False
