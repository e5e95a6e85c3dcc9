"""Quick cuts of a graph, how clean they are, and the consensus of several."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import entr
from sklearn.cluster import kmeans_plusplus

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.spectral.eigenvectors import rough_eigenpairs
from lglrr_cli.spectral.rounding import sample_step, unit_rows

# Added to a leak, so that a few links more or less are no large ratio.
LEAST_LEAK = 0.005
# Without a price on unequal sizes, the cleanest cut splits off a few stray samples.
BALANCE_POWER = 4
_MOST_ROUNDS = 25


class Cut(NamedTuple):
    """`leak` is the weight of the links between clusters, as a share of what chance would give.

    `balance` is the entropy of the clusters' sizes, as a share of that of equal ones.
    """

    labels: Ints
    leak: float
    balance: float

    @property
    def cost(self) -> float:
        # A small cluster that no link leaves is no stray, so it pays far less for its size.
        return float(np.log(self.leak / self.balance**BALANCE_POWER + LEAST_LEAK / self.balance))


class Spectrum(NamedTuple):
    """A graph with its normalised Laplacian's smallest eigenvalues, and their eigenvectors."""

    graph: Matrix
    values: Floats
    vectors: Floats

    @classmethod
    def of(cls, graph: Matrix, count: int, seed: int) -> Self:
        scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
        values, vectors = rough_eigenpairs(scale @ graph @ scale, min(count, graph.shape[0]), seed)
        return cls(graph, np.maximum(1 - values, 0), vectors)


def best_cut(spectrum: Spectrum, k: int, spare: int, seed: int | None = None) -> Cut:
    """The cheapest cut into k clusters, from k eigenvectors, k + 1, and so on up to k + `spare`.

    With just k, a class that falls in two would cost a whole cluster. With a `seed`, two random
    starts are tried too.
    """
    graph, vectors = spectrum.graph, spectrum.vectors[:, : k + spare]
    labelings = [_rounded(vectors[:, :count], k) for count in range(k, vectors.shape[1] + 1)]
    if seed is not None:
        labelings += [
            random_k_means(unit_rows(vectors[:, :count]), k, seed) for count in (k, k + 1)
        ]
    return min((measured(graph, labels, k) for labels in labelings), key=lambda cut: cut.cost)


def consensus(labelings: Sequence[Ints], k: int) -> Ints:
    """The clusters of the leading singular vectors of all the labelings' indicator columns."""
    columns = [_indicator(one, k) / np.sqrt(np.bincount(one)) for one in labelings]
    stacked = sparse.hstack(columns, format="csr")
    is_wide = stacked.shape[0] < stacked.shape[1]
    gram = (stacked @ stacked.T if is_wide else stacked.T @ stacked).toarray()
    values, vectors = np.linalg.eigh(gram)
    leading = vectors[:, -k:] if is_wide else stacked @ vectors[:, -k:] / np.sqrt(values[-k:])
    return _rounded(leading, k)


def agreement(labels: Ints, labelings: Sequence[Ints], k: int) -> Floats:
    """For each sample, the share of the `labelings` that put it with most of its cluster."""
    votes = np.zeros(len(labels))
    for other in labelings:
        both = np.bincount(labels * k + other, minlength=k * k).reshape(k, k)
        votes += both[labels, other] / np.maximum(both.max(axis=1)[labels], both.max(axis=0)[other])
    return votes / len(labelings)


def random_k_means(points: Floats, k: int, seed: int) -> Ints:
    if (step := sample_step(len(points), k)) > 1:
        return _extended(random_k_means(points[::step], k, seed), points, step)
    starts = kmeans_plusplus(points, k, random_state=seed)[1]
    return _k_means(points, starts if len(set(starts)) == k else np.arange(k))


def _extended(labels: Ints, points: Floats, step: int) -> Ints:
    """The `labels` of every `step`-th point, and for the others that of the nearest mean."""
    centres = _means(points[::step], labels, labels.max() + 1)
    extended = np.argmax(points @ centres.T - np.vecdot(centres, centres) / 2, axis=1)
    extended[::step] = labels
    return extended


def _k_means(points: Floats, starts: Ints) -> Ints:
    """Lloyd's rounds from the rows `starts`. scikit-learn's take longer to set up than to run."""
    k, labels = len(starts), np.full(len(points), -1)
    centres = points[starts]
    for _ in range(_MOST_ROUNDS):
        previous = labels
        labels = np.argmax(points @ centres.T - np.vecdot(centres, centres) / 2, axis=1)
        if not np.bincount(labels, minlength=k).all():
            labels[starts] = np.arange(k)
            break
        if (labels == previous).all():
            break
        centres = _means(points, labels, k)
    return labels


def _rounded(vectors: Floats, k: int) -> Ints:
    """A cluster for each of the `vectors`, merged down to k as in Ward's method."""
    count, points = vectors.shape[1], unit_rows(vectors)
    if (step := sample_step(len(points), count)) > 1:
        return _extended(_rounded(vectors[::step], k), points, step)
    # A pivoted QR picks a row from each cluster (Damle, Minden and Ying, 2019).
    starts = linalg.qr(vectors.T, mode="r", pivoting=True, check_finite=False)[1][:count]
    labels = _k_means(points, starts)
    if count == k:
        return labels
    for left in range(count, k, -1):
        means, sizes = _means(points, labels, left), np.bincount(labels)
        losses = np.square(means[:, None] - means).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(losses, np.inf)
        kept, joining = np.unravel_index(losses.argmin(), losses.shape)
        labels = np.unique(np.where(labels == joining, kept, labels), return_inverse=True)[1]
    means = _means(points, labels, k)
    polished = _k_means(np.vstack([means, points]), np.arange(k))[k:]
    return polished if len(np.unique(polished)) == k else labels


def _means(points: Floats, labels: Ints, k: int) -> Floats:
    members = (np.arange(k)[:, None] == labels).astype(points.dtype)
    return members @ points / members.sum(axis=1, keepdims=True)


def _indicator(labels: Ints, k: int) -> Matrix:
    n = len(labels)
    return sparse.csr_array((np.ones(n), labels, np.arange(n + 1)), shape=(n, k))


def measured(graph: Matrix, labels: Ints, k: int) -> Cut:
    owners = np.repeat(labels, np.diff(graph.indptr))
    sizes = np.bincount(owners, graph.data, k)
    crossing = graph.data[owners != labels[graph.indices]].sum() / sizes.sum()
    sizes = sizes / sizes.sum()
    return Cut(labels, float(crossing / (1 - sizes @ sizes)), float(entr(sizes).sum() / np.log(k)))
