"""MAT files of every version, as plain Python values."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import repeat
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from lglrr_cli.errors import UnreadableError
from lglrr_cli.io.arrays.variables import declared_bytes
from lglrr_cli.support.memory import process_memory

_COMPRESSED = 15


def read_mat(path: Path, names: list[str] | None = None) -> dict[str, Any]:
    """The variables by name. Arrays keep MATLAB's shape, axes of length one included.

    A cell or an array of structs is a list in MATLAB's order, a struct a dict, a row of
    characters a str, and a sparse matrix a SciPy sparse array.
    """
    with _opened(path) as file:
        if file is not None:
            return {k: _from_hdf5(file[k]) for k in names or file if k[0] != "#"}
        variables = io.loadmat(str(path), appendmat=False, variable_names=names)
    return {name: _plain(value) for name, value in variables.items() if name[:2] != "__"}


def mat_sizes(path: Path) -> dict[str, int]:
    """The bytes that each variable declares, which in a compressed file may be many more."""
    with _opened(path) as file:
        if file is not None:
            return {name: _hdf5_bytes(node) for name, node in file.items() if name[0] != "#"}
        listed = io.whosmat(str(path), appendmat=False)
        return {
            name: max(unpacked, 0 if kind in ("sparse", "logical") else 8 * prod(shape))
            for (name, shape, kind), unpacked in zip(listed, _unpacked(path), strict=False)
        }


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The HDF5 file of version 7.3, or else None. hdf5storage would not read sparse matrices."""
    import h5py

    try:
        with warnings.catch_warnings(action="ignore"):
            is_hdf5 = io.matlab.matfile_version(str(path), appendmat=False)[0] == 2
            with h5py.File(path, "r", locking=False) if is_hdf5 else nullcontext() as file:
                yield file
    except MemoryError:
        raise
    except Exception as error:  # The parsers fail in a dozen ways on damaged bytes.
        raise UnreadableError(path, f"not a MAT file, or damaged: {error}") from None


def _unpacked(path: Path) -> Iterator[int]:
    """The length in each variable's tag, which unlike its shape covers a cell's contents."""
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(128)[126:])
        while order and len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(f"{order}II", tag)
            end = file.tell() + length
            if kind == _COMPRESSED:
                tag = zlib.decompressobj().decompress(file.read(min(length, 1024)), 8)
            yield struct.unpack(f"{order}II", tag)[1]
            file.seek(end)
    yield from repeat(0)  # Version 4 has neither tags nor compression.


def _hdf5_bytes(node: Any) -> int:
    if hasattr(node, "keys"):
        return sum(map(_hdf5_bytes, node.values()))
    size = declared_bytes(node)
    if node.dtype == object and size < process_memory():  # A cell's references.
        size += sum(_hdf5_bytes(node.file[reference]) for reference in node[()].ravel())
    return size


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
