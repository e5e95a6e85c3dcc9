"""`lglrr report`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Draw a run's report again, from its results.h5 alone.

    DIR is the folder that `lglrr run` or `lglrr sweep` wrote.
    """
    from filelock import FileLock

    from lglrr_cli.experiment.results import Results
    from lglrr_cli.report.run_report import write_report

    path = Results.load(folder).path
    # Read again under the lock that a run holds while it replaces the results.
    with FileLock(path.parent / ".lock"):
        write_report(Results.load(path), path.parent)
    click.echo(f"Wrote {path.parent / 'report.html'}")
