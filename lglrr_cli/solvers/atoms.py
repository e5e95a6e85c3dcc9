"""What the sparse solvers share: the samples as a dictionary, and rows of few coefficients."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.linalg import gram_matrix
from lglrr_cli.samples import as_dense
from lglrr_cli.solvers.lsr import smaller_gram
from lglrr_cli.support.tiles import Map, slices

_MOST_GRAM_BYTES = 2**28
# A product of shorter samples is about as quickly computed as looked up.
_LEAST_GRAM_WIDTH = 64


@dataclass(frozen=True)
class Atoms:
    """Samples with the input's inner products up to one factor, and a copy in float32."""

    exact: Floats
    rough: Floats

    def __len__(self) -> int:
        return len(self.exact)


def compacted(vectors: Matrix) -> Floats:
    """A copy with the same inner products up to one factor, without needless coordinates."""
    if sparse.issparse(vectors):
        vectors = _dense_equivalent(vectors)
    if not vectors.any():
        raise InputError("the features turn every sample into zeros; change the features")
    used = vectors.compress(vectors.any(axis=0), axis=1) / max(vectors.max(), -vectors.min())
    if used.shape[1] > 2 * len(used):
        used = linalg.qr(used.T, mode="raw", check_finite=False)[1].T
    return np.ascontiguousarray(used)


def _dense_equivalent(vectors: Matrix) -> Floats:
    """The used columns, or where those are many a Cholesky factor of the Gram matrix."""
    used = vectors[:, np.unique(vectors.indices)]
    if used.shape[1] <= 2 * used.shape[0]:
        return as_dense(used)
    gram = gram_matrix(used / abs(used).max())
    factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, lower=True, overwrite_a=True)
    return np.tril(factor[:, :rank])[pivots.argsort()]


def energies(vectors: Matrix) -> Floats:
    """The squared singular values up to one factor, in falling order."""
    return np.linalg.eigvalsh(smaller_gram(compacted(vectors)))[::-1]


def as_atoms(vectors: Matrix) -> Atoms:
    """`vectors` in few coordinates, scaled so that the longest has unit length."""
    exact = compacted(vectors)
    exact /= np.sqrt(np.vecdot(exact, exact).max())
    return Atoms(exact, exact.astype(np.float32))


def gram_bytes(n_samples: int, sample_size: int, itemsize: int) -> int:
    """The memory that `gram_if_useful` takes."""
    size = itemsize * n_samples**2
    return size if size <= _MOST_GRAM_BYTES and sample_size >= _LEAST_GRAM_WIDTH else 0


def gram_if_useful(rows: Floats, map: Map) -> Floats | None:
    """All inner products of `rows`, unless those are many or the rows short."""
    n, d = rows.shape
    if not gram_bytes(n, d, rows.itemsize):
        return None
    gram, tiles = np.empty((n, n), rows.dtype), slices(n, 256)
    for tile, block in zip(tiles, map(partial(_with_earlier, rows), tiles), strict=True):
        gram[tile, : tile.stop] = block
        gram[: tile.start, tile] = block[:, : tile.start].T
    return gram


def _with_earlier(rows: Floats, tile: slice) -> Floats:
    return rows[tile] @ rows[: tile.stop].T


def sparse_rows(columns: Ints, values: Floats, n_columns: int) -> Matrix:
    """The CSR array with `values[i]` at `columns[i]` in row i, without the zeros."""
    stored = values != 0
    starts = np.r_[0, stored.sum(axis=1).cumsum()]
    return sparse.csr_array((values[stored], columns[stored], starts), (len(values), n_columns))
