"""Synthetic points on lines through the origin."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from lglrr_cli.datasets.loader import Negate
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.loader import Draw, Loader
from lglrr_cli.memory import require_memory
from lglrr_cli.datasets.sampling import negated
from lglrr_cli.datasets.synthetic import Noise, labelled_points, on_sphere
from lglrr_cli.parameters import allowed


@dataclass(frozen=True, kw_only=True)
class Lines(Loader):
    """Points on random lines through the origin, uniform between -1 and 1 along each."""

    credit = "synthetic"

    classes: Annotated[int, allowed(ge=1, grid=(2, 3, 5))] = 3
    """The number of lines."""
    per_class: Annotated[int, allowed(ge=1)] = 100
    """Points on each line."""
    ambient: Annotated[int, allowed(ge=2)] = 3
    """The dimension of the space."""
    noise: Noise = 0.0
    """Gaussian noise, as a share of a point's length."""
    negate: Negate = 0.0
    """The share of samples multiplied by -1."""

    def open(self, data_dir: Path | None) -> list[Draw]:
        return [self._draw]

    def _draw(self, seed: int) -> Dataset:
        require_room("these points", self.classes, self.per_class, self.ambient)
        rng = np.random.default_rng(seed)
        directions = on_sphere(rng, self.classes, 1, self.ambient)
        points = rng.uniform(-1, 1, (self.classes, self.per_class, 1)) * directions
        return negated(labelled_points(points, self.noise, rng), self.negate, rng)
