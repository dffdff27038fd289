"""The lesson's text and controls, beside the canvas."""

import re

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont, QFontInfo
from PySide6.QtWidgets import QWidget

from pcnn_desktop.comparison.truth import score
from pcnn_desktop.core.parameters import Value
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.experiments.scoring import verdict
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.learn.guide import Guide
from pcnn_desktop.gui.widgets.basic import STRETCH, button, column, describe, row, scrolling, text_label
from pcnn_desktop.gui.widgets.forms import ParameterForm

WIDTH_IN_EMS = 27
PRESENTED_WIDTH_IN_EMS = 21
_OPERATOR = re.compile(" ([=+−×>]) ")
"""No line may break at one of these, inside a formula."""


class LessonPanel(QWidget):
    """It takes no room while there is no lesson."""

    def __init__(self, shell: Shell, guide: Guide) -> None:
        super().__init__(visible=False)
        self._session, self._commands, self._guide = shell.session, shell.commands, guide
        self._verdict = Query(shell.session, _verdict)
        self._verdict.changed.connect(self._show_score)
        self.place, self.title, self.text = text_label(muted=True), text_label(), text_label()
        self.score = describe(text_label(bold=True), "Score", "The finished result against the scene's truth")
        self.form = ParameterForm(())
        self._column = column(self.title, self.text, self.form, self.score, STRETCH, spacing=8)
        self.page = scrolling(self._column)
        self.back = button("Back", "Go back a page (Page Up)", self._commands["previous-page"].trigger)
        self.onward = button("Next", "Go on (Page Down), or end the lesson after its last page", self._go_on)
        self._end = self._commands.button("end-lesson")
        heading = row(self.place, self._end)
        heading.setStretch(0, 1)
        self.present = button("Present", "Start or stop presenting (F5)", self._commands["present"].trigger)
        footer = row(
            self.present, self._commands.button("reset-scene"), STRETCH, self.back, self.onward, spacing=4
        )
        self.setLayout(column(heading, self.page, footer, margin=8, spacing=4))
        guide.changed.connect(self._show_page)
        self._session.changed.connect(self._follow)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_room()
        super().changeEvent(event)

    def _fit_to_room(self) -> None:
        em, presenting = QFontInfo(self.font()).pixelSize(), self._session.display.presenting
        for label, scale in (
            (self.title, 1.3 if presenting else 1.5),
            (self.text, 1.1 if presenting else 1.2),
        ):
            font = QFont()
            font.setPixelSize(round(scale * em))
            font.setBold(label is self.title)
            label.setFont(font)
        self.present.setText("Leave" if presenting else "Present")
        self.setFixedWidth(em * (PRESENTED_WIDTH_IN_EMS if presenting else WIDTH_IN_EMS))

    def _go_on(self) -> None:
        self._commands["next-page" if self._guide.can_turn(1) else "end-lesson"].trigger()

    def _show_page(self) -> None:
        guide = self._guide
        self.setVisible(guide.lesson is not None)
        if guide.lesson and guide.page:
            self._fit_to_room()
            self.place.setText(f"{guide.lesson.title} · {guide.index + 1} of {len(guide.pages)}")
            self.title.setText(guide.page.title)
            self.text.setText(_OPERATOR.sub("\xa0\\1\xa0", guide.page.text).replace("/", "/\u2060"))
            self.back.setEnabled(guide.can_turn(-1))
            self.onward.setText("Next" if guide.can_turn(1) else "Finish")
            self.page.verticalScrollBar().setValue(0)
            old, self.form = self.form, ParameterForm(guide.pages[guide.index].parameters)
            self.form.changed.connect(self._set)
            self.form.take_the_place_of(old, self._column, self._end)
        self._follow()

    def _set(self, name: str, value: Value, gesture: object) -> None:
        if page := self._guide.page:
            edited = self._session.project.with_settings(page.method, **{name: value})
            self._session.edit(f"Set {name}", edited, gesture=gesture)

    def _follow(self) -> None:
        page, project, outcome = self._guide.page, self._session.project, self._session.outcome
        self._verdict.ask(outcome if page and page.scored else None)
        if page:
            own = outcome and outcome.result.recipe.method == page.method
            self.form.setEnabled(project.method == page.method)
            chosen = outcome.run.report.chosen if outcome and own else {}
            self.form.show_values(project.settings_for(page.method), chosen)

    def _show_score(self) -> None:
        self.score.setText(self._verdict.answer or "")


def _verdict(outcome: Outcome, progress: Progress) -> str:
    if (planes := outcome.request.project_image.truth) is None:
        return ""
    return verdict(score(outcome.result, planes))
