"""What the free-running methods share. Each describes its network, and the engine lets it run."""

from abc import abstractmethod
from collections.abc import Sequence

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.engine.free.network import MAX_STEPS, FreeNetwork, history_bytes, run_freely
from pcnn_desktop.engine.free.run import FreeRun
from pcnn_desktop.engine.grid import RowLayout
from pcnn_desktop.engine.report import Note, Report
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods.base import Fitted, Method, Needs, Tiling
from pcnn_desktop.methods.empty import is_empty
from pcnn_desktop.methods.full_scale import fixed_stimulus, shared_scale
from pcnn_desktop.methods.histograms import stimulus_densities
from pcnn_desktop.methods.scale_bars import content_of
from pcnn_desktop.methods.scaling import grey_array
from pcnn_desktop.methods.survey import Survey

STEPS = Parameter(
    "steps", "Steps", int, 40, "How long the network runs.", low=1, high=MAX_STEPS, usual=(1, 200)
)
THRESHOLD = Parameter(
    "threshold", "First threshold", float, None, "The threshold in step 1. At 0, every neuron fires at once.",
    high=100, usual=(0, 2), symbol="T",
)  # fmt: skip
RECHARGE = Parameter(
    "recharge", "Recharge", float, 20.0, "What a pulse adds to its own threshold. More means a longer rest.",
    high=1000, usual=(0, 50), symbol="h",
)  # fmt: skip


def threshold_kept(default: float) -> Parameter:
    """The g of ICM and SCM."""
    return Parameter(
        "threshold_kept", "Threshold kept", float, default,
        "The share of the threshold that outlasts a step.", symbol="g",
    )  # fmt: skip


class FreeRunning(Method):
    """By default, a neuron's label is the step of its first pulse."""

    needs = Needs.NOTHING
    free_running = True

    @abstractmethod
    def network(self, settings: Settings, stimulus: Array) -> FreeNetwork:
        """The network, given a value for every parameter. `stimulus` is 0 at ignored pixels."""

    def shared(self, planes: Sequence[Plane], settings: Settings) -> dict[str, Value]:
        """A value, given or automatic, for each parameter that all planes must share."""
        return shared_scale(planes, settings)

    def automatic(self, stimulus: Array, settings: Settings) -> dict[str, Value]:
        """The values of the parameters that the model itself takes from each image."""
        return {}

    def settle(self, planes: Sequence[Plane], settings: Settings, progress: Progress) -> dict[str, Value]:
        shared = self.shared(planes, settings)
        return {name: value for name, value in shared.items() if settings[name] is None and value is not None}

    def is_empty(self, plane: Plane, settings: Settings) -> bool:
        """Whether the plane has no objects."""
        return is_empty(content_of(plane))

    def label(self, run: FreeRun, stimulus: Array, settings: Settings) -> tuple[Note, ...]:
        """Give the run its labels and their names."""
        run.labels = run.informative_steps
        bins = run.timeline.steps + 1
        used = np.flatnonzero(cv2.calcHist([run.labels], [0], None, [bins], [0, bins]))
        run.label_names = {int(step): f"Step {step}" for step in used if step}
        notes = []
        if run.all_fire_first:
            notes.append("Every neuron fires in step 1, so the labels are the steps of their next pulses.")
        if unlabelled := np.count_nonzero(stimulus > 0) - np.count_nonzero(run.labels):
            notes.append(f"{unlabelled:,} neurons have yet to fire, and have no label. Run for more steps.")
        return tuple(map(Note, notes))

    def derived(self, network: FreeNetwork) -> dict[str, Cell]:
        """The numbers that follow from the settings."""
        return {}

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        return (24.0 + 4 * (channels > 1)) * pixels + history_bytes(pixels, settings["steps"])

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        progress(0, "Preparing the image")
        stimulus, chosen, network = self._guesses(plane, settings)
        empty = self.is_empty(plane, {**settings, **chosen})
        return self._run(plane, stimulus, network, empty, settings, chosen, progress)

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        """Each tile gets the survey's network, in which a pulse travels one radius in a step."""
        _, chosen, network = self._guesses(survey.mosaic, settings)
        empty = self.is_empty(survey.mosaic, settings) and self.is_empty(survey.overview(progress), settings)

        def run_tile(tile: Plane, samples: Bytes | None, progress: Progress) -> Run:
            stimulus = grey_array(fixed_stimulus(tile, chosen))
            return self._run(tile, stimulus, network, empty, settings, chosen, progress)

        reach = Tiling.margin if network.fast_linking else settings["steps"] * network.radius
        return Tiling(run_tile, min(reach, Tiling.margin))

    def _guesses(self, plane: Plane, settings: Settings) -> tuple[Array, dict[str, Value], FreeNetwork]:
        """The stimulus, the values of the automatic parameters, and the network."""
        chosen = self.shared([plane], settings)
        stimulus = grey_array(fixed_stimulus(plane, chosen))
        chosen |= self.automatic(stimulus, settings)
        return stimulus, chosen, self.network({**settings, **chosen}, stimulus)

    def _run(
        self, plane: Plane, stimulus: Array, network: FreeNetwork, empty: bool, settings: Settings,
        chosen: Settings, progress: Progress,
    ) -> Run:  # fmt: skip
        settings = {**settings, **chosen}
        grid = RowLayout(plane.shape, network.radius)
        row = grid.lay_out(stimulus, plane.valid)
        stimulus = grid.cut(row)
        run = FreeRun(
            network, grid, row, *run_freely(network, grid, row, settings["steps"], part(progress, 0.1, 1))
        )
        run.empty = empty
        notes = self.label(run, stimulus, settings)
        derived = {
            **self.derived(network),
            "Steps": run.timeline.steps,
            "Pulses": int(run.timeline.front.sum()),
        }
        table = Table(tuple(derived), [tuple(derived.values())])
        run.report = Report(chosen, table, notes, (stimulus_densities(stimulus, run.labels),))
        return run
