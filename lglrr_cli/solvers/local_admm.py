"""ADMM for `1/2 sum_i w_i B_i w_i^T + lam ||W||`, with rows that sum to one on given columns.

W is split from a copy J that carries the norm. Every W is feasible, and every multiplier gives a
lower bound on the optimum, so the solver stops on a proved duality gap.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.solvers.affine_rows import AffineRows
from lglrr_cli.solvers.proximal import singular_value_threshold, soft_threshold

_OVER_RELAXATION = 1.6
# ADMM is only sure to converge once rho stays put.
_BALANCING_ITERATIONS = range(10, 300, 10)


@dataclass(frozen=True)
class Norm:
    value: Callable[[Floats], float]
    dual: Callable[[Floats], float]
    shrink: Callable[[Floats, float], Floats]
    first_rho: float  # in units of lambda


def _singular_values(matrix: Floats) -> Floats:
    # Thrice as fast as an SVD. Its error, 1e-8 of the largest value, is far below any useful gap.
    return np.sqrt(np.abs(np.linalg.eigvalsh(matrix @ matrix.T)))


NUCLEAR = Norm(
    value=lambda matrix: _singular_values(matrix).sum(),
    dual=lambda matrix: _singular_values(matrix).max(),
    shrink=lambda matrix, threshold: singular_value_threshold(matrix, threshold)[0],
    first_rho=15,
)
L1 = Norm(
    value=lambda matrix: np.abs(matrix).sum(),
    dual=lambda matrix: np.abs(matrix).max(),
    shrink=soft_threshold,
    first_rho=3,
)


@dataclass(frozen=True)
class Bracketed:
    """Weights, with the objective and a lower bound on its optimum after each iteration."""

    weights: Floats
    objectives: list[float]
    bounds: list[float]


def local_admm(
    rows: AffineRows, columns: Ints, norm: Norm, lam: float, tol: float, max_iter: int
) -> Bracketed:
    """The weights of each row on its `columns`, to a relative duality gap of `tol`."""
    support = np.arange(len(columns))[:, None], columns
    full, copy, scaled_multiplier = np.zeros((3, len(columns), columns.max() + 1))
    rho = norm.first_rho * lam
    objectives, bounds = [], [0.0]
    for iteration in range(1, max_iter + 1):
        weights, data_term = rows.nearest(copy[support] - scaled_multiplier[support], rho)
        full[support] = weights
        scaled_multiplier += _OVER_RELAXATION * full + (1 - _OVER_RELAXATION) * copy
        copy = norm.shrink(scaled_multiplier, lam / rho)
        scaled_multiplier -= copy

        objective = float(data_term + lam * norm.value(full))
        bound = _lower_bound(rows, support, rho * scaled_multiplier, norm, lam)
        objectives.append(objective)
        bounds.append(max(bound, bounds[-1]))
        if objective - bounds[-1] <= tol * objective:
            break
        if iteration in _BALANCING_ITERATIONS:
            lagrangian = data_term + rho * np.vdot(scaled_multiplier[support], weights)
            factor = _balancing_factor(objective - lagrangian, lagrangian - bound)
            rho *= factor
            scaled_multiplier /= factor
    return Bracketed(weights, objectives, bounds[1:])


def _balancing_factor(gap_in_norm: float, gap_in_data_term: float) -> float:
    """A larger rho closes the norm's share of the gap sooner, and the data term's share later."""
    if min(gap_in_norm, gap_in_data_term) <= 0:
        return 1.0
    factor = float(np.clip(np.sqrt(gap_in_norm / gap_in_data_term), 1 / 3, 3))
    return 1.0 if 2 / 3 < factor < 3 / 2 else factor


def _lower_bound(
    rows: AffineRows, support: tuple[Ints, Ints], multiplier: Floats, norm: Norm, lam: float
) -> float:
    """The dual objective. Shrinking leaves the multiplier's dual norm at most `lam`."""
    if rows.is_singular:
        multiplier[support] -= rows.null_part(multiplier[support])
        multiplier *= lam / max(lam, norm.dual(multiplier))
    return rows.minimum(multiplier[support])
