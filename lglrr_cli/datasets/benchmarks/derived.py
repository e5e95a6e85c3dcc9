"""Bases, feature vectors and short sequences that were derived from recordings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from zipfile import BadZipFile

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark
from lglrr_cli.datasets.storage.official import checked, mat_arrays, unexpected
from lglrr_cli.datasets.storage.source import DataFiles, github_file
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples, row_numbers

REPOSITORY = "libenchao517/datas-v1.0"
SHA256 = {
    "Ballet-6_Data": "e1eea23852b3e9b4e1a978f887a5ac446fc599165a09a088e00841e40ada1bc4",
    "Ballet-6_Target": "6a36c8a3f558e6d3d9c3b04f603191c214a172958935473b4d4227129b479651",
    "Ballet-10_Data": "68c71fd7af6734030c05e3fc948ffcea8534bc49bafe5241d0a21ec0bb83c3a0",
    "Ballet-10_Target": "6a36c8a3f558e6d3d9c3b04f603191c214a172958935473b4d4227129b479651",
    "Weizmann-10_Data": "dea20aa408a833cc63dd58e7870cd4e54b4ed7b3e27bf5d229acbc8cb7a83046",
    "Weizmann-10_Target": "417e6f79b27a5f6ebc18ffd7ad1dd2eb490ba9e9d3c4c52989ed86bf2f56cc26",
}
BALLET_MOVES = (
    "left-to-right hand opening",
    "right-to-left hand opening",
    "standing hand opening",
    "leg swinging",
    "jumping",
    "turning",
    "hopping",
    "standing still",
)
WEIZMANN_MOVES = ("bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1", "wave2")
# By grouping: the variable, its rows, and the file's SHA-256.
UCLA_FILES = {
    50: ("ff", 200, "9a84d5a28f1450699082a07b7b03ec7f17792c95d4694941640b6e9cd0e25df5"),
    9: ("data9", 196, "5e72e915644ab3a6bf9423158654998d1d061df5ac99085eb35c713c3e1d4c1b"),
    8: ("data8", 88, "6c23723a7ce9e91a8451c95dde1c8c085deff710046cce62e474e74ba05a6dfe"),
}
# By collection: its shape as sequences x frames x numbers, and the repository with the recordings.
SEQUENCES = {
    "basic-motions": ((80, 100, 6), "aeon-toolkit/aeon"),
    "japanese-vowels": ((640, 16, 12), "aeon-toolkit/aeon"),
    "msr-action3d-silhouettes": (
        (556, 16, 576),
        "rezazad68/Dynamic-3D-Action-Recognition-on-RGB-D-Videos",
    ),
    "spoken-digits": ((900, 24, 40), "Jakobovski/free-spoken-digit-dataset"),
}


def _source(title: str, p: int, part: str) -> DataFiles:
    stem = f"{title}-{p}_{part}"
    path = f"DATA/GRASSMANN/{title}-{p}/{stem}.npy"
    return github_file(f"{title.lower()}-subspaces", REPOSITORY, "d01f3d10eec2", path, SHA256[stem])


@dataclass(frozen=True, kw_only=True)
class BalletBases(Benchmark):
    """59 ready-made bases, one for each run of 20 x 20 Ballet frames with one move."""

    credit = f"videos by Y. Wang and G. Mori; bases from GitHub's {REPOSITORY}"

    p: Annotated[Literal[6, 10], allowed(grid=(6, 10))] = 10
    """The dimension of the bases."""

    @property
    def source(self) -> DataFiles:
        return _source("Ballet", self.p, "Data")

    def read(self, data_dir: Path | None) -> Dataset:
        return _read_bases("Ballet", 59, self.p, BALLET_MOVES, data_dir)


@dataclass(frozen=True, kw_only=True)
class WeizmannBases(Benchmark):
    """93 ready-made bases of dimension 10, one for each clip of 20 x 20 silhouettes."""

    credit = (
        "videos by M. Blank, L. Gorelick, E. Shechtman, M. Irani and R. Basri; "
        f"bases from GitHub's {REPOSITORY}"
    )
    source = _source("Weizmann", 10, "Data")

    def read(self, data_dir: Path | None) -> Dataset:
        return _read_bases("Weizmann", 93, 10, WEIZMANN_MOVES, data_dir)


@dataclass(frozen=True, kw_only=True)
class UclaFeatures(Benchmark):
    """A ready-made vector of 480 features for each clip of the UCLA dynamic textures."""

    credit = (
        "videos by P. Saisan, G. Doretto, Y. Wu and S. Soatto; "
        "features by Ribas, Sa Junior, Manzanera and Bruno"
    )

    grouping: Annotated[Literal[50, 9, 8], allowed(grid=(50, 9, 8))] = 50
    """50 scenes, 9 kinds of scene, or those without the largest."""

    @property
    def source(self) -> DataFiles:
        name, sha256 = f"CPNN_ucla_{self.grouping}class.mat", UCLA_FILES[self.grouping][2]
        return github_file(
            "ucla-dt-features", "lucascorreiaribas/CPNN", "e92b2c05f971", name, sha256
        )

    def read(self, data_dir: Path | None) -> Dataset:
        key, n_clips, _ = UCLA_FILES[self.grouping]
        (rows,) = mat_arrays(self.source.file(data_dir), **{key: (n_clips, 481)})
        samples = Samples(rows[:, :-1], "vectors", [f"clip{i}" for i in range(n_clips)])
        return Dataset(samples, rows[:, -1].astype(int), notes=("features made by a third party",))


@dataclass(frozen=True, kw_only=True)
class Sequences(Benchmark):
    """One of four collections of sensor traces, speech or silhouettes, brought to one length."""

    credit = (
        "J. Clements and the UEA archive; Kudo, Toyama and Shimbo; W. Li, Z. Zhang and Z. Liu; "
        "Z. Jackson and others"
    )

    collection: Literal[
        "basic-motions", "japanese-vowels", "msr-action3d-silhouettes", "spoken-digits"
    ] = "basic-motions"
    """The name of an NPZ file in suite/sequences, with the sequences X and their classes y."""

    @property
    def source(self) -> DataFiles:
        name, page = f"{self.collection}.npz", f"https://github.com/{SEQUENCES[self.collection][1]}"
        what = f"the recordings for {name} (the manual's page on data sets says how to make it)"
        return DataFiles("suite/sequences", name, what, page=page, packed=False)

    def read(self, data_dir: Path | None) -> Dataset:
        file, shape = self.source.file(data_dir), SEQUENCES[self.collection][0]
        try:
            with np.load(file) as arrays:
                sequences, labels = arrays["X"], arrays["y"].reshape(shape[0])
        except (OSError, ValueError, EOFError, KeyError, TypeError, BadZipFile):
            raise unexpected(file, "is not an NPZ file with sequences X and classes y") from None
        return Dataset(
            Samples(checked(file, sequences, shape), "sets", row_numbers(shape[0])), labels
        )


def _read_bases(
    title: str, n: int, p: int, moves: tuple[str, ...], data_dir: Path | None
) -> Dataset:
    data_file, target_file = (_source(title, p, part).file(data_dir) for part in ("Data", "Target"))
    bases = checked(data_file, _load(data_file), (n, 400, p))
    targets = checked(target_file, _load(target_file).ravel(), (n,))
    if not np.isin(targets, range(len(moves))).all():
        raise unexpected(target_file, f"holds labels other than 0 to {len(moves) - 1}")
    labels = np.array(moves)[targets.astype(int)]
    names = [f"{label}/{i}" for i, label in enumerate(labels)]
    note = "bases made by a third party, not from the frames by this program"
    return Dataset(Samples(bases, "bases", names), labels, notes=(note,))


def _load(file: Path) -> Array:
    try:
        return np.load(file)
    except (OSError, ValueError, EOFError):
        raise unexpected(file, "is not an NPY file of numbers") from None
