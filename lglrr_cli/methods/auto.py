"""The method that chooses for itself."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, get_args

import numpy as np
from pydantic import BeforeValidator, Field
from scipy import sparse
from sklearn.utils import Tags

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.auto.choice import Choice, choose
from lglrr_cli.auto.views import MOST_AXES
from lglrr_cli.errors import InputError
from lglrr_cli.features.chain import Features, FittedFeatures
from lglrr_cli.features.embed import DEFAULT_MODEL
from lglrr_cli.features.image_models import digest_at_hand, has_vision
from lglrr_cli.features.pictures import is_picture
from lglrr_cli.methods.base.clusterer import ClusterCount, Clusterer
from lglrr_cli.methods.base.distinct import WEIGHTS
from lglrr_cli.methods.base.sets import as_set_samples, bases_of, by_overlap, used_pixels
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.lglrr import LGLRR
from lglrr_cli.methods.picture_choice import (
    DECISIVE_LEAD,
    FeatureChoice,
    PictureFeatureName,
    Trial,
    choose_feature,
)
from lglrr_cli.methods.set_choice import choose_form
from lglrr_cli.neighbours.search import EXACT_UP_TO, Neighbours
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.prediction.assignment import as_points
from lglrr_cli.prediction.reference import Reference
from lglrr_cli.samples import Kind, Samples, are_bases, row_numbers
from lglrr_cli.spectral.cuts import agreement
from lglrr_cli.support.tiles import Map

_PictureFeatures = Annotated[
    Annotated[tuple[PictureFeatureName, ...], Field(min_length=1)] | None,
    BeforeValidator(lambda names: names.replace(",", " ").split() if type(names) is str else names),
]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class AutoCluster(Clusterer):
    """Tries several views, graphs and a mixture of subspaces, and keeps the best clusters.

    It needs no labels and no tuning, and says whether there are clusters at all.
    """

    accepts: ClassVar[tuple[Kind, ...]] = ("vectors", "images", "sets", "bases")
    finds_k_itself = True

    n_clusters: ClusterCount = field(default="auto", kw_only=False)
    """The number of clusters; auto finds it, and may answer 1."""
    p: Annotated[int | None, allowed(ge=1, grid=(2, 4, 6, 8, 10))] = None
    """For sets, the dimension of each one's subspace; by default read from their spectra."""
    picture_features: _PictureFeatures = None
    """For pictures, which of pixels, colour, scattering and embed to try; by default all."""
    input: Literal["vectors", "images", "sets", "bases"] | None = None
    """What `fit` is given. By default a table is vectors, and anything deeper is sets, or bases if
    its slices are orthonormal; so for (n, height, width) say images."""

    picture_feature_: str | None = field(init=False)
    """For pictures, the one of `picture_features` that was chosen."""
    form_: str | None = field(init=False)
    """For sets, what stood for each: stack, subspace, weighted, weighted stack or mean."""
    p_: int = field(init=False)
    """For the first two of those, the dimension that was used."""
    pixel_mask_: Array = field(init=False)
    """For those too, where some frame is not zero."""
    search_: str = field(init=False)
    """Whether neighbours were exact or approximate."""
    recall_: float = field(init=False)
    """The least share of the true neighbours that a search found, on a sample."""

    def point_stages(self) -> list[Stage]:
        settings = {"n_clusters": self.n_clusters, "seed": self.random_state}
        choosing = settings | {"allowed": self._allowed_features(), "p": self.p}
        return [
            Stage(
                "feature",
                _feature,
                ("features", "samples"),
                choosing,
                tiled=True,
                fitted=_keep_feature,
            ),
            Stage("points", _points, ("feature",), {"p": self.p}, tiled=True, fitted=_keep_points),
        ]

    def stages(self) -> list[Stage]:
        settings = {"n_clusters": self.n_clusters, "seed": self.random_state}
        return [
            *self.point_stages(),
            WEIGHTS,
            Stage(
                "choice",
                _choose,
                ("points", "weights", "feature"),
                settings,
                tiled=True,
                costly=True,
                fitted=_explain,
                references=_references,
                confidence=lambda chosen: chosen.choice.confidence,
            ),
            Stage("labels", _labels, ("choice",)),
        ]

    def model_digests(self, kind: Kind) -> list[str | None]:
        may_embed = kind in ("images", "sets") and "embed" in self._allowed_features()
        return [digest_at_hand(DEFAULT_MODEL), str(has_vision())] if may_embed else []

    def memory(self, n_samples: int, sample_size: int) -> int:
        few = min(n_samples, EXACT_UP_TO)  # More are worked on by tiles.
        each = 4 * sample_size + 6 * min(sample_size, MOST_AXES) + 400
        return 8 * (n_samples * each + few * (4 * sample_size + 2500)) + 300_000_000

    def size_if_sparse(self, n_samples: int, sample_size: int, n_bytes: int) -> int:
        return min(sample_size, MOST_AXES) + n_bytes // (8 * n_samples)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        return tags

    def keeps_zeros(self) -> bool:
        return True

    def _allowed_features(self) -> tuple[PictureFeatureName, ...]:
        return self.resolved().picture_features or get_args(PictureFeatureName)

    def _sees_colour(self, features: Features) -> bool:
        looks_further = bool({"colour", "embed"} & set(self._allowed_features()))
        return super()._sees_colour(features) if features else looks_further

    def _as_samples(self, X: Any, reset: bool = True) -> Samples:
        kind = (self.input or _kind_of(X)) if reset else self.predictor_.kind
        if kind == "vectors":
            return super()._as_samples(X, reset)
        if kind == "images":
            if len({np.shape(image) for image in X}) > 1:
                raise InputError("the images differ in size; bring them to one size first")
            return Samples(np.asarray(X), kind, row_numbers(len(X)))
        return as_set_samples(X, kind)


class _Points(NamedTuple):
    """Rows, or else bases and the mask of their pixels."""

    values: Matrix
    pixel_mask: Array | None = None


class _Chosen(NamedTuple):
    choice: Choice
    points: Matrix
    lines: list[tuple[str, str]]


def _kind_of(X: Any) -> Kind:
    is_table = sparse.issparse(X) or hasattr(X, "columns")
    first = np.asarray(next(iter(X), 0) if not is_table and isinstance(X, Collection) else 0)
    if first.ndim < 2:
        return "vectors"
    return "bases" if first.ndim == 2 and are_bases([first]) else "sets"


def _feature(
    features: FittedFeatures,
    samples: Samples,
    allowed: tuple[str, ...],
    p: int | None,
    n_clusters: Any,
    seed: int,
    map: Map,
) -> FeatureChoice:
    earlier = features._replace(samples=samples)
    trial = Trial(lambda some: _as_points(some, p, map).values, n_clusters, seed, map)
    if samples.kind == "sets":
        return choose_form(earlier, allowed, p, trial._replace(of_sets=True))
    if samples.kind == "images" and is_picture(samples.shape):
        return choose_feature(earlier, allowed, trial)
    return FeatureChoice(earlier, form="subspace" if samples.kind == "bases" else None)


def _keep_feature(feature: FeatureChoice) -> dict[str, Any]:
    transformers = list(feature.fitted.transformers)
    return {"features_": transformers, "picture_feature_": feature.name, "form_": feature.form}


def _points(feature: FeatureChoice, p: int | None, map: Map) -> _Points:
    return _as_points(feature.fitted.samples, p, map)


def _as_points(samples: Samples, p: int | None, map: Map) -> _Points:
    if samples.kind in ("sets", "bases"):
        mask = used_pixels(samples)
        return _Points(bases_of(samples, mask, p, map), mask)
    if p:
        raise InputError(f"p has no effect, as the samples are {samples.kind}; leave it out")
    return _Points(as_points(samples))


def _keep_points(points: _Points) -> dict[str, Any]:
    values, mask = points
    of_sets = {} if mask is None else {"pixel_mask_": mask, "p_": values.shape[2]}
    return {"reference_": values, **of_sets}


def _choose(
    points: _Points, weights: Floats, feature: FeatureChoice, n_clusters: Any, seed: int, map: Map
) -> _Chosen:
    """Bases go to LGLRR where the graphs hardly beat random data, as a choice then follows luck.

    Stacked frames need a decisive lead, as their cleanest cut may still follow the look.
    """
    choice = choose(points.values, weights, n_clusters, seed, map, of_sets=bool(feature.form))
    lines, k = choice.explain(is_k_stated=n_clusters != "auto"), int(choice.labels.max()) + 1
    is_blurred = feature.form == "stack" and choice.evidence.lead <= DECISIVE_LEAD
    if points.values.ndim == 3 and choice.voters and (is_blurred or choice.evidence.is_faint):
        with suppress(InputError):  # Where LGLRR refuses, the consensus stands.
            method = LGLRR(k, input="bases", merge_duplicates=False, random_state=seed)
            labels, votes = method.fit_predict(points.values), [v.labels for v in choice.voters]
            choice = replace(choice, labels=labels, confidence=agreement(labels, votes, k))
            lines = choice.evidence.explain(choice.structure, is_k_stated=n_clusters != "auto")
            lines.append(("chose", "lglrr, as the evidence is too faint to choose by"))
    return _Chosen(choice, points.values, [*lines, *feature.explain(choice.structure)])


def _explain(chosen: _Chosen) -> dict[str, Any]:
    searches = [one.found for one in chosen.choice.voters if one.found]
    worst = min(searches, key=lambda one: (one.recall, one.search), default=Neighbours(np.empty(0)))
    return {"structure_": chosen.choice.structure, "explanation_": chosen.lines, **worst.fitted()}


def _references(chosen: _Chosen, labels: Ints) -> list[Reference]:
    if chosen.points.ndim == 3:
        return by_overlap(chosen.points, labels)
    return chosen.choice.references(labels) or [Reference(chosen.points, labels, "distance")]


def _labels(chosen: _Chosen) -> Ints:
    return chosen.choice.labels
