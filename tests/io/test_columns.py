"""What a table's columns are for: names, dates, categories and lists of numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lglrr_cli.errors import InputError

X = np.random.default_rng(0).normal(size=(8, 9)).round(4) + 5 * (np.arange(8) % 2)[:, None]
TABLE = pd.DataFrame(X[:, :2], columns=["u", "v"])
PLANS = ["free", "Paid up", "free", "paid\xa0up"] * 2
PLAN_COLUMNS = np.eye(2)[np.arange(8) % 2]
NUMBERS = [70, 31, 5, 12, 99, 41, 8, 63]


def saved(table, name="data.csv", index=False, **options):
    table.to_csv(name, index=index, **options)
    return name


@pytest.mark.parametrize("title", ["PatientID", "customerId", "id_client", "uuid", "USERID"])
def test_an_id_names_the_samples(read, title):
    samples = read(saved(TABLE.assign(**{title: NUMBERS}))).samples
    assert (samples.names, samples.data.tolist()) == (list(map(str, NUMBERS)), X[:, :2].tolist())


@pytest.mark.parametrize("title", ["lipid", "PAID"])
def test_a_word_that_ends_in_id_is_a_feature(read, title):
    assert read(saved(TABLE.assign(**{title: NUMBERS}))).columns == ("u", "v", title)


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%d.%m.%y", "%d. %m. %Y", "%Y.%m.%d", "%Y%m%d"])
def test_dates_are_no_features(read, form):
    dates = pd.date_range("2024-02-27", periods=8).strftime(form)
    assert read(saved(TABLE.assign(date=dates))).columns == ("u", "v")


def test_a_timestamp_is_no_feature(read):
    assert read(saved(TABLE.assign(timestamp=np.add(NUMBERS, 17 * 10**8)))).columns == ("u", "v")


@pytest.mark.parametrize("key", ["truth", "ignore"])
def test_a_column_that_is_left_out_cannot_give_categories(read, key):
    with pytest.raises(InputError, match="column plan cannot be a feature and be left out"):
        read(saved(TABLE.assign(plan=PLANS)), categories="plan", **{key: "plan"})


def test_a_spreadsheets_day_numbers_are_pointed_out(read):
    with pytest.warns(UserWarning, match="column visit looks like dates"):
        read(saved(TABLE.assign(visit=np.add(NUMBERS, 45300))))


def test_categories_are_used_on_request_and_pointed_out_without(read):
    path = saved(TABLE.assign(plan=PLANS, zone=[3, 3, 7, 7] * 2, remark=list("abcdefgh")))
    with pytest.warns(UserWarning, match="zone looks like labels"):
        assert "--categories all would use plan" in read(path).notes
        dataset = read(path, categories="all")
    assert dataset.columns == ("u", "v", "zone", "plan=free", "plan=paid up")
    assert np.array_equal(dataset.samples.data[:, 3:], PLAN_COLUMNS)
    dataset = read(path, categories="zone")
    assert dataset.columns == ("u", "v", "zone=3", "zone=7")
    assert dataset.samples.data[1:3, 2:].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("options", [{}, {"header": False}, {"index": True}])
def test_a_table_of_nothing_but_categories(read, options):
    path = saved(pd.DataFrame({"plan": PLANS, "size": ["s", "t"] * 4}), **options)
    assert np.array_equal(read(path, categories="all").samples.data, np.tile(PLAN_COLUMNS, 2))
    with pytest.raises(InputError, match=r"no columns of numbers.*--categories all"):
        read(path)


def test_a_model_keeps_the_categories(assigned, lglrr):
    table = TABLE.assign(plan=PLANS, e=X[:, 2:5].tolist())
    new = saved(table[["e", "plan", "v", "u"]][:1], "one.csv")
    before, after = assigned(saved(table), new, "--categories=all", "--method=kmeans")
    pd.testing.assert_frame_equal(after, before[:1])
    result = lglrr("assign", "model.h5", saved(table.assign(plan="gold"), new), "--out=new.csv")
    assert "new values of plan, which match no category: gold" in result.output


WRITERS = {
    "list": lambda row: row.tolist(),
    "array": lambda row: row,
    "repr": lambda row: repr(row.astype("f4")),
    "scalars": list,
    "nested JSON": lambda row: json.dumps([row.tolist()]),
    "PostgreSQL": lambda row: "{" + ",".join(map(str, row)) + "}",
    "spaces": lambda row: " ".join(map(str, row)),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("index", [True, False])
def test_an_embedding_in_a_cell(read, write, index):
    table = pd.DataFrame({"text": [f"note {i}" for i in range(8)], "e": list(map(write, X))})
    dataset = read(saved(table, index=index))
    np.testing.assert_allclose(dataset.samples.data, X)
    assert dataset.samples.names == table.text.tolist()


def test_long_embeddings_beside_other_columns(read):
    rows = np.random.default_rng(0).normal(size=(8, 3072))
    path = saved(pd.DataFrame({"e": rows.tolist(), "words": NUMBERS, "n": NUMBERS}))
    shrunk = np.multiply(NUMBERS, np.sqrt(np.mean(rows**2) / np.mean(np.square(NUMBERS))))
    np.testing.assert_allclose(read(path, ignore=3).samples.data, np.c_[shrunk, rows], 1e-12)


def test_a_column_in_large_units_does_not_drown_an_embedding(assigned):
    rows = np.random.default_rng(0).normal(size=(8, 32)) / 50 + np.arange(8)[:, None] % 2 / 5
    table = pd.DataFrame({"e": rows.tolist(), "price": [10, 10, 900, 900] * 2})
    before, after = assigned(saved(table), saved(table[:1], "one.csv"), "--method=kmeans")
    assert before["cluster"].tolist() == [0, 1] * 4
    pd.testing.assert_frame_equal(after, before[:1])


@pytest.mark.parametrize("lists", [list(np.ones((8, 2000))), [[0.5] * i for i in range(1, 9)]])
def test_lists_that_are_cut_short_or_uneven_are_refused(read, lists):
    path = saved(TABLE.assign(e=lists, tokens=[[1] * i for i in range(8)]))
    with pytest.raises(InputError, match="column e holds lists of numbers that are cut short"):
        read(path)
    assert read(path, ignore="e").columns == ("u", "v")


@pytest.mark.parametrize(
    ("corner", "titles"),
    [("gene_symbol", list("abcdefgh")), ("", [f"{'ACGT' * 4}-{i}" for i in range(8)])],
)
def test_genes_in_rows_need_their_direction(read, corner, titles):
    path = saved(pd.DataFrame(X.T, pd.Index(list("ABCDEFGHI"), name=corner), titles), index=True)
    with pytest.raises(InputError, match=r"--transpose .* --no-transpose"):
        read(path)
    assert np.array_equal(read(path, transpose=True).samples.data, X)
    assert np.array_equal(read(path, transpose=False).samples.data, X.T)


def test_classes_among_whole_numbers_are_pointed_out(read):
    points = np.random.default_rng(0).integers(0, 1000, (30, 2))
    np.savetxt(path := Path("points.txt"), np.c_[points, np.arange(30) % 3], "%d")
    with pytest.warns(UserWarning, match="column 3 looks like labels"):
        read(path)
