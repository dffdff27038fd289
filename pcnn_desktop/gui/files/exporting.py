"""The Export menu. What it writes is always the full result of the present samples and settings."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pcnn_desktop import api
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.limits import MAX_PLANE_PIXELS
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.export.kinds import KINDS, Exporter, ExportKind, size_obstacle
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets import questions

FORMATS = {
    ".tif": "TIFF (*.tif *.tiff)",
    ".zarr": "OME-Zarr (*.zarr)",
    ".png": "PNG (*.png)",
    ".zip": "ImageJ ROIs (*.zip)",
    ".geojson": "GeoJSON (*.geojson *.json)",
    ".csv": "CSV (*.csv)",
}
GROUP_STARTS = ("rois", "classes", "pulse-matrix")


def install(shell: Shell) -> None:
    """Add a command for each kind of export."""
    order = 310
    for kind in KINDS:
        order += 100 if kind.name in GROUP_STARTS else 1
        shell.commands.add(
            Command(
                f"export-{kind.name}", f"{kind.title}…", "File/Export", order, kind.help,
                partial(_export, shell, kind), ("Ctrl+E",) if kind.name == "labels" else (),
                enabled=lambda: shell.session.project_image,
            )
        )  # fmt: skip


def save_image(shell: Shell, image: Image, sources: Sequence[Image] = ()) -> None:
    """Ask for a file, and write an image's own values to it."""
    filters = f"{FORMATS['.tif']};;{FORMATS['.png']}"
    name = f"{image.stem}.tif"
    shell.save_file("Save the image", name, filters, lambda path, _: api.save_image(image, path), sources)


def _export(shell: Shell, kind: ExportKind) -> None:
    session, project_image = shell.session, shell.session.project_image
    assert project_image
    pixels = math.prod((project_image.region or project_image.image).shape) // session.project.reduction**2
    if obstacle := size_obstacle(kind, pixels, project_image.region is None):
        session.warned.emit(obstacle)
        return
    as_png = project_image.image.planes == 1 and pixels <= MAX_PLANE_PIXELS
    suffixes = [each for each in kind.suffixes if each in FORMATS and (each != ".png" or as_png)]
    filters = ";;".join(FORMATS[suffix] for suffix in suffixes)
    path = shell.ask_save(
        f"Export: {kind.title}", project_image.image.stem + kind.ending(project_image.image.planes), filters
    )
    if path is None:
        return
    full_result, inputs = session.full_result(), shell.input_files()

    def write(progress: Progress, replacing: bool = False) -> tuple[list[Path], list[Path]]:
        """The files written, and those in the way that the file dialog did not ask about."""
        exporter = Exporter(full_result(part(progress, 0, 0.7)), part(progress, 0.7, 1), inputs)
        in_the_way = [each for each in exporter.paths(kind, path) if each != path and each.exists()]
        return ([], in_the_way) if in_the_way and not replacing else (exporter.write(kind, path), [])

    def written(outcome: tuple[list[Path], list[Path]]) -> None:
        done, in_the_way = ([each.name for each in paths] for paths in outcome)
        if done:
            session.told.emit(f"Exported {', '.join(done)}")
        elif questions.ask(shell, "Replace these files?", "\n".join(in_the_way), "Replace"):
            session.exports.submit(partial(write, replacing=True), written, title="Exporting")

    session.exports.submit(write, written, title="Exporting")
