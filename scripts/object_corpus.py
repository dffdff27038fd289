"""What the object layer's weights are fitted on: labels from `competitive`, with the true objects."""

from contextlib import suppress
from typing import NamedTuple

import cv2
import generated_objects as generated
import numpy as np
from generated_scenes import cracks, draw_strokes, smooth_noise
from object_sets import generated_case, read_set
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.objects.finding import labelled
from pcnn_desktop.objects.layer.coarse import LabelledPixels
from pcnn_desktop.objects.measure import spacing_of

GENERATED = {
    generated.nucleoli: (14, 1),
    generated.small_nuclei: (14, 1),
    generated.stained: (30, 2.5),
    generated.rods: (14, 1),
    generated.stones: (14, 1.5),
    generated.cells: (12, 1),
    generated.spheres: (12, 1),
    generated.murky: (28, 1.5),
    generated.silhouettes: (10, 1),
    generated.flat: (50, 1),
    generated.assorted: (120, 5),
    generated.heap: (42, 0.7),
}
"""How many scenes of each kind, and their weight together. The benchmark has seeds of its own."""


class Example(NamedTuple):
    """`weight` is its say on contacts and regions, and `class_weight` its say on what is countable."""

    scene: LabelledPixels
    ids: np.ndarray | None
    weight: float
    countable: bool
    class_weight: float


def degraded(case, seed, scales):
    """At another size and contrast, blurred, hazy or noisy, and with other strokes."""
    random = np.random.default_rng(seed)
    scale = np.exp(random.uniform(*np.log(scales)))
    pixels = cv2.resize(np.float32(case.pixels), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    ids = cv2.resize(case.ids, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)[:520, :520]
    low, high = np.percentile(pixels, (1, 99.5))
    pixels = np.maximum((pixels[:520, :520] - low) / (high - low) + 0.05, 0) ** random.uniform(0.6, 1.3)
    pixels = cv2.GaussianBlur(pixels, (0, 0), random.choice([0.1, random.uniform(0.5, 1.2)]))
    haze = sum(random.uniform(0, 0.07) * smooth_noise(random, ids.shape, size) for size in (4, 12, 60))
    noise = haze * random.integers(2) + random.normal(0, random.uniform(0, 0.25) ** 2, ids.shape)
    pixels = np.float32(pixels.reshape(*ids.shape, -1) + noise[..., None])
    return generated_case(pixels, draw_strokes(np.uint8(1 + (ids > 0)), seed, 6), ids)


def smeared(case, seed):
    """A volume that is drawn out along z and noisier, with other strokes."""

    def make(seed):
        random, (pixels, ids) = np.random.default_rng(seed), (np.float32(case.pixels), case.ids)
        tails = ndimage.gaussian_filter(pixels, (random.uniform(1, 3.5), 1, 1, 0))
        pixels += random.uniform(0, 1.5) * tails
        pixels += random.normal(0, random.uniform(0, 0.1) * pixels.std(), pixels.shape)
        thickness, *sides = spacing_of(case.image.pixel_size, 3)
        return pixels, ids, (thickness * random.uniform(0.8, 1.4), *sides)

    return generated_case(*generated.volume_case(make, seed))


def resized(case, scale, grey):
    """A photograph, with its strokes and its true classes."""
    pixels = cv2.resize(case.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    pixels = pixels.mean(axis=2) if grey else pixels
    maps = (cv2.resize(each, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST) for each in case[1:3])
    return generated_case(pixels, *maps)


def segmented(case, index):
    """The labels of a case: mostly from its strokes, some with its outlines too, and some left rough."""
    settings = {3: {"outlines": case.outlines}, 5: {"smoothness": 0}}.get(index % 6, {})
    return pcnn.segment(case.image, case.samples, **settings).labels


def drawn_labels(case, index):
    return np.uint8(1 + (case.ids > 0))


def true_labels(case, index):
    return np.uint8(1 + (case.ids == 2))


def examples(cases, weight, *, countable=True, class_weight=1, label=segmented):
    for index, case in enumerate(cases):
        with suppress(pcnn.InputError):  # A scene of a few tiny objects gets no strokes on them.
            spacing = spacing_of(case.image.pixel_size, case.samples.ndim)
            scene = labelled(label(case, index), case.pixels, 1, spacing)
            yield Example(scene, case.ids, weight / len(cases), countable, class_weight / len(cases))


def scenes(make, count, case=generated.object_case):
    return [generated_case(*case(make, seed)) for seed in range(count)]


def corpus(folder):
    """All the examples."""
    found = []
    for make, (count, weight) in GENERATED.items():
        found += examples(scenes(make, count), weight, class_weight=1 + (count > 40))
    for name, scales, copies in ("nuclei", (0.35, 1.4), 4), ("emps", (0.25, 1), 6):
        real = read_set(folder / name)
        found += examples(real, 1.5, class_weight=2)
        found += examples([degraded(case, seed, scales) for seed, case in enumerate(real * copies)], 2)
    fields = read_set(folder / "nuclei")
    models = [pcnn.fit(case.image, case.samples, split_touching=False) for case in fields[1::2]]
    found += examples(
        fields, 2, label=lambda case, index: models[index % len(models)].segment(case.image).labels
    )
    found += examples(scenes(generated.balls, 30, generated.volume_case), 2, class_weight=2)
    embryo = read_set(folder / "bbbc050")[:3]
    found += examples(embryo, 0.7)
    found += examples([smeared(embryo[age], seed) for seed, age in enumerate((0, 1, 1, 2, 2, 2) * 3)], 2)

    whole = {"countable": False}
    found += examples(scenes(generated.worms, 24), 0.3, **whole)
    found += examples(scenes(generated.vessels, 30), 0, class_weight=1.5, **whole)
    found += examples(scenes(generated.tubes, 9, generated.volume_case), 0, **whole)
    found += examples(
        [generated_case(image, draw_strokes(truth, 0), None) for image, truth in map(cracks, range(6))],
        0,
        **whole,
    )
    found += examples(scenes(generated.overlapping, 90), 2, class_weight=2, label=drawn_labels)
    found += examples(scenes(generated.knots, 60), 1, class_weight=0.3, label=drawn_labels)
    found += examples(scenes(generated.patches, 16), 0, label=drawn_labels, **whole)
    retinas, photographs = (read_set(folder / name, "truth") for name in ("drive", "grabcut"))
    for label in segmented, true_labels:
        found += examples(retinas, 0, label=label, **whole)
        found += examples(photographs, 0, class_weight=1.5, label=label, **whole)
    for copy in (0.6, False), (1.4, False), (0.8, True):
        found += examples([resized(case, *copy) for case in photographs], 0, class_weight=1.5, **whole)
    return found
