"""A mixture of probabilistic PCAs (Tipping and Bishop, 1999), fitted by EM.

Each cluster is a Gaussian with a few wide axes, and in all other directions one noise variance
that the clusters share. Several starts run at once, along a leading axis of every array.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.linalg import squared_lengths
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import slices

# The least noise variance, for rows of mean squared length 1. Finer structure, such as the
# curvature of tracked points, would be given axes of its own, until any clusters fitted.
LEAST_NOISE = 1e-5
# Half of BIC's price of a parameter: the full one takes too many axes from small clusters.
_PRICE = 0.25
# Half as many again each time: a cluster drops the axes that it does not need.
_DIMENSIONS = (0, 1, 2, 3, 4, 6, 9, 14, 22, 32)
# Each start gets a few rounds. There are as many starts as this work allows, from 1 to 16.
_TRIAL_ROUNDS, _WORK = 10, 1_000_000


class Mixture(NamedTuple):
    """k `shares` and `means`, `axes` of shape (k, d, m) with their `variances`, and the `noise`.

    An axis that a cluster does not need has the variance of the noise.
    """

    shares: Floats
    means: Floats
    axes: Floats
    variances: Floats
    noise: Floats

    @property
    def is_used(self) -> Floats:
        return self.variances > self.noise[..., None, None]

    def along(self, rows: Matrix) -> Floats:
        """The coordinates of `rows` along each cluster's axes, as (k, d, n)."""
        products = self.axes.reshape(-1, rows.shape[1]) @ rows.T
        shape = (*self.axes.shape[:-1], rows.shape[0])
        return products.reshape(shape) - self.axes @ self.means[..., None]

    def distances(self, rows: Matrix, shrinking: Floats | None = None) -> Floats:
        """Squared, as (k, n), with each axis shrunk to the noise, or else by `shrinking`."""
        if shrinking is None:
            shrinking = 1 - self.noise[..., None, None] / self.variances
        products = self.means.reshape(-1, rows.shape[1]) @ rows.T
        squares = squared_lengths(rows) - 2 * products.reshape(*self.shares.shape, -1)
        squares += np.vecdot(self.means, self.means)[..., None]
        return squares - (shrinking[..., None, :] @ np.square(self.along(rows)))[..., 0, :]

    def posteriors(self, rows: Matrix) -> tuple[Floats, Floats]:
        """Each cluster's probability for each row, as (k, n), and each row's log-likelihood."""
        noise = self.noise[..., None, None]
        volumes = np.log(self.variances / noise).sum(axis=-1, keepdims=True)
        costs = self.distances(rows) / noise + volumes + rows.shape[1] * np.log(2 * np.pi * noise)
        joint = np.log(self.shares)[..., None] - costs / 2
        top = joint.max(axis=-2, keepdims=True)
        odds = np.exp((joint - top).clip(-60))  # Numbers that underflow are slow.
        totals = odds.sum(axis=-2, keepdims=True)
        return odds / totals, (top + np.log(totals))[..., 0, :]

    def probabilities(self, rows: Matrix) -> Floats:
        """The `posteriors` of any number of rows."""
        return np.hstack([self.posteriors(rows[tile])[0] for tile in slices(rows.shape[0], 4096)])

    def draw(self, labels: Ints, rng: np.random.Generator) -> Floats:
        """A random row from each of these clusters."""
        spreads = np.sqrt(self.variances - self.noise)[labels]
        along = np.einsum("nd,ndm->nm", spreads * rng.normal(size=spreads.shape), self.axes[labels])
        return self.means[labels] + along + np.sqrt(self.noise) * rng.normal(size=along.shape)

    def embedded(self, axes: Floats, origin: Floats | float, scale: float = 1) -> "Mixture":
        """The same posteriors, for rows whose coordinates are `(rows - origin) @ axes / scale`."""
        means, area = origin + scale * self.means @ axes.T, scale**2
        return Mixture(
            self.shares,
            means,
            self.axes @ axes.T,
            area * self.variances,
            np.asarray(area * self.noise),
        )

    def take(self, clusters: Ints) -> "Mixture":
        shares, means, axes, variances = (part[clusters] for part in self[:-1])
        return Mixture(shares, means, axes, variances, self.noise)


class Fit(NamedTuple):
    """One start's result. `score` is its log-likelihood less the price of its parameters."""

    mixture: Mixture
    posteriors: Floats
    score: float
    solution: Solution


class Problem(NamedTuple):
    """`rows` of mean squared length 1, with their `weights`."""

    rows: Floats
    weights: Floats
    affine: bool = True
    tol: float = 1e-3

    def search(self, k: int, starts: Sequence[Ints], seed: int, d: int | None = None) -> Fit:
        """The best mixture from these labels and random ones, with `d` axes or else any number."""
        (n, m), rng = self.rows.shape, np.random.default_rng(seed)
        # With more axes than a quarter of its members, a cluster holds whatever it starts with.
        most, n_tries = min(m, n // (4 * k)), int(np.clip(_WORK // (n * k * m), 1, 16))
        given = starts[: (2 * n_tries + 2) // 3]
        best: Fit | None = None
        for count in sorted({min(one, most) for one in _DIMENSIONS}) if d is None else [d]:
            tries = [
                *given,
                *(self._random_labels(k, count, rng) for _ in range(n_tries - len(given))),
            ]
            if best:
                tries.append(best.posteriors.argmax(axis=0))
            axes = np.linalg.qr(rng.normal(size=(m, count))).Q.T
            fit = self.fit(np.eye(k)[np.array(tries)].mT, axes, _TRIAL_ROUNDS)
            fit = self.fit(self._moves(fit)[: n_tries + 1], fit.mixture.axes, _TRIAL_ROUNDS)
            fit = self.fit(fit.posteriors[None], fit.mixture.axes, 3 * _TRIAL_ROUNDS, d is None)
            if not best or fit.score > best.score:
                best = fit
        assert best
        return best

    def fit(self, posteriors: Floats, axes: Floats, rounds: int, prune: bool = False) -> Fit:
        """EM from each of the `posteriors`. With `prune`, clusters drop axes that do not pay."""
        history: list[Floats] = []
        total, m = self.weights.sum(), self.rows.shape[1]
        axes = np.broadcast_to(axes, (*posteriors.shape[:2], *axes.shape[-2:]))
        converged, price = False, _PRICE * np.log(total)
        while len(history) < rounds and not converged:
            if not history:  # The axes take a step alone, as they may be random.
                axes = self._maximised(posteriors, axes, 0).axes
            mixture = self._maximised(posteriors, axes, price * prune)
            (posteriors, likelihoods), axes = mixture.posteriors(self.rows), mixture.axes
            history.append(likelihoods @ self.weights / total)
            converged = len(history) > 1 and (history[-1] - history[-2]).max() < self.tol
        dimensions = mixture.is_used.sum(axis=-1)
        parameters = (dimensions * (m - (dimensions - 1) / 2)).sum(axis=-1)
        scores = total * history[-1] - price * parameters
        best = scores.argmax()
        path = {"log-likelihood": [float(one[best]) for one in history]}
        own = Mixture._make(np.asarray(part[best]) for part in mixture)
        return Fit(own, posteriors[best], scores[best], Solution(None, "em", bool(converged), path))

    def _maximised(self, posteriors: Floats, axes: Floats, price: float) -> Mixture:
        """The M step. The axes take one step of subspace iteration, with Nystrom's estimate."""
        rows, (_, _, d, m) = self.rows, axes.shape
        shares = (posteriors + 1e-12) * self.weights
        sizes = shares.sum(axis=-1)
        shares /= sizes[..., None]
        means = shares @ rows * self.affine
        spreads = shares @ squared_lengths(rows) - np.vecdot(means, means)
        along = Mixture(sizes, means, axes, sizes, sizes).along(rows) * shares[..., None, :]
        images = (along.reshape(-1, len(rows)) @ rows).reshape(axes.shape) + LEAST_NOISE / 99 * axes
        roots = np.linalg.solve(np.linalg.cholesky(images @ axes.mT), images)
        variances, turns = np.linalg.eigh(roots @ roots.mT)
        axes = turns.mT @ roots / np.sqrt(variances)[..., None]
        is_used = np.broadcast_to(np.arange(d)[::-1] < m - 1, variances.shape)
        for _ in range(3):  # Dropping axes changes the noise, and that which axes pay.
            left = sizes * (spreads - (variances * is_used).sum(axis=-1))
            noise = (left.sum(-1) / (sizes * (m - is_used.sum(-1))).sum(-1)).clip(LEAST_NOISE)
            ratios = (variances / noise[:, None, None]).clip(1)
            gains = sizes[..., None] / 2 * (ratios - 1 - np.log(ratios))
            is_used = gains > price * (m - np.arange(d)[::-1])
            if d == m:  # The noise is the thinnest axis of the clusters that can fill the space.
                ample = np.where(sizes[..., None] > 3 * m, variances, np.inf)
                is_used &= variances > ample.min(axis=(1, 2), keepdims=True)
        variances = noise[:, None, None] * np.where(is_used, ratios, 1)
        return Mixture(sizes / self.weights.sum(), means, axes, variances, noise)

    def _random_labels(self, k: int, d: int, rng: np.random.Generator) -> Ints:
        """By the nearest of k spans of random rows, or without axes, of k random rows."""
        chosen = self.rows[rng.integers(len(self.rows), size=(k, max(d, 1)))]
        if d:
            return np.square(self.rows @ np.linalg.qr(chosen.mT).Q).sum(axis=2).argmax(axis=0)
        return (self.rows @ chosen[:, 0].T - squared_lengths(chosen[:, 0]) / 2).argmax(axis=1)

    def _moves(self, fit: Fit) -> Floats:
        """The fit's posteriors, and those with a cluster given to the rows that fit worst.

        EM alone never leaves a fit that halves a large cluster and joins two small ones.
        """
        k, n = fit.posteriors.shape
        distances = fit.mixture.distances(self.rows)
        order = distances.argsort(axis=0)
        ranked = np.take_along_axis(distances, order, axis=0)
        moves = [fit.posteriors]
        if k > 1:
            worst = np.argsort(-ranked[0])[: max(n // (6 * k), 1)]
            losses = np.bincount(order[0], ranked[1] - ranked[0], k)
            for freed in losses.argsort()[:3]:
                labels = np.where(order[0] == freed, order[1], order[0])
                labels[worst] = freed
                moves.append(np.eye(k)[labels].T)
        return np.array(moves)
