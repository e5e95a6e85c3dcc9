"""Parquet and ARFF: tables that declare their columns, so that numbers never pass through text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Ints, Matrix
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.tables.delimited import BYTES_PER_CELL
from lglrr_cli.io.tables.lists import UNEVEN_LIST, spread_lists
from lglrr_cli.io.tables.numerals import holds_numbers, is_gap, to_numbers
from lglrr_cli.io.tables.table import Table
from lglrr_cli.io.text import read_text
from lglrr_cli.samples import as_dense
from lglrr_cli.support.memory import require_memory

_ARFF_TYPE = r"""(?im)^([ \t]*@attribute\s+('.*?'|".*?"|[^'"\s]\S*)\s+){}\b.*"""
_ARFF_QUOTED = r"""('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
_ARFF_COMMENT = re.compile(rf"{_ARFF_QUOTED}|(?<!\S)%.*")
_ARFF_WEIGHT = re.compile(r"(?m),\s*\{[\d.eE+-]+\}[ \t]*$")
_ARFF_SPARSE = re.compile(r"^\s*@data\s*\{", re.I | re.M)


@dataclass(frozen=True, kw_only=True)
class TypedTable(Table):
    """`values` has every column. Those in `cells` are taken from there: text, and whole numbers,
    which may be names too long for a float."""

    values: Matrix
    cells: dict[int, Array]

    def column(self, column: int) -> Array:
        if column in self.cells:
            return np.array(list(map(str, self.cells[column])), object)
        numbers = as_dense(self.values[:, [column]]).ravel().tolist()
        return np.array(["" if np.isnan(x) else str(x).removesuffix(".0") for x in numbers], object)

    def is_text(self, column: int) -> bool:
        return self._is_written(column) and not holds_numbers(self.cells[column].tolist())

    def is_gap(self, row: int, column: int) -> bool:
        if self._is_written(column):
            return is_gap(self.cells[column][row])
        return bool(np.isnan(self.values[row, column]))

    def is_feature(self, column: int) -> bool:
        # Sparse columns are mostly counts of words, among them "name" and "class".
        return sparse.issparse(self.values) and column not in self.cells

    def numbers(self, columns: list[int], decimal: str | None) -> Matrix:
        values = self.values[:, columns]
        if written := [i for i, j in enumerate(columns) if self._is_written(j)]:
            cells = np.stack([self.cells[columns[i]] for i in written], axis=1)
            values = values.tolil() if sparse.issparse(values) else values
            values[:, written] = to_numbers(
                cells, decimal, "", lambda i, j: self.place(i, columns[written[j]])
            )
        return values.tocsr() if sparse.issparse(values) else values

    def transposed(self) -> Self:
        """Each column of numbers as a sample, named by its title. The index titles the rest."""
        columns = range(len(self.header))
        titling = [*self.index, *filter(self.is_text, columns)]
        kept = [j for j in columns if j not in titling]
        values = as_dense(self.numbers(kept, None)).T
        titles = self.column(titling[0]).tolist() if titling else [""] * values.shape[1]
        return replace(
            self,
            header=["name", *titles],
            values=np.c_[np.zeros(len(kept)), values],
            cells={0: _as_text([self.header[j] for j in kept])},
            index=(0,),
            range_index=[],
            class_column=None,
            row_word="column",
            column_word="row",
        )

    def _is_written(self, column: int) -> bool:
        return column in self.cells and self.cells[column].dtype == object


def read_parquet(path: Path) -> TypedTable:
    """A column of lists of one length, such as embeddings, gives a column for each place."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(
            f"reading {path.name} needs the extra 'parquet': "
            "in lglrr's clone, run pip install '.[parquet]'"
        ) from None
    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            count = sum(one.column(j).num_values for one in groups for j in range(one.num_columns))
            require_memory(path, 16 * count)  # Once as read, and once as a matrix.
            stored = file.read()
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        columns = [
            column
            for title, values in zip(stored.column_names, stored.columns, strict=True)
            for column in _flat_columns(title, values)
        ]
    except (ArrowException, OSError) as error:
        raise UnreadableError(path, f"no Parquet file, or damaged: {error}") from None
    if not columns or not stored.num_rows:
        raise InputError(f"{path} is empty; save or export it again")
    columns.sort(key=lambda column: column[0] not in index)  # First, as pandas shows it.
    values = np.zeros((stored.num_rows, len(columns)), order="F")
    for j, (_, column) in enumerate(columns):
        values[:, j] = 0 if column.dtype == object else column
    ranges = [range(i["start"], i["stop"], i["step"]) for i in index if isinstance(i, dict)]
    is_named = len(ranges) == 1 and (index[0]["name"] or ranges[0] != range(len(values)))
    return TypedTable(
        path=path,
        range_index=list(map(str, ranges[0])) if is_named and len(ranges[0]) == len(values) else [],
        header=[re.sub(r"__index_level_\d+__", "", title) for title, _ in columns],
        index=tuple(j for j, (title, _) in enumerate(columns) if title in index),
        values=values,
        cells={j: column for j, (_, column) in enumerate(columns) if column.dtype.kind != "f"},
    )


def _flat_columns(title: str, column: Any) -> Iterator[tuple[str, Array]]:
    from pyarrow import types

    kind = getattr(column.type, "storage_type", column.type)  # Of a tensor, say.
    if types.is_integer(kind) or types.is_floating(kind):
        yield title, column.to_numpy()
    elif found := _lists(column.cast(kind)):
        if (rows := spread_lists(*found)) is not None:
            yield from ((f"{title}[{j}]", place) for j, place in enumerate(rows.T))
        else:  # Whole numbers are tokens, and no features.
            cell = UNEVEN_LIST if (found[0] % 1).any() else "a list"
            yield title, np.full(len(column), cell, object)
    elif types.is_nested(kind) or types.is_binary(kind) or types.is_large_binary(kind):
        yield title, np.full(len(column), "an object", object)
    else:
        yield title, _as_text(column.to_pylist())


def _lists(column: Any) -> tuple[Array, Ints] | None:
    """The numbers in a column of lists of any depth or of Spark's vectors, and each row's count."""
    from pyarrow import compute, types

    if types.is_struct(column.type):
        is_vector = [field.name for field in column.type] == ["type", "size", "indices", "values"]
        return _spark_vectors(column.to_pylist()) if is_vector else None
    values, rows = column.combine_chunks(), np.arange(len(column))
    while hasattr(values.type, "value_field") and not types.is_map(values.type):
        rows = rows.repeat(compute.list_value_length(values).fill_null(0).to_numpy())
        values = values.flatten()
    if not (types.is_integer(values.type) or types.is_floating(values.type)):
        return None
    return values.to_numpy(zero_copy_only=False), np.bincount(rows, minlength=len(column))


def _spark_vectors(cells: list[Any]) -> tuple[Array, Ints]:
    lengths = [(cell["size"] or len(cell["values"])) if cell else 0 for cell in cells]
    require_memory("the vectors", 16 * sum(lengths))
    rows = list(map(np.zeros, lengths))
    for row, cell in zip(rows, cells, strict=True):
        if cell:
            row[slice(None) if cell["indices"] is None else cell["indices"]] = cell["values"]
    return np.concatenate(rows), np.array(lengths)


def read_arff(path: Path, encoding: str | None) -> TypedTable:
    """As in Weka, a nominal last attribute gives the classes, unless others have its values."""
    import arff

    text = re.sub(r"\r\n?", "\n", read_text(path, encoding))
    text = _ARFF_COMMENT.sub(lambda found: found[1] or "", text) if "%" in text else text
    text, weights = _ARFF_WEIGHT.subn("", text)
    text = "\n".join(map(_without_tabs, text.split("\n")))
    # The library knows no dates, and would cut the fractions off what is declared an integer.
    for declared, read_as in ("date", "string"), ("integer", "real"):
        text = re.sub(_ARFF_TYPE.format(declared), rf"\1{read_as}", text)
    require_memory(path, text.count(",") * BYTES_PER_CELL)
    is_sparse = bool(_ARFF_SPARSE.search(text))
    try:
        found = arff.loads(text, return_type=arff.LOD if is_sparse else arff.DENSE)
    except arff.ArffException as error:  # Its own text fails on a line with a per cent sign.
        fault = error.message.replace("%d", str(error.line))
        raise UnreadableError(path, f"no ARFF file, or faulty: {fault}") from None
    except (ValueError, IndexError) as error:
        raise UnreadableError(path, f"no ARFF file, or faulty: {error}") from None
    rows, kinds = found["data"], [kind for _, kind in found["attributes"]]
    if not rows:
        raise InputError(f"{path} has a header but no samples")
    is_class = isinstance(kinds[-1], list) and kinds.count(kinds[-1]) == 1
    written = {j for j, kind in enumerate(kinds) if isinstance(kind, list) or kind == "STRING"}
    if is_sparse:
        # A value that is left out is the first that was declared: here the number 0 itself.
        written -= {j for j, kind in enumerate(kinds[:-1]) if kind == ["0", "1"]}
        absent = {j: kinds[j][0] if kinds[j] != "STRING" else "" for j in written}
        cells = {j: _as_text([row.get(j, absent[j]) for row in rows]) for j in written}
        places = [(i, j) for i, row in enumerate(rows) for j in row if j not in written]
        entries = np.array([rows[i][j] for i, j in places], np.float64)
        coordinates = tuple(np.array(places, np.int64).reshape(-1, 2).T)
        values = sparse.csc_array((entries, coordinates), shape=(len(rows), len(kinds)))
    else:
        values = np.array(rows, object)
        cells = {j: _as_text(values[:, j].tolist()) for j in written}
        values[:, list(written)] = 0
        values = values.astype(np.float64)
    return TypedTable(
        path=path,
        header=[title for title, _ in found["attributes"]],
        notes=[f"the weights of {weights:,} instances are not used"] if weights else [],
        class_column=len(kinds) - 1 if is_class else None,
        values=values,
        cells=cells,
    )


def _without_tabs(line: str) -> str:
    """Weka takes a tab for a comma between values, and for a space elsewhere."""
    if "\t" not in line:
        return line
    mark = " " if line.lstrip().startswith(("@", "{")) else ","
    return re.sub(
        rf"{_ARFF_QUOTED}|\s*,\s*|\s*\t\s*",
        lambda found: found[1] or found[0].strip() or mark,
        line.strip(),
    )


def _as_text(values: list[Any]) -> Array:
    return np.array(["" if value is None else str(value).strip() for value in values], object)
