"""The contents of the Probe dock."""

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from pcnn_desktop.analysis.readings import SYMBOLS, Reading
from pcnn_desktop.analysis.run_charts import moment, position, probe_chart
from pcnn_desktop.core.classes import with_names
from pcnn_desktop.core.table import Cell, Table
from pcnn_desktop.engine.run import Run, Trace
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.debugger.fields import FieldChooser, layer_name
from pcnn_desktop.gui.debugger.neighbourhood import Neighbourhood
from pcnn_desktop.gui.debugger.parts import SnugTable, control, fill, group
from pcnn_desktop.gui.debugger.probing import Pin, Prober
from pcnn_desktop.gui.debugger.reason_view import ReasonView
from pcnn_desktop.gui.dynamics.chart_card import ChartCard
from pcnn_desktop.gui.widgets.basic import STRETCH, IconButton, button, column, describe, row, text_label

HINT = "Take the probe and click a pixel to see why it fired. Shift-click to keep several."


class ProbePanel(QWidget):
    """The neuron in focus: its sentence, its history, its numbers at the cursor, and its neighbours."""

    def __init__(self, shell: Shell, prober: Prober) -> None:
        super().__init__()
        self._session, self._prober, commands = shell.session, prober, shell.commands
        self._plotted: tuple[Run, Pin, int] | None = None
        self.fields = FieldChooser(shell.session)
        self.hint = text_label(HINT, muted=True)
        self.pins = SnugTable(
            "Probes", "Each pinned neuron. Click one to bring it into focus.", fitted=("x", "y", "Fires at")
        )
        self.pins.clicked.connect(self._focus_on)
        self.pins.activated.connect(self._focus_on)
        self.reason = ReasonView(shell.session, prober.reasoner)
        self.details = self._details()
        self.raster = control(commands["spike-raster"], "Spike raster along a line…")
        jumps = row(
            text_label("Jump to", wrap=False),
            control(commands["jump-to-pixel"], "a pixel"),
            control(commands["jump-to-region"], "a region"),
        )
        self.tools = group(column(jumps, self.raster))
        self.place = group(row(commands.button("tool-probe"), *self._place_controls(), spacing=3))
        fill(
            self,
            column(
                self.fields,
                self.place,
                self.hint,
                self.pins,
                self.reason,
                self.details,
                self.tools,
                STRETCH,
                margin=8,
            ),
        )
        session = self._session
        for signal in (
            prober.readings.changed,
            prober.chain.changed,
            prober.reasoner.explanation.changed,
            session.result_changed,
            session.display_changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _place_controls(self) -> list[QWidget]:
        self.column = describe(QSpinBox(prefix="x "), "Column", "The probed column")
        self.row = describe(QSpinBox(prefix="y "), "Row", "The probed row")
        for box in (self.column, self.row):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(lambda: self._pin_beside(self.row.value(), self.column.value()))
        self.unpin = IconButton("close", "Remove probe", "Take this probe off the image", self._prober.unpin)
        return [self.column, self.row, self.unpin]

    def _details(self) -> QWidget:
        self.sentence = describe(text_label(), "Why it fired", "F × (1 + β × L) = U, compared with T")
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.history = ChartCard("The neuron through the run")
        self.history.setFixedHeight(170)
        self.history.view.pointed.connect(self._scrub)
        self.when = text_label(bold=True)
        self.values = SnugTable(
            "Values", "The numbers that decided this wave. Click a layer to plot it.", fitted=("Layer",)
        )
        self.values.horizontalHeader().setMaximumSectionSize(68)  # Numbers come before a long name.
        self.values.clicked.connect(self._choose_layer)
        self.neighbours = Neighbourhood()
        self.neighbours.chosen.connect(self._pin_neighbour)
        self.chain = describe(
            text_label(), "Chain of capture", "Follow a leak along it, back to where it began"
        )
        self.to_pulse = button("Go to its pulse", "Go to the next wave at which it fires", self._go_to_pulse)
        self.to_seed = button("Probe the seed", "Pin the neuron at which the chain begins", self._probe_seed)
        self.chain.setAlignment(Qt.AlignmentFlag.AlignTop)
        beside = column(self.chain, self.to_pulse, self.to_seed, spacing=3)
        return group(
            column(self.sentence, self.history, self.when, self.values, row(self.neighbours, beside))
        )

    def _refresh(self) -> None:
        session, focus = self._session, self._prober.focus
        if focus is None or not self.isVisible():
            self._plotted = None  # It would keep a run in memory.
        if not self.isVisible():
            return
        outcome, presenting = session.outcome, session.display.presenting
        self._show_place()
        self._show_pins(self._prober.readings.answer or [])
        self.hint.setText(self._hint())
        self.hint.setVisible(focus is None and not self._prober.reasoner.visiting)
        self.details.setVisible(focus is not None)
        for part in (self.fields, self.place, self.to_pulse, self.to_seed, self.tools):
            part.setVisible(not presenting)
        self.raster.setVisible(bool(outcome and outcome.run.free_running))
        self.history.set_caveat(session.runner.caveat)
        for part in (self.sentence, self.reason):
            part.setEnabled(not session.runner.caveat or self._prober.reasoner.visiting)
        if focus and outcome and focus.run is outcome.run:
            self._show_sentence(focus)
            self._show_numbers(focus)
            self._show_chain(focus)

    def _hint(self) -> str:
        outcome, pins = self._session.outcome, self._session.display.pins
        if not outcome:
            return "Run a method first. Then probe any pixel to see why it fired."
        if not (pins and outcome.preview):
            return HINT
        then = "Zoom in to actual size" if self._session.runner.screen_only else "Wait for the full result"
        return f"This is a preview, with fewer neurons than pixels. {then} to see why this one fired."

    def _show_place(self) -> None:
        project_image, pins = self._session.project_image, self._session.display.pins
        self.unpin.setEnabled(bool(pins) or self._prober.reasoner.visiting)
        for axis, box in enumerate((self.row, self.column)):
            with QSignalBlocker(box):
                box.setMaximum(project_image.image.shape[axis] - 1 if project_image else 0)
                if pins and box.value() != pins[-1][axis - 2]:
                    box.setValue(pins[-1][axis - 2])

    def _show_pins(self, readings: list[Reading]) -> None:
        """In the order of their places, so that a row stays put when it comes into focus."""
        self.pins.setVisible(len(readings) > 1)
        if len(readings) > 1:
            ordered = sorted(readings, key=lambda each: each.pixel)
            self.pins.show_table(Table(("x", "y", "Fires at", "U", "T"), list(map(self._summary, ordered))))
            self.pins.selectRow(ordered.index(readings[-1]))

    def _summary(self, reading: Reading) -> list[Cell]:
        probe, trace = reading.probe, reading.trace(self._session.display.layer)
        fires = moment(reading.run, probe.pulses[0], brief=True) if probe.pulses else "never"
        return [probe.column, probe.row, fires, *(_cells(reading, trace)[3:] if trace else (None, None))]

    def _show_sentence(self, reading: Reading) -> None:
        """It only grows while one neuron plays, so that what is below it holds still."""
        sentence = with_names(reading.probe.sentence, self._session.result_classes)
        self.sentence.setText(sentence.replace(": ", ":\n", 1).replace("; ", ";\n"))
        same = self._plotted is not None and self._plotted[:2] == (reading.run, reading.pixel)
        self.sentence.setMinimumHeight(self.sentence.heightForWidth(self.sentence.width()) if same else 0)

    def _show_numbers(self, reading: Reading) -> None:
        run, probe, trace = reading.run, reading.probe, reading.trace(self._session.display.layer)
        for part in (self.history, self.when, self.values, self.neighbours):
            part.setVisible(trace is not None)
        if trace is None:
            return
        several = len(probe.traces) > 1
        names = {each.layer: layer_name(self._session, each.layer) for each in probe.traces}
        if (subject := (run, reading.pixel, trace.layer)) != self._plotted:
            self._plotted = subject
            self.history.show_chart(
                probe_chart(run, probe, trace, names[trace.layer] if several else "Neuron")
            )
        self.history.view.show_cursor(position(run, reading.frame))
        self.when.setText(f"In {moment(run, reading.frame)}")
        first = int(run.layers_are_classes)  # A class's S is its F.
        rows = [[*[names[each.layer]] * several, *_cells(reading, each)[first:]] for each in probe.traces]
        self.values.show_table(Table((*["Layer"] * several, *SYMBOLS[first:]), rows))
        if several:
            self.values.selectRow(list(names).index(trace.layer))
        self.neighbours.show_probe(probe)

    def _show_chain(self, reading: Reading) -> None:
        chain = self._prober.chain.answer
        links = -1 if chain is None else len(chain) - 1
        self.to_seed.setEnabled(links > 0)
        self.to_pulse.setEnabled(bool(reading.probe.pulses))
        if chain is not None and links > 0:
            *plane, row, column = chain[-1].tolist()
            depth = "".join(f", z\xa0{each - reading.planes.start + 1}" for each in plane)
            seed = f"the seed at x\xa0{column}, y\xa0{row}{depth}"
            way = f"through {links} link{'s' * (links > 1)} from {seed}"
            cause = self._prober.chain_is_cause
            self.chain.setText(f"Captured {way}." if cause else f"A front {way} set only when it fired.")
        else:
            self.chain.setText(
                "Its pulse needed no help from a neighbour." if links == 0 else "It has not fired."
            )

    def _focus_on(self, index: QModelIndex) -> None:
        self._go_to(sorted(each.pixel for each in self._prober.readings.answer or [])[index.row()])

    def _go_to(self, pin: tuple[int, ...]) -> None:
        if len(pin) == 3:
            self._session.move_to((pin[0], pin[1], pin[2]))
        self._prober.pin(pin, keep=True)

    def _pin_neighbour(self, plane: int, row: int, column: int) -> None:
        if (focus := self._prober.focus) and len(focus.neuron) == 3:
            self._session.move_to((plane, row, column))
            self._prober.pin((plane, row, column), keep=False)
        else:
            self._pin_beside(row, column)

    def _pin_beside(self, row: int, column: int) -> None:
        """In the slice of the pin in focus, if that is in a volume."""
        pins = self._session.display.pins
        self._prober.pin((*(pins[-1][:-2] if pins else ()), row, column), keep=False)

    def _choose_layer(self, index: QModelIndex) -> None:
        if (focus := self._prober.focus) and len(focus.probe.traces) > 1:
            self._session.show(layer=focus.probe.traces[index.row()].layer)

    def _scrub(self, x: float) -> None:
        if focus := self._prober.focus:
            self._session.seek(round(x) - position(focus.run, 0))

    def _go_to_pulse(self) -> None:
        if (focus := self._prober.focus) and (pulses := focus.probe.pulses):
            self._session.seek(next((frame for frame in pulses if frame > self._session.frame), pulses[0]))

    def _probe_seed(self) -> None:
        if (chain := self._prober.chain.answer) is not None:
            self._go_to(seed := tuple(chain[-1].tolist()))
            self._prober.canvas.centre_on(seed[-2] + 0.5, seed[-1] + 0.5)


def _cells(reading: Reading, trace: Trace) -> list[float | None]:
    return [value and round(value, 3) for value in reading.values(trace)]
