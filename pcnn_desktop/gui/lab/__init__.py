"""A day's work: projects, samples and models in files, exports, and measurements."""

from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.lab import exporting, pixel_size, samples
from pcnn_desktop.gui.lab.autosaving import Autosaver
from pcnn_desktop.gui.lab.measuring import MeasurePanel
from pcnn_desktop.gui.lab.projects import ProjectFiles
from pcnn_desktop.gui.shell import RIGHT, Shell


def install(shell: Shell, canvas: Canvas) -> None:
    """Add the commands and the Measure dock."""
    ProjectFiles(shell)
    Autosaver(shell)
    samples.install(shell)
    exporting.install(shell)
    pixel_size.install(shell, canvas)
    shell.add_dock(
        "Measure", "Clean-up, and tables by class and by object", RIGHT, lambda: MeasurePanel(shell, canvas)
    )
