"""Synthetic points on lines through the origin."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from lglrr_cli.datasets.benchmark import Negate
from lglrr_cli.datasets.dataset import Dataset, Draw, Loader
from lglrr_cli.datasets.files.reading import require_room
from lglrr_cli.datasets.sampling import negated
from lglrr_cli.datasets.subspaces import Noise, labelled_points, on_sphere
from lglrr_cli.parameters import about


@dataclass(frozen=True, kw_only=True)
class Lines(Loader):
    """Points on random lines through the origin, uniform between -1 and 1 along each."""

    credit = "synthetic"

    classes: Annotated[int, about("the number of lines", ge=1, grid=(2, 3, 5))] = 3
    per_class: Annotated[int, about("points on each line", ge=1)] = 100
    ambient: Annotated[int, about("the dimension of the space", ge=2)] = 3
    noise: Noise = 0.0
    negate: Negate = 0.0

    def open(self, data_dir: Path | None) -> list[Draw]:
        return [self._draw]

    def _draw(self, seed: int) -> Dataset:
        require_room("these points", self.classes, self.per_class, self.ambient)
        rng = np.random.default_rng(seed)
        directions = on_sphere(rng, self.classes, 1, self.ambient)
        points = rng.uniform(-1, 1, (self.classes, self.per_class, 1)) * directions
        return negated(labelled_points(points, self.noise, rng), self.negate, rng)
