"""Arrays, sparse matrices and tables in HDF5, in forms that plain h5py reads."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from lglrr_cli.arrays import Matrix
from lglrr_cli.support.atomic import atomic_path

_COMPRESS_FROM_BYTES = 4096


class _QuietFile(io.FileIO):
    """Keeps a failed write to itself: HDF5 cannot recover from one, and crashes the process."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        remaining = memoryview(data)
        with self._keeping_errors():
            while remaining:
                remaining = remaining[super().write(remaining) :]
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        with self._keeping_errors():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error


@contextmanager
def new_file(path: Path) -> Iterator[Any]:
    with atomic_path(path) as temporary, _QuietFile(temporary, "w+") as target:
        try:
            with h5py.File(target, "w") as file:
                yield file
        finally:
            if target.error:
                raise target.error


def write_arrays(group: Any, arrays: Mapping[str, Matrix]) -> None:
    for name, array in arrays.items():
        if isinstance(array, dict):
            write_arrays(group.create_group(name, track_order=True), array)
        elif sparse.issparse(array):
            parts = {part: getattr(array, part) for part in ("data", "indices", "indptr")}
            write_arrays(group.create_group(name), parts)
            group[name].attrs["shape"] = array.shape
        elif array.dtype.kind in "UO":
            text = [str(value).encode(errors="backslashreplace") for value in array]
            group.create_dataset(name, data=text, dtype=h5py.string_dtype())
        else:
            is_worth_it = array.dtype == np.uint8 and array.nbytes >= _COMPRESS_FROM_BYTES
            group.create_dataset(name, data=array, compression="gzip" if is_worth_it else None)


def read_arrays(group: Any) -> dict[str, Any]:
    arrays = {}
    for name, item in group.items():
        if isinstance(item, h5py.Dataset):
            arrays[name] = (item.asstr() if item.dtype.kind == "O" else item)[()]
        elif "shape" in item.attrs:
            parts = item["data"][()], item["indices"][()], item["indptr"][()]
            arrays[name] = sparse.csr_array(parts, shape=tuple(item.attrs["shape"]))
        else:
            arrays[name] = read_arrays(item)
    return arrays


def write_table(parent: Any, name: str, table: pd.DataFrame) -> None:
    """A data set a column. A blank is NaN or empty text; true and false with blanks are 1 and 0."""
    group = parent.create_group(name, track_order=True)
    for key, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            dtype = float if column.hasnans else column.dtype.numpy_dtype
            write_arrays(group, {key: column.to_numpy(dtype, na_value=np.nan)})
        else:
            write_arrays(group, {key: column.to_numpy(object, na_value="")})
        group[key].attrs["dtype"] = str(column.dtype)


def read_table(group: Any) -> pd.DataFrame:
    columns = {}
    for key, values in read_arrays(group).items():
        column = pd.Series(values)
        columns[key] = column.mask(column == "").astype(group[key].attrs["dtype"])
    return pd.DataFrame(columns)
