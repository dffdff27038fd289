"""The Help menu."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox

from pcnn_desktop.core.table import Table
from pcnn_desktop.gui.app.actions import MENUS, Command
from pcnn_desktop.gui.app.dialog import Dialog
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets.basic import STRETCH, TableView, button, column, row
from pcnn_desktop.project.examples import examples
from pcnn_desktop.version import __version__

GESTURES = (
    ("Space+drag, middle-drag", "Pan", "Move the image"),
    ("Wheel, pinch", "Zoom", "Zoom about the pointer"),
    ("Ctrl+click", "Move the cursor", "In a volume, make the three slices cross here"),
    ("1 to 9", "Class", "Choose the class to draw with"),
    ("Alt+drag", "Erase", "Erase without putting the brush down"),
    ("Double-click, Enter", "Close a polygon", "Esc drops it"),
)


def install(shell: Shell) -> None:
    """Add the commands."""
    shell.commands.add(
        Command("keys", "Mouse and keys", "Help", 10, "List every key", lambda: _show_keys(shell), ("F1",)),
        Command(
            "about", "About PCNN Desktop", "Help", 110, "The version and the credits", lambda: _about(shell)
        ),
    )


def _show_keys(shell: Shell) -> None:
    records = sorted(
        shell.commands.records.values(), key=lambda each: (MENUS.index(each.menu.split("/")[0]), each.order)
    )
    keyed = [
        (
            shell.commands[each.name].shortcut().toString(QKeySequence.SequenceFormat.NativeText),
            " ▸ ".join([*each.menu.split("/")[1:], each.text.rstrip("…")]),
            each.tip,
        )
        for each in records
        if each.keys and each.menu != "Draw/Class"
    ]
    table = TableView("Mouse and keys", "Every gesture and key")
    table.show_table(Table(("Input", "Command", "What it does"), [*GESTURES, *keyed]))
    dialog = Dialog(shell, "Mouse and keys", QSize(1020, 600))
    close = button("Close", "Go back to the window", dialog.reject)
    dialog.finished.connect(dialog.deleteLater)
    dialog.setLayout(column(table, row(STRETCH, close), margin=10))
    dialog.present()


def _about(shell: Shell) -> None:
    credits = "\n".join(
        f"{entry['title']}: {entry['credit']}" for entry in examples().values() if "credit" in entry
    )
    QMessageBox.about(
        shell,
        "About PCNN Desktop",
        f"PCNN Desktop {__version__}\n\nImage segmentation with pulse-coupled neural networks, after "
        f"Stewart (2000) and Ma and Cheng (2014).\n\n{credits}",
    )
