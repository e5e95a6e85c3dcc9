"""`auto` from start to finish: views, candidates, ranking, consensus and verdict."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from math import isqrt
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.auto.candidates import Candidate, Linked, link, on_all_rows, ranked, varied
from lglrr_cli.auto.counting import likeliest_count, most_clusters
from lglrr_cli.auto.mixture import MIXTURE_AXES, true_mixture
from lglrr_cli.auto.sampling import covering_sample, observations
from lglrr_cli.auto.verdict import Evidence, Structure, weigh_evidence
from lglrr_cli.auto.views import NARROW, Scaling, as_rows, for_mixture, loosened, tables
from lglrr_cli.neighbours.search import is_exact
from lglrr_cli.prediction.reference import Reference, mixture_reference
from lglrr_cli.solvers.mixture import Mixture
from lglrr_cli.spectral.cuts import agreement, consensus
from lglrr_cli.support.progress import progress
from lglrr_cli.support.tiles import Map

# The candidates see this many samples, and the mixture and the verdict this many of those. With
# many clusters there are more.
_SAMPLE, _OBSERVATIONS = 2500, 700
# The best few vote, but none that is far behind: poor cuts share their mistakes.
_VOTERS, _MARGIN = 8, 0.25


@dataclass(frozen=True)
class Choice:
    """The labels of `rows` come from the `voters`, the best first, or from one's `mixture`."""

    labels: Ints
    confidence: Floats
    evidence: Evidence
    voters: list[Candidate] = field(default_factory=list)
    mixture: Mixture | None = None
    rows: Matrix = None

    @property
    def structure(self) -> Structure:
        return self.evidence.structure(self.confidence.mean())

    def references(self, labels: Ints) -> list[Reference]:
        """What new rows are compared with: the views that had most votes, each in its own way."""
        if self.mixture:
            view = loosened(self.voters[0].scaling.whole)
            return [mixture_reference(self.rows, view, self.mixture, self.labels, labels)]
        votes = Counter((one.scaling.whole, one.kind == "regression") for one in self.voters)
        ways = [(loosened(view), by_angle) for (view, by_angle), _ in votes.most_common(2)]
        if not is_exact(len(labels)):  # Each costs a search for the neighbours of all samples.
            ways = ways[:1]
        elif ways and self.rows.shape[1] > NARROW:
            # Among many columns all distances are alike, and only angles show what is foreign.
            ways.append((replace(ways[0][0], centre=None, axes=None, unit=True), True))
        return [
            Reference(view(self.rows), labels, "angle" if by_angle else "distance", view)
            for view, by_angle in ways
        ]

    def explain(self, is_k_stated: bool) -> list[tuple[str, str]]:
        lines = self.evidence.explain(self.structure, is_k_stated)
        if self.mixture:
            most = self.mixture.is_used.sum(axis=1).max()
            parts = f"subspaces, of dimension up to {most}" if most else "round blobs"
            lines.append(("chose", f"a mixture of {parts}"))
        elif self.voters:
            kinds = _commonest([one.kind for one in self.voters])
            lines.append(("chose", f"a consensus, {self.confidence.mean():.0%} agreed: {kinds}"))
            lines.append(("scaled", _commonest([one.scaling.words for one in self.voters])))
        elif self.evidence.is_significant:
            lines[:2] = [("try", f"-k {self.evidence.k}, as one cluster hides this structure")]
        return lines


class Survey(NamedTuple):
    """All `rows`, and the `tables` and graphs of those in the `sample`."""

    rows: Matrix
    sample: Ints
    tables: list[list[Scaling]]
    linked: list[Linked]


def choose(
    points: Matrix,
    weights: Floats,
    n_clusters: int | Literal["auto"],
    seed: int,
    map: Map,
    of_sets: bool = False,
) -> Choice:
    """For distinct rows or bases, each of which stands for `weights` samples.

    Points `of_sets` get no mixture: they lie on a curved sheet, whose pieces would pass for flat.
    """
    n, rng = points.shape[0], np.random.default_rng(seed)
    stated = None if n_clusters == "auto" or n_clusters == 1 else n_clusters
    if n < 3 or n == stated:
        return Choice(np.arange(n) * bool(stated), np.ones(n), Evidence(n))

    # Views, and the graphs of each.
    rows, sample, tables, linked = survey(points, weights, stated, seed, map)
    k, own = stated or likeliest_count(linked, map), weights[sample]

    # Candidates, their ranking, and the consensus of the best.
    candidates = ranked(linked, own, k, seed, map)
    voters = [one for one in candidates[:_VOTERS] if one.score > candidates[0].score - _MARGIN]
    labels = consensus([one.labels for one in voters], k)

    # A mixture of subspaces wins where it truly fits.
    observe = partial(_observed, rows[sample], own, max(_OBSERVATIONS, 12 * k), rng)
    mixture, thickness = None, 1.0
    if points.ndim == 2 and not of_sets:
        positions, observed = observe(plain := for_mixture(tables), labels)
        starts = [one[positions] for one in (labels, *varied(candidates))]
        if fit := true_mixture(observed, k, starts, seed, only_thin=voters[0].is_apart):
            mixture, thickness = _in_whole_view(fit[0], plain), fit[1]
            labels = mixture.probabilities(plain.whole(rows[sample])).argmax(axis=0)

    # The verdict, from the first table that shows the clusters, which the winner's is likeliest to.
    for table in sorted(tables, key=lambda table: all(s is not voters[0].scaling for s in table)):
        _, observed = observe(table[0], labels)
        evidence = weigh_evidence(observed, k, seed, thickness, voters[0].is_apart)
        if evidence.is_significant:
            break
    if not stated and (n_clusters == 1 or not evidence.is_significant):
        return Choice(np.zeros(n, np.int64), np.ones(n), evidence)

    # Labels for all samples.
    if mixture and len(set(labels)) == k:
        posteriors = mixture.probabilities(plain.whole(rows))
        winner = Candidate(plain, "mixture", posteriors.argmax(axis=0))
        return Choice(winner.labels, posteriors.max(axis=0), evidence, [winner], mixture, rows)
    if len(sample) < n:
        voters = on_all_rows(voters, rows, sample, weights, seed, map)
    labels = consensus(labelings := [one.labels for one in voters], k)
    return Choice(labels, agreement(labels, labelings, k), evidence, voters, rows=rows)


def survey(points: Matrix, weights: Floats, k: int | None, seed: int, map: Map) -> Survey:
    """Without `k`, the graphs have enough eigenvectors for any number that may be found."""
    n = points.shape[0]
    sample = covering_sample(points, max(_SAMPLE, 10 * (k or 0)), np.random.default_rng(seed))
    rows = as_rows(points, sample, map)
    found = tables(rows[sample], k or min(isqrt(n), 10), points.ndim == 2, map)
    scalings = [scaling for table in found for scaling in table]
    work = partial(link, weights[sample], k or 2, k or most_clusters(len(sample)), seed)
    linked = progress(map(work, scalings), len(scalings), "trying views")
    return Survey(rows, sample, found, list(linked))


def _observed(
    rows: Matrix, weights: Floats, size: int, rng: Generator, plain: Scaling, labels: Ints
) -> tuple[Ints, Floats]:
    """`observations` of a narrow table's columns, or of a wide one's leading axes."""
    count = max(MIXTURE_AXES, 4 * (labels.max() + 1))
    columns = plain.whole(rows) if rows.shape[1] <= NARROW else plain.points[:, :count]
    return observations(columns, weights, labels, size, rng)


def _in_whole_view(mixture: Mixture, plain: Scaling) -> Mixture:
    """From the coordinates of `_observed`. Sparse rows keep their own origin in that view."""
    view: Any = plain.view
    if len(view.axes) <= NARROW:
        return mixture
    mean = view.centre if view.scale is None else view.centre / view.scale
    origin = mean if plain.whole.centre is None else 0
    return mixture.embedded(view.axes[:, : mixture.means.shape[1]], origin)


def _commonest(words: list[str]) -> str:
    return "; ".join(f"{word} ({count})" for word, count in Counter(words).most_common(3))
