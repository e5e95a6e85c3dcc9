"""A table whose header and samples are known, whatever file it is from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from lglrr_cli.arrays import Array, Matrix


@dataclass(frozen=True, kw_only=True)
class Table(ABC):
    """Unnamed columns have an empty title. `index` has the columns that the file declares as the
    samples' names, and `class_column` the one that its format takes for their classes."""

    path: Path
    header: list[str]
    notes: list[str] = field(default_factory=list)
    index: tuple[int, ...] = ()
    class_column: int | None = None
    row_word: str = "row"
    column_word: str = "column"

    @abstractmethod
    def column(self, column: int) -> Array:
        """Its cells as text, empty where a value is missing."""

    @abstractmethod
    def is_text(self, column: int) -> bool:
        """Whether it is not meant as numbers."""

    @abstractmethod
    def numbers(self, columns: list[int], decimal: str | None) -> Matrix:
        """These columns, with NaN for each cell that is no number."""

    def is_feature(self, column: int) -> bool:
        """Whether it is surely one, whatever its title."""
        return False

    def row_name(self, row: int) -> str:
        return f"{self.row_word} {row + 1}"

    def title(self, column: int) -> str:
        return self.header[column] or str(column + 1)

    def place(self, row: int, column: int) -> str:
        return f"{self.row_name(row)}, {self.column_word} {self.title(column)}"
