"""What consecutive frames look like, which is what tells the scenes of a recording apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import uniform_filter

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.features.pictures import resized
from lglrr_cli.features.sets import SetFeature
from lglrr_cli.parameters import documented
from lglrr_cli.samples import Kind, Samples, Shape

# Pictures are compared at this size, which costs little and evens out noise.
_SIDE = 32
# So many frames show the scale of all.
PROBED = 5000
# In standard deviations of all values: a deep shadow, a faint detail, a change only a codec makes.
_DARK, FAINT, FROZEN = 0.06, 0.02, 0.005
# Speed varies more within a scene than texture does, so it counts for less.
_SPEED_WEIGHT = 0.7
# In usual steps. A larger one is a jump from one scene to the next, and tells no speed.
_JUMP = 5


@documented
@dataclass(eq=False, repr=False)
class Look(SetFeature):
    """A set's mean and speed as a vector. Pictures give their relief and texture, not pixels."""

    requires_fit = True

    zero_: Floats = field(init=False)
    """What is taken from the frames: the darkest pixel, or each column's mean."""
    scale_: Floats = field(init=False)
    """What they are then divided by."""
    step_: Floats = field(init=False)
    """How far each value usually moves from one frame to the next."""

    def learn(self, samples: Samples) -> None:
        every = 1 + sum(map(len, samples.data)) // PROBED
        sets = [comparable(frames) for frames in samples.data[::every]]
        self.zero_, self.scale_ = zero_and_scale(sets)
        self.step_ = usual_step(np.concatenate([steps_of(one / self.scale_) for one in sets]))

    def apply(self, samples: Samples) -> Array:
        sets = ((comparable(frames) - self.zero_) / self.scale_ for frames in samples.data)
        return np.array([look_of(values, steps_of(values), self.step_) for values in sets])

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        blank = comparable(np.zeros((1, *shape[1:])))
        return look_of(blank, blank, np.ones(1)).shape


def comparable(frames: Array) -> Array:
    """Small grey pictures, or else rows."""
    return resized(frames, _SIDE) if frames.ndim == 3 else frames.reshape(len(frames), -1)


def zero_and_scale(runs: Sequence[Array]) -> tuple[Floats, Floats]:
    """To standardise them alike. Pictures start from black, rows from each column's mean."""
    every = 1 + sum(map(len, runs)) // PROBED
    some = np.concatenate([run[::every] for run in runs], dtype=float)
    zero, scale = (some.min(), some.std()) if some.ndim == 3 else (some.mean(0), some.std(0))
    return np.atleast_1d(zero), np.atleast_1d(np.where(scale > 0, scale, 1))


def steps_of(values: Floats) -> Floats:
    """How far each value moves to the next frame. A single frame stands still."""
    return np.abs(np.diff(values, axis=0)) if len(values) > 1 else np.zeros_like(values)


def usual_step(steps: Floats) -> Floats:
    return steps.mean(axis=0) + FAINT


def look_of(values: Floats, steps: Floats, usual: Floats) -> Floats:
    """The mean of standardised frames and of their speed. Pictures give their relief and texture,
    as a change of light or a pan would swamp the pixels."""
    if values.ndim == 2:
        # Doubled, to weigh about as much as the parts of a picture.
        parts = values.mean(axis=0), np.minimum(steps / usual, _JUMP).mean(axis=0)
        return 2 * side_by_side(*(part[None] for part in parts))[0]
    # Of the steps into and out of a frame, the smaller is never across a cut.
    speeds = np.minimum(steps[:-1], steps[1:]) if len(steps) > 1 else steps
    speed = _SPEED_WEIGHT * side_by_side(np.log(_quantiles(speeds) + FAINT)).mean(axis=0)
    return np.r_[side_by_side(2 * _relief(values), *texture(values)).mean(axis=0), speed]


def texture(pictures: Floats) -> tuple[Floats, Floats]:
    """The spread of the tones, and of the slopes down and across."""
    slopes = [_quantiles(np.abs(pictures - np.roll(pictures, 1, axis))) for axis in (1, 2)]
    return _quantiles(pictures), np.log(np.hstack(slopes) + FAINT)


def side_by_side(*parts: Floats) -> Floats:
    """Rows in which each part counts alike, however many numbers it has."""
    widths = [int(np.prod(part.shape[1:])) for part in parts]
    return np.hstack([part.reshape(-1, n) / n**0.5 for part, n in zip(parts, widths, strict=True)])


def _relief(pictures: Floats) -> Floats:
    """From -1 to 1, how much brighter each pixel is than the 5 x 5 around it, in any light."""
    logs = np.log(pictures.clip(0) + _DARK)
    ratios = logs - uniform_filter(logs, (0, 5, 5))
    return np.tanh(ratios / (np.abs(ratios).mean(axis=(1, 2), keepdims=True) + FROZEN))


def _quantiles(pictures: Floats) -> Floats:
    """Eight for each."""
    step = _SIDE**2 // 8
    return np.sort(pictures.reshape(-1, _SIDE**2), axis=1)[:, step // 2 :: step]
