"""Fast linking by the thesis's rules: sets up the words for each step, and keeps their loop going."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pcnn_desktop.core.arrays import Array, Mask
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.simd.words import LANES
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.engine.single_pass import neurons
from pcnn_desktop.engine.single_pass.bitwise import loop, step_setup
from pcnn_desktop.engine.single_pass.bitwise.loop import ALL, NONE, WIDE, Levels, Sums, Word, Words
from pcnn_desktop.engine.single_pass.record import Step
from pcnn_desktop.engine.stimulus import FLOOR

ROUNDING = 2.0**-23
"""Twice the relative error of one float32 operation."""


class WordWaves:
    """The waves of one network. They take a byte a pixel `by_levels`, and otherwise nine."""

    def __init__(self, net: neurons.Wiring, valid: Mask | None, by_levels: bool) -> None:
        self._net, self._words = net, _lay_out(net, valid)
        self._levels: Levels | None = None
        self._sums: Sums | None = None
        count = len(self._words.waiting)
        if by_levels:
            self._levels = Levels(np.empty((count, 4), Word), ALL if len(net.weights) == 8 else NONE)
        else:
            check_memory("Linking this image", 8 * LANES * count)
            distances = net.offsets[:, 0] * LANES * self._words.pitch + net.offsets[:, 1]
            needed, carries = np.zeros((2, LANES * count), np.float32)
            doubt = ROUNDING * (len(net.weights) + 24)
            self._sums = Sums(needed, carries, distances, net.weights.astype(np.float32), doubt, slack=0.0)

    def begin(self, step: Step, frame: int) -> None:
        """Start a step at a frame."""
        require = self._by_sums(step) if self._levels is None else self._by_levels(step, self._levels)

        def plan(rows: slice) -> None:
            step_setup.begin_rows(self._words, rows.start, rows.stop)
            require(rows.start, rows.stop)

        spread(plan, row_bands(self._net.pixels.shape, 2**19))
        self._step, self._first, self._count = step, frame, loop.list_seeds(self._words)

    def advance(self, arrival: Array, frame: int, sizes: Array) -> int:
        """Run some waves, put the sizes of their fronts in `sizes`, and count them. 0 ends the step."""
        words, levels, sums = self._words, self._levels, self._sums
        if self._count > WIDE:
            sizes[0] = sum(
                self._share(lambda start, stop: loop.fire(words, sums, start, stop, arrival, frame))
            )
            waves, self._count = min(int(sizes[0]), 1), loop.list_linked(words, self._count)
            in_doubt = any(self._share(partial(loop.find_front, words, levels, sums)))
        else:
            waves, self._count, in_doubt = loop.run_waves(
                words, levels, sums, self._count, arrival, frame, sizes
            )
        if sums is not None:  # Even with no doubts, so that the first run compiles all that is needed.
            self._settle(self._count if in_doubt else 0, arrival, frame + waves)
        return waves

    def _share(self, work: Callable[[int, int], int]) -> list[int]:
        """Give each core a part of the active list."""
        parts = bands(self._count, self._count // cores() + 1)
        return spread(lambda part: work(part.start, part.stop), parts)

    def _by_levels(self, step: Step, levels: Levels) -> Callable[[int, int], None]:
        """What fills in the levels that some rows need."""
        net, halves = self._net, np.arange(step_setup.LEVELS) / 2
        cuts = self._cuts(step, halves if net.theta == neurons.NOT_STEPPED else halves > net.theta)
        channels = np.flatnonzero(~np.isnan(step.threshold)).tolist()

        def require(top: int, bottom: int) -> None:
            for c in channels:
                step_setup.require_levels(
                    net.pixels, c, tuple(cuts[c]), c == channels[0], self._words, levels, top, bottom
                )

        return require

    def _by_sums(self, step: Step) -> Callable[[int, int], None]:
        """What fills in the sums that some rows need, and what their pulses carry."""
        net, idle = self._net, np.isnan(step.threshold)
        graded = (step.beta > 0) & (net.theta == neurons.NOT_STEPPED)
        seed_cut, open_cut = self._cuts(step, np.arange(2)).T
        rounded = net.offset.astype(seed_cut.dtype)
        weakness = np.where(graded, 1 / np.maximum(step.beta, 1e-30), 0)
        columns = {
            "offset": rounded, "remainder": net.offset - rounded, "gain": 1 / net.scale, "floor": FLOOR,
            "ceiling": net.ceiling, "threshold": step.threshold, "weakness": weakness,
            "seed_cut": np.where(idle, -np.inf, seed_cut), "open_cut": np.where(idle, -np.inf, open_cut),
        }  # fmt: skip
        numbers = np.zeros(len(idle), [(name, seed_cut.dtype) for name in columns])
        for name, values in columns.items():
            numbers[name] = values
        assert self._sums is not None
        self._sums = self._sums._replace(slack=4 * ROUNDING * float(weakness.max()))
        channels = np.flatnonzero(~idle | step.carried)
        arguments = net.pixels, channels, numbers[channels], step.carried, max(net.theta, 0.0)
        return partial(step_setup.require_sums, *arguments, self._words, self._sums)

    def _cuts(self, step: Step, linking: Array) -> Array:
        """(channels, values of L): the highest stored value that stays quiet, in a float that holds it."""
        net = self._net
        exact = neurons.highest_quiet(net, step.threshold, 1 + step.beta[:, None] * linking)
        moderate = 1e-30 < net.scale.min() <= net.scale.max() < 1e30
        if not (moderate and np.can_cast(net.pixels.dtype, np.float32)):
            return exact
        with np.errstate(over="ignore"):
            cuts = exact.astype(np.float32)
            return np.where(cuts > exact, np.nextafter(cuts, -np.inf), cuts)

    def _settle(self, count: int, arrival: Array, frame: int) -> None:
        """Let the exact equations decide the doubtful neurons of the first `count` active words."""
        words, step = self._words, self._step
        indices = np.flatnonzero(words.doubtful[:count])
        rows, columns = np.divmod(words.active[indices].astype(np.int64) - words.origin, words.pitch)
        numbers, frames = (step.threshold, step.beta, step.carried), (self._first, frame)
        words.fresh[indices] |= neurons.firing(
            self._net, numbers, arrival, rows, LANES * columns, words.doubtful[indices], frames
        )


def _lay_out(net: neurons.Wiring, valid: Mask | None) -> Words:
    (height, width), radius = net.pixels.shape[:2], max(int(np.abs(net.offsets[:, 1]).max()), 1)
    pitch = -(-(width + radius) // LANES)
    rows = pitch * np.unique([0, *net.offsets[:, 0], *-net.offsets[:, 0]])
    origin = int(rows[-1]) + 1
    waiting, open_, pulses, fresh, doubtful = np.zeros((5, height * pitch + 2 * origin), Word)
    present = np.packbits(np.ones((1, width), bool) if valid is None else valid, axis=1, bitorder="little")
    waiting[origin:-origin].view(np.uint8).reshape(height, -1)[:, : present.shape[1]] = present
    listed, (active, following) = np.zeros(len(waiting), np.uint8), np.empty((2, len(waiting)), np.uint32)
    return Words(
        pitch, radius, origin, rows, waiting, open_, pulses, listed, active, following, fresh, doubtful
    )
