"""The frames of the Ballet action videos."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark, Count, Size
from lglrr_cli.datasets.storage.decoding import decoded_images
from lglrr_cli.datasets.storage.official import checked, mat_variables, unexpected
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples

PAGE = "https://www.cs.sfu.ca/research/groups/VML/semilatent/"
FRAMES = DataFiles(
    "ballet", r"frames_tracked/seq_\d+/[^/]+\.jpe?g", "the Ballet archive", page=PAGE
)
LABELS = replace(FRAMES, pattern=r"labels\.mat", download="labels.mat")


@dataclass(frozen=True, kw_only=True)
class Ballet(Benchmark):
    """Eight ballet moves. A set is a run of frames with one move, or a window of such a run."""

    credit = "Y. Wang and G. Mori, Simon Fraser University"
    source = FRAMES

    size: Size = 20
    """Pixels a side, or [height, width]."""
    window: Annotated[Count | None, allowed(grid=(8, 12, 20))] = None
    """Cut each run into sets of this many frames."""

    def read(self, data_dir: Path | None) -> Dataset:
        files = FRAMES.files(data_dir)
        lengths = {folder: len([*own]) for folder, own in groupby(files, lambda file: file.parent)}
        moves = _read_labels(LABELS.file(data_dir), lengths)
        frames = decoded_images(files, self.size)
        sequences = np.split(frames, np.cumsum([*lengths.values()])[:-1])
        sets, names, labels = [], [], []
        for folder, sequence, own_moves in zip(lengths, sequences, moves, strict=True):
            for start, stop in self._spans(own_moves):
                sets.append(sequence[start:stop])
                names.append(f"{folder.name}/{start + 1}-{stop}")
                labels.append(int(own_moves[start]))
        if not sets:
            raise InputError(f"window is {self.window}, but no move lasts that long; lower it")
        return Dataset(Samples(sets, "sets", names), np.array(labels))

    def _spans(self, moves: Array) -> list[tuple[int, int]]:
        runs = pairwise([0, *np.flatnonzero(moves[1:] != moves[:-1]) + 1, len(moves)])
        if self.window is None:
            return list(runs)
        return [span for a, b in runs for span in pairwise(range(a, b + 1, self.window))]


def _read_labels(file: Path, lengths: dict[Path, int]) -> list[Array]:
    (cells,) = mat_variables(file, "labels")
    if not isinstance(cells, list) or len(cells) != len(lengths):
        raise unexpected(file, f"does not label the {len(lengths)} folders of frames found")
    moves = [checked(file, cell, (None, None)).ravel() for cell in cells]
    for own, (folder, length) in zip(moves, lengths.items(), strict=True):
        if len(own) != length:
            raise InputError(
                f"{folder} holds {length} frames, but {file.name} labels {len(own)}; "
                "unpack the official archive again"
            )
        if not np.isin(own, range(1, 9)).all():
            raise unexpected(file, f"gives {folder.name} labels other than 1 to 8")
    return moves
