"""Choosing among the scenes, positions or wells of a file: by thumbnail, or from a list under the canvas."""

from collections.abc import Iterator, Sequence
from dataclasses import MISSING, fields
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from pcnn_desktop import api
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.files import opening
from pcnn_desktop.gui.widgets.basic import button, column, describe, discard, row, text_label, tooltip
from pcnn_desktop.gui.widgets.picture_view import as_qimage
from pcnn_desktop.project.document import Place
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.render.compose import compose
from pcnn_desktop.render.content import PictureContent
from pcnn_desktop.render.grid import Grid

THUMBNAIL = 150


def install(shell: Shell) -> None:
    """Add the list, and have the dialog shown for a file that has several series."""
    shell.around_stage.addWidget(SeriesBar(shell))
    shell.offer_series = lambda found: SeriesDialog(shell, found).present()


class SeriesDialog(Dialog):
    """A card for each series. Those that are selected are opened."""

    def __init__(self, shell: Shell, found: Sequence[Image]) -> None:
        rows = 1 if len(found) < 5 else 2.4
        size = QSize(min(max(len(found), 3), 4) * (THUMBNAIL + 40) + 50, int(rows * (THUMBNAIL + 60)) + 100)
        super().__init__(shell, "Choose what to open", size)
        self._found, self._worker = found, self.worker()
        self.list = describe(QListWidget(), "Series", "Hold Shift or Ctrl to choose several.")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        self.list.setGridSize(QSize(THUMBNAIL + 40, THUMBNAIL + 60))
        blank = _icon(QImage())
        for image in found:
            sizes = " ".join(f"{axis}{n}" for axis, n in image.sizes.items() if n > 1 and axis in "TZC")
            text = f"{image.series_name}\n{image.shape[1]} × {image.shape[0]}  {sizes}".strip()
            QListWidgetItem(blank, text, self.list).setToolTip(
                tooltip(f"{image.series_name}\n{image.reading}")
            )
        self.list.setCurrentRow(0)
        self.list.itemDoubleClicked.connect(self._open_selected)
        self.list.itemSelectionChanged.connect(self._follow_selection)
        answers = self.answers("Open", "Add the selected ones to the project", self._open_selected)
        answers.insertWidget(0, button("Select all", "Select every one", self.list.selectAll))
        self.accept_button.setDefault(True)
        heading = text_label(
            f"{(found[0].path or Path()).name} holds {len(found)} images. A batch does them all."
        )
        self.setLayout(column(heading, self.list, self.notice, answers, margin=10))
        self.finished.connect(self._end)
        self._worker.submit(self._thumbnails, self._show_thumbnail, self.refuse)

    def _thumbnails(self, progress: Progress) -> Iterator[tuple[int, QImage]]:
        for index, image in enumerate(self._found):
            progress(index / len(self._found), "")
            middle = image.plane_index(0, image.slices // 2)
            content = PictureContent(Project(), ProjectImage(image), middle)
            grid = Grid.over(View.whole(image.shape), THUMBNAIL)
            try:
                rgba = compose(content, grid).rgba
            except InputError:  # Opening it will say why.
                continue
            yield index, as_qimage(rgba)

    def _show_thumbnail(self, made: tuple[int, QImage]) -> None:
        self.list.item(made[0]).setIcon(_icon(made[1]))

    def _follow_selection(self) -> None:
        self.accept_button.setEnabled(bool(self.list.selectedItems()))

    def _open_selected(self) -> None:
        rows = sorted(map(self.list.row, self.list.selectedItems()))
        opening.open_images(self.shell, lambda: [self._found[index] for index in rows])
        self.accept()

    def _end(self) -> None:
        self._worker.cancel()
        discard(self, self.session)


class SeriesBar(QWidget):
    """Moves between the series of the file on screen. It is hidden where a file has only one."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(visible=False)
        self._shell, self._session = shell, shell.session
        self._worker, self._found = shell.session.worker(), list[Image]()
        self._path: Path | None = None
        self.choice = describe(QComboBox(), "Position", "The scene, stage position or well on show.")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, keys still go to the canvas.
        self.choice.activated.connect(self._go_to)
        thumbnails = button("Thumbnails…", "Choose among them by their pictures", self._offer)
        layout = row(text_label("Position", wrap=False), self.choice, thumbnails, margin=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        shell.session.place_changed.connect(self._follow)
        shell.session.project_changed.connect(self._follow)
        shell.session.project_closed.connect(self._forget)

    def _forget(self) -> None:
        self._path, self._found = None, []

    def _follow(self) -> None:
        image = shown.image if (shown := self._session.project_image) else None
        path = image.path if image and image.series_name and not image.channel_files else None
        if path != self._path:
            self._path, self._found = path, []
            self._worker.cancel()
            if path:  # A project may have moved away from its file, and then there is nothing to choose.
                self._worker.submit(lambda progress: api.list_series(path), self._list, lambda error: None)
        self.setVisible(len(self._found) > 1)
        if image and self._found:
            with QSignalBlocker(self.choice):
                self.choice.setCurrentIndex(image.series)

    def _list(self, found: list[Image]) -> None:
        self._found = found
        self.choice.clear()
        self.choice.addItems([each.series_name for each in found])
        self._follow()

    def _offer(self) -> None:
        self._shell.offer_series(self._found)

    def _go_to(self, index: int) -> None:
        """An image with no work on it makes way, so that browsing a plate does not fill the project."""
        session, path, plane = self._session, self._path, self._session.plane
        for each in session.project.images:
            if (each.image.path, each.image.series) == (path, index):
                session.go_to(Place(each.key, min(plane, each.image.planes - 1)))
                return
        left, listed = session.project_image, self._found

        def show(image: Image) -> None:
            now = session.project.image(left.key) if left else None
            replaced = now.key if now and not _has_work(now, listed) else None
            opening.add_images(self._shell, [ProjectImage(image)], min(plane, image.planes - 1), replaced)

        if path:
            session.tasks.submit(lambda progress: api.read_image(path, index).held(), show, title="Opening")


def _has_work(project_image: ProjectImage, listed: Sequence[Image]) -> bool:
    """Whether it differs from a new one of its series, in what is drawn on it or in how it is read."""
    image, own = project_image.image, fields(project_image)
    as_read = any((each.series, each.pixel_size) == (image.series, image.pixel_size) for each in listed)
    drawn = any(
        getattr(project_image, each.name) is not each.default for each in own if each.default is not MISSING
    )
    return drawn or image.swapped or not as_read


def _icon(picture: QImage) -> QIcon:
    """On a square, so that all cards are alike. It keeps its colours when it is selected."""
    square = QPixmap(THUMBNAIL, THUMBNAIL)
    square.fill(Qt.GlobalColor.transparent)
    with QPainter(square) as painter:
        painter.drawImage((THUMBNAIL - picture.width()) // 2, (THUMBNAIL - picture.height()) // 2, picture)
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)
    return icon
