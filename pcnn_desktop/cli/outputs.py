"""The files that a subcommand may write."""

import os
from collections.abc import Sequence
from pathlib import Path

from pcnn_desktop.cli.terminal import UsageError
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.files.atomic import protect_inputs
from pcnn_desktop.files.images import files_of


def check_outputs(paths: Sequence[Path | None], inputs: Sequence[Image], *, overwrite: bool) -> None:
    """Refuse to replace an input, or any other file unless the user said to."""
    given = list(filter(None, paths))
    if len({os.path.realpath(path) for path in given}) < len(given):
        raise UsageError(f"Two outputs are both called {given[0].name}. Give each its own name.")
    for path in given:
        protect_inputs(path, (file for image in inputs for file in files_of(image)))
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or give --overwrite.")
