"""What every estimator shares: checked parameters, stages, and the fitted attributes."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from math import isqrt
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.auto.survey import Survey, survey
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.errors import InputError
from lglrr_cli.features import Features
from lglrr_cli.features.base import Feature
from lglrr_cli.features.pictures import see_colour
from lglrr_cli.methods.base.distinct import Merging, Selection, input_stages, to_tell_apart
from lglrr_cli.methods.base.stages import Stage, StageCache, solution_attributes
from lglrr_cli.parameters import allowed, build, settings_of
from lglrr_cli.prediction.assignment import Assignment, Predictor, as_points, checksums
from lglrr_cli.prediction.profiles import by_typicality, subspace
from lglrr_cli.prediction.reference import Geometry, Reference
from lglrr_cli.prediction.views import View
from lglrr_cli.samples import Kind, Samples, as_csr, dimension, frame_shape, row_numbers
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.memory import process_memory, require_memory
from lglrr_cli.support.tiles import Map, thread_map

ClusterCount = Annotated[int, allowed(ge=1)] | Literal["auto"]
MaxIter = Annotated[int, allowed(ge=1)]
Seed = Annotated[int, allowed(ge=0, lt=2**32)]
_NO_FEATURES = Features()


# `eq` and `repr` are left to scikit-learn, here and in every subclass.
@dataclass(eq=False, repr=False, kw_only=True)
class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """A method: its parameters as fields, and `stages` that lead from "samples" to labels."""

    accepts: ClassVar[tuple[Kind, ...]] = ("vectors", "images")
    # How `predict` compares vectors. Sets are always compared as subspaces.
    geometry: ClassVar[Geometry] = "angle"
    # Whether its own stages take "auto" for the number of clusters.
    finds_k_itself: ClassVar[bool] = False

    n_clusters: ClusterCount = field(default=8, kw_only=False)
    """The number of clusters; auto finds it as `AutoCluster` does, and may answer 1."""
    merge_duplicates: Merging = True
    """Treat identical samples as one, and near copies too unless this is exact."""
    random_state: Seed | np.random.RandomState | None = 0
    """The seed of every random choice."""

    labels_: Ints = field(init=False)
    """Each sample's cluster, numbered in order of first appearance; -1 if it was skipped."""
    n_clusters_: int = field(init=False)
    """The number of clusters, as stated or found."""
    structure_: Structure | None = field(init=False)
    """The verdict on the data: clear, weak or none. A named method has one only with auto."""
    explanation_: list[tuple[str, str]] = field(init=False)
    """What was chosen, the verdict's evidence and what to try next, as topics and lines."""
    skipped_: dict[int, str] = field(init=False)
    """Why each skipped sample was skipped, by its position."""
    features_: list[Feature] = field(init=False)
    """The fitted transformers that came before the method in `fit_stages`."""
    reference_: Matrix = field(init=False)
    """The distinct samples as the solver saw them: vectors, which may be sparse, or bases."""
    reference_labels_: Ints = field(init=False)
    """The cluster of each of those."""
    predictor_: Predictor = field(init=False)
    """All that `predict` needs, as plain data."""
    solver_: str = field(init=False)
    """The solver's name."""
    n_iter_: int = field(init=False)
    """The iterations that it took."""
    converged_: bool = field(init=False)
    """Whether it met its tolerance."""
    history_: dict[str, Sequence[float]] = field(init=False)
    """Its measures of progress, with a value for each iteration."""
    dual_gap_: float | None = field(init=False)
    """A proved bound on the objective's relative error, where there is one."""
    seconds_: float = field(init=False)
    """The time that the stages took."""

    @abstractmethod
    def stages(self) -> list[Stage]:
        """The method's own stages, of which the last gives the labels."""

    @abstractmethod
    def memory(self, n_samples: int, sample_size: int) -> int:
        """About how many bytes a fit needs for vectors or frames of `sample_size` numbers."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the samples along the first axis of `X`. `y` is ignored."""
        checked = self.resolved()
        for name in ("n_features_in_", "feature_names_in_"):  # Only a table sets them anew.
            self.__dict__.pop(name, None)
        samples = self._as_samples(X)
        checked.check_sample_count(len(samples))
        size = dimension(samples.shape, samples.kind)
        if samples.is_sparse:
            size = checked.size_if_sparse(len(samples), size, samples.nbytes)
        checked.require_room(len(samples), size, type(self).__name__)
        return self.fit_stages(StageCache(samples))

    def fit_stages(
        self, cache: StageCache, features: Features = _NO_FEATURES, map: Map | None = None
    ) -> Self:
        """Fit to the samples of `cache`, reusing its stages, with tiles on `map` or on threads."""
        self._forget_fit()
        with thread_map() as threads:
            checked, selection = self.resolved()._select(cache, features)
            checked.check_sample_count(len(selection.kept))
            self.structure_, self.explanation_ = None, []
            if checked.n_clusters == "auto" and not self.finds_k_itself:
                found = checked._survey(cache, features, map or threads)
                self.structure_ = found.evidence.structure()
                self.explanation_ = found.evidence.explain(self.structure_, is_k_stated=False)
                checked = replace(checked, n_clusters=found.evidence.n_clusters)
            stages = checked.chain(features)
            outputs, self.seconds_ = cache.run(stages, map or threads)
        checked._refuse_arbitrary(outputs, checked.expected_clusters(len(selection.kept)))
        self._keep_fit(stages, outputs, selection)
        self._keep_predictor(cache, outputs, selection)
        self._warn_of_doubts(cache.source)
        return self

    def predict(self, X: Any) -> Ints:
        """The fit's cluster for each sample of `X`, or -1 if it is unusable."""
        samples = self._new_samples(X)
        return self.predictor_.predict(samples)

    def assign(self, X: Any) -> Assignment:
        """As `predict`, but with `labels`, `confidence` and `outliers`."""
        samples = self._new_samples(X)
        return self.predictor_.assign(samples)

    # These four are worked out on first use, so that a sweep does not pay for them.
    @property
    def confidence_(self) -> Floats:
        """How surely each sample belongs to its cluster, from 0 to 1; 0 if it was skipped."""
        check_is_fitted(self, "predictor_")
        stated = self.predictor_.confidence
        return self.predictor_.fitted.confidence if stated is None else stated

    @confidence_.setter
    def confidence_(self, values: Floats) -> None:
        self.predictor_ = replace(self.predictor_, confidence=values)

    @property
    def outliers_(self) -> Array:
        """Whether each sample fits far worse than the other members of its cluster."""
        check_is_fitted(self, "predictor_")
        return self.predictor_.fitted.outliers

    @property
    def typical_(self) -> list[Ints]:
        """For each cluster, the positions of its members, the most typical first."""
        check_is_fitted(self, "predictor_")
        return by_typicality(self.predictor_.fitted, self.n_clusters_)

    @property
    def subspaces_(self) -> list[Floats]:
        """For each cluster, orthonormal columns that span most of its part of `reference_`."""
        check_is_fitted(self, "predictor_")
        members = (np.flatnonzero(self.reference_labels_ == c) for c in range(self.n_clusters_))
        return [subspace(self.reference_[rows], self.predictor_.pixel_mask) for rows in members]

    def resolved(self) -> Self:
        """A checked copy, with an integer seed and the defaults that need no data filled in."""
        checked: Self = build(type(self), settings_of(self))
        if isinstance(checked.random_state, int):
            return checked
        return replace(checked, random_state=check_random_state(self.random_state).randint(2**31))

    def chain(self, features: Features = _NO_FEATURES) -> list[Stage]:
        """All stages from the input on. With n_clusters "auto" they can be compared, not run."""
        return [*self._input_stages(features), *self.resolved().stages()]

    def model_digests(self, kind: Kind) -> list[str | None]:
        """What stands for the pretrained models on which a fit to such samples may depend."""
        return []

    def values_of(self, *names: str) -> dict[str, Any]:
        """Some parameters by name, to hand to a stage."""
        return {name: getattr(self, name) for name in names}

    def expected_clusters(self, n_samples: int) -> int:
        """`n_clusters`, or for "auto" a guess that favours neither few clusters nor many."""
        return isqrt(n_samples) if self.n_clusters == "auto" else self.n_clusters

    def check_sample_count(self, n_samples: int) -> None:
        """Refuse settings that need more samples than there are."""
        if self.expected_clusters(n_samples) > n_samples:
            raise InputError(
                f"n_clusters={self.n_clusters} is more than the number of distinct samples "
                f"(n_samples={n_samples}); ask for fewer clusters"
            )

    def require_room(
        self, n_samples: int, sample_size: int, name: str, limit: int | None = None
    ) -> None:
        """Refuse a fit of over `limit` bytes, which is by default all that the process may take."""
        needed = self.resolved().memory(n_samples, sample_size)
        lean = "ensc, ssc-omp or dssc" if "vectors" in self.accepts else "lglrr with solver auto"
        limit = process_memory() if limit is None else limit
        require_memory(name, needed, limit, advice=f"; the least is needed by {lean}")

    def size_if_sparse(self, n_samples: int, sample_size: int, n_bytes: int) -> int:
        """The `sample_size` to give `memory` for sparse vectors that take `n_bytes` in all."""
        return sample_size

    def _as_samples(self, X: Any, reset: bool = True) -> Samples:
        """What the caller gave to `fit`, checked: vectors, unless a subclass takes others."""
        # The first stage finds NaN and infinity, and names the place.
        data = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        data = as_csr(data) if sparse.issparse(data) else data
        return Samples(data, "vectors", row_numbers(data.shape[0]))

    def _new_samples(self, X: Any) -> Samples:
        check_is_fitted(self, "labels_")
        if not hasattr(self, "predictor_"):
            raise InputError(f"this fit of {type(self).__name__} left nothing to predict from")
        return self._as_samples(X, reset=False)

    def _references(self, outputs: dict[str, Any]) -> tuple[Reference, ...]:
        """What `predict` compares with. Each has the samples of `reference_labels_`, in order."""
        if not hasattr(self, "reference_"):
            return _plain_references(outputs["samples"], self.reference_labels_)
        if self.reference_.ndim == 3:
            return (Reference(self.reference_, self.reference_labels_, "subspace"),)
        # Affine subspaces miss the origin, so angles there say little.
        is_affine = getattr(self.resolved(), "affine", False)
        geometry = "distance" if is_affine else self.geometry
        view = View(unit=getattr(self, "normalize", False))
        return (Reference(self.reference_, self.reference_labels_, geometry, view),)

    def _keep_predictor(
        self, cache: StageCache, outputs: dict[str, Any], selection: Selection
    ) -> None:
        source, references = cache.source, self._references(outputs)
        if not references:
            return
        seeing = {"allow_nan": self._allows_nan(), "sees_colour": see_colour(self.features_)}
        summing = Stage("checksums", _checksums, ("input",), seeing)
        # A plug-in may call samples noise, and those are in no reference.
        place = np.cumsum(self.reference_labels_ >= 0) - 1
        self.predictor_ = Predictor(
            kind=source.kind,
            shape=frame_shape(source.shape, source.kind),
            features=self.features_,
            references=references,
            position=np.where(self.labels_ < 0, -1, place[selection.position]),
            checksums=cache.run([summing], map)[0]["checksums"],
            pixel_mask=getattr(self, "pixel_mask_", None),
        )

    def _allows_nan(self) -> bool:
        return get_tags(self).input_tags.allow_nan

    def _sees_colour(self, features: Features) -> bool:
        return see_colour([step.owner for step in features.steps])

    def _input_stages(self, features: Features) -> list[Stage]:
        sees_colour = self._sees_colour(features)
        return input_stages(self.merge_duplicates, features, self._allows_nan(), sees_colour)

    def _select(self, cache: StageCache, features: Features) -> tuple[Self, Selection]:
        """The estimator to fit, which spares tight clusters, and its first stage's output."""
        selection = cache.run(self._input_stages(features)[:1], map)[0]["selection"]
        if selection.merges_clusters(self.expected_clusters(len(cache.source))):
            return replace(self, merge_duplicates="exact")._select(cache, features)
        return self, selection

    def _point_stages(self) -> list[Stage]:
        """From "samples" to what a survey takes: rows, unless a subclass makes bases."""
        return [Stage("points", as_points, ("samples",))]

    def _survey(self, cache: StageCache, features: Features, map: Map) -> Survey:
        stages = [*self._input_stages(features), *self._point_stages()]
        settings = {"n_clusters": "auto", "seed": self.random_state}
        stages.append(Stage("survey", survey, (stages[-1].name,), settings, tiled=True))
        outputs, _ = cache.run(stages, map)
        return outputs["survey"]

    def _refuse_arbitrary(self, outputs: dict[str, Any], n_clusters: int) -> None:
        """Raise if the labels mean nothing."""

    def _forget_fit(self) -> None:
        for declared in fields(self):
            if not declared.init and hasattr(self, declared.name):
                delattr(self, declared.name)

    def _keep_fit(self, stages: list[Stage], outputs: dict[str, Any], selection: Selection) -> None:
        """Set what the stages declare as fitted, with labels and matrices in the input's order."""
        fitted = solution_attributes(Solution(None, solver="none"))
        for stage in stages:
            if stage.fitted:
                fitted |= stage.fitted(outputs[stage.name])
        if "coef_" in fitted:
            fitted["coef_"] = selection.spread_matrix(fitted["coef_"], twin_columns=False)
        if (affinity := fitted.get("affinity_matrix_")) is not None:
            fitted["affinity_matrix_"] = selection.spread_matrix(affinity, twin_columns=True)
        for name, value in fitted.items():
            setattr(self, name, value)
        self.labels_ = selection.spread_labels(outputs[stages[-1].name])
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.reference_labels_ = self.labels_[selection.kept]
        self.skipped_ = dict(selection.skipped)

    def _warn_of_doubts(self, samples: Samples) -> None:
        """Warn here and not in the stages, since a reused stage would stay silent."""
        if self.skipped_:
            skipped = samples.excluding(self.skipped_).describe_unusable()
            warnings.warn(f"skipped, with the label -1: {skipped}", stacklevel=4)
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} stopped after {self.n_iter_} iterations without "
                "converging; raise max_iter or tol",
                ConvergenceWarning,
                stacklevel=4,
            )


def _checksums(samples: Samples, **seeing: bool) -> Ints:
    return checksums(to_tell_apart(samples, **seeing))


def _plain_references(samples: Samples, labels: Ints) -> tuple[Reference, ...]:
    """For a plug-in, of which only the labels are known. Only vectors can then be compared."""
    labelled = np.flatnonzero(labels >= 0)
    if samples.kind not in ("vectors", "images") or not len(labelled):
        return ()
    return (Reference(as_points(samples.take(labelled)), labels[labelled], "distance"),)
