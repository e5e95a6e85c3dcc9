"""What `cluster` and `assign` do for windows: labels that respect time, and their segments."""

from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.datasets.files.windows import window_seconds
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.labelling.labels import Labelling
from lglrr_cli.methods.base.sets import LARGEST_DEFAULT_P
from lglrr_cli.prediction.assignment import Assignment
from lglrr_cli.prediction.profiles import subspace
from lglrr_cli.samples import Dataset, Timeline, dimension
from lglrr_cli.segments.scenes import Scenes
from lglrr_cli.spectral.scores import accuracy
from lglrr_cli.support.words import counted

# As a share of a window's largest value: less than 8-bit pixels are rounded by.
_GRAIN = 1e-3


def with_grain(dataset: Dataset) -> Dataset:
    """`dataset` with a faint grain on frozen windows, which alone would span no subspace.

    A video's windows cannot be mended or left out one by one, as files can. The grain depends on
    the picture alone, so that equal windows stay equal.
    """
    samples = dataset.samples
    if not dataset.timeline:
        return dataset
    data = list(samples.data)
    full_rank = min(samples.shape[0], dimension(samples.shape, "sets"), LARGEST_DEFAULT_P)
    for i in samples.usable:
        if leading_bases([data[i]], full_rank)[1][0] < full_rank:
            rng = np.random.default_rng(crc32(data[i][0].astype(float).tobytes()))
            grain = rng.uniform(-_GRAIN, _GRAIN, data[i].shape).astype(np.float32)
            data[i] = data[i] + grain * np.abs(data[i]).max()
    return dataset.with_samples(data=data)


def fitted_in_scenes(labelling: Labelling, k: int | None) -> Labelling:
    """With the labels of scenes in place of the method's. `k` is None unless it was stated."""
    own = labelling.labels
    if not (scenes := _scenes(labelling.dataset, own)):
        return labelling
    structure, lines = labelling.structure, labelling.explanation
    if grouping := scenes.grouped(own, k):
        labels = grouping.labels(len(own))
        # The method's verdict is on clusters that these replace.
        structure, lines = grouping.structure, grouping.explain(bool(k))
        how = f"grouping {counted(scenes.n_shots, 'shot')} by their look"
    else:
        confidence = np.ones(len(own)) if labelling.confidence is None else labelling.confidence
        labels = scenes.smoothed(own, confidence)
        while k and (is_lost := ~np.isin(own, labels)).any():  # A stated k is kept.
            labels = np.where(is_lost, own, labels)
        if np.array_equal(labels, own):
            return labelling
        how = "smoothing"
    used = own >= 0
    n_changed = round((1 - accuracy(own[used], labels[used])) * used.sum())
    change = f"{how} overruled the method on {n_changed:,} of {counted(used.sum(), 'window')}"
    relabelled = _relabelled(labelling, _by_first_appearance(labels))
    return replace(relabelled, structure=structure, explanation=[*lines, ("time", change)])


def assigned_in_scenes(assignment: Assignment, dataset: Dataset) -> Assignment:
    """Smoothed in time. A window that only its neighbours place has no confidence."""
    if not (scenes := _scenes(dataset, assignment.labels)):
        return assignment
    labels = scenes.smoothed(assignment.labels, assignment.confidence)
    confidence = np.where(labels == assignment.labels, assignment.confidence, 0)
    return assignment._replace(labels=labels, confidence=confidence)


def window_times(dataset: Dataset) -> tuple[str, Array]:
    """The unit, seconds or frames, and each window's start and end."""
    assert dataset.timeline
    seconds = window_seconds(dataset)
    return ("frames", dataset.timeline.frames) if seconds is None else ("seconds", seconds.round(3))


def segments_of(labelling: Labelling) -> dict[str, Any]:
    """The columns of the segments, which are runs of one label in one video."""
    dataset, labels = labelling.dataset, labelling.labels
    assert dataset.timeline
    videos, frames = dataset.timeline
    _, times = window_times(dataset)
    first, last = np.array([(run[0], run[-1]) for run in _runs(dataset.timeline, labels)]).T
    return {
        "video": videos[first],
        "cluster": labels[first],
        "start": times[first, 0],
        "end": times[last, 1],
        "start_frame": frames[first, 0],
        "end_frame": frames[last, 1],
        "first_window": first,
        "windows": last + 1 - first,
    }


def _scenes(dataset: Dataset, labels: Ints) -> Scenes | None:
    if not dataset.timeline or (labels < 0).all():
        return None
    runs = [run for run in _runs(dataset.timeline, labels >= 0) if labels[run[0]] >= 0]
    return Scenes(dataset.samples.data, runs, len(set(dataset.timeline.videos[labels >= 0])))


def _runs(timeline: Timeline, values: Array) -> list[Ints]:
    """The windows, split wherever the video or the value changes."""
    changes = (timeline.videos[1:] != timeline.videos[:-1]) | (values[1:] != values[:-1])
    return np.split(np.arange(len(values)), np.flatnonzero(changes) + 1)


def _by_first_appearance(labels: Ints) -> Ints:
    order = {label: i for i, label in enumerate(dict.fromkeys(labels[labels >= 0].tolist()))}
    return np.array([order.get(label, -1) for label in labels.tolist()])


def _relabelled(labelling: Labelling, labels: Ints) -> Labelling:
    """Every window becomes a point to predict from, as near copies may now be in two clusters."""
    labelling = replace(labelling, labels=labels, n_clusters=int(labels.max()) + 1)
    if not (old := labelling.predictor):
        return labelling
    known = np.flatnonzero(labels >= 0)
    points, own = old.points(labelling.dataset.samples.take(known)), labels[known]
    predictor = replace(
        old,
        references=[replace(one, points=one.view(points), labels=own) for one in old.references],
        position=np.where(labels < 0, -1, np.cumsum(labels >= 0) - 1),
        confidence=None,
    )
    members = (np.flatnonzero(own == cluster) for cluster in range(labelling.n_clusters))
    return replace(
        labelling,
        predictor=predictor,
        confidence=predictor.fitted.confidence,
        misfits=predictor.fitted.misfits,
        subspaces=[subspace(points[rows], predictor.pixel_mask) for rows in members],
    )
