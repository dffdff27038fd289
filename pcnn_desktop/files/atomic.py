"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.files.opening import is_file

PARTIAL_PATTERN = ".pcnn-*.part"
"""The names of files still being written. Only a killed process leaves one behind."""


@contextmanager
def atomic(path: Path | str) -> Iterator[BinaryIO]:
    """A new binary file, which takes the place of `path` once the block ends and it is on the disk.

    After an error, a cancel or a kill, the earlier file is still whole. Missing folders are made, a link
    is followed, and a failure of the disk becomes an InputError.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(PARTIAL_PATTERN.replace("*", secrets.token_hex(6)))
    try:
        _check_replaceable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There is no earlier file, or the disk keeps no permissions.
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(
            f"{Path(path).name} could not be written in {target.parent}: {error.strerror or error}. "
            "Free some space, close any program that has it open, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def protect_inputs(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is one of the inputs, under whatever name."""
    if is_file(output) and any(each and is_file(each) and output.samefile(each) for each in inputs):
        raise InputError(f"{output.name} is an input, and would be overwritten. Choose another name.")


def _check_replaceable(target: Path) -> None:
    """Renaming over a file takes no notice of what it is, or of its being read-only."""
    if target.exists() and not target.is_file():
        raise OSError(errno.EISDIR, "That name is a folder or a device")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "The file is read-only")
