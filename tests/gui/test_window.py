from collections import Counter
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from pcnn_desktop.gui.app.status import Advice, CrashReport
from pcnn_desktop.gui.panels.classes import SHARE
from pcnn_desktop.gui.window import Window
from pcnn_desktop.project.document import Document

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QSlider)


def is_qts_own(widget):
    """Whether Qt made it as a piece of something else."""
    holders = (QComboBox, QAbstractSpinBox, QTabBar, QAbstractItemView, CrashReport)
    if isinstance(widget, QHeaderView) or widget.objectName().startswith("qt_"):
        return True
    while widget := widget.parentWidget():
        if isinstance(widget, holders):
            return True
    return False


def undescribed(parent):
    """The controls that lack a tooltip or an accessible name, or that Tab does not reach."""
    controls = [
        each for each in parent.findChildren(QWidget) if isinstance(each, CONTROLS) and not is_qts_own(each)
    ]
    assert controls
    return [
        each
        for each in controls
        if not (each.toolTip() and each.accessibleName() and each.focusPolicy() & Qt.FocusPolicy.TabFocus)
    ]


def test_every_control_is_described_and_within_reach_of_the_keyboard(segmented, settle):
    for dock in segmented.docks.values():
        dock.present()
        settle(segmented)
    assert undescribed(segmented) == []


def test_no_key_has_two_meanings(window):
    keys = Counter(
        key
        for name in window.commands.records
        for key in {each.toString() for each in window.commands[name].shortcuts()}
    )
    assert [key for key, uses in keys.items() if uses > 1] == []


def test_everything_fits_a_small_laptop(segmented, settle):
    for dock in segmented.docks.values():
        dock.present()
    settle(segmented)
    least = segmented.minimumSizeHint()
    assert least.width() <= 1366 and least.height() <= 700


def test_an_unexpected_error_gives_details_and_keeps_the_work(segmented, settle, qapp):
    before = segmented.session.project
    segmented.session.tasks.submit(lambda progress: 1 / 0)
    settle(segmented)
    report = segmented.findChild(CrashReport)
    report.copy.click()
    assert "ZeroDivisionError" in qapp.clipboard().text() and "Traceback" not in report.text()
    assert segmented.session.project is before
    segmented.crashes.clear()


def test_the_layout_is_remembered(segmented, square):
    segmented.commands["panel-images"].trigger()
    segmented.close()
    later = Window()
    later.show()
    assert later.docks["Classes"].isHidden()
    later.session.open(Document(square))
    assert later.docks["Images"].isHidden() and not later.docks["Classes"].isHidden()


@pytest.mark.parametrize("wish", ["play", "rewind", "method"])
def test_the_plots_wait_until_they_are_first_wanted(window, square, settle, wish):
    session, plots = window.session, window.docks["Dynamics"]
    session.open(Document(replace(square, method=None)))
    settle(window)
    assert session.outcome and plots.isHidden() and window.docks["Objects"].isHidden()
    assert window.canvas.height() > 0.75 * window.height()
    if wish == "method":
        session.edit("Choose", square)
    else:
        window.commands[wish].trigger()
    assert plots.isVisible() and window.docks["Objects"].isHidden()
    window.commands["panel-dynamics"].trigger()
    session.seek(1)
    session.edit("Choose", replace(square, method="safe"))
    assert plots.isHidden()


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_themes(segmented, qapp, theme):
    segmented.commands[f"theme-{theme}"].trigger()
    qapp.processEvents()
    assert (segmented.palette().window().color().lightness() < 128) == (theme == "dark")
    box = segmented.findChild(QCheckBox).palette()
    assert box.base().color().lightness() > box.window().color().lightness()
    share = segmented.docks["Classes"].contents().tree.topLevelItem(0)
    assert share.data(SHARE, Qt.ItemDataRole.ForegroundRole) is None


def test_the_keys_pan(segmented, qtbot):
    canvas, held = segmented.canvas, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    canvas.zoom(4)
    qtbot.waitUntil(segmented.isActiveWindow)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Up):
        qtbot.keyClick(canvas, key, held)
    step = 0.2 / canvas.scale
    assert canvas.placement.centre == pytest.approx((48 - step * canvas.height(), 64 + step * canvas.width()))


def test_the_canvas_can_be_painted_under_a_problem(segmented, settle):
    session, advice = segmented.session, segmented.findChild(Advice)
    flat = replace(session.project_image.image, pixels=0 * session.project_image.image.pixels)
    session.edit("Flatten", session.project.with_image(replace(session.project_image, image=flat)))
    settle(segmented)
    assert advice.problem.isVisible() and "no result" in advice.line.text()
    assert segmented.workspace.childAt(advice.problem.geometry().center()) is segmented.canvas


def test_a_letter_chooses_each_entry_of_a_menu(segmented, qtbot):
    menu = segmented.commands.menu("Debug")
    for _ in range(2):
        menu.aboutToShow.emit()
    entries = [each.text() for each in menu.actions() if not each.isSeparator()]
    letters = [text.partition("&")[2][:1].lower() for text in entries]
    assert all(text.count("&") <= 1 for text in entries) and letters.count("") <= 1
    assert len(set(letters)) == len(letters)
