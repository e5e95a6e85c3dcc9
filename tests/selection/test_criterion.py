import numpy as np
import pytest

from lglrr_cli.selection.criterion import Criterion

CLASSES = np.arange(120) % 4


@pytest.fixture(scope="module")
def criterion():
    points = np.random.default_rng(0).normal(size=(120, 8)) + 4 * np.eye(8)[CLASSES]
    return Criterion.of(points, 4, map)


def test_it_falls_as_labels_get_worse(criterion):
    luck, guesses = np.random.default_rng(1).random(120), (np.arange(120) // 4) % 4
    for wrong in (guesses, -1):
        values = [criterion(np.where(luck < s, wrong, CLASSES)) for s in (0, 0.1, 0.3, 1)]
        assert values == sorted(set(values), reverse=True)
        assert values[0] > 1 > 0 > values[-1]


def test_neither_few_nor_tiny_nor_many_clusters_win(criterion):
    strays = np.r_[1, 2, 3, np.zeros(117, int)]
    for labels in (strays, 0 * CLASSES, CLASSES // 2, np.arange(120) % 8, np.arange(120)):
        assert -np.inf < criterion(labels) < criterion(CLASSES)


def test_the_clusters_numbers_do_not_matter(criterion):
    assert criterion(9 - 2 * CLASSES) == pytest.approx(criterion(CLASSES))
