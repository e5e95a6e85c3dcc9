"""The number of clusters: the widest gap in the graphs' spectra on whose clusters they agree.

A graph of k separate clusters has k Laplacian eigenvalues near zero, and then a gap.
"""

from collections.abc import Sequence

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.neighbours.graphs import component_numbers, neighbour_graph
from lglrr_cli.neighbours.search import NeighbourSearch
from lglrr_cli.spectral.cuts import (
    BALANCE_POWER,
    LEAST_LEAK,
    Spectrum,
    agreement,
    best_cut,
    consensus,
)
from lglrr_cli.support.tiles import Map

# Added to each eigenvalue, so that the step from zero to nearly zero is no large ratio.
_FLOOR = 0.02
_SHARP, _AS_WIDE = 1.3, 0.8
_WITNESSES, _TRIED = 8, 16
_AGREEMENT_POWER = 20
_FEW_AXES, _LINKS_FOR_PARTS = 3, 8


def likeliest_count(rows: Floats, spectra: Sequence[Sequence[Spectrum]], map: Map) -> int:
    """At least 2. For each graph of `rows`, `spectra` has theirs, then those of draws of noise."""
    data = np.array([own[0].values for own in spectra])
    noise = np.array([np.mean([draw.values for draw in own[1:]], axis=0) for own in spectra])
    counts = np.arange(2, data.shape[1])
    gaps, noise_gaps = (np.diff(np.log(one + _FLOOR))[:, 1:] for one in (data, noise))
    sharpest = np.sort(gaps - noise_gaps, axis=0)[-2:].mean(axis=0)
    # On a line, a graph of few links breaks at chance gaps.
    if sharpest.max() > _SHARP and rows.shape[1] > 1:
        # Three lines are also six rays, so of gaps that are about as wide the first counts.
        return int(counts[np.argmax(sharpest > _AS_WIDE * sharpest.max())])

    # A long, thin part has many eigenvalues near zero itself, so no gap follows its own.
    if rows.shape[1] <= _FEW_AXES and (parts := _separate_parts(rows)) in counts:
        return parts

    # The mean of the eigenvalues up to the gap is the least that k clusters can leak.
    leaks = [one.cumsum(axis=1)[:, 1:-1] / (counts - 1) + LEAST_LEAK for one in (data, noise)]
    witnesses = np.argsort(leaks[0] / leaks[1], axis=0)[:_WITNESSES]
    # Gaps in any graph shrink as k grows.
    widths = np.take_along_axis(gaps, witnesses, axis=0).mean(axis=0) * np.sqrt(counts)
    tried = np.sort(np.argsort(-widths, kind="stable")[:_TRIED])
    work = [(int(counts[i]), [spectra[j][0] for j in witnesses[:, i]]) for i in tried]
    scores = widths[tried] * np.array(list(map(_trust, work)))
    return int(counts[tried[scores.argmax()]])


def _separate_parts(rows: Floats) -> int:
    found = NeighbourSearch(rows, "distance").among_themselves(min(_LINKS_FOR_PARTS, len(rows) - 1))
    return int(component_numbers(neighbour_graph(found.indices)).max()) + 1


def _trust(work: tuple[int, list[Spectrum]]) -> float:
    """From 0 to 1: high only if the graphs give nearly the same clusters, and none is tiny."""
    k, spectra = work
    cuts = [best_cut(spectrum, k, spare=0) for spectrum in spectra]
    labelings = [cut.labels for cut in cuts]
    share = agreement(consensus(labelings, k), labelings, k).mean()
    return float(share**_AGREEMENT_POWER * np.mean([cut.balance for cut in cuts]) ** BALANCE_POWER)
