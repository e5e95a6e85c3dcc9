"""Mean ranks and paired tests. `scores` has a column a method, and a row for each thing paired.

The tests are those of Demšar, "Statistical comparisons of classifiers over multiple data sets",
JMLR 7, 2006.
"""

from dataclasses import dataclass
from itertools import combinations
from math import ceil, comb, log2, sqrt

import numpy as np
import pandas as pd
from scipy import stats

from lglrr_cli.arrays import Floats
from lglrr_cli.experiment.comparison.tuning import DIGITS

LEVEL = 0.05
# Friedman's and Nemenyi's tests are approximations for many data sets.
_LEAST_FOR_FRIEDMAN = 5
_MOST_ENUMERATED = 13


@dataclass(frozen=True)
class PairedTest:
    """`p_values` has one for each pair of methods, corrected for the number of pairs."""

    name: str
    count: int
    ranks: pd.Series
    p_values: pd.DataFrame
    friedman_p: float | None = None
    critical_difference: float | None = None

    def differ(self, one: str, other: str) -> bool:
        return bool(self.p_values.loc[one, other] < LEVEL)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """1 is the best, and methods that tie share their ranks."""
    return scores.round(DIGITS).rank(axis=1, ascending=False).mean()


def least_draws(n_methods: int) -> int:
    """With fewer, not even a method that always wins could pass `wilcoxon_holm`."""
    return ceil(log2(2 * max(comb(n_methods, 2), 1) / LEVEL))


def least_datasets(n_methods: int) -> int:
    return least_draws(n_methods) if n_methods < 3 else _LEAST_FOR_FRIEDMAN


def over_draws(scores: pd.DataFrame) -> PairedTest | None:
    count, k = scores.shape
    return wilcoxon_holm(scores) if k > 1 and count >= least_draws(k) else None


def over_datasets(scores: pd.DataFrame) -> PairedTest | None:
    """Nemenyi's test, because Wilcoxon's would need more data sets than most papers have."""
    count, k = scores.shape
    if k < 3:
        return over_draws(scores)
    return friedman_nemenyi(scores) if count >= least_datasets(k) else None


def wilcoxon_holm(scores: pd.DataFrame) -> PairedTest:
    pairs = list(combinations(scores, 2))
    gaps = [(scores[one] - scores[other]).round(DIGITS).to_numpy() for one, other in pairs]
    plain = np.array([_wilcoxon(gap[gap != 0]) for gap in gaps])
    p_values = pd.DataFrame(1.0, scores.columns, scores.columns)
    for (one, other), p in zip(pairs, holm(plain), strict=True):
        p_values.loc[one, other] = p_values.loc[other, one] = p
    return PairedTest("Wilcoxon-Holm", len(scores), mean_ranks(scores), p_values)


def _wilcoxon(gaps: Floats) -> float:
    if len(gaps) < 2:
        return 1.0
    if len(gaps) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(gaps).pvalue)
    # `wilcoxon` gives the same, but ranks each pattern of signs anew: half a second a pair.
    signed_ranks = np.sign(gaps) * stats.rankdata(np.abs(gaps))
    return float(stats.permutation_test([signed_ranks], np.sum, permutation_type="samples").pvalue)


def holm(p_values: Floats) -> Floats:
    order = p_values.argsort()
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


def friedman_nemenyi(scores: pd.DataFrame) -> PairedTest:
    """No pair differs unless Friedman's test finds a difference, so no p-value is below its own."""
    (count, k), ranks, values = scores.shape, mean_ranks(scores), scores.round(DIGITS).to_numpy()
    all_tie = not np.ptp(values, axis=1).any()
    overall = 1.0 if all_tie else float(stats.friedmanchisquare(*values.T).pvalue)
    gaps = np.abs(np.subtract.outer(ranks.to_numpy(), ranks.to_numpy()))
    error = sqrt(k * (k + 1) / (12 * count))
    pairwise = stats.studentized_range.sf(gaps / error, k, np.inf)
    p_values = pd.DataFrame(np.maximum(pairwise, overall), scores.columns, scores.columns)
    critical = float(stats.studentized_range.ppf(1 - LEVEL, k, np.inf)) * error
    return PairedTest("Friedman-Nemenyi", count, ranks, p_values, overall, critical)
