"""The dialogs that try every method, and that sweep one parameter."""

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox

from pcnn_desktop.comparison.trials import (
    TrialPlane,
    final_energy_chart,
    image_chart,
    sweep,
    sweep_chart,
    trial_table,
)
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.parameters import Parameter
from pcnn_desktop.export.exhibits import Exhibit, of_charts, of_trials
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.debugger.gallery import Gallery
from pcnn_desktop.gui.debugger.parts import group
from pcnn_desktop.gui.dynamics.chart_card import ChartCard
from pcnn_desktop.gui.files.figure_dialogs import FigureDialog, Subject
from pcnn_desktop.gui.widgets.basic import STRETCH, button, column, describe, row, text_label
from pcnn_desktop.gui.widgets.forms import Choice, title_of
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Method


class TrialDialog(Dialog):
    """It closes when another image or plane comes on screen, since its results are not of that."""

    def __init__(self, shell: Shell, title: str, size: QSize) -> None:
        super().__init__(shell, title, size)
        self.gallery = Gallery(shell.session)
        self.gallery.export_wanted.connect(self.export)
        self.finished.connect(self.gallery.cancel)
        shell.session.place_changed.connect(self.close)

    def present(self) -> None:
        """Show the dialog, and start its trials afresh."""
        self.start()
        super().present()

    def start(self) -> None:
        """Start the trials."""
        raise NotImplementedError

    def export(self) -> None:
        """Offer the trials so far as figures and as numbers."""
        raise NotImplementedError

    def _subjects(self, parameter: Parameter | None = None) -> list[Subject]:
        trials = tuple(self.gallery.trials)
        table = trial_table(trials, parameter)
        return [
            Subject("The results", lambda page, progress: of_trials(trials, table)),
            Subject("A table", lambda page, progress: Exhibit(table=table)),
        ]


class TryAllDialog(TrialDialog):
    """Each method runs with the settings that the project has for it."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Try all methods", QSize(960, 620))
        self.setLayout(column(self.gallery, margin=10))

    def start(self) -> None:
        self.gallery.start(TrialPlane.methods)

    def export(self) -> None:
        FigureDialog(self.shell, "methods", self._subjects()).open()


class SweepDialog(TrialDialog):
    """A change to the parameter or its range starts the sweep again."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Sweep a parameter", QSize(960, 640))
        self._method: Method | None = None
        self.choice = describe(Choice(), "Parameter", "The parameter to vary. The others stay as they are.")
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.choice.activated.connect(self._choose)
        self.low = describe(QDoubleSpinBox(), "From", "The first value")
        self.high = describe(QDoubleSpinBox(), "To", "The last value")
        self.count = describe(QSpinBox(minimum=2, maximum=100, value=10), "Values", "How many values to try")
        self.count.setSuffix(" values")
        self.range = group(row(text_label("from"), self.low, text_label("to"), self.high, self.count))
        for box in (self.low, self.high, self.count):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._sweep)
        self.every_truth = describe(
            QCheckBox(),
            "All images with a truth",
            "Score each value on every image that has a truth, and take the mean",
        )
        self.every_truth.clicked.connect(self._sweep)
        self.scores, self.energy = ChartCard("Scores"), ChartCard("Final energy")
        for card in (self.scores, self.energy):
            card.setFixedHeight(200)
            card.view.pointed.connect(self._adopt_nearest)
        plots = row(self.scores, self.energy)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        again = button(
            "Run again",
            "Sweep with the samples and settings as they are now",
            shell.commands["sweep"].trigger,
        )
        self.setLayout(
            column(
                row(self.choice, self.range, STRETCH, self.every_truth, again), plots, self.gallery, margin=10
            )
        )
        self.gallery.changed.connect(self._plot)
        self.session.project_changed.connect(self._plot)

    @property
    def parameter(self) -> Parameter:
        """The parameter that is swept."""
        assert self._method
        return self._method.parameters[self.choice.currentIndex()]

    def start(self) -> None:
        assert self.session.project_image
        method = catalogue.find(self.session.project.method_for(self.session.project_image.image))
        if not method.parameters:
            raise InputError(f"{method.title} has no parameter to sweep. Choose another method.")
        count = sum(each.truth is not None for each in self.session.project.images)
        self.every_truth.setText(
            f"All {count} images with a truth" if count > 1 else "All planes with a truth"
        )
        self.every_truth.setVisible(self._has_other_truths())
        if method is self._method:
            self._sweep()
        else:
            self._method = method
            self.setWindowTitle(f"Sweep a parameter of {method.title}")
            self.choice.offer({each.name: title_of(each) for each in method.parameters}, None)
            self._choose()

    def export(self) -> None:
        parameter, trials, plots = self.parameter, tuple(self.gallery.trials), []
        subjects, table = self._subjects(parameter), trial_table(trials, parameter)
        by_image = trial_table(trials, parameter, by_image=True)
        several = any(len(each.by_image) > 1 for each in trials)
        if not self.scores.isHidden():
            scores, energy = sweep_chart(parameter, trials), final_energy_chart(parameter, trials)
            each = image_chart(parameter, trials)
            plots = [
                Subject("Scores", lambda page, progress: of_charts(scores, table=table)),
                Subject(
                    "Scores and final energy", lambda page, progress: of_charts(scores, energy, table=table)
                ),
                Subject("Each image", lambda page, progress: of_charts(each, table=by_image)),
            ][: 2 + several]
        elif several:
            subjects.append(Subject("Each image", lambda page, progress: Exhibit(table=by_image)))
        FigureDialog(self.shell, "sweep", plots + subjects).open()

    def _has_other_truths(self) -> bool:
        """Whether the project has a truth for more than the plane or the volume on screen."""
        project, shown = self.session.project, self.session.project_image
        return any(
            each is not shown or each.image.planes > (each.image.slices if project.is_volume(each) else 1)
            for each in project.images
            if each.truth is not None
        )

    def _choose(self) -> None:
        parameter = self.parameter
        low, high = parameter.usual or (parameter.low, parameter.high)
        self.range.setVisible(parameter.kind in (int, float))
        for box, value in ((self.low, low), (self.high, high)):
            with QSignalBlocker(box):
                box.setDecimals(0 if parameter.kind is int else 3)
                box.setRange(parameter.low, parameter.high)
                box.setSingleStep(1 if parameter.kind is int else (high - low) / 20)
                box.setValue(value)
        self._sweep()

    def _sweep(self) -> None:
        assert self._method
        candidates = sweep(
            self._method, self.parameter, self.low.value(), self.high.value(), self.count.value()
        )
        every_truth = self.every_truth.isChecked() and not self.every_truth.isHidden()
        self.gallery.start(lambda plane: candidates, every_truth=every_truth)

    def _plot(self) -> None:
        project_image = self.session.project_image
        if self._method is None or project_image is None:
            return
        parameter = self.parameter
        scored = project_image.truth is not None or any(each.scores for each in self.gallery.trials)
        self.scores.setVisible(scored and parameter.kind in (int, float))
        self.energy.hide()
        if not self.scores.isHidden():
            self.energy.show_chart(chart := final_energy_chart(parameter, self.gallery.trials))
            self.energy.setVisible(bool(chart.curves))
            given = self.session.project.settings_for(self._method.name)
            self.scores.show_chart(
                sweep_chart(parameter, self.gallery.trials, given.get(parameter.name, parameter.default))
            )

    def _adopt_nearest(self, x: float) -> None:
        if scored := [each for each in self.gallery.trials if each.scores]:
            self.gallery.adopt(min(scored, key=lambda each: abs(float(each.candidate.value or 0) - x)))
