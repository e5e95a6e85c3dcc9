from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lglrr_cli.spectral.scores import scores


@pytest.mark.parametrize("classes", [[1, 2, 3], [-1, -7, 0], [0, 10, 500], ["b", "a", "=c"]])
def test_the_names_of_classes_do_not_matter(classes):
    found = scores(np.repeat(classes, 2), np.array([2, 2, 0, 0, 1, 1]))
    assert found == pytest.approx({"accuracy": 1, "nmi": 1, "ari": 1})


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=20))
def test_accuracy_is_that_of_the_best_matching(pairs):
    truth, labels = np.array(pairs).T
    best = max(np.mean(np.array(match)[labels] == truth) for match in permutations(range(4)))
    assert scores(truth, labels)["accuracy"] == pytest.approx(best)


def test_unassigned_samples_are_wrong_even_if_they_form_a_class():
    found = scores(np.array([0, 0, 1, 1]), np.array([0, 0, -1, -1]))
    assert found == pytest.approx({"accuracy": 0.5, "nmi": 0.8, "ari": 4 / 7})
