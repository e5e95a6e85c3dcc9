"""`--sort-into`: copies of the user's files, in a folder for each cluster."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from lglrr_cli.errors import InputError
from lglrr_cli.experiment.results.outputs import OutputFolder, require_writable, sha256
from lglrr_cli.labelling.labels import Labelling
from lglrr_cli.samples import Dataset
from lglrr_cli.support.words import listing

_OUR_FOLDER = re.compile(r"cluster-\d+|outliers|skipped")
# File managers leave these wherever the user has looked.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def check_sorting(folder: Path, dataset: Dataset, source: Path) -> list[str]:
    """Refuse a sorting that cannot be made or could do harm. Gives the copies that it replaces.

    An earlier copy may be the last of its file, so it goes only if an input has the same bytes.
    """
    if not dataset.files:
        raise InputError(
            "--sort-into copies files, but these samples are rows, arrays or windows within one; "
            "drop it, and sort the labels by their column cluster"
        )
    if folder.resolve().is_relative_to(source.resolve()):
        raise InputError(
            f"{folder} lies within {source}, where the copies would be read as samples next time; "
            "name a folder outside it with --sort-into"
        )
    require_writable(folder / ".lglrr", "--sort-into")
    cure = "name another folder with --sort-into"
    ours = _our_folders(folder)
    entries = [entry for top in ours for entry in (top, *top.rglob("*"))]
    files = [e for e in entries if (e.is_symlink() or not e.is_dir()) and e.name not in _LITTER]
    if not files:
        return []
    originals = [file for own in dataset.files for file in own.values() if _is_readable(file)]
    if {file.resolve() for file in files} & {file.resolve() for file in originals}:
        raise InputError(f"{folder} holds some of the inputs themselves; {cure}")
    names = sorted(file.relative_to(folder).as_posix() for file in files)
    copies, inputs = OutputFolder(folder).unchanged(names), set(map(sha256, originals))
    if others := [name for name in names if copies.get(name) not in inputs]:
        raise InputError(
            f"{folder} holds files that are not lglrr's copies of these inputs: "
            f"{listing(others, 3)}; {cure}"
        )
    return names


def sort_files(folder: Path, labelling: Labelling) -> None:
    """Each file keeps its path below the input, so that names cannot collide."""
    dataset, labels, assignment = labelling.dataset, labelling.labels, labelling.assignment
    outliers = assignment.outliers if assignment else [False] * len(labels)
    earlier = check_sorting(folder, dataset, labelling.source)
    with OutputFolder(folder).replacing(earlier) as staging:
        for files, label, is_outlier in zip(dataset.files, labels, outliers, strict=True):
            homes = [f"cluster-{label}" if label >= 0 else "skipped"]
            for home in [*homes, "outliers"] if is_outlier else homes:
                for below, original in files.items():
                    if label >= 0 or _is_readable(original):
                        (copy := staging / home / below).parent.mkdir(parents=True, exist_ok=True)
                        # No link: an edit of the copy would then change the original.
                        shutil.copy2(original, copy)
    for top in _our_folders(folder):
        for place, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):  # Only the empty ones go.
                Path(place).rmdir()


def _our_folders(folder: Path) -> list[Path]:
    return [entry for entry in folder.glob("*") if _OUR_FOLDER.fullmatch(entry.name)]


def _is_readable(file: Path) -> bool:
    return file.is_file() and os.access(file, os.R_OK)
