"""The linearised alternating direction method that the LGLRR paper describes."""

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.solvers.proximal import singular_value_threshold
from lglrr_cli.solvers.solution import Solution

# The first penalty, its growth and the tolerance follow a co-author's solver; the cap is ours.
_FIRST_BETA, _BETA_GROWTH, _LARGEST_BETA = 0.1, 1.9, 1e6


def ladm(grams: Floats, neighbours: Ints, lam: float, tol: float, max_iter: int) -> Solution:
    """Minimise `1/2 sum_i w_i B_i w_i^T + lam ||W||_*` with `W 1 = 1`, W zero off the neighbours.

    The constraints hold only in the limit, so an early stop leaves weight off the neighbours.
    """
    n = len(neighbours)
    support = np.arange(n)[:, None], neighbours
    forbidden = np.ones((n, n))
    forbidden[support] = 0
    eta = np.linalg.eigvalsh(grams).max() ** 2 + n + 1
    beta = _FIRST_BETA
    weights, support_multiplier, sum_multiplier = np.zeros((n, n)), np.zeros((n, n)), np.zeros(n)
    history: dict[str, list[float]] = {"residual": [], "step": [], "objective": []}
    converged = False
    while len(history["step"]) < max_iter and not converged:
        gradient = forbidden * (support_multiplier + beta * weights)
        gradient += (sum_multiplier + beta * (weights.sum(axis=1) - 1))[:, None]
        gradient[support] += np.vecdot(grams, weights[support][:, None])
        previous = weights
        weights, nuclear_norm = singular_value_threshold(
            weights - gradient / (eta * beta), lam / (eta * beta)
        )
        excess, off_support = weights.sum(axis=1) - 1, forbidden * weights
        sum_multiplier += beta * excess
        support_multiplier += beta * off_support

        residual = float(max(np.linalg.norm(excess), np.linalg.norm(off_support)))
        step = float(beta * np.linalg.norm(weights - previous))
        local = weights[support]
        data_term = np.vdot(local, np.vecdot(grams, local[:, None])) / 2
        history["residual"].append(residual)
        history["step"].append(step)
        history["objective"].append(float(data_term + lam * nuclear_norm))
        if step <= tol:
            beta = min(_BETA_GROWTH * beta, _LARGEST_BETA)
            converged = residual <= tol
    return Solution(sparse.csr_array(weights), "ladm", converged, history)
