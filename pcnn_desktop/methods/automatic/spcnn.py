"""The simplified PCNN of Chen, Park, Ma and Ala (2011), which sets its parameters from the image.

    U = e^(−αf) U + S (1 + β K ∗ Y);  Y = U > E;  E = e^(−αe) E + V Y

Every neuron fires in step 1 and none in step 2. Those above S′ fire in step 3, which is the first segment.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.table import Cell
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.free.network import MAX_STEPS, DynamicThreshold, FreeNetwork, Synapse
from pcnn_desktop.engine.free.run import FreeRun
from pcnn_desktop.engine.kernels import inverse_square
from pcnn_desktop.engine.report import Note
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.stimulus import FLOOR
from pcnn_desktop.methods.automatic.sides import (
    BACKGROUND,
    DARKER,
    EMPTY,
    KEEP_EMPTY,
    SIDES,
    background_label,
    guess_background,
    stays_empty,
)
from pcnn_desktop.methods.base import Fitted, Tiling
from pcnn_desktop.methods.empty import in_channels, telling_channels
from pcnn_desktop.methods.free_running.base import STEPS, FreeRunning
from pcnn_desktop.methods.full_scale import OFFSET, SCALE, UNIT_FLOATS, greatest_stimulus
from pcnn_desktop.methods.histograms import otsu_threshold
from pcnn_desktop.methods.scale_bars import content_of, without_scale_bar
from pcnn_desktop.methods.survey import Survey

_PAST_TIES = 1 + 1e-6
"""S_max lands exactly on the threshold in step 2, and S′ in step 3. This keeps rounding from deciding."""


class Spcnn(FreeRunning):
    name = "spcnn"
    title = "Simplified PCNN"
    summary = "A free-running model that sets its own parameters. Its third step splits darker from brighter."
    parameters = (
        STEPS,
        Parameter(
            "split", "Split at", float, None,
            "The stimulus above which neurons fire in step 3. auto is Otsu's.",
            low=1e-6, symbol="S′",
        ),
        Parameter(
            "step", "Segment from step", int, 3, "The neurons that fire in this step are the brighter side.",
            low=1, high=MAX_STEPS, usual=(1, 40), advanced=True,
        ),
        SCALE, OFFSET, BACKGROUND, KEEP_EMPTY,
    )  # fmt: skip

    def shared(self, planes: Sequence[Plane], settings: Settings) -> dict[str, Value]:
        planes = [content_of(plane) for plane in planes]
        background = settings["background"] or guess_background(planes)
        shared = super().shared(planes, settings)
        if greatest_stimulus(planes, shared) > UNIT_FLOATS[1]:
            # αf = ln(1/σ) needs S within about 1, which an image far brighter than its batch would pass.
            shared = super().shared(planes, {**settings, "scale": None})
        return shared | {"background": background}

    def background(self, settings: Settings) -> int:
        return background_label(settings)

    def is_empty(self, plane: Plane, settings: Settings) -> bool:
        return stays_empty(plane, settings)

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        return super().apply(content_of(plane), fitted, settings, progress)

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        if survey.mosaic.patch and self.is_empty(content_of(survey.mosaic), settings):
            survey = survey.of_overview(progress)
        kept = telling_channels(without_scale_bar(survey.mosaic))
        tiling = super().tiling(replace(survey, mosaic=content_of(survey.mosaic)), fitted, settings, progress)
        return replace(tiling, run=lambda tile, *rest: tiling.run(in_channels(tile, kept), *rest))

    def automatic(self, stimulus: Array, settings: Settings) -> dict[str, Value]:
        """S′ is the top of the darker side, or near the middle of the gap if there is one above it."""
        if settings["split"] is not None:
            return {"split": settings["split"]}
        values = stimulus if stimulus.all() else stimulus[stimulus > 0]
        threshold = otsu_threshold(values) if values.size else FLOOR
        darker = float(cv2.threshold(stimulus, threshold, 0, cv2.THRESH_TOZERO_INV)[1].max())
        return {"split": max(darker, threshold - 1 / 255, FLOOR)}

    def network(self, settings: Settings, stimulus: Array) -> FreeNetwork:
        split = settings["split"]
        # In a plane with nothing above S′ no neuron fires in step 3, and β is 0.
        highest = max(float(stimulus.max()), split)
        sigma = max(cv2.meanStdDev(stimulus, mask=(stimulus > 0).view(np.uint8))[1].item(), FLOOR)
        beta = (highest / split - 1) / 6
        recharge = sigma + 1 + 6 * beta
        third = 1 + sigma + sigma**2 + 6 * beta * sigma
        if split * third >= recharge and (split < highest or split >= 1 > stimulus.max()):
            raise InputError(
                f"split is {split:.4g}, which is too high for an image whose stimulus ends at "
                f"{stimulus.max():.4g}. Lower it, or use auto."
            )
        return FreeNetwork(
            DynamicThreshold(0, min(split * third / recharge, 1), recharge * _PAST_TIES),
            linking=Synapse(inverse_square(1.5).matrix),
            beta=beta,
            activity_kept=sigma,
        )

    def label(self, run: FreeRun, stimulus: Array, settings: Settings) -> tuple[Note, ...]:
        step = min(settings["step"], run.timeline.steps)
        run.label_names = SIDES
        if run.empty:
            run.labels = (stimulus > 0) * np.uint8(background_label(settings))
            return (EMPTY,)
        run.labels = (run.fired(step, View.whole(stimulus.shape)) + np.uint8(DARKER)) * (stimulus > 0)
        note = Note(f"The run ends before step {settings['step']}, so the labels come from step {step}.")
        return (note,) * (step < settings["step"])

    def derived(self, network: FreeNetwork) -> dict[str, Cell]:
        return {
            "αf": -math.log(network.activity_kept),
            "β": network.beta,
            "V": network.threshold.recharge / _PAST_TIES,
            "αe": -math.log(network.threshold.kept),
        }


METHOD = Spcnn()
