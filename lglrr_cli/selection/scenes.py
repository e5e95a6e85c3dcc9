"""Labels for windows that follow one another in time.

The windows of one shot are near copies. Where there are many shots for each cluster, or no cuts to
go by, a method's labels are sound but flicker, and are `smoothed`. Where there are only a few, its
graph would as soon halve a long shot as find a short one, and the shots are `grouped` instead.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.selection.shots import Footage, Look, weakest_moments

# Below this continuity a moment is a cut.
_CUT = 0.3
_FEW_A_CLUSTER, _USUAL_CLUSTERS, _MOST_PIECES = 8, 5, 400
# Labels that change this often, as a share of chance, show that the windows are in no order, if
# there are this many for each cluster.
_UNORDERED, _WINDOWS_FOR_ORDER = 0.9, 4
# In the logarithm of two pieces' squared distance: what it takes off that they touch, and that
# they are continuous; and the power of their length in windows, which counts up to `_LONG`.
_TOUCHING, _CONTINUOUS, _LENGTH_POWER, _LONG = 1.0, 4.0, 0.6, 8
# Without a stated k, pieces at a lower cost than this are one scene.
_SAME_SCENE = -1.6
_VOTE_WEIGHT = 0.1
_SUREST = 0.95


class _Piece(NamedTuple):
    """Some `windows` of one cluster, with the method's `votes` for each of its own clusters."""

    windows: Ints
    look: Look
    votes: Floats

    def joined(self, other: "_Piece") -> "_Piece":
        windows = np.r_[self.windows, other.windows]
        return _Piece(windows, self.look.joined(other.look), self.votes + other.votes)

    def cost(self, other: "_Piece", length_power: float) -> float:
        mine, theirs = len(self.windows), len(other.windows)
        dissent = np.square(self.votes / mine - other.votes / theirs).sum()
        distance = self.look.distance(other.look) + _VOTE_WEIGHT * dissent
        length = min(mine * theirs / (mine + theirs), _LONG)
        return float(np.log((distance + 1e-3) * length**length_power))


@dataclass(frozen=True)
class Scenes:
    """`windows` of equal length. Each of the `runs` lists some that follow without a gap."""

    windows: list[Array] | Array
    runs: list[Ints]
    n_videos: int = 1

    @property
    def n_shots(self) -> int:
        return len(self.runs) + int(sum((weak < _CUT).sum() for _, weak in self._moments))

    def are_few(self, labels: Ints, n_clusters: int | None) -> bool:
        """Whether there are so few scenes, between cuts, that the shots should be grouped."""
        k, stated = n_clusters or max(labels.max() + 1, _USUAL_CLUSTERS), n_clusters or 0
        is_unordered = len(labels) > _WINDOWS_FOR_ORDER * k and self._change_rate(
            labels
        ) > _UNORDERED * _chance_of_change(labels)
        # More videos than clusters are a collection of clips, which suits the methods.
        if is_unordered or self.n_videos > k or not all(f.is_like_video for f in self._footage):
            return False
        n_pieces = sum(len(frames) + 1 for frames, _ in self._moments)
        if n_pieces < stated or not max(stated // 2, 1) < self.n_shots <= _MOST_PIECES:
            return False
        if self.n_shots <= _FEW_A_CLUSTER * k:
            return True
        # Long scenes have many jumps within them, which grouping undoes.
        distinct = self.grouped(labels, None)
        n_segments = 1 + np.count_nonzero(np.diff(distinct))
        return bool(distinct.max() + 1 >= max(stated, 2) and n_segments <= _FEW_A_CLUSTER * k)

    def grouped(self, labels: Ints, n_clusters: int | None) -> Ints:
        """Cut at the weakest moments, then join the two most alike pieces again and again."""
        pieces, bonds = self._pieces(labels, max(_MOST_PIECES, n_clusters or 0))
        # Short pieces go first, lest a stray one take a cluster. A threshold suits any length.
        power = _LENGTH_POWER if n_clusters else 0
        costs = np.full(bonds.shape, np.inf)
        for i, j in combinations(pieces, 2):
            costs[i, j] = pieces[i].cost(pieces[j], power) - bonds[i, j]
        while len(pieces) > (n_clusters or 1) and (n_clusters or costs.min() < _SAME_SCENE):
            i, j = divmod(int(costs.argmin()), len(costs))
            pieces[i] = pieces[i].joined(pieces.pop(j))
            bonds[i] = bonds[:, i] = np.maximum(bonds[i], bonds[j])
            costs[j] = costs[:, j] = np.inf
            for other in pieces.keys() - {i}:
                cost = pieces[i].cost(pieces[other], power) - bonds[i, other]
                costs[min(i, other), max(i, other)] = cost
        grouped = np.full(len(labels), -1)
        for cluster, piece in enumerate(pieces.values()):
            grouped[piece.windows] = cluster
        return grouped

    def smoothed(self, labels: Ints, confidence: Floats) -> Ints:
        """The likeliest labels, if they change as rarely as these do, but freely at a cut."""
        clusters = np.unique(labels[labels >= 0])
        if len(clusters) < 2:
            return labels
        others, rate = len(clusters) - 1, max(self._change_rate(labels), 1 / len(labels))
        sure = 0.5 + (_SUREST - 0.5) * confidence[:, None]
        costs = -np.log(np.where(labels[:, None] == clusters, sure, (1 - sure) / others))
        switch = np.log(max(others * (1 - rate) / rate, 1))
        smoothed = labels.copy()
        for run, continuity in zip(self.runs, self._continuity, strict=True):
            # Each window's start stands for the frames within half a window of it.
            around = np.roll(continuity, self._length // 2).reshape(len(run), -1).min(axis=1)
            smoothed[run] = clusters[viterbi(costs[run], switch * np.minimum(around / _CUT, 2))]
        return smoothed

    @property
    def _length(self) -> int:
        return len(self.windows[self.runs[0][0]])

    @cached_property
    def _footage(self) -> list[Footage]:
        return Footage.of([np.concatenate([self.windows[i] for i in run]) for run in self.runs])

    @cached_property
    def _continuity(self) -> list[Floats]:
        return [footage.continuity() for footage in self._footage]

    @cached_property
    def _moments(self) -> list[tuple[Ints, Floats]]:
        """For each run, the frames that may start a shot, and the continuity there."""
        frames = [weakest_moments(one, self._length) for one in self._continuity]
        return [(at, one[at]) for at, one in zip(frames, self._continuity, strict=True)]

    def _change_rate(self, labels: Ints) -> float:
        changes = np.concatenate([np.diff(labels[run]) != 0 for run in self.runs])
        return float(changes.mean()) if len(changes) else 1.0

    def _pieces(self, labels: Ints, most: int) -> tuple[dict[int, _Piece], Floats]:
        """The pieces in order of time, and how much less it costs to join those that touch."""
        weakest = np.sort(np.concatenate([weak for _, weak in self._moments]))[:most]
        length, pieces, bonds = self._length, [], []
        for run, footage, (frames, weak) in zip(
            self.runs, self._footage, self._moments, strict=True
        ):
            is_cut = weak <= weakest.max(initial=0)
            bonds += [0, *(_TOUCHING + _CONTINUOUS * weak[is_cut])]
            for start, stop in pairwise([0, *frames[is_cut], len(run) * length]):
                # A window goes with its middle frame.
                own = run[
                    (start + (length - 1) // 2) // length : (stop + (length - 1) // 2) // length
                ]
                votes = np.bincount(labels[own], minlength=labels.max() + 1).astype(float)
                pieces.append(_Piece(own, footage.look(start, stop), votes))
        return dict(enumerate(pieces)), np.diag(bonds[1:], 1) + np.diag(bonds[1:], -1)


def viterbi(costs: Floats, switches: Floats) -> Ints:
    """The cheapest states, where state s costs `costs[t, s]`, and a change to it `switches[t]`."""
    totals = costs.copy()
    for t in range(1, len(costs)):
        totals[t] += np.minimum(totals[t - 1], totals[t - 1].min() + switches[t])
    path = totals.argmin(axis=1)
    for t in range(len(costs) - 1, 0, -1):
        if totals[t - 1, path[t]] <= totals[t - 1].min() + switches[t]:
            path[t - 1] = path[t]
    return path


def _chance_of_change(labels: Ints) -> float:
    """How often the labels would change from one window to the next if they were shuffled."""
    sizes = np.bincount(labels[labels >= 0])
    return float(1 - sizes @ (sizes - 1) / max(sizes.sum() * (sizes.sum() - 1), 1))
