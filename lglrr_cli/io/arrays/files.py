"""NPY, NPZ, MAT, HDF5, Matrix Market and ENVI files, as arrays by name."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
from scipy import io, sparse

from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.arrays.matlab import mat_sizes, read_mat
from lglrr_cli.io.arrays.tiff import is_tiff, read_tiff
from lglrr_cli.io.arrays.variables import LARGE_BYTES, without_mark
from lglrr_cli.io.tables.files import table_columns
from lglrr_cli.io.text import TEXT_SUFFIXES, format_suffix, read_bytes
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import dimensions

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".he5", ".h5ad", ".mtx", ".hdr")


@contextmanager
def open_arrays(path: Path, key: str | None = None) -> Iterator[dict[str, Any]]:
    """Arrays and lists by name. They stay on disk where the format allows, until `loaded`.

    In the other formats, a `key` leaves out the large variables that it does not name.
    """
    if path.suffix.lower() == ".mat":
        yield dict(_flattened(read_mat(path, _needed(path, mat_sizes(path), key))))
    elif path.suffix.lower() in (".npy", ".npz"):
        yield _read_numpy(path, key)
    elif format_suffix(path) == ".mtx":
        yield _read_matrix_market(path)
    elif format_suffix(path) == ".hdr":
        yield _read_envi(path)
    elif is_tiff(path):
        yield read_tiff(path)
    else:
        import h5py

        from lglrr_cli.io.arrays.hdf5 import hdf5_variables

        try:
            # Reading needs no lock, and some network file systems have none.
            with h5py.File(path, "r", locking=False) as file:
                yield hdf5_variables(file)
        except OSError as error:
            raise UnreadableError(path, f"not an HDF5 file, or damaged: {error}") from None


def _needed(path: Path, sizes: dict[str, int], key: str | None) -> list[str]:
    """The variables to read, which must fit in memory by the `sizes` that the file declares."""
    patterns = [key, re.split(r"[.{]", key)[0]] if key else []  # X.2 is a part of X.
    named = {name for name in sizes if any(fnmatchcase(name, one) for one in patterns)}
    needed = [name for name in sizes if name in (named or sizes) or sizes[name] < LARGE_BYTES]
    require_memory(path, sum(sizes[name] for name in needed))
    return needed


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields as `name.field`. For a list of structs, each field is a list."""
    for name, value in variables.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {field: [item.get(field) for item in value] for field in value[0]}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _read_numpy(path: Path, key: str | None) -> dict[str, Any]:
    try:
        if path.suffix.lower() == ".npy":
            return {path.stem: np.lib.format.open_memmap(path, mode="r")}
        with ZipFile(path) as zipped:
            sizes = {one.filename.removesuffix(".npy"): one.file_size for one in zipped.infolist()}
        if {"format", "shape", "data"} <= set(sizes):
            require_memory(path, sum(sizes.values()))
            return {path.stem: sparse.load_npz(path)}
        with np.load(path) as archive:
            return {name: archive[name] for name in _needed(path, sizes, key)}
    except InputError:
        raise
    # After the check, a MemoryError means a header that declares more than the file holds.
    except (OSError, ValueError, EOFError, BadZipFile, ZlibError, TokenError, MemoryError) as error:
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
    # GSM1_barcodes.tsv.gz goes with GSM1_counts.mtx, and not with GSM2_counts.mtx.
    prefixes = {
        file: file.name.lower().partition("barcodes")[0]
        for file in sorted(path.parent.iterdir())
        if "barcodes" in file.name.lower() and format_suffix(file) in TEXT_SUFFIXES and file != path
    }
    if own := [file for file, prefix in prefixes.items() if path.name.lower().startswith(prefix)]:
        file = max(own, key=lambda file: len(prefixes[file]))
        columns = table_columns(file, None)[1]
        names = next((c for c in columns if not c[-1].isdecimal()), columns[0])
        variables["barcodes"] = names if len(names) in shape else names[1:]  # Without a title.
        if len(variables["barcodes"]) not in shape:
            raise InputError(
                f"{file} has {len(names):,} rows, but {path.name} is {dimensions(shape)}; "
                "put the matrix's own barcodes beside it, or none"
            )
    return variables


def _read_envi(path: Path) -> dict[str, Any]:
    """Height x width x bands, or a map with its one band, from the file that `path` describes."""
    from spectral import SpyException
    from spectral.io import envi

    try:
        with warnings.catch_warnings(action="ignore"):
            image = envi.open(str(path.absolute()))
            cube = image.open_memmap(interleave="bip")
        cube = without_mark(cube, image.metadata.get("data ignore value"))
        return {path.stem: cube[..., 0] if cube.shape[2] == 1 else cube}
    except InputError:
        raise
    except (SpyException, AttributeError, KeyError, ValueError) as error:
        cause = f"no ENVI header, or its cube is missing or cut short: {error}"
        raise UnreadableError(path, cause) from None
