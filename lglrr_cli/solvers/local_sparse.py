"""ADMM for `1/2 w B_i w^T + lam ||w||_1` over rows w that sum to one, each by itself.

For such a row, `||w||_1` is one plus twice its negative mass. The solver leaves that constant out,
or with a large `lam` it would hide the first term from the relative gap.
"""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.solvers.local_admm import (
    BALANCING_ITERATIONS,
    OVER_RELAXATION,
    AffineRows,
    Bracketed,
    assemble,
    balancing_factor,
)
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import Map, slices

_ROWS_PER_TILE = 256


def local_sparse(
    rows: AffineRows, neighbours: Ints, lam: float, tol: float, max_iter: int, map: Map = map
) -> Solution:
    pieces = [np.r_[tile] for tile in slices(len(neighbours), _ROWS_PER_TILE)]
    solved = map(partial(_solve_rows, lam, tol, max_iter), [rows.take(piece) for piece in pieces])
    return assemble(neighbours, pieces, list(solved), is_exact=True)


def _solve_rows(lam: float, tol: float, max_iter: int, rows: AffineRows) -> Bracketed:
    n, _, count = rows.axes.shape
    copy, scaled_multiplier = np.full((n, count), 1 / count), np.zeros((n, count))
    best, upper, lower = copy.copy(), rows.offsets.copy(), np.zeros(n)
    rho = _first_rho(rows.curvatures)
    # A row that its neighbours represent exactly has an optimum of zero, and no relative gap.
    margin = 1e-3 * rows.offsets.sum() + 1e-9 * n
    objectives, bounds = [], []
    for iteration in range(1, max_iter + 1):
        weights, data_terms = rows.nearest(copy - scaled_multiplier, rho)
        moved = scaled_multiplier + OVER_RELAXATION * weights + (1 - OVER_RELAXATION) * copy
        scaled_multiplier = np.clip(moved, -2 * lam / rho, 0)
        previous, copy = copy, moved - scaled_multiplier

        # The copy has exact zeros, which matters when `lam` is large.
        rescaled = copy / np.maximum(copy.sum(axis=1, keepdims=True), 0.5)
        rescaled += (1 - rescaled.sum(axis=1, keepdims=True)) / count
        for candidate, values in ((weights, data_terms), (rescaled, rows.values(rescaled))):
            values = values - 2 * lam * np.minimum(candidate, 0).sum(axis=1)
            better = values < upper
            best[better], upper[better] = candidate[better], values[better]
        lower = np.maximum(lower, _lower_bounds(rows, rho * scaled_multiplier, lam))
        objectives.append(lam * n + upper.sum())
        bounds.append(lam * n + lower.sum())
        if converged := bool(np.sum(upper - lower) <= tol * (upper.sum() + margin)):
            break
        if iteration in BALANCING_ITERATIONS:
            residuals = np.linalg.norm([weights - copy, copy - previous], axis=2, keepdims=True)
            factor = balancing_factor(*residuals + 1e-15)
            rho *= factor
            scaled_multiplier /= factor
    return Bracketed(best, objectives, bounds, converged)


def _first_rho(curvatures: Floats) -> Floats:
    """The geometric mean of a row's least and greatest curvature, which suits a quadratic best."""
    greatest = curvatures.max(axis=1, keepdims=True, initial=1e-12)
    candidates = np.hstack([np.where(curvatures > 0, curvatures, greatest), greatest])
    return np.sqrt(candidates.min(axis=1, keepdims=True) * greatest)


def _lower_bounds(rows: AffineRows, multipliers: Floats, lam: float) -> Floats:
    """Each row's dual objective, which takes multipliers from `-2 lam` to zero."""
    if rows.is_singular:
        multipliers -= rows.null_part(multipliers)
        multipliers -= multipliers.max(axis=1, keepdims=True)
        multipliers *= 2 * lam / np.maximum(2 * lam, -multipliers.min(axis=1, keepdims=True))
    return rows.minima(multipliers)
