"""The doubly stochastic affinity of Lim, Vidal and Haeffele.

The solution is `A_ij = max(|C_ij| - a_i - b_j, 0) / eta` for prices a and b, which minimise a
smooth dual. L-BFGS finds them.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError

# The error sought in each row's and column's sum, and the error past which A is refused.
_TOLERANCE = 1e-4
_WORST_ERROR = 0.05


def doubly_stochastic(magnitudes: Matrix, eta: float) -> Matrix:
    """The doubly stochastic A that maximises `<magnitudes, A> - eta/2 ||A||^2`, as CSR.

    For a sparse input, A lies on its stored entries and on the diagonal, which keeps the problem
    feasible.
    """
    n = magnitudes.shape[0]
    rows, columns, values = _candidates(magnitudes)
    too_small = InputError(f"eta={eta:g} is too small for coefficients of this size; raise eta")
    if eta < 1e-12 * values.max():
        raise too_small
    dual = _Dual(values / eta, rows, n + columns)
    options = {"gtol": _TOLERANCE, "ftol": 0, "maxcor": 5, "maxls": 100}
    prices = minimize(dual, np.zeros(2 * n), jac=True, method="L-BFGS-B", options=options).x
    weights = dual.surplus(prices)
    kept = weights > 0
    matrix = sparse.csr_array((weights[kept], (rows[kept], columns[kept])), shape=(n, n))
    if max(np.abs(matrix.sum(axis=axis) - 1).max() for axis in (0, 1)) > _WORST_ERROR:
        raise too_small
    return matrix


def _candidates(magnitudes: Matrix) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values of the entries that A may use."""
    n = magnitudes.shape[0]
    if not sparse.issparse(magnitudes):
        rows, columns = np.indices((n, n)).reshape(2, -1)
        return rows, columns, magnitudes.ravel()
    stored = sparse.coo_array(magnitudes)
    missing = np.setdiff1d(np.arange(n), stored.row[stored.row == stored.col])
    values = np.r_[stored.data, np.zeros(len(missing))]
    return np.r_[stored.row, missing], np.r_[stored.col, missing], values


class _Dual:
    """The dual's value and gradient, at the rows' and the columns' prices end to end.

    Few entries are positive. It sums over those that were within a margin of it at some earlier
    prices, and looks at all again only once the prices have moved by that much. The margin
    shrinks with the steps.
    """

    def __init__(self, gains: Floats, rows: Ints, columns: Ints) -> None:
        self.entries = self.near = gains, rows, columns
        self.screened_at: Floats | float = np.inf
        self.latest: Floats | float = 0.0
        self.margin = 0.0

    def surplus(self, prices: Floats) -> Floats:
        gains, rows, columns = self.entries
        return gains - prices[rows] - prices[columns]

    def __call__(self, prices: Floats) -> tuple[float, Floats]:
        if 2 * np.max(self.screened_at - prices) > self.margin:
            self.margin = 20 * np.abs(prices - self.latest).max()
            near = np.flatnonzero(self.surplus(prices) > -self.margin)
            gains, rows, columns = self.entries
            self.near, self.screened_at = (gains[near], rows[near], columns[near]), prices.copy()
        self.latest = prices.copy()
        gains, rows, columns = self.near
        weights = np.maximum(gains - prices[rows] - prices[columns], 0)
        sums = np.bincount(rows, weights, len(prices)) + np.bincount(columns, weights, len(prices))
        return prices.sum() + weights @ weights / 2, 1.0 - sums
