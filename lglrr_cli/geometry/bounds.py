"""Lower bounds on geodesic distances that need no singular values.

The squared distance is the sum of `g(x) = arccos(sqrt(x))^2` over the eigenvalues x of
`Y = M M^T`, where `M = U_i^T U_j`. The derivatives of g alternate in sign, so the polynomial that
meets g at 1 and touches it at three inner points lies below it on all of [0, 1]. A polynomial's
sum over the eigenvalues takes only the traces of the powers of Y.
"""

from functools import cache

import numpy as np
from numpy.polynomial.polynomial import polyvander

from lglrr_cli.arrays import Floats
from lglrr_cli.geometry.overlaps import overlaps
from lglrr_cli.support.tiles import slices

# Any inner points give a valid bound. These make it tight for evenly spread angles.
_TOUCH_POINTS = np.array([0.05, 0.39, 0.81])
_DEGREE = 2 * len(_TOUCH_POINTS)
_NUMBERS_IN_CACHE = 100_000


def _minorant() -> Floats:
    """The polynomial's coefficients, the constant first."""
    x, powers = _TOUCH_POINTS, np.arange(_DEGREE + 1)
    angles = np.arccos(np.sqrt(x))
    conditions = np.vstack(
        [polyvander(1.0, _DEGREE), polyvander(x, _DEGREE), powers * x[:, None] ** (powers - 1)]
    )
    return np.linalg.solve(conditions, [0, *angles**2, *(-angles / np.sqrt(x * (1 - x)))])


_COEFFICIENTS = _minorant()


def squared_distance_bounds(left: Floats, right: Floats) -> Floats:
    """A lower bound on the squared distance of every pair. The bases may be rounded to float32."""
    products = overlaps(left, right)
    bounds = np.empty(products.shape[:2])
    for rows in slices(len(left), _NUMBERS_IN_CACHE // products[0].size):
        known = rows.start if left is right else 0  # By symmetry.
        if known:
            bounds[rows, :known] = bounds[:known, rows].T
        bounds[rows, known:] = bounds_from_overlaps(products[rows, known:], left.shape[1])
    return bounds


def bounds_from_overlaps(products: Floats, d: int) -> Floats:
    """The same from `(..., p, p)` products of bases with d rows."""
    p = products.shape[-1]
    # Without the copy, NumPy would take a symmetric routine that is slow for small matrices.
    first = products.mT @ products.copy(order="K")
    second = first @ first
    y1, y2, y3 = (y.reshape(*y.shape[:-2], -1) for y in (first, second, first @ second))
    pairs = (y1, y1), (y1, y2), (y2, y2), (y2, y3), (y3, y3)
    traces = [np.einsum("...aa->...", first), *(np.vecdot(a, b) for a, b in pairs)]
    constant = p * _COEFFICIENTS[0] - _rounding_margin(d, p, products.dtype)
    return np.stack(traces, axis=-1) @ _COEFFICIENTS[1:] + constant


@cache
def _rounding_margin(d: int, p: int, dtype: np.dtype) -> float:
    """How far rounding can raise a bound, in the worst case and to first order."""
    unit = float(np.finfo(dtype).eps) / 2
    # Each entry of M is off by (d + 2) units, and the polynomial, as a function of a singular
    # value, has a slope below 4.
    in_overlap = 4 * np.sqrt(p) * p * (d + 2) * unit
    # The k-th trace is at most p, and takes k small products and a sum of p^2 terms.
    in_traces = np.abs(_COEFFICIENTS) @ (np.arange(_DEGREE + 1) * p + p * p) * p * unit
    return float(in_overlap + in_traces)
