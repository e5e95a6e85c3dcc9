import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lglrr_cli.geometry import neighbours, tangents
from lglrr_cli.geometry.bounds import squared_distance_bounds
from lglrr_cli.geometry.graphs import compact_groups, neighbour_graph
from lglrr_cli.geometry.grassmann import distance, log
from lglrr_cli.geometry.neighbours import nearest_neighbours
from lglrr_cli.geometry.overlaps import projection_kernel
from lglrr_cli.geometry.tangents import tangent_grams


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
def test_neighbours_too_close_for_the_screen(spread, monkeypatch):
    rescanned, rescan = [], neighbours._rescan
    monkeypatch.setattr(neighbours, "_rescan", lambda *a: rescanned.append(1) or rescan(*a))
    assert_exact(scattered(0, 390, 6, 2, spread)[::3], 2)
    assert rescanned


def test_fewer_neighbours_are_a_prefix_even_with_ties():
    bases = np.concatenate([scattered(0, 25, 10, 3, 0.5)] * 2)
    assert_array_equal(nearest_neighbours(bases, 4), nearest_neighbours(bases, 20)[:, :4])


@pytest.mark.parametrize("most_shared", [0, 3000], ids=["direct", "shared"])
def test_tangent_grams_equal_the_products_of_logs(most_shared, monkeypatch):
    monkeypatch.setattr(tangents, "_MOST_SHARED_VECTORS", most_shared)
    monkeypatch.setattr(tangents, "_NUMBERS_IN_CACHE", 500)
    bases = scattered(1, 120, 12, 3, 0.4)
    table = nearest_neighbours(bases, 20)
    logs = log(bases[:, None], bases[table]).reshape(120, 20, -1)
    assert_allclose(tangent_grams(bases, table), logs @ logs.mT, atol=1e-12)


def test_tangent_grams_at_right_angles():
    bases = np.eye(8).reshape(4, 2, 8).mT
    grams = tangent_grams(bases, nearest_neighbours(bases, 3))
    assert_allclose(grams, np.tile(np.eye(3) * np.pi**2 / 2, (4, 1, 1)), atol=1e-14)


def test_kernel_is_the_product_of_projections():
    bases = scattered(2, 520, 6, 2, 1)
    projections = (bases @ bases.mT).reshape(520, -1)
    assert_allclose(projection_kernel(bases), projections @ projections.T, atol=1e-13)


def test_compact_groups_follow_the_clusters():
    graph = neighbour_graph(nearest_neighbours(scattered(0, 90, 20, 2, 0.1), 8))
    groups = compact_groups(graph, np.arange(90), 40)
    assert sorted(group.tolist() for group in groups) == [[*range(i, 90, 3)] for i in range(3)]
