"""The Dynamics dock: live plots of the run, and the transport that plays it."""

from PySide6.QtWidgets import QWidget

from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import BOTTOM, Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.dynamics.arrows import ArrowKeeper
from pcnn_desktop.gui.dynamics.player import Player
from pcnn_desktop.gui.dynamics.plots import Plots


def install(shell: Shell, canvas: Canvas) -> None:
    """Add the dock and its commands to a window."""
    player, plots = Player(shell.session), Plots(shell.session)
    ArrowKeeper(shell)
    player.changed.connect(shell.commands.refresh)
    plots.changed.connect(shell.commands.refresh)
    shell.commands.add(*_transport_commands(player), *_plot_commands(shell, plots))

    def build() -> QWidget:
        from pcnn_desktop.gui.dynamics.panel import DynamicsPanel  # pyqtgraph is slow to load.

        return DynamicsPanel(shell, player, plots)

    shell.add_dock("Dynamics", "Plots of the run, and the controls that play it", BOTTOM, build, "plots")


def _transport_commands(player: Player) -> list[Command]:
    session = player.session
    moves = (
        ("previous-wave", "Previous wave", "Go back one wave", "Left", lambda: player.move_waves(-1)),
        ("next-wave", "Next wave", "Go on one wave", "Right", lambda: player.move_waves(1)),
        ("previous-step", "Previous step", "Go back one step", "Shift+Left", lambda: player.move_steps(-1)),
        ("next-step", "Next step", "Go on one step", "Shift+Right", lambda: player.move_steps(1)),
        ("rewind", "First wave", "Go to the start of the run", "Shift+K", lambda: player.go_to(0)),
        ("finish", "Finished result", "Show the finished result", "End", lambda: player.go_to(None)),
    )
    play = Command(
        "play", "Play", "Run", 300, "Play or pause the run, wave by wave", player.toggle, ("K",), "play",
        enabled=lambda: session.outcome, checked=lambda: player.playing,
    )  # fmt: skip
    return [play] + [
        Command(name, text, "Run", 301 + index, tip, run, (key,), name, enabled=lambda: session.outcome)
        for index, (name, text, tip, key, run) in enumerate(moves)
    ]


def _plot_commands(shell: Shell, plots: Plots) -> list[Command]:
    def switch_reading() -> None:
        plots.set_bayesian(not plots.bayesian)
        shell.docks["Dynamics"].present()

    return [
        Command(
            "bayesian", "Bayesian reading", "Debug", 300,
            "Read the energy as log likelihood, log prior and log posterior", switch_reading,
            enabled=lambda: shell.session.outcome, checked=lambda: plots.bayesian,
        ),
        Command(
            "reset-overrides", "Reset overrides", "Debug", 310,
            "Give every line that you have moved back to the method", plots.reset_overrides,
            enabled=plots.overrides,
        ),
    ]  # fmt: skip
