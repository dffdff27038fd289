"""A project: images with their samples, the classes, and the method with its settings.

A project never changes. An edit makes a new one that shares all else, so a worker can read it safely and
undo costs only the difference.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any
from uuid import uuid4

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.limits import MAX_CLASSES
from pcnn_desktop.core.marked_image import MarkedImage, SharedIgnore
from pcnn_desktop.core.parameters import Settings, Value
from pcnn_desktop.methods.catalogue import DEFAULT_WITH_SAMPLES, DEFAULT_WITHOUT_SAMPLES
from pcnn_desktop.pipeline.channels import ChannelChoice, has_chosen
from pcnn_desktop.pipeline.recipe import takes_volumes


@dataclass(frozen=True, eq=False)
class ProjectImage(MarkedImage):
    """One image of a project, and what has been drawn on it.

    `truth` is (planes, height, width) with 0 where a pixel is not scored. `key` names the image through
    every edit.
    """

    truth: Bytes | None = None
    key: str = field(default_factory=lambda: uuid4().hex)
    true_objects: Array | None = None
    """Shaped like the truth, if that is one of objects: their ids."""


@dataclass(frozen=True, eq=False)
class Project:
    """`method` is None for the default. `settings` holds what the user has set, by method name.

    `batch` holds the Batch dialog's choices for this project, as plain values by name. `channels` are
    those to segment on.
    """

    images: tuple[ProjectImage, ...] = ()
    classes: tuple[PixelClass, ...] = (default_class(1), default_class(2))
    method: str | None = None
    settings: Mapping[str, Settings] = field(default_factory=dict)
    cleanup: Settings = field(default_factory=dict)
    ignore: SharedIgnore | None = None
    batch: Settings = field(default_factory=dict)
    channels: ChannelChoice = ()

    def image(self, key: str | None) -> ProjectImage | None:
        """The image with this key, if it is still here."""
        return next((each for each in self.images if each.key == key), None)

    def training_images(self, image: Image) -> tuple[ProjectImage, ...]:
        """The images whose samples apply to an image: those with as many channels, or the chosen ones."""

        def alike(other: Image) -> bool:
            return other.channels == image.channels or all(
                has_chosen(each, self.channels) for each in (image, other)
            )

        return tuple(each for each in self.images if each.marks and alike(each.image))

    def model_image(self, shown: ProjectImage | None = None) -> ProjectImage:
        """The image that stands for the project's model, of which it has one for each number of channels.

        That is the one `shown`, if any samples apply to it. Otherwise it is the first with samples, of those
        that apply to the first image or else of all.
        """
        if shown and self.training_images(shown.image):
            return shown
        alike = () if shown else self.training_images(self.images[0].image)
        return next((each for each in (*alike, *self.images) if each.marks), shown or self.images[0])

    def next_order(self) -> int:
        """The `Mark.order` of a stroke that is drawn now."""
        return 1 + max((mark.order for each in self.images for mark in each.marks), default=0)

    def method_for(self, image: Image) -> str:
        """The name of the method that segments an image."""
        return self.method or (
            DEFAULT_WITH_SAMPLES if self.training_images(image) else DEFAULT_WITHOUT_SAMPLES
        )

    def is_volume(self, project_image: MarkedImage) -> bool:
        """Whether an image's slices are segmented together. Samples on a plain image make them all 2-D."""
        images = [each.image for each in (project_image, *self.training_images(project_image.image))]
        return takes_volumes(self.method_for(images[0]), self.cleanup.get("volume"), images)

    def annotated(self, image: Image) -> Image:
        """An image as outlines and true objects are read for it: in 3-D if it is switched to that."""
        return image.as_volume() if self.settings_for(self.method_for(image)).get("volume") else image

    def settings_for(self, method: str) -> Settings:
        """What the user has set for a method and for the clean-up."""
        return {**self.settings.get(method, {}), **self.cleanup}

    def with_image(self, project_image: ProjectImage) -> "Project":
        """With an image in place of the one of its key, or else added at the end."""
        if self.image(project_image.key) is None:
            return replace(self, images=(*self.images, project_image))
        return replace(
            self,
            images=tuple(project_image if each.key == project_image.key else each for each in self.images),
        )

    def without_image(self, key: str) -> "Project":
        """Without an image and its samples."""
        return replace(self, images=tuple(each for each in self.images if each.key != key))

    def with_classes(self, classes: Iterable[PixelClass]) -> "Project":
        """With these classes, each in place of any that has its number."""
        by_number = {each.number: each for each in (*self.classes, *classes)}
        if len(by_number) > MAX_CLASSES:
            raise InputError(f"A project holds at most {MAX_CLASSES} classes. Delete one first.")
        return replace(self, classes=tuple(by_number[number] for number in sorted(by_number)))

    def without_class(self, number: int) -> "Project":
        """Without a class, its samples and its edited objects in every image. Deleted ones stay deleted."""
        images = tuple(
            replace(
                each,
                marks=tuple(mark for mark in each.marks if mark.label != number),
                edits=tuple(
                    replace(mark, label=0) if mark.label == number else mark
                    for mark in each.edits
                    if mark.label != number or not mark.object_id
                ),
            )
            for each in self.images
        )
        rest = replace(self, images=images, classes=tuple(c for c in self.classes if c.number != number))
        return rest.with_background(None) if self.cleanup.get("background_class") == number else rest

    def with_background(self, number: int | None) -> "Project":
        """With a class as the background, or none for 0. None leaves it to the names and the samples."""
        return self._with_cleanup("background_class", number)

    def with_volume(self, volume: bool | None) -> "Project":
        """With stacks taken as volumes, or slice by slice. None leaves it to each image's z step."""
        return self._with_cleanup("volume", volume)

    @property
    def reduction(self) -> int:
        """How many of an image's pixels lie along a side of one that is segmented."""
        return self.cleanup.get("reduction", 1)

    def with_reduction(self, reduction: int) -> "Project":
        """With another resolution to segment at."""
        return self._with_cleanup("reduction", None if reduction == 1 else reduction)

    def new_class(self) -> PixelClass:
        """A class to add: numbered after the others, or in the first gap once 255 is taken."""
        approvals = (each.approval for each in self.images if each.approval and each.approval.sampled)
        used = {each.number for each in chain(self.classes, *(approval.classes for approval in approvals))}
        last = max(used, default=0)
        return default_class(last + 1 if last < 255 else min(set(range(1, 256)) - used))

    def with_settings(self, method: str, **changes: Any) -> "Project":
        """With some of a method's settings changed. None puts one back to its default."""
        merged = {**self.settings.get(method, {}), **changes}
        kept = {name: value for name, value in merged.items() if value is not None}
        return replace(self, settings={**self.settings, method: kept})

    def _with_cleanup(self, name: str, value: Value) -> "Project":
        others = {key: each for key, each in self.cleanup.items() if key != name}
        return replace(self, cleanup=others if value is None else {**others, name: value})
