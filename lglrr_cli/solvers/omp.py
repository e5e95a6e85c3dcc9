"""Orthogonal matching pursuit of every sample over the others, a tile of samples at a time."""

from functools import partial

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.solvers.atoms import Atoms, sparse_rows, stack_histories
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map, slices

# An atom whose cosine with the residual is below this adds only rounding error.
_ORTHOGONAL = 1e-7


def solve_omp(atoms: Atoms, n_nonzero: int, tol: float, map: Map = map) -> Solution:
    """Greedily minimise `||x_i - c X||` over c with `c_i = 0` and at most `n_nonzero` entries.

    A sample stops once its residual is `tol` of its length. The history is the mean squared
    residual, relative to that length, after each atom.
    """
    n, d = atoms.exact.shape
    steps = max(min(n_nonzero, n - 1, d), 1)
    tiles = slices(n, min(256, 2**23 // (steps * d)))
    rows, residuals = zip(*map(partial(_pursue, atoms, steps, tol), tiles), strict=True)
    history = {"residual": (stack_histories(residuals).sum(axis=0) / n).tolist()}
    return Solution(sparse.vstack(rows, format="csr"), "omp", history=history)


def _pursue(atoms: Atoms, steps: int, tol: float, tile: slice) -> tuple[Matrix, list[float]]:
    residual = atoms.exact[tile].copy()
    size, d = residual.shape
    left = np.linalg.norm(residual, axis=1)
    lengths = np.where(left > 0, left, 1)
    # Column 0 is the sample itself, which is barred like the atoms that it already has.
    taken = np.repeat(np.arange(tile.start, tile.stop)[:, None], steps + 1, axis=1)
    # The chosen atoms are `triangle^T basis`, and the sample's projection `parts basis`.
    basis, parts = np.zeros((size, steps, d)), np.zeros((size, steps))
    triangle = np.tile(np.eye(steps), (size, 1, 1))
    history = []
    for step in range(steps):
        active = left > tol * lengths
        directions = residual * (active / np.where(active, left, 1))[:, None]
        best = taken[:, step + 1] = _best_atoms(atoms, directions, taken[:, : step + 1])
        atom = atoms.exact[best]
        floor = _ORTHOGONAL * np.linalg.norm(atom, axis=1)
        active &= (np.abs(np.vecdot(atom, directions)) > floor) & (best != taken[:, 0])
        overlap = basis[:, :step] @ atom[:, :, None]
        atom -= (overlap.mT @ basis[:, :step])[:, 0]
        height = np.where(active, np.linalg.norm(atom, axis=1), 1)
        triangle[:, :step, step], triangle[:, step, step] = overlap[:, :, 0], height
        basis[:, step] = atom * (active / height)[:, None]
        parts[:, step] = np.vecdot(basis[:, step], residual)
        residual -= parts[:, step, None] * basis[:, step]
        left = np.linalg.norm(residual, axis=1)
        history.append(float(np.square(left / lengths).sum()))
        if not active.any():
            break
    values = np.linalg.solve(triangle, parts[:, :, None])[:, :, 0]
    return sparse_rows(taken[:, 1:], values, len(atoms)), history


def _best_atoms(atoms: Atoms, directions: Floats, barred: Ints) -> Ints:
    """The atom most correlated with each direction: found in float32, close calls in float64."""
    rows = np.arange(len(directions))
    scores = _scores(directions.astype(np.float32), atoms.rough, barred)
    best = scores.argmax(axis=1)
    highest = scores[rows, best]
    scores[rows, best] = -1
    margin = 2 * np.finfo(np.float32).eps * np.sqrt(directions.shape[1])
    close = (highest - scores.max(axis=1) < margin) & directions.any(axis=1)
    best[close] = _scores(directions[close], atoms.exact, barred[close]).argmax(axis=1)
    return best


def _scores(directions: Floats, dictionary: Floats, barred: Ints) -> Floats:
    scores = directions @ dictionary.T
    np.abs(scores, out=scores)
    np.put_along_axis(scores, barred, -1, axis=1)
    return scores
