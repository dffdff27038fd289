"""Fit the weights of the object layer's scorers, and write them to resources/objects/weights.json.

    python scripts/fit_object_layer.py FOLDER

It learns from generated scenes, and from FOLDER's `nuclei`, `emps` and the first embryo of `bbbc050`. `drive`
and `grabcut` show what must stay whole. Run it after any change to a measure. It takes some minutes.
"""

import argparse
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from object_corpus import corpus

from pcnn_desktop.objects.layer import merging
from pcnn_desktop.objects.layer.coarse import BlockGrid, brightness, class_components
from pcnn_desktop.objects.layer.fragments import Fragments, find_fragments
from pcnn_desktop.objects.layer.kinds import survey
from pcnn_desktop.objects.layer.regions import Regions, match, typical_of
from pcnn_desktop.objects.layer.scorers import WEIGHTS, Scorer, Scorers, probability


@dataclass
class Case:
    """A scene's fragments at one scale, with its true ids there. `weight` is its say in the fit."""

    grid: BlockGrid
    components: np.ndarray
    fragments: Fragments
    truth: np.ndarray
    weight: float

    def regions(self, contact):
        return Regions(self.grid, self.components, merging.merge(self.fragments, contact))

    @property
    def share(self):
        """The weight of one object. A scene of many counts for a little more than a scene of few."""
        return self.weight / (self.truth.max() + 5) ** 0.8


def cases_of(scene, truth, weight, random):
    """A scene at about the scale that the layer would settle on, and now and then at another."""
    sizes, finest = np.bincount(truth.ravel())[1:], min(scene.spacing)
    size = np.median(sizes[sizes > 0]) * np.prod(np.divide(scene.spacing, finest))
    radius = np.sqrt(size / np.pi) if truth.ndim == 2 else np.cbrt(size * 0.75 / np.pi)
    scales = {max(1, int(radius / random.uniform(8, 16))), *([2] if random.random() < 0.3 else [])}
    for scale in scales:
        grid = BlockGrid.of(scale, truth.shape, scene.spacing)
        if (components := class_components(scene, 2, grid)).any():
            fragments = find_fragments(components, partial(brightness, scene, 2, grid), grid.spacing)
            yield Case(grid, components, fragments, truth[grid.centres], weight / len(scales))


def fit_scorer(examples, units, decay, passes=12):
    """Logistic regression through one hidden layer, by Adam, on (rows, targets, weights) in parts."""
    rows, targets, weights = map(np.concatenate, zip(*examples, strict=True))
    mean, spread, random = rows.mean(axis=0), rows.std(axis=0) + 1e-6, np.random.default_rng(0)
    inputs = np.column_stack(((rows - mean) / spread, np.ones(len(rows)))).astype(np.float32)
    width = inputs.shape[1]
    scorer = [np.zeros(width), random.normal(0, width**-0.5, (width, units)), random.normal(0, 0.1, units)]
    scorer = [part.astype(np.float32) for part in scorer]
    first, second = ([np.zeros_like(part) for part in scorer] for _ in range(2))
    batches = random.choice(len(rows), (passes * 500, 512), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        (linear, hidden, output), x = scorer, inputs[batch]
        active = np.maximum(x @ hidden, 0)
        error = np.float32(probability(x @ linear + active @ output) - targets[batch]) / len(batch)
        slopes = error @ x, x.T @ ((active > 0) * error[:, None] * output), error @ active
        for part, slope, one, two in zip(scorer, slopes, first, second, strict=True):
            slope += decay * part
            one += 0.1 * (slope - one)
            two += 0.01 * (slope**2 - two)
            part -= 0.01 * (1 - step / len(batches)) * one / (np.sqrt(two) + 1e-8)
    # Fold the standardisation into the weights.
    fold = np.diag(np.append(1 / spread, 1))
    fold[-1, :-1] = -mean / spread
    return Scorer(
        *(np.ascontiguousarray(part, np.float32) for part in (fold @ scorer[0], fold @ scorer[1], scorer[2]))
    )


def contact_examples(case, regions):
    """Each merge that was made, and whether it was right. One that adds only a sliver hardly matters."""
    (best, true_size, shared, _), tree, sizes = match(regions, case.truth), regions.tree, regions.sizes
    children = np.flatnonzero(tree.parents != np.arange(len(sizes)))
    small, large = children[np.lexsort((sizes[children], tree.parents[children]))].reshape(-1, 2).T
    pure = np.clip(2 * shared / sizes - 0.8, 0, 1)
    weights = (np.minimum(2.5 * sizes[small] / true_size[small], 1) ** 1.5 + 0.02) * pure[small] * pure[large]
    return tree.measures[tree.parents[small]], best[small] == best[large], weights * case.share


def region_targets(case, regions):
    """How nearly each region is the best that the tree has for a true object, and how much it matters."""
    matches, sizes = match(regions, case.truth), regions.sizes
    best, true_size = matches.ids, matches.sizes
    true_size = np.where(best, true_size, np.median(true_size[best > 0]) if best.any() else 100)
    alone = regions.tree.rival < 1
    weights = np.minimum(sizes / true_size, 1) * np.minimum(3 * true_size / sizes, 1)
    weights = np.maximum(weights, 0.25 * alone * np.minimum(sizes * case.grid.scale**2 / 20, 1))
    weights[0] = 0
    return matches.quality(), weights * case.share


def fit_parts(cases, units=(16, 24), decay=2e-4):
    """The scorers of contacts and regions. Each round of the first learns from the merges of the last."""
    by_neck = np.zeros(merging.CONTACT_MEASURES + 1, np.float32)
    by_neck[[11, -1]] = -6, 3
    contact, examples = Scorer(by_neck, np.zeros((len(by_neck), 1), np.float32), np.zeros(1, np.float32)), []
    for _ in range(4):
        examples = examples[-len(cases) :] + [contact_examples(case, case.regions(contact)) for case in cases]
        contact = fit_scorer(examples, units[0], decay, 6)
    trees, random = [case.regions(contact) for case in cases], np.random.default_rng(0)
    targets = [region_targets(*each) for each in zip(cases, trees, strict=True)]
    alone = fit_scorer(
        [(tree.alone(), *its) for tree, its in zip(trees, targets, strict=True)], units[1], decay
    )
    examples = []
    for tree, its in zip(trees, targets, strict=True):
        # What is typical may come from another image, or from a few outlines, and so be a little off.
        choice = tree.choose(probability(alone(tree.alone())))
        weights = choice.weights() * random.lognormal(0, 0.7, len(choice.chosen))
        typical = typical_of(tree.measures[choice.chosen], weights)
        examples.append((tree.beside(typical), *its))
        shift = random.normal(0, 0.08)
        examples.append(
            (tree.beside(typical._replace(radius=typical.radius + shift, depth=typical.depth + shift)), *its)
        )
    return contact, alone, fit_scorer(examples, units[1], decay)


def fit_countable(examples, parts):
    """From how the other scorers divide each example."""
    rows = []
    for each in examples:
        if surveyed := survey([each.scene], 2, Scorers(*parts, None)):
            rows.append(([surveyed[1][0].summary()], [each.countable], [each.class_weight]))
        each.scene.memo.clear()
    return fit_scorer(rows, 16, 3e-3, 2)


def fit(examples):
    random = np.random.default_rng(0)
    cases = [
        case
        for each in examples
        if each.weight
        for case in cases_of(each.scene, each.ids, each.weight, random)
    ]
    parts = fit_parts(cases)
    return Scorers(*parts, fit_countable(examples, parts))


def write(scorers):
    rounded = np.vectorize(lambda weight: float(f"{weight:.5g}"))
    parts = {name: [rounded(part).tolist() for part in scorer] for name, scorer in scorers._asdict().items()}
    WEIGHTS.write_text(json.dumps(parts, separators=(",", ":")).replace("],", "],\n") + "\n", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    write(fit(corpus(parser.parse_args().folder)))
