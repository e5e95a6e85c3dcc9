"""Small pictures of the data and of an affinity, which let the report work without them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lglrr_cli.arrays import Array, Ints, Matrix
from lglrr_cli.samples import Samples

_AFFINITY_SIDE = 150
_THUMBNAIL_SIDE = 32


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
        links = sparse.csr_array(affinity[np.ix_(members, members)] > 0)
        order.append(members[connected_components(links)[1].argsort(kind="stable")])
    return np.concatenate(order)


def thumbnails(samples: Samples, index: Ints) -> Array | None:
    """These images, or these sets' middle frames, each stretched to 0..255; None for others."""
    if samples.kind == "images":
        pictures = [samples.data[i] for i in index]
    elif samples.kind == "sets" and samples.data[0].ndim == 3:
        pictures = [samples.data[i][len(samples.data[i]) // 2] for i in index]
    else:
        return None
    step = max(1, min(pictures[0].shape) // _THUMBNAIL_SIDE)
    small = np.nan_to_num([picture[::step, ::step].astype(np.float32) for picture in pictures])
    small -= small.min(axis=(1, 2), keepdims=True)
    peaks = small.max(axis=(1, 2), keepdims=True)
    return np.round(255 * small / np.where(peaks > 0, peaks, 1)).astype(np.uint8)
