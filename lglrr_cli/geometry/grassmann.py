"""Angles, distance, Log and Exp on the Grassmann manifold.

A point is an orthonormal basis of shape `(..., d, p)`. Leading axes broadcast.
See Edelman, Arias and Smith, "The geometry of algorithms with orthogonality constraints", 1998.
"""

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError

# Wide enough for bases that went through float32 or four decimals.
_ORTHONORMAL_TOLERANCE = 1e-3
_LEAST_COSINE = 1e-3


def as_bases(bases: Floats, name: str = "bases") -> Floats:
    """`bases` as an array, if it has the shape `(..., d, p)` and orthonormal columns."""
    bases = _as_matrices(bases, name)
    error = np.abs(bases.mT @ bases - np.eye(bases.shape[-1])).max(initial=0)
    if error > _ORTHONORMAL_TOLERANCE:
        raise InputError(
            f"{name}, of shape {bases.shape}, should have orthonormal columns, but is off by "
            f"{error:.2g}; take a basis of its span with numpy.linalg.qr or leading_bases"
        )
    return bases


def principal_angles(u: Floats, v: Floats) -> Floats:
    """The p angles between two subspaces, smallest first, shape `(..., p)`."""
    u, v = _alike(as_bases(u, "u"), as_bases(v, "v"))
    overlap = u.mT @ v
    cosines = np.linalg.svdvals(overlap)
    # An arccosine alone would lose every angle below 1e-8.
    sines = np.linalg.svdvals(v - u @ overlap)[..., ::-1]
    return np.arctan2(sines, cosines)


def distance(u: Floats, v: Floats) -> Floats:
    """The geodesic distance, which is the length of the vector of principal angles."""
    return np.linalg.norm(principal_angles(u, v), axis=-1)


def log_factor(overlap: Floats) -> Floats:
    """`A = Q diag(t / sin t) P^T`, from `overlap = u^T v = P diag(cos t) Q^T`.

    `Log_u(v) = (I - u u^T) v A`. Unlike the usual form this one inverts nothing, so it is finite
    at a right angle. The factor of the reverse pair is `A^T`.
    """
    # An eigendecomposition takes half the time of an SVD, but cannot find Q near a right angle.
    precise = overlap.astype(np.float64, copy=False)
    left = np.linalg.eigh(precise @ precise.mT).eigenvectors
    right = left.mT @ precise
    cosines = np.sqrt(np.vecdot(right, right))
    right /= np.maximum(cosines, _LEAST_COSINE)[..., None]
    if (delicate := cosines.min(axis=-1) < _LEAST_COSINE).any():
        left[delicate], cosines[delicate], right[delicate] = np.linalg.svd(precise[delicate])
    right /= np.sinc(np.arccos(np.minimum(cosines, 1)) / np.pi)[..., None]
    return (right.mT @ left.mT).astype(overlap.dtype, copy=False)


def log(u: Floats, v: Floats) -> Floats:
    """The tangent vector at `u` along a shortest geodesic to `v`, shape `(..., d, p)`."""
    u, v = _alike(as_bases(u, "u"), as_bases(v, "v"))
    overlap = u.mT @ v
    return (v - u @ overlap) @ log_factor(overlap)


def exp(u: Floats, tangent: Floats) -> Floats:
    """The point reached from `u` along `tangent`: `(u R cos T + L sin T) R^T`, for `L T R^T`."""
    u, tangent = _alike(as_bases(u, "u"), _as_matrices(tangent, "tangent"))
    scale = np.abs(tangent).max(initial=1)
    if np.abs(u.mT @ tangent).max(initial=0) > _ORTHONORMAL_TOLERANCE * scale:
        raise InputError("tangent should be orthogonal to u; subtract u @ (u.T @ tangent) from it")
    left, angles, right = np.linalg.svd(tangent, full_matrices=False)
    angles = angles[..., None, :]
    return (u @ right.mT * np.cos(angles) + left * np.sin(angles)) @ right


def _as_matrices(given: Floats, name: str) -> Floats:
    matrices = np.asarray(given)
    if matrices.ndim < 2 or matrices.dtype.kind not in "buif" or not np.isfinite(matrices).all():
        raise InputError(f"{name} should hold finite real numbers in the shape (..., d, p)")
    return matrices if matrices.dtype.kind == "f" else matrices.astype(float)


def _alike(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    leading = zip(u.shape[-3::-1], v.shape[-3::-1], strict=False)
    if u.shape[-2:] != v.shape[-2:] or any(a != b and 1 not in (a, b) for a, b in leading):
        raise InputError(
            f"the shapes {u.shape} and {v.shape} do not go together; both need the same d and p, "
            "after axes that broadcast"
        )
    return u, v
