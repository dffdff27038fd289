"""The figures of the run on screen."""

import re
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit

from pcnn_desktop.analysis.run_charts import energy_chart, probe_chart
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.engine.stages import LEAD_FIELDS, STAGES
from pcnn_desktop.export.exhibits import Exhibit, Page, of_charts, of_frames, of_pictures
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.debugger.probing import Prober, read
from pcnn_desktop.gui.dynamics.plots import Plots
from pcnn_desktop.gui.files.figure_dialogs import FigureDialog, Subject
from pcnn_desktop.gui.widgets.basic import describe, row, text_label
from pcnn_desktop.render.content import PictureContent

STRIP = "A strip of waves"
MOST_PANELS = 36
_NO_PROBE = "No neuron is probed. Click one with the probe tool first."


class RunFigureDialog(FigureDialog):
    """The view, a strip of waves or of stages, or any plot."""

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        content = canvas.content()
        assert content
        first = int(content.run.free_running)
        self.waves = describe(
            QLineEdit(", ".join(str(frame + first) for frame in content.run.timeline.spread(5))),
            "Waves",
            "The waves of the strip, counted through the run as on the plots",
        )
        self._label = text_label("Waves")
        super().__init__(shell, "figure", _subjects(shell, content))
        self.options.insertLayout(1, row(self._label, self.waves))
        self.waves.textEdited.connect(self.redraw)

    @property
    def subject(self) -> Subject:
        """The strip takes the waves that are typed."""
        chosen = super().subject
        strip = partial(_strip, self.content, self.waves.text())
        return replace(chosen, make=strip) if chosen.title == STRIP else chosen

    def redraw(self) -> None:
        for part in (self._label, self.waves):
            part.setHidden(self.subject.title != STRIP)
        super().redraw()


def _subjects(shell: Shell, content: PictureContent) -> list[Subject]:
    plots, prober, outcome = shell.findChild(Plots), shell.findChild(Prober), shell.session.outcome
    assert plots and prober and outcome
    run, display, bayes = content.run, shell.session.display, plots.bayes if plots.bayesian else None
    choice, waves = plots.choice_chart(outcome), plots.wave_chart(outcome)
    explanation = prober.reasoner.explanation.answer

    def probed(page: Page, progress: Progress) -> Exhibit:
        readings = read((outcome, display.pins[-1:], content.index), progress)
        if not readings or not readings[0].probe.traces:
            raise InputError(_NO_PROBE)
        probe = readings[0].probe
        return of_charts(probe_chart(run, probe, readings[0].trace(display.layer) or probe.traces[0]))

    def reason(page: Page, progress: Progress) -> Exhibit:
        if explanation is None:
            raise InputError(_NO_PROBE)
        return Exhibit(table=explanation.reason.table(content.classes))

    def stages(page: Page, progress: Progress) -> Exhibit:
        contents = [
            (STAGES[stage].title, replace(content, frame=None, look=replace(content.look, field=name)))
            for name, stage in LEAD_FIELDS.items()
            if stage in run.stages and stage != "samples"
        ]
        exhibit = of_pictures(contents, page, progress)
        names = {each.number: each.name for each in content.classes}
        title = f"Lead of {names.get(content.layer or 0, 'the winner')}"
        return replace(exhibit, bar=exhibit.bar and replace(exhibit.bar, title=title))

    staged = Subject("A strip of stages", stages, True), Subject("The probed pixel's stages", reason)
    return [
        Subject("The view", partial(of_frames, content, [content.frame]), True),
        Subject(STRIP, partial(_strip, content, ""), True),
        Subject("Densities or criterion", lambda page, progress: of_charts(choice)),
        Subject("Threshold and front", lambda page, progress: of_charts(waves)),
        Subject("Energy", lambda page, progress: of_charts(energy_chart(run, run.energy(progress), bayes))),
        Subject("The probed neuron", probed),
        *(staged if run.stages else ()),
    ]


def _strip(content: PictureContent, waves: str, page: Page, progress: Progress) -> Exhibit:
    """Of a list of waves such as "0, 5, 20"."""
    first, count = int(content.run.free_running), len(content.run.timeline)
    frames = [int(word) - first if word.isdecimal() else -1 for word in re.findall(r"[^\s,;]+", waves)]
    if not 1 <= len(frames) <= MOST_PANELS or not all(0 <= frame < count for frame in frames):
        raise InputError(
            f"List up to {MOST_PANELS} waves from {first} to {count - 1 + first}, with commas between."
        )
    return of_frames(content, frames, page, progress)
