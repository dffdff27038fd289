"""`pcnn denoise`."""

from argparse import Namespace

from pcnn_desktop.cli.outputs import check_outputs
from pcnn_desktop.cli.terminal import DONE, Terminal
from pcnn_desktop.files.images import read_image
from pcnn_desktop.files.writing import check_format, save_image
from pcnn_desktop.restoration.impulses import denoise


def run(options: Namespace, terminal: Terminal) -> int:
    """Write a copy of the input without its impulses."""
    image = read_image(options.input, options.series)
    check_outputs([options.output], [image], overwrite=options.overwrite)
    check_format(options.output, image.planes, image.channels, image.dtype, rgb=image.rgb)
    cleaned = denoise(image, terminal.progress)
    save_image(cleaned, options.output)
    terminal.say(f"Wrote {options.output}: {cleaned.reading}.")
    return DONE
