"""Seeded scenes of touching objects with their ids, of kinds that the benchmark's real sets lack.

Each maker takes a seed and gives an image, (height, width, channels), and its true ids.
"""

from functools import partial

import cv2
import numpy as np
from generated_scenes import draw_strokes, smooth_noise
from scipy import ndimage

SIDE = 384
_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32)


def oval(random, along, across, radius, aspect, bumps=0.04, power=2.0):
    """Below 1 inside an uneven ellipse. A higher `power` squares its corners."""
    along, across = along / (radius * aspect**0.5), across * aspect**0.5 / radius
    angle = np.arctan2(across, along)
    uneven = sum(
        random.normal(0, bumps) * np.cos(k * angle + random.uniform(0, 7)) * 3 / k for k in (3, 4, 5)
    )
    return (abs(along) ** power + abs(across) ** power) ** (1 / power) / (1 + uneven)


def capsule(random, along, across, radius, aspect):
    """Below 1 inside a slightly bent rod of this half width."""
    across = across + random.normal(0, 0.06) * along**2 / (radius * aspect)
    return np.hypot(np.maximum(abs(along) - radius * (aspect - 1), 0), across) / radius


def polygon(random, along, across, radius, aspect):
    """Below 1 inside a convex polygon with worn corners."""
    count = random.integers(5, 9)
    angles = (np.arange(count) + random.uniform(-0.3, 0.3, count)) * 2 * np.pi / count
    along, across = along / (radius * aspect**0.5), across * aspect**0.5 / radius
    sides = [
        np.maximum(along * np.cos(a) + across * np.sin(a), 0) / random.uniform(0.85, 1.1) for a in angles
    ]
    return sum(side**8 for side in sides) ** (1 / 8)


def pack(random, shape, radii, aspects, *, clumped, overlap, cover, aligned=False, stacked=False):
    """Ids, and each pixel's level in its object, from 0 at the middle to 1 at the outline.

    A share `clumped` of the objects is laid against an earlier one. Where two overlap they are pressed
    together, or the later lies on top if they are `stacked`.
    """
    ids, level, laid = np.zeros((SIDE, SIDE), np.int32), np.ones((SIDE, SIDE), np.float32), []
    for radius, aspect in zip(radii, aspects, strict=True):
        for _ in range(12):
            centre, angle = random.uniform(0, SIDE, 2), random.uniform(0, np.pi)
            if laid and random.random() < clumped:
                beside, its_angle, its_radius, its_aspect = laid[random.integers(len(laid))]
                heading, gap = (
                    random.uniform(0, 2 * np.pi),
                    (radius + its_radius) * random.uniform(0.75, 1.05),
                )
                offset = gap * np.array([np.cos(heading), np.sin(heading)])
                if aligned:
                    angle, end_on = its_angle + random.normal(0, 0.1), random.random() < 0.3
                    along = (radius * aspect + its_radius * its_aspect) * (
                        0.97 if end_on else random.uniform(0, 0.4)
                    )
                    across = 0 if end_on else (radius + its_radius) * random.choice([-0.97, 0.97])
                    turn = np.exp(1j * its_angle) * complex(along * random.choice([-1, 1]), across)
                    offset = np.array([turn.real, turn.imag])
                centre = beside + offset
            room = radius * aspect * 1.4 + 2
            box = tuple(slice(max(int(at - room), 0), max(int(at + room), 0)) for at in centre)
            turned = (_ROWS[box] - centre[0] + 1j * (_COLUMNS[box] - centre[1])) * np.exp(-1j * angle)
            own = shape(random, turned.real, turned.imag, radius, aspect)
            inside, under = own < 1, ids[box][own < 1]
            if inside.sum() > 12 and (under > 0).mean() <= overlap and level[box][inside].min() > 0.45:
                laid.append((centre, angle, radius, aspect))
                taken = inside if stacked else own < level[box]
                ids[box][taken], level[box][taken] = len(laid), own[taken]
                break
        if np.count_nonzero(ids[::3, ::3]) > cover * SIDE**2 / 9:
            break
    return ids, level


def inwards(ids):
    """The distance of each pixel from the nearest change of id."""
    square = np.ones((3, 3), np.uint8)
    even = cv2.erode(ids.astype(np.float32), square) == cv2.dilate(ids.astype(np.float32), square)
    return cv2.distanceTransform(even.view(np.uint8), cv2.DIST_L2, 5) + 0.5


def photographed(random, picture, blur, noise):
    """Blurred, unevenly lit, noisy and stored in bytes."""
    picture = cv2.GaussianBlur(np.float32(picture), (0, 0), blur).reshape(SIDE, SIDE, -1)
    picture *= 1 + 0.05 * smooth_noise(random, (SIDE, SIDE), 250)[..., None]
    return np.clip(picture + random.normal(0, noise, picture.shape), 0, 255).astype(np.uint8)


def _grain(random, size):
    return smooth_noise(random, (SIDE, SIDE), size)


def _each(random, ids, spread):
    """A factor about 1 for each object, at its pixels."""
    return random.lognormal(0, spread, ids.max() + 1)[ids]


def _nuclei(random, radius, cover, spread=0.18):
    radii, aspects = (
        radius * random.lognormal(0, spread, 900),
        1 + random.gamma(2, random.uniform(0.1, 0.3), 900),
    )
    return pack(random, oval, radii, aspects, clumped=random.uniform(0.2, 0.6), overlap=0.15, cover=cover)


def nucleoli(seed):
    """Large fluorescent nuclei with dark nucleoli and bright grains."""
    random = np.random.default_rng(seed)
    radius = random.uniform(14, 30)
    ids, level = _nuclei(random, radius, random.uniform(0.2, 0.45))
    holes = (_grain(random, radius / 2) > random.uniform(0.9, 1.7)) & (level < 0.75)
    inner = 110 * _each(random, ids, 0.25) * (1 - 0.3 * level**4) * np.exp(0.18 * _grain(random, radius / 6))
    picture = np.where(ids > 0, inner * (1 - random.uniform(0.7, 1.1) * holes), 0)
    return photographed(random, 12 + picture + 0.2 * cv2.GaussianBlur(picture, (0, 0), 8), 1.3, 5), ids


def small_nuclei(seed):
    """Small, blurred fluorescent nuclei of very different brightness, among debris and haze."""
    random = np.random.default_rng(seed)
    ids, level = _nuclei(random, random.uniform(4.5, 10), random.uniform(0.06, 0.35))
    picture = (ids > 0) * 75 * _each(random, ids, 0.4) * (1 - random.uniform(0.2, 0.6) * level**2)
    picture *= np.exp(random.uniform(0.03, 0.2) * _grain(random, 3))
    haze = (
        0.35 * cv2.GaussianBlur(picture, (0, 0), 7) + 25 * (_grain(random, 5) > 2.7) + 2 * _grain(random, 30)
    )
    return photographed(random, 15 + picture + haze, random.uniform(0.8, 1.5), random.uniform(2, 7)), ids


def stained(seed):
    """Purple nuclei, some pale with a dark rim, in fibrous pink tissue with smudges of the same stain."""
    random = np.random.default_rng(seed)
    radii = random.uniform(5.5, 13) * random.lognormal(0, random.uniform(0.15, 0.35), 600)
    aspects = 1 + random.gamma(1.3, random.uniform(0.2, 0.7), 600)
    shape = partial(oval, bumps=random.uniform(0.03, 0.06))
    ids, _ = pack(random, shape, radii, aspects, clumped=0.3, overlap=0.15, cover=random.uniform(0.12, 0.35))
    pale = (random.random(ids.max() + 1) < random.uniform(0.1, 0.8))[ids]
    rim = np.exp(-((inwards(ids) / 2.2) ** 2)) * np.exp(0.4 * _grain(random, 12))
    nuclear = _each(random, ids, 0.22) * np.where(pale, 0.45 + 0.5 * rim, 1)
    smudges = random.uniform(0.15, 0.3) * (1 + 0.35 * _grain(random, 40) + 0.4 * _grain(random, 9)).clip(0)
    purple = np.where(ids > 0, nuclear, smudges + 0.3 * (_grain(random, 8) > random.uniform(1.7, 2.4)))
    purple *= np.exp(random.uniform(0.1, 0.35) * _grain(random, random.uniform(3, 5)))
    pink = (0.6 + 0.25 * _grain(random, 35) + 0.2 * _grain(random, 5)).clip(0) * np.where(ids, 0.8, 1)
    density = purple[..., None] * [0.85, 1.05, 0.5] + pink[..., None] * [0.1, 0.65, 0.25]
    return photographed(random, 240 * np.exp(-density), random.uniform(0.8, 1.5), 4), ids


def rods(seed):
    """Bacteria side by side and end to end, dark with a halo as in phase contrast, or fluorescent."""
    random = np.random.default_rng(seed)
    radii = random.uniform(3.5, 8) * random.lognormal(0, 0.05, 400)
    aspects = random.uniform(2.5, 4.5) * random.uniform(0.7, 1.4, 400)
    ids, level = pack(random, capsule, radii, aspects, clumped=0.97, overlap=0.12, cover=0.25, aligned=True)
    body = np.sqrt(np.maximum(1.1 - level**2, 0)) * (ids > 0) * _each(random, ids, 0.06 + 0.12 * (seed % 2))
    glow = cv2.GaussianBlur(body, (0, 0), 2 * radii[0])
    picture = 20 + 130 * body + 30 * glow if seed % 2 else 140 - 110 * body + 70 * glow
    return photographed(random, picture, radii[0] * random.uniform(0.17, 0.28), 4), ids


def stones(seed):
    """Stones from 4 to 60 pixels in radius, each of its own colour and grain, with shadows between them."""
    random = np.random.default_rng(seed)
    radii = np.sort(np.minimum(random.uniform(4, 8) * (1 + random.pareto(1.5, 260)), 60))[::-1][3:]
    aspects, cover = 1 + random.gamma(2, 0.2, len(radii)), 0.9
    ids, level = pack(random, polygon, radii, aspects, clumped=0.5, overlap=0.15, cover=cover, stacked=True)
    relief = cv2.Sobel(cv2.GaussianBlur(np.sqrt(inwards(ids)), (0, 0), 1.5), cv2.CV_32F, 1, 0) / 8
    grain = 0.06 * _each(random, ids, 0.6) * (_grain(random, 2) + _grain(random, 9))
    shade = _each(random, ids, 0.22) * (1 - 0.25 * level**3 + 0.9 * relief + grain)
    shade *= 1 - random.uniform(0.2, 0.7) * np.exp(-inwards(ids) / 1.5)
    colour = random.normal((150, 140, 125), 7, (ids.max() + 1, 3))[ids] * shade[..., None]
    ground = (random.uniform(35, 75) * np.exp(0.25 * _grain(random, 3)))[..., None] * [1, 0.9, 0.75]
    return photographed(random, np.where(ids[..., None] > 0, colour, ground), 0.8, 3), ids


def cells(seed):
    """Cells pressed into sheets, parted by a faint line that is brighter or darker than they are."""
    random = np.random.default_rng(seed)
    radius = random.uniform(13, 26)
    radii, aspects = radius * random.lognormal(0, 0.15, 500), 1 + random.gamma(2, 0.15, 500)
    ids, level = pack(random, oval, radii, aspects, clumped=0.95, overlap=0.45, cover=0.55)
    line = np.exp(-((inwards(ids) / 1.6) ** 2)) * np.clip(1 + 0.35 * _grain(random, 15), 0, None)
    body = (
        _each(random, ids, 0.12)
        * np.exp(0.08 * _grain(random, 4))
        * (1 - 0.25 * (level < 0.4) * (seed % 3 == 0))
    )
    picture = 25 + (ids > 0) * 85 * body * (1 + (0.8 if seed % 2 else -0.55) * line)
    return photographed(random, picture, 1, 5), ids


def spheres(seed):
    """Heaps of particles with bright rims, as a scanning electron microscope shows them."""
    random = np.random.default_rng(seed)
    radii = random.uniform(12, 36) * random.lognormal(0, random.uniform(0.05, 0.3), 300)
    power = random.choice([2, 2, 4])

    def shape(*arguments):
        return oval(*arguments, bumps=0.01, power=power)

    aspects, cover = 1 + random.gamma(1, 0.1, 300), random.uniform(0.25, 0.6)
    ids, level = pack(random, shape, radii, aspects, clumped=0.85, overlap=0.3, cover=cover, stacked=True)
    body = (
        110 * _each(random, ids, 0.15) * (1 + random.uniform(-0.4, 0.7) * level**4 + 0.04 * _grain(random, 6))
    )
    return photographed(random, np.where(ids > 0, body, 45 + 6 * _grain(random, 40)), 1.1, 7), ids


def murky(seed):
    """Rimmed, ringed and side-lit particles on a mottled ground of nearly their own grey."""
    random = np.random.default_rng(seed)
    radius, form = random.uniform(12, 45), random.choice([oval, oval, polygon])
    radii, aspects = (
        radius * random.lognormal(0, random.uniform(0.03, 0.3), 200),
        1 + random.gamma(1, 0.15, 200),
    )
    cover = random.uniform(0.2, 0.7)
    ids, level = pack(random, form, radii, aspects, clumped=0.8, overlap=0.35, cover=cover, stacked=True)
    rim = level ** random.uniform(2, 8) * np.exp(0.4 * _grain(random, 2 * radius))
    rings = random.uniform(0, 0.08) * np.sin(level * random.uniform(8, 25) + _grain(random, radius))
    body = (
        100
        * _each(random, ids, 0.18)
        * (1 + random.uniform(0.1, 0.7) * rim + rings + 0.08 * _grain(random, radius))
    )
    shadow = 1 - random.uniform(0, 0.9) * cv2.GaussianBlur(np.float32(ids > 0), (0, 0), radius / 3)
    ground = random.uniform(50, 105) * shadow * (1 + 0.07 * _grain(random, 12) + 0.12 * _grain(random, 150))
    return photographed(random, np.where(ids > 0, body, ground), 1, random.uniform(3, 12)), ids


def silhouettes(seed):
    """Flat dark shapes that show no border where they touch: only their outline parts them."""
    random = np.random.default_rng(seed)
    radii = random.uniform(7, 26) * random.lognormal(0, random.uniform(0.05, 0.45), 400)
    aspects = 1 + random.gamma(2, random.uniform(0.01, 0.4), 400)

    def shape(*arguments):
        return oval(*arguments, bumps=0.015)

    ids, _ = pack(random, shape, radii, aspects, clumped=0.45, overlap=0.12, cover=random.uniform(0.1, 0.35))
    return photographed(random, np.where(ids > 0, 60, 190), 0.8, 6), ids


def flat(seed):
    """Drawn shapes of one grey with sharp outlines: discs that overlap deeply, bars, and tiny dots."""
    random = np.random.default_rng(seed)
    count = random.choice([2, 3, 6, 20, 60])
    radii = random.uniform(7, 30) * random.lognormal(0, random.choice([0, 0.1, 0.4]), count)
    radii = np.append(np.minimum(radii, 70), random.uniform(2.1, 5, random.choice([0, 0, 4, 20])))
    aspects = np.where(
        random.random(len(radii)) < random.choice([0, 0.3]), random.uniform(1.5, 8, len(radii)), 1
    )

    def shape(random, along, across, radius, aspect):
        return oval(random, along, across, radius, aspect, 0, 2 if aspect < 3 else random.choice([2, 4, 20]))

    ids, _ = pack(random, shape, radii, aspects, clumped=0.7, overlap=0.25, cover=0.4)
    return photographed(
        random, np.where(ids > 0, 190, 50), random.choice([0.1, 1]), random.choice([1, 5, 15])
    ), ids


def overlapping(seed, side=192):
    """A few drawn discs in pairs, chains and knots, each disc overlapping one or two others."""
    random = np.random.default_rng(seed)
    typical, spread, nearest = random.uniform(7, 26), random.choice([0, 0.2]), random.uniform(0.65, 0.95)
    laid, count, clumped = [], random.choice([2, 3, 4, 6, 12]), random.choice([0.6, 1])
    for _ in range(40 * count):
        radius, centre = typical * random.lognormal(0, spread), complex(*random.uniform(0, side, 2))
        if laid and random.random() < clumped:
            beside, its_radius = laid[random.integers(len(laid))]
            turn = np.exp(1j * (laid[0][0].real + random.integers(6) * np.pi / 3 + random.normal(0, 0.03)))
            centre = beside + turn * (radius + its_radius) * (nearest + 0.03)
        in_view = max(abs(centre.real - side / 2), abs(centre.imag - side / 2)) < side / 2 - radius
        if len(laid) < count and in_view and all(abs(centre - at) > nearest * (radius + r) for at, r in laid):
            laid.append((centre, radius))
    return _discs(random, laid, side)


def knots(seed, side=192):
    """Three drawn discs that each overlap both the others, beside a pair and a lone one."""
    random = np.random.default_rng(seed)
    radius = random.uniform(8, 24)
    gap, turns = radius * random.uniform(1.5, 1.95), np.exp(1j * random.uniform(0, 7, 2))
    centres = [55 + 55j + gap / 3**0.5 * turns[0] * np.exp(2j * np.pi * third / 3) for third in range(3)]
    centres += [140 + 140j + gap / 2 * turns[1] * sign for sign in (-1, 1)] + [35 + 160j]
    image, ids = _discs(random, [(centre, radius * random.lognormal(0, 0.03)) for centre in centres], side)
    if seed % 2:  # A mask, with its notches rounded off.
        inside = cv2.GaussianBlur(np.float32(ids > 0), (0, 0), random.uniform(0.5, 1.3)) > 0.5
        image, ids = np.uint8(inside[..., None]), np.where(ids, ids, ndimage.maximum_filter(ids, 5)) * inside
    return image, ids


def _discs(random, laid, side):
    levels = np.array([abs(_ROWS + 1j * _COLUMNS - centre) / radius for centre, radius in laid])
    ids = np.int32((levels.argmin(axis=0) + 1) * (levels.min(axis=0) < 1))
    image = photographed(
        random, np.where(ids > 0, 190, 50), random.choice([0.1, 1]), random.choice([0, 4, 12])
    )
    return image[:side, :side], ids[:side, :side]


def patches(seed):
    """Winding patches of one grey, which are no heap of anything. Each is one object."""
    random = np.random.default_rng(seed)
    field = cv2.GaussianBlur(random.standard_normal((SIDE, SIDE)), (0, 0), random.uniform(4, 14))
    inside = field > np.quantile(field, random.uniform(0.35, 0.8))
    image = photographed(random, np.where(inside, 170, 60), random.choice([0.1, 1]), random.uniform(2, 12))
    return image, cv2.connectedComponents(np.uint8(inside))[1]


def assorted(seed):
    """Objects whose shape, packing, shading, texture and ground are all drawn at random."""
    random = np.random.default_rng(seed)
    form, radius = random.choice([oval, oval, polygon, capsule]), random.uniform(2.3, 6.8) ** 2
    radius /= 2 if form is capsule else 1
    radii = np.minimum(radius * random.lognormal(0, random.uniform(0.2, 0.8) ** 2, 600), 70)
    aspects = 1 + random.gamma(
        4, random.uniform(0.3, 1.3) if form is capsule else random.uniform(0, 0.25), 600
    )
    ids, level = pack(
        random, form, radii, aspects, clumped=random.uniform(0.1, 1), overlap=random.uniform(0.05, 0.35),
        cover=random.uniform(0.1, 0.75), aligned=form is capsule and random.random() < 0.7,
        stacked=random.random() < 0.4,
    )  # fmt: skip

    def sometimes(chance, low, high):
        return random.uniform(low, high) * (random.random() < chance)

    body = 1 + sometimes(0.7, -0.6, 0.5) * level ** random.uniform(1, 5)
    body *= 1 + sometimes(0.6, -0.7, 0.7) * np.exp(-((inwards(ids) / random.uniform(1, 3)) ** 2))
    body *= 1 - sometimes(0.25, 0.3, 1) / (1 + (level / random.uniform(0.25, 0.6)) ** 6)
    body *= 1 + sometimes(0.2, -0.5, 0.5) * np.exp(-(((level - random.uniform(0.3, 0.7)) / 0.06) ** 2))
    patches, veins = _grain(random, radius * random.uniform(0.4, 1.2)), _grain(random, 2 * radius)
    body *= np.exp(
        sometimes(0.6, 0, 0.25) * patches + sometimes(0.7, 0, 0.25) * _grain(random, random.uniform(2, 6))
    )
    body *= 1 + sometimes(0.25, -0.5, 0.5) * np.exp(-((veins / 0.12) ** 2))
    body *= (ids > 0) * _each(random, ids, random.uniform(0.02, 0.35))
    ground = sum(sometimes(0.6, 0, 0.17) * _grain(random, size) for size in (4, 15, 70))
    ground += sometimes(0.4, 0.2, 0.7) * (_grain(random, random.uniform(4, 14)) > 2.3)
    halo = sometimes(0.5, -0.4, 0.5) * cv2.GaussianBlur(body, (0, 0), radius / 2)
    picture = 50 + 90 * (body + halo + ground * (ids == 0))
    picture = picture if random.random() < 0.5 else 250 - picture
    return photographed(random, picture, random.uniform(0.6, 1.7), random.uniform(1, 3.8) ** 2), ids


def vessels(seed):
    """Two branching trees whose vessels swell and narrow. Each connected tree is one object."""
    random, drawn = np.random.default_rng(seed), np.zeros((SIDE, SIDE), np.uint8)
    tips = [(complex(0, SIDE * share), 0.0, random.uniform(4, 9)) for share in (0.25, 0.75)]
    while tips:
        at, heading, radius = tips.pop()
        for step in range(random.integers(40, 90)):
            heading += random.normal(0, 0.05)
            at += np.exp(1j * heading)
            cv2.circle(
                drawn, (int(at.real), int(at.imag)), round(radius * (1 + 0.15 * np.sin(step / 7))), 1, -1
            )
        if radius > 2.5:
            tips += [(at, heading + turn * random.uniform(0.2, 0.7), radius * 0.75) for turn in (-1, 1)]
    picture = 50 + drawn * 100 * np.exp(0.12 * _grain(random, 12))
    return photographed(random, picture, 1, 6), cv2.connectedComponents(drawn)[1]


def worms(seed):
    """A few long, winding rods of uneven width and brightness, apart from one another."""
    random, drawn = np.random.default_rng(seed), np.zeros((SIDE, SIDE), np.uint8)
    radius, bend, count = random.uniform(2, 12), random.uniform(0, 0.06), random.choice([1, 1, 3, 12])
    for _ in range(count):
        own, at = np.zeros_like(drawn), complex(*random.uniform(0.2, 0.8, 2) * SIDE)
        heading, swell = random.uniform(0, 7), random.uniform(0, 0.15)
        for step in range(random.integers(120, 330)):
            heading += random.normal(0, bend)
            at += np.exp(1j * heading)
            cv2.circle(
                own, (int(at.real), int(at.imag)), round(radius * (1 + swell * np.sin(step / 9))), 1, -1
            )
        if not (cv2.dilate(own, np.ones((9, 9), np.uint8)) & drawn).any():
            drawn |= own
    picture = 50 + drawn * 100 * np.exp(random.uniform(0, 0.2) * _grain(random, 2 * radius))
    return photographed(random, picture, 1, random.uniform(1, 10)), cv2.connectedComponents(drawn)[1]


def heap(seed):
    """One clump of a few objects, alone in the image."""
    image, ids = (spheres, flat, cells, nucleoli, rods, assorted)[seed % 6](1000 + seed)
    _, clumps, sizes, _ = cv2.connectedComponentsWithStats(np.uint8(ids > 0))
    others = (
        cv2.dilate(np.uint8((clumps > 0) & (clumps != sizes[1:, -1].argmax() + 1)), np.ones((5, 5), np.uint8))
        > 0
    )
    image[others] = np.random.default_rng(seed).choice(image[ids == 0], others.sum())
    return image, ids * ~others


def _volume(random, ids, body, thickness):
    """(image, ids, spacing) from cubic voxels, blurred most along z, and cut into slices of a thickness."""
    blur = random.uniform(0.6, 1.3)
    picture = ndimage.gaussian_filter(np.float32(body), (blur * random.uniform(1, 2.5), blur, blur))
    picture += random.uniform(0, 0.4) * ndimage.uniform_filter(picture, 11)
    picture = (
        20
        + 100
        * picture[::thickness]
        * np.linspace(1, random.uniform(0.6, 1), len(ids))[::thickness, None, None]
    )
    image = np.clip(picture + random.normal(0, random.uniform(2, 12), picture.shape), 0, 255).astype(np.uint8)
    return image[..., None], np.ascontiguousarray(ids[::thickness]), (thickness, 1, 1)


def balls(seed, side=96):
    """A volume of ellipsoids that lie apart, touch or are pressed together."""
    random, ids, level = np.random.default_rng(seed), np.zeros((side,) * 3, np.int32), np.ones((side,) * 3)
    typical, clumped, uneven = random.uniform(5, 14), random.uniform(0.3, 1), random.uniform(0.03, 0.25)
    nearest, laid = random.uniform(0.75, 1.05), [(np.full(3, side / 2), 0)]
    for _ in range(random.choice([4, 15, 60, 200])):
        radius, heading = typical * random.lognormal(0, 0.15), random.normal(size=3)
        beside, its_radius = laid[random.integers(len(laid))]
        centre = beside + heading / np.linalg.norm(heading) * (radius + its_radius) * (
            nearest + random.uniform(0, 0.2)
        )
        centre = centre if random.random() < clumped else random.uniform(0, side, 3)
        if (
            all(np.linalg.norm(centre - at) > nearest * (radius + size) for at, size in laid)
            and abs(centre - side / 2).max() < side / 2
        ):
            box = tuple(slice(max(int(at - 2 * radius), 0), min(int(at + 2 * radius), side)) for at in centre)
            axes = np.linalg.qr(random.normal(size=(3, 3)))[0] / (radius * random.lognormal(0, uneven, 3))
            own = np.linalg.norm((np.moveaxis(np.mgrid[box], 0, -1) - centre) @ axes, axis=-1)
            ids[box][own < level[box]], level[box] = len(laid), np.minimum(own, level[box])
            laid.append((centre, radius))
    grain = ndimage.gaussian_filter(random.standard_normal(ids.shape, np.float32), typical / 6)
    body = (ids > 0) * _each(random, ids, 0.25) * (1 - random.uniform(0, 0.6) * level**3)
    return _volume(
        random, ids, body * np.exp(random.uniform(0, 0.35) * grain / grain.std()), random.integers(1, 5)
    )


def tubes(seed, side=96):
    """A volume with a tree of vessels, one bent and lumpy organ, or the walls of a foam."""
    random = np.random.default_rng(seed)
    fields = [
        ndimage.gaussian_filter(random.standard_normal((side,) * 3, np.float32), 7, mode="wrap")
        for _ in range(2)
    ]
    one, other = (field / field.std() for field in fields)
    z, y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j, -1 : 1 : side * 1j]
    organ = np.sqrt(x**2 + 6 * (y - 0.6 * x**2) ** 2 + 6 * z**2) + 0.15 * one < 0.85
    inside = (np.hypot(one, other) < random.uniform(0.3, 0.55), organ, abs(one) < 0.2)[seed % 3]
    return _volume(random, ndimage.label(inside)[0], inside * np.exp(0.15 * other), random.integers(1, 4))


def volume_case(make, seed):
    """(image, samples, ids, None, spacing), with strokes on three slices that are full of objects."""
    image, ids, spacing = make(seed)
    samples = np.zeros(ids.shape, np.uint8)
    for third in np.array_split(np.arange(len(ids)), 3):
        index = third[np.count_nonzero(ids[third], axis=(1, 2)).argmax()]
        samples[index] = draw_strokes(np.uint8(1 + (ids[index] > 0)), seed, 6)
    return image, samples, ids, None, spacing


def object_case(make, seed):
    """(image, samples, ids, outlines): strokes of background and object, and five of the objects."""
    image, ids = make(seed)
    sizes = np.bincount(ids.ravel())
    whole = np.setdiff1d(np.flatnonzero(sizes >= 40), [0, *ids[[0, -1]].ravel(), *ids[:, [0, -1]].ravel()])
    outlines = ids * np.isin(ids, np.random.default_rng(seed).permutation(whole)[:5])
    return image, draw_strokes(np.uint8(1 + (ids > 0)), seed), ids, outlines
