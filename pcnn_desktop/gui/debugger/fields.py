"""Choosing the field, and the layer of it, that the canvas shows in place of the image."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pcnn_desktop.engine.stages import LEAD_FIELDS, STAGES
from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.session import Session
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.widgets.basic import describe, row, text_label, tooltip
from pcnn_desktop.gui.widgets.forms import Choice
from pcnn_desktop.render.fields import TITLES, USES

TIPS = {
    None: "The image with its result",
    "feeding": "What drives each neuron from the image",
    "linking": "The weighted pulses that reach each neuron from its neighbours",
    "activity": "The feeding as raised by the linking, which is compared with the threshold",
    "threshold": "What each neuron's activity must exceed",
    "margin": "How far each neuron is from firing. It fires where this is above 0",
    "energy": "Each neuron's share of the energy",
    "arrival": "The wave, counted through the run, at which each neuron first fired",
    "edges": "The pixels that fire in another step than a neighbour",
    "smoothed": "The grey image, with its impulse noise removed",
    "output": "The image that a plug-in's method gives besides its labels",
} | {
    name: f"{STAGES[stage].help}. Red where the layer, or the class that won, is then ahead"
    for name, stage in LEAD_FIELDS.items()
}


def install(shell: Shell) -> None:
    """Add a command for each field."""
    session = shell.session
    for order, (name, title) in enumerate(({None: "Image"} | TITLES).items(), 200):
        menu = "Debug/Show a stage" if name in LEAD_FIELDS else "Debug/Show"
        shell.commands.add(
            Command(
                f"field-{name or 'none'}", title, menu, order, TIPS[name],
                partial(session.show, field=name),
                enabled=partial(_is_offered, session, name), checked=partial(_is_shown, session, name),
            )
        )  # fmt: skip


def layer_name(session: Session, layer: int) -> str:
    """The name of the class or the channel that a layer of the outcome stands for."""
    assert session.outcome
    if session.outcome.run.layers_are_classes:
        return next((each.name for each in session.result_classes if each.number == layer), f"Class {layer}")
    image = session.outcome.result.image
    return "Grey" if session.outcome.run.timeline.threshold.shape[1] == 1 else image.channel_name(layer)


def _is_offered(session: Session, name: str | None) -> bool:
    return name is None or bool(session.outcome and name in (*session.outcome.run.fields, *USES))


def _is_shown(session: Session, name: str | None) -> bool:
    return session.display.field == name


class FieldChooser(QWidget):
    """The fields that the run offers and, if it has several, its layers."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.field = describe(Choice(), "Field", "What the canvas shows at the present wave")
        self.field.activated.connect(lambda: session.show(field=self.field.currentData()))
        self.layer = describe(Choice(), "Layer", "The layer that the field and the probe's plot show")
        self.layer.activated.connect(lambda: session.show(layer=self.layer.currentData()))
        layout = row(text_label("Show", wrap=False), self.field, self.layer)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for signal in (session.result_changed, session.display_changed, session.project_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        offered = {name: title for name, title in TITLES.items() if _is_offered(session, name)}
        self.field.offer({None: "Image"} | offered, session.display.field)
        for index, name in enumerate((None, *offered)):
            self.field.setItemData(index, tooltip(TIPS[name]), Qt.ItemDataRole.ToolTipRole)
        layers = session.outcome.run.layers if session.outcome else ()
        names = {layer: layer_name(session, layer) for layer in layers}
        self.layer.offer({None: "Deciding"} | names, session.display.layer)
        self.layer.setVisible(len(layers) > 1)
