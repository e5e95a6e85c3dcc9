"""What every solver returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lglrr_cli.arrays import Floats, Matrix


@dataclass(frozen=True)
class Solution:
    """Coefficients, in which row i represents sample i, and how the solver reached them.

    `history` holds one value per iteration for each measure, the stopping measure first; a closed
    form has none. `gap` is a proved bound on the objective's relative error, where there is one.
    """

    coef: Matrix
    solver: str
    converged: bool = True
    history: Mapping[str, Sequence[float]] = field(default_factory=dict)
    gap: float | None = None

    @property
    def n_iter(self) -> int:
        return max(map(len, self.history.values()), default=0)


def stack_histories(histories: Sequence[Sequence[float]]) -> Floats:
    """The tiles' histories as rows; a tile that finished early holds its last value."""
    length = max(map(len, histories))
    return np.array([np.pad(own, (0, length - len(own)), mode="edge") for own in histories])
