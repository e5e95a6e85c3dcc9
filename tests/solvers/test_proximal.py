import numpy as np
import pytest
from numpy.testing import assert_allclose

from lglrr_cli.solvers.proximal import row_threshold, singular_value_threshold, soft_threshold


def test_soft_threshold_takes_a_weight_for_each_entry():
    values = np.array([-3.0, -0.5, 0.0, 0.5, 3.0])
    assert soft_threshold(values, 1).tolist() == [-2, 0, 0, 0, 2]
    assert soft_threshold(values, np.array([4, 0.25, 1, 0, 1])).tolist() == [0, -0.25, 0, 0.5, 2]


def test_row_threshold_shortens_rows_and_keeps_their_direction():
    rows = np.array([[3.0, 4.0], [0.3, 0.4], [0.0, 0.0]])
    assert_allclose(row_threshold(rows, np.full(2, 2.5)), [[1.5, 2], [0, 0], [0, 0]])


def test_row_threshold_is_stationary_under_very_unequal_thresholds():
    rows, thresholds = np.random.default_rng(0).normal(size=(30, 9)), np.logspace(-3, 3, 9)
    shrunk = row_threshold(rows, thresholds)
    gradient = shrunk * thresholds**2 / np.linalg.norm(shrunk * thresholds, axis=1, keepdims=True)
    assert_allclose(shrunk + gradient, rows, atol=1e-9)


@pytest.mark.parametrize("shape", [(20, 20), (20, 50), (50, 20)])
@pytest.mark.parametrize("threshold", [0, 1e-9, 1e-5, 0.01, 0.9, 5])
def test_singular_values_shrink_by_the_threshold(shape, threshold):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(side, 20)))[0] for side in shape)
    values = np.logspace(0, -7, 20)
    expected = np.maximum(values - threshold, 0)
    shrunk, norm = singular_value_threshold(left * values @ right.T, threshold)
    assert_allclose(shrunk, left * expected @ right.T, atol=1e-10)
    assert norm == pytest.approx(expected.sum(), abs=1e-10)
