"""The Hopkins 155 motion sequences."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lglrr_cli.datasets.loader import ANY_PURPOSE, Draw, Loader, Negate, Purpose
from lglrr_cli.datasets.sampling import negated
from lglrr_cli.datasets.storage.official import mat_arrays, unexpected
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError, unknown
from lglrr_cli.samples import Dataset, Samples

PAGE = "http://www.vision.jhu.edu/data/hopkins155/"
# The pattern leaves out the archive's "Copy of articulated_truth.mat".
TRUTH = DataFiles("hopkins155", r"[\w-]+_truth\.mat", "the Hopkins 155 archive", page=PAGE)
# It has five motions, and comes with some copies of the 155.
EXTRA = "dancing"

Names = Annotated[tuple[str, ...], Field(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class Hopkins155(Loader):
    """155 sequences of tracked points. A sample is a point's x and y in every frame."""

    credit = "R. Tron and R. Vidal, Johns Hopkins University"

    sequences: str | Names | None = None
    """A name or a list; all 155 by default."""
    motions: Literal[2, 3] | None = None
    """Keep the sequences with this many."""
    negate: Negate = 0.0
    """The share of samples multiplied by -1."""

    def status(self, data_dir: Path | None) -> str:
        return TRUTH.status(data_dir)

    def open(self, data_dir: Path | None, purpose: Purpose = ANY_PURPOSE) -> list[Draw]:
        files = {file.stem[: -len("_truth")]: file for file in TRUTH.files(data_dir)}
        members = [_read_sequence(name, files[name]) for name in self._chosen([*files])]
        if self.motions:
            members = [one for one in members if one.group == f"{self.motions} motions"]
        if not members:
            raise InputError(f"none of the listed sequences has {self.motions} motions")
        return [partial(self._draw, member) for member in members]

    def _chosen(self, present: list[str]) -> list[str]:
        if self.sequences is None:
            names = [name for name in present if name != EXTRA]
            if len(names) != 155:
                raise InputError(
                    f"hopkins155: the files hold {len(names)} sequences, not 155; get the "
                    "complete data set, or list the sequences to use"
                )
            return names
        wanted = [self.sequences] if isinstance(self.sequences, str) else self.sequences
        for name in wanted:
            if name not in present:
                raise unknown("sequence", name, present)
        return [name for name in present if name in wanted]

    def _draw(self, member: Dataset, seed: int) -> Dataset:
        return negated(member, self.negate, np.random.default_rng(seed))


def _read_sequence(name: str, file: Path) -> Dataset:
    homogeneous, motions = mat_arrays(file, x=(3, None, None), s=(None, 1))
    if len(motions) != homogeneous.shape[1]:
        raise unexpected(file, f"has {len(motions)} labels for {homogeneous.shape[1]} points")
    tracks = homogeneous[:2].transpose(1, 2, 0).reshape(len(motions), -1)
    samples = Samples(tracks, "vectors", [f"point{i}" for i in range(len(tracks))])
    labels = motions.ravel().astype(int)
    return Dataset(samples, labels, part=name, group=f"{len(np.unique(labels))} motions")
