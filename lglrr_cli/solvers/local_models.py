"""The local low-rank and local sparse models, cut into independent pieces for ADMM."""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Ints
from lglrr_cli.geometry.neighbour_graph import (
    compact_groups,
    components,
    neighbour_graph,
    on_neighbours,
)
from lglrr_cli.solvers.affine_rows import AffineRows
from lglrr_cli.solvers.local_admm import L1, NUCLEAR, Bracketed, local_admm
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map, slices

_SPARSE_ROWS_PER_TILE = 256


def local_low_rank(
    rows: AffineRows,
    neighbours: Ints,
    lam: float,
    tol: float,
    max_iter: int,
    largest_exact: float = np.inf,
    block_size: int = 500,
    map: Map = map,
) -> Solution:
    """Minimise `1/2 sum_i w_i B_i w_i^T + lam ||W||_*` with `W 1 = 1`, W zero off the neighbours.

    Components of the neighbour graph are independent. One of more than `largest_exact` rows is
    cut into blocks, and the sum of their nuclear norms stands in for its own. That is an upper
    bound, so no gap to the true optimum is proved or reported.
    """
    graph = neighbour_graph(neighbours)
    whole = components(graph)
    pieces = []
    for members in whole:
        is_exact = len(members) <= largest_exact
        pieces += [members] if is_exact else compact_groups(graph, members, block_size)
    problems = [
        (rows.take(piece), np.unique(neighbours[piece], return_inverse=True)[1]) for piece in pieces
    ]
    solved = list(map(partial(_solve_low_rank, lam, tol, max_iter), problems))
    return _assemble(neighbours, pieces, solved, tol, is_exact=len(pieces) == len(whole))


def local_sparse(
    rows: AffineRows, neighbours: Ints, lam: float, tol: float, max_iter: int, map: Map = map
) -> Solution:
    """The same model with `lam ||W||_1`, in which every row is independent."""
    pieces = [np.r_[tile] for tile in slices(len(neighbours), _SPARSE_ROWS_PER_TILE)]
    problems = [rows.take(piece) for piece in pieces]
    solved = list(map(partial(_solve_sparse, lam, tol, max_iter), problems))
    return _assemble(neighbours, pieces, solved, tol, is_exact=True)


def _solve_low_rank(
    lam: float, tol: float, max_iter: int, problem: tuple[AffineRows, Ints]
) -> Bracketed:
    return local_admm(*problem, NUCLEAR, lam, tol, max_iter)


def _solve_sparse(lam: float, tol: float, max_iter: int, rows: AffineRows) -> Bracketed:
    n, _, count = rows.axes.shape
    return local_admm(rows, np.tile(np.arange(count), (n, 1)), L1, lam, tol, max_iter)


def _assemble(
    neighbours: Ints, pieces: list[Ints], solved: list[Bracketed], tol: float, is_exact: bool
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
        converged=bool(gaps[-1] <= tol),
        history={
            "gap" if is_exact else "gap within blocks": gaps.tolist(),
            "objective": objectives.tolist(),
        },
        gap=float(gaps[-1]) if is_exact else None,
    )
