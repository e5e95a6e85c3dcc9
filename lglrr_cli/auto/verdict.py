"""Whether there are clusters, by comparison with one cloud of the same shape.

The cloud has the data's correlations, and each of its columns has the single-peaked distribution
nearest to the data's (as in UNPaC, by Helgeson, Vock and Bair). So skew and flatness are no sign.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from lglrr_cli.arrays import Floats
from lglrr_cli.auto.graphs import by_distance, by_regression
from lglrr_cli.linalg import principal_axes, squared_lengths, unit_rows
from lglrr_cli.solvers.kmeans import between_scatter, k_means
from lglrr_cli.spectral.cuts import LEAST_CUT_RATIO, Spectrum, best_cut

Structure = Literal["clear", "weak", "none"]
# The topics of an explanation that hold figures, and not plain advice.
DETAILS = ("evidence", "chose", "scaled")

# Single clouds of many shapes stay below this strength.
_SIGNIFICANT = 4.0
# Only graphs give more, so that strengths can be compared between features of the same samples.
_FIRM = 2 * _SIGNIFICANT
# Below this, which graph cuts best is a matter of luck.
_FAINT = 5
# Clear clusters are twice as well separated as the cloud's, and nearly all labels are sure.
_CLEAR_LEAD, _CLEAR_CONFIDENCE = 2, 0.92


class Evidence(NamedTuple):
    """k clusters are `lead` times as well separated as chance would have them.

    `strength` is the logarithm of that, in units of how far luck moves it. `reason` says it in
    plain words, and `figures` in numbers. `graph_strength` is that of the graphs alone, which has
    no ceiling.
    """

    k: int
    lead: float = 1
    strength: float = 0
    reason: str = ""
    figures: str = ""
    graph_strength: float = 0

    @classmethod
    def of(cls, k: int, measure: str, data: float, cloud: float, luck: float) -> "Evidence":
        """From a measure that is small for good clusters, and the spread of its logarithm."""
        lead = (cloud + LEAST_CUT_RATIO) / (data + LEAST_CUT_RATIO)
        reason = f"{lead:.{0 if lead > 3 else 1}f} times better than in random data"
        figures = f"{measure} is {data:.0%}, against {cloud:.0%} in one cloud of the same shape"
        return cls(k, lead, float(np.log(lead) / luck), reason, figures)

    @property
    def is_significant(self) -> bool:
        return self.strength > _SIGNIFICANT

    @property
    def is_faint(self) -> bool:
        return self.graph_strength < _FAINT

    @property
    def is_well_separated(self) -> bool:
        return self.is_significant and self.lead > _CLEAR_LEAD

    def structure(self, confidence: float = 1) -> Structure:
        if not self.is_significant:
            return "none"
        return "clear" if self.is_well_separated and confidence > _CLEAR_CONFIDENCE else "weak"

    def explain(self, structure: Structure, is_k_stated: bool) -> list[tuple[str, str]]:
        """The reason in a sentence, what to try next, and the figures, as topics and lines."""
        if not self.figures:
            return [("why", "There are too few distinct samples to tell."), ("try", "more samples")]
        reasons = {
            "clear": f"The {self.k} clusters are well separated: {self.reason}.",
            "weak": f"The {self.k} clusters are more than chance, but they overlap.",
            "none": "Random data of the same shape splits about as well.",
        }
        lines = [("why", reasons[structure])]
        if structure != "clear":
            other_k = "-k auto or another k" if is_k_stated else "a k that you expect"
            lines.append(("try", f"{other_k}, more samples, or features nearer to what matters"))
        elif not is_k_stated:
            lines.append(("try", f"a k near {self.k} too: clusters often have parts"))
        return [*lines, ("evidence", f"in {self.k} clusters, {self.figures}")]


def weigh_evidence(rows: Floats, k: int, seed: int, thickness: float, is_apart: bool) -> Evidence:
    """From measures for blobs, for sheets and for subspaces.

    Graphs miss planes that cross and tiny far groups. A true mixture's `thickness`, and a winner
    that `is_apart`, tell of those.
    """
    clouds = map(_leading_axes, _clouds(rows, np.random.default_rng(seed)))
    data, some = _leading_axes(rows), list(islice(clouds, 4))
    found = _by_graphs(data, some[:2], k, seed)
    graph_strength = max(one.strength for one in found)
    if thickness < 0.01:  # No cloud is that thin.
        times = thickness**-0.5
        nearer = f"samples lie {times:,.0f} times nearer to their subspace than to another"
        found.append(Evidence(k, 1 / thickness, _FIRM, nearer, nearer))
    if is_apart:
        far = "they lie far apart, with no links between them"
        found.append(Evidence(k, 1 / LEAST_CUT_RATIO, _FIRM, far, far))
    if not any(one.is_significant for one in found):
        some += islice(clouds, 12)  # Their spread now decides.
    found.append(_by_k_means(data, some, k, seed))
    strongest = max(found, key=lambda one: one.strength)
    significant = [one for one in found if one.is_significant]
    best = max(significant, key=lambda one: one.lead, default=strongest)
    return best._replace(strength=strongest.strength, graph_strength=graph_strength)


def _by_graphs(data: Floats, clouds: list[Floats], k: int, seed: int) -> list[Evidence]:
    def ratio(kind: str, points: Floats) -> float:
        if kind == "regression":
            graph = by_regression(unit_rows(points), np.ones(len(points)), k)
        else:
            graph = by_distance(points, np.ones(len(points)), k)[-1]
        return float(best_cut(Spectrum.of(graph.matrix, k + 1, seed), k, 1).ratio)

    found = []
    for kind in ("neighbour", "regression")[: 1 + (data.shape[1] > 2)]:
        cloud = float(np.mean([ratio(kind, one) for one in clouds]))
        luck = (len(data) * cloud + 1) ** -0.5  # It acts on the samples at the clusters' borders.
        measure = f"the weight of {kind} links that cross, relative to random labels,"
        found.append(Evidence.of(k, measure, ratio(kind, data), cloud, luck))
    return found


def _by_k_means(data: Floats, clouds: list[Floats], k: int, seed: int) -> Evidence:
    """On the k leading axes, in which the means lie (Liu, Hayes, Nobel and Marron, 2008)."""
    count = min(k, 10)  # Many small clusters are a matter for the graphs.

    def within(points: Floats) -> float:
        explained = between_scatter(points, k_means(points, count, seed, starts=2))
        return max(1 - explained / squared_lengths(points).sum(), 1e-9)

    own, others = within(data[:, :count]), np.log([within(one[:, :count]) for one in clouds])
    luck = np.hypot(others.std(ddof=1), 0.2 / np.sqrt(len(data)))  # A few may be alike by chance.
    measure = "the share of the variance that k-means leaves"
    found = Evidence.of(k, measure, own, float(np.exp(others.mean())), luck)
    return found._replace(strength=min(found.strength, _FIRM))


def _leading_axes(rows: Floats) -> Floats:
    """With the farthest tenth pulled in, or each row of a heavy tail would take an axis."""
    centred = rows - np.median(rows, axis=0)
    lengths = np.sqrt(squared_lengths(centred))
    centred /= np.maximum(lengths / (np.quantile(lengths, 0.9) or np.inf), 1)[:, None]
    centred -= centred.mean(axis=0)
    return centred @ principal_axes(centred, 50)[0]  # Later axes would blur the graphs' distances.


def _clouds(rows: Floats, rng: Generator) -> Iterator[Floats]:
    """Gaussian draws with the correlations of the rows' ranks, ranked into their distributions."""
    n = len(rows)
    scores = ndtri((rows.argsort(axis=0).argsort(axis=0) + 0.5) / n)
    factor = np.linalg.qr(scores, mode="r")[: n - 1]
    values = np.column_stack([_single_peaked(column) for column in np.sort(rows, axis=0).T])
    while True:
        noise = rng.normal(size=(n, len(factor)))
        draw = np.linalg.qr(noise - noise.mean(axis=0)).Q @ factor
        cloud = np.empty_like(values)
        np.put_along_axis(cloud, draw.argsort(axis=0), values, axis=0)
        yield cloud


def _single_peaked(values: Floats) -> Floats:
    """Sorted values whose gaps fall up to the densest place, and rise after it."""
    gaps, quarter = np.diff(values), len(values) // 4 + 1
    peak = int(np.argmin(values[quarter:] - values[:-quarter])) + quarter // 2
    before = isotonic_regression(gaps[:peak], increasing=False).x if peak else []
    after = isotonic_regression(gaps[peak:]).x if peak < len(gaps) else []
    return values[0] + np.r_[0, before, after].cumsum()
