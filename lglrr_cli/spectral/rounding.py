"""From a spectral embedding with k columns to k clusters."""

import numpy as np
from sklearn.cluster import KMeans

from lglrr_cli.arrays import Floats, Ints

_STARTS = 10
_SAMPLE, _SAMPLE_A_CLUSTER = 10_000, 200


def round_embedding(embedding: Floats, degrees: Floats, rounding: str, seed: int) -> Ints:
    if rounding == "discretize":
        return _discretize(unit_rows(embedding), seed)
    points = unit_rows(embedding) if rounding == "unit" else embedding / np.sqrt(degrees)[:, None]
    k, step = points.shape[1], sample_step(*points.shape)
    best = KMeans(k, n_init=_STARTS, random_state=seed).fit(points[::step])
    return (best if step == 1 else KMeans(k, init=best.cluster_centers_).fit(points)).labels_


def sample_step(n: int, k: int) -> int:
    """Of so many points, only every `step`-th is needed to find k means."""
    return max(n // max(_SAMPLE, _SAMPLE_A_CLUSTER * k), 1)


def unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def _discretize(points: Floats, seed: int) -> Ints:
    """Yu and Shi's rounding: the indicator matrix nearest to a rotation of `points`."""
    firsts = np.random.default_rng(seed).permutation(len(points))[:_STARTS]
    return max((_rotate_from(points, first) for first in firsts), key=lambda fit: fit[0])[1]


def _rotate_from(points: Floats, first: int) -> tuple[float, Ints]:
    k = points.shape[1]
    axes, overlap = [first], np.zeros(len(points))
    for _ in range(k - 1):
        overlap += np.abs(points @ points[axes[-1]])
        axes.append(int(overlap.argmin()))
    rotation, agreement = points[axes].T, 0.0
    while True:
        labels = _best_with_none_empty(points @ rotation)
        sums = np.zeros((k, k))
        np.add.at(sums, labels, points)
        left, singular, right = np.linalg.svd(sums)
        if singular.sum() <= agreement * (1 + 1e-9):
            return agreement, labels
        rotation, agreement = (left @ right).T, singular.sum()


def _best_with_none_empty(fits: Floats) -> Ints:
    labels, k = fits.argmax(axis=1), fits.shape[1]
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        spare = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(spare, fits[:, empty], -np.inf).argmax()] = empty
    return labels
