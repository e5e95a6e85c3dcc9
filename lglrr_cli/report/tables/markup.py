"""Tables as Markdown, in which users' text stays text."""

import re
from collections.abc import Sequence

import pandas as pd

from lglrr_cli.report.tables.table import TableCell, TextTable, all_notes

_SPECIALS = re.compile(r"[\\`*_\[\]<>|$&~]")


def markdown_text(text: str) -> str:
    return _SPECIALS.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(frame: pd.DataFrame) -> str:
    return markdown_tables([TextTable.of(frame)])


def markdown_tables(tables: Sequence[TextTable]) -> str:
    parts = []
    for table in tables:
        rule = ["---:" if is_numeric else "---" for is_numeric in table.numeric]
        rows = [map(markdown_text, table.header), rule, *(map(_entry, row) for row in table.rows)]
        parts += [f"### {markdown_text(table.title)}\n"] if table.title else []
        parts.append("".join(f"| {' | '.join(row)} |\n" for row in rows))
    return "\n".join(parts + [f"{markdown_text(note)}\n" for note in all_notes(tables)])


def _entry(entry: TableCell) -> str:
    text = markdown_text(entry.text)
    return (f"**{text}**" if entry.is_best else text) + markdown_text(entry.marks)
