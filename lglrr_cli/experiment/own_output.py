"""Where `lglrr cluster` may write its labels."""

import os
from collections.abc import Sequence
from pathlib import Path

from lglrr_cli.errors import InputError

DEFAULT_OUT = Path("labels.csv")


def protect(inputs: Sequence[Path], out: Path) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is one of the inputs; name another file with --out")


def check_writable(out: Path) -> None:
    if out.exists() and not out.is_file():
        raise InputError(f"{out} exists and is no regular file; name another with --out")
    if out.suffix.lower() not in (".csv", ".txt"):
        raise InputError(f"the labels are written as CSV, so {out} should end in .csv")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write into {folder}; name another place with --out")


def protect_own_labels(out: Path) -> None:
    """Where people keep labels of their own, only an earlier result is replaced."""
    if out.is_file():
        with out.open(encoding="utf-8-sig", errors="replace") as earlier:
            if earlier.readline(100).replace('"', "").strip() != "sample,cluster":
                raise InputError(f"{out} exists and is no earlier result; name another with --out")
