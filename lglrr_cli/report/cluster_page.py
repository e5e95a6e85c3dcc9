"""What `lglrr cluster` found, as lines for the terminal and as a page, from its stored result."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.atomic import write_text
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.outputs import OutputFolder
from lglrr_cli.experiment.results.previews import SHOWN_BY_CLUSTER, pick_examples
from lglrr_cli.report.pages import is_own_page, render
from lglrr_cli.spectral.eigengap import Eigengap
from lglrr_cli.words import listing

_MOST_CLUSTERS = 200


@dataclass(frozen=True)
class _Cluster:
    """Of the samples shown, the `names` and any `thumbnails`; `dots` is an SVG path or empty."""

    label: int
    size: int
    classes: str
    names: list[str]
    thumbnails: list[tuple[Array, str, str]]
    dots: str


def findings(results: Results) -> Iterator[tuple[str, str]]:
    """A topic and a line of text for each thing that there is to say."""
    row = results.table.iloc[0]
    cell = results.cell(row["cell"])
    if "eigenvalues" in cell:
        yield from (("k", line) for line in Eigengap(cell["eigenvalues"]).evidence())
    chosen = [f"{key}={row[key + '_']}" for key in ("p", "C") if key + "_" in row]
    yield "method", f"{', '.join([row['method'], *chosen])} ({row['seconds']:.1f} s)"
    sizes = np.bincount(cell["labels"][cell["labels"] >= 0]).tolist()
    yield "found", f"{len(sizes)} clusters, of {listing(sizes, 20)} samples"
    if pd.notna(row["accuracy"]):
        yield "scores", "accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}".format(**row)


def write_cluster_page(results: Results, labels_file: Path) -> Path | None:
    """Write it beside the labels, unless a file that is no earlier page has its name."""
    path = labels_file.with_suffix(".html")
    if path.exists() and not is_own_page(path):
        message = f"no page was written, as {path} is no earlier page; use another --out for one"
        warnings.warn(message, stacklevel=2)
        return None
    row = results.table.iloc[0]
    data, labels = results.data(row["data"]), results.cell(row["cell"])["labels"]
    found, sizes = np.unique(labels[labels >= 0], return_counts=True)
    largest = np.sort(found[np.argsort(-sizes, kind="stable")[:_MOST_CLUSTERS]]).tolist()
    page = render(
        "cluster.html",
        name=results.name,
        out=labels_file.name,
        n_samples=len(labels),
        n_clusters=len(found),
        n_left_out=len(found) - len(largest),
        facts=[*(("read", note) for note in data["notes"]), *findings(results)],
        clusters=list(_clusters([*largest, -1] if labels.min() < 0 else largest, labels, data)),
    )
    with OutputFolder(path.parent).replacing() as staging:
        write_text(staging / path.name, page)
    return path


def _clusters(shown: list[int], labels: Ints, data: dict[str, Any]) -> Iterator[_Cluster]:
    pictures = dict(zip(data.get("thumbnail_index", ()), data.get("thumbnails", ()), strict=True))
    places = dict(zip(data.get("map_index", ()), data.get("map", ()), strict=True))
    listed = set(pick_examples(labels, *SHOWN_BY_CLUSTER))
    names = data["names"]
    for label in shown:
        members = np.flatnonzero(labels == label)
        classes = Counter(data["truth"][members].tolist() if "truth" in data else ())
        pictured = [i for i in members if i in pictures]
        dots = (50 + 92 * places[i] for i in members if i in places)  # On a map of 100 by 100.
        yield _Cluster(
            label,
            len(members),
            listing([f"{name} ({count:,})" for name, count in classes.most_common()], 4),
            [names[i] for i in pictured or [i for i in members if i in listed]],
            [(pictures[i], _caption(names[i]), names[i]) for i in pictured],
            "".join(f"M{x:.1f} {y:.1f}h0" for x, y in dots),
        )


def _caption(name: str) -> str:
    """The end of the name without folders and suffix, which is where names differ."""
    stem = re.sub(r".*/|\.[A-Za-z]\w{2,3}$", "", name)
    return stem if len(stem) <= 10 else f"…{stem[-9:]}"
