"""Controls built from the declarations of parameters."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.parameters import Parameter, Settings, Value, show
from pcnn_desktop.gui.widgets.basic import STRETCH, IconButton, Notice, column, describe, row, text_label

TICKS = 200


def title_of(parameter: Parameter) -> str:
    """Such as "Radius r"."""
    return f"{parameter.title} {parameter.symbol}".strip()


def with_value(given: Settings, name: str, value: Value) -> dict[str, Value]:
    """Settings after a form's change. None is the default, which is left out."""
    return {key: each for key, each in {**given, name: value}.items() if each is not None}


def typed_number(entry: QLineEdit) -> str:
    """An entry's text, with a point in place of the user's decimal sign."""
    return entry.text().strip().replace(entry.locale().decimalPoint(), ".")


class Slider(QSlider):
    """A slider that lets the wheel scroll the dock past it, unless it has the focus."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Choice(QComboBox):
    """A list that lets the wheel scroll the dock past it, and that can be narrower than its items."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=8, maxVisibleItems=30)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, titles: Mapping[Any, str], chosen: object) -> None:
        """List the title of each value, with `chosen` current, or else the first.

        It is filled afresh only when the entries change, so an open list stays open.
        """
        if titles != {self.itemData(index): self.itemText(index) for index in range(self.count())}:
            self.clear()
            for value, title in titles.items():
                self.addItem(title, value)
        self.setCurrentIndex(list(titles).index(chosen) if chosen in titles else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Control(QWidget):
    """One parameter, with its help and a button that resets it."""

    changed = Signal(str, object, object)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter = parameter
        self.title = title_of(parameter)
        self.tip = f"{parameter.help}\n{parameter.name}: {parameter.allowed}"
        default = "automatic" if parameter.default is None else show(parameter.default)
        self.reset = IconButton("reset", f"Reset {self.title}", f"Back to {default}", lambda: self.set(None))
        self.reset.setFixedSize(20, 20)
        describe(self, self.title, self.tip)

    def set(self, value: Value, gesture: object = None) -> None:
        """Report a value of the user's. None is the default."""
        self.changed.emit(self.parameter.name, None if value == self.parameter.default else value, gesture)

    def show_value(self, given: Value, chosen: Value) -> None:
        """Show the user's value if there is one, and otherwise the default or the method's choice."""
        self.reset.setEnabled(given is not None)
        value = next((each for each in (given, self.parameter.default, chosen) if each is not None), None)
        self._show(value, automatic=given is None and self.parameter.default is None)

    def _show(self, value: Value, *, automatic: bool) -> None:
        raise NotImplementedError


class SwitchControl(Control):
    """A parameter that is on or off."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.box = describe(QCheckBox(self.title), self.title, self.tip)
        self.box.clicked.connect(lambda checked: self.set(checked))
        self.setLayout(row(self.box, STRETCH, self.reset))

    def _show(self, value: Value, *, automatic: bool) -> None:
        self.box.setChecked(bool(value))


class ChoiceControl(Control):
    """A parameter that is one of a few names."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.box = describe(Choice(), self.title, self.tip)
        self.box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for choice in (None,) * (parameter.default is None) + parameter.choices:
            self.box.addItem(show(choice), choice)
        self.box.activated.connect(lambda: self.set(self.box.currentData()))
        self.setLayout(row(text_label(self.title, wrap=False), self.box, self.reset))

    def _show(self, value: Value, *, automatic: bool) -> None:
        if automatic:
            self.box.setItemText(0, f"auto: {value}" if value else "auto")
        self.box.setCurrentIndex(0 if automatic else self.box.findData(value))


class NumberControl(Control):
    """A number to drag or to type. An automatic one shows the method's choice in grey."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._low, self._high = parameter.usual or (parameter.low, parameter.high)
        self._gesture = object()
        self.entry = describe(QLineEdit(alignment=Qt.AlignmentFlag.AlignRight), self.title, self.tip)
        self._fit_entry()
        self.entry.editingFinished.connect(self._typed)
        self.slider = describe(Slider(), self.title, self.tip)
        self.entry.returnPressed.connect(self._entered)
        self.slider.setMaximum(min(TICKS, int(self._high - self._low)) if parameter.kind is int else TICKS)
        self.slider.valueChanged.connect(self._dragged)
        self.slider.sliderPressed.connect(self._grasped)
        self.notice = Notice()
        heading = row(text_label(self.title), self.entry, self.reset, spacing=4)
        self.setLayout(column(heading, self.slider, self.notice, spacing=1))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_entry()
        super().changeEvent(event)

    def _fit_entry(self) -> None:
        self.entry.setFixedWidth(self.fontMetrics().horizontalAdvance("auto 0.000") + 12)

    def _typed(self) -> None:
        if self.entry.isModified():
            self.entry.setModified(False)
            text = typed_number(self.entry)
            try:
                self.set(self.parameter.read(text) if text else None)
            except InputError as error:
                self.notice.say(str(error))

    def _entered(self) -> None:
        """Leave the box, or the key that is meant for the next tool or class would be typed into it."""
        self._typed()
        if self.notice.isHidden():
            self.slider.setFocus()

    def _grasped(self) -> None:
        self._gesture = object()

    def _dragged(self, tick: int) -> None:
        value = self._low + (self._high - self._low) * tick / max(self.slider.maximum(), 1)
        value = round(value) if self.parameter.kind is int else float(f"{value:.3g}")
        self.set(self.parameter.kind(min(max(value, self.parameter.low), self.parameter.high)), self._gesture)

    def _show(self, value: Value, *, automatic: bool) -> None:
        if not self.entry.isModified():
            self.notice.say("")
            self.entry.setText("" if automatic else show(value))
        self.entry.setPlaceholderText(
            f"auto {value:.3g}" if automatic and isinstance(value, int | float) else "auto"
        )
        if isinstance(value, int | float) and not self.slider.isSliderDown():
            share = min(max((value - self._low) / (self._high - self._low), 0), 1)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(share * self.slider.maximum()))


class ParameterForm(QWidget):
    """The controls of some parameters, with the advanced ones folded away. It holds no values itself."""

    changed = Signal(str, object, object)
    """The parameter's name, its value or None for the default, and the gesture for undo."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        super().__init__()
        kinds: dict[type, type[Control]] = {bool: SwitchControl, str: ChoiceControl}
        parameters = [each for each in parameters if each.kind is not str or each.choices]
        self.controls = {each.name: kinds.get(each.kind, NumberControl)(each) for each in parameters}
        for control in self.controls.values():
            control.changed.connect(self.changed)
        layout = column(*(each for each in self.controls.values() if not each.parameter.advanced))
        if advanced := [each for each in self.controls.values() if each.parameter.advanced]:
            self._folded = QWidget(visible=False)
            self._folded.setLayout(column(*advanced))
            self.unfold = QToolButton(autoRaise=True)
            self.unfold.setText("Advanced")
            self.unfold.setCheckable(True)
            self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.unfold.setArrowType(Qt.ArrowType.RightArrow)
            self.unfold.toggled.connect(self._fold)
            layout.addWidget(describe(self.unfold, "Advanced", "Show the parameters that are seldom changed"))
            layout.addWidget(self._folded)
        self.setLayout(layout)
        self.show_values({})

    def show_values(self, given: Settings, chosen: Settings | None = None) -> None:
        """Show what the user has set, and what the method chose for the automatic parameters."""
        for name, control in self.controls.items():
            control.show_value(given.get(name), (chosen or {}).get(name))

    def take_the_place_of(self, old: "ParameterForm", layout: QLayout, tab_after: QWidget) -> None:
        """Stand where another form stood, for the Tab key too."""
        layout.replaceWidget(old, self)
        old.blockSignals(True)  # A half-typed number is not for the new parameters.
        old.hide()
        old.deleteLater()
        stops = [each for each in self.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for first, second in pairwise(
            [tab_after, *(each for each in stops if each.window() is self.window())]
        ):
            self.setTabOrder(first, second)

    def _fold(self, unfolded: bool) -> None:
        self._folded.setVisible(unfolded)
        self.unfold.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)
