"""What the ADMM solvers of the local models share.

The data term is `1/2 w B_i w^T` for each row w, which sums to one. Both solvers split the weights
from a copy that carries the norm. The weights are always feasible, and every multiplier bounds the
optimum from below, so both stop on a proved duality gap.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy.linalg import helmert

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.neighbours.graphs import on_neighbours
from lglrr_cli.neighbours.tangents import tangent_tiles
from lglrr_cli.solvers.solution import Solution, stack_histories
from lglrr_cli.support.tiles import Map

_RELATIVE_NULL = 1e-12
_ROUNDING_IN_GRAMS = 1e-13
OVER_RELAXATION = 1.6
# ADMM is only sure to converge once its penalty rho stays put.
BALANCING_ITERATIONS = range(10, 300, 10)


@dataclass(frozen=True)
class AffineRows:
    """Each row's quadratic, diagonalised on its plane.

    With `w = 1/C + z @ axes` it is `offset + slopes . z + 1/2 curvatures . z^2`. Along a null axis
    (C above the tangent dimension, or duplicates) curvature and slope are exactly zero.
    """

    axes: Floats
    curvatures: Floats
    slopes: Floats
    offsets: Floats
    diagonals: Floats
    """Those of the `B_i`: the squared distances to the neighbours."""

    def take(self, rows: Ints | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def values(self, weights: Floats) -> Floats:
        return self._values_on_axes(self._to_axes(weights))

    def nearest(self, targets: Floats, rho: float | Floats) -> tuple[Floats, Floats]:
        """The rows that minimise the term plus `rho/2 ||w - target||^2`, and the term's values."""
        z = (rho * self._to_axes(targets) - self.slopes) / (self.curvatures + rho)
        return 1 / targets.shape[1] + self._from_axes(z), self._values_on_axes(z)

    @property
    def is_singular(self) -> bool:
        return not self.curvatures.all()

    def null_part(self, multipliers: Floats) -> Floats:
        """The part of `multipliers` along null axes, which would make `minima` unbounded."""
        return self._from_axes(self._to_axes(multipliers) * (self.curvatures == 0))

    def minima(self, multipliers: Floats) -> Floats:
        """The least values of the term plus `<multipliers, w>`, which must have no null part."""
        slopes = self.slopes + self._to_axes(multipliers)
        falls = slopes**2 / np.where(self.curvatures > 0, self.curvatures, np.inf)
        return self.offsets + multipliers.mean(axis=1) - falls.sum(axis=1) / 2

    def _values_on_axes(self, z: Floats) -> Floats:
        return self.offsets + np.vecdot(z, self.slopes + self.curvatures * z / 2)

    def _to_axes(self, rows: Floats) -> Floats:
        return (self.axes @ rows[:, :, None])[:, :, 0]

    def _from_axes(self, z: Floats) -> Floats:
        return (z[:, None] @ self.axes)[:, 0]


def tangent_rows(bases: Floats, neighbours: Ints, quick: bool, map: Map = map) -> AffineRows:
    """`diagonalise` of the tangent Gram matrices, of which only a tile is held at a time."""
    n, count = neighbours.shape
    shapes = (count - 1, count), (count - 1,), (count - 1,), (), (count,)
    whole = AffineRows(*(np.empty((n, *shape)) for shape in shapes))
    for rows, part in tangent_tiles(bases, neighbours, diagonalise, quick, map):
        for field in fields(whole):
            getattr(whole, field.name)[rows] = getattr(part, field.name)
    return whole


def diagonalise(grams: Floats) -> AffineRows:
    """Factor each `B_i` once, for every lambda and every step of the solver."""
    plane = helmert(grams.shape[1])
    curvatures, vectors = np.linalg.eigh(plane @ grams @ plane.T)
    axes = vectors.mT @ plane
    gradient_at_centre = grams.mean(axis=2)
    slopes = np.vecdot(axes, gradient_at_centre[:, None])
    noise = _ROUNDING_IN_GRAMS * grams.shape[1]
    curved = curvatures > np.maximum(_RELATIVE_NULL * curvatures[:, -1:], noise)
    offsets, diagonals = gradient_at_centre.mean(axis=1) / 2, np.diagonal(grams, 0, 1, 2).copy()
    return AffineRows(axes, curvatures * curved, slopes * curved, offsets, diagonals)


@dataclass(frozen=True)
class Bracketed:
    """Some rows' weights, with their objective and a lower bound on it after each iteration."""

    weights: Floats
    objectives: list[float]
    bounds: list[float]
    converged: bool


def balancing_factor(primal_error: Any, dual_error: Any) -> Any:
    """What to multiply rho by. A larger one lowers the primal error sooner, and the dual later."""
    is_known = np.minimum(primal_error, dual_error) > 0
    ratio = np.where(is_known, primal_error, 1) / np.where(is_known, dual_error, 1)
    factor = np.clip(np.sqrt(ratio), 1 / 3, 3)
    return np.where((factor > 2 / 3) & (factor < 3 / 2), 1, factor)


def assemble(
    neighbours: Ints, pieces: list[Ints], solved: list[Bracketed], is_exact: bool
) -> Solution:
    weights = np.empty(neighbours.shape)
    for piece, part in zip(pieces, solved, strict=True):
        weights[piece] = part.weights
    objectives = stack_histories([part.objectives for part in solved]).sum(axis=0)
    bounds = stack_histories([part.bounds for part in solved]).sum(axis=0)
    gaps = np.maximum(1 - bounds / objectives, 0)
    return Solution(
        on_neighbours(neighbours, weights),
        solver="admm" if is_exact else "blocks",
        converged=all(part.converged for part in solved),
        history={
            "gap" if is_exact else "gap within blocks": gaps.tolist(),
            "objective": objectives.tolist(),
        },
        gap=float(gaps[-1]) if is_exact else None,
    )
