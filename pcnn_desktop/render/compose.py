"""Stacking the layers of a picture."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from pcnn_desktop.analysis.contrast import automatic_contrast, planes_sampled, sample_of
from pcnn_desktop.analysis.matching import as_truth
from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.view import View
from pcnn_desktop.pipeline.object_scoring import match_unit, true_ids_of
from pcnn_desktop.project.painting.drawing import shared_marks
from pcnn_desktop.render import errors, fields, objects, results, samples
from pcnn_desktop.render.content import ColourBar, Legend, Picture, PictureContent
from pcnn_desktop.render.grid import Grid, Resampling
from pcnn_desktop.render.projection import silhouettes
from pcnn_desktop.render.rgba import bytes_of, over
from pcnn_desktop.render.tones import StoredValues, image_layer, view_to_read

Kept = TypeVar("Kept")


def compose(content: PictureContent, grid: Grid) -> Picture:
    """One picture."""
    return Composer().compose(content, grid)


class Composer:
    """Keeps the layers of its last picture, and redraws only those that change. Use it from one thread."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def compose(self, content: PictureContent, grid: Grid) -> Picture:
        """The picture of some content on a grid."""
        stack = _Stack(content, grid, self._kept)
        rgba = bytes_of(reduce(over, stack.layers()))
        self._kept = stack.kept
        return Picture(grid, rgba, stack.bar, stack.values, stack.legend, stack.missing, stack.stored)


class _Stack:
    """The layers of one picture. Each is kept under a key that holds all that it depends on."""

    def __init__(self, content: PictureContent, grid: Grid, earlier: dict[Hashable, Any]) -> None:
        self.content, self.look, self.grid, self.earlier = content, content.look, grid, earlier
        self.section, self.size = content.shown, content.shown.size
        self.plane_key = content.project_image.image, self.section
        self.kept: dict[Hashable, Any] = {}
        self.bar: ColourBar | None = None
        self.values: Array | None = None
        self.legend: Legend = ()
        self.missing = ""
        image = content.project_image.image
        view = view_to_read(image, self.size, grid)
        self.stored = self._keep(
            lambda: StoredValues(self.section.read(image, view), view, self.size), self.plane_key, view
        )
        self.resampling = self._keep(lambda: content.resampling(grid), content.result, self.section, grid)

    def layers(self) -> Iterator[Array]:
        """From the bottom up. Nothing tints colours that a bar or a legend explains."""
        content, look = self.content, self.look
        field = self._field() if content.result else None
        if field is None or not self.resampling.fills_grid:
            yield self._image()
        if field is not None:
            yield field
        analysis = self._analysis() if content.result and field is None else None
        if analysis is not None:
            yield analysis
        plain = field is None and analysis is None
        if content.result and look.show_result and (plain or look.overlay == "outline"):
            finished = plain and content.frame is None
            as_objects = finished and look.show_objects
            if as_objects and content.objects_found and not content.objects.unit.is_preview:
                yield self._objects()
            else:
                yield self._result(
                    playing=plain and not finished, clear=as_objects and not content.objects_found
                )
        yield from self._marks(hollow=not plain)

    def _keep(self, compute: Callable[[], Kept], *key: Hashable) -> Kept:
        self.kept[key] = self.earlier[key] if key in self.earlier else compute()
        return self.kept[key]

    def _image(self) -> Array:
        image, plane = self.content.project_image.image, self.content.plane
        given, channel = self.look.contrast, self.look.channel
        automatic = self._keep(
            lambda: automatic_contrast(sample_of(image, plane)),
            "contrast",
            image,
            planes_sampled(image, plane),
        )
        contrast = np.array([given] * image.channels) if given else automatic
        key = "image", self.plane_key, self.grid, given, channel
        return self._keep(
            lambda: image_layer(self.stored, self.grid, contrast, image.channel_colours, channel), *key
        )

    def _field(self) -> Array | None:
        if not (name := self.look.field):
            return None
        content, run = self.content, self.content.run
        layer = content.layer
        if name in fields.USES and run.labels.ndim == 2:
            whole, bar = self._keep(lambda: fields.use_of(content, name), "use", run, name)
            if name == "edges":  # Zoomed out, a thin line would fall between the pixels that are shown.
                whole = self._keep(
                    partial(fields.widened, whole, self.resampling.gap), "edges", run, self.resampling.gap
                )
            return self._coloured(lambda view: whole[view.slices], bar, fields.field_layer)
        if name in run.fields:
            bar = self._keep(lambda: fields.field_bar(run, name, layer), "bar", run, name, layer)
            index = content.field_index
            return self._coloured(
                lambda view: run.field(name, index, view, layer), bar, fields.field_layer, index
            )
        self.missing = f"{fields.TITLES[name]}: not in this method"
        return None

    def _analysis(self) -> Array | None:
        content = self.content
        if content.against:
            return self._difference(content.against)
        true_objects = content.project_image.true_objects
        if (
            self.look.show_errors
            and true_objects is not None
            and self.look.show_objects
            and self.content.objects_found
            and content.frame is None
        ):
            return self._object_errors(true_objects)
        if self.look.show_errors and content.project_image.truth is not None:
            return self._errors(content.project_image.truth)
        if not self.look.show_uncertainty:
            return None
        run = content.run
        if run.uncertainty(View.pixel(*[0] * run.labels.ndim)) is None:
            self.missing = "Uncertainty: not in this method"
            return None
        bar = self._keep(lambda: fields.uncertainty_bar(run), "uncertainty", run)
        return self._coloured(run.uncertainty, bar, fields.uncertainty_layer)

    def _coloured(
        self,
        read: Callable[[View], Any],
        bar: ColourBar,
        colour: Callable[[Array, ColourBar], Array],
        frame: int | None = None,
    ) -> Array:
        def draw() -> tuple[Array, Array]:
            values = read(self.resampling.view_of(self.content.labels))
            return self.resampling.enlarge(values), self.resampling.enlarge(colour(values, bar))

        self.values, layer = self._keep(draw, "values", bar, self.resampling, frame)
        self.bar = bar
        return layer

    def _errors(self, whole_truth: Array) -> Array:
        content, resampling = self.content, self.resampling
        planes, key = content.planes, (content.result, content.project_image, content.plane)
        truth = whole_truth[planes.start : planes.stop, *content.extent.slices].reshape(content.labels.shape)

        def prepare() -> tuple[Array | None, Array]:
            lookup = None if content.sampled else as_truth(content.labels, truth)
            image, plane = content.project_image.image, content.plane
            return lookup, errors.class_brightness(image, plane, whole_truth[plane])

        def draw() -> Array:
            labels = _labels(content, resampling)
            # A neuron that is ignored, or has not fired, has made no error.
            scored = truth[resampling.view_of(truth).slices] * (labels > 0)
            return resampling.enlarge(
                errors.error_kinds(labels if lookup is None else lookup[labels], scored, brightness)
            )

        lookup, brightness = self._keep(prepare, "truth", key)
        kinds = self._keep(draw, "errors", key, resampling, content.frame)
        self.legend = errors.ERROR_LEGEND[: 3 if (kinds == errors.OTHER).any() else 2]
        return errors.marked_layer(kinds, errors.ERROR_LEGEND)

    def _difference(self, other: PictureContent) -> Array:
        content = self.content

        def both(grid: Grid) -> Iterator[Array]:
            for each in (content, other):
                yield each.resampling(grid).of(each.labels)

        def pair() -> tuple[Array, Array]:
            """Lookups that put both runs' labels in common numbers. The users' classes already are."""
            same = np.arange(2**16)
            if content.sampled and other.sampled:
                return same, same
            ours, theirs = both(Grid.over(View.whole(self.size), min(max(self.size), 1024)))
            return errors.common_numbers(ours, theirs)

        lookups = self._keep(pair, "pairing", content.result, other.result, self.section)
        ours, theirs = (lookup.take(labels) for lookup, labels in zip(lookups, both(self.grid), strict=True))
        self.legend = errors.DIFFERENCE_LEGEND
        return errors.marked_layer((ours != theirs).view(np.uint8), self.legend)

    def _result(self, *, playing: bool, clear: bool) -> Array:
        """With `clear` the background is not tinted, as it will not be once the objects are there."""
        content, look, resampling = self.content, self.look, self.resampling
        by_object = playing and content.run.labels.dtype == np.int32
        classes, dtype = ((), np.dtype(np.uint8)) if by_object else (content.classes, content.labels.dtype)
        style = classes, dtype, look.overlay, look.opacity, content.outdated, playing
        background = content.result.background if clear and content.result else 0

        def mix() -> Array:
            colours = results.label_colours(classes, dtype)
            palette = results.result_palette(colours, look, outdated=content.outdated, playing=playing)
            palette[background] = palette[0]
            return palette

        def draw() -> Array:
            if not playing:
                return results.result_layer(
                    _labels(content, resampling), None, palette, look.overlay, resampling
                )
            frame = content.run.frame(content.index, resampling.view_of(content.labels))
            heat = results.front_heat(frame.age, content.run, resampling)
            labels = np.where(frame.labels, frame.labels % 255 + 1, 0) if by_object else frame.labels
            return results.result_layer(labels, heat, palette, look.overlay, resampling)

        palette = self._keep(mix, "palette", style, background)
        return self._keep(draw, "result", content.result, content.frame, resampling, style, background)

    def _object_errors(self, true_objects: Array) -> Array:
        stage = self.content.objects
        scores = self._keep(
            lambda: match_unit(stage, true_objects), "matches", stage, self.content.project_image
        )
        self.legend = objects.error_legend(scores)
        true_ids = true_ids_of(stage, true_objects)
        return self._keep(
            lambda: objects.errors_layer(stage.counted.ids, true_ids, scores, self.resampling),
            "object errors",
            stage,
            self.content.project_image,
            self.resampling,
        )

    def _objects(self) -> Array:
        content, look, stage = self.content, self.look, self.content.objects
        style = stage, content.classes, look.overlay, look.opacity, look.colour_objects, content.outdated

        def mix() -> tuple[Array, Legend]:
            colours = objects.object_colours(stage, content.classes, look)
            palette = objects.object_palette(colours, look, outdated=content.outdated)
            return palette, objects.count_legend(stage, content.classes)

        def draw() -> Array:
            # With a margin, outlines and numbers carry on from one band of an export into the next.
            grid, margin = self.grid, 2 * self.grid.line
            corner, sides = (
                (grid.top - margin, grid.left - margin),
                (grid.height + 2 * margin, grid.width + 2 * margin),
            )
            wider = replace(self.resampling, grid=Grid(*corner, *sides, grid.scale, grid.line))
            layer = objects.objects_layer(stage.edited.components.ids, palette, wider)
            if self.section.kind == "projection" and content.labels.ndim == 3:
                outlined = silhouettes(stage.edited.components.ids, wider)
                layer = np.where(outlined, palette[outlined, 1], layer)
            if self.section.kind == "XY":
                layer = objects.with_numbers(layer, stage, content.plane, wider.grid, look.numbers_from)
            return layer[margin:-margin, margin:-margin]

        palette, self.legend = self._keep(mix, "object palette", style)
        return self._keep(draw, "objects", style, self.resampling, look.numbers_from)

    def _marks(self, *, hollow: bool) -> Iterator[Array]:
        content, grid, shown = self.content, self.grid, self.look.show_samples
        marked, classes = content.project_image, content.project.classes
        regions = (*shared_marks(content.project, marked), *marked.ignore) if shown else ()
        ignored = self._keep(
            lambda: self.section.marks(regions, every_plane=True), "regions", self.section, regions
        )
        marks = (
            self._keep(lambda: self.section.marks(marked.marks), self.section, marked.marks) if shown else ()
        )

        def sampled() -> Array:
            labels = samples.marked(marks, grid, self.size)
            if hidden is not None:
                labels *= ~hidden
            layer = samples.samples_layer(labels, classes, grid.line, hollow=hollow)
            if any(mark.object_id for mark in marks):
                samples.draw_outlines(
                    layer, labels, marks, classes, Resampling(grid, Section.plain(self.size))
                )
            return layer

        key = self.plane_key, ignored, grid
        hidden = self._keep(lambda: samples.ignored(self.stored, ignored, grid), "ignored", key)
        if marks:
            yield self._keep(sampled, "samples", key, marks, classes, hollow)
        if hidden is not None:
            yield self._keep(lambda: samples.hatch_layer(hidden, grid), "hatch", key)


def _labels(content: PictureContent, resampling: Resampling) -> Array:
    view = resampling.view_of(content.labels)
    return (
        content.labels[view.slices]
        if content.frame is None
        else content.run.frame(content.index, view).labels
    )
