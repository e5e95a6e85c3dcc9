"""`results.h5`: everything that a run found, and all that its report needs."""

import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

from lglrr_cli import __version__
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.cell_store import CellStore
from lglrr_cli.experiment.config.document import Config
from lglrr_cli.experiment.config.entries import Entry
from lglrr_cli.experiment.results.hdf5 import new_file, read_arrays, read_table, write_arrays, write_table
from lglrr_cli.experiment.plan import Cell, DataDraw
from lglrr_cli.experiment.results.previews import thumbnails
from lglrr_cli.experiment.results.tables import column_name, summarise
from lglrr_cli.features import Features
from lglrr_cli.parameters import settings_of

FORMAT_VERSION = 1
_MOST_THUMBNAILS = 60


@dataclass(frozen=True)
class Results:
    """A stored run. `config` is the resolved config, and `table` has a row a cell."""

    path: Path
    name: str
    config: dict[str, Any]
    provenance: dict[str, str]
    planned_cells: int
    table: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder if folder.is_file() else folder / "results.h5"
        try:
            with h5py.File(path, locking=False) as file:
                if (found := file.attrs["format_version"]) > FORMAT_VERSION:
                    raise InputError(f"{path} has format {found}, so it needs a newer lglrr")
                config, provenance = (json.loads(file.attrs[k]) for k in ("config", "provenance"))
                name, planned = file.attrs["name"], int(file.attrs["planned_cells"])
                return cls(path, name, config, provenance, planned, read_table(file["table"]))
        except (OSError, KeyError):
            raise InputError(
                f"{path} is missing or damaged; give the folder that `lglrr run` wrote"
            ) from None

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.table)

    def swept(self, method: str) -> list[str]:
        """The columns of the settings that were swept for this method, the data's included."""
        [entry] = [entry for entry in self.config["methods"] if entry["label"] == method]
        keys = [column_name(key) for key in entry["sweep"]]
        keys += [f"dataset.{key}" for key in self.config["dataset"]["sweep"]]
        return [key for key in keys if key in self.table]

    def cell(self, key: str) -> dict[str, Any]:
        """`labels`, `history`, and where they exist `affinity_preview`, `coef` and `affinity`."""
        return self._group(f"cells/{key}")

    def data(self, digest: str) -> dict[str, Any]:
        """`names`, and where they exist `truth`, `points`, `thumbnails` and `thumbnail_index`."""
        return self._group(f"data/{digest}")

    def _group(self, name: str) -> dict[str, Any]:
        with h5py.File(self.path, locking=False) as file:
            return read_arrays(file[name])


def write_results(
    path: Path, config: Config, cells: Sequence[Cell], table: pd.DataFrame, store: CellStore
) -> None:
    draws = {cell.draw.digest: cell.draw for cell in cells}
    with new_file(path) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["name"] = config.name
        file.attrs["planned_cells"] = len(cells)
        file.attrs["config"] = json.dumps(resolved_config(config))
        file.attrs["provenance"] = json.dumps(provenance())
        write_table(file, "table", table)
        for digest in table["data"].unique():
            write_arrays(file.create_group(f"data/{digest}"), _data_arrays(draws[digest]))
        for key in table["cell"][table["status"] == "ok"].unique():
            store.copy_arrays(key, file.create_group(f"cells/{key}"))


def resolved_config(config: Config) -> dict[str, Any]:
    """The config after `--set` and `--param`, in plain values. It reads back as a config."""

    def plain(entry: Entry) -> dict[str, Any]:
        return {"name": entry.name, **entry.settings, "sweep": entry.sweep}

    document = {
        "dataset": plain(config.dataset),
        "methods": [{"label": method.label, **plain(method)} for method in config.methods],
        "sweep": {"seed": config.swept_seeds} if config.swept_seeds else {},
        **settings_of(config.options),
    }
    text = json.dumps(document, default=lambda v: v.specs if isinstance(v, Features) else str(v))
    return json.loads(text)


def provenance() -> dict[str, str]:
    blas = {
        f"{pool['internal_api']} {pool['version']}"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "lglrr": __version__,
        "python": platform.python_version(),
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
        "blas": ", ".join(sorted(blas)) or "unknown",
        "system": f"{platform.system()} {platform.machine()}",
    }


def _data_arrays(draw: DataDraw) -> dict[str, Any]:
    dataset = draw.load()
    samples, truth = dataset.samples, dataset.labels
    order = np.arange(len(samples)) if truth is None else np.argsort(truth, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, _MOST_THUMBNAILS).astype(int))]
    arrays: dict[str, Any] = {"names": np.array(samples.names, dtype=object)}
    if truth is not None:
        arrays["truth"] = truth
    if samples.kind == "vectors" and draw.sample_shape[0] <= 3:
        arrays["points"] = np.asarray(samples.data)
    if (pictures := thumbnails(samples, shown)) is not None:
        arrays |= {"thumbnails": pictures, "thumbnail_index": shown}
    return arrays
