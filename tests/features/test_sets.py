"""The forms of a set: stacked frames and weighted subspaces."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import sqrtm
from sklearn.pipeline import make_pipeline

from lglrr_cli import GLRRF, LGLRR, as_estimator
from lglrr_cli.features import Features, Stack, Weighted
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Samples, row_numbers
from lglrr_cli.spectral.scores import accuracy


def normal(*shape):
    return np.random.default_rng(0).normal(3, 1, shape)


def drifting(lengths):
    """One pattern drifts left in the even clips and right in the odd, so their frames are alike."""
    rng = np.random.default_rng(0)
    pattern = np.convolve(rng.normal(size=27), np.ones(4), "valid")
    clips = [
        np.array([np.roll(pattern, start + (-1) ** i * t) for t in range(length)])
        for i, (start, length) in enumerate(zip(rng.integers(24, size=99), lengths, strict=False))
    ]
    return [clip + rng.normal(0, 0.1, clip.shape) for clip in clips], np.arange(len(clips)) % 2


def test_a_row_is_consecutive_frames_less_the_clips_mean():
    clips = normal(2, 12, 2, 3)
    for clip, rows in zip(clips, Stack(4).fit_transform(clips), strict=True):
        centred = clip - clip.mean(axis=0)
        assert np.allclose(rows, [centred[t : t + 4].ravel() for t in range(9)])


@pytest.mark.parametrize(
    ("stated", "length", "used"), [(None, 60, 8), (None, 15, 5), (12, 60, 12), (8, 6, 3), (8, 1, 1)]
)
def test_short_clips_get_fewer_frames(stated, length, used):
    clips = normal(3, length, 5)
    assert Stack(stated).fit_transform(clips)[0].shape == (length - used + 1, 5 * used)


def test_a_clip_shorter_than_the_stack_still_spans_enough():
    stacked = Stack(8).fit(normal(3, 40, 6)).transform([normal(5, 6), np.full((9, 6), 0.1)])
    assert leading_bases(stacked, 10)[1].tolist() == [10, 0]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_large_frames_lose_nothing_that_their_axes_hold(scale):
    clips = normal(4, 20, 3) @ normal(3, 50)
    whole = np.concatenate(Stack(4, axes=None).fit_transform(clips))
    reduced = np.concatenate(Stack(4, axes=5).fit_transform(scale * clips)) / scale
    assert reduced.shape[1] == 20
    assert np.allclose(reduced @ reduced.T, whole @ whole.T)


@pytest.mark.parametrize("method", [LGLRR, GLRRF])
def test_stacked_clips_of_any_length_are_told_apart_by_direction(method):
    clips, truth = drifting(range(20, 50))
    assert accuracy(truth, method(2).fit_predict(clips)) < 0.8
    fitted = make_pipeline(Stack(), method(2)).fit(clips[6:])
    assert accuracy(truth, fitted.predict(clips)) == 1


@pytest.mark.parametrize("features", ["stack: 4", "[stack, weighted]"])
def test_a_saved_model_stacks_new_clips(lglrr, features):
    clips, truth = drifting([24] * 30)
    np.save("old.npy", clips[:24])
    np.save("new.npy", clips[24:])
    options = "--as", "sets", "-k", 2, "--features", features, "--save-model", "model.h5"
    lglrr("cluster", "old.npy", *options)
    lglrr("assign", "model.h5", "new.npy", "--out", "new.csv")
    labels = pd.concat([pd.read_csv(name)["cluster"] for name in ("labels.csv", "new.csv")])
    assert accuracy(truth, labels) == 1


class ByLength:
    accepts = "sets"

    def __init__(self, n_clusters):
        self.n_clusters = n_clusters

    def fit_predict(self, X):
        return np.array([len(one) % self.n_clusters for one in X])


@pytest.mark.parametrize("method", [GLRRF(2, p=1), as_estimator(ByLength)(2)], ids=["ours", "own"])
def test_the_stacked_frames_are_never_all_in_memory(method):
    samples = Samples(list(normal(120, 120, 30)), "sets", row_numbers(120))
    tracemalloc.start()
    method.fit_stages(StageCache(samples), Features.parse({"stack": 40}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120 * 81 * 40 * 30 * 8 / 3


def test_weighted_has_the_inner_products_of_the_roots_of_second_moments():
    sets = normal(5, 9, 4)
    fitted = Weighted().fit(sets)
    lifted = np.dstack([sets - sets.mean(axis=(0, 1)), np.full((5, 9), fitted.constant_)])
    roots = np.array([sqrtm(one.T @ one).ravel() for one in lifted])
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    rows = fitted.transform(sets)
    assert np.allclose(rows @ rows.T, roots @ roots.T)


def test_weighted_tells_apart_sets_on_opposite_sides_of_the_mean():
    sides = np.array([1, 1, -1, -1])[:, None, None]
    rows = Weighted().fit_transform(normal(4, 30, 6) + 10 * sides)
    assert rows[0] @ rows[1] > 0.95 and rows[0] @ rows[2] < 0.5


@pytest.mark.parametrize(("length", "size"), [(120, 150), (150, 120)])
@pytest.mark.parametrize("rank", [2, 100])
def test_the_basis_of_a_long_set_is_that_of_an_svd(length, size, rank):
    frames = normal(length, rank) @ normal(rank, size)
    (basis,), (found,) = leading_bases([frames], 4)
    axes = np.linalg.svd(frames)[2][:found]
    assert found == min(rank, 4)
    assert np.allclose(basis @ basis.T, axes.T @ axes)
