import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lglrr_cli import KMeans
from lglrr_cli.errors import InputError

X = np.random.default_rng(0).normal(size=(12, 4)) + 9 * (np.arange(12) % 2)[:, None]
GAPS = X.copy()
GAPS[[0, 3, 4], [1, 1, 2]] = np.nan


def save(values, form, stem="data"):
    path = f"{stem}.{form}"
    if form == "csv":
        pd.DataFrame(values, columns=list("abcd")).to_csv(path, index=False)
    elif form == "npy":
        np.save(path, values)
    else:
        sparse.save_npz(path, sparse.csr_array(values))
    return path


@pytest.mark.parametrize("form", ["csv", "npy", "npz"])
def test_scattered_gaps_get_their_columns_means(read, form):
    dataset = read(save(GAPS, form))
    expected = np.where(np.isnan(GAPS), np.nanmean(GAPS, axis=0), X)
    np.testing.assert_allclose(dataset.samples.dense().data, expected)
    assert any(note.startswith("empty cells: 3 ") for note in dataset.notes)


@pytest.mark.parametrize("form", ["csv", "npy", "npz"])
def test_a_mostly_empty_row_or_column_is_refused(read, form):
    path = save(np.r_[GAPS, [[100, np.nan, np.nan, np.nan]]], form)
    with pytest.raises(InputError, match=r"sample 12 \((row 14|it) is mostly empty"):
        read(path)
    samples = read(path, skip_bad=True).samples.dense()
    assert list(samples.unusable) == [12]
    assert samples.data[0, 1] == pytest.approx(np.nanmean(GAPS[:, 1]))
    path = save(np.c_[X[:, :3], [1, 2, *[np.nan] * 10]], form)
    with pytest.raises(InputError, match=r"column [d4] is mostly empty.*--ignore"):
        read(path, ignore=1)
    np.testing.assert_allclose(read(path, ignore=4).samples.dense().data, X[:, :3])


@pytest.mark.parametrize("form", ["csv", "npy"])
def test_assign_fills_with_the_models_means(assigned, form):
    before, after = assigned(save(GAPS, form), save(GAPS[:1], form, "one"), "--method=kmeans")
    pd.testing.assert_frame_equal(after, before[:1])


def test_a_method_in_python_refuses_nan():
    with pytest.raises(ValueError, match="NaN"):
        KMeans(2).fit(GAPS)


def test_a_gap_among_distances_is_not_filled(read):
    with pytest.raises(InputError, match="hold nan for samples 0 and 1"):
        read(save(abs(GAPS[:4]), "csv"), as_="distances")
