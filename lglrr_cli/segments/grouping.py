"""Pieces of footage joined into scenes by Ward's rule, more readily if they touch."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.segments.shots import Look

# More frames than this are no further evidence, as they repeat one another.
_LONG = 200
# Without a stated k, pieces that cost less than this to join are one scene.
_SAME_SCENE = 25
_VOTE_WEIGHT = 0.25
_CLEAR_LEAD = 3


class Piece(NamedTuple):
    """Some `windows` of one scene, with the method's `votes` for each of its own clusters."""

    windows: Ints
    look: Look
    votes: Floats

    def joined(self, other: "Piece") -> "Piece":
        windows = np.r_[self.windows, other.windows]
        return Piece(windows, self.look.joined(other.look), self.votes + other.votes)

    def cost(self, other: "Piece") -> float:
        """The scatter that joining them adds."""
        dissent = np.square(self.votes / len(self.windows) - other.votes / len(other.windows)).sum()
        distance = self.look.distance(other.look) + _VOTE_WEIGHT * dissent
        mine, theirs = min(self.look.frames, _LONG), min(other.look.frames, _LONG)
        return float(distance * mine * theirs / (mine + theirs))


class Grouping(NamedTuple):
    """The windows of each of the `scenes`. Joining any two would cost `between` or more, and no
    join that made them cost over `within`."""

    scenes: list[Ints]
    within: float
    between: float

    @classmethod
    def of(cls, in_order: list[Piece], bonds: Floats, n_clusters: int | None) -> "Grouping":
        """Join the cheapest two again and again. `bonds[i]` divides the cost of i with i + 1."""
        pieces, within = dict(enumerate(in_order)), 0.0
        bonds = np.maximum(np.diag(bonds, 1) + np.diag(bonds, -1), 1)
        costs = np.full(bonds.shape, np.inf)
        for i, j in combinations(pieces, 2):
            costs[i, j] = pieces[i].cost(pieces[j]) / bonds[i, j]
        while len(pieces) > n_clusters if n_clusters else costs.min() < _SAME_SCENE:
            i, j = divmod(int(costs.argmin()), len(costs))
            within = max(within, costs[i, j])
            pieces[i] = pieces[i].joined(pieces.pop(j))
            bonds[i] = bonds[:, i] = np.maximum(bonds[i], bonds[j])
            costs[j] = costs[:, j] = np.inf
            for other in pieces.keys() - {i}:
                cost = pieces[i].cost(pieces[other]) / bonds[i, other]
                costs[min(i, other), max(i, other)] = cost
        return cls([piece.windows for piece in pieces.values()], within, float(costs.min()))

    def labels(self, n_windows: int) -> Ints:
        labels = np.full(n_windows, -1)
        for cluster, windows in enumerate(self.scenes):
            labels[windows] = cluster
        return labels

    @property
    def structure(self) -> Structure:
        if len(self.scenes) == 1:
            return "none"
        return "clear" if self.between > _CLEAR_LEAD * self.within else "weak"

    def explain(self, is_k_stated: bool) -> list[tuple[str, str]]:
        """The evidence and what to try next, as topics and lines."""
        if len(self.scenes) == 1:
            return [("evidence", "all shots look like one scene"), ("try", "a k that you expect")]
        lines = []
        if self.within:
            lead = f"{self.between / self.within:.1f} times as much"
            lines.append(("evidence", f"the two most alike scenes differ {lead} as parts of one"))
        if self.structure == "weak" or not is_k_stated:
            lines.append(("try", f"a k near {len(self.scenes)} too: scenes often have parts"))
        return lines
