"""Least squares regression of each sample on all the others, in closed form.

With the hat matrix `H = X (X^T X + lam I)^-1 X^T`, LSR2 is H, and LSR1 is `H_ij / (1 - H_ii)`
off the diagonal.
"""

from functools import partial

import numpy as np
from scipy import linalg, sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.samples import as_dense
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import Map, slices


def gram_matrix(rows: Matrix) -> Floats:
    """`rows rows^T` as a dense array. Sparse rows go by tiles, as their product is not sparse."""
    if not sparse.issparse(rows):
        return rows @ rows.T
    rows, columns = sparse.csr_array(rows), sparse.csr_array(rows.T)
    gram = np.empty((rows.shape[0], rows.shape[0]))
    for tile in slices(len(gram), 256):
        gram[tile] = (rows[tile] @ columns).toarray()
    return gram


def smaller_gram(vectors: Matrix) -> Floats:
    """The Gram matrix of the rows or of the columns, whichever are fewer."""
    if max(vectors.max(), -vectors.min()) > 1e140:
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
    tiles = list(map(partial(_largest_products, factor, count), slices(n, 256)))
    columns, values = (np.concatenate(parts).ravel() for parts in zip(*tiles, strict=True))
    hat = sparse.csr_array((values, columns, count * np.arange(n + 1)), shape=(n, n))
    hat = hat + hat.T - hat.T * (hat != 0)
    return Solution(sparse.csr_array(sparse.diags_array(sign / slack) @ hat), "closed form")


def _factor_hat_matrix(vectors: Matrix, gram: Floats, lam: float) -> tuple[Floats, int, Floats]:
    """F and a sign with `H = sign F F^T` off the diagonal, and the diagonal of `I - H`."""
    # A ridge below the Gram matrix's rounding error would leave it indefinite.
    ridge = max(lam, 1e-14 * np.trace(gram))
    lower = linalg.cholesky(gram + ridge * np.eye(len(gram)), lower=True, check_finite=False)
    if len(gram) == vectors.shape[0]:
        factor = np.sqrt(ridge) * linalg.lapack.dtrtri(lower, lower=True)[0].T
        return factor, -1, np.einsum("ij,ij->i", factor, factor)
    factor = linalg.solve_triangular(lower, as_dense(vectors).T, lower=True, check_finite=False).T
    return factor, 1, np.maximum(1 - np.einsum("ij,ij->i", factor, factor), 1e-14)


def _largest_products(factor: Floats, count: int, tile: slice) -> tuple[Ints, Floats]:
    products = factor[tile] @ factor.T
    order = -np.abs(products)
    np.fill_diagonal(order[:, tile], 1)
    columns = np.argpartition(order, count, axis=1)[:, :count].copy()
    return columns, np.take_along_axis(products, columns, axis=1)
