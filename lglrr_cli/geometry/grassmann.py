"""Angles, distance, Log and Exp on the Grassmann manifold.

A point is an orthonormal basis of shape `(..., d, p)`. Leading axes broadcast.
See Edelman, Arias and Smith, "The geometry of algorithms with orthogonality constraints", 1998.
"""

import numpy as np

from lglrr_cli.arrays import Floats


def principal_angles(u: Floats, v: Floats) -> Floats:
    """The p angles between two subspaces, smallest first, shape `(..., p)`."""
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
    left, cosines, right = np.linalg.svd(overlap)
    angles = np.arccos(np.minimum(cosines, 1))
    return (right.mT / np.sinc(angles / np.pi)[..., None, :]) @ left.mT


def log(u: Floats, v: Floats) -> Floats:
    """The tangent vector at `u` along a shortest geodesic to `v`, shape `(..., d, p)`."""
    overlap = u.mT @ v
    return (v - u @ overlap) @ log_factor(overlap)


def exp(u: Floats, tangent: Floats) -> Floats:
    """The point reached from `u` along `tangent`: `(u R cos T + L sin T) R^T`, for `L T R^T`."""
    left, angles, right = np.linalg.svd(tangent, full_matrices=False)
    angles = angles[..., None, :]
    return (u @ right.mT * np.cos(angles) + left * np.sin(angles)) @ right
