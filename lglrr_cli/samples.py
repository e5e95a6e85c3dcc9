"""The samples that data sets give, features change and methods cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Literal, Self, TypeAlias

from lglrr_cli.arrays import Array, Ints

Kind = Literal["vectors", "images", "sets", "bases"]


def row_numbers(count: int) -> list[str]:
    """Names for samples that have none."""
    return [str(i) for i in range(count)]


def dimension(sample_shape: tuple[int, ...], kind: Kind) -> int:
    """How many numbers make a vector, an image, a set's frame or a basis's column."""
    return sample_shape[0] if kind == "bases" else prod(sample_shape[kind == "sets" :])


@dataclass(frozen=True)
class Samples:
    """Named samples of one kind, along the first axis of `data`.

    | kind    | data                                                                          |
    | vectors | (n, d)                                                                        |
    | images  | (n, height, width)                                                            |
    | sets    | (n, frames, d) or (n, frames, height, width); or a list of such sets        |
    | bases   | (n, d, p), or a list of (d, p)                                                |
    """

    data: Array | list[Array]
    kind: Kind
    names: list[str]

    def __len__(self) -> int:
        return len(self.data)

    def take(self, index: Ints) -> Self:
        """The samples at `index`. Sets and bases, which are large, become a list of views."""
        names = [self.names[i] for i in index]
        if isinstance(self.data, list) or self.kind in ("sets", "bases"):
            return replace(self, data=[self.data[i] for i in index], names=names)
        return replace(self, data=self.data[index], names=names)


# Features. Their `repr` says what they compute, as it is part of a stage's key.
Transform: TypeAlias = Callable[[Samples], Samples]
