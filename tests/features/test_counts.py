import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from lglrr_cli.errors import InputError
from lglrr_cli.features import LogCounts, TfIdf

COUNTS = np.array([[1, 0, 3], [10, 0, 30], [0, 0, 0], [2, 6, 0]])
LOGS = np.log1p([[2, 0, 6], [2, 0, 6], [0, 0, 0], [2, 6, 0]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_rows_get_the_median_total_and_keep_their_storage(form):
    expected = {LogCounts: LOGS, TfIdf: TfidfTransformer().fit_transform(LOGS).toarray()}
    for feature, values in expected.items():
        changed = feature().fit(COUNTS).transform(form(3 * COUNTS))
        assert sparse.issparse(changed) == (form is not np.asarray)
        assert_allclose(sparse.csr_array(changed).toarray(), values)


def test_negative_counts_are_refused():
    with pytest.raises(InputError, match="cannot be negative"):
        LogCounts().fit_transform(COUNTS - 1)
