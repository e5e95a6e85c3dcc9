"""What the methods share that see only each sample's nearest neighbours."""

from typing import Annotated

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.graphs import neighbour_graph
from lglrr_cli.geometry.neighbours import nearest_neighbours
from lglrr_cli.methods.base.clusterer import ClusterCount
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.spectral.ncut import gap_ratio
from lglrr_cli.tiles import Map

Count = Annotated[int | None, allowed(ge=1, grid=(10, 20, 30, 40, 50, 60))]
# What the default may fall to, and the gap ratios at which clusters are blurred and stand apart.
_SMALLER_COUNTS = (20, 14, 10, 7, 5, 4, 3)
_BLURRED, _APART = 0.5, 0.25


def search_stages(C: int | None, n_clusters: ClusterCount) -> list[Stage]:
    """From "bases" to "neighbours", the C nearest other sets of each set."""
    # The ranking for a stated C serves every smaller one, whatever the number of clusters.
    search = {"C": C} if C else {"C": None, "n_clusters": n_clusters}
    nested = "C" if C else None
    return [
        Stage("ranking", _rank, ("bases",), search, tiled=True, nested=nested, costly=True),
        Stage("neighbours", _nearest, ("ranking",), {"C": C}, fitted=lambda n: {"C_": n.shape[1]}),
    ]


def count(stated: int | None, n_samples: int, n_clusters: int) -> int:
    """The stated number, or few enough to lie within an average cluster yet hold it together."""
    return stated or min(max(round(0.8 * n_samples / n_clusters), 2), 50, n_samples - 1)


def check_count(key: str, stated: int | None, n_samples: int) -> None:
    if n_samples < 2:
        raise InputError(f"neighbours need two distinct samples or more (n_samples={n_samples})")
    if stated and stated >= n_samples:
        raise InputError(
            f"{key}={stated} must be below the number of distinct samples (n_samples={n_samples})"
            f"; lower {key}, or leave it out"
        )


def search_memory(n_samples: int, C: int) -> int:
    """The bytes of the shortlists from which each set's C neighbours are chosen."""
    return 50 * n_samples * min(4 * C + 100, n_samples)


def _rank(bases: Floats, C: int | None, map: Map, n_clusters: int = 1) -> Ints:
    ranking = nearest_neighbours(bases, count(C, len(bases), n_clusters), map)
    return ranking if C else ranking[:, : _separating_count(ranking, n_clusters)]


def _separating_count(ranking: Ints, n_clusters: int) -> int:
    """All of `ranking`, unless the clusters stand apart only with fewer: then the most that do.

    The sets of a cluster far below the average size have most of their neighbours elsewhere.
    """

    def ratio(count: int) -> float:
        return gap_ratio(neighbour_graph(ranking[:, :count]), n_clusters)

    n, most = ranking.shape
    if not 1 < n_clusters < n or ratio(most) < _BLURRED:
        return most
    return next((c for c in _SMALLER_COUNTS if c < most and ratio(c) < _APART), most)


def _nearest(ranking: Ints, C: int | None) -> Ints:
    return ranking[:, :C]
