"""The contents of the Dynamics dock."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QInputDialog,
    QMenu,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from pcnn_desktop.analysis.charts import Chart, Line
from pcnn_desktop.analysis.run_charts import Bayes, position
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.dynamics.chart_card import ChartCard
from pcnn_desktop.gui.dynamics.player import Player
from pcnn_desktop.gui.dynamics.plots import PLOTS, Plots
from pcnn_desktop.gui.dynamics.transport import Transport
from pcnn_desktop.gui.widgets.basic import column, describe, row
from pcnn_desktop.gui.widgets.forms import Choice

_AWAITED = {
    "Class densities": "After a run: how the classes are spread, and the thresholds between them.",
    "Threshold and front by wave": "The threshold, and how many neurons fire in each wave.",
    "Energy by wave": "The energy that the network descends.",
}


class DynamicsPanel(QWidget):
    """Three charts over the transport. Each is drawn when it changes, and one that a method lacks goes."""

    def __init__(self, shell: Shell, player: Player, plots: Plots) -> None:
        super().__init__()
        self._session, self._commands = shell.session, shell.commands
        self._player, self._plots = player, plots
        self.choice = ChartCard("Class densities", *self._choice_controls())
        self.waves = ChartCard("Threshold and front", legend_first=True)
        self.energy = ChartCard("Energy", legend_first=True)
        self._drawn: dict[ChartCard, object] = dict.fromkeys((self.choice, self.waves, self.energy))
        self.drawing = QTimer(self)
        self.drawing.timeout.connect(self._draw_next)
        self.transport = Transport(shell.commands, player)
        self.choice.view.line_moved.connect(plots.override)
        self.choice.view.pointed.connect(self._choose_step)
        for card, other in ((self.waves, self.energy), (self.energy, self.waves)):
            card.view.pointed.connect(self._scrub)
            card.view.zoomed.connect(other.view.show_range)
        below = row(self.transport, *self._energy_controls(), spacing=8)
        below.setStretch(0, 1)
        layout = column(row(self.choice, self.waves, self.energy, spacing=8), below, spacing=3)
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        session = self._session
        for signal in (
            session.result_changed,
            session.project_changed,
            session.display_changed,
            plots.changed,
        ):
            signal.connect(self._refresh)
        session.cursor_changed.connect(self._show_cursor)

    def sizeHint(self) -> QSize:
        return QSize(900, 185)

    def showEvent(self, event: QShowEvent) -> None:
        self._plots.watch(True)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._plots.watch(False)
        self._drawn = dict.fromkeys(self._drawn)  # It would keep a run in memory.

    def _choice_controls(self) -> list[QWidget]:
        self.page = describe(Choice(), "Channel of the densities", "Choose what the first plot shows")
        self.page.activated.connect(self._plots.turn_to)
        self.overrides = describe(
            QToolButton(autoRaise=True), "Overrides", "Type a line's value, or reset them"
        )
        self.overrides.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.overrides.setMenu(QMenu(self))
        self.overrides.menu().aboutToShow.connect(self._list_lines)
        for control in (self.page, self.overrides):
            control.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        return [self.page, self.overrides]

    def _energy_controls(self) -> list[QWidget]:
        self.bayesian = describe(QCheckBox("Bayesian"), "Bayesian", self._commands.records["bayesian"].tip)
        self.bayesian.clicked.connect(self._read_energy)
        self.constants = [
            describe(QDoubleSpinBox(prefix=f"{name} = ", maximum=99, singleStep=0.1, value=1), name, tip)
            for name, tip in (
                ("c1", "The weight of E1 in the likelihood"),
                ("c2", "The weight of E2 in the prior"),
            )
        ]
        for box in self.constants:
            box.valueChanged.connect(self._read_energy)
        return [self.bayesian, *self.constants]

    def _read_energy(self) -> None:
        self._plots.set_bayesian(self.bayesian.isChecked(), Bayes(*(box.value() for box in self.constants)))

    def _refresh(self) -> None:
        if self._plots.watched:
            outcome, caveat = self._session.outcome, self._session.runner.caveat
            summing = outcome is not None and not self._plots.has_energy(outcome)
            self.choice.set_caveat(caveat)
            self.waves.set_caveat(caveat)
            self.energy.set_caveat(caveat or "summing…" * summing)
            self._show_controls(outcome)
            self.drawing.start()

    def _wanted(self) -> dict[ChartCard, tuple[object, Callable[[], Chart]]]:
        """For each card, all that its chart depends on, and how to make that chart."""
        plots, outcome = self._plots, self._session.outcome
        if outcome is None:
            cards = zip((self.choice, self.waves, self.energy), _AWAITED.items(), strict=True)
            return {card: ("nothing", partial(Chart, *words)) for card, words in cards}
        choice = outcome, plots.page, plots.overrides(), self._session.result_classes
        wanted: dict[ChartCard, tuple[object, Callable[[], Chart]]] = {
            self.choice: (choice, partial(plots.choice_chart, outcome)),
            self.waves: (outcome, partial(plots.wave_chart, outcome)),
        }
        if plots.has_energy(outcome):
            wanted[self.energy] = (outcome, plots.bayesian, plots.bayes), partial(plots.energy_chart, outcome)
        return wanted

    def _draw_next(self) -> None:
        """Draw the chart that has waited longest. One to a turn of the event loop keeps the mouse smooth."""
        wanted = self._wanted() if self._plots.watched else {}
        card = next(
            (each for each, drawn in self._drawn.items() if wanted.get(each, (drawn,))[0] != drawn), None
        )
        if card is None:
            self.drawing.stop()
            return
        del self._drawn[card]
        self._drawn[card], make = wanted[card]
        chart, waves = make(), self.waves.view
        zoomed_alike = card is self.energy and chart.x_range == waves.chart.x_range
        card.show_chart(chart, waves.x_range if zoomed_alike else None)
        self._show_controls(self._session.outcome)
        self._show_cursor()

    def _show_controls(self, outcome: Outcome | None) -> None:
        plots, presenting = self._plots, self._session.display.presenting
        for name, card in zip(PLOTS, (self.choice, self.waves, self.energy), strict=True):
            asked = name in plots.shown or (card is self.energy and plots.bayesian)
            card.setVisible(asked and (bool(card.view.chart.curves) or outcome is None))
        names = [name for name, _ in plots.pages(outcome)] if outcome else []
        self.page.offer(dict(enumerate(names)), plots.page)
        self.page.setVisible(len(names) > 1)
        moved = len(plots.overrides())
        self.overrides.setText(f"{moved} set " if moved else "Set ")
        self.overrides.setVisible(bool(moved or self._movable_lines()) and not presenting)
        self.bayesian.setChecked(plots.bayesian)
        self.bayesian.setEnabled(outcome is not None)
        self.bayesian.setHidden(self.energy.isHidden())
        self.transport.speed.setVisible(not presenting)
        for box, value in zip(self.constants, (plots.bayes.c1, plots.bayes.c2), strict=True):
            box.setVisible(plots.bayesian and not presenting and not self.energy.isHidden())
            if box.value() != value:
                with QSignalBlocker(box):
                    box.setValue(value)

    def _show_cursor(self) -> None:
        outcome, cursor = self._session.outcome, self._session.cursor
        if not self._plots.watched:
            return
        x = step = None
        if outcome and cursor is not None:
            x = position(outcome.run, cursor)
            step = int(outcome.run.timeline.step[cursor]) if self.choice.view.chart.whole_x else None
        for card, place in ((self.choice, step), (self.waves, x), (self.energy, x)):
            card.view.show_cursor(place)

    def _scrub(self, x: float) -> None:
        if outcome := self._session.outcome:
            self._player.go_to(round(x) - position(outcome.run, 0))

    def _choose_step(self, x: float, gesture: object) -> None:
        if self.choice.view.chart.whole_x:
            for line in self._movable_lines():
                self._plots.override(line.key or "", x, gesture)

    def _movable_lines(self) -> list[Line]:
        return [line for line in self.choice.view.chart.lines if line.key]

    def _list_lines(self) -> None:
        menu = self.overrides.menu()
        menu.clear()
        for line in self._movable_lines():
            text = f"{line.title}: {line.x:.4g}{' (set)' * line.overridden}…"
            menu.addAction(text.replace("&", "&&"), partial(self._ask_value, line))
        menu.addSeparator()
        menu.addAction(self._commands["reset-overrides"])

    def _ask_value(self, line: Line) -> None:
        chart = self.choice.view.chart
        low, high, decimals = (*chart.x_range, 0) if chart.whole_x else (0, 1e6, 5)
        value, given = QInputDialog.getDouble(self, line.title, f"{line.name}:", line.x, low, high, decimals)
        if given and line.key:
            self._plots.override(line.key, value)
