"""The Log factors of many pairs in float32, by small matrix products in place of an SVD each.

For `M = P diag(cos t) Q^T`, Newton-Schulz steps give the polar factor `R = P Q^T`, and the Log
factor is `R^T h(M R^T)`, where `h(cos t) = t / sin t` is smooth enough for a short polynomial.
"""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from lglrr_cli.arrays import Floats
from lglrr_cli.geometry.grassmann import log_factor
from lglrr_cli.support.tiles import slices

_LEAST_COSINE = 3e-3
# A larger scale would send a cosine of 1 so near to zero that its digits were lost.
_LARGEST_SCALE = 1.7
_NUMBERS_IN_CACHE = 25_000


def _scales() -> list[float]:
    """For each step, the scale that raises the least cosine most."""
    scales, least = [], _LEAST_COSINE
    while least < 1 - 1e-7:
        scales.append(min((3 / (1 + least + least**2)) ** 0.5, _LARGEST_SCALE))
        least = scales[-1] * least * (3 - (scales[-1] * least) ** 2) / 2
    return scales


_SCALES = _scales()
_H = Chebyshev.interpolate(lambda cosine: 1 / np.sinc(np.arccos(cosine) / np.pi), 8, (0, 1))
_COEFFICIENTS = _H.convert(kind=Polynomial).coef.tolist()


def log_factors(overlaps: Floats) -> Floats:
    """`log_factor` of `(n, p, p)` overlaps, to the precision of their type."""
    if overlaps.dtype != np.float32:
        return log_factor(overlaps)
    parts = slices(len(overlaps), _NUMBERS_IN_CACHE // overlaps[0].size)
    return np.concatenate([_by_products(np.ascontiguousarray(overlaps[part])) for part in parts])


def _by_products(overlaps: Floats) -> Floats:
    identity = np.eye(overlaps.shape[1], dtype=np.float32)
    polar = overlaps
    for scale in _SCALES:
        polar = polar @ (1.5 * scale * identity - polar.mT @ (scale**3 / 2 * polar))
    cosines = overlaps @ polar.mT
    h = _COEFFICIENTS[-1] * cosines + _COEFFICIENTS[-2] * identity
    for coefficient in _COEFFICIENTS[-3::-1]:
        h = h @ cosines + coefficient * identity
    factors = polar.mT @ h
    # Near a right angle the steps are too few, and leave a singular value below 1.
    shortfall = len(identity) - np.einsum("nab,nab->n", polar, polar)
    if (short := shortfall > 1e-6 * len(identity)).any():
        factors[short] = log_factor(overlaps[short])
    return factors
