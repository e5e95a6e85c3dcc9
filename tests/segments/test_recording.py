from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.ndimage import gaussian_filter

from lglrr_cli import GLRRF, LGLRR, segment
from lglrr_cli.errors import InputError
from lglrr_cli.segments.footage import Footage
from lglrr_cli.segments.recording import Recording, Segmentation, viterbi


def texture(seed, grain, shape=(32, 400)):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return 120 + 30 * field / field.std()


def pan(view, length):
    return np.stack([view[:, t : t + 32] for t in range(length)])


def recording(frames):
    windows = frames.reshape(-1, 10, *frames.shape[1:])
    return Recording(windows, np.zeros(len(windows)), np.ones(len(windows), bool))


def movements(order, length):
    """Sensor rows: each class swings about a pose of its own, further than the poses lie apart."""
    rng = np.random.default_rng(0)
    poses, swings = rng.normal(size=(3, 6)), 1.5 * rng.normal(size=(3, 6))
    phases = np.sin(np.arange(length) / 2)[:, None]
    rows = np.concatenate([poses[i] + phases * swings[i] for i in order])
    return rows + rng.normal(0, 0.05, rows.shape)


def assert_segments(labels, order, length):
    """Each boundary may be a window off."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    assert labels[starts].tolist() == order
    assert starts == pytest.approx(length * np.arange(len(order)), abs=1)


@pytest.mark.parametrize("order", [[0, 1, 0, 2, 1], [0, 1, 2, 1] * 6])
def test_movements_are_found_however_often_they_come_back(order):
    found = segment(movements(order, 60), 3)
    assert_segments(found.labels, order, 6)


@pytest.mark.parametrize("method", [GLRRF(), LGLRR()])
def test_a_method_gives_the_scenes_of_its_own_graph(method):
    # The frames change most at 100, in scale, which a subspace does not see. It turns at 200.
    rows = movements([0, 0, 0], 100) + 5
    rows[100:] *= 4
    rows[200:, :2] *= 1.5
    assert_segments(segment(rows, 2).labels, [0, 1], 10)
    assert_segments(segment(rows, 2, method=method).labels, [0, 1], 20)


@pytest.mark.parametrize("graph", ["labels", "dense", "sparse", "negative"])
def test_a_graph_keeps_right_labels_and_loses_a_flicker(graph):
    truth = np.repeat([0, 1, 2, 0], [30, 4, 16, 10])
    labels = np.where(np.arange(60) == 12, 2, truth)
    same = (labels[:, None] == labels) - np.eye(60)
    affinity = {"dense": same, "sparse": sparse.csr_array(same), "negative": same - 1}.get(graph)
    own = Segmentation(labels, None, [])
    found = recording(movements([0], 600)).scenes_of_fit(own, affinity)
    assert found.labels.tolist() == truth.tolist()
    assert found.explanation == [("time", "segmenting overruled the method on 1 of 60 windows")]


def test_the_units_of_a_column_do_not_matter():
    rows = movements([0, 1, 2, 0], 50) * [1e4, 1, 1, 1e-4, 1, 1] + 100
    assert_segments(recording(rows).scenes(3).labels, [0, 1, 2, 0], 5)


def test_a_dissolve_is_no_scene():
    views = [pan(texture(seed, grain), 100).repeat(3, 0) for seed, grain in enumerate((1, 4, 2))]
    shares = np.clip(np.arange(300)[:, None] - [88, 188], 0, 24) / 24
    weights = -np.diff(np.c_[np.ones(300), shares, np.zeros(300)])
    labels = recording(np.einsum("ts,stij->tij", weights, views)).scenes(None).labels
    assert np.flatnonzero(np.diff(labels)) + 1 == pytest.approx([10, 20], abs=2)


def test_a_panned_scene_that_comes_back_keeps_its_cluster():
    views = [texture(grain, grain) + np.linspace(-60, 60, 400) for grain in (2, 4, 8)]
    shots = [pan(view[:, start:], 100) for start in (0, 60) for view in views]
    assert_segments(recording(np.concatenate(shots)).scenes(3).labels, [0, 1, 2, 0, 1, 2], 10)


def test_a_stated_k_finds_a_short_scene_beside_a_long_one():
    frames = np.r_[pan(texture(0, 1), 150), pan(texture(1, 2), 20)]
    assert recording(frames).scenes(2).labels.tolist() == [0] * 15 + [1] * 2


@pytest.mark.parametrize(("n_frames", "k"), [(10, 1), (10, None), (20, 2), (40, 4), (30, None)])
def test_the_shortest_recordings_get_their_clusters(n_frames, k):
    labels = recording(pan(texture(0, 2), n_frames)).scenes(k).labels
    assert len(labels) == n_frames // 10 and len(set(labels)) == (k or len(set(labels)))


@pytest.mark.parametrize(
    ("shape", "window", "cause"), [((9, 2), 10, "window is 10"), ((20, 4, 4, 3), 5, "grey")]
)
def test_unsuitable_frames_are_refused(shape, window, cause):
    with pytest.raises(InputError, match=cause):
        segment(np.ones(shape), 2, window)


def test_flicker_within_a_shot_is_smoothed_but_not_across_videos():
    windows = pan(texture(0, 1), 300).reshape(30, 10, 32, 32)
    truth = np.repeat([0, 1, 0], [14, 15, 1])
    labels = np.where(np.isin(np.arange(30), [4, 20]), 1 - truth, truth)
    two_videos = Recording(windows, np.arange(30) // 29, np.ones(30, bool))
    assert two_videos.smoothed(labels, np.full(30, 0.9)).tolist() == truth.tolist()


def test_viterbi_finds_the_cheapest_of_all_paths():
    rng = np.random.default_rng(0)
    for costs, switches in zip(rng.random((10, 5, 3)), rng.random((10, 5)) / 2, strict=True):
        paths = np.array(list(product(range(3), repeat=5)))
        totals = costs[np.arange(5), paths].sum(axis=1) + (np.diff(paths) != 0) @ switches[1:]
        assert viterbi(costs, switches).tolist() == paths[totals.argmin()].tolist()


def test_a_sudden_jump_is_a_cut_though_links_cross_it():
    # The second half repeats the first, so every frame has near ones beyond the jump.
    [footage] = Footage.of([np.tile(pan(texture(2, 4), 20), (2, 1, 1))])
    assert footage.cuts(5).tolist() == [20]
