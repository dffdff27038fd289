"""The list of classes: what the tools draw, how many samples each has, and its share of the image."""

import weakref
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.marks import Mark, coverage
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.gui.widgets.basic import STRETCH, column, describe, row, swatch, text_label, tooltip
from pcnn_desktop.gui.widgets.forms import Choice
from pcnn_desktop.project.painting.drawing import IGNORE_EVERYWHERE, IGNORE_HERE
from pcnn_desktop.project.project import ProjectImage

NUMBER, NAME, SAMPLES, SHARE = range(4)
LABEL = Qt.ItemDataRole.UserRole
IGNORES = {
    IGNORE_HERE: ("Ignore here", "Draw what to leave out of this image, such as a scale bar"),
    IGNORE_EVERYWHERE: (
        "Ignore in all",
        "Draw what to leave out of every image and of batches, such as a banner",
    ),
}


def install_commands(shell: Shell) -> None:
    """Add the commands that choose and change classes."""
    session = shell.session

    def chosen() -> PixelClass | None:
        return _class(session, session.display.label)

    def rename() -> None:
        shell.docks["Classes"].present()
        panel = shell.docks["Classes"].contents()
        assert isinstance(panel, ClassPanel)
        panel.tree.edit(panel.tree.currentIndex().siblingAtColumn(NAME))

    def recolour() -> None:
        if each := chosen():
            colour = QColorDialog.getColor(QColor(each.colour), shell, "Colour of the class")
            if colour.isValid():
                session.edit(
                    "Recolour class", session.project.with_classes([replace(each, colour=colour.name())])
                )

    def add() -> None:
        new = session.project.new_class()
        session.edit("Add class", session.project.with_classes([new]))
        session.show(label=new.number)

    def delete() -> None:
        session.edit("Delete class", session.project.without_class(session.display.label))

    def clear() -> None:
        if project_image := session.project_image:
            marks = tuple(mark for mark in project_image.marks if mark.label != session.display.label)
            session.edit("Clear samples", session.project.with_image(replace(project_image, marks=marks)))

    def when_chosen(
        name: str, text: str, order: int, tip: str, run: Callable[[], object], icon: str = ""
    ) -> Command:
        return Command(
            name, text, "Edit", order, tip, run, icon=icon, enabled=lambda: session.project_image and chosen()
        )

    shell.commands.add(
        Command(
            "add-class", "Add class", "Edit", 210, "Add a class", add, ("A",), "add",
            enabled=lambda: session.project_image,
        ),
        when_chosen("rename-class", "Rename class", 220, "Rename the class", rename, "rename"),
        when_chosen(
            "recolour-class", "Recolour class…", 230, "Choose the class's colour", recolour, "palette"
        ),
        when_chosen(
            "clear-class", "Clear class's samples", 240, "Remove the class's samples from this image", clear
        ),
        when_chosen(
            "delete-class", "Delete class", 250, "Delete the class and its samples", delete, "delete"
        ),
    )  # fmt: skip
    for number in range(1, 10):
        shell.commands.add(
            Command(
                f"class-{number}", f"Class {number}", "Draw/Class", 60, f"Draw with class {number}",
                partial(session.show, label=number), (str(number),), enabled=partial(_class, session, number),
            )
        )  # fmt: skip
    for label, (text, tip) in IGNORES.items():
        shell.commands.add(
            Command(
                text.lower().replace(" ", "-"), text, "Draw/Class", 100, tip,
                partial(session.show, label=label),
            )
        )  # fmt: skip


class ClassPanel(QWidget):
    """The classes, then the two Ignore regions."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._session = session = shell.session
        self._counts: Counter[int] = Counter()
        self._counted: object = None
        self._counting = session.worker()
        self._settling = session.worker()
        self._settled: int | None = None
        """The background of the latest result."""
        self._judged: Callable[[], object] = lambda: None
        self.tree = ClassTree()
        self.tree.currentItemChanged.connect(lambda item: session.show(label=item.data(NAME, LABEL)))
        self.tree.itemChanged.connect(self._renamed, Qt.ConnectionType.QueuedConnection)
        self.tree.itemDoubleClicked.connect(
            lambda item, at: shell.commands["recolour-class" if at == NUMBER else "rename-class"].trigger()
        )
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.tree.addActions(
            [shell.commands[f"{verb}-class"] for verb in ("rename", "recolour", "clear", "delete")]
        )
        self.background = describe(
            Choice(),
            "Background",
            "The class that lies around the objects. It is not counted, and it is the same in every image.",
        )
        self.background.activated.connect(self._choose_background)
        background = row(text_label("Background", wrap=False), self.background, margin=2)
        background.setStretch(1, 1)
        tools = [shell.commands.button(f"{verb}-class") for verb in ("rename", "recolour", "delete")]
        self.setLayout(
            column(
                self.tree,
                background,
                row(shell.commands.button("add-class", text=True), STRETCH, *tools, spacing=0),
                margin=4,
                spacing=2,
            )
        )
        session.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        session, project_image = self._session, self._session.project_image
        if project_image and project_image.marks != self._counted:
            self._counted = project_image.marks
            self._counting.submit(partial(_count_samples, project_image), self._show_counts)
        if (outcome := session.runner.exact) and outcome is not self._judged():
            self._judged = weakref.ref(outcome)
            self._settling.submit(lambda progress: outcome.result.background, self._show_settled)
        labels = [*(each.number for each in session.project.classes), *IGNORES]
        with QSignalBlocker(self.tree):
            items = self.tree.items(labels)
            for each in session.project.classes:
                self._fill(items[each.number], each)
            if session.display.label in items:
                self.tree.setCurrentItem(items[session.display.label], NAME)
        self._show_background()

    def _show_background(self) -> None:
        project, outcome = self._session.project, self._session.outcome
        names = {each.number: each.name for each in project.classes}
        chosen, automatic = project.cleanup.get("background_class"), "Automatic"
        if chosen is None and outcome and outcome.result.recipe.classes and self._settled is not None:
            automatic = f"{names.get(self._settled, 'None')} (automatic)"
        self.background.offer({None: automatic, **names, 0: "None"}, chosen)
        self.background.setEnabled(self._session.project_image is not None)

    def _show_settled(self, number: int) -> None:
        self._settled = number
        self._show_background()

    def _choose_background(self, index: int) -> None:
        project = self._session.project.with_background(self.background.itemData(index))
        if project.cleanup != self._session.project.cleanup:
            self._session.edit("Choose background", project)

    def _fill(self, item: QTreeWidgetItem, each: PixelClass) -> None:
        outcome, share = self._session.outcome, ""
        if outcome and any(other.number == each.number for other in outcome.result.recipe.classes):
            pixels = outcome.counts[each.number] if each.number < len(outcome.counts) else 0
            share = f"{pixels / max(outcome.counts[1:].sum(), 1):.1%}"
        if item.data(NUMBER, LABEL) != each:
            item.setData(NUMBER, LABEL, each)
            item.setIcon(NUMBER, swatch(each.colour))
            item.setText(NAME, each.name)
            item.setToolTip(NAME, tooltip(each.name))
        count = self._counts[each.number]
        item.setText(SAMPLES, f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count:,}")
        item.setText(SHARE, share)
        faded = None if self._session.runner.exact else QColor(theme.colours().line)
        item.setData(SHARE, Qt.ItemDataRole.ForegroundRole, faded)

    def _show_counts(self, counts: Counter[int]) -> None:
        self._counts = counts
        self._follow()

    def _renamed(self, item: QTreeWidgetItem) -> None:
        each, name = _class(self._session, item.data(NAME, LABEL)), item.text(NAME).strip()
        if each and name and name != each.name:
            self._session.edit("Rename class", self._session.project.with_classes([replace(each, name=name)]))
        elif each:
            with QSignalBlocker(self.tree):
                item.setText(NAME, each.name)


class ClassTree(QTreeWidget):
    """The rows. They last for as long as the set of classes does, so a run does not interrupt a renaming."""

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[int, QTreeWidgetItem] = {}
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setEditTriggers(QTreeWidget.EditTrigger.EditKeyPressed)
        self.setHeaderLabels(["", "Class", "Painted", "Share"])
        self.headerItem().setToolTip(SAMPLES, "The number of sampled pixels in this image")
        self.headerItem().setToolTip(SHARE, "The class's share of the result, without ignored pixels")
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(10)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        describe(
            self, "Classes", "Click a class to draw with it. Double-click its name or colour to change it."
        )

    def items(self, labels: list[int]) -> dict[int, QTreeWidgetItem]:
        """A row for each of these labels, in order."""
        if labels != list(self._items):
            self.clear()
            self._items = {label: self._row(label) for label in labels}
        return self._items

    def keyboardSearch(self, search: str) -> None:
        """Letters are the window's keys, and do not search the list."""

    def _row(self, label: int) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self)
        item.setData(NAME, LABEL, label)
        item.setSizeHint(NAME, QSize(0, self.fontMetrics().height() + 9))
        if label in IGNORES:
            item.setIcon(NUMBER, theme.icon("ignore", theme.DARK.muted))
            item.setText(NAME, IGNORES[label][0])
            item.setToolTip(NAME, IGNORES[label][1])
        else:
            item.setText(NUMBER, str(label))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for at in (SAMPLES, SHARE):
            item.setTextAlignment(at, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item


def _class(session: Session, number: int) -> PixelClass | None:
    return next((each for each in session.project.classes if each.number == number), None)


def _count_samples(project_image: ProjectImage, progress: Progress) -> Counter[int]:
    by_plane, counts = defaultdict[int, list[Mark]](list), Counter[int]()
    for mark in project_image.marks:
        by_plane[mark.plane].append(mark)
    for marks in by_plane.values():
        progress(0, "")
        counts.update(dict(enumerate(coverage(marks).counts().tolist())))
    return counts
