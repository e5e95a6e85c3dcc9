"""LSR, DSSC, EnSC and SSC-OMP against independent solvers."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.linear_model import orthogonal_mp
from threadpoolctl import threadpool_limits

from lglrr_cli.errors import InputError
from lglrr_cli.methods.ensc import EnSC
from lglrr_cli.methods.lsr import DSSC, LSR
from lglrr_cli.methods.ssc_omp import SSCOMP
from lglrr_cli.solvers.atoms import as_atoms
from lglrr_cli.solvers.elastic_net import solve_elastic_net
from lglrr_cli.solvers.omp import solve_omp
from lglrr_cli.spectral.scores import accuracy

pytestmark = pytest.mark.filterwarnings("error")
tall_and_wide = pytest.mark.parametrize("shape", [(20, 6), (12, 12), (10, 40)])


def unit_vectors(shape):
    vectors = np.random.default_rng(0).normal(0.5, size=shape)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def peak_memory(method, X):
    tracemalloc.start()
    with threadpool_limits(1):  # Each thread holds a tile.
        method.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def elastic_net_by_cvxpy(X, gamma, tau):
    weights = gamma * tau / np.abs(X @ X.T - np.eye(len(X))).max(axis=1)
    C = cp.Variable((len(X), len(X)))
    fit = cp.sum_squares(np.diag(np.sqrt(weights)) @ (X - C @ X))
    objective = tau * cp.sum(cp.abs(C)) + (1 - tau) / 2 * cp.sum_squares(C) + fit / 2
    cp.Problem(cp.Minimize(objective), [cp.diag(C) == 0]).solve(cp.CLARABEL)
    return C, objective


@tall_and_wide
@pytest.mark.parametrize("variant", [1, 2])
def test_lsr_agrees_with_cvxpy(shape, variant):
    X, C = unit_vectors(shape), cp.Variable((shape[0], shape[0]))
    objective = cp.sum_squares(X - C @ X) + 0.3 * cp.sum_squares(C)
    cp.Problem(cp.Minimize(objective), [cp.diag(C) == 0] if variant == 1 else []).solve(cp.CLARABEL)
    assert np.allclose(LSR(2, lam=0.3, variant=variant).fit(X).coef_, C.value, atol=1e-6)


@pytest.mark.parametrize("shape", [(300, 8), (20, 40)])
def test_dssc_keeps_the_largest_of_lsr_and_their_mirror_images(shape):
    X = unit_vectors(shape)
    full = LSR(2, lam=0.3).fit(X).coef_
    largest = abs(full) >= np.sort(abs(full), axis=1)[:, [-5]]
    kept = DSSC(2, lam=0.3, n_nonzero=5).fit(X).coef_.toarray()
    assert np.allclose(kept, full * (largest | largest.T))


def test_dssc_with_every_coefficient_is_lsr_with_its_affinity():
    X = unit_vectors((40, 10))
    ours, whole = (method(2, lam=0.3, eta=0.1).fit(X).affinity_matrix_ for method in (DSSC, LSR))
    assert abs(ours - whole).max() < 1e-3


@tall_and_wide
@pytest.mark.parametrize(("gamma", "tau"), [(2, 0.5), (50, 0.9), (1000, 0.999)])
def test_ensc_agrees_with_cvxpy(shape, gamma, tau):
    X = unit_vectors(shape)
    C, objective = elastic_net_by_cvxpy(X, gamma, tau)
    best, expected = objective.value, C.value
    model = EnSC(2, gamma=gamma, tau=tau).fit(X)
    C.value = model.coef_.toarray()
    assert objective.value == pytest.approx(best, rel=1e-6)
    assert np.allclose(C.value, expected, atol=2e-3)
    assert model.converged_
    assert model.dual_gap_ <= 1e-6


def test_the_gap_of_an_early_stop_bounds_its_error():
    X = unit_vectors((70, 8))
    C, objective = elastic_net_by_cvxpy(X, 50, 0.9)
    best = objective.value
    early = solve_elastic_net(as_atoms(X), 50, 0.9, tol=1e-9, max_iter=1)
    C.value = early.coef.toarray()
    assert not early.converged
    assert 1e-4 < 1 - best / objective.value <= early.gap


@pytest.mark.parametrize(
    ("shape", "gamma", "tau", "spread", "max_iter"),
    [
        ((260, 70), 5, 0.5, 0, 100),  # With a Gram matrix, in two tiles.
        ((260, 70), 40, 0.5, 0, 2),
        ((180, 12), 40, 1e-3, 0, 100),  # Supports outgrow the Hessian that is kept.
        ((60, 8), 1e7, 0.99, 0, 100),  # The penalty is below float32's rounding error.
        ((40, 70), 40, 0.5, 12, 100),  # So is that of very short samples.
    ],
)
def test_ensc_reports_the_gap_of_its_definition(shape, gamma, tau, spread, max_iter):
    X = unit_vectors(shape)
    X[:3] *= 10.0**-spread
    solution = solve_elastic_net(as_atoms(X), gamma, tau, 1e-6, max_iter)
    C, others = solution.coef.toarray(), 1 - np.eye(len(X))
    weights = gamma * tau / np.abs(X @ X.T * others).max(axis=1, keepdims=True)
    R = X - C @ X
    fit = (weights * R**2).sum(axis=1) / 2
    primal = tau * abs(C).sum(axis=1) + (1 - tau) / 2 * (C**2).sum(axis=1) + fit
    excess = np.maximum(abs(weights * R @ X.T * others) - tau, 0)
    dual = (weights * R * X).sum(axis=1) - fit - (excess**2).sum(axis=1) / (2 * (1 - tau))
    assert solution.gap == pytest.approx((1 - dual / primal).max(), rel=1e-10, abs=1e-8)
    assert solution.converged == (max_iter > 2)
    assert not C.diagonal().any()


# The last has a Gram matrix, which serves only the first steps.
@pytest.mark.parametrize("shape", [(300, 12), (10, 40), (300, 70)])
def test_omp_agrees_with_scikit_learn(shape):
    X = unit_vectors(shape)
    coef = SSCOMP(2, n_nonzero=6).fit(X).coef_.toarray()
    for i in range(0, len(X), 3):
        expected = orthogonal_mp(np.delete(X, i, axis=0).T, X[i], n_nonzero_coefs=6)
        assert np.allclose(coef[i], np.insert(expected, i, 0))


def test_ensc_leaves_float32_once_it_gains_nothing():
    duplicates = np.tile(unit_vectors((24, 70)), (2, 1))
    solution = solve_elastic_net(as_atoms(duplicates), 1e6, 0.999, 1e-6, 100)
    assert solution.converged
    assert len(solution.history["gap"]) <= 3


def test_omp_decides_a_tie_that_float32_cannot():
    angles = np.array([0, 0.5 + 1e-10, -0.5])
    X = np.c_[np.cos(angles), np.sin(angles)]
    assert solve_omp(as_atoms(X), 1, 1e-6).coef[[0]].indices.tolist() == [2]


def test_omp_ranks_residuals_that_are_lost_in_a_float32_gram_matrix():
    X = unit_vectors((80, 70))
    X[40:] = X[:40] + 1e-8 * np.random.default_rng(1).normal(size=(40, 70))
    coef = solve_omp(as_atoms(X), 2, 1e-12).coef.toarray()
    for i, duplicate in enumerate(np.roll(np.arange(80), 40)):
        scores = abs(
            X @ (X[i] - X[i] @ X[duplicate] / (X[duplicate] @ X[duplicate]) * X[duplicate])
        )
        scores[[i, duplicate]] = 0
        assert set(coef[i].nonzero()[0]) == {duplicate, scores.argmax()}


def test_omp_stops_at_an_exact_fit_and_within_the_subspace():
    planes = np.kron(np.eye(2), unit_vectors((8, 2))) @ np.linalg.qr(unit_vectors((9, 4))).Q.T
    coef = solve_omp(as_atoms(planes), 5, 1e-6).coef.toarray()
    assert np.allclose(coef @ planes, planes)
    assert ((coef != 0).sum(axis=1) == 2).all()
    assert not coef[:8, 8:].any()


@pytest.mark.parametrize(("size", "d", "noise"), [(30, 1, 0.02), (30, 2, 0), (300, 3, 0.1)])
def test_omp_holds_lines_planes_and_crowded_subspaces_together(size, d, noise):
    rng, truth = np.random.default_rng(0), np.arange(3).repeat(size)
    X = (rng.normal(size=(3, size, d)) @ rng.normal(size=(3, d, 30))).reshape(-1, 30)
    X += noise * rng.normal(size=X.shape)
    assert accuracy(truth, SSCOMP(3, n_pursuits=1).fit_predict(X)) < 0.9
    assert accuracy(truth, SSCOMP(3).fit_predict(X)) >= 0.93


@pytest.mark.parametrize(
    "method", [SSCOMP(3, affinity="angular"), LSR(3, eta=0.1), LSR(3, keep_mass=0.9)]
)
def test_the_memory_estimate_counts_the_affinity(method):
    X = unit_vectors((500, 20))
    assert 0.5 < peak_memory(method, X) / method.resolved().memory(*X.shape) < 1.2


@pytest.mark.parametrize("method", [DSSC(4, n_nonzero=16), EnSC(4, gamma=2, tau=0.99), SSCOMP(4)])
def test_memory_stays_below_one_dense_matrix(method):
    n = 2400
    X = np.kron(np.eye(4), unit_vectors((n // 4, 5)))
    assert peak_memory(method, X) < 8 * n * n
    assert method.coef_.format == method.affinity_matrix_.format == "csr"


@pytest.mark.parametrize("method", [LSR, DSSC, EnSC, SSCOMP])
def test_orthogonal_samples_are_refused_in_any_basis(method):
    for X in (
        np.eye(8),
        np.linalg.qr(unit_vectors((8, 8))).Q,
        np.linalg.qr(unit_vectors((30, 8))).Q.T,
    ):
        with pytest.raises(InputError, match="all coefficients are zero"):
            method(2).fit(X)


def test_dssc_separates_ten_faces_by_default(data_dir):
    yale = loadmat(data_dir / "extended-yale-b" / "YaleB.mat")
    faces, subjects = yale["fea"].T[:640], yale["gnd"][0, :640]
    assert accuracy(subjects, DSSC(10).fit_predict(faces)) > 0.9
