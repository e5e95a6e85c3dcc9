"""What every estimator shares: checked parameters, stages, and the fitted attributes."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.methods.base.distinct import Selection, keep_selected, select_distinct
from lglrr_cli.memory import require_memory
from lglrr_cli.methods.base.stages import Stage, StageCache
from lglrr_cli.parameters import allowed, build, settings_of
from lglrr_cli.samples import Kind, Samples, Transform, dimension, row_numbers
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.tiles import Map, thread_map

MaxIter = Annotated[int, allowed(ge=1)]
Seed = Annotated[int, allowed(ge=0, lt=2**32)]


# `eq` and `repr` are left to scikit-learn, here and in every subclass.
@dataclass(eq=False, repr=False, kw_only=True)
class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """A method: its parameters as fields, and `stages` that lead from "samples" to "labels".

    A stage named "coefficients" gives a `Solution`, and one named "affinity" a matrix.
    """

    # Raised with every change that alters the method's results, so that stored cells run again.
    version: ClassVar[int] = 1
    accepts: ClassVar[tuple[Kind, ...]] = ("vectors", "images")

    n_clusters: Annotated[int, allowed(ge=1)] = field(
        default=8, kw_only=False
    )
    """The number of clusters."""
    merge_duplicates: bool = True
    """Treat identical samples as one."""
    random_state: Seed | np.random.RandomState | None = 0
    """The seed of every random choice."""

    @abstractmethod
    def stages(self) -> list[Stage]:
        """The method's own stages. They are only ever asked of a `resolved` estimator."""

    @abstractmethod
    def memory(self, n_samples: int, sample_size: int) -> int:
        """About how many bytes a fit needs for vectors or frames of `sample_size` numbers."""

    def _as_samples(self, X: Any) -> Samples:
        """What the caller gave to `fit`, checked: vectors, unless a subclass takes others."""
        # The first stage finds NaN and infinity, and names the place.
        data = validate_data(self, X, ensure_all_finite=False)
        return Samples(data, "vectors", row_numbers(len(data)))

    def resolved(self) -> Self:
        """A checked copy, with an integer seed and the defaults that need no data filled in."""
        checked: Self = build(type(self), settings_of(self))
        if isinstance(checked.random_state, int):
            return checked
        return replace(checked, random_state=check_random_state(self.random_state).randint(2**31))

    def check_sample_count(self, n_samples: int) -> None:
        """Refuse settings that need more samples than there are."""
        if self.n_clusters > n_samples:
            raise InputError(
                f"n_clusters={self.n_clusters} is more than the number of distinct samples "
                f"(n_samples={n_samples}); ask for fewer clusters"
            )

    def chain(self, features: Transform | None = None) -> list[Stage]:
        """All stages from the input on."""
        merging = {"merge_duplicates": self.merge_duplicates}
        return [
            Stage("selection", select_distinct, ("input",), merging),
            Stage("samples", keep_selected, ("input", "selection"), {"features": features}),
            *self.resolved().stages(),
        ]

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the samples along the first axis of `X`. `y` is ignored."""
        samples = self._as_samples(X)
        checked = self.resolved()
        checked.check_sample_count(len(samples))
        needed = checked.memory(len(samples), dimension(samples.data[0].shape, samples.kind))
        require_memory(needed, type(self).__name__, samples.kind)
        return self.fit_stages(StageCache(samples))

    def fit_stages(
        self, cache: StageCache, features: Transform | None = None, map: Map | None = None
    ) -> Self:
        """Fit to the samples of `cache`, reusing its stages, with tiles on `map` or on threads."""
        stages = self.chain(features)
        with thread_map() as threads:
            selection = cache.run(stages[:1], threads)[0]["selection"]
            self.resolved().check_sample_count(len(selection.kept))
            outputs, self.seconds_ = cache.run(stages, map or threads)
        self._refuse_arbitrary(outputs)
        self._publish(outputs)
        return self

    def _refuse_arbitrary(self, outputs: dict[str, Any]) -> None:
        """Raise if the labels mean nothing. Not a stage, as the eigengap runs those without k."""

    def _publish(self, outputs: dict[str, Any]) -> None:
        """Set the fitted attributes, and warn here: a reused stage would stay silent."""
        selection: Selection = outputs["selection"]
        self.labels_ = selection.spread_labels(outputs["labels"])
        if zeros := [outputs["input"].names[i] for i in np.flatnonzero(selection.position < 0)]:
            warnings.warn(f"all-zero samples get the label -1: {listing(zeros)}", stacklevel=4)
        if "affinity" in outputs:
            self.affinity_matrix_ = selection.spread_matrix(outputs["affinity"], twin_columns=True)
        solution: Solution = outputs.get("coefficients", Solution(None, "none"))
        if solution.coef is not None:
            self.coef_ = selection.spread_matrix(solution.coef, twin_columns=False)
        self.solver_, self.history_ = solution.solver, dict(solution.history)
        self.n_iter_, self.converged_ = solution.n_iter, solution.converged
        self.dual_gap_ = solution.gap
        if not solution.converged:
            warnings.warn(
                f"{type(self).__name__} stopped after {solution.n_iter} iterations without "
                "converging; raise max_iter or tol",
                ConvergenceWarning,
                stacklevel=4,
            )
