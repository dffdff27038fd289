"""Loading and removing an image's truth, and the error map."""

from dataclasses import replace
from pathlib import Path

from pcnn_desktop.core.arrays import Bytes
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.files.suffixes import IMAGE_SUFFIXES
from pcnn_desktop.gui.actions import Command
from pcnn_desktop.gui.session import Session
from pcnn_desktop.gui.shell import Shell
from pcnn_desktop.workflow.project import Sheet
from pcnn_desktop.workflow.truth import misnumbered, read_truth_of, renumbered


def install(shell: Shell) -> None:
    """Add the commands."""
    session = shell.session

    def ask() -> None:
        patterns = " ".join(f"*{suffix}" for suffix in IMAGE_SUFFIXES)
        for path in shell.ask_open("Load the truth", f"Images ({patterns})")[:1]:
            load_truth(shell, path)

    def has_truth() -> bool:
        return session.sheet is not None and session.sheet.truth is not None

    def remove() -> None:
        assert session.sheet
        _set_truth(session, "Remove truth", session.sheet, None)

    shell.commands.add(
        Command(
            "load-truth", "Load truth…", "Debug", 400,
            "Score the result against a label image, a mask or a colour-coded picture", ask,
            enabled=lambda: session.sheet,
        ),
        Command(
            "show-errors", "Error map", "Debug", 401,
            "Colour the wrong pixels by whether they were taken for a brighter or a darker class",
            lambda: session.show(show_errors=not session.display.show_errors, field=None),
            enabled=has_truth, checked=lambda: session.display.show_errors,
        ),
        Command(
            "remove-truth", "Remove truth", "Debug", 402, "Forget this image's truth", remove,
            enabled=has_truth,
        ),
    )  # fmt: skip


def load_truth(shell: Shell, path: Path) -> None:
    """Give the image on screen a truth, numbered as its samples are, and show the errors."""
    session, project, sheet = shell.session, shell.session.project, shell.session.sheet
    assert sheet

    def read(progress: Progress) -> tuple[Bytes, bool]:
        truth = read_truth_of(path, project, sheet)
        moves = misnumbered(truth, sheet)
        return renumbered(truth, moves), bool(moves)

    def done(found: tuple[Bytes, bool]) -> None:
        if _set_truth(session, "Load truth", sheet, found[0]):
            session.show(show_errors=True, field=None)
            shell.docks["Compare"].present()
            session.told.emit(
                f"Loaded {path.name}{', and numbered its classes as your samples are' * found[1]}."
            )

    session.tasks.submit(read, done, title=f"Reading {path.name}")


def renumber_truth(session: Session) -> None:
    """Number the classes of the truth on screen as the samples are."""
    if (sheet := session.sheet) and (truth := sheet.truth) is not None:
        session.tasks.submit(
            lambda progress: renumbered(truth, misnumbered(truth, sheet)),
            lambda matched: _set_truth(session, "Renumber truth", sheet, matched),
            title="Renumbering the truth",
        )


def _set_truth(session: Session, title: str, sheet: Sheet, truth: Bytes | None) -> bool:
    """Edit the sheet as it is now, unless its image has gone in the meantime."""
    now = session.project.sheet(sheet.key)
    if now is None or now.image.pixels is not sheet.image.pixels:
        return False
    session.edit(title, session.project.with_sheet(replace(now, truth=truth)))
    return True
