"""The layers of a result: its labels, and the front that glows while it plays."""

from collections.abc import Iterable

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PALETTE, PixelClass, colour_table
from pcnn_desktop.engine.run import LONG_AGO, Run
from pcnn_desktop.workflow.picture.grid import Cut
from pcnn_desktop.workflow.picture.ink import BLACK, borders, grown, ink
from pcnn_desktop.workflow.picture.scene import Overlay

UNFIRED_SHADE = 0.4
"""How much darker the neurons that have yet to fire are, so that a front shines even on white."""
_EMBER, _FLASH = np.array((255, 196, 64)), np.array((255, 253, 232))


def label_colours(classes: Iterable[PixelClass], dtype: np.dtype) -> Bytes:
    """RGB for every label of a type. Past 255, the palette goes round again."""
    table = colour_table(classes)[:, :3]
    if dtype == np.uint8:
        return table
    cycle = colour_table()[1 : len(PALETTE) + 1, :3]
    return np.concatenate((table, cycle[np.arange(255, 2**16 - 1) % len(PALETTE)]))


def label_inks(colours: Bytes, overlay: Overlay, opacity: float, *, outdated: bool) -> Array:
    """The word for each label. Outlines are thin, so they get more ink. An outdated result is washed out."""
    shown = (colours + 2 * 150.0) / 3 if outdated else colours
    words = ink(shown, (opacity if overlay == "fill" else 1 - (1 - opacity) ** 4) * (0.8 if outdated else 1))
    words[0] = 0
    return words


def labels_layer(labels: Array, inks: Array, overlay: Overlay, cut: Cut, *, playing: bool) -> Array:
    """The labels of a cut's view. Outlines are found among the picture's own pixels, so they never break."""
    shown = cut.enlarge(labels)
    unfired = ink(BLACK, UNFIRED_SHADE * playing)
    if overlay == "fill":
        return np.append(unfired, inks[1:]).take(shown)
    width = cut.grid.line * (2 if cut.grid.scale >= 2 * cut.grid.line else 1)
    layer, on_border = (shown == 0) * unfired, borders(shown, width)
    layer[on_border] = np.append(unfired, inks[1:]).take(shown[on_border])
    return layer


def glow_layer(age: Bytes, run: Run, cut: Cut) -> Array:
    """The front in white, cooling through amber behind it, inside a faint halo.

    Zoomed out, a wave moves less than a pixel of the picture, so more of the waves before it glow too.
    """
    waves = len(run.timeline) / run.timeline.steps
    tail = 2.0 if run.free_running else float(np.clip(waves / 6, 2, min(6 * cut.view.stride, LONG_AGO)))
    cooling = np.rint(255 * np.clip(1 - np.arange(256) / tail, 0, 1) ** 2).astype(np.uint8)
    heat = cut.enlarge(cooling.take(age))
    near = grown(heat, cut.grid.line)
    heat = np.maximum(heat, np.maximum(near // 2, grown(near, cut.grid.line) // 5))
    share = np.linspace(0, 1, 256)
    return ink(_EMBER + (_FLASH - _EMBER) * share[:, None] ** 2, 0.88 * share).take(heat)
