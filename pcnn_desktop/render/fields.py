"""A run's fields, its uses and its uncertainty, as colours with a bar that explains them."""

import numpy as np

from pcnn_desktop.analysis.contrast import some_values, usual_range
from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import FIELDS, Run
from pcnn_desktop.engine.stages import LEAD_FIELDS, STAGES
from pcnn_desktop.render.content import ColourBar, PictureContent
from pcnn_desktop.render.rgba import levels, premultiplied

USES = {"edges": "Edge map", "smoothed": "Smoothed image"}
LEADS = {name: f"Lead after {STAGES[stage].title.lower()}" for name, stage in LEAD_FIELDS.items()}
TITLES = FIELDS | USES | {"output": "Plug-in's image"} | LEADS
"""The title of everything that can be shown in place of the image."""

NO_VALUE = "#3a3d44"
_FRAMES_SAMPLED = 8
_SURE_LEAD = 8
"""All stages share one bar, so that they can be compared."""


def field_bar(run: Run, name: str, layer: int | None) -> ColourBar:
    """One bar for a field through a whole run, so that a colour means the same in every frame."""
    last = len(run.timeline) - 1
    if name == "arrival":
        return ColourBar(TITLES[name], 0, max(last, 1), _colour_map("plasma"))
    if name in LEADS:
        return _diverging_bar(TITLES[name], -_SURE_LEAD, _SURE_LEAD)
    view = View.of(run.labels.shape, 128)
    frames = np.unique(np.geomspace(1, last + 1, _FRAMES_SAMPLED).round().astype(int) - 1)
    values = np.concatenate([run.field(name, int(frame), view, layer).ravel() for frame in frames])
    values = values[np.isfinite(values)]
    low, high = usual_range(values) if len(values) else (0, 1)
    if name == "margin" or (name == "energy" and low < 0 < high):
        return _diverging_bar(TITLES[name], low, high)
    return ColourBar(TITLES[name], low, high, _colour_map("gray" if name == "output" else "viridis"))


def use_of(content: PictureContent, name: str) -> tuple[Array, ColourBar]:
    """One of USES for the whole plane, and its bar."""
    from pcnn_desktop.analysis import uses

    plane = content.project_image.image.overview(content.plane, content.extent)
    whole = uses.edge_map(content.run) if name == "edges" else uses.smoothed(content.run, plane)
    low, high = usual_range(some_values(Plane(whole[..., None], plane.valid)))
    return whole, ColourBar(TITLES[name], low, high, _colour_map("gray"))


def widened(edges: Bytes, width: int) -> Array:
    """An edge map, whose lines are two pixels wide, with lines of at least `width`."""
    import cv2

    return cv2.dilate(edges, np.ones((width - 1, width - 1), np.uint8)) if width > 2 else edges


def uncertainty_bar(run: Run) -> ColourBar:
    """The bar of a run's uncertainty. It starts near the median, so that the least sure places stand out."""
    values = np.asarray(run.uncertainty(View.of(run.labels.shape, 128)))
    low = min(np.floor(10 * np.median(values)) / 10, 0.9)
    return ColourBar("Uncertainty", float(low), 1, _colour_map("inferno", np.linspace(0.1, 0.97, 256)))


def field_layer(values: Array, bar: ColourBar) -> Array:
    """Values in a bar's colours, and in grey where there is none."""
    layer = premultiplied(bar.colours).take(levels(values, bar.low, bar.high))
    layer[np.isnan(values)] = premultiplied(NO_VALUE)
    return layer


def uncertainty_layer(values: Array, bar: ColourBar) -> Array:
    """The uncertainty as a veil, through which the image shows where the method is sure."""
    return premultiplied(bar.colours, np.linspace(0.3, 1, 256) ** 0.7).take(levels(values, bar.low, bar.high))


def _diverging_bar(title: str, low: float, high: float) -> ColourBar:
    """Blue below 0 and red above. Each side reaches its full colour, however unequal they are."""
    reach = max(-low, high)
    low, high = min(low, -reach / 4), max(high, reach / 4)
    shares = np.interp(np.linspace(low, high, 256), (low, 0, high), (0.03, 0.5, 0.97))
    return ColourBar(title, low, high, _colour_map("RdBu_r", shares))


def _colour_map(name: str, shares: Array | None = None) -> Bytes:
    from matplotlib import colormaps

    return colormaps[name](np.linspace(0, 1, 256) if shares is None else shares, bytes=True)[:, :3]
