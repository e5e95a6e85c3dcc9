"""NPY, NPZ, MAT, HDF5 and Matrix Market files, as arrays by name."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from io import BytesIO
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
from scipy import io, sparse

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.arrays.matlab import read_mat
from lglrr_cli.io.text import format_suffix, read_bytes, read_text
from lglrr_cli.samples import as_csr, as_dense
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import dimensions

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".he5", ".h5ad", ".mtx")
_MAPPED_FROM_BYTES = 2**27


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, Any]]:
    """Arrays and lists by name. Large ones stay on disk where the format allows, until `loaded`."""
    if path.suffix.lower() == ".mat":
        require_memory(path, path.stat().st_size)
        yield dict(_flattened(read_mat(path)))
    elif path.suffix.lower() in (".npy", ".npz"):
        yield _read_numpy(path)
    elif format_suffix(path) == ".mtx":
        yield _read_matrix_market(path)
    else:
        import h5py

        from lglrr_cli.io.arrays.hdf5 import hdf5_variables

        try:
            # Reading needs no lock, and some network file systems have none.
            with h5py.File(path, "r", locking=False) as file:
                yield hdf5_variables(file)
        except OSError as error:
            raise UnreadableError(path, f"not an HDF5 file, or damaged: {error}") from None


def is_mapped(value: Any) -> bool:
    """Whether `value` is a large stack in an NPY file, which can be used where it lies."""
    if not isinstance(value, np.memmap) or value.ndim < 3 or value.nbytes < _MAPPED_FROM_BYTES:
        return False
    return value.dtype.kind in "buif"


def loaded(value: Any, key: str, keep_sparse: bool = False) -> Matrix:
    """An array in native byte order, with no tie left to the file; dense unless `keep_sparse`."""
    if value.dtype.kind == "c":
        raise InputError(f"'{key}' holds complex numbers; save their real parts or magnitudes")
    value = _in_memory(value)
    if keep_sparse and sparse.issparse(value):
        return as_csr(value)
    require_memory(f"'{key}' ({dimensions(value.shape)})", 8 * prod(value.shape))
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    wider = {"?": "u1", "e": "f4"}.get(array.dtype.char)
    return array.astype(wider or array.dtype.newbyteorder("="), copy=not array.flags.writeable)


def is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biufc" and prod(value.shape) > 0


def may_be_samples(value: Any) -> bool:
    if isinstance(value, list):
        are_arrays = len(value) > 1 and all(is_numeric(v) and prod(v.shape) > 1 for v in value)
        return are_arrays and as_column(value) is None
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def as_column(value: Any) -> list[Any] | None:
    """`value` as a list of numbers or of texts, if it is one."""
    if isinstance(value, list):
        if value and all(isinstance(v, np.ndarray) and np.array_equal(v, value[0]) for v in value):
            repeated = as_column(value[0])  # As the classes of views, once for each.
            if repeated and len(set(repeated)) < len(repeated):
                return repeated
        items = [item.item() if _is_scalar(item) else item for item in value]
        return items if items and all(isinstance(i, str | int | float) for i in items) else None
    shape = getattr(value, "shape", ())
    if sum(length > 1 for length in shape) != 1 or 0 in shape:
        return None
    if value.dtype.kind == "V":  # Records.
        return None
    require_memory(f"a vector of {prod(shape):,}", 8 * prod(shape))
    items = np.asarray(as_dense(_in_memory(value))).ravel().tolist()
    if not all(isinstance(item, Hashable) for item in items):
        return None
    return [item.decode(errors="replace") if isinstance(item, bytes) else item for item in items]


def describe(key: str, value: Any) -> str:
    if isinstance(value, list):
        return f"{key} (a cell of {len(value)})"
    return f"{key} ({dimensions(getattr(value, 'shape', ())) or 'a single value'})"


def _is_scalar(value: Any) -> bool:
    return isinstance(value, np.ndarray) and is_numeric(value) and value.size == 1


def _in_memory(value: Any) -> Any:
    """A sparse matrix for one that is stored in HDF5, or else `value`."""
    return value.read() if hasattr(value, "read") else value


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields as `name.field`. For a list of structs, each field is a list."""
    for name, value in variables.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {field: [item.get(field) for item in value] for field in value[0]}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _read_numpy(path: Path) -> dict[str, Any]:
    try:
        if path.suffix.lower() == ".npy":
            return {path.stem: np.lib.format.open_memmap(path, mode="r")}
        with ZipFile(path) as zipped:
            require_memory(path, sum(one.file_size for one in zipped.infolist()))
        with np.load(path) as archive:
            if {"format", "shape", "data"} <= set(archive):
                return {path.stem: sparse.load_npz(path)}
            return dict(archive)
    except InputError:
        raise
    except (OSError, ValueError, EOFError, BadZipFile, ZlibError, TokenError) as error:
        if "object" in str(error).lower():
            raise InputError(
                f"{path} holds pickled Python objects, which could run code; save plain arrays "
                "(sets of different lengths as np.savez(file, *sets), read with key 'arr_*')"
            ) from None
        raise UnreadableError(path, f"not a NumPy file, or cut short: {error}") from None


def _read_matrix_market(path: Path) -> dict[str, Any]:
    """The matrix, and the names of its samples if they lie beside it, as 10x Genomics has them."""
    data = read_bytes(path)
    try:
        *shape, entries = io.mminfo(BytesIO(data))[:3]
        require_memory(path, 32 * (entries + sum(shape)))
        variables = {"matrix": io.mmread(BytesIO(data))}
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise UnreadableError(path, f"no Matrix Market file, or cut short: {error}") from None
    barcodes = path.with_name(path.name.replace("matrix.mtx", "barcodes.tsv"))
    if barcodes != path and barcodes.is_file():
        variables["barcodes"] = read_text(barcodes).split()
    return variables
