"""The network that a plug-in's method is handed. It checks what it is told, and chooses the engine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.driven.network import Driven
from pcnn_desktop.engine.driven.run import DrivenStep
from pcnn_desktop.engine.kernels import Kernel, as_kernel
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.single_pass.linking import Weighted
from pcnn_desktop.engine.single_pass.network import SinglePass
from pcnn_desktop.engine.single_pass.record import MOST_LABELS, Step
from pcnn_desktop.engine.stimulus import Stimulus


class SampledClass(NamedTuple):
    """A class's number, and the mean and deviation of its samples' stimulus."""

    label: int
    mean: float
    deviation: float


class Network:
    """A network with summed linking, on the grey of an image. Unless it is `free`, each neuron fires once.

    It runs on the compiled single pass while it can. Once it needs more, the driven network repeats the
    steps so far, and goes on from there.
    """

    __slots__ = (
        "_classes", "_engine", "_feeding", "_free", "_kernel", "_output", "_plain_steps", "_progress",
        "_stimulus", "_valid", "_values",
    )  # fmt: skip

    def __init__(
        self, stimulus: Stimulus, kernel: Kernel, classes: tuple[SampledClass, ...], progress: Progress,
        *, free: bool = False,
    ) -> None:  # fmt: skip
        self._stimulus, self._kernel, self._classes, self._progress = stimulus, kernel, classes, progress
        self._free, plane = free, stimulus.plane
        self._valid = np.broadcast_to(True, plane.shape) if plane.valid is None else plane.valid
        self._engine: SinglePass | Driven | None = None
        self._plain_steps: list[tuple[int, Array, Array]] = []
        self._values: Array | None = None
        self._feeding: Array | None = None
        self._output: Array | None = None

    @property
    def classes(self) -> tuple[SampledClass, ...]:
        """The sampled classes, brightest first."""
        return self._classes

    @property
    def stimulus(self) -> Array:
        """S, (height, width), with NaN at ignored pixels. In a single pass the first step fixes it."""
        if self._values is None:
            self._values = self._fed()
            self._values.flags.writeable = self._free or self._engine is None
        return self._values

    @stimulus.setter
    def stimulus(self, values: ArrayLike) -> None:
        if not self._free:
            self._before_the_first_step("stimulus")
        self._values = self._image("network.stimulus", values).copy()

    @property
    def weights(self) -> Array:
        """W, which lies over the image with the neuron at its centre. The first step fixes it."""
        return np.broadcast_to(self._kernel.matrix, self._kernel.matrix.shape)  # Which is read-only.

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._before_the_first_step("weights")
        self._kernel = as_kernel(weights)

    @property
    def output(self) -> Array | None:
        """An image, (height, width), that the method gives besides its labels."""
        return self._output

    @output.setter
    def output(self, values: ArrayLike) -> None:
        self._output = self._image("network.output", values)

    @property
    def fired(self) -> Mask:
        """Who has fired in any step."""
        return self._engine.arrival > 0 if self._engine else np.zeros(self._valid.shape, bool)

    @property
    def pulses(self) -> Mask:
        """Who fired in the last step."""
        return self._engine.pulses.copy() if self._engine else self.fired

    @property
    def waiting(self) -> int:
        """How many neurons have yet to fire."""
        return self._engine.waiting if self._engine else int(np.count_nonzero(self._valid))

    @property
    def steps(self) -> int:
        """How many steps have run."""
        return self._engine.steps if self._engine else 0

    def fire(self, threshold: ArrayLike, beta: ArrayLike = 0, label: int | None = None) -> int:
        """Run one step, and count the neurons that fire. The first pulse gives `label`, or the step's number.

        T and β are numbers, or have a value for each pixel. A neuron whose T is infinite cannot fire.
        """
        if self.steps >= MOST_LABELS:
            raise InputError(f"The method has not ended after {MOST_LABELS} steps")
        threshold, beta = self._setting("T", threshold), self._setting("β", beta)
        if not self._everywhere(threshold > -np.inf):
            raise InputError("T must be a number wherever a pixel is not ignored")
        if not self._everywhere((beta >= 0) & (beta < np.inf)):
            raise InputError("β must be finite and not negative. To inhibit, use negative weights")
        label = self._checked(self.steps + 1 if label is None else label)
        if threshold.ndim or beta.ndim or np.isinf(threshold):
            self._drive()
        if isinstance(engine := self._started(), SinglePass):
            self._plain_steps.append((label, threshold.copy(), beta.copy()))
            return engine.fire(Step.grey(label, float(threshold), float(beta)))
        if self._free or self._feeding is None:
            self._feeding = self._checked_stimulus() if self._free else self._fed()
        return engine.fire(
            DrivenStep(label, self._feeding, np.where(threshold < np.inf, threshold, np.nan), beta)
        )

    def _finish(self, rest: int | None) -> Run:
        rest = None if rest is None else self._checked(rest)
        if self._output is not None:
            self._drive()
        if isinstance(engine := self._started(), SinglePass):
            return engine.finish(rest)
        if not self.steps:
            self.fire(np.inf, label=rest or (self.classes[0].label if self.classes else 1))
        return engine.finish(rest, None if self._output is None else self._output.copy())

    def _started(self) -> SinglePass | Driven:
        """The engine, which takes the stimulus as the plug-in has left it."""
        if self._engine is None:
            if self._values is not None and not self._free:
                plane = self._stimulus.plane
                own = Plane(
                    np.nan_to_num(self._checked_stimulus())[..., None], plane.valid, stride=plane.stride
                )
                self._stimulus, self._values.flags.writeable = Stimulus(own, np.zeros(1), np.ones(1)), False
            if self._free or self._kernel.inhibits:
                self._engine = Driven(self._valid, self._kernel, self._progress, free=self._free)
            else:
                self._engine = SinglePass(self._stimulus, Weighted(self._kernel), self._progress)
        return self._engine

    def _drive(self) -> None:
        if isinstance(self._started(), SinglePass):
            self._engine = Driven(self._valid, self._kernel, self._progress, free=False)
            for label, threshold, beta in self._plain_steps:
                self.fire(threshold, beta, label)

    def _fed(self) -> Array:
        return np.where(self._valid, self._stimulus.read((slice(None), slice(None))), np.nan)

    def _checked_stimulus(self) -> Array:
        if not self._everywhere(np.isfinite(self.stimulus)):
            raise InputError(
                "network.stimulus must be finite wherever a pixel is not ignored. "
                "Filters spread NaN, so replace it first, as with np.nan_to_num"
            )
        return np.where(self._valid, self.stimulus, np.nan)

    def _everywhere(self, holds: Mask) -> bool:
        return bool(holds.all(where=self._valid) if holds.ndim else holds)

    def _setting(self, name: str, values: ArrayLike) -> Array:
        return (
            np.asarray(values, float) if np.ndim(values) == 0 else self._image(f"An array for {name}", values)
        )

    def _image(self, name: str, values: ArrayLike) -> Array:
        given, shape = np.asarray(values, float), self._valid.shape
        if given.shape != shape:
            raise InputError(f"{name} must have the image's shape, {shape}, and not {given.shape}")
        return given

    def _before_the_first_step(self, name: str) -> None:
        if self._engine:
            raise InputError(f"network.{name} can be changed only before the first network.fire")

    def _checked(self, label: object) -> int:
        allowed = [each.label for each in self.classes] or range(1, MOST_LABELS + 1)
        if np.ndim(label):  # type: ignore[arg-type]
            raise InputError("A label is one number. To give an image, assign it to network.output")
        if label not in allowed:
            wanted = "a sampled class's number" if self.classes else f"a whole number from 1 to {MOST_LABELS}"
            raise InputError(f"A label must be {wanted}, not {label!r}")
        return int(label)  # type: ignore[call-overload]
