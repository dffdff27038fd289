"""What the three plots show, apart from how they are drawn."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer, Signal

from pcnn_desktop.analysis.charts import Chart
from pcnn_desktop.analysis.run_charts import Bayes, criterion_chart, density_chart, energy_chart, wave_chart
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.threads import one_core
from pcnn_desktop.engine.report import Densities
from pcnn_desktop.engine.run import Energy, Run
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.session import Session

PLOTS = ("densities", "waves", "energy")
"""Their names, from left to right."""
QUIET_MS = 120
"""How long after a result the energy waits, in case another edit follows."""


class Plots(QObject):
    """The charts of the session's outcome. The energy is summed only while `watched`, and between runs."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.bayesian = False
        self.bayes = Bayes()
        self.watched = False
        self.shown: Collection[str] = PLOTS
        self.page = 0
        """Which of `pages` the first plot shows."""
        self._energies: WeakKeyDictionary[Run, Energy | None] = WeakKeyDictionary()
        self._summing: Run | None = None
        self._worker = session.worker()
        self._quiet = QTimer(self, interval=QUIET_MS, singleShot=True)
        self._quiet.timeout.connect(self._sum_energy)
        session.result_changed.connect(self._plan_energy)
        session.project_closed.connect(self._forget)

    def pages(self, outcome: Outcome) -> list[tuple[str, Callable[[], Chart]]]:
        """The charts that the first plot can show, by name: the criterion, then each channel's densities."""
        report, image, overridden = outcome.run.report, outcome.result.image, self.overrides()
        classes, criterion = self.session.result_classes, report.criterion
        pages: list[tuple[str, Callable[[], Chart]]] = []
        if criterion:
            criterion = replace(criterion, chosen=int(overridden.get(criterion.key, criterion.chosen)))
            pages.append(("Criterion", partial(criterion_chart, criterion, overridden)))
        for each in report.densities:
            name = each.axis if each.channel is None else image.channel_name(each.channel)
            pages.append((name, partial(density_chart, self._as_set(each), classes, overridden)))
        return pages

    def choice_chart(self, outcome: Outcome) -> Chart:
        """The first plot, which shows how the method chose its thresholds."""
        pages = self.pages(outcome)
        if not pages:
            return Chart("Class densities", "This method fits no classes, so it has no densities to show.")
        return pages[self.page if self.page < len(pages) else 0][1]()

    def wave_chart(self, outcome: Outcome) -> Chart:
        """The second plot."""
        image = outcome.result.image
        return wave_chart(outcome.run, [image.channel_name(channel) for channel in range(image.channels)])

    def has_energy(self, outcome: Outcome) -> bool:
        """Whether the energy has been summed, or is known not to exist."""
        return outcome.run in self._energies

    def energy_chart(self, outcome: Outcome) -> Chart:
        """The third plot, once `has_energy`."""
        return energy_chart(outcome.run, self._energies[outcome.run], self.bayes if self.bayesian else None)

    def watch(self, watched: bool) -> None:
        """Say whether anyone can see the plots."""
        self.watched = watched
        self._plan_energy()

    def show_only(self, names: Collection[str]) -> None:
        """Leave out all PLOTS but these."""
        self.shown = names
        self.changed.emit()

    def turn_to(self, page: int) -> None:
        """Show another of `pages`."""
        self.page = page
        self.changed.emit()

    def set_bayesian(self, bayesian: bool, bayes: Bayes | None = None) -> None:
        """Choose between the energy and its Bayesian reading, and set the constants of that."""
        self.bayesian, self.bayes = bayesian, bayes or self.bayes
        self.changed.emit()

    def overrides(self) -> dict[str, float]:
        """The settings by which the user has moved lines of the first plot."""
        outcome = self.session.outcome
        if outcome is None:
            return {}
        report = outcome.run.report
        keys = {marker.key for densities in report.densities for marker in densities.markers}
        keys |= {report.criterion.key} if report.criterion else set()
        given = self.session.project.settings_for(outcome.result.recipe.method)
        return {key: value for key, value in given.items() if key in keys}

    def override(self, key: str, value: float | None, gesture: object = None) -> None:
        """Move a line, or with None give it back to the method."""
        if outcome := self.session.outcome:
            if value is not None:
                criterion = outcome.run.report.criterion
                value = round(value) if criterion and key == criterion.key else max(value, 1e-6)
            self._edit("Reset override" if value is None else "Override", {key: value}, gesture)

    def reset_overrides(self) -> None:
        """Give every line back to the method."""
        self._edit("Reset overrides", dict.fromkeys(self.overrides()))

    def _forget(self) -> None:
        self.shown, self.page, self.bayesian, self.bayes = PLOTS, 0, False, Bayes()

    def _as_set(self, densities: Densities) -> Densities:
        """With each line where the user has put it, which a run that is still going does not yet show."""
        given = self.overrides()
        markers = (replace(each, value=given.get(each.key or "", each.value)) for each in densities.markers)
        return replace(densities, markers=tuple(markers))

    def _edit(self, title: str, changes: dict[str, float | None], gesture: object = None) -> None:
        project, outcome = self.session.project, self.session.outcome
        if outcome:
            method = outcome.result.recipe.method
            edited = project.with_settings(method, **changes)
            if edited.settings[method] != project.settings_for(method):
                self.session.edit(title, edited, gesture=gesture)

    def _wanted(self) -> Run | None:
        outcome = self.session.outcome
        idle = self.watched and not self.session.runner.busy
        return outcome.run if idle and outcome and outcome.run not in self._energies else None

    def _plan_energy(self) -> None:
        wanted = self._wanted()
        if wanted is not self._summing:
            self._summing = wanted
            self._worker.cancel()
            self._quiet.start()

    def _sum_energy(self) -> None:
        if (run := self._summing) is None:
            return

        def work(progress: Progress) -> Energy | None:
            with one_core():  # The shared pool stays free for the next run.
                return run.energy(progress)

        def done(energy: Energy | None) -> None:
            self._energies[run], self._summing = energy, None
            self.changed.emit()

        self._worker.submit(work, done)
