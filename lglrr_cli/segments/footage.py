"""Consecutive frames: what each looks like, and where a cut parts them into shots.

Frames that are near in time are linked if each is among the other's nearest. Within a shot, links
cross every moment, whether its picture drifts, flickers or stands still. None cross a cut.
Saved models smooth their labels by `continuity`, so its values must stay.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter1d
from sklearn.metrics.pairwise import euclidean_distances

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.features import looks
from lglrr_cli.features.looks import FAINT, FROZEN, PROBED

# Below this continuity a moment may be a cut. A pan that turns back can fall nearly to the second.
CUT, _SURE_CUT = 0.3, 0.1
# Each frame has this many nearest, among the frames up to `_REACH` before and after it.
_NEAREST, _REACH = 14, 40
# Fewer frames than this are a flash, not a shot.
_SHORTEST = 6
# So many frames are converted at a time.
_BLOCK = 400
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
        """Several runs on one scale."""
        runs = [looks.comparable(run) for run in runs]
        zero, scale = looks.zero_and_scale(runs)
        return [cls(run, zero, scale) for run in runs]

    @property
    def is_continuous(self) -> bool:
        """Pictures are. Rows are if each resembles the next, unlike draws from a subspace."""
        if self.frames.ndim == 3:
            return True
        values = self._values(0, PROBED)
        return bool(np.square(np.diff(values, axis=0)).mean() < np.square(values).mean())

    def look(self, start: int, stop: int) -> Floats:
        steps = looks.steps_of(self._values(max(start - 1, 0), stop + 1))
        return looks.look_of(self._values(start, stop), steps, self._usual_step)

    @cached_property
    def _usual_step(self) -> Floats:
        probed = PROBED if self.frames.ndim == 2 else 1  # The look of pictures does not use it.
        return looks.usual_step(looks.steps_of(self._values(0, probed)))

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
        shares = (others + FAINT) / np.maximum(changes, FROZEN)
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
        return looks.side_by_side(values)
    centred = values - values.mean(axis=(1, 2), keepdims=True)
    pattern = centred / (centred.std(axis=(1, 2), keepdims=True) + FAINT)
    return looks.side_by_side(pattern, *looks.texture(values))
