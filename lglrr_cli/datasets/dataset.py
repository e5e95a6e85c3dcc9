"""What a loader is and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeAlias

from lglrr_cli.arrays import Array
from lglrr_cli.samples import Samples


@dataclass(frozen=True)
class Dataset:
    """Samples with their true classes, if known, as numbers or text.

    A member of a suite has a `part` (its name) and a `group` (the subset that it is also
    summarised in). `notes` tell the user how the files were read.
    """

    samples: Samples
    labels: Array | None = None
    part: str = ""
    group: str = ""
    notes: tuple[str, ...] = ()


# From a seed to the data. It is quick, and the same seed gives the same data.
Draw: TypeAlias = Callable[[int], Dataset]


@dataclass(frozen=True, kw_only=True)
class Loader(ABC):
    """A data set's settings, as fields. A `Path` among them is relative to the config file."""

    credit: ClassVar[str] = ""

    @abstractmethod
    def open(self, data_dir: Path | None) -> list[Draw]:
        """Read the files, once. Gives one draw, or for a suite one for each member."""

    def status(self, data_dir: Path | None) -> str:
        """A word or two on whether the files are present, without reading or fetching them."""
        return "needs no files"
