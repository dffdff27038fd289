"""Grey correlation: neighbours that look alike link strongly, and share their evidence."""

from functools import lru_cache
from itertools import product

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.simd.lanes import load, repeated, scaled_sum, store, transpose
from pcnn_desktop.core.threads import bands, cores, spread
from pcnn_desktop.features.slices import as_slices, layers_of_slices

CORRELATION = 0.3
"""c, when ‖ΔI‖ is counted in typical differences between neighbours."""
_EDGE_TOLL = 2
"""How many pixels of distance a typical difference adds, when evidence is pooled."""
_STEPS = ((0, 0, 1), (0, 1, -1), (0, 1, 0), (0, 1, 1), (1, 0, 0))
"""The slices, rows and columns that each of a pixel's links spans."""


def link_weights(guide: Array, valid: Mask | None, typical: float | None = None) -> Bytes:
    """w = exp(−c ‖ΔI‖) / d² in 255ths, (height, width, 4), from a guide of (channels, height, width).

    The `typical_difference` is the guide's own unless it is given. A volume has a fifth link, to the next
    slice, whose 1 / d² is left to `slice_weight`.
    """
    slices = layers_of_slices(guide)
    _, depth, height, width = slices.shape
    steps, links = _STEPS[: guide.ndim + 1], np.empty((depth * height, width * (guide.ndim + 1)), np.uint8)
    known = np.ones((0, 0, 0), bool) if valid is None else as_slices(np.ascontiguousarray(valid))
    scale = np.float32(CORRELATION / (typical or typical_difference(guide, valid)))
    rows = row_bands((depth * height, width))
    spread(lambda band: _weigh(slices, known, steps, scale, band.start, band.stop, links), rows)
    return links.reshape(*guide.shape[1:], -1)


def slice_weight(thickness: float) -> float:
    """2 / d² for the link between slices, so that it counts as a link and its two diagonals do in a slice."""
    return min(2 / thickness**2, 8)


def differences(links: Bytes) -> Array:
    """‖ΔI‖ along each link, in typical differences. The links of ignored pixels get the most."""
    return _difference(links * np.array([1, 2, 1, 2, 1], np.float32)[: links.shape[-1]])


def pool(evidence: Array, links: Bytes, radius: float, thickness: float = 1.0) -> None:
    """Average each layer of a plane or a volume over about `radius` pixels, but not across edges.

    This is Gastal and Oliveira's recursive domain transform, so its cost does not depend on the radius.
    """
    if radius < 0.2:
        return
    tolls = _EDGE_TOLL * _difference(np.arange(256, dtype=np.float32))
    carry, through = (np.exp(-(step + tolls) / np.float32(radius)) for step in (1, float(thickness)))
    carry[0] = through[0] = 0
    layers, links = layers_of_slices(evidence), links.reshape(-1, *links.shape[-3:])
    _, depth, height, width = layers.shape
    # Layers that go together share the work of reading the links.
    slabs = bands(depth, max(1, 2**18 // (height * width)))
    together = bands(len(layers), -(-len(layers) // -(-cores() // len(slabs))))
    spread(
        lambda job: _smooth(layers[job[0]], links, carry, job[1].start, job[1].stop), product(together, slabs)
    )
    if depth > 1:
        flat, between = layers.reshape(len(layers), depth, -1), links.reshape(depth, height * width, -1)
        walls = bands(height * width, max(2**18 // depth, 512))
        spread(lambda wall: _smooth_through(flat, between, through, wall.start, wall.stop), walls)


def _difference(weight: Array) -> Array:
    return np.log(255 / np.maximum(weight, 1)) / CORRELATION


def typical_difference(guide: Array, valid: Mask | None) -> float:
    """The mean ‖ΔI‖ over some thousands of pairs, with the very largest held back."""
    pairs = _pairs(*layers_of_slices(guide).shape[1:])
    values = guide.reshape(len(guide), -1).take(pairs, axis=1)
    change = np.sqrt(np.square(values[:, 0] - values[:, 1]).sum(axis=0))
    if valid is not None:
        change = change[valid.flat[pairs].all(axis=0)]
    return float(np.minimum(change, 0.25).sum()) / max(len(change), 1) + 1e-4


@lru_cache(8)
def _pairs(depth: int, height: int, width: int) -> Array:
    """(2, pairs): the numbers of some random pixels, and of their neighbours below or to the right."""
    random = np.random.default_rng(0)
    rows, columns = random.integers(height, size=4096), random.integers(width, size=4096)
    down, slices = np.arange(4096) % 2, random.integers(depth, size=4096)
    places = slices, [rows, rows + down], [columns, columns + 1 - down]
    return np.asarray(np.ravel_multi_index(places, (depth, height, width), mode="clip"))


@compiled(fastmath=True)
def _weigh(
    guide: Array,
    valid: Mask,
    steps: tuple[tuple[int, int, int], ...],
    scale: np.float32,
    top: int,
    bottom: int,
    links: Bytes,
) -> None:
    """The links of some rows, which are counted through all the slices. Short rows go as one line."""
    (channels, slices, height, width), flat, known = guide.shape, guide.reshape(len(guide), -1), valid.ravel()
    together = max(1024 // width, 1)
    squares, weights = (
        np.zeros(together * width, np.float32),
        np.zeros((len(steps), together * width), np.uint8),
    )
    while top < bottom:
        depth, row = divmod(top, height)
        rows, start = min(together, bottom - top, height - row), top * width
        for direction, (deeper, down, across) in enumerate(steps):
            linked = min(rows, height - row - down) * width if depth + deeper < slices else 0
            line, most = (
                weights[direction, : max(linked - max(across, 0), 0)],
                np.float32(127 if direction % 2 else 254),
            )
            other = start + (deeper * height + down) * width + across
            for channel in range(channels):
                here, there = flat[channel, start:], flat[channel, other:]
                for x in range(len(line)):
                    squares[x] += (here[x] - there[x]) * (here[x] - there[x])
            for x in range(len(line)):
                # exp(−x) as (1 − x / 16)^16, which the compiler can vectorise.
                weight = max(np.float32(1) - np.sqrt(squares[x]) * scale / np.float32(16), np.float32(0))
                for _ in range(4):
                    weight *= weight
                line[x], squares[x] = np.int32(np.float32(1.5) + most * weight), 0
            own, beside = known[start:], known[other:]
            for x in range(len(line) if len(known) else 0):
                line[x] *= own[x] & beside[x]
            weights[direction, len(line) : rows * width] = 0
            if across:
                weights[direction, (width - 1) * (across > 0) :: width] = 0
        line = links.ravel()[start * len(steps) :]
        for x in range(rows * width):
            for direction in range(len(steps)):
                line[len(steps) * x + direction] = weights[direction, x]
        top += rows


@compiled()
def _smooth(layers: Array, links: Bytes, carry: Array, first: int, last: int) -> None:
    """Sweep some slices right, left, down and up. `carry` is the share of a mean that crosses a link."""
    height, width = layers.shape[2:]
    rows, shares = np.zeros((8, width + -width % 8), np.float32), np.zeros((8, width), np.float32)
    columns, along = np.zeros(rows.size, np.float32), np.zeros(rows.size + 8, np.float32)
    for depth in range(first, last):
        for top in range(0, height, 8):
            count = min(8, height - top)
            for row in range(count):
                _look_up(links[depth, top + row, :-1], 0, carry, rows[row])
                _look_up(links[depth, max(top + row - 1, 0)], 2, carry, shares[row])
                rows[row, width - 1 :] = 0
            for x in range(0, width, 8):
                transpose(rows, x, rows.shape[1], along, 8 * x + 8, 8)
            for each in range(len(layers)):
                layer = layers[each]
                for row in range(count):
                    line, own = rows[row], layer[depth, top + row]
                    for x in range(width):
                        line[x] = own[x]
                _sweep(rows, along, columns)
                for y in range(top, top + count):
                    swept = rows[y - top]
                    _draw(swept, layer[depth, y - 1] if y else swept, shares[y - top], layer[depth, y])
        for row in range(height - 2, -1, -1):
            _look_up(links[depth, row], 2, carry, shares[0])
            for each in range(len(layers)):
                layer = layers[each]
                _draw(layer[depth, row], layer[depth, row + 1], shares[0], layer[depth, row])


@compiled()
def _smooth_through(layers: Array, links: Bytes, carry: Array, start: int, stop: int) -> None:
    """Sweep some pixels of (layers, slices, pixels) from the first slice to the last, and back."""
    shares = np.empty((layers.shape[1] - 1, stop - start), np.float32)
    for depth in range(len(shares)):
        _look_up(links[depth, start:stop], 4, carry, shares[depth])
    for each in range(len(layers)):
        for depth in range(len(shares)):
            line = layers[each, depth + 1, start:stop]
            _draw(line, layers[each, depth, start:stop], shares[depth], line)
        for depth in range(len(shares) - 1, -1, -1):
            line = layers[each, depth, start:stop]
            _draw(line, layers[each, depth + 1, start:stop], shares[depth], line)


@compiled(_nrt=False)
def _sweep(rows: Array, along: Array, columns: Array) -> None:
    """Eight rows to the right and back. `along` has the carry into each column, for the rows side by side."""
    width, mean = rows.shape[1], repeated(np.float32(0), 8)
    for x in range(0, width, 8):
        transpose(rows, x, width, columns, 8 * x, 8)
        for at in range(8 * x, 8 * x + 64, 8):
            kept = load(along, at, 8)
            mean = scaled_sum(kept, mean, (1 - kept) * load(columns, at, 8))
            store(columns, at, mean)
    for x in range(width - 8, -1, -8):
        for at in range(8 * x + 56, 8 * x - 1, -8):
            kept = load(along, at + 8, 8)
            mean = scaled_sum(kept, mean, (1 - kept) * load(columns, at, 8))
            store(columns, at, mean)
        transpose(columns, 8 * x, 8, rows, x, width)


@compiled(_nrt=False)
def _look_up(links: Bytes, direction: int, carry: Array, shares: Array) -> None:
    for x in range(len(links)):
        shares[x] = carry[links[x, np.uint64(direction)]]


@compiled(_nrt=False)
def _draw(line: Array, towards: Array, shares: Array, out: Array) -> None:
    """Move each value by its share of the way towards another."""
    for x in range(0, len(out) - 7, 8):
        own = load(line, x, 8)
        store(out, x, (load(towards, x, 8) - own) * load(shares, x, 8) + own)
    for x in range(len(out) - len(out) % 8, len(out)):
        out[x] = (towards[x] - line[x]) * shares[x] + line[x]
