"""What lies just outside an outline, as samples that show a method where a border runs.

Strokes keep away from borders, and an outline samples only the inner side of one. A method that has seen no
halo takes it for object, and so fuses neighbours.
"""

import numpy as np
from scipy import ndimage

from pcnn_desktop.core.arrays import Array, Bytes, Mask

NEAR, FAR, LOOKED_AT = 1, 3.5, 5
"""In pixels. The first ring is left alone, since no outline is drawn more exactly than that."""
MOST_OUTLINES = 40
_EXAMPLES, _VOTERS, _MAJORITY = 200, 10, 0.6


def add_surroundings(
    pixels: Array, valid: Mask | None, outlines: Array, samples: Bytes, order: Array | None
) -> None:
    """Add to the samples of one plane, and give each new one the `order` of its outline.

    A pixel near an outline takes another class if it looks like that class's samples. So do those between,
    if only that class lies beyond them. Where another object touches the outline, nothing is added.
    """
    sampled = np.flatnonzero(samples)
    classes = np.unique(samples.flat[sampled])
    if len(classes) < 2:
        return
    members = [sampled[samples.flat[sampled] == number] for number in classes]
    chosen = np.concatenate([each[np.linspace(0, len(each) - 1, _EXAMPLES).astype(int)] for each in members])
    examples = _colours(pixels, *np.unravel_index(chosen, samples.shape)).reshape(len(classes), _EXAMPLES, -1)
    centre, within = (
        examples.mean(axis=(0, 1)),
        np.concatenate(examples - examples.mean(axis=1, keepdims=True)),
    )
    scatter = within.T @ within
    scatter += np.diag(0.1 * np.diag(scatter) + 1e-3 * examples.var(axis=(0, 1)) + 1e-30)
    whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T
    examples = (np.concatenate(examples) - centre) @ whitening

    boxes = [(number, box) for number, box in enumerate(ndimage.find_objects(outlines), 1) if box]
    for number, tight in boxes[:: -(-len(boxes) // MOST_OUTLINES) or 1]:
        box = tuple(slice(max(side.start - LOOKED_AT, 0), side.stop + LOOKED_AT) for side in tight)
        distance, nearest = ndimage.distance_transform_edt(outlines[box] != number, return_indices=True)
        ring = (distance > 0) & (distance <= LOOKED_AT) & (True if valid is None else valid[box])
        (rows, columns), feet, away = np.nonzero(ring), tuple(nearest[:, ring]), distance[ring]
        colours = (_colours(pixels, rows + box[0].start, columns + box[1].start) - centre) @ whitening
        guess = _vote(colours, examples, classes) * (outlines[box][ring] == 0)
        guess[guess == samples[box][feet]] = 0
        # Along the normal from each pixel of the outline: where another class starts, and the object ends.
        starts, ends, beyond = (
            np.full(ring.shape, np.inf),
            np.zeros(ring.shape),
            np.zeros(ring.shape, np.uint8),
        )
        np.minimum.at(starts, feet, np.where(guess, away, np.inf))
        np.maximum.at(ends, feet, np.where(guess, 0, away))
        outwards = np.argsort(away, kind="stable")
        outwards = outwards[guess[outwards] > 0]  # The farthest counts: nearer ones blend with the object.
        beyond[feet[0][outwards], feet[1][outwards]] = guess[outwards]
        guess = np.where(ends[feet] < starts[feet], beyond[feet], guess)
        new = (guess > 0) & (away > NEAR) & (away <= FAR) & (samples[box][ring] == 0)
        samples[box][rows[new], columns[new]] = guess[new]
        if order is not None:
            order[box][rows[new], columns[new]] = order[box][feet][new]


def _colours(pixels: Array, rows: Array, columns: Array) -> Array:
    """The mean of the 3 × 3 pixels around each of some, in each channel, without those that are no number."""
    near, (height, width) = np.arange(-1, 2), pixels.shape[:2]
    around = pixels[
        (rows[:, None, None] + near[:, None]).clip(0, height - 1),
        (columns[:, None, None] + near).clip(0, width - 1),
    ]
    return around.mean(axis=(1, 2), dtype=float, where=np.isfinite(around))


def _vote(colours: Array, examples: Array, classes: Array) -> Bytes:
    """The class of most of each colour's nearest examples, or 0 if none has a clear majority."""
    gaps = (examples**2).sum(axis=1) - 2 * colours @ examples.T
    voters = np.argpartition(gaps, _VOTERS, axis=1)[:, :_VOTERS] // _EXAMPLES
    votes = (voters[:, :, None] == np.arange(len(classes))).mean(axis=1)
    return classes[votes.argmax(axis=1)] * (votes.max(axis=1, initial=0) >= _MAJORITY)
