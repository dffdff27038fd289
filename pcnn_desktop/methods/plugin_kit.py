"""What a plug-in imports. Each decorator turns a plain function into a method, named after the function.

The function is called with its parameters as keywords, and its docstring is the method's summary.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Parameter, Settings, Value
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.kernels import as_kernel, inverse_square
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.single_pass.custom_linking import Custom, Neighbours
from pcnn_desktop.engine.single_pass.linking import Linking, Weighted
from pcnn_desktop.engine.stimulus import Stimulus
from pcnn_desktop.methods.base import Fitted, Method, Needs
from pcnn_desktop.methods.empty import is_empty
from pcnn_desktop.methods.full_scale import STRETCH, shared_stretch, stimulus_by_stretch
from pcnn_desktop.methods.plugin_network import Network, SampledClass
from pcnn_desktop.methods.plugins import blamed_on
from pcnn_desktop.methods.scale_bars import content_of
from pcnn_desktop.methods.thesis.augmented import WITHOUT_FUSION, Augmented
from pcnn_desktop.methods.thesis.class_samples import ClassSamples
from pcnn_desktop.methods.thesis.extensions import is_fused
from pcnn_desktop.methods.thesis.planned import RADIUS
from pcnn_desktop.methods.thesis.sampled import SampledMethod

__all__ = ["Neighbours", "Network", "Parameter", "kernel", "linking_rule", "method"]

Function = Callable[..., Any]
Decorator = Callable[[Function], Method]


def kernel(*parameters: Parameter) -> Decorator:
    """The augmented method with another kernel. The function returns the weights, with odd sides."""
    return _decorator(_WithKernel, parameters)


def linking_rule(*parameters: Parameter) -> Decorator:
    """The augmented method with another rule. The function turns `Neighbours` into each neuron's L."""
    return _decorator(_WithRule, parameters)


def method(*parameters: Parameter, samples: bool = False, free: bool = False) -> Decorator:
    """A whole method. The function drives a `Network`, and may return a label for the rest.

    If it is `free`, neurons can fire again, and each step hears the pulses of the one before.
    """
    return _decorator(partial(_WithSamples if samples else _WithoutSamples, free=free), parameters)


class _FromFunction(Method):
    """A method that a user's function defines. It has its own parameters, then those in `inherited`."""

    inherited: tuple[Parameter, ...] = (RADIUS,)

    def __init__(self, function: Function, own: tuple[Parameter, ...], *, free: bool = False) -> None:
        self.free_running = free
        self._function, self._own = function, [each.name for each in own]
        self.name = function.__name__.replace("_", "-")
        self.title = function.__name__.replace("_", " ").capitalize()
        self.summary = " ".join((inspect.getdoc(function) or "From a plug-in.").split("\n\n")[0].split())
        self.parameters = (*own, *(each for each in self.inherited if each.name not in self._own))

    def _call(self, settings: Settings, *arguments: object) -> Any:
        return self._function(*arguments, **{name: settings[name] for name in self._own})

    def _blamed(self) -> AbstractContextManager[None]:
        code = self._function.__code__
        return blamed_on(Path(code.co_filename), code.co_firstlineno)

    def _drive(
        self, stimulus: Stimulus, classes: tuple[SampledClass, ...], settings: Settings, progress: Progress
    ) -> Run:
        network = Network(
            stimulus, inverse_square(settings["radius"]), classes, progress, free=self.free_running
        )
        with self._blamed():
            rest = self._call(settings, network)
            if rest is None and not network.steps and network.output is None:
                raise InputError(f"{self.name} never calls network.fire")
            return network._finish(rest)


class _WithKernel(_FromFunction, Augmented):
    inherited = tuple(each for each in Augmented.parameters if each is not RADIUS)

    def linking(self, settings: Settings) -> Linking:
        with self._blamed():
            weights = as_kernel(self._call(settings))
            if not weights.total:
                raise InputError("A kernel needs a weight above 0, from which β is derived")
        if not weights.inhibits:
            return Weighted(weights)
        if is_fused(settings):
            raise InputError(f"{self.name} has negative weights, which need the channel rule `and`.")
        return Custom(weights, lambda near: (near.weights * near.pulses).sum(axis=0))


class _WithRule(_FromFunction, Augmented):
    inherited = WITHOUT_FUSION

    def linking(self, settings: Settings) -> Linking:
        def rule(near: Neighbours) -> Array:
            with self._blamed():
                linking = np.asarray(self._call(settings, near), float)
                if linking.shape != near.own.shape or not np.isfinite(linking).all():
                    raise InputError(
                        "A linking rule must return one finite number for each neuron, like near.own"
                    )
                return linking

        return Custom(inverse_square(settings["radius"]), rule)


class _WithoutSamples(_FromFunction):
    needs = Needs.NOTHING
    inherited = (RADIUS, *STRETCH)

    def settle(self, planes: Sequence[Plane], settings: Settings, progress: Progress) -> dict[str, Value]:
        return shared_stretch(planes, settings)

    def apply(self, plane: Plane, fitted: Fitted, settings: Settings, progress: Progress) -> Run:
        run = self._drive(stimulus_by_stretch(plane, settings), (), settings, progress)
        run.empty = is_empty(content_of(plane))
        return run


class _WithSamples(_FromFunction, SampledMethod):
    sees_grey = True

    def run(self, plane: Plane, samples: ClassSamples, settings: Settings, progress: Progress) -> Run:
        columns = samples.labels, samples.mean[:, 0], samples.deviation[:, 0]
        classes = map(SampledClass, *(column.tolist() for column in columns))
        ordered = tuple(sorted(classes, key=lambda each: -each.mean))
        return self._drive(samples.stimulus(plane), ordered, settings, progress)


def _decorator(
    make: Callable[[Function, tuple[Parameter, ...]], Method], parameters: tuple[Parameter, ...]
) -> Decorator:
    if not all(isinstance(each, Parameter) for each in parameters):
        raise InputError(
            "A decorator takes Parameters, and needs its brackets even with none, as in @kernel()"
        )
    return lambda function: make(function, parameters)
