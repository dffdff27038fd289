"""The command line."""

import argparse
import glob
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from pcnn_desktop.cli.terminal import UsageError
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.typed import match_name, read_list, read_pixel_size
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments.catalogue import ALL, EXPERIMENTS
from pcnn_desktop.export.kinds import KINDS, OUTPUT
from pcnn_desktop.methods.catalogue import DEFAULT_WITH_SAMPLES, DEFAULT_WITHOUT_SAMPLES
from pcnn_desktop.version import __version__

EXPORTS = [kind.name for kind in KINDS]

EXAMPLES = """examples:
  pcnn segment cells.tif -o labels.tif
  pcnn segment cells.tif --samples RoiSet.zip -o labels.tif --save-model cells.pcnn-model
  pcnn segment images -o results --model cells.pcnn-model --export overlay,objects

Run a stopped batch again to resume it.
Exit status: 0 done, 1 some input failed, 2 wrong usage, 130 interrupted."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:].rstrip('.')}. See `{self.prog} --help`.")


def parser() -> argparse.ArgumentParser:
    """The parsed options hold `run`, which takes them and a Terminal, and returns the exit status."""
    top = _Parser(
        prog="pcnn", description="Segment images with pulse-coupled neural networks.", epilog=EXAMPLES
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(title="commands", required=True)

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.", epilog=epilog)
        made.set_defaults(run=lambda *given: import_module(f"pcnn_desktop.cli.{name}").run(*given))
        return made

    experiments = "experiments:\n" + "\n".join(f"  {each.name:17}{each.summary}" for each in EXPERIMENTS)
    _segment(command("segment", "segment images, folders and stacks", EXAMPLES))
    info = command("info", "list each series of a file, with its axes, spacing and channels")
    info.add_argument("inputs", nargs="+", action=_Paths, metavar="FILE", help="images, or folders of slices")
    _fuse(command("fuse", "make one sharp image from aligned images, or from a focus stack"))
    _denoise(command("denoise", "remove impulse noise, such as hot and dead pixels"))
    _methods(command("methods", "list every method with its parameters and defaults"))
    _experiment(command("experiment", "make the papers' figures and tables, as PNG and CSV", experiments))
    return top


def _segment(parser: argparse.ArgumentParser) -> None:
    parser.usage = "pcnn segment INPUT... -o OUTPUT [--samples PATH | --model FILE] [options]"
    parser.add_argument("inputs", nargs="+", action=_Paths, metavar="INPUT", help="images and folders")
    parser.add_argument(
        "-o", "--output", required=True, help="a .png or .tif for the labels of one image, or else a folder"
    )

    add = (group := parser.add_argument_group("how to segment")).add_argument
    add_source = group.add_mutually_exclusive_group().add_argument
    add_source(
        "--samples", type=Path, metavar="PATH",
        help="a label image, ImageJ ROIs or GeoJSON, or a folder of them, named after their images",
    )  # fmt: skip
    add_source("--model", type=Path, metavar="FILE", help="a .pcnn-model, or a .pcnn project")
    add(
        "--outlines", type=Path, metavar="PATH",
        help="whole objects to learn from: an id image, ROIs or GeoJSON, or a folder of them",
    )  # fmt: skip
    defaults = f"default: {DEFAULT_WITH_SAMPLES} with samples, {DEFAULT_WITHOUT_SAMPLES} without"
    add("--method", metavar="NAME", help=defaults)
    add(
        "--set", type=_setting, action="append", default=[], dest="settings", metavar="KEY=VALUE",
        help="a parameter of the method or the clean-up; `pcnn methods` lists them",
    )  # fmt: skip
    add(
        "--channels", type=read_list, default=(), metavar="A,B",
        help="the channels to segment on, by name or by number from 1; all are still measured",
    )  # fmt: skip
    _plugin(add)

    add = parser.add_argument_group("how to read").add_argument
    add("--pixel-size", type=_pixel_size, metavar="SIZE", help="such as 0.65um, in place of the files' own")
    add(
        "--region", type=_region, metavar="X,Y,W,H", help="segment only this box, in pixels from the top left"
    )
    add("--swap-axes", action="store_true", help="take planes as channels, and channels as planes")
    add(
        "--series", type=read_list, default=(), metavar="N,...",
        help="which series of each file, by number from 0 or by name; default: all",
    )  # fmt: skip
    add("--stack", action="store_true", help="take each input folder as one stack")
    add(
        "--channel-files", type=read_list, default=(), metavar="PATTERN,...",
        help="join files whose names differ only by these, such as _dapi,_gfp, as channels",
    )  # fmt: skip
    add("-r", "--recursive", action="store_true", help="include subfolders")

    add = parser.add_argument_group("what to write").add_argument
    add(
        "--export", type=_kinds, action="extend", default=[], metavar="KIND,...",
        help=f"besides the labels: {', '.join(kind for kind in EXPORTS if kind != 'labels')}, or all",
    )  # fmt: skip
    add(
        "--truth",
        type=Path,
        metavar="PATH",
        help="score against a truth, or a folder of them, in the summary",
    )
    add("--save-model", type=Path, metavar="FILE", help="keep the fitted model, as a .pcnn-model")
    add("--overwrite", action="store_true", help="replace earlier results that differ; never an input")

    add = parser.add_argument_group("where to run a batch").add_argument
    add("-j", "--jobs", type=_count, metavar="N", help="images to do at once; default: one for each core")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://HOST:8786")


def _fuse(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", action=_Paths, metavar="IMAGE", help="images, one stack, or a folder of slices")
    _new_image(add)
    add("--firing-maps", type=Path, metavar="FILE", help="a .tif for how often each neuron fired")


def _denoise(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IMAGE", help="an image, a stack, or a folder of slices")
    _new_image(parser.add_argument)


def _new_image(add: Callable[..., object]) -> None:
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a .tif or .png")
    add("--series", type=int, metavar="N", help="which series of a file, from 0")
    add("--overwrite", action="store_true", help="replace an earlier result; never an input")


def _methods(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these methods")
    _plugin(parser.add_argument)


def _experiment(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    files: dict[str, Any] = {"nargs": "+", "action": _Paths, "default": [], "metavar": "FILE"}
    add(
        "name",
        type=lambda text: match_name(text, [*(each.name for each in EXPERIMENTS), ALL]) or text,
        choices=[*(each.name for each in EXPERIMENTS), ALL],
        metavar="NAME",
        help=f"as below, or {ALL}",
    )
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where the files go")
    add("--seed", type=int, default=0, metavar="N", help="the seed of the generated scenes; default: 0")
    add("--images", help="your own images, for real-images and table-1", **files)
    add("--truth", help="for real-images: a label image for each image, in the same order", **files)


def _plugin(add: Callable[..., object]) -> None:
    add(
        "--plugin", type=Path, action="append", default=[], dest="plugins", metavar="FILE",
        help="run a Python file of your own that adds methods",
    )  # fmt: skip


class _Paths(argparse.Action):
    """Expands wildcards, which the shells of Windows leave to the program."""

    def __call__(self, parser: object, options: argparse.Namespace, texts: Any, flag: object = None) -> None:
        matches = ([text] if os.path.lexists(text) else sorted(glob.glob(text)) or [text] for text in texts)  # noqa: PTH207
        setattr(options, self.dest, [Path(name) for names in matches for name in names])


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key.strip(), value


def _kinds(text: str) -> list[str]:
    known = [*EXPORTS, OUTPUT.name, "all"]
    kinds = [match_name(kind, known) or kind.strip() for kind in text.split(",")]
    if unknown := [kind for kind in kinds if kind not in known]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(EXPORTS)}, or all")
    return EXPORTS + [OUTPUT.name] * (OUTPUT.name in kinds) if "all" in kinds else kinds


def _region(text: str) -> View:
    sides = [int(each) for each in text.split(",") if each.strip().isdecimal()]
    if len(sides) != 4 or text.count(",") != 3 or not all(sides[2:]):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a region. Give whole pixels, such as 1000,2000,4096,4096."
        )
    left, top, width, height = sides
    return View(top, left, top + height, left + width)


def _pixel_size(text: str) -> PixelSize:
    try:
        return read_pixel_size(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)
