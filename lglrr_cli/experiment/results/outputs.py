"""Replacing a run folder's tables with new ones, without losing the old."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock

from lglrr_cli.errors import InputError
from lglrr_cli.experiment.cell_store import CellStore
from lglrr_cli.experiment.config.document import Config
from lglrr_cli.experiment.files import write_csv
from lglrr_cli.experiment.plan import Cell
from lglrr_cli.experiment.results import Results, resolved_config, write_results
from lglrr_cli.experiment.results.tables import summarise

# Writes a report of the results into a folder.
Reporter = Callable[[Results, Path], None]

_TABLES = ("results.csv", "summary.csv", "results.h5")
OUTPUTS = (*_TABLES, "report.html", "summary.md", "summary.tex", "figures")


def publish(
    folder: Path,
    config: Config,
    cells: Sequence[Cell],
    table: pd.DataFrame,
    store: CellStore,
    report: Reporter | None,
) -> Results:
    """Write the tables and the report, unless the folder holds these very results already."""
    # The staging folder outlives a kill, and so tells the next run that this one did not finish.
    staging = folder / ".staging"
    with FileLock(folder / ".lock"):
        expected = [*_TABLES, "report.html"] if report else _TABLES
        if not staging.exists() and all((folder / name).exists() for name in expected):
            with suppress(InputError):
                stored = Results.load(folder)
                if stored.config == resolved_config(config) and stored.table.equals(table):
                    return stored
        shutil.rmtree(staging, ignore_errors=True)
        write_csv(table, staging / "results.csv")
        write_csv(summarise(table), staging / "summary.csv")
        write_results(staging / "results.h5", config, cells, table, store)
        if report:
            report(Results.load(staging), staging)
        _swap_in(staging, folder)
        return Results.load(folder)


def _swap_in(staging: Path, folder: Path) -> None:
    names = sorted(path.name for path in staging.iterdir())
    history = folder / "history" / datetime.now(UTC).strftime("%Y-%m-%d-%H%M%S-%f")
    for old in (folder / name for name in names if (folder / name).exists()):
        history.mkdir(parents=True, exist_ok=True)
        if old.is_dir():
            old.rename(history / old.name)
        else:
            shutil.copy2(old, history)  # Not moved, so that a reader always finds a table.
    for name in names:
        (staging / name).replace(folder / name)
    staging.rmdir()
