"""The canvas, driven by mouse and key events."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QApplication
from scipy import ndimage

from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marked_image import ignored_mask
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.on_screen import ScreenPart
from pcnn_desktop.gui.app.runner import Outcome
from pcnn_desktop.gui.canvas import SecondView, frame_rate
from pcnn_desktop.gui.canvas.camera import Placement
from pcnn_desktop.gui.canvas.contrast import ContrastPopup
from pcnn_desktop.gui.canvas.overlays import ChannelPicker
from pcnn_desktop.gui.canvas.readout import Readout
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.project.document import Document, Place
from pcnn_desktop.project.painting.drawing import IGNORE_EVERYWHERE, IGNORE_HERE
from pcnn_desktop.project.project import Project, ProjectImage

LEFT, MIDDLE, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.MouseButton.NoButton
PLAIN, ALT, SHIFT = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.AltModifier,
    Qt.KeyboardModifier.ShiftModifier,
)
CONTROL, Key = Qt.KeyboardModifier.ControlModifier, Qt.Key


class User:
    """Works a window's canvas, at points (row, column) of the image."""

    def __init__(self, window, qtbot, settle):
        self.window, self.canvas, self.session = window, window.canvas, window.session
        self.qtbot, self.settle = qtbot, lambda: settle(window)

    def open(self, project):
        self.session.open(Document(project))
        self.settle()
        self.canvas.setFocus()

    def send(self, kind, point, button=LEFT, held=NONE, keys=PLAIN):
        at = self.canvas.to_widget(*point)
        QApplication.sendEvent(
            self.canvas, QMouseEvent(kind, at, self.canvas.mapToGlobal(at), button, held, keys)
        )

    def press(self, point, keys=PLAIN, button=LEFT):
        self.send(QEvent.Type.MouseButtonPress, point, button, button, keys)

    def move(self, point, keys=PLAIN, held=LEFT):
        self.send(QEvent.Type.MouseMove, point, NONE, held, keys)

    def release(self, point, keys=PLAIN, button=LEFT):
        self.send(QEvent.Type.MouseButtonRelease, point, button, NONE, keys)

    def drag(self, *points, keys=PLAIN):
        self.press(points[0], keys)
        for point in points[1:]:
            self.move(point, keys)
        self.release(points[-1], keys)

    def click(self, *points, keys=PLAIN):
        for point in points:
            self.move(point, keys, NONE)
            self.drag(point, keys=keys)

    def double_click(self, point):
        self.click(point)
        self.send(QEvent.Type.MouseButtonDblClick, point, LEFT, LEFT)
        self.release(point)

    def type(self, *keys, held=PLAIN):
        for key in keys:
            self.qtbot.keyClick(self.canvas, key, held)

    def screen(self):
        """The canvas's pixels, RGB."""
        image = self.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)

    def shown(self):
        """What the screen has at the centre of each pixel of the image, once all is drawn."""
        self.settle()
        QApplication.sendEvent(self.canvas, QEvent(QEvent.Type.Leave))
        corner, ratio = self.canvas.to_widget(0.5, 0.5), self.canvas.devicePixelRatioF()
        rows, columns = np.indices(self.samples.shape) * self.canvas.scale
        return self.screen()[
            ((rows + corner.y()) * ratio).astype(int), ((columns + corner.x()) * ratio).astype(int)
        ]

    @property
    def samples(self):
        return self.session.project_image.samples(self.session.plane)

    @property
    def undos(self):
        return [edit.title for edit in self.session.document.undos]


@pytest.fixture
def user(window, qtbot, settle):
    """Before a black stack of 60 × 80 with a grey patch, with live update off."""
    pixels = np.zeros((2, 60, 80, 1), np.uint8)
    pixels[:, 40:50, 10:30] = 90
    qtbot.waitUntil(window.isActiveWindow)
    window.session.set_live(False)
    made = User(window, qtbot, settle)
    made.open(Project((ProjectImage(as_image(pixels)),)))
    return made


@pytest.fixture
def viewer(user, square):
    """Before the result of `square`."""
    user.session.set_live(True)
    user.open(square)
    return user


def box(top, left, bottom, right):
    mask = np.zeros((60, 80), bool)
    mask[top:bottom, left:right] = True
    return mask


def test_a_fast_stroke_off_the_edge_is_whole_and_is_shown_as_it_is_sampled(user):
    user.drag((10.5, 5.5), (10.5, 120), (-30, 40), (70, 35))
    sampled, shown = user.samples == 1, user.shown()
    assert sampled[9:12, 5:].all() and ndimage.label(sampled)[1] == 1 and sampled[-1].any()
    assert ((shown[..., 2] > shown[..., 0] + 40) == sampled).all()
    assert user.undos == ["Paint"]


def test_a_stroke_shows_before_its_picture_is_made_and_is_an_edit_only_once_released(user):
    user.press((20.5, 10.5))
    user.move((20.5, 60.5))
    at = user.canvas.to_widget(20.5, 35) * user.canvas.devicePixelRatioF()
    assert user.screen()[int(at.y()), int(at.x()), 2] > 80
    assert user.shown()[20, 35, 2] > 80 and not user.samples.any()
    user.type(Key.Key_Escape)
    user.release((20.5, 60.5))
    assert user.shown()[20, 35, 2] == 0 and not user.undos


def test_a_stroke_whose_release_is_lost_ends_where_it_was(user):
    user.press((20.5, 10.5))
    user.move((20.5, 30.5))
    user.move((50, 70), held=NONE)
    assert (user.samples == box(19, 9, 22, 32)).all()


def test_a_stroke_whose_class_is_deleted_meanwhile_is_refused(user):
    user.press((20.5, 10.5))
    user.session.edit("Delete class", user.session.project.without_class(1))
    user.settle()
    user.release((20.5, 30.5))
    assert not user.samples.any() and len(user.window.warnings) == 1


def test_brackets_size_the_brush_and_set_the_wands_tolerance(user):
    user.type("[", "[", "[")
    user.click((5.2, 7.9))
    assert np.argwhere(user.samples).tolist() == [[5, 7]]
    before = user.canvas.tool_state.tolerance
    user.type("w", "]")
    assert (user.canvas.tool_state.brush_size, user.canvas.tool_state.tolerance) == (1, before + 1)


@pytest.mark.parametrize(("tool", "keys"), [("e", PLAIN), ("b", ALT)])
def test_erasing_cuts_every_class_and_drops_what_it_empties(user, tool, keys):
    user.click((10.5, 10.5))
    user.type("2", "r")
    user.drag((5, 20), (15, 30))
    user.type(tool)
    user.drag((10.5, 0), (10.5, 79), keys=keys)
    assert [mark.label for mark in user.session.project_image.marks] == [2]
    assert ((user.samples == 2) == box(5, 20, 15, 30) & ~box(9, 0, 12, 80)).all()
    user.drag((50, 0), (50, 79), keys=keys)
    assert user.undos == ["Paint", "Draw rectangle", "Erase"]


def test_shift_makes_a_circle_and_a_click_makes_no_shape(user):
    user.type("o")
    user.click((40, 60))
    user.drag((10, 10), (15, 30), keys=SHIFT)
    rows, columns = np.indices((60, 80)) + 0.5
    assert (user.samples == (np.hypot(rows - 20, columns - 20) < 10)).all()
    assert user.undos == ["Draw ellipse"]


@pytest.mark.parametrize("ending", ["enter", "double click", "first vertex"])
def test_a_polygon_closes(user, ending):
    user.type("p")
    user.click((10, 10), (10, 40), (55, 70))
    user.type(Key.Key_Backspace, "2")
    user.click((30, 40))
    (user.double_click if ending == "double click" else user.click)((30, 10))
    if ending == "enter":
        user.type(Key.Key_Return)
    elif ending == "first vertex":
        user.double_click((10, 10))
    user.move((50, 50), held=NONE)
    assert (user.samples == 2 * box(10, 10, 30, 40)).all()
    assert user.undos == ["Draw polygon"] and user.canvas.draft is None


@pytest.mark.parametrize("interruption", ["escape", "tool", "plane", "image closed"])
def test_an_interrupted_polygon_leaves_nothing(user, interruption):
    session = user.session
    user.type("p")
    user.click((10, 10), (10, 40), (30, 40))
    {
        "escape": lambda: user.type(Key.Key_Escape),
        "tool": lambda: user.type("b"),
        "plane": lambda: session.go_to(Place(session.place.key, 1)),
        "image closed": lambda: session.edit("Close", session.project.without_image(session.place.key)),
    }[interruption]()
    user.settle()
    user.type(Key.Key_Return)
    assert (
        not any(project_image.marks for project_image in session.project.images) and not user.window.warnings
    )


def test_the_wand_samples_the_patch_on_its_own_plane(user):
    user.session.go_to(Place(user.session.place.key, 1))
    user.type("w", "2")
    user.click((-5, -5), (45, 20))
    user.settle()
    assert (user.samples == 2 * box(40, 10, 50, 30)).all()
    assert not user.session.project_image.samples(0).any() and user.undos == ["Wand"]


def test_a_shape_is_selected_moved_reshaped_and_deleted(user):
    user.type("r")
    user.drag((10, 10), (20, 30))
    user.drag((20, 30), (25, 35))
    assert (user.samples == box(10, 10, 25, 35)).all()
    user.type("v")
    user.click((50, 70), (15, 20))
    user.drag((15, 20), (30, 0), (20, 50))
    assert (user.samples == box(15, 40, 30, 65)).all()
    user.drag((22.5, 40), (50, 44))
    assert (user.samples == box(15, 44, 30, 65)).all()
    user.type(Key.Key_Delete)
    assert not user.samples.any()
    assert user.undos == ["Draw rectangle", "Reshape", "Move", "Reshape", "Delete"]


def test_a_stroke_moves_too_but_never_right_off_the_image(user):
    user.click((10.5, 10.5))
    user.type("v")
    user.drag((10.5, 10.5), (30.5, 40.5))
    user.drag((30.5, 40.5), (-50, -50))
    assert (user.samples == box(29, 39, 32, 42)).all() and user.undos == ["Paint", "Move"]


def test_a_double_click_adds_and_removes_a_vertex(user):
    user.type("p")
    user.click((10, 10), (10, 40), (30, 40))
    user.type(Key.Key_Return, "v")
    user.double_click((19.8, 25))
    user.drag((19.8, 25), (30, 10))
    assert (user.samples == box(10, 10, 30, 40)).all()
    user.double_click((10, 10))
    assert len(user.session.project_image.marks[0].shape.points) == 3


@pytest.mark.parametrize("label", [IGNORE_HERE, IGNORE_EVERYWHERE])
def test_an_ignore_region_is_drawn_hatched(user, label):
    user.session.show(label=label, tool="rectangle")
    user.drag((5, 5), (25, 45))
    project_image, shared = user.session.project_image, user.session.project.ignore
    assert (
        ignored_mask(project_image.image, project_image.ignore if label == IGNORE_HERE else shared.marks)
        == box(5, 5, 25, 45)
    ).all()
    assert not project_image.marks and 0.05 < (user.shown()[7:23, 7:43, 0] > 100).mean() < 0.5


def test_the_wheel_and_a_pinch_zoom_about_the_pointer_and_a_key_fits(user):
    canvas, at = user.canvas, user.canvas.to_widget(20, 30)
    fitted, device = canvas.scale, QPointingDevice.primaryPointingDevice()
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 360), NONE, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
    pinch = QNativeGestureEvent(Qt.NativeGestureType.ZoomNativeGesture, device, 2, at, at, at, 0.5, QPointF())
    for event in (wheel, pinch):
        QApplication.sendEvent(canvas, event)
    assert canvas.scale == pytest.approx(fitted * 1.25**3 * 1.5)
    assert (canvas.to_widget(20, 30) - at).manhattanLength() <= 3
    user.type("0", held=CONTROL)
    assert canvas.scale == fitted and canvas.view == View(0, 0, 60, 80)


@pytest.mark.parametrize("button", [LEFT, MIDDLE])
def test_space_and_the_middle_button_pan_and_never_paint(user, button):
    before = user.canvas.to_widget(20, 30)
    if button == LEFT:
        user.qtbot.keyPress(user.canvas, Key.Key_Space)
    user.press((10, 10), button=button)
    user.move((20, 30), held=button)
    user.qtbot.keyRelease(user.canvas, Key.Key_Space)
    user.release((10, 10), button=button)
    assert (user.canvas.to_widget(10, 10) - before).manhattanLength() <= 2 and not user.undos


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_each_pixel_of_the_screen_shows_the_pixel_that_a_click_there_hits(ratio):
    random = np.random.default_rng(0)
    for _ in range(100):
        pose = tuple(random.uniform(0, 900, 2)), float(np.exp(random.uniform(-2, 4)))
        place = Placement((900, 1100), QSize(801, 433), ratio, pose)
        grid, target = place.grid, place.rectangle(place.grid)
        assert (target.height() * ratio, target.width() * ratio) == pytest.approx((grid.height, grid.width))
        down, right = random.integers((grid.height, grid.width)).tolist()
        rows, columns = grid.under(place.size)
        row, column = place.to_image(target.topLeft() + QPointF(right, down) / ratio)
        assert (int(row), int(column)) == (rows[down], columns[right])


def test_a_box_is_found_and_a_decoration_is_drawn_on_it(user):
    def paint(painter, viewer):
        painter.fillRect(
            QRect(viewer.to_widget(42, 12).toPoint(), viewer.to_widget(48, 28).toPoint()), QColor("red")
        )

    user.canvas.add_decoration(paint)
    user.canvas.zoom_to(View(40, 10, 50, 30))
    user.settle()
    screen = user.screen()
    assert screen[len(screen) // 2, screen.shape[1] // 2].tolist() == [255, 0, 0]


def test_questions_are_answered_once_and_draw_nothing(user):
    answers, canvas = [], user.canvas
    canvas.ask_point("Click", lambda *pixel: (answers.append(pixel), canvas.ask_box("Drag", answers.append)))
    user.click((-4, 5), (7.5, 9.5))
    user.drag((30.5, 20.5), (-10, 100))
    canvas.ask_line("Drag", lambda *ends: answers.append(np.floor(ends).tolist()))
    user.click((5.5, 5.5), (8.5, 50.5), keys=SHIFT)
    canvas.ask_point("Click", answers.append)
    user.type(Key.Key_Escape, "i")
    canvas.probed.connect(lambda *click: answers.append(click))
    user.click((3.5, 4.5), keys=SHIFT)
    assert answers == [(7, 9), View(0, 20, 31, 80), [[5, 5], [5, 50]], ((3, 4), True)] and not user.undos


def test_keys_switch_the_layers(viewer):
    def coloured():
        return np.ptp(viewer.shown(), axis=2) > 20

    assert coloured()[26:70, 42:86].mean() > 0.95 and coloured()[76:].mean() < 0.05  # The ground is untinted.
    viewer.type("s")
    assert (ndimage.binary_erosion(viewer.samples) <= coloured()).all() and not coloured()[
        viewer.samples == 0
    ].any()
    viewer.type("0")
    assert not coloured().any()
    viewer.type("f", "u")
    assert coloured().mean() < 0.3 and viewer.canvas.warnings() == ["Uncertainty: not in this method"]


def test_the_picture_follows_the_cursor(viewer):
    viewer.type("0")
    viewer.session.seek(0)
    front = viewer.session.outcome.run.arrival == 1
    assert (viewer.shown()[front] > 200).all()
    viewer.session.seek(None)
    assert (viewer.shown()[front][:, 2] < 200).mean() > 0.95  # The number on the object is white.


def test_late_pictures_are_coarser_until_the_view_rests(viewer):
    canvas = viewer.canvas
    canvas.frame_rate.moved()
    for _ in range(frame_rate.LATE_PICTURES):
        canvas.frame_rate.took(1)
    canvas.zoom(1.1)
    assert canvas.requested.grid.scale == canvas.placement.grid.scale / 2
    viewer.qtbot.waitUntil(lambda: canvas.picture.grid == canvas.placement.grid)


def test_an_outdated_result_and_a_preview_look_so(viewer):
    fresh, runner = viewer.shown(), viewer.session.runner
    assert not viewer.canvas.warnings()
    viewer.session.set_live(False)
    viewer.click((90, 120))
    assert np.ptp(viewer.shown()[30, 45]) < np.ptp(fresh[30, 45]) / 2 and viewer.canvas.warnings() == [
        "Outdated"
    ]
    viewer.session.undo()
    assert (viewer.shown() == fresh).all()
    runner.outcome = Outcome.of(
        runner.outcome.request,
        ScreenPart("XY", range(1), View(0, 0, *runner.outcome.labels.shape, 2)),
        Cache(),
        silent,
    )
    assert viewer.canvas.warnings() == ["Preview"]


def test_the_status_bar_reads_out_the_pixel_under_the_pointer(viewer):
    readout, outcome = viewer.window.findChild(Readout), viewer.session.outcome
    viewer.session.show(field="feeding")
    viewer.move((45.5, 60.5), held=NONE)
    viewer.settle()
    value, step, wave = (
        viewer.session.project_image.image.pixels[0, 45, 60, 0],
        outcome.run.step,
        outcome.run.wave,
    )
    assert readout.isVisible() and readout.text().split("\u2003") == [
        "x 60", "y 45", f"value {value:.5g}", "Class 2", f"step {step[45, 60]}, wave {wave[45, 60]}",
        f"Feeding F: {value:.4g}",
    ]  # fmt: skip
    viewer.move((-3, 60), held=NONE)
    assert readout.isHidden()


def test_contrast_is_dragged_typed_and_reset_and_changes_no_result(viewer):
    outcome, automatic = viewer.session.outcome, viewer.shown()
    viewer.window.commands["contrast"].trigger()
    viewer.settle()
    popup = ContrastPopup.of(viewer.window)
    viewer.qtbot.keyClick(popup.sliders[1], Key.Key_Home)
    black, white = viewer.session.display.contrast
    assert black < white and viewer.shown().mean() > automatic.mean()
    for text, refused in (("nan", True), ("-5", True), ("abc", True), ("2", False)):
        popup.entries[1].selectAll()
        viewer.qtbot.keyClicks(popup.entries[1], text + "\r")
        assert popup.notice.isVisible() == refused
    assert viewer.session.display.contrast == (black, 2)
    popup.automatic.click()
    popup.close()
    assert (viewer.shown() == automatic).all() and viewer.session.runner.current is outcome


def test_channels_are_picked_only_where_there_are_some(user):
    user.window.resize(1366, 700)  # On the narrow offscreen display, the tool bar folds its end away.
    picker, pixels = user.window.findChild(ChannelPicker), np.zeros((60, 80, 3), np.uint8)
    assert not picker.isVisible()
    pixels[..., 1] = 200
    user.open(Project((ProjectImage(as_image(pixels)),)))
    assert picker.isVisible() and user.shown()[9, 9].tolist() == [0, 200, 0]
    user.type("c", "c")
    assert picker.currentText() == "Green" and user.shown()[9, 9].tolist() == [200] * 3


def test_a_second_view_keeps_its_run_and_moves_with_the_canvas(viewer):
    second_view, session = SecondView(viewer.canvas), viewer.session
    viewer.window.stage.addWidget(second_view, 1)
    second_view.show_outcome(pinned := session.outcome, "Pinned")
    viewer.settle()
    before = second_view.picture.rgba
    session.edit("Method", replace(session.project, method="threshold"))
    viewer.qtbot.mouseClick(second_view, LEFT)
    viewer.settle()
    assert (second_view.picture.rgba == before).all() and viewer.undos == ["Method"]
    second_view.show_outcome(pinned, "Difference", difference=True)
    second_view.zoom(2)
    viewer.settle()
    assert second_view.picture.legend and second_view.scale == viewer.canvas.scale
    viewer.open(Project((ProjectImage(as_image(np.eye(9))),)))
    assert second_view.picture is None


def test_the_tool_bar_fits_a_small_screen_and_drops_reach_the_window(user):
    user.open(Project((ProjectImage(as_image(np.zeros((9, 9, 3)))),)))
    assert user.window.toolbar.sizeHint().width() <= 1366 and not user.canvas.acceptDrops()
