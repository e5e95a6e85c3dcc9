"""What `cluster` and `assign` do for windows: labels that respect time, and their segments."""

from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.datasets.files.windows import window_seconds
from lglrr_cli.experiment.results.cells import Outcome
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.sets import LARGEST_DEFAULT_P
from lglrr_cli.prediction.assignment import Assignment
from lglrr_cli.samples import Dataset, Samples, Timeline, dimension
from lglrr_cli.segments.scenes import Scenes
from lglrr_cli.spectral.scores import accuracy, scores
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


def in_scenes(outcome: Outcome, fitted: Clusterer, dataset: Dataset) -> Outcome:
    """`outcome` with the labels of scenes, which `fitted` takes over, to predict them too."""
    own, facts, arrays = fitted.labels_, outcome.facts, outcome.arrays
    if not (scenes := _scenes(dataset, own)):
        return outcome
    k = None if fitted.n_clusters == "auto" else fitted.n_clusters
    if grouping := scenes.grouped(own, k):
        labels = grouping.labels(len(own))
        # The method's verdict is on clusters that these replace.
        facts, lines = facts | {"structure_": grouping.structure}, grouping.explain(bool(k))
        how = f"grouping {counted(scenes.n_shots, 'shot')} by their look"
    else:
        labels = scenes.smoothed(own, getattr(fitted, "confidence_", np.ones(len(own))))
        while k and (is_lost := ~np.isin(own, labels)).any():  # A stated k is kept.
            labels = np.where(is_lost, own, labels)
        if np.array_equal(labels, own):
            return outcome
        lines, how = getattr(fitted, "explanation_", []), "smoothing"
    used = own >= 0
    n_changed = round((1 - accuracy(own[used], labels[used])) * used.sum())
    change = f"{how} overruled the method on {n_changed:,} of {counted(used.sum(), 'window')}"
    topics, texts = np.array([*lines, ("time", change)], dtype=object).T
    _relabel(fitted, _by_first_appearance(labels), dataset.samples)
    facts = facts | {"n_clusters_": fitted.n_clusters_}
    if dataset.labels is not None:
        facts |= scores(dataset.labels, fitted.labels_)
    explanation = {"topics": topics, "lines": texts}
    return Outcome(facts, arrays | {"labels": fitted.labels_, "explanation": explanation})


def assigned_in_scenes(assignment: Assignment, dataset: Dataset) -> Assignment:
    """Smoothed in time. A window that only its neighbours place has no confidence."""
    if not (scenes := _scenes(dataset, assignment.labels)):
        return assignment
    labels = scenes.smoothed(assignment.labels, assignment.confidence)
    confidence = np.where(labels == assignment.labels, assignment.confidence, 0)
    return assignment._replace(labels=labels, confidence=confidence)


def time_arrays(dataset: Dataset, labels: Ints) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is stored of the windows' times, and of the segments: runs of one label in one video."""
    assert dataset.timeline
    videos, frames = dataset.timeline
    seconds = window_seconds(dataset)
    times = frames if seconds is None else seconds.round(3)
    runs = _runs(dataset.timeline, labels)
    first, last = np.array([(run[0], run[-1]) for run in runs]).T
    unit = "frames" if seconds is None else "seconds"
    segments = {
        "video": videos[first],
        "cluster": labels[first],
        "start": times[first, 0],
        "end": times[last, 1],
        "start_frame": frames[first, 0],
        "end_frame": frames[last, 1],
        "first_window": first,
        "windows": last + 1 - first,
    }
    return {unit: times}, segments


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


def _relabel(fitted: Clusterer, labels: Ints, samples: Samples) -> None:
    """Every window becomes a point to predict from, as near copies may now be in two clusters."""
    fitted.labels_, fitted.n_clusters_ = labels, int(labels.max()) + 1
    if predictor := getattr(fitted, "predictor_", None):
        known = np.flatnonzero(labels >= 0)
        points, own = predictor.points(samples.take(known)), labels[known]
        fitted.reference_, fitted.reference_labels_ = points, own
        fitted.predictor_ = replace(
            predictor,
            references=[
                replace(one, points=one.view(points), labels=own) for one in predictor.references
            ],
            position=np.where(labels < 0, -1, np.cumsum(labels >= 0) - 1),
            confidence=None,
        )
