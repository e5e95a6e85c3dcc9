"""Which form `auto` takes of sets."""

import numpy as np
import pytest

from lglrr_cli import AutoCluster
from lglrr_cli.spectral.scores import accuracy


def waves(truth, rng):
    """Noisy oscillations of unequal lengths, whose classes differ in speed alone."""
    clips = []
    for speed in np.array([0.4, 1.2])[truth]:
        phases = speed * np.arange(rng.integers(30, 50))[:, None] + rng.uniform(0, 7)
        clips.append(rng.normal(np.sin(phases + np.arange(6)), 0.2))
    return clips


def wandering(count, rng):
    """Sequences in order whose motion has no classes."""
    return rng.normal(size=(count, 20, 12)).cumsum(axis=1)


@pytest.mark.parametrize("p", [None, 2])
def test_sequences_are_clustered_by_their_motion_and_so_are_new_ones(p):
    truth = np.arange(36) % 2
    clips = waves(truth, np.random.default_rng(0))
    fitted = AutoCluster(2, p=p).fit(clips[6:])
    assert fitted.form_ == "stack" and fitted.structure_ == "clear"
    assert accuracy(truth, fitted.predict(clips)) == 1


def test_motion_stands_against_a_look_that_clusters_too():
    rng, truth = np.random.default_rng(0), np.arange(40) % 2
    offsets = 3 * rng.normal(size=(2, 6))[np.arange(40) // 20] + rng.normal(size=(40, 6))
    clips = [clip + offset for clip, offset in zip(waves(truth, rng), offsets, strict=True)]
    assert accuracy(truth, AutoCluster(2).fit_predict(clips)) == 1


@pytest.mark.parametrize("count", [4, 8, 30])
def test_the_look_takes_over_where_the_motion_has_no_clusters(count):
    rng, truth = np.random.default_rng(0), np.arange(count + 4) % 2
    clips = wandering(len(truth), rng) + 30 * rng.normal(size=(2, 1, 12))[truth]
    fitted = AutoCluster(2).fit(clips[:count])
    assert fitted.form_ in ("weighted", "mean")
    assert accuracy(truth, fitted.predict(clips)) == 1


def test_frames_in_no_order_are_not_stacked():
    rng, truth = np.random.default_rng(0), np.arange(30) % 3
    sets = rng.normal(size=(30, 20, 3)) @ rng.normal(size=(3, 3, 12))[truth]
    fitted = AutoCluster(3).fit(rng.normal(sets, 0.1))
    assert fitted.form_ == "subspace" and "stack" not in str(fitted.explanation_)
    assert accuracy(truth, fitted.labels_) == 1


def test_a_vibration_too_fast_to_show_in_neighbouring_frames_is_an_order():
    rng, truth = np.random.default_rng(0), np.arange(20) % 2
    phases = np.outer(np.array([1.45, 1.7])[truth], np.arange(60)) + rng.uniform(0, 7, (20, 1))
    clips = rng.normal(np.sin(phases), 0.2)[:, :, None]
    assert accuracy(truth, AutoCluster(2).fit_predict(clips)) == 1


def test_a_very_short_sequence_among_long_ones_is_clustered():
    truth = np.arange(20) % 2
    clips = waves(truth, np.random.default_rng(0))
    fitted = AutoCluster(2).fit([*clips, clips[0][:5]])
    assert fitted.form_ == "stack" and fitted.labels_[-1] >= 0
    assert accuracy(truth, fitted.labels_[:-1]) == 1


def test_frames_that_the_user_stacked_are_not_stacked_again(lglrr):
    clips = waves(np.arange(20) % 2, np.random.default_rng(0))
    np.save("clips.npy", [clip[:30] for clip in clips])
    printed = lglrr(
        "cluster", "clips.npy", "--as", "sets", "-k", 2, "--features", "stack: 3"
    ).output
    assert "found" in printed and "how the frames change" not in printed
    printed = lglrr("cluster", "clips.npy", "--as", "sets", "-k", 2).output
    assert "stack (how the frames change" in printed


def test_a_clip_played_backwards_is_no_copy():
    rng = np.random.default_rng(0)
    phases = 0.6 * np.arange(30)[:, None] + np.arange(6) + rng.uniform(0, 7, (12, 1, 1))
    clips = rng.normal(np.sin(phases), 0.2)
    labels = AutoCluster(2).fit_predict([*clips, *clips[:, ::-1]])
    assert accuracy(np.arange(24) // 12, labels) == 1
