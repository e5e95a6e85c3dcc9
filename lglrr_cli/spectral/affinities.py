"""From coefficients, in which row i represents sample i, to a symmetric affinity."""

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.linalg import unit_rows
from lglrr_cli.spectral.doubly_stochastic import doubly_stochastic
from lglrr_cli.support.tiles import slices


def make_affinity(
    coef: Matrix, kind: str, keep_mass: float | None = None, eta: float | None = None
) -> Matrix:
    """The affinity `kind`: dense for `angular`; `symmetric` and `unit_rows` are as `coef` is."""
    if kind == "angular":
        return _angular(coef.toarray() if sparse.issparse(coef) else coef)
    magnitudes = abs(coef).astype(np.float64, copy=False)
    if kind == "keep_mass" and keep_mass:
        kept = _keep_mass(magnitudes, keep_mass, rescale=True)
        return kept + kept.T
    if kind == "trimmed" and keep_mass:
        magnitudes = _keep_mass(magnitudes, keep_mass, rescale=False)
    if kind == "unit_rows":
        magnitudes = unit_rows(magnitudes)
    if kind == "doubly_stochastic" and eta:
        magnitudes = doubly_stochastic(magnitudes, eta)
    return (magnitudes + magnitudes.T) / 2


def affinity_memory(kind: str | None, n: int, dense: bool) -> int:
    """About how many more bytes than `symmetric` the affinity needs, by type of coefficients."""
    of_dense = {"keep_mass": 2, "trimmed": 2, "unit_rows": 1, "doubly_stochastic": 6}
    matrices = of_dense if dense else {"angular": 6}
    return 8 * n * n * matrices.get(kind or "", 0)


def _keep_mass(magnitudes: Matrix, share: float, rescale: bool) -> Matrix:
    """In each row, the fewest largest entries that reach `share` of its sum.

    With `rescale` they are divided by the row's largest.
    """
    entries = sparse.csr_array(magnitudes, copy=True)
    lengths = np.diff(entries.indptr)
    width = max(lengths.max(), 1)
    for tile in slices(len(lengths), 2**20 // width):
        values = entries.data[entries.indptr[tile.start] : entries.indptr[tile.stop]]
        stored = np.arange(width) < lengths[tile, None]
        padded = np.zeros(stored.shape)
        padded[stored] = values
        values[:] = _keep_in_rows(padded, share, rescale)[stored]
    entries.eliminate_zeros()
    return entries


def _keep_in_rows(rows: Floats, share: float, rescale: bool) -> Floats:
    falling = np.sort(rows, axis=1)[:, ::-1]
    mass = falling.cumsum(axis=1)
    last = (mass >= share * mass[:, -1:]).argmax(axis=1, keepdims=True)
    # Entries that tie with the last one stay too: no order of the samples should choose.
    kept = (rows >= np.take_along_axis(falling, last, axis=1)) & (rows > 0)
    return np.divide(rows, falling[:, :1] if rescale else 1, out=np.zeros_like(rows), where=kept)


def _angular(coef: Floats) -> Floats:
    """Fourth powers of the cosines between the samples' principal directions in `coef`."""
    # The papers hold samples in columns, so their left singular vectors are these right ones.
    squares, vectors = np.linalg.eigh(coef.T.astype(np.float64) @ coef)
    kept = squares > 1e-8 * squares[-1]
    directions = vectors[:, kept] * squares[kept] ** 0.25
    directions[~coef.any(axis=0)] = 0  # Else their rounding error would grow to unit length.
    directions = unit_rows(directions)
    cosines = directions @ directions.T
    return np.square(np.square(cosines, out=cosines), out=cosines)
