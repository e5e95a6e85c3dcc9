"""`lglrr reproduce`."""

import sys
from pathlib import Path

import click

from lglrr_cli.cli.options import FOLDER, data_dir_option, jobs_option, scheduler_option


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--check", is_flag=True, help="Recompute the recorded settings; fail on any drift.")
@click.option("--update", is_flag=True, help="Rewrite the checkout's results/paper/.")
@click.option(
    "--out",
    type=FOLDER,
    default="results/runs/paper",
    show_default=True,
    help="The folder for the runs and their tables.",
)
@data_dir_option
@jobs_option
@scheduler_option
def reproduce(
    names: tuple[str, ...],
    check: bool,
    update: bool,
    out: Path,
    data_dir: Path | None,
    jobs: int,
    scheduler: str | None,
) -> None:
    """Run the papers' experiments, and judge their claims and published figures.

    NAME is a config under paper/ in `lglrr list configs`; all of them by default.
    """
    from lglrr_cli.cli.reproducing import Reproduction
    from lglrr_cli.experiment.runner import RunOptions

    if check and update:
        raise click.UsageError("--check and --update exclude each other")
    reproduction = Reproduction(names, out, data_dir, RunOptions(jobs, scheduler, force=check))
    sys.exit(0 if (reproduction.check() if check else reproduction.run(update)) else 1)
