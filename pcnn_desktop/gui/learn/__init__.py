"""The Learn menu: the tour, the lessons, presentation mode, the experiments and the scene generator."""

from functools import partial

from pcnn_desktop.gui.app.actions import Command
from pcnn_desktop.gui.app.shell import Shell
from pcnn_desktop.gui.canvas import Canvas
from pcnn_desktop.gui.learn.guide import Guide
from pcnn_desktop.gui.learn.layout import LessonLayout
from pcnn_desktop.gui.learn.lessons import lessons, tour
from pcnn_desktop.gui.learn.panel import LessonPanel


def install(shell: Shell, canvas: Canvas) -> None:
    """Add the menu to a window, and a place for a lesson's text beside its canvas."""
    guide = Guide(shell)
    LessonLayout(shell, guide)
    shell.commands.add(*_lesson_commands(guide), *_page_commands(shell, guide), *_dialog_commands(shell))
    shell.stage.insertWidget(0, LessonPanel(shell, guide))
    guide.changed.connect(shell.commands.refresh)

    def add_neuron_pane() -> None:
        if (page := guide.page) and (page.shows("neuron") or page.shows("traces")):
            from pcnn_desktop.gui.learn.neuron_pane import NeuronPane  # pyqtgraph is slow to load.

            guide.changed.disconnect(add_neuron_pane)
            NeuronPane(shell, guide)

    guide.changed.connect(add_neuron_pane)


def _lesson_commands(guide: Guide) -> list[Command]:
    commands = [Command("tour", tour().title, "Learn", 0, tour().summary, partial(guide.start, tour()))]
    for number, (name, lesson) in enumerate(lessons().items(), 1):
        text, start = f"{number:\u2007>2}  {lesson.title}", partial(guide.start, lesson)
        commands.append(Command(f"lesson-{name}", text, "Learn", 100 + number, lesson.summary, start))
    return commands


def _page_commands(shell: Shell, guide: Guide) -> list[Command]:
    session = shell.session

    def presenting() -> bool:
        return session.display.presenting

    return [
        Command(
            "next-page", "Next page", "Learn", 200, "Go on", partial(guide.turn, 1), ("PgDown",),
            enabled=partial(guide.can_turn, 1),
        ),
        Command(
            "previous-page", "Previous page", "Learn", 201, "Go back a page", partial(guide.turn, -1),
            ("PgUp",), enabled=partial(guide.can_turn, -1),
        ),
        Command(
            "reset-scene", "Reset the scene", "Learn", 202, "Set this page up afresh", partial(guide.turn, 0),
            ("Home",), "reset", enabled=lambda: guide.lesson,
        ),
        Command(
            "end-lesson", "End the lesson", "Learn", 203, "End the lesson and go back to your own work",
            guide.end, (), "close", enabled=lambda: guide.lesson,
        ),
        Command(
            "present", "Present", "Learn", 300, "Fill the screen with the canvas and plots, in large type",
            lambda: session.show(presenting=not presenting()), ("F5",),
            enabled=lambda: session.project_image, checked=presenting,
        ),
        Command(
            "stop-presenting", "Stop presenting", "Learn", 301, "Bring back the menus and panels",
            lambda: session.show(presenting=False), ("Esc",), enabled=presenting,
        ),
    ]  # fmt: skip


def _dialog_commands(shell: Shell) -> list[Command]:
    def experiments() -> None:
        from pcnn_desktop.gui.learn.experiments import ExperimentsDialog

        ExperimentsDialog.of(shell).present()

    def generator() -> None:
        from pcnn_desktop.gui.learn.generator import GeneratorDialog

        GeneratorDialog.of(shell).present()

    return [
        Command(
            "experiments", "The papers' experiments…", "Learn", 400,
            "Reproduce the figures and tables of the two papers", experiments,
        ),
        Command(
            "scene-generator", "Generate a scene…", "Learn", 401,
            "Make a noisy test image whose truth is known", generator,
        ),
    ]  # fmt: skip
