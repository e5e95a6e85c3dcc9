"""One long recording: a method's fit to its windows, and the segments that follow."""

from dataclasses import replace
from typing import Any, Literal
from zlib import crc32

import numpy as np
from sklearn.base import clone

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.methods.auto import AutoCluster
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.sets import LARGEST_DEFAULT_P
from lglrr_cli.samples import Samples, dimension, row_numbers
from lglrr_cli.segments.recording import Recording, Segmentation

# As a share of a window's largest value: less than 8-bit pixels are rounded by.
_GRAIN = 1e-3


def segment(
    frames: Any,
    n_clusters: int | Literal["auto"],
    window: int = 10,
    method: Clusterer | None = None,
) -> Segmentation:
    """The cluster of each whole `window` of `frames`, as `lglrr cluster --window` gives it.

    `frames` are rows or grey pictures in order of time. A copy of `method`, by default `auto`,
    labels the windows if they are too many shots or in no order.
    """
    frames = np.asarray(frames)
    if frames.ndim not in (1, 2, 3):
        raise InputError(f"frames has the shape {frames.shape}; give rows, or grey pictures")
    if not isinstance(window, int | np.integer) or not 0 < window <= len(frames):
        raise InputError(f"window is {window}; give from 1 to the {len(frames)} frames")
    count = len(frames) // window
    windows = frames[: count * window].reshape(count, window, *(frames.shape[1:] or [1]))
    samples = with_grain(Samples(windows, "sets", row_numbers(count)))
    fitted = clone(method or AutoCluster()).set_params(n_clusters=n_clusters).fit(samples.data)
    return segmented(fitted, samples, np.zeros(count))


def segmented(fitted: Clusterer, windows: Samples, videos: Array) -> Segmentation:
    """The scenes of the `windows` that a method was `fitted` to, or else its labels smoothed."""
    labels, k = fitted.labels_, None if fitted.n_clusters == "auto" else fitted.n_clusters
    own = Segmentation(labels, fitted.structure_, fitted.explanation_)
    if (labels < 0).all():
        return own
    recording = Recording(windows.data, videos, labels >= 0)
    if scenes := recording.scenes(k):
        return scenes
    confidence = fitted.confidence_ if hasattr(fitted, "predictor_") else np.ones(len(labels))
    return recording.smoothed_fit(own, confidence, k)


def with_grain(windows: Samples) -> Samples:
    """With a faint grain on frozen windows, which alone would span no subspace.

    A video's windows cannot be mended or left out one by one, as files can. The grain depends on
    the picture alone, so that equal windows stay equal.
    """
    data = list(windows.data)
    full_rank = min(windows.shape[0], dimension(windows.shape, "sets"), LARGEST_DEFAULT_P)
    for i in windows.usable:
        if np.isfinite(data[i]).all() and leading_bases([data[i]], full_rank)[1][0] < full_rank:
            rng = np.random.default_rng(crc32(data[i][0].astype(float).tobytes()))
            grain = rng.uniform(-_GRAIN, _GRAIN, data[i].shape).astype(np.float32)
            data[i] = data[i] + grain * np.abs(data[i]).max()
    return replace(windows, data=data)
