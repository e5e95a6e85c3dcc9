import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.csgraph import laplacian

from lglrr_cli.errors import InputError
from lglrr_cli.spectral.eigengap import find_eigengap


def blocks(sizes, between=0.0):
    affinity = linalg.block_diag(*[np.ones((size, size)) for size in sizes]) + between
    weights = np.random.default_rng(0).uniform(0.5, 1, affinity.shape)
    return affinity * (weights + weights.T) * (1 - np.eye(len(affinity)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("between", [0, 0.02])
@pytest.mark.parametrize("sizes", [(9, 20), (10, 15, 8, 12, 30)])
def test_the_gap_follows_the_blocks(form, between, sizes):
    affinity = blocks(sizes, between)
    found = find_eigengap(form(affinity))
    assert (found.n_clusters, found.is_clear) == (len(sizes), True)
    expected = np.linalg.eigvalsh(laplacian(affinity, normed=True))
    assert np.allclose(found.eigenvalues, expected[: len(found.eigenvalues)])


def test_strays_are_no_clusters():
    assert find_eigengap(sparse.csr_array(blocks((10, 1, 12, 2, 9)))).n_clusters == 3


@pytest.mark.parametrize(("sizes", "message"), [((5,), "too few"), ((3,) * 60, "60 separate")])
def test_a_graph_out_of_range_is_refused(sizes, message):
    with pytest.raises(InputError, match=message):
        find_eigengap(blocks(sizes))
