"""Labels for windows that follow one another in time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.segments.footage import CUT, Footage
from lglrr_cli.segments.scenes import MOST_PIECES, USUAL_SCENES, Stretches, find_scenes

# However long a recording is, its graph has about so many nodes. That keeps the cost linear.
_STRETCHES = 600
# With more shots than this for each cluster, the footage is a collection of clips.
_SHOTS_A_SCENE = 12
# No window's own label is surer than this, so that its neighbours can overrule it.
_SUREST = 0.95


class Segmentation(NamedTuple):
    """A cluster for each window, numbered as they first appear, or -1; the verdict; and its
    evidence, as topics and lines."""

    labels: Ints
    structure: Structure | None
    explanation: list[tuple[str, str]]


@dataclass(frozen=True)
class Recording:
    """`windows` of equal length, each from one of `videos`. Those not `is_usable` are gaps."""

    windows: list[Array] | Array
    videos: Array
    is_usable: Array

    def scenes(self, k: int | None) -> Segmentation | None:
        """From the frames alone. None for many clips or rows in no order, which suit a method."""
        expected, length = k or USUAL_SCENES, self._length
        if len(set(self.videos[self.is_usable].tolist())) > expected:
            return None
        if not all(len(one.frames) > 1 and one.is_continuous for one in self._footage):
            return None
        shots = [
            (run, *shot)
            for run, footage in enumerate(self._footage)
            for shot in pairwise([0, *footage.cuts(length), len(footage.frames)])
        ]
        if len(shots) > min(_SHOTS_A_SCENE * max(expected, USUAL_SCENES), MOST_PIECES):
            return None
        stretches = self._stretches(shots)
        if not (scenes := find_scenes(stretches, k, length)):
            return None
        labels = np.full(len(self.videos), -1)
        # A window goes with its middle frame.
        labels[self.is_usable] = scenes.labels.repeat(stretches.lengths)[length // 2 :: length]
        how = "time", "the scenes were found from the frames, not by the method"
        return Segmentation(labels, scenes.structure, [*scenes.explain(bool(k)), how])

    def smoothed(self, labels: Ints, confidence: Floats) -> Ints:
        """The likeliest labels, if they change as rarely as these do, but freely at a cut."""
        clusters = np.unique(labels[labels >= 0])
        if len(clusters) < 2:
            return labels
        changes = np.concatenate([np.diff(labels[run]) != 0 for run in self._runs])
        rate = max(changes.mean(), 1 / len(labels)) if len(changes) else 1
        others, sure = len(clusters) - 1, 0.5 + (_SUREST - 0.5) * confidence[:, None]
        costs = -np.log(np.where(labels[:, None] == clusters, sure, (1 - sure) / others))
        switch = np.log(max(others * (1 - rate) / rate, 1))
        smoothed = labels.copy()
        for run, footage in zip(self._runs, self._footage, strict=True):
            # Each window's start stands for the frames within half a window of it.
            around = (
                np.roll(footage.continuity, self._length // 2).reshape(len(run), -1).min(axis=1)
            )
            smoothed[run] = clusters[viterbi(costs[run], switch * np.minimum(around / CUT, 2))]
        return smoothed

    def smoothed_fit(self, own: Segmentation, confidence: Floats, k: int | None) -> Segmentation:
        """A method's `own` labels, smoothed. A stated `k` is kept."""
        smoothed = self.smoothed(own.labels, confidence)
        while k and (is_lost := ~np.isin(own.labels, smoothed)).any():
            smoothed = np.where(is_lost, own.labels, smoothed)
        if not (n_changed := np.count_nonzero(smoothed != own.labels)):
            return own
        order = {old: new for new, old in enumerate(dict.fromkeys(smoothed[smoothed >= 0]))}
        labels = np.array([order.get(label, -1) for label in smoothed])
        how = f"smoothing overruled the method on {n_changed:,} of {self.is_usable.sum():,} windows"
        return Segmentation(labels, own.structure, [*own.explanation, ("time", how)])

    @cached_property
    def _runs(self) -> list[Ints]:
        return [run for run in runs_of(self.videos, self.is_usable) if self.is_usable[run[0]]]

    @property
    def _length(self) -> int:
        return len(self.windows[self._runs[0][0]])

    @cached_property
    def _footage(self) -> list[Footage]:
        return Footage.of([np.concatenate([self.windows[i] for i in run]) for run in self._runs])

    def _stretches(self, shots: list[tuple[int, int, int]]) -> Stretches:
        step = -(-self.is_usable.sum() * self._length // _STRETCHES)
        spans = [
            (shot, run, at, min(at + step, stop))
            for shot, (run, start, stop) in enumerate(shots)
            for at in range(start, stop, step)
        ]
        looks = np.array([self._footage[run].look(start, stop) for _, run, start, stop in spans])
        numbers, runs, starts, stops = np.transpose(spans)
        return Stretches(looks, stops - starts, numbers, runs)


def runs_of(videos: Array, values: Array) -> list[Ints]:
    """The windows, split wherever the video or the value changes."""
    changes = (videos[1:] != videos[:-1]) | (values[1:] != values[:-1])
    return np.split(np.arange(len(values)), np.flatnonzero(changes) + 1)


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
