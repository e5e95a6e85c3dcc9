"""The bases of the methods that see only each set's nearest neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.neighbours import nearest_neighbours
from lglrr_cli.geometry.tangents import tangent_grams
from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.sets import SetClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.affine_rows import diagonalise
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map


def default_neighbour_count(n_samples: int, n_clusters: int) -> int:
    """Few enough to lie within a cluster of average size, enough to hold it together."""
    return min(max(round(0.8 * n_samples / n_clusters), 2), 50, n_samples - 1)


def check_neighbour_count(key: str, count: int, n_samples: int) -> None:
    if n_samples < 2:
        raise InputError(f"neighbours need two distinct samples or more (n_samples={n_samples})")
    if count >= n_samples:
        raise InputError(
            f"{key}={count} must be below the number of distinct samples (n_samples={n_samples})"
            f"; lower {key}, or leave it out"
        )


@dataclass(eq=False, repr=False, kw_only=True)
class NeighbourClusterer(SetClusterer):
    """Its `neighbour_stages` end in "neighbours", the C nearest other sets of each set."""

    C: Annotated[int | None, allowed(ge=1, grid=(10, 20, 30, 40, 50, 60))] = None
    """The number of neighbours of each set, itself not counted; by default 0.8 of an average
    cluster, up to 50."""

    def neighbour_stages(self) -> list[Stage]:
        search = {"C": self.C} if self.C else {"C": None, "n_clusters": self.n_clusters}
        nested = "C" if self.C else None
        return [
            self.basis_stage(),
            Stage("ranking", _rank, ("bases",), search, tiled=True, nested=nested),
            Stage("neighbours", _nearest, ("ranking",), {"C": self.C}),
        ]

    def neighbour_count(self, n_samples: int) -> int:
        return self.C or default_neighbour_count(n_samples, self.n_clusters)

    def check_sample_count(self, n_samples: int) -> None:
        super().check_sample_count(n_samples)
        check_neighbour_count("C", self.neighbour_count(n_samples), n_samples)

    def memory(self, n_samples: int, sample_size: int) -> int:
        shortlists = 50 * n_samples * min(4 * self.neighbour_count(n_samples) + 100, n_samples)
        return self.basis_memory(n_samples, sample_size) + shortlists

    def _publish(self, outputs: dict[str, Any]) -> None:
        self.C_ = outputs["neighbours"].shape[1]
        super()._publish(outputs)


@dataclass(eq=False, repr=False, kw_only=True)
class TangentClusterer(NeighbourClusterer, SelfExpressiveClusterer):
    """Writes each set as an affine combination of its neighbours in its own tangent space."""

    tol: Annotated[float, allowed(gt=0)] = 1e-4
    """The relative duality gap at which the solver stops."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def tangent_stages(self, lam: float | None, default_share: float) -> list[Stage]:
        """Up to "grams", the tangent Gram matrices, and "lambda", the weight of the norm."""
        return [
            *self.neighbour_stages(),
            Stage("grams", tangent_grams, ("bases", "neighbours"), tiled=True),
            Stage("lambda", _lambda, ("grams",), {"lam": lam, "share": default_share}),
        ]

    def admm_stages(self, solver: Callable[..., Solution], **settings: Any) -> list[Stage]:
        settings |= {"tol": self.tol, "max_iter": self.max_iter}
        return [
            Stage("rows", diagonalise, ("grams",), tiled=True),
            Stage("coefficients", solver, ("rows", "neighbours", "lambda"), settings, tiled=True),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        grams = 3 * 8 * n_samples * self.neighbour_count(n_samples) ** 2
        return super().memory(n_samples, sample_size) + grams

    def _publish(self, outputs: dict[str, Any]) -> None:
        self.lam_ = outputs["lambda"]
        super()._publish(outputs)


def _rank(bases: Floats, C: int | None, map: Map, n_clusters: int = 1) -> Ints:
    return nearest_neighbours(bases, C or default_neighbour_count(len(bases), n_clusters), map)


def _nearest(ranking: Ints, C: int | None) -> Ints:
    return ranking[:, :C]


def _lambda(grams: Floats, lam: float | None, share: float) -> float:
    """By default a share of the squared distances: a fixed one would drown sets that lie close."""
    return lam or share * max(float(np.median(np.diagonal(grams, axis1=1, axis2=2))), 1e-10)
