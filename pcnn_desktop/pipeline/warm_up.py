"""Getting kernels ready before they are needed, by running methods on tiny images."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.progress import Progress, in_turn, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.methods import catalogue
from pcnn_desktop.pipeline.loop import segment
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.training import Training

DEFAULTS = (catalogue.DEFAULT_WITH_SAMPLES, catalogue.DEFAULT_WITHOUT_SAMPLES)
KINDS = (("uint8", 1), ("uint8", 3), ("uint16", 1), ("float32", 1))
"""The types and channel counts that most images have."""


def warm_up(names: Sequence[str] = catalogue.BUILT_IN, progress: Progress = silent) -> None:
    """Compile, or load from the cache, what these methods, their objects and the views of their runs need."""
    jobs = [(name, *kind) for kind in KINDS for name in names]
    if catalogue.DEFAULT_WITH_SAMPLES in names:
        _follow_lines()
    samples = np.zeros((48, 48), np.uint8)
    samples[8:12, 4:20], samples[30:34, 28:44] = 1, 2
    for (name, dtype, channels), its_progress in in_turn(jobs, progress):
        pixels = np.random.default_rng(0).uniform(30, 110, (48, 48, channels))
        pixels[:, 24:] += 90
        marked = MarkedImage(as_image(pixels.astype(dtype)), marks_of(samples[None]))
        view = View.whole(marked.image.shape)
        with suppress(InputError):
            result = segment(Training(Recipe.checked(name, {}), [marked]), marked, its_progress)
            result.objects.by_object(its_progress)
            if name in DEFAULTS:
                result.units[0].objects.edited.layer.run  # noqa: B018
            run = result.runs[0]
            run.energy()
            run.frame(0, view)
            run.field("margin" if "margin" in run.fields else run.fields[0], 0, view)
            run.probe(24, 24, 0)


def _follow_lines() -> None:
    """The tiny images have none."""
    from pcnn_desktop.engine.competition.line_fronts import run_fronts
    from pcnn_desktop.features.ridges import ridges

    ready = ridges(np.zeros((48, 48), np.float32), 1.0).crest > 0
    run_fronts(ready, ready, 1)
