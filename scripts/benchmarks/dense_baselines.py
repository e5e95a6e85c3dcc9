"""The dense methods, step by step as they are defined, in plain NumPy and float64.

They are the yardstick of the benchmark and the oracle of the tests. Each factors what does not
change once, and asks LAPACK for only the eigenvectors that it needs. Samples are the columns of
`X`, and column j of a result represents sample j.
"""

import numpy as np
from scipy.linalg import eigh


def shrink(A, threshold):
    return np.sign(A) * np.maximum(np.abs(A) - threshold, 0)


def without_diagonal(A):
    np.fill_diagonal(A, 0)
    return A


def cut_weights(M, k):
    Q = eigh(np.diag(M.sum(axis=1)) - M, subset_by_index=(0, k - 1))[1]
    half = (Q**2).sum(axis=1) / 2
    return half[:, None] + half - Q @ Q.T


def bdr(X, k, lam, gamma, tol=1e-3, max_iter=1000):
    """Returns B and Z."""
    G = X.T @ X
    inverse = np.linalg.inv(G + lam * np.eye(len(G)))
    Z = B = V = np.zeros_like(G)
    for _ in range(max_iter):
        last_Z, last_B = Z, B
        Z = inverse @ (G + lam * B)
        B = without_diagonal(np.maximum((Z + Z.T) / 2 - gamma / lam * V, 0))
        V = cut_weights(B, k)
        if max(np.abs(Z - last_Z).max(), np.abs(B - last_B).max()) < tol:
            break
    return B, Z


def affinity_bdr(X, k, gamma, tol=1e-4, max_iter=1000):
    G = X.T @ X
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    B = Y = V = np.zeros_like(G)
    mu = 1e-6
    for _ in range(max_iter):
        R = G + mu * B - Y
        Z = (R - Vt.T @ ((s**2 / (s**2 + mu))[:, None] * (Vt @ R))) / mu
        B = without_diagonal(shrink(Z + Y / mu, gamma / mu * V))
        V = cut_weights((np.abs(B) + np.abs(B).T) / 2, k)
        Y = Y + mu * (Z - B)
        mu = min(1.1 * mu, 1e30)
        if np.abs(Z - B).max() < tol:
            break
    return B


def sparse_affinity_bdr(X, k, lam, gamma, alpha, rounds):
    G = X.T @ X
    inverse = np.linalg.inv(G + lam * np.eye(len(G)))
    B = V = np.zeros_like(G)
    for count in range(1, rounds + 1):
        B = without_diagonal(shrink(inverse @ (G + lam * B), (alpha + gamma * V) / lam))
        if count % 10 == 0:
            V = cut_weights((np.abs(B) + np.abs(B).T) / 2, k)
    return B


def coherence(X):
    return without_diagonal(np.abs(X.T @ X)).max(axis=0).min()


def ssc_noise(X, alpha, affine=False, tol=2e-4, max_iter=200):
    n = X.shape[1]
    G = alpha / coherence(X) * X.T @ X
    inverse = np.linalg.inv(G + alpha * np.eye(n) + alpha * affine)
    C = Y = np.zeros((n, n))
    y = np.zeros(n)
    for _ in range(max_iter):
        Z = inverse @ (G + alpha * C - Y + affine * (alpha - y))
        C = without_diagonal(shrink(Z + Y / alpha, 1 / alpha))
        Y = Y + alpha * (Z - C)
        excess = Z.sum(axis=0) - 1 if affine else 0 * y
        y = y + alpha * excess
        if max(np.abs(Z - C).max(), np.abs(excess).max()) < tol:
            break
    return C


def ssc_outlier(X, alpha, tol=2e-4, max_iter=200):
    d, n = X.shape
    P = np.hstack([X, np.eye(d) * np.abs(X).sum(axis=0).max() / alpha])
    mu = alpha / np.abs(P.T @ X - np.eye(n + d, n) * (X**2).sum(axis=0)).max(axis=0).min()
    inverse = np.linalg.inv(mu * P.T @ P + alpha * np.eye(n + d))
    C = Y = np.zeros((n + d, n))
    F = np.zeros_like(X)
    for _ in range(max_iter):
        Z = inverse @ (P.T @ (mu * X + F) + alpha * C - Y)
        C = without_diagonal(shrink(Z + Y / alpha, 1 / alpha))
        residual = X - P @ Z
        F = F + mu * residual
        Y = Y + alpha * (Z - C)
        if max(np.abs(Z - C).max(), np.linalg.norm(residual, axis=0).max()) < tol:
            break
    return C[:n]


def lrr(X, lam, tol=1e-8, max_iter=1000):
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    Q = Vt[s > s[0] * max(X.shape) * np.finfo(float).eps].T
    A = X @ Q
    inverse = np.linalg.inv(A.T @ A + np.eye(Q.shape[1]))
    Z = Y = np.zeros(Q.T.shape)
    E = F = np.zeros_like(X)
    mu = 1e-6
    for _ in range(max_iter):
        left, s, right = np.linalg.svd(Z + Y / mu, full_matrices=False)
        J = (left * np.maximum(s - 1 / mu, 0)) @ right
        Z = inverse @ (A.T @ (X - E + F / mu) + J - Y / mu)
        unexplained = X - A @ Z
        T = unexplained + F / mu
        E = T * (1 - lam / mu / np.maximum(np.linalg.norm(T, axis=0), lam / mu))
        if max(np.abs(unexplained - E).max(), np.abs(Z - J).max()) < tol:
            break
        F = F + mu * (unexplained - E)
        Y = Y + mu * (Z - J)
        mu = min(1.1 * mu, 1e10)
    return Q @ Z
