"""Graphs of neighbours, their components, and groups of nodes that belong together."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lglrr_cli.arrays import Array, Floats, Ints, Matrix


def on_neighbours(neighbours: Ints, weights: Floats) -> Matrix:
    """The square CSR array with `weights[i, k]` at `(i, neighbours[i, k])`."""
    n, count = neighbours.shape
    rows = np.repeat(np.arange(n), count)
    return sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), shape=(n, n))


def neighbour_graph(neighbours: Ints) -> Matrix:
    """Weight 1 between mutual neighbours, and 1/2 where only one lists the other."""
    directed = on_neighbours(neighbours, np.full(neighbours.shape, 0.5))
    return directed + directed.T


def component_numbers(graph: Matrix) -> Ints:
    """The connected component of each node of a symmetric graph, numbered as they first appear."""
    if sparse.issparse(graph):
        return connected_components(graph > 0, directed=False)[1]
    # A breadth-first search, as SciPy's sparse copy of a dense graph costs several times more.
    linked, first_member = graph > 0, np.arange(len(graph))
    unseen = linked.any(axis=1)
    while unseen.any():
        frontier = start = np.flatnonzero(unseen)[:1]
        while len(frontier):
            unseen[frontier], first_member[frontier] = False, start
            frontier = np.flatnonzero(linked[frontier].any(axis=0) & unseen)
    return np.unique(first_member, return_inverse=True)[1]


def components(graph: Matrix) -> list[Ints]:
    """The members of each connected component, largest first."""
    numbers = component_numbers(graph)
    members = np.split(numbers.argsort(kind="stable"), np.bincount(numbers).cumsum()[:-1])
    return sorted(members, key=len, reverse=True)


def compact_groups(graph: Matrix, nodes: Ints, size: int) -> list[Ints]:
    """`nodes` in groups of at most `size`, with few edges between the groups."""
    free = np.zeros(graph.shape[0], dtype=bool)
    free[nodes] = True
    groups = []
    while free.sum() > size:
        groups.append(_grow_group(graph, free, size))
        free[groups[-1]] = False
    return [*groups, np.flatnonzero(free)]


def _grow_group(graph: Matrix, free: Array, size: int) -> Ints:
    """Add the free node most tied to the group, again and again; stop where the cut is least."""
    free_degree = graph @ free
    degree = graph.sum(axis=1)
    # Starting next to earlier groups, and counting ties as a share of those left, leaves no scraps.
    node = np.argmin(np.where(free, free_degree / degree, np.inf))
    step = 1 / np.maximum(free_degree, 0.5)
    share = np.where(free, 0.0, -np.inf)
    members, cut_changes = [], []
    for _ in range(size):
        members.append(node)
        cut_changes.append(free_degree[node] * (1 - 2 * share[node]))
        share[node] = -np.inf
        edges = slice(graph.indptr[node], graph.indptr[node + 1])
        share[graph.indices[edges]] += graph.data[edges] * step[graph.indices[edges]]
        node = np.argmax(share)
    cut_per_member = np.cumsum(cut_changes) / np.arange(1, size + 1)
    shortest = size // 2
    return np.sort(members[: shortest + 1 + np.argmin(cut_per_member[shortest:])])
