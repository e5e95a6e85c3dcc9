"""Where a run of frames breaks into shots, and what each shot looks like.

Frames that are near in time are linked if each is among the other's nearest. Within a shot, links
cross every moment, whether its picture drifts, flickers or stands still. None cross a cut.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter1d, uniform_filter
from sklearn.metrics.pairwise import euclidean_distances

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.features.pictures import resized

# Below this continuity a moment is a cut.
CUT = 0.3
# Each frame has this many nearest, among the frames up to `_REACH` before and after it.
_NEAREST, _REACH = 14, 40
_SIDE, _QUANTILES, _BLOCK, _PROBED = 32, 8, 400, 5000
_SHORTEST, _AROUND = 6, 5
# In standard deviations of all values: a deep shadow, a faint detail, a change only a codec makes.
_DARK, _FAINT, _FROZEN = 0.06, 0.02, 0.005
# Makes the nearest in time the nearest among equal frames.
_TIE_BREAK = 1e-5


class Look(NamedTuple):
    """Sums over some frames, so that two shots' looks add up. `motion` counts the `moving` only."""

    frames: int
    detail: Floats
    moving: int
    motion: Floats

    def joined(self, other: "Look") -> "Look":
        return Look._make(map(add, self, other))

    def distance(self, other: "Look") -> float:
        """Squared, between the means. A frozen picture says nothing of how its scene moves."""
        detail = self.detail / self.frames - other.detail / other.frames
        motion = self.motion / max(self.moving, 1) - other.motion / max(other.moving, 1)
        moving_share = min(self.moving / self.frames, other.moving / other.frames)
        return float(detail @ detail + min(2 * moving_share, 1) * motion @ motion)


@dataclass(frozen=True)
class Footage:
    """Consecutive grey pictures or rows, with the `zero` and `scale` that standardise them."""

    frames: Array
    zero: Floats
    scale: Floats

    @classmethod
    def of(cls, runs: list[Array]) -> list[Self]:
        """Several runs on one scale. Pictures start from black, rows from each column's mean."""
        are_pictures = runs[0].ndim == 3
        runs = [resized(run, _SIDE) if are_pictures else run.reshape(len(run), -1) for run in runs]
        step = 1 + sum(map(len, runs)) // _PROBED
        some = np.concatenate([run[::step] for run in runs], dtype=float)
        zero, scale = (some.min(), some.std()) if are_pictures else (some.mean(0), some.std(0))
        return [cls(run, zero, np.where(scale > 0, scale, 1)) for run in runs]

    @property
    def is_like_video(self) -> bool:
        """Pictures are. Rows are if each resembles the next, unlike draws from a subspace."""
        if self.frames.ndim == 3:
            return True
        values = self._values(0, _PROBED)
        return bool(np.square(np.diff(values, axis=0)).mean() < np.square(values).mean())

    def continuity(self) -> Floats:
        """The links that cross just before each frame, as a share of those in a steady drift."""
        n = len(self.frames)
        distances = np.full((n, 2 * _REACH + 1), np.inf)
        lags = np.arange(-_REACH, _REACH + 1)
        for start in range(0, n, _BLOCK):
            first, own = max(start - _REACH, 0), np.arange(start, min(start + _BLOCK, n))
            rows = _appearance(self._values(first, own[-1] + 1 + _REACH))
            squares = euclidean_distances(rows[own - first], rows, squared=True)
            others = own[:, None] + lags - first
            exists = (others >= 0) & (others < len(rows)) & (lags != 0)
            band = np.take_along_axis(squares, np.where(exists, others, 0), axis=1)
            distances[own] = np.where(exists, band, np.inf)
        drift = np.where(np.isinf(distances), np.inf, np.abs(lags))
        found, usual = _crossings(distances + _TIE_BREAK * drift), _crossings(drift)
        # Of two cuts that no link crosses, the larger jump is the weaker moment.
        jumps = distances[:, _REACH - 1]
        linked = np.where(usual > 0, found / np.maximum(usual, 1), 1)
        return np.minimum(linked, self._steadiness()) + _TIE_BREAK / (1 + jumps)

    def _steadiness(self) -> Floats:
        """Low where a frame changes far more than any near it, and infinite elsewhere.

        Links can cross a cut between two pictures that both change fast, as turning objects do.
        """
        blocks = (self._values(at, at + _BLOCK + 1) for at in range(0, len(self.frames), _BLOCK))
        squares = (np.square(np.diff(block, axis=0)) for block in blocks)
        changes = np.concatenate([[0], *(one.mean(tuple(range(1, one.ndim))) for one in squares)])
        others = maximum_filter(changes, footprint=np.arange(-_SHORTEST, _SHORTEST + 1) != 0)
        shares = (others + _FAINT) / np.maximum(changes, _FROZEN)
        return np.where(shares < CUT, shares, np.inf)

    def look(self, start: int, stop: int) -> Look:
        return reduce(Look.joined, self._looks(start, stop))

    def _looks(self, start: int, stop: int) -> Iterator[Look]:
        for at in range(start, stop, _BLOCK):
            values = self._values(at, min(at + _BLOCK, stop))
            changes = np.abs(np.diff(values, axis=0))
            changes = changes[changes.mean(axis=tuple(range(1, values.ndim))) > _FROZEN]
            if values.ndim == 3:
                # The relief counts double, as a change of light leaves it alone.
                slopes = _slopes(values)
                edges, relief = _log(slopes[0] + slopes[1]), 2 * _relief(values)
                detail = _side_by_side(_quantiles(values), _grain(slopes), edges, relief)
                motion = _side_by_side(_log(changes), _log(_quantiles(changes)))
            else:
                # Doubled, to weigh about as much as the many parts of a picture.
                detail, motion = 2 * _side_by_side(values), 2 * _side_by_side(_log(changes))
            yield Look(len(values), detail.sum(axis=0), len(motion), motion.sum(axis=0))

    def _values(self, start: int, stop: int) -> Floats:
        return (self.frames[start:stop] - self.zero) / self.scale


def weakest_moments(continuity: Floats, window: int) -> Ints:
    """The frames that may start a shot: the least continuous within a window on either side."""
    apart = max(window, _SHORTEST)
    lows = np.flatnonzero(continuity == minimum_filter1d(continuity, 2 * apart - 1))
    is_free = np.zeros(len(continuity), bool)
    is_free[apart : len(continuity) - apart + 1] = True
    moments = []
    for frame in lows:
        if is_free[frame]:
            moments.append(frame)
            is_free[frame : frame + apart] = False
    return np.array(moments, int)


def _crossings(distances: Floats) -> Ints:
    """How many mutual links cross before each frame, from its distances at each lag."""
    n = len(distances)
    farthest = np.partition(distances, _NEAREST - 1, axis=1)[:, [_NEAREST - 1]]
    is_near = (distances <= farthest) & np.isfinite(distances)
    earlier, lags = np.nonzero(is_near[:, _REACH:])
    later = earlier + lags
    is_mutual = is_near[later, _REACH - lags]
    opened, closed = (np.bincount(end[is_mutual] + 1, minlength=n + 1) for end in (earlier, later))
    return np.cumsum(opened - closed)[:n]


def _appearance(values: Floats) -> Floats:
    """A picture's pattern, which a pan changes, beside its tones and grain, which it keeps."""
    if values.ndim == 2:
        return _side_by_side(values)
    return _side_by_side(_pattern(values), _quantiles(values), _grain(_slopes(values)))


def _pattern(pictures: Floats) -> Floats:
    centred = pictures - pictures.mean(axis=(1, 2), keepdims=True)
    return centred / (centred.std(axis=(1, 2), keepdims=True) + _FAINT)


def _relief(pictures: Floats) -> Floats:
    """From -1 to 1, how much brighter each pixel is than those around it, in light or shade."""
    logs = np.log(pictures.clip(0) + _DARK)
    ratios = logs - uniform_filter(logs, (0, _AROUND, _AROUND))
    return np.tanh(ratios / (np.abs(ratios).mean(axis=(1, 2), keepdims=True) + _FROZEN))


def _slopes(pictures: Floats) -> list[Floats]:
    return [np.abs(pictures - np.roll(pictures, 1, axis)) for axis in (1, 2)]


def _grain(slopes: list[Floats]) -> Floats:
    return _log(np.hstack([_quantiles(one) for one in slopes]))


def _quantiles(pictures: Floats) -> Floats:
    step = _SIDE**2 // _QUANTILES
    return np.sort(pictures.reshape(-1, _SIDE**2), axis=1)[:, step // 2 :: step]


def _log(sizes: Floats) -> Floats:
    return np.log(sizes + _FAINT)


def _side_by_side(*parts: Floats) -> Floats:
    """Rows in which each part counts alike, however many numbers it has."""
    widths = [int(np.prod(part.shape[1:])) for part in parts]
    return np.hstack([part.reshape(-1, n) / n**0.5 for part, n in zip(parts, widths, strict=True)])
