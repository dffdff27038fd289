"""`pcnn segment`."""

import math
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pcnn_desktop import api
from pcnn_desktop.batch.entries import Entry
from pcnn_desktop.batch.finding import Found, files_in, find_inputs, group_files, is_folder, located
from pcnn_desktop.batch.inputs import Grouping, Input
from pcnn_desktop.batch.manifests import Manifest, input_of, read_manifests
from pcnn_desktop.batch.naming import export_targets
from pcnn_desktop.batch.procedure import Procedure
from pcnn_desktop.batch.quality import segment_image
from pcnn_desktop.cli.procedure import procedure_for
from pcnn_desktop.cli.samples import paired
from pcnn_desktop.cli.terminal import DONE, FAILED, INTERRUPTED, Terminal, UsageError, as_usage
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_PLANE_PIXELS
from pcnn_desktop.export.kinds import Exporter, find_kind
from pcnn_desktop.files.atomic import protect_inputs
from pcnn_desktop.files.suffixes import (
    IMAGE_SUFFIXES,
    MODEL_SUFFIX,
    PROJECT_SUFFIX,
)
from pcnn_desktop.pipeline.model import Model, model_bytes
from pcnn_desktop.pipeline.result import Result

_NOT_FOLDERS = (".csv", ".zip", ".json", ".geojson", PROJECT_SUFFIX, MODEL_SUFFIX)
"""An output that ends in one of these was surely meant as a file."""


def run(options: Namespace, terminal: Terminal) -> int:
    """Segment one image into a file, or any number into a folder."""
    _check_usage(options)
    single = _is_single(options)
    given = [
        path
        for path in (options.samples, options.outlines, options.truth, options.model, *options.plugins)
        if path
    ]
    grouping = Grouping(options.recursive, options.series, options.stack, options.channel_files)
    if single:
        found = _only_input(options, grouping, terminal)
    else:
        found = find_inputs(options.inputs, grouping, given, terminal.progress)
    others = [path for each in given for path in (files_in(each, True) if each.is_dir() else [each])]
    read = [*(path for each in found.inputs for path in each.files), *others]
    if single:
        _check_free([Path(options.output)], read, options)
    for path in options.plugins:
        api.load_plugin(path)
    truths = paired(options.truth, found.inputs, "truth", terminal) if options.truth else {}
    procedure = procedure_for(options, found.inputs, _earlier(options, found.inputs), terminal)
    procedure = replace(procedure, exports=tuple(dict.fromkeys(["labels", *options.export])))
    read += [each.image.path for each in procedure.project.images if each.image.path]
    if options.save_model or not single:
        with _concerning(options.samples or options.model):
            procedure.model(terminal.progress)
    if options.save_model:
        _save_model(procedure.model(), read, options)
    if single:
        return _segment_one(procedure, found.inputs[0], truths, read, options, terminal)
    return _segment_many(procedure, found, truths, others, options, terminal)


def _only_input(options: Namespace, grouping: Grouping, terminal: Terminal) -> Found:
    """The one image for an output file. Of several series, that is the first unless one is chosen."""
    first, *rest = group_files([*map(located, options.inputs)], grouping).inputs
    if first.problem:
        raise InputError(first.problem)
    if rest and (grouping.series or any(each.path != first.path for each in rest)):
        raise UsageError(f"{options.output} cannot hold the labels of several images. Give -o a folder.")
    if rest:
        terminal.complain(
            f"{_shown(first.path)}: Only the first of its {len(rest) + 1} series is segmented. Choose "
            "one with --series, or give -o a folder for all."
        )
    return Found([first], [])


def _earlier(options: Namespace, inputs: Sequence[Input]) -> Iterator[Manifest]:
    """The results of these inputs in the output folder, unless they are to be replaced."""
    folder, names = Path(options.output).resolve(), {each.name for each in inputs}
    manifests = () if options.overwrite else read_manifests(folder)
    return (each for each in manifests if input_of(folder, each).name in names)


def _is_single(options: Namespace) -> bool:
    """Whether the output is a file. A slash at its end says that it is a folder, whatever its name."""
    one = len(options.inputs) in (1, len(options.channel_files))
    one = one and (options.stack or not any(map(is_folder, options.inputs)))
    if options.output.lower().rstrip("/\\").endswith(".zarr"):
        return one
    return one and options.output.lower().endswith(IMAGE_SUFFIXES) and not Path(options.output).is_dir()


def _check_usage(options: Namespace) -> None:
    output = Path(options.output)
    for path in options.inputs:
        if path.suffix.lower() in (PROJECT_SUFFIX, MODEL_SUFFIX):
            raise UsageError(f"{path} is not an image. Give it as --model, with the images as the inputs.")
    for given in (options.samples, options.outlines, options.truth):
        if given and given.is_dir() and given.resolve() in map(Path.resolve, options.inputs):
            raise UsageError(f"{given} holds the images. Put what is drawn on them in a folder of its own.")
    if options.outlines and options.model:
        raise UsageError(
            f"{options.model} is already fitted. Add the outlines to its project, or give --samples."
        )
    if not options.output:
        raise UsageError("The output is empty. Give -o a file or a folder.")
    if options.save_model and options.save_model.resolve() == output.resolve():
        raise UsageError(f"{output} cannot hold both the labels and the model. Give each its own name.")
    if not _is_single(options):
        if output.is_file():
            raise UsageError(f"{output} is a file, and these results need a folder. Give -o a folder.")
        if options.output.lower().endswith(_NOT_FOLDERS) and not output.is_dir():
            raise UsageError(
                f"{output} would be a folder. Give -o a .png, a .tif or a folder, and ask for tables and "
                "outlines with --export."
            )
    elif output.suffix.lower() not in find_kind("labels").suffixes:
        raise UsageError(f"{output} would not keep the class numbers exactly. End its name in .png or .tif.")
    elif options.scheduler:
        raise UsageError(f"--scheduler is for batches, and {output} is a single file. Give -o a folder.")


def _check_free(outputs: Iterable[Path], inputs: Sequence[Path], options: Namespace) -> None:
    for path in outputs:
        with as_usage():
            protect_inputs(path, inputs)
        if os.path.lexists(path) and not options.overwrite:
            raise InputError(f"{path} already exists. Choose another name, or give --overwrite.")


def _save_model(model: Model, read: Sequence[Path], options: Namespace) -> None:
    """A batch that is run again finds its own model there."""
    path = options.save_model
    if not (path.is_file() and path.read_bytes() == model_bytes(model)):
        _check_free([path], read, options)
        model.save(path)


def _segment_one(
    procedure: Procedure,
    source: Input,
    truths: Mapping[Input, Path],
    read: Sequence[Path],
    options: Namespace,
    terminal: Terminal,
) -> int:
    output, project_image = Path(options.output), procedure.open(source)
    if (planes := project_image.image.held().planes) > 1 and output.suffix.lower() == ".png":
        raise UsageError(f"{output} cannot hold the {planes} planes of {source.path}. End it in .tif.")
    pixels = math.prod((project_image.region or project_image.image).shape)
    if output.suffix.lower() == ".png" and pixels > MAX_PLANE_PIXELS:
        raise UsageError(f"{output} cannot hold as many pixels as {source.path} has. End it in .tif.")
    with _concerning(options.samples or options.model):
        procedure.predictor_for(project_image, terminal.progress)
    with _concerning(source.path):
        segmented = segment_image(procedure, project_image, terminal.progress)
    scores, notes = _scores(procedure, segmented.result, truths) if truths else ("", [])
    exporter = Exporter(segmented.result, terminal.progress)
    start = output.parent / (output.stem.removesuffix(".ome").removesuffix("-labels") or output.stem)
    targets, left_out = export_targets(exporter, procedure.kinds, start)
    targets[find_kind("labels")] = output
    with segmented.result.resumable():
        _check_free((path for each in targets.items() for path in exporter.paths(*each)), read, options)
    for kind, path in targets.items():
        for written in exporter.write(kind, path):
            terminal.say(str(written))
    if scores:
        terminal.say(scores)
    unchecked = segmented.scores.unlike and not project_image.approval
    unlike = ["It is unlike the sampled images, so check its result."] * unchecked
    for remark in (*segmented.result.notes, *left_out, *unlike, *notes):
        terminal.complain(f"{_shown(source.path)}: {remark}")
    return DONE


def _scores(procedure: Procedure, result: Result, truths: Mapping[Input, Path]) -> tuple[str, list[str]]:
    from pcnn_desktop.batch.scoring import in_words, score_units, truths_of

    (truth,) = truths_of(procedure, truths).values()
    scores, notes = score_units(result, truth)
    return in_words([[each.whole for each in scores]]), notes


def _segment_many(
    procedure: Procedure,
    found: Found,
    truths: Mapping[Input, Path],
    protected: Sequence[Path],
    options: Namespace,
    terminal: Terminal,
) -> int:
    from pcnn_desktop.batch.running import Batch, run_batch
    from pcnn_desktop.batch.scoring import in_words

    def arrived(entry: Entry) -> None:
        if entry.remarks:
            remedy = " Choose another folder, or give --overwrite." * entry.blocked
            series = "" if entry.input.series is None else f", series {entry.input.series}"
            terminal.complain(f"{_shown(entry.path)}{series}: {entry.remarks}{remedy}")

    batch = Batch(
        found, Path(options.output), procedure, overwrite=options.overwrite, protected=protected,
        truths=truths, jobs=options.jobs, scheduler=options.scheduler,
    )  # fmt: skip
    finished = run_batch(batch, terminal.progress, arrived)
    terminal.say(finished.sentence + " Run the same command to resume." * finished.stopped)
    scored = [
        each.manifest.summary.rows for each in finished.entries if each.manifest and each.input in truths
    ]
    if scores := in_words(scored):
        terminal.say(scores)
    terminal.say(
        f"Summary: {finished.summary}\nObjects: {finished.objects}\nContact sheet: {finished.contact_sheet}"
    )
    if finished.stopped:
        return INTERRUPTED
    return FAILED if any(entry.problem for entry in finished.entries) else DONE


@contextmanager
def _concerning(path: Path | None) -> Iterator[None]:
    """Start the errors of this block with the path of the file that they concern."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{_shown(path)}: {error}" if path else str(error)) from error


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
