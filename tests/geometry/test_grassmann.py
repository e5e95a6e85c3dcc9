import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pymanopt.manifolds import Grassmann

from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.geometry.grassmann import distance, exp, log, principal_angles
from lglrr_cli.geometry.neighbours import nearest_neighbours

problems = given(seed=st.integers(0, 10_000), p=st.integers(1, 5), spare=st.integers(1, 12))


def random_bases(seed, *shape):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=shape)).Q


@problems
def test_distance_log_and_exp_agree_with_pymanopt(seed, p, spare):
    u, v = random_bases(seed, 2, p + spare, p)
    oracle = Grassmann(p + spare, p)
    assert distance(u, v) == pytest.approx(oracle.dist(u, v), abs=1e-7)
    assert_allclose(log(u, v), oracle.log(u, v), atol=1e-7)
    assert distance(exp(u, log(u, v) / 3), oracle.exp(u, log(u, v) / 3)) < 1e-12


@problems
def test_metric_laws(seed, p, spare):
    u, v, w = random_bases(seed, 3, p + spare, p)
    turn, space_turn = random_bases(seed, p, p), random_bases(seed, p + spare, p + spare)
    assert distance(u, v) == pytest.approx(distance(v, u))
    assert distance(u @ turn, v) == pytest.approx(distance(u, v))
    assert distance(space_turn @ u, space_turn @ v) == pytest.approx(distance(u, v))
    assert distance(u, w) <= distance(u, v) + distance(v, w) + 1e-12


@problems
def test_exp_undoes_log_in_batches(seed, p, spare):
    u, *others = random_bases(seed, 4, p + spare, p)
    tangents = log(u, np.array(others))
    assert_allclose(u.T @ tangents, 0, atol=1e-13)
    assert_allclose(np.linalg.norm(tangents, axis=(1, 2)), distance(u, np.array(others)))
    assert distance(exp(u, tangents), np.array(others)).max() < 1e-12


def test_orthogonal_subspaces():
    u, v = np.eye(8)[:, :3], np.eye(8)[:, 3:6]
    assert distance(u, v) == pytest.approx(np.sqrt(3) * np.pi / 2)
    assert np.linalg.norm(log(u, v)) == pytest.approx(np.sqrt(3) * np.pi / 2)
    assert distance(exp(u, log(u, v)), v) < 1e-14


def test_tiny_distances_keep_their_size():
    u, v = random_bases(0, 2, 30, 4)
    near = exp(u, 1e-9 * log(u, v) / distance(u, v))
    assert distance(u, near) == pytest.approx(1e-9, rel=0.01)
    assert distance(u, u) < 1e-14


def test_known_angles_come_smallest_first():
    angles = np.array([1.5, 1e-7, 0.4])
    v = np.vstack([np.diag(np.cos(angles)), np.diag(np.sin(angles))])
    assert_allclose(principal_angles(np.eye(6)[:, :3], v), np.sort(angles))


@pytest.mark.parametrize("decay", [0.9, 0.1, 0.02])
@pytest.mark.parametrize("length", [4, 9, 40])
def test_bases_are_the_leading_singular_vectors(decay, length):
    rank = min(length, 20)
    right = random_bases(1, 20, rank)
    frames = random_bases(2, length, rank) * decay ** np.arange(rank) @ right.T
    [basis], [found_rank] = leading_bases([frames], 4)
    assert found_rank == 4
    assert_allclose(basis.T @ basis, np.eye(4), atol=1e-14)
    assert distance(basis, right[:, :4]) < 1e-9


def test_rank_of_short_and_frozen_sets():
    frames = np.random.default_rng(0).normal(size=(6, 5, 5))
    frozen = (frames[:1] * np.linspace(1, 2, 6)[:, None, None]).astype(np.float32)
    assert leading_bases([frames, frames[:2], frozen], 3)[1].tolist() == [3, 2, 1]


@pytest.mark.parametrize("function", [distance, principal_angles, log])
def test_columns_that_are_not_orthonormal_are_refused(function):
    u = random_bases(0, 8, 3)
    with pytest.raises(InputError, match=r"^u, .*orthonormal columns"):
        function(2 * u, u)
    with pytest.raises(InputError, match=r"^v, .*orthonormal columns"):
        function(u, u.T)


@pytest.mark.parametrize("function", [distance, principal_angles, log, exp])
@pytest.mark.parametrize("shape", [(4, 8, 2), (4, 9, 3), (5, 8, 3)], ids=["p", "d", "count"])
def test_shapes_that_do_not_go_together_are_refused(function, shape):
    with pytest.raises(InputError, match="same d and p"):
        function(random_bases(0, 4, 8, 3), random_bases(1, *shape))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda u: exp(u, u), "orthogonal to u"),
        (lambda u: distance(u, np.nan * u), "finite real numbers"),
        (lambda u: distance(u[0, 0], u[0, 0]), "in the shape"),
        (lambda u: nearest_neighbours(2 * u, 1), "orthonormal columns"),
        (lambda u: nearest_neighbours(u, 4), "count from 1 to n - 1"),
        (lambda u: leading_bases(u, 4), "should be from 1 to 3"),
        (lambda u: leading_bases(np.nan * u, 2), "NaN or infinity"),
    ],
)
def test_other_wrong_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(random_bases(0, 4, 8, 3))


def test_rounded_bases_are_accepted():
    u, v = random_bases(0, 2, 50, 5)
    assert distance(u.round(4), v.astype(np.float32)) == pytest.approx(distance(u, v), abs=1e-3)
