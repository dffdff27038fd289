"""A finished run of the object layer, as the views read it."""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.lattice import Lattice
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.fronts.network import (
    BETA,
    CORE,
    FEEDING,
    FrontNetwork,
    neighbour_steps,
    spread_fronts,
)
from pcnn_desktop.engine.probe_text import comparison
from pcnn_desktop.engine.run import Energy, Neighbour, Probe, Run, Trace

Position: TypeAlias = tuple[int, ...]

_NEVER = np.iinfo(np.uint32).max


class FrontRun(Run):
    """Its labels are the ids of the objects, as int32. Pixels of no object's class have no neuron."""

    def __init__(self, network: FrontNetwork) -> None:
        fronts = spread_fronts(network)
        self.levels, self.groups, self.timeline = network.levels, network.groups, fronts.timeline
        self.labels, self.arrival = np.ascontiguousarray(fronts.ids), np.ascontiguousarray(fronts.arrival)

    def field(self, name: str, index: int, view: View, layer: int | None = None) -> Array:
        """One of `fields` on a view, as floats, with NaN where there is no neuron."""
        if name == "arrival":
            return self._arrival_field(index, view)
        return self._values(view.slices, index, after=name == "energy")[name].astype(np.float32)

    def probe(self, row: int, column: int, index: int, depth: int = 0) -> Probe:
        """One neuron's history, as seen at a frame."""
        at: Position = (depth, row, column)[-self.levels.ndim :]
        arrival = int(self.arrival[at])
        if not self.levels[at]:
            sentence = "This pixel is background or ignored, so the object layer has no neuron here."
            return Probe(row, column, np.zeros(0, int), (), (), (), sentence, depth)
        changes = {
            index,
            max(arrival - 1, 0),
            int(self._linked[at]),
            *np.flatnonzero(self.timeline.wave == 0),
        }
        frames = np.array(sorted(frame for frame in changes if frame < len(self.timeline)))
        values = self._values(at, frames)
        trace = Trace(
            0,
            FEEDING[self.levels[at]],
            *(values[name] for name in ("feeding", "linking", "activity", "threshold")),
        )
        around = tuple(
            Neighbour(other[-2], other[-1], 1.0, bool(0 < self.arrival[other] <= index), *other[:-2])
            for other in self._around(at)
        )
        return Probe(
            row,
            column,
            frames,
            (trace,),
            (arrival - 1,) if arrival else (),
            around,
            self._sentence(at, index),
            depth,
        )

    def capture_chain(self, row: int, column: int, index: int, depth: int = 0) -> list[Position]:
        """This neuron, the neighbour whose id it took, and so on back to a core."""
        chain: list[Position] = [(depth, row, column)[-self.levels.ndim :]]
        while 1 < self.arrival[chain[-1]] <= index + 1:
            fired = self.arrival[chain[-1]]
            chain.append(next(other for other in self._around(chain[-1]) if self.arrival[other] < fired))
        return chain

    def energy(self, progress: Progress = silent) -> Energy:
        """E1 = Σ Y (T / F − 1) and E2 = −β Σ Y L after each frame."""
        return self._energy

    @cached_property
    def _energy(self) -> Energy:
        fired, frames = self.arrival > 0, len(self.timeline)
        inverse = np.bincount(self.arrival[fired] - 1, 1 / FEEDING[self.levels[fired]], frames).cumsum()
        both = np.maximum(self.arrival[fired], self._linked[fired])
        linked = np.bincount(both[both != _NEVER] - 1, minlength=frames).cumsum()
        return Energy(self.timeline.threshold[:, 0] * inverse - self.timeline.front.cumsum(), -BETA * linked)

    @cached_property
    def _linked(self) -> Array:
        """1 plus the frame in which the first of each neuron's neighbours fired."""
        lattice = Lattice(self.arrival.shape)
        arrival = lattice.pad(np.where(self.arrival, self.arrival, _NEVER), _NEVER)
        first, groups = np.full_like(arrival, _NEVER), lattice.pad(self.groups)
        for offset in lattice.offsets(neighbour_steps(self.arrival.ndim)):
            np.minimum(first, np.roll(arrival, offset), out=first, where=np.roll(groups, offset) == groups)
        return lattice.crop(first)

    def _values(
        self, at: Position | tuple[slice, ...], frame: Array | int, after: bool = False
    ) -> dict[str, Array]:
        """The fields of some pixels as they decided a frame, or as they stood after it."""
        horizon = np.int64(frame) + after
        nothing = FEEDING[self.levels[at]] * 0 * horizon  # NaN where there is no neuron.
        feeding, linking = FEEDING[self.levels[at]] + nothing, (self._linked[at] <= horizon) + nothing
        activity, threshold = feeding * (1 + BETA * linking), self.timeline.threshold[frame, 0] + nothing
        fired = (self.arrival[at] > 0) & (self.arrival[at] <= horizon)
        return {
            "feeding": feeding,
            "linking": linking,
            "activity": activity,
            "threshold": threshold,
            "margin": activity - threshold,
            "energy": (threshold / feeding - 1 - BETA * linking) * fired,
        }

    def _around(self, at: Position) -> list[Position]:
        places = at + neighbour_steps(len(at))[:, -len(at) :]
        inside = places[((places >= 0) & (places < self.levels.shape)).all(axis=1)]
        others = map(tuple, inside.tolist())
        return [other for other in others if self.levels[other] and self.groups[other] == self.groups[at]]

    def _sentence(self, at: Position, index: int) -> str:
        arrival = int(self.arrival[at])
        frame = min(index, arrival - 1) if arrival else index
        values, when = (
            self._values(at, frame),
            f"step {self.timeline.step[frame]}, wave {self.timeline.wave[frame]}",
        )
        sum_ = f"{values['feeding']:.3f} × (1 + {BETA:g} × {values['linking']:g}) = "
        sum_ += comparison(float(values["activity"]), float(values["threshold"]))
        if not arrival:
            return f"Never fires: {sum_}. This speck is too unlike the objects to have a core."
        if frame < arrival - 1:
            return f"Not fired by {when}: {sum_}. " + (
                "A front waits here for the threshold to fall."
                if values["linking"]
                else "No front has reached it yet."
            )
        role = "in the core" if self.levels[at] == CORE else "reached first by the front"
        return f"Fired in {when}: {sum_}, {role} of object {self.labels[at]}."
