"""The settings that cut and reduce samples: crop, size, frames and window."""

from dataclasses import replace
from statistics import mode

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.io.pictures import cropped
from lglrr_cli.datasets.files.reading import Reading, require_room
from lglrr_cli.io.settings import DEFAULT_SIZE, Settings
from lglrr_cli.datasets.pixels import resized
from lglrr_cli.errors import InputError


def reduce_arrays(reading: Reading, settings: Settings) -> Reading:
    """Do for samples from an array file what decoding does for image and video files."""
    is_sets = reading.kind == "sets"
    if is_sets and settings.frames:
        reading = replace(reading, data=[one[settings.frame_slice] for one in reading.data])
    if reading.kind != "images" and not (is_sets and reading.data[0].ndim == 3):
        settings.refuse("size", "crop", because=f"these {reading.kind} have no height and width")
        return reading
    stacks = [one if is_sets else one[None] for one in reading.data]
    stacks = [stack[:, *cropped(stack.shape[1:], settings.crop, settings.path)] for stack in stacks]
    mixed = len({stack.shape[1:] for stack in stacks}) > 1
    size = settings.frame_size or (DEFAULT_SIZE if mixed else None)
    if not size and not settings.crop:
        return reading
    if size:
        require_room("the resized samples", sum(map(len, stacks)), *size)
        stacks = [resized(one, size) if len(one) else one.reshape(0, *size) for one in stacks]
    return replace(reading, data=stacks if is_sets else np.concatenate(stacks))


def cut_windows(reading: Reading, length: int, frames: slice) -> Reading:
    """Sets of `length` frames, named `name#start:stop`. Images or vectors count as one video."""
    if reading.kind == "bases":
        raise InputError("window has no effect, as bases have no frames; leave it out")
    if reading.kind != "sets":
        return _cut_sequence(reading, length, frames)
    first, step = max(frames.start or 0, 0), frames.step or 1
    cut = replace(reading, faults={})
    data: list[Array] = []
    names: list[str] = []
    owners, left_over = [], 0
    for i, (name, clip) in enumerate(zip(reading.names, reading.data, strict=True)):
        if i in reading.faults or len(clip) < length:
            short = f"{len(clip)} frames, fewer than the window of {length}"
            cut.faults[len(data)] = reading.faults.get(i, short)
            pieces = {name: clip}
        else:
            left_over += len(clip) % length
            pieces = {
                f"{name}#{first + at * step}:{first + (at + length) * step}": clip[at : at + length]
                for at in range(0, len(clip) - length + 1, length)
            }
        data += pieces.values()
        names += pieces
        owners += [i] * len(pieces)
    labels = None if reading.labels is None else reading.labels[owners]
    notes = [*reading.notes, *_left_over(left_over)]
    return replace(cut, data=data, names=names, labels=labels, notes=notes)


def _cut_sequence(reading: Reading, length: int, frames: slice) -> Reading:
    """A window is named after its first and last frame, and takes their commonest class."""
    chosen: Array = np.arange(len(reading.names))[frames]
    if len(chosen) < length:
        raise InputError(f"window is {length}, but there are {len(chosen)} frames; shorten it")
    windows = chosen[: len(chosen) // length * length].reshape(-1, length)
    classes, names = reading.labels, reading.names
    return replace(
        reading,
        data=np.asarray(reading.data)[windows],
        kind="sets",
        names=[f"{names[window[0]]}..{names[window[-1]]}" for window in windows],
        labels=None if classes is None else np.array([mode(classes[w]) for w in windows]),
        notes=[*reading.notes, *_left_over(len(chosen) % length)],
        faults={
            i: f"{names[frame]}: {reading.faults[frame]}"
            for (i, _), frame in np.ndenumerate(windows)
            if frame in reading.faults
        },
    )


def _left_over(count: int) -> list[str]:
    return [f"frames left out after the last whole window: {count}"] if count else []
