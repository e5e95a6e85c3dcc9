"""Labels for windows that follow one another in time.

The windows of one shot are near copies. Where there are many shots for each cluster, or no cuts to
go by, a method's labels are sound but flicker, and are `smoothed`. Where there are only a few, its
graph would as soon halve a long shot as find a short one, and the shots are `grouped` instead.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.segments.grouping import Grouping, Piece
from lglrr_cli.segments.shots import CUT, Footage, weakest_moments

_FEW_A_CLUSTER, _USUAL_CLUSTERS, _MOST_PIECES = 8, 5, 400
# Labels that change this often, as a share of chance, show that the windows are in no order, if
# there are this many for each cluster.
_UNORDERED, _WINDOWS_FOR_ORDER = 0.9, 4
# The logarithm of the bond between two pieces that touch, and what full continuity adds to it.
_TOUCHING, _CONTINUOUS = 1, 2
_SUREST = 0.95


@dataclass(frozen=True)
class Scenes:
    """`windows` of equal length. Each of the `runs` lists some that follow without a gap."""

    windows: list[Array] | Array
    runs: list[Ints]
    n_videos: int = 1

    @property
    def n_shots(self) -> int:
        return len(self.runs) + int(sum((weak < CUT).sum() for _, weak in self._moments))

    def grouped(self, labels: Ints, n_clusters: int | None) -> Grouping | None:
        """The shots joined into scenes, if the scenes are few and cuts part them."""
        k, stated = n_clusters or max(labels.max() + 1, _USUAL_CLUSTERS), n_clusters or 0
        # More videos than clusters are a collection of clips, which suits the methods.
        if self.n_videos > k or not self._are_in_order(labels, k):
            return None
        if not max(stated // 2, 1) < self.n_shots <= _MOST_PIECES:
            return None
        pieces, bonds = self._pieces(labels, max(_MOST_PIECES, stated))
        if len(pieces) < stated:
            return None
        if self.n_shots > _FEW_A_CLUSTER * k:
            # These may still be a few long scenes with many jumps within them.
            distinct = Grouping.of(pieces, bonds, None)
            n_segments = 1 + np.count_nonzero(np.diff(distinct.labels(len(labels))))
            if len(distinct.scenes) < max(stated, 2) or n_segments > _FEW_A_CLUSTER * k:
                return None
        return Grouping.of(pieces, bonds, n_clusters)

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
            smoothed[run] = clusters[viterbi(costs[run], switch * np.minimum(around / CUT, 2))]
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

    def _are_in_order(self, labels: Ints, k: int) -> bool:
        can_tell = len(labels) > _WINDOWS_FOR_ORDER * k
        if can_tell and self._change_rate(labels) > _UNORDERED * _chance_of_change(labels):
            return False
        return all(footage.is_like_video for footage in self._footage)

    def _change_rate(self, labels: Ints) -> float:
        changes = np.concatenate([np.diff(labels[run]) != 0 for run in self.runs])
        return float(changes.mean()) if len(changes) else 1.0

    def _pieces(self, labels: Ints, most: int) -> tuple[list[Piece], Floats]:
        """The pieces in order of time, and the bond of each with the next, 1 across a gap."""
        weakest = np.sort(np.concatenate([weak for _, weak in self._moments]))[:most]
        length, pieces, bonds = self._length, [], []
        for run, footage, (frames, weak) in zip(
            self.runs, self._footage, self._moments, strict=True
        ):
            is_cut = weak <= weakest.max(initial=0)
            bonds += [1, *np.exp(_TOUCHING + _CONTINUOUS * weak[is_cut])]
            for start, stop in pairwise([0, *frames[is_cut], len(run) * length]):
                # A window goes with its middle frame.
                own = run[
                    (start + (length - 1) // 2) // length : (stop + (length - 1) // 2) // length
                ]
                votes = np.bincount(labels[own], minlength=labels.max() + 1).astype(float)
                pieces.append(Piece(own, footage.look(start, stop), votes))
        return pieces, np.array(bonds[1:])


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
