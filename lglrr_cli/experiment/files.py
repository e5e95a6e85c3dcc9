"""Output that is safe for its user: no file of theirs replaced, no text run as a formula."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from lglrr_cli.atomic import atomic_path
from lglrr_cli.errors import InputError, listing

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]+$)|[\t\r]")


def claim_folder(folder: Path, outputs: Iterable[str]) -> None:
    """Mark `folder` as a place for `outputs`, unless someone else's files have those names."""
    mark = folder / ".lglrr"
    if (taken := [name for name in outputs if (folder / name).exists()]) and not mark.exists():
        raise InputError(
            f"{folder} already holds {listing(taken)}, which lglrr did not write there; "
            "choose another folder with --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    mark.touch()


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading `'`."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    columns = {name: [as_text(value) for value in column] for name, column in frame.items()}
    with atomic_path(path) as temporary:
        pd.DataFrame(columns, dtype=object).to_csv(temporary, index=False, lineterminator="\n")
