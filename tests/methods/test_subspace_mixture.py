"""The mixture against densities from SciPy, the closed form of PPCA, and its own laws."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from scipy.special import softmax
from scipy.stats import multivariate_normal

from lglrr_cli import SubspaceMixture
from lglrr_cli.errors import InputError
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.solvers.mixture import Problem
from lglrr_cli.spectral.scores import accuracy

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = np.repeat(range(3), [200, 90, 50])


def flats(offset=0.0, noise=0.02):
    """A line, a plane and a space of four dimensions, in eight."""
    rng = np.random.default_rng(0)
    spans = [np.linalg.qr(rng.normal(size=(8, d))).Q for d in (4, 2, 1)]
    means = offset * rng.normal(size=(3, 8))
    points = np.array([spans[c] @ rng.normal(size=spans[c].shape[1]) for c in TRUTH])
    return points + means[TRUTH] + noise * rng.normal(size=points.shape), spans, means


@pytest.mark.parametrize(("offset", "affine"), [(0, False), (0, True), (0.5, True)])
def test_each_cluster_finds_its_own_subspace(offset, affine):
    points, spans, means = flats(offset)
    model = SubspaceMixture(3, affine=affine).fit(points)
    assert accuracy(TRUTH, model.labels_) > 0.98
    assert [one.shape for one in model.subspaces_] == [one.shape for one in spans]
    for found, mean, span, true in zip(model.subspaces_, model.means_, spans, means, strict=True):
        assert subspace_angles(found, span).max() < 0.03
        assert_allclose(mean - true, span @ span.T @ (mean - true), atol=0.02)


def test_posteriors_are_those_of_the_gaussians():
    points = flats(noise=0.3)[0]
    model = SubspaceMixture(3).fit(points)
    [reference] = model.predictor_.references
    *clusters, noise = reference.mixture
    joint = [
        np.log(share)
        + multivariate_normal(mean, axes.T * (spread - noise) @ axes + noise * np.eye(8)).logpdf(
            reference.view(points)
        )
        for share, mean, axes, spread in zip(*clusters, strict=True)
    ]
    posteriors = model.predict_proba(points)
    assert_allclose(posteriors, softmax(joint, axis=0).T, atol=1e-9)
    assert_allclose(model.confidence_, posteriors.max(axis=1))
    assert_array_equal(model.predict(points + 1e-9), posteriors.argmax(axis=1))
    assert model.confidence_.min() < 0.6
    assert model.confidence_.mean() == pytest.approx(accuracy(TRUTH, model.labels_), abs=0.06)


def test_one_cluster_has_the_closed_form_of_probabilistic_pca():
    rows = np.random.default_rng(0).normal(size=(200, 5)) * [0.8, 0.5, 0.2, 0.15, 0.1]
    fit = Problem(rows, np.ones(200), tol=1e-12).fit(np.ones((1, 1, 200)), np.eye(5)[3:], 100)
    values = np.linalg.eigvalsh(np.cov(rows.T, bias=True))
    assert_allclose(fit.mixture.variances[0], values[3:], rtol=1e-5)
    assert_allclose(fit.mixture.noise, values[:3].mean(), rtol=1e-4)


def test_the_likelihood_never_falls_and_a_weight_is_a_repeat():
    rng, rows = np.random.default_rng(0), flats(noise=0.2)[0]
    counts, start = rng.integers(1, 4, len(rows)), np.eye(3)[rng.integers(3, size=len(rows))].T
    weighed = Problem(rows, counts, tol=0).fit(start[None], np.eye(8)[:2], 25)
    repeated = Problem(rows.repeat(counts, 0), np.ones(counts.sum()), tol=0)
    history = repeated.fit(start.repeat(counts, 1)[None], np.eye(8)[:2], 25).solution.history
    assert_allclose(weighed.solution.history["log-likelihood"], history["log-likelihood"])
    assert np.diff(history["log-likelihood"]).min() > 0


def test_without_axes_it_is_a_mixture_of_blobs():
    points = 6 * np.eye(3)[TRUTH] + np.random.default_rng(0).normal(size=(len(TRUTH), 3))
    model = SubspaceMixture(3, d=0).fit(points)
    assert_array_equal(model.labels_, TRUTH)
    assert_allclose(model.means_, [points[c == TRUTH].mean(axis=0) for c in range(3)], atol=0.01)
    assert [one.shape for one in model.subspaces_] == [(3, 0)] * 3


def test_a_wild_cell_takes_no_cluster():
    points = 6 * np.eye(3)[TRUTH] + np.random.default_rng(0).normal(size=(len(TRUTH), 3))
    points[3, 0] = 1e9
    model = SubspaceMixture(3).fit(points)
    assert accuracy(TRUTH, model.labels_) > 0.99 and model.outliers_[3]


def test_subspaces_that_fill_the_space_are_refused():
    with pytest.raises(InputError, match="lower d"):
        SubspaceMixture(3, d=8).fit(flats()[0])


@pytest.mark.parametrize("method", ["subspace-mixture", "auto"])
def test_a_saved_mixture_gives_its_posteriors(lglrr, method):
    points = flats()[0]
    np.save("old.npy", points[::2])
    lglrr("cluster", "old.npy", "-k", 3, "--method", method, "--save-model", "model.h5")
    [reference] = Model.load(Path("model.h5")).predictor.references
    assert reference.mixture
    assert accuracy(TRUTH[1::2], reference.judge(points[1::2]).shares.argmax(axis=1)) > 0.97


def test_outliers_are_flagged_far_from_the_origin():
    points = flats()[0] + 1e9
    model = SubspaceMixture(3).fit(points[::2])
    assert model.assign(points[1::2]).outliers.mean() < 0.03
    assert model.assign(points[1::2] + 3).outliers.all()


def test_blobs_at_the_origin_are_refused():
    with pytest.raises(InputError, match="turn affine on"):
        SubspaceMixture(3, d=0, affine=False).fit(flats()[0])
