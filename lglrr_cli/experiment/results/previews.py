"""Small pictures of the data and of an affinity, which let the pages work without them."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.experiment.results.privacy import without_folders
from lglrr_cli.geometry.overlaps import projection_kernel
from lglrr_cli.neighbours.graphs import component_numbers
from lglrr_cli.prediction.assignment import Predictor
from lglrr_cli.samples import Dataset, Samples

# How many samples a page shows: in all, and of each class or cluster.
SHOWN_BY_CLASS, SHOWN_BY_CLUSTER, _MAPPED = (60, 60), (1200, 36), (4000, 300)
_MOST_OUTLIERS, SHOWN_SEGMENTS = 120, 60
_MOST_NUMBERS_MAPPED, _MOST_BASES_MAPPED = 10**7, 600
_AFFINITY_SIDE = 150
_THUMBNAIL_SIDE = 32
# As many channels and moments of a sequence as a tile can show.
_TRACES, _TRACE_POINTS = 6, 100


def data_arrays(dataset: Dataset, pictured: Ints | None = None) -> dict[str, Any]:
    """What is stored of the data, with thumbnails of the samples `pictured`, or some by class."""
    samples, truth = dataset.samples, dataset.labels
    arrays: dict[str, Any] = {
        "names": np.array(samples.names, dtype=object),
        "notes": np.array([without_folders(note) for note in dataset.notes], dtype=object),
    }
    if truth is not None:
        arrays["truth"] = truth
    if dataset.grid:
        arrays["grid"] = np.array(dataset.grid)
    usable = samples.usable
    if samples.kind == "vectors" and samples.shape[0] <= 3:
        arrays["points"] = np.full((len(samples), *samples.shape), np.nan)
        arrays["points"][usable] = samples.take(usable).dense().data
    if (samples.kind, len(samples.shape)) in (("images", 2), ("sets", 3)):
        if pictured is None:
            groups = np.zeros(len(usable)) if truth is None else truth[usable]
            pictured = usable[pick_examples(groups, *SHOWN_BY_CLASS)]
        if len(pictured):
            arrays["thumbnails"] = _thumbnails(samples.take(pictured))
            arrays["thumbnail_index"] = pictured
    return arrays


def shown_samples(cell: Mapping[str, Any]) -> tuple[Ints, Ints]:
    """The members that the cluster page shows, in even steps from the most typical to the least;
    and the outliers that it shows, the worst first."""
    labels = cell["labels"]
    if "typical" not in cell:
        members, outliers = np.flatnonzero(labels >= 0), np.zeros(0, int)
    else:
        members = np.concatenate(list(cell["typical"].values()))
        members = members[~cell["outliers"][members]]
        outliers = np.argsort(-cell["misfits"], kind="stable")[: cell["outliers"].sum()]
    if len(members):
        members = members[pick_examples(labels[members], *SHOWN_BY_CLUSTER)]
    return members, outliers[:_MOST_OUTLIERS]


def pictured_samples(cell: Mapping[str, Any]) -> Ints:
    """The `shown_samples`, and the middle window of each of the first segments."""
    shown = np.concatenate(shown_samples(cell))
    if segments := cell.get("segments"):
        middles = (segments["first_window"] + segments["windows"] // 2)[:SHOWN_SEGMENTS]
        shown = np.union1d(shown, middles[cell["labels"][middles] >= 0])
    return shown


def map_arrays(
    samples: Samples, labels: Ints, predictor: Predictor, is_new: bool
) -> dict[str, Any]:
    """Places in a plane for some samples of each cluster, as the method saw them."""
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled) < 3:
        return {}
    reference = predictor.references[0]
    are_bases = reference.geometry == "subspace"
    total = min(_MAPPED[0], 3 + _MOST_NUMBERS_MAPPED // prod(reference.points.shape[1:]))
    total = min(total, _MOST_BASES_MAPPED) if are_bases else total
    shown = labelled[pick_examples(labels[labelled], total, _MAPPED[1])]
    if is_new:
        points = reference.view(predictor.points(samples.take(shown)))
    else:  # Some features can change only the samples that they are fitted to.
        points = reference.points[predictor.position[shown]]
    if are_bases:  # Centred both ways, the kernel has the principal coordinates as its own.
        points = projection_kernel(points)
        points -= points.mean(axis=1, keepdims=True)
    elif sparse.issparse(points):
        left, lengths, _ = randomized_svd(points, min(20, *points.shape), random_state=0)
        points = left * lengths
    return {"map": _map(points), "map_index": shown}


def trace_arrays(samples: Samples, shown: Ints) -> dict[str, Any]:
    """For sequences of vectors, their most varied channels, each on one scale from 0 to 255."""
    if (samples.kind, len(samples.shape)) != ("sets", 2) or not len(shown):
        return {}
    sequences = samples.take(shown).filled().data
    moments = (np.linspace(0, len(one) - 1, _TRACE_POINTS).round().astype(int) for one in sequences)
    values = np.array([one[at] for one, at in zip(sequences, moments, strict=True)], float)
    channels = np.sort(np.argsort(-values.std(axis=(0, 1)), kind="stable")[:_TRACES])
    values = values[:, :, channels]
    # A few spikes would flatten the rest.
    low, high = np.quantile(values, [0.002, 0.998], axis=(0, 1))
    levels = np.round(255 * np.clip((values - low) / np.where(high > low, high - low, 1), 0, 1))
    return {"traces": {"index": shown, "channels": channels, "levels": levels.astype(np.uint8)}}


def column_arrays(dataset: Dataset, labels: Ints, n_clusters: int) -> dict[str, Any]:
    """For a table, each column's title, standard deviation, and mean in each cluster."""
    labelled = np.flatnonzero(labels >= 0)
    is_dense = dataset.samples.kind == "vectors" and not dataset.samples.is_sparse
    if not dataset.columns or not is_dense or not len(labelled):
        return {}
    rows, clusters = np.asarray(dataset.samples.filled().take(labelled).data), labels[labelled]
    means = np.zeros((n_clusters, rows.shape[1]))
    for cluster in np.unique(clusters):
        means[cluster] = rows[clusters == cluster].mean(axis=0)
    peaks = np.maximum(np.abs(rows).max(axis=0), np.finfo(float).tiny)  # Keeps squares in range.
    titles = [title if isinstance(title, str) else f"column {title}" for title in dataset.columns]
    deviations = (rows / peaks).std(axis=0) * peaks
    return {"columns": {"titles": np.array(titles), "deviations": deviations, "means": means}}


def pick_examples(groups: Array, total: int, each: int) -> Ints:
    """Positions, group by group and evenly spaced, as the first few would often be near copies.

    With more groups than `total`, the largest get one each.
    """
    names, sizes = np.unique(groups, return_counts=True)
    largest = np.sort(names[np.argsort(-sizes, kind="stable")[:total]])
    count = min(each, total // len(largest))
    members = [np.flatnonzero(groups == name) for name in largest]
    places = [np.linspace(0, len(own) - 1, count).round().astype(int) for own in members]
    return np.concatenate([own[np.unique(at)] for own, at in zip(members, places, strict=True)])


def affinity_preview(affinity: Matrix, classes: Array) -> Array:
    """Block means of the affinity with its samples ordered by class, from 0 to 255."""
    n, side = len(classes), min(len(classes), _AFFINITY_SIDE)
    blocks = np.arange(n) * side // n
    entries = 1 / np.bincount(blocks)[blocks], (blocks, _block_order(affinity, classes))
    averaging = sparse.csr_array(entries, shape=(side, n))
    means = averaging @ affinity @ averaging.T
    means = means.toarray() if sparse.issparse(means) else means
    # A few large entries would leave the rest invisible.
    top = np.quantile(means[means > 0], 0.98) if means.max() > 0 else 1
    return np.round(255 * np.clip(means / top, 0, 1)).astype(np.uint8)


def _block_order(affinity: Matrix, classes: Array) -> Ints:
    """By class and then by connected part, so that a class which falls apart shows as blocks."""
    order = []
    for name in np.unique(classes):
        members = np.flatnonzero(classes == name)
        parts = component_numbers(affinity[np.ix_(members, members)])
        order.append(members[parts.argsort(kind="stable")])
    return np.concatenate(order)


def _thumbnails(samples: Samples) -> Array:
    """The images, or the sets' middle frames, each stretched to 0..255."""
    pictures = [one[len(one) // 2] if samples.kind == "sets" else one for one in samples.data]
    step = max(1, min(pictures[0].shape) // _THUMBNAIL_SIDE)
    small = np.nan_to_num([picture[::step, ::step].astype(np.float32) for picture in pictures])
    small -= small.min(axis=(1, 2), keepdims=True)
    peaks = small.max(axis=(1, 2), keepdims=True)
    return np.round(255 * small / np.where(peaks > 0, peaks, 1)).astype(np.uint8)


def _map(vectors: Array) -> Floats:
    """The first two principal coordinates, each stretched over -0.5 to 0.5."""
    scaled = vectors / (max(-float(vectors.min()), float(vectors.max())) or 1)
    places = np.zeros((len(vectors), 2))
    left, lengths, _ = randomized_svd(scaled - scaled.mean(axis=0), 2, random_state=0)
    for axis in np.flatnonzero(lengths > 1e-6 * lengths[0]):
        column = left[:, axis]
        places[:, axis] = (column - column.min()) / (np.ptp(column) or 1) - 0.5
    return places
