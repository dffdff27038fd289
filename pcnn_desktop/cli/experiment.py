"""`pcnn experiment`."""

from argparse import Namespace

from pcnn_desktop.cli.terminal import DONE, Terminal, as_usage
from pcnn_desktop.experiments import catalogue
from pcnn_desktop.experiments.generator import SEED
from pcnn_desktop.experiments.study import Study


def run(options: Namespace, terminal: Terminal) -> int:
    """Write the figures and tables, and print the path of each."""
    with as_usage():
        SEED.read(options.seed)
    study = Study(options.seed, tuple(options.images), tuple(options.truth), terminal.progress)
    for path in catalogue.files_of(options.name, options.output, study):
        terminal.say(str(path))
    return DONE
