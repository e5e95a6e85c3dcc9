"""Consecutive frames: what each looks like, and where a cut parts them into shots.

Frames that are near in time are linked if each is among the other's nearest. Within a shot, links
cross every moment, whether its picture drifts, flickers or stands still. None cross a cut.
Saved models smooth their labels by `continuity`, so its values must stay.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter1d, uniform_filter
from sklearn.metrics.pairwise import euclidean_distances

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.features.pictures import resized

# Below this continuity a moment may be a cut. A pan that turns back can fall nearly to the second.
CUT, _SURE_CUT = 0.3, 0.1
# Each frame has this many nearest, among the frames up to `_REACH` before and after it.
_NEAREST, _REACH = 14, 40
# Fewer frames than this are a flash, not a shot.
_SHORTEST = 6
# Pictures are compared at this size, which costs little and evens out noise.
_SIDE = 32
# So many frames are converted at a time, and so many show the scale of all.
_BLOCK, _PROBED = 400, 5000
# In standard deviations of all values: a deep shadow, a faint detail, a change only a codec makes.
_DARK, _FAINT, _FROZEN = 0.06, 0.02, 0.005
# Speed varies more within a scene than texture does, so it counts for less.
_SPEED_WEIGHT = 0.7
# In usual steps. A larger one is a jump from one scene to the next, and tells no speed.
_JUMP = 5
# Makes the nearest in time the nearest among equal frames.
_TIE_BREAK = 1e-5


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
    def is_continuous(self) -> bool:
        """Pictures are. Rows are if each resembles the next, unlike draws from a subspace."""
        if self.frames.ndim == 3:
            return True
        values = self._values(0, _PROBED)
        return bool(np.square(np.diff(values, axis=0)).mean() < np.square(values).mean())

    def look(self, start: int, stop: int) -> Floats:
        """The mean of these frames and of their speed. Pictures give their relief and texture, as
        a change of light or a pan would swamp the pixels."""
        values = self._values(start, stop)
        steps = np.abs(np.diff(self._values(max(start - 1, 0), stop + 1), axis=0))
        if values.ndim == 2:
            # Doubled, to weigh about as much as the parts of a picture.
            parts = values.mean(axis=0), np.minimum(steps / self._usual_step, _JUMP).mean(axis=0)
            return 2 * _side_by_side(*(part[None] for part in parts))[0]
        # Of the steps into and out of a frame, the smaller is never across a cut.
        speeds = np.minimum(steps[:-1], steps[1:]) if len(steps) > 1 else steps
        speed = _SPEED_WEIGHT * _side_by_side(np.log(_quantiles(speeds) + _FAINT)).mean(axis=0)
        return np.r_[_side_by_side(2 * _relief(values), *_texture(values)).mean(axis=0), speed]

    @cached_property
    def _usual_step(self) -> Floats:
        return np.abs(np.diff(self._values(0, _PROBED), axis=0)).mean(axis=0) + _FAINT

    def cuts(self, window: int) -> Ints:
        """The frames that start a new shot, at least a window apart. Rows have none, as a
        quick movement would pass for one."""
        if self.frames.ndim == 2:
            return np.zeros(0, int)
        apart, continuity = max(window, _SHORTEST), self.continuity
        is_lowest = continuity == minimum_filter1d(continuity, 2 * apart - 1)
        cuts = [0]
        for frame in np.flatnonzero(is_lowest & (continuity < _SURE_CUT)):
            if cuts[-1] + apart <= frame <= len(continuity) - apart:
                cuts.append(int(frame))
        return np.array(cuts[1:], int)

    @cached_property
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

    def _values(self, start: int, stop: int) -> Floats:
        return (self.frames[start:stop] - self.zero) / self.scale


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
    """A picture's pattern, which a pan changes, beside its texture, which it keeps."""
    if values.ndim == 2:
        return _side_by_side(values)
    return _side_by_side(_pattern(values), *_texture(values))


def _pattern(pictures: Floats) -> Floats:
    centred = pictures - pictures.mean(axis=(1, 2), keepdims=True)
    return centred / (centred.std(axis=(1, 2), keepdims=True) + _FAINT)


def _relief(pictures: Floats) -> Floats:
    """From -1 to 1, how much brighter each pixel is than the 5 x 5 around it, in any light."""
    logs = np.log(pictures.clip(0) + _DARK)
    ratios = logs - uniform_filter(logs, (0, 5, 5))
    return np.tanh(ratios / (np.abs(ratios).mean(axis=(1, 2), keepdims=True) + _FROZEN))


def _texture(pictures: Floats) -> tuple[Floats, Floats]:
    """The spread of the tones, and of the slopes down and across."""
    slopes = [_quantiles(np.abs(pictures - np.roll(pictures, 1, axis))) for axis in (1, 2)]
    return _quantiles(pictures), np.log(np.hstack(slopes) + _FAINT)


def _quantiles(pictures: Floats) -> Floats:
    """Eight for each."""
    step = _SIDE**2 // 8
    return np.sort(pictures.reshape(-1, _SIDE**2), axis=1)[:, step // 2 :: step]


def _side_by_side(*parts: Floats) -> Floats:
    """Rows in which each part counts alike, however many numbers it has."""
    widths = [int(np.prod(part.shape[1:])) for part in parts]
    return np.hstack([part.reshape(-1, n) / n**0.5 for part, n in zip(parts, widths, strict=True)])
