"""HDF5 files as arrays by name, with sparse matrices and AnnData's layout put together."""

from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.names import OBS_NAMES
from lglrr_cli.support.memory import require_memory

_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class StoredSparse:
    """A compressed sparse matrix that is still on disk."""

    group: h5py.Group
    shape: tuple[int, ...]
    dtype: np.dtype

    def read(self) -> Matrix:
        group = self.group
        require_memory(f"'{group.name}'", 16 * (group["data"].size + sum(self.shape)))
        build = sparse.csr_array if self._is_by_rows() else sparse.csc_array
        values = group["data"][()].astype(np.float64)
        try:
            matrix = build((values, group["indices"][()], group["indptr"][()]), shape=self.shape)
            matrix.check_format()  # SciPy would follow a wrong index out of its memory.
        except ValueError as error:
            raise UnreadableError(group.file.filename, f"a faulty sparse matrix: {error}") from None
        return matrix

    def _is_by_rows(self) -> bool:
        group, (n_rows, n_columns) = self.group, self.shape
        if n_rows != n_columns:
            return bool(group["indptr"].size == n_rows + 1)
        stated = str([*group.attrs.values(), group["format"][()] if "format" in group else ""])
        if "csr" in stated or "csc" in stated or "barcodes" in group:  # 10x stores by columns.
            return "csr" in stated
        raise InputError(
            f"'{group.name}' in {group.file.filename} is square, so it may be stored by rows or by "
            "columns; set its attribute 'format' to csr or csc"
        )


def hdf5_variables(file: h5py.File) -> dict[str, Any]:
    """By path. Of AnnData, only what describes the observations, with `obs` as plain columns."""
    variables = _variables(file, "", set())
    if "obs" not in file or "_index" not in file["obs"].attrs:
        return variables
    obs = {key[4:]: value for key, value in variables.items() if key.startswith("obs/")}
    matrices = {
        key: value
        for key, value in variables.items()
        if key in ("X", "raw/X") or key.startswith(("layers/", "obsm/"))
    }
    return {OBS_NAMES: obs[file["obs"].attrs["_index"]], **obs, **matrices}


def _variables(node: Any, key: str, seen: set[Any]) -> dict[str, Any]:
    if node in seen:  # Under another name.
        return {}
    seen.add(node)
    if isinstance(node, h5py.Dataset):
        if isinstance(categories := node.attrs.get("categories"), h5py.Reference):  # AnnData 0.7.
            return {key: _categorical(node, node.file[categories])}
        return {key: node} if node.shape else {}
    if not isinstance(node, h5py.Group):
        return {}
    if "codes" in node and "categories" in node:
        return {key: _categorical(node["codes"], node["categories"])}
    if "nullable" in str(node.attrs.get("encoding-type")):
        return {key: np.where(node["mask"][()], "", node["values"][()].astype(object))}
    variables: dict[str, Any] = {}
    if matrix := _sparse(node):
        variables[key or "X"] = matrix
    for name in (name for name in node if isinstance(name, str)):  # Others are not UTF-8.
        is_part = matrix and name in (*_SPARSE_PARTS, "shape")
        # Other links may lead into other files.
        if not is_part and isinstance(node.get(name, getlink=True), h5py.HardLink):
            variables |= _variables(node[name], f"{key}/{name}".lstrip("/"), seen)
    return variables


def _sparse(group: h5py.Group) -> StoredSparse | None:
    shape = group.attrs.get("shape", group.attrs.get("h5sparse_shape", group.get("shape")))
    if np.shape(shape) != (2,) or not all(part in group for part in _SPARSE_PARTS):
        return None
    return StoredSparse(group, tuple(map(int, shape)), group["data"].dtype)


def _categorical(codes: h5py.Dataset, categories: Any) -> Array:
    """The code -1, for a missing value, gives an empty text."""
    (names,) = _variables(categories, "", set()).values() or [[]]
    return np.append(np.asarray(names).astype(object), "")[codes[()]]
