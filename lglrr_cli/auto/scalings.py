"""The ways in which `auto` scales a table, and the same table with its clusters taken out."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import linalg, sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.geometry.overlaps import projection_kernel, projection_products
from lglrr_cli.linalg import column_moments, principal_axes, unit_rows
from lglrr_cli.prediction.views import View
from lglrr_cli.support.tiles import Map, slices

MOST_AXES, _WHITENED_AXES = 400, 200
_NUMBERS_A_TILE = 20_000_000


@dataclass(frozen=True)
class Scaling:
    words: str
    zscore: bool = False
    centre: bool = True
    whiten: bool = False
    unit: bool = True


SCALINGS = (
    Scaling("in its own units", unit=False),
    Scaling("at unit length", centre=False),
    Scaling("centred, at unit length"),
    Scaling("half-whitened, at unit length", whiten=True),
    Scaling("with z-scored columns", zscore=True, unit=False),
    Scaling("with z-scored columns, at unit length", zscore=True),
)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A table along its principal axes: `values = (rows - centre) / scale @ axes`.

    Only the 400 widest axes are kept, so that a wide table costs little.
    """

    values: Floats
    centre: Floats
    scale: Floats
    axes: Floats
    spreads: Floats

    @classmethod
    def of(cls, rows: Floats, sample: Ints, zscore: bool) -> Self:
        """The axes are those of `rows[sample]`."""
        centre, deviations = column_moments(rows)
        if zscore:
            scale = np.where(deviations > 0, deviations, np.inf)
        else:
            scale = np.full(len(centre), deviations.max() or 1)  # Keeps the squares in range.
        axes, spreads = principal_axes((rows[sample] - centre) / scale, MOST_AXES)
        return cls(View(centre, scale, axes)(rows), centre, scale, axes, spreads)

    def points(self, scaling: Scaling) -> Floats:
        """The samples as `view(scaling)` gives them, but for a rotation."""
        values = self.values
        if scaling.whiten:
            values = values[:, :_WHITENED_AXES] / np.sqrt(self.spreads[:_WHITENED_AXES])
        elif not scaling.centre:
            mean = self.centre / self.scale
            within = mean @ self.axes
            beyond = np.linalg.norm(mean - self.axes @ within)
            values = np.column_stack([values + within, np.full(len(values), beyond)])
        return unit_rows(values) if scaling.unit else values

    def view(self, scaling: Scaling) -> View:
        whitening = self.axes[:, :_WHITENED_AXES] / np.sqrt(self.spreads[:_WHITENED_AXES])
        centre = self.centre if scaling.centre else None
        return View(centre, self.scale, whitening if scaling.whiten else None, scaling.unit)

    def take(self, index: Ints) -> Self:
        return replace(self, values=self.values[index])

    def without_clusters(self, rng: Generator) -> Self:
        """As many Gaussian samples, with exactly the same mean and covariance."""
        mean = self.values.mean(axis=0)
        factor = linalg.qr((self.values - mean).astype(np.float32), mode="r")[0]
        factor = factor[: min(len(self.values) - 1, self.values.shape[1])]
        noise = rng.standard_normal((len(self.values), len(factor)), dtype=np.float32)
        rotation = linalg.qr(noise - noise.mean(axis=0), mode="economic")[0]
        return replace(self, values=rotation @ factor + mean)


def as_table(points: Matrix, sample: Ints, map: Map) -> Floats:
    """Dense rows with the inner products of sparse rows, or of bases' projection matrices."""
    n = points.shape[0]
    if is_sparse := sparse.issparse(points):
        points = points / abs(points).max()
    chosen = points[sample]

    def kernel(some: Matrix) -> Floats:
        if is_sparse:
            return (some @ chosen.T).toarray()
        tiles = [some[tile] for tile in slices(len(some), 1 + 200 // points.shape[2])]
        return np.concatenate(list(map(partial(projection_products, right=chosen), tiles)))

    among = kernel(chosen) if is_sparse else projection_kernel(chosen, map)
    values, vectors = np.linalg.eigh(among)
    kept = np.flatnonzero(values > 1e-12 * values[-1])[-MOST_AXES:]
    axes = vectors[:, kept] / np.sqrt(values[kept])
    if len(sample) == n:
        return among @ axes
    parts = slices(n, _NUMBERS_A_TILE // len(sample))
    return np.concatenate([kernel(points[part]) @ axes for part in parts])
