"""Altering the examples to stand for what the samples do not show: borders, and other exposures."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.sampling import TrainingSet


def with_borders(training: TrainingSet) -> Array:
    """The examples' features, with half of them given some of the coarse surroundings of another example.

    Strokes keep to the middle of a region, so they never show how a class looks beside another. These
    stand-ins teach the evidence to trust the finest features that will do.
    """
    features, chances = training.examples.features, _chances(training, 1)[0]
    onset = constants.BORDER_ONSET * (training.basis.levels - 1) * chances.astype(np.float32)
    levels = np.arange(training.basis.levels, dtype=np.float32)[:, None]
    blend = constants.BORDER_BLEND * np.clip((levels - onset) / 2, 0, 1)
    return features + blend[training.order.level] * (np.roll(features, 1, axis=1) - features)


def with_drift(features: Array, training: TrainingSet, rgb: bool) -> Array:
    """The examples' features, each under a slightly different gain, offset, focus and, if RGB, stain."""
    order, population = training.order, training.population.features[training.order.colour(1)]
    chances = _chances(training, len(population) + 4)[1:]
    normal = 0.55 * np.log((chances + 0.005) / (1.005 - chances))  # Nearly so, with σ = 1.
    mask, stain = training.completeness, normal[2]
    gain, focus, *offsets = np.delete(normal, 2, axis=0) * np.interp(
        mask, (0, 1), (constants.DRIFT_OF_STROKES, 1)
    )
    stain = stain * np.interp(mask, (0, 1), constants.STAIN_SPREAD)
    spreads = np.full(len(population), constants.TINT_SPREAD if rgb else constants.OFFSET_SPREAD)
    spreads[0] = constants.OFFSET_SPREAD
    is_colour, shifts = order.is_colour[:, None], (spreads * population.std(axis=1))[:, None] * offsets
    middle = population.mean(axis=1)[order.component, None] * is_colour
    acts = np.array([np.ones(len(is_colour)), order.of_kind("texture"), rgb & (order.component > 0)])
    drifts = np.array([constants.GAIN_SPREAD * gain, constants.FOCUS_SPREAD * focus, stain], np.float32)
    factor = np.exp((order.of_kind("gain_power") * acts).T.astype(np.float32) @ drifts)
    return (features - middle) * factor + middle + shifts.astype(np.float32)[order.component] * is_colour


def _chances(training: TrainingSet, count: int) -> Array:
    """(count, examples): numbers from 0 to 1 that depend only on each example's lot."""
    large = np.outer(1e5 * np.sqrt(np.arange(count) + 2.5), training.examples.lots)
    return large - np.floor(large)
