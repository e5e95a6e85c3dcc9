"""Which samples are clustered as one, and which tight groups are left as they are."""

import numpy as np
import pytest

from lglrr_cli import KNN, EnSC, KMeans
from lglrr_cli.neighbours.copies import copy_groups
from lglrr_cli.neighbours.search import NeighbourSearch
from lglrr_cli.spectral.scores import accuracy


def bursts(size, noise):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(3, 40, 5)) @ rng.normal(size=(3, 5, 100))).reshape(120, 100)
    X = X.repeat(size, axis=0)
    return X * rng.normal(1, noise, X.shape), np.arange(3).repeat(40 * size)


@pytest.mark.parametrize(("size", "noise"), [(2, 1e-12), (5, 0.04), (20, 0.01)])
def test_a_burst_is_one_sample(size, noise):
    X, truth = bursts(size, noise)
    model = EnSC(3).fit(X)
    assert 115 <= len(model.reference_) <= 120
    assert np.array_equal(model.labels_, truth)


def test_exact_merges_only_identical_samples():
    X = bursts(2, 1e-3)[0]
    assert len(KMeans(3, merge_duplicates="exact").fit(np.vstack([X, X])).reference_) == len(X)


@pytest.mark.parametrize("sizes", [[5] * 20, [30] * 3, [300, 30, 10], [8] * 10 + [1] * 3])
def test_tight_clusters_are_no_copies(sizes):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = rng.normal(size=(len(sizes), 8))[truth] + 0.01 * rng.normal(size=(len(truth), 8))
    model = KMeans(len(sizes)).fit(X)
    assert len(model.reference_) == len(X)
    assert accuracy(truth, model.labels_) == 1


def test_rows_that_agree_in_one_large_column_are_no_copies():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(200, 4)), 1000 * rng.integers(1, 50, 200)]
    assert len(KNN(2).fit(X).reference_) == 200


@pytest.mark.parametrize("d", [1, 2, 3, 20])
def test_random_points_are_no_copies(d):
    assert copy_groups(np.random.default_rng(0).normal(5, 1, (300, d))).max() == 299


def test_a_large_input_without_copies_is_only_probed(monkeypatch):
    asked, search = [], NeighbourSearch.query
    monkeypatch.setattr(
        NeighbourSearch, "query", lambda self, X, n: asked.append(len(X)) or search(self, X, n)
    )
    monkeypatch.delattr(NeighbourSearch, "among_themselves")
    copy_groups(np.random.default_rng(0).normal(size=(10_000, 10)))
    assert 0 < sum(asked) <= 400


def test_kmeans_tells_magnitudes_apart():
    rng, truth = np.random.default_rng(0), np.arange(3).repeat(30)
    X = np.outer(np.array([1, 5, 20])[truth], [1, 2, 3, 4]) + rng.normal(0, 0.1, (90, 4))
    assert np.array_equal(KMeans(3).fit_predict(X), truth)
