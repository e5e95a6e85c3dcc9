"""Small pictures of the data and of an affinity, which let the pages work without them."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.experiment.results.privacy import without_folders
from lglrr_cli.geometry.graphs import component_numbers
from lglrr_cli.samples import Dataset, Samples

# How many samples a page shows: in all, and of each class or cluster.
SHOWN_BY_CLASS, SHOWN_BY_CLUSTER, _MAPPED = (60, 60), (1200, 36), (4000, 300)
_MOST_NUMBERS_MAPPED = 10**7
_AFFINITY_SIDE = 150
_THUMBNAIL_SIDE = 32


def data_arrays(dataset: Dataset, clusters: Ints | None = None) -> dict[str, Any]:
    """What is stored of the data. With `clusters`, there is enough to show each of them."""
    samples, truth = dataset.samples, dataset.labels
    arrays: dict[str, Any] = {
        "names": np.array(samples.names, dtype=object),
        "notes": np.array([without_folders(note) for note in dataset.notes], dtype=object),
    }
    if truth is not None:
        arrays["truth"] = truth
    if samples.kind == "vectors" and samples.shape[0] <= 3:
        arrays["points"] = np.full((len(samples), *samples.shape), np.nan)
        arrays["points"][samples.usable] = samples.take(samples.usable).data
    if clusters is None:
        usable, limits = samples.usable, SHOWN_BY_CLASS
        groups = np.zeros(len(usable)) if truth is None else truth[usable]
    else:
        usable, limits = np.flatnonzero(clusters >= 0), SHOWN_BY_CLUSTER
        groups = clusters[usable]
    is_pictures = (samples.kind, len(samples.shape)) in (("images", 2), ("sets", 3))
    if is_pictures and len(usable):
        shown = usable[pick_examples(groups, *limits)]
        arrays |= {"thumbnails": _thumbnails(samples.take(shown)), "thumbnail_index": shown}
    elif samples.kind == "vectors" and clusters is not None and len(usable):
        total = min(_MAPPED[0], 1 + _MOST_NUMBERS_MAPPED // samples.shape[0])
        shown = usable[pick_examples(groups, total, _MAPPED[1])]
        arrays |= {"map": _map(np.asarray(samples.take(shown).data)), "map_index": shown}
    return arrays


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
    scaled = vectors / max(-float(vectors.min()), float(vectors.max()))
    places = np.zeros((len(vectors), 2))
    left, lengths, _ = randomized_svd(scaled - scaled.mean(axis=0), 2, random_state=0)
    for axis in np.flatnonzero(lengths > 1e-6 * lengths[0]):
        column = left[:, axis]
        places[:, axis] = (column - column.min()) / np.ptp(column) - 0.5
    return places
