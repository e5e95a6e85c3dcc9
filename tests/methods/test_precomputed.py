"""Affinities and distances that were worked out elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat
from scipy.spatial.distance import cdist
from sklearn.cluster import spectral_clustering
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph

from lglrr_cli import KNN, Precomputed, as_estimator
from lglrr_cli.errors import InputError
from lglrr_cli.pairwise import as_pairwise
from lglrr_cli.samples import Samples, row_numbers
from lglrr_cli.spectral.scores import accuracy

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = np.arange(45) % 3
NOISE = np.random.default_rng(0).normal(size=(45, 5))
X = 6 * np.eye(5)[TRUTH] + NOISE
D = cdist(X, X)
W = np.exp(-(D**2) / 20)
MATRICES = {"affinities": W, "distances": D}


def cut(matrix, kind="affinities", k=3, **settings):
    return Precomputed(k, input=kind, **settings).fit(matrix)


def test_affinities_are_cut_as_scikit_learn_cuts_them():
    model = cut(W)
    assert accuracy(spectral_clustering(W, n_clusters=3, random_state=0), model.labels_) == 1
    np.testing.assert_allclose(model.affinity_matrix_, W - np.eye(45))


def test_distances_give_the_graph_of_knn_with_duplicates_merged():
    twice = np.vstack([X, X[:20]])
    model, knn = cut(pairwise_distances(twice), "distances"), KNN(3, normalize=False).fit(twice)
    assert_allclose(model.affinity_matrix_.toarray(), knn.affinity_matrix_.toarray(), rtol=1e-12)
    assert_array_equal(model.labels_, knn.labels_)


@pytest.mark.parametrize("kind", MATRICES)
def test_order_and_scale_do_not_matter_even_without_clusters(kind):
    order, distances = np.random.default_rng(1).permutation(45), cdist(NOISE, NOISE)
    matrix = distances if kind == "distances" else np.exp(-distances)
    shuffled = cut(1e-200 * matrix[np.ix_(order, order)], kind, 8)
    assert accuracy(cut(matrix, kind, 8).labels_[order], shuffled.labels_) == 1


@pytest.mark.parametrize(
    ("kind", "matrix"),
    [
        ("affinities", sparse.coo_matrix(W * (W > 0.2))),
        ("affinities", np.triu(W)),
        ("affinities", TRUTH[:, None] == TRUTH),
        ("affinities", (TRUTH[:, None] == TRUTH) - 1e-17),
        ("distances", np.tril(D)),
        ("distances", (10 * D).astype(np.uint8)),
    ],
)
def test_other_forms_of_a_matrix(kind, matrix):
    assert_array_equal(cut(matrix, kind).labels_, TRUTH)


def test_sparse_distances_give_the_graph_of_the_dense_ones(lglrr):
    nearest = kneighbors_graph(X, 12, mode="distance")
    for stored in nearest, sparse.csr_array(np.tril(D)):
        found, wanted = (cut(one, "distances").affinity_matrix_ for one in (stored, D))
        assert (found != wanted).nnz == 0
    sparse.save_npz("nearest.npz", nearest)
    assert lglrr("cluster", "nearest.npz", "-k3", "--as=distances").exit_code == 0
    assert_array_equal(pd.read_csv("labels.csv")["cluster"], TRUTH)


def test_a_sample_without_links_is_skipped():
    with pytest.warns(UserWarning, match=r"sample 45 \(linked to no other\)"):
        assert_array_equal(cut(sparse.block_diag([W, [[1]]])).labels_, [*TRUTH, -1])


def with_entry(matrix, value):
    changed = matrix.copy()
    changed[4, 7] = value
    return changed


@pytest.mark.parametrize(
    ("kind", "matrix", "message"),
    [
        (None, W, "say what the matrix holds"),
        ("affinities", X, "45 x 5, but affinities need one row and one column"),
        ("affinities", with_entry(W, -0.5), "-0.5 for samples 4 and 7; none may be negative"),
        ("affinities", sparse.csr_array(with_entry(W, np.nan)), "nan for samples 4 and 7"),
        ("affinities", np.eye(45), "nothing to cluster"),
        ("distances", with_entry(D, np.inf), "inf for samples 4 and 7"),
        ("distances", W, "a distance of 1 from itself"),
        ("distances", D * (D < 4), "most distances are zero"),
    ],
)
def test_what_cannot_be_cut_is_refused(kind, matrix, message):
    with pytest.raises(InputError, match=message):
        cut(matrix, kind)


def test_a_stored_distance_of_zero_links_duplicates(lglrr):
    nearest = kneighbors_graph(np.eye(3)[TRUTH], 14, mode="distance")
    assert_array_equal(cut(nearest, "distances").labels_, TRUTH)
    sparse.save_npz("nearest.npz", nearest)
    lglrr("cluster", "nearest.npz", "-k3", "--as=distances")
    assert_array_equal(pd.read_csv("labels.csv")["cluster"], TRUTH)


def test_a_choice_of_samples_takes_both_axes():
    samples = as_pairwise(Samples(D, "vectors", row_numbers(45)), "distances")
    assert_array_equal(samples.take(np.array([9, 2])).data, cdist(X[[9, 2]], X[[9, 2]]))


def test_a_plugin_may_take_distances():
    class Nearest:
        accepts = "distances"

        def fit_predict(self, distances):
            return (distances < 5.5).argmax(axis=1)

    tight = 6 * np.eye(5)[TRUTH] + NOISE / 5
    assert_array_equal(as_estimator(Nearest)().fit_predict(cdist(tight, tight)), TRUTH)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("file", ["matrix.mat", "bare.mat", "named.csv", "numbered.csv"])
def test_cluster_cuts_a_file(lglrr, kind, file):
    matrix, names = MATRICES[kind], [f"s{i}" for i in range(45)]
    savemat("matrix.mat", {"W": matrix, "gnd": TRUTH})
    savemat("bare.mat", {"W": np.triu(matrix)})
    pd.DataFrame(matrix, names, names).sort_index(axis=1).to_csv("named.csv")
    pd.DataFrame(matrix).to_csv("numbered.csv")
    printed = lglrr("cluster", file, "-k", 3, "--as", kind).output
    assert f"the {kind} between 45 samples" in printed
    assert ("accuracy 100.0%" in printed) == (file == "matrix.mat")
    assert_array_equal(pd.read_csv("labels.csv")["cluster"], TRUTH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "holds a symmetric matrix; give --as affinities"),
        ("--method precomputed", "say what W.mat holds"),
        ("--as affinities --method lsr", "use a method such as precomputed"),
        ("--as affinities --features unit", "but gets affinities"),
        ("--as affinities --save-model m.h5", "drop --save-model"),
        ("--as affinities --set n_neighbors=3", "n_neighbors has no effect"),
        ("--as affinities -k auto", "give a number"),
    ],
)
def test_cluster_refuses_what_does_not_suit_a_matrix(lglrr, options, message):
    savemat("W.mat", {"W": W})
    assert message in lglrr("cluster", "W.mat", "-k", 3, *options.split()).stderr
    assert not Path("labels.csv").exists()
