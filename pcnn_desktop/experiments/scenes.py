"""Generated scenes whose truth is known. A size is a side, or (height, width); a seed fixes the noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.image import Image, PixelSize, Plane
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.experiments.layouts import lay_out, spiral_path, strokes

Size: TypeAlias = int | tuple[int, int]

MEANS = (0.25, 0.4, 0.6)
VARIANCES = (0.0025, 0.01, 0.0075)
"""The thesis's three classes (2.2.1)."""

DARKEST = 0.001
"""Scenes are clipped to [DARKEST, 1], since a neuron with no stimulus can never be captured."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Float32 `pixels`, (height, width, channels), and their `truth`, (height, width) class numbers.

    A volume has its slices first, and a `pixel_size` with a z step.
    """

    name: str
    pixels: Array
    truth: Bytes
    class_names: tuple[str, ...]
    paint: Callable[[Bytes], Bytes] = strokes
    pixel_size: PixelSize | None = None
    colours: tuple[str, ...] = ()

    @property
    def classes(self) -> tuple[PixelClass, ...]:
        """The classes, named, in their usual colours unless the scene has its own."""
        named = tuple(replace(default_class(n), name=name) for n, name in enumerate(self.class_names, 1))
        return tuple(replace(each, colour=c) for each, c in zip(named, self.colours, strict=False)) or named

    @cached_property
    def samples(self) -> Bytes:
        """A few strokes of each class, and 0 elsewhere. The thesis samples the whole truth instead."""
        return self.paint(self.truth)

    @cached_property
    def image(self) -> Image:
        """The pixels as an image."""
        return Image(
            self.pixels, self.name, rgb=True, pixel_size=self.pixel_size, remarks=("a generated scene",)
        )

    @cached_property
    def plane(self) -> Plane:
        """The pixels as methods take them."""
        return self.image.plane()


def three_classes(
    size: Size = 128, *, seed: int = 0, variances: Sequence[float] = VARIANCES, layout: str = "shapes"
) -> Scene:
    """The thesis's grey scene (Figure 2.10). Class 1 is the darkest."""
    truth = lay_out(layout, shape_of(size), 3)
    pixels = gaussian_pixels(truth, permuted(MEANS, 1), permuted(variances, 1), seed)
    return Scene("Three classes", pixels, truth, ("Dark", "Middle", "Bright"))


def colour(size: Size = 128, *, seed: int = 0, variances: Sequence[float] = VARIANCES) -> Scene:
    """The thesis's colour scene (Figure 2.20). The channels' sum is alike in all three classes."""
    truth = lay_out("shapes", shape_of(size), 3)
    pixels = gaussian_pixels(truth, permuted(MEANS, 3), permuted(variances, 3), seed)
    return Scene("Three colours", pixels, truth, ("Border", "Square", "Disc"))


def uniform_square(
    size: Size = 128, *, seed: int = 0, background_max: float = 0.55, layout: str = "squares"
) -> Scene:
    """A square, class 2, uniform on (1 − S_Bmax, 1), on a background uniform on (0, S_Bmax) (Figure 2.3)."""
    truth = lay_out(layout, shape_of(size), 2)
    pixels = uniform_pixels(truth, [[0.0], [1 - background_max]], [[background_max], [1.0]], seed)
    return Scene("Overlapping ranges", pixels, truth, ("Background", "Object"))


def sparse_square(size: Size = 128, *, seed: int = 0, chance: float = 0.05) -> Scene:
    """A square, class 2, of 0.45, in which a pixel is 1 with this chance, on (0, 0.55) (Figure 2.5)."""
    truth = lay_out("squares", shape_of(size), 2)

    def draw(random: np.random.Generator, index: Bytes) -> Array:
        noise = random.random(index.shape, np.float32)
        return np.where(index, np.where(noise < chance, 1, 0.45), 0.55 * noise)[..., None]

    return Scene("Sparse square", _fill(truth, 1, seed, draw), truth, ("Background", "Object"))


def nuclei_in_a_volume(size: int = 128, *, seed: int = 0, thickness: float = 2.0) -> Scene:
    """Noisy balls, class 2, that do not touch, in a cube whose slices are `thickness` pixels apart."""
    random, centres, radii = np.random.default_rng(seed), np.empty((0, 3)), np.empty(0)
    z, y, x = np.ix_(np.arange(0, size, thickness), np.arange(size), np.arange(size))
    truth = np.ones((z.size, size, size), np.uint8)
    for radius in np.sort(random.uniform(7, 13, size**3 // 30_000 + 1))[::-1]:
        # The first is in the middle, so that the sampled slice has one.
        centre = random.uniform(radius + 2, size - radius - 2, 3) if len(radii) else np.full(3, size / 2)
        if (np.linalg.norm(centres - centre, axis=1) > radii + radius + 6).all():
            centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
            truth[(z - centre[0]) ** 2 + (y - centre[1]) ** 2 + (x - centre[2]) ** 2 < radius**2] = 2
    pixels = gaussian_pixels(truth, [[0.25], [0.55]], [[0.01], [0.015]], seed)

    def paint(truth: Bytes) -> Bytes:
        samples = np.zeros_like(truth)
        samples[len(truth) // 2] = strokes(truth[len(truth) // 2])
        return samples

    voxel = PixelSize(0.5, 0.5, "µm", 0.5 * thickness)
    return Scene("Nuclei in a volume", pixels, truth, ("Background", "Nucleus"), paint, voxel)


def spiral(size: Size = 128, *, seed: int = 0, pitch: int = 4) -> Scene:
    """A thin line of 0.6, class 2, on (0.05, 0.45). Its one bright pixel is at the top left.

    `safe` and `augmented`, from the scene's samples, send one front along it, a pixel to each wave.
    """
    truth = spiral_path(shape_of(size), pitch)
    pixels = uniform_pixels(truth, [[0.05], [0.6]], [[0.45], [0.6]], seed)
    pixels[0, 0] = 1

    def paint(truth: Bytes) -> Bytes:
        samples = np.zeros(truth.shape, np.uint8)
        samples[0, :40] = truth[0, :40]
        samples[1:pitch, :400] = truth[1:pitch, :400] == 1
        return samples

    return Scene("Spiral", pixels, truth, ("Background", "Line"), paint)


def shape_of(size: Size) -> tuple[int, int]:
    """(height, width)."""
    return (size, size) if isinstance(size, int) else size


def permuted(values: Sequence[float], channels: int) -> Array:
    """(classes, channels): each channel hands the values on by one class."""
    return np.stack([np.roll(values, -channel) for channel in range(channels)], axis=1)


def gaussian_pixels(
    truth: Bytes, means: ArrayLike, variances: ArrayLike, seed: int, progress: Progress = silent
) -> Array:
    """Independent Gaussian pixels. Means and variances are (classes, channels)."""
    mean, deviation = np.asarray(means, np.float32), np.sqrt(np.asarray(variances, np.float32))

    def draw(random: np.random.Generator, index: Bytes) -> Array:
        noise = random.standard_normal((*index.shape, mean.shape[1]), np.float32)
        return mean.take(index, 0) + deviation.take(index, 0) * noise

    return _fill(truth, mean.shape[1], seed, draw, progress)


def uniform_pixels(
    truth: Bytes, lows: ArrayLike, highs: ArrayLike, seed: int, progress: Progress = silent
) -> Array:
    """Independent uniform pixels. The ends of their ranges are (classes, channels)."""
    low = np.asarray(lows, np.float32)
    span = np.asarray(highs, np.float32) - low

    def draw(random: np.random.Generator, index: Bytes) -> Array:
        noise = random.random((*index.shape, low.shape[1]), np.float32)
        return low.take(index, 0) + span.take(index, 0) * noise

    return _fill(truth, low.shape[1], seed, draw, progress)


def _fill(
    truth: Bytes,
    channels: int,
    seed: int,
    draw: Callable[[np.random.Generator, Bytes], Array],
    progress: Progress = silent,
) -> Array:
    """Pixels drawn band by band for the classes, counted from 0, so that little else is in memory."""
    random = np.random.default_rng(seed)
    pixels = np.empty((*truth.shape, channels), np.float32)
    for rows in row_bands(truth.shape):
        progress(rows.start / len(truth), "Drawing the scene")
        pixels[rows] = np.clip(draw(random, truth[rows] - 1), DARKEST, 1)
    return pixels
