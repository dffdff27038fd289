"""Measuring each class's samples, quickly enough that a whole mask can serve as samples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.stimulus import FLOOR, Stimulus
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.scaling import sample_scaling
from pcnn_desktop.methods.thesis.class_samples import BINS, LEAST_DEVIATION, ClassSamples

MOST_RANKED = 2**13
"""Percentiles and histograms come from an even choice of this many of a class's samples."""
OUTLIER_RANGES = 3
"""A sample this many times a class's spread beyond its 1st or 99th percentile is a hot or dead pixel."""


class _ClassSpans(NamedTuple):
    """One class's samples on one plane: its (pixels, channels) values, and spans along them."""

    pixels: Array
    starts: Array
    stops: Array


def measure(examples: Sequence[Sampled], progress: Progress) -> ClassSamples:
    """The statistics of every sampled class. Hot and dead pixels are left out."""
    labels, classes = _find_spans(examples)
    ranked = [_ranked(spans) for spans in classes]
    low, high = np.swapaxes([_bulk(each) for each in ranked], 0, 1)
    offset, scale = sample_scaling(low.min(axis=0), high.max(axis=0), examples[0].plane.pixels.dtype)
    # The spread of a class with no noise, or with few samples, is taken from the distance between classes.
    whole = high.max(axis=0) - low.min(axis=0)
    few = np.array([[each.shape[1] < 20] for each in ranked])
    margin = np.where(few | (high == low), OUTLIER_RANGES * whole, OUTLIER_RANGES * (high - low))
    moments = []
    for index, spans in enumerate(classes):
        progress(index / len(classes), "Measuring the samples")
        moments.append(_moments(spans, low[index] - margin[index], high[index] + margin[index], scale))
    count, mean, deviation, least, greatest = np.swapaxes(moments, 0, 1)
    if (least.min(axis=0) == greatest.max(axis=0)).all():
        raise InputError(
            "All the samples have the same value, so the classes cannot be told apart. If the image is flat, "
            "choose another. Otherwise paint each class on pixels that differ."
        )
    high = np.clip([_percentile(each, 0.99) for each in ranked], least, greatest)
    mean, high, least, greatest = (
        np.clip((stored - offset) / scale, FLOOR, Stimulus.ceiling)
        for stored in (mean, high, least, greatest)
    )
    deviation = np.maximum(deviation, np.maximum(1e-3 * np.ptp(mean, axis=0), LEAST_DEVIATION))
    edges = _edges(
        least.min(axis=0), greatest.max(axis=0), 1 / scale, examples[0].plane.pixels.dtype.kind != "f"
    )
    histogram = np.array([_histogram((each - offset[:, None]) / scale[:, None], edges) for each in ranked])
    return ClassSamples(
        labels, count.min(axis=1), offset, scale, mean, deviation, high, least, greatest, histogram, edges
    )


def _find_spans(examples: Sequence[Sampled]) -> tuple[Array, list[list[_ClassSpans]]]:
    found: dict[int, list[_ClassSpans]] = {}
    for example in examples:
        pixels = example.plane.pixels.reshape(-1, example.plane.channels)
        pixels.flags.writeable = False  # One compiled form then serves all arrays.
        starts, stops = example.spans.T
        for label in example.classes:
            own = np.flatnonzero(example.label_spans.labels == label)
            found.setdefault(label, []).append(_ClassSpans(pixels, starts[own], stops[own]))
    return np.array(sorted(found)), [found[label] for label in sorted(found)]


def _ranked(spans: list[_ClassSpans]) -> Array:
    """(channels, at most about MOST_RANKED) stored values of a class, each channel sorted."""
    stride = -(-sum(int((each.stops - each.starts).sum()) for each in spans) // MOST_RANKED)
    # An odd stride does not fall into step with the columns of an image whose width is a power of two.
    return np.sort(np.concatenate([_every(*each, stride | 1) for each in spans], axis=1))


def _percentile(ranked: Array, share: float) -> Array:
    """As `np.quantile` along sorted rows, which would take longer than a small run."""
    place = share * (ranked.shape[1] - 1)
    below, above = ranked[:, math.floor(place)], ranked[:, math.ceil(place)]
    return below + (above - below) * (place % 1)


def _bulk(ranked: Array) -> tuple[Array, Array]:
    """The samples just inside the 1st and 99th percentiles. Of three or more, neither is a lone extreme."""
    last = ranked.shape[1] - 1
    inward = min(math.ceil(0.01 * last), last // 2)
    return ranked[:, inward], ranked[:, last - inward]


def _moments(spans: list[_ClassSpans], low: Array, high: Array, scale: Array) -> Array:
    """Count, mean, deviation over `scale`, least and greatest, by channel, of the values from low to high."""
    parts = np.array([_sum_spans(*each, low, high, scale) for each in spans])
    count, total, squares = parts[:, :3].sum(axis=0)
    deviation = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
    mean = (low + high) / 2 + total / count * scale
    least, greatest = parts[:, 3].min(axis=0), parts[:, 4].max(axis=0)
    return np.array([count, mean.clip(least, greatest), deviation, least, greatest])


def _edges(least: Array, greatest: Array, unit: Array, whole_numbers: bool) -> Array:
    """Bins over a range. Each holds equally many stored values, `unit` apart, or the plot would be a comb."""
    width = np.maximum(greatest - least, FLOOR) / (BINS - 1)
    if whole_numbers:
        width = np.ceil(width / unit) * unit
    start = least - (unit if whole_numbers else width) / 2
    return start[:, None] + width[:, None] * np.arange(BINS + 1)


def _histogram(ranked: Array, edges: Array) -> Array:
    below = [np.searchsorted(values.clip(FLOOR), each) for values, each in zip(ranked, edges, strict=True)]
    counts = np.diff(below)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) / np.diff(edges)


@compiled()
def _every(pixels: Array, starts: Array, stops: Array, stride: int) -> Array:
    """(channels, samples): every `stride`-th pixel along the spans."""
    total = 0
    for span in range(len(starts)):
        total += stops[span] - starts[span]
    values = np.empty((pixels.shape[1], (total + stride - 1) // stride))
    count = skip = 0
    for span in range(len(starts)):
        pixel = starts[span] + skip
        while pixel < stops[span]:
            for channel in range(pixels.shape[1]):
                values[channel, count] = pixels[pixel, channel]
            count, pixel = count + 1, pixel + stride
        skip = pixel - stops[span]
    return values


@compiled()
def _sum_spans(pixels: Array, starts: Array, stops: Array, low: Array, high: Array, scale: Array) -> Array:
    """(5, channels): the count, the sum and sum of squares about the middle, the least and the greatest."""
    channels, batch = pixels.shape[1], 512
    sums, stored, values = np.zeros((5, channels)), pixels.reshape(-1), np.empty(batch)
    for c in range(channels):
        sums[3, c], sums[4, c] = high[c], low[c]
    for span in range(len(starts)):
        for start in range(starts[span], stops[span], batch):
            length = min(batch, stops[span] - start)
            for c in range(channels):
                for index in range(length):
                    values[index] = stored[np.uint64((start + index) * channels + c)]
                _add_batch(values, length, low[c], high[c], 1 / scale[c], sums, c)
    return sums


@compiled(fastmath={"reassoc", "nsz"})
def _add_batch(values: Array, length: int, low: float, high: float, gain: float, sums: Array, c: int) -> None:
    count, total, squares, least, greatest = sums[0, c], sums[1, c], sums[2, c], sums[3, c], sums[4, c]
    middle, records = (low + high) / 2, 0
    for index in range(length):
        value = values[index]
        kept = (value >= low) & (value <= high)
        distance = (value - middle) * gain if kept else 0.0
        count += 1.0 if kept else 0.0
        total += distance
        squares += distance * distance
        records += kept & ((value < least) | (value > greatest))
    # A running minimum would keep the loop above from being vectorised, and few batches set a record.
    for index in range(length if records else 0):
        if low <= values[index] <= high:
            least, greatest = min(least, values[index]), max(greatest, values[index])
    sums[0, c], sums[1, c], sums[2, c], sums[3, c], sums[4, c] = count, total, squares, least, greatest
