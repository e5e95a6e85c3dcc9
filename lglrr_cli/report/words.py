"""Small pieces of text that pages and the terminal share. Nothing heavy is imported here."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"-?\d[\d.,e+-]*( ± [\d.]+)?(%| [MG]B)?")


def is_numeric(column: Iterable[str]) -> bool:
    """Whether a column of text holds numbers, which are set right."""
    return all(_NUMBER.fullmatch(cell) for cell in column if cell)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
