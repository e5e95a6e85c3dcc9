"""Stretches of a recording into scenes.

Each stretch is linked to those that look most like it, or as a method linked its windows. Dynamic
programming cuts the time axis into the pieces that keep the most links within them. Ward's rule
then joins the pieces, more readily where links tie them or they touch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.linalg import unit_rows
from lglrr_cli.neighbours.graphs import neighbour_graph
from lglrr_cli.neighbours.search import NeighbourSearch

# Looks are averaged over so many frames, which evens out flicker and the phase of a movement.
_AVERAGED = 9
# A stretch is linked to this share of all, which is a part of even a small scene.
_LINKED_SHARE = 1 / 20
# Pieces that touch cost this many times less to join. Without a stated k nothing forces a scene's
# parts together, so that counts for more.
_TOUCHING, _TOUCHING_FOR_ANY_K = 2, 4
# So do pieces that are tied: by this factor once the links between them are this share of those
# within them. Sharing a shot adds to that, as the two ends of a pan may look unlike.
_TIED, _TIED_IN_A_SHOT = (20, 0.4), (10, 0.3)
# Many pieces always fit the graph a little better. The fewest that reach this share of the best do.
_GOOD_ENOUGH = 0.85
# Joining takes time cubic in the pieces.
MOST_PIECES = 300
# Without a stated k, the pieces are sized for so many scenes.
USUAL_SCENES = 5
# Without a stated k, pieces that cost less than this to join are one scene. Beyond a weight of
# `_LONG` frames, more are no further evidence, as they repeat one another.
_SAME_SCENE, _LONG = 7, 100
# The structure is clear if one more join would cost this many times as much as any that was made.
_CLEAR_LEAD = 3


class Stretches(NamedTuple):
    """In order of time, a few frames each: their mean look, their number, and which shot and which
    run of frames without a gap they lie in. Without a method's `links`, the looks give them."""

    looks: Floats
    lengths: Ints
    shots: Ints
    runs: Ints
    links: Floats | None = None


class Scenes(NamedTuple):
    """Each stretch's scene. No join that made them cost over `within`, and the next would cost
    `between`, or `evidence` if long pieces count as no longer than `_LONG`."""

    labels: Ints
    within: float
    between: float
    evidence: float

    @property
    def structure(self) -> Structure:
        if not self.labels.any():
            return "none"
        return "clear" if self.between > _CLEAR_LEAD * self.within else "weak"

    def explain(self, is_k_stated: bool) -> list[tuple[str, str]]:
        """The evidence and what to try next, as topics and lines."""
        if not self.labels.any():
            return [("evidence", "it all looks like one scene"), ("try", "a k that you expect")]
        lines = []
        if self.within:
            lead = f"{self.between / self.within:.1f} times as much"
            lines.append(("evidence", f"the two most alike scenes differ {lead} as parts of one"))
        if self.structure == "weak" or not is_k_stated:
            lines.append(("try", f"a k near {self.labels.max() + 1} too: scenes often have parts"))
        return lines


def find_scenes(stretches: Stretches, k: int | None, shortest: int) -> Scenes | None:
    """No piece has under `shortest` frames. None if that leaves no room for k scenes."""
    expected = k or USUAL_SCENES
    graph = _graph(stretches, np.unique(stretches.shots, return_index=True)[1])
    cuttings = list(_cuttings(graph, stretches, shortest))
    if not cuttings or len(cuttings[-1]) < (k or 1):
        return None
    # Scenes may come back any number of times, so ever more pieces are tried.
    wanted, tries = max(2 * max(expected, USUAL_SCENES), len(cuttings[0]) + expected // 2), []
    for starts in cuttings:
        if len(starts) >= wanted or starts is cuttings[-1]:
            tries.append(list(_joins(stretches, starts, k)))
            wanted *= 2
    fits = np.array([_association(graph, joins[-expected:][0].labels) for joins in tries])
    joins = tries[np.argmax(fits >= _GOOD_ENOUGH * fits.max())]
    return joins[-k] if k else next(one for one in joins if one.evidence > _SAME_SCENE)


def embedding(links: Floats, k: int) -> Floats:
    """Looks for stretches of which only the links are known. Past the first k, eigenvectors still
    tell apart scenes that a cut without regard to time would mix."""
    values, vectors = np.linalg.eigh(_normalised(links))
    return unit_rows((vectors * values)[:, -2 * k :])


def _normalised(links: Floats) -> Floats:
    scales = links.sum(axis=1) ** -0.5
    return links * scales * scales[:, None]


def _graph(stretches: Stretches, starts: Ints) -> Floats:
    links = stretches.links
    return _normalised(_nearest_looks(stretches, starts) if links is None else links)


def _nearest_looks(stretches: Stretches, starts: Ints) -> Floats:
    """Links between looks that are averaged within the parts that have these `starts`."""
    width = max(round(_AVERAGED / stretches.lengths.max()), 1)
    parts = np.split(stretches.looks, starts[1:])
    looks = np.vstack([uniform_filter1d(part, width, axis=0) for part in parts])
    count = int(np.ceil(_LINKED_SHARE * len(looks)))
    nearest = NeighbourSearch(looks, "distance").among_themselves(count).indices
    # Squared, a one-sided link counts little: a short scene's would all lead out of it.
    return neighbour_graph(nearest).toarray() ** 2 + np.eye(len(looks))


def _cuttings(graph: Floats, stretches: Stretches, shortest: int) -> Iterator[Ints]:
    """For each possible number of pieces, the starts of those with the most links a stretch."""
    n, shots = len(graph), stretches.shots
    sums = np.pad(graph.cumsum(axis=0).cumsum(axis=1), (1, 0))
    frames, (stop, start) = np.r_[0, stretches.lengths.cumsum()], np.ogrid[: n + 1, :n]
    gains = (sums[start, start] + sums[stop, stop] - 2 * sums[:, :n]) / np.maximum(stop - start, 1)
    gains[(frames[stop] - frames[start] < shortest) | (shots[start] != shots[stop - 1])] = -np.inf
    best, last_starts = np.r_[0, np.full(n, -np.inf)], []
    for _ in range(min(MOST_PIECES, frames[-1] // shortest)):
        totals = gains + best[:n]
        last_starts.append(totals.argmax(axis=1))
        best = totals[np.arange(n + 1), last_starts[-1]]
        if best[n] > -np.inf:
            edges = [n]
            for before in reversed(last_starts):
                edges.append(before[edges[-1]])
            yield np.array(edges[:0:-1])


def _joins(stretches: Stretches, starts: Ints, k: int | None) -> Iterator[Scenes]:
    """The pieces, and what is left after each join of the cheapest two."""
    # A new graph, lest looks that were averaged across a boundary tie its two sides.
    graph = _graph(stretches, starts)
    links = np.add.reduceat(np.add.reduceat(graph, starts), starts, axis=1)
    sizes = np.add.reduceat(stretches.lengths, starts)
    sums = np.add.reduceat(stretches.looks * stretches.lengths[:, None], starts)
    follows = np.diag(np.diff(stretches.runs[starts]) == 0, 1)
    shots = stretches.shots[starts]
    # With fewer shots than scenes, some scenes change without a cut, and a shot says nothing.
    same_shot = (shots == shots[:, None]) & (shots[-1] + 1 >= (k or USUAL_SCENES))
    pairs = np.stack([sums @ sums.T, links, follows + follows.T, same_shot])
    labels, within = np.searchsorted(starts, np.arange(len(graph)), "right") - 1, 0.0
    while len(sizes) > 1:
        products, (links, touch, share_a_shot) = pairs[0] / np.outer(sizes, sizes), pairs[1:]
        distances = np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)
        ties = links / np.sqrt(np.outer(links.diagonal(), links.diagonal()))
        bonds = _bonds(ties, touch > 0, share_a_shot > 0, k)
        weights = 1 / (1 / sizes + 1 / sizes[:, None])
        costs = np.where(np.tri(len(sizes), dtype=bool), np.inf, weights * distances / bonds)
        i, j = divmod(int(costs.argmin()), len(sizes))
        yield Scenes(labels, within, costs[i, j], costs[i, j] * min(_LONG / weights[i, j], 1))
        within = max(within, costs[i, j])
        sizes[i] += sizes[j]
        pairs[:, i] += pairs[:, j]
        pairs[:, :, i] += pairs[:, :, j]
        sizes, pairs = np.delete(sizes, j), np.delete(np.delete(pairs, j, axis=1), j, axis=2)
        labels = np.where(labels == j, i, labels - (labels > j))
    yield Scenes(labels, within, np.inf, np.inf)


def _bonds(ties: Floats, touch: Array, share_a_shot: Array, k: int | None) -> Floats:
    """How many times less it costs to join each pair of pieces."""
    (factor, full), (shot_factor, shot_full) = _TIED, _TIED_IN_A_SHOT
    return (
        np.where(touch, _TOUCHING if k else _TOUCHING_FOR_ANY_K, 1)
        * factor ** np.minimum(ties / full, 1)
        * np.interp(ties * share_a_shot, [0, shot_full], [1, shot_factor])
    )


def _association(graph: Floats, labels: Ints) -> float:
    """The sum over the scenes of the share of their links that stay within them."""
    members = np.eye(labels.max() + 1)[labels]
    links = members.T @ graph @ members
    return float((links.diagonal() / links.sum(axis=1)).sum())
