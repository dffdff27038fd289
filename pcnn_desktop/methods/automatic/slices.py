"""Enhancing a volume slice by slice, so that one threshold suits all the slices."""

import numpy as np

from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.parameters import Settings
from pcnn_desktop.core.progress import Progress, in_turn
from pcnn_desktop.engine.unfolding import Unfolding
from pcnn_desktop.methods.automatic import constants
from pcnn_desktop.methods.automatic.enhancement import Enhanced, enhance, prepared
from pcnn_desktop.methods.automatic.sides import stays_empty
from pcnn_desktop.methods.scaling import grey


def enhance_slices(
    volume: Plane, unfolding: Unfolding, settings: Settings, progress: Progress
) -> tuple[Plane, Enhanced, bool]:
    """The unfolded volume, its enhancement, and whether every slice is empty.

    Each slice gets a background of its own. Enhancing it brings its objects to 1, even if they are only the
    haze of those in other slices, so a faint slice is then turned down again.
    """
    name, objects, (depth, height, width) = settings["enhancement"], settings["objects"], volume.shape
    stimulus = np.full((depth, unfolding.pitch, width), constants.LOWEST, np.float32)
    valid, contrasts, found = np.zeros(stimulus.shape, bool), np.zeros(depth), {}
    for index, its_progress in in_turn(range(depth), progress):
        plane = prepared(own := volume.slice(index), name)
        valid[index, :height] = True if plane.valid is None else plane.valid
        if not stays_empty(plane, settings):
            enhanced = enhance(plane, name, objects or "bright", its_progress)
            stimulus[index, :height], found[index] = enhanced.stimulus, enhanced.found
            sides = [
                grey(own).pixels[valid[index, :height] & ((enhanced.stimulus > 0.5) == side)]
                for side in (True, False)
            ]
            contrasts[index] = abs(np.subtract(*map(np.median, sides))) if all(map(len, sides)) else 0
    if contrasts.any():
        shares = np.minimum(
            contrasts / (constants.FAINT_SLICE * np.quantile(contrasts[contrasts > 0], 0.9)), 1
        )
        for layer, share in zip(stimulus, shares, strict=True):
            layer += (share - 1) * (layer - constants.LOWEST)
    tall = Plane(stimulus.reshape(-1, width, 1), valid.reshape(-1, width))
    return (
        tall,
        Enhanced(tall.pixels[..., 0], objects == "dark", found.get(int(contrasts.argmax()), {})),
        not contrasts.any(),
    )
