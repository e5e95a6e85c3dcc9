"""The variables of an array file. Each is read only if its declared size fits in memory."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.samples import as_dense
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import dimensions, listing

LARGE_BYTES = 2**27
# What Python takes for an entry of a list, such as a sample's name.
_OBJECT_BYTES = 64


@dataclass(frozen=True)
class Composite:
    """An array that is stored in several parts, which stay on disk until it is `read`."""

    shape: tuple[int, ...]
    dtype: np.dtype
    parts: list[Any]
    read: Callable[[], Matrix]


def declared_bytes(value: Any) -> int:
    """The memory that `value` takes once it is read, with its numbers as float64."""
    if isinstance(value, Composite):
        return sum(map(declared_bytes, value.parts)) + _OBJECT_BYTES * sum(value.shape)
    if sparse.issparse(value):
        return int(16 * value.nnz + _OBJECT_BYTES * sum(value.shape))
    each = value.dtype.itemsize
    return prod(value.shape) * (max(each, 8) if is_numeric(value) else each + _OBJECT_BYTES)


def is_mapped(value: Any) -> bool:
    """Whether `value` is a large stack in an NPY file, which can be used where it lies."""
    if not isinstance(value, np.memmap) or value.ndim < 3 or value.nbytes < LARGE_BYTES:
        return False
    return value.dtype.kind in "buif"


def loaded(value: Any, key: str, keep_sparse: bool = False) -> Matrix:
    """An array in native byte order, with no tie left to the file; dense unless `keep_sparse`."""
    if value.dtype.kind == "c":
        raise InputError(f"'{key}' holds complex numbers; save their real parts or magnitudes")
    require_memory(f"'{key}' ({dimensions(value.shape)})", declared_bytes(value))
    value = in_memory(value)
    if keep_sparse and sparse.issparse(value):
        return sparse.csr_array(value, dtype=np.float64)  # With its stored zeros.
    array = np.asarray(as_dense(value))
    wider = {"?": "u1", "e": "f4"}.get(array.dtype.char)
    return array.astype(wider or array.dtype.newbyteorder("="), copy=not array.flags.writeable)


def without_mark(array: Array, mark: str | None) -> Array:
    """With NaN for the value that its file declares to stand for no data, if it does."""
    if mark is None:
        return array
    require_memory(f"the cube ({dimensions(array.shape)})", declared_bytes(array))
    values = array.astype(np.result_type(array.dtype, np.float32))
    values[array == float(mark)] = np.nan
    return values


def is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biufc" and prod(value.shape) > 0


def may_be_samples(value: Any) -> bool:
    if isinstance(value, list):
        are_arrays = len(value) > 1 and all(is_numeric(v) and prod(v.shape) > 1 for v in value)
        return are_arrays and as_column(value) is None
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def is_vector(value: Any) -> bool:
    shape = getattr(value, "shape", ())
    is_line = sum(length > 1 for length in shape) == 1 and 0 not in shape
    return is_line and value.dtype.kind != "V"  # Records are no plain values.


def as_column(value: Any, key: str = "") -> list[Any] | None:
    """`value` as a list of numbers or of texts, if it is one."""
    if isinstance(value, list):
        if value and all(isinstance(v, np.ndarray) and np.array_equal(v, value[0]) for v in value):
            repeated = as_column(value[0])  # As the classes of views, once for each.
            if repeated and len(set(repeated)) < len(repeated):
                return repeated
        items = [item.item() if _is_scalar(item) else item for item in value]
        return items if items and all(isinstance(i, str | int | float) for i in items) else None
    if not is_vector(value):
        return None
    length = prod(value.shape)
    require_memory(f"'{key}' ({length:,} entries)", declared_bytes(value) + _OBJECT_BYTES * length)
    items = np.asarray(as_dense(in_memory(value))).ravel().tolist()
    if not all(isinstance(item, Hashable) for item in items):
        return None
    return [item.decode(errors="replace") if isinstance(item, bytes) else item for item in items]


def describe(variables: dict[str, Any]) -> str:
    """Such as "X (6 x 4), clips (a cell of 3)"."""

    def size(value: Any) -> str:
        if isinstance(value, list):
            return f"a cell of {len(value)}"
        return dimensions(getattr(value, "shape", ())) or "a single value"

    return listing([f"{key} ({size(value)})" for key, value in variables.items()]) or "nothing"


def _is_scalar(value: Any) -> bool:
    return isinstance(value, np.ndarray) and is_numeric(value) and value.size == 1


def in_memory(value: Any) -> Any:
    return value.read() if isinstance(value, Composite) else value
