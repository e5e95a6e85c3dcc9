"""Trying every scaling with every way of linking, on a sample and on noise made to resemble it."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.auto.counting import likeliest_count
from lglrr_cli.auto.links import BY_ANGLE, BY_DISTANCE, link
from lglrr_cli.auto.scalings import SCALINGS, Coordinates, Scaling, as_table
from lglrr_cli.auto.verdict import Evidence, TooFewSamples, blob_evidence
from lglrr_cli.errors import InputError
from lglrr_cli.neighbours.graphs import component_numbers
from lglrr_cli.spectral.cuts import LEAST_LEAK, Cut, Spectrum, best_cut
from lglrr_cli.support.progress import progress
from lglrr_cli.support.tiles import Map

MOST_CLUSTERS = 50
_SAMPLE, _SAMPLE_A_CLUSTER, _SAMPLE_FOR_AXES = 1200, 25, 2500
_LINKS, _LINKS_FOR_COUNTING = 7, 5
# Noise is drawn again, up to 3 times, until it has this many samples: few leak by luck.
_NOISE_SAMPLES = 1000
_STRAY_DISTANCE, _MOST_STRAYS = 10, 4


class Candidate(NamedTuple):
    """A scaling with a way of linking, and the mean cost of its cuts of noise."""

    scaling: Scaling
    way: str
    noise_cost: float

    def merit(self, graph: Matrix, cut: Cut) -> float:
        """The logarithm of how many times cleaner than noise the cut is."""
        merit = self.noise_cost - cut.cost
        # More parts than clusters can be joined in any way without a leak.
        is_arbitrary = cut.leak < 0.01 and component_numbers(graph).max() > cut.labels.max()
        return merit / 2 if is_arbitrary else merit


@dataclass(frozen=True)
class Survey:
    """The `evidence` for clusters, and the `candidates` for its number of them, the best first.

    `tables` has the coordinates of all samples, by whether their columns are z-scored.
    """

    tables: dict[bool, Coordinates]
    n_samples: int
    sample_size: int
    candidates: list[Candidate]
    evidence: Evidence


def survey(points: Matrix, n_clusters: int | Literal["auto"], seed: int, map: Map) -> Survey:
    """For dense or sparse rows, or bases. For one cluster or "auto", k is the likeliest from 2."""
    n, rng = points.shape[0], np.random.default_rng(seed)
    stated = None if n_clusters in ("auto", 1) else int(n_clusters)
    order = rng.permutation(n)
    if n < 3 or n == stated:
        return Survey({}, n, n, [], TooFewSamples.of(n))
    tables = _tables(points, np.sort(order[:_SAMPLE_FOR_AXES]), map)
    sample = np.sort(order[: max(_SAMPLE, _SAMPLE_A_CLUSTER * (stated or 0))])
    if len(sample) > 2 * (stated or 0):
        sample = sample[~_are_strays(tables[False].values[sample])]
    draws = [{zscore: table.take(sample) for zscore, table in tables.items()}]
    for _ in range(np.clip(_NOISE_SAMPLES // len(sample), 1, 3)):
        draws.append({zscore: table.without_clusters(rng) for zscore, table in draws[0].items()})

    scalings = [scaling for scaling in SCALINGS if scaling.zscore in tables]
    count = min(_LINKS, len(sample) // stated) if stated else _LINKS_FOR_COUNTING
    most = stated or int(np.clip(len(sample) // 3, 2, MOST_CLUSTERS))
    work = [(scaling, draw[scaling.zscore]) for scaling in scalings for draw in draws]
    made = progress(map(partial(_graphs, count, most + 1, seed), work), len(work), "trying views")
    graphs: dict[tuple[Scaling, str], list[Spectrum]] = {}  # The sample's, then those of noise.
    for (scaling, _), by_way in zip(work, made, strict=True):
        for way, graph in by_way.items():
            graphs.setdefault((scaling, way), []).append(graph)

    # At unit length a plane is a circle, whose chance gaps would pass for clusters.
    trusted = [one for one in scalings if not one.unit or len(tables[one.zscore].spreads) > 2]
    spectra = [own for (scaling, _), own in graphs.items() if scaling in trusted]
    k = stated or likeliest_count(draws[0][False].values, spectra, map)
    candidates, evidence = _judged(graphs, trusted, k, map)
    if evidence.is_faint:
        counts = [k] if stated or evidence.is_significant else range(2, min(most, 10) + 1)
        blobs = blob_evidence(list(draws[0].values()), counts, rng)
        if blobs.is_significant and blobs.strength > evidence.strength:
            candidates, evidence = _judged(graphs, trusted, blobs.k, map)[0], blobs
    return Survey(tables, n, len(sample), candidates, evidence)


def _tables(points: Matrix, sample: Ints, map: Map) -> dict[bool, Coordinates]:
    """Z-scores suit neither bases nor sparse counts, whose rare columns they would blow up."""
    has_columns = points.ndim == 2 and not sparse.issparse(points)
    rows = points if has_columns else as_table(points, sample, map)
    choices = [False, True] if has_columns else [False]
    tables = dict(zip(choices, map(partial(Coordinates.of, rows, sample), choices), strict=True))
    if not all(table.spreads.size for table in tables.values()):
        raise InputError("all samples are alike, so any labels would be arbitrary")
    return tables


def _are_strays(rows: Floats) -> Array:
    """Far samples too few for a cluster, as from typing slips, which would distort the noise."""
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    is_far = distances > _STRAY_DISTANCE * np.median(distances)
    return is_far & (is_far.sum() <= min(_MOST_STRAYS, len(rows) // 20))


def _graphs(
    links: int, eigenvalues: int, seed: int, work: tuple[Scaling, Coordinates]
) -> dict[str, Spectrum]:
    scaling, table = work
    ways = BY_DISTANCE + BY_ANGLE if scaling.unit else BY_DISTANCE
    graphs = {way: own.graph(links) for way, own in link(table.points(scaling), ways, map).items()}
    return {way: Spectrum.of(one, eigenvalues, seed) for way, one in graphs.items()}


def _cuts(k: int, graphs: list[Spectrum]) -> list[Cut]:
    return [best_cut(graph, k, spare=1) for graph in graphs]


def _judged(
    graphs: dict[tuple[Scaling, str], list[Spectrum]], trusted: list[Scaling], k: int, map: Map
) -> tuple[list[Candidate], Evidence]:
    """The candidates, the best first, and the strongest evidence of the `trusted`."""
    cuts = dict(zip(graphs, map(partial(_cuts, k), graphs.values()), strict=True))
    merits = {}
    for (scaling, way), (own, *noise) in cuts.items():
        candidate = Candidate(scaling, way, float(np.mean([cut.cost for cut in noise])))
        merits[candidate] = candidate.merit(graphs[scaling, way][0].graph, own)
    # Related ways are pooled, as the best of so many single ones would often be luck.
    pooled = [
        Evidence.from_cuts([cuts[scaling, way] for way in ways], k)
        for scaling in trusted
        for ways in (BY_DISTANCE, BY_ANGLE)
        if (scaling, ways[0]) in cuts
    ]
    best = max(pooled, key=lambda evidence: evidence.strength)
    leads = [one.noise / (one.data + LEAST_LEAK) for one in pooled if one.is_significant]
    best = best._replace(lead=max(leads, default=1))
    return sorted(merits, key=merits.__getitem__, reverse=True), best
