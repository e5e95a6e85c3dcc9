"""Sparse input that would not fit in memory as a dense array."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from lglrr_cli import DSSC, KNN, SSC, EnSC, KMeans
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.draws import content_digest
from lglrr_cli.samples import Dataset, Samples, as_csr, row_numbers

TRUTH = np.arange(3).repeat(40)


@pytest.fixture
def counts(monkeypatch):
    """Counts of words from three topics: 96 MB if dense, on a machine of 50 MB."""
    monkeypatch.setattr("lglrr_cli.support.memory.machine_memory", lambda: 50_000_000)
    rng = np.random.default_rng(0)
    topical = 30 * TRUTH[:, None] + rng.integers(30, size=(120, 40))
    words = np.hstack([topical, rng.integers(100_000, size=(120, 10))])
    places = np.arange(120).repeat(50), words.ravel()
    return sparse.coo_array((np.ones(words.size, int), places), shape=(120, 100_000))


@pytest.mark.parametrize("method", [KMeans, KNN, DSSC, EnSC])
def test_it_stays_sparse(counts, method):
    assert np.array_equal(method(3).fit_predict(counts), TRUTH)


def test_a_method_that_needs_a_dense_copy_checks_the_memory(counts):
    with pytest.raises(InputError, match="would take about"):
        SSC(3).fit(counts)


def test_empty_rows_are_skipped_and_nan_is_named(counts):
    rows = sparse.csr_array(counts, dtype=float)
    rows.data[: rows.indptr[1]] = 0
    with pytest.warns(UserWarning, match=r"sample 0 \(all zeros\)"):
        assert DSSC(3).fit_predict(rows).tolist() == [-1, *TRUTH[1:]]
    assert rows.data[0] == 0
    rows.data[rows.indptr[7]] = np.nan
    with pytest.raises(InputError, match=rf"sample 7 .*\[{rows.indices[rows.indptr[7]]}\]"):
        DSSC(3).fit(rows)


def test_the_digest_follows_the_values_and_not_the_format(counts):
    samples = Samples(as_csr(counts), "vectors", row_numbers(120))
    same, other = (replace(samples, data=as_csr(data)) for data in (counts.tocsc(), 2 * counts))
    digests = [content_digest(Dataset(one)) for one in (samples, same, other)]
    assert digests[0] == digests[1] != digests[2]
    assert samples.describe() == "120 sparse vectors of 100000 numbers"
