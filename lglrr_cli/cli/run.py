"""`lglrr run`."""

from typing import Any

import click

from lglrr_cli.cli.options import run_options


@click.command()
@click.argument("config")
@run_options
def run(config: str, **options: Any) -> None:
    """Run an experiment, or what is left of it.

    CONFIG is a YAML file, or a name from `lglrr list configs`.
    """
    from lglrr_cli.cli.running import run_and_print

    run_and_print(config, [], **options)
