"""What `cluster` and `assign` do for windows: their segments, and models of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.files.windows import window_seconds
from lglrr_cli.features import Look
from lglrr_cli.labelling.labels import Labelling
from lglrr_cli.prediction.assignment import Assignment, Predictor, checksums
from lglrr_cli.prediction.profiles import subspace
from lglrr_cli.prediction.reference import Reference
from lglrr_cli.samples import Dataset, frame_shape
from lglrr_cli.segments.recording import Recording, runs_of


def assigned_in_scenes(assignment: Assignment, dataset: Dataset) -> Assignment:
    """Smoothed in time. A window that only its neighbours place has no confidence."""
    if not dataset.timeline:
        return assignment
    recording = Recording(dataset.samples.data, dataset.timeline.videos, assignment.labels >= 0)
    labels = recording.smoothed(assignment.labels, assignment.confidence)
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
    first, last = np.array([(run[0], run[-1]) for run in runs_of(videos, labels)]).T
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


def with_scenes_to_predict(labelling: Labelling) -> Labelling:
    """With a predictor of the labels that segmenting gave, and what follows from it.

    Every window becomes a point, as near copies may now be in two clusters. Without a method's
    predictor, windows are compared by their looks, as the scenes were.
    """
    windows, labels = labelling.dataset.samples.filled(), labelling.labels
    known = np.flatnonzero(labels >= 0)
    some, own = windows.take(known), labels[known]
    position = np.where(labels < 0, -1, np.cumsum(labels >= 0) - 1)
    if old := labelling.predictor:
        points = old.points(some)
        references = [one.relabelled(points, own) for one in old.references]
        predictor = replace(old, references=references, position=position, confidence=None)
    else:
        look = Look().fit_samples(some)
        points, shape = np.asarray(look.apply(some)), frame_shape(windows.shape, "sets")
        references = [Reference(points, own, "distance")]
        predictor = Predictor("sets", shape, [look], references, position, checksums(windows))
    members = (np.flatnonzero(own == cluster) for cluster in range(labelling.n_clusters))
    return replace(
        labelling,
        predictor=predictor,
        confidence=predictor.fitted.confidence,
        misfits=predictor.fitted.misfits,
        subspaces=[subspace(points[rows], predictor.pixel_mask) for rows in members],
    )
