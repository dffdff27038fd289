"""The Objects dock: the table by object, and the histogram on which filters and groups are made."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QSplitter, QWidget

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import PixelClass
from pcnn_desktop.core.progress import Progress
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.spans import box_of
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.gui.app.jobs import Policy
from pcnn_desktop.gui.app.query import Query
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.objects.conditions import ConditionEditor, ConditionList
from pcnn_desktop.gui.objects.picking import Picker, Spot, middle
from pcnn_desktop.gui.widgets.basic import TableView, button, column, describe, row, text_label
from pcnn_desktop.gui.widgets.forms import with_value
from pcnn_desktop.objects.selection import group_names
from pcnn_desktop.pipeline.objects import Objects, UnitObjects, without_constants
from pcnn_desktop.project.painting.editing import ObjectEditor

HISTOGRAM_WIDTH = 420
KINDS_TIP = "What the model takes each class's objects to be. To change that, make one an outline (Q)"


@dataclass(frozen=True, eq=False)
class Listing:
    """The rows on show, and for each its object's id before the filters."""

    objects: UnitObjects
    table: Table
    numbers: Array
    kinds: str
    """In a few words, whether each class is split."""


class ObjectsPanel(QWidget):
    """It measures only while it can be seen. A row and the object on the canvas are picked together."""

    def __init__(self, shell: Shell, picker: Picker) -> None:
        super().__init__()
        self._shell, self._session, self._picker = shell, shell.session, picker
        self._sorting: tuple[str, bool] | None = None
        self._following = False
        self._query = Query(shell.session, _listing, Policy.LATEST)
        self._query.setParent(self)
        self.caption = text_label(bold=True, wrap=False)
        self.unit = describe(text_label(muted=True, wrap=False), "Unit", "The unit of the table's lengths")
        self.kinds = describe(text_label(muted=True, wrap=False), "Splitting", KINDS_TIP)
        self.edge = describe(
            QCheckBox("Leave out objects at the edge"), "Leave out objects at the edge",
            "Do not count objects that touch the edge of the image or an Ignore region",
        )  # fmt: skip
        self.table = TableView("Objects", "Click a row to find its object, and a heading to sort by it")
        self.table.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0.000000"))
        self.editor = ConditionEditor(shell.session)
        self.conditions = ConditionList(shell.session, self.editor)
        self.conditions.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        export = button(
            "Export…", "Save this table, for every plane, as CSV", shell.commands["export-objects"].trigger
        )
        top = row(
            self.caption,
            self.unit,
            self.kinds,
            self.edge,
            self.conditions,
            shell.commands.button("approve", text=True),
            export,
            spacing=10,
        )
        top.setStretch(4, 1)
        left, halves = QWidget(), QSplitter()
        left.setLayout(column(top, self.table, spacing=4))
        halves.addWidget(left)
        halves.addWidget(self.editor)
        halves.setStretchFactor(0, 1)
        halves.setSizes([1, HISTOGRAM_WIDTH])
        self.setLayout(column(halves, margin=4))
        self.edge.clicked.connect(self._set_edge)
        self.table.selectionModel().currentRowChanged.connect(self._find)
        self.table.horizontalHeader().sectionClicked.connect(self._sort)
        self._query.changed.connect(self._show)
        picker.changed.connect(self._select_row)
        shell.session.project_changed.connect(self._follow)
        shell.session.result_changed.connect(self._follow)
        shell.docks["Objects"].visibilityChanged.connect(self._watch)
        self._watch(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self._picker.picked:
            self._shell.commands["delete-object"].trigger()
        else:
            super().keyPressEvent(event)

    def _watch(self, seen: bool) -> None:
        self._seen = seen
        self._follow()

    def _follow(self) -> None:
        session, objects = self._session, self._picker.objects
        self.edge.setChecked(bool(session.project.cleanup.get("exclude_edge")))
        if self._seen:
            self._query.ask((objects, session.result_classes, self._sorting) if objects else None)
            self._name_count()

    def _name_count(self) -> None:
        listing, session = self._query.answer, self._session
        if listing is None:
            self.caption.setText("No objects yet")
            self.unit.clear()
            return
        count, size = len(listing.numbers), listing.objects.unit.image.pixel_size
        where = " around the view" * bool(session.outcome and session.outcome.screen)
        stale = session.runner.outdated and not session.runner.busy
        self.caption.setText(f"{count:,} object{'s' * (count != 1)}{where}{' (outdated)' * stale}")
        self.unit.setText(f"in {size.unit if size else 'pixels'}")

    def _show(self) -> None:
        listing, bars = self._query.answer, (self.table.horizontalScrollBar(), self.table.verticalScrollBar())
        scrolled, header = [bar.value() for bar in bars], self.table.horizontalHeader()
        self.table.show_table(table := listing.table if listing else Table())
        self.table.updateGeometries()
        for bar, value in zip(bars, scrolled, strict=True):
            bar.setValue(value)
        header.setSortIndicatorShown(bool(self._sorting and self._sorting[0] in table.columns))
        if self._sorting and self._sorting[0] in table.columns:
            header.setSortIndicator(table.columns.index(self._sorting[0]), Qt.SortOrder(self._sorting[1]))
        self.editor.show_objects(listing.objects.selection if listing else None)
        self.kinds.setText(listing.kinds if listing else "")
        self._name_count()
        self._select_row()

    def _sort(self, section: int) -> None:
        name = self.table.cells.table.columns[section]
        self._sorting = name, self._sorting == (name, False)
        self.editor.show_column(name)
        self._follow()

    def _set_edge(self, on: bool) -> None:
        project = self._session.project
        self._session.edit(
            "Change filter", replace(project, cleanup=with_value(project.cleanup, "exclude_edge", on or None))
        )

    def _select_row(self) -> None:
        listing, picked = self._query.answer, self._picker.picked
        if listing is None or (picked and picked.objects is not listing.objects.edited):
            return
        rows = np.flatnonzero(listing.numbers == (picked.number if picked else 0))
        self._following = True
        if len(rows):
            scrolled = self.table.horizontalScrollBar().value()
            self.table.selectRow(int(rows[0]))
            self.table.horizontalScrollBar().setValue(scrolled)
        else:
            self.table.selectionModel().clear()
        self._following = False

    def _find(self, index: QModelIndex) -> None:
        if (listing := self._query.answer) and index.isValid() and not self._following:
            number = int(listing.numbers[index.row()])
            self._picker.find(lambda progress: _located(listing.objects, number))


def _listing(
    question: tuple[UnitObjects, tuple[PixelClass, ...], tuple[str, bool] | None], progress: Progress
) -> Listing:
    """The groups come straight after the class, where they are seen without scrolling."""
    objects, classes, sorting = question
    whole = without_constants(Objects(objects.unit.image, classes, [objects]).table)
    first = ("Object", "Class", *group_names(objects.settings))
    columns = {name: whole[name] for name in (*first, *whole)}
    numbers = np.flatnonzero(objects.kept) + 1
    order = np.arange(len(numbers))
    if sorting and sorting[0] in columns:
        order = np.argsort(columns[sorting[0]], kind="stable")[:: -1 if sorting[1] else 1]
    return Listing(
        objects,
        Table.of({name: values[order] for name, values in columns.items()}),
        numbers[order],
        _kinds(objects, classes),
    )


def _kinds(objects: UnitObjects, classes: tuple[PixelClass, ...]) -> str:
    kinds, stride = objects.edited.layer.kinds, objects.unit.view.stride
    if len(kinds) == 1:
        (kind,) = kinds.values()
        return f"Split, about {2 * kind.radius * stride:.0f} px across" if kind else "Left whole"
    split = [each.name for each in classes if kinds.get(each.number)]
    return f"Split: {', '.join(split)}"[:40] if split else "Left whole" * bool(kinds)


def _located(objects: UnitObjects, number: int) -> tuple[Spot, View]:
    """A spot in an object, on its middle slice, and its box there."""
    pixels = ObjectEditor.of(objects.edited).pixels(number)
    spans = pixels[plane := sorted(pixels)[len(pixels) // 2]]
    return middle(Section.plain(objects.unit.image.shape, plane), spans), box_of(spans)
