"""`lglrr cluster`: labels for the user's own files."""

from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from lglrr_cli.cli import options
from lglrr_cli.errors import InputError


class _ClusterCommand(click.Command):
    """Adds the options for reading files only when it is used, as they take a second to load."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        *declared, help_option = super().get_params(ctx)
        return [*declared, *_file_options(), help_option]


@cache
def _file_options() -> list[click.Option]:
    """An option for each setting of the data set `files`, whose declaration checks the value."""
    from lglrr_cli.datasets.files import Files
    from lglrr_cli.parameters import parameters

    made = []
    for key, parameter in parameters(Files).items():
        if key in ("path", "features"):
            continue
        word = key.replace("_", "-")
        kinds = get_args(parameter.annotation) or [parameter.annotation]
        choices = [get_args(kind) for kind in kinds if get_origin(kind) is Literal]
        option = partial(click.Option, help=parameter.description)
        if bool in kinds:
            made.append(option([f"--{word}/--no-{word}", key], default=None))
        elif choices:
            made.append(option([f"--{word}", key], type=click.Choice(choices[0], False)))
        else:
            made.append(option([f"--{word}", key], multiple=key == "ignore", metavar="VALUE"))
    return made


def _cluster_count(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    if text.lower() == "auto":
        return "auto"
    if not text.isdecimal() or int(text) < 1:
        raise click.BadParameter(f"'{text}' is neither a whole number from 1 nor auto")
    return int(text)


@click.command(cls=_ClusterCommand)
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "-k",
    "n_clusters",
    required=True,
    metavar="K|auto",
    callback=_cluster_count,
    help="The number of clusters; auto takes the largest eigengap.",
)
@click.option("--method", metavar="NAME", help="One of `lglrr list methods`; else by the data.")
@options.assignments("such as C=30 or size=24")
@click.option("--features", metavar="LIST", help="Steps before the method: 'mean, pca: 50'.")
@click.option("--seed", type=int, default=0, help="The seed of all random choices.")
@click.option(
    "--out", type=click.Path(path_type=Path), default="labels.csv", help="[default: labels.csv]"
)
def cluster(
    path: Path,
    n_clusters: int | str,
    method: str | None,
    assignments: tuple[str, ...],
    features: str | None,
    seed: int,
    out: Path,
    **reading: Any,
) -> None:
    """Cluster your own files.

    PATH is a folder of images, image sets or videos, one video, or a CSV, TSV, NPY, NPZ, MAT or
    HDF5 file.
    """
    from lglrr_cli.experiment.clustering import cluster_to_csv
    from lglrr_cli.experiment.config.document import make_config
    from lglrr_cli.report.cluster_page import findings, write_cluster_page

    reading["ignore"] = ",".join(reading["ignore"]) or None
    given = {key: value for key, value in reading.items() if value is not None}
    document = {
        "dataset": {"name": "files", "path": path, **given},
        "methods": method,  # Without one, the plan chooses by the data.
        "n_clusters": n_clusters,
        "seed": seed,
    }
    config = make_config(path.resolve().name, document, Path())
    read_path = config.dataset.settings["path"]
    config = config.with_setting("features", features).with_assignments(assignments)
    if config.methods[0].settings["n_clusters"] != n_clusters:
        raise InputError("n_clusters is decided by -k, not --set")
    if config.dataset.settings.get("path") != read_path:
        raise InputError("the files are decided by PATH, not --set")

    results = cluster_to_csv(config, out, partial(_print, "read"))
    for warning in results.table["warning"].dropna():
        click.echo(f"Warning: {warning}", err=True)
    for topic, text in (*findings(results), ("wrote", str(out)), ("wrote", str(results.path))):
        _print(topic, text)
    if page := write_cluster_page(results, out):
        _print("wrote", str(page))


def _print(topic: str, text: str) -> None:
    click.echo(f"{topic:<9}{text}")
