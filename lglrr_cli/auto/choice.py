"""The labels of `auto`: the consensus of a survey's best candidates, on all samples."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.auto.links import Links, link
from lglrr_cli.auto.survey import Candidate, Survey
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.spectral.cuts import Cut, Spectrum, agreement, best_cut, consensus
from lglrr_cli.support.progress import progress
from lglrr_cli.support.tiles import Map

_FINALISTS, _LINK_COUNTS = 8, (4, 7, 12)
# Linking takes most of the time, so past this many samples there are fewer finalists, down to 2.
_SAMPLES_FOR_ALL_FINALISTS = 8000
_SPARE_EIGENVECTORS = 3
_NO_LEAK = 0.001


class _Vote(NamedTuple):
    candidate: Candidate
    cut: Cut
    merit: float
    recall: float | None


class Fallback(NamedTuple):
    """A named method's labels, which take the place of the consensus."""

    method: str
    labels: Ints


@dataclass(frozen=True)
class Choice:
    """`voters` has the candidate of each cut that had a vote, the best first."""

    labels: Ints
    agreement: Floats
    voters: list[Candidate]
    structure: Structure
    explanation: list[tuple[str, str]]
    recall: float | None = None
    """The lowest among the voters' searches for neighbours, if those were approximate."""


def choose(
    survey: Survey,
    n_clusters: int | Literal["auto"],
    seed: int,
    map: Map,
    fallback: Fallback | None = None,
) -> Choice:
    n, evidence = survey.n_samples, survey.evidence
    k = evidence.n_clusters if n_clusters == "auto" else n_clusters
    if 1 < k < n:
        votes = _best_votes(survey, k, seed, map)
        labelings, voters = [vote.cut.labels for vote in votes], [vote.candidate for vote in votes]
        labels = fallback.labels if fallback else consensus(labelings, k)
        shares = agreement(labels, labelings, k)
        chosen = _describe(voters, shares.mean(), fallback)
        recall = min((vote.recall for vote in votes if vote.recall is not None), default=None)
    else:
        labels = np.zeros(n, np.int64) if k == 1 else np.arange(n)
        shares, voters, chosen, recall = np.ones(n), [], [], None
    structure = evidence.structure(shares.mean())
    figures, *advice = evidence.explain(structure, is_k_stated=n_clusters != "auto")
    if n_clusters == 1 and evidence.is_significant:
        advice = [("try", f"-k {evidence.k}, as one cluster hides this structure")]
    return Choice(labels, shares, voters, structure, [figures, *chosen, *advice], recall)


def _describe(
    voters: list[Candidate], share: float, fallback: Fallback | None
) -> list[tuple[str, str]]:
    graphs = f"{len(voters)} graphs agree {share:.0%}"
    if fallback:
        why = "as the evidence is too faint to choose by"
        return [("chose", f"{fallback.method}, {why}; {graphs}")]
    return [
        ("chose", f"a consensus; {graphs}: {_commonest([one.way for one in voters])}"),
        ("scaled", _commonest([one.scaling.words for one in voters])),
    ]


def _commonest(words: list[str]) -> str:
    return "; ".join(f"{word} ({count})" for word, count in Counter(words).most_common(3))


def _best_votes(survey: Survey, k: int, seed: int, map: Map) -> list[_Vote]:
    """Each finalist cuts a few graphs of all samples, and the better half has a vote."""
    n = survey.n_samples
    count = int(np.clip(_FINALISTS * _SAMPLES_FOR_ALL_FINALISTS // n, 2, _FINALISTS))
    finalists = survey.candidates[: min(count, len(survey.candidates) // 3)]
    scalings = list(dict.fromkeys(finalist.scaling for finalist in finalists))
    votes: list[_Vote] = []
    for scaling in progress(scalings, len(scalings), "linking all samples"):
        own = [finalist for finalist in finalists if finalist.scaling == scaling]
        points = survey.tables[scaling.zscore].points(scaling)
        links = link(points, [one.way for one in own], map, crowding=n / survey.sample_size)
        counts = sorted({min(count, 2 * n // k) for count in _LINK_COUNTS})
        work = [(one, links[one.way], count) for one in own for count in counts]
        votes += map(partial(_vote, k, seed), work)

    votes.sort(key=lambda vote: -vote.merit)
    better = votes[: (len(votes) + 1) // 2]
    # Cuts that leak can share a mistake, and must not outvote the best if those do not. One or two
    # may be clean by luck, as a thin graph breaks at chance gaps.
    if all(vote.cut.leak < _NO_LEAK for vote in better[:3]):
        return [vote for vote in better if vote.cut.leak < _NO_LEAK]
    return better


def _vote(k: int, seed: int, work: tuple[Candidate, Links, int]) -> _Vote:
    candidate, links, count = work
    graph = links.graph(count)
    cut = best_cut(Spectrum.of(graph, k + _SPARE_EIGENVECTORS, seed), k, _SPARE_EIGENVECTORS, seed)
    return _Vote(candidate, cut, candidate.merit(graph, cut), links.recall)
