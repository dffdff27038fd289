"""The Objects menu and dock, and the two tools that work on whole objects."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pcnn_desktop.core.approval import Approval
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.progress import Progress, part
from pcnn_desktop.core.spans import NO_SPANS
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.app.shell import BOTTOM, RIGHT, Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.objects.edit_tool import EditTool
from pcnn_desktop.gui.objects.object_tool import ObjectTool
from pcnn_desktop.gui.objects.picking import Picker, Spot, editor_of, object_at, voxel_of
from pcnn_desktop.project.finishing import approval_of
from pcnn_desktop.project.segmenting import inputs_of
from pcnn_desktop.render.content import Look


def install(shell: Shell, canvas: Canvas) -> None:
    """Add the menu's commands and the dock."""
    session, picker = shell.session, Picker(canvas)
    editing = EditTool(shell, picker)
    ObjectTool(shell, canvas)

    def add(order: int, name: str, text: str, tip: str, run: Callable[[], object], *keys: str) -> None:
        shell.commands.add(
            Command(name, text, "Objects", order, tip, run, keys, enabled=lambda: picker.objects)
        )

    def switch(name: str, text: str, tip: str, *keys: str) -> Command:
        def shown() -> bool:
            return getattr(session.display, name)

        return Command(
            name.replace("_", "-"), text, "Objects", 410, tip, lambda: session.show(**{name: not shown()}),
            keys, enabled=lambda: session.project_image, checked=shown,
        )  # fmt: skip

    def build() -> QWidget:
        from pcnn_desktop.gui.objects.panel import ObjectsPanel

        return ObjectsPanel(shell, picker)

    add(120, "delete-object", "Delete object", "Delete the picked object (Del)", editing.delete)
    add(
        130,
        "reclass-object",
        "Change object's class",
        "Give the object under the pointer the chosen class",
        editing.reclass,
        "G",
    )
    add(
        510, "export-cut-out", "Export object as cut-out…", "Save an object as a picture with transparency",
        lambda: _export_cut_out(shell, picker, editing.target),
    )  # fmt: skip
    add(
        520, "export-class-cut-out", "Export class as cut-out…",
        "Save the chosen class as a picture with transparency",
        lambda: _export_cut_out(shell, picker, None),
    )  # fmt: skip
    shell.commands.add(
        Command(
            "make-outline", "Teach this outline", "Objects", 110,
            "Teach that the selected shape, or the object under the pointer, is one whole object",
            editing.toggle_outline, ("Q",), enabled=lambda: picker.objects or canvas.tool_state.selection,
        ),
        Command(
            "clear-edits", "Clear object edits", "Objects", 140,
            "Take back every edit of this image's objects",
            partial(_clear_edits, session),
            enabled=lambda: session.project_image and session.project_image.edits and not _approved(session),
        ),
        Command(
            "approve", "Approve", "Objects", 210,
            "Keep this image's result as it stands, for exports and batches, whatever else changes",
            partial(_toggle_approval, session), ("Ctrl+Return", "Ctrl+Enter"), "approve",
            enabled=lambda: session.outcome or _approved(session), checked=partial(_approved, session),
        ),
        Command(
            "object-table", "Table, filters and groups", "Objects", 310,
            "Show the table by object, and the histogram on which filters and groups are made",
            lambda: shell.docks["Objects"].present(), ("T",), enabled=lambda: session.project_image,
        ),
        switch("show_objects", "Show objects", "Outline and count the objects, on a clear background"),
        switch("object_layer", "Watch the object layer", "Play, plot and probe the objects' fronts", "Y"),
        switch("colour_objects", "Colour each object", "Give each object a colour of its own", "N"),
    )  # fmt: skip
    dock = shell.add_dock("Objects", "The table by object, with filters and groups", BOTTOM, build, "table")
    dock.visibilityChanged.connect(
        lambda seen: shell.setCorner(Qt.Corner.BottomRightCorner, BOTTOM if seen else RIGHT)
    )
    canvas.tool_state.changed.connect(shell.commands.refresh)


def _approved(session: Session) -> bool:
    return bool(session.project_image and session.project_image.approval)


def _clear_edits(session: Session) -> None:
    assert session.project_image
    session.edit("Clear edits", session.project.with_image(replace(session.project_image, edits=())))


def _toggle_approval(session: Session) -> None:
    project, image = session.project, session.project_image
    assert image
    if image.approval:
        session.edit("Withdraw approval", project.with_image(replace(image, approval=None)))
        return
    if session.model_only:
        raise InputError(
            "Model only does not show this image's own result. Press M to go back, and then approve."
        )
    full_result = session.full_result()

    def store(approval: Approval) -> None:
        now = session.project.image(image.key)
        if now is None or inputs_of(session.project, now) != inputs_of(project, image):
            session.warned.emit(f"{image.image.name} changed while it was being approved. Approve it again.")
        else:
            session.edit("Approve", session.project.with_image(replace(now, approval=approval)))
            session.told.emit(f"Approved {image.image.name}")

    session.tasks.submit(
        lambda progress: approval_of(full_result(part(progress, 0, 0.8)), part(progress, 0.8, 1)),
        store,
        title="Approving",
    )


def _export_cut_out(shell: Shell, picker: Picker, spot: Spot | None) -> None:
    """Of the object at a spot, or else of the chosen class."""
    session, objects = shell.session, picker.objects
    assert objects and session.project_image
    image, plane, label, look = (
        session.project_image.image,
        voxel_of(spot)[0] if spot else session.plane,
        session.display.label,
        Look.of(session.display),
    )

    def write(path: Path, progress: Progress) -> None:
        from pcnn_desktop.export.cut_outs import write_cut_out

        editor = editor_of(objects.edited)
        if spot is None:
            spans = editor.pixels_of_class(label, plane)
        else:
            number = object_at(editor, spot, 2)
            spans = editor.pixels(number).get(plane, NO_SPANS) if number else NO_SPANS
        write_cut_out(path, image, plane, spans, look)

    shell.save_file("Export: Cut-out", f"{image.stem}-cut-out.png", "PNG (*.png)", write)
