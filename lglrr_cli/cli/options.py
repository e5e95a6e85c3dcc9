"""Options that several commands take."""

from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)

data_dir = click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="LGLRR_DATA",
    show_envvar=True,
    help="Where to look for data sets before downloading them.",
)
jobs = click.option(
    "--jobs", type=click.IntRange(1, 1024), default=1, metavar="N", help="Run N cells at a time."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the cells on this Dask cluster."
)


def assignments(examples: str) -> Any:
    help = f"Change a setting, {examples}."
    return click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help=help)
