"""The episodes that fit_relevance.py learns from: a few strokes or dabs on a scene, and some of its truth."""

from dataclasses import dataclass, replace

import benchmark_accuracy
import benchmark_volumes
import cv2
import generated_objects
import generated_volumes
import numpy as np
from generated_scenes import draw_strokes, textures, tissue

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.progress import silent
from pcnn_desktop.features.components import choose_basis
from pcnn_desktop.features.links import pool
from pcnn_desktop.features.plane_features import features_of
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.augmentation import with_borders, with_drift
from pcnn_desktop.methods.competitive.relevance import separability
from pcnn_desktop.methods.competitive.sampling import TrainingSet
from pcnn_desktop.methods.competitive.scatters import Scatters, scatters_of
from pcnn_desktop.methods.competitive.strokes import rounds_of

REAL = *benchmark_accuracy.DEVELOPED_ON, *benchmark_accuracy.THIN_AND_SMALL
VOLUMES = "bbbc050", "hippocampus"
OBJECTS = "nucleoli", "small_nuclei", "rods", "cells", "spheres", "murky", *["stained"] * 2, *["assorted"] * 4
SEEDS = range(10, 14)
SCENES_A_SET = 24
LARGE_SIDES = 800, 1000, 1600, 800, 800, 900, 1000, 1600
EXAMPLES, QUERIES = 192, 512
RECORDED_DABS = 0, 2, 5, 9


@dataclass
class Episode:
    """`examples` are (classes, examples, features). Each of the `queries` has a true layer and an area."""

    name: str
    scatters: Scatters
    examples: np.ndarray
    queries: np.ndarray
    layers: np.ndarray
    areas: np.ndarray


def scenes(folder, random):
    """A name, a plane and its truth. Only every other real image is used, at several sizes."""
    for name, cases in benchmark_accuracy.read_sets(folder, REAL).items():
        for index in range(SCENES_A_SET):
            image, _, truth = cases[::2][index % len(cases[::2])]
            if index >= len(cases) / 2:
                size = np.int32(random.uniform(0.5, 1) * np.array(truth.shape[::-1]))
                truth = cv2.resize(truth, size, interpolation=cv2.INTER_NEAREST_EXACT)
                image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            yield name, _plane(image, truth), truth
    for index, name in enumerate(OBJECTS):
        for seed in SEEDS:
            image, ids = getattr(generated_objects, name)(100 * index + seed)
            yield name, _plane(image, ids), 1 + (ids > 0).astype(np.uint8)
    for name, make in benchmark_accuracy.GENERATED.items():
        for seed in range(10, 22) if name == "rings" else SEEDS:
            image, truth = make(seed)
            yield name, _plane(image, truth), truth
    volumes = benchmark_volumes.read_sets(folder)
    for name in VOLUMES:
        for image, _, truth in volumes[name][::2] * 2:
            yield name, _volume(image), truth
    for name, thicknesses in benchmark_volumes.THICKNESSES.items():
        for thickness in thicknesses:
            image, truth = getattr(generated_volumes, name)(SEEDS[0], thickness)
            yield f"{name} in 3-D", _volume(image), truth
    yield from large_scenes(folder, random)


def large_scenes(folder, random):
    """Planes with deeper pyramids: generated ones, and real ones that are enlarged and repeated."""
    for seed, side in enumerate(LARGE_SIDES, 30):
        for name, (image, truth) in {
            "tissue": tissue(seed, side, 1),
            "textures": textures(seed, side),
        }.items():
            yield f"large {name}", _plane(image, truth), truth
    for name, cases in benchmark_accuracy.read_sets(folder, REAL).items():
        for (image, _, truth), side in zip(cases[::2], LARGE_SIDES[:3], strict=False):
            size = np.int32(random.uniform(1, side / max(truth.shape)) * np.array(truth.shape[::-1]))
            truth = cv2.resize(truth, size, interpolation=cv2.INTER_NEAREST_EXACT)
            image, more = (
                cv2.resize(image, size).reshape(*truth.shape, -1),
                np.transpose([(0, 0), side - size[::-1]]),
            )
            image, truth = np.pad(image, (*more, (0, 0)), "symmetric"), np.pad(truth, more, "symmetric")
            yield f"large {name}", _plane(image, truth), truth


def _plane(image, truth):
    image = image.reshape(*truth.shape, -1)
    return Plane(image, rgb=image.shape[-1] == 3)


def _volume(image):
    return Plane(image.pixels, spacing=(image.pixel_size.z / image.pixel_size.x, 1.0, 1.0))


def episodes(name, plane, truth, random):
    """Some from strokes, and on a plane some from the dabs that would correct a crude classifier."""
    classes = np.flatnonzero(np.bincount(truth.ravel())[1:] >= 0.005 * np.count_nonzero(truth)) + 1
    if len(classes) < 2:
        return
    features = features_of(plane, choose_basis([plane]), silent)
    finest, *coarser = features.pyramid.levels
    pool(finest := finest.copy(), features.links, constants.RADIUS, features.pyramid.thickness)
    pooled = replace(features.pyramid, levels=(finest, *coarser))  # This stands in for pooling the evidence.
    pixels = {number: np.flatnonzero(truth == number) for number in range(1, truth.max() + 1)}

    def episode(samples):
        ((painted,),) = rounds_of([Sampled(plane, samples)])
        training = TrainingSet.empty(features.basis, np.flatnonzero(painted.counts).astype(np.uint8))
        training = training.with_plane(painted, features)[0].with_samples(painted, features)[0]
        altered = with_drift(with_borders(training), training, plane.rgb)
        scatters, count = scatters_of(training, altered), len(training.classes)
        each = max(EXAMPLES // count, 24)
        chosen = np.ravel([np.resize(np.flatnonzero(training.layer == k), each) for k in range(count)])
        areas = np.array([len(pixels[number]) for number in training.classes])
        asked = 1 + random.multinomial(QUERIES - count, np.sqrt(areas) / np.sqrt(areas).sum())
        places = np.hstack([*map(random.choice, map(pixels.get, training.classes), asked)])
        examples, queries = (
            scatters.standardised(values).T.astype(np.float16)
            for values in (altered[:, chosen], pooled.at(*np.unravel_index(places, truth.shape)))
        )
        layers, shares = np.repeat(range(count), asked), np.repeat(areas / asked / areas.sum(), asked)
        return Episode(name, scatters, examples.reshape(count, each, -1), queries, layers, shares)

    for seed in random.integers(2**20, size=6).tolist():
        if truth.ndim == 3:
            samples = generated_volumes.strokes_on_three_slices(truth, seed)
        else:
            samples = draw_strokes(truth, seed, random.uniform(3, 10))
        if np.count_nonzero(np.bincount(samples.ravel())) > 2:
            yield episode(samples)
    if truth.ndim == 2:
        yield from _dabbed(episode, features, truth, classes, random)


def _dabbed(episode, features, truth, classes, random):
    """Each dab is deep in a class's missed pixels, when a pixel takes the class of the likest dab."""
    samples, grid, dabs = np.zeros_like(truth), features.grid, []

    def dab(labels, numbers):
        missed = [np.pad((truth[grid.points] == each) & (labels != each), 1) for each in numbers]
        depths = np.array([cv2.distanceTransform(np.uint8(each), cv2.DIST_L2, 3) for each in missed])
        depths = depths[:, 1:-1, 1:-1] * random.uniform(0.6, 1, (len(numbers), *grid.valid.shape))
        row, column = (
            grid.stride * int(each) for each in np.unravel_index(depths.argmax(), depths.shape)[1:]
        )
        disc, number = cv2.circle(np.zeros_like(truth), (column, row), 3, 1, -1) > 0, truth[row, column]
        if number in classes:
            samples[disc & (truth == number)] = number
            dabs.append((number, features.pyramid.at(*np.nonzero(disc & (truth == number))).mean(axis=1)))

    for number in classes:
        dab(0, [number])
    for count in range(RECORDED_DABS[-1] + 1):
        if count in RECORDED_DABS:
            yield (latest := episode(samples.copy()))
            scatters = latest.scatters
            weighing = np.float32(
                (separability(scatters, 2) / scatters.deviation)[:, None] * scatters.expansion
            )
            metric = weighing.T @ weighing
        numbers, centres = map(np.array, zip(*dabs, strict=True))
        pulls = centres @ metric
        likest = (pulls @ grid.features - (pulls * centres).sum(axis=1, keepdims=True) / 2).argmax(axis=0)
        dab(numbers[likest].reshape(grid.valid.shape), classes)
