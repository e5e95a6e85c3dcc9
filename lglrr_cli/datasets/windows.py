"""Cutting videos and other sequences into sets of equal length."""

from dataclasses import replace
from statistics import mode

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.samples import Dataset, Samples


def cut_windows(dataset: Dataset, length: int, frames: slice) -> Dataset:
    """Sets of `length` frames. Images or vectors count as the frames of one video."""
    if dataset.samples.kind == "bases":
        raise InputError("window has no effect, as bases have no frames; leave it out")
    cut = _cut_clips if dataset.samples.kind == "sets" else _cut_sequence
    # A window is no file of its own.
    dataset, left_over = cut(replace(dataset, files=()), length, frames)
    if left_over:
        return dataset.noting(f"frames left out after the last whole window: {left_over}")
    return dataset


def _cut_clips(dataset: Dataset, length: int, frames: slice) -> tuple[Dataset, int]:
    """Windows named `name#start:stop`, by the numbers that frames had before `frames` chose."""
    clips, first, step = dataset.samples, max(frames.start or 0, 0), frames.step or 1
    windows: list[tuple[int, str, Array]] = []
    unusable, left_over, originals = {}, 0, []
    for i, (name, clip) in enumerate(zip(clips.names, clips.data, strict=True)):
        pictures = clips.originals[i] if clips.originals else []
        if i in clips.unusable or len(clip) < length:
            short = f"{len(clip)} frames, fewer than the window of {length}"
            unusable[len(windows)] = clips.unusable.get(i, short)
            windows.append((i, name, clip))
            originals.append(pictures)
            continue
        left_over += len(clip) % length
        for at in range(0, len(clip) - length + 1, length):
            span = f"{first + at * step}:{first + (at + length) * step}"
            windows.append((i, f"{name}#{span}", clip[at : at + length]))
            originals.append(pictures[at : at + length])
    owners, names, data = map(list, zip(*windows, strict=True))
    labels = None if dataset.labels is None else dataset.labels[owners]
    samples = Samples(data, "sets", names, unusable, clips.originals and originals)
    return replace(dataset, samples=samples, labels=labels), left_over


def _cut_sequence(dataset: Dataset, length: int, frames: slice) -> tuple[Dataset, int]:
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
    return replace(dataset, samples=samples, labels=labels), len(chosen) % length
