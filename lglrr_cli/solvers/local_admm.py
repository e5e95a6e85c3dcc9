"""What the ADMM solvers of the local models share.

Both split the weights from a copy that carries the norm. The weights are always feasible, and every
multiplier bounds the optimum from below, so both stop on a proved duality gap.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.neighbours.graphs import on_neighbours
from lglrr_cli.solvers.solution import Solution

OVER_RELAXATION = 1.6
# ADMM is only sure to converge once its penalty rho stays put.
BALANCING_ITERATIONS = range(10, 300, 10)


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
    totals = np.zeros((2, max(len(part.bounds) for part in solved)))
    for piece, part in zip(pieces, solved, strict=True):
        weights[piece] = part.weights
        idle = totals.shape[1] - len(part.bounds)
        totals += np.pad([part.objectives, part.bounds], ((0, 0), (0, idle)), mode="edge")
    objectives, bounds = totals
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
