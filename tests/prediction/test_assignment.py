"""Labels, confidence and outliers, for the fit's samples and for new ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.datasets import make_moons
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from lglrr_cli import KNN, LGLRR, EnSC, KMeans
from lglrr_cli.errors import InputError
from lglrr_cli.features import PCA
from lglrr_cli.methods import ESTIMATORS, estimator_class
from lglrr_cli.prediction.reference import Reference
from lglrr_cli.prediction.views import View

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = np.arange(120) % 3
SPANS = np.random.default_rng(0).normal(size=(3, 4, 40))


def make_sets(shift=0):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(120, 4, 4))
    weights[..., 0] += shift  # So that distances find the groups too.
    return weights @ SPANS[TRUTH] + 0.02 * rng.normal(size=(120, 4, 40))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_new_samples_get_the_numbers_of_the_fit(name):
    method = estimator_class(name)
    data = make_sets(5) if "sets" in method.accepts else make_sets(5)[:, 0]
    with pytest.raises(NotFittedError):
        method(3).predict(data)
    model = method(3).fit(data[:60])
    assert_array_equal(model.predict(data), TRUTH)
    again = model.assign(data[:60])
    assert_array_equal(again.confidence, model.confidence_)
    assert_array_equal(again.outliers, model.outliers_)
    assert 0.5 < model.confidence_.min() <= model.confidence_.max() <= 1


def test_the_fits_own_samples_keep_labels_that_their_neighbours_would_not_give():
    noise = np.random.default_rng(0).integers(1, 99, (80, 5))
    model = EnSC(6).fit(noise)
    assert (model.predict(noise + 1e-9) != model.labels_).any()
    assert_array_equal(model.predict(noise.astype(np.float32)), model.labels_)


@pytest.mark.parametrize("method", [EnSC, LGLRR])
def test_foreign_samples_are_outliers_and_keep_a_cluster(method):
    data = make_sets()
    data[[5, 50, 100, 110]] = np.random.default_rng(2).normal(size=(4, 4, 40))
    data = data if method is LGLRR else data[:, 0]
    model = method(3).fit(data[:90])
    new = model.assign(data[90:])
    flagged = set(np.flatnonzero(np.r_[model.outliers_, new.outliers]))
    # Some sets have a fourth direction that is mostly noise, and so fit badly too.
    assert flagged >= {5, 50, 100, 110} and len(flagged) < (15 if method is LGLRR else 6)
    assert set(np.argsort(new.misfits)[-2:]) == {10, 20}
    assert new.labels.min() == 0
    assert {5, 50} <= {i for members in model.typical_ for i in members[-2:]}


def test_a_small_cluster_does_not_excuse_its_members():
    rows = np.r_[np.tile(make_sets()[:, 0], (3, 1)), np.zeros((15, 40))]
    rows += np.random.default_rng(2).normal(0, 0.1, rows.shape)
    labels = np.r_[np.tile(TRUTH, 3), [3] * 15]
    reference = Reference(rows, labels, "angle")
    assert reference.standardised(reference.own.misfits, labels)[-15:].min() > 3


def test_unusable_new_samples():
    sets = list(make_sets())
    model = LGLRR(3).fit(sets[:60])
    new = model.assign([sets[60], 0 * sets[61], sets[62][:2]])
    assert new.labels.tolist() == [0, -1, -1] and list(new.skipped) == [1, 2]
    assert not new.confidence[1:].any() and not new.outliers[1:].any()
    with pytest.raises(InputError, match=r"sample 0 holds NaN or infinity at \[0, 0\]"):
        model.predict([np.nan * sets[0]])
    with pytest.raises(InputError, match="fitted to sets of 40 numbers, but gets sets of 39"):
        model.predict([sets[0][:, 1:]])


def test_subspaces_have_all_coordinates():
    model = LGLRR(3).fit(np.pad(make_sets()[:60], ((0, 0), (0, 0), (2, 0))))
    for found, span in zip(model.subspaces_, SPANS, strict=True):
        assert found.shape == (42, 4) and subspace_angles(found[2:], span.T).max() < 0.05


def test_a_grid_search_over_a_pipeline():
    pipeline, grid = make_pipeline(PCA(12), EnSC(3)), {"ensc__n_clusters": [2, 3]}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2)
    assert search.fit(make_sets()[:, 0], TRUTH).best_params_ == {"ensc__n_clusters": 3}


def test_distances_follow_moons_and_k_means_its_centroids():
    points, moons = make_moons(400, noise=0.05, random_state=0)
    found = KNN(2, normalize=False).fit(points[:300]).predict(points)
    assert_array_equal(found, moons ^ moons[0])
    model = KMeans(4, normalize=False).fit(points[:300])
    means = np.array([points[:300][model.labels_ == c].mean(axis=0) for c in range(4)])
    nearest = np.linalg.norm(points[300:, None] - means, axis=2).argmin(axis=1)
    assert_array_equal(model.predict(points[300:]), nearest)


@pytest.mark.parametrize("geometry", ["angle", "distance", "centroid"])
def test_own_evidence_is_that_without_the_point(geometry):
    rows, truth = make_sets().swapaxes(0, 1).reshape(-1, 40), np.tile(TRUTH, 4)
    rows, truth = np.r_[rows, rows[:60] + rows[60:120]], np.r_[truth, TRUTH[:60]]  # Two tiles.
    others = Reference(np.delete(rows, 370, axis=0), np.delete(truth, 370), geometry)
    assert_allclose(
        Reference(rows, truth, geometry).own.shares[370], others.judge(rows[[370]]).shares[0], 1e-6
    )


@pytest.mark.parametrize("geometry", ["angle", "distance", "centroid"])
def test_sparse_rows_give_the_evidence_of_dense_ones(geometry):
    rows = np.maximum(make_sets()[:, 0], 0)
    thin = sparse.csr_array(rows)
    assert sparse.issparse(View(unit=True)(thin))
    for view in (View(unit=True), View(rows.mean(axis=0), rows.std(axis=0), SPANS[0].T)):
        pairs = [
            (Reference(view(one[:90]), TRUTH[:90], geometry, view), one) for one in (rows, thin)
        ]
        assert_allclose(*(ref.judge(one[90:]).shares for ref, one in pairs), atol=1e-8)
