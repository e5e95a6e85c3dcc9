import numpy as np
import pytest
from scipy.spatial.distance import pdist

from lglrr_cli.errors import InputError
from lglrr_cli.methods.scc import SCC
from lglrr_cli.solvers.scc import polar_curvatures
from lglrr_cli.spectral.scores import accuracy

pytestmark = pytest.mark.filterwarnings("error")
TRUTH = np.repeat(np.arange(3), 40)


def curvature_by_definition(vertices):
    """The squared diameter times the sum of the vertices' squared polar sines."""
    sines = 0
    for i, vertex in enumerate(vertices):
        edges = np.delete(vertices, i, axis=0) - vertex
        sines += np.linalg.det(edges @ edges.T) / np.square(edges).sum(axis=1).prod()
    return pdist(vertices).max() ** 2 * sines


def flats(d, ambient, offset, noise=0.005):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3, 40, d)) @ rng.normal(size=(3, d, ambient))
    points += offset * rng.normal(size=(3, 1, ambient))
    return (points + noise * rng.normal(size=points.shape)).reshape(-1, ambient)


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("affine", [True, False])
def test_curvatures_follow_their_definition(size, affine):
    points = np.random.default_rng(0).normal(size=(9, 6))
    tuples = np.array([[0, 3, 5, 7], [8, 2, 1, 4]])[:, :size]
    for own, row in zip(tuples, polar_curvatures(points, tuples, affine), strict=True):
        assert np.isinf(row[own]).all()
        for i in np.setdiff1d(range(9), own):
            away = -np.sign(points[i] @ points[own[0]]) * points[i]
            others = [points[i]] if affine else [away, np.zeros(6)]
            assert row[i] == pytest.approx(curvature_by_definition([*points[own], *others]))


@pytest.mark.parametrize(("d", "ambient"), [(1, 2), (2, 3), (3, 200)])
def test_affine_flats_are_found_and_the_error_never_rises(d, ambient):
    model = SCC(3, d=d, normalize=False).fit(flats(d, ambient, offset=2))
    errors = model.history_["fitting_error"]
    assert accuracy(TRUTH, model.labels_) >= 0.98  # A sample may lie where two flats cross.
    assert errors == sorted(errors, reverse=True)
    assert model.converged_


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_dimension_of_independent_subspaces_is_read_from_the_data(d):
    model = SCC(3).fit(flats(d, 40, offset=0))
    assert model.d_ == d
    assert accuracy(TRUTH, model.labels_) == 1


def test_flats_that_fill_the_space_are_refused():
    with pytest.raises(InputError, match=r"d=3 .* lower d"):
        SCC(3, d=3).fit(flats(1, 3, offset=1))


@pytest.mark.parametrize("ambient", [3, 30])
def test_clean_lines_of_two_distinct_samples_each(ambient):
    directions = np.random.default_rng(0).normal(size=(5, ambient))
    labels = SCC(5).fit_predict(np.vstack([directions, -directions]))
    assert labels.tolist() == 2 * [0, 1, 2, 3, 4]
