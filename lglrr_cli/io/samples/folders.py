"""Folders of images, of image sets, of videos and of tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from lglrr_cli.errors import InputError
from lglrr_cli.io.pictures.formats import UNSUPPORTED
from lglrr_cli.io.pictures.images import is_photograph
from lglrr_cli.io.pictures.reading import is_clip, is_picture
from lglrr_cli.io.pictures.video import is_live_photo
from lglrr_cli.io.samples.axes import Option
from lglrr_cli.io.samples.truth import read_truth
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.files import TABLE_SUFFIXES
from lglrr_cli.io.text import format_suffix
from lglrr_cli.samples import Dataset, Kind, Samples
from lglrr_cli.support.words import listing

# Pictures by content that only repeat another: cameras' previews, backups, unfinished downloads.
_COPY = re.compile(r"(\.(thm|lrv|lrf|mp|ovr|bak|orig|tmp|part|crdownload)|\.\w+_original|~)$", re.I)


@dataclass(frozen=True)
class Folder:
    """The files below `root`, which can be read as `images`, or as `sets` of images and clips."""

    root: Path
    files: list[Path]
    images: list[Path]
    clips: list[Path]
    sets: dict[Path, Path | list[Path]]

    @property
    def set_sizes(self) -> list[int]:
        """The number of images in each set that is a folder."""
        return [len(member) for member in self.sets.values() if isinstance(member, list)]

    def as_one_set(self) -> "Folder":
        """With all its images as the frames of a set that has its name."""
        return replace(self, root=self.root.parent, sets={self.root: self.images})

    def _has_photographs(self) -> bool:
        """Whether a camera took any of the images, other than as the preview of a clip."""
        clips = set(map(_shot, self.clips))
        return any(is_photograph(image) for image in self.images if _shot(image) not in clips)

    def options(self, settings: Settings) -> list[Option]:
        """Images or sets: as stated, or else as the numbers of files leave open."""
        if settings.as_ == "bases":
            raise InputError(f"{settings.path} holds pictures, not bases; read them as sets")
        if settings.as_ == "pixels":
            raise InputError(f"pixels come from a cube in an array; save {settings.path} as NPY")
        images = Option("images", f"{len(self.images):,} images")
        sets = Option("sets", f"{len(self.sets):,} sets")
        if settings.as_ in ("images", "vectors") or (settings.window and not self.sets):
            return [images]
        if settings.as_ == "sets" or settings.window:
            return [sets]
        if not self.set_sizes:
            if len(self.clips) >= len(self.images) and not self._has_photographs():
                return [sets]
            if len(self.images) >= 10 * len(self.clips):
                return [images]
        return [images, sets]

    def dataset(self, kind: Kind, settings: Settings) -> Dataset:
        """The samples of this kind, not yet decoded: each is a file, or the images of a set."""
        members = self.sets if kind == "sets" else {image: image for image in self.images}
        if not members and self.clips:
            raise InputError(f"{settings.path} holds no {kind}, only videos; give --as sets")
        if not members:
            raise InputError(
                f"{settings.path} holds no {kind}, only images; "
                "give --as images, or window to cut them into sets"
            )
        names = [_name(place, self.root) for place in members]
        dataset = Dataset(Samples(list(members.values()), kind, names))
        if settings.truth is not None:
            dataset = read_truth(settings).label(dataset, named=True)
        return self.with_files(dataset, list(members.values()))

    def with_files(self, dataset: Dataset, members: Sequence[Path | list[Path]]) -> Dataset:
        """`dataset` with each sample's files, and their folders as classes if it has none."""
        files = [{f.relative_to(self.root): f for f in files_of(one)} for one in members]
        sources = [file for own in files for file in own.values()]
        dataset = replace(dataset, files=tuple(files), sources=(*sources, *dataset.sources))
        names = dataset.samples.names
        classes = [name.split("/")[-2] for name in names if "/" in name]
        if dataset.labels is None and len(classes) == len(names) and len(set(classes)) > 1:
            dataset = replace(dataset, labels=np.array(classes))
            dataset = dataset.noting("true classes from the folders' names")
        read = set(dataset.sources)
        if others := [_name(file, self.root) for file in self.files if file not in read]:
            return dataset.noting(f"other files skipped: {len(others):,} ({listing(others, 3)})")
        return dataset


def data_folder(path: Path) -> tuple[Folder, dict[str, Path]]:
    """The one matrix below `path`, as 10x Genomics has it, or else its tables of the commonest
    format, by name. There are none if they may only describe its pictures."""
    files = list(_walk(path, set()))
    suffixes = {file: format_suffix(file) for file in files if not _is_hidden(file)}
    counts = Counter(suffix for suffix in suffixes.values() if suffix in TABLE_SUFFIXES)
    wanted = (
        ".mtx" if ".mtx" in suffixes.values() else max(counts, key=counts.__getitem__, default=0)
    )
    found = {_name(file, path): file for file, suffix in suffixes.items() if suffix == wanted}
    others = (file for file, suffix in suffixes.items() if suffix not in (wanted, *TABLE_SUFFIXES))
    pictures = islice(filter(is_picture, others), len(found))
    return Folder(path, files, [], [], {}), found if len(found) > 2 * len([*pictures]) else {}


def scan_folder(path: Path) -> Folder:
    """What lies below `path`, or the one picture file that it is."""
    root, files = (path, list(_walk(path, set()))) if path.is_dir() else (path.parent, [path])
    visible = [file for file in files if not _is_hidden(file) or file == path]
    originals = [file for file in visible if not _COPY.search(file.name) or file == path]
    pictures = {file: is_clip(file) for file in originals if is_picture(file)}
    if not pictures:
        found = listing([file.name for file in visible], 3) or "no files"
        raise InputError(
            f"{path} holds no images, videos or tables, but {found}; "
            "name a folder that does, or one table or array file"
        )
    clips = [file for file, has_frames in pictures.items() if has_frames]
    images = _developed([file for file, has_frames in pictures.items() if not has_frames])
    shots = {_shot(image): image for image in images}
    live = {
        clip: clip
        for clip in clips
        if _shot(clip) in shots and is_live_photo(clip, is_photograph(shots[_shot(clip)]))
    }
    clips = [clip for clip in clips if clip not in live]
    # Live Photos count as photographs, and their videos are sets only where nothing else is.
    return Folder(root, files, images, clips, _sets(root, images, clips) or {**live})


def files_of(member: Path | list[Path]) -> list[Path]:
    return member if isinstance(member, list) else [member]


def _shot(file: Path) -> tuple[Path, str]:
    """What the files share that a camera writes at one press of the button."""
    return file.parent, file.stem.casefold()


def _developed(images: list[Path]) -> list[Path]:
    """Without the RAW files that have a JPEG or the like beside them."""
    readable = {image for image in images if image.suffix.lower() not in UNSUPPORTED}
    shots = set(map(_shot, readable))
    return [image for image in images if image in readable or _shot(image) not in shots]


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
