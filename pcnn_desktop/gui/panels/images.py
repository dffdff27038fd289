"""The images of the project, how each was read, and the slider through a stack's planes."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from pcnn_desktop.core.image import Image
from pcnn_desktop.gui.actions import Command
from pcnn_desktop.gui.forms import Slider
from pcnn_desktop.gui.session import Session
from pcnn_desktop.gui.shell import Shell
from pcnn_desktop.gui.widgets import STRETCH, column, describe, row, text_label, tooltip
from pcnn_desktop.workflow.document import Place
from pcnn_desktop.workflow.project import Sheet


def install_commands(shell: Shell) -> None:
    """Add the commands that move between images and planes, and that change an image."""
    session = shell.session

    def turn(images: int = 0, planes: int = 0) -> None:
        keys = [sheet.key for sheet in session.project.sheets]
        key = keys[(keys.index(session.place.key or "") + images) % len(keys)]
        session.go_to(Place(key, max(session.plane + planes, 0)))

    def several() -> bool:
        return len(session.project.sheets) > 1

    def stack() -> bool:
        return bool(session.sheet and session.sheet.image.planes > 1)

    shell.commands.add(
        Command(
            "swap-axes", "Swap planes and channels", "Edit", 410,
            "Read this image's planes as channels, and its channels as planes", lambda: _swap(session),
            icon="swap", enabled=lambda: session.sheet and (stack() or session.sheet.image.channels > 1),
        ),
        Command(
            "remove-image", "Remove image", "Edit", 490,
            "Take this image and its samples out of the project. Its file stays",
            lambda: session.edit("Remove image", session.project.without_sheet(session.place.key or "")),
            icon="delete", enabled=lambda: session.sheet,
        ),
        Command(
            "next-image", "Next image", "View", 610, "Show the next image", lambda: turn(images=1),
            ("Ctrl+Down",), enabled=several,
        ),
        Command(
            "previous-image", "Previous image", "View", 620, "Show the previous image",
            lambda: turn(images=-1), ("Ctrl+Up",), enabled=several,
        ),
        Command(
            "next-plane", "Next plane", "View", 630, "Show the next plane of the stack",
            lambda: turn(planes=1), (".",), enabled=stack,
        ),
        Command(
            "previous-plane", "Previous plane", "View", 640, "Show the previous plane of the stack",
            lambda: turn(planes=-1), (",",), enabled=stack,
        ),
    )  # fmt: skip


def _swap(session: Session) -> None:
    if (sheet := session.sheet) is None:
        return

    def swapped(progress: object) -> Image:
        from pcnn_desktop.files.images import swap_planes_and_channels

        return swap_planes_and_channels(sheet.image)

    def adopt(image: Image) -> None:
        if now := session.project.sheet(sheet.key):
            # Samples on a plane that no longer exists move to the last one that does.
            marks = tuple(replace(mark, plane=min(mark.plane, image.planes - 1)) for mark in now.marks)
            truth = now.truth if now.image.planes == image.planes else None
            session.edit(
                "Swap planes and channels",
                session.project.with_sheet(replace(now, image=image, marks=marks, truth=truth)),
            )

    session.tasks.submit(swapped, adopt, title="Swapping")


class ImagePanel(QWidget):
    """A click shows an image. Those with samples have a dot."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._session = session = shell.session
        self._listed: list[tuple[str, str]] = []
        self.list = describe(
            QListWidget(), "Images", "The images of the project. Those with a dot have samples."
        )
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(44)
        self.list.currentRowChanged.connect(lambda index: session.go_to(Place(self._listed[index][0])))
        self.reading = text_label(muted=True)
        add = shell.commands.button("open", text=True)
        tools = row(
            add, STRETCH, shell.commands.button("swap-axes"), shell.commands.button("remove-image"), spacing=0
        )
        self.setLayout(column(self.list, self.reading, tools, margin=4, spacing=2))
        session.project_changed.connect(self._follow)
        session.place_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        sheets, shown = self._session.project.sheets, self._session.sheet
        listed = [(sheet.key, f"{'●' if sheet.marks else '○'}  {sheet.image.name}") for sheet in sheets]
        with QSignalBlocker(self.list):
            if listed != self._listed:
                self._listed = listed
                self.list.clear()
                for sheet, (_, text) in zip(sheets, listed, strict=True):
                    item = QListWidgetItem(text, self.list)
                    item.setToolTip(tooltip(str(sheet.image.path or sheet.image.name)))
            if shown:
                self.list.setCurrentRow(sheets.index(shown))
        self.reading.setText(_reading(shown) if shown else "")


def _reading(sheet: Sheet) -> str:
    image = sheet.image
    return image.reading or f"{image.shape[1]} × {image.shape[0]}, {image.channels} × {image.pixels.dtype}"


class PlaneSlider(QWidget):
    """Under the canvas, for a stack."""

    def __init__(self, session: Session) -> None:
        super().__init__(visible=False)
        self._session = session
        self.slider = describe(Slider(), "Plane", "The plane on show. Samples can be drawn on any plane.")
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(lambda plane: session.go_to(replace(session.place, plane=plane)))
        self.label = text_label(wrap=False)
        self.label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Plane 000 of 000, sampled"))
        self.setLayout(row(self.slider, self.label, margin=4))
        session.place_changed.connect(self._follow)
        session.project_changed.connect(self._follow)

    def _follow(self) -> None:
        sheet, plane = self._session.sheet, self._session.plane
        self.setVisible(bool(sheet and sheet.image.planes > 1))
        if sheet:
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(sheet.image.planes - 1)
                self.slider.setValue(plane)
            sampled = ", sampled" if sheet.marks_on(plane) else ""
            self.label.setText(f"Plane {plane + 1} of {sheet.image.planes}{sampled}")
