"""One sample from each image set, for the methods that cluster vectors."""

from dataclasses import dataclass, field
from math import prod
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import AS_VECTORS, Feature
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Kind, Samples, Shape
from lglrr_cli.support.words import listing


@documented
@dataclass(eq=False, repr=False)
class Flatten(Feature):
    """A set's frames end to end as one vector, with all sets cut to a common length."""

    gives: ClassVar[dict[Kind, Kind]] = {**AS_VECTORS, "sets": "vectors"}
    keeps_columns = True

    frames: Annotated[int | None, allowed(ge=1)] = None
    """The first frames to keep; by default the shortest set's count."""
    frames_: int | None = field(init=False)
    """The number of frames kept, or None if the samples are not sets."""

    def kind_of(self, X: Any) -> Kind:
        return "sets" if self.frames else super().kind_of(X)

    def learn(self, samples: Samples) -> None:
        self.frames_ = (self.frames or samples.shape[0]) if samples.kind == "sets" else None

    def apply(self, samples: Samples) -> Array:
        if self.frames_ and samples.shape[0] < self.frames_:
            named = zip(samples.names, samples.data, strict=True)
            short = [name for name, frames in named if len(frames) < self.frames_]
            raise InputError(
                f"flatten asks for {self.frames_} frames, but {listing(short, 3)} have fewer; "
                f"ask for at most {samples.shape[0]}"
            )
        return np.stack([np.ravel(sample[: self.frames_]) for sample in samples.data])

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        if self.frames and kind != "sets":
            raise InputError(f"flatten counts frames, which {kind} do not have; leave out frames")
        return ((self.frames or shape[0]) * prod(shape[1:]),)


@documented
@dataclass(eq=False, repr=False)
class Mean(Feature):
    """A set's mean frame, as a vector."""

    gives: ClassVar[dict[Kind, Kind]] = {"sets": "vectors"}

    def kind_of(self, X: Any) -> Kind:
        return "sets"

    def apply(self, samples: Samples) -> Array:
        return np.stack([frames.mean(axis=0, dtype=np.float64).ravel() for frames in samples.data])

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        return (prod(shape[1:]),)
