"""A table of text, which the terminal, the page, Markdown and LaTeX each set in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd

from lglrr_cli.support.words import is_numeric

TUNED, FAILED, WORSE = "*", "†", "↓"
NOT_RUN, ALL_FAILED = "-", "failed"


class TableCell(NamedTuple):
    """`marks` follow the text, and notes explain them."""

    text: str
    is_best: bool = False
    marks: str = ""


@dataclass(frozen=True)
class TextTable:
    """`name` is for files. The first `n_keys` columns say what a row is about."""

    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    name: str = ""
    title: str = ""
    n_keys: int = 1
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        return cls(list(frame), [list(map(TableCell, row)) for row in frame.to_numpy()])

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers, which are set right."""
        return [
            is_numeric({row[column].text for row in self.rows} - {NOT_RUN, ALL_FAILED})
            for column in range(len(self.header))
        ]


def all_notes(tables: Sequence[TextTable]) -> list[str]:
    return list(dict.fromkeys(note for table in tables for note in table.notes))
