"""Finished cells, a file each, which let a run resume."""

import json
from pathlib import Path
from typing import Any

import h5py

from lglrr_cli.experiment.results.hdf5 import new_file, write_arrays
from lglrr_cli.experiment.outcome import Outcome


class CellStore:
    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / "cells"

    def save(self, key: str, outcome: Outcome) -> None:
        with new_file(self._path(key)) as file:
            file.attrs["facts"] = json.dumps(outcome.facts)
            write_arrays(file, outcome.arrays)

    def facts(self, key: str) -> dict[str, Any] | None:
        """The cell's facts, or None if it has to be computed, as a damaged one has."""
        try:
            with self._open(key) as file:
                return json.loads(file.attrs["facts"])
        except (OSError, KeyError):
            return None

    def copy_arrays(self, key: str, group: Any) -> None:
        with self._open(key) as file:
            for name in file:
                file.copy(name, group)

    def _open(self, key: str) -> Any:
        # These files are replaced and never changed, and network file systems may lack locks.
        return h5py.File(self._path(key), locking=False)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.h5"
