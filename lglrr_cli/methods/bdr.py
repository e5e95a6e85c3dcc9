"""Coefficients that are pushed towards k blocks: BDR, and two signed relatives."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solution_attributes, solver_stage
from lglrr_cli.methods.base.vectors import LEAST, MOST, ROW_SPACE, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.bdr import (
    relaxed_coefficients,
    solve_affinity_bdr,
    solve_bdr,
    solve_sparse_affinity_bdr,
)
from lglrr_cli.solvers.row_space import RowSpace, row_space
from lglrr_cli.solvers.solution import Solution

# The solver shrinks by gamma / mu, and mu starts at 1e-6, so the grid starts there too.
_AFFINITY_GAMMAS = (1e-6, 1e-4, 0.01, 0.1, 0.3, 1, 3, 10)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class BDR(VectorClusterer, SelfExpressiveClusterer):
    """Block diagonal representation: minimise
    `1/2 ||X - Z X||^2 + lambda/2 ||Z - B||^2 + gamma ||B||_k`.

    B is symmetric and non-negative, with a zero diagonal, and `||B||_k` is zero once B has k
    blocks. Lu, Feng, Lin, Mei and Yan, TPAMI 2019.
    """

    # The authors divide each row by its largest entry, which magnifies weak rows' noise, so a large
    # cluster splits and a small one is lost.
    # The share is for those who ask for `keep_mass` or `trimmed`.
    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "mutual", "keep_mass": 0.5}
    unit_weights: ClassVar[dict[str, float]] = {"lam": 20.0, "gamma": 0.1}
    cure_for_zeros = "lower gamma or raise lambda"
    isolates_multiples = True
    sparse_form = "gram"

    variant: Annotated[Literal["B", "Z"], allowed(grid=("B", "Z"))] = "B"
    """The matrix to cluster."""
    lam: Annotated[float | None, allowed(ge=LEAST, le=MOST, grid=(5, 10, 20, 50))] = None
    """How closely Z follows B; by default 20, for samples of unit length."""
    gamma: Annotated[float | None, allowed(ge=0, le=MOST, grid=(0.001, 0.01, 0.1, 1))] = None
    """The weight of the block penalty; by default 0.1, for samples of unit length."""
    tol: Annotated[float, allowed(gt=0)] = 1e-3
    """Stop when no entry of Z or B moves this far."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "tol", "max_iter") | self.weights()
        inputs, variant = ("blocks", "row space"), {"variant": self.variant, "lam": settings["lam"]}
        return [
            *self.weighted_vector_stages(),
            ROW_SPACE,
            Stage("blocks", solve_bdr, ("row space",), settings, costly=True),
            Stage("coefficients", _choose, inputs, variant, fitted=solution_attributes),
            *self.graph_stages(),
        ]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class AffinityBDR(VectorClusterer, SelfExpressiveClusterer):
    """Block diagonal affinity: minimise `1/2 ||X - B X||^2 + gamma ||(|B| + |B|^T) / 2||_k`.

    B has a zero diagonal, and may be negative and asymmetric. Tang, Lin and Zhang. It suits
    independent subspaces with little noise; on images, prefer `SparseAffinityBDR`.
    """

    unit_weights: ClassVar[dict[str, float]] = {"gamma": 1.0}
    cure_for_zeros = "lower gamma"
    isolates_multiples = True

    gamma: Annotated[float | None, allowed(ge=0, le=MOST, grid=_AFFINITY_GAMMAS)] = None
    """The weight of the block penalty; by default 1, for samples of unit length."""
    tol: Annotated[float, allowed(gt=0)] = 1e-4
    """Stop when B and its copy agree this closely."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "tol", "max_iter") | self.weights()
        return [
            *self.weighted_vector_stages(),
            Stage("row space", _rounded_row_space, ("vectors",)),
            solver_stage(solve_affinity_bdr, ("row space",), settings),
            *self.graph_stages(),
        ]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SparseAffinityBDR(VectorClusterer, SelfExpressiveClusterer):
    """Sparse, signed BDR: minimise
    `1/2 ||X - Z X||^2 + lambda/2 ||Z - B||^2 + alpha ||B||_1 + gamma ||(|B| + |B|^T) / 2||_k`.

    B has a zero diagonal. Unlike BDR's, the affinity does not change when a sample is negated.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "keep_mass", "keep_mass": 0.5}
    unit_weights: ClassVar[dict[str, Any]] = {"lam": 30.0, "gamma": 0.1, "alpha": None}
    cure_for_zeros = "lower alpha or gamma, or raise lambda"
    isolates_multiples = True
    sparse_form = "gram"

    lam: Annotated[float | None, allowed(ge=LEAST, le=MOST, grid=(10, 30, 50, 100))] = None
    """How closely Z follows B; by default 30, for samples of unit length."""
    gamma: Annotated[float | None, allowed(ge=0, le=MOST, grid=(0.01, 0.1, 1))] = None
    """The weight of the block penalty; by default 0.1, for samples of unit length."""
    alpha: Annotated[float | None, allowed(ge=0, le=MOST, grid=(0.01, 0.02, 0.05, 0.1))] = None
    """The weight of the l1 norm; by default 0.05, or less for crowded subspaces."""
    tol: Annotated[float, allowed(gt=0)] = 1e-3
    """Stop when no entry of B moves this far."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "tol", "max_iter") | self.weights()
        solver = solver_stage(solve_sparse_affinity_bdr, ("row space",), settings)
        return [*self.weighted_vector_stages(), ROW_SPACE, solver, *self.graph_stages()]


def _choose(solution: Solution, space: RowSpace, variant: str, lam: float) -> Solution:
    if variant == "B":
        return solution
    return replace(solution, coef=relaxed_coefficients(space, solution.coef, lam))


def _rounded_row_space(vectors: Floats) -> RowSpace:
    """The solver magnifies changes in the last bits, such as rescaling leaves, so drop those."""
    fractions, exponents = np.frexp(vectors)
    return row_space(np.ldexp(fractions.astype(np.float32), exponents, dtype=np.float64))
