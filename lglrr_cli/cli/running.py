"""What `run` and `sweep` share: from their options to a table on the terminal."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lglrr_cli.cli.printing import print_table
from lglrr_cli.experiment.config.document import Config, load_config
from lglrr_cli.experiment.config.entries import errors_from
from lglrr_cli.experiment.plan import Cell, plan_cells
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.runner import RunOptions, run_cells, stored_facts
from lglrr_cli.experiment.config.yaml_text import parse_assignment
from lglrr_cli.memory import memory_limit, readable_bytes
from lglrr_cli.report.overview import overview
from lglrr_cli.report.run_report import write_report
from lglrr_cli.words import counted


def run_and_print(
    path_or_name: str,
    axes: Sequence[tuple[str, str | None]],
    assignments: Sequence[str],
    out: Path | None,
    data_dir: Path | None,
    dry_run: bool,
    **flags: Any,
) -> None:
    config, options = load_config(path_or_name), RunOptions(**flags)
    for key, value in map(parse_assignment, assignments):
        with errors_from(f"--set {key}"):
            config = config.setting(key, value)
    for key, values in axes:
        with errors_from(f"--param {key}"):
            config = config.sweeping(key, values)
    suffix = re.sub(
        r"[^\w.-]", "_", "-".join(["-sweep", *(key for key, _ in axes)]) if axes else ""
    )
    folder = out or Path("results", "runs", config.name + suffix)

    cells = plan_cells(config, data_dir)
    if notes := dict.fromkeys(note for cell in cells for note in cell.draw.notes):
        click.echo("; ".join(notes))
    if dry_run:
        _print_plan(config, cells, set() if options.force else set(stored_facts(cells, folder)))
        return
    run = run_cells(config, cells, folder, options, write_report)
    if run.results:
        print_results(run.results)
        computed = counted(run.computed, "cell")
        click.echo(f"\n{computed} computed, {run.reused} reused. Results are in {folder}")
    if run.interruption:
        raise run.interruption
    if run.results and (run.results.table["status"] == "failed").any():
        sys.exit(1)


def print_results(results: Results) -> None:
    sizes = results.table["n_samples"]
    count = f"{sizes.min():,}" + (f" to {sizes.max():,}" if sizes.nunique() > 1 else "")
    click.echo(f"{results.table['dataset'].iloc[0]}: {count} samples\n")
    table = overview(results)
    print_table(list(table), table.to_numpy().tolist())
    for column, title in (("warning", "Warning"), ("error", "Failed")):
        counts = results.table.groupby(["method", column], sort=False).size()
        for (method, message), number in counts.items():
            click.echo(f"{title}: {method} ({counted(number, 'cell')}): {message}", err=True)


def _print_plan(config: Config, cells: list[Cell], stored: set[str]) -> None:
    swept = {method.label: method.sweep for method in config.methods}
    limit, rows = memory_limit(), []
    for cell in cells:
        settings = [f"dataset.{key}={cell.draw.settings[key]}" for key in config.dataset.sweep]
        settings += [f"{key}={cell.method.settings[key]}" for key in swept[cell.method.label]]
        state = "cached" if cell.key in stored else "too large" if cell.memory > limit else "to run"
        data = [cell.draw.part or cell.draw.name, str(cell.draw.n_samples), str(cell.draw.seed)]
        rows.append(
            [
                *data,
                cell.method.label,
                " ".join(settings) or "-",
                readable_bytes(cell.memory),
                state,
            ]
        )
    print_table(["data", "samples", "seed", "method", "swept", "memory", "state"], rows)
    click.echo(
        f"\n{counted(len(cells), 'cell')}, {sum(cell.key in stored for cell in cells)} cached"
    )
