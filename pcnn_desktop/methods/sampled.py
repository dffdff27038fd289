"""What the thesis's methods share: they learn each class's statistics and give each class one step."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.engine.linking import Linking, Weighted
from pcnn_desktop.engine.record import Step
from pcnn_desktop.engine.report import Note, Report
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.single_pass import SinglePass
from pcnn_desktop.methods.base import Fitted, Method, Sampled
from pcnn_desktop.methods.class_samples import STRANGE_SHARE, ClassSamples, measure

RADIUS = Parameter(
    "radius", "Radius", float, 1.5, "How far a pulse reaches, in pixels, with weights 1/d². Larger is smoother.",
    low=1, high=10, usual=(1, 4), symbol="r",
)  # fmt: skip


@dataclass(frozen=True)
class Plan:
    """The steps of a run, the label that takes the rest, and the report on how they were derived."""

    steps: Sequence[Step]
    rest: int
    report: Report


def bytes_needed(pixels: int, linking: Linking) -> float:
    """About how much memory a single pass takes: the record, and the waves' working arrays."""
    return pixels * (5.0 if isinstance(linking, Weighted) and linking.packs else 11.0)


class SampledMethod(Method):
    """A method that knows every step once it has the statistics of the samples."""

    @abstractmethod
    def linking(self, settings: Settings) -> Linking:
        """The kernel and the rule."""

    @abstractmethod
    def plan(self, samples: ClassSamples, settings: Settings) -> Plan:
        """T and β for each step."""

    def memory(self, pixels: int, channels: int, classes: int, settings: Settings) -> float:
        return bytes_needed(pixels, self.linking(settings))

    def seen(self, plane: Plane) -> Plane:
        """The channels that the network is fed."""
        return plane

    def fit(self, examples: Sequence[Sampled], settings: Settings, progress: Progress) -> Fitted:
        samples = self._measure(examples, progress)
        usual = max(samples.strangeness(self.seen(example.plane)) for example in examples)
        self.plan(samples, settings)  # Samples that allow no plan are refused now, not in a batch.
        return {**vars(samples), "usual_strangeness": np.array([usual])}

    def check(self, fitted: Fitted, channels: int) -> None:
        ClassSamples.restore(fitted).check(channels)
        if not 0 <= fitted["usual_strangeness"].item() <= 1:
            raise ValueError("usual_strangeness is not a share")

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        return self._run(plane, ClassSamples.restore(fitted), settings, progress)

    def segment(
        self, target: Sampled, examples: Sequence[Sampled], settings: Settings, progress: Progress
    ) -> Run:
        samples = self._measure(examples, part(progress, 0, 0.1))
        return self._run(target.plane, samples, settings, part(progress, 0.1, 1))

    def unfamiliarity(self, plane: Plane, fitted: Fitted) -> float:
        strangeness = ClassSamples.restore(fitted).strangeness(self.seen(plane))
        return max(strangeness - fitted["usual_strangeness"].item(), 0) / STRANGE_SHARE

    def _measure(self, examples: Sequence[Sampled], progress: Progress) -> ClassSamples:
        return measure([Sampled(self.seen(each.plane), each.samples) for each in examples], progress)

    def _run(self, plane: Plane, samples: ClassSamples, settings: Settings, progress: Progress) -> Run:
        plan = self.plan(samples, settings)
        network = SinglePass(samples.stimulus(self.seen(plane)), self.linking(settings), progress)
        notes = [_never_fires(step, samples) for step in plan.steps if not network.fire(step)]
        if not network.waiting:
            advice = "Lower the linking, or give this class samples that are more typical of it."
            notes.append(Note(f"never fires, because brighter classes took every pixel first. {advice}", plan.rest))
        return network.finish(plan.rest, replace(plan.report, notes=(*notes, *plan.report.notes)))


def _never_fires(step: Step, samples: ClassSamples) -> Note:
    """Why a step had no seed."""
    channels = np.flatnonzero(~np.isnan(step.threshold))
    above = ", ".join(
        f"{step.threshold[c]:.3g}" + f" in channel {c + 1}" * (len(step.threshold) > 1) for c in channels
    )
    if (step.threshold >= samples.greatest[samples.labels == step.label]).any():
        cause, advice = f"its threshold, T = {above}, lies above all its samples", "Lower T, or turn cap on."
    else:
        cause = f"no pixel that is left for it passes its threshold, T = {above}"
        advice = "If the image does hold this class, lower T or the linking of the brighter classes."
    return Note(f"never fires, because {cause}. {advice}", step.label)
