"""Whether there are clusters, by comparison with noise of the same covariance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from lglrr_cli.arrays import Floats
from lglrr_cli.auto.scalings import Coordinates
from lglrr_cli.solvers.kmeans import k_means
from lglrr_cli.spectral.cuts import LEAST_LEAK, Cut

Structure = Literal["clear", "weak", "none"]

_SIGNIFICANT, _FIRM = 2.7, 5
_CLEAR_RATIO, _CLEAR_AGREEMENT = 2.0, 0.92
_BLOB_AXES, _BLOB_DRAWS = 10, 3


class Evidence(NamedTuple):
    """A measure of k clusters that is small for good ones, in the `data` and in `noise`.

    `strength` is the logarithm of their ratio, in units of how far luck moves that. `words` tells
    of the data's figure. `lead` is the largest ratio beyond luck that any graphs gave.
    """

    k: int
    words: str
    data: float
    noise: float
    strength: float
    lead: float = 1

    @classmethod
    def from_cuts(cls, cuts: Sequence[Sequence[Cut]], k: int) -> Self:
        """From some graphs' cuts: for each that of the data, then those of draws of noise."""
        costs = np.array([[cut.cost for cut in own] for own in cuts])
        leaks = np.array([[cut.leak for cut in own] for own in cuts])
        data, noise = float(np.median(leaks[:, 0])), float(np.median(leaks[:, 1:]))
        gain = np.median(np.median(costs[:, 1:], axis=1) - costs[:, 0])
        # Luck acts on the number of samples at the clusters' borders.
        at_borders = len(cuts[0][0].labels) * (noise + LEAST_LEAK)
        strength = gain * np.sqrt(at_borders / (1 + 1 / (len(cuts[0]) - 1)))
        words = f"links cross between them {data:.0%} as often as by chance"
        return cls(k, words, data, noise, float(strength))

    @property
    def n_clusters(self) -> int:
        return self.k if self.is_significant else 1

    @property
    def is_significant(self) -> bool:
        return self.strength > _SIGNIFICANT

    @property
    def is_faint(self) -> bool:
        return self.strength < _FIRM

    def structure(self, agreement: float = 1) -> Structure:
        """The verdict, for labels on which the candidates have this mean `agreement`."""
        if not self.is_significant:
            return "none"
        is_clear = self.noise > _CLEAR_RATIO * self.data and agreement > _CLEAR_AGREEMENT
        return "clear" if is_clear and not self.is_faint else "weak"

    def explain(self, structure: Structure, is_k_stated: bool) -> list[tuple[str, str]]:
        """The evidence and what to try next, as topics and lines."""
        figures = f"{self.words}, against {self.noise:.0%} in Gaussian noise of the same covariance"
        if not self.is_significant and self.data < self.noise:
            figures += ", which may be luck"
        is_best_try = not is_k_stated and not self.is_significant
        lines = [("evidence", f"{'at best, ' * is_best_try}in {self.k} clusters, {figures}")]
        if structure != "clear":
            other_k = "-k auto or another k" if is_k_stated else "a k that you expect"
            lines.append(("try", f"{other_k}, more samples, or features nearer to what matters"))
        elif not is_k_stated:
            lines.append(
                ("try", f"a k near {self.k} too: clusters often have parts, or form groups")
            )
        return lines


class TooFewSamples(Evidence):
    """No evidence: each distinct sample would be a cluster of its own."""

    @classmethod
    def of(cls, n_samples: int) -> Self:
        return cls(n_samples, "", data=1, noise=1, strength=0)

    def explain(self, structure: Structure, is_k_stated: bool) -> list[tuple[str, str]]:
        return [("evidence", "there are too few distinct samples to tell"), ("try", "more samples")]


def blob_evidence(tables: list[Coordinates], counts: Iterable[int], rng: Generator) -> Evidence:
    """The strongest evidence from k-means (Liu, Hayes, Nobel and Marron, 2008).

    In two or three dimensions even noise has few links across a cut, so graphs say little.
    """
    found = []
    for table in tables:
        table = replace(table, values=table.values[:, :_BLOB_AXES])
        draws = [table, *(table.without_clusters(rng) for _ in range(_BLOB_DRAWS))]
        for k in counts:
            data, *others = (_spread_within(draw.values, k, rng) for draw in draws)
            noise = float(np.mean(others))
            strength = np.log(noise / data) * np.sqrt(len(table.values) / k)
            words = f"k-means leaves {data:.0%} of the variance within them"
            found.append(Evidence(k, words, data, noise, float(strength), noise / data))
    return max(found, key=lambda evidence: evidence.strength)


def _spread_within(points: Floats, k: int, rng: Generator) -> float:
    """The share of the variance that k-means leaves within its clusters."""
    labels = k_means(points, k, int(rng.integers(2**31)))
    within = sum(
        np.var(points[labels == c], axis=0).sum() * np.mean(labels == c) for c in set(labels)
    )
    return float(within / np.var(points, axis=0).sum() + 1e-9)
