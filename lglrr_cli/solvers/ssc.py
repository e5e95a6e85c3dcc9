"""Sparse subspace clustering (Elhamifar and Vidal, 2013), by ADMM on tiles of samples."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.solvers.row_space import Hat, RowSpace, precision_for, split_by_speed
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map, slices

_TILE = 700
# A penalty that does not grow with alpha keeps the meaning of `tol` the same for every alpha.
_PENALTY = {"noise": 30.0, "outlier": 80.0}
_RELAXATION = 1.8
# The product of these and the relaxation must stay well below 2, or the held step would overshoot.
_SLOW, _PERIOD = 0.1, 5


def solve_ssc(
    vectors: Floats,
    space: RowSpace,
    model: str,
    alpha: float,
    affine: bool,
    early_stop: bool,
    tol: float,
    max_iter: int,
    map: Map = map,
) -> Solution:
    """Minimise `||C||_1` plus a loss on `E = X - C X`, over C with a zero diagonal.

    The loss is `alpha / (2 coherence) ||E||^2` in the noise model, and `alpha ||E||_1` over the
    largest l1 norm of a sample in the outlier model. With `affine`, rows of C sum to 1.

    Each row is a problem of its own, and leaves the iteration once it moves by less than `tol`.
    `early_stop` follows the authors instead: penalty alpha, no over-relaxation, and an end as soon
    as the two copies of C agree to `tol`, which can be well short of the minimum.
    """
    n, dtype = len(vectors), precision_for(tol)
    penalty = alpha if early_stop else _PENALTY[model]
    exact: Hat | _OutlierProjection
    if model == "noise":
        root = space.root(coherence(vectors) * penalty / alpha)
        exact, root = Hat(root), root.astype(dtype)
        fast, slow, period = split_by_speed(root, _SLOW, _PERIOD)
        whole = early_stop or period == 1
        fit = _Fit(n, Hat(root)) if whole else _Fit(n, slow, period, Hat(fast))
    else:
        weight = alpha / np.abs(vectors).sum(axis=1).max()
        exact = _OutlierProjection(vectors, space, weight, np.float64)
        fit = _Fit(sum(vectors.shape), _OutlierProjection(vectors, space, weight, dtype))
    to_unit_sum = None
    if affine:  # This direction is a small difference of large terms, hence float64.
        ones = (np.arange(fit.width) < n).astype(float)[None]
        direction = ones - exact.times(ones)
        to_unit_sum = (direction / direction[0, :n].sum()).astype(dtype)
    admm = _Admm(fit, to_unit_sum, n, 1 / penalty, early_stop, tol, max_iter)
    tiles = slices(n, n if early_stop else _TILE)
    rows, histories = zip(*map(admm.solve, tiles), strict=True)
    residuals = [max(round_) for round_ in zip_longest(*histories, fillvalue=0)]
    converged = all(history[-1] < tol for history in histories)
    return Solution(np.vstack(rows), "admm", converged, {"residual": residuals})


def coherence(vectors: Floats) -> float:
    """The least, over the samples, of the largest inner product with another sample.

    A sample orthogonal to all others would make it zero, and is left out.
    """
    best = np.empty(len(vectors))
    for tile in slices(len(vectors), _TILE):
        products = np.abs(vectors[tile] @ vectors.T)
        np.fill_diagonal(products[:, tile], 0)
        best[tile] = products.max(axis=1)
    return float(best[best > 1e-12 * best.max()].min()) if best.any() else 1.0


class _OutlierProjection:
    """The projection onto the columns of `[weight X; I]`, whose coefficients are `[C, weight E]`.

    It plays the part of the noise model's hat matrix, without being formed.
    """

    def __init__(self, vectors: Floats, space: RowSpace, weight: float, dtype: type) -> None:
        scaled, squares = vectors * weight, space.squares * weight**2
        self._vectors: Floats = scaled.astype(dtype)
        self._ridge: Floats = (scaled.T @ space.basis / (squares + 1) @ space.basis.T).astype(dtype)

    def times(self, rows: Floats) -> Floats:
        n = len(self._vectors)
        residual = rows[:, :n] @ self._vectors + rows[:, n:]
        coef = residual @ self._ridge
        return np.hstack([coef, residual - coef @ self._vectors])


@dataclass(frozen=True)
class _Fit:
    """The loss's step on rows of `width` unknowns: `fast`, plus `held` renewed every `period`."""

    width: int
    held: Hat | _OutlierProjection
    period: int = 1
    fast: Hat | None = None


@dataclass(frozen=True)
class _Admm:
    """ADMM on the one array `state = C + U`: the scaled multiplier U is its clipped part."""

    fit: _Fit
    to_unit_sum: Floats | None
    n: int
    threshold: float
    early_stop: bool
    tol: float
    max_iter: int

    def solve(self, tile: slice) -> tuple[Floats, list[float]]:
        """The tile's rows of C, and the largest residual of each round."""
        fit, n, samples = self.fit, self.n, np.arange(tile.start, tile.stop)
        result = np.empty((len(samples), n))
        state: Floats = np.zeros((len(samples), fit.width), precision_for(self.tol))
        dual, coef = np.zeros_like(state), np.zeros_like(state)
        history = []
        for count in range(self.max_iter):
            own = np.arange(len(samples)), samples
            excess = dual - coef
            excess[own] += 1
            if renewed := count % fit.period == 0:
                held = fit.held.times(excess)
            move = held - dual
            if fit.fast:
                move += fit.fast.times(excess)
            if self.to_unit_sum is not None:
                sums = coef[:, :n].sum(axis=1) + move[:, :n].sum(axis=1)
                move += np.multiply((1 - sums)[:, None], self.to_unit_sum, out=excess)
            if not self.early_stop:
                move *= _RELAXATION
            state += move
            last_dual, dual = dual, np.clip(state, -self.threshold, self.threshold, out=excess)
            dual[own] = state[own]
            np.subtract(state, dual, out=coef)
            if self.early_stop:  # The multiplier moves by the difference of the two copies.
                residuals = np.full(len(samples), np.abs(dual - last_dual).max())
            else:
                residuals = np.abs(move, out=move).max(axis=1) / _RELAXATION
            history.append(float(residuals.max()))
            if (done := renewed & (residuals < self.tol)).all():
                break
            if done.any():
                result[samples[done] - tile.start] = coef[done, :n]
                samples, state, dual, coef, held = (
                    rows[~done] for rows in (samples, state, dual, coef, held)
                )
        result[samples - tile.start] = coef[:, :n]
        return result, history
