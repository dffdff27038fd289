"""Why a pixel has its class: how each stage of a run moved its lead, and which one decided."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.classes import ClassText, PixelClass, default_class, with_names
from pcnn_desktop.core.table import Table
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import Run
from pcnn_desktop.engine.stages import STAGES

_UNMOVED = 1e-3


@dataclass(frozen=True, eq=False)
class Reason:
    """`log_odds` is (stages, classes). The network chose `winner`, and clean-up and edits left `label`.

    `truth` is 0 if it is not known.
    """

    stages: tuple[str, ...]
    classes: tuple[int, ...]
    log_odds: Array
    winner: int
    label: int
    truth: int = 0

    @classmethod
    def of(cls, run: Run, neuron: tuple[int, ...], label: int, truth: int = 0) -> "Reason | None":
        """None if the run has no stages, or the pixel is ignored."""
        if not (run.stages and run.labels[neuron]):
            return None
        stages, log_odds = run.stages, run.log_odds(View.pixel(*neuron)).reshape(len(run.stages), -1)
        if "samples" in stages:
            at = stages.index("samples")
            if np.abs(log_odds[at] - log_odds[at - 1]).max() > _UNMOVED:  # No later stage acts on a sample.
                stages, log_odds = stages[: at + 1], log_odds[: at + 1]
            else:
                stages, log_odds = stages[:at] + stages[at + 1 :], np.delete(log_odds, at, axis=0)
        return cls(stages, run.layers, log_odds, int(run.labels[neuron]), label, truth)

    @property
    def decisive(self) -> str:
        """The stage from which the winner was ahead of every other class."""
        return max(map(self.overtaken_at, self._others), key=self.stages.index)

    @property
    def rival(self) -> int:
        """The true class if that lost, or else the one that was strongest before the decisive stage."""
        if self.truth in self._others:
            return self.truth
        at = self.stages.index(self.decisive)
        return min(self._others, key=lambda other: self.leads(other)[max(at - 1, 0)])

    def leads(self, other: int | None = None) -> Array:
        """The winner's lead after each stage, over a class or else over the `rival`."""
        first, second = map(self.classes.index, (self.winner, other or self.rival))
        return self.log_odds[:, first] - self.log_odds[:, second]

    def overtaken_at(self, other: int) -> str:
        """The stage from which the winner was ahead of a class."""
        behind = np.flatnonzero(self.leads(other)[:-1] < 0)
        return self.stages[behind[-1] + 1 if len(behind) else 0]

    def text(self, classes: Iterable[PixelClass] = ()) -> list[str]:
        """What decided, and then what the truth says, if there is one."""
        named = tuple(classes)
        decision = with_names(self._decision(), named)
        if self.label != self.winner:
            after = ClassText("gave it to {}.", self.label) if self.label else "took it away."
            decision += f" Clean-up or an edit then {with_names(after, named)}"
        return [decision, with_names(self._verdict(), named)] if self.truth else [decision]

    def table(self, classes: Iterable[PixelClass] = ()) -> Table:
        """A row for each stage: the class that is then ahead, and the winner's lead over the rival."""
        names = {each.number: each.name for each in (*map(default_class, self.classes), *classes)}
        leads, ahead = self.leads(), (names[self.classes[each]] for each in self.log_odds.argmax(axis=1))
        cells = (
            (STAGES[each].title for each in self.stages),
            ahead,
            leads.tolist(),
            [None, *np.diff(leads).tolist()],
        )
        columns = "Stage", "Ahead", f"Lead of {names[self.winner]} over {names[self.rival]}", "Change"
        return Table(columns, [*zip(*cells, strict=True)])

    @property
    def _others(self) -> list[int]:
        return [each for each in self.classes if each != self.winner]

    def _decision(self) -> str:
        if self.stages[-1] == "samples":
            return ClassText("It is a sample of {}, so it keeps that class.", self.winner)
        subject, at = STAGES[self.decisive].subject, self.stages.index(self.decisive)
        if at == 0:
            return ClassText(f"{subject} decided: {{}} led from the start.", self.winner)
        before = self.classes[int(self.log_odds[at - 1].argmax())]
        return ClassText(f"{subject} decided for {{}}: until then {{}} led.", self.winner, before)

    def _verdict(self) -> str:
        if self.truth == self.label:
            return "The truth agrees."
        if self.truth == self.winner:
            return "The network had it right."
        if self.truth not in self.classes:
            return ClassText("The truth is {}, which has no samples.", self.truth)
        leads, stage = self.leads(), self.overtaken_at(self.truth)
        at, lost = self.stages.index(stage), f"lost by {leads[-1]:.2f}, or {_odds(leads[-1])} to 1"
        if at:
            subject = STAGES[stage].subject
            cause = f"It led by {-leads[at - 1]:.2f} until {subject[0].lower()}{subject[1:]}."
        else:
            cause = f"The evidence already had it {leads[0]:.2f} behind, and no stage made that up."
        return ClassText(f"The truth is {{}}, which {lost}. {cause}", self.truth)


def _odds(lead: float) -> str:
    odds = math.exp(min(lead, 20))
    return f"{odds:.0f}" if odds >= 10 else f"{odds:.2f}" if odds < 1.1 else f"{odds:.1f}"
