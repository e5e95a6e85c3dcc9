"""The labels of `auto`: the consensus of a survey's best candidates, on all samples."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.selection.cuts import Cut, agreement, best_cut, consensus, spectrum
from lglrr_cli.selection.links import Links, link
from lglrr_cli.selection.survey import Candidate, Survey, progress
from lglrr_cli.selection.verdict import Structure
from lglrr_cli.tiles import Map

_FINALISTS, _LINK_COUNTS, _VOTING_SHARE = 10, (4, 7, 12), 2 / 3
# Linking takes quadratic time, so past this many samples there are fewer finalists, down to 2.
_SAMPLES_FOR_ALL_FINALISTS = 8000
_SPARE_EIGENVECTORS = 2


class _Vote(NamedTuple):
    candidate: Candidate
    cut: Cut
    merit: float


@dataclass(frozen=True)
class Choice:
    """`voters` has the candidate of each cut that had a vote, the best first."""

    labels: Ints
    agreement: Floats
    voters: list[Candidate]
    structure: Structure
    explanation: list[tuple[str, str]]


def choose(survey: Survey, n_clusters: int | Literal["auto"], seed: int, map: Map) -> Choice:
    n, evidence = survey.n_samples, survey.evidence
    k = evidence.count if n_clusters == "auto" else n_clusters
    if k in (1, n):
        labels, shares, voters = np.arange(n) % k, np.ones(n), []
    else:
        votes = _best_votes(survey, k, seed, map)
        labelings, voters = [vote.cut.labels for vote in votes], [vote.candidate for vote in votes]
        labels = consensus(labelings, k)
        shares = agreement(labels, labelings, k)
    structure = evidence.structure(shares.mean())
    lines = evidence.explain(structure, is_k_stated=n_clusters != "auto")
    if voters:
        ways = _commonest([voter.way for voter in voters])
        lines[1:1] = [
            (
                "chose",
                f"a consensus of {len(voters)} graphs, which agree {shares.mean():.0%}: {ways}",
            ),
            ("scaled", _commonest([voter.scaling.words for voter in voters])),
        ]
    return Choice(labels, shares, voters, structure, lines)


def _commonest(words: list[str]) -> str:
    return "; ".join(f"{word} ({count})" for word, count in Counter(words).most_common(3))


def _best_votes(survey: Survey, k: int, seed: int, map: Map) -> list[_Vote]:
    """Each finalist cuts a few graphs of all samples, and the better two thirds have a vote."""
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
    votes = votes[: round(_VOTING_SHARE * len(votes))]
    if votes[0].cut.leak < 1e-9:  # The best graph falls apart by itself, and others would blur it.
        votes = [vote for vote in votes if vote.cut.leak < 1e-9]
    return votes


def _vote(k: int, seed: int, work: tuple[Candidate, Links, int]) -> _Vote:
    candidate, links, count = work
    graph = links.graph(count)
    cut = best_cut(graph, spectrum(graph, k + _SPARE_EIGENVECTORS, seed)[1], k)
    return _Vote(candidate, cut, candidate.merit(graph, cut))
