"""Cutting videos and other sequences into sets of equal length."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import mode

import numpy as np

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.datasets.files.pictures import PictureFile
from lglrr_cli.errors import InputError
from lglrr_cli.io.pictures.reading import is_video
from lglrr_cli.io.pictures.video import frame_times
from lglrr_cli.methods.recordings import with_grain
from lglrr_cli.originals import Original, PictureSource
from lglrr_cli.samples import Dataset, Samples, Timeline
from lglrr_cli.support.cache import cached_array


def cut_windows(dataset: Dataset, length: int, frames: slice, name: str) -> Dataset:
    """Sets of `length` frames. Images or vectors count as the frames of one video, `name`."""
    if dataset.samples.kind == "bases":
        raise InputError("window has no effect, as bases have no frames; leave it out")
    cut = _cut_clips if dataset.samples.kind == "sets" else partial(_cut_sequence, name=name)
    # A window is no file of its own.
    dataset, left_over = cut(replace(dataset, files=()), length, frames)
    if left_over:
        return dataset.noting(f"frames left out after the last whole window: {left_over}")
    return dataset


def with_grained_windows(dataset: Dataset) -> Dataset:
    """So that frozen windows can be clustered. Other samples stay as they are."""
    return replace(dataset, samples=with_grain(dataset.samples)) if dataset.timeline else dataset


def window_seconds(dataset: Dataset) -> Floats | None:
    """Each window's start and end, if all are from videos: other files have no clock."""
    samples = dataset.samples
    if not dataset.timeline or not samples.originals:
        return None
    seconds = np.zeros((len(samples), 2))
    clocks: dict[PictureSource, Floats] = {}
    for i, pictures in enumerate(samples.originals):
        if not pictures:  # An unreadable file.
            continue
        source = pictures[0].source
        if source not in clocks:
            if not (isinstance(source, PictureFile) and is_video(source.path)):
                return None
            clocks[source] = cached_array([source.path], "times", partial(frame_times, source.path))
        seconds[i] = clocks[source].take(dataset.timeline.frames[i], mode="clip")
    return seconds


def _cut_clips(dataset: Dataset, length: int, frames: slice) -> tuple[Dataset, int]:
    """Windows named `name#start:stop`, by the numbers that frames had before `frames` chose."""
    clips, step = dataset.samples, frames.step or 1
    windows: list[tuple[int, str, Array, Sequence[Original], tuple[int, int]]] = []
    unusable, classes, left_over = {}, {}, 0
    for i, (name, clip) in enumerate(zip(clips.names, clips.data, strict=True)):
        pictures = clips.originals[i] if clips.originals else []
        # Where `frames` counts from the end, only a decoded file knows the numbers.
        first = max(frames.start or 0, pictures[0].frame if pictures else 0)
        if i in clips.unusable or len(clip) < length:
            short = f"{len(clip)} frames, fewer than the window of {length}"
            unusable[len(windows)] = clips.unusable.get(i, short)
            count = 0 if i in clips.unusable else len(clip)
            windows.append((i, name, clip, pictures, (first, first + count * step)))
            continue
        left_over += len(clip) % length
        for at in range(0, len(clip) - length + 1, length):
            start, stop, own = (
                first + at * step,
                first + (at + length) * step,
                slice(at, at + length),
            )
            if dataset.frame_labels:
                classes[len(windows)] = mode(dataset.frame_labels[i][frames][own])
            windows.append((i, f"{name}#{start}:{stop}", clip[own], pictures[own], (start, stop)))
    owners, names, data, originals, spans = map(list, zip(*windows, strict=True))
    labels = None if dataset.labels is None else dataset.labels[owners]
    if labels is not None:
        labels[list(classes)] = list(classes.values())
    samples = Samples(data, "sets", names, unusable, clips.originals and originals)
    timeline = Timeline(np.array(clips.names, object)[owners], np.array(spans))
    return replace(dataset, samples=samples, labels=labels, timeline=timeline), left_over


def _cut_sequence(dataset: Dataset, length: int, frames: slice, name: str) -> tuple[Dataset, int]:
    """Windows named after their first and last frame, each with its frames' commonest class."""
    sequence, classes = dataset.samples, dataset.labels
    chosen = np.arange(len(sequence))[frames]
    if len(chosen) < length:
        raise InputError(f"window is {length}, but there are {len(chosen)} frames; shorten it")
    windows: Array = chosen[: len(chosen) // length * length].reshape(-1, length)
    names = [f"{sequence.names[window[0]]}..{sequence.names[window[-1]]}" for window in windows]
    unusable = {
        i: f"{sequence.names[frame]}: {sequence.unusable[frame]}"
        for (i, _), frame in np.ndenumerate(windows)
        if frame in sequence.unusable
    }
    each = sequence.originals
    originals = each and [[one for frame in window for one in each[frame]] for window in windows]
    data = np.asarray(sequence.dense().data)[windows]
    samples = Samples(data, "sets", names, unusable, originals)
    labels = None if classes is None else np.array([mode(classes[window]) for window in windows])
    spans = np.c_[windows[:, 0], np.minimum(windows[:, -1] + (frames.step or 1), len(sequence))]
    timeline = Timeline(np.full(len(windows), name, object), spans)
    return replace(dataset, samples=samples, labels=labels, timeline=timeline), len(chosen) % length
