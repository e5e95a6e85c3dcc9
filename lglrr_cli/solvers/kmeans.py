"""k-means for dense points. On an embedding, scikit-learn's takes longer to set up than to run."""

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import kmeans_plusplus

from lglrr_cli.arrays import Floats, Ints, Matrix

_MOST_ROUNDS = 100
# Among more points than this, and than this many a cluster, a sample finds the means as well.
_SAMPLE, _SAMPLE_A_CLUSTER = 10_000, 200


def k_means(
    points: Floats, k: int, seed: int, starts: int = 1, weights: Floats | None = None
) -> Ints:
    """The tightest k clusters from so many starts of k-means++. None is empty."""
    rng, step = np.random.RandomState(seed), sample_step(len(points), k)
    points = points - points.mean(axis=0)
    weights = np.ones(len(points)) if weights is None else weights
    some, own = points[::step], weights[::step]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        seeds = [
            kmeans_plusplus(some, k, sample_weight=own, random_state=rng) for _ in range(starts)
        ]
    tries = (lloyd(some, centres, own) for centres, _ in seeds)
    best = max(tries, key=lambda labels: between_scatter(some, labels, own))
    return best if step == 1 else lloyd(points, means(some, best, own), weights)


def lloyd(points: Floats, centres: Floats, weights: Floats | None = None) -> Ints:
    """Lloyd's rounds from these `centres`."""
    labels = np.full(len(points), -1)
    for _ in range(_MOST_ROUNDS):
        fits = points @ centres.T
        fits -= np.vecdot(centres, centres) / 2
        previous, labels = labels, best_with_none_empty(fits, points)
        if np.array_equal(labels, previous):
            break
        centres = means(points, labels, weights)
    return labels


def best_with_none_empty(fits: Floats, points: Floats) -> Ints:
    """Each point's best column. An empty cluster takes the point that fits its own worst."""
    labels, k = fits.argmax(axis=1), fits.shape[1]
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        misfits = np.vecdot(points, points) / 2 - fits[np.arange(len(labels)), labels]
        is_spare = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(is_spare, misfits, -np.inf).argmax()] = empty
    return labels


def membership(labels: Ints, weights: Floats | None = None) -> Matrix:
    """A row for each cluster, with the weights of its members."""
    n = len(labels)
    entries = np.ones(n) if weights is None else weights
    return sparse.csc_array((entries, labels, np.arange(n + 1)), shape=(labels.max() + 1, n))


def means(points: Matrix, labels: Ints, weights: Floats | None = None) -> Matrix:
    shares = (1 if weights is None else weights) / np.bincount(labels, weights)[labels]
    return membership(labels, shares.astype(points.dtype)) @ points


def between_scatter(centred: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The part of the points' sum of squares that their clusters' means explain."""
    centres = means(centred, labels, weights)
    return float(np.bincount(labels, weights) @ np.vecdot(centres, centres))


def sample_step(n: int, k: int) -> int:
    """Of so many points, only every `step`-th is needed to find k means."""
    return max(n // max(_SAMPLE, _SAMPLE_A_CLUSTER * k), 1)
