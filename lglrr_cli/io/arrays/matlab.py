"""MAT files of every version, as plain Python values."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from lglrr_cli.errors import UnreadableError


def read_mat(path: Path) -> dict[str, Any]:
    """The variables by name. Arrays keep MATLAB's shape, axes of length one included.

    A cell or an array of structs is a list in MATLAB's order, a struct a dict, a row of
    characters a str, and a sparse matrix a SciPy sparse array.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            if io.matlab.matfile_version(str(path), appendmat=False)[0] == 2:
                return _read_hdf5(path)
            variables = io.loadmat(str(path), appendmat=False)
    except MemoryError:
        raise
    except Exception as error:  # The parsers fail in a dozen ways on damaged bytes.
        raise UnreadableError(path, f"not a MAT file, or damaged: {error}") from None
    return {name: _plain(value) for name, value in variables.items() if name[:2] != "__"}


def _plain(value: Any) -> Any:
    if sparse.issparse(value):
        return sparse.csc_array(value)
    value = np.asarray(value)
    items = value.ravel(order="F")
    if fields := value.dtype.names:
        return _one_or_list([{name: _plain(item[name]) for name in fields} for item in items])
    if value.dtype == object:
        return [_plain(item) for item in items if item is not None]
    return _one_or_list(items.tolist() or [""]) if value.dtype.kind == "U" else value


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _read_hdf5(path: Path) -> dict[str, Any]:
    """Version 7.3, by h5py alone: hdf5storage does not read sparse matrices."""
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        return {name: _from_hdf5(node) for name, node in file.items() if name[0] != "#"}


def _from_hdf5(node: Any) -> Any:
    matlab_class = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        parts: Any = tuple(node[name][()] if name in node else [] for name in ("data", "ir", "jc"))
        return sparse.csc_array(parts, shape=shape)
    if "MATLAB_object_decode" in node.attrs:  # A table, string or other undocumented object.
        return []
    if hasattr(node, "keys"):
        fields = {name: _from_hdf5(child) for name, child in node.items()}
        if all("MATLAB_class" in child.attrs for child in node.values()):
            return fields
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    if node.attrs.get("MATLAB_empty"):
        return {"char": "", "cell": []}.get(matlab_class, np.empty((0, 0)))
    stored = node[()]  # With MATLAB's axes reversed.
    if stored.dtype == object:
        return [_from_hdf5(node.file[reference]) for reference in stored.ravel()]
    if matlab_class == "char":
        rows = stored.swapaxes(-1, -2).reshape(-1, stored.shape[-2])  # Page after page.
        return _one_or_list(["".join(map(chr, row)) for row in rows])
    return (stored["real"] + 1j * stored["imag"] if stored.dtype.names else stored).T
