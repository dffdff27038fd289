"""Fast linking for any kernel and any pulse: a queue of the front, whose cost follows the pulses sent."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.threads import spread
from pcnn_desktop.engine import neurons
from pcnn_desktop.engine.grid import Grid
from pcnn_desktop.engine.record import Step
from pcnn_desktop.engine.rows import row_bands

PULSES_A_CALL = 2**23
ROUNDING = 2.0**-22
"""Four times the relative error of one float32 subtraction."""


class QueuedWaves:
    """The waves of one network. It takes 4 bytes a pixel, and 4 more for each neuron of a front."""

    def __init__(self, net: neurons.Wiring) -> None:
        self._net = net
        self._grid = Grid(net.pixels.shape[:2], int(np.abs(net.offsets).max(initial=0)))
        self._lack = np.full(self._grid.size, np.inf, np.float32)
        self._fronts = np.empty((2, net.pixels[..., 0].size + 1), np.uint32)

    def begin(self, step: Step, arrival: Array, frame: int) -> None:
        """Start a step at a frame."""
        net, grid = self._net, self._grid
        layout = grid.pitch, grid.margin, -grid.distances(net.offsets)
        queue = neurons.Queue(
            step.threshold, step.beta, step.carried, self._lack, *layout, self._doubt(step), self._fronts
        )
        spread(
            lambda rows: neurons.measure_lack(net, queue, arrival, rows.start, rows.stop),
            row_bands(grid.shape),
        )
        self._queue, self._first, self._count = queue, frame, neurons.list_seeds(queue)

    def advance(self, arrival: Array, frame: int, sizes: Array) -> int:
        """Run some waves, put the sizes of their fronts in `sizes`, and count them. 0 ends the step."""
        waves, self._count = neurons.push_waves(
            self._net, self._queue, arrival, self._count, (self._first, frame), sizes, PULSES_A_CALL
        )
        return waves

    def _doubt(self, step: Step) -> float:
        """How far float32 can stray in summing a neuron's linking, for pulses of S up to twice T, or 2."""
        strongest = np.prod(2 * np.nan_to_num(step.threshold[step.carried], nan=1).clip(0))
        return float(ROUNDING * len(self._net.weights) * self._net.weights.sum() * strongest)
