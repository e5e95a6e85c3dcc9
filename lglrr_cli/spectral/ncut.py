"""Normalised cut, for graphs that may fall apart into components.

Each component has an eigenvalue of 1, however small it is, so a plain cut spends a cluster on
every stray sample. Here strays are set aside, and join a cluster once the rest is cut.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.spectral.eigenvectors import leading_eigenpairs
from lglrr_cli.spectral.rounding import round_embedding

# Normalised weights below this are rounding error, and join nothing.
_NEGLIGIBLE = 1e-12


def normalized_cut(affinity: Matrix, n_clusters: int, rounding: str, seed: int) -> Ints:
    """Labels from 0 to `n_clusters - 1`, all used, for a symmetric non-negative `affinity`."""
    n = affinity.shape[0]
    if n_clusters == 1:
        return np.zeros(n, dtype=np.int64)
    graph, degrees = _normalized(affinity)
    components = _components(graph)
    real = [c for c in components if len(c) >= max(2, np.sqrt(n / n_clusters))]
    labels = np.full(n, -1)
    if len(real) >= n_clusters or sum(map(len, real)) <= n_clusters:
        clusters = _largest(components, n_clusters)
    else:
        values, embedding = _embed(graph, real, n_clusters + 1, seed)
        if len(components) == n_clusters and _is_featureless(values[-2], values[-1]):
            clusters = components
        else:
            members = np.concatenate(real)
            found = round_embedding(embedding[:, :-1], degrees[members], rounding, seed)
            clusters = [members[found == label] for label in range(n_clusters)]
    for label, cluster in enumerate(clusters):
        labels[cluster] = label
    labels[labels < 0] = np.argmax([len(cluster) for cluster in clusters])
    return labels


def _normalized(affinity: Matrix) -> tuple[Matrix, Floats]:
    """`D^-1/2 A D^-1/2` and the degrees."""
    degrees = np.asarray(affinity.sum(axis=1), dtype=np.float64)
    scale = 1 / np.sqrt(np.where(degrees > _NEGLIGIBLE * degrees.max(), degrees, np.inf))
    graph = affinity * scale[:, None]
    graph *= scale
    return (sparse.csr_array(graph) if sparse.issparse(graph) else graph), degrees


def _components(graph: Matrix) -> list[Ints]:
    """The members of each connected component, largest first."""
    edges = graph > _NEGLIGIBLE
    if not sparse.issparse(edges) and edges[0, 1:].all():
        return [np.arange(len(edges))]
    _, component = connected_components(sparse.csr_array(edges), directed=False)
    bounds = np.cumsum(np.bincount(component))[:-1]
    return sorted(np.split(component.argsort(kind="stable"), bounds), key=len, reverse=True)


def _largest(components: list[Ints], count: int) -> list[Ints]:
    """The first `count` components; if they are too few, the largest give up a sample each."""
    clusters = components[:count]
    while len(clusters) < count:
        largest, *others = sorted(clusters, key=len, reverse=True)
        clusters = [largest[1:], largest[:1], *others]
    return clusters


def _embed(graph: Matrix, components: list[Ints], count: int, seed: int) -> tuple[Floats, Floats]:
    """The leading eigenpairs of the graph on `components`, whose members give the rows in turn."""
    most = count - len(components) + 1
    spectra = [
        leading_eigenpairs(_subgraph(graph, members), min(most, len(members)), seed)
        for members in components
    ]
    values = np.concatenate([np.r_[1, np.minimum(own[1:], 1 - 1e-15)] for own, _ in spectra])
    leading = np.argsort(-values, kind="stable")[:count]
    vectors = sparse.block_diag([sparse.coo_array(own) for _, own in spectra], format="csc")
    return values[leading], vectors[:, leading].toarray(order="C")


def _subgraph(graph: Matrix, members: Ints) -> Matrix:
    return graph if len(members) == graph.shape[0] else graph[members][:, members]


def _is_featureless(last: float, following: float) -> bool:
    """Whether the last eigenvalue that a cut would use is lost among those that follow it."""
    return last <= 0 or last - following < (1 - last) / 10
