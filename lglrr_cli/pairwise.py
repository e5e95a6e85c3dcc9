"""A square matrix of affinities or distances, in place of the samples themselves."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.samples import PAIRWISE, Dataset, Kind, Samples, as_csr
from lglrr_cli.support.words import dimensions

# What rounding may leave of a zero, as a share of the largest entry. It allows for float32.
ROUNDING = 1e-6


def keeping_zeros(matrix: Any, kind: Kind) -> Any:
    """Sparse distances with each stored zero, which marks a duplicate, made just positive."""
    if kind != "distances" or not sparse.issparse(matrix):
        return matrix
    matrix = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    matrix.data[matrix.data == 0] = np.finfo(np.float64).tiny
    return matrix


def as_pairwise(samples: Samples, kind: Kind) -> Samples:
    """The rows of a matrix as samples of `kind`: checked, symmetric, and with a zero diagonal."""
    matrix: Matrix = as_csr(samples.data) if samples.is_sparse else np.asarray(samples.data, float)
    if matrix.shape != (len(samples), len(samples)):
        raise InputError(
            f"the matrix is {dimensions(matrix.shape)}, but {kind} need one row and one column "
            "for each sample; if the rows are the samples themselves, read them as vectors"
        )
    _check_entries(matrix, kind, samples.names)
    diagonal = matrix.diagonal()
    matrix = matrix - (sparse.diags_array(diagonal) if samples.is_sparse else np.diag(diagonal))
    if kind == "distances" and samples.is_sparse:  # What it does not store is unknown, not zero.
        return replace(samples, data=as_csr(abs(matrix).maximum(matrix.T)), kind=kind)
    matrix = abs(matrix / 2 + matrix.T / 2)
    if kind == "distances" and np.count_nonzero(matrix) < (matrix.size - len(matrix)) / 2:
        raise InputError("most distances are zero; give them all, or store a graph as sparse")
    return replace(samples, data=as_csr(matrix) if samples.is_sparse else matrix, kind=kind)


def pairwise_dataset(dataset: Dataset, kind: Kind) -> Dataset:
    """As `as_pairwise`. A table's columns are matched to its rows by name, if they have theirs."""
    samples = replace(dataset.samples, data=keeping_zeros(dataset.samples.data, kind))
    titles = [str(title) for title in dataset.columns]
    if len(set(titles)) == len(samples) and set(titles) == set(samples.names):
        places = {title: j for j, title in enumerate(titles)}
        order = [places[name] for name in samples.names]
        samples = replace(samples, data=np.asarray(samples.data)[:, order])
    checked = replace(dataset, samples=as_pairwise(samples, kind), columns=())
    if is_symmetric(samples.data) or (kind == "distances" and samples.is_sparse):
        return checked
    return checked.noting("not symmetric, so each pair has the mean of its two entries")


def closeness(distances: Matrix) -> Matrix:
    """Entries that rank each sample's others from the nearest down, with none for itself."""
    if not sparse.issparse(distances):
        return (distances.max() - distances) * (1 - np.eye(len(distances)))
    return 2 * distances.max() * distances.sign() - distances


def require_stated_kind(samples: Samples, taken: Collection[Kind], source: object) -> None:
    """Refuse to guess what a matrix holds, where the methods take one of the kinds `PAIRWISE`."""
    pairs = "--as affinities if large entries mean alike, or --as distances if small ones do"
    if set(taken) <= set(PAIRWISE):
        raise InputError(f"say what {source} holds: give {pairs} (in a config, 'as')")
    if set(taken) & set(PAIRWISE) and samples.kind == "vectors" and is_symmetric(samples.data):
        raise InputError(
            f"{source} holds a symmetric matrix; give {pairs}, or --as vectors to cluster its "
            "rows (in a config, 'as')"
        )


def is_symmetric(matrix: Matrix) -> bool:
    if np.ndim(matrix) != 2 or matrix.shape[0] != matrix.shape[1]:
        return False
    matrix = matrix.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        return bool(abs(matrix - matrix.T).max() <= ROUNDING * abs(matrix).max())


def _check_entries(matrix: Matrix, kind: Kind, names: list[str]) -> None:
    is_sparse = sparse.issparse(matrix)
    values = matrix.data if is_sparse else matrix.ravel()

    def refuse_any(is_wrong: Matrix, cure: str) -> None:
        if is_wrong.any():
            first = is_wrong.argmax()
            if is_sparse:
                i, j = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
            else:
                i, j = divmod(first, len(names))
            pair = f"samples {names[i]} and {names[j]}"
            raise InputError(f"the {kind} hold {values[first]:g} for {pair}; {cure}")

    unrelated = "0" if kind == "affinities" else "a large distance"
    refuse_any(~np.isfinite(values), f"give finite numbers, with {unrelated} for unrelated samples")
    zero = ROUNDING * abs(values).max(initial=0)
    refuse_any(values < -zero, "none may be negative, so take absolute values or shift them")
    # A square root makes much of rounding error, as in distances worked out from a Gram matrix.
    if kind == "distances" and (own := matrix.diagonal().max()) > ROUNDING**-0.5 * zero:
        raise InputError(
            f"a sample is at a distance of {own:g} from itself; set the diagonal to zero, or "
            "if large entries mean alike, read them as affinities"
        )
