"""Options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="LGLRR_DATA",
    show_envvar=True,
    help="Where to look for data sets before downloading them.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 1024), default=1, metavar="N", help="Run N cells at a time."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the cells on this Dask cluster."
)

_RUN_OPTIONS = (
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a setting, such as C=30, lglrr.lambda=2, dataset.split=test or repeats=5.",
    ),
    click.option("--out", type=FOLDER, help="The folder for results. [default: results/runs/...]"),
    data_dir_option,
    jobs_option,
    scheduler_option,
    click.option("--dry-run", is_flag=True, help="List the cells and run nothing."),
    click.option("--force", is_flag=True, help="Compute cells again even if they are stored."),
    click.option("--fail-fast", is_flag=True, help="Stop at the first cell that fails."),
)


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command
