"""Synthetic points on random subspaces and lines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.datasets.loader import ANY_PURPOSE, Count, Draw, Loader, Negate, Purpose
from lglrr_cli.datasets.sampling import negated
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples
from lglrr_cli.support.memory import require_memory

Noise = Annotated[float, allowed(ge=0, grid=(0, 0.05, 0.1, 0.2, 0.4))]


@dataclass(frozen=True, kw_only=True)
class Subspaces(Loader):
    """Unit vectors on random subspaces, with noise and outliers."""

    credit = "synthetic"

    classes: Annotated[int, allowed(ge=1, grid=(2, 5, 10))] = 5
    """The number of subspaces."""
    per_class: Count = 50
    """Points on each subspace."""
    dimension: Annotated[int, allowed(ge=1, grid=(2, 4, 8))] = 4
    """Of each subspace."""
    ambient: Annotated[int, allowed(ge=2, grid=(10, 30, 100))] = 30
    """The dimension of the space."""
    noise: Noise = 0.0
    """Gaussian noise, as a share of a point's length."""
    outliers: Annotated[float, allowed(ge=0, le=1, grid=(0, 0.1, 0.2, 0.4))] = 0.0
    """The share of points replaced by random ones."""
    negate: Negate = 0.0
    """The share of samples multiplied by -1."""

    def __post_init__(self) -> None:
        if self.dimension >= self.ambient:
            raise InputError(f"dimension is {self.dimension}; keep it below ambient={self.ambient}")

    def open(self, data_dir: Path | None, purpose: Purpose = ANY_PURPOSE) -> list[Draw]:
        return [self._draw]

    def _draw(self, seed: int) -> Dataset:
        n_vectors = self.classes * (self.per_class + self.dimension)
        require_memory("these points", 8 * n_vectors * self.ambient)
        rng = np.random.default_rng(seed)
        bases = np.linalg.qr(rng.normal(size=(self.classes, self.ambient, self.dimension))).Q
        points = _on_sphere(rng, self.classes, self.per_class, self.dimension) @ bases.mT
        dataset = _labelled_points(points, self.noise, rng)
        # An outlier keeps its label, as a corrupted sample does: no method can know it.
        n = len(dataset.samples)
        replaced = rng.permutation(n)[: round(self.outliers * n)]
        dataset.samples.data[replaced] = _on_sphere(rng, len(replaced), self.ambient)
        return negated(dataset, self.negate, rng)


@dataclass(frozen=True, kw_only=True)
class Lines(Loader):
    """Points on random lines through the origin, uniform between -1 and 1 along each."""

    credit = "synthetic"

    classes: Annotated[int, allowed(ge=1, grid=(2, 3, 5))] = 3
    """The number of lines."""
    per_class: Count = 100
    """Points on each line."""
    ambient: Annotated[int, allowed(ge=2)] = 3
    """The dimension of the space."""
    noise: Noise = 0.0
    """Gaussian noise, as a share of a point's length."""
    negate: Negate = 0.0
    """The share of samples multiplied by -1."""

    def open(self, data_dir: Path | None, purpose: Purpose = ANY_PURPOSE) -> list[Draw]:
        return [self._draw]

    def _draw(self, seed: int) -> Dataset:
        require_memory("these points", 8 * self.classes * self.per_class * self.ambient)
        rng = np.random.default_rng(seed)
        directions = _on_sphere(rng, self.classes, 1, self.ambient)
        points = rng.uniform(-1, 1, (self.classes, self.per_class, 1)) * directions
        return negated(_labelled_points(points, self.noise, rng), self.negate, rng)


def _on_sphere(rng: np.random.Generator, *shape: int) -> Floats:
    """Uniformly random unit vectors along the last axis."""
    points = rng.normal(size=shape)
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


def _labelled_points(points: Floats, noise: float, rng: np.random.Generator) -> Dataset:
    """`points` of shape (classes, per class, d), each moved by about `noise` times its length."""
    n_classes, per_class, d = points.shape
    vectors = points.reshape(-1, d)
    spread = noise / np.sqrt(d) * np.linalg.norm(vectors, axis=1, keepdims=True)
    names = [f"{label}/{i}" for label in range(n_classes) for i in range(per_class)]
    samples = Samples(vectors + spread * rng.normal(size=vectors.shape), "vectors", names)
    return Dataset(samples, np.repeat(np.arange(n_classes), per_class))
