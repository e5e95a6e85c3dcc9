"""One sample from each image set, for the methods that cluster vectors."""

from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.features.base import Feature, Shape
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Kind, Samples, row_numbers


@dataclass(eq=False, repr=False)
class Flatten(Feature):
    """A set's frames end to end as one vector, with all sets cut to a common length."""

    gives: ClassVar[dict[Kind, Kind]] = {
        "vectors": "vectors",
        "images": "vectors",
        "sets": "vectors",
    }

    frames: Annotated[int | None, allowed(ge=1)] = None
    """The first frames to keep; by default the shortest set's count."""

    def transform(self, X: Any) -> Array:
        return self._joined(X, row_numbers(len(X)))

    def apply(self, samples: Samples) -> Array:
        self.shape_after(samples.data[0].shape, samples.kind)
        return self._joined(samples.data, list(samples.names))

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        if self.frames and kind != "sets":
            raise InputError(f"flatten counts frames, which {kind} do not have; leave out frames")
        return ((self.frames or shape[0]) * prod(shape[1:]),)

    def _joined(self, sets: Any, names: list[str]) -> Array:
        shortest = min(map(len, sets))
        length = self.frames or shortest
        if short := [name for name, one in zip(names, sets, strict=True) if len(one) < length]:
            raise InputError(
                f"flatten asks for {length} frames, but {listing(short, 3)} have fewer; "
                f"ask for at most {shortest}"
            )
        return np.stack([np.ravel(one[:length]) for one in sets])


@dataclass(eq=False, repr=False)
class Mean(Feature):
    """A set's mean frame, as a vector."""

    gives: ClassVar[dict[Kind, Kind]] = {"sets": "vectors"}

    def transform(self, X: Any) -> Array:
        return np.stack([np.mean(frames, axis=0, dtype=np.float64).ravel() for frames in X])

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        return (prod(shape[1:]),)
