"""Samples that are multiples of one another, and so twins at unit length."""

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError


def refuse_multiples(unit_vectors: Floats, n_clusters: int) -> None:
    """Refuse data that is mostly small groups of multiples, and more of them than clusters.

    A sparse method represents each such sample by its own group alone, which leaves no links to
    join the groups. They are not merged as duplicates are, since a line is one such group.
    """
    n, d = unit_vectors.shape
    heights = np.sort(np.abs(unit_vectors @ np.random.default_rng(0).standard_normal(d)))
    # Wide enough for float32 input, and far below the usual distance between neighbours.
    sizes = np.diff(np.flatnonzero(np.r_[True, np.diff(heights) > min(1e-6, 0.01 / n), True]))
    small = sizes[(sizes > 1) & (sizes < max(3, np.sqrt(n / n_clusters)))]
    if len(small) > n_clusters > 1 and small.sum() > n / 2:
        raise InputError(
            f"{small.sum()} of the {n} samples are multiples of another, which cuts them off from "
            "their clusters; keep one of each, or use ensc or dssc"
        )
