"""Samples and models, to and from files of their own."""

import math
from functools import partial
from pathlib import Path

from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_PLANE_PIXELS
from pcnn_desktop.core.marks import Mark, marks_of
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.files.suffixes import MODEL_SUFFIX, ROI_SUFFIXES
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets import questions
from pcnn_desktop.project.importing import with_samples
from pcnn_desktop.project.segmenting import model_of

OUTLINE_FILES = "Id images and shapes (*.png *.tif *.tiff *.zip *.roi *.geojson *.json);;All files (*)"


def install(shell: Shell) -> None:
    """Add the commands. ROIs that are opened or dropped become samples too."""
    session = shell.session

    def choose() -> None:
        for path in shell.ask_open(
            "Load samples", "Labels and shapes (*.png *.tif *.tiff *.h5 *.zip *.roi *.geojson);;All files (*)"
        ):
            load_samples(shell, path)

    def choose_outlines() -> None:
        for path in shell.ask_open("Load outlines", OUTLINE_FILES):
            _load_outlines(shell, path)

    shell.commands.add(
        Command(
            "load-outlines", "Load outlines…", "File", 215,
            "Add whole objects to learn from: an id image, ROIs or GeoJSON", choose_outlines,
            enabled=lambda: session.project_image,
        ),
        Command(
            "load-samples", "Load samples…", "File", 210, "Add samples from a label image, ROIs or GeoJSON",
            choose, enabled=lambda: session.project_image,
        ),
        Command(
            "save-samples", "Save samples…", "File", 220,
            "Save this image's samples as a label image or ImageJ ROIs", partial(_save_samples, shell),
            enabled=lambda: session.project_image and session.project_image.marks,
        ),
        Command(
            "save-model", "Save model…", "File", 230, "Save the fitted model, for the pcnn command or Python",
            partial(_save_model, shell), enabled=lambda: session.project_image,
        ),
    )  # fmt: skip
    shell.openers.update(dict.fromkeys((*ROI_SUFFIXES, ".geojson"), partial(load_samples, shell)))


def load_samples(shell: Shell, path: Path, into: PixelClass | None = None) -> None:
    """Add a file's samples to the image on screen."""
    session, project, project_image = shell.session, shell.session.project, shell.session.project_image
    if project_image is None:
        session.fail(InputError(f"{path.name} holds samples. Open the image that they were drawn on first."))
        return

    def read(progress: Progress) -> tuple[tuple[Mark, ...], tuple[PixelClass, ...]]:
        from pcnn_desktop.files.samples import read_marks

        marks, classes = read_marks(path, project.annotated(project_image.image), into)
        if not marks:
            raise InputError(f"{path.name} holds no samples: every pixel is 0. Choose another file.")
        return marks, classes

    def add(found: tuple[tuple[Mark, ...], tuple[PixelClass, ...]]) -> None:
        try:
            session.edit("Load samples", with_samples(session.project, project_image.key, *found))
        except InputError as error:
            session.fail(error)

    def failed(error: Exception) -> None:
        from pcnn_desktop.files.roi_classes import UnnamedRois

        chosen = next(
            (each for each in session.project.classes if each.number == session.display.label), None
        )
        if not (isinstance(error, UnnamedRois) and chosen):
            session.fail(error)
        elif questions.ask(
            shell,
            f"Add these ROIs to {chosen.name}?",
            f"Those in {path.name} have no name or group that gives their class.",
            "Add",
        ):
            load_samples(shell, path, chosen)

    session.tasks.submit(read, add, failed, title="Loading samples")


def _load_outlines(shell: Shell, path: Path) -> None:
    """They join the chosen class, unless that is the background or the file gives them classes."""
    session, project, project_image = shell.session, shell.session.project, shell.session.project_image
    assert project_image
    background = (
        session.outcome.objects.edited.background if session.outcome and session.outcome.objects else 0
    )
    sampled = {mark.label for each in project.images for mark in each.marks}
    if len(sampled) == 1 and not any(mark.object_id for each in project.images for mark in each.marks):
        background = min(sampled)  # A lone stroke is of what lies between the outlines.
    others = [each for each in project.classes if each.number != background] or [project.new_class()]
    into = next((each for each in others if each.number == session.display.label), others[0])

    def read(progress: Progress) -> tuple[tuple[Mark, ...], tuple[PixelClass, ...]]:
        from pcnn_desktop.files.outlines import read_outlines

        found = read_outlines(path, project.annotated(project_image.image), into, project.classes)
        if not (marks := marks_of(found.labels, None, found.ids)):
            raise InputError(f"{path.name} holds no objects: every pixel is 0. Choose another file.")
        return marks, found.classes

    def add(found: tuple[tuple[Mark, ...], tuple[PixelClass, ...]]) -> None:
        try:
            session.edit("Load outlines", with_samples(session.project, project_image.key, *found))
        except InputError as error:
            session.fail(error)
        else:
            count, names = (
                len({mark.object_id for mark in found[0]}),
                ", ".join(each.name for each in found[1]),
            )
            session.told.emit(f"Loaded {count:,} outline{'s' * (count != 1)} of {names}")

    session.tasks.submit(read, add, title="Loading outlines")


def _save_samples(shell: Shell) -> None:
    project, project_image = shell.session.project, shell.session.project_image
    assert project_image
    image, filters = project_image.image, ["Label image, TIFF (*.tif *.tiff)", "ImageJ ROIs (*.zip)"]
    if image.planes == 1:
        filters.insert(0, "Label image, PNG (*.png)")
    name = f"{image.stem}-samples{'.png' if image.planes == 1 else '.tif'}"
    if math.prod(image.shape) > MAX_PLANE_PIXELS:
        name, filters = f"{image.stem}-samples.zip", filters[-1:]

    def write(path: Path, progress: Progress) -> None:
        from pcnn_desktop.files.samples import write_marks

        write_marks(path, project_image, project.classes)

    shell.save_file("Save samples", name, ";;".join(filters), write)


def _save_model(shell: Shell) -> None:
    project, project_image = shell.session.project, shell.session.project_image
    assert project_image
    shell.save_file(
        "Save model",
        project_image.image.stem + MODEL_SUFFIX,
        f"PCNN models (*{MODEL_SUFFIX})",
        lambda path, progress: model_of(project, project_image, progress).save(path),
    )
