"""Ready-made feature vectors of the UCLA dynamic textures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from lglrr_cli.datasets.loader import Benchmark
from lglrr_cli.datasets.storage.official import mat_arrays
from lglrr_cli.datasets.storage.source import Source, github_file
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples

# By grouping: the variable, its rows, and the file's SHA-256.
FILES = {
    50: ("ff", 200, "9a84d5a28f1450699082a07b7b03ec7f17792c95d4694941640b6e9cd0e25df5"),
    9: ("data9", 196, "5e72e915644ab3a6bf9423158654998d1d061df5ac99085eb35c713c3e1d4c1b"),
    8: ("data8", 88, "6c23723a7ce9e91a8451c95dde1c8c085deff710046cce62e474e74ba05a6dfe"),
}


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
    def source(self) -> Source:
        name, sha256 = f"CPNN_ucla_{self.grouping}class.mat", FILES[self.grouping][2]
        return github_file(
            "ucla-dt-features", "lucascorreiaribas/CPNN", "e92b2c05f971", name, sha256
        )

    def read(self, data_dir: Path | None) -> Dataset:
        key, n_clips, _ = FILES[self.grouping]
        (rows,) = mat_arrays(self.source.file(data_dir), **{key: (n_clips, 481)})
        samples = Samples(rows[:, :-1], "vectors", [f"clip{i}" for i in range(n_clips)])
        return Dataset(samples, rows[:, -1].astype(int), notes=("features made by a third party",))
