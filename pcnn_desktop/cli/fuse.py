"""`pcnn fuse`."""

from argparse import Namespace

from pcnn_desktop.cli.outputs import check_outputs
from pcnn_desktop.cli.terminal import DONE, Terminal
from pcnn_desktop.files.images import read_image
from pcnn_desktop.files.writing import check_format, save_image
from pcnn_desktop.restoration import fusion


def run(options: Namespace, terminal: Terminal) -> int:
    """Fuse the inputs. Whatever would stop the writing is found before the work."""
    images = [read_image(path, options.series) for path in options.inputs]
    groups, first = fusion.inputs_of(images), images[0]
    check_outputs([options.output, options.firing_maps], images, overwrite=options.overwrite)
    check_format(options.output, len(groups), first.channels, first.dtype, rgb=first.rgb)
    maps = fusion.FiringMaps(images) if options.firing_maps else None
    if maps:
        check_format(options.firing_maps, len(groups[0]), 1, first.dtype)
    fused = fusion.fuse(images, terminal.progress, maps)
    save_image(fused, options.output)
    if maps:
        save_image(maps.image(), options.firing_maps)
    what = "images" if len(images) > 1 else "slices"
    terminal.say(f"Fused {len(groups[0])} {what} into {options.output}: {fused.layout}, {fused.dtype}.")
    return DONE
