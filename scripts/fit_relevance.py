"""Fit the scorer that weighs the features, and write it to resources/competitive/relevance.json.

    python scripts/fit_relevance.py FOLDER

It raises the IoU that the evidence reaches from a few strokes or dabs, on generated scenes and on every other
image of FOLDER's sets that are not held out. Run it after any change to a feature or a measure. It needs
PyTorch, and takes some minutes.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from relevance_corpus import episodes, scenes

from pcnn_desktop.methods.competitive import constants
from pcnn_desktop.methods.competitive.relevance import WEIGHTS, measures, score, separability

UNITS, STEPS, RATE, DECAY = 24, 4000, 0.01, 0.05
GROUPS, EPISODES = 3, 6
"""A step takes so many episodes from each of so many groups."""
RESTRAINT = 0.002
"""The cost of a correction's square, which keeps a weight near its separability unless a change pays."""
SHARPNESS = 10
CENTRES, RIDGE = 48, 3e-4
"""Fewer centres than the method has, and a firmer ridge, for the fewer examples of an episode."""


def grouped(corpus):
    """Tensors of the episodes that have the same numbers of classes and features."""
    groups = defaultdict(list)
    for episode in corpus:
        scatters = episode.scatters
        weights = separability(scatters)
        arrays = vars(episode) | {
            "rows": measures(scatters, weights),
            "weights": weights,
            "spread": (scatters.within + scatters.between).diagonal(),
        }
        groups[scatters.means.shape].append(
            {name: np.float32(each) for name, each in arrays.items() if isinstance(each, np.ndarray)}
        )
    return [
        {name: torch.tensor(np.array([each[name] for each in group])) for name in group[0]}
        for group in groups.values()
    ]


def embedded(batch, each, overall):
    """The examples and then the queries in the space of `learn_metric`, before it drops any dimension."""
    weights = batch["weights"] * each.exp()
    size = (weights**2 * (batch["spread"] + 1) / 2).sum(1, True).sqrt()
    points = torch.cat([batch["examples"].flatten(1, 2), batch["queries"]], 1)
    return points * (overall.exp()[:, None] * weights / (size * constants.KERNEL_WIDTH))[:, None]


def evidence(batch, points):
    """That at the queries, when the classes weigh by the areas that they are first found to have."""
    classes, count = batch["examples"].shape[1:3]
    centres = (torch.arange(classes)[:, None] * count + torch.arange(max(CENTRES // classes, 8))).ravel()
    squares = points.square().sum(2)
    sums = 1 + squares[..., None] + squares[:, None, centres]
    likeness = 1 / torch.baddbmm(sums, points, points[:, centres].mT, alpha=-2).clamp(min=1)
    known, asked = likeness[:, : classes * count], likeness[:, classes * count :]
    targets = (torch.eye(classes) - 1 / classes).repeat_interleave(count, 0)

    def regress(sizes):
        weighted = (known * (sizes / sizes.sum(1, True) / count).repeat_interleave(count, 1)[..., None]).mT
        penalty = RIDGE * known[:, centres] + 2e-5 * torch.eye(len(centres))
        return asked @ torch.linalg.solve(weighted @ known + penalty, weighted @ targets)

    with torch.no_grad():
        found = torch.eye(classes)[regress(torch.ones(len(points), classes)).argmax(2)]
    return regress(((found * batch["areas"][..., None]).sum(1) + 0.01) ** constants.SIZE_EXPONENT)


def outcome(scorer, batch, sharpness=SHARPNESS):
    """Each episode's mean IoU, softened so that it has a gradient, and the scorer's corrections."""
    squares = batch["weights"] ** 2
    each, overall = score(scorer, batch["rows"], squares / squares.sum(1, True), torch.tanh)
    found = (sharpness * evidence(batch, embedded(batch, each, overall))).softmax(2)
    truth, areas = torch.eye(found.shape[2])[batch["layers"].long()], batch["areas"][..., None]
    both = (found * truth * areas).sum(1)
    return (both / (((found + truth) * areas).sum(1) - both + 1e-6)).mean(1), each


def fit(groups, random):
    inputs = groups[0]["rows"].shape[2]
    shapes = {"measures": (inputs, UNITS), "each": (UNITS,), "all": (UNITS,)}
    shapes |= dict.fromkeys(("own", "even", "weighted"), (UNITS, UNITS))
    scorer = {
        name: torch.tensor(np.float32(random.normal(0, 0.1 * (len(shape) - 1), shape)), requires_grad=True)
        for name, shape in shapes.items()
    }
    optimiser = torch.optim.AdamW(scorer.values(), RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)
    sizes = np.array([len(group["rows"]) for group in groups])
    for _ in range(STEPS):
        optimiser.zero_grad()
        for index in random.choice(len(groups), GROUPS, p=sizes / sizes.sum()):
            chosen = torch.tensor(random.integers(sizes[index], size=EPISODES))
            scores, each = outcome(scorer, {name: values[chosen] for name, values in groups[index].items()})
            (RESTRAINT * each.square().mean() - scores.mean()).backward()
        torch.nn.utils.clip_grad_norm_(scorer.values(), 0.3)
        optimiser.step()
        schedule.step()
    return scorer


def write(scorer):
    stored = {name: values.detach().double().numpy().round(3).tolist() for name, values in scorer.items()}
    WEIGHTS.write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    random = np.random.default_rng(0)
    corpus = (
        each for scene in scenes(parser.parse_args().folder, random) for each in episodes(*scene, random)
    )
    write(fit(grouped(corpus), np.random.default_rng(0)))


if __name__ == "__main__":
    main()
