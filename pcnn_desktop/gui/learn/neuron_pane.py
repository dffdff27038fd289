"""What a lesson shows of single neurons, beside the canvas."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from pcnn_desktop.analysis.charts import TEAL, Chart
from pcnn_desktop.analysis.readings import Reading
from pcnn_desktop.analysis.run_charts import position, probe_chart
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas.legends import number
from pcnn_desktop.gui.debugger.neighbourhood import PULSING
from pcnn_desktop.gui.debugger.probing import Prober
from pcnn_desktop.gui.dynamics.chart_card import ChartCard
from pcnn_desktop.gui.learn.guide import Guide
from pcnn_desktop.gui.learn.neuron_drawing import NeuronDrawing
from pcnn_desktop.gui.widgets.basic import column

MOST_TRACES = 3


class NeuronPane(QWidget):
    """The drawing of the neuron in focus, over a trace for each of the last few pins."""

    def __init__(self, shell: Shell, guide: Guide) -> None:
        super().__init__(shell)
        prober = shell.findChild(Prober)
        assert prober
        self._guide, self._readings = guide, prober.readings
        self._plotted: object = None
        self.drawing = NeuronDrawing()
        self.traces = [ChartCard("A neuron through the run") for _ in range(MOST_TRACES)]
        layout = column(self.drawing, *self.traces, margin=4)
        for index, stretch in enumerate((3, *[2] * MOST_TRACES)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)
        self._stage = shell.stage
        self._stage.addWidget(self)
        guide.changed.connect(self._refresh)
        self._readings.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        page = self._guide.page
        drawn, traced = (bool(page and page.shows(name)) for name in ("neuron", "traces"))
        readings = [each for each in self._readings.answer or () if each.probe.traces]
        self.setVisible(drawn or traced)
        self._stage.setStretchFactor(self, 1 + drawn)
        self.drawing.setVisible(drawn)
        self.drawing.show_reading(readings[-1] if readings and drawn else None)
        readings = sorted(readings[-MOST_TRACES:], key=lambda each: each.pixel) * traced
        plotted, self._plotted = self._plotted, [(each.run, each.pixel) for each in readings]
        for index, card in enumerate(self.traces):
            card.setVisible(traced and index < max(len(readings), 1))
        if plotted and not readings:
            self.traces[0].show_chart(Chart("Trace", "Waiting for the run."))
        for card, reading in zip(self.traces, readings, strict=False):
            if plotted != self._plotted:
                card.show_chart(_trace_chart(reading))
            card.view.show_cursor(position(reading.run, reading.frame))


def _trace_chart(reading: Reading) -> Chart:
    """The probe's chart with only U, T and the pulses, in the colours of the drawing."""
    trace = reading.trace()
    assert trace
    chart = probe_chart(reading.run, reading.probe, trace, f"Trace of S = {number(trace.stimulus)}")
    curves = {curve.name: curve for curve in chart.curves}
    pulses = tuple(
        replace(line, name="" if index else "fires", colour=PULSING, style="solid")
        for index, line in enumerate(chart.lines)
    )
    shown = replace(curves["U"], colour=TEAL, style="filled"), curves["T"]
    return replace(chart, help="The neuron fires when U > T.", curves=shown, lines=pulses, right_label="")
