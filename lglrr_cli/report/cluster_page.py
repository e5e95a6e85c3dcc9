"""The page of `lglrr cluster`: what went into each cluster."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.words import listing
from lglrr_cli.experiment.own_data import Clustering
from lglrr_cli.experiment.results.previews import thumbnails
from lglrr_cli.report.pages import is_own_page, render, write_text
from lglrr_cli.samples import Samples

_MOST_CLUSTERS = 200
_MOST_SHOWN, _MOST_SHOWN_EACH = 1200, 36
_MOST_DOTS, _MOST_DOTS_EACH = 4000, 300
_MOST_NUMBERS_MAPPED = 10**7


@dataclass(frozen=True)
class _Cluster:
    """Of the samples shown, the `names` and any `thumbnails`; `dots` is an SVG path or empty."""

    label: int
    size: int
    classes: str
    names: list[str]
    thumbnails: list[tuple[Array, str, str]]
    dots: str


def write_cluster_page(
    clustering: Clustering, source: Path, facts: list[tuple[str, str]]
) -> Path | None:
    """Write it beside the labels, unless a file that is no earlier page has its name."""
    path = clustering.out.with_suffix(".html")
    if path.exists() and not is_own_page(path):
        message = f"no page was written, as {path} is no earlier page; use another --out for one"
        warnings.warn(message, stacklevel=2)
        return None
    labels, sizes = np.unique(clustering.labels, return_counts=True)
    # The largest clusters, and last the samples without one, which are never left out.
    kept = labels[labels >= 0][np.argsort(-sizes[labels >= 0], kind="stable")[:_MOST_CLUSTERS]]
    members = {
        int(label): np.flatnonzero(clustering.labels == label)
        for label in (*np.sort(kept), *labels[labels < 0])
    }
    dots = _dots(clustering.dataset.samples, members)
    count = min(_MOST_SHOWN_EACH, _MOST_SHOWN // len(members))
    page = render(
        "cluster.html",
        name=source.resolve().name,
        out=clustering.out.name,
        n_samples=len(clustering.labels),
        n_clusters=int((labels >= 0).sum()),
        n_left_out=len(labels) - len(members),
        facts=[*(("read", note) for note in clustering.dataset.notes), *facts],
        clusters=[
            _cluster(clustering, label, index, count, dots.get(label, ""))
            for label, index in members.items()
        ],
    )
    write_text(page, path)
    return path


def _cluster(clustering: Clustering, label: int, index: Ints, count: int, dots: str) -> _Cluster:
    samples, truth = clustering.dataset.samples, clustering.dataset.labels
    shown = _spread(index, count)
    names = [samples.names[i] for i in shown]
    pictures = thumbnails(samples, shown) if label >= 0 else None
    tally = Counter(() if truth is None else truth[index].tolist()).most_common()
    return _Cluster(
        label,
        len(index),
        listing([f"{name} ({number:,})" for name, number in tally], 4),
        names,
        [
            (pixels, _caption(name), name)
            for pixels, name in zip(() if pictures is None else pictures, names, strict=False)
        ],
        dots,
    )


def _caption(name: str) -> str:
    """The end of the name without folders and suffix, which is where names differ."""
    stem = re.sub(r".*/|\.[A-Za-z]\w{2,3}$", "", name)
    return stem if len(stem) <= 10 else f"…{stem[-9:]}"


def _dots(samples: Samples, members: dict[int, Ints]) -> dict[int, str]:
    """For vectors, each cluster's dots on a map of 100 by 100 that all of them share."""
    if samples.kind != "vectors":
        return {}
    total = min(_MOST_DOTS, _MOST_NUMBERS_MAPPED // samples.data[0].size)
    count = min(_MOST_DOTS_EACH, total // len(members) + 1)
    shown = {label: _spread(index, count) for label, index in members.items() if label >= 0}
    rows = np.concatenate(list(shown.values()))
    places = iter(_map(np.asarray(samples.data)[rows]))
    return {
        label: "".join("M{:.1f} {:.1f}h0".format(*next(places)) for _ in index)
        for label, index in shown.items()
    }


def _map(vectors: Array) -> Floats:
    """The first two principal coordinates, each stretched over 4 to 96."""
    scaled = vectors / max(-float(vectors.min()), float(vectors.max()))
    places = np.zeros((len(vectors), 2))
    left, lengths, _ = randomized_svd(scaled - scaled.mean(axis=0), 2, random_state=0)
    for axis in np.flatnonzero(lengths > 1e-6 * lengths[0]):
        column = left[:, axis]
        places[:, axis] = (column - column.min()) / np.ptp(column) - 0.5
    return 50 + 92 * places


def _spread(index: Ints, count: int) -> Ints:
    """At most `count` of them, evenly spaced: the first few would often be near copies."""
    return index[np.unique(np.linspace(0, len(index) - 1, count).round().astype(int))]
