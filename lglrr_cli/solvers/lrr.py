"""Low-rank representation (Liu et al., 2013), of vectors and of points known by a kernel."""

import numpy as np
from scipy.linalg import eigvalsh

from lglrr_cli.arrays import Floats
from lglrr_cli.solvers.proximal import row_threshold, singular_value_threshold
from lglrr_cli.solvers.row_space import RowSpace
from lglrr_cli.solvers.solution import Solution

_RELAXATION = 1.6


def solve_lrr(space: RowSpace, lam: float, tol: float, max_iter: int) -> Solution:
    """Minimise `||Z||_* + lam sum_i ||x_i - (Z X)_i||`, to a relative duality gap of `tol`.

    With `X = U S V^T`, a minimiser is `Z = W U^T` for the W that minimises
    `||W||_* + sum_i ||(U - W)_i lam S||`. ADMM splits that as `W + E = U`; U and the multiplier
    both have singular values up to 1, so a penalty of 1 suits any data. The step of E leaves a
    multiplier Y that is dual feasible once scaled to `||Y||_2 <= 1`; `<Y, U>` is the lower bound.
    """
    basis, scales = space.basis, lam * np.sqrt(space.squares)
    error = row_threshold(basis, scales)
    dual = basis - error
    gaps, objectives = [], []
    for _ in range(max_iter):
        low_rank, nuclear_norm = singular_value_threshold(basis - error + dual, 1)
        misfit = basis - low_rank
        target = _RELAXATION * misfit + (1 - _RELAXATION) * error + dual
        error = row_threshold(target, scales)
        dual = target - error
        objectives.append(nuclear_norm + float(np.linalg.norm(misfit * scales, axis=1).sum()))
        largest = eigvalsh(dual.T @ dual, driver="evd")[-1]
        bound = float(np.vdot(dual, basis) / np.sqrt(max(largest, 1)))
        gaps.append(max(1 - bound / objectives[-1], 0))
        if gaps[-1] < tol:
            break
    history = {"gap": gaps, "objective": objectives}
    return Solution(low_rank @ basis.T, "admm", gaps[-1] < tol, history, gaps[-1])


def kernel_lrr(eigenvalues: Floats, eigenvectors: Floats, lam: float) -> Solution:
    """Minimise `1/2 sum_i ||x_i - sum_j Z_ij x_j||^2 + lam ||Z||_*`.

    With the kernel `V diag(s) V^T`, the minimiser is `V diag(max(1 - lam / s, 0)) V^T`.
    """
    kept = eigenvalues > lam
    factor = eigenvectors[:, kept] * np.sqrt(1 - lam / eigenvalues[kept])
    return Solution(factor @ factor.T, "closed form")
