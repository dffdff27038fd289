"""Seeded scenes with their truth, and strokes drawn from any truth, for the benchmarks of `competitive`."""

import cv2
import numpy as np


def smooth_noise(random, shape, size):
    """A random field of unit deviation whose bumps are about `size` pixels across."""
    coarse = random.standard_normal([int(side / size) + 3 for side in shape]).astype(np.float32)
    field = cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return field / field.std()


def blobs(random, shape, classes, size):
    """A truth of winding regions, with the first class the commonest."""
    best, truth = smooth_noise(random, shape, size) + 0.4, np.ones(shape, np.uint8)
    for number in range(2, classes + 1):
        rival = smooth_noise(random, shape, size)
        truth[rival > best] = number
        best = np.maximum(best, rival)
    return truth


def many_bands(seed, side=300, channels=24, classes=6):
    """Farmland from above: fields whose spectra differ little, under uneven light, haze and noise."""
    random, shape = np.random.default_rng(seed), (side, side)
    sites = random.uniform(0, side, (70, 2))
    field = np.abs(np.indices(shape).transpose(1, 2, 0)[:, :, None] - sites).max(axis=-1).argmin(axis=-1)
    truth = (random.permutation(70) % classes + 1).astype(np.uint8)[field]
    library = np.random.default_rng(seed // 2)  # Seeds 2n and 2n + 1 are two views of the same crops.
    spectra = 1 + 0.05 * np.array([smooth_noise(library, (1, channels), 4)[0] for _ in range(classes)])
    image = spectra[truth - 1] + 0.012 * random.standard_normal((70, channels))[field]
    image = cv2.GaussianBlur(image, (0, 0), 0.7) * (1 + 0.06 * random.standard_normal(70))[field, None]
    for size in (3, 20, 90):
        image += (
            0.05 * smooth_noise(random, shape, size)[..., None] * smooth_noise(library, (1, channels), 12)
        )
    image += random.standard_normal(image.shape) * library.choice([0.04, 0.04, 0.3], channels)
    return np.maximum(image * library.uniform(500, 4000, channels), 0).astype(np.uint16), truth


def textures(seed, side=400, classes=4):
    """Grey regions of nearly one brightness, which differ in the size and direction of their grain."""
    random, shape = np.random.default_rng(seed), (side, side)
    truth, image = blobs(random, shape, classes, 130), 8 * smooth_noise(random, shape, 150)
    grains = np.random.default_rng(seed // 2).permutation(
        [(0.6, 0.6), (1.3, 1.3), (0.7, 3), (3, 3), (2, 0.8)]
    )
    for number, (across, down) in enumerate(grains[:classes], 1):
        grain = cv2.GaussianBlur(random.standard_normal(shape), (0, 0), across, sigmaY=down)
        image += (truth == number) * (25 * grain / grain.std() + 3 * number)
    return np.clip(image + random.normal(120, 3, shape), 0, 255).astype(np.uint8)[..., None], truth


def tissue(seed, side=400, channels=3, classes=4):
    """Many small regions that differ in colour and grain, under noise and uneven light."""
    random, library, shape = np.random.default_rng(seed), np.random.default_rng(seed // 2), (side, side)
    truth = blobs(random, shape, classes, 45)
    levels = np.array(
        [library.permutation(np.linspace(85, 165, classes)) for _ in range(channels)], np.float32
    )
    image = levels.T[truth - 1]
    for number in range(1, classes + 1):
        image += ((truth == number) * 12 * smooth_noise(random, shape, 1 + number))[..., None]
    image = cv2.GaussianBlur(image, (0, 0), 1).reshape(image.shape)
    image *= 1 + 0.06 * smooth_noise(random, shape, 200)[..., None]
    image += 18 * random.standard_normal(image.shape, np.float32)
    return np.clip(image, 0, 255).astype(np.uint8), truth


def draw_strokes(truth, seed, strokes=10):
    """Wandering lines, 3 pixels wide, inside each class. Larger classes get more of them."""
    random, samples = np.random.default_rng(seed), np.zeros_like(truth)
    shares = np.bincount(truth.ravel()) / np.count_nonzero(truth)
    for number in np.flatnonzero(shares[1:] >= 0.005) + 1:
        depth = cv2.distanceTransform((truth == number).astype(np.uint8), cv2.DIST_L2, 3)
        inside = depth >= min(3, np.median(depth[depth > 0]))
        starts, drawn = np.flatnonzero(inside), np.zeros_like(truth)
        for _ in range(max(2, round(strokes * 0.7 * shares[number] ** 0.5))):
            start = np.array(divmod(random.choice(starts), truth.shape[1]))
            line = _wander(random, inside, start, max(truth.shape) // 6)
            cv2.polylines(drawn, [line[:, ::-1].copy()], False, 1, 2)
        samples[(drawn > 0) & (truth == number)] = number
    return samples


def _wander(random, inside, start, length):
    points, heading = [start.astype(float)], random.uniform(0, 2 * np.pi)
    for _ in range(length):
        for turn in (0, 0.4, -0.4, 0.9, -0.9):
            ahead = points[-1] + (np.sin(heading + turn), np.cos(heading + turn))
            if (ahead >= 0).all() and (ahead < inside.shape).all() and inside[*ahead.astype(int)]:
                points.append(ahead)
                heading += turn + random.normal(0, 0.05)
                break
    return np.array([points[0], *points], np.int32)
