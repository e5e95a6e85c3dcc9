"""What every feature shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.samples import Kind, Samples

Shape = tuple[int, ...]


# `eq` and `repr` are left to scikit-learn, here and in every subclass.
@dataclass(eq=False, repr=False)
class Feature(TransformerMixin, BaseEstimator, ABC):
    """A transformer with its settings as fields. A config may give the first without its name."""

    # The kinds of samples that it takes, and what each becomes.
    gives: ClassVar[dict[Kind, Kind]]

    def fit(self, X: Any, y: object = None) -> Self:
        return self

    @abstractmethod
    def transform(self, X: Any) -> Array:
        """The samples along the first axis of `X`, changed."""

    @abstractmethod
    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        """What becomes of the shape of one sample."""

    def apply(self, samples: Samples) -> Array | list[Array]:
        return self.transform(samples.data)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@dataclass(eq=False, repr=False)
class FrameFeature(Feature):
    """Changes a vector, an image, or each frame of a set."""

    def frame_shape_after(self, shape: Shape) -> Shape:
        return shape

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        if kind == "sets":
            return (shape[0], *self.frame_shape_after(shape[1:]))
        return self.frame_shape_after(shape)

    def apply(self, samples: Samples) -> Array | list[Array]:
        if samples.kind == "sets":
            return [self.transform(frames) for frames in samples.data]
        return self.transform(samples.data)


def as_rows(X: Any) -> Floats:
    """A copy of `X` with a row for each sample."""
    return np.array(X, dtype=np.float64, order="C").reshape(len(X), -1)
