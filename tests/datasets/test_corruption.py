import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer

from lglrr_cli.datasets.corruption import Corruption
from lglrr_cli.errors import InputError
from lglrr_cli.samples import Dataset, Samples, as_csr, row_numbers

SHAPES = {"vectors": (40, 400), "images": (40, 20, 20), "sets": (40, 3, 20, 20)}


def clean(kind):
    return np.random.default_rng(0).integers(10, 200, SHAPES[kind], np.uint8)


def corrupted(data, kind, seed=0, **levels):
    samples = Samples(data, kind, row_numbers(40), originals=[[None]] * 40)
    return Corruption(**levels).apply(Dataset(samples), seed).samples


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("damage", ["outliers", "pixels", "blocks", "missing"])
def test_a_level_is_the_share_of_entries_and_contains_the_lower_ones(kind, damage):
    data = clean(kind)
    none, low, high = (
        corrupted(data, kind, shape=(20, 20), **{damage: level}) for level in (0, 0.25, 0.65)
    )
    assert none.data is data
    assert_array_equal(data, clean(kind))
    assert none.originals and low.originals is None
    changed = low.data != data
    assert changed.mean() == pytest.approx(0.25, abs=0.015)
    assert (high.data != data).mean() == pytest.approx(0.65, abs=0.015)
    assert_array_equal(high.data[changed], low.data[changed])
    assert 10 <= np.nanmin(high.data) < np.nanmax(high.data) <= 199
    other = corrupted(data, kind, seed=1, shape=(20, 20), **{damage: 0.25})
    assert ((other.data != data) != changed).any()


def test_noise_follows_each_samples_length_and_leaves_other_kinds_alone():
    data = clean("vectors") * np.logspace(-6, 6, 40)[:, None]
    low, high = (corrupted(data, "vectors", noise=level).data - data for level in (0.1, 0.3))
    assert_allclose(np.linalg.norm(high, axis=1), 0.3 * np.linalg.norm(data, axis=1), rtol=0.12)
    assert_allclose(high, 3 * low, rtol=1e-6)
    gaps = [np.isnan(corrupted(data, "vectors", noise=s, missing=0.2).data) for s in (0, 1)]
    assert_array_equal(*gaps)


def test_each_frame_of_sets_of_any_lengths_gets_one_block():
    sets = [one[: 1 + i % 3] for i, one in enumerate(clean("sets"))]
    for before, after in zip(sets, corrupted(sets, "sets", blocks=0.25).data, strict=True):
        for changed in before != after:
            rows, columns = changed.nonzero()
            assert (np.ptp(rows), np.ptp(columns), changed.sum()) == (9, 9, 100)


def test_sparse_and_column_major_data_are_damaged_as_their_plain_copy():
    data = clean("vectors").astype(float)
    expected = corrupted(data, "vectors", pixels=0.2).data
    for stored in (as_csr(sparse.coo_array(data)), np.asfortranarray(data)):
        assert_array_equal(corrupted(stored, "vectors", pixels=0.2).data, expected)


def test_entries_that_were_missing_stay_so_and_spoil_no_others():
    gappy = corrupted(clean("vectors"), "vectors", missing=0.2)
    noisy = Corruption(noise=0.1).apply(Dataset(gappy), 0).samples
    assert noisy.has_missing
    assert_array_equal(np.isnan(noisy.data), np.isnan(gappy.data))


@pytest.mark.parametrize("kind", SHAPES)
def test_the_fill_is_the_mean_of_the_column(kind):
    samples = corrupted(clean(kind), kind, missing=0.3)
    expected = SimpleImputer().fit_transform(samples.data.reshape(-1, 400))
    assert_allclose(samples.filled().data.reshape(-1, 400), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("kind", "levels", "message"),
    [
        ("vectors", {"blocks": 0.1}, "blocks needs pictures; .* corrupt.shape"),
        ("vectors", {"blocks": 0.1, "shape": (8, 8)}, "64 pixels, but the vectors have 400"),
        ("bases", {"noise": 0.1}, "bases cannot be corrupted"),
    ],
)
def test_refusals(kind, levels, message):
    with pytest.raises(InputError, match=message):
        corrupted(clean("vectors" if kind == "vectors" else "images"), kind, **levels)
