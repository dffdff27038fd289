"""Methods that learn nothing from the samples but each class's statistics."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, part, silent
from pcnn_desktop.engine.run import Run
from pcnn_desktop.methods.base import Fitted, Method, Needs, Sampled, Tiling
from pcnn_desktop.methods.scaling import grey
from pcnn_desktop.methods.survey import Survey
from pcnn_desktop.methods.thesis.class_samples import ClassSamples
from pcnn_desktop.methods.thesis.class_statistics import measure
from pcnn_desktop.methods.thesis.value_range import ValueRange

STRANGE_SHARE = 0.1
"""An image is unfamiliar when this share of its pixels, more than in the sampled ones, fits no class."""
FRONT_MARGIN = 512
"""In pixels. Where classes overlap, a front can capture pixels this far from where it began."""


class SampledMethod(Method):
    """Fitting, checking and judging are the same for all of them."""

    needs = Needs.SAMPLES
    uses_places = False
    sees_grey = False
    """Whether several channels are mixed into one."""

    @abstractmethod
    def run(self, plane: Plane, samples: ClassSamples, settings: Settings, progress: Progress) -> Run:
        """Drive the network on a plane that has the channels of the statistics."""

    def fit(self, examples: Sequence[Sampled], settings: Settings, progress: Progress) -> Fitted:
        samples = self._measure(examples, progress)
        usual = max(samples.strangeness(self._seen(example.plane)) for example in examples)
        return {**vars(samples), "usual_strangeness": np.array([usual]), **self._value_range(examples)}

    def check(self, fitted: Fitted, channels: int) -> None:
        ClassSamples.restore(fitted).check(1 if self.sees_grey else channels)
        if not 0 <= fitted["usual_strangeness"].item() <= 1:
            raise ValueError("usual_strangeness is not a share")
        if (stored := fitted.get("value_range")) is not None and (
            stored.shape != (3, len(fitted["scale"])) or not np.isfinite(stored).all()
        ):
            raise ValueError("value_range has the wrong shape or is not finite")
        if self.needs is Needs.TWO_CLASSES and len(fitted["labels"]) != 2:
            raise ValueError("there are not two classes")

    def check_values(self, name: str, planes: Iterable[Plane], fitted: Fitted) -> None:
        stored = fitted.get("value_range")
        sampled = _class_range(ClassSamples.restore(fitted)) if stored is None else ValueRange(*stored)
        found = ValueRange.of([self._seen(plane) for plane in planes])
        if found and sampled.excludes(found):
            raise InputError(
                f"{name} has values {found}, and the sampled images had values {sampled}, so it has another "
                f"bit depth or scale. Convert it to theirs, fit {self.name} on images like it, or use the "
                "competitive method."
            )

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        return self.run(self._seen(plane), ClassSamples.restore(fitted), settings, progress)

    def segment(
        self, target: Sampled, examples: Sequence[Sampled], settings: Settings, progress: Progress
    ) -> Run:
        """As `fit` and `apply`, without what only a saved model needs."""
        samples = self._measure(examples, part(progress, 0, 0.1))
        return self.run(self._seen(target.plane), samples, settings, part(progress, 0.1, 1))

    def tiling(self, survey: Survey, fitted: Fitted, settings: Settings, progress: Progress) -> Tiling:
        return Tiling(lambda tile, samples, told: self.apply(tile, fitted, settings, told), FRONT_MARGIN)

    def unfamiliarity(self, plane: Plane, fitted: Fitted) -> float:
        strangeness = ClassSamples.restore(fitted).strangeness(self._seen(plane))
        return max(strangeness - fitted["usual_strangeness"].item(), 0) / STRANGE_SHARE

    def _seen(self, plane: Plane) -> Plane:
        return grey(plane) if self.sees_grey else plane

    def _value_range(self, examples: Sequence[Sampled]) -> Fitted:
        values = ValueRange.of([self._seen(each.plane) for each in examples])
        values = values or _class_range(self._measure(examples, silent))
        return {"value_range": np.array([values.floor, values.top, values.noise])}

    def _measure(self, examples: Sequence[Sampled], progress: Progress) -> ClassSamples:
        if self.sees_grey:
            examples = [Sampled(grey(each.plane), each.samples) for each in examples]
        return measure(examples, progress)


def _class_range(samples: ClassSamples) -> ValueRange:
    """The range of the samples themselves, which is all that a model of version 1 knows."""
    floor = np.maximum(samples.mean - 2 * samples.deviation, samples.least).min(axis=0)
    ends = (each * samples.scale + samples.offset for each in (floor, samples.high.max(axis=0)))
    return ValueRange(next(ends), next(ends), np.zeros_like(floor))
