"""The forms of a set: its frames stacked in time, or one vector that stands for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import AS_VECTORS, Feature, as_rows
from lglrr_cli.geometry.bases import LARGEST_DEFAULT_P
from lglrr_cli.linalg import largest_magnitude, principal_axes, unit_rows
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Kind, Samples, Shape
from lglrr_cli.support.words import listing

_MOST_STACKED = 8
# The axes that all sets share are learnt from about this many of their frames.
_FRAMES_FOR_AXES = 2000
# Shorter sets show too little motion to stack.
_LEAST_FRAMES = 6
# By how much the correlation of near frames must exceed that after shuffling, on so many sets.
_LEAST_ORDER, _PROBES = 0.2, 100


@documented
@dataclass(eq=False, repr=False)
class Flatten(Feature):
    """A set's frames end to end as one vector, with all sets cut to a common length."""

    gives: ClassVar[dict[Kind, Kind]] = {**AS_VECTORS, "sets": "vectors"}
    keeps_columns = True

    frames: Annotated[int | None, allowed(ge=1)] = None
    """The first frames to keep; by default the shortest set's count."""
    frames_: int | None = field(init=False)
    """The number of frames kept, or None if the samples are not sets."""

    def kind_of(self, X: Any) -> Kind:
        return "sets" if self.frames else super().kind_of(X)

    def learn(self, samples: Samples) -> None:
        self.frames_ = (self.frames or samples.shape[0]) if samples.kind == "sets" else None

    def apply(self, samples: Samples) -> Array:
        if self.frames_ and samples.shape[0] < self.frames_:
            named = zip(samples.names, samples.data, strict=True)
            short = [name for name, frames in named if len(frames) < self.frames_]
            raise InputError(
                f"flatten asks for {self.frames_} frames, but {listing(short, 3)} have fewer; "
                f"ask for at most {samples.shape[0]}"
            )
        return np.stack([np.ravel(sample[: self.frames_]) for sample in samples.data])

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        if self.frames and kind != "sets":
            raise InputError(f"flatten counts frames, which {kind} do not have; leave out frames")
        return ((self.frames or shape[0]) * prod(shape[1:]),)


@dataclass(eq=False, repr=False)
class SetFeature(Feature):
    """Takes sets alone, so an array with three axes is not read as images."""

    gives: ClassVar[dict[Kind, Kind]] = {"sets": "vectors"}

    def kind_of(self, X: Any) -> Kind:
        return "sets"


@documented
@dataclass(eq=False, repr=False)
class Mean(SetFeature):
    """A set's mean frame, as a vector."""

    def apply(self, samples: Samples) -> Array:
        return _mean_frames(samples)

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        return (prod(shape[1:]),)


@documented
@dataclass(eq=False, repr=False)
class Stack(SetFeature):
    """Each run of consecutive frames as one row, less the clip's mean frame.

    A subspace of such rows sees speed and direction, which a subspace of frames cannot. The rows
    are read-only views that overlap, so they take no more memory than the frames.
    """

    gives: ClassVar[dict[Kind, Kind]] = {"sets": "sets"}
    requires_fit = True

    frames: Annotated[int | None, allowed(ge=1, grid=(3, 5, 8))] = None
    """The frames in a row, at most half the median clip; by default a third of it, up to 8."""
    axes: Annotated[int | None, allowed(ge=1)] = 128
    """Larger frames are first reduced to this many principal axes; null keeps them whole."""
    whiten: Annotated[float, allowed(ge=0, le=1)] = 0.0
    """Each principal axis is divided by this power of its spread, so that faint ones count."""
    frames_: int = field(init=False)
    """The number of frames in a row."""
    least_rows_: int = field(init=False)
    """A short clip is padded with its mean frame to give this many rows, if it can."""
    components_: Floats | None = field(init=False)
    """The axes as rows, or None if the frames are kept as they are."""

    def learn(self, samples: Samples) -> None:
        length = int(np.median([len(clip) for clip in samples.data]))
        wanted = self.frames or min(max(length // 3, 2), _MOST_STACKED)
        self.frames_ = max(min(wanted, length // 2), 1)
        self.least_rows_ = min(length - self.frames_ + 1, LARGEST_DEFAULT_P)
        size, self.components_ = prod(samples.shape[1:]), None
        if self.whiten or size > (self.axes or size):
            self.components_ = _shared_axes(samples, _centred, self.axes or size, self.whiten)

    def apply(self, samples: Samples) -> list[Array]:
        return [self._stacked(clip) for clip in samples.data]

    def _stacked(self, clip: Array) -> Array:
        rows = _centred(clip)
        if self.components_ is not None:
            rows = rows @ self.components_.T
        # Without padding, a short clip would span too few dimensions.
        overhang = self.frames_ - 1
        lacking = int(np.clip(self.least_rows_ + overhang - len(rows), 0, 2 * overhang))
        rows = np.pad(rows, ((lacking // 2, lacking - lacking // 2), (0, 0)))
        size = rows.shape[1]
        return sliding_window_view(rows.ravel(), self.frames_ * size)[::size]

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        size = prod(shape[1:])
        return (shape[0], (self.frames or _MOST_STACKED) * min(size, self.axes or size))


@documented
@dataclass(eq=False, repr=False)
class Weighted(SetFeature):
    """A set's subspace as a vector, in which each direction counts by its singular value.

    That is `U S U^T` at unit length, so faint directions count little and there is no p to choose.
    The frames are taken about the mean of all sets, with a constant appended that tells a set on
    one side of that mean from a set on the other.
    """

    requires_fit = True

    axes: Annotated[int, allowed(ge=1)] = 64
    """The most principal axes to which the frames are reduced."""
    mean_: Floats = field(init=False)
    """The mean of the sets' mean frames, as a row."""
    constant_: float = field(init=False)
    """The constant: how far a set's mean frame typically lies from that."""
    components_: Floats = field(init=False)
    """The axes, as rows."""

    def learn(self, samples: Samples) -> None:
        means = _mean_frames(samples)
        self.mean_ = means.mean(axis=0)
        self.components_ = _shared_axes(samples, self._about_mean, self.axes)
        offsets = (means - self.mean_) @ self.components_.T
        self.constant_ = float(np.median(np.hypot.reduce(offsets, axis=1, initial=0)))

    def apply(self, samples: Samples) -> Array:
        upper = np.triu_indices(len(self.components_) + 1)
        # An entry above the diagonal stands for its mirror image too.
        counts = np.where(upper[0] == upper[1], 1, np.sqrt(2))
        return unit_rows(np.stack([self._matrix(one)[upper] * counts for one in samples.data]))

    def _about_mean(self, frames: Array) -> Floats:
        return as_rows(frames) - self.mean_

    def _matrix(self, frames: Array) -> Floats:
        rows = self._about_mean(frames) @ self.components_.T
        rows = np.column_stack([rows, np.full(len(rows), self.constant_)])
        _, values, directions = np.linalg.svd(rows, full_matrices=False)
        return (directions.T * values) @ directions

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        size = min(prod(shape[1:]), self.axes) + 1
        return (size * (size + 1) // 2,)


def has_order(sets: Array | Sequence[Array]) -> bool:
    """Whether frames depend on those just before them."""
    if np.median([len(one) for one in sets]) < _LEAST_FRAMES:
        return False
    rng = np.random.default_rng(0)
    probes = (
        as_rows(one) for one in sets[:: 1 + len(sets) // _PROBES] if len(one) >= _LEAST_FRAMES
    )
    gains = [_correlation(rows) - _correlation(rng.permutation(rows)) for rows in probes]
    return bool(np.mean(gains) > _LEAST_ORDER)


def _correlation(rows: Floats) -> float:
    """The strongest between frames 1, 2 or 3 apart, as a fast vibration may have none at 1."""
    rows = rows / (largest_magnitude(rows) or 1)
    if not (variance := rows.var(axis=0, ddof=1).mean()):
        return 0
    steps = (np.square(rows[lag:] - rows[:-lag]).mean() for lag in (1, 2, 3))
    return float(max(abs(1 - step / (2 * variance)) for step in steps))


def is_stacked(frames: Array) -> bool:
    """Whether these are rows from `Stack`, which overlap in memory."""
    return not frames.flags.writeable and np.shares_memory(frames[:1], frames[1:2])


def _mean_frames(samples: Samples) -> Floats:
    return np.stack([frames.mean(axis=0, dtype=np.float64).ravel() for frames in samples.data])


def _centred(frames: Array) -> Floats:
    rows = as_rows(frames)
    rows -= rows[0].copy()  # So that a still clip gives exact zeros, and not rounding errors.
    rows -= rows.mean(axis=0)
    return rows


def _shared_axes(
    samples: Samples, rows_of: Callable[[Array], Floats], count: int, whiten: float = 0
) -> Floats:
    """Principal axes as rows, to which each set adds alike. Those past the rank are zero."""
    sets = samples.data[:: 1 + len(samples) // _FRAMES_FOR_AXES]
    rng, parts = np.random.default_rng(0), []
    for frames in sets:
        # Drawn at random, as even steps could keep time with a periodic motion.
        part = rows_of(frames[rng.permutation(len(frames))[: 2 + _FRAMES_FOR_AXES // len(sets)]])
        parts.append(unit_rows(part.reshape(1, -1)).reshape(part.shape))
    rows = np.concatenate(parts)
    axes, spreads = principal_axes(rows, count)
    components = np.zeros((min(count, rows.shape[1]), rows.shape[1]))
    components[: len(spreads)] = (axes * (spreads[:1] / spreads) ** whiten).T
    return components
