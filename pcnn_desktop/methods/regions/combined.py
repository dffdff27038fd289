"""The combined model (6a–e), set by hand. With θ_L = 0 it is Gu's unit-linking network."""

from collections.abc import Sequence

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.kernels import inverse_square
from pcnn_desktop.engine.report import Report
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.single_pass.linking import Linking, Weighted
from pcnn_desktop.engine.single_pass.network import SinglePass
from pcnn_desktop.engine.single_pass.record import MOST_LABELS, Step
from pcnn_desktop.methods.base import Fitted, Method, Needs, Tiling
from pcnn_desktop.methods.empty import is_empty
from pcnn_desktop.methods.full_scale import OFFSET, SCALE, fixed_stimulus, greatest_stimulus, shared_scale
from pcnn_desktop.methods.scale_bars import content_of
from pcnn_desktop.methods.survey import Survey
from pcnn_desktop.methods.thesis.planned import RADIUS


class Combined(Method):
    """The threshold falls by dT in each step until all have fired. A step's number is its label."""

    name = "combined"
    title = "Combined model"
    summary = "Cuts the image into bands of brightness that linking keeps whole. You set every number."
    needs = Needs.NOTHING
    parameters = (
        Parameter(
            "threshold", "First threshold", float, None, "T in step 1. Auto is the brightest stimulus.",
            low=0, high=100, usual=(0, 1), symbol="T",
        ),
        Parameter(
            "decay", "Decay", float, 0.05,
            "How far the threshold falls in each step. Smaller gives more labels.",
            low=0, high=100, usual=(0.01, 0.5), symbol="dT",
        ),
        Parameter(
            "beta", "Linking", float, 0.3, "A linked neuron fires if S(1 + β) is above the threshold.",
            low=0, high=1000, usual=(0, 2), symbol="β",
        ),
        Parameter(
            "linking_threshold", "Linking threshold", float, 0.0,
            "The weight of pulses that a neuron must exceed to be linked. At 0, one pulse is enough.",
            low=0, high=100, usual=(0, 6), symbol="θ_L",
        ),
        RADIUS, SCALE, OFFSET,
    )  # fmt: skip

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        return pixels * (_linking(settings).bytes_a_pixel + 4 * (channels > 1))

    def settle(self, planes: Sequence[Plane], settings: Settings, progress: Progress) -> dict[str, Value]:
        shared = scale_and_threshold(planes, settings)
        return {name: value for name, value in shared.items() if settings[name] is None}

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        chosen = scale_and_threshold([plane], settings)
        return self._run(plane, chosen, settings, is_empty(content_of(plane)), progress)

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        chosen = scale_and_threshold([survey.mosaic], settings)
        empty = is_empty(content_of(survey.mosaic)) and is_empty(content_of(survey.overview(progress)))

        def run_tile(tile: Plane, samples: Bytes | None, progress: Progress) -> Run:
            return self._run(tile, chosen, settings, empty, progress)

        return Tiling(run_tile)

    def _run(
        self, plane: Plane, chosen: Settings, settings: Settings, empty: bool, progress: Progress
    ) -> Run:
        stimulus, first, decay = fixed_stimulus(plane, chosen), chosen["threshold"], settings["decay"]
        if first >= decay * (MOST_LABELS - 2):
            raise InputError(
                f"With a decay of {decay:g}, the threshold would not fall from {first:g} to 0 within "
                f"{MOST_LABELS} steps, the most that can be labelled. Raise the decay."
            )
        network = SinglePass(stimulus, _linking(settings), progress)
        threshold = first
        while network.waiting or not network.steps:
            network.fire(Step.grey(network.steps + 1, threshold, settings["beta"]))
            threshold -= decay
        run = network.finish(report=Report(chosen))
        run.empty = empty
        return run


def scale_and_threshold(planes: Sequence[Plane], settings: Settings) -> dict[str, Value]:
    """One scale, offset and first threshold for all the planes, or those of the settings."""
    shared, first = shared_scale(planes, settings), settings["threshold"]
    return shared | {"threshold": greatest_stimulus(planes, shared) if first is None else first}


def _linking(settings: Settings) -> Linking:
    return Weighted(inverse_square(settings["radius"]), settings["linking_threshold"])


METHOD = Combined()
