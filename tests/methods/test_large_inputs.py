"""The routes that many samples take. Most tests lower the size at which those begin."""

import hashlib

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge

from lglrr_cli import AutoCluster, LocalLSR
from lglrr_cli.datasets.benchmarks.synthetic import Subspaces
from lglrr_cli.neighbours.copies import copy_groups
from lglrr_cli.prediction.assignment import checksums
from lglrr_cli.prediction.reference import Reference
from lglrr_cli.samples import Samples, row_numbers
from lglrr_cli.solvers.kmeans import k_means
from lglrr_cli.spectral.ncut import normalized_cut
from lglrr_cli.spectral.scores import accuracy

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def subspaces(**settings):
    dataset = Subspaces(**settings).open(None)[0](0)
    return dataset.samples.data, dataset.labels


@pytest.fixture
def approximate(monkeypatch):
    return lambda size: monkeypatch.setattr("lglrr_cli.neighbours.search.EXACT_UP_TO", size)


def test_coefficients_are_the_largest_of_a_ridge_regression_on_the_nearest_lines():
    X, _ = subspaces(per_class=20, noise=0.3, negate=0.5)
    model = LocalLSR(5, n_neighbors=12, n_nonzero=4, lam=0.2).fit(X)
    X = X / np.linalg.norm(X, axis=1, keepdims=True)
    for i in range(0, len(X), 9):
        near = np.argsort(-abs(X @ X[i]))[1:13]
        weights = Ridge(0.2, fit_intercept=False).fit(X[near].T, X[i]).coef_
        expected, kept = np.zeros(len(X)), np.argsort(-abs(weights))[:4]
        expected[near[kept]] = weights[kept]
        assert np.allclose(model.coef_[[i]].toarray(), expected, atol=1e-5)
    assert (model.search_, model.recall_) == ("exact", 1)


@pytest.mark.parametrize("search", ["exact", "approximate"])
def test_subspaces_that_intersect_are_found(search):
    X, truth = subspaces(per_class=500, dimension=6, ambient=9)  # Each pair shares 3 dimensions.
    assert accuracy(truth, LocalLSR(5, search=search).fit_predict(X)) > 0.95


def test_signs_do_not_split_clusters_past_the_size_for_exact_search():
    """Each cluster is a narrow cone and its mirror image, which distance would tell apart."""
    rng, truth = np.random.default_rng(0), np.arange(10_200) % 4
    X = rng.normal(size=(4, 12))[truth] + 0.3 * rng.normal(size=(len(truth), 12))
    X *= rng.choice([-1, 1], (len(X), 1))
    model = LocalLSR(4).fit(X[:10_100])
    assert model.search_ == "approximate" and 0.8 < model.recall_ < 1
    assert accuracy(truth, np.r_[model.labels_, model.predict(X[10_100:])]) > 0.99


def test_small_clusters_outside_the_leading_axes_are_found():
    """The 16 large clusters fill 80 dimensions, and the search starts with 64."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(24), [150] * 16 + [40] * 8)
    spreads = np.where(np.arange(300) // 5 == truth[:, None], 1, 0.03)
    X = spreads * rng.normal(size=spreads.shape)
    assert accuracy(truth, LocalLSR(24, search="approximate").fit_predict(X)) > 0.995


def test_clean_planes_get_enough_links_to_hold_together():
    X, truth = subspaces(classes=3, per_class=400, dimension=2)
    assert accuracy(truth, LocalLSR(3).fit_predict(X)) == 1
    assert accuracy(truth, LocalLSR(3, n_nonzero=5).fit_predict(X)) < 0.9


def test_a_spare_eigenvector_keeps_a_small_part_from_taking_a_cluster():
    """Of three equal clusters two are close, and the third has a loosely tied corner."""
    parts = np.repeat([0, 1, 2, 3], [100, 100, 88, 12])
    ties = [[1, 0.03, 0.001, 0], [0.03, 1, 0.001, 0], [0.001, 0.001, 1, 0.005], [0, 0, 0.005, 1]]
    affinity, truth = np.array(ties)[parts][:, parts], np.minimum(parts, 2)
    assert accuracy(truth, normalized_cut(affinity, 3, "unit", 0)) < 0.7
    assert accuracy(truth, normalized_cut(affinity, 3, "unit", 0, spare=1)) == 1


def test_clusters_are_rounded_from_a_sample():
    truth = np.arange(30_000) % 7
    points = np.eye(7)[truth] + np.random.default_rng(0).normal(0, 0.1, (len(truth), 7))
    assert accuracy(truth, k_means(points, 7, seed=0, starts=3)) == 1


def test_auto_says_that_its_search_was_approximate(approximate):
    approximate(300)
    X, truth = make_moons(3000, noise=0.03, random_state=0)  # More than its sample.
    model = AutoCluster(2).fit(X)
    assert model.search_ == "approximate" and model.recall_ > 0.9
    assert accuracy(truth, model.labels_) == 1


@pytest.mark.parametrize("geometry", ["distance", "angle"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_support_is_that_of_the_exact_search_where_recall_is_full(approximate, geometry, form):
    X, truth = subspaces(per_class=14, noise=0.5)

    def support():
        reference = Reference(form(X[5:]), truth[5:], geometry)
        return [*reference.own, *reference.judge(form(X[:5]))]

    exact = support()
    approximate(40)
    assert all(np.allclose(*pair) for pair in zip(support(), exact, strict=True))


def test_support_among_many_bases_is_that_of_the_exact_search(monkeypatch):
    bases, labels = (
        np.linalg.qr(np.random.default_rng(0).normal(size=(60, 9, 2))).Q,
        np.arange(55) % 3,
    )

    def support():
        reference = Reference(bases[5:], labels, "subspace")
        return [*reference.own, *reference.judge(bases[:5])]

    exact = support()
    monkeypatch.setattr("lglrr_cli.neighbours.search.BASES_EXACT_UP_TO", 40)
    assert all(np.allclose(*pair) for pair in zip(support(), exact, strict=True))


def test_near_copies_are_found_among_many(approximate):
    approximate(1000)
    rng = np.random.default_rng(0)
    owners = np.arange(1500).repeat(rng.choice([1, 3], 1500))
    points = rng.normal(size=(1500, 20))[owners] + 1e-3 * rng.normal(size=(len(owners), 20))
    assert accuracy(owners, copy_groups(points)) > 0.99


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, list])
def test_checksums_by_tiles_are_those_that_saved_models_hold(form):
    X = np.random.default_rng(0).integers(0, 2, (1500, 100)) * np.arange(100.0)
    X[7] = 0
    sums = checksums(Samples(form(X), "vectors", row_numbers(len(X)), {3: "unreadable"}))
    assert sums[3] == sums[7] == 0
    for i in (0, 8, 800, 1499):
        places = np.flatnonzero(X[i])
        digest = hashlib.sha256(places.astype("<u4").tobytes() + X[i, places].tobytes()).digest()
        assert sums[i] == int.from_bytes(digest[:8], signed=True)
