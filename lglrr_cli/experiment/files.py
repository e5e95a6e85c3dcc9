"""Writing files so that a crash or a full disk leaves the old one whole."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pandas as pd

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]+$)|[\t\r]")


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
