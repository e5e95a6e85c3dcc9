"""The doubly stochastic affinity of Lim, Vidal and Haeffele."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from lglrr_cli.arrays import Floats, Ints, Matrix

# The error allowed in each row's and column's sum.
_TOLERANCE = 1e-4


def doubly_stochastic(magnitudes: Matrix, eta: float) -> Matrix:
    """The doubly stochastic A that maximises `<magnitudes, A> - eta/2 ||A||^2`, as CSR.

    A lies on the stored entries of a sparse input, and on the diagonal, which keeps the problem
    feasible.
    """
    n = magnitudes.shape[0]
    entries = sparse.coo_array(magnitudes + sparse.eye_array(n))
    rows, columns = entries.coords
    gains = (entries.data - (rows == columns)) / eta
    prices = _solve_dual(gains, rows, columns, np.zeros(2 * n))
    weights = gains - prices[rows] - prices[n + columns]
    kept = weights > 0
    return sparse.csr_array((weights[kept], (rows[kept], columns[kept])), shape=(n, n))


def _solve_dual(gains: Floats, rows: Ints, columns: Ints, start: Floats) -> Floats:
    n = len(start) // 2

    def dual(prices: Floats) -> tuple[float, Floats]:
        weights = np.maximum(gains - prices[rows] - prices[n:][columns], 0)
        sums = np.r_[np.bincount(rows, weights, n), np.bincount(columns, weights, n)]
        return prices.sum() + weights @ weights / 2, 1 - sums

    options = {"gtol": _TOLERANCE, "ftol": 0}
    return minimize(dual, start, jac=True, method="L-BFGS-B", options=options).x
