"""The DynTex++ dynamic textures."""

from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark, Size
from lglrr_cli.datasets.storage.decoding import decoded_clips
from lglrr_cli.datasets.storage.official import (
    compact,
    in_listed_order,
    mat_arrays,
    mat_variables,
    unexpected,
)
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError
from lglrr_cli.features.pictures import resized
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples
from lglrr_cli.support.cache import cached_array
from lglrr_cli.support.words import listing

CLIPS = DataFiles(
    "dyntex++", r"\d+\.mat", "the DynTex++ archive", page="bernardghanem.com/datasets"
)
INDEX = replace(CLIPS, pattern=r"dyntex\+\+_info\.mat", download="dyntex++_info.mat")


@dataclass(frozen=True, kw_only=True)
class DynTex(Benchmark):
    """36 dynamic textures, each in 100 clips of 50 frames of 50 x 50."""

    credit = "B. Ghanem and N. Ahuja"
    source = CLIPS
    official_count = 3600

    size: Size = None
    """Pixels a side, or [height, width]."""
    label_field: str = "class"
    """The field of `imagemaster` with the class."""
    time_axis: Annotated[int, allowed(ge=0, le=2)] = 2
    """Of each stored clip, counted from 0."""

    def read(self, data_dir: Path | None) -> Dataset:
        files = CLIPS.files(data_dir)
        names, labels = self._read_index(INDEX.file(data_dir))
        files, key = in_listed_order(files, names), ["dyntex++", self.size, self.time_axis]
        clips = cached_array(files, key, lambda: np.stack(decoded_clips(files, self._read_clip)))
        note = f"axis {self.time_axis} is taken for time: check the thumbnails, or set time_axis"
        return Dataset(Samples(list(clips), "sets", names), labels, notes=(note,))

    def _read_index(self, file: Path) -> tuple[list[str], Array]:
        (entries,) = mat_variables(file, "imagemaster")
        if not isinstance(entries, list) or not all(
            isinstance(entry, dict) and isinstance(entry.get("filepath"), str) for entry in entries
        ):
            raise unexpected(file, "does not hold a cell of structs with the field 'filepath'")
        labels = [np.ravel(entry.get(self.label_field, [])) for entry in entries]
        if any(len(label) != 1 for label in labels):
            raise InputError(
                f"{file} has no class in a field '{self.label_field}'; "
                f"set label_field to one of {listing([*entries[0]])}"
            )
        classes = np.concatenate(labels)
        names = [PureWindowsPath(entry["filepath"]).stem for entry in entries]
        return names, classes.astype(int) if classes.dtype.kind == "f" else classes

    def _read_clip(self, file: Path) -> Array:
        (cube,) = mat_arrays(file, subv=(50, 50, 50))
        return resized(compact(np.moveaxis(cube, self.time_axis, 0)), self.size)
