"""Quick cuts of a graph, how clean they are, and the consensus of several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.spectral.eigenvectors import rough_eigenpairs
from lglrr_cli.spectral.rounding import unit_rows

# A class that falls in two would cost a whole cluster, so cut finer too, and merge back.
_SPARE_CLUSTERS = 2
_MOST_ROUNDS = 30


class Cut(NamedTuple):
    """`leak` is the share of the links that cross between clusters, over that of chance.

    `balance` is the entropy of the clusters' sizes, over that of equal ones.
    """

    labels: Ints
    leak: float
    balance: float


def spectrum(graph: Matrix, count: int, seed: int) -> tuple[Floats, Floats]:
    """The normalised Laplacian's smallest eigenvalues, and their eigenvectors."""
    scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
    values, vectors = rough_eigenpairs(scale @ graph @ scale, min(count, graph.shape[0]), seed)
    return np.maximum(1 - values, 0), vectors


def cuts(graph: Matrix, k: int, seed: int) -> list[Cut]:
    """Cuts into k clusters; none if the graph falls into more parts, as they would be arbitrary."""
    _, vectors = spectrum(graph, k + _SPARE_CLUSTERS, seed)
    found = []
    for count in range(k, vectors.shape[1] + 1):
        labels = _round(vectors[:, :count])
        flows = _flows(graph, labels, count)
        while len(flows) > k:
            labels, flows = _merge_closest(labels, flows)
        found.append(_measured(labels, flows))
    return found


def consensus(labelings: Sequence[Ints], k: int) -> Ints:
    """The clusters of the leading singular vectors of all the labelings' indicator columns."""
    parts = [_indicator(one, k) / np.sqrt(np.maximum(np.bincount(one, minlength=k), 1)) for one in labelings]
    stacked = sparse.hstack(parts, format="csr")
    is_wide = stacked.shape[0] < stacked.shape[1]
    gram = (stacked @ stacked.T if is_wide else stacked.T @ stacked).toarray()
    values, vectors = np.linalg.eigh(gram)
    if is_wide:
        return _round(vectors[:, -k:])
    return _round(stacked @ vectors[:, -k:] / np.sqrt(np.maximum(values[-k:], 1e-12)))


def agreement(labels: Ints, labelings: Sequence[Ints], k: int) -> Floats:
    """For each sample, how far the `labelings` give it the same companions as `labels` does."""
    shares = []
    for other in labelings:
        both = np.bincount(labels * k + other, minlength=k * k).reshape(k, k)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        shares.append(both[labels, other] / either[labels, other])
    return np.mean(shares, axis=0)


def _round(vectors: Floats) -> Ints:
    """k-means on the unit rows, from the rows that a pivoted QR picks (Damle, Minden and Ying)."""
    n, k = vectors.shape
    points = unit_rows(vectors)
    pivots = linalg.qr(vectors.T, mode="r", pivoting=True, check_finite=False)[1][:k]
    centres, labels = points[pivots], np.full(n, -1)
    for _ in range(_MOST_ROUNDS):
        previous, labels = labels, np.argmax(points @ centres.T - np.vecdot(centres, centres) / 2, 1)
        sizes = np.bincount(labels, minlength=k)
        if not sizes.all():
            labels[pivots] = np.arange(k)
        if not sizes.all() or (labels == previous).all():
            break
        centres = (np.arange(k)[:, None] == labels).astype(points.dtype) @ points / sizes[:, None]
    return labels


def _indicator(labels: Ints, k: int) -> Matrix:
    n = len(labels)
    return sparse.csr_array((np.ones(n), labels, np.arange(n + 1)), shape=(n, k))


def _flows(graph: Matrix, labels: Ints, k: int) -> Floats:
    """The share of all weight that links each pair of clusters."""
    pairs = np.repeat(labels, np.diff(graph.indptr)) * k + labels[graph.indices]
    return np.bincount(pairs, graph.data, k * k).reshape(k, k) / graph.data.sum()


def _merge_closest(labels: Ints, flows: Floats) -> tuple[Ints, Floats]:
    """Join the two clusters whose link is strongest for their sizes."""
    sizes = flows.sum(axis=1)
    strength = (flows + 1e-9) * (1 / sizes[:, None] + 1 / sizes)
    np.fill_diagonal(strength, -1)
    kept, joining = sorted(np.unravel_index(strength.argmax(), strength.shape))
    numbers = np.arange(len(flows))
    numbers[joining], numbers[joining + 1 :] = kept, numbers[joining + 1 :] - 1
    joined = np.eye(len(flows) - 1)[numbers]
    return numbers[labels], joined.T @ flows @ joined


def _measured(labels: Ints, flows: Floats) -> Cut:
    sizes = flows.sum(axis=1)
    leak = max(1 - flows.trace(), 0) / (1 - sizes @ sizes)
    return Cut(labels, float(leak), float(entr(sizes).sum() / np.log(len(sizes))))
