"""Finished cells, a file each, which let a run resume."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lglrr_cli.arrays import Matrix
from lglrr_cli.experiment.results import hdf5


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
    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / "cells"

    def save(self, key: str, outcome: Outcome) -> None:
        with hdf5.new_file(self._folder / f"{key}.h5") as file:
            file.attrs.update(key=key, facts=json.dumps(outcome.facts))
            hdf5.write_arrays(file, outcome.arrays)

    def facts(self, key: str) -> dict[str, Any] | None:
        """The cell's facts, or None if its file is missing, damaged or another cell's."""
        try:
            with hdf5.open_checked(self._folder / f"{key}.h5") as file:
                return json.loads(file.attrs["facts"]) if file.attrs["key"] == key else None
        except hdf5.DAMAGE:
            return None

    def arrays(self, key: str) -> dict[str, Matrix]:
        with hdf5.open_checked(self._folder / f"{key}.h5") as file:
            return hdf5.read_arrays(file)
