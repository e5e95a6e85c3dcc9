"""Which columns of a table tell its clusters apart."""

import numpy as np

from lglrr_cli.arrays import Array, Ints

_MOST_COLUMNS = 5
# Less than this tells little: a share of a column's variance, and standard deviations.
_LEAST_SHARE, _LEAST_DIFFERENCE = 0.1, 0.5


def telling_columns(columns: dict[str, Array], sizes: Ints) -> list[str]:
    """The columns with the largest share of their variance between the clusters."""
    shares = np.average(np.square(_offsets(columns, sizes)), axis=0, weights=sizes)
    best = _largest(shares, _LEAST_SHARE)
    return [f"{columns['titles'][j]} ({shares[j]:.0%})" for j in best]


def traits(columns: dict[str, Array], sizes: Ints, cluster: int) -> list[str]:
    """The columns in which a cluster's mean differs most from that of all other samples."""
    others = np.where(np.arange(len(sizes)) == cluster, 0, sizes)
    if not others.any():
        return []
    offsets, means = _offsets(columns, sizes), columns["means"]
    differences = offsets[cluster] - np.average(offsets, axis=0, weights=others)
    elsewhere = np.average(means, axis=0, weights=others)
    return [
        f"{'high' if differences[j] > 0 else 'low'} {columns['titles'][j]} "
        f"({means[cluster, j]:,.4g} against {elsewhere[j]:,.4g})"
        for j in _largest(np.abs(differences), _LEAST_DIFFERENCE)
    ]


def _offsets(columns: dict[str, Array], sizes: Ints) -> Array:
    """Each cluster's means less the overall ones, in standard deviations."""
    means, deviations = columns["means"], columns["deviations"]
    centre = np.average(means, axis=0, weights=sizes)
    varies = deviations > 1e-12 * np.abs(centre)
    return (means - centre) / np.where(varies, deviations, np.inf)


def _largest(values: Array, least: float) -> list[int]:
    return [j for j in np.argsort(-values, kind="stable")[:_MOST_COLUMNS] if values[j] >= least]
