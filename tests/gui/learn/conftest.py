import pytest

from pcnn_desktop.gui.learn.guide import Guide

pytest.register_assert_rewrite("tests.gui.learn.claims")


@pytest.fixture
def start(window, settle):
    """Call with a command's name to open a lesson. It gives the guide."""

    def trigger(command):
        window.commands[command].trigger()
        settle(window)
        return window.findChild(Guide)

    return trigger
