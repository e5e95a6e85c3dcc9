"""The elastic net of every sample over the others, solved exactly on growing working sets.

A round takes the residuals of a whole tile against all atoms in one matrix product. That gives
each sample its duality gap, and the atoms to add to its support. The product is in float32 while
it only guides the search; the coefficients, and the gap that ends the search, are in float64.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import nnls

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.solvers.atoms import Atoms, gram_bytes, gram_if_useful
from lglrr_cli.solvers.solution import Solution, stack_histories
from lglrr_cli.support.tiles import Map, slices

_NEW_ATOMS = 32
_PIVOTS = 10
# Most searches end sooner. One that does not may be lost in float32's rounding error.
_ROUGH_ROUNDS = 16
_TILE = 256
# A sample keeps its Hessian on at most this many atoms from one round to the next.
_MOST_KEPT = 160


@dataclass(slots=True)
class _Row:
    """One sample's coefficients, under the penalty `l1 ||c||_1 + l2/2 ||c||^2`."""

    sample: int
    l1: float
    l2: float
    support: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    values: Floats = field(default_factory=lambda: np.zeros(0))
    hessian: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """On the first atoms of the support."""


def solve_elastic_net(
    atoms: Atoms, gamma: float, tau: float, tol: float, max_iter: int, map: Map = map
) -> Solution:
    """Minimise each `tau ||c||_1 + (1 - tau)/2 ||c||^2 + a_i/2 ||x_i - c X||^2` with `c_i = 0`.

    `a_i = gamma tau / max_j |x_i . x_j|`. The history is the largest relative duality gap.
    """
    gram = gram_if_useful(atoms.exact, map)
    solve = partial(_solve_tile, atoms, gram, gamma, tau, tol, max_iter)
    rows, gaps = zip(*map(solve, slices(len(atoms), _TILE)), strict=True)
    history = stack_histories(gaps).max(axis=0).tolist()
    coef = sparse.vstack(rows, format="csr")
    return Solution(coef, "working sets", history[-1] <= tol, {"gap": history}, history[-1])


def stored_bytes(n_samples: int, sample_size: int) -> int:
    """The most memory that the Gram matrix and one tile's kept Hessians take."""
    hessians = 8 * min(n_samples, _TILE) * min(n_samples, _MOST_KEPT) ** 2
    return gram_bytes(n_samples, sample_size, itemsize=8) + hessians


def _solve_tile(
    atoms: Atoms,
    gram: Floats | None,
    gamma: float,
    tau: float,
    tol: float,
    max_iter: int,
    tile: slice,
) -> tuple[Matrix, list[float]]:
    targets = atoms.exact[tile]
    products = targets @ atoms.exact.T if gram is None else gram[tile].copy()
    np.fill_diagonal(products[:, tile], 0)
    nearest = np.abs(products).max(axis=1)
    rows = [
        _Row(sample, l1, l1 * (1 - tau) / tau)
        for sample, l1 in enumerate((nearest / gamma).tolist(), tile.start)
    ]
    # A sample orthogonal to all others keeps its zeros, and would otherwise fit rounding error.
    linked = np.flatnonzero(nearest > 1e-12 * np.linalg.norm(targets, axis=1))
    active, products = linked, products[linked]
    gaps, history = np.zeros(len(rows)), list[float]()
    dictionary = atoms.rough
    while len(active) and len(history) < max_iter:
        moved = [
            _improve(rows[i], product, atoms.exact, gram)
            for i, product in zip(active, products, strict=True)
        ]
        gaps[active], products = _check([rows[i] for i in active], dictionary)
        can_gain = (gaps[active[moved]] > tol).any()
        is_over = not can_gain or len(history) + 1 in (_ROUGH_ROUNDS, max_iter)
        if is_over and dictionary is atoms.rough:
            active, dictionary = linked, atoms.exact
            gaps[active], products = _check([rows[i] for i in active], dictionary)
        history.append(float(gaps.max()))
        products, active = products[gaps[active] > tol], active[gaps[active] > tol]
    return _as_matrix(rows, len(atoms)), history or [0.0]


def _as_matrix(rows: list[_Row], n_atoms: int) -> Matrix:
    values = np.concatenate([row.values for row in rows])
    columns = np.concatenate([row.support for row in rows])
    starts = np.cumsum([0, *(len(row.support) for row in rows)])
    return sparse.csr_array((values, columns, starts), (len(rows), n_atoms))


def _check(rows: list[_Row], atoms: Floats) -> tuple[Floats, Floats]:
    """Each duality gap over its objective, and the dual point's products with all atoms.

    That point is the residual. The products have the precision of `atoms`.
    """
    samples = [row.sample for row in rows]
    l1, l2 = np.array([(row.l1, row.l2) for row in rows]).T
    coef = _as_matrix(rows, len(atoms))
    residuals = atoms[samples] - coef.astype(atoms.dtype, copy=False) @ atoms
    products = residuals @ atoms.T
    products[np.arange(len(rows)), samples] = 0
    owners = np.arange(len(rows)).repeat(np.diff(coef.indptr))
    by_row = partial(np.bincount, owners, minlength=len(rows))
    penalty = l1 * by_row(np.abs(coef.data)) + l2 / 2 * by_row(coef.data**2)
    excess = np.abs(products)
    excess -= l1[:, None].astype(atoms.dtype)
    conjugate = np.vecdot(np.maximum(excess, 0, out=excess), excess) / (2 * l2)
    gaps = penalty + conjugate - by_row(coef.data * products[owners, coef.indices])
    squares = np.vecdot(residuals, residuals, dtype=np.float64)
    return np.maximum(gaps, 0) / np.maximum(penalty + squares / 2, np.finfo(float).tiny), products


def _improve(row: _Row, product: Floats, atoms: Floats, gram: Floats | None) -> bool:
    """Make `row` optimal over its support and the atoms nearest the residual, at their signs.

    Returns whether a new atom entered.
    """
    strength = np.abs(product)
    strength[row.support] = 0
    new = (strength > row.l1).nonzero()[0]
    count = max(_NEW_ATOMS, len(row.support) // 2)
    if len(new) > count:
        new = new[strength[new].argpartition(-count)[-count:]]
    working = np.concatenate([row.support, new])
    if not len(working):
        return False
    signs = np.sign(np.concatenate([row.values, product[new]]))
    hessian, linear = _quadratic(row, working, atoms, gram)
    kept, row.values, block = _minimize_at_signs(hessian, linear - row.l1 * signs, signs)
    has_entered = len(kept) > 0 and kept[-1] >= len(row.support)
    row.support = working[kept]
    row.hessian = np.ascontiguousarray(block[:_MOST_KEPT, :_MOST_KEPT])
    return bool(has_entered)


def _quadratic(
    row: _Row, working: Ints, atoms: Floats, gram: Floats | None
) -> tuple[Floats, Floats]:
    """The Hessian on `working`, which starts with the support, and the sample's products there."""
    size, known = len(working), len(row.hessian)
    if gram is None:
        chosen = atoms.take(working, axis=0)
        fresh, linear = chosen[known:] @ chosen.T, chosen @ atoms[row.sample]
    else:
        fresh = gram.take((working[known:] * len(gram))[:, None] + working)
        linear = gram[row.sample].take(working)
    hessian = np.empty((size, size))
    hessian[:known, :known], hessian[:known, known:] = row.hessian, fresh[:, :known].T
    hessian[known:] = fresh
    diagonal = hessian.reshape(-1)[:: size + 1]
    # A ridge below the rounding error would leave the matrix indefinite.
    diagonal[known:] += max(row.l2, 1e-14 * diagonal.sum())
    return hessian, linear


def _minimize_at_signs(
    hessian: Floats, linear: Floats, signs: Floats
) -> tuple[Ints, Floats, Floats]:
    """Minimise `u H u / 2 - linear . u` with `signs * u >= 0`: u's support, and u and H on it.

    Block pivoting mostly ends in a few solves, but can cycle; Lawson and Hanson's method cannot.
    """
    free, index, block = np.ones(len(linear), dtype=bool), np.arange(len(linear)), hessian
    for _ in range(_PIVOTS):
        point = np.zeros(len(linear))
        if len(index):
            point[index] = linalg.lapack.dposv(block.T, linear[index], 1)[1]
        wrong = signs * np.where(free, point, hessian.dot(point) - linear) < 0
        if not np.count_nonzero(wrong):
            return index, point[index], block
        free ^= wrong
        index = free.nonzero()[0]
        block = hessian.take(index, axis=0).take(index, axis=1)
    upper = linalg.cholesky(hessian)
    target = linalg.solve_triangular(upper, linear, trans="T")
    point = signs * nnls(upper * signs, target, maxiter=30 * len(linear))[0]
    index = point.nonzero()[0]
    return index, point[index], hessian[np.ix_(index, index)]
