"""A run from start to finish: the cells that are missing are computed, and the tables written."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lglrr_cli.errors import ClusterLostError, InputError
from lglrr_cli.experiment.execution.scheduling import LocalWorkers, Workers, execute
from lglrr_cli.experiment.judging import judge
from lglrr_cli.experiment.plan import Cell, Plan
from lglrr_cli.experiment.results.cells import CellStore
from lglrr_cli.experiment.results.outputs import REPORT_FILES, TABLE_FILES, OutputFolder
from lglrr_cli.experiment.results.previews import data_arrays
from lglrr_cli.experiment.results.results_file import Results
from lglrr_cli.experiment.results.tables import write_csv
from lglrr_cli.methods.base.room import require_room

# What is known of each cell that has run, by its key.
Facts = Mapping[str, dict[str, Any]]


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


def run_plan(plan: Plan, folder: Path, options: RunOptions = RunOptions()) -> Run:
    output, store = OutputFolder(folder), CellStore(folder)
    output.refuse_foreign([*TABLE_FILES, *REPORT_FILES])
    facts = {} if options.force else stored_facts(plan, folder)
    reused, interruption = len(facts), None
    if missing := {cell.job.key: cell for cell in plan.cells if cell.job.key not in facts}:
        workers = _workers(options, list(missing.values()))
        draws = {cell.draw.digest: cell.draw for cell in missing.values()}
        jobs = [cell.job for cell in missing.values()]
        outcomes = execute(jobs, lambda digest: draws[digest].load(), workers)
        bar = tqdm(desc=plan.config.name, total=len(jobs), unit="cell", leave=False, disable=None)
        try:
            with bar, closing(outcomes):
                for job, outcome in outcomes:
                    if outcome.is_ok:
                        store.save(job.key, outcome)
                    facts[job.key] = outcome.facts
                    bar.update()
                    if options.fail_fast and not outcome.is_ok:
                        break
        except (KeyboardInterrupt, ClusterLostError) as error:
            interruption = error
    judged = {}
    if not interruption:
        try:
            judged = judge(_to_judge(plan, facts), store)
        except KeyboardInterrupt as error:
            interruption = error
    results = _write_tables(plan, facts, judged, store, output) if facts else None
    return Run(results, len(facts) - reused, reused, interruption)


def stored_facts(plan: Plan, folder: Path) -> dict[str, dict[str, Any]]:
    store = CellStore(folder)
    return {cell.job.key: facts for cell in plan.cells if (facts := store.facts(cell.job.key))}


def _to_judge(plan: Plan, facts: Facts) -> list[Cell]:
    """The criterion takes about as long as `auto` does, so only cells that need it get it."""
    finished = [cell for cell in plan.cells if facts.get(cell.job.key, {}).get("status") == "ok"]
    is_blind = plan.config.options.tune == "no-labels"
    return [cell for cell in finished if is_blind or not cell.draw.has_labels]


def _workers(options: RunOptions, cells: list[Cell]) -> Workers:
    """Workers with room for the largest cell, and no more slots than memory allows."""
    needs = sorted((cell.memory + cell.draw.n_bytes for cell in cells), reverse=True)
    workers: Workers
    if options.scheduler is None:
        workers = LocalWorkers(options.jobs, needs)
    else:
        try:
            from lglrr_cli.experiment.execution.dask_workers import DaskWorkers
        except ModuleNotFoundError:
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        workers = DaskWorkers(options.scheduler, needs)
    largest = max(cells, key=lambda cell: cell.memory)
    shape = largest.draw.n_samples, largest.sample_size
    require_room(largest.estimator, *shape, largest.method.label, workers.memory_limit())
    return workers


def _write_tables(
    plan: Plan,
    facts: Facts,
    judged: Mapping[Cell, dict[str, Any]],
    store: CellStore,
    output: OutputFolder,
) -> Results:
    """Replace the tables and retire their report, unless the folder has these very results."""
    results = plan.results(facts, output.path / "results.h5", judged)
    draws = {cell.draw.digest: cell.draw for cell in plan.cells}
    with output.locked():
        if all(map(output.is_unchanged, TABLE_FILES)):
            with suppress(InputError):
                stored = Results.load(output.path)
                if stored.config == results.config and stored.table.equals(results.table):
                    return stored
        with output.replacing(output.report_files(), archive_unchanged=True) as staging:
            write_csv(results.table, staging / "results.csv")
            write_csv(results.summary, staging / "summary.csv")
            replace(results, path=staging / "results.h5").save(
                store.arrays, lambda digest: data_arrays(draws[digest].load())
            )
        return Results.load(output.path)
