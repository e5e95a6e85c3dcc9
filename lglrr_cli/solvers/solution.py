"""What every solver returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lglrr_cli.arrays import Matrix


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
