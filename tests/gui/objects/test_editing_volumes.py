"""Each slice of a volume takes the same gestures, and they do the same."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from pcnn_desktop.core.image import Image, PixelSize
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.gui.canvas.panes import Panes
from pcnn_desktop.gui.objects.picking import Picker
from pcnn_desktop.project.document import Document
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.project.storage.project_file import open_project, save_project

SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
CENTRE, RADIUS = np.array((45, 46.5, 50.5)), 9
"""In pixels. A slice is two of them thick."""
PLACES = np.moveaxis(np.indices((44, 92, 100)), 0, -1) * (2, 1, 1) + (1, 0.5, 0.5) - CENTRE
AXES = {"XY": [1, 2], "XZ": [0, 2], "YZ": [1, 0]}


def ball(centre, radius=RADIUS):
    return np.linalg.norm(PLACES - centre, axis=-1) < radius


class Slice:
    """One pane, through the middle of a ball, with another ball 28 pixels to the right of that."""

    def __init__(self, window, kind, mouse, settle):
        self.window, self.session, self.kind, self._mouse, self._settle = (
            window,
            window.session,
            kind,
            mouse,
            settle,
        )
        self.pane = window.findChild(Panes).sides.get(kind, window.canvas)

    def drag(self, *points, **how):
        self._mouse(*(tuple(CENTRE[AXES[self.kind]] + each) for each in points), pane=self.pane, **how)
        self._settle(self.window)

    def loop(self, down, right, radius):
        turn = np.linspace(0, 6.2, 40)
        self.drag(*zip(down + radius * np.sin(turn), right + radius * np.cos(turn), strict=True))

    def place(self, down, right, off=0):
        place = np.full(3, float(off))
        place[AXES[self.kind]] = down, right
        return place

    def object(self, down, right, off=0):
        ids = self.session.runner.current.result.objects.ids
        number = ids[tuple(((CENTRE + self.place(down, right, off)) // (2, 1, 1)).astype(int))]
        return (ids == number) & (number > 0)


@pytest.fixture(params=AXES)
def it(request, window, mouse, settle):
    """The volume is the second time point of two."""
    balls = sum(ball(centre) for centre in ((0, 0, 0), (28, 0, 0), (0, 0, 28)))
    pixels = np.random.default_rng(0).normal(60 + 100 * balls, 5).astype(np.uint8)
    samples = np.zeros((88, 92, 100), np.uint8)
    samples[66, 43:50, 46:55], samples[66, 10:30, 10:90], samples[66, 57:60, 30:70] = 2, 1, 1
    image = Image(
        np.concatenate((pixels[::-1], pixels))[..., None], pixel_size=PixelSize(1, 1, "µm", 2), times=2
    )
    window.resize(1366, 768)
    window.session.open(Document(Project((ProjectImage(image, marks_of(samples)),))))
    window.session.move_to((66, 46, 50))
    window.commands["tool-edit"].trigger()
    settle(window)
    assert window.session.outcome.objects.kept.sum() == 3
    return Slice(window, request.param, mouse, settle)


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def test_each_edit_is_one_gesture_and_one_step_of_undo_and_lasts(it, settle, tmp_path):
    session, first, second = it.session, it.object(0, 0), it.object(0, 28)
    steps = len(session.document.undos)

    it.drag((-14, 3), (14, 3))
    right = PLACES[..., AXES[it.kind][1]]
    assert np.array_equal(it.object(0, -5) | it.object(0, 6), first)
    assert right[it.object(0, -5)].max() <= 3 <= right[it.object(0, 6)].min()

    piece = it.object(0, 6)
    it.drag((0, 6), (0, 28))
    assert np.array_equal(it.object(0, 28), piece | second)

    it.drag((0, -4), held=CTRL)
    assert not it.object(0, -4, 4).any()

    it.loop(-24, -24, 10)
    added = it.object(-24, -24)
    assert iou(added, ball(it.place(-24, -24), 10)) > 0.9

    it.pane.tool_state.set_brush_size(3)
    it.window.canvas.tool_state.set_brush_size(3)
    it.drag((-24, -24), (-24, -8), held=SHIFT)
    assert it.object(-24, -10)[added].all() and not it.object(-24, -10, 2).any()
    it.drag((-38, -24), (-28, -24), held=SHIFT)
    assert not it.object(-30, -24).any() and it.object(-30, -24, 2).any()

    it.loop(-24, -24, 12)
    assert it.object(-35, -24)[added].all() and not it.object(-24, -10).any()
    assert len(session.document.undos) == steps + 7

    made = it.object(-24, -24), it.object(0, 28)
    session.edit("Method", replace(session.project, method="augmented"))
    settle(it.window)
    assert np.array_equal((it.object(-24, -24), it.object(0, 28)), made) and not it.object(0, -4).any()
    save_project(session.project, tmp_path / "edited.pcnnproj")
    reopened = open_project(tmp_path / "edited.pcnnproj")
    ids = result_of(reopened, reopened.images[0]).objects.ids
    assert np.array_equal(ids[44:], session.runner.current.result.objects.ids)


def test_a_click_picks_in_every_pane_and_the_keys_act_under_the_pointer(it, settle, qtbot):
    session, picker, second = it.session, it.window.findChild(Picker), it.object(0, 28)
    it.drag((0, 28))
    assert second[(session.plane - 44, *session.voxel[1:])]
    assert len(picker.picked.borders) == 4 and all(each.sides for each in picker.picked.borders.values())

    it.drag((0, 0), press=False)
    it.window.commands["make-outline"].trigger()
    settle(it.window)
    outline = [mark for mark in session.project_image.marks if mark.object_id]
    assert [mark.plane - 44 for mark in outline] == np.flatnonzero(ball(0).any(axis=(1, 2))).tolist()
    it.window.commands["make-outline"].trigger()
    settle(it.window)
    assert not any(mark.object_id for mark in session.project_image.marks)

    session.show(label=1)
    it.window.commands["reclass-object"].trigger()
    settle(it.window)
    assert not it.object(0, 0).any()

    it.window.commands["tool-select"].trigger()
    it.drag((0, 28))
    qtbot.keyClick(it.pane, Qt.Key.Key_Delete)
    settle(it.window)
    assert session.outcome.objects.kept.sum() == 1
