"""Least squares regression of each sample on all the others, in closed form.

With the hat matrix `H = X (X^T X + lam I)^-1 X^T`, LSR2 is H, and LSR1 is `H_ij / (1 - H_ii)`
off the diagonal.
"""

import numpy as np
from scipy import linalg, sparse

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.linalg import gram_matrix, largest_magnitude, ridge_factor
from lglrr_cli.neighbours.graphs import on_neighbours
from lglrr_cli.neighbours.search import NeighbourSearch
from lglrr_cli.samples import as_dense
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import Map


def smaller_gram(vectors: Matrix) -> Floats:
    """The Gram matrix of the rows or of the columns, whichever are fewer."""
    if largest_magnitude(vectors) > 1e140:
        raise InputError("the squares of these values overflow; scale the data, or set normalize")
    gram = gram_matrix(vectors if vectors.shape[0] <= vectors.shape[1] else vectors.T)
    lengths = np.sqrt(gram.diagonal())
    # Else orthogonal samples would be clustered by their rounding errors.
    gram[np.abs(gram) < 1e-14 * np.outer(lengths, lengths)] = 0
    return gram


def solve_lsr(vectors: Matrix, gram: Floats, lam: float, variant: int) -> Solution:
    """Minimise `||X - CX||^2 + lam ||C||^2`; variant 1 holds the diagonal of C at zero."""
    factor, sign, slack = _factor_hat_matrix(vectors, gram, lam)
    coef = factor @ factor.T
    coef *= sign / slack[:, None] if variant == 1 else sign
    np.fill_diagonal(coef, 0 if variant == 1 else 1 - slack)
    return Solution(coef, "closed form")


def solve_truncated_lsr(
    vectors: Matrix, gram: Floats, lam: float, n_nonzero: int, map: Map = map
) -> Solution:
    """LSR1 at the `n_nonzero` largest entries of each row, and at their mirror images."""
    n = vectors.shape[0]
    factor, sign, slack = _factor_hat_matrix(vectors, gram, lam)
    count = min(n_nonzero, n - 1)
    largest = NeighbourSearch(factor, "sign-free", search="exact").among_themselves(count, map)
    hat = on_neighbours(largest.indices, largest.values)
    hat = hat + hat.T - hat.T * (hat != 0)
    return Solution(sparse.csr_array(sparse.diags_array(sign / slack) @ hat), "closed form")


def _factor_hat_matrix(vectors: Matrix, gram: Floats, lam: float) -> tuple[Floats, int, Floats]:
    """F and a sign with `H = sign F F^T` off the diagonal, and the diagonal of `I - H`."""
    # A ridge below the Gram matrix's rounding error would leave it indefinite.
    ridge = max(lam, 1e-14 * np.trace(gram))
    if len(gram) == vectors.shape[0]:
        lower = linalg.cholesky(gram + ridge * np.eye(len(gram)), lower=True, check_finite=False)
        factor = np.sqrt(ridge) * linalg.lapack.dtrtri(lower, lower=True)[0].T
        return factor, -1, np.vecdot(factor, factor)
    factor = ridge_factor(as_dense(vectors), gram, ridge)
    return factor, 1, np.maximum(1 - np.vecdot(factor, factor), 1e-14)
