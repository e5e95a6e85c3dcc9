"""Orthogonal matching pursuit of every sample over the others, a tile of samples at a time."""

from functools import partial

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.solvers.atoms import Atoms, gram_if_useful, sparse_rows
from lglrr_cli.solvers.solution import Solution, stack_histories
from lglrr_cli.support.tiles import Map, slices

# An atom whose cosine with the residual is below this adds only rounding error.
_ORTHOGONAL = 1e-7
# An atom with this cosine to a sample leaves the later ones little but noise to fit.
_CROWDING = 0.95
# Adding a row of the Gram matrix to the scores costs about as much as this many coordinates do.
_ROW_COST = 20


def solve_omp(
    atoms: Atoms, n_nonzero: int, tol: float, n_pursuits: int = 1, map: Map = map
) -> Solution:
    """Greedily minimise `||x_i - c X||` over c with `c_i = 0` and at most `n_nonzero` entries.

    A sample stops once its residual is `tol` of its length. One with several atoms close by gets
    the mean of up to `n_pursuits` pursuits, each of which starts from another of those. The
    history is the first pursuit's mean squared residual, relative to that length, after each atom.
    """
    n, d = atoms.exact.shape
    steps = max(min(n_nonzero, n - 1, d), 1)
    tiles = slices(n, min(256, 2**23 // (steps * d)))
    gram = gram_if_useful(atoms.rough, map)
    solve = partial(_solve_tile, atoms, gram, steps, tol, min(n_pursuits, n - 1))
    rows, residuals = zip(*map(solve, tiles), strict=True)
    history = {"residual": (stack_histories(residuals).sum(axis=0) / n).tolist()}
    return Solution(sparse.vstack(rows, format="csr"), "omp", history=history)


def _solve_tile(
    atoms: Atoms, gram: Floats | None, steps: int, tol: float, n_pursuits: int, tile: slice
) -> tuple[Matrix, list[float]]:
    barred = np.arange(tile.start, tile.stop)[:, None]
    total, first, history = _pursue(atoms, gram, steps, tol, barred)
    rows, counts = np.arange(len(barred)), np.ones(len(barred))
    crowded = _are_close(atoms, barred[:, 0], first)
    for _ in range(n_pursuits - 1):
        if not crowded.any():
            break
        rows, barred = rows[crowded], np.column_stack([barred, first])[crowded]
        coef, first, _ = _pursue(atoms, gram, steps, tol, barred)
        crowded = _are_close(atoms, barred[:, 0], first)
        weights = crowded.astype(float)
        spread = sparse.csr_array((weights, (rows, range(len(rows)))), (len(counts), len(rows)))
        total += spread @ coef
        counts[rows] += weights
    return sparse.csr_array(sparse.diags_array(1 / counts) @ total), history


def _are_close(atoms: Atoms, these: Ints, those: Ints) -> Array:
    a, b = atoms.exact[these], atoms.exact[those]
    return np.vecdot(a, b) ** 2 > _CROWDING**2 * np.vecdot(a, a) * np.vecdot(b, b)


def _pursue(
    atoms: Atoms, gram: Floats | None, steps: int, tol: float, barred: Ints
) -> tuple[Matrix, Ints, list[float]]:
    """The coefficients of the samples `barred[:, 0]`, their first atoms, and the history."""
    residual = atoms.exact[barred[:, 0]]
    size, d = residual.shape
    remaining = _lengths(residual)
    lengths = np.where(remaining > 0, remaining, 1)
    # The atoms that a sample takes are barred too, from column `start` on.
    start = barred.shape[1]
    taken = np.hstack([barred, np.repeat(barred[:, :1], steps, axis=1)])
    # The chosen atoms are `triangle^T basis`, and the sample's projection `parts basis`.
    basis, parts = np.zeros((size, steps, d)), np.zeros((size, steps))
    triangle = np.tile(np.eye(steps), (size, 1, 1))
    history = []
    for step in range(steps):
        active = remaining > tol * lengths
        directions = residual * (active / np.where(active, remaining, 1))[:, None]
        so_far = taken[:, : start + step]
        if gram is None or _ROW_COST * step > d:
            scores = directions.astype(np.float32) @ atoms.rough.T
        else:
            fit = np.linalg.solve(triangle[:, :step, :step], parts[:, :step, None])[:, :, 0]
            scores = _residual_products(gram, barred[:, 0], so_far[:, start:], fit)
        best = taken[:, start + step] = _best_atoms(atoms.exact, directions, scores, so_far)
        atom = atoms.exact[best]
        floor = _ORTHOGONAL * _lengths(atom)
        active &= np.abs(np.vecdot(atom, directions)) > floor
        active &= (best[:, None] != barred).all(axis=1)
        overlap = basis[:, :step] @ atom[:, :, None]
        atom -= (overlap.mT @ basis[:, :step])[:, 0]
        height = np.where(active, _lengths(atom), 1)
        triangle[:, :step, step], triangle[:, step, step] = overlap[:, :, 0], height
        basis[:, step] = atom * (active / height)[:, None]
        parts[:, step] = np.vecdot(basis[:, step], residual)
        residual -= parts[:, step, None] * basis[:, step]
        remaining = _lengths(residual)
        history.append(float(np.square(remaining / lengths).sum()))
        if not active.any():
            break
    values = np.linalg.solve(triangle, parts[:, :, None])[:, :, 0]
    return sparse_rows(taken[:, start:], values, len(atoms)), taken[:, start], history


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.vecdot(rows, rows))


def _residual_products(gram: Floats, samples: Ints, chosen: Ints, fit: Floats) -> Floats:
    """Each residual's products with all atoms, at a scale where they err as `gram` does."""
    weights = np.column_stack([np.ones(len(fit)), -fit])
    weights /= np.abs(weights).sum(axis=1, keepdims=True)
    columns = np.column_stack([samples, chosen])
    return sparse_rows(columns, weights.astype(gram.dtype), len(gram)) @ gram


def _best_atoms(atoms: Floats, directions: Floats, scores: Floats, barred: Ints) -> Ints:
    """The atom most correlated with each direction: by float32 `scores`, close calls in float64."""
    rows = np.arange(len(directions))
    np.abs(scores, out=scores)
    scores[rows[:, None], barred] = -1
    best = scores.argmax(axis=1)
    margin = 2 * np.finfo(np.float32).eps * np.sqrt(directions.shape[1])
    enough = scores[rows, best] - margin
    scores[rows, best] = -1
    close = np.flatnonzero((scores.max(axis=1) > enough) & directions.any(axis=1))
    if len(close):
        scores[close, best[close]] = np.inf
        is_near_best = scores[close] > enough[close, None]
        candidates = np.flatnonzero(is_near_best.any(axis=0))
        exact = np.abs(directions[close] @ atoms[candidates].T)
        best[close] = candidates[np.where(is_near_best[:, candidates], exact, -1).argmax(axis=1)]
    return best
