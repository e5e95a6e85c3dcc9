"""Low-rank representation of points that are known by their inner products."""

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.solvers.solution import Solution


def kernel_lrr(eigenvalues: Floats, eigenvectors: Floats, lam: float) -> Solution:
    """Minimise `1/2 sum_i ||x_i - sum_j Z_ij x_j||^2 + lam ||Z||_*`.

    With the kernel `V diag(s) V^T`, the minimiser is `V diag(max(1 - lam / s, 0)) V^T`.
    """
    kept = eigenvalues > lam
    factor = eigenvectors[:, kept] * np.sqrt(1 - lam / eigenvalues[kept])
    return Solution(factor @ factor.T, "closed form")
