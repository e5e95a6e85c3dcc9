from functools import cache

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lglrr_cli.geometry.grassmann import log
from lglrr_cli.geometry.neighbours import nearest_neighbours
from lglrr_cli.neighbours.tangents import tangent_grams
from lglrr_cli.solvers import local_low_rank as low_rank
from lglrr_cli.solvers.ladm import ladm
from lglrr_cli.solvers.local_admm import diagonalise
from lglrr_cli.solvers.local_low_rank import local_low_rank
from lglrr_cli.solvers.local_sparse import local_sparse
from lglrr_cli.solvers.lrr import kernel_lrr

# d, p, C, and how many sets occur twice
CASES = {
    "regular": (10, 2, 5, 0),
    "two components": (30, 2, 3, 0),
    "more neighbours than dimensions": (4, 1, 7, 0),
    "duplicates": (10, 2, 6, 4),
}


@cache
def problem(case):
    d, p, count, duplicates = CASES[case]
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(2, d, p))[np.arange(14 - duplicates) % 2]
    bases = np.linalg.qr(centres + 0.5 * rng.normal(size=centres.shape)).Q
    bases = np.concatenate([bases, bases[:duplicates]])
    neighbours = nearest_neighbours(bases, count)
    logs = log(bases[:, None], bases[neighbours]).reshape(14, count, -1)
    return logs, logs @ logs.mT, neighbours


@cache
def optimum(case, lam, norm):
    logs, _, neighbours = problem(case)
    w = cp.Variable(neighbours.shape)
    full = cp.vstack([w[i] @ np.eye(14)[near] for i, near in enumerate(neighbours)])
    fit = sum(cp.sum_squares(w[i] @ logs[i]) for i in range(14)) / 2
    penalty = cp.normNuc(full) if norm == "nuclear" else cp.sum(cp.abs(w))
    return cp.Problem(cp.Minimize(fit + lam * penalty), [cp.sum(w, axis=1) == 1]).solve("CLARABEL")


def objective(case, solution, lam, norm):
    logs, _, neighbours = problem(case)
    full = solution.coef.toarray()
    residuals = np.take_along_axis(full, neighbours, axis=1)[:, None] @ logs
    penalty = np.linalg.norm(full, "nuc") if norm == "nuclear" else np.abs(full).sum()
    return np.sum(residuals**2) / 2 + lam * penalty


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("lam", [0.02, 1.0])
@pytest.mark.parametrize(("solver", "norm"), [(local_low_rank, "nuclear"), (local_sparse, "l1")])
def test_admm_reaches_the_optimum_and_its_gap_bounds_the_error(case, lam, solver, norm):
    _, grams, neighbours = problem(case)
    rows, best = diagonalise(grams), optimum(case, lam, norm)
    assert rows.is_singular == (case in ("duplicates", "more neighbours than dimensions"))
    for max_iter in (1, 3, 12, 1000):
        solution = solver(rows, neighbours, lam, 1e-4, max_iter)
        value = objective(case, solution, lam, norm)
        assert_allclose(solution.coef.sum(axis=1), 1)
        assert -1e-6 <= (value - best) / value <= solution.gap + 1e-6
        assert not solution.converged or solution.gap <= 1e-4
    assert solution.converged
    assert value == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("case", ["regular", "more neighbours than dimensions", "duplicates"])
def test_ladm_reaches_the_optimum(case):
    _, grams, neighbours = problem(case)
    solution = ladm(grams, neighbours, 1.0, 1e-4, 100_000)
    assert solution.converged
    assert solution.gap is None
    best = optimum(case, 1.0, "nuclear")
    assert objective(case, solution, 1.0, "nuclear") == pytest.approx(best, rel=1e-3)


def test_blocks_are_feasible_and_claim_no_gap():
    _, grams, neighbours = problem("regular")
    solution = local_low_rank(diagonalise(grams), neighbours, 1.0, 1e-4, 1000, 0, block_size=4)
    assert (solution.solver, solution.gap, solution.converged) == ("blocks", None, True)
    assert_allclose(solution.coef.sum(axis=1), 1)
    value = objective("regular", solution, 1.0, "nuclear")
    assert optimum("regular", 1.0, "nuclear") < value <= solution.history["objective"][-1]


@pytest.mark.parametrize("lam", [0.02, 1.0, 30.0])
def test_descent_on_a_wide_block_brackets_the_optimum_of_admm(lam):
    bases = np.linalg.qr(np.random.default_rng(0).normal(size=(120, 12, 2))).Q
    neighbours = nearest_neighbours(bases, 10)
    rows = diagonalise(tangent_grams(bases, neighbours)[:25])
    columns = np.unique(neighbours[:25], return_inverse=True)[1]
    descent = low_rank._descend(rows, columns, lam, 1e-4, 25)
    admm = low_rank._admm(rows, columns, lam, 1e-7, 5000)
    assert descent.converged
    assert admm.converged
    assert descent.bounds[-1] <= admm.objectives[-1]
    full = np.zeros((25, 120))
    np.put_along_axis(full, columns, descent.weights, axis=1)
    assert_allclose(full.sum(axis=1), 1)
    value = rows.values(descent.weights).sum() + lam * np.linalg.norm(full, "nuc")
    assert value == pytest.approx(descent.objectives[-1])
    assert value == pytest.approx(admm.objectives[-1], rel=1e-4)


def test_kernel_lrr_is_the_minimiser():
    points = np.random.default_rng(0).normal(size=(9, 6))
    z = cp.Variable((9, 9))
    cost = cp.sum_squares(points - z @ points) / 2 + 2 * cp.normNuc(z)
    cp.Problem(cp.Minimize(cost)).solve("CLARABEL")
    assert np.abs(z.value).max() > 0.1
    assert_allclose(kernel_lrr(*np.linalg.eigh(points @ points.T), 2).coef, z.value, atol=1e-3)
