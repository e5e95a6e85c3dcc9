"""SSC and LRR against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lglrr_cli.errors import InputError
from lglrr_cli.solvers.lrr import solve_lrr
from lglrr_cli.solvers.row_space import row_space
from lglrr_cli.solvers.ssc import coherence, solve_ssc

SHAPES = [(18, 6), (12, 16)]


def samples(shape):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(shape[0], 4)) @ rng.normal(size=(4, shape[1]))
    return (vectors + 0.3 * rng.normal(size=shape)) / np.sqrt(4 * shape[1])


def sparse_coefficients(X, model="noise", alpha=10, affine=False, tol=2e-4, max_iter=50_000):
    return solve_ssc(X, row_space(X), model, alpha, affine, False, tol, max_iter)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("model", ["noise", "outlier"])
@pytest.mark.parametrize("affine", [False, True])
def test_ssc_reaches_the_minimum(shape, model, affine):
    X, C = samples(shape), cp.Variable((shape[0], shape[0]))
    products = np.abs(X @ X.T - np.diag((X**2).sum(axis=1)))
    loss = {
        "noise": cp.sum_squares(X - C @ X) / (2 * products.max(axis=1).min()),
        "outlier": cp.sum(cp.abs(X - C @ X)) / np.abs(X).sum(axis=1).max(),
    }[model]
    objective = cp.sum(cp.abs(C)) + 10 * loss
    constraints = [cp.diag(C) == 0] + [cp.sum(C, axis=1) == 1] * affine
    minimum = cp.Problem(cp.Minimize(objective), constraints).solve(solver=cp.CLARABEL)
    assert np.abs(C.value).max() > 0.1
    for tol, slack in [(1e-5, 1e-4), (2e-4, 3e-3)]:
        solution = sparse_coefficients(X, model, affine=affine, tol=tol)
        C.value = solution.coef
        assert solution.converged
        assert objective.value == pytest.approx(minimum, rel=slack)
        assert all(np.max(constraint.violation()) < 10 * tol for constraint in constraints)


def test_ssc_does_not_stop_short_under_a_large_alpha():
    X = samples((30, 4))
    C = cp.Variable((30, 30))
    exact = cp.Problem(cp.Minimize(cp.sum(cp.abs(C))), [cp.diag(C) == 0, C @ X == X]).solve()
    assert np.abs(sparse_coefficients(X, alpha=1e7).coef).sum() == pytest.approx(exact, rel=0.01)


def test_ssc_does_not_stop_short_far_from_the_origin():
    X, C = 1 + 0.01 * samples((40, 8)), cp.Variable((40, 40))
    objective = cp.sum(cp.abs(C)) + 1e5 / (2 * coherence(X)) * cp.sum_squares(X - C @ X)
    minimum = cp.Problem(cp.Minimize(objective), [cp.diag(C) == 0]).solve(solver=cp.CLARABEL)
    C.value = sparse_coefficients(X, alpha=1e5).coef
    assert objective.value == pytest.approx(minimum, rel=0.02)


@pytest.mark.parametrize("affine", [False, True])
def test_holding_the_slow_directions_leaves_the_minimum_of_ssc(affine):
    X = samples((40, 400))
    held = sparse_coefficients(X, alpha=20, affine=affine, tol=1e-7)
    # The authors' rounds hold nothing.
    plain = solve_ssc(X, row_space(X), "noise", 20, affine, True, 1e-10, 50_000)
    assert held.converged
    assert_allclose(held.coef, plain.coef, atol=1e-4)


def test_a_row_of_ssc_is_the_same_in_any_tile():
    X, rounds = samples((750, 6)), {"affine": True, "tol": 1e-6, "max_iter": 20}
    forward, backward = (sparse_coefficients(rows, **rounds).coef for rows in (X, X[::-1]))
    assert forward.any(axis=1).all()
    assert_allclose(forward, backward[::-1, ::-1], atol=1e-9)


def test_a_sample_orthogonal_to_all_others_does_not_zero_the_coherence():
    assert coherence(np.array([[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])) == pytest.approx(0.6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("lam", [0.4, 1.5])
def test_lrr_reaches_the_minimum_and_its_gap_bounds_the_error(shape, lam):
    X, Z = samples(shape), cp.Variable((shape[0], shape[0]))
    objective = cp.normNuc(Z) + lam * cp.sum(cp.norm(X - Z @ X, axis=1))
    minimum = cp.Problem(cp.Minimize(objective)).solve(solver=cp.SCS, eps=1e-8)
    assert np.abs(Z.value).max() > 0.1
    solution = solve_lrr(row_space(X), lam, 1e-6, 1000)
    Z.value = solution.coef
    assert solution.converged
    assert objective.value == pytest.approx(minimum, rel=2e-6)
    errors = 1 - minimum / np.array(solution.history["objective"])
    assert np.all(errors <= np.array(solution.history["gap"]) + 1e-7)


def test_lrr_of_clean_data_is_the_shape_interaction_matrix():
    X = samples((20, 5)) @ samples((5, 30))
    solution = solve_lrr(row_space(X), 1e4, 1e-6, 100)
    assert_allclose(solution.coef, X @ np.linalg.pinv(X, rtol=1e-10), atol=1e-6)


def test_a_capped_solver_says_so():
    X = samples((18, 6))
    for solution in sparse_coefficients(X, max_iter=3), solve_lrr(row_space(X), 0.4, 1e-6, 3):
        assert (solution.converged, solution.n_iter) == (False, 3)


@pytest.mark.parametrize("scale", [0, 1e-200, 1e200])
def test_values_whose_squares_are_out_of_range_are_refused(scale):
    with pytest.raises(InputError, match="normalize"):
        row_space(samples((5, 8)) * scale)
