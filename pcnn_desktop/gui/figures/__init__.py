"""Taking a run out of the window: as a figure, an animation, numbers or code."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from pcnn_desktop.analysis.run_charts import run_table
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.files.tables import write_csv
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.dynamics.plots import Plots
from pcnn_desktop.gui.figures.run_figure import RunFigureDialog
from pcnn_desktop.gui.files.figure_dialogs import AnimationDialog


def install(shell: Shell, canvas: Canvas) -> None:
    """Add the commands. Each waits for the final result of the present samples and settings."""
    session = shell.session

    def command(name: str, text: str, order: int, tip: str, run: Callable[[], object]) -> Command:
        return Command(
            name, text, "File/Export the run", order, tip, run, enabled=lambda: session.runner.final
        )

    shell.commands.add(
        command(
            "export-figure", "Figure…", 320, "The view, a strip of waves or a plot, for a paper",
            lambda: RunFigureDialog(shell, canvas).open(),
        ),
        command(
            "export-animation", "Animation…", 330, "The run as a GIF or as numbered frames",
            lambda: AnimationDialog(shell).open(),
        ),
        command(
            "export-field", "Field as TIFF…", 340, "The values of the field on show, at this wave",
            partial(_export_field, shell, canvas),
        ),
        command(
            "export-numbers", "Numbers as CSV…", 350, "The threshold, front and energy at each wave",
            partial(_export_numbers, shell),
        ),
        Command(
            "copy-python", "Copy as Python", "Edit", 120, "Copy code that reproduces this run",
            partial(_copy_python, shell), ("Ctrl+Shift+C",), enabled=lambda: session.project_image,
        ),
    )  # fmt: skip


def _export_field(shell: Shell, canvas: Canvas) -> None:
    content = canvas.content()
    assert content
    name = f"{content.project_image.image.stem}-{content.run_field()}.tif"

    def write(path: Path, progress: Progress) -> None:
        from pcnn_desktop.export.animation import write_field

        write_field(content, path, progress)

    shell.save_file("Export field", name, "TIFF (*.tif *.tiff)", write)


def _export_numbers(shell: Shell) -> None:
    outcome, plots = shell.session.runner.final, shell.findChild(Plots)
    assert outcome and plots
    run, image, bayes = outcome.run, outcome.result.image, plots.bayes

    def write(path: Path, progress: Progress) -> None:
        names = [image.channel_name(channel) for channel in range(image.channels)]
        write_csv(path, run_table(run, run.energy(progress), bayes, names), progress)

    shell.save_file("Export numbers", f"{image.stem}-run.csv", "CSV (*.csv)", write)


def _copy_python(shell: Shell) -> None:
    session = shell.session
    project, project_image, model_only = session.project, session.project_image, session.model_only
    assert project_image

    def write(progress: Progress) -> str:
        from pcnn_desktop.export.script import script_for

        return script_for(project, project_image, model_only=model_only, progress=progress)

    def copy(code: str) -> None:
        QApplication.clipboard().setText(code)
        session.told.emit("Copied the code of this run")

    session.tasks.submit(write, copy, title="Copying")
