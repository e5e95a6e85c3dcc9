"""Samples as they were read, with what the user should know about them."""

from dataclasses import dataclass, field
from math import prod
from pathlib import Path

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.dataset import Dataset
from lglrr_cli.errors import InputError
from lglrr_cli.methods.memory import memory_limit, readable_bytes
from lglrr_cli.samples import Kind, Samples


@dataclass
class Reading:
    """`faults` gives the cause for each unusable sample, by position. `sources` were read."""

    data: Array | list[Array]
    kind: Kind
    names: list[str]
    labels: Array | None = None
    notes: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    sources: list[Path] = field(default_factory=list)

    def dataset(self) -> Dataset:
        """Faulty samples become zeros, which every method labels -1."""
        for position in self.faults:
            self.data[position] = np.zeros_like(self.data[position])
        samples = Samples(self.data, self.kind, self.names)
        return Dataset(samples, self.labels, notes=(self.summary(), *self.notes))

    def summary(self) -> str:
        n, shape = len(self.names), self.data[0].shape
        if self.kind != "sets":
            unit = {"vectors": " numbers", "images": " pixels", "bases": ""}[self.kind]
            return f"{n:,} {self.kind} of {dimensions(shape)}{unit}"
        lengths = {len(one) for i, one in enumerate(self.data) if i not in self.faults}
        count = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
        unit = "pixels" if len(shape) > 2 else "numbers"
        return f"{n:,} set{'s' * (n > 1)} of {count} frames, each of {dimensions(shape[1:])} {unit}"


def dimensions(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))


def require_room(what: object, *shape: int, item_bytes: int = 8) -> None:
    """Refuse input that would fill half the memory before any method has started."""
    needed, limit = prod(shape) * item_bytes, memory_limit() // 2
    if needed > limit:
        raise InputError(
            f"{what} would take {readable_bytes(needed)} of memory, and the limit here is "
            f"{readable_bytes(limit)}; use fewer or smaller samples"
        )
