import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.jobs import Worker, wait_for_threads
from pcnn_desktop.gui.debugger.trial_dialogs import SweepDialog
from tests.gui.test_window import undescribed

DIALOGS = (
    "try-all", "sweep", "export-figure", "export-animation", "pixel-size", "experiments", "scene-generator",
    "keys",
)  # fmt: skip


def opened(window, command):
    window.commands[command].trigger()
    (dialog,) = [each for each in window.findChildren(Dialog) if each.isVisible()]
    return dialog


@pytest.mark.parametrize("command", DIALOGS)
def test_a_dialog_is_described_and_closes_with_its_window_while_at_work(segmented, command):
    dialog = opened(segmented, command)
    assert undescribed(dialog) == []
    assert segmented.close() and not dialog.isVisible()
    assert wait_for_threads(180, segmented.findChildren(Worker))


@pytest.mark.parametrize("command", DIALOGS)
def test_opening_a_dialog_again_makes_no_more_threads(segmented, command):
    counts = []
    for _ in range(2):
        opened(segmented, command).close()
        for _ in ("the dialog", "its workers"):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        counts.append(len(segmented.findChildren(Worker)))
    assert counts[0] == counts[1]


def test_a_dialog_is_no_larger_than_the_screen(window):
    room = window.screen().availableSize()
    dialog = Dialog(window, "Large", 2 * room)
    assert dialog.width() < room.width() and dialog.height() < room.height()


def test_a_click_on_a_sweep_with_no_scores_yet_adopts_nothing(segmented):
    before = segmented.session.project
    segmented.commands["sweep"].trigger()
    segmented.findChild(SweepDialog).scores.view.pointed.emit(1.0, None)
    assert segmented.session.project is before
