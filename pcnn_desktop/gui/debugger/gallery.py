"""Thumbnails of trials, which fill in as they finish."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from pcnn_desktop.comparison.trials import MANY_REGIONS, MEAN_IOU, Candidate, Trial, TrialPlane
from pcnn_desktop.comparison.truth import SCORES
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.app.status import Activity, duration
from pcnn_desktop.gui.widgets.basic import button, column, describe, row, text_label, tooltip
from pcnn_desktop.gui.widgets.picture_view import as_qimage

THUMBNAIL = QSize(164, 124)


class Gallery(QWidget):
    """A click on a thumbnail adopts its candidate, as one edit that can be undone."""

    changed = Signal()
    export_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._worker = session, session.worker()
        self.trials: list[Trial] = []
        self.list = describe(QListWidget(), "Results", "Click a result, or press Enter on it, to adopt it")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setIconSize(THUMBNAIL)
        self.list.setSpacing(4)
        self.list.itemClicked.connect(self._chosen)
        self.list.itemActivated.connect(self._chosen)
        self.status = text_label(muted=True)
        self.activity = Activity(self._worker)
        self._worker.busy_changed.connect(self._show_state)
        close = button("Close", "Go back to the image", lambda: self.window().close())
        self.export = button(
            "Export…", "Save these as a figure, or their numbers as CSV", self.export_wanted.emit
        )
        below = row(self.status, self.activity, self.export, close)
        below.setStretch(0, 1)
        self.setLayout(column(self.list, below))
        self._where = ""
        self._show_state()

    def start(
        self, candidates: Callable[[TrialPlane], Sequence[Candidate]], *, every_truth: bool = False
    ) -> None:
        """Try candidates on the plane on screen, in place of the earlier ones."""
        session = self._session
        assert session.project_image
        plane = TrialPlane(
            session.project, session.project_image, session.plane, session.model_only, every_truth,
            session.runner.in_view,
        )  # fmt: skip
        view, region = plane.view_of(session.project_image), session.project_image.region
        where = "the region" if view and replace(view, stride=1) == region else "the middle of the view"
        self._where = f"These are of {where}. " if view else ""

        def work(progress: Progress) -> Iterator[Trial]:
            yield from plane.trials(candidates(plane), progress)

        self.trials = []
        self.list.clear()
        self._worker.submit(work, self._add, title="Trying")
        self.changed.emit()

    def adopt(self, trial: Trial) -> None:
        """Give the project a trial's method and value."""
        project = self._session.project
        adopted = trial.candidate.adopted_in(project)
        self.list.setCurrentRow(self.trials.index(trial))
        if not trial.problem and (adopted.method, adopted.settings) != (project.method, project.settings):
            self._session.edit(f"Adopt {trial.candidate.title}", adopted)
            if not self._session.live:
                self._session.run()

    def cancel(self) -> None:
        """Try no more."""
        self._worker.cancel()

    def _chosen(self, item: QListWidgetItem) -> None:
        self.adopt(self.trials[self.list.row(item)])

    def _add(self, trial: Trial) -> None:
        self.trials.append(trial)
        item = QListWidgetItem(self._icon(trial), f"{trial.candidate.title}\n{_caption(trial)}", self.list)
        item.setSizeHint(THUMBNAIL + QSize(10, 2 * self.fontMetrics().height() + 12))
        item.setToolTip(tooltip(f"{trial.candidate.title}\n{_details(trial)}"))
        fair = {each: each.scores[MEAN_IOU] for each in self.trials if each.scores and not each.regions}
        for index, each in enumerate(self.trials):
            font = self.font()
            font.setBold(each in fair and fair[each] == max(fair.values()))
            self.list.item(index).setFont(font)
        self.changed.emit()

    def _icon(self, trial: Trial) -> QIcon:
        pixmap = QPixmap(THUMBNAIL * 2)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            if trial.thumbnail is None:
                font = self.font()
                font.setPixelSize(22)
                painter.setFont(font)
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(
                    pixmap.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, trial.problem
                )
            else:
                image = as_qimage(trial.thumbnail)
                box = QRect(QPoint(), image.size().scaled(pixmap.size(), Qt.AspectRatioMode.KeepAspectRatio))
                box.moveCenter(pixmap.rect().center())
                painter.drawImage(box, image)
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)
        return icon

    def _show_state(self) -> None:
        self.export.setEnabled(bool(self.trials) and not self._worker.busy)
        scored = any(each.scores for each in self.trials)
        advice = "The best mean IoU is in bold." if scored else "Load a truth image to score them."
        footnote = MANY_REGIONS * any(each.regions for each in self.trials)
        self.status.setText(
            f"{self._where}Click a result to adopt it. {advice * (not self._worker.busy)} {footnote}"
        )


def _caption(trial: Trial) -> str:
    if trial.problem:
        return "no result"
    return ", ".join(filter(None, (trial.caption, duration(trial.seconds))))


def _details(trial: Trial) -> str:
    scores = [f"{name}: {trial.scores[name]:.4f}" for name in SCORES if trial.scores]
    regions = [f"{trial.regions} regions. {MANY_REGIONS[2:]}"] * bool(trial.regions)
    return trial.problem or "\n".join([*scores, f"Time: {duration(trial.seconds)}", *regions])
