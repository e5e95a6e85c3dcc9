"""Each format gives the same samples, names and classes."""

import gzip
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from scipy import io, sparse

from lglrr_cli.errors import InputError
from lglrr_cli.io import text
from lglrr_cli.support import memory

X = np.array([[0.1, 0, 3], [0, 1 / 3, 2], [1e-20, 0, 0], [-4.5, 0, 1], [0, 2.5, 7], [1, 1.25, 0]])
NAMES, CLASSES = ["a", "b c", "Ödön", "d", "e,f", "g"], ["x", "x", "y", "y", "z", "x"]
TABLE = pd.DataFrame(X, columns=list("uvw")).assign(name=NAMES, label=CLASSES)
# Each holds COUNTS, or its first two columns. The writers: anndata 0.12 and 0.6 (h5ad), Hugging
# Face's datasets (array2d), PySpark with dense and sparse vectors (spark), and XlsxWriter.
STORED = Path(__file__).parent / "stored"
# X as CSR, layers of 2 X (dense) and 3 X (CSC), and four columns in obs.
CELLS = STORED / "cells.h5ad"
COUNTS = np.arange(24.0).reshape(6, 4) % 5
FORMS = ["csv.gz", "xlsx", "parquet", "arff", "arff.gz"]


def save(table, form, stem="data"):
    path = Path(f"{stem}.{form}")
    if form == "parquet":
        pytest.importorskip("pyarrow")
        table.to_parquet(path)
    elif form == "xlsx":
        table.to_excel(path, index=False)
    elif form == "csv.gz":
        table.to_csv(path, index=False)
    else:
        kinds = {"name": "string", "label": "{x, y, z}"}
        head = "".join(f"@attribute {title} {kinds.get(title, 'real')}\r\n" for title in table)
        rows = table.to_csv(header=False, index=False, quotechar="'", quoting=2)
        data = f"% A remark\r\n@RELATION r\r\n{head}@DATA\r\n{rows}".encode()
        path.write_bytes(gzip.compress(data) if form.endswith("gz") else data)
    return path


def write_sparse(group, matrix):
    group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, shape=matrix.shape)


@pytest.mark.parametrize("form", FORMS)
def test_tables(read, form):
    dataset = read(save(TABLE, form))
    np.testing.assert_allclose(dataset.samples.data, X, rtol=1e-15)
    assert (dataset.samples.names, dataset.labels.tolist()) == (NAMES, CLASSES)
    assert dataset.columns == ("u", "v", "w")


@pytest.mark.parametrize("form", FORMS)
def test_truth_files_are_matched_by_name(read, form):
    truth = save(TABLE[["name", "label"]][::-1].reset_index(drop=True), form, "truth")
    assert (
        read(save(TABLE.drop(columns="label"), "csv.gz"), truth=str(truth)).labels.tolist()
        == CLASSES
    )


@pytest.mark.parametrize("form", ["csv.gz", "xlsx", "parquet"])
def test_a_missing_number_gets_its_columns_mean(read, form):
    dataset = read(save(TABLE.replace(1 / 3, np.nan), form))
    np.testing.assert_allclose(dataset.samples.data, np.where(X == 1 / 3, 3.75 / 5, X))


@pytest.mark.parametrize("form", ["csv.gz", "xlsx", "parquet", "arff.gz"])
def test_a_truncated_table_is_refused(read, form):
    path = save(TABLE, form)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"cannot read {path}"):
        read(path)


@pytest.mark.parametrize("name", ["data.csv.gz", "data.arff.gz", "data.mtx.gz"])
def test_the_limit_holds_for_what_a_gzip_unpacks_to(read, monkeypatch, name):
    monkeypatch.setattr(text, "MAX_BYTES", 10_000)
    assert Path(name).write_bytes(gzip.compress(b"1,2\n" * 10_000)) < 1000
    with pytest.raises(InputError, match="unpacked, is over the limit"):
        read(name)


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_a_packed_table_must_fit_in_memory(read, monkeypatch, form):
    path = save(pd.DataFrame(np.zeros((500, 2)), columns=["u", "v"]), form)
    monkeypatch.setattr(memory, "process_memory", lambda: 4 * path.stat().st_size)
    with pytest.raises(InputError, match="of memory"):
        read(path)


def test_the_sheet_with_numbers_is_read_and_several_need_a_key(read):
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"About": ["Measured in May"]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="May", startrow=2, startcol=1, index=False)
    assert read("data.xlsx").samples.names == NAMES
    with pd.ExcelWriter("data.xlsx", mode="a") as book:
        TABLE[:4].to_excel(book, sheet_name="June", index=False)
    with pytest.raises(InputError, match="set key to one of May, June"):
        read("data.xlsx")
    assert read("data.xlsx", key="june").samples.names == NAMES[:4]


def test_parquet_with_an_index_and_a_column_of_embeddings(read):
    columns = {"embedding": list(X), "tokens": [[1] * i for i in range(6)], "age": list("314159")}
    path = save(pd.DataFrame(columns, index=2**60 + np.array([5, 1, 4, 2, 0, 3])), "parquet")
    samples = read(path).samples
    assert np.array_equal(samples.data, np.c_[X, [3, 1, 4, 1, 5, 9]])
    assert samples.names[:2] == [str(2**60 + 5), str(2**60 + 1)]
    assert read(path, ignore="embedding").columns == ("age",)


def test_parquet_with_samples_in_columns(read):
    samples = read(save(pd.DataFrame(X.T, list("uvw"), NAMES), "parquet"), transpose=True).samples
    assert (samples.data.tolist(), samples.names) == (X.tolist(), NAMES)


def test_parquet_titles_that_are_numbers_become_no_feature(read):
    path = save(pd.DataFrame(X.T, columns=list("012345")), "parquet")
    assert read(path, axis=1).samples.data.tolist() == X.tolist()


def test_an_embedding_of_another_length_is_refused(read):
    with pytest.raises(InputError, match="row 6 is mostly empty"):
        read(save(pd.DataFrame({"e": [*X[:5], X[5, :2]], "age": X[:, 0]}), "parquet"))


def test_parquet_names_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Path("data.parquet").touch()
    with pytest.raises(InputError, match=r"pip install '\.\[parquet\]'"):
        read("data.parquet")


def test_arff_with_nominal_attributes_and_dates(read):
    head = (
        "@relation r\n@attribute 'first day' date \"yyyy-MM-dd\"\n@attribute sky {sun,rain}\n"
        "@attribute heat integer\n@attribute floors {2,4}\n@attribute play {1,2}\n@data\n"
    )
    Path("a.arff").write_text(head + "2020-01-02,sun,1.5,4,2\n2020-01-03,?,?,2,1\n" * 2)
    dataset = read("a.arff")
    assert dataset.samples.data[:2].tolist() == [[1.5, 4], [1.5, 2]]
    assert dataset.labels.tolist() == [2, 1, 2, 1]
    Path("a.arff").write_text(head + "2020-01-02,snow,1.5,4,2\n")
    with pytest.raises(InputError, match=r"snow.*line 8"):
        read("a.arff")
    Path("a.arff").write_text(head + "2020-01-02,sun,15%s,4,2,7\n")
    with pytest.raises(InputError, match="line 8"):
        read("a.arff")


def test_sparse_arff_stays_sparse_and_its_words_are_features(read):
    Path("a.arff").write_text(
        "@relation r\n@attribute name numeric\n@attribute class numeric\n@attribute seen {0,1}\n"
        "@attribute size {5,7}\n@attribute topic {art,law}\n@data\n% First\n"
        "{0 2, 4 law}\n{1 3, 2 1, 3 7}\n{}\n"
    )
    dataset = read("a.arff")
    assert dataset.samples.data.toarray().tolist() == [[2, 0, 0, 5], [0, 3, 1, 7], [0, 0, 0, 5]]
    assert dataset.labels.tolist() == ["law", "art", "art"]


def test_h5ad(read):
    dataset = read(CELLS)
    assert np.array_equal(dataset.samples.data.toarray(), COUNTS)
    assert dataset.samples.names == [f"cell-{i}" for i in range(6)]
    assert dataset.labels is None
    assert read(CELLS, truth="cell_type").labels.tolist() == ["B", "T", "B", "NK", "T", "Ö"]
    assert np.array_equal(read(CELLS, key="layers/dense").samples.data, 2 * COUNTS)
    assert np.array_equal(read(CELLS, key="layers/by_columns").samples.data.toarray(), 3 * COUNTS)
    assert np.array_equal(read(CELLS, key="obsm/X_pca").samples.data, COUNTS[:, :2])
    for column, entry in ("obs/batch", 6), ("reads", 2):
        with pytest.raises(InputError, match=f"entry {entry}, has no true class"):
            read(CELLS, truth=column)


def test_h5ad_as_a_truth_file(read):
    np.savez("a.npz", X=X[:2], names=["cell-3", "cell-0"])
    with pytest.warns(UserWarning, match="not among the samples"):
        dataset = read("a.npz", truth=str(CELLS), truth_column="cell_type", skip_bad=True)
    assert dataset.labels.tolist() == ["NK", "B"]


@pytest.mark.parametrize("place", ["/", "counts"])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
def test_sparse_hdf5(read, place, form):
    with h5py.File("a.h5", "w") as file:
        write_sparse(file.require_group(place), form(X))
    assert np.array_equal(read("a.h5").samples.data.toarray(), X)


def test_hdf5_with_links_and_a_name_that_is_no_utf_8(read):
    with h5py.File("a.h5", "w") as file:
        file["a/X"], file[b"caf\xe9"] = X, [1, 2]
        file.update({"a/up": file["/"], "same": file["a/X"], "far": h5py.ExternalLink("b.h5", "X")})
    assert np.array_equal(read("a.h5").samples.data, X)


def test_sparse_hdf5_that_is_square_or_faulty(read):
    with h5py.File("a.h5", "w") as file:
        write_sparse(file, sparse.csc_array(X[:3]))
    with pytest.raises(InputError, match="by rows or by columns"):
        read("a.h5")
    with h5py.File("a.h5", "a") as file:
        file.attrs["format"] = "csc"
    assert np.array_equal(read("a.h5").samples.data.toarray(), X[:3])
    with h5py.File("a.h5", "a") as file:
        file["indices"][0] = 99
    with pytest.raises(InputError, match="a faulty sparse matrix"):
        read("a.h5")


def test_barcodes_show_that_cells_are_columns(read):
    with h5py.File("a.h5", "w") as file:
        write_sparse(file.create_group("matrix"), sparse.csc_array(X.T))
        file.update({"matrix/barcodes": list("ABCDEF"), "matrix/features/id": list("uvw")})
    io.mmwrite("matrix.mtx", sparse.coo_array(X.T))
    Path("barcodes.tsv").write_text("\n".join("ABCDEF"))
    for samples in read("a.h5").samples, read("matrix.mtx").samples:
        np.testing.assert_allclose(samples.data.toarray(), X)
        assert samples.names == list("ABCDEF")


def test_matrix_market(read):
    io.mmwrite("a.mtx", sparse.coo_array(X))
    io.mmwrite("truth.mtx", np.array([[1, 1, 2, 2, 3, 3]]).T)
    data = Path("a.mtx").read_bytes()
    Path("a.mtx.gz").write_bytes(gzip.compress(data))
    dataset = read("a.mtx.gz", truth="truth.mtx")
    np.testing.assert_allclose(dataset.samples.data.toarray(), X)
    assert dataset.labels.tolist() == [1, 1, 2, 2, 3, 3]
    for faulty in b"".join(data.splitlines(keepends=True)[:-2]), b"1,2\n3,4\n":
        Path("a.mtx").write_bytes(faulty)
        with pytest.raises(InputError, match="cannot read a"):
            read("a.mtx")


@pytest.mark.parametrize("form", ["xlsx", "parquet", "arff.gz", "h5ad"])
def test_assign_reads_each_format(lglrr, form):
    if form == "h5ad":
        fitted, new, options = CELLS, CELLS, ["--key=layers/by_columns", "--truth=cell_type"]
    else:
        fitted, options = save(TABLE, form), ["--ignore=w"]
        new = save(TABLE[["v", "name", "u"]], form, "new")
    lglrr("cluster", fitted, "-k2", "--method=kmeans", "--save-model=model.h5", *options)
    lglrr("assign", "model.h5", new, "--out=new.csv")
    assert Path("new.csv").read_bytes() == Path("labels.csv").read_bytes()


@pytest.mark.parametrize("name", ["array2d", "spark"])
def test_parquet_embeddings_as_hugging_face_and_spark_write_them(read, name):
    pytest.importorskip("pyarrow")
    samples = read(STORED / f"{name}.parquet").samples
    assert np.array_equal(samples.data, np.c_[[5, 1, 4, 2, 8, 3], COUNTS])


def test_a_folder_of_parts_is_one_table(read):
    Path("out").mkdir()
    for i, part in enumerate([TABLE[:4], TABLE[4:]]):
        save(part, "parquet", f"out/part-0000{i}-a1.snappy")
    Path("out/_SUCCESS").touch()
    samples = read("out").samples
    assert (samples.data.tolist(), samples.names) == (X.tolist(), NAMES)


def test_parquet_tensors_nested_lists_and_uneven_ones(read):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    for column in pa.FixedShapeTensorArray.from_numpy_ndarray(X), X[:, None].tolist():
        parquet.write_table(pa.table({"age": X[:, 0], "e": column}), "a.parquet", row_group_size=4)
        assert np.array_equal(read("a.parquet").samples.data, np.c_[X[:, 0], X])
    path = save(TABLE.assign(e=[[0.5] * i for i in range(6)]), "parquet")
    with pytest.raises(InputError, match=r"column e holds lists .* differ in length"):
        read(path)
    assert np.array_equal(read(path, ignore="e").samples.data, X)


@pytest.mark.parametrize("index", [pd.RangeIndex(6, 0, -1, name="id"), pd.RangeIndex(10, 22, 2)])
def test_parquet_with_a_range_for_its_index(read, index):
    samples = read(save(pd.DataFrame(X, index, list("uvw")), "parquet")).samples
    assert (samples.names, samples.data.tolist()) == (list(map(str, index)), X.tolist())


def test_formulas_without_values_are_refused(read):
    book = Workbook()
    for row in ["u", "v", "double"], *([u, v, "=2*A2"] for u, v in COUNTS[:, :2]):
        book.active.append(row)
    book.save("openpyxl.xlsx")
    for path in STORED / "formulas.xlsx", "openpyxl.xlsx":
        with pytest.raises(InputError, match="row 2, column double holds 'a formula with no value"):
            read(path)
        assert np.array_equal(read(path, ignore="double").samples.data, COUNTS[:, :2])


def test_hidden_rows_and_columns_are_pointed_out(read):
    book = load_workbook(path := save(TABLE, "xlsx"))
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["B"].hidden = True
    book.save(path)
    with pytest.warns(UserWarning, match="hides column 2, row 3, but they are read too"):
        np.testing.assert_allclose(read(path).samples.data, X)


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,2,'5 %',{3}\n4,0,b, {0.5}",
        "1.5\t2\t'5 %'\n4,\t0,\tb",
        "1.5,2,'5 %' % it's odd\n4,0,b",
        "% Sparse\n{0 1.5, 1 2}, {2}\n{0\t4,\t2 b} % last",
    ],
)
def test_arff_with_weights_tabs_or_comments(read, rows):
    head = "@relation\tr\n@attribute\tu\treal % cm\n@attribute v real\n@attribute c\t{'5 %',\tb}\n"
    Path("a.arff").write_text(f"{head}@data\n{rows}\n")
    dataset = read("a.arff")
    assert dataset.samples.dense().data.tolist() == [[1.5, 2], [4, 0]]
    assert dataset.labels.tolist() == ["5 %", "b"]


def test_h5ad_with_places_a_constant_and_repeated_names(read):
    dataset = read(path := STORED / "spots.h5ad")
    assert np.array_equal(dataset.samples.data, COUNTS)
    assert (dataset.samples.names, dataset.labels) == (["A-1", "C-1", "G-1"] * 2, None)
    assert read(path, truth="codes").labels.tolist() == [7, 7, 8, 8, 9, 9]


def test_h5ad_in_the_older_layout(read):
    dataset = read(path := STORED / "cells-0.6.h5ad", truth="cell_type")
    assert np.array_equal(dataset.samples.data.toarray(), COUNTS)
    assert dataset.samples.names == [f"cell-{i}" for i in range(6)]
    assert dataset.labels.tolist() == ["B", "T", "B", "NK", "T", "B"]
    assert np.array_equal(read(path, key="obsm/X_pca").samples.data, COUNTS[:, :2])


@pytest.mark.parametrize(
    ("matrix", "barcodes", "options"),
    [
        ("matrix.mtx", "barcodes.tsv.gz", {"header": False, "columns": ["cell"]}),
        ("GSM1_counts.mtx", "GSM1_barcodes.tsv.gz", {"header": False, "sep": "\t"}),
        ("counts.mtx", "barcodes.csv", {}),
    ],
)
def test_a_10x_matrix_or_its_folder(read, matrix, barcodes, options):
    io.mmwrite(matrix, sparse.coo_array(X.T))
    pd.DataFrame({"cell": list("ABCDEF"), "batch": "b"}).to_csv(barcodes, index=False, **options)
    Path("GSM2_barcodes.tsv").write_text("u\nv\nw\n")
    for samples in read(matrix).samples, read(".").samples:
        np.testing.assert_allclose(samples.data.toarray(), X)
        assert samples.names == list("ABCDEF")


def test_a_ts_file_is_told_how_to_convert(read):
    Path("a.ts").write_text("@problemName a\n@data\n1,2,3:4,5,6:walk\n")
    with pytest.raises(InputError, match="load_from_ts_file"):
        read("a.ts")
    series = [X.T, X[:4].T, X[1:].T]  # As aeon gives them.
    np.savez("a.npz", *series, y=["walk", "run", "walk"])
    dataset = read("a.npz", key="arr_*", frames_axis=-1)
    assert [one.tolist() for one in dataset.samples.data] == [one.T.tolist() for one in series]
    assert dataset.labels.tolist() == ["walk", "run", "walk"]


def test_the_distances_of_an_h5ad_file(read):
    distances = np.roll(np.diag([1.0, 2, 3, 4, 5, 6]), 1, axis=1)
    Path("a.h5ad").write_bytes(CELLS.read_bytes())
    with h5py.File("a.h5ad", "a") as file:
        write_sparse(group := file.create_group("obsp/distances"), sparse.csr_array(distances))
        group.attrs["encoding-type"] = "csr_matrix"
    samples = read("a.h5ad", key="obsp/distances", as_="distances").samples
    assert np.array_equal(samples.data.toarray(), distances + distances.T)
    assert samples.names == read(CELLS).samples.names
