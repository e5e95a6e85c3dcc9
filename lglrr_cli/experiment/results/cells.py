"""Finished cells, a file each, which let a run resume."""

import hashlib
import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import h5py

from lglrr_cli.arrays import Matrix
from lglrr_cli.experiment.results.hdf5 import read_arrays, write_arrays
from lglrr_cli.support.atomic import atomic_path

_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Outcome:
    """`facts` go into the cell's row of the table, and `arrays` under their names into HDF5."""

    facts: dict[str, Any]
    arrays: dict[str, Matrix] = field(default_factory=dict)

    @classmethod
    def failure(cls, cause: str, site: str | None = None, traceback: str | None = None) -> Self:
        error = " ".join(cause.split()) + (f" ({site})" if site else "")
        return cls({"status": "failed", "error": error, "traceback": traceback})

    @property
    def is_ok(self) -> bool:
        return self.facts["status"] == "ok"


class CellStore:
    """Each file is HDF5 followed by a checksum of those bytes and of the cell's key."""

    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / "cells"

    def save(self, key: str, outcome: Outcome) -> None:
        with h5py.File(buffer := io.BytesIO(), "w") as file:
            file.attrs["facts"] = json.dumps(outcome.facts)
            write_arrays(file, outcome.arrays)
        content = buffer.getvalue()
        with atomic_path(self._folder / f"{key}.h5") as temporary:
            temporary.write_bytes(content + _checksum(key, content))

    def facts(self, key: str) -> dict[str, Any] | None:
        """The cell's facts, or None if it is missing or damaged, and so has to be computed."""
        try:
            with self._open(key) as file:
                return json.loads(file.attrs["facts"])
        except OSError:
            return None

    def arrays(self, key: str) -> dict[str, Matrix]:
        with self._open(key) as file:
            return read_arrays(file)

    def _open(self, key: str) -> Any:
        path = self._folder / f"{key}.h5"
        stored = path.read_bytes()
        content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
        if checksum != _checksum(key, content):
            raise OSError(f"{path} is damaged; run the command again to compute it anew")
        return h5py.File(io.BytesIO(content))


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + hashlib.sha256(content).digest()).digest()
