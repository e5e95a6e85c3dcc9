import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lglrr_cli.geometry.bounds import squared_distance_bounds
from lglrr_cli.geometry.grassmann import distance, log
from lglrr_cli.geometry.log_factors import log_factors
from lglrr_cli.geometry.neighbours import nearest_neighbours
from lglrr_cli.geometry.overlaps import projection_kernel
from lglrr_cli.neighbours import shortlists
from lglrr_cli.neighbours.graphs import compact_groups, neighbour_graph
from lglrr_cli.neighbours.shortlists import SketchSearch, approximate_neighbours
from lglrr_cli.neighbours.tangents import tangent_grams, tangent_tiles


def scattered(seed, n, d, p, spread):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(3, d, p))
    return np.linalg.qr(centres[np.arange(n) % 3] + spread * rng.normal(size=(n, d, p))).Q


def assert_exact(bases, count):
    distances = distance(bases[:, None], bases)
    np.fill_diagonal(distances, np.inf)
    found = np.take_along_axis(distances, nearest_neighbours(bases, count), axis=1)
    assert_allclose(found, np.sort(distances)[:, :count], rtol=1e-5)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([1e-4, 0.1, 0.5, 10]))
def test_float32_bounds_lie_below_the_distance_and_near_it(seed, p, spread):
    bases = scattered(seed, 15, 25, p, spread)
    rounded = bases.astype(np.float32)
    slack = distance(bases[:, None], bases) ** 2 - squared_distance_bounds(rounded, rounded)
    assert slack.min() >= 0
    assert slack.max() < 0.3 * p


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 29), st.sampled_from([0.05, 1, 9]))
def test_neighbours_equal_brute_force(seed, p, count, spread):
    assert_exact(scattered(seed, 30, 10, p, spread), count)


def test_neighbours_across_tiles():
    assert_exact(scattered(0, 600, 5, 1, 1), 7)


@pytest.mark.parametrize("spread", [1e-3, 1e-9])
def test_neighbours_too_close_for_the_screen(spread):
    assert_exact(scattered(0, 390, 6, 2, spread)[::3], 2)


def test_fewer_neighbours_are_a_prefix_even_with_ties():
    bases = np.concatenate([scattered(0, 25, 10, 3, 0.5)] * 2)
    assert_array_equal(nearest_neighbours(bases, 4), nearest_neighbours(bases, 20)[:, :4])


def test_distances_that_float32_cannot_order():
    angles = 1 + 1e-10 * np.random.default_rng(0).permutation(30)
    lines = np.vstack([np.eye(31)[0], np.c_[np.cos(angles), np.diag(np.sin(angles))]])
    assert_array_equal(nearest_neighbours(lines[:, :, None], 20)[0], 1 + angles.argsort()[:20])


@pytest.mark.parametrize("spread", [1e-4, 1])
def test_bases_in_float32_are_ranked_as_they_are(spread):
    bases = scattered(0, 40, 30, 3, spread).astype(np.float32)
    distances = distance(bases[:, None].astype(float), bases.astype(float)) + 9 * np.eye(40)
    found = np.take_along_axis(distances, nearest_neighbours(bases, 9), axis=1)
    assert_allclose(found, np.sort(distances)[:, :9], rtol=1e-3)


@pytest.mark.parametrize("lists", [False, True], ids=["all sketches", "inverted file"])
def test_approximate_neighbours_are_in_order_nested_and_know_their_recall(lists, monkeypatch):
    if lists:
        monkeypatch.setattr(shortlists, "WHOLE_UP_TO", 400)
        monkeypatch.setattr(shortlists, "ALL_TRIED_UP_TO", 400)
    bases = scattered(0, 500, 300, 2, 9)
    many, few = approximate_neighbours(bases, 55), approximate_neighbours(bases, 4)  # Two rounds.
    assert_array_equal(many.first(4).indices, few.indices)
    assert many.first(4).recall == few.first(4).recall
    assert (np.diff(distance(bases[:, None], bases[few.indices])) > 0).all()
    assert all(len({i, *row}) == 56 for i, row in enumerate(many.indices))
    pairs = zip(many.indices, nearest_neighbours(bases, 55), strict=True)
    recalls = np.array([np.isin(true, found).mean() for found, true in pairs])
    assert 0.5 < recalls.mean() < 1
    assert many.first(55).recall == pytest.approx(recalls[many.sample].mean())


def test_a_sketch_of_all_directions_finds_the_largest_overlaps():
    bases = scattered(0, 200, 9, 2, 1)
    kernel = projection_kernel(bases) - 9 * np.eye(200)
    found = SketchSearch(bases).most_overlapping(None, 3)
    assert_array_equal(found, np.argsort(-kernel)[:, :3])
    found = SketchSearch(bases[:150]).most_overlapping(bases[150:], 3)
    assert_array_equal(found, np.argsort(-kernel[150:, :150])[:, :3])


@pytest.mark.parametrize("spread", [1e-4, 1])
def test_quick_grams_use_float32_only_where_it_is_accurate(spread):
    bases = scattered(1, 60, 40, 3, spread)
    table = nearest_neighbours(bases, 8)
    logs = log(bases[:, None], bases[table]).reshape(60, 8, -1)
    [(_, grams)] = tangent_tiles(bases, table, np.asarray, quick=True)
    assert_allclose(grams, logs @ logs.mT, atol=1e-5 * grams.max())
    assert np.array_equal(grams, tangent_grams(bases, table)) == (spread < 1)


@pytest.mark.parametrize("count", [3, 100], ids=["direct", "shared"])
def test_tangent_grams_equal_the_products_of_logs(count):
    bases = scattered(1, 120, 12, 4, 0.4)
    table = nearest_neighbours(bases, count)
    logs = log(bases[:, None], bases[table]).reshape(120, count, -1)
    assert_allclose(tangent_grams(bases, table), logs @ logs.mT, atol=1e-12)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 3e-5), (np.float64, 1e-10)])
def test_log_factors_from_no_angle_to_nearly_a_right_one(dtype, error):
    rng = np.random.default_rng(0)
    left, right = np.linalg.qr(rng.normal(size=(2, 200, 4, 4))).Q
    cosines = np.c_[np.geomspace(1e-5, 1, 200), rng.uniform(0.05, 1, (200, 2)), np.ones(200)]
    overlaps = (left * cosines[:, None]) @ right.mT
    expected = (right / np.sinc(np.arccos(cosines) / np.pi)[:, None]) @ left.mT
    assert_allclose(log_factors(overlaps.astype(dtype)), expected, atol=error)


def test_tangent_grams_at_right_angles():
    bases = np.eye(8).reshape(4, 2, 8).mT
    grams = tangent_grams(bases, nearest_neighbours(bases, 3))
    assert_allclose(grams, np.tile(np.eye(3) * np.pi**2 / 2, (4, 1, 1)), atol=1e-14)


def test_kernel_is_the_product_of_projections():
    bases = scattered(2, 520, 6, 2, 1)
    projections = (bases @ bases.mT).reshape(520, -1)
    assert_allclose(projection_kernel(bases), projections @ projections.T, atol=1e-13)


@pytest.mark.parametrize("size", [2, 7, 40])
def test_compact_groups_hold_each_of_their_nodes_once(size):
    graph = neighbour_graph(nearest_neighbours(scattered(0, 150, 6, 2, 1), 2))
    nodes = np.flatnonzero(np.arange(150) % 4)
    groups = compact_groups(graph, nodes, size)
    assert_array_equal(np.sort(np.concatenate(groups)), nodes)
    assert all(size // 2 < len(group) <= size for group in groups[:-1])


def test_compact_groups_follow_the_clusters():
    graph = neighbour_graph(nearest_neighbours(scattered(0, 90, 20, 2, 0.1), 8))
    groups = compact_groups(graph, np.arange(90), 40)
    assert sorted(group.tolist() for group in groups) == [[*range(i, 90, 3)] for i in range(3)]


@pytest.mark.parametrize("columns", [1, 39, 40, 41])
def test_bounds_of_a_tile_that_is_not_square(columns):
    bases = scattered(0, 41, 30, 10, 1)
    whole = squared_distance_bounds(bases, bases)
    tile = squared_distance_bounds(bases[:40], bases[:columns])
    assert_allclose(tile, whole[:40, :columns], atol=1e-12)
