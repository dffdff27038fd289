"""Keeps the reason for the probed pixel's class up to date, and lights up the samples that it resembles."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QPointF
from PySide6.QtGui import QPainter

from pcnn_desktop.analysis.reasons import Reason
from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.sections import Voxel
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas, Viewer
from pcnn_desktop.gui.canvas.sketching import draw_tag, ring, trace
from pcnn_desktop.project.document import Place
from pcnn_desktop.project.project import ProjectImage
from pcnn_desktop.render.compose import Composer
from pcnn_desktop.render.content import Look, PictureContent
from pcnn_desktop.render.grid import Grid

LIKEST = 3
LIT = "#fff04a"
PATCH, PATCH_PICTURE = 33, 132
"""The side of what is shown around a pixel: in the pixels that were segmented, and in its picture's."""


@dataclass(frozen=True, eq=False)
class Patch:
    """An RGBA picture around a voxel, which lies at `centre`, as shares of its height and width."""

    project_image: ProjectImage
    voxel: Voxel
    label: int
    likeness: float
    picture: Bytes
    centre: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Explanation:
    """`patches` show the pixel itself, the likest samples, and the likest of the reason's other class."""

    reason: Reason
    patches: list[Patch]


def explain(question: tuple[Outcome, ProjectImage, Voxel], progress: Progress) -> Explanation | None:
    """None if the run cannot tell, or does not cover the voxel."""
    outcome, probed, voxel = question
    result, project, composer = outcome.shown.units[0], outcome.request.project, Composer()
    neuron = result.neuron_at(voxel)
    if not (neuron and (reason := result.reason(neuron, 0 if probed.truth is None else probed.truth[voxel]))):
        return None

    def patch(shown: ProjectImage, voxel: Voxel, label: int, likeness: float) -> Patch:
        side, (plane, row, column) = PATCH * outcome.extent.stride, voxel
        height, width = (min(side, each) for each in shown.image.shape)
        top = min(max(row - height // 2, 0), shown.image.shape[0] - height)
        left = min(max(column - width // 2, 0), shown.image.shape[1] - width)
        grid = Grid.over(View(top, left, top + height, left + width), PATCH_PICTURE)
        picture = composer.compose(PictureContent(project, shown, plane, look=Look(show_samples=False)), grid)
        centre = (row - top + 0.5) / height, (column - left + 0.5) / width
        return Patch(shown, voxel, label, likeness, picture.rgba, centre)

    likest = result.most_like(neuron, LIKEST)
    for wanted in {reason.winner, reason.rival} - {each.label for each in likest}:
        likest += result.most_like(neuron, 1, wanted)
    sampled = {each.image.identity: each for each in project.training_images(probed.image)}
    patches = [patch(sampled[each.image.identity], each.voxel, each.label, each.likeness) for each in likest]
    return Explanation(reason, [patch(probed, voxel, reason.label, 1), *patches[: LIKEST + 1]])


class Reasoner(QObject):
    """`explanation` follows the pin in focus. It stays while the user `visit`s a sample somewhere else."""

    def __init__(self, shell: Shell, canvas: Canvas) -> None:
        super().__init__(shell)
        self._shell, self._session, self._canvas = shell, shell.session, canvas
        self.explanation = Query(shell.session, explain)
        self._left: tuple[tuple[int, ...], ...] = ()
        """The pins that wait for the end of a visit."""
        session = self._session
        for signal in (session.display_changed, session.result_changed, session.project_changed):
            signal.connect(self._ask)
        session.project_closed.connect(self.end_visit)
        self.explanation.changed.connect(self.repaint)
        canvas.add_decoration(self._draw)
        canvas.volume_decorations.append(self._draw)

    @property
    def visiting(self) -> bool:
        """Whether the canvas shows a sample's plane, and not the probed one."""
        return bool(self._left)

    def visit(self, index: int) -> None:
        """Bring one of the patches on screen. The first is the probed pixel."""
        session, found = self._session, self.explanation.answer
        if found is None or not session.project.image((patch := found.patches[index]).project_image.key):
            return
        home, pins = found.patches[0], self._left or session.display.pins
        away = (patch.project_image.key, patch.voxel[0]) != (home.project_image.key, home.voxel[0])
        self._left = pins
        session.show(pins=())
        session.go_to(Place(patch.project_image.key, patch.voxel[0]))
        if session.is_volume:
            session.move_to(patch.voxel)
        if not away:
            session.show(pins=pins)
        row, column = patch.voxel[1:]
        if not self._canvas.view.index_of(row, column):
            self._canvas.centre_on(row + 0.5, column + 0.5)
        self.explanation.changed.emit()

    def end_visit(self) -> None:
        """Stay here, and let the explanation go."""
        self._left = ()
        self.explanation.ask(None)

    def repaint(self) -> None:
        """Draw the decorations of every pane again."""
        for pane in self._shell.findChildren(Canvas):
            pane.update()

    def _ask(self) -> None:
        session = self._session
        outcome, pins, shown = session.outcome, session.display.pins, session.project_image
        if pins:
            self._left = ()
        if self._left:
            return
        if not (outcome and pins and shown and outcome.run.stages):
            self.explanation.ask(None)
        elif not outcome.preview:
            *plane, row, column = pins[-1]
            voxel = plane[0] if plane and outcome.labels.ndim == 3 else session.plane, row, column
            self.explanation.ask((outcome, shown, voxel))

    def _draw(self, painter: QPainter, viewer: Viewer) -> None:
        """A ring on each sample. One on another slice of the volume is faint."""
        found, section = self.explanation.answer, viewer.section
        if found is None or self._session.cursor is not None or self._session.display.presenting:
            return
        for number, patch in reversed([*enumerate(found.patches)][1:]):
            image, here = patch.project_image.image, section.holds(patch.voxel)
            times = {image.time_and_depth(plane)[0] for plane in (patch.voxel[0], section.planes.start)}
            in_volume = self._session.is_volume and len(times) == 1
            if patch.project_image.key == self._session.place.key and (here or in_volume):
                centre, radius = viewer.to_widget(*section.point(patch.voxel)), max(viewer.scale, 8)
                painter.setOpacity(1 if here else 0.55)
                trace(painter, ring(centre, radius), LIT, 2.5 if here else 1.2)
                draw_tag(painter, centre + QPointF(radius, -radius), str(number), LIT)
