"""`lglrr report`."""

from pathlib import Path

import click

from lglrr_cli.cli import options


@click.command(
    epilog=options.examples("lglrr report results/runs/paper --score nmi --score seconds")
)
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--out", type=options.FOLDER, help="The folder for the report. [default: DIR]")
@click.option(
    "--score",
    "scores",
    multiple=True,
    type=click.Choice(["accuracy", "nmi", "ari", "criterion", "agreement", "seconds"], False),
    help="Also draw this against each swept setting, on each data set. May be repeated.",
)
def report(folder: Path, out: Path | None, scores: tuple[str, ...]) -> None:
    """Draw a run's report again, from its results.h5 alone.

    DIR is the folder that `lglrr run` or `lglrr sweep` wrote.
    """
    from lglrr_cli.experiment.results import Results
    from lglrr_cli.report.run_report import write_report

    source = Results.load(folder).path
    write_report(source, out := out or source.parent, scores)
    click.echo(f"Wrote {out / 'report.html'}")
