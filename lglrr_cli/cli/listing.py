"""`lglrr list`."""

import textwrap
from pathlib import Path
from typing import Any

import click

from lglrr_cli.cli import options
from lglrr_cli.cli.printing import print_table


@click.command("list")
@click.argument("what", type=click.Choice(["methods", "datasets", "configs"]), required=False)
@click.argument("name", required=False)
@options.data_dir
def listing(what: str | None, name: str | None, data_dir: Path | None) -> None:
    """List methods, data sets or bundled configs.

    With the NAME of a method or a data set, explain its settings; of a config, print it.
    """
    if what in (None, "methods"):
        _methods(name)
    if what in (None, "datasets"):
        _datasets(name, data_dir)
    if what in (None, "configs"):
        _configs(name)


def _methods(name: str | None) -> None:
    from lglrr_cli.experiment.config.entries import MethodEntry, find_method
    from lglrr_cli.methods import METHODS
    from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
    from lglrr_cli.methods.base.vectors import VectorClusterer
    from lglrr_cli.parameters import parameters

    if name:
        return _explain(find_method(name)[1], MethodEntry.named(name, None, Path()).parameters)
    common = {*parameters(SelfExpressiveClusterer), *parameters(VectorClusterer)}
    rows = []
    for method in METHODS:
        declared = MethodEntry.named(method, None, Path()).parameters
        own = [f"{key}={_default(p)}" for key, p in declared.items() if key not in common]
        kinds = [kind for kind in ("vectors", "sets") if kind in find_method(method)[1].accepts]
        rows.append([method, ", ".join(kinds), " ".join(own)])
    print_table(["method", "clusters", "own parameters"], rows)
    return click.echo("`lglrr list methods NAME` explains all of a method's parameters.\n")


def _datasets(name: str | None, data_dir: Path | None) -> None:
    from lglrr_cli.datasets import DATASETS, loader_class
    from lglrr_cli.parameters import parameters

    if name:
        return _explain(loader_class(name), parameters(loader_class(name)))
    rows = []
    for dataset in DATASETS:
        loader = loader_class(dataset)
        is_own = any(parameter.required for parameter in parameters(loader).values())
        rows.append([dataset, "your own" if is_own else loader().status(data_dir), loader.credit])
    print_table(["data set", "files", "credit"], rows)
    return click.echo("`lglrr list datasets NAME` explains a data set's settings.\n")


def _configs(name: str | None) -> None:
    from lglrr_cli.experiment.config.bundled import bundled_configs, find_config

    if name:
        return click.echo(find_config(name)[1].read_bytes(), nl=False)
    rows = []
    for config, path in bundled_configs().items():
        first_line = path.read_text("utf-8").partition("\n")[0]
        rows.append([config, first_line.lstrip("# ")])
    return print_table(["config", "about"], rows)


def _explain(owner: Any, declared: dict[str, Any]) -> None:
    import inspect

    about = (inspect.getdoc(owner) or "").partition("\n\nParameters\n")[0]
    click.echo(f"{about}\n")
    for key, parameter in declared.items():
        grid = f" Grid: {', '.join(map(str, parameter.grid))}." if parameter.grid else ""
        click.secho(f"{key} = {_default(parameter)}", bold=True)
        text = f"{parameter.description}{grid}"
        click.echo(textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    "))


def _default(parameter: Any) -> str:
    if parameter.required:
        return "(required)"
    if parameter.default is ...:
        return "(its own default)"
    return "auto" if parameter.default is None else str(parameter.default)
