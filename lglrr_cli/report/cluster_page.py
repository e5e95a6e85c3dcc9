"""What `cluster` or `assign` found, for the terminal and as a page, from its stored result."""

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
from lglrr_cli.experiment.results.previews import SHOWN_BY_CLUSTER, shown_samples
from lglrr_cli.report.columns import telling_columns, traits
from lglrr_cli.report.pages import is_own_page, render
from lglrr_cli.samples import UNLABELLED
from lglrr_cli.words import counted, listing

_MOST_CLUSTERS = 200
_VERDICTS = {
    "clear": "clear structure",
    "weak": "weak structure: check the clusters before you use them",
    "none": "no structure found: do not trust these clusters",
}
# They repeat, so the map also gives each cluster's number.
_COLOURS = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "332288", "999933")


@dataclass(frozen=True)
class _Group:
    """A cluster, the skipped samples, or the outliers. Of the samples shown, `members` has the
    names with a remark, and `thumbnails` any pictures. `dots` is an SVG path or empty."""

    label: int | None
    size: int
    classes: str
    members: list[tuple[str, str]]
    thumbnails: list[tuple[Array, str, str]]
    dots: str
    middle: tuple[float, float] | None
    traits: list[str]

    @property
    def colour(self) -> str:
        return f"#{_COLOURS[(self.label or 0) % len(_COLOURS)]}"


def verdict(results: Results) -> list[tuple[str, str]]:
    """The verdict and then its explanation, as topics and lines; nothing if the fit gave none."""
    row = results.table.iloc[0]
    lines = [("verdict", _VERDICTS[row["structure_"]])] if "structure_" in row else []
    if explanation := results.cell(row["cell"]).get("explanation"):
        lines += zip(explanation["topics"], explanation["lines"], strict=True)
    return lines


def findings(results: Results) -> Iterator[tuple[str, str]]:
    """A topic and a line of text for each other thing that there is to say."""
    row = results.table.iloc[0]
    cell = results.cell(row["cell"])
    chosen = [f"{key}={row[key + '_']}" for key in ("p", "C") if key + "_" in row]
    if model := results.provenance.get("model"):
        chosen.append(f"from {model}")
    yield "method", f"{', '.join([row['method'], *chosen])} ({row['seconds']:.1f} s)"
    sizes = _sizes(results, cell["labels"]).tolist()
    if model:
        counts = [f"{size:,} to cluster {label}" for label, size in enumerate(sizes) if size]
        yield "assigned", listing(counts, 20) or "none"
    else:
        yield "found", f"{counted(len(sizes), 'cluster')}, of {listing(sizes, 20)} samples"
    if "outliers" in cell and (count := int(cell["outliers"].sum())):
        names = results.data(row["data"])["names"][shown_samples(cell)[1]]
        yield "outliers", f"{counted(count, 'sample')}, worst first: {', '.join(names[:5])}"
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
    data, cell = results.data(row["data"]), results.cell(row["cell"])
    sizes = _sizes(results, cell["labels"])
    found = np.flatnonzero(sizes)
    largest = np.sort(found[np.argsort(-sizes[found], kind="stable")[:_MOST_CLUSTERS]]).tolist()
    groups = list(_groups(largest, sizes, cell, data))
    page = render(
        "cluster.html",
        name=results.name,
        out=labels_file.name,
        n_samples=len(cell["labels"]),
        n_clusters=len(found),
        n_left_out=len(found) - len(largest),
        structure=row.get("structure_"),
        verdict=verdict(results),
        facts=[*(("read", note) for note in data["notes"]), *findings(results)],
        columns=telling_columns(data["columns"], sizes) if "columns" in data else [],
        is_ordered="typical" in cell,
        clusters=groups[: len(largest)],
        others=groups[len(largest) :],
    )
    with OutputFolder(path.parent).replacing() as staging:
        write_text(staging / path.name, page)
    return path


def _sizes(results: Results, labels: Ints) -> Ints:
    return np.bincount(labels[labels >= 0], minlength=results.table["n_clusters_"].iloc[0])


def _groups(
    clusters: list[int], sizes: Ints, cell: dict[str, Any], data: dict[str, Any]
) -> Iterator[_Group]:
    """These clusters, then the outliers and the skipped samples if there are any."""
    labels, names = cell["labels"], data["names"]
    pictures = dict(zip(data.get("thumbnail_index", ()), data.get("thumbnails", ()), strict=True))
    places = dict(zip(data.get("map_index", ()), data.get("map", ()), strict=True))
    typical, worst = shown_samples(cell)

    def remark(i: int) -> str:
        if labels[i] < 0 or "confidence" not in cell:
            return ""
        return f"cluster {labels[i]}, confidence {cell['confidence'][i]:.2f}"

    def group(label: int | None, members: Ints, shown: Ints) -> _Group:
        classes = Counter(data["truth"][members].tolist() if "truth" in data else ())
        del classes[UNLABELLED]
        dots = [50 + 92 * places[i] for i in members if i in places]  # On a map of 100 by 100.
        has_traits = "columns" in data and label is not None and label >= 0
        return _Group(
            label,
            len(members),
            listing([f"{name} ({count:,})" for name, count in classes.most_common()], 4),
            [(names[i], remark(i)) for i in shown],
            [(pictures[i], _caption(names[i]), names[i]) for i in shown if i in pictures],
            "".join(f"M{x:.1f} {y:.1f}h0" for x, y in dots),
            tuple(np.median(dots, axis=0).round(1)) if dots else None,
            traits(data["columns"], sizes, label or 0) if has_traits else [],
        )

    for label in clusters:
        yield group(label, np.flatnonzero(labels == label), typical[labels[typical] == label])
    if len(worst):
        yield group(None, np.flatnonzero(cell["outliers"]), worst)
    if len(skipped := np.flatnonzero(labels < 0)):
        yield group(-1, skipped, skipped[: SHOWN_BY_CLUSTER[1]])


def _caption(name: str) -> str:
    """The end of the name without folders and suffix, which is where names differ."""
    stem = re.sub(r".*/|\.[A-Za-z]\w{2,3}$", "", name)
    return stem if len(stem) <= 10 else f"…{stem[-9:]}"
