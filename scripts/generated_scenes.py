"""Seeded scenes with their truth, and strokes drawn from any truth, for the benchmarks of `competitive`."""

import math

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
    image = np.dstack([cv2.GaussianBlur(image[..., band], (0, 0), 0.7) for band in range(channels)])
    image *= (1 + 0.06 * random.standard_normal(70))[field, None]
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


def cracks(seed, side=400):
    """Dark, wandering lines of 1 to 4 pixels that fade in places, on stained and pitted concrete."""
    random, shape = np.random.default_rng(seed), (side, side)
    depth = np.zeros(shape, np.float32)
    for width in (3, 2, 2, 1, 1, 1):
        heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.12, 90))
        heading += random.normal(0, 0.4, 90)
        path = np.cumsum(4 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
        path += random.uniform(0.2 * side, 0.8 * side, 2) - path[45]
        cv2.polylines(depth, [path.astype(np.int32)], False, 1, width)
    fading = np.clip(1 + 0.35 * smooth_noise(random, shape, 25), 0.2, 1.5)
    image = 150 + sum(
        spread * smooth_noise(random, shape, size) for spread, size in ((14, 120), (7, 14), (7, 2))
    )
    image -= 45 * (smooth_noise(random, shape, 4) > 2.3)
    image *= 1 - 0.4 * cv2.GaussianBlur(depth * fading, (0, 0), 0.8)
    return _stored(image[..., None] * (1, 0.97, 0.9), random, 4), 1 + (depth > 0).astype(np.uint8)


def vessels(seed, side=400):
    """Bright, branching vessels that narrow and fade, among bright patches and heavy noise."""
    random, shape = np.random.default_rng(seed), (side, side)
    drawn = np.zeros((3 * side, 3 * side), np.float32)
    tips = [(random.uniform(0.2 * side, 0.8 * side, 2), random.uniform(0, 2 * np.pi), 6.0) for _ in range(4)]
    while tips:
        (at, heading, width), bend = tips.pop(), 0
        for _ in range(random.integers(12, 28)):
            bend = 0.8 * bend + random.normal(0, 0.06)
            heading += bend
            last, at = at, at + 4 * np.array([np.cos(heading), np.sin(heading)])
            ends = (tuple(map(int, 3 * end)) for end in (last, at))
            cv2.line(drawn, *ends, 0.35 + width / 8, max(int(3 * width) - 1, 2))
        if width > 1.6:
            turns = random.normal(0, 0.2), random.choice([-1, 1]) * random.uniform(0.6, 1.3)
            tips[:0] = (at, heading + turns[0], 0.8 * width), (at, heading + turns[1], 0.55 * width)
    depth, cover = (cv2.resize(each, shape, interpolation=cv2.INTER_AREA) for each in (drawn, np.sign(drawn)))
    image = 50 + 10 * smooth_noise(random, shape, 130) + 4 * smooth_noise(random, shape, 20)
    image += 35 * cv2.GaussianBlur(np.float32(smooth_noise(random, shape, 60) > 1.4), (0, 0), 2)
    image += 60 * cv2.GaussianBlur(depth, (0, 0), 0.9) * (1 + 0.2 * smooth_noise(random, shape, 60))
    return _stored(image[..., None], random, 8), 1 + (cover > 0.4).astype(np.uint8)


def rings(seed, side=420):
    """Tightly packed fibres in section: bright sheaths, whose cores are nearly the grey of the gaps."""
    random, shape = np.random.default_rng(seed), (side, side)
    rows, columns = np.indices(shape) + 2.5 * np.array([smooth_noise(random, shape, 22) for _ in range(2)])
    truth, placed = np.ones(shape, np.uint8), np.zeros((0, 3))
    image = 85 + 22 * smooth_noise(random, shape, 7) + 12 * smooth_noise(random, shape, 30)
    for radius in np.sort(np.exp(random.uniform(np.log(7), np.log(random.uniform(22, 45)), 2500)))[::-1]:
        centre = random.uniform(0, side, 2)
        touches = (np.hypot(*(placed[:, :2] - centre).T) < placed[:, 2] + radius - 1).any()
        if touches or (radius > 20 and random.random() < 0.8):
            continue
        placed = np.vstack([placed, [*centre, radius]])
        away = np.hypot(rows - centre[0], columns - centre[1]) / radius
        core = away < random.uniform(0.5, 0.72)
        truth[away < 1], image[away < 1] = 2, random.normal(150, 18)
        truth[core], image[core] = 3, random.normal(70, 18)
    image = cv2.GaussianBlur(image + 10 * smooth_noise(random, shape, 4), (0, 0), 1.3)
    image *= 1 + 0.12 * smooth_noise(random, shape, 150)
    return _stored(image[..., None], random, 9), truth


def stones(seed, side=400):
    """Shaded pebbles of many sizes and tones, with their shadows, on coarse sand."""
    random, shape = np.random.default_rng(seed), (side, side)
    image = (120 + 22 * smooth_noise(random, shape, 1.5))[..., None] * (1.1, 1, 0.8)
    truth = np.ones(shape, np.uint8)
    for radius in np.exp(random.uniform(np.log(6), np.log(45), 45)):
        box = (
            random.uniform(0, side, 2),
            (2 * radius, radius * random.uniform(1.1, 2)),
            random.uniform(0, 180),
        )
        stone = cv2.ellipse(np.zeros(shape, np.float32), box, 1, -1)
        image *= 1 - 0.5 * cv2.GaussianBlur(np.roll(stone, (3, 3), (0, 1)), (0, 0), 2)[..., None]
        dome = cv2.GaussianBlur(np.roll(stone, (-3, -3), (0, 1)), (0, 0), radius / 3)
        tone = random.uniform(90, 200) * (0.6 + 0.4 * dome) + 5 * smooth_noise(random, shape, 5)
        image[stone > 0], truth[stone > 0] = tone[stone > 0, None] * random.normal(1, 0.04, 3), 2
    return _stored(cv2.GaussianBlur(image, (0, 0), 0.6), random, 3), truth


def bacteria(seed, side=400):
    """Dark rods with bright halos, as under phase contrast, in colonies and under uneven light."""
    random, shape = np.random.default_rng(seed), (side, side)
    rods, colonies = np.zeros(shape, np.float32), random.uniform(40, side - 40, (6, 2))
    for centre in colonies[random.integers(6, size=500)] + random.normal(0, 32, (500, 2)):
        turn = random.uniform(0, np.pi)
        half = random.uniform(6, 16) * np.array([np.cos(turn), np.sin(turn)])
        ends = [tuple(map(int, end)) for end in (centre - half, centre + half)]
        if not rods[cv2.line(np.zeros(shape, np.uint8), *ends, 1, 9) > 0].any():
            cv2.line(rods, *ends, random.uniform(0.7, 1.2), 7)
    image = 120 - 75 * cv2.GaussianBlur(rods, (0, 0), 1.3) + 70 * cv2.GaussianBlur(rods, (0, 0), 7)
    image *= 1 + 0.1 * smooth_noise(random, shape, 200)
    return _stored(image[..., None], random, 6), 1 + (rods > 0).astype(np.uint8)


def plants(seed, side=400):
    """Rosettes of leaves on mossy soil, partly in sun and partly in shade."""
    random, shape = np.random.default_rng(seed), (side, side)
    moss = np.clip(smooth_noise(random, shape, 35) - 0.6, 0, 1)[..., None]
    image = (1 + 0.3 * smooth_noise(random, shape, 3))[..., None] * ((100, 80, 60) + moss * (-25, 25, -15))
    truth = np.ones(shape, np.uint8)
    for centre in np.repeat(random.uniform(30, side - 30, (7, 2)), 7, axis=0):
        turn, length = random.uniform(0, 2 * np.pi), random.uniform(15, 45)
        tip = centre + length * np.array([np.cos(turn), np.sin(turn)])
        leaf = cv2.ellipse(np.zeros(shape, np.uint8), (tip, (length, 0.55 * length), np.degrees(turn)), 1, -1)
        leaf = cv2.line(leaf, tuple(map(int, centre)), tuple(map(int, tip)), 1, 2) > 0
        colour = random.uniform(0.7, 1.3) * random.normal((85, 135, 60), 9)
        image[leaf], truth[leaf] = (1 + 0.06 * smooth_noise(random, shape, 9))[leaf, None] * colour, 2
    image *= 0.8 + 0.3 * np.tanh(3 * smooth_noise(random, shape, 130))[..., None]
    return _stored(cv2.GaussianBlur(image, (0, 0), 0.7), random, 4), truth


def _stored(image, random, noise):
    return np.clip(image + random.normal(0, noise, image.shape), 0, 255).astype(np.uint8)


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
    points, heading = [tuple(map(float, start))], random.uniform(0, 2 * np.pi)
    for _ in range(length):
        for turn in (0, 0.4, -0.4, 0.9, -0.9):
            row, column = points[-1][0] + math.sin(heading + turn), points[-1][1] + math.cos(heading + turn)
            if 0 <= row < inside.shape[0] and 0 <= column < inside.shape[1] and inside[int(row), int(column)]:
                points.append((row, column))
                heading += turn + random.normal(0, 0.05)
                break
    return np.array([points[0], *points], np.int32)
