"""Eckhorn's linking-field model (1a–e), with each of the thesis's six simplifications as a switch."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.table import Cell
from pcnn_desktop.engine.free.network import DynamicThreshold, FreeNetwork, Synapse
from pcnn_desktop.engine.free.neurons import SQUASHED, STEPPED, WEIGHTED
from pcnn_desktop.engine.kernels import inverse_square
from pcnn_desktop.engine.report import Note
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods.base import Fitted, Tiling
from pcnn_desktop.methods.free_running.base import RECHARGE, STEPS, THRESHOLD, FreeRunning
from pcnn_desktop.methods.full_scale import OFFSET, SCALE
from pcnn_desktop.methods.regions import combined
from pcnn_desktop.methods.survey import Survey

SWITCHES = (
    Parameter("single_pass", "Single pass", bool, False, "Each neuron fires once, and then the run ends."),
    Parameter("direct_feeding", "Direct feeding", bool, False, "F is S, with no leak or neighbours."),
    Parameter("fast_linking", "Fast linking", bool, False, "A wave runs its whole course within one step."),
    Parameter("stepped_linking", "Stepped linking", bool, False, "L is 1 or 0, and has no memory."),
    Parameter("linear_decay", "Linear decay", bool, False, "T falls by dT a step, not by a share."),
    Parameter(
        "reset", "Reset", bool, False,
        "A pulse sets T to the recharge, and does not add it. In a single pass, neither matters.",
    ),
)  # fmt: skip


def _advanced(
    name: str, title: str, symbol: str, default: float, help: str, high: float, usual: float
) -> Parameter:
    return Parameter(
        name, title, float, default, help, high=high, usual=(0, usual), symbol=symbol, advanced=True
    )


class Eckhorn(FreeRunning):
    name = "eckhorn"
    title = "Eckhorn's linking field"
    summary = "The original model. Turn on its six switches, one at a time, to arrive at the combined model."
    parameters = (
        STEPS,
        *SWITCHES,
        Parameter(
            "beta", "Linking strength", float, 0.3, "How much the neighbours' pulses help a neuron to fire.",
            high=100, usual=(0, 2), symbol="β",
        ),
        SCALE, OFFSET, replace(THRESHOLD, advanced=True),
        _advanced("threshold_decay", "Threshold leak", "α_T", 0.2, "A step keeps exp(−α_T) of T.", 50, 1),
        _advanced("decay", "Linear decay step", "dT", 0.05, "What linear decay takes from T a step.", 100, 1),
        replace(RECHARGE, symbol="V_T", advanced=True),
        _advanced("feeding_decay", "Feeding leak", "α_F", 0.1, "A step keeps exp(−α_F) of F.", 50, 2),
        _advanced("feeding_gain", "Feeding gain", "V_F", 0.1, "What nearby pulses add to F.", 100, 1),
        _advanced("linking_decay", "Linking leak", "α_L", 1.0, "A step keeps exp(−α_L) of L.", 50, 2),
        _advanced("linking_gain", "Linking gain", "V_L", 1.0, "What nearby pulses add to L.", 100, 2),
        _advanced(
            "linking_threshold", "Linking threshold", "θ_L", 0.0,
            "Stepped linking starts once the pulsing neighbours weigh more than this.", 100, 1,
        ),
        Parameter(
            "linking_shape", "Stepped linking shape", str, "step",
            "Whether L jumps to 1 at θ_L or rises towards it.",
            choices=("step", "squash"), advanced=True,
        ),
        Parameter(
            "kernel", "Kernels", str, "gaussian", "Gaussian weights that sum to 1, or the thesis's 1/d².",
            choices=("gaussian", "inverse-square"), advanced=True,
        ),
        Parameter(
            "radius", "Kernel radius", float, 1.5,
            "How far pulses reach, in pixels. 1.5 is the eight neighbours.",
            low=1, high=5, symbol="r", advanced=True,
        ),
        Parameter(
            "feeding_width", "Feeding width", float, 1.0,
            "The deviation of the Gaussian kernel M, in pixels.",
            low=0.3, high=10, symbol="σ_M", advanced=True,
        ),
        Parameter(
            "linking_width", "Linking width", float, 1.0,
            "The deviation of the Gaussian kernel W, in pixels.",
            low=0.3, high=10, symbol="σ_W", advanced=True,
        ),
    )  # fmt: skip

    def shared(self, planes: Sequence[Plane], settings: Settings) -> dict[str, Value]:
        return combined.scale_and_threshold(planes, settings)

    def network(self, settings: Settings, stimulus: Array) -> FreeNetwork:
        feeding, linking = _synapse(settings, "feeding"), _synapse(settings, "linking")
        shape = WEIGHTED
        if settings["stepped_linking"]:
            linking = Synapse(_weights(settings, settings["linking_width"]))
            shape = STEPPED if settings["linking_shape"] == "step" else SQUASHED
        return FreeNetwork(
            _threshold(settings),
            None if settings["direct_feeding"] else feeding,
            linking,
            beta=settings["beta"],
            linking_shape=shape,
            linking_threshold=settings["linking_threshold"],
            fast_linking=settings["fast_linking"],
            single_pass=settings["single_pass"],
        )

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        """With every switch on this is the combined model, whose own engine can also show each wave."""
        if (same := _as_combined(settings)) is None:
            return super().apply(plane, fitted, settings, progress)
        run = combined.METHOD.apply(plane, fitted, same, progress)
        note = Note(
            "With all six switches on this is the combined model, which runs until every neuron has fired."
        )
        run.report = replace(run.report, notes=(*run.report.notes, note))
        return run

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        if (same := _as_combined(settings)) is None:
            return super().tiling(survey, fitted, settings, progress)
        return combined.METHOD.tiling(survey, fitted, same, progress)

    def derived(self, network: FreeNetwork) -> dict[str, Cell]:
        return {"T": network.threshold.start, "β": network.beta}


def _as_combined(settings: Settings) -> Settings | None:
    """The combined model's settings, if these amount to that model."""
    same_linking = settings["kernel"] == "inverse-square" or settings["linking_threshold"] == 0
    if not (
        all(settings[each.name] for each in SWITCHES) and same_linking and settings["linking_shape"] == "step"
    ):
        return None
    return combined.METHOD.settings({each.name: settings[each.name] for each in combined.METHOD.parameters})


def _threshold(settings: Settings) -> DynamicThreshold:
    linear = settings["linear_decay"]
    rate = "decay" if linear else "threshold_decay"
    if settings["single_pass"] and settings[rate] == 0 < settings["threshold"]:
        raise InputError(
            f"With {rate} at 0 the threshold never falls, so a single pass would never end. Raise it."
        )
    kept, decay = (1, settings[rate]) if linear else (math.exp(-settings[rate]), 0)
    return DynamicThreshold(settings["threshold"], kept, settings["recharge"], decay, settings["reset"])


def _synapse(settings: Settings, name: str) -> Synapse:
    weights = settings[f"{name}_gain"] * _weights(settings, settings[f"{name}_width"])
    return Synapse(weights, math.exp(-settings[f"{name}_decay"]))


def _weights(settings: Settings, width: float) -> Array:
    weights = inverse_square(settings["radius"]).matrix
    if settings["kernel"] == "gaussian":
        squared = np.divide(1, weights, out=np.full_like(weights, np.inf), where=weights > 0)
        weights = np.exp(-squared / (2 * width**2))
        weights /= weights.sum()
    return weights


METHOD = Eckhorn()
