"""Folders of images, of image sets and of videos."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from natsort import natsorted, ns

from lglrr_cli.io.pictures import has_pages
from lglrr_cli.datasets.files.media import IMAGE_SUFFIXES, VIDEO_SUFFIXES, decode
from lglrr_cli.datasets.files.reading import Reading
from lglrr_cli.io.settings import Purpose, Settings
from lglrr_cli.io.truth import read_truth
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.samples import Kind


def read_folder(settings: Settings, purpose: Purpose) -> Reading:
    """The samples below `path`, or the one video that it is."""
    path = settings.path
    settings.refuse(
        "key", "transpose", "ignore", "header", "decimal", because=f"{path} is pictures"
    )
    if settings.as_ == "bases":
        raise InputError(f"{path} holds pictures, not bases; read them as sets")
    root, files = (path, list(_walk(path, set()))) if path.is_dir() else (path.parent, [path])
    visible = [file for file in files if not _is_hidden(file) or file == path]
    pictures = [file for file in visible if file.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES]
    if not pictures:
        found = listing([file.name for file in visible], 3) or "no files"
        raise InputError(
            f"{path} holds no images or videos, but {found}; "
            "name a folder that does, or one table or array file"
        )
    clips = [file for file in pictures if file.suffix.lower() in VIDEO_SUFFIXES or has_pages(file)]
    images = _without(pictures, clips)
    sets = _sets(root, images, clips)
    kind = _kind(images, clips, sets, settings, purpose)
    members = sets if kind == "sets" else {image: image for image in images}
    if not members:
        other = "--as sets" if clips else "--as images, or window to cut them into sets"
        raise InputError(
            f"{path} holds no {kind}, only {'videos' if clips else 'images'}; give {other}"
        )

    reading = Reading([], kind, [_name(place, root) for place in members])
    classes = [name.split("/")[-2] for name in reading.names if "/" in name]
    if settings.truth is not None:
        read_truth(settings).attach(reading, named=True)
    elif len(classes) == len(members) and len(set(classes)) > 1:
        reading.labels = np.array(classes)
        reading.notes.append("true classes from the folders' names")
    decode(reading, list(members.values()), settings)
    if strays := [_name(file, root) for file in _without(files, reading.sources)]:
        reading.notes.append(f"other files skipped: {len(strays):,} ({listing(strays, 3)})")
    return reading


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Files and hidden folders in natural order, through links unless they lead in a circle."""
    above = above | {folder.resolve()}
    entries = sorted(folder.iterdir())  # So that names which differ only in case have an order.
    for entry in natsorted(entries, key=lambda entry: entry.name, alg=ns.PATH | ns.IGNORECASE):
        if _is_hidden(entry) or not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:
            yield from _walk(entry, above)


def _is_hidden(entry: Path) -> bool:
    return entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir", "lost+found")


def _name(place: Path, root: Path) -> str:
    """The path below `root`. Bytes that are no text are escaped, or it could not be written."""
    return place.relative_to(root).as_posix().encode(errors="backslashreplace").decode()


def _without(files: list[Path], others: list[Path]) -> list[Path]:
    excluded = set(others)
    return [file for file in files if file not in excluded]


def _sets(root: Path, images: list[Path], clips: list[Path]) -> dict[Path, Path | list[Path]]:
    """Each clip, and each topmost folder that holds images. Images beside clips are previews."""
    folders = defaultdict(list)
    for image in images:
        folders[image.parent].append(image)
    for other in {root, *(clip.parent for clip in clips)}:
        folders.pop(other, None)
    sets: dict[Path, Path | list[Path]] = {**folders, **{clip: clip for clip in clips}}
    topmost = [place for place in sets if not any(above in folders for above in place.parents)]
    return {place: sets[place] for place in natsorted(topmost, alg=ns.PATH | ns.IGNORECASE)}


def _kind(
    images: list[Path],
    clips: list[Path],
    sets: dict[Path, Path | list[Path]],
    settings: Settings,
    purpose: Purpose,
) -> Kind:
    if settings.as_ in ("images", "vectors") or (settings.window and not sets):
        return "images"
    if settings.as_ == "sets" or settings.window:
        return "sets"
    sizes = [len(member) for member in sets.values() if isinstance(member, list)]
    loose = len(images) - sum(sizes)
    if not sizes and len(clips) >= loose:
        return "sets"
    if not sizes and loose >= 10 * len(clips):
        return "images"
    k = purpose.n_clusters or 1
    if {"images", "sets"} <= set(purpose.kinds) and sizes and loose < sum(sizes):
        if len(sets) <= k and not clips:  # As sets, each would be a cluster of its own.
            return "images"
        if len(sets) >= max(6, 2 * k) and 1 < median(sizes) <= 5 * len(sets):
            return "sets"
    readings: dict[Kind, str] = {"images": f"{len(images):,} images", "sets": f"{len(sets):,} sets"}
    return purpose.choose(readings, str(settings.path))
