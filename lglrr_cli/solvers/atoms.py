"""What the sparse solvers share: the samples as a dictionary, and rows of few coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.solvers.lsr import smaller_gram


@dataclass(frozen=True)
class Atoms:
    """Samples with the input's inner products up to one factor, and a copy in float32."""

    exact: Floats
    rough: Floats

    def __len__(self) -> int:
        return len(self.exact)


def compacted(vectors: Floats) -> Floats:
    """A copy with the same inner products up to one factor, without needless coordinates."""
    if not vectors.any():
        raise InputError("the features turn every sample into zeros; change the features")
    used = vectors[:, vectors.any(axis=0)] / np.abs(vectors).max()
    if used.shape[1] > 2 * len(used):
        used = linalg.qr(used.T, mode="raw", check_finite=False)[1].T
    return np.ascontiguousarray(used)


def energies(vectors: Floats) -> Floats:
    """The squared singular values up to one factor, in falling order."""
    return np.linalg.eigvalsh(smaller_gram(compacted(vectors)))[::-1]


def as_atoms(vectors: Floats) -> Atoms:
    """`vectors` in few coordinates, scaled so that the longest has unit length."""
    exact = compacted(vectors)
    exact /= np.linalg.norm(exact, axis=1).max()
    return Atoms(exact, exact.astype(np.float32))


def sparse_rows(columns: Ints, values: Floats, n_columns: int) -> Matrix:
    """The CSR array with `values[i]` at `columns[i]` in row i, without the zeros."""
    stored = values != 0
    starts = np.r_[0, stored.sum(axis=1).cumsum()]
    return sparse.csr_array((values[stored], columns[stored], starts), (len(values), n_columns))


def stack_histories(histories: Sequence[Sequence[float]]) -> Floats:
    """The tiles' histories as rows; a tile that finished early holds its last value."""
    length = max(map(len, histories))
    return np.array([np.pad(own, (0, length - len(own)), mode="edge") for own in histories])
