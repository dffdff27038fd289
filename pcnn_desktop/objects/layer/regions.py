"""Judging the regions of a tree as objects, and choosing the best set that covers each fragment once."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.objects.layer import fragments as column
from pcnn_desktop.objects.layer.borders import VALLEY_WEIGHT
from pcnn_desktop.objects.layer.coarse import BlockGrid, LabelledPixels, brightness, class_components
from pcnn_desktop.objects.layer.merging import ELONGATION, MISFIT, RADIUS, RegionTree, merge
from pcnn_desktop.objects.layer.model import ObjectKind, Typical
from pcnn_desktop.objects.layer.scorers import Scorer, Scorers, probability

LEAST_PROBABILITY = 0.4
"""A region that is less likely an object, and smaller than is typical, gets no core."""
LEAST_RADIUS = {2: 1.5, 3: 3.0}
"""By the number of axes. A smaller region has no shape to be judged by, and gets a core only if the others
are nearly as small."""


class Matches(NamedTuple):
    """For each region: the id of a true object or 0, its size, the size that they share, and their IoU."""

    ids: Array
    sizes: Array
    shared: Array
    iou: Array

    def quality(self) -> Array:
        """From 0 to 1: how nearly each region is the best that there is for its object."""
        best = np.full(self.ids.max() + 1, 0.55)
        np.maximum.at(best, self.ids, self.iou)
        return np.clip((self.iou / best[self.ids] - 0.6) / 0.3, 0, 1)


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions that a class may be divided into on a grid, and its `class_components` there."""

    grid: BlockGrid
    components: Array
    tree: RegionTree

    @classmethod
    def of(cls, labelled: LabelledPixels, number: int, scale: int, contact: Scorer) -> "Regions | None":
        """None if the class does not show on the grid of this scale."""
        if (number, scale) in labelled.memo:
            return labelled.memo[number, scale]
        grid = BlockGrid.of(scale, labelled.labels.shape, labelled.spacing)
        components = class_components(labelled, number, grid)
        if not components.any():
            return None
        fragments = column.find_fragments(
            components, partial(brightness, labelled, number, grid), grid.spacing
        )
        return labelled.memo.setdefault((number, scale), cls(grid, components, merge(fragments, contact)))

    @cached_property
    def sizes(self) -> Array:
        """The area or volume of each region."""
        return self.tree.sums[:, column.SIZE]

    @cached_property
    def measures(self) -> Array:
        """A row for each region. The first six are those that `Typical` starts with."""
        tree, sizes, sums = self.tree, self.sizes, self.tree.sums.T
        outline, edge, contact = sums[column.OUTLINE], sums[column.EDGE], sums[column.CONTACT]
        hints = sums[column.OUTLINE_SLOPE] + sums[column.CONTACT_SLOPE] + sums[column.CONTACT_VALLEY]
        border, roots = hints / (outline + contact + 1e-3) + 0.01, tree.parents == np.arange(len(sizes))
        usual = sums[column.OUTLINE_SLOPE, roots].sum() / (outline[roots].sum() + 1) + 0.01
        depth, smallest = np.log(sums[column.DEPTH]), sizes.copy()
        np.minimum.at(smallest, tree.parents[1:], sizes[1:])
        inner_hints = (
            (sums[column.SLOPE] + VALLEY_WEIGHT * sums[column.VALLEY]) / sizes,
            sums[column.SEAM_HINT] / (sums[column.SEAMS] + 1),
            (sums[column.CONTACT_SLOPE] + VALLEY_WEIGHT * sums[column.CONTACT_VALLEY]) / (contact + 1),
        )
        columns = (
            *tree.shapes.T[[RADIUS, MISFIT, ELONGATION]], depth,
            np.arcsinh(2 * sums[column.BRIGHTNESS] / sizes), np.log(border / usual),
            tree.shapes[:, -1], np.exp(-tree.shapes[:, RADIUS]),
            edge / (outline + edge + contact), contact / (outline + edge + contact),
            tree.joined, tree.weakest, tree.rival, smallest / sizes, np.sqrt(sizes / sizes[tree.parents]),
            *(np.sqrt(hint / (hint + border)) for hint in inner_hints),
            np.full(len(sizes), self.components.ndim - 2),
        )  # fmt: skip
        return np.array(columns, np.float32).T

    def alone(self) -> Array:
        """The measures of each region, with nothing in them that grows with its size."""
        measures = self.measures
        return np.column_stack((measures[:, 1:3], measures[:, 3] - measures[:, 0], measures[:, 4:]))

    def beside(self, typical: Typical) -> Array:
        """The same, followed by how each region differs from what is typical."""
        gaps = self.measures[:, :6] - np.array(typical[:6], np.float32)
        spreads = gaps[:, 0] / (typical.spread + 0.15)
        gaps[:, 0], gaps[:, 3] = np.arcsinh(2 * gaps[:, 0]), np.arcsinh(2 * gaps[:, 3])
        shared = np.broadcast_to((np.log(typical.spread + 0.08), min(typical.large, 1.5)), (len(gaps), 2))
        return np.column_stack((self.alone(), gaps, np.arcsinh(spreads), abs(gaps[:, 2]), shared))

    def divide(self, kind: ObjectKind, scorers: Scorers) -> "Division":
        """The best division of the class into objects of a kind."""
        scorer = scorers.region_of_kind
        scorer = scorer._replace(linear=scorer.linear + np.array(kind.correction or 0, np.float32))
        return self.choose(probability(scorer(self.beside(kind.typical))))

    def choose(self, probabilities: Array) -> "Division":
        """The regions that between them put the most pixels in true objects."""
        return Division(self, probabilities, _best_cut(self.tree.parents, probabilities * self.sizes))


@dataclass(frozen=True, eq=False)
class Division:
    """Each region's probability of being an object, and the chosen region that it is part of, or 0."""

    regions: Regions
    probabilities: Array
    owners: Array

    @cached_property
    def chosen(self) -> Array:
        """The regions that were chosen."""
        return np.flatnonzero(self.owners == np.arange(len(self.owners)))[1:]

    def objects(self, typical: Typical) -> Array:
        """The chosen regions that get a core."""
        likely = self.probabilities[self.chosen] > LEAST_PROBABILITY
        radii = self.regions.measures[self.chosen, 0]
        judged = radii > min(np.log(LEAST_RADIUS[self.regions.components.ndim]), typical.radius - 1)
        return self.chosen[likely & judged | (radii > typical.radius)]

    def weights(self) -> Array:
        """How much each chosen region says about the class: more if it is likely, large and all in view."""
        in_view = self.regions.tree.sums[self.chosen, column.EDGE] == 0
        radii = np.exp(self.regions.measures[self.chosen, 0])
        return self.probabilities[self.chosen] ** 2 * radii * np.where(in_view, 1, 0.3) + 1e-9

    def rounded(self) -> tuple[float, int]:
        """The share in likely objects that fill nine tenths of their ellipse, and how many are sure."""
        sizes = self.regions.sizes[self.chosen]
        likely = self.probabilities[self.chosen] * (self.regions.measures[self.chosen, 1] < np.log(0.1))
        return float(sizes @ likely / sizes.sum()), int(np.count_nonzero(likely > 0.8))

    def summary(self) -> Array:
        """The measures by which the class as a whole is judged countable."""
        regions, chosen = self.regions, self.chosen
        shares, measures = regions.sizes[chosen] / regions.sizes[chosen].sum(), regions.measures[chosen]
        fragments = regions.tree.fragments
        by_component = np.bincount(fragments.components[1:], fragments.sums[1:, column.SIZE])
        # The number of equal parts that would be as evenly shared out, up to a few dozen.
        counts = [np.log(1 / (each @ each + 0.03)) for each in (shares, by_component / by_component.sum())]
        unlike = abs(measures[:, :6] - shares @ measures[:, :6]).T
        rows = (self.probabilities[chosen], measures[:, 1] < -3, measures[:, 3] - measures[:, 0], *unlike)
        largest = np.log(1.01 - by_component.max() / by_component.sum())
        cover = np.sqrt(by_component.sum() / np.prod(regions.grid.spacing) / regions.components.size)
        clutter = np.log(
            fragments.clutter + 0.02
        )  # A photograph's ground is busy, and a lone clump's is not.
        return np.array(
            (*counts, largest, cover, *np.array(rows) @ shares, *shares @ measures[:, 1:], clutter)
        )


def typical_of(measures: Array, weights: Array) -> Typical:
    """What is typical of regions with these measures."""
    low, high = quantile(measures[:, 0], weights, 0.2), quantile(measures[:, 0], weights, 0.8)
    radius, misfit, elongation, depth, level, border = (
        quantile(each, weights, 0.5) for each in measures.T[:6]
    )
    large = quantile(measures[:, 0], weights * np.exp(measures[:, 0]), 0.7) - radius
    # Rounded, so that a model's file does not change with the last bits of a machine's arithmetic.
    return Typical(
        *(round(each, 4) for each in (radius, misfit, elongation, depth, level, border, high - low, large))
    )


def quantile(values: Array, weights: Array, share: float) -> float:
    """The value below which this share of the weight lies."""
    order = np.argsort(values, kind="stable")
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, share * totals[-1])]])


def match(regions: Regions, ids: Array) -> Matches:
    """The object of a coarse id image that each region overlaps most."""
    region, number, shared = _overlaps(regions, ids)
    order, best, most = (
        np.argsort(shared, kind="stable"),
        np.zeros(len(regions.sizes), int),
        np.zeros(len(regions.sizes)),
    )
    best[region[order]], most[region[order]] = number[order], shared[order]
    sizes = np.maximum(np.bincount(ids.ravel())[best], 1) * np.prod(regions.grid.spacing)
    return Matches(best, sizes, most, most / (regions.sizes + sizes - most))


def _overlaps(regions: Regions, ids: Array) -> tuple[Array, Array, Array]:
    """Each region and id of a coarse id image that overlap, and the area or volume that they share."""
    tree, ids = regions.tree, ids.astype(np.int64)
    both = (tree.fragments.ids > 0) & (ids > 0)
    keys, shared = np.unique(tree.fragments.ids[both].astype(np.int64) << 32 | ids[both], return_counts=True)
    levels = [(keys, shared)]
    while len(keys):
        rising = tree.parents[keys >> 32] != keys >> 32
        keys, shared = tree.parents[keys[rising] >> 32] << 32 | keys[rising] & 0xFFFFFFFF, shared[rising]
        levels.append((keys, shared))
    keys, shared = map(np.concatenate, zip(*levels, strict=True))
    keys, members = np.unique(keys, return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, np.bincount(members, shared) * np.prod(regions.grid.spacing)


@compiled()
def _best_cut(parents: Array, worths: Array) -> Array:
    """A region is chosen if it is worth as much as the best of its parts, and no larger one is chosen."""
    parts, owners = np.zeros(len(parents)), np.zeros(len(parents), np.int64)
    for region in range(1, len(parents)):
        owners[region] = region if worths[region] >= parts[region] else 0
        parts[parents[region]] += max(worths[region], parts[region])
    for region in range(len(parents) - 1, 0, -1):
        owners[region] = owners[parents[region]] or owners[region]
    return owners
