"""The batch part of the window."""

from pcnn_desktop.gui.actions import Command
from pcnn_desktop.gui.shell import Shell


def install(shell: Shell) -> None:
    """Add the command that opens the batch's dialog, which is built when it is first asked for."""

    def present() -> None:
        from pcnn_desktop.gui.batch.dialog import BatchDialog

        (shell.findChild(BatchDialog) or BatchDialog(shell)).present()

    tip = "Apply the samples and settings to many files, or go back to the last batch's contact sheet"
    shell.commands.add(
        Command("batch", "Batch…", "Run", 200, tip, present, ("Ctrl+B",), enabled=lambda: shell.session.sheet)
    )
