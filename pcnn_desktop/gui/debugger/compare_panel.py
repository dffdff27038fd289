"""The contents of the Compare dock."""

from dataclasses import dataclass, field, replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from pcnn_desktop.analysis.scores import Confusion
from pcnn_desktop.comparison.object_truth import score_rows
from pcnn_desktop.comparison.truth import confusion_table, misnumbered, score, score_table, share_that_differs
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.table import Table
from pcnn_desktop.export.exhibits import Exhibit, Page, of_pictures
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.debugger.parts import SnugTable, control, fill, group
from pcnn_desktop.gui.debugger.pinning import PinnedRun, describe_run
from pcnn_desktop.gui.debugger.truth import renumber_truth
from pcnn_desktop.gui.files.figure_dialogs import FigureDialog, Subject
from pcnn_desktop.gui.widgets.basic import STRETCH, Notice, TableView, button, column, row, text_label
from pcnn_desktop.project.project import ProjectImage
from pcnn_desktop.render.content import Look, PictureContent
from pcnn_desktop.render.errors import class_brightness

SCORES_TIP = (
    "Object F1: a found object matches a true one if their IoU is over a half. Specks do not count.\n"
    "Mean IoU: the overlap of each class with its truth, over their union, averaged over the classes.\n"
    "Accuracy: the share of pixels that are right.\n"
    "Mean class accuracy: the share of each class that is right, averaged over the classes.\n"
    "High-tail and low-tail errors: the share of pixels taken for a brighter and for a darker class.\n"
    "Sampled pixels count. Ignored pixels, and those whose truth is 0, do not."
)


@dataclass(frozen=True)
class Comparison:
    """The share of pixels in which the present and the pinned run differ, and how they score."""

    differing: float | None
    scored: Confusion | None = None
    scores: Table = field(default_factory=Table)
    matched: bool = False
    misnumbered: bool = False


def compare(question: tuple[ProjectImage, Outcome, Outcome | None], progress: Progress) -> Comparison:
    """Score an outcome, and a pinned one if there is one, against an image's truth and each other."""
    project_image, now, pinned = question
    differing = share_that_differs(now.result, pinned.result) if pinned else None
    if project_image.truth is None:
        return Comparison(differing)
    plane, sampled = now.request.plane, bool(now.result.recipe.classes)
    runs = {"Now": now} | ({"Pinned": pinned} if pinned else {})
    scores = {name: score(each.result, project_image.truth) for name, each in runs.items()}
    table = score_table(scores, class_brightness(project_image.image, plane, project_image.truth[plane]))
    if project_image.true_objects is not None:
        stages = [each.result.units[0].objects for each in runs.values()]
        table = Table(table.columns, [*score_rows(stages, project_image.true_objects), *table.rows])
    return Comparison(
        differing,
        scores["Now"],
        table,
        not sampled,
        sampled and bool(misnumbered(project_image.truth, project_image)),
    )


class ComparePanel(QWidget):
    """Scores are worked out only while the dock is seen."""

    def __init__(self, shell: Shell, pinned: PinnedRun) -> None:
        super().__init__()
        self._session, self._pinned, commands = shell.session, pinned, shell.commands
        self._shell = shell
        self.comparison = Query(shell.session, compare)
        self.remark = text_label(muted=True)
        self.scores = SnugTable("Scores", SCORES_TIP, fitted=("Score",), most_rows=10)
        self.matrix = TableView(
            "Confusion matrix", "Each row is a true class: its IoU, then the percentage that got each label"
        )
        self.matrix.horizontalHeader().setStretchLastSection(False)
        warning = Notice()
        warning.say("The truth numbers its classes differently from your samples.")
        self.renumber = button(
            "Renumber the truth", "Number it as the samples are", lambda: renumber_truth(shell.session)
        )
        self.mismatch = group(column(warning, self.renumber))
        self.scored = group(
            column(
                self.mismatch,
                self.scores,
                text_label("Confusion matrix, % of each true class", muted=True),
                self.matrix,
            )
        )
        self.difference = text_label(muted=True)
        self.export = button(
            "Export the comparison…", "Save it as a figure, or its numbers as CSV", self._export
        )
        fill(
            self,
            column(
                text_label("Against the truth", bold=True),
                row(
                    control(commands["load-truth"], "Load truth…"),
                    control(commands["show-errors"], "Error map"),
                ),
                self.remark,
                self.scored,
                text_label("Against another run", bold=True),
                row(control(commands["pin-run"], "Pin this run"), control(commands["unpin-run"], "Unpin")),
                control(commands["show-difference"], "Show the difference"),
                self.difference,
                self.export,
                row(control(commands["try-all"], "Try all…"), control(commands["sweep"], "Sweep…")),
                text_label("Against an idea of your own", bold=True),
                row(
                    control(commands["load-plugin"], "Load plug-in…"),
                    control(commands["reload-plugins"], "Reload"),
                ),
                STRETCH,
                margin=8,
                spacing=8,
            ),
        )
        for signal in (shell.session.result_changed, shell.session.project_changed, pinned.changed):
            signal.connect(self._ask)
        self.comparison.changed.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _ask(self) -> None:
        project_image, current = self._session.project_image, self._session.runner.final
        pinned = self._pinned.outcome
        if project_image is None or self._session.outcome is None or not self.isVisible():
            self.comparison.ask(None)
        elif current and (pinned is None or pinned.screen == current.screen):
            self.comparison.ask((project_image, current, pinned))
        self._show()

    def _show(self) -> None:
        session, pinned = self._session, self._pinned.outcome
        found = self.comparison.answer or Comparison(None)
        self.scored.setVisible(bool(found.scored and found.scored.classes))
        self.scored.setEnabled(session.runner.final is not None)
        self.remark.setText(self._remark(found))
        self.remark.setVisible(bool(self.remark.text()))
        self.export.setEnabled(bool(session.runner.final and (found.scored or found.differing is not None)))
        self.difference.setVisible(pinned is not None)
        if pinned:
            differing = "" if found.differing is None else f"\n{found.differing:.2%} of the pixels differ."
            self.difference.setText(f"Pinned: {describe_run(pinned)}.{differing}")
        if found.scored:
            self.mismatch.setVisible(found.misnumbered)
            self.scores.show_table(found.scores)
            self.matrix.show_table(confusion_table(found.scored, session.project.classes))
            self.matrix.fit_rows(8)

    def _export(self) -> None:
        session, found = self._session, self.comparison.answer
        now, shown, pinned = session.runner.final, session.project_image, self._pinned.outcome
        assert found and now and shown
        look = replace(
            Look.of(session.display),
            field=None,
            show_objects=False,
            show_errors=False,
            show_uncertainty=False,
        )
        content = PictureContent(session.project, shown, session.plane, now.result, look=look)
        panels, table = [(describe_run(now), content)], found.scores
        if pinned:
            marked = replace(shown, marks=pinned.request.project_image.marks)
            other = replace(content, project_image=marked, result=pinned.result)
            panels += [
                (f"Pinned: {describe_run(pinned)}", other),
                ("Difference", replace(content, against=other)),
            ]
            columns = table.columns or ("Score", "Now", "Pinned")
            table = Table(columns, [*table.rows, ("Share of pixels that differ", found.differing, None)])
        errors = [
            (f"{title}\nErrors", replace(each, look=replace(look, show_errors=True, show_samples=False)))
            for title, each in panels[:2]
        ]

        def pictures(title: str, contents: list[tuple[str, PictureContent]]) -> Subject:
            def make(page: Page, progress: Progress) -> Exhibit:
                return replace(of_pictures(contents, page, progress), table=table)

            return Subject(title, make, True)

        subjects = [pictures("The runs and their difference", panels)] if pinned else []
        if found.scored:
            matrix = confusion_table(found.scored, session.project.classes)
            subjects += [
                pictures("The errors", errors if pinned else panels + errors),
                Subject("Scores", lambda page, progress: Exhibit(table=table)),
                Subject("Confusion matrix", lambda page, progress: Exhibit(table=matrix)),
            ]
        FigureDialog(self._shell, "comparison", subjects).open()

    def _remark(self, found: Comparison) -> str:
        project_image = self._session.project_image
        if project_image is None or project_image.truth is None:
            return "Load an image of the right answer to see the errors and the scores."
        in_parts = self._session.runner.screen_only
        if in_parts and self._session.runner.caveat == "preview":
            return "Scores need full detail. Zoom in, or choose a lower resolution."
        if found.scored is None:
            return "The scores appear after a run."
        if not found.scored.classes:
            return f"The truth labels no pixel of this {'view' if in_parts else 'plane'}."
        where = "These scores are of the view. " * in_parts
        if found.matched:
            return where + (
                "This method takes no samples, so each of its labels counts as the class that it fits best."
            )
        return where + "Sampled pixels count in these scores." * bool(project_image.marks)
