"""What stands for each cluster: its most typical members, and its subspace."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.linalg import squared_lengths, unit_rows
from lglrr_cli.prediction.assignment import Assignment

_ENERGY, _MOST_DIMENSIONS = 0.95, 20


def by_typicality(assignment: Assignment, n_clusters: int) -> list[Ints]:
    """Each cluster's members: first those that are both sure and close, and outliers last."""
    typicality = assignment.confidence / (1 + np.exp(np.clip(assignment.misfits, -30, 30)))
    order = np.lexsort((-typicality, assignment.outliers))
    return [order[assignment.labels[order] == cluster] for cluster in range(n_clusters)]


def subspace(members: Matrix, pixel_mask: Array | None = None) -> Floats:
    """The fewest orthonormal columns, up to 20, that hold 95% of the energy of rows or bases.

    Bases have only the coordinates of `pixel_mask`, but the result has all.
    """
    rows = members.mT.reshape(-1, members.shape[1]) if members.ndim == 3 else unit_rows(members)
    _, values, axes = randomized_svd(rows, min(_MOST_DIMENSIONS, *rows.shape), random_state=0)
    count = np.searchsorted(np.cumsum(values**2), _ENERGY * squared_lengths(rows).sum()) + 1
    if pixel_mask is None:
        return axes[:count].T
    columns = np.zeros((pixel_mask.size, len(axes)))
    columns[pixel_mask.ravel()] = axes.T
    return columns[:, :count]
