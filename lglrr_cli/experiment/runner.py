"""A run from start to finish: what is missing is computed, and all of it is published."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lglrr_cli.errors import ClusterLostError, InputError
from lglrr_cli.experiment.cell_store import CellStore
from lglrr_cli.experiment.config.document import Config
from lglrr_cli.experiment.execution import execute
from lglrr_cli.experiment.files import claim_folder
from lglrr_cli.experiment.plan import Cell
from lglrr_cli.experiment.publishing import OUTPUTS, Reporter, publish
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.tables import cell_table
from lglrr_cli.experiment.workers import LocalWorkers, Workers
from lglrr_cli.memory import require_memory


@dataclass(frozen=True)
class RunOptions:
    jobs: int = 1
    scheduler: str | None = None
    force: bool = False
    fail_fast: bool = False


@dataclass(frozen=True)
class Run:
    """`results` is None if the run was interrupted before any cell had finished."""

    results: Results | None
    computed: int
    reused: int
    interruption: BaseException | None


def stored_facts(cells: list[Cell], folder: Path) -> dict[str, dict[str, Any]]:
    store = CellStore(folder)
    return {cell.key: facts for cell in cells if (facts := store.facts(cell.key))}


def run_cells(
    config: Config,
    cells: list[Cell],
    folder: Path,
    options: RunOptions = RunOptions(),
    report: Reporter | None = None,
) -> Run:
    store = CellStore(folder)
    facts = {} if options.force else stored_facts(cells, folder)
    reused, interruption = len(facts), None
    if missing := list({cell.key: cell for cell in cells if cell.key not in facts}.values()):
        workers = _workers(options)
        largest = max(missing, key=lambda cell: cell.memory)
        kind = largest.estimator.accepts[0]
        require_memory(largest.memory, largest.method.label, kind, workers.memory_limit())
        claim_folder(folder, OUTPUTS)
        bar = tqdm(desc=config.name, total=len(missing), unit="cell", leave=False, disable=None)
        try:
            with bar, closing(execute(missing, config.options, workers)) as outcomes:
                for cell, outcome in outcomes:
                    if outcome.is_ok:
                        store.save(cell.key, outcome)
                    facts[cell.key] = outcome.facts
                    bar.update()
                    if options.fail_fast and not outcome.is_ok:
                        break
        except (KeyboardInterrupt, ClusterLostError) as error:
            interruption = error
    table = cell_table(cells, facts)
    results = publish(folder, config, cells, table, store, report) if facts else None
    return Run(results, len(facts) - reused, reused, interruption)


def _workers(options: RunOptions) -> Workers:
    if options.scheduler is None:
        return LocalWorkers(options.jobs)
    try:
        from lglrr_cli.experiment.execution.dask_workers import DaskWorkers
    except ModuleNotFoundError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    return DaskWorkers(options.scheduler)
