"""Counts of words, genes or events, whose rows differ in their totals."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import Feature
from lglrr_cli.linalg import unit_rows
from lglrr_cli.parameters import documented
from lglrr_cli.samples import Kind, Samples, Shape


@documented
@dataclass(eq=False, repr=False)
class LogCounts(Feature):
    """Scale each row of counts to the median total, and take log(1 + x)."""

    gives: ClassVar[dict[Kind, Kind]] = {"vectors": "vectors"}
    requires_fit = keeps_columns = keeps_sparse = True

    depth_: float = field(init=False)
    """The median of the rows' totals."""

    def learn(self, samples: Samples) -> None:
        self.depth_ = median_depth(samples.data)

    def apply(self, samples: Samples) -> Any:
        return log_counts(_as_counts(samples), self.depth_)

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        return shape


@documented
@dataclass(eq=False, repr=False)
class TfIdf(LogCounts):
    """As `log-counts`, then with rare columns weighted up, and each row at unit length."""

    idf_: Floats = field(init=False)
    """Each column's inverse document frequency, `1 + log((1 + n) / (1 + rows that have it))`."""

    def learn(self, samples: Samples) -> None:
        super().learn(samples)
        self.idf_ = inverse_frequencies(samples.data)

    def apply(self, samples: Samples) -> Any:
        return log_counts(_as_counts(samples), self.depth_, self.idf_)


def median_depth(counts: Matrix) -> float:
    totals = counts.sum(axis=1, dtype=np.float64)
    return float(np.median(totals[totals > 0])) if totals.max() > 0 else 1.0


def inverse_frequencies(counts: Matrix) -> Floats:
    return 1 + np.log((1 + counts.shape[0]) / (1 + (counts > 0).sum(axis=0)))


def log_counts(counts: Matrix, depth: float | Floats, idf: Floats | None = None) -> Matrix:
    """With `idf`, as `TfIdf`. Sparse rows stay sparse, and a negative value stays negative."""
    totals = abs(counts).sum(axis=1, dtype=np.float64)
    rows = sparse.diags_array(depth / np.where(totals > 0, totals, 1)) @ counts
    values = rows.data if sparse.issparse(rows) else rows
    np.copysign(np.log1p(abs(values)), values, out=values)
    return rows if idf is None else unit_rows(rows @ sparse.diags_array(idf))


def _as_counts(samples: Samples) -> Matrix:
    counts: Matrix = samples.data
    if (least := counts.min()) < 0:
        raise InputError(f"counts cannot be negative, but the data holds {least:g}")
    return counts
