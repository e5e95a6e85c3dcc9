"""The elastic net of every sample over the others, solved exactly on growing working sets.

A round takes the residuals of a whole tile against all atoms in one matrix product. That gives
each sample its duality gap, and the atoms to add to its support.
"""

from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import nnls

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.solvers.atoms import Atoms, stack_histories
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map, slices

_NEW_ATOMS = 48
_PIVOTS = 10


def solve_elastic_net(
    atoms: Atoms, gamma: float, tau: float, tol: float, max_iter: int, map: Map = map
) -> Solution:
    """Minimise each `tau ||c||_1 + (1 - tau)/2 ||c||^2 + a_i/2 ||x_i - c X||^2` with `c_i = 0`.

    `a_i = gamma tau / max_j |x_i . x_j|`. The history is the largest relative duality gap.
    """
    n = len(atoms)
    solve = partial(_solve_tile, atoms.exact, gamma, tau, tol, max_iter)
    rows, gaps = zip(*map(solve, slices(n, 128)), strict=True)
    history = stack_histories(gaps).max(axis=0).tolist()
    coef = sparse.vstack(rows, format="csr")
    return Solution(coef, "working sets", history[-1] <= tol, {"gap": history}, history[-1])


def _solve_tile(
    atoms: Floats, gamma: float, tau: float, tol: float, max_iter: int, tile: slice
) -> tuple[Matrix, list[float]]:
    targets = atoms[tile]
    products = targets @ atoms.T
    np.fill_diagonal(products[:, tile], 0)
    nearest = np.abs(products).max(axis=1)
    # Divided by a_i, the penalty is `l1 ||c||_1 + l2/2 ||c||^2`.
    l1 = nearest / gamma
    l2 = l1 * (1 - tau) / tau
    # A sample orthogonal to all others keeps its zeros, and would otherwise fit rounding error.
    active = np.flatnonzero(nearest > 1e-12 * np.linalg.norm(targets, axis=1))
    coef, products = np.zeros_like(products), products[active]
    gaps, history = np.zeros(len(targets)), list[float]()
    while not history or (len(active) and len(history) < max_iter):
        for i, product in zip(active, products, strict=True):
            _improve(coef[i], product, atoms, targets[i], l1[i], l2[i])
        rows = sparse.csr_array(coef[active])
        residuals = targets[active] - rows @ atoms
        products = residuals @ atoms.T
        products[np.arange(len(active)), tile.start + active] = 0
        gaps[active] = _relative_gaps(rows, residuals, products, l1[active], l2[active])
        history.append(float(gaps.max()))
        products, active = products[gaps[active] > tol], active[gaps[active] > tol]
    return sparse.csr_array(coef), history


def _relative_gaps(
    coef: Matrix, residuals: Floats, products: Floats, l1: Floats, l2: Floats
) -> Floats:
    """The duality gap over the objective, with the residual as the dual point."""
    penalty = l1 * abs(coef).sum(axis=1) + l2 / 2 * (coef * coef).sum(axis=1)
    excess = np.abs(products) - l1[:, None]
    conjugate = np.vecdot(np.maximum(excess, 0, out=excess), excess) / (2 * l2)
    gaps = penalty + conjugate - (coef * products).sum(axis=1)
    return np.maximum(gaps, 0) / (penalty + np.vecdot(residuals, residuals) / 2)


def _improve(
    coef: Floats, product: Floats, atoms: Floats, target: Floats, l1: float, l2: float
) -> None:
    """Make `coef` optimal over its support and the atoms nearest the residual, at their signs."""
    support = np.flatnonzero(coef != 0)
    strength = np.abs(product)
    strength[support] = 0
    new = np.flatnonzero(strength > l1)
    count = max(_NEW_ATOMS, len(support) // 2)
    if len(new) > count:
        new = new[strength[new].argpartition(-count)[-count:]]
    working = np.concatenate([support, new])
    if len(working):
        signs = np.sign(np.concatenate([coef[support], product[new]]))
        chosen = atoms[working]
        hessian = chosen @ chosen.T
        # A ridge below the rounding error would leave the matrix indefinite.
        hessian.flat[:: len(working) + 1] += max(l2, 1e-14 * hessian.trace())
        hessian *= signs[:, None] * signs
        coef[working] = signs * _minimize_nonnegative(hessian, signs * (chosen @ target) - l1)


def _minimize_nonnegative(hessian: Floats, linear: Floats) -> Floats:
    """The u >= 0 that minimises `u H u / 2 - linear . u`.

    Block pivoting mostly ends in a few solves, but can cycle; Lawson and Hanson's method cannot.
    """
    free = np.ones(len(linear), dtype=bool)
    for _ in range(_PIVOTS):
        index, point = free.nonzero()[0], np.zeros(len(linear))
        if len(index):
            block = hessian.take(index, axis=0).take(index, axis=1)
            point[index] = linalg.lapack.dposv(block.T, linear[index], 1, 1)[1]
        wrong = np.where(free, point, hessian @ point - linear) < 0
        if not wrong.any():
            return point
        free ^= wrong
    upper = linalg.cholesky(hessian)
    target = linalg.solve_triangular(upper, linear, trans="T")
    return nnls(upper, target, maxiter=30 * len(linear))[0]
