"""Affinity-BDR (Tang, Lin and Zhang): the affinity is block diagonal, not the coefficients."""

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.linalg import largest_magnitude
from lglrr_cli.solvers.block_penalty import BlockPenalty
from lglrr_cli.solvers.proximal import soft_threshold
from lglrr_cli.solvers.row_space import HatMatrix, RowSpace, precision_for
from lglrr_cli.solvers.solution import Solution

_FIRST_MU, _MU_GROWTH, _LAST_MU = 1e-6, 1.1, 1e30


def solve_affinity_bdr(
    space: RowSpace, n_clusters: int, gamma: float, tol: float, max_iter: int
) -> Solution:
    """Minimise `1/2 ||X - B X||^2 + gamma ||(|B| + |B|^T) / 2||_k` over B with a zero diagonal.

    The paper's augmented Lagrangian for the split `Z = B`, until they differ by less than `tol`.
    `dual` is the multiplier divided by the penalty mu. With many features the objective is near
    zero for wrong partitions too, so the early rounds, and even rounding, decide the labels.
    """
    n, dtype = len(space.basis), precision_for(tol)
    penalty = BlockPenalty(n_clusters)
    coef: Floats = np.zeros((n, n), dtype)
    dual = np.zeros_like(coef)
    threshold: float | Floats = 0.0
    mu = _FIRST_MU
    residuals, penalties = [], []
    for _ in range(max_iter):
        target = HatMatrix(space.root(mu, dtype)).correction(coef - dual)
        target += coef
        soft_threshold(target, threshold, out=coef)
        np.fill_diagonal(coef, 0)
        target -= coef
        difference = np.subtract(target, dual, out=dual)
        residuals.append(largest_magnitude(difference))
        last_mu, mu = mu, min(mu * _MU_GROWTH, _LAST_MU)
        dual = np.multiply(target, last_mu / mu, out=target)
        threshold = penalty.weights(coef, gamma / mu)
        penalties.append(penalty.value)
        if residuals[-1] < tol:
            break
    converged = residuals[-1] < tol
    if not converged:  # The first rounds can leave B all zero, so give its copy Z.
        coef += difference
        np.fill_diagonal(coef, 0)
    history = {"residual": residuals, "block penalty": penalties}
    return Solution(coef.astype(float), "alm", converged, history)
