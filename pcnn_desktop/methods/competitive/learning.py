"""From examples to evidence: what is added to the samples, and how much each example weighs."""

from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.methods.competitive.evidence import Evidence, lead
from pcnn_desktop.methods.competitive.features import Layout
from pcnn_desktop.methods.competitive.metric import learn_metric
from pcnn_desktop.methods.competitive.sampling import Examples
from pcnn_desktop.methods.competitive.scene import Grid

PM = RM = 0
MIX, MIXP, BAL, Q, W, SB, NP = 0.7, 0.5, 0.75, 0.2, 1.5, 0.8, 2000


def chance(examples: Examples, draw: int) -> Array:
    """A number from 0 to 1 for each example, which depends only on its lot and on `draw`."""
    return (examples.lot * 7919.0 ** (1 + draw / 10) * 1e3 % 1).astype(np.float32)


def with_borders(examples: Examples, layout: Layout) -> Examples:
    """Give half of the examples the coarse surroundings of another.

    Strokes keep to the middle of a region, so they never show how a class looks beside another. These
    stand-ins teach the evidence to trust the finest features that will do.
    """
    onset = np.where(chance(examples, 0) < MIXP, 5 * chance(examples, 1), 99)
    blend = MIX * np.clip((layout.level[:, None].astype(np.float32) - onset) / 2, 0, 1)
    features = examples.features
    return replace(examples, features=features + blend * (np.roll(features, 1, axis=1) - features))


def learn(examples: Examples, population: Array, prior: Array, balance=None) -> tuple[Evidence, Array]:
    """The evidence, and the weight of each feature in it."""
    origin, projection, weights = learn_metric(examples.features, examples.layer, population, prior)
    blank = Evidence(origin, projection, np.zeros(0), np.zeros(0))
    counts = np.bincount(examples.layer)
    return blank.taught(
        examples.features,
        examples.layer,
        (counts ** ((BAL if balance is None else balance) - 1))[examples.layer],
        len(counts),
    ), weights


def relearn(evidence: Evidence, examples: Examples, grid: Grid, verdict: Array, layout) -> Evidence:
    """Fit again, with the surer points of the grid as further examples. `verdict` is their evidence so far."""
    classes, points = len(verdict), grid.scattered(6000)
    layer, margin = lead(verdict.reshape(classes, -1)[:, points])
    area, taken = np.bincount(layer, minlength=classes), np.zeros(len(points), bool)
    for each in np.flatnonzero(area):
        sure = (layer == each) & (margin >= np.quantile(margin[layer == each], Q))
        taken[np.flatnonzero(sure)[: NP // classes]] = True
    if not taken.any():
        return evidence
    layer, counts = layer[taken], np.bincount(examples.layer)
    given = (counts ** (BAL - 1))[examples.layer]
    found = (area**SB / (np.bincount(layer, minlength=classes) + 5))[layer]
    rank = np.concatenate([np.linspace(0, 1, len(given)), np.linspace(0, 1, len(found))])
    order = np.argsort(rank, kind="stable")
    X = grid.features[:, points[taken]]
    if PM:
        X = with_borders(Examples(X, layer, np.random.default_rng(0).random(len(layer))), layout).features
    if RM:
        from pcnn_desktop.methods.competitive.metric import prior_weights

        o, pr, _ = learn_metric(
            np.hstack([examples.features, X]),
            np.concatenate([examples.layer, layer]),
            grid.features[:, points[:4000]],
            prior_weights(layout, None) * RM**layout.level,
        )
        evidence = replace(evidence, origin=o, projection=pr)
    return evidence.taught(
        np.hstack([examples.features, X])[:, order],
        np.concatenate([examples.layer, layer])[order],
        np.concatenate([given / given.sum(), W * found / found.sum()])[order],
        classes,
    )


JG, JO, JC = 0.12, 0.25, 1.0


def with_drift(examples: Examples, layout: Layout, population) -> Examples:
    from scipy.special import ndtri
    from pcnn_desktop.methods.competitive.exposure import gain_powers

    r = np.random.default_rng(0)
    n = len(examples.lot)
    c = layout.colour(1)
    col = layout.kind == 0
    gain = np.exp(JG * r.standard_normal(n))
    mid = (population[c].mean(1)[layout.component] * col)[:, None]
    off = r.standard_normal((len(c), n)) * JO * population[c].std(1)[:, None]
    off[1:] *= JC
    return replace(
        examples,
        features=(
            (examples.features - mid) * gain ** gain_powers(layout)[:, None]
            + mid
            + off[layout.component] * col[:, None]
        ).astype(np.float32),
    )
