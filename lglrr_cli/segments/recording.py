"""Labels for windows that follow one another in time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.samples import as_dense
from lglrr_cli.segments.footage import CUT, Footage
from lglrr_cli.segments.scenes import MOST_PIECES, USUAL_SCENES, Stretches, embedding, find_scenes
from lglrr_cli.spectral.scores import accuracy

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
        stretches = self._stretches(k, with_looks=True)
        if not stretches or not (scenes := find_scenes(stretches, k, self._length)):
            return None
        how = (
            "time",
            "the scenes were found from the frames; a named method would use its own graph",
        )
        labels = self._of_windows(scenes.labels, stretches)
        return Segmentation(labels, scenes.structure, [*scenes.explain(bool(k)), how])

    def scenes_of_fit(self, own: Segmentation, affinity: Matrix | None) -> Segmentation | None:
        """From a method's `affinity`, or else its `own` labels. None as for `scenes`."""
        k = len(np.unique(own.labels[self.is_usable]))
        if not (stretches := self._stretches(k, with_looks=False)):
            return None
        links = self._links(stretches, own.labels, affinity)
        stretches = stretches._replace(looks=embedding(links, k), links=links)
        # A piece of one window would only repeat what the method made of it.
        if not (scenes := find_scenes(stretches, k, 2 * self._length)):
            return None
        return self._overruling(own, self._of_windows(scenes.labels, stretches), "segmenting")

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
        return self._overruling(own, smoothed, "smoothing")

    def _overruling(self, own: Segmentation, labels: Ints, step: str) -> Segmentation:
        old, new = own.labels[self.is_usable], labels[self.is_usable]
        if not (n_changed := round(len(new) * (1 - accuracy(old, new)))):
            return own
        order = {label: place for place, label in enumerate(dict.fromkeys(new))}
        labels = np.array([order.get(label, -1) for label in labels])
        how = f"{step} overruled the method on {n_changed:,} of {len(new):,} windows"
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

    def _stretches(self, k: int | None, with_looks: bool) -> Stretches | None:
        """None unless the frames are one recording, or few, with few shots for `k` scenes."""
        expected = k or USUAL_SCENES
        if len(set(self.videos[self.is_usable].tolist())) > expected:
            return None
        if not all(len(one.frames) > 1 and one.is_continuous for one in self._footage):
            return None
        shots = [
            (run, *shot)
            for run, footage in enumerate(self._footage)
            for shot in pairwise([0, *footage.cuts(self._length), len(footage.frames)])
        ]
        if len(shots) > min(_SHOTS_A_SCENE * max(expected, USUAL_SCENES), MOST_PIECES):
            return None
        step = -(-self.is_usable.sum() * self._length // _STRETCHES)
        spans = [
            (shot, run, at, min(at + step, stop))
            for shot, (run, start, stop) in enumerate(shots)
            for at in range(start, stop, step)
        ]
        looks = [self._footage[run].look(*span) for _, run, *span in spans if with_looks]
        numbers, runs, starts, stops = np.transpose(spans)
        return Stretches(np.array(looks), stops - starts, numbers, runs)

    def _links(self, stretches: Stretches, labels: Ints, affinity: Matrix | None) -> Floats:
        """For two stretches, the mean link between their frames' windows."""
        owners = np.arange(len(stretches.lengths)).repeat(stretches.lengths)
        windows = np.flatnonzero(self.is_usable).repeat(self._length)
        entries = 1 / stretches.lengths[owners], (owners, windows)
        shares = sparse.csr_array(entries, shape=(len(stretches.lengths), len(labels)))
        if affinity is None or affinity.min() < 0:  # A plug-in's similarities may be no graph.
            in_clusters = shares @ (labels[:, None] == np.arange(labels.max() + 1))
            return in_clusters @ in_clusters.T
        # A window's own frames are linked as strongly as it is to any other.
        strongest = as_dense(affinity.max(axis=1)).ravel()
        within = shares * np.where(strongest > 0, strongest, 1)
        return as_dense(shares @ affinity @ shares.T) + as_dense(within @ shares.T)

    def _of_windows(self, labels: Ints, stretches: Stretches) -> Ints:
        """A window goes with its middle frame."""
        found, length = np.full(len(self.videos), -1), self._length
        found[self.is_usable] = labels.repeat(stretches.lengths)[length // 2 :: length]
        return found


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
