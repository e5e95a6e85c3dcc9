"""Tables on the terminal."""

from collections.abc import Sequence

import click

from lglrr_cli.words import is_numeric


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Columns of numbers are set right, and all others left."""
    columns = []
    for title, *cells in zip(header, *rows, strict=True):
        width = max(map(len, [title, *cells]))
        align = str.rjust if is_numeric(cells) else str.ljust
        columns.append([align(cell, width) for cell in (title, *cells)])
    for number, line in enumerate(zip(*columns, strict=True)):
        click.secho("  ".join(line).rstrip(), bold=number == 0 or None)
