"""The dialog that fuses images, and shows each beside its firing map and the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QBoxLayout, QListWidget, QListWidgetItem, QSlider

from pcnn_desktop import api
from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.view import View
from pcnn_desktop.files.names import natural_order
from pcnn_desktop.files.suffixes import IMAGE_SUFFIXES
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.app.status import Activity
from pcnn_desktop.gui.files.exporting import save_image
from pcnn_desktop.gui.files.opening import add_images
from pcnn_desktop.gui.widgets.basic import STRETCH, button, column, describe, row, text_label, tooltip
from pcnn_desktop.gui.widgets.picture_view import PictureView, as_qimage
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.render.compose import compose
from pcnn_desktop.render.content import PictureContent
from pcnn_desktop.render.grid import Grid

PICTURE_SIDE, MAP_SIDE = 900, 400
HINT = "Tick one focus stack, or two or more aligned images."


@dataclass(frozen=True)
class Fused:
    """The fusion of `images`. For its first plane: each input's image and plane, and its firing map."""

    images: Sequence[Image]
    image: Image
    picture: QImage
    inputs: Sequence[tuple[Image, int]]
    maps: Sequence[Bytes]
    """Reduced to MAP_SIDE, so that a deep stack takes little memory."""


class FusionDialog(Dialog):
    """It fuses whatever is ticked, at once."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Fuse images", QSize(1200, 620))
        self._worker, self._pictures = self.worker(), self.worker(Policy.LATEST)
        self._images: list[Image] = []
        self.fused: Fused | None = None
        panes = row(self._choices(), self._inputs(), self._result(), spacing=14)
        for index, share in enumerate((4, 6, 11)):
            panes.setStretch(index, share)
        answers = self.answers("Open the fused image", "Add it to the project, to segment it", self._open)
        self.save = button("Save…", "Save the fused image, with its type and calibration", self._save)
        self.save_maps = button(
            "Save the firing maps…", "Save them at full size, as a stack", self._save_maps
        )
        for index, widget in enumerate((self.save, self.save_maps, Activity(self._worker))):
            answers.insertWidget(index, widget)
        layout = column(panes, self.notice, answers, margin=12, spacing=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.finished.connect(self._end)

    def present(self) -> None:
        """Start from the stack on screen, or from the open images that are like the one on screen."""
        if not self.isVisible():
            shown = self.session.project_image.image if self.session.project_image else None
            images = [each.image for each in self.session.project.images]
            alike = [each for each in images if shown and each.path and _kind(each) == _kind(shown)]
            self._offer(images, [shown] if shown and shown.planes > 1 else alike)
        super().present()

    def _choices(self) -> QBoxLayout:
        self.list = describe(QListWidget(), "Images", HINT)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self._fuse)
        self.add = button(
            "Choose files…", "Fuse files that are not open, in place of those ticked", self._ask
        )
        return column(text_label("Images", bold=True), self.list, self.add)

    def _inputs(self) -> QBoxLayout:
        self.input = PictureView("Input", "One of the images or slices that are fused", smooth=True)
        self.map = PictureView(
            "Firing map", "How often each neuron fired. The result comes from where that is most", smooth=True
        )
        self.slider = describe(QSlider(Qt.Orientation.Horizontal), "Input", "The image or slice on show")
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._show_input)
        self.caption = text_label(bold=True, wrap=False)
        self.caption.setMinimumWidth(1)
        legend = row(text_label("Its firing map", bold=True, wrap=False), STRETCH)
        legend.addWidget(text_label("brighter fires more", muted=True, wrap=False))
        return column(self.caption, self.input, self.slider, legend, self.map)

    def _result(self) -> QBoxLayout:
        self.result_view = PictureView("Fused", "The fused image", smooth=True, placeholder=HINT)
        self.reading = text_label(muted=True, wrap=False)
        return column(row(text_label("Fused", bold=True), STRETCH, self.reading), self.result_view)

    def _offer(self, images: list[Image], ticked: Sequence[Image]) -> None:
        self._images = images
        with QSignalBlocker(self.list):
            self.list.clear()
            for image in images:
                item = QListWidgetItem(image.name, self.list)
                item.setToolTip(tooltip(f"{image.name}\n{image.reading}"))
                item.setCheckState(Qt.CheckState.Checked if image in ticked else Qt.CheckState.Unchecked)
        self._fuse()

    def _ask(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        paths = self.shell.ask_open("Choose a focus stack, or images", f"Images ({patterns});;All files (*)")
        paths.sort(key=lambda path: natural_order(path.name))
        self.activateWindow()

        def offer(read: list[Image]) -> None:
            self._offer([*(each for each in self._images if each.path not in paths), *read], read)

        if paths:
            self._worker.submit(partial(_read, paths), offer, self.refuse, title="Opening")

    def _fuse(self) -> None:
        states = (self.list.item(index).checkState() for index in range(self.list.count()))
        images = [each for each, state in zip(self._images, states, strict=True) if state == state.Checked]
        self._worker.cancel()
        self._show(None)
        if sum(each.planes for each in images) > 1:
            self._worker.submit(partial(_fused, images), self._show, self.refuse, title="Fusing")

    def _show(self, fused: Fused | None) -> None:
        self.fused = fused
        self.notice.say("")
        self._pictures.cancel()
        for control in (self.accept_button, self.save, self.save_maps, self.slider):
            control.setEnabled(fused is not None)
        self.result_view.show_picture(fused.picture if fused else QImage())
        self.reading.setText(f"{fused.image.layout}, {fused.image.dtype}" if fused else "")
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(fused.inputs) - 1 if fused else 0)
        self._show_pictures(("Input", QImage(), QImage()))
        self._show_input()

    def _show_input(self) -> None:
        if self.fused:
            work = partial(_input_pictures, self.fused, self.slider.value())
            self._pictures.submit(work, self._show_pictures, self.refuse)

    def _show_pictures(self, pictures: tuple[str, QImage, QImage]) -> None:
        self.caption.setText(pictures[0])
        self.input.show_picture(pictures[1])
        self.map.show_picture(pictures[2])

    def _save(self) -> None:
        assert self.fused
        save_image(self.shell, self.fused.image, self.fused.images)

    def _save_maps(self) -> None:
        assert self.fused
        images = self.fused.images

        def write(path: Path, progress: Progress) -> None:
            api.save_image(api.firing_maps(images, progress=progress), path)

        name = f"{self.fused.image.stem}-firing-maps.tif"
        self.shell.save_file("Save the firing maps", name, "TIFF (*.tif *.tiff)", write, images)

    def _open(self) -> None:
        assert self.fused
        shell, image = self.shell, self.fused.image
        self.accept()
        add_images(shell, [ProjectImage(image)])

    def _end(self) -> None:
        self._offer([], [])


def _kind(image: Image) -> object:
    return image.source.shape, image.dtype


def _read(paths: Sequence[Path], progress: Progress) -> list[Image]:
    return [api.read_image(path) for path in paths]


def _fused(images: Sequence[Image], progress: Progress) -> Fused:
    from pcnn_desktop.restoration import fusion

    maps, view = list[Bytes](), View.whole(images[0].shape, MAP_SIDE)

    def keep(plane: int, index: int, counts: Bytes) -> None:
        if plane == 0:
            maps.append(counts[view.slices].max(axis=-1))

    fused = fusion.fuse(images, progress, keep)
    return Fused(images, fused, _picture(fused, 0), fusion.inputs_of(images)[0], maps)


def _input_pictures(fused: Fused, index: int, progress: Progress) -> tuple[str, QImage, QImage]:
    """The caption, the input and its firing map. All the maps have one scale."""
    from matplotlib import colormaps

    image, plane = fused.inputs[index]
    most = max(1, *(int(each.max()) for each in fused.maps))
    colours = colormaps["inferno"](fused.maps[index] / most, bytes=True)
    place = f"{index + 1} of {len(fused.inputs)}"
    caption = f"{place}: {image.name}" if len(fused.images) > 1 else f"Slice {place}"
    return caption, _picture(image, plane), as_qimage(colours)


def _picture(image: Image, plane: int) -> QImage:
    grid = Grid.over(View.whole(image.shape), PICTURE_SIDE)
    return as_qimage(compose(PictureContent(Project(), ProjectImage(image), plane), grid).rgba)
