"""What every feature shares: reading bare arrays, checking shapes, and naming columns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bases import as_sets
from lglrr_cli.parameters import PYTHON_ONLY, build, settings_of
from lglrr_cli.samples import (
    Kind,
    Samples,
    Shape,
    as_csr,
    as_dense,
    dimension,
    frame_shape,
    row_numbers,
)

SAME_KIND: dict[Kind, Kind] = {"vectors": "vectors", "images": "images", "sets": "sets"}
AS_VECTORS: dict[Kind, Kind] = {"vectors": "vectors", "images": "vectors", "sets": "sets"}


class Sets(list[Array]):
    """A list of sets. Its type keeps the next step of a pipeline from taking them for images."""


# `eq` and `repr` are left to scikit-learn, here and in every subclass.
@dataclass(eq=False, repr=False)
class Feature(TransformerMixin, BaseEstimator, ABC):
    """A transformer with its settings as fields. A config may give the first without its name."""

    # The kinds of samples that it takes, and what each becomes.
    gives: ClassVar[dict[Kind, Kind]]
    requires_fit: ClassVar[bool] = False
    # Whether it works on pictures, whose size may then differ from that seen in `fit`.
    any_size: ClassVar[bool] = False
    # Whether it looks at `Samples.originals`, and so sees colours that the samples have lost.
    reads_originals: ClassVar[bool] = False
    # Whether its output starts with the columns of a table that it is given.
    keeps_columns: ClassVar[bool] = False
    # Whether sparse vectors stay so.
    keeps_sparse: ClassVar[bool] = False
    # Whether a chain keeps its output on disk. That must be a row for each image or frame, which
    # depends on the values and the settings alone.
    is_costly: ClassVar[bool] = False

    input: Literal["vectors", "images", "sets"] | None = field(
        default=None, kw_only=True, metadata=PYTHON_ONLY
    )
    """What `fit` is given; by default 2-D is vectors, 3-D images, and 4-D or a ragged list sets."""
    kind_in_: Kind = field(init=False)
    """The kind of the samples seen in `fit`."""
    shape_in_: Shape = field(init=False)
    """The shape of one of them; among sets, that of the shortest."""

    def learn(self, samples: Samples) -> None:
        """Set the fitted attributes that `apply` needs, if any."""

    @abstractmethod
    def apply(self, samples: Samples) -> Array | list[Array]:
        """The data of `samples`, changed."""

    @abstractmethod
    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        """What becomes of the shape of one sample. A shape that does not suit is refused."""

    @classmethod
    def kind_after(cls, kind: Kind) -> Kind:
        if kind in cls.gives:
            return cls.gives[kind]
        name = cls.__name__.lower()
        if kind == "bases":
            raise InputError(
                f"the feature {name} does not suit bases, whose columns are arbitrary; "
                "use a method for sets, without features"
            )
        raise InputError(
            f"the feature {name} takes {' or '.join(cls.gives)}, but gets {kind}; "
            "remove it or change the order"
        )

    def fit_samples(self, samples: Samples) -> Self:
        """As `fit`, for samples whose kind is known and that are all usable."""
        self.kind_after(samples.kind)
        self.shape_after(samples.shape, samples.kind)
        self.learn(samples if self.keeps_sparse else samples.dense())
        self.kind_in_, self.shape_in_ = samples.kind, samples.shape
        self.n_features_in_ = dimension(samples.shape, samples.kind)
        return self

    def transform_samples(self, samples: Samples) -> Samples:
        """As `transform`, for samples whose kind is known and that are all usable."""
        kind = samples.kind
        seen, given = frame_shape(self.shape_in_, self.kind_in_), frame_shape(samples.shape, kind)
        if kind != self.kind_in_ or (given != seen and not self.any_size):
            raise InputError(
                f"{type(self).__name__} was fitted to {self.kind_in_} with the shape {seen}, but "
                f"gets {kind} with {given}; give it the same, or fit it again"
            )
        data = self.apply(samples if self.keeps_sparse else samples.dense())
        return replace(samples, data=data, kind=self.kind_after(kind), originals=None)

    def fit_transform_samples(self, samples: Samples) -> Samples:
        return self.fit_samples(samples).transform_samples(samples)

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn from the samples along the first axis of `X`. `y` is ignored."""
        build(type(self), settings_of(self))
        return self.fit_samples(self._as_samples(X, self.input or self.kind_of(X), reset=True))

    def transform(self, X: Any) -> Array | Sets:
        """The samples along the first axis of `X`, changed. Sets come as a list."""
        check_is_fitted(self)
        fitted = self if hasattr(self, "kind_in_") else clone(self).fit(X)
        changed = fitted.transform_samples(fitted._as_samples(X, fitted.kind_in_, reset=False))
        data: Any = changed.data
        return (
            Sets(data)
            if changed.kind == "sets"
            else data
            if changed.is_sparse
            else np.asarray(data)
        )

    def kind_of(self, X: Any) -> Kind:
        """How a bare array or list is read when `input` does not say."""
        shapes = _sample_shapes(X)
        n_axes = 1 + max(map(len, shapes), default=0)
        if isinstance(X, Sets) or n_axes > 3 or (len(shapes) > 1 and not self.any_size):
            return "sets"
        return "images" if n_axes == 3 else "vectors"

    def _as_samples(self, X: Any, kind: Kind, reset: bool) -> Samples:
        if kind == "vectors":
            data = validate_data(self, X, reset=reset, accept_sparse="csr")
            data = as_csr(data) if self.keeps_sparse and sparse.issparse(data) else as_dense(data)
        elif kind == "sets":
            data = as_sets(X)
        elif self.any_size and len(_sample_shapes(X)) > 1:
            data = [check_array(image, allow_nd=True) for image in X]
        else:
            data = check_array(X, allow_nd=True)
        return Samples(data, kind, row_numbers(data.shape[0] if kind == "vectors" else len(data)))

    def _may_give_table(self) -> bool:
        return not hasattr(self, "kind_in_") or self.gives[self.kind_in_] == "vectors"

    # Without this method scikit-learn leaves an output as it is, so images and sets pass through
    # a pipeline that is set to give pandas tables.
    @available_if(_may_give_table)
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns that are kept, then new ones such as pca0 and pca1."""
        check_is_fitted(self, "kind_in_")
        kept = []
        if self.kind_in_ == "vectors":
            given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
            kept = list(given) if self.keeps_columns else []
        (size,) = self.shape_after(self.shape_in_, self.kind_in_)
        new = [f"{type(self).__name__.lower()}{i}" for i in range(size - len(kept))]
        return np.array(kept + new, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container, such as "pandas", of an output that is a table."""
        return super().set_output(transform=transform) if self._may_give_table() else self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.requires_fit
        tags.input_tags.sparse = True
        tags.input_tags.three_d_array = True
        return tags


@dataclass(eq=False, repr=False)
class FrameFeature(Feature):
    """Changes a vector, an image, or each frame of a set."""

    @abstractmethod
    def apply_to_frames(self, frames: Any) -> Array:
        """The vectors or images along the first axis of `frames`, changed."""

    def frame_shape_after(self, shape: Shape) -> Shape:
        return shape

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        if kind == "sets":
            return (shape[0], *self.frame_shape_after(shape[1:]))
        return self.frame_shape_after(shape)

    def apply(self, samples: Samples) -> Array | list[Array]:
        if samples.kind == "sets":
            return [self.apply_to_frames(frames) for frames in samples.data]
        return self.apply_to_frames(samples.data)


def as_rows(X: Any) -> Floats:
    """A copy of `X` with a row for each sample."""
    return np.array(X, dtype=np.float64, order="C").reshape(len(X), -1)


def _sample_shapes(X: Any) -> set[Shape]:
    """The different shapes along the first axis, found without copying a list into one array."""
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object):
        return {np.shape(sample) for sample in X}
    return {(X.shape if hasattr(X, "shape") else np.asarray(X).shape)[1:]}
