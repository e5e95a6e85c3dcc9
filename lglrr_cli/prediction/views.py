"""A fitted way to look at rows, as plain data that a saved model can hold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.features.counts import log_counts
from lglrr_cli.linalg import unit_rows
from lglrr_cli.samples import as_dense
from lglrr_cli.support.tiles import slices

# Else the steps would hold several copies of a large table.
_ROWS_A_TILE = 8000


@dataclass(frozen=True, eq=False)
class View:
    """`(rows - centre) / scale @ axes`, then with `unit` each row at unit length.

    Before that, counts go through `log_counts` if there is a `depth`, and other values are held
    between `low` and `high`. Sparse rows stay sparse unless there is a `centre` or `axes`, or
    each column has its own bounds.
    """

    centre: Floats | None = None
    scale: Floats | None = None
    axes: Floats | None = None
    unit: bool = False
    depth: Floats | None = None
    idf: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None

    def __call__(self, rows: Matrix) -> Matrix:
        if sparse.issparse(rows) or len(rows) <= _ROWS_A_TILE:
            return self._tile(rows)
        seen = np.empty((len(rows), self._tile(rows[:1]).shape[1]))
        for tile in slices(len(rows), _ROWS_A_TILE):
            seen[tile] = self._tile(rows[tile])
        return seen

    def _tile(self, rows: Matrix) -> Matrix:
        if self.depth is not None:
            rows = log_counts(rows, self.depth, self.idf)
        if self.low is not None and sparse.issparse(rows) and not np.ndim(self.low):
            rows = sparse.csr_array(rows, dtype=np.float64, copy=True)
            rows.data = rows.data.clip(self.low, self.high)
        elif self.low is not None:
            rows = as_dense(rows).clip(self.low, self.high)
        rows = self._sparse(rows) if sparse.issparse(rows) else self._dense(rows)
        return unit_rows(rows) if self.unit else rows

    def _dense(self, rows: Floats) -> Floats:
        rows = np.asarray(rows, dtype=np.float64)
        if self.centre is not None:
            rows = rows - self.centre
        if self.scale is not None:
            rows = rows / self.scale
        return rows if self.axes is None else rows @ self.axes

    def _sparse(self, rows: Matrix) -> Matrix:
        """The centre is taken off last, so that wide rows are dense only once projected."""
        rows = sparse.csr_array(rows, dtype=np.float64, copy=True)
        if self.scale is not None:
            rows.data /= np.broadcast_to(self.scale, rows.shape[1])[rows.indices]
        if self.axes is not None:
            rows = rows @ self.axes
        if self.centre is None:
            return rows
        origin = self._dense(np.zeros((1, len(self.centre))))
        return (rows.toarray() if sparse.issparse(rows) else rows) + origin
