"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# These two are for the reader: NumPy's own types lose the kind of number in most operations.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
# A dense array or a SciPy CSR array. SciPy ships no types that could say so.
Matrix: TypeAlias = Any
