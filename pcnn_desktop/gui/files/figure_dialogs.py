"""The dialogs that set up a figure or an animation."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtGui import QImage

from pcnn_desktop.core.parameters import Parameter, Value, resolve
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.export.exhibits import Exhibit, Page
from pcnn_desktop.files.tables import write_csv
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.widgets.basic import STRETCH, button, column, row
from pcnn_desktop.gui.widgets.forms import ParameterForm, with_value
from pcnn_desktop.gui.widgets.picture_view import PictureView

WHOLE = Parameter("whole", "Whole image", bool, True, "Off takes only the part that is on screen.")
FIGURE = (
    Parameter(
        "width", "Width, mm", float, 170.0, "The printed width. A journal's column is about 85.", 50, 400
    ),
    Parameter(
        "dpi", "Resolution, dpi", int, 300, "Pixels to the inch, in a PNG and in an SVG's pictures.", 50, 600
    ),
    WHOLE,
)
ANIMATION = (
    Parameter("longest", "Longer side, pixels", int, 640, "The size of each frame.", 64, 2000),
    Parameter("most", "Frames, at most", int, 100, "A longer run is sampled evenly.", 2, 500),
    Parameter("seconds", "Seconds", float, 8.0, "How long a GIF plays.", 1, 60),
    Parameter("captioned", "Show the step and wave", bool, True, "Write them in a corner of each frame."),
    WHOLE,
)
PREVIEW = 640, 440


@dataclass(frozen=True)
class Subject:
    """Something to export. `make` runs on a worker. If it is `of_image`, it draws the page's view."""

    title: str
    make: Callable[[Page, Progress], Exhibit]
    of_image: bool = False


class _ExportDialog(Dialog):
    """A form about the image that was on the canvas when the dialog opened."""

    def __init__(self, shell: Shell, title: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(shell, title)
        canvas = next(each for each in shell.findChildren(Canvas) if each.kind == "XY")
        content = canvas.content()
        assert content
        self.content, self._on_screen, self._parameters = content, canvas.view, parameters
        self._given: dict[str, Value] = {}
        self.form = ParameterForm(parameters)
        self.form.setMinimumWidth(280)
        self.form.changed.connect(self.set)
        self.finished.connect(self.deleteLater)

    @property
    def values(self) -> dict[str, Any]:
        """A value for each parameter."""
        return resolve(self.windowTitle(), self._parameters, self._given)

    @property
    def view(self) -> View:
        """The part of the image to draw."""
        whole = self.values["whole"] and not self.session.runner.screen_only
        return View.whole(self.content.project_image.image.shape) if whole else self._on_screen

    def set(self, name: str, value: Value) -> None:
        """Change one value. None is its default."""
        self._given = with_value(self._given, name, value)
        self.form.show_values(self._given)

    def _ask_and_write(self, ending: str, filters: str, write: Callable[[Path, Progress], object]) -> bool:
        name = f"{self.content.project_image.image.stem}-{ending}"
        return self.shell.save_file(self.windowTitle(), name, filters, write)


class AnimationDialog(_ExportDialog):
    """The run as the canvas shows it, from first wave to last."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Export animation", ANIMATION)
        buttons = self.answers("Save…", "Choose a GIF, or a folder of frames", self._save)
        self.setLayout(column(self.form, buttons, margin=14, spacing=12))

    def _save(self) -> None:
        content, view = self.content, self.view
        options = {name: value for name, value in self.values.items() if name != WHOLE.name}

        def write(path: Path, progress: Progress) -> None:
            from pcnn_desktop.export.animation import write_animation

            write_animation(content, view, path, progress, **options)

        if self._ask_and_write("run.gif", "Animated GIF (*.gif);;Numbered frames in a folder (*.png)", write):
            self.accept()


class FigureDialog(_ExportDialog):
    """Any of some subjects as a figure or as numbers, with a preview of just what will be saved.

    Files are named after the image and `name`. The dialog stays open, so that both can be saved.
    """

    def __init__(self, shell: Shell, name: str, subjects: Sequence[Subject]) -> None:
        self._name, self._subjects, self._table = name, {each.title: each for each in subjects}, Table()
        choice = Parameter("content", "Content", str, subjects[0].title, "What the figure shows.")
        super().__init__(shell, "Export figure", (replace(choice, choices=tuple(self._subjects)), *FIGURE))
        self._worker = self.worker()
        self.form.controls["content"].setVisible(len(subjects) > 1)
        self.preview = PictureView("Preview", "The figure as it will be saved", smooth=True)
        self.preview.setFixedSize(*PREVIEW)
        self.accept_button = button("Save figure…", "Choose a PNG, SVG or PDF file", self._save)
        self.numbers = button(
            "Save numbers…", "Save the numbers behind the figure as CSV", self._save_numbers
        )
        buttons = row(STRETCH, button("Close", "Go back", self.reject), self.numbers, self.accept_button)
        self.options = column(self.form, self.notice, STRETCH)
        self.setLayout(column(row(self.options, self.preview, spacing=16), buttons, margin=14, spacing=12))
        self.redraw()

    @property
    def subject(self) -> Subject:
        """The one that is chosen."""
        return self._subjects[self.values["content"]]

    def set(self, name: str, value: Value) -> None:
        """Change one value, and draw the preview again."""
        super().set(name, value)
        self.redraw()

    def redraw(self) -> None:
        """Draw the preview."""
        make, width = self.subject.make, self.values["width"]
        page = Page(width, round(PREVIEW[0] * self.devicePixelRatioF() * 25.4 / width), self.view)
        self.form.controls[WHOLE.name].setVisible(self.subject.of_image)
        self.numbers.setEnabled(False)

        def render(progress: Progress) -> tuple[QImage, Table]:
            from pcnn_desktop.export.figures import figure_of

            figure_of(exhibit := make(page, progress), page).savefig(png := io.BytesIO(), format="png")
            return QImage.fromData(png.getvalue()), exhibit.table

        self._worker.submit(render, self._show, self._show_nothing)

    def _show(self, drawn: tuple[QImage, Table]) -> None:
        picture, self._table = drawn
        self.preview.show_picture(picture)
        self.notice.say("")
        self.accept_button.setEnabled(not picture.isNull())
        self.numbers.setEnabled(bool(self._table.columns))

    def _show_nothing(self, error: Exception) -> None:
        self._show((QImage(), Table()))
        self.refuse(error)

    def _save(self) -> None:
        make, page = self.subject.make, Page(self.values["width"], self.values["dpi"], self.view)

        def write(path: Path, progress: Progress) -> None:
            from pcnn_desktop.export.figures import figure_of, save_figure

            save_figure(figure_of(make(page, progress), page), path)

        self._ask_and_write(f"{self._name}.png", "PNG (*.png);;SVG (*.svg);;PDF (*.pdf)", write)

    def _save_numbers(self) -> None:
        table = self._table
        self._ask_and_write(
            f"{self._name}.csv", "CSV (*.csv)", lambda path, told: write_csv(path, table, told)
        )
