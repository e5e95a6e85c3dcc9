import numpy as np
import pytest
from scipy import sparse

from lglrr_cli.auto.criterion import Criterion
from lglrr_cli.pairwise import as_pairwise
from lglrr_cli.samples import Samples, row_numbers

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
    outliers = np.r_[1, 2, 3, np.zeros(117, int)]
    for labels in (outliers, 0 * CLASSES, CLASSES // 2, np.arange(120) % 8, np.arange(120)):
        assert -np.inf < criterion(labels) < criterion(CLASSES)


def test_a_matrix_is_its_own_graph_in_any_form_and_order():
    """Each sample is linked to all of its class, and the last to none."""
    links = np.equal.outer(CLASSES, CLASSES) * 1.0
    links[-1] = links[:, -1] = 0

    def of(matrix, kind):
        return Criterion.of_matrix(
            as_pairwise(Samples(matrix, "vectors", row_numbers(120)), kind), 4
        )

    dense, guesses = of(links, "affinities"), np.arange(120) // 30
    assert dense(CLASSES) > 1 > 0 > dense(guesses)
    assert of(sparse.csr_array(links), "affinities")(guesses) == pytest.approx(dense(guesses))
    assert of((2 - links) * (1 - np.eye(120)), "distances")(CLASSES) == pytest.approx(
        dense(CLASSES)
    )
    order = np.random.default_rng(0).permutation(120)
    shuffled = of(links[np.ix_(order, order)], "affinities")
    assert shuffled(guesses[order]) == pytest.approx(dense(guesses))


def test_the_clusters_numbers_do_not_matter(criterion):
    assert criterion(9 - 2 * CLASSES) == pytest.approx(criterion(CLASSES))
