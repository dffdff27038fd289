"""Giving the inputs the files of --samples, --outlines and --truth."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pcnn_desktop.batch.inputs import Input
from pcnn_desktop.batch.pairing import pair
from pcnn_desktop.cli.terminal import Terminal
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.marks import appended, marks_of
from pcnn_desktop.core.typed import keeping_z_step
from pcnn_desktop.files.samples import read_marks
from pcnn_desktop.project.importing import with_samples
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import recipe_of

_UNNAMED = PixelClass(255, "Outlines of no class", "#000000")


def read_input(source: Input, options: Namespace) -> Image:
    """An input with the axes and the pixel size that it is to be segmented with."""
    image = source.read(swap_axes=options.swap_axes)
    size = keeping_z_step(options.pixel_size, image.pixel_size) if options.pixel_size else image.pixel_size
    return replace(image, pixel_size=size)


def paired(given: Path, inputs: Sequence[Input], what: str, terminal: Terminal) -> dict[Input, Path]:
    """Pair a file, or those of a folder, with the inputs, and say how."""
    files, unused = pair(given, inputs)
    if len(inputs) > 1 or unused:
        owners = next(iter(files)).name if len(files) == 1 else f"{len(files)} of the {len(inputs)} images"
        terminal.say(f"{given} has the {what} of {owners}.")
    if unused:
        more = f" and {len(unused) - 1} more" * (len(unused) > 1)
        terminal.complain(f"Named after no input, and not used: {unused[0].name}{more} in {given}.")
    return files


def sampled_project(
    project: Project, options: Namespace, inputs: Sequence[Input], terminal: Terminal
) -> Project:
    """A project with the inputs that have samples or outlines added to it."""
    samples = paired(options.samples, inputs, "samples", terminal) if options.samples else {}
    outlines = {}
    if options.outlines:  # A file that is named after no image goes with the samples.
        outlines = paired(options.outlines, [*dict.fromkeys([*samples, *inputs])], "outlines", terminal)
    images = {each: ProjectImage(read_input(each, options).held()) for each in samples | outlines}
    project = replace(project, images=tuple(images.values()))
    for add, files in ((_with_samples, samples), (_with_outlines, outlines)):
        for source, path in files.items():
            project_image = project.image(images[source].key)
            assert project_image
            project = add(project, project_image, path)
    return project


def _with_samples(project: Project, project_image: ProjectImage, path: Path) -> Project:
    marks, classes = read_marks(path, project.annotated(project_image.image))
    project = with_samples(project, project_image.key, marks, classes)
    if not any(mark.order for mark in marks) and (added := project.image(project_image.key)):
        # Label images are all one stroke, whichever is read first.
        return project.with_image(replace(added, marks=tuple(replace(each, order=0) for each in added.marks)))
    return project


def _with_outlines(project: Project, project_image: ProjectImage, path: Path) -> Project:
    """Their classes are the file's, those of the samples in them, or that of other images' outlines."""
    from pcnn_desktop.files.outlines import read_outlines
    from pcnn_desktop.pipeline.outlines import outline_marks

    found = read_outlines(path, project.annotated(project_image.image), _UNNAMED, project.classes)
    if found.ids is None or not found.ids.any():
        raise InputError(f"{path.name} holds no objects: every pixel is 0. Choose another file.")
    if found.classes != (_UNNAMED,):
        return with_samples(
            project, project_image.key, marks_of(found.labels, None, found.ids), found.classes
        )
    outlined = {mark.label for each in project.images for mark in each.marks if mark.object_id}
    if not project_image.marks and len(outlined) == 1:
        marks = tuple(replace(each, label=min(outlined)) for each in marks_of(found.labels, None, found.ids))
    else:
        marks = outline_marks(project_image, found.ids, recipe_of(project, project_image.image))
    new = {mark.label for mark in marks} - {each.number for each in project.classes}
    project = project.with_classes(map(default_class, new))
    return project.with_image(replace(project_image, marks=appended(project_image.marks, marks)))
