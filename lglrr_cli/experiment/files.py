"""Writing files so that a crash or a full disk leaves the old one whole."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pandas as pd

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


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary path, which replaces `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid4().hex[:12]}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading `'`."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    columns = {name: [as_text(value) for value in column] for name, column in frame.items()}
    with atomic_path(path) as temporary:
        pd.DataFrame(columns, dtype=object).to_csv(temporary, index=False, lineterminator="\n")
