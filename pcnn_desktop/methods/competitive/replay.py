"""The stages before the feeding, run again for the part of a plane that a view asks about.

A run keeps only the feeding. To keep every stage would take several times its memory.
"""

import math
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.blas import serial_algebra
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.stages import STAGES
from pcnn_desktop.features.plane_features import PlaneFeatures, features_of
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.evidence_map import evidence_map
from pcnn_desktop.methods.competitive.feeding import GAIN, add_enlarged
from pcnn_desktop.methods.competitive.model import Adaptation
from pcnn_desktop.methods.competitive.network import pooled_evidence, watched_stages

WHOLE_VALUES = 2**21
"""If the feeding has no more values than this, all of the plane is replayed, and once."""
_RADII = 8
"""Pooling carries under 0.0004 of a difference further than this many of its radii."""
_ALONG_LINES = 2 * constants.LINE_WAVES + 40
"""A rival's front can stop a class's, and a ridge is measured over 40 pixels."""
_LATTICE = 16
"""A part starts at a multiple of this, so that its evidence is interpolated between the same pixels."""
_KEPT = 5
"""Parts: one for each pane of a volume, and one for the probe."""

Box = tuple[range, ...]


class Replay:
    """`pulls` are what the places of the samples add to the evidence on the grid, by stage."""

    def __init__(
        self, plane: Plane, adapted: Adaptation, classes: Bytes, samples: Bytes | None,
        pulls: Mapping[str, Array], *, is_part: bool,
    ) -> None:  # fmt: skip
        self._features = _held(adapted.features, plane, is_part)
        self._evidence, self._tuning, self._before = adapted.evidence, adapted.tuning, adapted.before
        self._classes, self._samples, self._pulls, self._shape = classes, samples, pulls, plane.shape
        self._parts: deque[tuple[Box, Array]] = deque(maxlen=_KEPT)
        acting = {*self._before, *pulls, *watched_stages(samples, adapted.tuning)}
        self.names = tuple(name for name in STAGES if name in acting)

    def log_odds(self, view: View) -> Array:
        """Float32 (stages, layers, *view.shape), after each of `names`."""
        wanted = tuple(
            range(*each.indices(side)) for each, side in zip(view.slices, self._shape, strict=True)
        )
        for box, values in tuple(self._parts):
            if index := _index_in(box, wanted):
                return values[:, :, *index]
        if len(self._classes) * math.prod(self._shape) <= WHOLE_VALUES:
            box = tuple(map(range, self._shape))
        else:
            box = (*wanted[:-2], *map(_with_room, wanted[-2:], self._shape[-2:]))
        self._parts.appendleft((box, values := self._replayed(box)))
        return values[:, :, *_index_in(box, wanted)]

    def appearance(self, neuron: tuple[int, ...]) -> Array:
        """Where a pixel lies in the metric's space."""
        return self._evidence.metric.embed(self._features().pyramid.at(*np.array(neuron)[:, None]))[:, 0]

    @serial_algebra()
    def _replayed(self, box: Box) -> Array:
        whole = self._features()
        strides, margin = whole.grid.strides, _RADII * self._tuning.radius + _LATTICE
        margin += _ALONG_LINES * bool(self._tuning.lines)
        margins = (margin / whole.pyramid.thickness, margin, margin)[-len(box) :]
        steps = *strides[:-2], *(math.lcm(stride, _LATTICE) for stride in strides[-2:])
        around = tuple(
            range(max(each[0] - math.ceil(more), 0) // step * step, min(each[-1] + 1 + math.ceil(more), side))
            for each, more, step, side in zip(box, margins, steps, self._shape, strict=True)
        )
        features, index, seen = _cut(whole, around), _index_in(around, box), {}
        points = [slice(each.start // stride, None) for each, stride in zip(around, strides, strict=True)]
        pulls = {name: pull[:, *points].copy() for name, pull in self._pulls.items()}
        samples = None if self._samples is None else self._samples[_slices(around)].copy()

        def watch(name: str, layers: Array) -> None:
            if name == "evidence" and pulls:  # The run adds them up first, and enlarges them once.
                pulled = layers.copy()
                for stage, pull in pulls.items():
                    add_enlarged(pulled, pull, strides)
                    watch(stage, pulled)
            seen[name] = np.float32(GAIN) * layers[:, *index]

        pooled_evidence(features, self._evidence, self._classes, self._tuning, silent, samples, pulls, watch)
        for name, before in reversed([*self._before.items()]):
            seen[name] = seen["evidence"]
            seen["evidence"] = np.float32(GAIN) * evidence_map(features, before.evidence, silent)[:, *index]
        return np.stack([seen[name] for name in self.names])


def _held(features: PlaneFeatures, plane: Plane, is_part: bool) -> Callable[[], PlaneFeatures]:
    """The runs of a stack must not keep each plane's features in memory, so those are made again if gone."""
    if is_part:
        return lambda: features
    kept, again = weakref.ref(features), cache(partial(features_of, replace(plane), features.basis, silent))
    return lambda: kept() or again()


def _cut(features: PlaneFeatures, box: Box) -> PlaneFeatures:
    """The features of a box of the plane."""
    pyramid, index = features.pyramid, _slices(box)
    finest, *coarser = pyramid.levels
    starts = np.multiply((0, *(each.start for each in box))[-3:], (1, pyramid.stride, pyramid.stride))
    corner = tuple((pyramid.corner + starts).tolist())
    return replace(
        features,
        valid=None if features.valid is None else np.ascontiguousarray(features.valid[index]),
        pyramid=replace(pyramid, levels=(np.ascontiguousarray(finest[:, *index]), *coarser), corner=corner),
        links=np.ascontiguousarray(features.links[index]),
    )


def _with_room(line: range, side: int) -> range:
    """A little more of the same rows or columns, so that a short pan needs no new replay."""
    more = (len(line) // 8 + 32) * line.step
    return range(max(line.start - more, line.start % line.step), min(line.stop + more, side), line.step)


def _index_in(box: Box, wanted: Box) -> tuple[slice, ...]:
    """The index that cuts some pixels from the array of a box. It is empty if the box lacks any."""
    index = []
    for has, each in zip(box, wanted, strict=True):
        if each[0] not in has or each[-1] not in has or (len(each) > 1 and each.step % has.step):
            return ()
        index.append(slice(has.index(each[0]), has.index(each[-1]) + 1, max(each.step // has.step, 1)))
    return tuple(index)


def _slices(box: Box) -> tuple[slice, ...]:
    return tuple(slice(each.start, each.stop) for each in box)
