"""The .pcnn file. docs/formats.md describes it."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pcnn_desktop.core.approval import Approval
from pcnn_desktop.core.classes import default_class
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.progress import Progress, silent
from pcnn_desktop.core.view import View
from pcnn_desktop.files.archive import Packer, Unpacker, unpacked
from pcnn_desktop.files.atomic import atomic, protect_inputs
from pcnn_desktop.files.opening import blaming
from pcnn_desktop.files.records import (
    class_records,
    header_record,
    number_in,
    read_classes,
    read_settings,
    typed,
    with_header,
)
from pcnn_desktop.files.saved_marks import (
    pack_marks,
    pack_shared_ignore,
    unpack_ignored,
    unpack_marks,
    unpack_shared_ignore,
)
from pcnn_desktop.methods import catalogue
from pcnn_desktop.objects.cleanup import with_defaults
from pcnn_desktop.pipeline.channels import checked_choice
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.storage.saved_images import Relinked, embed, embedded, link, linked


def save_project(project: Project, path: Path | str, progress: Progress = silent) -> None:
    """Write a project. If that fails or is cancelled, an earlier file stays as it was."""
    path, packer = Path(path).absolute(), Packer()
    protect_inputs(path, (project_image.image.path for project_image in project.images))
    content = pack_project(packer, project, path.parent, lambda name, image: embed(packer, name, image))
    with atomic(path) as file:
        packer.write(file, "project", content, progress)


def open_project(path: Path | str, progress: Progress = silent, relinked: Relinked | None = None) -> Project:
    """Read a project. A linked image that cannot be found raises MissingImage; `relinked` answers that."""
    path = Path(path).absolute()
    with unpacked(path, ("project",), progress) as unpacker:
        return unpack_project(unpacker, path, lambda record: embedded(unpacker, record), relinked or {})


def pack_project(
    packer: Packer, project: Project, folder: Path, keep: Callable[[str, Image], dict[str, Any]]
) -> dict[str, Any]:
    """The manifest of a project in a folder. `keep` stores the pixels of an image that is not linked."""

    def sheet_record(name: str, project_image: ProjectImage) -> dict[str, Any]:
        image, its_link = project_image.image, link(project_image.image, folder)
        return {
            "key": project_image.key,
            **({"link": its_link} if its_link else {"content": keep(name, image)}),
            **header_record(image),
            "samples": pack_marks(packer, f"{name}/samples", project_image.marks),
            "ignore": pack_marks(packer, f"{name}/ignore", project_image.ignore),
            "edits": pack_marks(packer, f"{name}/edits", project_image.edits),
            "region": (box := project_image.region) and [box.top, box.left, box.bottom, box.right],
            "approval": project_image.approval and _pack_approval(packer, name, project_image.approval),
            "true_objects": None
            if project_image.true_objects is None
            else packer.add(f"{name}/true_objects", project_image.true_objects),
            "truth": None
            if project_image.truth is None
            else packer.add(f"{name}/truth", project_image.truth),
        }

    return {
        "classes": class_records(project.classes),
        "method": project.method,
        "settings": {method: dict(settings) for method, settings in project.settings.items()},
        "cleanup": dict(project.cleanup),
        "ignore": pack_shared_ignore(packer, project.ignore),
        "batch": dict(project.batch),
        "chosen_channels": project.channels,
        "images": [
            sheet_record(f"images/{index}", project_image)
            for index, project_image in enumerate(project.images)
        ],
    }


def unpack_project(
    unpacker: Unpacker, path: Path, fetch: Callable[[Any], Image], relinked: Relinked
) -> Project:
    """The inverse of `pack_project`, where `fetch` is the inverse of `keep`."""
    manifest = unpacker.manifest
    project = _without_sheets(unpacker, path.name)
    project_images = []
    for record in typed(manifest["images"], list):
        key, name = typed(record["key"], str), typed(record["name"], str)
        if "link" not in record:
            project_images.append(
                _project_image(unpacker, record, with_header(fetch(record["content"]), record))
            )
        elif relinked.get(key, path) is not None:
            found = linked(record["link"], path, key, name, relinked.get(key))
            if "shape" not in record["link"]:  # Version 1 kept no axes, and read a grey palette as RGB.
                record |= {
                    key: each
                    for key, each in header_record(found).items()
                    if key not in ("name", "pixel_size")
                }
            image = replace(with_header(found, record), path=found.path, channel_files=found.channel_files)
            project_images.append(_project_image(unpacker, record, image))
    if len({project_image.key for project_image in project_images}) < len(project_images):
        raise ValueError("two images have one key")
    sampled = {mark.label for project_image in project_images for mark in project_image.marks}
    unnamed = sampled - {each.number for each in project.classes}
    return replace(project, images=tuple(project_images)).with_classes(map(default_class, unnamed))


def _without_sheets(unpacker: Unpacker, name: str) -> Project:
    """The settings of a plug-in's method are kept unchecked, since it may not be loaded."""
    manifest = unpacker.manifest
    settings = {method: read_settings(record) for method, record in manifest["settings"].items()}
    with blaming(name):
        channels = checked_choice(typed(manifest.get("chosen_channels", []), list))
        cleanup = with_defaults(read_settings(manifest["cleanup"]))
        for method in settings.keys() & catalogue.BUILT_IN:
            checked = catalogue.find(method).settings(settings[method])
            settings[method] = {key: value for key, value in checked.items() if key in settings[method]}
    return Project(
        classes=read_classes(manifest["classes"]),
        method=None if manifest["method"] is None else typed(manifest["method"], str),
        settings=settings,
        cleanup={key: cleanup[key] for key in manifest["cleanup"]},
        ignore=unpack_shared_ignore(unpacker, manifest["ignore"]),
        batch=read_settings(manifest.get("batch", {})),
        channels=channels,
    )


def _project_image(unpacker: Unpacker, record: Any, image: Image) -> ProjectImage:
    shape = image.source.shape[:3]
    truth = None if record["truth"] is None else unpacker.array(record["truth"], math.prod(shape), "u")
    if truth is not None and (truth.shape != shape or truth.dtype != np.uint8):
        raise ValueError("an image does not match its truth")
    ids = (
        unpacker.array(record["true_objects"], 4 * math.prod(shape), "i")
        if record.get("true_objects")
        else None
    )
    if ids is not None and (
        ids.shape != shape or ids.dtype != np.int32 or not 0 <= ids.min() <= ids.max() <= ids.size
    ):
        raise ValueError("an image does not match its true objects")
    marks = unpack_marks(unpacker, record["samples"], image.planes, image.shape)
    ignore = unpack_ignored(unpacker, record["ignore"], image.shape)
    edits = unpack_marks(unpacker, record.get("edits"), image.planes, image.shape, least_label=0)
    approval = _unpack_approval(unpacker, record["approval"], shape) if record.get("approval") else None
    region = _unpack_region(record["region"], image.shape) if record.get("region") else None
    return ProjectImage(
        image, marks, ignore, truth, record["key"], ids, edits=edits, approval=approval, region=region
    )


def _unpack_region(record: Any, shape: tuple[int, int]) -> View:
    top, left, bottom, right = (typed(edge, int) for edge in record)
    if not (0 <= top < bottom <= shape[0] and 0 <= left < right <= shape[1]):
        raise ValueError("a region lies outside its image")
    return View(top, left, bottom, right)


def _pack_approval(packer: Packer, name: str, approval: Approval) -> dict[str, Any]:
    return {
        "spans": packer.add(f"{name}/approval", approval.spans),
        "background": approval.background,
        "reduction": approval.reduction,
        "volume": approval.volume,
        "classes": class_records(approval.classes),
        "sampled": approval.sampled,
    }


def _unpack_approval(unpacker: Unpacker, record: Any, shape: tuple[int, ...]) -> Approval:
    spans = unpacker.array(record["spans"], 12 * math.prod(shape), "i")
    if (
        spans.dtype != np.int32
        or spans.shape[1:] != (3,)
        or (spans < (1, 0, 0)).any()
        or spans[:, 1].max() >> 16
    ):
        raise ValueError("an approved result is not in its form")
    ends = np.cumsum(spans[:, 0], dtype=np.int64)
    if ends[-1] != math.prod(shape) or ((ends - 1) // shape[2] != (ends - spans[:, 0]) // shape[2]).any():
        raise ValueError("an image does not match its approved result")
    background, reduction = (
        number_in(typed(record["background"], int), 0, 2**16 - 1),
        typed(record["reduction"], int),
    )
    classes, sampled = read_classes(record.get("classes", [])), typed(record.get("sampled", True), bool)
    return Approval(spans, background, reduction, typed(record["volume"], bool), classes, sampled)
