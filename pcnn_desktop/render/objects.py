"""The layers of a result's objects: their colours, outlines and numbers, and the count."""

from collections.abc import Sequence

import numpy as np

from pcnn_desktop.analysis.object_scores import ObjectScores
from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.classes import PixelClass, colour_table
from pcnn_desktop.objects.neighbours import as_volume
from pcnn_desktop.pipeline.objects import UnitObjects
from pcnn_desktop.render.content import Legend, Look
from pcnn_desktop.render.grid import Grid, Resampling
from pcnn_desktop.render.results import label_colours
from pcnn_desktop.render.rgba import BLACK, WHITE, WORD, borders, grown, over, premultiplied

GROUP_COLOURS = ("#ff4fd8", "#3ddc84", "#ffe14d", "#4de1ff", "#ff7a45", "#b08cff")
LEFT_OUT, APPROVED = "#8c8c8c", "#2e9e5b"
SPURIOUS, MISSED = "#ff6a3d", "#3dc5ff"
MOST_CLASSES_LISTED = 4
MOST_NUMBERS = 20_000
TEXT_HEIGHT = 9
"""Of a digit, in pixels of a picture whose lines are one pixel wide."""


def object_colours(objects: UnitObjects, classes: Sequence[PixelClass], look: Look) -> Bytes:
    """RGB for each edited object, by id: its class's or its own, unless it is in a group or left out."""
    edited = objects.edited
    colours = label_colours(classes, edited.labels.dtype)[edited.components.classes]
    if look.colour_objects:  # By place and not by id, so that an edit recolours no other object.
        hues = (edited.boxes[:, : edited.labels.ndim] @ (0.618, 0.274, 0.437)[-edited.labels.ndim :]) % 1
        colours[1:] = 255 * np.clip(np.abs((hues[:, None] * 6 + (0, 4, 2)) % 6 - 3) - 0.7, 0.15, 1)
    for _, colour, members in _groups(objects):
        colours[1:][members] = tuple(bytes.fromhex(colour[1:]))
    colours[1:][~objects.kept] = tuple(bytes.fromhex(LEFT_OUT[1:]))
    return colours


def object_palette(colours: Bytes, look: Look, *, outdated: bool) -> Array:
    """The words of each object's inside and of its outline, (ids, 2). An outdated result is washed out."""
    tints = (colours + 2 * 150.0) / 3 if outdated else colours.astype(float)
    inside = premultiplied(tints, 0.75 * look.opacity * (look.overlay == "fill"))
    outline = premultiplied(0.75 * tints + 0.25 * 255, 1 - (1 - look.opacity) ** 4)
    return np.column_stack((inside, outline)) * (np.arange(len(colours)) > 0)[:, None]


def objects_layer(ids: Array, palette: Array, resampling: Resampling) -> Array:
    """The objects of a section. Outlines are found among the picture's own pixels, so they never break."""
    grid, shown = resampling.grid, resampling.of(ids)
    return palette.take(2 * shown + borders(shown, grid.line * (2 if grid.scale >= 3 * grid.line else 1)))


def with_numbers(layer: Array, objects: UnitObjects, plane: int, grid: Grid, least: float) -> Array:
    """A layer with their numbers on the counted objects, if the larger are `least` pixels across on it."""
    extent, ids = objects.unit.view, plane_ids(objects, plane)
    boxes = objects.edited.boxes.reshape(-1, 2, objects.labels.ndim)[:, :, -2:]
    corner = np.array((extent.top, extent.left)) * grid.scale - (grid.top, grid.left)
    shown = boxes * grid.scale * extent.stride + corner
    across = (shown[:, 1] - shown[:, 0]).mean(axis=1) / grid.line
    if not objects.kept.any() or np.percentile(across[objects.kept], 75) < least:
        return layer
    size = grid.line * (2 if across[objects.kept].min() > 12 * TEXT_HEIGHT else 1)
    margin, large = 3 * TEXT_HEIGHT * size, across >= 1.5 * TEXT_HEIGHT
    in_sight = (shown[:, 1] > -margin) & (shown[:, 0] < np.add((grid.height, grid.width), margin))
    chosen, numbers = np.flatnonzero(objects.kept & large & in_sight.all(axis=1)), np.cumsum(objects.kept)
    if not len(chosen):
        return layer
    # Some versions of OpenCV shade a letter otherwise where the array's edge cuts it.
    text = np.zeros((len(layer) + 4 * margin, layer.shape[1]), np.uint8)
    for index in chosen[:MOST_NUMBERS].tolist():
        if place := _inner_pixel(ids, index + 1, boxes[index]):
            row, column = np.add(place, 0.5) * grid.scale * extent.stride + corner
            _write(text, str(numbers[index]), row + 2 * margin, column, size, centred=True)
    return over(layer, _lettering(text[2 * margin : -2 * margin], grid.line))


def count_legend(objects: UnitObjects, classes: Sequence[PixelClass]) -> Legend:
    """How many objects each class and each group has, and how many the filters leave out."""
    kept, names = objects.kept, {each.number: each.name for each in classes}
    numbers, counts = np.unique(objects.edited.components.classes[1:][kept], return_counts=True)
    total, table = int(counts.sum()), colour_table(classes)
    legend = [
        (
            f"{names.get(number, f'Class {number}')}: {_objects(count)}",
            f"#{table[number, :3].tobytes().hex()}",
        )
        for number, count in zip(numbers.tolist(), counts.tolist(), strict=True)
        if number < len(table)
    ]
    if not 0 < len(legend) == len(numbers) <= MOST_CLASSES_LISTED:
        legend = [(_objects(total), LEFT_OUT)]
    for name, colour, members in _groups(objects):
        count = np.count_nonzero(members & kept)
        legend.append((f"{name}: {count:,} ({100 * count / max(total, 1):.0f}%)", colour))
    if objects.unit.inner:
        legend = [(f"{words} around the view", colour) for words, colour in legend]
    if not kept.all():
        legend.append((f"Left out: {len(kept) - total:,}", LEFT_OUT))
    return (*legend, ("Approved", APPROVED)) if objects.edited.approval else tuple(legend)


def errors_layer(ids: Array, true_ids: Array, scores: ObjectScores, resampling: Resampling) -> Array:
    """Objects that match none are filled, true ones that were missed are outlined, and the rest are faint."""
    found, true, line = resampling.of(ids), resampling.of(true_ids), resampling.grid.line
    layer = (borders(found, line) & (found > 0)) * premultiplied(WHITE, 0.5)
    layer[np.isin(found, scores.spurious)] = premultiplied(SPURIOUS, 0.55)
    layer[np.isin(true, scores.missed) & borders(true, 2 * line)] = premultiplied(MISSED)
    return layer


def error_legend(scores: ObjectScores) -> Legend:
    """How many objects have each colour of the `errors_layer`."""
    return (
        (f"Matched: {scores.matched:,}", "#c8c8c8"),
        (f"Matching no true object: {len(scores.spurious):,}", SPURIOUS),
        (f"Missed: {len(scores.missed):,}", MISSED),
    )


def write_legend(rgb: Bytes, legend: Legend) -> None:
    """Write a legend into the bottom left corner of a picture, if it has room."""
    size = max(1, min(rgb.shape[:2]) // 500)
    line = round(1.8 * TEXT_HEIGHT * size)
    text = np.zeros((line * len(legend) + line // 4, rgb.shape[1]), np.uint8)
    for index, (words, _) in enumerate(legend):
        _write(text, words, (index + 0.6) * line, 1.2 * line, size, centred=False)
    width = int(np.flatnonzero(text.any(axis=0)).max(initial=0)) + line // 3
    if not legend or 3 * len(text) > len(rgb) or width > 0.8 * rgb.shape[1]:
        return
    card = rgb[-len(text) :, :width]
    card[:] = np.maximum(card // 4, text[:, :width, None])
    for index, (_, colour) in enumerate(legend):
        top, side = round((index + 0.3) * line), round(0.6 * line)
        card[top : top + side, line // 3 : line // 3 + side] = tuple(bytes.fromhex(colour[1:]))


def plane_ids(objects: UnitObjects, plane: int) -> Array:
    """The ids, before any filter, on a plane of the image. A unit of one plane has only that."""
    slices = as_volume(objects.edited.components.ids)
    return slices[plane - objects.unit.planes.start if len(slices) > 1 else 0]


def _objects(count: int) -> str:
    return f"{count:,} object{'s' * (count != 1)}"


def _groups(objects: UnitObjects) -> list[tuple[str, str, Mask]]:
    from pcnn_desktop.objects.selection import group_names  # It loads Numba.

    return [
        (name, GROUP_COLOURS[index % len(GROUP_COLOURS)], objects.selection.found_columns[name] == "yes")
        for index, name in enumerate(group_names(objects.settings))
    ]


def _inner_pixel(ids: Array, number: int, box: Array) -> tuple[int, int] | None:
    """The middle one of an object's pixels on its middle row, which lies in it whatever its shape."""
    (top, left), (bottom, right) = box.tolist()
    step = 1 + (bottom - top) // 64
    rows = np.flatnonzero((ids[top:bottom:step, left:right] == number).any(axis=1))
    if not len(rows):
        return None
    row = top + step * int(rows[len(rows) // 2])
    columns = np.flatnonzero(ids[row, left:right] == number)
    return row, left + int(columns[len(columns) // 2])


def _write(text: Bytes, words: str, row: float, column: float, size: int, *, centred: bool) -> None:
    import cv2

    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = size * TEXT_HEIGHT / 22
    (width, _), _ = cv2.getTextSize(words, font, scale, size)
    origin = round(column - centred * width / 2), round(row + size * TEXT_HEIGHT / 2)
    cv2.putText(text, words, origin, font, scale, (255,), size, cv2.LINE_AA)


def _lettering(text: Bytes, line: int) -> Array:
    """White letters with a dark edge, from their coverage."""
    shares, layer = np.linspace(0, 1, 256), np.zeros(text.shape, WORD)
    edge = grown(text, line)
    near = edge > 0
    dark = premultiplied(np.tile(BLACK, (256, 1)), 0.85 * shares**0.5).take(edge[near])
    light = premultiplied(np.tile(WHITE, (256, 1)), shares).take(text[near])
    layer[near] = over(dark[None], light[None])[0] if len(dark) else 0
    return layer
