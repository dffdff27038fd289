"""A list to choose from whose entries follow the run."""

from collections.abc import Mapping
from typing import Any

from pcnn_desktop.gui.forms import Choice


class Options(Choice):
    """It is filled afresh only when the entries change, so an open list stays open."""

    def offer(self, titles: Mapping[Any, str], chosen: object) -> None:
        """List the title of each value, with `chosen` current, or else the first."""
        if titles != {self.itemData(index): self.itemText(index) for index in range(self.count())}:
            self.clear()
            for value, title in titles.items():
                self.addItem(title, value)
        self.setCurrentIndex(list(titles).index(chosen) if chosen in titles else 0)
