"""HDF5 files as arrays by name, with sparse matrices and AnnData's layout put together."""

from functools import partial
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.arrays.variables import Composite, in_memory
from lglrr_cli.io.titles import OBS_NAMES

_SPARSE_PARTS = ("data", "indices", "indptr")


def hdf5_variables(file: h5py.File) -> dict[str, Any]:
    """By path. Of AnnData, only what describes the observations, with `obs` as plain columns."""
    variables = _variables(file, "", set())
    if (node := file.get("obs")) is not None and "X" in variables and _fields(node):
        # Before AnnData 0.7, `obs` and `obsm` were records, and the categories lay in `uns`.
        obs, index = _fields(node), node.dtype.names[0]
        for name in obs:
            if (categories := file.get(f"uns/{name}_categories")) is not None:
                obs[name] = _categorical(obs[name], categories)
        variables |= {f"obsm/{name}": one for name, one in _fields(file.get("obsm")).items()}
    elif node is not None and "_index" in node.attrs:
        obs = {key[4:]: value for key, value in variables.items() if key.startswith("obs/")}
        index = node.attrs["_index"]
    else:
        return variables
    matrices = {
        key: value
        for key, value in variables.items()
        if key in ("X", "raw/X", "raw.X") or key.startswith(("layers/", "obsm/", "obsp/"))
    }
    return {OBS_NAMES: obs[index], **obs, **matrices}


def _fields(node: Any) -> dict[str, Composite]:
    """Each field of an array of records."""
    kinds = node.dtype.fields or {} if isinstance(node, h5py.Dataset) else {}
    return {
        name: Composite(node.shape + kind.shape, kind.base, [node], partial(node.__getitem__, name))
        for name, (kind, *_) in kinds.items()
    }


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
    if node.attrs.get("encoding-type") == "categorical":
        return {key: _categorical(node["codes"], node["categories"])}
    if "nullable" in str(node.attrs.get("encoding-type")):
        return {key: _nullable(node["values"], node["mask"])}
    variables: dict[str, Any] = {}
    if matrix := _sparse(node):
        variables[key or "X"] = matrix
    for name in (name for name in node if isinstance(name, str)):  # Others are not UTF-8.
        is_part = matrix and name in (*_SPARSE_PARTS, "shape")
        # Other links may lead into other files.
        if not is_part and isinstance(node.get(name, getlink=True), h5py.HardLink):
            variables |= _variables(node[name], f"{key}/{name}".lstrip("/"), seen)
    return variables


def _sparse(group: h5py.Group) -> Composite | None:
    shape = group.attrs.get("shape", group.attrs.get("h5sparse_shape", group.get("shape")))
    if np.shape(shape) != (2,) or not all(part in group for part in _SPARSE_PARTS):
        return None
    shape, parts = tuple(map(int, shape)), [group[part] for part in _SPARSE_PARTS]
    return Composite(shape, group["data"].dtype, parts, partial(_read_sparse, group, shape))


def _read_sparse(group: h5py.Group, shape: tuple[int, ...]) -> Matrix:
    build = sparse.csr_array if _is_by_rows(group, *shape) else sparse.csc_array
    data, indices, indptr = (group[part][()] for part in _SPARSE_PARTS)
    try:
        matrix = build((data.astype(np.float64), indices, indptr), shape=shape)
        matrix.check_format()  # SciPy would follow a wrong index out of its memory.
    except ValueError as error:
        raise UnreadableError(group.file.filename, f"a faulty sparse matrix: {error}") from None
    return matrix


def _is_by_rows(group: h5py.Group, n_rows: int, n_columns: int) -> bool:
    if n_rows != n_columns:
        return bool(group["indptr"].size == n_rows + 1)
    word = group.get("format")
    is_word = isinstance(word, h5py.Dataset) and word.nbytes < 100
    stated = str([*group.attrs.values(), word[()] if is_word else ""])
    if "csr" in stated or "csc" in stated or "barcodes" in group:  # 10x stores by columns.
        return "csr" in stated
    raise InputError(
        f"'{group.name}' in {group.file.filename} is square, so it may be stored by rows or by "
        "columns; set its attribute 'format' to csr or csc"
    )


def _nullable(values: h5py.Dataset, mask: h5py.Dataset) -> Composite:
    def read() -> Array:
        return np.where(mask[()], "", values[()].astype(object))

    return Composite(values.shape, np.dtype(object), [values, mask], read)


def _categorical(codes: Any, categories: Any) -> Composite:
    """The code -1, for a missing value, gives an empty text."""
    (names,) = _variables(categories, "", set()).values() or [np.array([])]

    def read() -> Array:
        texts = np.append(np.asarray(in_memory(names)).astype(object), "")
        return texts[np.asarray(in_memory(codes))]

    return Composite(codes.shape, np.dtype(object), [codes, names], read)
