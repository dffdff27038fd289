"""Whether a component's cuts have any evidence. Even a flat patch has a best division."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.objects.layer import fragments as column
from pcnn_desktop.objects.layer.borders import VALLEY_WEIGHT
from pcnn_desktop.objects.layer.merging import MISFIT
from pcnn_desktop.objects.layer.model import Typical
from pcnn_desktop.objects.layer.regions import Division

FAINT = 0.8
"""Cuts are not seen if their hints are below this share of the outline's slope. Where nothing shows, the
outline at their ends gives them about a half."""
NOISE_HINT, NOISE_STEP = 2.1, 0.2
"""Nor are they if their hints, and the steps in brightness from part to part, are below these multiples of
the hints within the parts. Cuts that follow pure noise give about 1.9 and 0.15."""
NARROW = 0.5
"""Cuts are necks if they are less deep than this share of the shallower part."""
IRREGULAR = 0.04
"""Parts are not ellipses if their misfit is above this. That of a square is 0.055."""
_FEW = 4
"""Fewer parts cannot tell a border from noise. The misfit is averaged with as many typical objects'."""


def cut_without_evidence(division: Division, typical: Typical) -> Array:
    """The components that are cut with no border to be seen, no narrow necks, and no ellipses for parts."""
    tree, chosen = division.regions.tree, division.chosen
    fragments, sums = tree.fragments, tree.sums
    owners = division.owners[: len(fragments.sums)]
    homes = np.zeros(len(sums), np.int32)
    homes[owners] = fragments.components
    sides = owners[fragments.ends]
    is_cut = sides[:, 0] != sides[:, 1]
    sides, cuts = sides[is_cut], fragments.contacts[is_cut]
    components, parts = np.unique(homes[sides]), sums[chosen]
    lengths, sizes = cuts[:, column.SIZE], parts[:, column.SIZE]

    def total(regions: Array, values: Array | None = None) -> Array:
        return np.bincount(homes[regions], values)[components]

    def along_cuts(sums_of_cuts: Array) -> Array:
        return total(sides[:, 0], sums_of_cuts) / total(sides[:, 0], lengths)

    def within_parts(sums_of_parts: Array) -> Array:
        return total(chosen, sums_of_parts) / total(chosen, sizes)

    hints, grain = along_cuts(_hints(cuts)), within_parts(_hints(parts))
    outline = parts[:, column.OUTLINE_SLOPE].sum() / (parts[:, column.OUTLINE].sum() + 1e-9)
    levels = sums[sides, column.BRIGHTNESS] / sums[sides, column.SIZE]
    steps, counts = along_cuts(lengths * abs(levels[:, 0] - levels[:, 1])), total(chosen)
    noise = (hints <= NOISE_HINT * grain) & (steps <= NOISE_STEP * grain) & (counts >= _FEW)
    necks = along_cuts(lengths * cuts[:, column.DEPTH] / sums[sides, column.DEPTH].min(axis=1))
    misfits = within_parts(sizes * np.exp(tree.shapes[chosen, MISFIT]))
    misfits = (counts * misfits + _FEW * np.exp(typical.misfit)) / (counts + _FEW)
    return components[(noise | (hints <= FAINT * outline)) & (necks > NARROW) & (misfits > IRREGULAR)]


def _hints(rows: Array) -> Array:
    return rows[:, column.SLOPE] + VALLEY_WEIGHT * rows[:, column.VALLEY]
