"""Filters and groups, made by dragging a line on the histogram of a column."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.table import Columns
from pcnn_desktop.core.typed import read_number
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.objects.histogram import Histogram
from pcnn_desktop.gui.widgets import theme
from pcnn_desktop.gui.widgets.basic import STRETCH, IconButton, button, column, describe, row
from pcnn_desktop.gui.widgets.forms import Choice, with_value
from pcnn_desktop.objects.conditions import FILTERS, GROUPS, Condition, conditions_text
from pcnn_desktop.objects.selection import Selection, group_names
from pcnn_desktop.render.objects import GROUP_COLOURS

USES = {"group>": "Group above", "group<": "Group below", "keep>": "Keep above", "keep<": "Keep below"}
NOT_MEASUREMENTS = ("Object", "Class number")


def conditions_of(session: Session) -> list[Condition]:
    """The project's filters, and then its groups."""
    return [
        each for kind in (FILTERS, GROUPS) for each in kind.parse(session.project.cleanup.get(kind.name, ""))
    ]


def replace_condition(
    session: Session, old: Condition | None, new: Condition | None, gesture: object = None
) -> None:
    """Add, change or remove a condition, as one step of Undo."""
    before, cleanup = conditions_of(session), session.project.cleanup
    after = [new if each == old else each for each in before] if old in before else [*before, new]
    for kind in (FILTERS, GROUPS):
        text = kind.read(conditions_text(each for each in after if each and bool(each.group) == kind.named))
        cleanup = with_value(cleanup, kind.name, text or None)
    if cleanup != session.project.cleanup:
        title = "Change group" if any(each and each.group for each in (old, new)) else "Change filter"
        session.edit(title, replace(session.project, cleanup=cleanup), gesture=gesture)


class ConditionEditor(QWidget):
    """Shows one column, and the line of the condition that the project has on it for the chosen use."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._columns: Columns = {}
        self._kept = np.zeros(0, bool)
        self.column = describe(Choice(), "Column", "The column whose histogram is shown")
        self.use = describe(
            Choice(), "Use of the line", "Count one side of the line as a group, or keep only it"
        )
        self.use.offer(USES, "group>")
        self.name = describe(QLineEdit(), "Group's name", "The name of the group's column in the tables")
        self.value = describe(
            QLineEdit(placeholderText="Value"), "Line", "Where the line is, in the table's units"
        )
        self.name.setFixedWidth(84)
        self.value.setFixedWidth(64)
        self.histogram = Histogram()
        controls = row(self.column, self.use, self.name, self.value, spacing=4)
        controls.setStretch(0, 1)
        self.setLayout(layout := column(controls, self.histogram, spacing=4))
        layout.setStretch(1, 1)
        self.column.activated.connect(self._column_chosen)
        self.use.activated.connect(self._follow)
        self.name.editingFinished.connect(self._renamed)
        self.value.editingFinished.connect(self._typed)
        self.histogram.moved.connect(self._place)
        session.project_changed.connect(self._follow)

    def show_objects(self, selection: Selection | None) -> None:
        """Show other objects, at first by the column that is likeliest to be asked about."""
        columns = selection.found_columns.items() if selection else ()
        self._columns = {
            name: each for name, each in columns if each.dtype.kind in "iuf" and name not in NOT_MEASUREMENTS
        }
        self._kept = selection.kept if selection else np.zeros(0, bool)
        self.setEnabled(bool(self._columns))
        offered = [self.column.itemData(index) for index in range(self.column.count())]
        if self._columns and list(self._columns) != offered:
            means = [name for name in self._columns if name.startswith("Mean (")]
            image = self._session.project_image and self._session.project_image.image
            usual = means[-1] if len(means) > 1 and image and not image.rgb else next(iter(self._columns))
            chosen = self.column.currentData()
            self.column.offer({name: name for name in self._columns}, chosen)
            if chosen not in self._columns:
                self.show_column(usual)
        self._follow()

    def show_column(self, name: str) -> None:
        """Show a column with its condition. With none, a size is for filtering and the rest for groups."""
        if name in self._columns:
            known = next((each for each in conditions_of(self._session) if each.column == name), None)
            self.show_condition(
                known or Condition(name, ">", 0, "" if name in ("Area", "Volume", "Pixels") else "?")
            )

    def show_condition(self, condition: Condition) -> None:
        """Show a condition's column and use."""
        self.column.setCurrentIndex(max(self.column.findData(condition.column), 0))
        self.use.setCurrentIndex(self.use.findData(_use_of(condition)))
        self._follow()

    @property
    def _condition(self) -> Condition | None:
        wanted = self.column.currentData(), self.use.currentData()
        return next(
            (each for each in conditions_of(self._session) if (each.column, _use_of(each)) == wanted), None
        )

    @property
    def _pixel_size(self) -> PixelSize | None:
        return shown.image.pixel_size if (shown := self._session.project_image) else None

    @property
    def _line(self) -> float | None:
        """Where the condition lies in the units of this image's table."""
        with suppress(InputError):  # The run says why it has no place there.
            return self._condition.for_table(self._pixel_size).threshold if self._condition else None
        return None

    def _column_chosen(self) -> None:
        self.show_column(self.column.currentData())

    def _follow(self) -> None:
        condition, use, names = (
            self._condition,
            self.use.currentData(),
            group_names(self._session.project.cleanup),
        )
        grouping = use.startswith("group")
        values = self._columns.get(self.column.currentData(), np.zeros(len(self._kept)) + np.nan)
        self.histogram.show_values(np.sort(values[np.isfinite(values) & (self._kept | (not grouping))]))
        unused = (f"Group {index}" if index > 1 else "Positive" for index in count(1))
        self.name.setPlaceholderText(next(name for name in unused if name not in names))
        self.name.setVisible(grouping)
        if condition or not self.name.isModified():
            self.name.setText(condition.group if condition else "")
        self.value.setText("" if self._line is None else f"{self._line:g}")
        grouped = condition and condition.group
        colour = (
            GROUP_COLOURS[names.index(grouped) % len(GROUP_COLOURS)] if grouped else theme.colours().accent
        )
        self.histogram.show_line(self._line, above=use.endswith(">"), colour=colour)

    def _place(self, value: float, gesture: object = None) -> None:
        old, use = self._condition, self.use.currentData()
        name = (self.name.text().strip() or self.name.placeholderText()) if use.startswith("group") else ""
        new = Condition(self.column.currentData(), old.relation if old else use[-1], value, name)
        try:
            if set(name) & set(":;<>") or name in self._columns:
                raise InputError(
                    "A group's name must not be a column's, or hold any of : ; < >. Give another."
                )
            replace_condition(self._session, old, new.with_unit(self._pixel_size), gesture)
        except InputError as error:
            self._session.fail(error)

    def _renamed(self) -> None:
        if (line := self._line) is not None and self.name.isModified():
            self._place(line)

    def _typed(self) -> None:
        if not self.value.isModified():
            return
        self.value.setModified(False)
        try:
            if self.value.text().strip():
                self._place(read_number(self.value.text()))
            else:
                replace_condition(self._session, self._condition, None)
        except ValueError:
            self._session.warned.emit(f"{self.value.text()!r} is not a plain number. Type one such as 120.5.")


class ConditionList(QWidget):
    """A button for each filter and group, which shows it in the editor, and one that removes it."""

    def __init__(self, session: Session, editor: ConditionEditor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._row = row(spacing=0)
        self.setLayout(row(self._row, STRETCH))
        self._shown: list[Condition] | None = None
        session.project_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if (conditions := conditions_of(self._session)) == self._shown:
            return
        self._shown = conditions
        while (item := self._row.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for each in conditions:
            text = str(each) if each.group else f"Keep {each}"
            show = button(
                text.replace("&", "&&"), "Show its histogram", partial(self._editor.show_condition, each)
            )
            show.setFlat(True)
            self._row.addWidget(show)
            remove = partial(replace_condition, self._session, each, None)
            self._row.addWidget(IconButton("close", f"Remove {text}", f"Remove “{text}”", remove))


def _use_of(condition: Condition) -> str:
    return ("group" if condition.group else "keep") + condition.relation[0]
