"""`lglrr cluster`: labels for the user's own files."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from lglrr_cli.experiment.own_data import Clustering


def _cluster_count(_context: click.Context, _option: click.Parameter, text: str) -> int | None:
    if text.lower() == "auto":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise click.BadParameter(f"'{text}' is neither a whole number from 1 nor auto")
    return int(text)


def _listed(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    return tuple(filter(None, (part.strip("[] ") for text in texts for part in text.split(","))))


def _apply(assignments: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """Change the `options` that `--set` names as a config would; the rest are for the method."""
    from lglrr_cli.errors import unknown
    from lglrr_cli.experiment.config.yaml_text import parse_assignment

    context = click.get_current_context()
    declared = {option.name: option for option in context.command.params}
    for_method: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip(" '\"") for part in assignment.partition("="))
        name = key.removeprefix("dataset.").replace("-", "_")
        if equals and name in options:
            option = declared[name]
            options[name] = option.process_value(context, (text,) if option.multiple else text)
        elif equals and key.startswith("dataset."):
            raise unknown("setting", name, options)
        else:
            for_method.update([parse_assignment(assignment)])
    return for_method


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "-k",
    "n_clusters",
    required=True,
    metavar="K|auto",
    callback=_cluster_count,
    help="The number of clusters; auto takes the largest eigengap.",
)
@click.option(
    "--as",
    "as",
    type=click.Choice(["vectors", "images", "sets", "bases"], case_sensitive=False),
    help="What a sample is, where the files leave it open.",
)
@click.option("--method", metavar="NAME", help="One of `lglrr list methods`; else by the data.")
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="A parameter or an option."
)
@click.option("--features", metavar="LIST", help="Steps before the method: 'mean, pca: 50'.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Of all random choices.")
@click.option("--truth", metavar="COLUMN|KEY|FILE", help="True classes, to score the labels by.")
@click.option("--truth-column", metavar="COLUMN", help="Where a truth file has its classes.")
@click.option("--out", type=click.Path(path_type=Path), help="The CSV; labels.csv by default.")
@click.option("--key", metavar="NAME", help="The array to read from an NPZ, MAT or HDF5 file.")
@click.option("--transpose/--no-transpose", default=None, help="Samples are columns, or rows.")
@click.option("--ignore", multiple=True, metavar="COLUMNS", callback=_listed, help="To leave out.")
@click.option("--header/--no-header", default=None, help="Whether a table has a header row.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="A table's decimal mark.")
@click.option("--encoding", metavar="NAME", help="Of text not in UTF-8, UTF-16 or Windows-1252.")
@click.option("--size", metavar="N|HxW", help="Of pictures; 32 by default.")
@click.option("--crop", metavar="TOP,BOTTOM,LEFT,RIGHT", help="Before resizing.")
@click.option("--frames", metavar="START:STOP:STEP", help="The frames to keep, counted from 0.")
@click.option("--window", type=int, metavar="N", help="Cut each video into sets of N frames.")
@click.option("--skip-bad", is_flag=True, help="Label unusable samples -1 instead of stopping.")
def cluster(
    n_clusters: int | None,
    method: str | None,
    assignments: tuple[str, ...],
    out: Path | None,
    **settings: Any,
) -> None:
    """Cluster your own files.

    PATH is a folder of images, image sets or videos, one video, or a CSV, TSV, NPY, NPZ, MAT or
    HDF5 file.
    """
    from lglrr_cli.datasets.files import Files
    from lglrr_cli.experiment.own_data import Request, cluster_files
    from lglrr_cli.experiment.config.yaml_text import parse_value
    from lglrr_cli.features import Features
    from lglrr_cli.parameters import build
    from lglrr_cli.report.cluster_page import write_cluster_page

    for_method = _apply(assignments, settings)
    steps = re.sub(r"[:=]\s*", ": ", (settings.pop("features") or "").strip("[] "))
    chain = Features.parse(parse_value(f"[{steps}]"))
    request = Request(n_clusters, method, for_method, chain, settings.pop("seed"))
    files = build(Files, settings)
    result = cluster_files(files, request, out, partial(_print, "read"))
    facts = list(_facts(result))
    for fact in (*facts, ("wrote", result.out)):
        _print(*fact)
    if page := write_cluster_page(result, files.path, facts):
        _print("wrote", page)


def _print(topic: str, text: object) -> None:
    click.echo(f"{topic:<9}{text}")


def _facts(result: "Clustering") -> Iterator[tuple[str, str]]:
    from lglrr_cli.words import listing

    estimator, labels = result.estimator, result.labels
    for line in result.eigengap.evidence() if result.eigengap else ():
        yield "k", line
    chosen = [f"{key}={vars(estimator)[key + '_']}" for key in "pC" if key + "_" in vars(estimator)]
    yield "method", f"{', '.join([result.method, *chosen])} ({estimator.seconds_:.1f} s)"
    sizes = [int((labels == label).sum()) for label in range(labels.max() + 1)]
    yield "found", f"{len(sizes)} clusters, of {listing(sizes, 20)} samples"
    if result.scores:
        line = "accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}".format(**result.scores)
        yield "scores", line
