"""The labels of `auto`: the consensus of a survey's best candidates, on all samples."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.selection.cuts import Cut, agreement, best_cut, consensus, spectrum
from lglrr_cli.selection.links import Links, link
from lglrr_cli.selection.survey import Candidate, Survey, progress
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
    confidence: Floats
    voters: list[Candidate]

    def describe(self) -> list[tuple[str, str]]:
        def commonest(words: list[str]) -> str:
            return "; ".join(f"{word} ({count})" for word, count in Counter(words).most_common(3))

        ways = commonest([voter.way for voter in self.voters])
        return [
            ("chose", f"the consensus of {len(self.voters)} graphs, linked by {ways}"),
            ("scaled", commonest([voter.scaling.words for voter in self.voters])),
        ]


def choose(survey: Survey, n: int, k: int, seed: int, map: Map) -> Choice:
    """Labels for all `n` samples. `k` is the survey's, or 1."""
    if k in (1, n):
        return Choice(np.arange(n) % k, np.ones(n), [])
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
    labelings = [vote.cut.labels for vote in votes]
    labels = consensus(labelings, k)
    return Choice(labels, agreement(labels, labelings, k), [vote.candidate for vote in votes])


def _vote(k: int, seed: int, work: tuple[Candidate, Links, int]) -> _Vote:
    candidate, links, count = work
    graph = links.graph(count)
    cut = best_cut(graph, spectrum(graph, k + _SPARE_EIGENVECTORS, seed)[1], k)
    return _Vote(candidate, cut, candidate.merit(graph, cut))
